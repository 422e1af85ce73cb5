//! Waiting for a condition on a mutex's value.

use std::fmt::{self, Debug, Formatter};
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use hipthreads_macros::library;

use super::MutexGuard;
use super::platform::{self, AtomicU32, Instant, Result, unless_stopped};
use super::raw::{Forever, Limit, Patience};

/// A condition variable.
///
/// Each wait unlocks the mutex, and has locked it again when it returns. As with `std`'s, a wait may
/// end though it was another that was notified, so test the condition in a loop or use
/// [`wait_while`](Self::wait_while).
#[library]
pub struct Condvar {
    // The mutex orders a waiter's accesses before those of whoever changes the condition.
    notifications: AtomicU32,
    waiters: AtomicU32,
}

/// Says why a timed wait on a [`Condvar`] ended.
#[library]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct WaitTimeoutResult(bool);

#[library(both)]
impl WaitTimeoutResult {
    /// Whether the time ran out first.
    pub fn timed_out(self) -> bool {
        self.0
    }
}

#[library(both)]
impl Condvar {
    /// One that nobody waits on.
    pub const fn new() -> Condvar {
        Condvar { notifications: AtomicU32::new(0), waiters: AtomicU32::new(0) }
    }

    /// Wakes the thread that has waited longest. Returns whether any was in a wait.
    pub fn notify_one(&self) -> bool {
        let is_awaited = self.waiters.load(Relaxed) > 0;
        if is_awaited {
            self.notifications.fetch_add(1, Relaxed);
            platform::wake(&self.notifications, 1);
        }
        is_awaited
    }

    /// Wakes every waiting thread. Returns how many were in a wait.
    pub fn notify_all(&self) -> usize {
        let waiters = self.waiters.load(Relaxed);
        if waiters > 0 {
            self.notifications.fetch_add(1, Relaxed);
            platform::wake_all(&self.notifications);
        }
        waiters as usize
    }

    fn wait_once<T, P: Patience>(&self, guard: &mut MutexGuard<'_, T>, patience: P) -> bool {
        let (mutex, seen) = (&guard.mutex.raw, self.notifications.load(Relaxed));
        self.waiters.fetch_add(1, Relaxed);
        mutex.unlock();
        let is_notified = patience.wait(&self.notifications, seen);
        self.waiters.fetch_sub(1, Relaxed);
        // Even a thread that unwinds must hold the lock that its guard will release.
        while !mutex.lock_unless_abandoned() {}
        is_notified || patience.give_up()
    }

    /// Returns whether the condition became false.
    fn outlast<T, P: Patience, F: FnMut(&mut T) -> bool>(
        &self,
        guard: &mut MutexGuard<'_, T>,
        mut condition: F,
        patience: P,
    ) -> bool {
        let mut is_patient = true;
        while condition(&mut **guard) {
            if !is_patient {
                return false;
            }
            is_patient = self.wait_once(guard, patience);
        }
        true
    }

    /// Waits for a notification.
    pub fn wait<T>(&self, guard: &mut MutexGuard<'_, T>) {
        self.wait_once(guard, Forever);
    }

    /// Waits for a notification, for at most `timeout`.
    pub fn wait_for<T>(
        &self,
        guard: &mut MutexGuard<'_, T>,
        timeout: Duration,
    ) -> WaitTimeoutResult {
        WaitTimeoutResult(!self.wait_once(guard, Limit::after(timeout)))
    }

    /// Waits for a notification, until `deadline` at the latest.
    pub fn wait_until<T>(
        &self,
        guard: &mut MutexGuard<'_, T>,
        deadline: Instant,
    ) -> WaitTimeoutResult {
        WaitTimeoutResult(!self.wait_once(guard, Limit::at(deadline)))
    }

    /// Waits for a notification, or for a stop request.
    pub fn wait_unless_stopped<T>(&self, guard: &mut MutexGuard<'_, T>) -> Result<()> {
        unless_stopped(self.wait_once(guard, Limit::STOP).then_some(()))
    }

    /// Waits for as long as `condition` is true.
    pub fn wait_while<T, F: FnMut(&mut T) -> bool>(
        &self,
        guard: &mut MutexGuard<'_, T>,
        condition: F,
    ) {
        self.outlast(guard, condition, Forever);
    }

    /// Waits for as long as `condition` is true, and for at most `timeout`.
    pub fn wait_while_for<T, F: FnMut(&mut T) -> bool>(
        &self,
        guard: &mut MutexGuard<'_, T>,
        condition: F,
        timeout: Duration,
    ) -> WaitTimeoutResult {
        WaitTimeoutResult(!self.outlast(guard, condition, Limit::after(timeout)))
    }

    /// Waits for as long as `condition` is true, and until `deadline` at the latest.
    pub fn wait_while_until<T, F: FnMut(&mut T) -> bool>(
        &self,
        guard: &mut MutexGuard<'_, T>,
        condition: F,
        deadline: Instant,
    ) -> WaitTimeoutResult {
        WaitTimeoutResult(!self.outlast(guard, condition, Limit::at(deadline)))
    }

    /// Waits for as long as `condition` is true, or until a stop request.
    pub fn wait_while_unless_stopped<T, F: FnMut(&mut T) -> bool>(
        &self,
        guard: &mut MutexGuard<'_, T>,
        condition: F,
    ) -> Result<()> {
        unless_stopped(self.outlast(guard, condition, Limit::STOP).then_some(()))
    }
}

#[library(both)]
impl Default for Condvar {
    fn default() -> Self {
        Condvar::new()
    }
}

impl Debug for Condvar {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.debug_struct("Condvar").finish_non_exhaustive()
    }
}
