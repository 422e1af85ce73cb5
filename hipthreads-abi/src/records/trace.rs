//! What the kernel records of itself, if it is compiled to.

shared! {
    namespace "ht::scheduler";
    constants {
        COUNTERS: usize = 7;
    }

    enum Counter {
        STEPS = 0,
        LANES_USED = 1,
        SPAWNS = 2,
        STEALS = 3,
        PARKS = 4,
        YIELDS = 5,
        SEARCHED = 6,
    }

    records {
        /// Steps that followed each other closely, and whose first lanes ran the same thread body.
        struct Span {
            start: u64,
            end: u64,
            entry: u32,
            steps: u32,
            lanes: u32,
            /// Only in the span before each wave's ring: which one was written last.
            newest: u32,
        }
    }
}
