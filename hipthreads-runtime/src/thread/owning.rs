//! Results with destructors, which only an `owned` or generic body or a `task!` can have.
//!
//! The scheduler knows only bytes. So a result that nobody takes is dropped from here.

use std::collections::BTreeMap;
use std::marker::PhantomData;
use std::sync::{Arc, LazyLock, Mutex, PoisonError, mpsc};

use hipthreads_abi::error::{Error, Result};
use hipthreads_core::__private::{any, callee_of};
use hipthreads_core::bridge::{Body, DeviceType};
use hipthreads_core::library::builtin;
use hipthreads_describe::Callee;
use hipthreads_driver::contained;
use hipthreads_macros::library;
use hipthreads_scheduler::Completion;

use super::handle::Handle;
use super::spawnable::Spawnable;
use crate::intrinsics::{self, bytes_of, place};

/// Waits for a thread and drops its result, which nothing else may take.
pub type DropResult = unsafe fn(&Arc<Completion>);

/// A thread of the host's whose handle has been dropped.
pub(super) struct Orphan {
    thread: Arc<Completion>,
    drop_result: DropResult,
}

/// Those that are left to a scope, by its address.
static SCOPED: Mutex<BTreeMap<u64, Vec<Orphan>>> = Mutex::new(BTreeMap::new());

/// The host thread that drops the others, each when it has ended. A destructor may wait for the device,
/// so the monitor cannot.
static REAPER: LazyLock<Option<mpsc::Sender<Orphan>>> = LazyLock::new(|| {
    let (reaper, orphans) = mpsc::channel::<Orphan>();
    let builder = std::thread::Builder::new().name("hipthreads orphans".into());
    let reap = || orphans.into_iter().for_each(|orphan| contained(|| drop(orphan)));
    builder.spawn(reap).ok().map(|_| reaper)
});

/// Hands an orphan to the reaper when it is dropped.
struct Handover(Option<Orphan>, &'static mpsc::Sender<Orphan>);

impl Drop for Handover {
    fn drop(&mut self) {
        let _ = self.0.take().map(|orphan| self.1.send(orphan));
    }
}

impl Orphan {
    /// Has the result dropped when the thread ends, and by the end of its scope unless that is 0.
    ///
    /// # Safety
    /// `drop_result` is for the thread's result, which nothing else takes.
    pub(super) unsafe fn leave(thread: Arc<Completion>, drop_result: DropResult, scope: u64) {
        let orphan = Self { thread, drop_result };
        if orphan.thread.is_complete() {
            drop(orphan);
        } else if scope != 0 {
            let mut scoped = SCOPED.lock().unwrap_or_else(PoisonError::into_inner);
            scoped.entry(scope).or_default().push(orphan);
        } else if let Some(reaper) = &*REAPER {
            Arc::clone(&orphan.thread).keep_alive(Handover(Some(orphan), reaper));
        }
        // If there was no host thread to be had, this one waits as it drops the orphan.
    }

    /// Takes those of a scope that is still open, so that no other has its address.
    pub(super) fn of_scope(address: u64) -> Vec<Self> {
        let mut scoped = SCOPED.lock().unwrap_or_else(PoisonError::into_inner);
        scoped.remove(&address).unwrap_or_default()
    }
}

impl Drop for Orphan {
    fn drop(&mut self) {
        // SAFETY: the promise of `leave`.
        unsafe { (self.drop_result)(&self.thread) }
    }
}

/// The body [`reap`].
struct Reap<R>(PhantomData<R>);

impl<R: DeviceType> Body for Reap<R> {
    fn callee() -> Callee {
        callee_of(|| reap::on_device::<R>(any()))
    }
}

/// Drops another thread's result, or fails in its place.
#[library]
fn reap<R>(mut handle: Handle) {
    if let Err(error) = handle.join::<R>() {
        builtin::resume_unwind(error.0);
    }
}

/// Sees to the result of a handle that is being dropped, if it has a destructor.
#[library]
pub(super) fn abandon<R>(handle: &mut Handle) {
    if builtin::needs_drop::<R>() && handle.has_thread() {
        builtin::assume_needs_drop::<R>();
        if !handle.is_finished()
            && let Ok(reaper) = create_owner::<Reap<R>, Handle>(handle)
        {
            intrinsics::detach_thread(intrinsics::start_thread(reaper, handle.scope));
            builtin::forget(handle.take());
        } else if let Err(error) = handle.join::<R>() {
            intrinsics::fail_scope(handle.scope, error.0);
        }
    }
}

/// Makes a thread of `B`. Once that starts it owns `argument`, which the caller must then forget.
#[library]
fn create_owner<B: Body, A>(argument: &A) -> Result<u64> {
    loop {
        let made = intrinsics::create_thread::<B, (A,)>((builtin::read(argument),));
        if made != 0 {
            return Ok(made);
        }
        let error = intrinsics::await_memory();
        if error != 0 {
            return Err(Error(error));
        }
    }
}

/// The body [`attempt`].
struct Attempt<T>(PhantomData<T>);

impl<T: Spawnable> Body for Attempt<T> {
    fn callee() -> Callee {
        callee_of(|| attempt::on_device::<T>(any()))
    }
}

#[library]
fn attempt<T: Spawnable>(task: T) -> Result<T::Output> {
    task.run_thread()
}

/// A `join` that learns each task's outcome, so that one's result is dropped if the other fails.
#[library]
pub(super) fn join_owners<A: Spawnable, B: Spawnable>(
    a: A,
    b: B,
) -> Result<(A::Output, B::Output)> {
    let first = create_owner::<Attempt<A>, A>(&a)?;
    let second = match create_owner::<Attempt<B>, B>(&b) {
        Ok(second) => second,
        Err(error) => {
            intrinsics::discard_thread(first);
            return Err(error);
        }
    };
    let (first, second) = (a.share_priority(first), b.share_priority(second));
    builtin::forget((a, b));
    let outcomes: (Result<A::Output>, Result<B::Output>) = builtin::uninit();
    intrinsics::prepare_fork(first, bytes_of(&outcomes.0), second, bytes_of(&outcomes.1), place());
    builtin::suspend();
    let error = intrinsics::fork_error();
    if error != 0 {
        builtin::forget(outcomes);
        return Err(Error(error));
    }
    Ok((outcomes.0?, outcomes.1?))
}
