//! A radix sort, from the lowest digit up.
//!
//! In each pass, teams count the digits in each *segment* of the elements. A scan of those counts
//! says where each segment's elements of each digit go, and the teams then move them there.

use hipthreads_core::library::builtin;
use hipthreads_macros::{intrinsic, library};

use super::Sides;
use crate::par::grid::{TEAM, in_teams, my_fiber, teams_at_once};
use crate::par::raw::{self, Position, Span};
use crate::par::scan::add_up_in_place;
use crate::thread::fiber::{self, TeamMemory};

const DIGITS: usize = 256;
/// How many neighbouring elements a fiber counts at a time.
const RUN: usize = 8;

#[intrinsic]
fn prefetch_line(address: u64);

#[library(no_capture)]
#[derive(Clone, Copy)]
struct Pass {
    /// For each digit and then each segment, how many elements it has. After the scan, where they end.
    table: Span<u32>,
    /// In elements.
    segment: usize,
    segments: usize,
    teams: usize,
    shift: u32,
    mask: u32,
}

#[library]
impl Pass {
    fn digit(self, key: u64) -> usize {
        (key.wrapping_shr(self.shift) as u32 & self.mask & (DIGITS as u32 - 1)) as usize
    }

    /// Where the elements of an entry of the table start.
    fn start(self, entry: usize) -> u32 {
        if entry == 0 { 0 } else { raw::read(self.table.at(entry - 1)) }
    }
}

/// Sorts by the low `bits` of a key.
#[library]
pub fn radix_sort<T, F: Fn(&T) -> u64>(slice: &mut [T], bits: u32, key: F) {
    let segment = slice.len().div_ceil(teams_at_once()).next_multiple_of(TEAM * RUN).min(4096);
    radix_tuned(slice, bits, key, 8, segment, teams_at_once(), 7);
}

#[library]
pub fn radix_tuned<T, F: Fn(&T) -> u64>(
    slice: &mut [T],
    bits: u32,
    key: F,
    step: u32,
    segment: usize,
    teams: usize,
    parts: u32,
) {
    let length = slice.len();
    assert!(length <= u32::MAX as usize, "a sort by integers takes at most `u32::MAX` elements");
    let segments = length.div_ceil(segment);
    let (mut sides, mut room) =
        (Sides::<T>::of(slice), Vec::<u32>::with_capacity(segments << step));
    let (table, key) = (Span::<u32>::of_room(&mut room, segments << step), &key);
    for shift in (0..bits).step_by(step as usize) {
        let pass = Pass {
            table,
            segment,
            segments,
            teams: segments.min(teams),
            shift,
            mask: (1 << step) - 1,
        };
        if parts & 1 != 0 {
            count_digits(pass, sides.from, key);
        }
        if parts & 2 != 0 {
            add_up_in_place(table);
        }
        let first = pass.digit(key(raw::shared(sides.from.first))) * segments;
        if parts & 4 != 0 && ((pass.start(first + segments) - pass.start(first)) as usize) < length
        {
            move_by_digit(pass, sides.from, sides.to, key);
            sides.turn();
        }
    }
}

#[library]
fn count_digits<T, F: Fn(&T) -> u64>(pass: Pass, from: Span<T>, key: &F) {
    in_teams(pass.teams, move |team| {
        TeamMemory::<u32, DIGITS>::scope(move |counts| {
            let (me, mut segment) = (my_fiber(), team);
            while segment < pass.segments {
                let end = from.length.min((segment + 1) * pass.segment);
                let mut start = segment * pass.segment + me * RUN;
                while start < end {
                    if from.is_aligned() && builtin::size_of::<T>() % 2 == 0 && start + RUN <= end {
                        let mut digits = [0u32; RUN];
                        for offset in 0..RUN {
                            let element = raw::shared(from.place(Position::aligned(start, offset)));
                            digits[offset] = pass.digit(key(element)) as u32;
                        }
                        for offset in 0..RUN {
                            counts.fetch_add(digits[offset] as usize, 1);
                        }
                    } else {
                        for index in start..end.min(start + RUN) {
                            counts.fetch_add(pass.digit(key(raw::shared(from.at(index)))), 1);
                        }
                    }
                    start += TEAM * RUN;
                }
                fiber::barrier();
                for round in 0..DIGITS / TEAM {
                    let digit = round * TEAM + me;
                    if digit <= pass.mask as usize {
                        raw::write(
                            pass.table.at(digit * pass.segments + segment),
                            counts.load(digit),
                        );
                        counts.store(digit, 0);
                    }
                }
                fiber::barrier();
                segment += pass.teams;
            }
        });
    });
}

#[library]
fn move_by_digit<T, F: Fn(&T) -> u64>(pass: Pass, from: Span<T>, to: Span<T>, key: &F) {
    in_teams(pass.teams, move |team| {
        // For each digit, where its next element goes, and then a bit for each fiber that has one.
        TeamMemory::<u32, { 2 * DIGITS }>::scope(move |memory| {
            let (me, mut segment) = (my_fiber(), team);
            let bit = 1u32.wrapping_shl(me as u32);
            while segment < pass.segments {
                let end = from.length.min((segment + 1) * pass.segment);
                let mut row = segment * pass.segment;
                for round in 0..DIGITS / TEAM {
                    let digit = round * TEAM + me;
                    if digit <= pass.mask as usize {
                        memory.store(digit, pass.start(digit * pass.segments + segment));
                    }
                }
                while row < end {
                    if row % 512 == 0 && row + 512 + 16 * me < end {
                        prefetch_line(builtin::cast(from.at(row + 512 + 16 * me)));
                    }
                    let (index, mut digit) = (row + me, 0);
                    let mut element: std::mem::ManuallyDrop<T> = builtin::uninit();
                    if index < end {
                        digit = pass.digit(key(raw::shared(from.at(index))));
                        element = std::mem::ManuallyDrop::new(raw::read(from.at(index)));
                        memory.fetch_add(DIGITS + digit, bit);
                    }
                    fiber::barrier();
                    let (peers, first) = (memory.load(DIGITS + digit), memory.load(digit));
                    fiber::barrier();
                    if index < end {
                        let place = first.wrapping_add((peers & bit.wrapping_sub(1)).count_ones());
                        if peers ^ bit < bit {
                            memory.store(digit, place.wrapping_add(1));
                            memory.fetch_add(DIGITS + digit, peers.wrapping_neg());
                        }
                        if (place as usize) < to.length {
                            raw::write(
                                to.at(place as usize),
                                std::mem::ManuallyDrop::into_inner(element),
                            );
                        }
                    }
                    row += TEAM;
                }
                fiber::barrier();
                let mut is_as_counted = true;
                for round in 0..DIGITS / TEAM {
                    let digit = round * TEAM + me;
                    if digit <= pass.mask as usize {
                        is_as_counted &= memory.load(digit)
                            == raw::read(pass.table.at(digit * pass.segments + segment));
                    }
                }
                assert!(is_as_counted, "an element's key changed during a sort");
                segment += pass.teams;
            }
        });
    });
}
