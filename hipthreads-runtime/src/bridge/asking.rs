//! Carries facts out of a shadow as one type.
//!
//! All that reads a slot is dead code, which rustc neither borrow-checks nor compiles. Each reader
//! returns a type that stands for its fact, and only the tuple of those reaches live code.

use hipthreads_kernels::describe::{Describer, Fact, Header, Query, Source};

use super::shadow::Slot;

/// Stands for one fact.
pub trait Ask {
    /// Works it out.
    fn ask(describer: &mut Describer) -> Fact;
}

/// Defines a function that reads a slot, and the type that stands for its fact.
macro_rules! reader {
    (
        $(#[$doc:meta])* $visibility:vis fn $name:ident[$($generics:tt)*]($slot:ty)
        = |$describer:pat_param| $fact:expr
    ) => {
        $(#[$doc])*
        $visibility fn $name<$($generics)*>(slot: $slot) -> impl Ask {
            struct Of<S>(S);
            impl<$($generics)*> Ask for Of<$slot> {
                fn ask($describer: &mut Describer) -> Fact {
                    $fact
                }
            }
            Of(slot)
        }
    };
}
pub(super) use reader;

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
