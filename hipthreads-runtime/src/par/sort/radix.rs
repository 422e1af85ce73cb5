//! A radix sort, from the lowest digit up.
//!
//! In each pass, teams count the digits in each *segment* of the elements. Sums of those counts
//! say where each segment's elements of each digit go, and the teams then move them there.
//!
//! A GPU is slow to write to many cache lines at once. So a team first puts the indices of a *tile*
//! in order, in team memory. Neighbouring fibers then write neighbouring elements.

use std::mem::ManuallyDrop;

use hipthreads_core::library::builtin;
use hipthreads_macros::library;

use super::Sides;
use crate::par::grid::{
    TEAM, in_teams, keep_inline, my_fiber, prefetch, short_round, teams_at_once,
};
use crate::par::raw::{self, Position, Span};
use crate::thread::fiber::{self, TeamMemory};

/// A digit and an index in a tile take 16 bits together.
const DIGIT_BITS: u32 = 6;
const INDEX_BITS: u32 = 16 - DIGIT_BITS;
const DIGITS: usize = 1 << DIGIT_BITS;
const TILE: usize = 1 << INDEX_BITS;
/// A team does not pause while it counts a segment.
const LONGEST_SEGMENT: usize = 32 * TILE;
/// How many elements a fiber loads at a time.
const BATCH: usize = 8;

/// For each digit a count, and after those how far the digit's elements go from their places in the order.
type Counts = TeamMemory<u32, { 2 * DIGITS }>;
/// For each element of a tile, its digit above its index.
type Order = TeamMemory<u16, TILE>;

#[library(no_capture)]
#[derive(Clone, Copy)]
struct Pass {
    /// A row for each digit, with its count in each segment and then one more entry. Each entry
    /// becomes the sum of those before it in its row.
    table: *mut u32,
    /// In elements.
    segment: u32,
    segments: u32,
    shift: u32,
    mask: u32,
}

#[library]
impl Pass {
    fn digit(self, key: u64) -> usize {
        (key.wrapping_shr(self.shift) as u32 & self.mask) as usize % DIGITS
    }

    fn entry(self, digit: usize, segment: usize) -> *mut u32 {
        builtin::offset(self.table, digit * (self.segments as usize + 1) + segment)
    }

    /// How many elements before a segment have a digit, once the counts are added up.
    fn before(self, digit: usize, segment: usize) -> u32 {
        raw::read(self.entry(digit, segment))
    }

    fn total(self, digit: usize) -> u32 {
        self.before(digit, self.segments as usize)
    }
}

/// At most `most` elements, from `start` on.
#[library]
fn piece_of<T>(all: Span<T>, start: usize, most: usize) -> Span<T> {
    Span { first: all.at(start), length: most.min(all.length - start) }
}

/// Sorts by the low `bits` of a key.
#[library]
pub fn radix_sort<T, F: Fn(&T) -> u64>(slice: &mut [T], bits: u32, key: F) {
    let length = slice.len();
    assert!(length <= u32::MAX as usize, "a sort by integers takes at most `u32::MAX` elements");
    let segment = length.div_ceil(teams_at_once()).next_multiple_of(TILE).min(LONGEST_SEGMENT);
    let segments = length.div_ceil(segment);
    let mut sides = Sides::<T>::of(slice);
    let mut room = Vec::<u32>::with_capacity((segments + 1) * DIGITS);
    let (table, key) = (Span::<u32>::of_room(&mut room, 0).first, &key);
    let mut shift = 0;
    while shift < bits {
        // Fewer digits are faster, so the passes share the bits evenly.
        let width = (bits - shift).div_ceil((bits - shift).div_ceil(DIGIT_BITS));
        let pass = Pass {
            table,
            segment: segment as u32,
            segments: segments as u32,
            shift,
            mask: (1 << width) - 1,
        };
        count_digits(pass, sides.from, key);
        add_up_counts(pass);
        if (pass.total(pass.digit(key(raw::shared(sides.from.first)))) as usize) < length {
            move_by_digit(pass, sides.from, sides.to, key);
            sides.turn();
        }
        shift += width;
    }
}

