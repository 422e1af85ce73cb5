//! Everything that becomes device code: the IR, its passes, the C++ emitter and the scheduler.
//!
//! This crate is internal to hipthreads. Nothing in it is covered by a stability promise.

mod bit_set;
pub mod describe;
pub mod emit;
pub mod headers;
pub mod ir;
mod passes;

mod program;
mod translate;
pub mod types;

pub use describe::Callee;
pub use program::{Message, MessageKind, Program, TranslateError};
