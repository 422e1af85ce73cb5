//! What the macros' output tells the compiler: functions, their types, and the table of thread bodies.
//!
//! It is apart from the compiler so that the device library need not wait for that to be built.
//!
//! This crate is internal to hipthreads. Nothing in it is covered by a stability promise.

#[expect(missing_docs, reason = "these do what std's collections do")]
pub mod collections;
pub mod describe;
pub mod registry;
pub mod types;

pub use describe::Callee;
