//! A prefix scan in one pass, whose grouping depends only on the number of items.
//!
//! Teams take *tiles* in order. Each publishes its tile's total, and the last of 32 tiles also that of
//! all 32, and so on upwards. What comes before a tile is then at most 31 totals on each level, which
//! its fibers read at once. No total waits for a prefix, so there is no chain from tile to tile.

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{self, AtomicU64};

use hipthreads_core::library::builtin;
use hipthreads_macros::{intrinsic, library};

use super::grid::{TEAM, in_teams, my_fiber, teams_at_once};
use super::raw::{self, Position, Span};
use super::reduce::{across_team, in_pairs};
use super::slices::iterate;
use super::slots::{Slots, words_of};
use super::traits::ParallelIterator;
use crate::thread::{fiber, this_thread};

/// How many neighbouring items a fiber has of a tile.
const RUN: usize = 16;
/// How often a team looks for totals before it yields.
const PATIENCE: u32 = 64;
/// The words of a board that come before the totals. The ticket has a cache line to itself.
const TICKET: usize = 0;
const HAS_FAILED: usize = 16;
const TOTALS: usize = 32;

#[intrinsic]
fn glance(at: *mut u64) -> u64;

#[intrinsic]
fn draw_ticket(at: *mut u64) -> u64;

/// Where teams publish totals. Each word has 32 bits of one, below a bit that says so. A number
/// then needs no fence.
#[library(no_capture)]
#[derive(Clone, Copy)]
struct Board {
    first: *mut u64,
}

/// A value that can be read and written up to the end of its last 32 bits.
#[library(no_capture)]
struct InParts<T> {
    value: T,
    _end: u32,
}

#[library]
fn parts_of<T>() -> usize {
    builtin::size_of::<T>().div_ceil(4).max(1)
}

/// Whether a value may lead to memory that its maker has written.
#[library]
fn may_point<T>() -> bool {
    builtin::size_of::<T>() >= 8 && !builtin::is_integer::<T>()
}

#[library]
impl Board {
    fn word(self, index: usize) -> *mut u64 {
        builtin::offset(self.first, index)
    }

    fn set(self, index: usize, word: u64) {
        let place: &AtomicU64 = raw::shared(builtin::cast(self.word(index)));
        place.store(word, Relaxed);
    }

    fn publish<T>(self, node: usize, value: T) {
        if may_point::<T>() {
            atomic::fence(Release);
        }
        let whole = InParts { value, _end: 0 };
        let parts: *mut u32 = builtin::cast(builtin::address_of(&whole));
        for part in 0..parts_of::<T>() {
            let bits = builtin::read(builtin::offset(parts, part));
            self.set(TOTALS + node * parts_of::<T>() + part, 1 << 32 | bits as u64);
        }
    }

    /// The whole team waits until each fiber that `wants` one has its total. `None` if the scan has failed.
    fn wait<T: Copy>(self, node: usize, wants: bool, otherwise: T) -> Option<T> {
        let (whole, mut looks) = (InParts { value: otherwise, _end: 0 }, 0u32);
        let parts: *mut u32 = builtin::cast(builtin::address_of(&whole));
        loop {
            let mut is_missing = false;
            if wants {
                for part in 0..parts_of::<T>() {
                    let word = glance(self.word(TOTALS + node * parts_of::<T>() + part));
                    builtin::write(builtin::offset(parts, part), word as u32);
                    is_missing |= word >> 32 == 0;
                }
            }
            looks = looks.wrapping_add(1);
            let rests = looks % PATIENCE == 0;
            if !fiber::any(is_missing) {
                break;
            }
            if rests {
                if glance(self.word(HAS_FAILED)) != 0 {
                    return None;
                }
                this_thread::yield_now();
            }
        }
        if may_point::<T>() {
            atomic::fence(Acquire);
        }
        Some(whole.value)
    }
}

/// Tells those who wait for a fiber's totals that they will never come, unless it is forgotten.
#[library(no_capture)]
struct Failure(Board);

#[library]
impl Drop for Failure {
    #[host]
    fn drop(&mut self) {}

    fn drop(&mut self) {
        self.0.set(HAS_FAILED, 1);
    }
}

