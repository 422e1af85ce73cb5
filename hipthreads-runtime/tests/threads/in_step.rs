//! What a GPU does in place when lanes are in step must mean the same as through the scheduler.

use std::sync::atomic::Ordering::{AcqRel, Release};
use std::sync::atomic::{AtomicU32, AtomicU64};

use hipthreads::diagnostics::thread_dump;
use hipthreads::prelude::*;
use hipthreads::sync::{Barrier, GridBarrier};
use hipthreads::{Result, fiber, hardware_concurrency, max_width};

use crate::{alone, panic_text, watchdog};

/// No two orders of adding these give the same sum.
#[device]
fn ragged(fiber: u32) -> f32 {
    (fiber.wrapping_mul(2_654_435_761) >> 9) as f32 / (1 << (fiber % 13)) as f32 - 1000.0
}

type Results = ([u32; 4], [i64; 4]);

/// With `scatters`, one fiber is away before each collective, which must then suspend.
#[device]
fn combine_all_ways(scatters: bool) -> Results {
    let me = this_thread::fiber_id();
    let late = |fiber: u32| {
        if scatters && me == fiber % this_thread::width() {
            this_thread::yield_now();
        }
        me
    };
    let zero = |fiber: u32| if fiber % 3 == 1 { -0.0f32 } else { 0.0 };
    let floats = [
        fiber::sum(ragged(late(0))),
        fiber::prefix_sum(ragged(late(7))),
        fiber::min(zero(late(1) + 1)),
        fiber::max(if late(9) == 0 { f32::NAN } else { zero(me) }),
    ];
    let integers = [
        fiber::min(5 - late(2) as i8) as i64,
        fiber::max(late(3).wrapping_mul(0x0900_0001)) as i64,
        fiber::prefix_sum(-(late(4) as i16)) as i64,
        fiber::sum((late(5) as i64 - 9) << 31),
    ];
    let several = fiber::sums([ragged(late(6)), 0.5, ragged(me + 1)]).map(f32::to_bits);
    let halves = this_thread::width() as f32 / 2.0;
    assert!(several == [floats[0], halves, fiber::sum(ragged(me + 1))].map(f32::to_bits));
    let width = this_thread::width() as i64;
    assert!(
        fiber::sums([-3i8, late(8) as i8])
            == [-3 * width, width * (width - 1) / 2].map(|it| it as i8)
    );
    assert!(fiber::sums([1i64 << 40; 2]) == [width << 40; 2]);
    (floats.map(f32::to_bits), integers)
}

#[device_thread]
fn compare_both_ways() -> i64 {
    let in_step = combine_all_ways(false);
    assert!(combine_all_ways(true) == in_step && combine_all_ways(false) == in_step);
    in_step.1[0]
}

#[test]
fn a_collective_gives_the_same_bits_whether_or_not_it_suspends() {
    let _watchdog = watchdog();
    for width in [2, 3, 16, 31, 32, max_width()] {
        let mut least = Buffer::filled(9, 0).unwrap();
        compare_both_ways::task().width(width).collect_into(least.slice_mut()).run().unwrap();
        assert_eq!(least.to_vec().unwrap(), [6 - i64::from(width); 9]);
    }
}

/// Fibers come by different paths and at different calls, and teams in a wave at different rounds.
#[device_thread]
fn sum_by_two_calls(data: Slice<u32>) -> u32 {
    let (me, mut total) = (this_thread::fiber_id(), 0);
    for round in 0..this_thread::index() as u32 % 5 + 20 {
        let mut own = 0;
        for index in 0..(me + round) % 4 {
            own += data[index as usize];
        }
        total += if me % 2 == 0 { fiber::sum(own) } else { fiber::prefix_sum(own) };
    }
    total
}

#[test]
fn fibers_meet_after_going_different_ways() {
    let _watchdog = watchdog();
    let data = Buffer::from_slice(&[1, 1, 1]).unwrap();
    for width in [4, 12, max_width()] {
        let mut totals = Buffer::filled(20, 0).unwrap();
        let task = sum_by_two_calls::task(data.slice()).width(width);
        task.collect_into(totals.slice_mut()).run().unwrap();
        let expected = (0..20).map(|team| (team % 5 + 20) * width / 4 * 6);
        assert!(totals.to_vec().unwrap().into_iter().eq(expected), "width {width}");
    }
}

#[device_thread]
fn part_ways(ends: bool) {
    for round in 0..10 {
        if round == 7 && this_thread::fiber_id() == 5 {
            if ends {
                return;
            }
            fiber::max(round);
        } else {
            fiber::sum(round);
        }
    }
}

#[test]
fn a_whole_wave_notices_a_fiber_that_is_missing() {
    let _watchdog = watchdog();
    for ends in [false, true] {
        let text = panic_text(part_ways::task(ends).width(max_width()).bulk(5).run());
        assert!(text.contains("cannot complete"), "{text}");
    }
}

/// All lanes of some waves add the same to one counter, and those of others do not.
#[device_thread]
fn draw_tickets(counters: Ref<[AtomicU64; 2]>, downwards: Ref<AtomicU32>) -> [u64; 3] {
    let index = this_thread::index();
    let (counter, amount) = match index / 64 % 3 {
        0 => (0, 3),
        1 => (0, 1 + index as u64 % 2),
        _ => (index % 2, 2),
    };
    let ticket = counters[counter].fetch_add(amount, AcqRel) + ((counter as u64) << 32);
    let down = if index.is_multiple_of(5) { 0 } else { downwards.fetch_sub(1, Release) };
    [ticket, amount, down as u64]
}

