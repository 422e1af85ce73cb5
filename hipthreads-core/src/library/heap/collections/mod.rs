//! `std::collections`.
//!
//! Both kinds of map keep their pairs in a `Vec`, with no gaps, beside an index of positions in it.
//! So one text gives both their methods, and an index grows or is balanced by code that is not generic.

mod binary_heap;
mod btree;
mod chains;
mod deque;
mod hashed;
mod host;
mod iterators;
mod maps;
mod sets;
mod tree;

use hipthreads_macros::intrinsic;

use crate::library::hash::key_traits as real;

/// The traits that hold the twins of their methods.
pub mod methods {
    pub use super::binary_heap::{BinaryHeapMethods as _, PeekMutMethods as _};
    pub use super::btree::map::{
        EntryMethods as _, MapMethods as _, OccupiedMethods as _, OrderedMapMethods as _,
        VacantMethods as _,
    };
    pub use super::btree::set::{OrderedSetMethods as _, SetMethods as _};
    pub use super::deque::DequeMethods as _;
    pub use super::hashed::map::{
        EntryMethods as _, MapMethods as _, NewMethods as _, OccupiedMethods as _,
        TableMethods as _, VacantMethods as _,
    };
    pub use super::hashed::set::{NewMethods as _, SetMethods as _, TableMethods as _};
}

/// In an index, the position of no pair.
const NONE: u32 = u32::MAX;

/// The most pairs that a map holds.
const MOST_PAIRS: usize = 1 << 31;

#[intrinsic]
fn keep_apart();

/// Comes before a loop that takes a few dozen rounds at most, and so need not pause.
#[intrinsic]
fn short_loop();

/// Comes in each round of such a loop.
#[intrinsic]
fn short_round();
