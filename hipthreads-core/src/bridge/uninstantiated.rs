//! Asks what rustc knows of a type *before* it instantiates a function, which decides some of the
//! function's meaning. An inherent method applies only if the bounds in scope prove its own.

use std::ops::Deref;

use hipthreads_describe::describe::{Describer, Fact};

use super::DeviceType;
use super::asking::{Number, readers};
use super::shadow::{Pair, Slot, any};

impl<T: ?Sized> Slot<T> {
    /// Takes the type of a place, which may be in a packed struct.
    pub fn at<'a>(self, _: *const T) -> &'a T {
        any()
    }
}

// A closure is no `DeviceType`, which matters: rustc has yet to decide whether it is `Copy`.
impl<T: Copy + DeviceType> Slot<T> {
    /// Whether a closure copies or moves a value of this type.
    pub fn copy_fact(self) -> Number<1> {
        Number
    }
}

/// Gives way to the inherent method where that applies.
pub trait Moves: Sized {
    /// It is not `Copy`.
    fn copy_fact(self) -> Number<0> {
        Number
    }
}

impl<T: DeviceType + ?Sized> Moves for Slot<T> {}

/// The answers for a type that no other method applies to.
pub trait Otherwise {
    /// The translator must find out.
    fn copy_fact(&self) -> Number<2> {
        Number
    }

    /// It is a call, which evaluates its left side first.
    fn built_in_fact(&self) -> Number<0> {
        Number
    }

    /// It is a type parameter or an `impl Trait`.
    fn hides_fields(&self) -> Number<1> {
        Number
    }

    /// Nothing is known to be behind it.
    fn behind(&self) -> Slot<Self> {
        Slot::NEW
    }

    /// It is no [opaque](super::opaque) type.
    fn look_inside(&self) {}

    /// The same.
    fn names_variant(&self) {}

    /// It may be an enum.
    fn unless_primitive(&self) -> Self
    where
        Self: Copy,
    {
        *self
    }
}

impl<T: ?Sized> Otherwise for Slot<T> {}

/// A number or a `bool`.
pub trait Primitive {}

macro_rules! primitives {
    ($($ty:ty)*) => {$(impl Primitive for $ty {})*};
}

primitives!(bool u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize f32 f64);

impl<A: Primitive, B: Primitive> Pair<A, B> {
    /// Whether `a += b` is built in, and so evaluates its right side first.
    pub fn built_in_fact(self) -> Number<1> {
        Number
    }
}

/// A struct or enum that the code knows by name, behind any number of references and owners.
pub trait Named {
    /// That struct or enum.
    type Itself: ?Sized;
}

macro_rules! pointers {
    ($($ty:ty),*) => {$(
        impl<T: Named + ?Sized> Named for $ty {
            type Itself = T::Itself;
        }
    )*};
}

pointers!(&T, &mut T, Box<T>, std::rc::Rc<T>, std::sync::Arc<T>);

impl<T: ?Sized> Named for Slot<T> {
    type Itself = Self;
}

impl<T: Named + ?Sized> Slot<T> {
    /// Whether `value.field` passes over the type's own fields, to those behind its `Deref`.
    pub fn hides_fields(self) -> Number<0> {
        Number
    }
}

impl<T: Named<Itself: Deref> + ?Sized> Slot<T> {
    /// The slot for the target of its `Deref`.
    pub fn behind(self) -> Slot<<T::Itself as Deref>::Target> {
        Slot::NEW
    }
}

/// What `into_iter` returns for a boxed slice and for an array, in each edition.
pub trait Edition {
    /// That edition.
    const YEAR: u64;
}

impl Edition for (std::slice::Iter<'_, u8>, std::slice::Iter<'_, u8>) {
    const YEAR: u64 = 2018;
}

impl Edition for (std::slice::Iter<'_, u8>, std::array::IntoIter<u8, 1>) {
    const YEAR: u64 = 2021;
}

impl Edition for (std::vec::IntoIter<u8>, std::array::IntoIter<u8, 1>) {
    const YEAR: u64 = 2024;
}

readers! {
    /// The edition of some code.
    fn edition_fact[E](Slot<E>) where [E: Edition] = |_| Fact::Number(E::YEAR);
}
