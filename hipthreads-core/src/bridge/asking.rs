//! Carries facts out of a shadow as one type.
//!
//! All that reads a slot is dead code, which rustc neither borrow-checks nor compiles. Each reader
//! returns a type that stands for its fact, and only the tuple of those reaches live code.

use std::marker::PhantomData;
use std::ops::Deref;

use hipthreads_describe::describe::{Describer, Fact, Header, Query, Source};

use super::shadow::{Slot, any};

/// Stands for one fact.
pub trait Ask {
    /// Works it out.
    fn ask(describer: &mut Describer) -> Fact;
}

/// Stands for the fact that the reader `Kind` makes of the slot `S`.
pub struct Asked<Kind, S>(PhantomData<(Kind, S)>);

/// A slot, with a method for each fact whose bounds it meets.
pub struct Reading<S>(pub S);

/// Has the same methods for the slots that do not. Each reports the unmet bound and stands for no
/// fact, or rustc would report it again for the whole tuple.
pub struct Refusing<S>(S);

impl<S> Deref for Reading<S> {
    type Target = Refusing<S>;

    fn deref(&self) -> &Refusing<S> {
        any()
    }
}

/// Defines a method that reads a slot, and how its fact is worked out.
macro_rules! readers {
    ($(
        $(#[$doc:meta])* fn $name:ident[$($generics:tt)*]($slot:ty) where [$($bounds:tt)*]
        = |$describer:pat_param| $fact:expr;
    )*) => {$(
        const _: () = {
            use $crate::bridge::asking::{Absent, Ask, Asked, Reading, Refusing};

            pub struct Kind;

            impl<$($generics)*> Reading<$slot> where $($bounds)* {
                $(#[$doc])*
                pub fn $name(self) -> Asked<Kind, $slot> {
                    $crate::bridge::shadow::any()
                }
            }

            impl<$($generics)*> Refusing<$slot> {
                /// Reports the bound that is not met.
                pub fn $name(&self) -> Absent where $($bounds)* {
                    Absent
                }
            }

            impl<$($generics)*> Ask for Asked<Kind, $slot> where $($bounds)* {
                fn ask($describer: &mut Describer) -> Fact {
                    $fact
                }
            }
        };
    )*};
}
pub(crate) use readers;

/// A fact that is this number.
pub struct Number<const N: u64>;

impl<const N: u64> Ask for Number<N> {
    fn ask(_: &mut Describer) -> Fact {
        Fact::Number(N)
    }
}

/// An optional trait that the type lacks.
pub struct Absent;

impl Ask for Absent {
    fn ask(_: &mut Describer) -> Fact {
        Fact::Absent
    }
}

/// The functions that work out some facts, in order.
pub enum Asks {
    /// That of one.
    One(fn(&mut Describer) -> Fact),
    /// Those of a tuple.
    Several(&'static [Asks]),
}

impl Asks {
    fn add_to(&self, queries: &mut Vec<Query>) {
        match self {
            Self::One(ask) => queries.push(Query::Ask(*ask)),
            Self::Several(parts) => parts.iter().for_each(|part| part.add_to(queries)),
        }
    }
}

/// A fact, or a tuple of up to 16 such lists.
pub trait List {
    /// Its facts.
    const ASKS: Asks;
}

impl<A: Ask> List for A {
    const ASKS: Asks = Asks::One(A::ask);
}

macro_rules! lists {
    () => {};
    ($first:ident $($part:ident)*) => {
        impl<$($part: List),*> List for ($($part,)*) {
            const ASKS: Asks = Asks::Several(&[$($part::ASKS),*]);
        }
        lists!($($part)*);
    };
}

lists!(A B C D E F G H I J K L M N O P Q);

/// A function's name, module and file, and whether overflow panics in it.
type Place = (&'static str, &'static str, &'static str, bool);

/// Puts a description together. `plain` has the facts that depend on no slot, with their positions.
pub fn source<L: List>(
    place: Place,
    syntax: &'static str,
    _: Slot<L>,
    plain: &[(usize, Query)],
) -> Source {
    merged(place, syntax, &L::ASKS, plain)
}

fn merged(place: Place, syntax: &'static str, asks: &Asks, plain: &[(usize, Query)]) -> Source {
    let ((name, module, file, overflow_checks), mut facts) = (place, Vec::new());
    asks.add_to(&mut facts);
    plain.iter().for_each(|&(position, fact)| facts.insert(position, fact));
    Source { header: Header { name, module, file, overflow_checks }, syntax, facts }
}
