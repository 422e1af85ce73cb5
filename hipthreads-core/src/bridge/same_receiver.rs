//! Checks that a call which finds the twin of a trait's method goes to a trait on the host too.
//!
//! An inherent method with the same receiver wins over a trait's, and so does one from a bound on a
//! type parameter. Either is ambiguous with a [rival](super::rival) on that receiver. A device
//! trait's own method would be too if it comes from a bound, so the shadow first asks whether it does.

use std::marker::PhantomData;

use super::rival::Filler;
use super::shadow::{Slot, Twin, any};

/// The origin of the twin of a user's trait. `A` only implies bounds on lifetimes.
pub struct OfTrait<A>(PhantomData<A>);

/// The same for a trait of `core`, as the type `S` implements it.
pub struct OfCore<S: ?Sized>(PhantomData<S>);

/// A user's type, or a reference. `core`'s own types hide a trait's method only by one that does
/// the same, and a type parameter has it by a bound.
pub trait MayHide {}

impl<T: ?Sized> MayHide for &T {}
impl<T: ?Sized> MayHide for &mut T {}

/// The receiver has the method by a bound. Nothing can hide it then.
///
/// `name__by_bound` returns this. It is in a supertrait that is never in scope, so only a bound gives
/// it. Otherwise the shadow's decoy answers, with one of the next three.
pub struct Bounded;

/// It has the method by an `impl`.
pub struct Implemented;

/// The same for `into_iter`, which a type parameter can have by a blanket `impl`.
pub struct Iterated;

/// The same for `into` and `try_into`, which [have their own check](super::conversion).
pub struct Converted;

/// An origin, and how the receiver has the method, for which the rival is called.
pub trait Contested {}

impl<A> Contested for (OfTrait<A>, Implemented) {}
impl<A> Contested for (OfTrait<A>, Iterated) {}
impl<A> Contested for (OfTrait<A>, Converted) {}
impl<S: MayHide + ?Sized> Contested for (OfCore<S>, Implemented) {}
impl<S: ?Sized> Contested for (OfCore<S>, Iterated) {}

/// A call on the receiver `P`, with its twin's origin and how `P` has the method in `W`.
pub struct Way<P, W, F>(Slot<(P, W, F)>);

impl<C, R, P, O> Twin<C, R, P, O> {
    /// The receiver that the method takes.
    pub fn receiver(&self) -> P {
        any()
    }

    /// Takes the answer of `name__by_bound`.
    pub fn way<How, F>(&self, _: How, _: F) -> Way<P, (O, How), F> {
        any()
    }
}

impl<P, W: Contested, F: Filler> Way<P, W, F> {
    /// What to call the name on.
    pub fn rivals(&self) -> &F::Rivals<P, P> {
        any()
    }
}

/// Gives way to the inherent method where that applies.
pub trait Uncontested<F> {
    /// The filler, which is quick to check.
    fn rivals(&self) -> &F {
        any()
    }
}

impl<P, W, F> Uncontested<F> for Way<P, W, F> {}

macro_rules! bounds {
    ($($name:ident $method:ident)*) => {$(
        /// A supertrait of the counterpart of a trait that has a blanket `impl`.
        pub trait $name: Sized {
            /// By a bound.
            #[expect(non_snake_case, reason = "no user's method has such a name")]
            fn $method(self) -> Bounded {
                Bounded
            }
        }

        impl<T> $name for T {}
    )*};
}

bounds!(IntoBound into__by_bound TryIntoBound try_into__by_bound IntoIteratorBound into_iter__by_bound);