/// Writes the scan of an exact chain. `output` may be what the chain reads.
pub fn scan_chain<I, ID, F>(chain: I, output: Span<I::Item>, identity: ID, combine: F)
where
    I: ParallelIterator<Item: Copy>,
    ID: Fn() -> I::Item,
    F: Fn(I::Item, I::Item) -> I::Item,
{
    // For each level, the totals since the last multiple of 32.
    let mut levels: Vec<Vec<I::Item>> = Vec::new();
    for start in (0..output.length).step_by(TEAM * RUN) {
        let item = |index| {
            if index < output.length { chain.__item(Position::of(index)) } else { identity() }
        };
        let items: Vec<_> = (start..start + TEAM * RUN).map(item).collect();
        let total_of =
            |run: &[I::Item]| run[1..].iter().fold(run[0], |total, item| combine(total, *item));
        let mut totals: Vec<_> = items.chunks(RUN).map(total_of).collect();
        for distance in (0..TEAM.ilog2()).map(|power| 1 << power) {
            for me in (distance..TEAM).rev() {
                totals[me] = combine(totals[me - distance], totals[me]);
            }
        }

        let (mut prefix, mut own) = (identity(), Some(totals[TEAM - 1]));
        for level in &mut levels {
            let sum = (!level.is_empty()).then(|| in_pairs(level.clone(), &identity, &combine));
            prefix = sum.map_or(prefix, |sum| combine(sum, prefix));
            level.extend(own);
            own = own.zip(sum).filter(|_| level.len() == TEAM).map(|(own, sum)| combine(sum, own));
            level.truncate(level.len() % TEAM);
        }
        levels.extend(own.map(|own| vec![own]));

        for (me, run) in items.chunks(RUN).enumerate() {
            let mut running = if me == 0 { prefix } else { combine(prefix, totals[me - 1]) };
            for (index, item) in (start + me * RUN..output.length).zip(run) {
                running = combine(running, *item);
                raw::write(output.at(index), running);
            }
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
    scan_tuned::<I, ID, F, RUN>(chain, output, identity, combine, teams_at_once());
}

#[library]
pub fn scan_tuned<I, ID, F, const RUN: usize>(
    chain: I,
    output: Span<I::Item>,
    identity: ID,
    combine: F,
    teams: usize,
) where
    I: ParallelIterator<Item: Copy>,
    ID: Fn() -> I::Item,
    F: Fn(I::Item, I::Item) -> I::Item,
{
    let tiles = output.length.div_ceil(TEAM * RUN);
    // Each level may be rounded up, and there are at most 12.
    let nodes = tiles + tiles / (TEAM - 1) + 12;
    let mut words = words_of(0, TOTALS + nodes * parts_of::<I::Item>());
    let board = Board { first: Span::<u64>::of_mut(&mut words).first };
    let is_wide = chain.__is_aligned() && output.is_aligned();
    in_teams(tiles.min(teams), move |_team| {
        let (me, failure) = (my_fiber(), Failure(board));
        loop {
            let ticket = if me == 0 { draw_ticket(board.word(TICKET)) } else { 0 };
            let tile = fiber::exchange(ticket, 0) as usize;
            if tile >= tiles {
                return builtin::forget(failure);
            }
            let start = (tile * TEAM + me) * RUN;
            let is_whole = is_wide && tile + 1 < tiles;
            let mut items = [identity(); RUN];
            if is_whole {
                for offset in 0..RUN {
                    items[offset] = chain.__item(Position::aligned(start, offset));
                }
            } else {
                for offset in 0..RUN {
                    if start + offset < output.length {
                        items[offset] = chain.__item(Position::of(start + offset));
                    }
                }
            }
            let mut total = items[0];
            for offset in 1..RUN {
                total = combine(total, items[offset]);
            }
            let earlier = before_in_team(total, &combine);
            let Some(prefix) = look_back(board, tile, tiles, earlier, &identity, &combine) else {
                return;
            };
            let mut running = if me == 0 { prefix } else { combine(prefix, earlier) };
            if is_whole {
                for offset in 0..RUN {
                    running = combine(running, items[offset]);
                    items[offset] = running;
                }
                for offset in 0..RUN {
                    raw::write(output.place(Position::aligned(start, offset)), items[offset]);
                }
            } else {
                for offset in 0..RUN {
                    if start + offset < output.length {
                        running = combine(running, items[offset]);
                        raw::write(output.at(start + offset), running);
                    }
                }
            }
        }
    });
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

/// Publishes a tile's total, which fiber 0 has, and combines the tiles before it. `None` if the scan has failed.
#[library]
fn look_back<T: Copy, ID: Fn() -> T, F: Fn(T, T) -> T>(
    board: Board,
    tile: usize,
    tiles: usize,
    mut own: T,
    identity: &ID,
    combine: &F,
) -> Option<T> {
    let (me, mut prefix) = (my_fiber(), identity());
    let (mut node, mut nodes, mut level, mut publishes) = (tile, tiles, 0usize, me == 0);
    loop {
        if publishes {
            board.publish(level + node, own);
        }
        if node == 0 {
            return Some(fiber::exchange(prefix, 0));
        }
        let earlier = node % TEAM;
        publishes &= earlier == TEAM - 1;
        if earlier > 0 {
            let total = board.wait(level + node - earlier + me, me < earlier, identity())?;
            let sum = across_team(total, identity, combine);
            if me == 0 {
                prefix = combine(sum, prefix);
            }
            if publishes {
                own = combine(sum, own);
            }
        }
        level += nodes;
        (node, nodes) = (node / TEAM, nodes.div_ceil(TEAM));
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
pub fn add_up_in_place<T: Copy + Default + Send + Sync>(counts: Span<T>) {
    let chain = iterate::<T>(counts).copied();
    scan_chain(chain, counts, || T::default(), |left, right| builtin::wrapping_add(left, right));
}
