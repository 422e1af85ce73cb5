//! The pinned memory that the host and a running kernel both use.

use std::sync::atomic::AtomicU64;

use super::CacheLine;
use super::arena::MAX_REGIONS;
use super::commands::{COMMAND_SLOTS, COMMAND_WORDS};
use super::messages::MESSAGE_BYTES;

shared! {
    namespace "ht::scheduler";
    constants {
        /// The values of `leaving`.
        RESIDENT: u64 = 0;
        LEAVING: u64 = 1;
        GONE: u64 = 2;
    }

    records {
        /// While the kernel runs, each of the first four cache lines has one writer.
        struct HostPage {
            command_tail: AtomicU64,
            /// The host wants the kernel out. One poll reads this with the word before.
            drain: AtomicU64,

            _by_host: CacheLine,
            message_head: AtomicU64,
            region_count: AtomicU64,
            /// Unless it is 0, the device has no room for a region of so many segments.
            denied: AtomicU64,
            /// So much printed text is unwritten that threads must wait before they print more.
            output_is_full: AtomicU64,

            _by_device: CacheLine,
            leaving: AtomicU64,
            /// Something that the host started has failed since it last looked.
            has_failures: AtomicU64,

            _by_allocator: CacheLine,
            request: AtomicU64,

            _rings: CacheLine,
            commands: [[AtomicU64; COMMAND_WORDS]; COMMAND_SLOTS],
            /// For each slot, the position after the last command there that was executed.
            consumed: [AtomicU64; COMMAND_SLOTS],
            /// Each is the words of a `Region`.
            regions: [[AtomicU64; 2]; MAX_REGIONS],
            messages: [AtomicU64; MESSAGE_BYTES / 8],
        }
    }
}
