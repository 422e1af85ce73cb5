//! Signals: completions that order threads without a wait on the host.

use std::fmt;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};

use hipthreads_macros::library;

use crate::bridge::DeviceType;
use crate::bridge::private::{Decoder, Describer, Encoder, Layout, TypeRef};
use crate::error::{Error, ErrorKind, Result};
use crate::library::builtin;
use crate::memory::SliceMut;
use crate::scheduler::{Completion, GateMode, Runtime};
use crate::thread::{Bulk, CollectInto, Parts, Plan, Repeatable, Sealed, Task, Wide};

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

/// The task that [`Task::after`] makes.
#[derive(Clone, Debug)]
#[must_use = "a task does nothing until it is spawned or run"]
pub struct After<T> {
    pub(crate) task: T,
    pub(crate) signal: Signal,
}

// It is not `Copy`, so it needs its own versions of these.
impl<T: Task> After<T> {
    /// As [`Task::width`].
    pub fn width(self, fibers: u32) -> After<Wide<T>>
    where
        T: Repeatable,
    {
        self.task.width(fibers).after(self.signal)
    }

    /// As [`Task::bulk`].
    pub fn bulk(self, count: usize) -> After<Bulk<T>>
    where
        T: Repeatable + Task<Output = ()>,
    {
        self.task.bulk(count).after(self.signal)
    }

    /// As [`Task::collect_into`].
    pub fn collect_into(self, results: SliceMut<'_, T::Output>) -> After<CollectInto<'_, T>>
    where
        T: Repeatable,
    {
        self.task.collect_into(results).after(self.signal)
    }
}

// SAFETY: every task must be a device type, but no value of this one reaches the device: it is no
// capture, and neither device code nor a constant can make one.
unsafe impl<T: DeviceType> DeviceType for After<T> {
    const __LAYOUT: Layout = T::__LAYOUT;
    const __PLAIN: bool = false;

    fn __describe(describer: &mut Describer) -> TypeRef {
        T::__describe(describer)
    }

    fn __encode(&self, _: &mut Encoder<'_>, _: usize) {
        unreachable!("a task with an `after` exists only on the host")
    }

    unsafe fn __decode(_: &mut Decoder<'_>, _: usize) -> Self {
        unreachable!("a task with an `after` exists only on the host")
    }

    crate::__sized_referent!();
}

impl<T> Sealed for After<T> {}

#[library]
impl<T: Task> Task for After<T> {
    type Output = T::Output;

    #[host]
    fn __parts(&self, plan: &mut Plan) -> Parts<'_> {
        plan.after = Some(match plan.after.take() {
            Some(other) => barrier_and([other, self.signal.clone()]),
            None => self.signal.clone(),
        });
        self.task.__parts(plan)
    }

    #[host]
    fn __forget_arguments(self) {
        self.task.__forget_arguments();
    }

    fn create(self) -> u64 {
        builtin::unreachable()
    }

    fn create_many(self, _: usize, _: u32, _: u64) -> u64 {
        builtin::unreachable()
    }
}
