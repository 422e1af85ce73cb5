//! The parts of `alloc` and of `std::collections`.

mod counted;
mod dynamic;
pub mod owners;
pub mod raw;
mod ref_cell;
mod vector;
