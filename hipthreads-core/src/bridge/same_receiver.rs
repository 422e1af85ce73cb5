//! Checks that a call which finds the twin of a trait's method goes to a trait on the host too.
//!
//! An inherent method with the same receiver wins over a trait's, and no type tells the two calls
//! apart. Lints do, so the shadow repeats the host's call where one must fire, or must not:
//!
//! | The twin is of | The host's call must |
//! |---|---|
//! | a user's trait | reach a deprecated method. `#[device]` deprecates each one for a release that never comes. |
//! | a trait of `core` | use the import of [`core_traits`]. |
//!
//! Every call has both checks, as a macro cannot know which applies. [`Excuses`] and
//! [`UsesImport`] satisfy those that do not.

use std::marker::PhantomData;

use super::lookup::Decoy;
use super::shadow::{Slot, Twin, any};

/// The origin of the twin of a user's trait. `A` has the trait's arguments, which a second call of
/// the twin could not infer from the rest.
pub struct OfTrait<A>(PhantomData<A>);

/// The same for a trait of `core`, as the type `S` implements it.
pub struct OfCore<S: ?Sized, A>(PhantomData<A>, PhantomData<S>);

/// A user's type, or a reference. `core`'s own types hide a trait's method only by one that does
/// the same, and the methods of a type parameter are found by its bounds, with no import.
pub trait MayHide {}

impl<T: ?Sized> MayHide for &T {}
impl<T: ?Sized> MayHide for &mut T {}

/// The receiver `P` of a repeated call, the type `T` of its twin, and its result `R`.
pub struct Again<T, R, P: ?Sized>(Slot<T>, Slot<R>, Slot<P>);

impl<T, R, P> Again<T, R, P> {
    /// The receiver.
    pub fn receiver(&self) -> P {
        any()
    }

    /// Gives a second call of the twin the type arguments of the first, and so its parameters.
    pub fn same_twin(&self, _: T) {}

    /// Takes the result of the host's call.
    pub fn returned<Real>(&self, _: Real) -> Results<R, Real> {
        any()
    }
}

/// What a twin stands for, and what the host's call returns.
pub struct Results<R, Real>(Slot<R>, Slot<Real>);

impl<R> Results<R, R> {
    /// Makes them the same, which may be all that decides a type argument.
    pub fn agree_or_differ(&self) {}
}

/// Gives way to the inherent method where that applies.
pub trait Differ {
    /// They are different `impl Trait`s, or another method hides the trait's.
    fn agree_or_differ(&self) {}
}

impl<R, Real> Differ for Results<R, Real> {}

impl<C, R, P: ?Sized, O> Twin<C, R, P, O> {
    /// Repeats the call on its own receiver, as no filler could take a turbofish.
    pub fn again_as_written(&self) -> Again<Self, R, P> {
        any()
    }
}

impl<C, R, P: ?Sized, A> Twin<C, R, P, OfTrait<A>> {
    /// Repeats the call on its own receiver.
    pub fn again<F>(&self, _: F) -> Again<Self, R, P> {
        any()
    }

    /// Leaves it to the repeated calls.
    pub fn is_deprecated(&self) {}

    /// The same.
    pub fn will_be_deprecated(&self) {}
}

impl<C, R, P: ?Sized, S: MayHide + ?Sized, A> Twin<C, R, P, OfCore<S, A>> {
    /// Repeats the call on its own receiver.
    pub fn again<F>(&self, _: F) -> Again<Self, R, P> {
        any()
    }

    /// Leaves it to the repeated call.
    pub fn uses_import(&self) {}
}

impl<C, R, P, S: ?Sized, A> Twin<C, R, P, OfCore<S, A>> {
    /// The receiver of a method that a blanket `impl` may give to a type parameter.
    pub fn receiver_of_core(&self) -> P {
        any()
    }
}

/// Gives way to the inherent methods where those apply.
pub trait Excuses {
    /// Repeats the call on a filler, which is quick to check.
    fn again<F>(&self, _: F) -> Again<Decoy, Decoy, F> {
        any()
    }

    /// Fires the lint.
    #[deprecated]
    fn is_deprecated(&self) {}

    /// Fires the lint.
    #[deprecated(since = "TBD")]
    fn will_be_deprecated(&self) {}
}

impl<C, R, P: ?Sized, O> Excuses for Twin<C, R, P, O> {}

/// The same, by way of [`core_traits`].
pub trait UsesImport {
    /// Uses the import.
    fn uses_import(&self) {}

    /// Uses the import.
    fn receiver_of_core(&self) {}
}

impl<C, R, P: ?Sized, O> UsesImport for Twin<C, R, P, O> {}
impl UsesImport for Bounded {}

/// A type parameter has a method by the bound that `core` declares it in.
pub struct Bounded;

/// A type has it by an `impl`, so the host's call uses the import unless something hides it.
pub struct Implemented;

impl Implemented {
    /// Leaves it to the repeated call.
    pub fn uses_import(&self) {}
}

macro_rules! bounds {
    ($($name:ident $method:ident)*) => {
        $(
            /// A supertrait of a counterpart. It is never in scope, so only a bound gives its method.
            pub trait $name: Sized {
                /// By a bound.
                fn $method(self) -> Bounded {
                    Bounded
                }
            }

            impl<T> $name for T {}
        )*

        /// Gives way to a bound.
        pub trait Unbounded: Sized {
            $(
                /// By an `impl`.
                fn $method(self) -> Implemented {
                    Implemented
                }
            )*
        }

        impl<T> Unbounded for T {}
    };
}

bounds!(IntoBound how_it_has_into TryIntoBound how_it_has_try_into IntoIteratorBound how_it_has_into_iter);

/// The traits of `core` whose methods device code can call by name.
pub mod core_traits {
    pub use core::clone::Clone as _;
    pub use core::cmp::{Ord as _, PartialEq as _, PartialOrd as _};
    pub use core::convert::{AsMut as _, AsRef as _, Into as _, TryInto as _};
    pub use core::iter::{
        DoubleEndedIterator as _, ExactSizeIterator as _, Extend as _, IntoIterator as _,
        Iterator as _,
    };
    pub use core::ops::RangeBounds as _;

    pub use super::UsesImport as _;
}
