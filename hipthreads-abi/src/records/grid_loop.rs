//! A `repeat` of short grids that runs as one job. `fast/grid_loop.h` explains it.

use super::CacheLine;

shared! {
    namespace "ht::scheduler::fast::grid_loop";
    constants {
        /// The barrier is a table of counters, so that no address is busy. A wave adds to every copy
        /// of its own shard, and sums the shards of its own copy.
        BARRIER_SHARDS: usize = 8;
        BARRIER_COPIES: usize = 8;
    }

    records {
        struct Grid {
            entry: u64,
            count: u64,
            columns: u64,
            rows: u64,
            arguments: [u8; 128],
        }

        /// Odd and even barriers have a word each.
        #[derive(Default)]
        #[repr(align(128))]
        struct BarrierCounter {
            words: [u64; 2],
        }

        /// The host fills in the first three fields.
        #[derive(Default)]
        struct GridLoop {
            grid_count: u64,
            largest_count: u64,
            grids: u64 as "const Grid*",
            /// How many rounds it may run, and afterwards how many it did.
            rounds: u64,
            rounds_run: u64,
            /// How many grids it ran of the next round.
            grids_run: u32,
            /// How many workers it wants.
            wanted: u32,

            _joining: CacheLine,
            /// How many have come, with `CLOSED` once no more may.
            joined: u64,

            _waiting: CacheLine,
            /// 1 more than their number, once that is known.
            workers: u32,

            barrier: [[BarrierCounter; BARRIER_SHARDS]; BARRIER_COPIES],
        }
    }
}
