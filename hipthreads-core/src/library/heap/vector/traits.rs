//! The traits of `Vec`.

use core::cmp::Ordering;
use core::slice::{Iter, IterMut};

use hipthreads_macros::library;

use super::storage::{from_parts, place, set_length};
use crate::library::builtin::{cast, read, write};
use crate::library::slice::Selector;

#[library]
impl<T> Deref for Vec<T> {
    fn deref(&self) -> &[T] {
        self.as_slice()
    }
}

#[library]
impl<T> DerefMut for Vec<T> {
    fn deref_mut(&mut self) -> &mut [T] {
        self.as_mut_slice()
    }
}

#[library]
impl<T, I: Selector<T>> Index<I> for Vec<T> {
    fn index(&self, index: I) -> &Self::Output {
        &*index.select(self.as_slice())
    }
}

#[library]
impl<T, I: Selector<T>> IndexMut<I> for Vec<T> {
    fn index_mut(&mut self, index: I) -> &mut Self::Output {
        index.select(self.as_slice())
    }
}

#[library]
impl<T> Default for Vec<T> {
    fn default() -> Self {
        Vec::new()
    }
}

#[library]
impl<T: Clone> Clone for Vec<T> {
    fn clone(&self) -> Self {
        self.to_vec()
    }

    fn clone_from(&mut self, source: &Self) {
        self.truncate(source.len());
        let (front, back) = source.split_at(self.len());
        self.clone_from_slice(front);
        self.extend_from_slice(back);
    }
}

#[library]
impl<T> Extend<T> for Vec<T> {
    fn extend<I: IntoIterator<Item = T>>(&mut self, items: I) {
        let items = items.into_iter();
        self.reserve(items.size_hint().0);
        items.for_each(|item| self.push(item));
    }
}

#[library]
impl<'a, T: Copy + 'a> Extend<&'a T> for Vec<T> {
    fn extend<I: IntoIterator<Item = &'a T>>(&mut self, items: I) {
        <Self as Extend<T>>::extend(self, items.into_iter().copied());
    }
}

#[library]
impl<T> FromIterator<T> for Vec<T> {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        let items = items.into_iter();
        let mut vector = Vec::<T>::with_capacity(items.size_hint().0);
        items.for_each(|item| vector.push(item));
        vector
    }
}

#[library]
impl<'a, T> IntoIterator for &'a Vec<T> {
    fn into_iter(self) -> Iter<'a, T> {
        self.iter()
    }
}

#[library]
impl<'a, T> IntoIterator for &'a mut Vec<T> {
    fn into_iter(self) -> IterMut<'a, T> {
        self.iter_mut()
    }
}

macro_rules! equal_as_slices {
    ($($left:ty, $right:ty $(, $length:ident)?;)*) => {$(
        #[library]
        impl<T: PartialEq<U>, U $(, const $length: usize)?> PartialEq<$right> for $left {
            fn eq(&self, other: &$right) -> bool {
                self[..] == other[..]
            }
        }
    )*};
}

equal_as_slices! {
    Vec<T>, Vec<U>;
    Vec<T>, [U];
    Vec<T>, &[U];
    Vec<T>, &mut [U];
    Vec<T>, [U; N], N;
    Vec<T>, &[U; N], N;
    [T], Vec<U>;
    &[T], Vec<U>;
    &mut [T], Vec<U>;
}

#[library]
impl<T: PartialOrd> PartialOrd for Vec<T> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        PartialOrd::partial_cmp(self.as_slice(), other.as_slice())
    }
}

#[library]
impl<T: Ord> Ord for Vec<T> {
    fn cmp(&self, other: &Self) -> Ordering {
        Ord::cmp(self.as_slice(), other.as_slice())
    }
}

macro_rules! borrowed_as {
    ($($target:ty),*) => {$(
        #[library]
        impl<T> AsRef<$target> for Vec<T> {
            fn as_ref(&self) -> &$target {
                self
            }
        }

        #[library]
        impl<T> AsMut<$target> for Vec<T> {
            fn as_mut(&mut self) -> &mut $target {
                self
            }
        }
    )*};
}

borrowed_as!([T], Vec<T>);

conversions! {
    [T: Clone] &[T] => Vec<T>: |items| items.to_vec();
    [T: Clone] &mut [T] => Vec<T>: |items| items.to_vec();
    [T: Clone, const N: usize] &[T; N] => Vec<T>: |items| items.to_vec();
    [T] Box<[T]> => Vec<T>: |items| {
        let items = Box::leak(items);
        from_parts(cast(&*items), items.len(), items.len())
    };
    [T, const N: usize] [T; N] => Vec<T>: |items| {
        let mut vector = Vec::<T>::with_capacity(N);
        write(cast::<*mut T, *mut [T; N]>(place(&vector, 0)), items);
        set_length(&mut vector, N);
        vector
    };
}

#[library]
impl<T, const N: usize> TryFrom<Vec<T>> for [T; N] {
    fn try_from(mut vector: Vec<T>) -> Result<Self, Vec<T>> {
        if vector.len() != N {
            return Err(vector);
        }
        set_length(&mut vector, 0);
        Ok(read(cast::<*mut T, *mut [T; N]>(place(&vector, 0))))
    }
}
