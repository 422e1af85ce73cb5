//! The word in which a fiber says what it wants of a collective. Its parts are the collective, how
//! a scan combines, the value's type, and then the fiber whose value it wants. All fibers must agree
//! on all but that. A scan gives the type as a `Number`, and a shuffle as the translator numbers it.

shared! {
    namespace "ht::scheduler";
    constants {
        COMBINE_SHIFT: u32 = 3;
        TYPE_SHIFT: u32 = 5;
        SOURCE_SHIFT: u32 = 26;
    }

    enum Collective {
        BALLOT = 0,
        SHUFFLE = 1,
        SCAN = 2,
        /// The fibers only meet.
        BARRIER = 3,
        /// The barrier at the end of a body, which must not pass for any other.
        LAST_BARRIER = 4,
        /// The same for the end of team memory.
        MEMORY_BARRIER = 5,
        /// The same for those within a `GridBarrier`.
        GRID_BARRIER = 6,
    }

    enum Combine {
        SUM = 0,
        MINIMUM = 1,
        MAXIMUM = 2,
    }

    enum Number {
        UNSIGNED = 0,
        SIGNED = 1,
        FLOAT_32 = 2,
        FLOAT_64 = 3,
    }
}
