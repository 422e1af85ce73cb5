//! Checks that nothing hides `into` or `try_into`. Every type has them, so no rival can be reached.
//!
//! The shadow calls each by its trait and by its name, and asks both for a type that only a method as
//! generic as the trait's can give. For a user's type that is one which has no `From`. No type tells
//! the trait's method from one whose bound is the trait itself, so the call by name must also use the
//! import of [`conversions`]. That is a lint. Where rustc would skip it, the macros get it from a second
//! run of the compiler.

use std::convert::Infallible;
use std::marker::PhantomData;

use super::lookup::HidesNothing;
use super::same_receiver::{Converted, MayHide, OfCore, Way};
use super::shadow::{Slot, any};
use super::uninstantiated::Named;

/// Every `P` converts to it.
pub struct Wrapped<P>(PhantomData<P>);

impl<P> From<P> for Wrapped<P> {
    fn from(_: P) -> Self {
        Self(PhantomData)
    }
}

/// A user's type has `Into` for it, and it has no `From`. rustc shows its name in the error.
pub struct GiveThisIntoTheDeviceAttributeOrANewName;

/// The same for `TryInto`.
pub struct GiveThisTryIntoTheDeviceAttributeOrANewName;

/// Implements those two conversions.
#[doc(hidden)]
#[macro_export]
macro_rules! __converts_by_trait {
    ([$($attribute:tt)*] [$($generics:tt)*] $ty:ty [$($bounds:tt)*]) => {
        const _: () = {
            use ::core::convert::{Infallible as __Never, Into as __Into, TryInto as __TryInto};
            use $crate::__private::{
                GiveThisIntoTheDeviceAttributeOrANewName as __Sure,
                GiveThisTryIntoTheDeviceAttributeOrANewName as __Tried,
            };

            $($attribute)* #[doc(hidden)] #[automatically_derived]
            impl $($generics)* __Into<__Sure> for $ty $($bounds)* {
                #[inline]
                fn into(self) -> __Sure {
                    __Sure
                }
            }

            $($attribute)* #[doc(hidden)] #[automatically_derived]
            impl $($generics)* __TryInto<__Tried> for $ty $($bounds)* {
                type Error = __Never;

                #[inline]
                fn try_into(self) -> ::core::result::Result<__Tried, __Never> {
                    ::core::result::Result::Ok(__Tried)
                }
            }
        };
    };
}

/// A conversion of a `P`, and what `into` and `try_into` are asked for.
pub struct Conversion<P, Sure = Wrapped<P>, Tried = Wrapped<P>>(Slot<(P, Sure, Tried)>);

type Strict<P> = Conversion<
    P,
    GiveThisIntoTheDeviceAttributeOrANewName,
    GiveThisTryIntoTheDeviceAttributeOrANewName,
>;

impl<P: MayHide + Named<Itself = P>> Conversion<P> {
    /// Asks for the types that have no `From`, as `P` is a user's type.
    pub fn strictest(self) -> Strict<P> {
        any()
    }
}

/// Gives way to the inherent method where that applies.
pub trait Lenient: Sized {
    /// The same conversion.
    fn strictest(self) -> Self {
        self
    }
}

impl<P> Lenient for Conversion<P> {}

impl<P, S: ?Sized, F> Way<P, (OfCore<S>, Converted), F> {
    /// That of the receiver.
    pub fn conversion(&self) -> Conversion<P> {
        any()
    }
}

/// Gives way to the inherent method where that applies.
pub trait NoConversion {
    /// One that passes the check.
    fn conversion(&self) -> Conversion<Wrapped<()>> {
        any()
    }
}

impl<P, W, F> NoConversion for Way<P, W, F> {}

/// The results of a call by the trait and of one by the name.
type Both<Wanted, A, B> = (Outcome<Wanted, A>, Outcome<Wanted, B>);

impl<P, Sure, Tried> Conversion<P, Sure, Tried> {
    /// The receiver.
    pub fn receiver(&self) -> P {
        any()
    }

    /// Takes the result of the call by name.
    pub fn by_into<U, Real>(&self, _: Real) -> Both<Sure, U, Real>
    where
        P: Into<U>,
    {
        any()
    }

    /// The same.
    pub fn by_try_into<U, Real>(
        &self,
        _: Real,
    ) -> Both<Result<Tried, Infallible>, Result<U, P::Error>, Real>
    where
        P: TryInto<U>,
    {
        any()
    }
}

/// A call whose result is `R`.
pub struct Outcome<Wanted, R>(Slot<(Wanted, R)>);

impl<R> Outcome<R, R> {
    /// Makes it the wanted one.
    pub fn settled(&self) -> &Self {
        self
    }
}

/// Gives way to the inherent method where that applies.
pub trait Decided {
    /// A `where` clause has decided the result, or another method hides the trait's.
    fn settled(&self) -> &Self {
        self
    }
}

impl<Wanted, R> Decided for Outcome<Wanted, R> {}

#[diagnostic::do_not_recommend]
impl<Wanted, R> HidesNothing for (&Outcome<Wanted, R>, &Outcome<Wanted, R>) {}

/// The two traits.
pub mod conversions {
    pub use core::convert::{Into as _, TryInto as _};
}
