//! Bodies that drop a value where the scheduler would only leave its bytes behind.
//!
//! They are chosen under an `if const`, so a type without a destructor has none compiled.

use std::marker::PhantomData;
use std::mem;

use hipthreads_core::__private::{any, callee_of};
use hipthreads_core::bridge::{self, Body, Capture, DeviceType, layout_of};
use hipthreads_core::library::builtin;
use hipthreads_describe::Callee;
use hipthreads_macros::library;

use super::task::{Parts, Plan};
use super::{fiber, this_thread};
use crate::intrinsics::{self, watch::outlast_signal};

/// How to drop a value whose type is erased.
#[derive(Clone, Copy)]
pub(crate) struct Destructor {
    /// The body that takes the value as its argument.
    pub(crate) on_device: Callee,
    /// It takes the value's bytes, which nothing else may use as one.
    pub(crate) on_host: unsafe fn(&[u8]),
    pub(crate) bytes: usize,
}

impl Destructor {
    #[inline]
    pub(crate) fn of<T: Capture>() -> Option<Self> {
        if const { mem::needs_drop::<T>() } {
            bridge::register_instance::<Discard<T>>();
            Some(Self {
                on_device: Discard::<T>::callee(),
                // SAFETY: the promise of whoever calls it.
                on_host: |bytes| drop(unsafe { bridge::decode::<T>(bytes) }),
                bytes: layout_of::<T>().size,
            })
        } else {
            None
        }
    }
}

/// The body [`discard`].
pub(super) struct Discard<T>(PhantomData<T>);

impl<T: DeviceType> Body for Discard<T> {
    fn callee() -> Callee {
        callee_of(|| discard::on_device::<T>(any()))
    }
}

#[library]
fn discard<T>(_value: T) {}

/// Makes a type that stands for a function which calls the body `B`.
macro_rules! wrappers {
    ($($name:ident: $function:ident $arguments:tt;)*) => {$(
        struct $name<B, A, R>(PhantomData<(B, A, R)>);

        impl<B: Body, A: DeviceType, R: DeviceType> Body for $name<B, A, R> {
            fn callee() -> Callee {
                callee_of(|| $function::on_device::<B, A, R> $arguments)
            }
        }
    )*};
}

wrappers! {
    WaitFirst: wait_first(any(), any());
    KeepFirst: keep_first(any());
    Assign: assign(any(), any());
}

/// Does the waiting of an `after` itself, so that a failed signal unwinds its arguments.
#[library]
fn wait_first<B: Body, A, R>(arguments: A, signal: [u64; 2]) -> R {
    let error = outlast_signal(signal[0], signal[1]);
    if error != 0 {
        builtin::resume_unwind(error);
    }
    builtin::run_body::<B, A, R>(arguments)
}

/// A fiber of a wide thread. Fiber 0 holds its result until no other can fail.
#[library]
fn keep_first<B: Body, A, R>(arguments: A) -> R {
    let result = builtin::run_body::<B, A, R>(arguments);
    if this_thread::fiber_id() == 0 {
        fiber::end_together();
        return result;
    }
    discard(result);
    fiber::end_together();
    builtin::uninit()
}

/// A fiber of a `collect_into`. The first word is the address of the elements.
#[library]
fn assign<B: Body, A, R>(arguments: A, words: [u64; 2]) {
    let result = builtin::run_body::<B, A, R>(arguments);
    if this_thread::fiber_id() == 0 {
        let elements = builtin::cast::<u64, *const R>(words[0]);
        let element: &mut R = builtin::deref(builtin::offset(elements, this_thread::index()));
        *element = result;
    }
}

/// The call of a body, wrapped if its shape leaves results over.
#[inline]
pub(super) fn parts_of<'a, B: Body, A: Capture, R: Capture>(
    arguments: &'a A,
    plan: &Plan,
) -> Parts<'a> {
    let mut parts = Parts {
        body: B::callee(),
        arguments,
        argument_layout: layout_of::<A>(),
        output_layout: layout_of::<R>(),
        words: None,
        results: plan.shape.results,
        destructor: Destructor::of::<A>(),
        waiting_body: None,
    };
    if const { mem::needs_drop::<A>() } {
        parts.waiting_body = Some(WaitFirst::<B, A, R>::callee());
    }
    if const { mem::needs_drop::<R>() } {
        if let Some(elements) = plan.shape.results {
            parts.wrap(Assign::<B, A, R>::callee(), [elements, 0]);
            parts.output_layout = layout_of::<()>();
        } else if plan.shape.width.is_some() {
            parts.body = KeepFirst::<B, A, R>::callee();
        }
    }
    parts
}

/// The same choice on the device, for a result that has a destructor.
#[library]
pub(super) fn create_wrapped_job<B: Body, A, R>(
    arguments: A,
    count: usize,
    width: u32,
    results: u64,
) -> u64 {
    if results == 0 {
        return intrinsics::create_job::<KeepFirst<B, A, R>, (A,)>((arguments,), count, width, 0);
    }
    let arguments = (arguments, [results, 0]);
    intrinsics::create_job::<Assign<B, A, R>, (A, [u64; 2])>(arguments, count, width, 0)
}
