//! Keeps a shadow from repeating the type errors of its function.
//!
//! The shadow words an error differently, so rustc would show both. Instead the body is copied
//! once more, unchanged, into a function that returns a hidden type which is not `Unpin`. rustc
//! merges that copy's errors with the original's, as they are the same. If there are any, the hidden
//! type becomes the error type, which implements every trait, so the other `open` is chosen. That
//! gives an error type too, and rustc reports nothing about what comes out of it.
//!
//! The copy takes a `&()` so that its hidden type has a lifetime. Without any parameter rustc
//! answers from a cache, and then reports the unknown type.

use std::marker::PhantomData;

use super::shadow::any;

/// Opens if `T`, the type that a function's copy returns, is not an error.
pub struct Gate<T>(PhantomData<T>);

impl<T> Gate<T> {
    /// The gate of the function that a closure would call.
    pub fn of(_: impl FnOnce() -> T) -> Self {
        Self(PhantomData)
    }
}

impl<T: Unpin> Gate<T> {
    /// Applies only to a program that does not compile.
    pub fn open<Unknown>(self) -> Unknown {
        any()
    }

    /// The same for a function that moves out of an item, which only a constant allows.
    pub fn item(self) -> SharedStatic {
        SharedStatic
    }
}

/// Gives way to the inherent method where that applies.
pub trait Opens: Sized {
    /// The gate of a function without errors.
    fn open(self) -> Open {
        Open
    }

    /// The same.
    fn item(self) -> Open {
        Open
    }
}

impl<T> Opens for Gate<T> {}

/// Lets values through as they are.
#[derive(Clone, Copy)]
pub struct Open;

impl Open {
    /// The value.
    pub fn pass<T>(self, value: T) -> T {
        value
    }
}

/// A `static` that is not `Copy`.
pub struct SharedStatic;

/// Only [`Open`] implements it.
#[diagnostic::on_unimplemented(
    message = "device code cannot use an atomic or a lock that is a `static`",
    label = "this lives in host memory",
    note = "put it in a `DeviceBox`, and pass the thread a `Ref` from `share()`"
)]
pub trait Constant {}

#[diagnostic::do_not_recommend]
impl Constant for Open {}

/// Says what to do after rustc has refused to move out of a `static`.
pub fn no_static(_: impl Constant) {}
