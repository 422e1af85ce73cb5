//! The derivable traits for tuples, and for the types that hold nothing.

use core::cmp::Ordering;
use core::convert::Infallible;
use core::marker::PhantomData;

use hipthreads_macros::library;

macro_rules! tuples {
    ($(($($index:tt $element:ident)*))*) => {$(
        #[library]
        impl<$($element: Clone),*> Clone for ($($element,)*) {
            fn clone(&self) -> Self {
                ($(Clone::clone(&self.$index),)*)
            }
        }

        #[library]
        impl<$($element: Default),*> Default for ($($element,)*) {
            fn default() -> Self {
                ($(<$element as Default>::default(),)*)
            }
        }

        #[library]
        impl<$($element: PartialEq),*> PartialEq for ($($element,)*) {
            fn eq(&self, other: &Self) -> bool {
                $(self.$index == other.$index &&)* true
            }
        }

        #[library]
        impl<$($element: PartialOrd),*> PartialOrd for ($($element,)*) {
            fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
                let mut order = Some(Ordering::Equal);
                $(if is_tie(order) {
                    order = PartialOrd::partial_cmp(&self.$index, &other.$index);
                })*
                order
            }
        }

        #[library]
        impl<$($element: Ord),*> Ord for ($($element,)*) {
            fn cmp(&self, other: &Self) -> Ordering {
                let mut order = Ordering::Equal;
                $(if order as i8 == 0i8 {
                    order = Ord::cmp(&self.$index, &other.$index);
                })*
                order
            }
        }
    )*};
}

#[library]
fn is_tie(order: Option<Ordering>) -> bool {
    matches!(order, Some(Ordering::Equal))
}

tuples! {
    ()
    (0 A)
    (0 A 1 B)
    (0 A 1 B 2 C)
    (0 A 1 B 2 C 3 D)
    (0 A 1 B 2 C 3 D 4 E)
    (0 A 1 B 2 C 3 D 4 E 5 F)
    (0 A 1 B 2 C 3 D 4 E 5 F 6 G)
    (0 A 1 B 2 C 3 D 4 E 5 F 6 G 7 H)
}

macro_rules! from_arrays {
    ($($count:literal: $($name:ident $element:ident)*;)*) => {$(
        #[library]
        impl<T> From<[T; $count]> for ($($element,)*) {
            fn from([$($name),*]: [T; $count]) -> Self {
                ($($name,)*)
            }
        }

        #[library]
        impl<T> From<($($element,)*)> for [T; $count] {
            fn from(($($name,)*): ($($element,)*)) -> Self {
                [$($name),*]
            }
        }
    )*};
}

from_arrays! {
    2: a T b T;
    3: a T b T c T;
    4: a T b T c T d T;
}

/// No two values of these types differ.
macro_rules! alike {
    ($([$($generics:tt)*] $ty:ty;)*) => {$(
        #[library]
        impl<$($generics)*> Clone for $ty {
            fn clone(&self) -> Self {
                *self
            }
        }

        #[library]
        impl<$($generics)*> PartialEq for $ty {
            fn eq(&self, _: &Self) -> bool {
                true
            }
        }

        #[library]
        impl<$($generics)*> PartialOrd for $ty {
            fn partial_cmp(&self, _: &Self) -> Option<Ordering> {
                Some(Ordering::Equal)
            }
        }

        #[library]
        impl<$($generics)*> Ord for $ty {
            fn cmp(&self, _: &Self) -> Ordering {
                Ordering::Equal
            }
        }
    )*};
}

// The attribute keeps `T` from needing to be a device type.
alike! {
    [#[callable] T: ?Sized] PhantomData<T>;
    [] Infallible;
}

#[library]
impl<#[callable] T: ?Sized> Default for PhantomData<T> {
    fn default() -> Self {
        PhantomData
    }
}
