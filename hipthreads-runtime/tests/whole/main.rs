//! Modules that rustc compiles give the host's results. `verification/crates` has those with dependencies.

#![allow(clippy::all, reason = "the tests write things the long or the odd way on purpose")]

#[macro_use]
#[path = "../support/agree.rs"]
mod agree;
#[path = "../support/alone.rs"]
mod alone;
#[path = "../support/panics.rs"]
mod panics;
#[path = "../support/watchdog.rs"]
mod watchdog;

mod computation;
mod heap;
mod loops;
mod recursion;
mod signatures;
mod threads;
