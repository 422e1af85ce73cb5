//! Checks that a call finds the twin of the method that rustc calls.
//!
//! rustc tries a list of receiver types in order: the receiver `U`, `&U`, `&mut U`, and then the same
//! for what `U` dereferences to. A twin says which of them it takes. A method without a twin hides
//! it if it takes an earlier one, so the shadow calls the name on each of those, beside a decoy
//! trait that has it for every type. Any other method wins over the decoy or is ambiguous with it.
//! That takes a call for each receiver, so it is done for the last three types. One call with a
//! [rival](super::rival) covers any number before them.

use std::marker::PhantomData;
use std::ops::Deref;

use super::rival::{Decoy, Filler};
use super::shadow::{Pair, Slot, Twin, any};

/// What a check gives if it finds no other method.
#[diagnostic::on_unimplemented(
    message = "this method has no `#[device]`, but hides one that has",
    label = "the host would call one method here, and the device another",
    note = "put `#[device]` on the `impl` of the method that the host calls, or rename it"
)]
pub trait HidesNothing {}

#[diagnostic::do_not_recommend]
impl HidesNothing for Decoy {}

/// Takes what a call by a method's name gave on one receiver.
pub fn no_other_method(_: impl HidesNothing) {}

/// A search for the receiver `P` that has reached the type `U`, by way of `Deref`.
///
/// `Passed` is a [`Trail`] of the types before that. Where there are none it has the filler `F`, on
/// which the decoy always wins.
pub struct Search<'a, U: ?Sized, P: ?Sized, F, Passed>(Pair<U, P>, PhantomData<&'a (F, Passed)>);

/// The receivers that rustc tries for one type, each behind a reference as it may be unsized.
type Step<'a, U> = (&'a U, &'a &'a U, &'a &'a mut U);
type Unused<'a, F> = (&'a F, &'a F, &'a F);

/// The last two steps of a search, the rivals for all before those, and the type that it began with.
pub trait Trail<'a, U: ?Sized, F> {
    /// The same after a step past `U`.
    type Then;
}

impl<'a, U: ?Sized + 'a, F, Last, First: ?Sized> Trail<'a, U, F>
    for (Last, Unused<'a, F>, &'a F, Slot<First>)
{
    type Then = (Step<'a, U>, Last, &'a F, Slot<First>);
}

/// rustc tries `&U` no earlier than in the step before that of `U`, which is kept.
impl<'a, U: ?Sized + 'a, F: Filler + 'a, Last, Old: ?Sized, Far, First: ?Sized + 'a> Trail<'a, U, F>
    for (Last, Step<'a, Old>, Far, Slot<First>)
{
    type Then = (Step<'a, U>, Last, &'a F::Rivals<First, &'a U>, Slot<First>);
}

type Start<'a, U, F> = (Unused<'a, F>, Unused<'a, F>, &'a F, Slot<U>);

impl<C, R, P: ?Sized, O> Twin<C, R, P, O> {
    /// Starts the search for this twin's receiver.
    pub fn search<'a, U: ?Sized, F>(
        &self,
        _: Slot<U>,
        _: F,
    ) -> Search<'a, U, P, F, Start<'a, U, F>> {
        any()
    }
}

impl<'a, U: Deref + ?Sized, P: ?Sized, F, Passed: Trail<'a, U, F, Then: 'a>> Deref
    for Search<'a, U, P, F, Passed>
{
    type Target = Search<'a, U::Target, P, F, Passed::Then>;

    fn deref(&self) -> &Self::Target {
        any()
    }
}

/// The receivers that come before `P`: those of earlier types, and two more.
type Earlier<'a, Passed, A, B> = (Passed, &'a A, &'a B);

macro_rules! searches {
    ($([$($generics:tt)*] $reached:ty, $taken:ty => $first:ty, $second:ty;)*) => {$(
        impl<'a, F, Passed, $($generics)*> Search<'a, $reached, $taken, F, Passed> {
            /// Ends the search.
            pub fn earlier_receivers(&self) -> Earlier<'a, Passed, $first, $second> {
                any()
            }
        }
    )*};
}

searches! {
    [U: ?Sized] U, U => F, F;
    [U] U, &U => U, F;
    [U: ?Sized] U, &mut U => U, &'a U;
}

/// Gives way to the inherent method where that applies.
pub trait Ends {
    /// The receivers that come before the twin's.
    type Earlier;

    /// Ends the search.
    fn earlier_receivers(&self) -> Self::Earlier {
        any()
    }
}

/// No method takes an unsized value.
impl<'a, U: ?Sized, F: 'a, Passed> Ends for Search<'a, U, &U, F, Passed> {
    type Earlier = Earlier<'a, Passed, F, F>;
}

/// An array becomes a slice, which is one more step.
macro_rules! slice_searches {
    ($($taken:ty => $second:ty;)*) => {$(
        impl<'a, T, const N: usize, F, Passed: Trail<'a, [T; N], F>> Search<'a, [T; N], $taken, F, Passed> {
            /// Ends the search.
            pub fn earlier_receivers(&self) -> Earlier<'a, Passed::Then, F, $second> {
                any()
            }
        }
    )*};
}

slice_searches! {
    &[T] => F;
    &mut [T] => &'a [T];
}

/// A function whose parameters are the tuple `A`.
pub trait Takes<A> {
    /// What it returns.
    type Output;
    /// A function pointer with those parameters.
    type Returning<R>;
}

macro_rules! arities {
    () => {};
    ($first:ident $($parameter:ident)*) => {
        impl<F: FnOnce($($parameter),*) -> R, R, $($parameter),*> Takes<($($parameter,)*)> for F {
            type Output = R;
            type Returning<Other> = fn($($parameter),*) -> Other;
        }

        arities!($($parameter)*);
    };
}

arities!(A A1 A2 A3 A4 A5 A6 A7 A8 A9 A10 A11 A12 A13 A14 A15 A16 A17 A18 A19 A20 A21 A22 A23 A24);

/// The function `F` that a path names and its twin `G`, their parameters, and what each returns.
pub struct Beside<F, G, A, R, Real>(PhantomData<(F, G, A, R, Real)>);

impl<F, C> Slot<(F, C)> {
    /// Gives a function and its twin the same parameters.
    pub fn beside<A, G, R, P: ?Sized, O>(
        self,
        _: F,
        _: G,
        _: Slot<A>,
    ) -> Beside<F, G, A, R, F::Output>
    where
        F: Takes<A>,
        G: Takes<A, Output = Twin<C, R, P, O>>,
    {
        any()
    }
}

impl<F, G, A, R> Beside<F, G, A, R, R> {
    /// Gives them the same result too, and says what the shadow calls.
    pub fn function(self) -> Slot<F> {
        Slot::NEW
    }
}

/// Gives way to the inherent method, unless the two return a different `impl Trait`.
pub trait OwnResults<Called> {
    /// A function that returns what the twin does.
    fn function(&self) -> Slot<Called> {
        Slot::NEW
    }
}

impl<F: Takes<A>, G, A, R, Real> OwnResults<F::Returning<R>> for Beside<F, G, A, R, Real> {}
