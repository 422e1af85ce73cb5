//! Threads that wait for each other by polling end only if every one of them gets its turn.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Duration;

use hipthreads::prelude::*;
use hipthreads::{fiber, hardware_concurrency};

use crate::alone;
use crate::fork_join::fib;

/// What a thread does between two looks at the count. The number is an argument for `fib`.
#[derive(Clone, Copy, Debug, DeviceType)]
enum Pastime {
    Yield,
    Vote,
    Run(u32),
    RunAndYield(u32),
    RunAndSleep(u32),
    SpawnAndJoin(u32),
}

/// Passes three barriers, each made of a count that all must raise.
#[device_thread]
fn poll_for_the_rest(arrived: Ref<AtomicUsize>, fibers: usize, pastime: Pastime) {
    for round in 1..=3 {
        arrived.fetch_add(1, Relaxed);
        let waits = || arrived.load(Relaxed) < round * fibers;
        // Each has a loop of its own, as the compiler decides for each loop whether to add a yield.
        match pastime {
            Pastime::Yield => {
                while waits() {
                    this_thread::yield_now();
                }
            }
            Pastime::Vote => while fiber::any(waits()) {},
            Pastime::Run(n) => {
                while waits() {
                    fib::task(n).run().unwrap();
                }
            }
            Pastime::RunAndYield(n) => {
                while waits() {
                    fib::task(n).run().unwrap();
                    this_thread::yield_now();
                }
            }
            Pastime::RunAndSleep(n) => {
                while waits() {
                    fib::task(n).run().unwrap();
                    this_thread::sleep(Duration::from_micros(1));
                }
            }
            Pastime::SpawnAndJoin(n) => {
                while waits() {
                    spawn(fib::task(n)).join().unwrap();
                }
            }
        }
    }
}

/// Runs `threads` that share a pastime. Wide ones have a few narrow ones beside them.
fn meet(pastime: Pastime, threads: usize) {
    println!("{threads} threads: {pastime:?}");
    let (width, narrow) = if matches!(pastime, Pastime::Vote) { (4, 3) } else { (1, 0) };
    let fibers = threads * width as usize + narrow;
    let arrived = DeviceBox::new(AtomicUsize::new(0)).unwrap();
    let task = |pastime| poll_for_the_rest::task(arrived.share(), fibers, pastime);
    let outcome = scope(|s| {
        s.spawn(task(pastime).width(width).bulk(threads));
        for _ in 0..narrow {
            s.spawn(task(Pastime::Yield));
        }
    });
    assert_eq!(outcome, Ok(()));
    assert_eq!(arrived.into_inner().unwrap().into_inner(), 3 * fibers);
}

/// With more threads than lanes no wave is ever idle, so none comes looking for those passed over.
fn every_thread_gets_a_turn() {
    use Pastime::*;
    let lanes = hardware_concurrency();
    for threads in [2, lanes, 5 * lanes, 10 * lanes + 7] {
        for pastime in [Yield, Vote, Run(1), RunAndYield(4), RunAndSleep(6), SpawnAndJoin(2)] {
            meet(pastime, threads);
        }
    }
}

#[test]
fn every_thread_gets_a_turn_on_one_wave() {
    alone(&[("HIPTHREADS_CPU_WAVES", "1")], every_thread_gets_a_turn);
}

#[test]
fn every_thread_gets_a_turn_on_all_waves() {
    alone(&[], every_thread_gets_a_turn);
}

/// The compiler adds no yield to this loop, as it reads no atomic.
#[device_thread]
fn vote_until_set(flag: SharedSlice<u32>) {
    while fiber::any(flag.load(0) == 0) {}
}

#[device_thread]
fn set_in_a_while(flag: SharedSlice<u32>) {
    for _ in 0..100 {
        this_thread::yield_now();
    }
    flag.store(0, 1);
}

#[test]
fn a_loop_of_collectives_lets_narrow_threads_run() {
    alone(&[("HIPTHREADS_CPU_WAVES", "1")], || {
        let mut flag = Buffer::from_slice(&[0]).unwrap();
        let shared = flag.shared();
        let both = hipthreads::task!(move || {
            join(vote_until_set::task(shared).width(4), set_in_a_while::task(shared)).is_ok()
        });
        assert_eq!(both.run(), Ok(true));
    });
}

/// Two threads count up in turn, each in an element of its own, with nothing else to order them.
#[device_thread]
fn take_turns(counts: SharedSlice<u32>, own: usize, other: usize) {
    for round in 1..=20 {
        counts.store(own, round);
        while counts.load(other) < round {
            this_thread::yield_now();
        }
    }
}

#[test]
fn a_loop_that_yields_sees_a_store_to_a_shared_slice() {
    // Alone, since other threads' fences would refresh the caches by chance.
    alone(&[], || {
        for threads in [2, 8] {
            let mut counts = Buffer::filled(threads * 64, 0).unwrap();
            let shared = counts.shared();
            let outcome = scope(|s| {
                for thread in 0..threads {
                    s.spawn(take_turns::task(shared, thread * 64, (thread + 1) % threads * 64));
                    // Idle waves then take them one each.
                    std::thread::sleep(Duration::from_millis(20));
                }
            });
            assert_eq!(outcome, Ok(()));
            assert!(counts.to_vec().unwrap().iter().step_by(64).all(|count| *count == 20));
        }
    });
}
