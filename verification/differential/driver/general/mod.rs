//! Large programs that use most of the language. The borrow checker accepts nearly all of them.

mod expression;
mod pattern;
mod program;
mod scope;
mod statement;
mod types;

pub use program::generate;
