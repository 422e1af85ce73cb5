//! Combines a chain's items in one grid, in a tree that depends only on their number.
//!
//! A fiber folds a *run* of neighbouring positions. A team combines its fibers' runs, which are a
//! *tile*, and folds the tiles of its *segment*. The last of 32 teams to end combines their results,
//! and so on upwards.

use std::mem::ManuallyDrop;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::AcqRel;

use hipthreads_core::library::builtin;
use hipthreads_macros::library;

use super::grid::{TEAM, in_teams, my_fiber};
use super::raw::{self, Position, Span};
use super::slots::{Slots, words_of};
use super::traits::ParallelIterator;
use crate::thread::fiber;

/// The longest run: four loads of 16 bytes, for most numbers.
const RUN: usize = 16;
const MOST_SEGMENTS: usize = 3072;

#[library(no_capture)]
#[derive(Clone, Copy)]
struct Shape {
    positions: usize,
    run: usize,
    /// In positions.
    segment: usize,
    segments: usize,
}

#[library(both)]
impl Shape {
    /// Runs are long only if every lane has work, as an item may take long.
    fn of(positions: usize, longest: usize, most: usize) -> Shape {
        let run = positions.div_ceil(TEAM * most).min(longest);
        let segment = positions.div_ceil(TEAM * run * most) * TEAM * run;
        Shape { positions, run, segment, segments: positions.div_ceil(segment) }
    }
}

/// Combines a value for each fiber of a team, in pairs. `None` stands for the identity.
pub fn in_pairs<R>(values: Vec<R>, identity: impl Fn() -> R, combine: impl Fn(R, R) -> R) -> R {
    let mut values: Vec<R> =
        values.into_iter().chain(std::iter::repeat_with(identity)).take(TEAM).collect();
    while values.len() > 1 {
        let mut rest = values.into_iter();
        values = std::iter::from_fn(|| Some(combine(rest.next()?, rest.next()?))).collect();
    }
    values.pop().expect("one value is left")
}

/// The same on the device. Only fiber 0 gets the result.
#[library]
pub fn across_team<R, ID: Fn() -> R, F: Fn(R, R) -> R>(
    mut value: R,
    identity: &ID,
    combine: &F,
) -> R {
    let (me, mut distance) = (my_fiber() as u32, 1u32);
    while distance < TEAM as u32 {
        let other = fiber::exchange(ManuallyDrop::new(builtin::read(&value)), me ^ distance);
        let place = me & distance.wrapping_mul(2).wrapping_sub(1);
        if place == 0 {
            value = combine(value, ManuallyDrop::into_inner(other));
        } else if builtin::needs_drop::<R>() && place == distance {
            builtin::forget(value);
            value = identity();
        }
        distance = distance.wrapping_mul(2);
    }
    value
}

/// Combines what `lift` makes of each item.
pub fn reduce_chain<I: ParallelIterator, R, ID, L, F>(
    chain: I,
    identity: ID,
    lift: L,
    combine: F,
) -> R
where
    ID: Fn() -> R,
    L: Fn(I::Item) -> R,
    F: Fn(R, R) -> R,
{
    if chain.__positions() == 0 {
        return identity();
    }
    let Shape { positions, run, segment, .. } = Shape::of(chain.__positions(), RUN, MOST_SEGMENTS);
    let parts = |start: usize, length: usize, step: usize| {
        (start..positions.min(start.saturating_add(length))).step_by(step)
    };
    let of_run = |start| {
        parts(start, run, 1).fold(identity(), |value, index| {
            chain.__fold(Position::of(index), value, |value, item| combine(value, lift(item)))
        })
    };
    let of_tile =
        |start| in_pairs(parts(start, TEAM * run, run).map(of_run).collect(), &identity, &combine);
    let of_segment =
        |start| parts(start, segment, TEAM * run).map(of_tile).fold(identity(), &combine);
    let mut values: Vec<R> = parts(0, positions, segment).map(of_segment).collect();
    while values.len() > 1 {
        let (groups, mut rest) = (values.len().div_ceil(TEAM), values.into_iter());
        let group = |_| in_pairs(rest.by_ref().take(TEAM).collect(), &identity, &combine);
        values = (0..groups).map(group).collect();
    }
    values.pop().expect("one value is left")
}

