//! `Clone`, `Default` and the conversions.

use core::array::TryFromSliceError;
use core::char::{CharTryFromError, TryFromCharError};
use core::convert::Infallible;
use core::num::TryFromIntError;

use hipthreads_macros::library;

use super::builtin::{cast, uninit};
use super::number::{Integer, Listed, Of, Primitive};
use super::operators::counterpart;
use crate::bridge::DeviceType;
use crate::bridge::same_receiver;

counterpart! {
    #[library(calls = CloneCalls)]
    pub trait DeviceClone: Clone + DeviceType + Sized {
        fn clone(&self) -> Self;

        fn clone_from(&mut self, source: &Self) {
            *self = source.clone();
        }
    }
}

counterpart! {
    #[library(calls = DefaultCalls)]
    pub trait DeviceDefault: Default + DeviceType + Sized {
        fn default() -> Self;
    }
}

counterpart! {
    #[library(calls = FromCalls)]
    pub trait DeviceFrom<T>: From<T> + DeviceType + Sized {
        fn from(value: T) -> Self;
    }
}

counterpart! {
    #[library(calls = IntoCalls)]
    pub trait DeviceInto<T>: Into<T> + DeviceType + Sized + same_receiver::IntoBound {
        fn into(self) -> T;
    }
}

counterpart! {
    #[library(calls = TryFromCalls)]
    pub trait DeviceTryFrom<T>: TryFrom<T, Error: DeviceType> + DeviceType + Sized {
        fn try_from(value: T) -> Result<Self, Self::Error>;
    }
}

counterpart! {
    #[library(calls = TryIntoCalls)]
    pub trait DeviceTryInto<T>: TryInto<T, Error: DeviceType> + DeviceType + Sized + same_receiver::TryIntoBound {
        fn try_into(self) -> Result<T, Self::Error>;
    }
}

counterpart! {
    #[library(calls = AsRefCalls)]
    pub trait DeviceAsRef<T: ?Sized>: AsRef<T> + DeviceType {
        fn as_ref(&self) -> &T;
    }
}

counterpart! {
    #[library(calls = AsMutCalls)]
    pub trait DeviceAsMut<T: ?Sized>: AsMut<T> + DeviceType {
        fn as_mut(&mut self) -> &mut T;
    }
}

/// A bound through this name gets no device counterpart.
mod real {
    pub use core::convert::{From, TryFrom};
    pub use core::default::Default;
}

#[library]
impl<T> From<T> for T {
    fn from(value: T) -> T {
        value
    }
}

#[library]
impl<T, U: From<T>> Into<U> for T {
    fn into(self) -> U {
        U::from(self)
    }
}

#[library]
impl<T, U: TryFrom<T>> TryInto<U> for T {
    fn try_into(self) -> Result<U, U::Error> {
        U::try_from(self)
    }
}

#[library]
impl<T: ?Sized + AsRef<U>, U: ?Sized> AsRef<U> for &T {
    fn as_ref(&self) -> &U {
        T::as_ref(*self)
    }
}

#[library]
impl<T: ?Sized + AsRef<U>, U: ?Sized> AsRef<U> for &mut T {
    fn as_ref(&self) -> &U {
        T::as_ref(&**self)
    }
}

#[library]
impl<T: ?Sized + AsMut<U>, U: ?Sized> AsMut<U> for &mut T {
    fn as_mut(&mut self) -> &mut U {
        T::as_mut(&mut **self)
    }
}

#[library]
impl<T: ?Sized> Clone for &T {
    fn clone(&self) -> Self {
        *self
    }
}

#[library]
#[diagnostic::do_not_recommend]
impl<T: Primitive> Clone for T
where
    Of<T>: Listed,
{
    fn clone(&self) -> T {
        *self
    }
}

#[library]
#[diagnostic::do_not_recommend]
impl<T: Primitive + real::Default> Default for T
where
    Of<T>: Listed,
{
    fn default() -> T {
        cast(0u8)
    }
}

/// Lists each pair of different primitives, so that the impl below does not overlap `T` from `T`.
macro_rules! different {
    () => {};
    ($first:ident $($rest:ident)*) => {
        $(impl Listed for Of<($first, $rest)> {})*
        different!($($rest)*);
    };
}

// No type converts without loss to one that comes before it.
different!(bool u8 i8 u16 i16 char u32 i32 usize isize f32 u64 i64 f64 u128 i128);

#[library]
#[diagnostic::do_not_recommend]
impl<A: Primitive, B: Primitive + real::From<A>> From<A> for B
where
    Of<(A, B)>: Listed,
{
    fn from(value: A) -> B {
        cast(value)
    }
}

#[library]
#[diagnostic::do_not_recommend]
impl<A: Integer, B: Integer + real::TryFrom<A, Error: DeviceType>> TryFrom<A> for B {
    fn try_from(value: A) -> Result<B, Self::Error> {
        let converted: B = cast(value);
        let fits = cast::<B, A>(converted) == value && (converted < B::ZERO) == (value < A::ZERO);
        // The error has no bytes.
        if fits { Ok(converted) } else { Err(uninit()) }
    }
}

#[library]
impl TryFrom<u32> for char {
    fn try_from(code: u32) -> Result<char, CharTryFromError> {
        char::from_u32(code).ok_or(uninit())
    }
}

#[library]
#[diagnostic::do_not_recommend]
impl<T: Integer + real::TryFrom<char, Error: DeviceType>> TryFrom<char> for T {
    fn try_from(character: char) -> Result<T, Self::Error> {
        let converted: T = cast(character);
        if cast::<T, u32>(converted) == character as u32 { Ok(converted) } else { Err(uninit()) }
    }
}

/// Makes a device type of an error of `core` that holds nothing, given a call that fails with it.
macro_rules! empty_error {
    ($error:ident $(: $equality:ident)? as $mirror:ident = $failure:expr) => {
        #[library]
        pub struct $mirror;

        crate::__mirror!([] $error => $mirror [], |_| $mirror, |_| $failure.unwrap_err());

        // SAFETY: it holds nothing.
        unsafe impl crate::bridge::Capture for $error {}

        #[library]
        impl Clone for $error {
            fn clone(&self) -> Self {
                *self
            }
        }

        $(
            #[library]
            impl $equality for $error {
                fn eq(&self, _: &Self) -> bool {
                    true
                }
            }
        )?
    };
}

empty_error!(TryFromSliceError as WrongLength = <[u8; 1]>::try_from([].as_slice()));
empty_error!(TryFromIntError: PartialEq as OutOfRange = u8::try_from(u16::MAX));
empty_error!(CharTryFromError: PartialEq as NoCharacter = char::try_from(u32::MAX));
empty_error!(TryFromCharError: PartialEq as WideCharacter = u8::try_from(char::MAX));

#[library]
impl From<Infallible> for TryFromIntError {
    fn from(never: Infallible) -> Self {
        match never {}
    }
}
