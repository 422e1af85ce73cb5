//! `dyn Fn` and its kin, and function pointers.

use std::rc::Rc;

use hipthreads::prelude::*;

use crate::{Log, same};

#[device]
fn double(x: u32) -> u32 {
    x * 2
}

#[device]
fn wait_and_halve(x: u32) -> u32 {
    this_thread::yield_now();
    x / 2
}

#[device]
fn apply(f: impl Fn(u32) -> u32, x: u32) -> u32 {
    f(x)
}

#[device]
fn operations() -> &'static [fn(u32) -> u32] {
    &[double, |x| x + 1, u32::reverse_bits]
}

#[device]
#[derive(Clone, DeviceType)]
struct Rule {
    change: fn(&mut u32, &[u32]),
    next: Option<fn(u32) -> u32>,
}

#[device]
fn collatz(n: u32, step: fn(u32, u32) -> u32) -> u32 {
    if n == 1 { 0 } else { step(n, 1) }
}

#[device]
fn step(n: u32, cost: u32) -> u32 {
    cost + collatz(if n % 2 == 0 { n / 2 } else { 3 * n + 1 }, step)
}

#[device]
fn twice(f: fn(u32) -> u32, x: u32) -> u32 {
    f(f(x))
}

#[device_thread]
fn pointers(n: u32) -> u64 {
    let log = Log::new(0);
    let chosen = if n > 5 { double } else { wait_and_halve };
    let other = match n % 3 {
        0 => u32::count_ones,
        1 => |x| x + 7,
        _ => chosen,
    };
    let first: fn(u32) -> u32 = |x| x + 100;
    let second: fn(u32) -> u32 = |x| x + 200;
    for f in [chosen, other, first, second, double as fn(u32) -> u32] {
        log.note(f(n) as u64);
    }
    log.note(apply(other, n) as u64 + apply(if n > 2 { double } else { wait_and_halve }, 9) as u64);
    log.note((0..n).map(chosen).sum::<u32>() as u64);
    let rule = Rule { change: |total, more| *total += more[1], next: Some(wait_and_halve) }.clone();
    let mut total = n;
    (rule.change)(&mut total, &[1, 20]);
    log.note(rule.next.map_or(0, |next| next(total)) as u64);
    let table = operations();
    this_thread::yield_now();
    table.iter().for_each(|f| log.note(f(n) as u64));
    log.note(collatz(n, step) as u64 + twice(|x| x.pow(2), n).leading_zeros() as u64);
    let mut stack: Vec<fn(i32, i32) -> i32> = vec![|a, b| a - b, i32::max];
    stack.push(|a, b| a.abs() * b);
    let steps: Vec<Box<dyn Fn(i32) -> i32>> =
        vec![Box::new(|x| x.abs()), Box::new(move |x| x + n as i32)];
    log.note(stack.iter().zip(&steps).fold(1, |x, (f, g)| f(g(x), -4)) as u64);
    log.digest.get()
}

#[test]
fn function_pointers_call_their_own_function() {
    [1, 2, 3, 7, 27].into_iter().for_each(|n| same!(pointers(n)));
}

#[device]
fn compose<'a>(
    f: Box<dyn Fn(u32) -> u32 + 'a>,
    g: impl Fn(u32) -> u32 + 'a,
) -> Box<dyn Fn(u32) -> u32 + 'a> {
    Box::new(move |x| g(f(x)))
}

#[device]
fn visit(values: &[u32], each: &mut dyn FnMut(&u32) -> bool) {
    if let [first, rest @ ..] = values
        && each(first)
    {
        visit(rest, each);
    }
}

#[device]
fn finish(last: impl FnOnce(u64) -> u64) -> u64 {
    last(3)
}

#[device]
fn call_closures(log: &Log, n: u32) {
    let mut chain: Box<dyn Fn(u32) -> u32> = Box::new(wait_and_halve);
    for id in 0..n {
        let noisy = log.noisy(id as u64);
        chain = compose(chain, move |x| x + (&noisy).id as u32);
    }
    log.note(chain(10) as u64 + apply(&chain, 20) as u64 + apply(&*chain, 30) as u64);
    log.note(apply(chain, 40) as u64);

    let mut seen = 0;
    visit(&[4, 5, 0, 6], &mut |value| {
        seen += value.pow(2);
        *value != 0
    });
    let shared: Rc<dyn Fn(&str) -> usize + Send + Sync> = Rc::new(|text| text.len());
    log.note(seen as u64 + shared("four") as u64);

    let [used, unused, passed] = [100, 200, 300].map(|id| {
        let (given, kept) = (log.noisy(id), log.noisy(id + 1));
        Box::new(move |x: u64| {
            drop(given);
            x + (&kept).id
        }) as Box<dyn FnOnce(u64) -> u64>
    });
    if n > 0 {
        log.note(used(1));
    }
    log.note(finish(passed));
    let noisy = log.noisy(400);
    let reads: Box<dyn FnOnce() -> u64> = Box::new(move || (&noisy).id);
    log.note(reads());
    let mut count = 0;
    let mut counter: Box<dyn FnMut() -> u64> = Box::new(move || {
        count += 1;
        count
    });
    log.note(counter() + counter());
    drop(unused);
}

#[device_thread]
fn closures(n: u32, fuse: u32) -> u64 {
    let log = Log::new(fuse);
    call_closures(&log, n);
    log.digest.get()
}

#[test]
fn erased_closures_are_called_and_dropped_once() {
    [0, 1, 30].into_iter().for_each(|n| same!(closures(n, 0)));
    (1..=9).for_each(|fuse| same!(closures(2, fuse)));
}
