//! Small programs over each primitive. `loom` runs every interleaving with up to two preemptions, or
//! `LOOM_MAX_PREEMPTIONS`, and every value that a load may see. It reports races and deadlocks.

extern crate loom_models as hipthreads_macros;

mod sync;

use std::rc::Rc;
use std::time::Duration;

use loom::cell::Cell;
use sync::*;

const TIMEOUT: Duration = Duration::from_secs(1);

/// Runs each of `threads` on one value from `make`, and then `check`.
fn model<T: 'static, const N: usize>(make: fn() -> T, threads: [fn(&T); N], check: fn(&T)) {
    let mut builder = loom::model::Builder::new();
    builder.preemption_bound.get_or_insert(2);
    builder.check(move || {
        let shared = Rc::new(make());
        let start = |&thread: &fn(&T)| {
            let shared = shared.clone();
            loom::thread::spawn(move || thread(&shared))
        };
        let others: Vec<_> = threads[1..].iter().map(start).collect();
        threads[0](&shared);
        others.into_iter().for_each(|thread| thread.join().unwrap());
        check(&shared);
    });
}

fn bump(cell: &Cell<u32>) {
    cell.set(cell.get() + 1);
}

#[test]
#[should_panic(expected = "Causality violation")]
fn a_race_is_found() {
    let enter = |it: &(Semaphore, Cell<u32>)| drop((it.0.acquire(), bump(&it.1)));
    model(|| (Semaphore::new(2), Cell::new(0)), [enter; 2], |_| ());
}

#[test]
fn mutex_excludes() {
    let add = |mutex: &Mutex<u32>| *mutex.lock() += 1;
    model(Mutex::default, [add; 3], |mutex| assert_eq!(*mutex.try_lock().unwrap(), 3));
}

#[test]
fn mutex_is_handed_along_a_line_that_a_relocker_joins() {
    let add = |mutex: &Mutex<u32>| *mutex.lock() += 1;
    let add_twice = |mutex: &Mutex<u32>| (0..2).for_each(|_| *mutex.lock() += 1);
    model(Mutex::default, [add_twice, add, add], |it| assert_eq!(*it.try_lock().unwrap(), 4));
}

#[test]
fn mutex_is_passed_on_by_a_waiter_that_gives_up() {
    let add = |mutex: &Mutex<u32>| *mutex.lock() += 1;
    let try_add = |mutex: &Mutex<u32>| mutex.try_lock_for(TIMEOUT).map_or((), |mut it| *it += 10);
    model(Mutex::default, [add, try_add, add], |it| assert_eq!(*it.try_lock().unwrap() % 10, 2));
}

#[test]
fn reentrant_mutex_nests_and_excludes() {
    let nest = |mutex: &ReentrantMutex<Cell<u32>>| {
        let outer = mutex.lock();
        bump(&mutex.lock());
        bump(&outer);
    };
    model(ReentrantMutex::default, [nest; 2], |it| assert_eq!(it.try_lock().unwrap().get(), 4));
}

#[test]
fn several_mutexes_never_deadlock() {
    model(
        <[Mutex<u32>; 2]>::default,
        [|[a, b]| *lock_both(b, a).0 += 1, |[a, b]| *lock_all([a, b])[1] += 1],
        |[_, b]| assert_eq!(*b.lock(), 2),
    );
}

fn read(lock: &RwLock<u32>) {
    assert!(*lock.read() <= 2);
}

fn write(lock: &RwLock<u32>) {
    *lock.write() += 1;
}

fn is_free(lock: &RwLock<u32>) {
    assert!(!lock.is_locked() && lock.try_write().is_some());
}

#[test]
fn rw_lock_excludes() {
    model(RwLock::default, [read, write, read], is_free);
    model(RwLock::default, [write, read, write], |lock| assert_eq!(*lock.read(), 2));
}

#[test]
fn rw_lock_survives_those_that_give_up() {
    let timed_read =
        |lock: &RwLock<u32>| assert!(lock.try_read_for(TIMEOUT).is_none_or(|it| *it <= 2));
    let timed_write =
        |lock: &RwLock<u32>| lock.try_write_for(TIMEOUT).map_or((), |mut it| *it += 1);
    model(RwLock::default, [write, timed_read, write], is_free);
    model(RwLock::default, [read, timed_write, read], is_free);
    model(RwLock::default, [read, timed_write, write], is_free);
}

#[test]
fn rw_lock_tries_and_downgrades() {
    let try_read = |lock: &RwLock<u32>| assert!(lock.try_read().is_none_or(|it| *it <= 2));
    let try_write = |lock: &RwLock<u32>| lock.try_write().map_or((), |mut it| *it += 1);
    let downgrade = |lock: &RwLock<u32>| {
        let mut writer = lock.write();
        *writer = 1;
        assert_eq!(*RwLockWriteGuard::downgrade(writer), 1);
    };
    model(RwLock::default, [downgrade, try_read, try_write], is_free);
}

