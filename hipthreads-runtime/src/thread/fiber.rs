//! Collectives: what the fibers of a [wide](crate::Task::width) thread do together.
//!
//! Each waits until every fiber of the thread has called the same one. Writes made before it are
//! seen by all after it. It panics if a fiber has ended or calls another collective, as it could
//! then never complete. One on a value of another type counts as another. On the host, and in a
//! thread of width 1, there is just the one fiber.
//!
//! ```
//! use hipthreads::{fiber, prelude::*};
//!
//! #[device_thread]
//! fn add_ids() -> u32 {
//!     fiber::sum(this_thread::fiber_id())
//! }
//!
//! assert_eq!(add_ids::task().width(32).run()?, 496);
//! # Ok::<(), hipthreads::Error>(())
//! ```

use hipthreads_abi::records::collectives::{
    self, BALLOT, BARRIER, COMBINE_SHIFT, FLOAT_32, FLOAT_64, GRID_BARRIER, LAST_BARRIER,
    MEMORY_BARRIER, SCAN, SHUFFLE, SIGNED, SOURCE_SHIFT, TYPE_SHIFT, UNSIGNED,
};
use hipthreads_core::bridge::Capture;
use hipthreads_core::library::builtin;
use hipthreads_macros::library;

pub use super::team_memory::TeamMemory;
use super::this_thread::{fiber_id, width};
use crate::intrinsics::{self, place};

const SUM: u32 = SCAN | collectives::SUM << COMBINE_SHIFT;
const MINIMUM: u32 = SCAN | collectives::MINIMUM << COMBINE_SHIFT;
const MAXIMUM: u32 = SCAN | collectives::MAXIMUM << COMBINE_SHIFT;

mod sealed {
    /// The host's side of the updates of team memory.
    pub trait Arithmetic {
        /// `how` is a `Combine` of the kernel's.
        fn combine(self, other: Self, how: u32) -> Self;
    }

    /// A number as the kernel carries it between lanes.
    #[hipthreads_macros::library(both)]
    pub trait Word: Copy {
        /// How the kernel combines it.
        const CLASS: u32;

        fn into_word(self) -> u64;
        fn from_word(word: u64) -> Self;
    }
}
use sealed::{Arithmetic, Word};

/// What fibers can add and compare: the integers of at most 64 bits, `f32` and `f64`.
pub trait Value: Word + Arithmetic + Capture + 'static {}

fn extreme<T: PartialOrd>(old: T, new: T, how: u32) -> T {
    let is_better = if how == collectives::MINIMUM { new < old } else { new > old };
    if is_better { new } else { old }
}

macro_rules! integers {
    ($class:ident: $($ty:ty)*) => {$(
        impl Value for $ty {}

        impl Arithmetic for $ty {
            fn combine(self, other: $ty, how: u32) -> $ty {
                if how == collectives::SUM { self.wrapping_add(other) } else { extreme(self, other, how) }
            }
        }

        #[library(both)]
        impl Word for $ty {
            const CLASS: u32 = $class;

            fn into_word(self) -> u64 {
                self as u64
            }

            fn from_word(word: u64) -> $ty {
                word as $ty
            }
        }
    )*};
}

integers!(UNSIGNED: u8 u16 u32 u64 usize);
integers!(SIGNED: i8 i16 i32 i64 isize);

macro_rules! floats {
    ($($class:ident: $ty:ident $bits:ty;)*) => {$(
        impl Value for $ty {}

        impl Arithmetic for $ty {
            fn combine(self, other: $ty, how: u32) -> $ty {
                match how {
                    collectives::SUM => self + other,
                    _ if self.is_nan() => other,
                    _ => extreme(self, other, how),
                }
            }
        }

        #[library]
        impl Word for $ty {
            const CLASS: u32 = $class;

            #[host]
            fn into_word(self) -> u64 {
                self.to_bits().into()
            }

            fn into_word(self) -> u64 {
                builtin::transmute::<$ty, $bits>(self) as u64
            }

            #[host]
            fn from_word(word: u64) -> $ty {
                $ty::from_bits(word as $bits)
            }

            fn from_word(word: u64) -> $ty {
                builtin::transmute(word as $bits)
            }
        }
    )*};
}

