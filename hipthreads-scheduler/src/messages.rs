//! The host's end of the message ring. `host/messages.h` is the other.

use std::sync::Arc;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::time::Duration;

use hipthreads_abi::error::Error;
use hipthreads_abi::records::messages::{
    DETACHED_SITE, MESSAGE_UNITS, NOTICE_SITE, OVERSIZED, RELEASE_SITE,
};
use hipthreads_driver::Memory;

use crate::backlog::{Entry, Said, is_formatting};
use crate::{Runtime, lock};

impl Runtime {
    /// A position is given by its low bits.
    pub(crate) fn has_read_messages_to(&self, end: u32) -> bool {
        end.wrapping_sub(self.page.message_head.load(Acquire) as u32) as i32 <= 0
    }

    /// Reads every message that ends at or before a position.
    pub(crate) fn read_messages_to(&self, end: u32) {
        while !self.has_read_messages_to(end) && self.failure().is_none() {
            if self.backlog.is_full() {
                std::thread::sleep(Duration::from_micros(100));
            } else if !self.read_messages() {
                std::thread::yield_now();
            }
        }
    }

    /// Waits until all that was printed before a position is queued, and every panic has its text.
    pub(crate) fn await_messages_to(&self, end: u32) {
        // The thread that formats would wait for itself.
        if !self.has_read_messages_to(end) && !is_formatting() {
            self.read_messages_to(end);
        }
        self.backlog.await_position(end);
    }

    /// Has a detached thread's failure reported, after the messages that have been read.
    pub(crate) fn report_in_turn(&self, error: Error) {
        let _reading = lock(&self.messages);
        let position = self.page.message_head.load(Relaxed);
        self.add_to_backlog(vec![Entry { said: Said::Failure(error), position }]);
    }

    /// Reads some of the messages that are ready, and returns whether there were any.
    pub(crate) fn read_messages(&self) -> bool {
        let word =
            |unit: u64, half: u64| &self.page.messages[(unit % MESSAGE_UNITS * 2 + half) as usize];
        let _reading = lock(&self.messages);
        if self.backlog.is_full() {
            return false;
        }
        let start = self.page.message_head.load(Relaxed);
        let (mut head, mut payload, mut entries) = (start, Vec::new(), Vec::new());
        while head - start < MESSAGE_UNITS / 16 {
            let commit = word(head, 1).load(Acquire);
            if commit == 0 {
                break;
            }
            let origin = word(head, 0).load(Relaxed);
            let oversized = commit & OVERSIZED != 0;
            let bytes = commit % OVERSIZED;
            let end = head + 1 + bytes.div_ceil(16);
            payload.clear();
            for unit in head..end {
                for half in 0..2 {
                    payload.extend(word(unit, half).load(Relaxed).to_le_bytes());
                    word(unit, half).store(0, Relaxed);
                }
            }
            let payload = (!oversized).then(|| &payload[16..16 + bytes as usize]);
            let said = self.deliver(origin as u32, (origin >> 32) as u32, payload);
            entries.extend(said.map(|said| Entry { said, position: head }));
            head = end;
        }
        if head != start {
            // First, so that whoever sees the new head finds these in the backlog.
            self.add_to_backlog(entries);
            self.page.message_head.store(head, Release);
        }
        head != start
    }

    /// Acts on a message, or returns it for the backlog. A payload that was too large is missing.
    fn deliver(&self, site: u32, location: u32, payload: Option<&[u8]>) -> Option<Said> {
        let word = |index: usize| {
            let words = payload.unwrap_or_default().as_chunks().0;
            u64::from_le_bytes(words[index])
        };
        match site {
            DETACHED_SITE => return Some(Said::Failure(Error::from_code(word(0)))),
            NOTICE_SITE => self.deliver_notice(word(0), word(1)),
            // SAFETY: a thread has dropped the buffer that had this share in its memory.
            RELEASE_SITE => drop(unsafe { Arc::from_raw(word(0) as *const Memory) }),
            _ => {
                let formatter = self.code.program().formatter_of_reply(site);
                let Some((formatter, payload)) = formatter.zip(payload) else {
                    return Some(Said::Message { site, location, payload: payload.map(Vec::from) });
                };
                self.queue_reply(formatter, payload);
            }
        }
        None
    }
}
