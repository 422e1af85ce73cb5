//! Reports the failures of detached threads, which no `join` will return.

use std::sync::Mutex;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::{Acquire, Relaxed, SeqCst};
use std::time::{Duration, Instant};

use hipthreads_abi::error::{Error, ErrorKind};

use crate::monitor::EXIT_PATIENCE;
use crate::output::Stream;
use crate::{Runtime, lock};

/// So many are written in a period, and the rest are counted.
const MOST_REPORTS: u32 = 10;
const PERIOD: Duration = Duration::from_secs(1);
/// The search for failures takes at most one part in this many of the monitor's time.
const SEARCH_SHARE: u32 = 50;
const RETRY: Duration = Duration::from_micros(100);

#[derive(Default)]
pub(crate) struct Detached {
    /// A handle was dropped after its thread had failed.
    has_failures: AtomicBool,
    next_search: Mutex<Option<Instant>>,
    rate: Mutex<Rate>,
}

#[derive(Default)]
struct Rate {
    period_ends: Option<Instant>,
    written: u32,
    left_out: u64,
}

impl Runtime {
    pub(crate) fn look_for_failures(&self) {
        self.detached.has_failures.store(true, SeqCst);
        self.wake_monitor();
    }

    /// Reports those of the host's threads, and returns when to call again. The device reports its own.
    pub(crate) fn report_failures(&self, is_last_call: bool) -> Option<Instant> {
        let (flags, now) = ((&self.page.has_failures, &self.detached.has_failures), Instant::now());
        let mut next_search = lock(&self.detached.next_search);
        let mut again = None;
        if flags.0.load(Relaxed) != 0 || flags.1.load(Relaxed) {
            // Whoever has the slots may be waiting for the monitor, to free memory.
            let slots = match is_last_call {
                true => Some(lock(&self.slots)),
                false if next_search.is_some_and(|due| now < due) => None,
                false => self.slots.try_lock().ok(),
            };
            again = slots.is_none().then(|| next_search.unwrap_or(now).max(now + RETRY));
            if let Some(mut slots) = slots {
                flags.0.swap(0, SeqCst);
                flags.1.swap(false, SeqCst);
                let failures = slots.take_failures();
                drop(slots);
                *next_search = Some(now + now.elapsed() * SEARCH_SHARE);
                for report in failures {
                    self.read_messages_to(report.messages);
                    report.value.err().into_iter().for_each(|error| self.report_in_turn(error));
                }
            }
        }
        if is_last_call {
            self.await_backlog(EXIT_PATIENCE);
        }
        let mut rate = lock(&self.detached.rate);
        self.end_period(&mut rate, is_last_call);
        again.into_iter().chain(rate.period_ends.filter(|_| rate.left_out > 0)).min()
    }

    pub(crate) fn report_detached(&self, error: Error) {
        if !self.settings.reports_panics
            || matches!(error.kind(), ErrorKind::Stopped | ErrorKind::Abandoned)
        {
            return;
        }
        let mut rate = lock(&self.detached.rate);
        self.end_period(&mut rate, false);
        rate.period_ends.get_or_insert_with(|| Instant::now() + PERIOD);
        if rate.written == MOST_REPORTS {
            rate.left_out += 1;
            return;
        }
        rate.written += 1;
        self.say(format!("a detached thread failed: {error}"));
    }

    fn end_period(&self, rate: &mut Rate, is_last_call: bool) {
        if rate.period_ends.is_some_and(|end| is_last_call || end <= Instant::now()) {
            let Rate { left_out, .. } = std::mem::take(rate);
            if left_out > 0 {
                self.say(format!("{left_out} more detached threads failed"));
            }
        }
    }

    fn say(&self, text: String) {
        // The output is in the order of its positions, and the backlog comes after this.
        let head = self.page.message_head.load(Acquire);
        let position = self.backlog.oldest().unwrap_or(head) as u32;
        self.queue_output(Stream::Error, format!("hipthreads: {text}\n"), position);
    }
}
