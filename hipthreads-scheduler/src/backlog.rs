//! Prints and panics, from when they leave the ring of messages until they are text.
//!
//! A user's `Display` makes that text, and may wait for the device. So it runs on a host thread of its
//! own, with no lock that the device's progress needs. What that thread waits for does not wait for text.

use std::cell::Cell;
use std::collections::VecDeque;
use std::io::Write;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::{Condvar, Mutex, OnceLock, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use hipthreads_abi::error::{Error, ErrorKind};
use hipthreads_abi::records::messages::{
    ABORT_SITE, ERROR_KEY_SHIFT, ERROR_TEXT_SITE, OUTPUT_TEXT_SITE, PANIC_KIND, PANIC_TEXT_SITE,
};
use hipthreads_abi::texts::{self, MAX_TEXT_BYTES, MAX_TEXTS, Text};
use hipthreads_kernels::{Message, MessageKind};

use crate::output::Stream;
use crate::{Runtime, lock};

const PANIC_SITE: u32 = 1 << 31;
const _: () = assert!(PANIC_KIND == ErrorKind::Panic as u64);

/// With more than this in the backlog, messages stay in the ring.
const MOST_BYTES: usize = 1 << 20;
const NO_POSITION: u64 = u64::MAX;

pub(crate) enum Said {
    /// A payload that was too large is missing.
    Message { site: u32, location: u32, payload: Option<Vec<u8>> },
    /// A detached thread has failed. The text of its panic comes before this.
    Failure(Error),
}

pub(crate) struct Entry {
    pub said: Said,
    /// Its place in the ring.
    pub position: u64,
}

impl Entry {
    fn cost(&self) -> usize {
        match &self.said {
            Said::Message { payload: Some(payload), .. } => size_of::<Self>() + payload.len(),
            _ => size_of::<Self>(),
        }
    }
}

#[derive(Default)]
struct Queue {
    entries: VecDeque<Entry>,
    bytes: usize,
    /// The earliest position that a host thread waits for.
    awaited: Option<u32>,
}

pub(crate) struct Backlog {
    queue: Mutex<Queue>,
    /// The position of the oldest entry that is not done. It changes only with `queue` held.
    oldest: AtomicU64,
    arrived: Condvar,
    passed: Condvar,
    /// Held to format.
    flood: Mutex<Flood>,
    has_thread: OnceLock<bool>,
}

thread_local! {
    static IS_FORMATTING: Cell<bool> = const { Cell::new(false) };
}

/// Whether this host thread is making the text of a print or a panic.
pub(crate) fn is_formatting() -> bool {
    IS_FORMATTING.get()
}

/// Positions are given by their low bits.
fn is_before(position: u32, end: u32) -> bool {
    end.wrapping_sub(position) as i32 > 0
}

impl Backlog {
    pub(crate) fn new() -> Self {
        let (queue, arrived, passed, flood, has_thread) = Default::default();
        Self { queue, oldest: NO_POSITION.into(), arrived, passed, flood, has_thread }
    }

    pub(crate) fn is_full(&self) -> bool {
        self.oldest().is_some() && lock(&self.queue).bytes > MOST_BYTES
    }

    pub(crate) fn oldest(&self) -> Option<u64> {
        Some(self.oldest.load(Acquire)).filter(|it| *it != NO_POSITION)
    }

    /// Whether this host thread need not wait for what has been read before a position.
    #[inline]
    pub(crate) fn has_passed(&self, end: u32) -> bool {
        self.oldest().is_none_or(|oldest| !is_before(oldest as u32, end) || is_formatting())
    }

    #[inline]
    pub(crate) fn await_position(&self, end: u32) {
        if self.has_passed(end) {
            return;
        }
        let mut queue = lock(&self.queue);
        while !self.has_passed(end) {
            queue.awaited = queue.awaited.filter(|other| is_before(*other, end)).or(Some(end));
            queue = self.passed.wait(queue).unwrap_or_else(PoisonError::into_inner);
        }
    }

    /// Says that the last entry that this gave is done, and gives the next.
    fn next(&self) -> Option<Entry> {
        let mut queue = lock(&self.queue);
        let entry = queue.entries.pop_front();
        queue.bytes -= entry.as_ref().map_or(0, Entry::cost);
        self.oldest.store(entry.as_ref().map_or(NO_POSITION, |it| it.position), Release);
        let is_passed =
            |end: &mut u32| entry.as_ref().is_none_or(|it| !is_before(it.position as u32, *end));
        if queue.awaited.take_if(is_passed).is_some() {
            self.passed.notify_all();
        }
        entry
    }
}

impl Runtime {
    /// The caller holds `messages`, which keeps the entries in the order of their positions.
    pub(crate) fn add_to_backlog(&self, entries: Vec<Entry>) {
        let Some(first) = entries.first() else { return };
        let (backlog, mut queue) = (&self.backlog, lock(&self.backlog.queue));
        if backlog.oldest.load(Relaxed) == NO_POSITION {
            backlog.oldest.store(first.position, Release);
            backlog.arrived.notify_one();
        }
        queue.bytes += entries.iter().map(Entry::cost).sum::<usize>();
        queue.entries.extend(entries);
        drop(queue);
        let has_thread = backlog.has_thread.get_or_init(|| {
            let runtime = Self::started().find(|it| std::ptr::eq(*it, self));
            let builder = thread::Builder::new().name("hipthreads messages".into());
            builder.spawn(move || runtime.map(Self::format_for_ever)).is_ok()
        });
        if !has_thread {
            self.format_backlog();
        }
    }

    fn format_for_ever(&self) {
        IS_FORMATTING.set(true);
        let backlog = &self.backlog;
        loop {
            drop(backlog.arrived.wait_while(lock(&backlog.queue), |it| it.entries.is_empty()));
            self.format_backlog();
            // The monitor may have left messages in the ring, and gone to sleep.
            while backlog.oldest().is_none() && self.read_messages() {}
            if backlog.oldest().is_none() {
                lock(&backlog.flood).calm_since.get_or_insert_with(Instant::now);
            }
            self.wake_monitor();
        }
    }

    /// Waits a while for all that has been said to be text.
    pub(crate) fn await_backlog(&self, patience: Duration) {
        let end = Instant::now() + patience;
        while (self.read_messages() || self.backlog.oldest().is_some()) && Instant::now() < end {
            thread::sleep(Duration::from_micros(100));
        }
    }

    fn format_backlog(&self) {
        let mut flood = lock(&self.backlog.flood);
        while let Some(Entry { said, position }) = self.backlog.next() {
            match said {
                Said::Failure(error) => self.report_detached(error),
                Said::Message { site, location, payload } if site & PANIC_SITE != 0 => {
                    let key = (position + 1) << ERROR_KEY_SHIFT;
                    let text = Text::of_panic(|| self.panic_text(site, location, payload));
                    flood.file(self.device.error_key_base() + key + PANIC_KIND, text);
                }
                Said::Message { site, payload, .. } => self.print(site, payload, position as u32),
            }
        }
    }

    fn text_of(&self, site: u32, payload: &[u8]) -> Message {
        let text = || String::from_utf8_lossy(payload).into();
        match site {
            OUTPUT_TEXT_SITE => Message { kind: MessageKind::Stdout, text: text() },
            ERROR_TEXT_SITE => Message { kind: MessageKind::Stderr, text: text() },
            ABORT_SITE => {
                let _ =
                    writeln!(std::io::stderr(), "hipthreads: a device thread aborted: {}", text());
                std::process::abort()
            }
            _ => {
                // The program is not locked while the user's code runs.
                let format = self.code.program().formatter_of_message(site);
                format(payload)
            }
        }
    }

    fn panic_text(&self, site: u32, location: u32, payload: Option<Vec<u8>>) -> String {
        if site == PANIC_TEXT_SITE {
            return formatted_panic(location, &payload.unwrap_or_default());
        }
        let text =
            payload.map_or("(over 64 KiB of text)".into(), |it| self.text_of(site, &it).text);
        let at = self.code.program().location(location);
        format!("thread panicked at {}:{}:{}:\n{text}", at.file, at.line, at.column)
    }

    fn print(&self, site: u32, payload: Option<Vec<u8>>, position: u32) {
        let (stream, text) = match payload.map(|payload| self.text_of(site, &payload)) {
            Some(message) if message.kind == MessageKind::Stdout => (Stream::Output, message.text),
            Some(message) => (Stream::Error, message.text),
            None => (Stream::Error, "hipthreads: dropped over 64 KiB of text\n".into()),
        };
        self.queue_output(stream, text, position);
    }
}

/// The text of a panic that the device has formatted.
fn formatted_panic(line: u32, payload: &[u8]) -> String {
    let (numbers, rest) = payload.split_first_chunk().unwrap_or((&[0; 8], &[]));
    let numbers = u64::from_le_bytes(*numbers);
    let (file, text) = rest.split_at_checked((numbers >> 32) as usize).unwrap_or_default();
    let [file, text] = [file, text].map(String::from_utf8_lossy);
    format!("thread panicked at {file}:{line}:{}:\n{text}", numbers as u32)
}

/// A group reports its first panic, and the table of texts keeps the newest. So the first of a
/// flood are filed again before the rest can push them out.
#[derive(Default)]
struct Flood {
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
