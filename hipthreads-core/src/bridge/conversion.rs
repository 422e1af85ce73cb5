//! Checks that nothing hides `into` or `try_into`. Every type has them, so no rival can be reached.
//!
//! The shadow calls each by its trait and by its name, and asks both for a [`Wrapped`] value, which
//! only a method as generic as the trait's can give. For one that is, the call by name must also
//! use the import of [`conversions`]. That is a lint.

use std::convert::Infallible;
use std::marker::PhantomData;

use super::lookup::HidesNothing;
use super::same_receiver::{Converted, OfCore, Way};
use super::shadow::{Slot, any};

/// Every `P` converts to it.
pub struct Wrapped<P>(PhantomData<P>);

impl<P> From<P> for Wrapped<P> {
    fn from(_: P) -> Self {
        Self(PhantomData)
    }
}

/// A conversion of a `P`.
pub struct Conversion<P>(Slot<P>);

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

type Tried<P> = Result<Wrapped<P>, Infallible>;

impl<P> Conversion<P> {
    /// The receiver.
    pub fn receiver(&self) -> P {
        any()
    }

    /// Takes the result of the call by name.
    pub fn by_into<U, Real>(&self, _: Real) -> Both<Wrapped<P>, U, Real>
    where
        P: Into<U>,
    {
        any()
    }

    /// The same.
    pub fn by_try_into<U, Real>(&self, _: Real) -> Both<Tried<P>, Result<U, P::Error>, Real>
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
