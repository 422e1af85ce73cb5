//! The parts of `alloc` and of `std::collections`.

/// Gives a type a destructor on the device, which looks for one only where the host has one.
macro_rules! destructor {
    ([$($generics:tt)*] $ty:ty: |$this:ident| $body:block) => {
        impl<$($generics)*> Drop for $ty {
            fn drop(&mut self) {}
        }

        #[library]
        impl<$($generics)*> Drop for $ty {
            fn drop(&mut self) {
                let $this = self;
                $body
            }
        }
    };
}

/// Implements `From`.
macro_rules! conversions {
    ($([$($generics:tt)*] $source:ty => $target:ty: |$value:ident| $convert:expr;)*) => {$(
        #[library]
        impl<$($generics)*> From<$source> for $target {
            fn from($value: $source) -> Self {
                $convert
            }
        }
    )*};
}

pub mod borrows;
pub mod collections;
mod counted;
pub mod cow;
mod dynamic;
mod errors;
pub mod owners;
pub mod pointers;
pub mod raw;
mod ref_cell;
pub mod sharing;
pub mod string;
pub mod vector;
