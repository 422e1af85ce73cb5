//! Printed text, on its way from the ring of messages to the process's streams.
//!
//! A stream may block for ever. So the text waits in a queue that has a thread of its own, and only
//! threads that print feel it.

use std::collections::VecDeque;
use std::io::{self, Write};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release, SeqCst};
use std::sync::{Condvar, Mutex, Once, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use hipthreads_abi::records::commands::DRAINED;

use crate::backlog::is_formatting;
use crate::ring::Command;
use crate::{Runtime, lock};

/// With more than this in the queue, threads wait before they print. They go on at half of it.
const MOST_BYTES: usize = 16 << 20;
const BATCH_BYTES: usize = 64 << 10;
/// A stream is stuck if a text has waited this long.
const STUCK: Duration = Duration::from_millis(10);

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Stream {
    Output,
    Error,
}

struct Text {
    stream: Stream,
    text: String,
    /// The low bits of its place in the ring.
    position: u32,
    queued_at: Instant,
}

impl Text {
    fn cost(&self) -> usize {
        size_of::<Self>() + self.text.len()
    }
}

#[derive(Default)]
struct Queue {
    /// A text stays here until it has been written.
    texts: VecDeque<Text>,
    bytes: usize,
}

impl Queue {
    /// The oldest text, if it comes before a position.
    fn first_before(&self, end: u32) -> Option<&Text> {
        self.texts.front().filter(|first| end.wrapping_sub(first.position) as i32 > 0)
    }
}

pub(crate) struct Output {
    queue: Mutex<Queue>,
    /// Saves each join the lock.
    has_texts: AtomicBool,
    arrived: Condvar,
    written: Condvar,
    /// Held to write, and taken after the stream's own lock.
    writing: Mutex<()>,
    writer: Once,
}

impl Output {
    pub(crate) fn new() -> Self {
        let (queue, has_texts, arrived, written, writing) = Default::default();
        Self { queue, has_texts, arrived, written, writing, writer: Once::new() }
    }

    /// Waits a moment for what has been queued before a position.
    #[inline]
    pub(crate) fn await_unless_stuck(&self, end: u32) {
        if !self.has_texts.load(Acquire) {
            return;
        }
        let mut queue = lock(&self.queue);
        while let Some(left) =
            queue.first_before(end).and_then(|it| STUCK.checked_sub(it.queued_at.elapsed()))
        {
            queue =
                self.written.wait_timeout(queue, left).unwrap_or_else(PoisonError::into_inner).0;
        }
    }

    /// Waits for the whole queue, unless a write takes longer than `patience`.
    pub(crate) fn await_all(&self, patience: Duration) {
        let mut queue = lock(&self.queue);
        while !queue.texts.is_empty() {
            let waited =
                self.written.wait_timeout(queue, patience).unwrap_or_else(PoisonError::into_inner);
            if waited.1.timed_out() {
                return;
            }
            queue = waited.0;
        }
    }
}

impl Runtime {
    pub(crate) fn queue_output(&self, stream: Stream, text: String, position: u32) {
        let (output, text) =
            (&self.output, Text { stream, text, position, queued_at: Instant::now() });
        let mut queue = lock(&output.queue);
        queue.bytes += text.cost();
        queue.texts.push_back(text);
        if queue.bytes > MOST_BYTES {
            self.page.output_is_full.store(1, Relaxed);
        }
        if queue.texts.len() == 1 {
            output.has_texts.store(true, Release);
            output.arrived.notify_one();
        }
        drop(queue);
        output.writer.call_once(|| {
            let runtime = Self::started().find(|it| std::ptr::eq(*it, self));
            // Without this thread, a join still writes what it waits for.
            let builder = thread::Builder::new().name("hipthreads output".into());
            let _ = builder.spawn(move || runtime.map(Self::write_for_ever));
        });
    }

    /// Whether all text before a position has been written.
    pub(crate) fn is_written(&self, end: u32) -> bool {
        (self.has_read_messages_to(end) || is_formatting())
            && self.backlog.has_passed(end)
            && (!self.output.has_texts.load(Acquire)
                || lock(&self.output.queue).first_before(end).is_none())
    }

    /// Writes all that has been queued before a position.
    pub(crate) fn write_output_to(&self, end: u32) {
        let first = || lock(&self.output.queue).first_before(end).map(|text| text.stream);
        while let Some(stream) = first() {
            self.write_batch(stream);
        }
    }

    fn write_for_ever(&self) {
        loop {
            let queue =
                self.output.arrived.wait_while(lock(&self.output.queue), |it| it.texts.is_empty());
            let stream = queue.unwrap_or_else(PoisonError::into_inner).texts[0].stream;
            self.write_batch(stream);
        }
    }

    fn write_batch(&self, stream: Stream) {
        match stream {
            Stream::Output => self.write_batch_to(stream, &mut io::stdout().lock()),
            Stream::Error => self.write_batch_to(stream, &mut io::stderr().lock()),
        }
    }

    /// Writes some of the oldest texts, if they are for this stream.
    fn write_batch_to(&self, stream: Stream, out: &mut dyn Write) {
        let output = &self.output;
        let (_writing, mut batch, mut count) = (lock(&output.writing), String::new(), 0);
        for text in lock(&output.queue).texts.iter().take_while(|text| text.stream == stream) {
            (batch, count) = (batch + &text.text, count + 1);
            if batch.len() >= BATCH_BYTES {
                break;
            }
        }
        // A closed pipe is not the thread's fault.
        let _ = out.write_all(batch.as_bytes()).and_then(|()| out.flush());

        let mut queue = lock(&output.queue);
        queue.bytes -= queue.texts.drain(..count).map(|text| text.cost()).sum::<usize>();
        output.has_texts.store(!queue.texts.is_empty(), Release);
        let has_drained =
            queue.bytes < MOST_BYTES / 2 && self.page.output_is_full.swap(0, SeqCst) != 0;
        drop(queue);
        output.written.notify_all();
        if has_drained {
            self.send_now(&Command { head: DRAINED.into(), ..Command::default() });
        }
        self.wake_monitor();
    }
}
