//! Iterators with one item at most.

use core::iter::{Empty, Once};
use core::{option, result};

use hipthreads_macros::library;

use super::{Hint, clone_by_fields, trust};
use crate::bridge::DeviceType;
use crate::library::builtin::{from_mirror, mirror, slice_from_parts};

macro_rules! at_most_one {
    ($($mirror:ident<$($lifetime:lifetime,)? T> = $real:ty, $item:ty $(, $option:ident)?;)*) => {$(
        #[library($($option = $real,)? no_capture)]
        pub struct $mirror<$($lifetime,)? T> {
            pub item: Option<$item>,
        }

        #[library]
        impl<$($lifetime,)? T> Iterator for $real {
            fn next(&mut self) -> Option<$item> {
                mirror(self).item.take()
            }

            fn trust() -> u8 {
                trust::LENGTH
            }

            fn size_hint(&self) -> Hint {
                if mirror(self).item.is_some() { (1, Some(1)) } else { (0, Some(0)) }
            }
        }

        #[library]
        impl<$($lifetime,)? T> DoubleEndedIterator for $real {
            fn next_back(&mut self) -> Option<$item> {
                self.next()
            }
        }

        #[library]
        impl<$($lifetime,)? T> ExactSizeIterator for $real {}
    )*};
}

at_most_one! {
    EmptyFields<T> = Empty<T>, T;
    OnceFields<T> = Once<T>, T, mirrors;
    SomeFields<T> = option::IntoIter<T>, T, mirrors;
    SomeRefFields<'a, T> = option::Iter<'a, T>, &'a T, mirrors;
    SomeMutFields<'a, T> = option::IterMut<'a, T>, &'a mut T, mirrors;
    OkFields<T> = result::IntoIter<T>, T, mirrors;
    OkRefFields<'a, T> = result::Iter<'a, T>, &'a T, mirrors;
    OkMutFields<'a, T> = result::IterMut<'a, T>, &'a mut T, mirrors;
}

// Unlike the others, it can be a constant.
crate::__mirror!(
    [<T: DeviceType>] Empty<T> => EmptyFields<T> [],
    |_| EmptyFields { item: None },
    |_| core::iter::empty()
);

clone_by_fields! {
    [T] Empty<T> => EmptyFields { ; item }
    [T: Clone] Once<T> => OnceFields { item }
    [T: Clone] option::IntoIter<T> => SomeFields { item }
    [T] option::Iter<'_, T> => SomeRefFields { ; item }
    [T: Clone] result::IntoIter<T> => OkFields { item }
    [T] result::Iter<'_, T> => OkRefFields { ; item }
}

macro_rules! into_iterators {
    ($([$($generics:tt)*] $source:ty => $mirror:ident $(. $method:ident())*;)*) => {$(
        #[library]
        impl<$($generics)*> IntoIterator for $source {
            fn into_iter(self) -> Self::IntoIter {
                from_mirror($mirror { item: self $(.$method())* })
            }

            fn length_bounds() -> Option<(usize, usize)> {
                Some((0, 1))
            }
        }
    )*};
}

into_iterators! {
    [T] Option<T> => SomeFields;
    ['a, T] &'a Option<T> => SomeRefFields.as_ref();
    ['a, T] &'a mut Option<T> => SomeMutFields.as_mut();
    [T, E] Result<T, E> => OkFields.ok();
    ['a, T, E] &'a Result<T, E> => OkRefFields.as_ref().ok();
    ['a, T, E] &'a mut Result<T, E> => OkMutFields.as_mut().ok();
}

#[library(extension = OptionIterators)]
impl<T> Option<T> {
    fn iter(&self) -> option::Iter<'_, T> {
        self.into_iter()
    }

    fn iter_mut(&mut self) -> option::IterMut<'_, T> {
        self.into_iter()
    }

    fn as_slice(&self) -> &[T] {
        match self {
            Some(item) => &*slice_from_parts(item, 1),
            None => <&[T]>::default(),
        }
    }
}

#[library(extension = ResultIterators)]
impl<T, E> Result<T, E> {
    fn iter(&self) -> result::Iter<'_, T> {
        self.into_iter()
    }

    fn iter_mut(&mut self) -> result::IterMut<'_, T> {
        self.into_iter()
    }
}
