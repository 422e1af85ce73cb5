//! What `spawn`, `join` and scopes take.

use std::sync::Arc;

use hipthreads_abi::error::Result;
use hipthreads_core::__private::{Describe, Twin};
use hipthreads_core::bridge::DeviceType;
use hipthreads_macros::library;
use hipthreads_scheduler::Completion;

use super::owning::DropResult;
use super::task::{Plan, Sealed, Task, finish, start};

/// Anything that can be started as a thread: a [`Task`], or an [`OwnedTask`](crate::OwnedTask),
/// whose result need not be a capture.
///
/// ```
/// use hipthreads::{Spawnable, prelude::*, task};
///
/// fn both<A: Spawnable, B: Spawnable>(a: A, b: B) -> hipthreads::Result<(A::Output, B::Output)> {
///     join(a, b)
/// }
///
/// let (number, text) = both(task!(move || 7), task!(owned, move || String::from("seven")))?;
/// assert_eq!((number, text.as_str()), (7, "seven"));
/// # Ok::<(), hipthreads::Error>(())
/// ```
#[library]
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a task",
    note = "write `f::task(..)` for a `#[device_thread] fn f`, or `task!(move || ..)` for a closure"
)]
pub trait Spawnable: Sealed + DeviceType + Send + Sized {
    /// What the thread returns.
    type Output: DeviceType + Send;

    /// Starts it from the host, in the open scope at an address if there is one.
    #[doc(hidden)]
    #[host]
    fn __start(self, plan: Plan, scope: Option<u64>) -> Result<Arc<Completion>>;

    /// Waits for such a thread, and takes its result, which nothing else may.
    #[doc(hidden)]
    #[host]
    unsafe fn __finish(thread: &Arc<Completion>) -> Result<Self::Output>;

    /// What drops that result in its place, if it needs dropping.
    #[doc(hidden)]
    #[host]
    fn __drop_result() -> Option<DropResult>;

    /// Starts the thread and waits for it.
    fn run_thread(self) -> Result<Self::Output>;

    /// Writes the result if that takes only a few steps, and no thread.
    fn try_without_thread(&self, _output: *mut u8) -> bool {
        false
    }

    /// Makes the thread without starting it. 0 if there is no memory now.
    fn make_thread(self) -> u64;
}

#[library]
#[diagnostic::do_not_recommend]
impl<T: Task> Spawnable for T {
    type Output = T::Output;

    #[host]
    #[inline]
    fn __start(self, plan: Plan, scope: Option<u64>) -> Result<Arc<Completion>> {
        start(self, plan, scope)
    }

    #[host]
    unsafe fn __finish(thread: &Arc<Completion>) -> Result<T::Output> {
        // SAFETY: the caller's promise.
        unsafe { finish(thread) }
    }

    #[host]
    fn __drop_result() -> Option<DropResult> {
        // SAFETY: it is called only for a thread of this task.
        std::mem::needs_drop::<T::Output>().then_some(|it| drop(unsafe { finish::<T::Output>(it) }))
    }

    // These are the twins of `Task`'s own methods, so the device has no call in between.
    #[host]
    fn run_thread__with_device_attribute(self) -> Twin<impl Describe, Result<T::Output>, Self> {
        self.run__with_device_attribute()
    }

    #[host]
    fn try_without_thread__with_device_attribute(
        &self,
        output: *mut u8,
    ) -> Twin<impl Describe, bool, &Self> {
        self.try_base_case__with_device_attribute(output)
    }

    #[host]
    fn make_thread__with_device_attribute(self) -> Twin<impl Describe, u64, Self> {
        self.create__with_device_attribute()
    }
}
