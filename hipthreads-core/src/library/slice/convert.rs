//! Conversions between slices, arrays and `str`.

use core::array::TryFromSliceError;

use hipthreads_macros::library;

use crate::library::builtin::uninit;

macro_rules! borrowed_as_slices {
    ($([$($generics:tt)*] $source:ty;)*) => {$(
        #[library]
        impl<$($generics)*> AsRef<[T]> for $source {
            fn as_ref(&self) -> &[T] {
                self
            }
        }

        #[library]
        impl<$($generics)*> AsMut<[T]> for $source {
            fn as_mut(&mut self) -> &mut [T] {
                self
            }
        }
    )*};
}

borrowed_as_slices! {
    [T] [T];
    [T, const N: usize] [T; N];
}

#[library]
impl AsRef<[u8]> for str {
    fn as_ref(&self) -> &[u8] {
        self.as_bytes()
    }
}

#[library]
impl AsRef<str> for str {
    fn as_ref(&self) -> &str {
        self
    }
}

macro_rules! into_arrays {
    ($([$($bound:ident)?] $source:ty => $array:ty, |$slice:ident| $first:expr;)*) => {$(
        #[library]
        impl<'a, T $(: $bound)?, const N: usize> TryFrom<$source> for $array {
            fn try_from($slice: $source) -> Result<Self, TryFromSliceError> {
                // The error has no bytes.
                if $slice.len() == N { $first.ok_or(uninit()) } else { Err(uninit()) }
            }
        }
    )*};
}

into_arrays! {
    [Copy] &'a [T] => [T; N], |slice| slice.first_chunk::<N>().copied();
    [Copy] &'a mut [T] => [T; N], |slice| slice.first_chunk::<N>().copied();
    [] &'a [T] => &'a [T; N], |slice| slice.first_chunk::<N>();
    [] &'a mut [T] => &'a mut [T; N], |slice| slice.first_chunk_mut::<N>();
}
