//! Threads: tasks, handles and scopes.
//!
//! Most functions here exist twice under one name: a plain one that the host runs, and a
//! `#[library]` one that device code runs.

mod after;
mod crossing;
mod delivery;
pub mod fiber;
mod handle;
pub(crate) mod local;
pub(crate) mod owned;
mod owning;
mod priority;
mod scoped;
pub(crate) mod services;
mod spawnable;
mod task;
mod team_memory;
pub mod this_thread;
mod wrappers;

pub use after::After;
pub(crate) use handle::spawn_after;
pub use handle::{JoinHandle, StopOnDrop, spawn};
use hipthreads_macros::library;
use hipthreads_scheduler::Runtime;
pub use local::LocalKey;
pub use owned::OwnedTask;
pub use priority::{Priority, WithPriority};
pub use scoped::{Scope, ScopedJoinHandle, scope};
pub use spawnable::Spawnable;
pub use task::{Bulk, CollectInto, Task, Wide, join};
pub(crate) use task::{Parts, Plan, Repeatable};
pub(crate) use wrappers::Destructor;

use crate::intrinsics;

/// How many threads run at one instant. Any number more may be alive.
///
/// On the host this starts the runtime, and is 1 if that fails.
pub fn hardware_concurrency() -> usize {
    let lanes = Runtime::current().and_then(|runtime| {
        runtime.ensure_kernel()?;
        Ok(runtime.waves().unwrap_or(1) * u64::from(runtime.wave_size()))
    });
    lanes.map_or(1, |lanes| lanes as usize)
}

#[library]
pub fn hardware_concurrency() -> usize {
    intrinsics::lane_count()
}

/// The most fibers that a [wide](Task::width) thread can have: the device's wave size.
///
/// It is 1 if there is no device.
pub fn max_width() -> u32 {
    hipthreads_driver::Device::current().map_or(1, |device| device.info().wave_size)
}

#[library]
pub fn max_width() -> u32 {
    intrinsics::wave_size()
}
