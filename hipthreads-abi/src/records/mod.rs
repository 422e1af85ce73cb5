//! The records and constants that the host, device Rust and the scheduler's C++ share.
//!
//! Each is declared here once. [`cpp`] prints them for the scheduler, with an assertion for every
//! size and offset. Of a record whose fields only the kernel uses, just the size is here, and the
//! header that declares it asserts that. `docs/scheduler.md` explains what they are for.

// A name that says it all gets no comment.
#![allow(missing_docs)]

#[macro_use]
mod declare;

pub mod arena;
pub mod atomics;
pub mod collectives;
pub mod commands;
mod field;
pub mod grid_barrier;
pub mod grid_loop;
pub mod host_page;
pub mod messages;
mod print;
pub mod root;
pub mod threads;
pub mod trace;

pub use field::{CacheLine, Field};

/// The C++ side. It needs only the integer types of `prelude.h`.
pub fn cpp() -> String {
    // Each comes after those that it uses.
    let tables = [
        &atomics::TABLE,
        &collectives::TABLE,
        &threads::TABLE,
        &arena::TABLE,
        &commands::TABLE,
        &messages::TABLE,
        &host_page::TABLE,
        &trace::TABLE,
        &root::TABLE,
        &grid_barrier::TABLE,
        &grid_loop::TABLE,
    ];
    tables.map(print::Table::to_string).concat()
}
