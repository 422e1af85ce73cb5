//! A task that waits for a signal before it starts.

use hipthreads_core::__private::{Decoder, Describer, Encoder, Layout, TypeRef};
use hipthreads_core::bridge::DeviceType;
use hipthreads_core::library::builtin;
use hipthreads_macros::library;

use super::priority::{Priority, WithPriority};
use super::task::{Bulk, CollectInto, Parts, Plan, Repeatable, Sealed, Task, Wide};
use crate::memory::SliceMut;
use crate::signal::Signal;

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

    /// As [`Task::priority`].
    pub fn priority(self, priority: Priority) -> After<WithPriority<T>> {
        self.task.priority(priority).after(self.signal)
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

    hipthreads_core::__sized_referent!();
}

#[library]
impl<T> Sealed for After<T> {}

#[library]
impl<T: Task> Task for After<T> {
    type Output = T::Output;

    #[host]
    fn __parts(&self, plan: &mut Plan) -> Parts<'_> {
        plan.wait_for(self.signal.clone());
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
