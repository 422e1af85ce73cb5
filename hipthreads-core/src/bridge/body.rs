//! Thread bodies, and the tasks that hold their arguments.

use std::fmt;
use std::marker::PhantomData;

use hipthreads_describe::Callee;
use hipthreads_describe::describe::{Behaviour, Describer, Source};
use hipthreads_describe::types::{Layout, TypeRef};

use super::codec::{Decoder, Encoder};
use super::shadow::{Describe, Slot, callee, conjure};
use super::{Capture, DeviceType};

/// A type that stands for one instance of one thread body.
#[doc(hidden)]
pub trait Body {
    /// That instance.
    fn callee() -> Callee;
}

impl<F: Fn() -> Callee> Body for F {
    fn callee() -> Callee {
        conjure::<F>()()
    }
}

/// The body of a `task!`.
#[doc(hidden)]
pub struct ClosureBody<C>(C);

impl<C: Describe> Body for ClosureBody<C> {
    fn callee() -> Callee {
        callee::<C>()
    }
}

/// The task that `f::task(..)` and `task!` make: a thread body and its arguments.
///
/// `A` is the tuple of the arguments and `R` the result. `B` stands for the body and cannot be
/// named, so use `impl Task<Output = R>` in a signature.
#[must_use = "a task does nothing until it is spawned or run"]
pub struct Call<B: Body, A, R> {
    #[doc(hidden)]
    pub arguments: A,
    body: PhantomData<fn() -> (B, R)>,
}

impl<B: Body, A, R> Call<B, A, R> {
    #[doc(hidden)]
    pub fn new(arguments: A, _: B) -> Self {
        Self::of(arguments)
    }

    fn of(arguments: A) -> Self {
        super::registry::register_instance::<B>();
        Self { arguments, body: PhantomData }
    }
}

impl<C: Fn() -> Source, A, R> Call<ClosureBody<C>, A, R> {
    #[doc(hidden)]
    pub fn from_closure(arguments: A, _: Slot<R>, _: C) -> Self {
        Self::of(arguments)
    }
}

impl<B: Body, A: Clone, R> Clone for Call<B, A, R> {
    fn clone(&self) -> Self {
        Self::of(self.arguments.clone())
    }
}

impl<B: Body, A: Copy, R> Copy for Call<B, A, R> {}

impl<B: Body, A, R> fmt::Debug for Call<B, A, R> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}::task(..)", (B::callee().source)().header.name)
    }
}

// SAFETY: it is a struct that holds only its arguments.
unsafe impl<B: Body, A: DeviceType, R> DeviceType for Call<B, A, R> {
    const __LAYOUT: Layout = A::__LAYOUT;
    const __PLAIN: bool = A::__PLAIN;
    const __HAS_ADDRESS: bool = A::__HAS_ADDRESS;

    fn __describe(describer: &mut Describer) -> TypeRef {
        describer.record(
            typeid::of::<Self>(),
            "Call",
            Behaviour::default(),
            &[("arguments", A::__describe)],
        )
    }

    fn __encode(&self, encoder: &mut Encoder<'_>, at: usize) {
        self.arguments.__encode(encoder, at);
    }

    unsafe fn __decode(decoder: &mut Decoder<'_>, at: usize) -> Self {
        // SAFETY: its bytes are those of its arguments.
        Self::of(unsafe { A::__decode(decoder, at) })
    }

    crate::__sized_referent!();
}

// SAFETY: its arguments are captures.
unsafe impl<B: Body, A: Capture, R> Capture for Call<B, A, R> {}
