//! A prefix scan, whose grouping depends only on the number of items.
//!
//! One grid finds the total of each *segment*. In a second, each team combines the totals before
//! its segment, and goes on from there a *tile* at a time. No team waits for another, as any may be
//! suspended, and a scan in one pass would then hold up all that follow it.

use hipthreads_macros::library;

use super::grid::{TEAM, in_teams, my_fiber};
use super::raw::{self, Position, Span};
use super::reduce::{MOST_SEGMENTS, across_team, in_pairs};
use super::slices::iterate;
use super::slots::Slots;
use super::traits::ParallelIterator;
use crate::thread::fiber;

/// How many neighbouring items a fiber has of a tile, in each grid. Longer runs need fewer
/// collectives, and shorter ones are written faster.
const TOTAL_RUN: usize = 16;
const SCAN_RUN: usize = 8;

/// In items.
#[library(both)]
fn segment_of(length: usize) -> usize {
    length.div_ceil(MOST_SEGMENTS).max(1).next_multiple_of(TEAM * TOTAL_RUN)
}

/// Writes the scan of an exact chain. `output` may be what the chain reads. The host groups the items as
/// the device does.
pub fn scan_chain<I, ID, F>(chain: I, output: Span<I::Item>, identity: ID, combine: F)
where
    I: ParallelIterator<Item: Copy>,
    ID: Fn() -> I::Item,
    F: Fn(I::Item, I::Item) -> I::Item,
{
    let (length, segment) = (output.length, segment_of(output.length));
    (0..length).for_each(|index| raw::write(output.at(index), chain.__item(Position::of(index))));
    let fold = |items: &[I::Item]| items.iter().copied().fold(identity(), &combine);
    let of_runs = |tile: &[I::Item], run: usize| -> Vec<I::Item> {
        let item = |index| tile.get(index).copied().unwrap_or_else(&identity);
        (0..TEAM).filter_map(|me| (me * run..(me + 1) * run).map(item).reduce(&combine)).collect()
    };
    let share = length.div_ceil(segment).div_ceil(TEAM);
    let mut totals: Vec<I::Item> = Vec::new();
    for items in output.part_mut(0, length).chunks_mut(segment) {
        let mut prefix = in_pairs(totals.chunks(share).map(fold).collect(), &identity, &combine);
        let of_tile = |tile| in_pairs(of_runs(tile, TOTAL_RUN), &identity, &combine);
        totals.push(items.chunks(TEAM * TOTAL_RUN).map(of_tile).fold(identity(), &combine));
        for tile in items.chunks_mut(TEAM * SCAN_RUN) {
            let mut sums = of_runs(tile, SCAN_RUN);
            sums[0] = combine(prefix, sums[0]);
            for distance in (0..TEAM.ilog2()).map(|power| 1 << power) {
                for me in (distance..TEAM).rev() {
                    sums[me] = combine(sums[me - distance], sums[me]);
                }
            }
            for (me, run) in tile.chunks_mut(SCAN_RUN).enumerate() {
                let mut running = if me == 0 { prefix } else { sums[me - 1] };
                for item in run {
                    running = combine(running, *item);
                    *item = running;
                }
            }
            prefix = sums[TEAM - 1];
        }
    }
}

#[library]
pub fn scan_chain<I, ID, F>(chain: I, output: Span<I::Item>, identity: ID, combine: F)
where
    I: ParallelIterator<Item: Copy>,
    ID: Fn() -> I::Item,
    F: Fn(I::Item, I::Item) -> I::Item,
{
    let (length, segment) = (output.length, segment_of(output.length));
    let room = Slots::<I::Item>::empty(length.div_ceil(segment));
    let (totals, identity, combine) = (room.access.values, &identity, &combine);
    // A chain that only reads is read again. Any other leaves its items in the output.
    let input = chain.__elements().unwrap_or(output);
    let is_wide = chain.__is_aligned() && output.is_aligned();
    in_teams(totals.length, move |index| {
        let (mut tile, mut total) = (index * segment, identity());
        let end = length.min(tile + segment);
        loop {
            let run = Run::<TOTAL_RUN>::of(tile, end, is_wide);
            let items = run.load(identity(), |at| chain.__item(at));
            if chain.__elements().is_none() {
                run.store(output, &items);
            }
            let value = across_team(total_of(&items, combine), identity, combine);
            if my_fiber() == 0 {
                total = combine(total, value);
                raw::write(totals.at(index), total);
            }
            tile += TEAM * TOTAL_RUN;
            if tile >= end {
                return;
            }
        }
    });
    in_teams(totals.length, move |index| {
        let share = share_before(totals, index, identity(), combine);
        let mut prefix = across_team(share, identity, combine);
        let mut tile = index * segment;
        let end = length.min(tile + segment);
        loop {
            let run = Run::<SCAN_RUN>::of(tile, end, is_wide);
            prefix = scan_tile(run, input, output, prefix, identity(), combine);
            tile += TEAM * SCAN_RUN;
            if tile >= end {
                return;
            }
        }
    });
}

