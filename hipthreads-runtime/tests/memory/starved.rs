//! A `bulk` that reaches the memory limit ends, whatever its threads wait for.

use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::time::Duration;

use hipthreads::ErrorKind;
use hipthreads::prelude::*;
use hipthreads::sync::*;

use crate::limit::{LIMIT, under_a_limit};
use crate::scaled;

const THREADS: usize = 100_000_000;
const WAYS: usize = 14;

/// What the threads wait for. None of it comes while they live.
#[derive(DeviceType)]
struct World {
    barrier: Barrier,
    latch: Latch,
    semaphore: Semaphore,
    empty: Channel<u8, 1>,
    unset: OnceLock<u8>,
    condvar: Condvar,
    /// The second is held by a thread outside the bulk, as the next two are.
    mutexes: [Mutex<()>; 2],
    read: RwLock<()>,
    written: RwLock<()>,
    guarded: Mutex<()>,
    holding: Latch,
    started: AtomicUsize,
    unwound: AtomicUsize,
    queued: AtomicUsize,
    has_line: AtomicBool,
}

#[derive(DeviceType)]
struct Witness<'a>(&'a World);

#[device]
impl Drop for Witness<'_> {
    fn drop(&mut self) {
        self.0.unwound.fetch_add(1, Relaxed);
    }
}

#[device_thread]
fn await_latch(world: Ref<World>) {
    world.latch.wait();
}

#[device_thread]
fn wait_in_some_way(world: Ref<'static, World>, inbox: Inbox<u8>) {
    // It makes the frame large, so that few threads reach the limit.
    let ballast = [this_thread::index(); 100];
    let way = world.started.fetch_add(1, Relaxed) % WAYS;
    let _witness = Witness(&world);
    match way {
        0 => _ = world.barrier.wait(),
        1 => world.latch.wait(),
        2 => drop(world.semaphore.acquire()),
        3 => _ = world.empty.recv(),
        4 => _ = world.unset.wait(),
        5 => world.condvar.wait(&mut world.guarded.lock()),
        6 => drop(world.mutexes[1].lock()),
        7 => drop(lock_all([&world.mutexes[0], &world.mutexes[1]])),
        8 => drop(world.read.write()),
        9 => drop(world.written.read()),
        10 => _ = inbox.recv(),
        11 => return assert!(await_latch::task(world).run().is_err()),
        12 => return assert!(spawn(await_latch::task(world)).join().is_err()),
        _ => return assert!(scope(|s| _ = s.spawn(await_latch::task(world))).is_err()),
    }
    // A wait that just returns is counted twice.
    world.unwound.fetch_add(1 + ballast[way] / THREADS, Relaxed);
}

/// Says whether everything is free afterwards, with nobody counted as waiting.
#[device_thread]
fn hold_until_released(world: Ref<World>) -> bool {
    let guards = (world.mutexes[1].lock(), world.read.read(), world.written.write());
    world.holding.count_down();
    world.latch.wait();
    drop(guards);
    world.semaphore.add_permits(1);
    world.semaphore.try_acquire().is_some()
        && world.empty.try_send(1).is_ok()
        && world.empty.try_recv().is_ok()
        && world.condvar.notify_all() == 0
        && world.guarded.try_lock().is_some()
        && world.mutexes.iter().all(|mutex| mutex.try_lock().is_some())
        && world.read.try_write().is_some()
        && world.written.try_write().is_some()
}

#[device_thread]
fn await_holder(world: Ref<World>) {
    world.holding.wait();
}

#[device_thread]
fn release(world: Ref<World>) -> (usize, usize) {
    world.latch.count_down();
    (world.started.load(Relaxed), world.unwound.load(Relaxed))
}

/// The first leaves the lock to a long line, in which each then holds up the rest.
#[device_thread]
fn wait_with_lock(world: Ref<World>) {
    world.queued.fetch_add(1, Relaxed);
    let _guard = world.guarded.lock();
    if world.has_line.swap(true, Relaxed) {
        world.barrier.wait();
    }
    while world.queued.load(Relaxed) < 1500 {
        this_thread::yield_now();
    }
}

#[test]
fn its_waiters_are_unwound_and_no_others() {
    // All the lanes of a GPU want a frame at once, and some must get theirs.
    under_a_limit(scaled(LIMIT, LIMIT, 160 * LIMIT), || {
        let world = World {
            barrier: Barrier::new(THREADS),
            latch: Latch::new(1),
            semaphore: Semaphore::new(0),
            empty: Channel::new(),
            unset: OnceLock::new(),
            condvar: Condvar::new(),
            mutexes: [Mutex::new(()), Mutex::new(())],
            read: RwLock::new(()),
            written: RwLock::new(()),
            guarded: Mutex::new(()),
            holding: Latch::new(1),
            started: AtomicUsize::new(0),
            unwound: AtomicUsize::new(0),
            queued: AtomicUsize::new(0),
            has_line: AtomicBool::new(false),
        };
        let (world, silent) = (DeviceBox::new(world).unwrap().leak(), ToDevice::new(1).unwrap());
        let holder = spawn(hold_until_released::task(world));
        await_holder::task(world).run().unwrap();

        let error = wait_in_some_way::task(world, silent.inbox()).bulk(THREADS).run().unwrap_err();
        assert_eq!(error.kind(), ErrorKind::OutOfMemory, "{error}");
        assert!(!holder.is_finished());
        let (started, unwound) = release::task(world).run().unwrap();
        assert!(started > 4 * WAYS && unwound == started, "{unwound} of {started}");
        assert_eq!(holder.join(), Ok(true));

        let convoy = wait_with_lock::task(world).bulk(THREADS);
        assert_eq!(spawn(convoy).join_timeout(Duration::from_secs(60)).ok(), Some(Err(error)));
    });
}
