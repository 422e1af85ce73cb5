//! The host's end of the command ring. `host/commands.h` is the other.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use hipthreads_abi::records::commands::*;
use hipthreads_abi::records::host_page::HostPage;

pub(crate) const PAYLOAD_WORDS: usize = COMMAND_WORDS - PAYLOAD as usize;

#[derive(Default)]
pub(crate) struct Command {
    /// The kind, a width or a count of sources, two flags and an entry.
    pub(crate) head: u64,
    pub(crate) node: u64,
    pub(crate) cell: u64,
    pub(crate) generation: u64,
    pub(crate) scope: u64,
    pub(crate) after: u64,
    pub(crate) amount: u64,
    pub(crate) output: u64,
    pub(crate) payload: [u64; PAYLOAD_WORDS],
}

impl Command {
    fn words(&self) -> [u64; COMMAND_WORDS] {
        let mut words = [0; COMMAND_WORDS];
        words[HEAD as usize] = self.head;
        words[NODE as usize] = self.node;
        words[CELL as usize] = self.cell;
        words[GENERATION as usize] = self.generation;
        words[SCOPE as usize] = self.scope;
        words[AFTER as usize] = self.after;
        words[AMOUNT as usize] = self.amount;
        words[OUTPUT as usize] = self.output;
        words[PAYLOAD as usize..].copy_from_slice(&self.payload);
        words
    }
}

/// A slot has left the cache since the last lap, and the unlock after a push would wait for it.
const PREFETCH_DISTANCE: u64 = 8;

#[cfg(target_arch = "x86_64")]
fn prefetch(slot: &[AtomicU64; COMMAND_WORDS]) {
    for line in slot.chunks(8) {
        // SAFETY: it is only a hint, and a no-op on any x86-64 that lacks it.
        unsafe {
            std::arch::asm!("prefetchw [{}]", in(reg) line.as_ptr(), options(nostack, readonly, preserves_flags));
        }
    }
}

#[cfg(not(target_arch = "x86_64"))]
fn prefetch(_: &[AtomicU64; COMMAND_WORDS]) {}

#[derive(Default)]
pub(crate) struct Ring {
    pub(crate) tail: u64,
    /// Every command before this has been executed.
    consumed: u64,
}

impl Ring {
    /// Whether every command before `position` has been executed.
    pub(crate) fn has_passed(&mut self, page: &HostPage, position: u64) -> bool {
        while self.consumed < position {
            if page.consumed[self.consumed as usize % COMMAND_SLOTS].load(Acquire)
                != self.consumed + 1
            {
                return false;
            }
            self.consumed += 1;
        }
        true
    }

    /// False if the ring is full.
    pub(crate) fn push(&mut self, page: &HostPage, command: &Command) -> bool {
        if !self.has_passed(page, (self.tail + 1).saturating_sub(COMMAND_SLOTS as u64)) {
            return false;
        }
        prefetch(&page.commands[(self.tail + PREFETCH_DISTANCE) as usize % COMMAND_SLOTS]);
        let lap = (!(self.tail / COMMAND_SLOTS as u64) & 1) << 63;
        let slot = &page.commands[self.tail as usize % COMMAND_SLOTS];
        let mut words = command.words();
        if words.iter().fold(0, |any, word| any | word) >> 63 != 0 {
            for index in 1..COMMAND_WORDS {
                words[0] |= words[index] >> 63 << (DISPLACED_SHIFT as usize + index);
                words[index] &= u64::MAX >> 1;
            }
        }
        for index in 1..COMMAND_WORDS {
            slot[index].store(words[index] | lap, Relaxed);
        }
        slot[0].store(words[0] | lap, Release);
        self.tail += 1;
        page.command_tail.store(self.tail, Release);
        true
    }
}
