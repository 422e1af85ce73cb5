//! What the macros' output names, and the device's `core`.
//!
//! It knows nothing of drivers or of the scheduler. `docs/architecture.md` explains twins, shadows
//! and facts.
//!
//! This crate is internal to hipthreads. Nothing in it is covered by a stability promise.

// The macros name this crate as users name the runtime.
extern crate self as hipthreads;

#[doc(hidden)]
#[path = "private.rs"]
pub mod __private;
pub mod bridge;
pub mod library;
mod readers;
