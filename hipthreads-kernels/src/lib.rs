//! Everything that becomes device code: the compiler, and the scheduler's C++.
//!
//! `translate` writes the typed `ir`, the `passes` lower it to the flat one, and `emit` prints that
//! as C++. `docs/lowering.md` follows a function all the way.
//!
//! This crate is internal to hipthreads. Nothing in it is covered by a stability promise.

mod collections;
pub mod describe;
mod emit;
mod generator;
pub mod headers;
pub mod ir;
mod passes;
mod program;
pub mod registry;
mod translate;

pub use describe::Callee;
pub use generator::{Generated, Generator};
pub use ir::types;
pub use program::{Message, Program, TranslateError};
pub use translate::MessageKind;
