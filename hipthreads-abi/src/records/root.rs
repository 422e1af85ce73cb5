//! The kernel's parameter, and the sizes of the tables that the host allocates for it.

use super::arena::LARGE;
use super::trace::COUNTERS;
use super::{CacheLine, Field};

shared! {
    namespace "ht::scheduler";
    constants {
        GPU_WAVES_PER_BLOCK: u32 = 4;
        BOARDS: usize = 16;
        /// Of those that have `#[device(rustc)]`. The data of each starts with so many random bytes.
        MOST_MODULES: usize = 128;
        MODULE_ENTROPY_BYTES: usize = 48;

        OUTBOX_BYTES: usize = 16;
        BUCKET_BYTES: usize = 32;
        ALARM_LIST_BYTES: usize = 48;
        ALARM_GROUPS: usize = 256;
        LISTS_IN_GROUP: usize = 32;
        /// A wave's arrays take the first, and the second for each lane.
        WAVE_MEMORY_BYTES: usize = 33152;
        LANE_MEMORY_BYTES: usize = 240;
    }

    records {
        /// Where a job asks for waves. `core/invitations.h` explains it.
        #[repr(align(128))]
        struct Board {
            invitations: u64,
        }

        /// It is in device memory. The host writes it before a launch, and reads it back after.
        struct Root {
            host: u64 as "HostPage*",
            outboxes: u64 as "struct Outbox*",
            caches: u64 as "struct WaveCache*",
            memories: u64 as "struct WaveMemory*",
            buckets: u64 as "struct Bucket*",
            alarm_lists: u64 as "struct AlarmList*",
            /// The soonest deadline of each `LISTS_IN_GROUP` lists, which one wave sweeps at a time.
            alarm_groups: u64 as "u64*",
            waves: u64,
            outbox_count: u64,
            bucket_mask: u64,
            idle_nanoseconds: u64,
            /// For how long one launch may go on, or 0 for ever.
            stay_nanoseconds: u64,
            /// Nanoseconds a tick, times 2³².
            tick_scale: u64,
            /// The codes of the errors that the kernel can give by itself.
            out_of_memory: u64,
            bad_width: u64,
            /// Added to the codes of this device's panics.
            error_base: u64,
            /// How many waves have arrived on each compute unit.
            unit_waves: u64 as "u32*",
            units: u64,
            /// On each unit, later arrivals are in reserve.
            regular_waves: u64,
            spans: u64 as "Span*",
            spans_per_wave: u64,

            _arena_tables: CacheLine,
            regions: u64 as "Region*",
            /// A word for each segment.
            free_pages: u64 as "u64*",
            page_states: u64 as "u64*",
            sets: u64 as "u64*",
            /// How many segments these tables have room for, and so the words in a set's lowest level.
            set_leaves: u64,
            cursors: u64 as "u32*",
            pools: u64 as "u64*",
            /// A bin has a cursor and a pool for each shard.
            shard_mask: u64,
            /// How many lists a bin's pools may hold.
            pool_limit: u64,
            page_limit: u64,

            /// What every wave looks at now and then. It reads those before `stop_epoch` as an array.
            _notices: CacheLine,
            closing: u64,
            /// These two times are inverted, so 0 is never.
            soonest_alarm: u64,
            end_of_stay: u64,
            /// Until then, waves keep no free blocks.
            end_of_shortage: u64,
            /// When the buckets are next swept for the waiters of starved jobs, also inverted.
            next_abandoning: u64,
            starved_jobs: u64,
            /// 0 until the first stop request. It grows at each that voids a note in some group.
            stop_epoch: u64,
            /// Some task has had a priority.
            has_priorities: u64,
            boards: [Board; BOARDS],

            _polling: CacheLine,
            /// The next command's position, doubled, plus 1 while a wave polls for it.
            command_cursor: u64,

            _comings_and_goings: CacheLine,
            busy_waves: u64,
            arrived_waves: u64,
            departed_waves: u64,
            last_command_time: u64,
            /// The kernel left with items in its outboxes.
            leftover: u64,
            exit_time: u64,
            /// 1 while a wave works out `soonest_alarm` anew.
            sweeping: u64,
            /// How far a sweep for the waiters of starved jobs has come.
            next_bucket: u64,

            _pages: CacheLine,
            pages_used: u64,
            frame_pages: u64,
            most_frame_pages: u64,

            _pools: CacheLine,
            /// How many lists each bin's pools hold.
            pooled: [u32; LARGE as usize],

            _growth: CacheLine,
            /// How many regions the kernel has adopted.
            region_count: u64,
            /// 1 while a lane adopts one or asks for one.
            is_growing: u64,
            requests: u64,
            /// A copy of the host's.
            denied: u64,
            /// How many waves may be keeping free blocks.
            open_caches: u64,

            _counts: CacheLine,
            message_tail: u64,
            next_id: u64,
            /// How often the host has made room for more printed text.
            output_drains: u32,
            unused: u32,
            counters: [u64; COUNTERS],

            _modules: CacheLine,
            module_data: [u64; MOST_MODULES],
        }
    }
}

impl Default for Root {
    fn default() -> Self {
        Self::read_from(&[0; size_of::<Self>()])
    }
}
