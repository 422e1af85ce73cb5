//! The rules of the Rust Reference for destructors, closures, patterns and expressions. Each case
//! runs on the host, as the oracle, and as a thread, and again with each destructor panicking.

#![allow(warnings, clippy::all, reason = "the cases write things the odd way on purpose")]

mod captures;
mod events;
mod instantiation;
mod locks;
mod partial_moves;
mod promotion;
mod temporaries;
#[path = "../support/watchdog.rs"]
mod watchdog;
