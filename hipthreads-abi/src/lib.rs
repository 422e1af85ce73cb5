//! What two parts of hipthreads must agree on, declared once.
//!
//! This crate is internal to hipthreads. Nothing in it is covered by a stability promise.

pub mod description;
pub mod error;
pub mod intrinsics;
pub mod records;
pub mod texts;
