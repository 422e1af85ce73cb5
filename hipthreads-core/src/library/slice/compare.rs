//! Comparisons of slices and arrays.

use core::cmp::Ordering;

use hipthreads_macros::library;

use super::element;

#[library]
impl<T: PartialEq<U>, U> PartialEq<[U]> for [T] {
    fn eq(&self, other: &[U]) -> bool {
        self.len() == other.len()
            && !(0..self.len()).any(|index| *element(self, index) != *element(other, index))
    }
}

#[library]
impl<T: PartialOrd> PartialOrd for [T] {
    fn partial_cmp(&self, other: &[T]) -> Option<Ordering> {
        for index in 0..self.len().min(other.len()) {
            match T::partial_cmp(element(self, index), element(other, index)) {
                Some(Ordering::Equal) => {}
                unequal => return unequal,
            }
        }
        PartialOrd::partial_cmp(&self.len(), &other.len())
    }
}

#[library]
impl<T: Ord> Ord for [T] {
    fn cmp(&self, other: &[T]) -> Ordering {
        for index in 0..self.len().min(other.len()) {
            match <T as Ord>::cmp(element(self, index), element(other, index)) {
                Ordering::Equal => {}
                unequal => return unequal,
            }
        }
        Ord::cmp(&self.len(), &other.len())
    }
}

macro_rules! equal_as_slices {
    ($($left:ty, $right:ty;)*) => {$(
        #[library]
        impl<T: PartialEq<U>, U, const N: usize> PartialEq<$right> for $left {
            fn eq(&self, other: &$right) -> bool {
                let (left, right): (&[T], &[U]) = (self, other);
                *left == *right
            }
        }
    )*};
}

equal_as_slices! {
    [T; N], [U; N];
    [T; N], [U];
    [T; N], &[U];
    [T; N], &mut [U];
    [T], [U; N];
    &[T], [U; N];
    &mut [T], [U; N];
}

#[library]
impl<T: PartialOrd, const N: usize> PartialOrd for [T; N] {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        PartialOrd::partial_cmp(self.as_slice(), other.as_slice())
    }
}

#[library]
impl<T: Ord, const N: usize> Ord for [T; N] {
    fn cmp(&self, other: &Self) -> Ordering {
        Ord::cmp(self.as_slice(), other.as_slice())
    }
}
