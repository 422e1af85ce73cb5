//! Which threads go first when there are more than lanes.

use hipthreads_abi::records::threads::{HIGH_PRIORITY, LOW_PRIORITY, NORMAL_PRIORITY};
use hipthreads_macros::library;

use super::task::{Parts, Plan, Sealed, Task};
use crate::intrinsics;

/// How urgent a thread is. [`Task::priority`] sets it, and a thread's children inherit it.
///
/// While the device is full, the highest level that can run gets most of the time. Each lower one still
/// gets about a sixteenth.
#[library]
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Priority {
    /// For work in the background.
    Low,
    /// That of a thread from the host, unless it is given another.
    Normal,
    /// For work that someone is waiting for.
    High,
}

#[library(both)]
impl Priority {
    pub(crate) fn bits(self) -> u32 {
        match self {
            Priority::Low => LOW_PRIORITY,
            Priority::Normal => NORMAL_PRIORITY,
            Priority::High => HIGH_PRIORITY,
        }
    }
}

#[library]
impl Priority {
    pub(super) fn from_bits(bits: u32) -> Priority {
        match bits {
            LOW_PRIORITY => Priority::Low,
            HIGH_PRIORITY => Priority::High,
            _ => Priority::Normal,
        }
    }
}

/// The task that [`Task::priority`] makes.
#[library]
#[derive(Clone, Copy, Debug)]
#[must_use = "a task does nothing until it is spawned or run"]
pub struct WithPriority<T> {
    pub(super) task: T,
    pub(super) priority: Priority,
}

#[library]
impl<T> Sealed for WithPriority<T> {
    fn share_priority(&self, made: u64) -> u64 {
        intrinsics::give_priority(made, self.priority.bits())
    }
}

#[library]
impl<T: Task> Task for WithPriority<T> {
    type Output = T::Output;

    #[host]
    fn __parts(&self, plan: &mut Plan) -> Parts<'_> {
        plan.priority.get_or_insert(self.priority);
        self.task.__parts(plan)
    }

    #[host]
    fn __forget_arguments(self) {
        self.task.__forget_arguments();
    }

    fn is_job(&self) -> bool {
        self.task.is_job()
    }

    fn create(self) -> u64 {
        intrinsics::give_priority(self.task.create(), self.priority.bits())
    }

    fn create_many(self, count: usize, width: u32, results: u64) -> u64 {
        intrinsics::give_priority(
            self.task.create_many(count, width, results),
            self.priority.bits(),
        )
    }
}
