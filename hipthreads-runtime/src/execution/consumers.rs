//! Ways to start a sender.
//!
//! Only [`sync_wait`] takes one that borrows, since nothing else can be kept from being forgotten.

use std::fmt;
use std::marker::PhantomData;
use std::ops::BitOr;
use std::pin::Pin;
use std::sync::{Arc, Mutex, PoisonError};
use std::task::{Context, Poll, ready};

use hipthreads_abi::error::Result;
use hipthreads_core::bridge::{Capture, layout_of};

use super::depth::{Nested, deeper};
use super::operation::{Duties, Duty, Operation, Start};
use super::ownership::Owned;
use super::program::Lowering;
use super::sealed::Sealed;
use super::{Adapter, BoxSender, Eager, Sender, Stage};
use crate::signal::Signal;

/// Starts a sender and waits for it, so it may borrow.
///
/// It returns `Ok(Some(value))`, `Ok(None)` if the sender was stopped, or its error.
pub fn sync_wait<S: Sender>(sender: S) -> Result<Option<S::Value>> {
    let mut duties = Duties::default();
    let how = Start::UNSTOPPABLE;
    let operation = Operation::start(sender.boxed().stages, how, &mut duties);
    // SAFETY: that is the sender's value, and nothing else has the operation.
    unsafe { operation.join() }
}

/// A started sender that borrows nothing. Dropping it lets it run on.
pub(super) struct Detached {
    pub operation: Operation,
    duties: Vec<Duty>,
    /// Drops the value, unless whoever takes that has cleared it.
    unclaimed: Duties,
}

impl Detached {
    pub(super) fn start<T: Capture>(sender: BoxSender<'static, T>) -> Self {
        let mut duties = Duties::default();
        let operation = Operation::start(sender.stages, Start::STOPPABLE, &mut duties);
        let (value, mut unclaimed) = (Owned::at::<T>(operation.value), Duties::default());
        if value.destructor.is_some() {
            let operation = operation.clone();
            unclaimed.add(move || operation.abandon(value));
        }
        Self { operation, duties: duties.postpone(), unclaimed }
    }
}

pub(super) fn start_now<T: Capture>(sender: BoxSender<'static, T>) -> BoxSender<'static, T> {
    let Detached { operation, duties, unclaimed } = Detached::start(sender);
    let layout = layout_of::<T>();
    BoxSender::new(move |program| {
        // A long chain would otherwise copy its duties at each link.
        match program.duties.0.is_empty() {
            true => program.duties.0 = duties,
            false => program.duties.0.extend(duties),
        }
        program.undo.0.extend(unclaimed.postpone());
        program.adopt(operation, layout)
    })
}

/// After `|`, starts a sender at once, and gives a sender of its outcome.
///
/// It must borrow nothing. Dropping the result lets the work run on, and stopping it stops the work.
pub fn ensure_started() -> EnsureStarted {
    EnsureStarted
}

#[must_use = "it does nothing until it follows a sender"]
pub struct EnsureStarted;

/// After `|`, gives a sender that can be cloned, and that runs once for all its clones.
///
/// It starts when the first clone does. A stop request to any clone reaches it.
pub fn split() -> MakeSplit {
    MakeSplit
}

#[must_use = "it does nothing until it follows a sender"]
pub struct MakeSplit;

/// The sender that [`split`] makes.
#[must_use = "a sender does nothing until it is given to `sync_wait`, awaited or started"]
pub struct Split<'a, T> {
    shared: Arc<Mutex<Shared<'a>>>,
    value: PhantomData<fn() -> T>,
}

struct Shared<'a> {
    stages: Nested<Lowering<'a>>,
    started: Option<Operation>,
    /// The first clone to end does them.
    duties: Arc<Mutex<Nested<Duty>>>,
}

impl<'a, T: Copy> Split<'a, T> {
    pub(super) fn new(sender: BoxSender<'a, T>) -> Self {
        let duties = Arc::new(Mutex::new(Nested::new(Vec::new())));
        let shared = Shared { stages: Nested::new(sender.stages), started: None, duties };
        Self { shared: Arc::new(Mutex::new(shared)), value: PhantomData }
    }
}

