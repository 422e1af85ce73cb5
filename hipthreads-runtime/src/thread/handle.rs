//! Handles of threads that have started.

use std::fmt;
use std::marker::PhantomData;
use std::mem::{ManuallyDrop, MaybeUninit};
use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::task::{Context, Poll};
use std::time::{Duration, Instant};

use hipthreads_abi::error::{Error, Result};
use hipthreads_core::bridge::{DeviceType, HostOnly, only_shown};
use hipthreads_core::library::builtin;
use hipthreads_macros::library;
use hipthreads_scheduler::{Completion, Runtime};

use super::owning::{DropResult, Orphan, abandon};
use super::spawnable::Spawnable;
use super::task::{Plan, create};
use crate::intrinsics::{self, place};
use crate::signal::{Event, Signal, note_report};

/// What every kind of handle is. It is no capture, so it stays on the side that made it.
#[library(no_capture)]
pub(super) struct Handle {
    /// On the host an `Arc<Completion>`, and on the device a thread's address. If the thread could
    /// not be started it is odd, and holds the error. 0 once the outcome is taken.
    word: u64,
    /// The address of the thread's scope, or 0.
    pub(super) scope: u64,
    /// Absent in the copy of a thread's handle that a message shows, which owns nothing.
    host: HostOnly<Taker>,
}

/// How the host gets a thread's result, which depends on its task.
#[derive(Clone, Copy)]
struct Taker {
    /// Waits for it, and writes it to where a pointer points.
    take: unsafe fn(&Arc<Completion>, *mut ()) -> Result<()>,
    /// What drops one that has a destructor, if it is not taken.
    drop_result: Option<DropResult>,
}

// An error's kind is its low byte and is small, so it can make room for a flag.
#[library(both)]
impl Handle {
    fn word_of(error: Error) -> u64 {
        (error.0 & !0xff) | ((error.0 & 0xff) << 1) | 1
    }

    pub(super) fn has_thread(&self) -> bool {
        self.word != 0 && self.word & 1 == 0
    }

    /// Moves it out, and leaves one whose outcome is taken.
    pub(super) fn take(&mut self) -> Handle {
        core::mem::replace(self, Handle { word: 0, scope: 0, host: HostOnly::ABSENT })
    }

    fn error(&self) -> Error {
        Error((self.word & !0xff) | ((self.word & 0xff) >> 1))
    }
}

impl Handle {
    pub(super) fn start<T: Spawnable>(task: T, plan: Plan, scope: Option<u64>) -> Self {
        let started = task.__start(plan, scope);
        let word = started.map_or_else(Self::word_of, |it| Arc::into_raw(it) as u64);
        let taker = Taker {
            // SAFETY: `join` calls it once, for this thread and with room for its result.
            take: |thread, to| unsafe {
                T::__finish(thread).map(|it| to.cast::<T::Output>().write(it))
            },
            drop_result: T::__drop_result(),
        };
        Self { word, scope: scope.unwrap_or(0), host: HostOnly(Some(taker)) }
    }

    /// The thread, or why it could not be started.
    pub(super) fn completion(&self) -> Result<ManuallyDrop<Arc<Completion>>> {
        assert!(self.word != 0, "the handle has already given its thread's result");
        if !self.has_thread() {
            return Err(self.error());
        }
        assert!(self.host.0.is_some(), "{}", only_shown("handle"));
        // SAFETY: the word came from `into_raw`, and this copy is not dropped.
        Ok(ManuallyDrop::new(unsafe { Arc::from_raw(self.word as *const Completion) }))
    }

    pub(super) fn signal(&self) -> Signal {
        let thread = self.completion().map(|thread| Arc::clone(&thread));
        Signal::of(thread.inspect(|thread| thread.has_signal.store(true, Relaxed)))
    }

    pub(super) fn is_finished(&self) -> bool {
        !self.has_thread() || self.completion().is_ok_and(|thread| thread.is_complete())
    }

    pub(super) fn request_stop(&self) {
        if let Some(Ok(thread)) = (!self.is_finished()).then(|| self.completion()) {
            thread.runtime().stop_thread(&thread);
        }
    }

    /// Whether the thread ends in time.
    pub(super) fn wait_for(&self, timeout: Duration) -> bool {
        let deadline = Instant::now().checked_add(timeout);
        self.completion().map_or(true, |thread| thread.wait_until(deadline).is_some())
    }

    pub(super) fn poll(&self, context: &Context) -> Poll<()> {
        self.completion().map_or(Poll::Ready(()), |thread| thread.poll(context.waker()).map(drop))
    }