#[library]
fn count_digits<T, F: Fn(&T) -> u64>(pass: Pass, from: Span<T>, key: &F) {
    in_teams(pass.segments as usize, move |segment| {
        Counts::scope(move |counts| {
            let elements = piece_of(from, segment * pass.segment as usize, pass.segment as usize);
            count_all(pass, elements, counts, key);
            fiber::barrier();
            for digit in [2 * my_fiber(), 2 * my_fiber() + 1] {
                raw::write(pass.entry(digit, segment), counts.load(digit));
            }
        });
    });
}

#[library]
fn count_all<T, F: Fn(&T) -> u64>(pass: Pass, tile: Span<T>, counts: &Counts, key: &F) {
    keep_inline();
    let (me, length) = (my_fiber() as u32, tile.length as u32);
    let mut done = 0u32;
    while tile.is_aligned() && done + (2 * TEAM * BATCH) as u32 <= length {
        short_round();
        let mut digits = [0u32; 2 * BATCH];
        for offset in 0..2 * BATCH {
            let start = (done + me * BATCH as u32) as usize + offset / BATCH * TEAM * BATCH;
            let element = raw::shared(tile.place(Position::aligned(start, offset % BATCH, BATCH)));
            digits[offset] = pass.digit(key(element)) as u32;
        }
        for offset in 0..2 * BATCH {
            counts.fetch_add(digits[offset] as usize % DIGITS, 1);
        }
        done += (2 * TEAM * BATCH) as u32;
    }
    done += me;
    while done < length {
        short_round();
        counts.fetch_add(pass.digit(key(raw::shared(tile.at(done as usize)))), 1);
        done += TEAM as u32;
    }
}

#[library]
fn add_up_counts(pass: Pass) {
    in_teams(DIGITS, move |digit| {
        let (segments, each) = (pass.segments as usize, (pass.segments as usize).div_ceil(TEAM));
        let row = Span { first: pass.entry(digit, 0), length: segments };
        let share = piece_of(row, segments.min(my_fiber() * each), each);
        let counts = share.part_mut(0, share.length);
        let total: u32 = counts.iter().sum();
        let mut sum = fiber::prefix_sum(total) - total;
        for part in counts.chunks_mut(BATCH) {
            // A load would wait for a store before it.
            let mut batch = [0u32; BATCH];
            for offset in 0..BATCH {
                batch[offset] = part[offset.min(part.len() - 1)];
            }
            for offset in 0..BATCH {
                if offset < part.len() {
                    part[offset] = sum;
                    sum += batch[offset];
                }
            }
        }
        if my_fiber() == TEAM - 1 {
            raw::write(row.at(segments), sum);
        }
    });
}

#[library]
fn move_by_digit<T, F: Fn(&T) -> u64>(pass: Pass, from: Span<T>, to: Span<T>, key: &F) {
    in_teams(pass.segments as usize, move |segment| {
        Counts::scope(move |counts| {
            Order::scope(move |order| move_segment(pass, segment, from, to, counts, order, key));
        });
    });
}

/// Each fiber looks after two neighbouring digits.
#[library]
fn move_segment<T, F: Fn(&T) -> u64>(
    pass: Pass,
    segment: usize,
    from: Span<T>,
    to: Span<T>,
    counts: &Counts,
    order: &Order,
    key: &F,
) {
    keep_inline();
    let (low, high) = (2 * my_fiber() % DIGITS, (2 * my_fiber() + 1) % DIGITS);
    let high_start = fiber::prefix_sum(pass.total(low) + pass.total(high)) - pass.total(high);
    let low_start = high_start - pass.total(low);
    let mut next = (low_start + pass.before(low, segment), high_start + pass.before(high, segment));
    let mut rest = piece_of(from, segment * pass.segment as usize, pass.segment as usize);
    let ends =
        (low_start + pass.before(low, segment + 1), high_start + pass.before(high, segment + 1));
    loop {
        let tile = piece_of(rest, 0, TILE);
        count_all(pass, tile, counts, key);
        if TILE + TEAM * my_fiber() < rest.length {
            prefetch(rest.at(TILE + TEAM * my_fiber()));
        }
        fiber::barrier();
        let sizes = (counts.load(low), counts.load(high));
        let mut end = fiber::prefix_sum(sizes.0 + sizes.1);
        let (start, middle) = (end - sizes.0 - sizes.1, end - sizes.1);
        counts.store(low, start);
        counts.store(high, middle);
        counts.store(DIGITS + low, next.0.wrapping_sub(start));
        counts.store(DIGITS + high, next.1.wrapping_sub(middle));
        let has_room = sizes.0 <= ends.0 - next.0 && sizes.1 <= ends.1 - next.1;
        next = (next.0.wrapping_add(sizes.0), next.1.wrapping_add(sizes.1));
        let filled = place_indices(pass, tile, counts, order, key);
        end = if high == DIGITS - 1 { filled } else { end };
        let is_as_counted = has_room && counts.load(low) == middle && counts.load(high) == end;
        counts.store(low, 0);
        counts.store(high, 0);
        // Fibers that add to one count at once may do so in any order. On an H200 it is their own.
        if fiber::any(has_descent(order, filled) || !is_as_counted) {
            // Otherwise two elements could go to one place. The others then stop at the barrier.
            assert!(is_as_counted, "an element's key changed during a sort");
            put_in_order(order, start as usize, end as usize);
            fiber::barrier();
        }
        write_tile(tile, to, counts, order);
        if rest.length <= TILE {
            break;
        }
        rest = piece_of(rest, TILE, usize::MAX);
    }
}

