//! Wide threads and their collectives.

use hipthreads::prelude::*;
use hipthreads::{ErrorKind, Result, fiber, max_width};

use crate::fork_join::fib;
use crate::{panic_text, watchdog};

fn widths() -> [u32; 6] {
    [1, 2, 5, 17, max_width() - 1, max_width()]
}

#[device_thread]
fn mark_fiber(marks: SharedSlice<u32>) -> u32 {
    let (fiber, width) = (this_thread::fiber_id(), this_thread::width());
    let place = this_thread::index() * width as usize + fiber as usize;
    marks.store(place, marks.load(place) + 1);
    1000 * this_thread::index() as u32 + 100 * fiber + width
}

#[device_thread]
fn mark_fiber_later(marks: SharedSlice<u32>) -> u32 {
    for _ in 0..this_thread::fiber_id() % 3 {
        this_thread::yield_now();
    }
    mark_fiber(marks)
}

#[device_thread]
fn mark_four_times(
    marks: SharedSlice<u32>,
    mut results: SliceMut<u32>,
    width: u32,
) -> Result<(u32, u32)> {
    mark_fiber::task(marks).width(width).collect_into(results.reborrow()).run()?;
    mark_fiber_later::task(marks).collect_into(results).width(width).run()?;
    scope(|s| {
        let handle = s.spawn(mark_fiber::task(marks).width(width));
        let first = handle.join()?;
        Ok((first, mark_fiber_later::task(marks).width(width).run()?))
    })?
}

#[test]
fn every_fiber_runs_once_and_fiber_0_gives_the_result() {
    let _watchdog = watchdog();
    for (width, on_device) in widths().into_iter().flat_map(|width| [(width, false), (width, true)])
    {
        let mut marks = Buffer::from_fn(70 * width as usize, |_| 0).unwrap();
        let mut results = Buffer::from_slice(&[0; 70]).unwrap();
        let outcome = match on_device {
            true => {
                mark_four_times::task(marks.shared(), results.slice_mut(), width).run().unwrap()
            }
            false => mark_four_times(marks.shared(), results.slice_mut(), width),
        };
        assert_eq!(outcome, Ok((width, width)));
        let expected: Vec<u32> =
            (0..70 * width).map(|place| if place < width { 4 } else { 2 }).collect();
        assert_eq!(marks.to_vec().unwrap(), expected);
        assert_eq!(
            results.to_vec().unwrap(),
            (0..70).map(|i| 1000 * i + width).collect::<Vec<_>>()
        );
    }
}

#[device_thread]
fn run_wide(width: u32) -> Result<u64> {
    fib::task(3).width(width).run()
}

#[test]
fn a_width_out_of_range_is_an_error() {
    let _watchdog = watchdog();
    for width in [0, max_width() + 1, 256, u32::MAX] {
        let error = run_wide(width).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::InvalidArgument);
        assert_eq!(run_wide::task(width).run(), Ok(Err(error)));
    }
}

/// Fibers block for different times in between, so that they arrive on different steps and waves.
#[device_thread]
fn check_collectives(scratch: SharedSlice<u32>) {
    let (me, width) = (this_thread::fiber_id(), this_thread::width());
    let (next, base) = ((me + 1) % width, this_thread::index() * width as usize);
    scratch.store(base + me as usize, fib(me % 4) as u32 + 10 * me);
    fiber::barrier();
    assert!(scratch.load(base + next as usize) / 10 == next);

    let wide = (1 << 40) + me as u64;
    assert!(fiber::shuffle(wide, next) == (1 << 40) + next as u64);
    assert!(fiber::broadcast(-(me as i8), width - 1) as i32 == 1 - width as i32);
    assert!(fiber::ballot(me % 2 == 0) == 0x5555_5555_5555_5555 & (u64::MAX >> (64 - width)));
    assert!(fiber::any(me == width - 1) && !fiber::any(me == width));
    assert!(fiber::all(me < width) && !fiber::all(me != 0));
    if me % 2 == 1 {
        this_thread::yield_now();
    }
    assert!(fiber::sum(me) == width * (width - 1) / 2);
    assert!(fiber::sum(200u8) == (200 * width) as u8);
    assert!(fiber::prefix_sum(me as f32 + 0.5) == ((me + 1) * (me + 1)) as f32 / 2.0);
    assert!(fiber::min(3 - me as i32) == 4 - width as i32);
    assert!(fiber::max(u64::MAX - me as u64 * (1 << 57)) == u64::MAX);
    assert!(fiber::max(if me % 2 == 1 { f64::NAN } else { -(me as f64) - 1.0 }) == -1.0);
    // Neither operation is commutative.
    assert!(fiber::scan(me, |_, later| later) == me);
    assert!(fiber::reduce(me + 7, |earlier, _| earlier) == 7);
}