impl Shared<'_> {
    /// Adds the duty to wait for it, which every clone has.
    fn start(&mut self, how: Start, duties: &mut Duties) -> Operation {
        let operation = self.started.get_or_insert_with(|| {
            let mut own = Duties::default();
            let operation = Operation::start(self.stages.take(), how, &mut own);
            self.duties = Arc::new(Mutex::new(Nested::new(own.postpone())));
            operation
        });
        let (signal, own) = (operation.signal.clone(), Arc::clone(&self.duties));
        duties.add(move || {
            let _ = signal.wait();
            let mut own = own.lock().unwrap_or_else(PoisonError::into_inner);
            let duties = Duties(own.take());
            deeper(move || drop(duties));
        });
        operation.clone()
    }
}

impl<T> Sealed for Split<'_, T> {}

impl<T: Capture> Sender for Split<'_, T> {
    type Value = T;

    fn boxed<'a>(self) -> BoxSender<'a, T>
    where
        Self: 'a,
    {
        BoxSender::new(move |program| {
            let how = Start { inherited: program.inherited, ..Start::STOPPABLE };
            let mut shared = self.shared.lock().expect("starting this sender has panicked before");
            let operation = shared.start(how, program.duties);
            program.adopt(operation, layout_of::<T>())
        })
    }
}

impl<T> Clone for Split<'_, T> {
    fn clone(&self) -> Self {
        Self { shared: Arc::clone(&self.shared), value: PhantomData }
    }
}

impl<T> fmt::Debug for Split<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Split").finish_non_exhaustive()
    }
}

impl<'a, 's: 'a, T: Capture + 'a, A: Adapter<T> + 'a> BitOr<Stage<'a, A>> for Split<'s, T> {
    type Output = BoxSender<'a, A::Output>;

    fn bitor(self, stage: Stage<'a, A>) -> Self::Output {
        self.pipe(stage)
    }
}

macro_rules! operators {
    ($([$($generics:tt)*] $sender:ty => $a:lifetime, $value:ty;)*) => {$(
        impl<$($generics)*> BitOr<MakeSplit> for $sender
        where
            $value: Capture + Copy + $a,
        {
            type Output = Split<$a, $value>;

            fn bitor(self, _: MakeSplit) -> Self::Output {
                self.split()
            }
        }

        impl<$($generics)*> BitOr<EnsureStarted> for $sender
        where
            $value: Capture,
            Self: 'static,
        {
            type Output = BoxSender<'static, $value>;

            fn bitor(self, _: EnsureStarted) -> Self::Output {
                self.ensure_started()
            }
        }
    )*};
}

operators! {
    ['a, T] BoxSender<'a, T> => 'a, T;
    ['a, T] Split<'a, T> => 'a, T;
    [T] Eager<T> => 'static, T;
    [] Signal => 'static, ();
}

/// What awaiting a sender waits on. It gives what [`sync_wait`] does, under any executor.
///
/// The sender starts at the first poll, and runs on if this is dropped.
#[must_use = "futures do nothing unless they are awaited"]
pub struct SenderFuture<T> {
    sender: Option<BoxSender<'static, T>>,
    started: Option<Detached>,
}

impl<T: Capture> Future for SenderFuture<T> {
    type Output = Result<Option<T>>;

    fn poll(self: Pin<&mut Self>, context: &mut Context) -> Poll<Self::Output> {
        const DONE: &str = "the future has already given its sender's value";
        let this = self.get_mut();
        if let Some(sender) = this.sender.take() {
            this.started = Some(Detached::start(sender));
        }
        let signal = &mut this.started.as_mut().expect(DONE).operation.signal;
        let _ = ready!(Pin::new(signal).poll(context));
        let Detached { operation, duties, mut unclaimed } = this.started.take().expect(DONE);
        unclaimed.0.clear();
        drop(Duties(duties));
        // SAFETY: that is the sender's value, and with `started` cleared it is taken once.
        Poll::Ready(unsafe { operation.join() })
    }
}

impl<T> fmt::Debug for SenderFuture<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("SenderFuture").finish_non_exhaustive()
    }
}

macro_rules! awaitable {
    ($($sender:ty),*) => {$(
        impl<T: Capture + 'static> IntoFuture for $sender {
            type Output = Result<Option<T>>;
            type IntoFuture = SenderFuture<T>;

            fn into_future(self) -> SenderFuture<T> {
                SenderFuture { sender: Some(self.boxed()), started: None }
            }
        }
    )*};
}
awaitable!(BoxSender<'static, T>, Split<'static, T>, Eager<T>);
