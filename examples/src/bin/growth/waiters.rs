//! A crowd of threads that all wait at one primitive.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use hipthreads::prelude::*;
use hipthreads::sync::*;

use crate::from_device::{LONG, SHORT};

#[derive(Clone, Copy, DeviceType)]
pub enum Wait {
    Mutex,
    MutexTimesOut,
    MutexWithDeadline,
    MutexStopped,
    Reentrant,
    Both,
    Read,
    ReadOrWrite,
    NotifyOne,
    NotifyAll,
    Semaphore,
    SemaphoreTimesOut,
    Barrier,
    Latch,
    LatchTimesOut,
    Once,
    Receive,
    Send,
    Close,
    AddFloat,
    SleepBesideNaps,
}

#[derive(DeviceType)]
struct Shared {
    arrived: Latch,
    /// How many waits ended as they should.
    passed: AtomicUsize,
    mutex: Mutex<()>,
    reentrant: ReentrantMutex<()>,
    rw_lock: RwLock<()>,
    tokens: Mutex<usize>,
    condvar: Condvar,
    semaphore: Semaphore,
    barrier: Barrier,
    gate: Latch,
    once: OnceLock<usize>,
    channel: Channel<usize, 16>,
    float: AtomicF64,
}

#[device]
fn wait_at(shared: &Shared, wait: Wait) -> bool {
    match wait {
        Wait::Mutex => drop(shared.mutex.lock()),
        Wait::MutexTimesOut => return shared.mutex.try_lock_for(SHORT).is_none(),
        Wait::MutexWithDeadline => return shared.mutex.try_lock_for(LONG).is_some(),
        Wait::MutexStopped => return shared.mutex.lock_unless_stopped().is_err(),
        Wait::Reentrant => drop(shared.reentrant.lock()),
        Wait::Both => drop(lock_both(&shared.mutex, &shared.tokens)),
        Wait::ReadOrWrite if this_thread::index().is_multiple_of(2) => drop(shared.rw_lock.write()),
        Wait::Read | Wait::ReadOrWrite => drop(shared.rw_lock.read()),
        Wait::NotifyOne | Wait::NotifyAll => {
            let mut tokens = shared.tokens.lock();
            shared.condvar.wait_while(&mut tokens, |tokens| *tokens == 0);
            *tokens -= 1;
        }
        Wait::Semaphore => drop(shared.semaphore.acquire()),
        Wait::SemaphoreTimesOut => return shared.semaphore.try_acquire_for(SHORT).is_none(),
        Wait::Barrier => _ = shared.barrier.wait(),
        Wait::Latch => shared.gate.wait(),
        Wait::LatchTimesOut => return !shared.gate.wait_for(SHORT),
        Wait::Once => return *shared.once.wait() > 0,
        Wait::Receive => return shared.channel.recv().is_ok(),
        Wait::Send => return shared.channel.send(1).is_ok(),
        Wait::Close => return shared.channel.recv().is_err(),
        Wait::AddFloat => return shared.float.fetch_add(1.0, Relaxed) >= 0.0,
        Wait::SleepBesideNaps => return this_thread::sleep_unless_stopped(LONG).is_err(),
    }
    true
}

/// Ends the waits that no unlocking, timeout or stop request does.
#[device]
fn release(shared: &Shared, wait: Wait, n: usize) {
    match wait {
        Wait::NotifyOne => {
            for _ in 0..n {
                *shared.tokens.lock() += 1;
                shared.condvar.notify_one();
            }
        }
        Wait::NotifyAll => {
            *shared.tokens.lock() = n;
            shared.condvar.notify_all();
        }
        Wait::Semaphore => shared.semaphore.add_permits(1),
        Wait::Latch => shared.gate.count_down(),
        Wait::Once => assert!(shared.once.set(n).is_ok()),
        Wait::Receive => (0..n).for_each(|value| assert!(shared.channel.send(value).is_ok())),
        Wait::Send => (0..n).for_each(|_| assert!(shared.channel.recv().is_ok())),
        Wait::Close => assert!(shared.channel.close()),
        Wait::SleepBesideNaps => {
            (0..n / 8).for_each(|_| this_thread::sleep(Duration::from_micros(1)))
        }
        _ => {}
    }
}

#[device_thread]
fn member(shared: Ref<Shared>, wait: Wait) {
    shared.arrived.count_down();
    if wait_at(&shared, wait) {
        shared.passed.fetch_add(1, Relaxed);
    }
}

/// Holds the locks until all `n` have come, so that they queue.
#[device_thread]
fn lead(n: usize, wait: Wait) -> usize {
    let owner = DeviceBox::new(Shared {
        arrived: Latch::new(n),
        passed: AtomicUsize::new(0),
        mutex: Mutex::new(()),
        reentrant: ReentrantMutex::new(()),
        rw_lock: RwLock::new(()),
        tokens: Mutex::new(0),
        condvar: Condvar::new(),
        semaphore: Semaphore::new(0),
        barrier: Barrier::new(n),
        gate: Latch::new(1),
        once: OnceLock::new(),
        channel: Channel::new(),
        float: AtomicF64::new(0.0),
    })
    .unwrap();
    let shared = owner.share();
    scope(|s| {
        let guards = (shared.mutex.lock(), shared.reentrant.lock(), shared.rw_lock.write());
        let members = s.spawn(member::task(shared, wait).bulk(n));
        shared.arrived.wait();
        release(&shared, wait, n);
        if matches!(wait, Wait::MutexStopped | Wait::SleepBesideNaps) {
            members.request_stop();
        }
        if matches!(wait, Wait::MutexStopped | Wait::MutexTimesOut) {
            members.join().unwrap();
        }
        drop(guards);
    })
    .unwrap();
    shared.passed.load(Relaxed)
}

pub fn crowd(n: usize, wait: Wait) -> anyhow::Result<usize> {
    Ok(lead::task(n, wait).run()?)
}
