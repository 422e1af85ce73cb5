//! What senders and stages are, and how they combine.

use std::fmt;
use std::marker::PhantomData;
use std::ops::BitOr;

use hipthreads_abi::error::{Error, Result};
use hipthreads_core::bridge::Capture;

use super::ownership::Owned;
use super::program::{Lowering, NOWHERE, Place, Program};
use super::sealed::Sealed;
use super::{Advice, Destination, DeviceFn, Extents, Scheduler, Source, Split, View, consumers};
use crate::memory::Number;
use crate::signal::Signal;
use crate::thread::{Repeatable, Task};

/// A method for each stage, given `pipe`. `$a` is how long what the stages borrow lives.
macro_rules! stage_methods {
    ($visibility:tt $declared:tt $a:lifetime, $Next:ident) => {
        stage_methods! { @each $visibility $declared $a, $Next;
            submit[K](task: K) -> K::Output where [K: Task + $a];
            single_task[K](task: K) -> K::Output where [K: Task + $a];
            parallel_for[K](extents: impl Extents, task: K) -> ()
                where [K: Task<Output = ()> + Repeatable + $a];
            copy[S, D](from: S, to: D) -> D::Sent
                where [S: Source + $a, D: Destination<Element = S::Element> + $a];
            memcpy[D, S](to: D, from: S) -> D::Sent
                where [S: Source + $a, D: Destination<Element = S::Element> + $a];
            fill[D](to: D, value: D::Element) -> D::Sent where [D: Destination + $a];
            memset[D](to: D, byte: u8) -> D::Sent where [D: Destination<Element: Number> + $a];
            prefetch[V](view: V) -> <Self as Sender>::Value where [V: View + $a];
            mem_advise[V](view: V, advice: Advice) -> <Self as Sender>::Value where [V: View + $a];
            then[F](function: F) -> F::Output where [F: DeviceFn<<Self as Sender>::Value> + $a];
            let_value[S, F](function: F) -> S::Value where [
                F: FnOnce(<Self as Sender>::Value) -> S + Send + $a,
                S: Sender + $a,
                <Self as Sender>::Value: $a
            ];
            reduce[V, F](view: V, initial: V::Element, function: F) -> V::Element where [
                V: View + $a,
                F: DeviceFn<(V::Element, V::Element), Output = V::Element> + Copy + $a
            ];
            repeat[A](times: usize, stages: Stage<$a, A>) -> <Self as Sender>::Value where [
                A: Adapter<<Self as Sender>::Value, Output = <Self as Sender>::Value> + Copy + $a
            ];
            continues_on[](scheduler: Scheduler) -> <Self as Sender>::Value where [];
            upon_error[F](handler: F) -> <Self as Sender>::Value
                where [F: DeviceFn<Error, Output = <Self as Sender>::Value> + $a];
            upon_stopped[F](handler: F) -> <Self as Sender>::Value
                where [F: DeviceFn<(), Output = <Self as Sender>::Value> + $a];
        }
    };
    (@each $visibility:tt $declared:tt $a:lifetime, $Next:ident;
        $($name:ident $generics:tt $parameters:tt -> $value:ty where $bounds:tt;)*
    ) => {$(
        stage_methods!(@one $visibility $declared $a, $Next, $name $generics $parameters $value, $bounds);
    )*};
    (@one [$($visibility:tt)?] [$($declared:lifetime)?] $a:lifetime, $Next:ident,
        $name:ident [$($generic:ident),*] ($($parameter:ident: $type:ty),*) $value:ty, [$($bounds:tt)*]
    ) => {
        #[doc = concat!("Adds the stage [`", stringify!($name), "`](crate::execution::", stringify!($name), "()).")]
        $($visibility)? fn $name<$($declared,)? $($generic),*>(self, $($parameter: $type),*) -> $Next<$a, $value>
        where
            Self: $a,
            $($bounds)*
        {
            self.pipe(super::$name($($parameter),*))
        }
    };
}
pub(super) use stage_methods;

/// Work that ends with a value, with an error, or stopped. See [the module](super).
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a sender",
    note = "a sender starts with `schedule(..)`, `just(..)`, `when_all(..)`, `when_any(..)` or a `Signal`, and stages follow it after `|`"
)]
pub trait Sender: Sealed + Send + Sized {
    /// What it sends when it ends well.
    type Value: Capture;

    /// Erases its type.
    fn boxed<'a>(self) -> BoxSender<'a, Self::Value>
    where
        Self: 'a;