floats! {
    FLOAT_32: f32 u32;
    FLOAT_64: f64 u64;
}

/// What a fiber brings to a collective.
#[library(no_capture)]
struct Share {
    word: u64,
    /// How much of it matters.
    bytes: u32,
    /// The fiber whose result it wants.
    source: u32,
    /// Every fiber wants that of the last.
    is_total: bool,
}

#[library(both)]
impl Share {
    fn vote(vote: bool) -> Share {
        Share { word: vote as u64, bytes: 1, source: 0, is_total: false }
    }
}

/// With one fiber, every collective gives back what it is given.
fn meet(_operation: u32, share: Share) -> u64 {
    share.word
}

#[library]
fn meet(operation: u32, share: Share) -> u64 {
    let Share { word, bytes, source, is_total } = share;
    if intrinsics::is_in_step(operation, is_total) {
        return intrinsics::do_in_step(operation, source, word, bytes, is_total);
    }
    meet_out_of_step(operation | (source << SOURCE_SHIFT), word)
}

/// This must follow when `is_in_step` fails, as that may be for a look at the clock.
#[library]
fn meet_out_of_step(operation: u32, word: u64) -> u64 {
    if intrinsics::try_collective(operation, word) {
        return intrinsics::result_in_place();
    }
    meet_in_scheduler(operation, word)
}

#[library]
fn meet_in_scheduler(operation: u32, word: u64) -> u64 {
    intrinsics::prepare_collective(operation, word, place());
    builtin::suspend();
    if width() == 1 {
        return word;
    }
    if intrinsics::collective_broken() {
        panic!(
            "a fiber collective cannot complete: another fiber has ended or is at a different one"
        );
    }
    intrinsics::collective_result()
}

/// Waits until every fiber has nothing left to run, and panics if one has failed.
#[library]
pub(super) fn end_together() {
    meet(LAST_BARRIER, Share::vote(false));
}

/// Waits until no fiber uses the newest team memory any more.
#[library]
pub(super) fn end_memory() {
    meet(MEMORY_BARRIER, Share::vote(false));
}

/// Waits until every fiber is at a `GridBarrier`.
#[library]
pub(crate) fn meet_at_grid_barrier() {
    meet(GRID_BARRIER, Share::vote(false));
}

/// The same, but it always suspends, which gives the wave's other work a turn.
#[library]
pub(crate) fn give_way_at_grid_barrier() {
    meet_in_scheduler(GRID_BARRIER, 0);
}

/// Applies a scan to all fibers' values, and reads what that leaves in the last fiber or in this one.
#[library(both)]
fn combined<T: Value>(scan: u32, value: T, is_total: bool) -> T {
    let source = if is_total { width().wrapping_sub(1) } else { fiber_id() };
    let share = Share { word: value.into_word(), bytes: size_of::<T>() as u32, source, is_total };
    T::from_word(meet(scan | (T::CLASS << TYPE_SHIFT), share))
}

/// A value that is aligned to a word, and can be read up to the end of its last.
#[library(no_capture)]
struct InWords<T> {
    value: T,
    _end: u64,
}

pub(crate) fn exchange<T>(value: T, _source: u32) -> T {
    value
}

/// The value of fiber `source`. The type is part of the operation, so that no fiber can take
/// another's bytes for a type that they are not.
#[library]
pub(crate) fn exchange<T>(value: T, source: u32) -> T {
    let ty = builtin::type_number::<InWords<T>>();
    assert!(ty < 1 << (SOURCE_SHIFT - TYPE_SHIFT), "the program has too many types for a shuffle");
    let operation = SHUFFLE | (ty << TYPE_SHIFT);
    let bytes = builtin::size_of::<T>().min(8) as u32;
    let whole = InWords { value, _end: 0 };
    let words: *mut u64 = builtin::cast(builtin::address_of(&whole));
    let mut index = 0;
    loop {
        let word = builtin::offset(words, index);
        let share = Share { word: builtin::read(word), bytes, source, is_total: false };
        builtin::write(word, meet(operation, share));
        index += 1;
        if 8 * index >= builtin::size_of::<T>() {
            return whole.value;
        }
    }
}

