//! Everything that becomes device code: the compiler, and the scheduler's C++.
//!
//! `translate` writes the typed `ir`, the `passes` lower it to the flat one, and `emit` prints that
//! as C++. `docs/lowering.md` follows a function all the way.
//!
//! This crate is internal to hipthreads. Nothing in it is covered by a stability promise.

mod emit;
mod generator;
pub mod headers;
pub mod ir;
mod passes;
mod program;
mod translate;

pub use generator::{Generated, Generator};
use hipthreads_describe::{collections, describe};
pub use program::{Message, Program, TranslateError};
pub use translate::{Image, MessageKind};