    /// # Safety
    /// `R` is the thread's result.
    pub(super) unsafe fn join<R>(&mut self) -> Result<R> {
        let thread = self.completion().map(ManuallyDrop::into_inner);
        self.word = 0;
        let thread = thread?;
        thread.joined.store(true, Relaxed);
        let (taker, mut result) =
            (self.host.0.expect("it has a thread"), MaybeUninit::<R>::uninit());
        // SAFETY: the caller vouches for the type, and with `word` cleared this happens once.
        unsafe { (taker.take)(&thread, result.as_mut_ptr().cast()).map(|()| result.assume_init()) }
            .inspect_err(|_| note_report())
    }
}

#[library]
impl Handle {
    pub(super) fn start<T: Spawnable>(task: T, scope: u64) -> Handle {
        let word = match create(task) {
            Ok(made) => intrinsics::start_thread(made, scope),
            Err(error) => Handle::word_of(error),
        };
        Handle { word, scope, host: HostOnly::ABSENT }
    }

    pub(super) fn is_finished(&self) -> bool {
        !self.has_thread() || intrinsics::atomic_thread_ended(self.word)
    }

    pub(super) fn request_stop(&self) {
        if self.has_thread() {
            intrinsics::stop_thread(self.word);
        }
    }

    pub(super) fn join<R>(&mut self) -> Result<R> {
        let (thread, has_thread, failure) = (self.word, self.has_thread(), self.error());
        self.word = 0;
        if !has_thread {
            return Err(failure);
        }
        if !intrinsics::atomic_thread_ended(thread) {
            intrinsics::prepare_join(thread, place());
            builtin::suspend();
        }
        let outcome = match intrinsics::thread_error(thread) {
            0 => {
                Ok(builtin::read(builtin::cast::<u64, *const R>(intrinsics::thread_result(thread))))
            }
            error => Err(Error(error)),
        };
        intrinsics::free_thread(thread);
        outcome
    }
}

impl Drop for Handle {
    fn drop(&mut self) {
        let Some(Taker { drop_result, .. }) = self.host.0 else { return };
        if self.has_thread() {
            let thread = self.completion().map(ManuallyDrop::into_inner);
            let Ok(thread) = thread else { return };
            if self.scope == 0 {
                thread.is_detached.store(true, Relaxed);
            }
            if let Some(drop_result) = drop_result {
                // SAFETY: `start` chose it for this thread, whose result `join` has not taken.
                unsafe { Orphan::leave(thread, drop_result, self.scope) };
            }
        } else if self.word != 0 && self.scope != 0 {
            Runtime::fail_scope(self.scope, self.error());
        }
    }
}

#[library]
impl Drop for Handle {
    fn drop(&mut self) {
        if self.has_thread() {
            intrinsics::detach_thread(self.word);
        } else if self.word != 0 && self.scope != 0 {
            intrinsics::fail_scope(self.scope, self.error().0);
        }
    }
}

/// Gives a handle with a field `handle` and a result `R` the methods that all handles have.
macro_rules! handle_methods {
    ($name:ident $($scope:lifetime)?) => {
        impl<$($scope,)? R: DeviceType> $name<$($scope,)? R> {
            /// Waits for the thread. Fails if it panicked or could not be started.
            pub fn join(mut self) -> Result<R> {
                // SAFETY: the handle was made for a thread that returns `R`.
                unsafe { self.handle.join() }
            }

            /// Like [`join`](Self::join), but gives the handle back if the thread has not ended in
            /// time. Only on the host.
            pub fn join_timeout(self, timeout: Duration) -> Result<Result<R>, Self> {
                if self.handle.wait_for(timeout) { Ok(self.join()) } else { Err(self) }
            }

            /// Whether [`join`](Self::join) would return at once.
            pub fn is_finished(&self) -> bool {
                self.handle.is_finished()
            }

            /// What completes when the thread ends, and fails if it does. Only on the host.
            pub fn signal(&self) -> $crate::signal::Signal {
                self.handle.signal()
            }

            /// Asks the thread to stop. It [sees the request](crate::this_thread::stop_requested)
            /// when it looks, and ends as it chooses.
            pub fn request_stop(&self) {
                self.handle.request_stop();
            }
        }

        #[library]
        impl<$($scope,)? R: DeviceType> $name<$($scope,)? R> {
            pub fn join(mut self) -> Result<R> {
                self.handle.join()
            }

            pub fn is_finished(&self) -> bool {
                self.handle.is_finished()
            }

            pub fn request_stop(&self) {
                self.handle.request_stop();
            }
        }

        /// On the host, under any executor. It panics if it is used after it has given its result.
        impl<$($scope,)? R: DeviceType> Future for $name<$($scope,)? R> {
            type Output = Result<R>;

            fn poll(self: Pin<&mut Self>, context: &mut Context) -> Poll<Result<R>> {
                let handle = &mut self.get_mut().handle;
                // SAFETY: the handle was made for a thread that returns `R`.
                handle.poll(context).map(|()| unsafe { handle.join() })
            }
        }

        impl<$($scope,)? R> fmt::Debug for $name<$($scope,)? R> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.debug_struct(stringify!($name)).finish_non_exhaustive()
            }
        }
    };
}
pub(super) use handle_methods;

