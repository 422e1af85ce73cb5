//! Closures, functions as values, and closures as thread bodies.

use hipthreads::prelude::*;
use hipthreads::task;

use crate::{Noisy, Trace, same};

#[device]
fn twice<F: Fn(u32) -> u32>(f: F, x: u32) -> u32 {
    f(f(x))
}

#[device]
fn repeat(count: u32, mut action: impl FnMut(u32)) {
    for round in 0..count {
        action(round);
        this_thread::yield_now();
    }
}

#[device]
fn through(action: &mut impl FnMut(u32), other: &impl Fn(&u32) -> u32) {
    repeat(other(&1), action);
}

#[device]
fn adder(amount: u32) -> impl Fn(u32) -> u32 {
    move |x| x.wrapping_add(amount)
}

#[device]
fn compose<A, B, C>(f: impl Fn(A) -> B, g: impl Fn(B) -> C) -> impl Fn(A) -> C {
    move |x| g(f(x))
}

#[device]
fn evens<'a>(values: &'a [u32], scale: &u32) -> impl Iterator<Item = u32> + use<'a> {
    let scale = *scale;
    values.iter().filter(|value| **value % 2 == 0).map(move |value| value * scale)
}

#[device]
fn square(x: u32) -> u32 {
    x * x
}

#[derive(DeviceType)]
struct Stored<F: Fn(u32) -> u32>(F);

#[derive(Debug, DeviceType)]
struct Meters(u32);

#[device_thread]
fn calls(k: u32) -> [u32; 9] {
    let (mut sum, mut copy) = (0, 0);
    repeat(4, |round| sum += round * k);
    let mut counter = move || {
        copy += 1;
        copy
    };
    counter();
    let mut add = |amount| sum += amount + 1;
    through(&mut add, &|x| x + 1);
    let curried = |a: u32| move |b: u32| a * b + k;
    let early = |x: u32| {
        if x > 3 {
            return 0;
        }
        x
    };
    let stored = Stored(|x| x + k);
    [
        sum,
        counter() + copy,
        twice(adder(k), 1) + twice(&square, 2),
        curried(2)(3),
        early(k) + 1,
        compose(square, u64::from)(k) as u32,
        (stored.0)(1),
        Some(k).map(Meters).map(|meters| meters.0).map(Some).unwrap().unwrap(),
        evens(&[1, 2, 3, 4], &k).sum(),
    ]
}

#[test]
fn closures_capture_and_are_passed_around() {
    same!(calls(3));
    same!(calls(5));
}

#[device]
fn once(action: impl FnOnce() -> u8, t: &Trace) {
    action();
    t.mark(9, ());
}

#[device_thread]
fn owning(call: bool) -> u128 {
    let t = Trace::new();
    {
        let (kept, moved, lent) = (t.noisy(1), t.noisy(2), t.noisy(3));
        let pair: (Noisy<'_>, Noisy<'_>) = (t.noisy(4), t.noisy(5));
        let holds = move || kept.get();
        let consumes = || drop(moved);
        let part = move || pair.1.get();
        once(|| lent.get(), &t);
        if call {
            once(holds, &t);
            consumes();
            drop(part);
        }
        t.mark(8, ());
    }
    t.digits()
}

#[test]
fn captures_are_dropped_as_in_rust() {
    same!(owning(true));
    same!(owning(false));
}

#[device_thread]
fn nested_tasks(n: u32) -> u32 {
    let offset = 10;
    let (a, b) =
        join(task!(move || square(n) + offset), task!(move || task!(move || n + 1).run().unwrap()))
            .unwrap();
    a * b
}

#[test]
fn closures_are_thread_bodies() {
    same!(nested_tasks(4));
    let (mut values, scale) = (Buffer::from_slice(&[1u32, 2, 3]).unwrap(), 7);
    let mut view = values.slice_mut();
    let length = task!(move || {
        view.iter_mut().for_each(|value| *value *= scale);
        view.len()
    });
    assert_eq!(length.run().unwrap(), 3);
    assert_eq!(values.to_vec().unwrap(), [7, 14, 21]);
}

#[device_thread]
fn named_functions(digit: u32) -> Option<Option<char>> {
    let wrap = Some;
    wrap(core::char::from_digit(digit, 10).or(std::char::from_u32(digit + 60)))
}

#[derive(Debug, DeviceType)]
struct U24(u32);

#[device_thread]
fn capital_constructor(x: u32) -> Option<U24> {
    x.checked_sub(1).map(U24)
}

#[test]
fn a_constructor_in_capitals_is_a_function() {
    same!(capital_constructor(3));
}

#[test]
fn a_variable_holds_a_constructor() {
    assert_eq!(named_functions(10), Some(Some('F')));
    same!(named_functions(7));
    same!(named_functions(10));
}

#[device]
#[allow(unreachable_code, unused_variables)]
fn unfinished(count: u32) -> impl Iterator<Item = u32> {
    todo!("later");
    (0..count).map(move |x| x + count)
}

#[device_thread]
fn calls_unfinished(count: u32) -> u32 {
    if count == 0 { 7 } else { unfinished(count).sum() }
}

#[test]
fn a_function_may_panic_before_the_closure_that_it_returns() {
    same!(calls_unfinished(0));
    same!(calls_unfinished(1));
}

#[derive(DeviceType)]
struct Settings<T> {
    owned: T,
    step: u32,
}

#[device]
trait Unknown {}

#[device]
impl Unknown for Noisy<'_> {}

#[device]
fn both_copies(f: impl FnOnce(u32) -> u32 + Copy) -> u32 {
    f(1) + f(2)
}

/// No closure takes `owned`, so each is `Fn` and `Copy`.
#[device]
fn takes_only_a_part<T: Unknown>(settings: Settings<T>, pair: (T, u32)) -> u32 {
    let by_pattern = move |x: u32| {
        let inner = move || {
            let (_, second) = pair;
            match settings {
                Settings { step, .. } => x + step + second,
            }
        };
        inner()
    };
    let by_field = |x: u32| (move || x * settings.step)();
    twice(by_pattern, 1) + twice(by_field, 2) + both_copies(by_pattern)
}

#[device_thread]
fn parts(step: u32) -> (u32, u128) {
    let trace = Trace::new();
    let sum = takes_only_a_part(Settings { owned: trace.noisy(1), step }, (trace.noisy(2), 5));
    (sum, trace.digits())
}

#[test]
fn a_move_closure_owns_only_the_parts_that_it_takes() {
    same!(parts(3));
}
