//! The records that the host shares with the kernel. They mirror `core/state.h`.

use std::sync::atomic::AtomicU64;

pub(super) const COMMAND_WORDS: usize = 16;
pub(super) const COMMAND_SLOTS: usize = 16384;
pub(super) const MESSAGE_BYTES: usize = 8 << 20;
pub(super) const MAX_SEGMENTS: usize = 8192;

pub(super) const NODE_BYTES: usize = 80;
pub(super) const OUTBOX_BYTES: usize = 16;
pub(super) const BUCKET_BYTES: usize = 32;
pub(super) const ALARM_LIST_BYTES: usize = 32;

pub(super) const SIZE_CLASSES: usize = 42;
pub(super) const LISTED_CLASSES: usize = 12;
const STACKED_CLASSES: usize = 8;
const FREE_STACK_SLOTS: usize = 256;
const DEQUE_SLOTS: usize = 2048;

/// The kernel packs other bits above the addresses of its blocks and nodes.
pub(super) const ADDRESS_BITS: u32 = 48;

/// The part of a `WaveCache` before its lists.
pub(super) const FREE_COUNT_BYTES: usize = 128;

pub(super) fn wave_cache_bytes(lanes: usize) -> usize {
    FREE_COUNT_BYTES + 8 * LISTED_CLASSES * lanes
}

pub(super) fn wave_memory_bytes(lanes: usize) -> usize {
    8 * (STACKED_CLASSES * FREE_STACK_SLOTS + DEQUE_SLOTS + (2 + COMMAND_WORDS) * lanes)
}

pub(super) fn class_bytes(class: u32) -> usize {
    match class {
        ..6 => 48 + 16 * class as usize,
        _ => (if class % 2 == 1 { 256 } else { 192 }) << ((class - 6) / 2),
    }
}

/// `HostPage::leaving`.
pub(super) const RESIDENT: u64 = 0;
pub(super) const GONE: u64 = 2;

#[repr(C, align(128))]
pub(super) struct HostPage {
    pub(super) command_tail: AtomicU64,
    pub(super) drain: AtomicU64,
    _line_0: [u64; 14],
    pub(super) message_head: AtomicU64,
    pub(super) segment_count: AtomicU64,
    pub(super) at_limit: AtomicU64,
    _line_1: [u64; 13],
    pub(super) leaving: AtomicU64,
    pub(super) refused: AtomicU64,
    _line_2: [u64; 14],
    pub(super) segments_used: AtomicU64,
    _line_3: [u64; 15],
    pub(super) commands: [[AtomicU64; COMMAND_WORDS]; COMMAND_SLOTS],
    pub(super) consumed: [AtomicU64; COMMAND_SLOTS],
    pub(super) segments: [AtomicU64; MAX_SEGMENTS],
    pub(super) messages: [AtomicU64; MESSAGE_BYTES / 8],
}

#[repr(C, align(32))]
pub(super) struct Cell {
    pub(super) low: AtomicU64,
    pub(super) high: AtomicU64,
    pub(super) messages: AtomicU64,
    pub(super) released: AtomicU64,
}

pub(super) const COUNTERS: usize = 6;

#[derive(Clone, Default)]
#[repr(C)]
pub(super) struct Root {
    pub(super) host: u64,
    pub(super) outboxes: u64,
    pub(super) caches: u64,
    pub(super) memories: u64,
    pub(super) buckets: u64,
    pub(super) alarm_lists: u64,
    pub(super) pools: u64,
    pub(super) segments: u64,
    pub(super) waves: u64,
    pub(super) outbox_count: u64,
    pub(super) bucket_mask: u64,
    pub(super) alarm_list_count: u64,
    pub(super) pool_mask: u64,
    pub(super) segment_bytes: u64,
    pub(super) idle_nanoseconds: u64,
    /// Nanoseconds a tick, times 2³².
    pub(super) tick_scale: u64,
    pub(super) out_of_memory: u64,
    pub(super) bad_width: u64,
    pub(super) too_large: u64,
    pub(super) error_base: u64,
    pub(super) unit_waves: u64,
    pub(super) units: u64,
    pub(super) regular_waves: u64,
    pub(super) spans: u64,
    pub(super) spans_per_wave: u64,
    _line_1: [u64; 7],

    pub(super) closing: u64,
    invitations: u64,
    /// Inverted, so 0 is never.
    pub(super) soonest_alarm: u64,
    stops_seen: u64,
    _line_2: [u64; 12],

    pub(super) command_cursor: u64,
    _line_3: [u64; 15],

    pub(super) busy_waves: u64,
    pub(super) arrived_waves: u64,
    pub(super) departed_waves: u64,
    last_command_time: u64,
    pub(super) leftover: u64,
    pub(super) exit_time: u64,
    stop_sweep: u64,
    sweeping: u64,
    _line_4: [u64; 8],

    pub(super) arena_cursor: u64,
    pub(super) blocks_out: u64,
    _line_5: [u64; 14],

    message_tail: u64,
    next_id: u64,
    pub(super) counters: [u64; COUNTERS],
    _line_6: [u64; 14 - COUNTERS],
}

const _: () = assert!(size_of::<Root>() == 896);

impl Root {
    pub(super) fn bytes_mut(&mut self) -> &mut [u8] {
        // SAFETY: a `Root` is nothing but `u64`s, so it has no padding and any bytes are valid.
        unsafe { std::slice::from_raw_parts_mut((&raw mut *self).cast(), size_of::<Self>()) }
    }
}
