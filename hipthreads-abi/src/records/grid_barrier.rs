//! The counts of a `GridBarrier`. `core/grid_barrier.h` explains them.

shared! {
    namespace "ht::scheduler::grid_barrier";
    constants {
        SHARDS: usize = 8;
        COPIES: usize = 8;
        /// How many words lie from one count to the next, which gives each a cache line.
        SPACING: usize = 32;

        /// The lowest bit of a count says that a fiber may be parked on it.
        HAS_PARKED: u32 = 1;
        ARRIVAL: u32 = 2;
        /// The arrivals of one round add up to this, so the bits from here on count rounds.
        ROUND: u32 = 1 << 28;
    }
}
