//! The host's end of the message ring. `host/messages.h` is the other.

use std::sync::Arc;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::time::{Duration, Instant};

use hipthreads_abi::error::{Error, ErrorKind};
use hipthreads_abi::records::messages::{
    DETACHED_SITE, ERROR_KEY_SHIFT, MESSAGE_UNITS, NOTICE_SITE, OVERSIZED, PANIC_KIND, RELEASE_SITE,
};
use hipthreads_abi::texts::{self, MAX_TEXT_BYTES, MAX_TEXTS, Text};
use hipthreads_driver::Memory;
use hipthreads_kernels::MessageKind;

use crate::output::Stream;
use crate::{Runtime, lock};

const PANIC_SITE: u32 = 1 << 31;
const _: () = assert!(PANIC_KIND == ErrorKind::Panic as u64);

/// A group reports its first panic, and the table of texts keeps the newest. So the first of a
/// flood are filed again before the rest can push them out.
#[derive(Default)]
pub(crate) struct Flood {
    first: Vec<(u64, Text)>,
    /// How much of the table those take, and how much the rest have since they were last filed.
    shares: [f64; 2],
    /// Since when no panic has come. A reader that is only late does not end a flood.
    calm_since: Option<Instant>,
}

impl Flood {
    fn file(&mut self, code: u64, text: Text) {
        if self.calm_since.take().is_some_and(|since| since.elapsed() > Duration::from_secs(1)) {
            *self = Self::default();
        }
        let share = f64::max(1.0 / MAX_TEXTS as f64, text.size() as f64 / MAX_TEXT_BYTES as f64);
        let [kept, since] = &mut self.shares;
        if *kept < 0.25 {
            *kept += share;
            self.first.push((code, text.clone()));
        } else if *since < 0.5 {
            *since += share;
        } else {
            *since = share;
            self.first.iter().for_each(|(code, text)| texts::file(*code, text.clone()));
        }
        texts::file(code, text);
    }
}

impl Runtime {
    /// A position is given by its low bits.
    pub(crate) fn has_read_messages_to(&self, end: u32) -> bool {
        end.wrapping_sub(self.page.message_head.load(Acquire) as u32) as i32 <= 0
    }

    /// Reads every message that ends at or before a position.
    pub(crate) fn read_messages_to(&self, end: u32) {
        while !self.has_read_messages_to(end) && self.failure().is_none() {
            if !self.read_messages() {
                std::thread::yield_now();
            }
        }
    }

    /// Reads some of the messages that are ready, and returns whether there were any.
    pub(crate) fn read_messages(&self) -> bool {
        let word =
            |unit: u64, half: u64| &self.page.messages[(unit % MESSAGE_UNITS * 2 + half) as usize];
        let mut flood = lock(&self.messages);
        let start = self.page.message_head.load(Relaxed);
        let (mut head, mut payload) = (start, Vec::new());
        while head - start < MESSAGE_UNITS / 16 {
            let commit = word(head, 1).load(Acquire);
            if commit == 0 {
                flood.calm_since.get_or_insert_with(Instant::now);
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
            let (site, location) = (origin as u32, (origin >> 32) as u32);
            if site & PANIC_SITE != 0 {
                let code =
                    self.device.error_key_base() + ((head + 1) << ERROR_KEY_SHIFT) + PANIC_KIND;
                flood.file(code, Text::of_panic(|| self.panic_text(site, location, payload)));
            } else {
                self.deliver(site, payload, head as u32);
            }
            head = end;
        }
        if head != start {
            self.page.message_head.store(head, Release);
        }
        head != start
    }

    /// A payload that was too large is missing.
    fn panic_text(&self, site: u32, location: u32, payload: Option<&[u8]>) -> String {
        let program = self.code.program();
        let text =
            payload.map_or("(over 64 KiB of text)".into(), |it| program.message(site, it).text);
        let at = program.location(location);
        format!("thread panicked at {}:{}:{}:\n{text}", at.file, at.line, at.column)
    }

    fn deliver(&self, site: u32, payload: Option<&[u8]>, position: u32) {
        let word = |index: usize| {
            let words = payload.unwrap_or_default().as_chunks().0;
            u64::from_le_bytes(words[index])
        };
        match site {
            DETACHED_SITE => return self.report_detached(Error::from_code(word(0))),
            NOTICE_SITE => return self.deliver_notice(word(0), word(1)),
            // SAFETY: a thread has dropped the buffer that had this share in its memory.
            RELEASE_SITE => return drop(unsafe { Arc::from_raw(word(0) as *const Memory) }),
            _ => {}
        }
        let formatter = self.code.program().formatter_of_reply(site);
        if let Some((formatter, payload)) = formatter.zip(payload) {
            return self.queue_reply(formatter, payload);
        }
        let (stream, text) = match payload.map(|payload| self.code.program().message(site, payload))
        {
            Some(message) if message.kind == MessageKind::Stdout => (Stream::Output, message.text),
            Some(message) => (Stream::Error, message.text),
            None => (Stream::Error, "hipthreads: dropped over 64 KiB of text\n".into()),
        };
        self.queue_output(stream, text, position);
    }
}