#[library]
pub fn reduce_chain<I: ParallelIterator, R, ID, L, F>(
    chain: I,
    identity: ID,
    lift: L,
    combine: F,
) -> R
where
    ID: Fn() -> R,
    L: Fn(I::Item) -> R,
    F: Fn(R, R) -> R,
{
    reduce_tuned::<I, R, ID, L, F, RUN>(chain, identity, lift, combine, MOST_SEGMENTS)
}

#[library]
pub fn reduce_tuned<I: ParallelIterator, R, ID, L, F, const RUN: usize>(
    chain: I,
    identity: ID,
    lift: L,
    combine: F,
    most: usize,
) -> R
where
    ID: Fn() -> R,
    L: Fn(I::Item) -> R,
    F: Fn(R, R) -> R,
{
    if chain.__positions() == 0 {
        return identity();
    }
    let shape = Shape::of(chain.__positions(), RUN, most);
    let is_wide = shape.run == RUN && chain.__is_aligned();
    let mut results = Slots::<R>::empty(shape.segments);
    let mut counts = words_of(0, shape.segments / (TEAM - 1) + 3);
    let (access, arrivals) = (results.access, Span::<u64>::of_mut(&mut counts));
    in_teams(shape.segments, move |segment| {
        let (me, mut tile) = (my_fiber(), segment * shape.segment);
        let end = tile + shape.segment.min(shape.positions - tile);
        let mut total = identity();
        while tile < end {
            let (start, mut value) = (tile + me * shape.run, identity());
            if is_wide && end - tile >= TEAM * RUN {
                for offset in 0..RUN {
                    let at = Position::aligned(start, offset);
                    value = chain.__fold(at, value, |value, item| combine(value, lift(item)));
                }
            } else {
                for index in start..end.min(start + shape.run) {
                    let at = Position::of(index);
                    value = chain.__fold(at, value, |value, item| combine(value, lift(item)));
                }
            }
            value = across_team(value, &identity, &combine);
            if me == 0 {
                total = combine(total, value);
            }
            tile += TEAM * shape.run;
        }

        // A node's result lies in the slot of its first segment.
        let (mut node, mut nodes, mut stride, mut level) = (segment, shape.segments, 1, 0);
        loop {
            let (group, mut is_last) = (node / TEAM, false);
            let members = (nodes - group * TEAM).min(TEAM);
            if me == 0 {
                access.put(node * stride, total);
                let count: &AtomicU64 = raw::shared(builtin::cast(arrivals.at(level + group)));
                is_last = nodes > 1 && count.fetch_add(1, AcqRel) as usize + 1 == members;
            } else {
                drop(total);
            }
            if !fiber::any(is_last) {
                return;
            }
            let value =
                if me < members { access.take((group * TEAM + me) * stride) } else { identity() };
            total = across_team(value, &identity, &combine);
            (node, nodes, stride) = (group, nodes.div_ceil(TEAM), stride * TEAM);
            level += nodes;
        }
    });
    results.note_empty();
    raw::read(access.values.first)
}

/// The same without an identity.
#[library(both)]
pub fn best_by<I: ParallelIterator, R, L, F>(chain: I, lift: L, combine: F) -> Option<R>
where
    L: Fn(I::Item) -> R,
    F: Fn(R, R) -> R,
{
    reduce_chain(
        chain,
        || None::<R>,
        move |item| Some(lift(item)),
        move |left, right| match (left, right) {
            (Some(left), Some(right)) => Some(combine(left, right)),
            (left, right) => left.or(right),
        },
    )
}