#[test]
fn collectives_combine_every_fiber_at_every_width() {
    let _watchdog = watchdog();
    for width in widths() {
        let mut scratch = Buffer::from_fn(20 * width as usize, |_| 0).unwrap();
        assert_eq!(check_collectives::task(scratch.shared()).bulk(20).width(width).run(), Ok(()));
    }
}

#[derive(Clone, Copy, Debug, PartialEq, DeviceType)]
enum Finding {
    Nothing,
    Letter(char),
    Span { from: u128, bytes: [u8; 3] },
}

#[device]
fn finding(fiber: u32) -> Finding {
    match fiber % 3 {
        0 => Finding::Span { from: u128::MAX - fiber as u128, bytes: [1, fiber as u8, 3] },
        1 => Finding::Letter((b'0' + fiber as u8) as char),
        _ => Finding::Nothing,
    }
}

#[device]
fn height(fiber: u32) -> f32 {
    (fiber * 7 % 23) as f32
}

/// This one bound is enough for every collective.
#[device]
fn sum_of_first<T: fiber::Value>(value: T) -> T {
    fiber::sum(fiber::broadcast(value, 0))
}

type Exchanged = (Finding, (f32, u32), [u8; 9], bool, u16);

#[device_thread]
fn exchange_values() -> Exchanged {
    let (me, width) = (this_thread::fiber_id(), this_thread::width());
    fiber::broadcast((), 0);
    assert!(fiber::shuffle((me, [me as u8; 5]), width - 1 - me).1[4] as u32 == width - 1 - me);
    assert!(fiber::scan((me, me), |earlier, later| (earlier.0, later.1)) == (0, me));
    (
        fiber::broadcast(finding(me), width - 1),
        fiber::reduce((height(me), me), |a, b| if b.0 > a.0 { b } else { a }),
        fiber::reduce([me as u8; 9], |_, later| later),
        fiber::broadcast(me % 2 == 0, width - 1),
        sum_of_first(me as u16 + 3),
    )
}

#[test]
fn fibers_exchange_any_value_that_is_copied() {
    let _watchdog = watchdog();
    for width in widths() {
        let last = width - 1;
        let peak = (0..width).rev().max_by(|a, b| height(*a).total_cmp(&height(*b))).unwrap();
        let (argmax, sum) = ((height(peak), peak), 3 * width as u16);
        let expected = (finding(last), argmax, [last as u8; 9], last % 2 == 0, sum);
        assert_eq!(exchange_values::task().width(width).run(), Ok(expected));
    }
    assert_eq!(Ok(exchange_values()), exchange_values::task().run());
}

#[test]
fn on_the_host_a_collective_has_one_fiber() {
    assert_eq!((fiber::sum(-3), fiber::ballot(true), fiber::max(1.5f32)), (-3, 1, 1.5));
}

#[derive(Clone, Copy, DeviceType)]
enum Mischief {
    Returns,
    ReturnsLate,
    Panics,
    Votes,
}

#[device_thread]
fn misbehave(how: Mischief) {
    if this_thread::fiber_id() == 2 {
        match how {
            Mischief::Returns => return,
            Mischief::ReturnsLate => {
                return this_thread::sleep(std::time::Duration::from_millis(2));
            }
            Mischief::Panics => panic!("fiber 2 fails"),
            Mischief::Votes => _ = fiber::any(true),
        }
    }
    fiber::barrier();
}

/// The two types have one layout on the device, and no `char` has this number.
#[device_thread]
fn forge_a_char() -> char {
    if this_thread::fiber_id() == 0 {
        return fiber::broadcast('a', 1);
    }
    fiber::broadcast(0xd800u32, 1);
    'b'
}

#[test]
fn fibers_that_exchange_different_types_panic() {
    let _watchdog = watchdog();
    assert!(panic_text(forge_a_char::task().width(2).run()).contains("cannot complete"));
}

#[test]
fn a_collective_that_cannot_complete_panics() {
    let _watchdog = watchdog();
    for how in [Mischief::Returns, Mischief::ReturnsLate, Mischief::Votes] {
        let text = panic_text(misbehave::task(how).width(4).run());
        assert!(text.contains("collective cannot complete") && text.contains(file!()), "{text}");
    }
    assert!(
        panic_text(misbehave::task(Mischief::Panics).width(4).run()).ends_with("fiber 2 fails")
    );
}