/// Waits for every fiber.
#[library(both)]
pub fn barrier() {
    meet(BARRIER, Share::vote(false));
}

/// A mask whose bit `i` is the vote of fiber `i`.
#[library(both)]
pub fn ballot(vote: bool) -> u64 {
    meet(BALLOT, Share::vote(vote))
}

/// Whether any fiber votes `true`.
#[library(both)]
pub fn any(vote: bool) -> bool {
    ballot(vote) != 0
}

/// Whether every fiber votes `true`.
#[library(both)]
pub fn all(vote: bool) -> bool {
    ballot(!vote) == 0
}

/// The value of fiber `source`, which each fiber chooses for itself.
///
/// It cannot hold a borrowed view, as the fiber that owns the memory could free it.
///
/// # Panics
/// If there is no such fiber.
#[library(both)]
pub fn shuffle<T: Capture + Copy + 'static>(value: T, source: u32) -> T {
    assert!(source < width(), "there is no fiber {} in a thread of width {}", source, width());
    exchange(value, source)
}

/// The value of fiber `source`: a [`shuffle`] in which all name the same fiber.
#[library(both)]
pub fn broadcast<T: Capture + Copy + 'static>(value: T, source: u32) -> T {
    shuffle(value, source)
}

/// The sum of all values. Integers wrap, and floats are added as a tree.
#[library(both)]
pub fn sum<T: Value>(value: T) -> T {
    combined(SUM, value, true)
}

/// The [`sum`] of each of several values. A GPU adds floats much faster so than one after another.
pub fn sums<T: Value, const N: usize>(values: [T; N]) -> [T; N] {
    values
}

#[library]
pub fn sums<T: Value, const N: usize>(values: [T; N]) -> [T; N] {
    let operation = SUM | (T::CLASS << TYPE_SHIFT);
    if N > 0 && intrinsics::is_in_step(operation, true) {
        let sums = values;
        intrinsics::sum_in_step::<T, N>(operation, builtin::cast(builtin::address_of(&sums)));
        return sums;
    }
    let (mut sums, last) = (values, width().wrapping_sub(1) << SOURCE_SHIFT);
    for index in 0..N {
        sums[index] = T::from_word(meet_out_of_step(operation | last, sums[index].into_word()));
    }
    sums
}

/// The [`sum`] of the values of this fiber and those before it.
#[library(both)]
pub fn prefix_sum<T: Value>(value: T) -> T {
    combined(SUM, value, false)
}

/// The least value. A NaN is ignored, unless all are.
#[library(both)]
pub fn min<T: Value>(value: T) -> T {
    combined(MINIMUM, value, true)
}

/// The greatest value. A NaN is ignored, unless all are.
#[library(both)]
pub fn max<T: Value>(value: T) -> T {
    combined(MAXIMUM, value, true)
}

/// Combines, in order, the values of this fiber and those before it. `combine` must be associative.
#[library(both)]
pub fn scan<T: Capture + Copy + 'static, F: Fn(T, T) -> T>(mut value: T, combine: F) -> T {
    let mut distance = 1;
    while distance < width() {
        let has_earlier = fiber_id() >= distance;
        let earlier = exchange(value, if has_earlier { fiber_id() - distance } else { 0 });
        if has_earlier {
            value = combine(earlier, value);
        }
        distance *= 2;
    }
    value
}

/// Combines all values in order, and gives every fiber the result. `combine` must be associative.
#[library(both)]
pub fn reduce<T: Capture + Copy + 'static, F: Fn(T, T) -> T>(value: T, combine: F) -> T {
    exchange(scan(value, combine), width() - 1)
}