    /// Adds a stage, as `|` does. It also works where a sender's type is generic.
    fn pipe<'a, A>(self, stage: Stage<'a, A>) -> BoxSender<'a, A::Output>
    where
        Self: 'a,
        A: Adapter<Self::Value> + 'a,
    {
        let mut stages = self.boxed().stages;
        stages.push(Box::new(|program, input| lower(stage.adapter, program, input)));
        BoxSender { stages, value: PhantomData }
    }

    stage_methods!([] ['a] 'a, BoxSender);

    /// As [`split`](super::split()).
    fn split<'a>(self) -> Split<'a, Self::Value>
    where
        Self: Sender<Value: Copy> + 'a,
    {
        Split::new(self.boxed())
    }

    /// As [`ensure_started`](super::ensure_started()).
    fn ensure_started(self) -> BoxSender<'static, Self::Value>
    where
        Self: 'static,
    {
        consumers::start_now(self.boxed())
    }

    /// Starts it, and gives the signal of its end. Its value is dropped, and a stop is a failure
    /// of the kind [`Stopped`](crate::ErrorKind::Stopped).
    fn into_signal(self) -> Signal
    where
        Self: 'static,
    {
        let mut stages = self.boxed().stages;
        stages.push(Box::new(|program, value| {
            program.discard(Owned::at::<Self::Value>(value)).map(|()| NOWHERE)
        }));
        consumers::Detached::start(BoxSender::<()> { stages, value: PhantomData }).operation.signal
    }
}

/// Any sender of a `T` that borrows for `'a`. Adding a stage to a sender gives one.
#[must_use = "a sender does nothing until it is given to `sync_wait`, awaited or started"]
pub struct BoxSender<'a, T> {
    pub(super) stages: Vec<Lowering<'a>>,
    value: PhantomData<fn() -> T>,
}

impl<'a, T> BoxSender<'a, T> {
    /// `source` must leave a `T` in the place that it returns, unless its steps fail.
    pub(super) fn new(source: impl FnOnce(&mut Program) -> Result<Place> + Send + 'a) -> Self {
        Self { stages: vec![Box::new(|program, _| source(program))], value: PhantomData }
    }
}

impl<T> Sealed for BoxSender<'_, T> {}

impl<T: Capture> Sender for BoxSender<'_, T> {
    type Value = T;

    fn boxed<'a>(self) -> BoxSender<'a, T>
    where
        Self: 'a,
    {
        self
    }
}

impl<'a, T: Capture + 'a, A: Adapter<T> + 'a> BitOr<Stage<'a, A>> for BoxSender<'a, T> {
    type Output = BoxSender<'a, A::Output>;

    fn bitor(self, stage: Stage<'a, A>) -> Self::Output {
        self.pipe(stage)
    }
}

impl<T> fmt::Debug for BoxSender<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("BoxSender").field("stages", &self.stages.len()).finish_non_exhaustive()
    }
}

/// What a [`Stage`] does with a sender of `T`.
#[diagnostic::on_unimplemented(
    message = "this stage cannot follow a sender of `{T}`",
    note = "the parameters of a `device_fn!` must have the type that the sender before it sends",
    note = "a handler must return that type, and the stages of a `repeat` must send it again"
)]
pub trait Adapter<T>: Sealed + Send + Sized {
    /// What the sender then sends.
    type Output: Capture;

    /// Whether it sees to the value that it is sent. If not, that is dropped before it.
    #[doc(hidden)]
    const HANDS_ON: bool = false;

    #[doc(hidden)]
    fn lower(self, program: &mut Program, input: Place) -> Result<Place>;
}

/// Lowers a stage, and drops the value if the stage ignores it.
pub(super) fn lower<T: Capture, A: Adapter<T>>(
    stage: A,
    program: &mut Program,
    input: Place,
) -> Result<Place> {
    if !A::HANDS_ON {
        program.discard(Owned::at::<T>(input))?;
    }
    stage.lower(program, input)
}

/// A command or an adapter that can follow a sender after `|`, and that borrows for `'a`.
///
/// Two stages also combine with `|`. In a signature, write `Stage<'a, impl Adapter<T, Output = U>>`.
#[derive(Clone, Copy)]
#[must_use = "a stage does nothing until it follows a sender"]
pub struct Stage<'a, A> {
    pub(super) adapter: A,
    borrow: PhantomData<&'a ()>,
}

impl<'a, A: 'a> Stage<'a, A> {
    pub(super) fn new(adapter: A) -> Self {
        Self { adapter, borrow: PhantomData }
    }
}

impl<A> fmt::Debug for Stage<'_, A> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Stage").finish_non_exhaustive()
    }
}

#[derive(Clone, Copy)]
pub struct Both<A, B>(A, B);

impl<A, B> Sealed for Both<A, B> {}

impl<T, A: Adapter<T>, B: Adapter<A::Output>> Adapter<T> for Both<A, B> {
    type Output = B::Output;
    const HANDS_ON: bool = A::HANDS_ON;

    fn lower(self, program: &mut Program, input: Place) -> Result<Place> {
        let between = self.0.lower(program, input)?;
        lower(self.1, program, between)
    }
}

impl<'a, A: 'a, B: 'a> BitOr<Stage<'a, B>> for Stage<'a, A> {
    type Output = Stage<'a, Both<A, B>>;

    fn bitor(self, next: Stage<'a, B>) -> Self::Output {
        Stage::new(Both(self.adapter, next.adapter))
    }
}
