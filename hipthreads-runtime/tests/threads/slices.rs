//! Threads that only compute give way to others, and go on where they were.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use hipthreads::diagnostics::{ThreadState, statistics, thread_dump};
use hipthreads::execution::{index_2d, just, parallel_for, repeat, sync_wait};
use hipthreads::fiber::{self, TeamMemory};
use hipthreads::prelude::*;
use hipthreads::{Result, hardware_concurrency};

use crate::fork_join::fib;
use crate::{alone, panic_text};

const ONLY_WHAT_IS_USED: (&str, &str) = ("HIPTHREADS_PRECOMPILE", "0");

#[device]
fn grind(seed: u64, rounds: u64) -> u64 {
    (0..rounds).fold(seed | 1, |x, _| (x ^ (x >> 31)).wrapping_mul(0x9e37_79b9_7f4a_7c15))
}

#[device]
fn branch(seed: u64, depth: u64) -> u64 {
    if depth == 0 { seed } else { branch(branch(seed, depth - 1), depth - 1).rotate_left(1) }
}

/// With a large number, none of these ends.
#[device_thread]
fn compute(large: u64, started: Ref<AtomicUsize>) -> u64 {
    started.fetch_add(1, Relaxed);
    match this_thread::index() % 3 {
        0 => grind(1, large),
        1 => (0..large).fold(0, |seed, _| grind(seed, seed % 4)),
        _ => loop {
            if large < 2 {
                break 0;
            }
        },
    }
}

#[device_thread]
fn recurse(depth: u64) {
    assert!(branch(1, depth) != 0);
}

/// With an odd bound at the top of the range, the counter steps over it and wraps.
#[device_thread]
fn miss_bound(bound: u32, is_near: bool) -> u32 {
    let mut hash = 0u32;
    if is_near {
        let start = bound.wrapping_sub(5);
        let (mut at, end) = (start, start.wrapping_add(5));
        while at < end {
            (hash, at) = (hash.rotate_left(3) ^ at, at.wrapping_add(2));
        }
    } else {
        let mut at = bound / 1024 * 1024;
        while at < bound {
            (hash, at) = (hash.rotate_left(3) ^ at, at.wrapping_add(2));
        }
    }
    hash
}

#[device_thread]
fn agree_for_ever() {
    while fiber::all(true) {}
}

#[device_thread]
fn successor(n: u32) -> u32 {
    n + 1
}

#[test]
fn endless_threads_hold_up_neither_others_nor_dumps_nor_new_code_nor_the_exit() {
    alone(&[ONLY_WHAT_IS_USED, ("HIPTHREADS_STAY_MILLISECONDS", "0")], || {
        let (lanes, started) =
            (hardware_concurrency(), DeviceBox::new(AtomicUsize::new(0)).unwrap().leak());
        let results = Box::leak(Box::new(Buffer::filled(2 * lanes, 0).unwrap()));
        drop(spawn(compute::task(u64::MAX, started).collect_into(results.slice_mut())));
        drop(spawn(recurse::task(90).bulk(lanes)));
        drop(spawn(compute::task(u64::MAX, started)));
        drop(spawn(agree_for_ever::task()));
        drop([false, true].map(|is_near| spawn(miss_bound::task(u32::MAX, is_near))));
        // Even those for which there is no lane get their turn.
        while started.read_atomic().unwrap() <= 2 * lanes {}

        assert_eq!(successor::task(1).run(), Ok(2));
        assert_eq!(fib::task(8).run(), Ok(21));
        let groups = thread_dump().unwrap().groups;
        let count = |state: Option<ThreadState>| {
            let fitting = groups.iter().filter(|group| state.is_none_or(|it| it == group.state));
            fitting.map(|group| group.threads as usize).sum::<usize>()
        };
        assert_eq!(count(None), 3 * lanes + 4, "{groups:?}");
        assert!(count(Some(ThreadState::Runnable)) > 2 * lanes, "{groups:?}");
    });
}

#[test]
fn a_busy_kernel_steps_out_if_it_is_told_to() {
    let variables =
        [("HIPTHREADS_STAY_MILLISECONDS", "1"), ("HIPTHREADS_IDLE_MICROSECONDS", "60000000")];
    alone(&[ONLY_WHAT_IS_USED, variables[0], variables[1]], || {
        drop(spawn(recurse::task(90)));
        // Each look at the count is itself a pause, so it must grow by more than the looks.
        for looks in 0.. {
            if statistics().unwrap().launches > 2 * looks + 10 {
                break;
            }
            std::thread::sleep(std::time::Duration::from_millis(50 << looks.min(8)));
        }
        assert_eq!(successor::task(1).run(), Ok(2));
    });
}

