//! The tasks of threads that take and return heap values.

use std::fmt;
use std::sync::Arc;

use hipthreads_abi::error::{Error, Result};
use hipthreads_core::__private::{Decoder, Describer, Encoder, Layout, Slot, TypeRef};
use hipthreads_core::bridge::{Body, Call, Capture, ClosureBody, DeviceType};
use hipthreads_core::library::builtin;
use hipthreads_describe::describe::Source;
use hipthreads_macros::library;
use hipthreads_scheduler::Completion;

use super::after::After;
use super::crossing;
use super::owning::DropResult;
use super::priority::{Priority, WithPriority};
use super::spawnable::Spawnable;
use super::task::{Bulk, CollectInto, Plan, Repeatable, Sealed, Task, Wide, create};
use crate::intrinsics;
use crate::memory::SliceMut;
use crate::signal::Signal;

/// The task that a `#[device_thread(owned)]` function or `task!(owned, move || ..)` makes.
///
/// Its parameters and result may be vectors, strings, boxes, collections, [`Buffer`](crate::Buffer)s
/// and types made of them. Between device threads they are moved. Between the host and the device they
/// are copied in full, and the original is freed.
///
/// Start it with [`run`](Self::run), [`spawn`](crate::spawn), [`join`](crate::join), a
/// [`Scope`](crate::Scope) or a [`Queue`](crate::Queue). In a signature it is an
/// `impl` [`Spawnable`].
///
/// ```
/// use hipthreads::prelude::*;
///
/// #[device_thread(owned)]
/// fn label(numbers: Vec<u32>, unit: String) -> Vec<String> {
///     numbers.into_iter().map(|number| format!("{number} {unit}")).collect()
/// }
///
/// assert_eq!(label::task(vec![1, 20], "kg".into()).run()?, ["1 kg", "20 kg"]);
/// # Ok::<(), hipthreads::Error>(())
/// ```
#[must_use = "a task does nothing until it is spawned or run"]
#[derive(Clone, Copy)]
pub struct OwnedTask<T>(T);

/// One without an adapter.
pub type OwnedCall<B, A, R> = OwnedTask<Call<B, A, R>>;

const fn refuse_references<A: DeviceType, R: DeviceType>() {
    assert!(
        !A::__HOLDS_REFERENCE && !R::__HOLDS_REFERENCE,
        "an `owned` thread's parameters and result cannot hold a reference; pass the value itself, \
         or lend it with `Slice`, `SliceMut` or `Ref`"
    );
}

impl<B: Body, A, R> OwnedCall<B, A, R> {
    #[doc(hidden)]
    pub fn new(arguments: A, body: B) -> Self {
        Self(Call::new(arguments, body))
    }
}

impl<C: Fn() -> Source, A, R> OwnedCall<ClosureBody<C>, A, R> {
    #[doc(hidden)]
    pub fn from_closure(arguments: A, result: Slot<R>, body: C) -> Self {
        Self(Call::from_closure(arguments, result, body))
    }
}

// SAFETY: on the device it is the task inside it.
unsafe impl<T: DeviceType> DeviceType for OwnedTask<T> {
    const __LAYOUT: Layout = T::__LAYOUT;
    const __PLAIN: bool = false;

    fn __describe(describer: &mut Describer) -> TypeRef {
        T::__describe(describer)
    }

    fn __encode(&self, encoder: &mut Encoder<'_>, at: usize) {
        self.0.__encode(encoder, at);
    }

    unsafe fn __decode(decoder: &mut Decoder<'_>, at: usize) -> Self {
        // SAFETY: the caller's promise.
        Self(unsafe { T::__decode(decoder, at) })
    }

    hipthreads_core::__sized_referent!();
}

#[library]
fn inner<T>(task: OwnedTask<T>) -> T {
    builtin::transmute(task)
}

/// A call of any body, or an adapter around one.
#[library]
pub trait AnyCall: Sealed + Send {
    /// What the thread returns.
    type Output: DeviceType + Send;

    /// Starts it from the host, with what its adapters ask for added to `plan`.
    #[host]
    fn start(self, plan: Plan, scope: Option<u64>) -> Result<Arc<Completion>>;

    /// Makes the thread without starting it. 0 if there is no memory now.
    fn make(self) -> u64;
}

#[library]
impl<B: Body, A: DeviceType + Send, R: DeviceType + Send> AnyCall for Call<B, A, R> {
    type Output = R;

