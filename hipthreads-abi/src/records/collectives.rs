//! The word in which a fiber says what it wants of a collective. Its parts are four bits each for
//! the collective and for how a scan combines, eight for the kind of number, and then the fiber
//! whose value it wants. All fibers must agree on all but that.

shared! {
    namespace "ht::scheduler";
    constants {
        COMBINE_SHIFT: u32 = 4;
        NUMBER_SHIFT: u32 = 8;
        SOURCE_SHIFT: u32 = 16;
    }

    enum Collective {
        BALLOT = 0,
        SHUFFLE = 1,
        SCAN = 2,
        /// The fibers only meet.
        BARRIER = 3,
        /// The barrier at the end of a body, which must not pass for any other.
        LAST_BARRIER = 4,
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
