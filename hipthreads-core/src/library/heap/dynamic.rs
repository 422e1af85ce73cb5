//! The `dyn` of some traits of `std`.

use std::error::Error;
use std::fmt::{Debug, Display};

use hipthreads_macros::library;

use crate::bridge::dynamic::{ImplementedBy, Table, Virtual};
use crate::bridge::shadow::Twin;
use crate::bridge::{DeviceType, any, callee_of};
use crate::library::counterparts::DeviceIterator;

/// Traits that only a message calls, with their supertraits.
macro_rules! shown {
    ($($name:ident $text:literal: $($above:ident)*;)*) => {$(
        crate::__dynamic!($text [<'a>] 'a [$name] []);

        impl<'a, S: $name + DeviceType + 'a> ImplementedBy<S> for dyn $name + 'a {
            fn add_to(table: &mut Table<'_>) {
                table.add::<S, Self>(|it| it.cast::<S>(), &[]);
                $(<dyn $above + 'a as ImplementedBy<S>>::add_to(table);)*
            }
        }
    )*};
}

shown! {
    Debug "Debug": ;
    Display "Display": ;
    Error "Error": Debug Display;
}

/// Carries the twin of a call to the method at `INDEX` of `D`, which takes only its receiver.
#[expect(non_camel_case_types, reason = "the library calls it as a function")]
struct call_virtual {}

impl call_virtual {
    fn on_device<D: ?Sized, const INDEX: usize, P, R>(_: P) -> Twin<Virtual<D, INDEX, (P,), R>, R> {
        any()
    }
}

/// The same for one that takes one more argument.
#[expect(non_camel_case_types, reason = "as above")]
struct call_virtual_with {}

impl call_virtual_with {
    fn on_device<D: ?Sized, const INDEX: usize, P, A, R>(
        _: P,
        _: A,
    ) -> Twin<Virtual<D, INDEX, (P, A), R>, R> {
        any()
    }
}

crate::__dynamic!("Iterator" [<'a, T>] 'a [Iterator<Item = T>] []);

impl<'a, T, S: DeviceIterator<Item = T> + 'a> ImplementedBy<S> for dyn Iterator<Item = T> + 'a {
    fn add_to(table: &mut Table<'_>) {
        let next = callee_of(|| S::next__implementation(any()));
        let size_hint = callee_of(|| S::size_hint__implementation(any()));
        let nth = callee_of(|| S::nth__implementation(any(), 0));
        table.add::<S, Self>(|it| it.cast::<S>(), &[next, size_hint, nth]);
    }
}

macro_rules! iterators {
    ($($($auto:ident)*;)*) => {$(
        #[library]
        impl<'a, T> Iterator for dyn Iterator<Item = T> $(+ $auto)* + 'a {
            fn next(&mut self) -> Option<T> {
                call_virtual::<Self, 0, &mut Self, _>(self)
            }

            fn size_hint(&self) -> (usize, Option<usize>) {
                call_virtual::<Self, 1, &Self, _>(self)
            }

            fn nth(&mut self, n: usize) -> Option<T> {
                call_virtual_with::<Self, 2, &mut Self, _, _>(self, n)
            }
        }
    )*};
}

iterators!(; Send; Send Sync;);

#[library]
impl<I: Iterator + ?Sized> Iterator for Box<I> {
    fn next(&mut self) -> Option<I::Item> {
        (**self).next()
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (**self).size_hint()
    }

    fn nth(&mut self, n: usize) -> Option<I::Item> {
        (**self).nth(n)
    }
}
