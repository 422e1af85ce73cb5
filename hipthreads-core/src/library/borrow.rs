//! `core::borrow`.

use core::borrow::Borrow;
use std::rc::Rc;
use std::sync::Arc;

use hipthreads_macros::library;

use super::operators::counterpart;
use crate::bridge::DeviceType;

// A bound gives its call, and the macros' `body/imported.rs` does where the trait is imported.
counterpart! {
    #[library(calls = BorrowCalls)]
    pub trait DeviceBorrow<Q: ?Sized>: Borrow<Q> + DeviceType + BorrowCalls<Q> {
        fn borrow(&self) -> &Q;
    }
}

/// A type on which an import of `Borrow` gives the call. A `RefCell` is none, as its own comes first.
pub trait Lends<Q: ?Sized> {
    /// Compiles only if nothing hides the trait's method.
    fn has_no_inherent_borrow() {}
}

#[library]
impl<T: ?Sized> Borrow<T> for T {
    fn borrow(&self) -> &T {
        self
    }
}

macro_rules! lenders {
    ($([$($generics:tt)*] $ty:ty => $borrowed:ty;)*) => {$(
        impl<Q: ?Sized, $($generics)*> Lends<Q> for $ty {}

        #[library]
        impl<$($generics)*> Borrow<$borrowed> for $ty {
            fn borrow(&self) -> &$borrowed {
                let borrowed: &$borrowed = self;
                borrowed
            }
        }
    )*};
}

lenders! {
    [T: ?Sized] &T => T;
    [T: ?Sized] &mut T => T;
    [T, const N: usize] [T; N] => [T];
    [T] Vec<T> => [T];
    [] String => str;
    [T: ?Sized] Box<T> => T;
    [T: ?Sized] Rc<T> => T;
    [T: ?Sized] Arc<T> => T;
}

impl<Q: ?Sized, T> Lends<Q> for [T] {}
impl<Q: ?Sized> Lends<Q> for str {}
impl<Q: ?Sized> Lends<Q> for crate::bridge::scope::Asker {}
