//! The methods of slices that make a `Vec` or a `String`.

use hipthreads_macros::library;

use crate::bridge::DeviceType;
use crate::library::builtin::transmute;
use crate::library::convert::DeviceClone;
use crate::library::operators::counterpart;

counterpart! {
    #[library(calls = ToOwnedCalls)]
    pub trait DeviceToOwned: ToOwned<Owned: DeviceType> + DeviceType {
        fn to_owned(&self) -> Self::Owned;
    }
}

#[library]
impl<T: Clone> ToOwned for T {
    fn to_owned(&self) -> T {
        T::clone(self)
    }
}

#[library]
impl<T: Clone> ToOwned for [T] {
    fn to_owned(&self) -> Vec<T> {
        self.to_vec()
    }
}

#[library]
impl ToOwned for str {
    fn to_owned(&self) -> String {
        transmute(self.as_bytes().to_vec())
    }
}

#[library(extension = SliceCopies)]
impl<T> [T] {
    fn to_vec(&self) -> Vec<T>
    where
        T: Clone,
    {
        let mut vector = Vec::<T>::with_capacity(self.len());
        vector.extend_from_slice(self);
        vector
    }

    fn repeat(&self, count: usize) -> Vec<T>
    where
        T: Copy,
    {
        let length = self.len().checked_mul(count).expect("capacity overflow");
        let mut vector = Vec::<T>::with_capacity(length);
        while vector.len() < length {
            vector.extend(self);
        }
        vector
    }
}

#[library(extension = BoxedSliceMethods)]
impl<T> Box<[T]> {
    fn into_vec(self) -> Vec<T> {
        Vec::<T>::from(self)
    }
}

/// What `concat` and `join` put together. It stands for `Concat` and `Join`, which are unstable.
#[library]
pub trait Piece: DeviceType {
    type Item: DeviceClone;
    /// A `Vec` of the items, or a `String`.
    type Whole: DeviceType;

    fn items_of(piece: &Self) -> &[Self::Item];
}

macro_rules! pieces {
    ($([$($generics:tt)*] $piece:ty => $item:ty, $whole:ty: |$value:ident| $items:expr;)*) => {$(
        #[library]
        impl<$($generics)*> Piece for $piece {
            type Item = $item;
            type Whole = $whole;

            fn items_of($value: &Self) -> &[$item] {
                $items
            }
        }
    )*};
}

pieces! {
    [T: Clone] Vec<T> => T, Vec<T>: |it| it;
    [T: Clone] &[T] => T, Vec<T>: |it| it;
    [T: Clone] &mut [T] => T, Vec<T>: |it| it;
    [T: Clone] Box<[T]> => T, Vec<T>: |it| it;
    [T: Clone, const N: usize] [T; N] => T, Vec<T>: |it| it;
    [] String => u8, String: |it| it.as_bytes();
    [] &str => u8, String: |it| it.as_bytes();
    [] Box<str> => u8, String: |it| it.as_bytes();
}

/// What `join` puts between slices: an item, or a slice of them.
#[library]
pub trait Separator<T>: DeviceType {
    fn as_items(separator: &Self) -> &[T];
}

#[library]
impl<T> Separator<T> for &T {
    fn as_items(separator: &Self) -> &[T] {
        &*crate::library::builtin::slice_from_parts(*separator, 1)
    }
}

#[library]
impl<T> Separator<T> for &[T] {
    fn as_items(separator: &Self) -> &[T] {
        separator
    }
}

#[library]
fn joined<P: Piece>(pieces: &[P], separator: &[P::Item]) -> P::Whole {
    let gaps = separator.len().saturating_mul(pieces.len().saturating_sub(1));
    let length = pieces.iter().fold(gaps, |sum, it| sum.saturating_add(P::items_of(it).len()));
    let mut whole = Vec::<P::Item>::with_capacity(length);
    for (index, piece) in pieces.iter().enumerate() {
        if index > 0 {
            whole.extend_from_slice(separator);
        }
        whole.extend_from_slice(P::items_of(piece));
    }
    transmute(whole)
}

#[library(extension = Concatenation)]
impl<P: Piece> [P] {
    fn concat(&self) -> P::Whole {
        joined(self, <&[P::Item]>::default())
    }
}

#[library(extension = SliceJoins)]
impl<T, P: Piece<Item = T, Whole = Vec<T>>> [P] {
    fn join<S: Separator<T>>(&self, separator: S) -> Vec<T> {
        joined(self, S::as_items(&separator))
    }
}

#[library(extension = TextJoins)]
impl<P: Piece<Item = u8, Whole = String>> [P] {
    fn join(&self, separator: &str) -> String {
        joined(self, separator.as_bytes())
    }
}