/// `counts` has the next place for each digit. It fills whole batches, with entries that come last,
/// and gives their number. It starts and ends with a barrier.
#[library]
fn place_indices<T, F: Fn(&T) -> u64>(
    pass: Pass,
    tile: Span<T>,
    counts: &Counts,
    order: &Order,
    key: &F,
) -> u32 {
    keep_inline();
    let (mut filled, last) = (0u32, tile.length as u32 - 1);
    loop {
        short_round();
        fiber::barrier();
        if filled > last {
            return filled;
        }
        // No branch lies between the loads, so they overlap.
        let mut entries = [0u32; BATCH];
        for row in 0..BATCH {
            let index = filled + (row * TEAM + my_fiber()) as u32;
            let digit = pass.digit(key(raw::shared(tile.at(index.min(last) as usize))));
            entries[row] =
                (if index > last { DIGITS - 1 } else { digit } as u32) << INDEX_BITS | index;
        }
        let mut places = [0u32; BATCH];
        for row in 0..BATCH {
            places[row] = counts.fetch_add((entries[row] >> INDEX_BITS) as usize % DIGITS, 1);
        }
        for row in 0..BATCH {
            order.store(places[row] as usize % TILE, entries[row] as u16);
        }
        filled += (BATCH * TEAM) as u32;
    }
}

#[library]
fn has_descent(order: &Order, filled: u32) -> bool {
    let (mut place, mut has_one) = (my_fiber() as u32 + 1, false);
    while place < filled {
        short_round();
        has_one |= order.load((place - 1) as usize % TILE) > order.load(place as usize % TILE);
        place += TEAM as u32;
    }
    has_one
}

/// An insertion sort, as one loop. No entry is more than a batch from its place.
#[library]
fn put_in_order(order: &Order, start: usize, end: usize) {
    let (mut last, mut place) = (start + 1, start + 1);
    while last < end {
        short_round();
        let (before, entry) = (order.load(place.wrapping_sub(1) % TILE), order.load(place % TILE));
        if place > start && before > entry {
            order.store(place % TILE, before);
            place -= 1;
            order.store(place % TILE, entry);
        } else {
            last += 1;
            place = last;
        }
    }
}

#[library]
fn write_tile<T>(tile: Span<T>, to: Span<T>, counts: &Counts, order: &Order) {
    let last = tile.length as u32 - 1;
    let mut first = my_fiber() as u32;
    while first <= last {
        short_round();
        let mut moves: [(u32, ManuallyDrop<T>); 4] = builtin::uninit();
        for row in 0..4 {
            // Past the end of a short tile, the last element is read again.
            let place = (first + (row * TEAM) as u32).min(last);
            let entry = order.load(place as usize % TILE) as u32;
            let target = counts.load(DIGITS + (entry >> INDEX_BITS) as usize).wrapping_add(place);
            let element = raw::read(tile.at(entry as usize % TILE));
            moves[row] = (target, ManuallyDrop::new(element));
        }
        for row in 0..4 {
            if first + (row * TEAM) as u32 <= last {
                raw::write(to.at(moves[row].0 as usize), builtin::read(&*moves[row].1));
            }
        }
        first += 4 * TEAM as u32;
    }
}
