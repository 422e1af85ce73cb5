//! Lets a shadow ask whether `Hash` or `Borrow` is in scope. The macros' `body/imported.rs` says why.

use std::ops::Deref;

/// Has a method by a trait if that is in scope, and otherwise by way of [`Nobody`].
#[derive(Hash)]
pub struct Asker;

/// Gives a byte, which none of the traits' methods does.
pub struct Nobody;

#[expect(non_snake_case, reason = "stand-ins")]
impl Nobody {
    pub fn hash<H>(&self, _: H) -> u8 {
        0
    }

    pub fn borrow(&self) -> u8 {
        0
    }

    pub fn hash__in_scope(&self) -> u8 {
        0
    }

    pub fn borrow__in_scope(&self) -> u8 {
        0
    }
}

impl Deref for Asker {
    type Target = Nobody;

    fn deref(&self) -> &Nobody {
        &Nobody
    }
}

/// Whether the closure calls a trait's method on [`Asker`].
pub const fn is_answered<R>(_: &impl FnOnce() -> R) -> bool {
    size_of::<R>() != 1
}

/// The answer, as a type.
pub struct InScope<const ANSWER: bool>;

/// Only a yes implements it.
pub trait Holds {}

impl Holds for InScope<true> {}
