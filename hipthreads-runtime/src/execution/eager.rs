//! Senders that start each stage as it is added.

use std::fmt;
use std::ops::BitOr;

use hipthreads_abi::error::Error;
use hipthreads_core::bridge::Capture;

use super::sealed::Sealed;
use super::sender::stage_methods;
use super::{
    Adapter, Advice, BoxSender, Destination, DeviceFn, Extents, Schedule, Scheduler, Sender,
    Source, Stage, View, continues_on, just,
};
use crate::memory::Number;
use crate::thread::{Repeatable, Task};

impl Scheduler {
    /// A scheduler whose senders start each stage as it is added.
    pub fn eager(self) -> EagerScheduler {
        EagerScheduler(self)
    }
}

/// What [`Scheduler::eager`] makes. [`schedule`](super::schedule()) gives an [`Eager`] for it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct EagerScheduler(Scheduler);

impl Sealed for EagerScheduler {}

impl Schedule for EagerScheduler {
    type Sender = Eager<()>;

    fn schedule(self) -> Eager<()> {
        Eager { started: just(()), scheduler: self.0 }
    }
}

/// A sender whose stages have all been started, each as an item of its scheduler's queue.
///
/// Started work cannot borrow, so each stage must be `'static`. For one that borrows, call
/// [`boxed`](Sender::boxed) first: stages are lazy from there on. Dropping it lets the work run on.
pub struct Eager<T> {
    started: BoxSender<'static, T>,
    scheduler: Scheduler,
}

type Next<'a, T> = Eager<T>;

impl<T: Capture + 'static> Eager<T> {
    /// Adds a stage and starts it, as `|` does.
    pub fn pipe<A>(self, stage: Stage<'static, A>) -> Eager<A::Output>
    where
        A: Adapter<T> + 'static,
    {
        let Self { started, scheduler } = self;
        let sender = started.pipe(continues_on(scheduler.clone())).pipe(stage);
        Eager { started: super::consumers::start_now(sender), scheduler }
    }

    stage_methods!([pub] [] 'static, Next);
}

impl<T> Sealed for Eager<T> {}

impl<T: Capture> Sender for Eager<T> {
    type Value = T;

    fn boxed<'a>(self) -> BoxSender<'a, T>
    where
        Self: 'a,
    {
        // Stages that are added lazily belong to the queue too.
        self.started.pipe(continues_on(self.scheduler))
    }
}

impl<T: Capture + 'static, A: Adapter<T> + 'static> BitOr<Stage<'static, A>> for Eager<T> {
    type Output = Eager<A::Output>;

    fn bitor(self, stage: Stage<'static, A>) -> Self::Output {
        self.pipe(stage)
    }
}

impl<T> fmt::Debug for Eager<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Eager").field("scheduler", &self.scheduler).finish_non_exhaustive()
    }
}
