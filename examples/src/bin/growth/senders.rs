//! Long, wide and deep graphs of senders.

use anyhow::{Context, Result};
use hipthreads::execution::*;
use hipthreads::{Error, ErrorKind, Queue, barrier_and, prelude::*};

use crate::from_host::{count_one, counted};

type Count<'a> = BoxSender<'a, usize>;

fn add_one() -> impl DeviceFn<usize, Output = usize> + Copy {
    device_fn!(|count: usize| count + 1)
}

fn add() -> impl DeviceFn<(usize, usize), Output = usize> + Copy {
    device_fn!(|a: usize, b: usize| a + b)
}

fn recover(count: usize) -> Count<'static> {
    let error = Error::new(ErrorKind::InvalidArgument, "on purpose");
    just_error(error).upon_error(device_fn!(move |_error: Error| count))
}

fn resume(count: usize) -> Count<'static> {
    just_stopped().upon_stopped(device_fn!(move || count))
}

pub fn count(sender: Count) -> Result<usize> {
    sync_wait(sender)?.context("the sender was stopped")
}

/// Adds `n` stages, each of which counts 1.
fn pipeline<'a>(n: usize, mut add_stage: impl FnMut(Count<'a>) -> Count<'a>) -> Result<usize> {
    count((0..n).fold(just(0), |sender, _| add_stage(sender)))
}

/// A stage's code is compiled at its first use, with all the rest. One graph of them all does that once.
pub fn load_all() -> Result<usize> {
    let (mut from, mut to) = (Buffer::filled(1, 0usize)?, Buffer::filled(1, 0)?);
    let (from, to) = (from.shared(), to.shared());
    let moved = just(()).fill(from, 1).copy(from, to).prefetch(to).reduce(to, 0, add());
    let pair = when_all((recover(1), when_any([resume(1)]))).then(add());
    count(when_all((moved.split(), pair)).then(add()).then(add_one()).let_value(just))
}

pub fn thens(n: usize) -> Result<usize> {
    pipeline(n, |sender| sender.then(add_one()))
}

pub fn let_values(n: usize) -> Result<usize> {
    pipeline(n, |sender| sender.let_value(|count| just(count + 1)))
}

/// Each closure returns a sender with the next one in it, as its last stage or with another after it.
pub fn nest_let_values(n: usize, counts_after: bool) -> Count<'static> {
    fn level(left: usize, count: usize, counts_after: bool) -> Count<'static> {
        match (left, counts_after) {
            (0, _) => just(count),
            (_, false) => just(count).let_value(move |count| level(left - 1, count + 1, false)),
            (_, true) => {
                just(count).let_value(move |count| level(left - 1, count, true)).then(add_one())
            }
        }
    }
    level(n, 0, counts_after)
}

/// Each closure returns a sender that is started on its own, with the next closure in it.
pub fn recurse(n: usize, starts_early: bool) -> Count<'static> {
    if n == 0 {
        return just(0);
    }
    let next = just(()).let_value(move |()| recurse(n - 1, starts_early)).then(add_one());
    if starts_early { next.ensure_started() } else { next.split().boxed() }
}

pub fn splits(n: usize) -> Result<usize> {
    pipeline(n, |sender| sender.split().then(add_one()))
}

pub fn clones(n: usize) -> Result<usize> {
    counted(|count| {
        let shared = just(()).split();
        let branches = (0..n).map(|_| shared.clone().submit(count_one::task(count)));
        Ok(sync_wait(when_all(branches.collect::<Vec<_>>())).map(drop)?)
    })
}

pub fn wide_when_all(n: usize) -> Result<usize> {
    counted(|count| {
        let branches = (0..n).map(|_| just(()).submit(count_one::task(count)));
        Ok(sync_wait(when_all(branches.collect::<Vec<_>>())).map(drop)?)
    })
}

pub fn nested_when_all(n: usize) -> Result<usize> {
    pipeline(n, |sender| when_all((sender, just(1))).then(add()))
}

/// One ends, and the rest must be stopped.
pub fn wide_when_any(n: usize) -> Result<usize> {
    let never = hipthreads::Event::new()?;
    let losers = (1..n).map(|_| never.signal().let_value(|()| just(0)));
    count(when_any(losers.chain([just(n)])))
}

pub fn repeats(n: usize) -> Result<usize> {
    count(just(0).repeat(n, then(add_one())))
}

pub fn grids(n: usize) -> Result<usize> {
    counted(|count| {
        let work = (0..n).fold(just(()), |work, _| work.parallel_for(1, count_one::task(count)));
        Ok(sync_wait(work).map(drop)?)
    })
}

pub fn transfers(n: usize) -> Result<usize> {
    let (mut from, mut to) = (Buffer::filled(1, 0)?, Buffer::filled(1, 0)?);
    let (from, to) = (from.shared(), to.shared());
    let work = (1..=n).fold(just(()), |work, it| work.fill(from, it).copy(from, to).prefetch(to));
    count(work.reduce(to, 0, add()))
}

pub fn sum(n: usize) -> Result<usize> {
    let mut ones = Buffer::filled(n, 1)?;
    count(just(()).reduce(ones.shared(), 0, add()))
}

pub fn errors(n: usize) -> Result<usize> {
    pipeline(n, |sender| sender.let_value(|count| recover(count + 1)))
}

pub fn stops(n: usize) -> Result<usize> {
    pipeline(n, |sender| sender.let_value(|count| resume(count + 1)))
}

pub fn moves(n: usize) -> Result<usize> {
    pipeline(n, |sender| sender.continues_on(Queue::new().scheduler()).then(add_one()))
}

pub fn early_starts(n: usize) -> Result<usize> {
    pipeline(n, |sender| sender.then(add_one()).ensure_started())
}

pub fn eager(n: usize) -> Result<usize> {
    let first = schedule(Queue::new().scheduler().eager()).let_value(|()| just(0));
    count((0..n).fold(first, |sender, _| sender.then(add_one())).boxed())
}

pub fn signals(n: usize) -> Result<usize> {
    let signals: Vec<_> = (0..n).map(|it| just(it).then(add_one()).into_signal()).collect();
    barrier_and(signals.clone()).wait()?;
    Ok(signals.iter().filter(|signal| signal.wait().is_ok()).count())
}
