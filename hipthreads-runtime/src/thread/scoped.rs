//! Threads that may borrow, because their scope waits for them.

use std::fmt;
use std::marker::PhantomData;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::pin::Pin;
use std::task::{Context, Poll};
use std::time::Duration;

use hipthreads_abi::error::{Error, Result};
use hipthreads_abi::records::threads::GROUP_WORDS;
use hipthreads_core::bridge::{Capture, DeviceType};
use hipthreads_core::library::builtin;
use hipthreads_macros::library;
use hipthreads_scheduler::Runtime;

use super::handle::{Handle, detach_on_drop, handle_methods};
use super::owning::{Orphan, abandon};
use super::spawnable::Spawnable;
use super::task::Plan;
use crate::intrinsics::{self, bytes_of, place};

/// Spawns threads that its [`scope`] waits for.
///
/// It is a capture, so a thread can spawn more into its own scope and end before they do.
#[library(no_capture)]
#[derive(Clone, Copy)]
pub struct Scope<'scope, 'env: 'scope> {
    /// The scheduler's count of its threads. As a pointer, it cannot be given to another device.
    group: *mut u8,
    scope: PhantomData<fn(&'scope ()) -> &'scope ()>,
    env: PhantomData<fn(&'env ()) -> &'env ()>,
}

// SAFETY: the address is the device's, and means the same to every thread until the scope ends.
unsafe impl Capture for Scope<'_, '_> {}
// SAFETY: the host never follows the pointer, and the device changes its target only atomically.
unsafe impl Send for Scope<'_, '_> {}
// SAFETY: as for `Send`.
unsafe impl Sync for Scope<'_, '_> {}

impl<'scope> Scope<'scope, '_> {
    /// Starts a thread, which may borrow whatever outlives the scope.
    pub fn spawn<T>(self, task: T) -> ScopedJoinHandle<'scope, T::Output>
    where
        T: Spawnable<Output: 'scope> + 'scope,
    {
        ScopedJoinHandle {
            handle: Handle::start(task, Plan::default(), Some(self.group as u64)),
            result: PhantomData,
        }
    }

    /// Asks every thread of the scope to stop, those spawned later included.
    pub fn request_stop(self) {
        Runtime::stop_scope(self.group as u64);
    }
}

#[library]
impl<'scope, 'env> Scope<'scope, 'env> {
    pub fn spawn<T>(self, task: T) -> ScopedJoinHandle<'scope, T::Output>
    where
        T: Spawnable<Output: 'scope> + 'scope,
    {
        ScopedJoinHandle { handle: Handle::start(task, self.group as u64), result: PhantomData }
    }

    pub fn request_stop(self) {
        intrinsics::stop_scope(self.group as u64);
    }
}

impl fmt::Debug for Scope<'_, '_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Scope").finish_non_exhaustive()
    }
}

/// Owns the right to join a thread of a scope. If it is dropped, the scope reports the thread's
/// failure.
#[library(no_capture)]
pub struct ScopedJoinHandle<'scope, R> {
    handle: Handle,
    result: PhantomData<fn() -> (&'scope (), R)>,
}

handle_methods!(ScopedJoinHandle 'scope);
detach_on_drop!(ScopedJoinHandle 'scope);

/// Calls `body`, and waits for every thread that is spawned into the scope, also if `body` panics.
///
/// It fails if a thread that nobody joined did.
///
/// ```
/// use hipthreads::prelude::*;
///
/// #[device_thread]
/// fn fill(mut values: SliceMut<u32>, with: u32) {
///     for i in 0..values.len() {
///         values[i] = with;
///     }
/// }
///
/// let mut values = Buffer::from_slice(&[0; 4])?;
/// let (left, right) = values.slice_mut().split_at_mut(2);
/// scope(|s| {
///     s.spawn(fill::task(left, 1));
///     s.spawn(fill::task(right, 2));
/// })?;
/// assert_eq!(values.to_vec()?, [1, 1, 2, 2]);
/// # Ok::<(), hipthreads::Error>(())
/// ```
pub fn scope<'env, F, T>(body: F) -> Result<T>
where
    F: for<'scope> FnOnce(Scope<'scope, 'env>) -> T,
{
    let runtime = Runtime::current()?;
    runtime.ensure_kernel()?;
    let address = runtime.open_scope()?;
    let scope = Scope { group: address as *mut u8, scope: PhantomData, env: PhantomData };
    let value = catch_unwind(AssertUnwindSafe(|| body(scope)));
    let orphans = Orphan::of_scope(address);
    let outcome = runtime.close_scope(address);
    drop(orphans);
    let value = value.unwrap_or_else(|panic| resume_unwind(panic));
    outcome.map(|()| value)
}

#[library]
pub fn scope<'env, F, T>(body: F) -> Result<T>
where
    F: for<'scope> FnOnce(Scope<'scope, 'env>) -> T,
{
    let memory: [u64; GROUP_WORDS] = builtin::uninit();
    let group = bytes_of(&memory);
    let address = intrinsics::open_scope(group);
    let value =
        builtin::catch_unwind(|| body(Scope { group, scope: PhantomData, env: PhantomData }));
    intrinsics::prepare_close_scope(address, place());
    builtin::suspend();
    match (value, intrinsics::scope_error(address)) {
        (Err(panic), _) => builtin::resume_unwind(panic),
        (Ok(value), 0) => Ok(value),
        (Ok(_), error) => Err(Error(error)),
    }
}
