//! `Barrier`, `GridBarrier` and `Latch`.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::{Duration, Instant};

use hipthreads::prelude::*;
use hipthreads::sync::{Barrier, GridBarrier, Latch};
use hipthreads::{fiber, hardware_concurrency, max_width};

use crate::{LONG, SHORT, contend, on_both, scaled, watchdog};

on_both!(one_thread_passes_alone);

#[device_thread]
fn one_thread_passes_alone() {
    assert!(Barrier::new(0).wait().is_leader() && Barrier::new(1).wait().is_leader());
    GridBarrier::new().wait();
    Latch::new(0).wait();
    let latch = Latch::new(2);
    latch.count_down();
    assert!(!latch.try_wait() && !latch.wait_for(SHORT) && !latch.wait_until(Instant::now()));
    assert_eq!(latch.count(), 1);
    latch.arrive_and_wait();
    latch.count_down();
    assert!(latch.count() == 0 && latch.try_wait() && latch.wait_for(LONG));
}

/// Each round moves every value a long way round the ring.
#[device_thread]
fn rotate(ring: SharedSlice<usize>, barrier: Ref<Barrier>, leaders: Ref<AtomicUsize>) {
    let index = this_thread::index();
    for _ in 0..5 {
        let value = ring.load((index + 997) % ring.len());
        barrier.wait();
        ring.store(index, value);
        leaders.fetch_add(barrier.wait().is_leader() as usize, Relaxed);
    }
}

#[test]
fn a_barrier_orders_memory_round_after_round() {
    let (_watchdog, threads) = (watchdog(), scaled(3000, 200_000));
    let mut ring = Buffer::from_fn(threads, |index| index).unwrap();
    let barrier = DeviceBox::new(Barrier::new(threads)).unwrap();
    let leaders = DeviceBox::new(AtomicUsize::new(0)).unwrap();
    rotate::task(ring.shared(), barrier.share(), leaders.share()).bulk(threads).run().unwrap();
    assert!(ring.to_vec().unwrap().into_iter().eq((0..threads).map(|it| (it + 5 * 997) % threads)));
    assert_eq!(leaders.into_inner().unwrap().into_inner(), 5);
}

/// The same for every fiber. The first thread is so late in one round that the others park.
#[device_thread]
fn rotate_grid(ring: SharedSlice<usize>, barrier: Ref<GridBarrier>, rounds: usize, nap: Duration) {
    let index =
        this_thread::index() * this_thread::width() as usize + this_thread::fiber_id() as usize;
    for round in 0..rounds {
        if index == 0 && round == 1 && !nap.is_zero() {
            this_thread::sleep(nap);
        }
        let value = ring.load((index + 997) % ring.len());
        barrier.wait();
        ring.store(index, value);
        barrier.wait();
    }
}

#[test]
fn a_grid_barrier_orders_memory_for_one_bulk_after_another() {
    let (_watchdog, barrier) = (watchdog(), DeviceBox::new(GridBarrier::new()).unwrap());
    let (wide, nap) = (max_width(), Duration::from_millis(20));
    let waves = hardware_concurrency() / wide as usize;
    // Rounds are counted in four bits, and threads in eight shards.
    for (threads, width, rounds, nap) in [
        (1, wide, 9, Duration::ZERO),
        (3, 1, 9, nap),
        (waves.div_ceil(2), wide, scaled(9, 500), Duration::ZERO),
        (waves, wide, 3, nap),
        (waves + 9, wide, 2, Duration::ZERO),
        (scaled(70, 3000), 5, 2, nap),
        (scaled(300, 200_000), 1, 2, Duration::ZERO),
    ] {
        let fibers = threads * width as usize;
        let mut ring = Buffer::from_fn(fibers, |index| index).unwrap();
        let task = rotate_grid::task(ring.shared(), barrier.share(), rounds, nap);
        task.width(width).bulk(threads).run().unwrap();
        let wanted = (0..fibers).map(|it| (it + rounds * 997) % fibers);
        assert!(ring.to_vec().unwrap().into_iter().eq(wanted), "{threads} threads of {width}");
    }
}

#[device_thread]
fn pass_alone(barrier: Ref<GridBarrier>) {
    barrier.wait();
}

#[test]
fn threads_outside_a_bulk_pass_a_grid_barrier_alone() {
    let (_watchdog, barrier) = (watchdog(), DeviceBox::new(GridBarrier::new()).unwrap());
    scope(|s| (0..64).for_each(|_| drop(s.spawn(pass_alone::task(barrier.share()))))).unwrap();
    pass_alone::task(barrier.share()).bulk(5).run().unwrap();
}

#[device_thread]
fn meet_elsewhere(barrier: Ref<GridBarrier>) {
    if this_thread::fiber_id() == 0 { fiber::barrier() } else { barrier.wait() }
}

#[test]
fn a_grid_barrier_is_a_collective_of_its_own() {
    let (_watchdog, barrier) = (watchdog(), DeviceBox::new(GridBarrier::new()).unwrap());
    let error = meet_elsewhere::task(barrier.share()).width(max_width()).run().unwrap_err();
    assert!(error.to_string().contains("is at a different one"), "{error}");
}

type Groups = (Barrier, AtomicUsize);

#[device]
fn group(groups: &Groups, _: usize) {
    groups.1.fetch_add(groups.0.wait().is_leader() as usize, Relaxed);
}

#[device_thread]
fn join_a_group(groups: Ref<Groups>) {
    group(&groups, 0);
}

#[test]
fn more_threads_than_parties_pass_in_groups() {
    let check = |groups: Groups, threads| assert_eq!(groups.1.into_inner(), threads / 4);
    contend!(4000, |_| (Barrier::new(4), AtomicUsize::new(0)), join_a_group, group, check);
}

/// A latch, how many threads have yet to reach it, and how many have passed it.
type Gate = (Latch, AtomicUsize, AtomicUsize);

#[device]
fn pass(gate: &Gate, index: usize) {
    gate.1.fetch_sub(1, Relaxed);
    gate.0.count_down();
    if index.is_multiple_of(8) {
        assert!(gate.0.wait_for(LONG))
    } else {
        gate.0.wait()
    }
    assert_eq!(gate.1.load(Relaxed), 0);
    gate.2.fetch_add(1, Relaxed);
}

#[device_thread]
fn pass_gate(gate: Ref<Gate>) {
    pass(&gate, this_thread::index());
}

#[test]
fn a_latch_opens_after_the_last_count() {
    let make = |threads| (Latch::new(threads), AtomicUsize::new(threads), AtomicUsize::new(0));
    let check = |gate: Gate, threads| assert_eq!(gate.2.into_inner(), threads);
    contend!(scaled(5000, 200_000), make, pass_gate, pass, check);
}
