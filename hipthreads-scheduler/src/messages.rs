//! The host's end of the message ring. `host/messages.h` is the other.

use std::io::{self, Write};
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::time::{Duration, Instant};

use hipthreads_abi::error::{Error, ErrorKind};
use hipthreads_abi::records::messages::{ERROR_KEY_SHIFT, MESSAGE_UNITS, OVERSIZED, PANIC_KIND};
use hipthreads_kernels::MessageKind;

use crate::{Runtime, lock};

const PANIC_SITE: u32 = 1 << 31;
const _: () = assert!(PANIC_KIND == ErrorKind::Panic as u64);

/// A group reports its first panic, and the table of texts keeps the newest. So the first of a
/// flood are filed again before the rest can push them out.
#[derive(Default)]
pub(crate) struct Flood {
    first: Vec<(u64, String)>,
    count: usize,
    /// Since when no panic has come. A reader that is only late does not end a flood.
    calm_since: Option<Instant>,
}

impl Flood {
    const KEPT: usize = 16384;

    fn file(&mut self, code: u64, text: String) {
        if self.calm_since.take().is_some_and(|since| since.elapsed() > Duration::from_secs(1)) {
            *self = Self::default();
        }
        self.count += 1;
        if self.count <= Self::KEPT {
            self.first.push((code, text.clone()));
        } else if self.count.is_multiple_of(2 * Self::KEPT) {
            self.first.iter().for_each(|(code, text)| Error::file(*code, text.clone()));
        }
        Error::file(code, text);
    }
}

impl Runtime {
    /// Reads every message that ends at or before a position, given by its low bits.
    pub(crate) fn read_messages_to(&self, end: u32) {
        let head = || self.page.message_head.load(Acquire) as u32;
        while end.wrapping_sub(head()) as i32 > 0 && self.failure().is_none() {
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
            let code = self.device.error_key_base() + ((head + 1) << ERROR_KEY_SHIFT) + PANIC_KIND;
            self.deliver(origin as u32, (origin >> 32) as u32, payload, |text| {
                flood.file(code, text)
            });
            head = end;
        }
        if head != start {
            self.page.message_head.store(head, Release);
        }
        head != start
    }

    fn deliver(
        &self,
        site: u32,
        location: u32,
        payload: Option<&[u8]>,
        panic: impl FnOnce(String),
    ) {
        let program = self.code.program();
        let (kind, text) = match payload.map(|payload| program.message(site, payload)) {
            Some(message) => (message.kind, message.text),
            None if site & PANIC_SITE != 0 => (MessageKind::Panic, "(over 64 KiB of text)".into()),
            None => (MessageKind::Stderr, "hipthreads: dropped over 64 KiB of text\n".into()),
        };
        // A closed pipe is not the thread's fault, and must not end the reader of messages.
        match kind {
            MessageKind::Panic => {
                let at = program.location(location);
                panic(format!("thread panicked at {}:{}:{}:\n{text}", at.file, at.line, at.column));
            }
            MessageKind::Stdout => {
                drop(program);
                let _ = io::stdout().write_all(text.as_bytes());
            }
            MessageKind::Stderr => {
                drop(program);
                let _ = io::stderr().write_all(text.as_bytes());
            }
        }
    }
}
