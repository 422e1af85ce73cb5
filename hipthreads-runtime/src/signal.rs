//! Signals: completions that order threads without a wait on the host.

use std::fmt;
use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::task::{Context, Poll};

use hipthreads_abi::error::{Error, ErrorKind, Result};
use hipthreads_scheduler::{Completion, GateMode, Runtime};

/// Something that completes once, well or with an error: a thread, an [`Event`] or a barrier.
///
/// Signals are made and combined on the host, and resolved on the device. One stays valid after
/// its handle is joined or dropped. It is also a future and a [sender](crate::execution::Sender).
///
/// ```
/// use hipthreads::{Event, barrier_and, prelude::*};
///
/// #[device_thread]
/// fn answer() -> u32 {
///     42
/// }
///
/// let go = Event::new()?;
/// let first = spawn(answer::task());
/// let second = spawn(answer::task().after(barrier_and([go.signal(), first.signal()])));
/// assert!(!second.is_finished());
/// go.set();
/// assert_eq!(second.join()?, 42);
/// # Ok::<(), hipthreads::Error>(())
/// ```
#[derive(Clone)]
pub struct Signal(pub(crate) Origin);

#[derive(Clone)]
pub(crate) enum Origin {
    /// It was complete when it was made, so the device has no record of it.
    Known(Result<()>),
    Device(Arc<Completion>),
}

impl Signal {
    pub(crate) const COMPLETE: Self = Self(Origin::Known(Ok(())));

    /// The signal of something that was started, or could not be.
    pub(crate) fn of(started: Result<Arc<Completion>>) -> Self {
        Self(started.map_or_else(|error| Origin::Known(Err(error)), Origin::Device))
    }

    /// Blocks until it completes, and returns the cause if it failed.
    pub fn wait(&self) -> Result<()> {
        match &self.0 {
            Origin::Known(outcome) => *outcome,
            Origin::Device(completion) => completion.wait(),
        }
    }

    /// Whether it has completed, well or not, so that [`wait`](Self::wait) would return at once.
    pub fn is_set(&self) -> bool {
        self.outcome().is_some()
    }

    pub(crate) fn outcome(&self) -> Option<Result<()>> {
        match &self.0 {
            Origin::Known(outcome) => Some(*outcome),
            Origin::Device(completion) => completion.outcome(),
        }
    }

    /// How device code knows it: its node and that node's generation, or 0 and its error code.
    pub(crate) fn words(&self) -> [u64; 2] {
        match &self.0 {
            Origin::Known(outcome) => [0, outcome.err().map_or(0, |error| error.0)],
            Origin::Device(completion) => completion.name_and_generation().into(),
        }
    }

    pub(crate) fn completion(&self) -> Option<&Arc<Completion>> {
        match &self.0 {
            Origin::Known(_) => None,
            Origin::Device(completion) => Some(completion),
        }
    }
}

impl Future for Signal {
    type Output = Result<()>;

    fn poll(self: Pin<&mut Self>, context: &mut Context) -> Poll<Result<()>> {
        match &self.0 {
            Origin::Known(outcome) => Poll::Ready(*outcome),
            Origin::Device(completion) => completion.poll(context.waker()),
        }
    }
}

impl fmt::Debug for Signal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Signal").field("outcome", &self.outcome()).finish()
    }
}

static REPORTS: AtomicU64 = AtomicU64::new(0);

/// Rises when a failure may have been reported. It saves a stream from searching for every item.
pub(crate) fn reports() -> u64 {
    REPORTS.load(Ordering::Acquire)
}

pub(crate) fn note_report() {
    REPORTS.fetch_add(1, Ordering::Release);
}

/// A signal that the host sets. If it is dropped unset, it fails with [`ErrorKind::Abandoned`].
pub struct Event(pub(crate) Arc<Completion>);

impl Event {
    /// An unset event on the current device.
    pub fn new() -> Result<Self> {
        let runtime = Runtime::current()?;
        runtime.ensure_kernel()?;
        runtime.event().map(Self)
    }

    /// Completes the signal. Setting it again does nothing.
    pub fn set(&self) {
        self.0.set(Ok(()));
    }

    /// What completes when the event is set.
    pub fn signal(&self) -> Signal {
        Signal(Origin::Device(Arc::clone(&self.0)))
    }
}

impl Drop for Event {
    fn drop(&mut self) {
        if !self.0.is_complete() {
            self.0.set(Err(Error::new(ErrorKind::Abandoned, "an event was dropped unset")));
        }
    }
}

impl fmt::Debug for Event {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Event").field("is_set", &self.0.is_complete()).finish()
    }
}

/// Completes when all the signals have, and then fails if any did, with the cause of one of those.
///
/// With no signals it is complete.
pub fn barrier_and(signals: impl IntoIterator<Item = Signal>) -> Signal {
    let (mut pending, mut outcome) = (Vec::new(), Ok(()));
    for signal in signals {
        match signal.outcome() {
            Some(known) => outcome = outcome.and(known),
            None => pending.extend(signal.completion().cloned()),
        }
    }
    let Some(runtime) = pending.first().map(|source| source.runtime()) else {
        return Signal(Origin::Known(outcome));
    };
    if outcome.is_err() {
        // The failure must not show before the others have completed.
        match runtime.event() {
            Ok(failure) => {
                failure.set(outcome);
                pending.push(failure);
            }
            Err(error) => return Signal::of(Err(error)),
        }
    }
    Signal::of(runtime.gate(GateMode::All, &pending))
}

/// Completes at the first success among the signals, and cancels none of the others.
///
/// It fails when all have failed, with the cause of one of them. With no signals it has failed,
/// with [`ErrorKind::Abandoned`].
pub fn barrier_or(signals: impl IntoIterator<Item = Signal>) -> Signal {
    let (mut pending, mut succeeded, mut failure) = (Vec::new(), false, None);
    // The iterator may start threads, so it always runs to its end.
    for signal in signals {
        match signal.outcome() {
            Some(Ok(())) => succeeded = true,
            Some(Err(error)) => failure = failure.or(Some(error)),
            None => pending.extend(signal.completion().cloned()),
        }
    }
    if succeeded {
        return Signal::COMPLETE;
    }
    Signal::of(match pending.first() {
        Some(source) => source.runtime().gate(GateMode::Any, &pending),
        None => Err(failure.unwrap_or_else(|| {
            Error::new(ErrorKind::Abandoned, "`barrier_or` was given no signal")
        })),
    })
}
