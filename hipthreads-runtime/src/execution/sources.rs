//! The senders that a chain of stages starts with.

use std::fmt;
use std::ops::BitOr;
use std::sync::Arc;

use hipthreads_abi::error::{Error, ErrorKind};
use hipthreads_core::bridge::{Capture, layout_of};
use hipthreads_describe::types::Layout;

use super::depth::Nested;
use super::interpreter::{STOPPED, Step};
use super::program::{Branch, NOWHERE};
use super::sealed::Sealed;
use super::{Adapter, BoxSender, Sender, Stage};
use crate::queue::{ExecutionStream, Queue, Timeline};
use crate::signal::Signal;
use crate::thread::Destructor;

/// Names a [`Queue`](crate::Queue) or an [`ExecutionStream`](crate::ExecutionStream) to a sender.
///
/// A sender becomes an item of it when it is started, not when it is built. Two are equal if they
/// name the same one.
#[derive(Clone)]
pub struct Scheduler(pub(crate) Arc<Timeline>);

impl Queue {
    /// What makes a [sender](crate::execution) an item of this.
    pub fn scheduler(&self) -> Scheduler {
        Scheduler(Arc::clone(&self.0))
    }
}

impl ExecutionStream {
    /// What makes a [sender](crate::execution) an item of this.
    pub fn scheduler(&self) -> Scheduler {
        Scheduler(Arc::clone(&self.0))
    }
}

impl PartialEq for Scheduler {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Eq for Scheduler {}

impl fmt::Debug for Scheduler {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Scheduler").field("in_order", &self.0.in_order).finish_non_exhaustive()
    }
}

/// What [`schedule`] takes: a [`Scheduler`] or an [`EagerScheduler`](super::EagerScheduler).
pub trait Schedule: Sealed {
    /// What [`schedule`] returns.
    type Sender: Sender<Value = ()>;

    /// As [`schedule`].
    fn schedule(self) -> Self::Sender;
}

impl Sealed for Scheduler {}

impl Schedule for Scheduler {
    type Sender = BoxSender<'static, ()>;

    fn schedule(self) -> Self::Sender {
        BoxSender::new(|program| program.enter(self.0).map(|()| NOWHERE))
    }
}

/// Sends `()` when the scheduler's queue lets new work start.
pub fn schedule<S: Schedule>(scheduler: S) -> S::Sender {
    scheduler.schedule()
}

/// Sends a value at once.
pub fn just<'a, T: Capture + 'a>(value: T) -> BoxSender<'a, T> {
    BoxSender::new(|program| program.give(value))
}

/// Fails at once.
pub fn just_error<T: Capture>(error: Error) -> BoxSender<'static, T> {
    BoxSender::new(move |program| {
        program.push(Step::Fail { error: error.code() });
        program.reserve(layout_of::<T>())
    })
}

/// Ends at once as stopped.
pub fn just_stopped<T: Capture>() -> BoxSender<'static, T> {
    just_error(Error::from_code(STOPPED))
}

impl Sealed for Signal {}

/// A stop request ends the wait for the signal, and not the work behind it.
impl Sender for Signal {
    type Value = ();

    fn boxed<'a>(self) -> BoxSender<'a, ()> {
        BoxSender::new(|program| program.wait_for(self, false).map(|()| NOWHERE))
    }
}

impl<'a, A: Adapter<()> + 'a> BitOr<Stage<'a, A>> for Signal {
    type Output = BoxSender<'a, A::Output>;

    fn bitor(self, stage: Stage<'a, A>) -> Self::Output {
        self.pipe(stage)
    }
}

/// What [`when_all`] takes: a tuple of up to eight senders, an array of them, or a `Vec` of senders
/// of `()`.
pub trait Senders: Sealed {
    /// A tuple or an array of their values, or `()` for a `Vec`.
    type Values: Capture;

    #[doc(hidden)]
    fn all<'a>(self) -> BoxSender<'a, Self::Values>
    where
        Self: 'a;
}

fn branch<'a, S: Sender + 'a>(sender: S, offset: usize) -> Branch<'a> {
    let (bytes, destructor) = (layout_of::<S::Value>().size, Destructor::of::<S::Value>());
    Branch { stages: Nested::new(sender.boxed().stages), offset, bytes, destructor }
}

fn fork<T: Capture>(branches: Vec<Branch>, races: bool) -> BoxSender<T> {
    BoxSender::new(move |program| program.fork(branches, layout_of::<T>(), races))
}

macro_rules! tuples {
    ($(($($sender:ident $index:tt),*))*) => {$(
        impl<$($sender: Sender),*> Sealed for ($($sender,)*) {}

        impl<$($sender: Sender),*> Senders for ($($sender,)*) {
            type Values = ($($sender::Value,)*);

            fn all<'a>(self) -> BoxSender<'a, Self::Values>
            where
                Self: 'a,
            {
                let fields = [$(layout_of::<$sender::Value>()),*];
                fork(vec![$(branch(self.$index, Layout::offset(&fields, $index))),*], false)
            }
        }
    )*};
}

tuples! {
    (A 0)
    (A 0, B 1)
    (A 0, B 1, C 2)
    (A 0, B 1, C 2, D 3)
    (A 0, B 1, C 2, D 3, E 4)
    (A 0, B 1, C 2, D 3, E 4, F 5)
    (A 0, B 1, C 2, D 3, E 4, F 5, G 6)
    (A 0, B 1, C 2, D 3, E 4, F 5, G 6, H 7)
}

impl<S: Sender, const N: usize> Sealed for [S; N] {}

impl<S: Sender, const N: usize> Senders for [S; N] {
    type Values = [S::Value; N];

    fn all<'a>(self) -> BoxSender<'a, Self::Values>
    where
        Self: 'a,
    {
        let stride = layout_of::<S::Value>().size;
        let senders = self.into_iter().enumerate();
        fork(senders.map(|(index, sender)| branch(sender, index * stride)).collect(), false)
    }
}

impl<S: Sender> Sealed for Vec<S> {}

impl<S: Sender<Value = ()>> Senders for Vec<S> {
    type Values = ();

    fn all<'a>(self) -> BoxSender<'a, ()>
    where
        Self: 'a,
    {
        fork(self.into_iter().map(|sender| branch(sender, 0)).collect(), false)
    }
}

/// Runs senders side by side, waits for all of them, and sends all their values.
///
/// If one fails or is stopped, the rest are asked to stop. It then ends with the first error, even
/// one that came after a stop, or else as stopped.
pub fn when_all<'a, S: Senders + 'a>(senders: S) -> BoxSender<'a, S::Values> {
    senders.all()
}

/// Runs senders side by side, and ends as the first of them does, whichever way that is.
///
/// It asks the rest to stop, and waits for them. With no senders it fails.
pub fn when_any<'a, S: Sender + 'a>(
    senders: impl IntoIterator<Item = S>,
) -> BoxSender<'a, S::Value> {
    let branches: Vec<_> = senders.into_iter().map(|sender| branch(sender, 0)).collect();
    if branches.is_empty() {
        return just_error(Error::new(ErrorKind::Abandoned, "`when_any` was given no sender"));
    }
    fork(branches, true)
}
