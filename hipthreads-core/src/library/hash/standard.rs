//! `Hash` for the types of `std` that cannot derive it here.

use core::convert::Infallible;
use core::hash::{Hash, Hasher};
use core::marker::PhantomData;
use core::mem::ManuallyDrop;
use core::ops::RangeInclusive;
use core::sync::atomic;
use core::time::Duration;
use std::rc::Rc;
use std::sync::Arc;
use std::time::Instant;

use hipthreads_macros::library;

use crate::library::atomic::Order;
use crate::library::builtin::{cast, mirror, size_of, slice_from_parts, transmute, wrapping_mul};

macro_rules! integer {
    ($ty:ty, $write:ident) => {
        #[library]
        impl Hash for $ty {
            fn hash<H: Hasher>(&self, state: &mut H) {
                Hasher::$write(state, *self);
            }

            fn hash_slice<H: Hasher>(data: &[$ty], state: &mut H) {
                Hasher::write(state, standard::bytes_of(data));
            }
        }
    };
}
pub(super) use integer;

#[library]
pub fn bytes_of<T>(data: &[T]) -> &[u8] {
    let first: *const u8 = cast(cast::<&[T], *const T>(data));
    slice_from_parts(first, wrapping_mul(data.len(), size_of::<T>()))
}

/// Implements `Hash` as that of each of some parts.
macro_rules! hash_by_parts {
    ($([$($generics:tt)*] $ty:ty: |$this:ident| $($part:expr),*;)*) => {$(
        #[library]
        impl<$($generics)*> Hash for $ty {
            fn hash<__H: Hasher>(&self, state: &mut __H) {
                let $this = self;
                $(Hash::hash(&$part, state);)*
            }
        }
    )*};
}

hash_by_parts! {
    [] bool: |it| *it as u8;
    [] char: |it| *it as u32;
    [] Infallible: |it|;
    [#[callable] T: ?Sized] PhantomData<T>: |it|;
    [T: Hash + ?Sized] &T: |it| **it;
    [T: Hash + ?Sized] &mut T: |it| **it;
    [T: Hash + ?Sized] Box<T>: |it| **it;
    [T: Hash + ?Sized] Rc<T>: |it| **it;
    [T: Hash + ?Sized] Arc<T>: |it| **it;
    [T: Hash] Vec<T>: |it| *it.as_slice();
    [] String: |it| *it.as_str();
    [T: Hash, const N: usize] [T; N]: |it| *it.as_slice();
    [T: Hash] ManuallyDrop<T>: |it| **it;
    [T: Hash] RangeInclusive<T>: |it| mirror(it).start, mirror(it).end, mirror(it).exhausted;
    [] Duration: |it| it.as_secs(), it.subsec_nanos();
    [] Instant: |it| transmute::<Instant, Duration>(*it);
    [] atomic::Ordering: |it| transmute::<atomic::Ordering, Order>(*it) as isize;
    [] (): |it|;
    [A: Hash] (A,): |it| it.0;
    [A: Hash, B: Hash] (A, B): |it| it.0, it.1;
    [A: Hash, B: Hash, C: Hash] (A, B, C): |it| it.0, it.1, it.2;
    [A: Hash, B: Hash, C: Hash, D: Hash] (A, B, C, D): |it| it.0, it.1, it.2, it.3;
}

macro_rules! long_tuples {
    ($(($($index:tt $element:ident)*))*) => {
        hash_by_parts!($([$($element: Hash),*] ($($element,)*): |it| $(it.$index),*;)*);
    };
}

long_tuples! {
    (0 A 1 B 2 C 3 D 4 E)
    (0 A 1 B 2 C 3 D 4 E 5 F)
    (0 A 1 B 2 C 3 D 4 E 5 F 6 G)
    (0 A 1 B 2 C 3 D 4 E 5 F 6 G 7 H)
    (0 A 1 B 2 C 3 D 4 E 5 F 6 G 7 H 8 I)
    (0 A 1 B 2 C 3 D 4 E 5 F 6 G 7 H 8 I 9 J)
    (0 A 1 B 2 C 3 D 4 E 5 F 6 G 7 H 8 I 9 J 10 K)
    (0 A 1 B 2 C 3 D 4 E 5 F 6 G 7 H 8 I 9 J 10 K 11 L)
}

#[library]
impl<T: Hash> Hash for [T] {
    fn hash<H: Hasher>(&self, state: &mut H) {
        Hasher::write_usize(state, self.len());
        Hash::hash_slice(self, state);
    }
}

#[library]
impl Hash for str {
    fn hash<H: Hasher>(&self, state: &mut H) {
        Hasher::write(state, self.as_bytes());
        Hasher::write_u8(state, 0xff);
    }
}