type Stock = (Mutex<u32>, Condvar);

fn consume((stock, condvar): &Stock) {
    let mut stock = stock.lock();
    condvar.wait_while(&mut stock, |stock| *stock == 0);
    *stock -= 1;
}

#[test]
fn condvar_loses_no_notification() {
    let is_empty = |it: &Stock| assert_eq!(*it.0.lock(), 0);
    let produce_one = |it: &Stock| {
        *it.0.lock() += 1;
        it.1.notify_one();
    };
    let produce_two = |it: &Stock| {
        *it.0.lock() += 2;
        it.1.notify_all();
    };
    model(Stock::default, [consume, produce_one], is_empty);
    model(Stock::default, [consume, consume, produce_two], is_empty);
}

type Rounds = (Barrier, [Cell<u32>; 2]);

fn swap_sides(it: &Rounds, side: usize) {
    bump(&it.1[side]);
    it.0.wait();
    bump(&it.1[1 - side]);
    it.0.wait();
    assert_eq!(it.1[side].get(), 2);
}

#[test]
fn barrier_orders_each_round() {
    let make = || (Barrier::new(2), Default::default());
    model(make, [|it| swap_sides(it, 0), |it| swap_sides(it, 1)], |_| ());
}

type Gate = (Latch, [Cell<u32>; 2]);

fn count(it: &Gate, index: usize) {
    bump(&it.1[index]);
    it.0.count_down();
}

#[test]
fn latch_shows_every_count() {
    let wait = |it: &Gate| {
        if !it.0.wait_for(TIMEOUT) {
            it.0.wait();
        }
        assert_eq!(it.1[0].get() + it.1[1].get(), 2);
    };
    let make = || (Latch::new(2), Default::default());
    model(make, [wait, |it| count(it, 0), |it| count(it, 1)], |_| ());
}

#[test]
fn semaphore_of_one_excludes() {
    type Room = (Semaphore, Cell<u32>);
    let enter = |it: &Room| drop((it.0.acquire(), bump(&it.1)));
    let knock = |it: &Room| it.0.try_acquire_for(TIMEOUT).map_or((), |_permit| bump(&it.1));
    let make = || (Semaphore::new(1), Cell::new(0));
    let check = |it: &Room| assert_eq!(it.0.available_permits(), 1);
    model(make, [enter; 3], check);
    model(make, [enter, knock, enter], check);
}

#[test]
fn semaphore_wakes_for_every_permit() {
    let take = |semaphore: &Semaphore| semaphore.acquire().forget();
    let is_empty = |semaphore: &Semaphore| assert_eq!(semaphore.available_permits(), 0);
    model(|| Semaphore::new(0), [take, take, |it| it.add_permits(2)], is_empty);
    model(|| Semaphore::new(1), [take, take, |it| it.add_permits(1)], is_empty);
}

#[test]
fn once_lock_is_set_once() {
    type Lazy = (OnceLock<u32>, Cell<u32>);
    let initialise = |it: &Lazy| assert_eq!(*it.0.get_or_init(|| it.1.replace(9) + 7), 7);
    let wait = |it: &Lazy| assert_eq!(*it.0.wait(), 7);
    model(Lazy::default, [initialise, wait, initialise], |it| assert_eq!(it.0.set(1), Err(1)));
}

#[test]
fn channel_keeps_order_across_laps() {
    let send = |channel: &Channel<u32, 1>| (0..2).for_each(|value| channel.send(value).unwrap());
    let receive = |channel: &Channel<u32, 1>| assert!((0..2).all(|it| channel.recv() == Ok(it)));
    model(Channel::new, [send, receive], |channel| assert!(channel.is_empty()));
}

#[test]
fn channel_closes_without_loss() {
    type Post = (Channel<u32, 2>, [Cell<u32>; 3]);
    fn receive(it: &Post, index: usize) {
        it.1[index].set(it.0.recv().unwrap_or(0));
    }
    let send = |it: &Post| it.1[0].set(it.0.send(1).is_ok().into());
    let close = |it: &Post| assert!(it.0.close());
    let send_and_close = |it: &Post| it.1[0].set((it.0.send(1).is_ok() && it.0.close()).into());
    let check = |it: &Post| assert_eq!(it.1[0].get(), it.1[1].get() + it.1[2].get());
    model(Post::default, [send, |it| receive(it, 1), close], check);
    model(Post::default, [send_and_close, |it| receive(it, 1), |it| receive(it, 2)], check);
}
