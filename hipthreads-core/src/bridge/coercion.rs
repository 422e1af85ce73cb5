//! The fact of whether a pointer becomes one to a `dyn`.
//!
//! Each step of a chain of `Deref`s has the method that reads it, and the first that applies wins. An
//! unknown type makes a step apply, so the first two are those that are right for it.

use std::marker::PhantomData;
use std::ops::Deref;
use std::{rc, sync};

use hipthreads_describe::describe::{Describer, Fact};

use super::DeviceType;
use super::asking::{Absent, Ask};
use super::dynamic::{Erases, Unsizes, implementation};
use super::lookup::Takes;
use super::shadow::{Slot, any};

/// A pointer that Rust can unsize.
pub trait Points {
    /// What it points to.
    type To: ?Sized;
}

macro_rules! pointers {
    ($($ty:ty),*) => {$(
        impl<T: ?Sized> Points for $ty {
            type To = T;
        }
    )*};
}

pointers!(&T, &mut T, Box<T>, rc::Rc<T>, sync::Arc<T>, rc::Weak<T>, sync::Weak<T>);

/// A value of type `S` whose context gets a `D`, at one step of the search.
pub struct Coercion<S, D, const STEP: u8>(PhantomData<(S, D)>);

/// Takes the value itself, so that one which never exists is of any type.
pub fn coercion<S, D>(_: S, _: Slot<D>) -> Coercion<S, D, 0> {
    any()
}

macro_rules! steps {
    ($($step:literal: [$($generics:tt)*] $source:ty, $target:ty;)*) => {$(
        impl<$($generics)*> Coercion<$source, $target, $step> {
            /// It becomes no `dyn`.
            pub fn coercion_fact(&self) -> Absent {
                Absent
            }
        }
    )*};
    ($($step:literal $next:literal)*) => {$(
        impl<S, D> Deref for Coercion<S, D, $step> {
            type Target = Coercion<S, D, $next>;

            fn deref(&self) -> &Self::Target {
                any()
            }
        }
    )*};
}

steps!(0 1 1 2 2 3);
steps! {
    0: [T] T, T;
    1: [S: Points, D: Points<To = S::To>] S, D;
    3: [S, D] S, D;
}

impl<S: Points<To: Sized>, D: Points<To: Erases>> Coercion<S, D, 2> {
    /// How the type that it points to implements the trait.
    pub fn coercion_fact(&self) -> Self {
        any()
    }
}

impl<S, D> Ask for Coercion<S, D, 2>
where
    S: Points<To: Sized> + DeviceType,
    D: Points<To: Unsizes<S::To>> + DeviceType,
{
    fn ask(describer: &mut Describer) -> Fact {
        let (from, to) = (S::__describe(describer), D::__describe(describer));
        let implementation = Box::new(implementation::<S::To, D::To>(describer));
        Fact::Unsizing { from, to, implementation }
    }
}

impl<T: ?Sized> Slot<T> {
    /// A place of its type.
    pub fn place<'a>(self) -> &'a mut T {
        any()
    }
}

impl<T> Slot<T> {
    /// Takes the type that a function returns, whose parameters are the tuple `A`.
    pub fn returned_from<F: Takes<A, Output = T>, A>(self, function: Slot<F>, _: A) -> Slot<F> {
        function
    }

    /// The slot for what a closure of its type returns.
    pub fn called_with<A>(self, _: A) -> Slot<T::Output>
    where
        T: Takes<A>,
    {
        Slot::NEW
    }
}

impl<T, const N: usize> Slot<[T; N]> {
    /// The slot for its elements.
    pub fn element(self) -> Slot<T> {
        Slot::NEW
    }
}