    #[host]
    fn start(self, plan: Plan, scope: Option<u64>) -> Result<Arc<Completion>> {
        const { refuse_references::<A, R>() };
        crossing::start::<B, A, R>(self.arguments, plan, scope)
    }

    fn make(self) -> u64 {
        intrinsics::create_thread::<B, A>(self.arguments)
    }
}

#[library]
impl<T: AnyCall> AnyCall for WithPriority<T> {
    type Output = T::Output;

    #[host]
    fn start(self, mut plan: Plan, scope: Option<u64>) -> Result<Arc<Completion>> {
        plan.priority.get_or_insert(self.priority);
        self.task.start(plan, scope)
    }

    fn make(self) -> u64 {
        intrinsics::give_priority(self.task.make(), self.priority.bits())
    }
}

#[library]
impl<T: AnyCall> AnyCall for After<T> {
    type Output = T::Output;

    #[host]
    fn start(self, mut plan: Plan, scope: Option<u64>) -> Result<Arc<Completion>> {
        plan.wait_for(self.signal);
        self.task.start(plan, scope)
    }

    fn make(self) -> u64 {
        builtin::unreachable()
    }
}

#[library]
impl<T: Sealed> Sealed for OwnedTask<T> {
    fn share_priority(&self, made: u64) -> u64 {
        builtin::deref::<T>(builtin::cast(builtin::address_of(self))).share_priority(made)
    }
}

#[library]
impl<T: AnyCall> Spawnable for OwnedTask<T> {
    type Output = T::Output;

    #[host]
    fn __start(self, plan: Plan, scope: Option<u64>) -> Result<Arc<Completion>> {
        self.0.start(plan, scope)
    }

    #[host]
    unsafe fn __finish(thread: &Arc<Completion>) -> Result<T::Output> {
        // SAFETY: the caller's promise.
        unsafe { crossing::finish(thread) }
    }

    #[host]
    fn __drop_result() -> Option<DropResult> {
        Some(crossing::drop_result::<T::Output>)
    }

    fn run_thread(self) -> Result<T::Output> {
        let (child, output) = (create(self)?, builtin::uninit::<T::Output>());
        let error = intrinsics::run_child(child, false, intrinsics::bytes_of(&output));
        if error != 0 {
            builtin::forget(output);
            return Err(Error(error));
        }
        Ok(output)
    }

    fn make_thread(self) -> u64 {
        inner(self).make()
    }
}

impl<T: AnyCall> OwnedTask<T> {
    /// As [`Task::run`].
    pub fn run(self) -> Result<T::Output> {
        let thread = self.__start(Plan::default(), None)?;
        // SAFETY: the thread is this task's, and nothing else can take its result.
        unsafe { Self::__finish(&thread) }
    }

    /// As [`Task::priority`].
    pub fn priority(self, priority: Priority) -> OwnedTask<WithPriority<T>> {
        OwnedTask(WithPriority { task: self.0, priority })
    }

    /// As [`Task::after`]. The arguments are copied to the device at once, and dropped there if the
    /// signal fails.
    pub fn after(self, signal: Signal) -> OwnedTask<After<T>> {
        OwnedTask(After { task: self.0, signal })
    }
}

#[library]
impl<T: AnyCall> OwnedTask<T> {
    pub fn run(self) -> Result<T::Output> {
        self.run_thread()
    }

    pub fn priority(self, priority: Priority) -> OwnedTask<WithPriority<T>> {
        builtin::transmute(WithPriority { task: inner(self), priority })
    }
}

fn inner<T>(task: OwnedTask<T>) -> T {
    task.0
}

/// If its arguments and result happen to be captures, it can do all that any task can.
#[library(both)]
impl<T: Task + Repeatable> OwnedTask<T> {
    /// As [`Task::width`].
    pub fn width(self, fibers: u32) -> Wide<T> {
        inner(self).width(fibers)
    }

    /// As [`Task::bulk`].
    pub fn bulk(self, count: usize) -> Bulk<T>
    where
        T: Task<Output = ()>,
    {
        inner(self).bulk(count)
    }

    /// As [`Task::collect_into`].
    pub fn collect_into<'a>(self, results: SliceMut<'a, T::Output>) -> CollectInto<'a, T> {
        inner(self).collect_into(results)
    }
}

// SAFETY: it is the task inside it.
unsafe impl<T: Capture> Capture for OwnedTask<T> {}

impl<T: fmt::Debug> fmt::Debug for OwnedTask<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}