/// A few indices are long, so a lane pauses with some of its claim done and some left.
#[device]
fn uneven(index: usize) -> u64 {
    grind(index as u64, if index % 97 == 5 { 5000 } else { 3 })
}

#[device_thread]
fn uneven_at_index(failing: usize) -> u64 {
    assert!(this_thread::index() != failing, "that index fails");
    uneven(this_thread::index())
}

#[device_thread]
fn add_uneven(sums: SharedSlice<u64>) {
    let place =
        this_thread::index() * this_thread::width() as usize + this_thread::fiber_id() as usize;
    sums.store(place, sums.load(place).wrapping_add(uneven(place)));
}

#[device_thread]
fn add_uneven_in_grid(sums: SharedSlice<u64>) {
    let (value, [row, column]) = (uneven(this_thread::index()), index_2d());
    sums.store(row * 10 + column, sums.load(row * 10 + column).wrapping_add(value));
}

#[device_thread]
fn grind_in_place(cell: SharedSlice<u64>, rounds: u64) -> [u64; 2] {
    cell.store(0, grind(cell.load(0), rounds));
    [rounds, cell.load(0)]
}

#[device_thread]
fn grind_alone(rounds: u64) -> u64 {
    grind(7, rounds)
}

#[device_thread]
fn grind_tree(depth: u32) -> u64 {
    if depth == 0 {
        return grind(7, 3000);
    }
    let (a, b) = join(grind_tree::task(depth - 1), grind_tree::task(depth - 1)).unwrap();
    a.wrapping_add(b)
}

#[device_thread]
fn grind_in_team() -> u64 {
    let me = this_thread::fiber_id() as usize;
    TeamMemory::<u64, 8>::scope(|shared| {
        shared.store(me, me as u64);
        fiber::barrier();
        let ground = grind(shared.load((me + 1) % 8), 1000 * me as u64);
        fiber::barrier();
        shared.store(me, ground >> 8);
        fiber::barrier();
        fiber::sum(shared.load(7 - me))
    })
}

fn pause_in_every_role() -> Result<()> {
    let count = 40 * hardware_concurrency() / 10 * 10;
    let times =
        |factor: u64, count| (0..count).map(move |index| uneven(index).wrapping_mul(factor));
    let mut results = Buffer::filled(count, 0)?;
    let failed = uneven_at_index::task(4).collect_into(results.slice_mut()).run();
    assert!(panic_text(failed).ends_with("that index fails"));
    let expected = times(1, count).enumerate().map(|(index, it)| if index == 4 { 0 } else { it });
    assert!(results.to_vec()?.into_iter().eq(expected));

    let mut sums = Buffer::filled(count, 0)?;
    add_uneven::task(sums.shared()).bulk(count / 5).width(5).run()?;
    assert!(sums.to_vec()?.into_iter().eq(times(1, count)));

    let mut sums = Buffer::filled(300, 0)?;
    let task = add_uneven_in_grid::task(sums.shared());
    let grid = || parallel_for([30, 10], task);
    sync_wait(just(()) | repeat(20, grid() | grid() | grid()))?;
    assert!(sums.to_vec()?.into_iter().eq(times(60, 300)));

    for _ in 0..8 {
        assert_eq!(grind_alone::task(9000).run()?, grind(7, 9000));
    }
    let (cell, start) = (Buffer::filled(1, 7)?.leak().into_shared(), hipthreads::Event::new()?);
    let mut last = spawn(grind_in_place::task(cell, 3000).after(start.signal()));
    for _ in 1..40 {
        last = spawn(grind_in_place::task(cell, 3000).after(last.signal()));
    }
    start.set();
    assert_eq!(last.join()?, [3000, (0..40).fold(7, |seed, _| grind(seed, 3000))]);

    assert_eq!(grind_tree::task(7).run()?, grind(7, 3000).wrapping_mul(128));
    let mut totals = Buffer::filled(9, 0)?;
    grind_in_team::task().width(8).collect_into(totals.slice_mut()).run()?;
    let total = (0..8).map(|me| grind((me + 1) % 8, 1000 * me) >> 8).sum::<u64>();
    assert_eq!(totals.to_vec()?, [total; 9]);
    Ok(())
}

#[test]
fn a_thread_of_any_role_goes_on_where_it_paused() {
    let variables =
        [ONLY_WHAT_IS_USED, ("HIPTHREADS_RANDOM_TURNS", "1"), ("HIPTHREADS_COUNTERS", "1")];
    alone(&variables, || {
        pause_in_every_role().unwrap();
        let statistics = statistics().unwrap();
        assert!(statistics.yields > 100, "{statistics:?}");
        assert_eq!(statistics.live_frames, 0);
    });
}
