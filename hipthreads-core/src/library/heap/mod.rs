//! The parts of `alloc` and of `std::collections`.

mod counted;
mod dynamic;
pub(crate) mod owners;
pub mod raw;
mod ref_cell;
mod vector;
