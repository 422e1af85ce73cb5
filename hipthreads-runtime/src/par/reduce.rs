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

use super::grid::{TEAM, in_teams, my_fiber, short_round};
use super::raw::{self, Position};
use super::slots::Slots;
use super::traits::ParallelIterator;
use crate::thread::fiber;

/// The longest run: four loads of 16 bytes, for most numbers.
const RUN: usize = 16;
/// About as many teams as a large GPU starts at once.
pub const MOST_SEGMENTS: usize = 3072;
/// How many groups of teams and of groups there are at most.
const GROUPS: usize = MOST_SEGMENTS / (TEAM - 1) + 3;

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
    fn of(positions: usize) -> Shape {
        let run = positions.div_ceil(TEAM * MOST_SEGMENTS).min(RUN);
        let segment = positions.div_ceil(TEAM * run * MOST_SEGMENTS) * TEAM * run;
        Shape { positions, run, segment, segments: positions.div_ceil(segment) }
    }
}

/// Combines a value for each fiber of a team, in pairs. The identity stands for those that are missing.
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
    loop {
        let other = fiber::exchange(ManuallyDrop::new(builtin::read(&value)), me ^ distance);
        let place = me & distance.wrapping_mul(2).wrapping_sub(1);
        if place == 0 {
            value = combine(value, ManuallyDrop::into_inner(other));
        } else if builtin::needs_drop::<R>() && place == distance {
            // The other fiber owns it now.
            builtin::forget(value);
            value = identity();
        }
        distance = distance.wrapping_mul(2);
        if distance == TEAM as u32 {
            return value;
        }
    }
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
    let Shape { positions, run, segment, .. } = Shape::of(chain.__positions());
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
    if chain.__positions() == 0 {
        return identity();
    }
    let shape = Shape::of(chain.__positions());
    let is_wide = shape.run == RUN && chain.__is_aligned();
    let mut results = Slots::<R>::empty(shape.segments);
    // A byte for each group of each level. The heap would take longer than a small grid does.
    let counts: [AtomicU64; GROUPS.div_ceil(8)] = std::array::from_fn(|_| AtomicU64::new(0));
    let (access, arrivals) = (results.access, &counts);
    in_teams(shape.segments, move |segment| {
        let (me, mut tile) = (my_fiber(), segment * shape.segment);
        let end = tile + shape.segment.min(shape.positions - tile);
        let mut total = identity();
        while tile < end {
            let (start, mut value) = (tile + me * shape.run, identity());
            if is_wide && end - tile >= TEAM * RUN {
                for offset in 0..RUN {
                    let at = Position::aligned(start, offset, RUN);
                    value = chain.__fold(at, value, |value, item| combine(value, lift(item)));
                }
            } else {
                for index in start..end.min(start + shape.run) {
                    short_round();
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
            short_round();
            let (group, mut is_last) = (node / TEAM, false);
            let members = (nodes - group * TEAM).min(TEAM);
            if me == 0 {
                access.put(node * stride, total);
                let (count, shift) = (&arrivals[(level + group) / 8], (level + group) % 8 * 8);
                is_last = nodes > 1
                    && (count.fetch_add(1 << shift, AcqRel) >> shift) as u8 + 1 == members as u8;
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

/// Up to two values for `Sum` or `Product`. Its `fold` has no loop, which would keep a run's loads from merging.
#[library(no_capture)]
pub struct Few<T>(pub Option<T>, pub Option<T>);

#[library(both)]
impl<T> Iterator for Few<T> {
    type Item = T;

    fn next(&mut self) -> Option<T> {
        std::mem::replace(&mut self.0, self.1.take())
    }

    fn fold<S, F: FnMut(S, T) -> S>(self, mut state: S, mut fold: F) -> S {
        if let Some(item) = self.0 {
            state = fold(state, item);
        }
        if let Some(item) = self.1 {
            state = fold(state, item);
        }
        state
    }
}