#[test]
fn lanes_that_add_at_once_get_their_own_tickets() {
    let _watchdog = watchdog();
    let counters = DeviceBox::new([0, 0].map(AtomicU64::new)).unwrap();
    let downwards = DeviceBox::new(AtomicU32::new(800)).unwrap();
    let mut drawn = Buffer::filled(1000, [0; 3]).unwrap();
    draw_tickets::task(counters.share(), downwards.share())
        .collect_into(drawn.slice_mut())
        .run()
        .unwrap();
    let (mut drawn, mut next) = (drawn.to_vec().unwrap(), [0, 1 << 32]);
    drawn.sort();
    for &[ticket, amount, _] in &drawn {
        assert_eq!(ticket, next[ticket as usize >> 32]);
        next[ticket as usize >> 32] += amount;
    }
    assert_eq!(
        counters.into_inner().unwrap().map(AtomicU64::into_inner),
        next.map(|it| it % (1 << 32))
    );
    drawn.sort_by_key(|it| it[2]);
    assert!(drawn[200..].iter().map(|it| it[2]).eq(1..=800));
}

#[device_thread]
fn shift(from: Slice<u32>, round: u32) -> u32 {
    let index = this_thread::index();
    if round % 7 == 3 && index.is_multiple_of(100) {
        this_thread::yield_now();
    }
    from[(index + 37) % from.len()] + 1
}

#[device_thread]
fn copy_back(from: Slice<u32>, round: u32, failing: u32) -> u32 {
    assert!(round != failing || this_thread::index() != 5, "round {round}");
    from[this_thread::index()]
}

#[device_thread]
fn width_of_all() -> u32 {
    fiber::sum(1)
}

#[device_thread]
fn shift_repeatedly(mut a: SliceMut<u32>, mut b: SliceMut<u32>, failing: u32) -> Result<()> {
    for round in 0..20 {
        shift::task(a.as_slice(), round).collect_into(b.reborrow()).run()?;
        copy_back::task(b.as_slice(), round, failing).collect_into(a.reborrow()).run()?;
        assert!(width_of_all::task().width(round + 1).run()? == round + 1);
    }
    Ok(())
}

#[test]
fn each_short_grid_sees_the_one_before_and_reports_its_panic() {
    let _watchdog = watchdog();
    for length in [6, 200, hardware_concurrency() / 2] {
        let mut a = Buffer::from_fn(length, |index| index as u32).unwrap();
        let mut b = Buffer::filled(length, 0).unwrap();
        assert_eq!(shift_repeatedly::task(a.slice_mut(), b.slice_mut(), 99).run(), Ok(Ok(())));
        let expected = (0..length).map(|index| ((index + 20 * 37) % length) as u32 + 20);
        assert!(a.to_vec().unwrap().into_iter().eq(expected), "{length} threads");
        let outcome = shift_repeatedly::task(a.slice_mut(), b.slice_mut(), 11).run().unwrap();
        assert!(panic_text(outcome).ends_with("round 11"));
    }
}

/// Does something that may happen in place, again and again, with no yield of its own.
#[device_thread]
fn keep_at_it(way: u32, released: SharedSlice<u32>, barriers: Slice<Barrier>) {
    while released.load(0) == 0 {
        match way {
            0 => _ = barriers[this_thread::index()].wait(),
            _ => _ = width_of_all::task().width(2).run(),
        }
    }
}

#[device_thread]
fn keep_voting(released: SharedSlice<u32>) {
    while fiber::any(released.load(0) == 0) {}
}

#[device_thread]
fn keep_summing(released: SharedSlice<u32>) {
    while fiber::sums([released.load(0), 1])[0] == 0 {}
}

/// One fiber decides for all, in the second word.
#[device_thread]
fn keep_meeting(released: SharedSlice<u32>, barrier: Ref<GridBarrier>) {
    while released.load(1) == 0 {
        barrier.wait();
        if this_thread::index() == 0 && this_thread::fiber_id() == 0 {
            released.store(1, released.load(0));
        }
        barrier.wait();
    }
}

#[device_thread]
fn release(released: SharedSlice<u32>) {
    released.store(0, 1);
}

#[test]
fn threads_that_stay_in_place_let_the_kernel_pause_and_others_run() {
    alone(&[], || {
        let lanes = hardware_concurrency();
        let barriers = Buffer::from_fn(lanes, |_| Barrier::new(1)).unwrap();
        let (grid, width) = (DeviceBox::new(GridBarrier::new()).unwrap(), max_width());
        let (mut released, waves) = (Buffer::filled(2, 0).unwrap(), lanes / width as usize);
        for way in 0..5 {
            released.fill(0).unwrap();
            let (released, task) = (released.shared(), keep_at_it::task);
            scope(|s| {
                match way {
                    0 => _ = s.spawn(task(way, released, barriers.slice()).bulk(lanes)),
                    1 => _ = s.spawn(task(way, released, barriers.slice())),
                    2 => _ = s.spawn(keep_voting::task(released).width(32).bulk(lanes / 32)),
                    3 => _ = s.spawn(keep_summing::task(released).width(width).bulk(waves)),
                    _ => {
                        let task = keep_meeting::task(released, grid.share());
                        s.spawn(task.width(width).bulk(2.max(waves / 4)));
                    }
                }
                std::thread::sleep(std::time::Duration::from_millis(5));
                assert!(!thread_dump().unwrap().groups.is_empty());
                release::task(released).run().unwrap();
            })
            .unwrap();
        }
    });
}
