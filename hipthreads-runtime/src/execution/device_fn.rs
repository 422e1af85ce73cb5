//! Device functions with parameters. `device_fn!` makes a `task!` whose first capture is an
//! [`Input`]: room for the parameters, which the device fills in.

use std::marker::PhantomData;
use std::mem::{self, ManuallyDrop};

use hipthreads_core::__private::{Decoder, Describer, Encoder, Layout, TypeRef, any, callee_of};
use hipthreads_core::bridge::{Body, Call, Capture, DeviceType};
use hipthreads_core::library::builtin;
use hipthreads_describe::Callee;
use hipthreads_macros::library;

use self::private::{Closure, Input};
use super::sealed::Sealed;
use crate::thread::{Parts, Plan, Task, this_thread};

/// A function that runs on the device and takes an `I`. [`device_fn!`](super::device_fn) makes one.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a device function that takes `{I}`",
    note = "write `device_fn!(|value: T| ..)`, where `T` is what the function is sent"
)]
pub trait DeviceFn<I>: Sealed + Send {
    /// What it returns.
    type Output: Capture;

    /// Its arguments start with room for an `I`.
    #[doc(hidden)]
    fn parts(&self) -> Parts<'_>;

    /// The body [`fold`], if it takes two of what it returns.
    #[doc(hidden)]
    fn folder() -> Callee;
}

/// What the macro's output names.
pub mod private {
    use super::{Body, Call, PhantomData};

    /// On the device an `I`, and on the host nothing.
    pub struct Input<I>(pub(super) PhantomData<fn(I) -> I>);

    /// What `device_fn!` makes.
    pub struct Closure<B: Body, A, I, R>(pub(super) Call<B, A, R>, pub(super) Input<I>);

    impl<I> Input<I> {
        /// For any type.
        pub const NEW: Self = Self(PhantomData);

        /// The parameters.
        pub fn take(self) -> I {
            unreachable!("the body of a `device_fn!` ran on the host")
        }

        /// `call` must have this as its first argument.
        pub fn into_closure<B: Body, A, R>(self, call: Call<B, A, R>) -> Closure<B, A, I, R> {
            Closure(call, self)
        }
    }
}

#[library]
impl<I> Input<I> {
    pub fn take(self) -> I {
        builtin::transmute(self)
    }
}

impl<I> Clone for Input<I> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<I> Copy for Input<I> {}

// SAFETY: it is described as an `I`, whose bytes the interpreter writes before the thread starts.
unsafe impl<I: DeviceType> DeviceType for Input<I> {
    const __LAYOUT: Layout = I::__LAYOUT;
    const __PLAIN: bool = false;

    fn __describe(describer: &mut Describer) -> TypeRef {
        // The captures of a function that is skipped are dropped, and then no `I` is among them.
        if const { mem::needs_drop::<I>() } {
            ManuallyDrop::<I>::__describe(describer)
        } else {
            I::__describe(describer)
        }
    }

    fn __encode(&self, _: &mut Encoder<'_>, _: usize) {}

    unsafe fn __decode(_: &mut Decoder<'_>, _: usize) -> Self {
        Self::NEW
    }

    hipthreads_core::__sized_referent!();
}

// SAFETY: on the device it is a capture.
unsafe impl<I: Capture> Capture for Input<I> {}

impl<B: Body, A: Copy, I, R> Clone for Closure<B, A, I, R> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<B: Body, A: Copy, I, R> Copy for Closure<B, A, I, R> {}

impl<B: Body, A, I, R> Sealed for Closure<B, A, I, R> {}

impl<B: Body, A: Capture, I, R: Capture> DeviceFn<I> for Closure<B, A, I, R> {
    type Output = R;

    fn parts(&self) -> Parts<'_> {
        self.0.__parts(&mut Plan::default())
    }

    fn folder() -> Callee {
        callee_of(|| fold::on_device::<B, A, R>(any()))
    }
}

/// Which elements the threads of a `fold` combine: thread `i` takes every `stride`-th from `i` on.
#[library]
#[derive(Clone, Copy)]
pub(super) struct Fold {
    /// The address of the function's arguments.
    pub arguments: u64,
    pub elements: u64,
    pub length: usize,
    pub stride: usize,
    /// The address of a value to combine with the total, or 0.
    pub initial: u64,
}

#[library]
fn fold<B: Body, A, T>(share: Fold) -> T {
    let elements = builtin::cast::<u64, *const T>(share.elements);
    let mut index = this_thread::index();
    let mut total = builtin::read(builtin::offset(elements, index));
    while share.length - index > share.stride {
        index += share.stride;
        total = apply::<B, A, T>(
            share.arguments,
            total,
            builtin::read(builtin::offset(elements, index)),
        );
    }
    if share.initial == 0 {
        return total;
    }
    apply::<B, A, T>(
        share.arguments,
        builtin::read(builtin::cast::<u64, *const T>(share.initial)),
        total,
    )
}

#[library]
fn apply<B: Body, A, T>(arguments: u64, left: T, right: T) -> T {
    let arguments = builtin::read(builtin::cast::<u64, *const A>(arguments));
    let input = builtin::cast::<*mut A, *const (T, T)>(builtin::address_of(&arguments));
    builtin::write(input, (left, right));
    builtin::run_body::<B, A, T>(arguments)
}
