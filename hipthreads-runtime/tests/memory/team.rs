//! `TeamMemory`.

use hipthreads::diagnostics::statistics;
use hipthreads::fiber::{self, TeamMemory};
use hipthreads::{ErrorKind, max_width, prelude::*};

use crate::alone::alone;
use crate::watchdog::watchdog;

/// Lets the fibers drift apart, so that their memory has to leave the chip.
#[device]
fn stray(scatters: bool, times: u32) {
    for _ in 0..if scatters { times % 3 } else { 0 } {
        this_thread::yield_now();
    }
}

/// The outer memory fits on the chip, and the inner is too large.
#[device_thread]
fn count_and_pass_on(scatters: bool) -> [u32; 3] {
    let (me, width, team) =
        (this_thread::fiber_id(), this_thread::width(), this_thread::index() as u32);
    TeamMemory::<u32, 5>::scope(|counts| {
        let mut sums = [0; 3];
        for round in 0..6 {
            counts.fetch_add((me + round) as usize % 5, team + 1);
            stray(scatters, me + round);
            let passed = TeamMemory::<u16, 3000>::scope(|ring| {
                assert!(ring.load(2999 - me as usize) == 0);
                fiber::barrier();
                ring.store(2999 - me as usize, (me + round) as u16);
                stray(scatters, me);
                fiber::barrier();
                ring.load(2999 - ((me + 1) % width) as usize)
            });
            assert!(passed as u32 == (me + 1) % width + round);
            for (index, sum) in [0, 1, 4].into_iter().enumerate() {
                sums[index] += counts.load(sum);
            }
            fiber::barrier();
        }
        sums
    })
}

#[test]
fn each_team_has_memory_of_its_own_wherever_its_fibers_run() {
    let _watchdog = watchdog();
    for (width, scatters) in
        [1, 3, 32, max_width()].into_iter().flat_map(|it| [(it, false), (it, true)])
    {
        let mut sums = Buffer::filled(12, [0; 3]).unwrap();
        count_and_pass_on::task(scatters)
            .width(width)
            .collect_into(sums.slice_mut())
            .run()
            .unwrap();
        let added = |bin, round| (0..width).filter(|me| (me + round) % 5 == bin).count() as u32;
        let sum = |bin| (0..6).map(|round| (6 - round) * added(bin, round)).sum::<u32>();
        let expected: Vec<_> =
            (1..=12).map(|times| [0, 1, 4].map(|bin| times * sum(bin))).collect();
        assert_eq!(sums.to_vec().unwrap(), expected, "width {width}");
    }
    assert_eq!(Ok(count_and_pass_on(true)), count_and_pass_on::task(true).run());
}

/// The outer levels are on the chip, and the inner ones are not.
#[device_thread]
fn nest(depth: u32) -> u32 {
    TeamMemory::<u32, 64>::scope(|memory| {
        memory.fetch_add(63, depth);
        let inner = if depth > 0 { nest(depth - 1) } else { 0 };
        fiber::barrier();
        inner + memory.load(63)
    })
}

#[test]
fn memory_nests_through_recursion() {
    let _watchdog = watchdog();
    assert_eq!(nest::task(30).width(max_width()).run(), Ok(465 * max_width()));
}

/// Gives the sum, the least, the greatest, and how many fibers won the exchange.
#[device]
fn update_every_way<T: fiber::Value>(value: T, zero: T, one: T) -> ([T; 3], u32) {
    TeamMemory::<T, 4>::scope(|memory| {
        memory.fetch_add(0, value);
        memory.fetch_min(1, value);
        memory.fetch_max(2, value);
        let winners = fiber::sum(memory.compare_exchange(3, zero, one).is_ok() as u32);
        ([memory.load(0), memory.load(1), memory.load(2)], winners)
    })
}

type Updated = (([u8; 3], u32), ([i32; 3], u32), ([i64; 3], u32), ([f32; 3], u32), ([f64; 3], u32));

#[device_thread]
fn update_every_type() -> Updated {
    let me = this_thread::fiber_id() as i32;
    (
        update_every_way(200 + me as u8, 0, 1),
        update_every_way(me - 3, 0, 1),
        update_every_way((me as i64 - 3) << 40, 0, 1),
        update_every_way(me as f32 - 2.5, 0.0, 1.0),
        update_every_way(if me == 4 { 0.0 } else { me as f64 - 2.5 }, 0.0, 1.0),
    )
}

#[test]
fn updates_are_atomic_for_every_kind_of_number() {
    let _watchdog = watchdog();
    let expected = (
        ([(200 * 20 + 190) as u8, 0, 219], 1),
        ([130, -3, 16], 1),
        ([130 << 40, -3 << 40, 16 << 40], 1),
        ([140.0, -2.5, 16.5], 1),
        ([138.5, -2.5, 16.5], 1),
    );
    assert_eq!(update_every_type::task().width(20).run(), Ok(expected));
    assert_eq!(update_every_type::task().run(), Ok(update_every_type()));
}

#[device_thread]
fn misuse(case: u32) {
    let is_last = this_thread::fiber_id() + 1 == this_thread::width();
    if case == 0 && is_last {
        return TeamMemory::<u32, 400>::scope(|memory| memory.store(399, 1));
    }
    TeamMemory::<u32, 8>::scope(|outer| {
        TeamMemory::<u64, 2>::scope(|_| outer.store(if is_last { 8 } else { 7 }, 1));
    });
}

#[test]
fn misuse_panics_and_leaks_nothing() {
    alone(&[], || {
        for (case, width, text) in
            [(0, 4, "cannot complete"), (1, 4, "the index is 8"), (1, 1, "the index is 8")]
        {
            let error = misuse::task(case).width(width).bulk(30).run().unwrap_err();
            assert_eq!(error.kind(), ErrorKind::Panic);
            assert!(
                error.to_string().contains(text) && error.to_string().contains(file!()),
                "{error}"
            );
        }
        assert_eq!(statistics().unwrap().live_frames, 0);
    });
}