/// This fiber's items of a tile.
#[library(no_capture)]
#[derive(Clone, Copy)]
struct Run<const RUN: usize> {
    start: usize,
    /// Of the segment.
    end: usize,
    /// The whole tile is there, and is aligned.
    is_wide: bool,
}

#[library]
impl<const RUN: usize> Run<RUN> {
    fn of(tile: usize, end: usize, is_aligned: bool) -> Run<RUN> {
        Run { start: tile + my_fiber() * RUN, end, is_wide: is_aligned && end - tile >= TEAM * RUN }
    }

    fn load<T: Copy, F: Fn(Position) -> T>(self, filler: T, item: F) -> [T; RUN] {
        let mut items = [filler; RUN];
        if self.is_wide {
            for offset in 0..RUN {
                items[offset] = item(Position::aligned(self.start, offset, RUN));
            }
        } else {
            for offset in 0..RUN {
                if self.start + offset < self.end {
                    items[offset] = item(Position::of(self.start + offset));
                }
            }
        }
        items
    }

    fn store<T: Copy>(self, to: Span<T>, items: &[T; RUN]) {
        if self.is_wide {
            for offset in 0..RUN {
                raw::write(to.place(Position::aligned(self.start, offset, RUN)), items[offset]);
            }
        } else {
            for offset in 0..RUN {
                if self.start + offset < self.end {
                    raw::write(to.at(self.start + offset), items[offset]);
                }
            }
        }
    }
}

#[library]
fn total_of<T: Copy, F: Fn(T, T) -> T, const RUN: usize>(items: &[T; RUN], combine: &F) -> T {
    let mut total = items[0];
    for offset in 1..RUN {
        total = combine(total, items[offset]);
    }
    total
}

/// Folds this fiber's share of the totals before a segment.
#[library]
fn share_before<T: Copy, F: Fn(T, T) -> T>(
    totals: Span<T>,
    segment: usize,
    mut total: T,
    combine: &F,
) -> T {
    let each = totals.length.div_ceil(TEAM);
    for index in my_fiber() * each..segment.min((my_fiber() + 1) * each) {
        total = combine(total, raw::read(totals.at(index)));
    }
    total
}

/// Fiber 0 has the tile's prefix, and gets that of the next.
#[library]
fn scan_tile<T: Copy, F: Fn(T, T) -> T>(
    run: Run<SCAN_RUN>,
    input: Span<T>,
    output: Span<T>,
    prefix: T,
    filler: T,
    combine: &F,
) -> T {
    let (mut items, is_first) =
        (run.load(filler, |at| raw::read(input.place(at))), my_fiber() == 0);
    let total = total_of(&items, combine);
    let earlier = before_in_team(if is_first { combine(prefix, total) } else { total }, combine);
    let mut running = if is_first { prefix } else { earlier };
    for offset in 0..SCAN_RUN {
        running = combine(running, items[offset]);
        items[offset] = running;
    }
    run.store(output, &items);
    earlier
}

/// Combines the values of the fibers before this one. Fiber 0 gets those of all.
#[library]
fn before_in_team<T: Copy, F: Fn(T, T) -> T>(mut value: T, combine: &F) -> T {
    let (me, mut distance) = (my_fiber() as u32, 1u32);
    loop {
        let is_done = distance == TEAM as u32;
        let source = me.wrapping_sub(if is_done { 1 } else { distance }) % TEAM as u32;
        let earlier = fiber::exchange(value, source);
        if is_done {
            return earlier;
        }
        if me >= distance {
            value = combine(earlier, value);
        }
        distance = distance.wrapping_mul(2);
    }
}

#[library(both)]
pub fn scan_to_vec<I, ID, F>(chain: I, identity: ID, combine: F) -> Vec<I::Item>
where
    I: ParallelIterator<Item: Copy>,
    ID: Fn() -> I::Item,
    F: Fn(I::Item, I::Item) -> I::Item,
{
    let output = Slots::<I::Item>::empty(chain.__positions());
    scan_chain(chain, output.access.values, identity, combine);
    output.into_vec()
}

/// Replaces each count by its sum with those before it.
#[library]
pub fn add_up_in_place(counts: Span<usize>) {
    scan_chain(iterate::<usize>(counts).copied(), counts, || 0usize, |left, right| left + right);
}
