//! What a shadow checks the name of a macro with.

/// The macros that device code reads as these. A glob of them is ambiguous with any other.
pub mod macros_that_device_code_understands {
    pub use std::{
        assert, assert_eq, assert_ne, debug_assert, debug_assert_eq, debug_assert_ne, eprint,
        eprintln, format, matches, print, println, todo, unimplemented, unreachable, vec, write,
        writeln,
    };

    pub use hipthreads_macros::task;
}

/// A shadow implements it in the message of an assertion, which any that it knows would expand.
#[diagnostic::on_unimplemented(
    message = "this macro is neither `std`'s nor that of `pretty_assertions`",
    label = "device code cannot use it",
    note = "rename it, or write `std::` before this name"
)]
pub trait KnownAssertion {}

/// Reports one that has not.
pub fn known_assertion(_: impl KnownAssertion) {}