/// Makes a handle detach its thread when it is dropped, and still see to the result.
macro_rules! detach_on_drop {
    ($name:ident $($scope:lifetime)?) => {
        // On the host the field does it all.
        impl<$($scope,)? R> Drop for $name<$($scope,)? R> {
            fn drop(&mut self) {}
        }

        #[library]
        impl<$($scope,)? R> Drop for $name<$($scope,)? R> {
            fn drop(&mut self) {
                abandon::<R>(&mut self.handle);
            }
        }
    };
}
pub(super) use detach_on_drop;

/// Owns the right to join a thread. Dropping it detaches the thread, whose panic then goes to standard error.
#[library(no_capture)]
pub struct JoinHandle<R> {
    handle: Handle,
    result: PhantomData<fn() -> R>,
}

handle_methods!(JoinHandle);
detach_on_drop!(JoinHandle);

impl<R> JoinHandle<R> {
    /// If the thread could not be started, puts a failed event in its place, so that whoever has
    /// its signal can tell whether the failure has been joined.
    pub(crate) fn share_failure(&mut self) {
        if let Err(error) = self.handle.completion()
            && let Ok(Event(failure)) = Event::new().as_ref()
        {
            failure.set(Err(error));
            self.handle.word = Arc::into_raw(Arc::clone(failure)) as u64;
        }
    }
}

#[library(both)]
impl<R: DeviceType> JoinHandle<R> {
    /// Makes a handle that stops and joins the thread when it is dropped.
    pub fn stop_on_drop(mut self) -> StopOnDrop<R> {
        StopOnDrop { handle: self.handle.take(), result: PhantomData }
    }
}

/// A handle that asks its thread to stop, and waits for it, when it is dropped.
#[library(no_capture)]
pub struct StopOnDrop<R> {
    handle: Handle,
    result: PhantomData<fn() -> R>,
}

handle_methods!(StopOnDrop);

impl<R> Drop for StopOnDrop<R> {
    fn drop(&mut self) {
        if self.handle.has_thread() && self.handle.host.0.is_some() {
            self.handle.request_stop();
            // It is joined here, so it is not detached.
            let _ = self.handle.signal().wait();
        }
    }
}

#[library]
impl<R> Drop for StopOnDrop<R> {
    fn drop(&mut self) {
        if self.handle.has_thread() {
            self.handle.request_stop();
            let _ = self.handle.join::<R>();
        }
    }
}

/// Starts a thread that may outlive its caller.
///
/// If it cannot be started, the error comes from [`JoinHandle::join`].
///
/// ```
/// use hipthreads::prelude::*;
///
/// #[device_thread]
/// fn add(a: u32, b: u32) -> u32 {
///     a + b
/// }
///
/// let handle = spawn(add::task(2, 3));
/// assert_eq!(handle.join()?, 5);
/// # Ok::<(), hipthreads::Error>(())
/// ```
pub fn spawn<T: Spawnable<Output: 'static> + 'static>(task: T) -> JoinHandle<T::Output> {
    JoinHandle { handle: Handle::start(task, Plan::default(), None), result: PhantomData }
}

/// As [`spawn`], once a signal has completed.
pub(crate) fn spawn_after<T: Spawnable<Output: 'static> + 'static>(
    task: T,
    signal: Signal,
) -> JoinHandle<T::Output> {
    let plan = Plan { after: Some(signal), ..Plan::default() };
    JoinHandle { handle: Handle::start(task, plan, None), result: PhantomData }
}

#[library]
pub fn spawn<T: Spawnable<Output: 'static> + 'static>(task: T) -> JoinHandle<T::Output> {
    JoinHandle { handle: Handle::start(task, 0), result: PhantomData }
}
