//! Slices.

mod ascii;
mod compare;
mod convert;
mod index;
mod iteration;
mod sort;
mod split;

use core::cmp::Ordering;
use core::ops::{Range, RangeBounds};

use hipthreads_macros::library;

pub use self::ascii::ByteStringMethods;
pub(super) use self::index::{Selector, positions};
pub use self::iteration::{
    IterMethods, IterMutMethods, RemainderMethods, RemainderMutMethods, SliceIterators,
};
pub use self::sort::SliceSorts;
pub(super) use self::sort::{SHORT, insertion_sort, put_in_order_if_one_run};
pub use self::split::SliceSplits;
use super::builtin::{self, cast, length, offset, slice_from_parts, wrapping_add, wrapping_sub};

/// An element, without a check.
#[library]
pub fn element<'a, T>(slice: &[T], index: usize) -> &'a mut T {
    builtin::deref(offset(cast::<&[T], *const T>(slice), index))
}

/// So many elements from `start` on, without a check.
#[library]
pub fn part<'a, T>(slice: &[T], start: usize, count: usize) -> &'a mut [T] {
    slice_from_parts(offset(cast::<&[T], *const T>(slice), start), count)
}

/// The elements before and from `middle`, if there are that many.
#[library]
fn halves<'a, T>(slice: &[T], middle: usize) -> Option<(&'a mut [T], &'a mut [T])> {
    if middle > length(slice) {
        return None;
    }
    Some((part(slice, 0, middle), part(slice, middle, wrapping_sub(length(slice), middle))))
}

/// Declares each method twice, for a shared and for a unique borrow. `$($unique)?` is `mut` or not.
macro_rules! borrowing_methods {
    ($trait:ident $($unique:ident)?: $get:ident $first:ident $last:ident $split_first:ident
        $split_last:ident $split_at:ident $split_at_checked:ident $first_chunk:ident
        $last_chunk:ident $as_chunks:ident) => {
        #[library(extension = $trait)]
        impl<T> [T] {
            fn $get<'a, I: Selector<T>>(&'a $($unique)? self, index: I) -> Option<&'a $($unique)? I::Output>
            where T: 'a {
                Some(&$($unique)? *index.try_select(self)?)
            }

            fn $first(&$($unique)? self) -> Option<&$($unique)? T> {
                self.$get(0)
            }

            fn $last(&$($unique)? self) -> Option<&$($unique)? T> {
                self.$get(wrapping_sub(length(self), 1))
            }

            fn $split_first(&$($unique)? self) -> Option<(&$($unique)? T, &$($unique)? [T])> {
                if let [first, rest @ ..] = self { Some((first, rest)) } else { None }
            }

            fn $split_last(&$($unique)? self) -> Option<(&$($unique)? T, &$($unique)? [T])> {
                if let [rest @ .., last] = self { Some((last, rest)) } else { None }
            }

            fn $split_at(&$($unique)? self, middle: usize) -> (&$($unique)? [T], &$($unique)? [T]) {
                let Some(both) = self.$split_at_checked(middle) else { panic!("mid > len") };
                both
            }

            fn $split_at_checked(&$($unique)? self, middle: usize)
                -> Option<(&$($unique)? [T], &$($unique)? [T])> {
                let (front, back) = halves(self, middle)?;
                Some((&$($unique)? *front, &$($unique)? *back))
            }

            fn $first_chunk<const N: usize>(&$($unique)? self) -> Option<&$($unique)? [T; N]> {
                if length(self) < N { None } else { Some(cast(self)) }
            }

            fn $last_chunk<const N: usize>(&$($unique)? self) -> Option<&$($unique)? [T; N]> {
                Some(cast(element(self, length(self).checked_sub(N)?)))
            }

            fn $as_chunks<const N: usize>(&$($unique)? self) -> (&$($unique)? [[T; N]], &$($unique)? [T]) {
                assert!(N != 0, "chunk size must be non-zero");
                let count = length(self) / N;
                let chunks = slice_from_parts(cast::<&[T], *const [T; N]>(self), count);
                (&$($unique)? *chunks, &$($unique)? *part(self, count * N, length(self) % N))
            }
        }
    };
}

borrowing_methods!(SliceParts: get first last split_first split_last split_at split_at_checked
    first_chunk last_chunk as_chunks);
borrowing_methods!(SlicePartsMut mut: get_mut first_mut last_mut split_first_mut split_last_mut
    split_at_mut split_at_mut_checked first_chunk_mut last_chunk_mut as_chunks_mut);

#[library(extension = SliceMethods)]
impl<T> [T] {
    fn len(&self) -> usize {
        length(self)
    }

    fn is_empty(&self) -> bool {
        length(self) == 0
    }

    fn swap(&mut self, first: usize, second: usize) {
        core::mem::swap(&mut self[first], &mut self[second]);
    }

    fn swap_with_slice(&mut self, other: &mut [T]) {
        assert!(self.len() == other.len(), "destination and source slices have different lengths");
        for index in 0..self.len() {
            core::mem::swap(element(self, index), element(other, index));
        }
    }

    fn reverse(&mut self) {
        let last = wrapping_sub(self.len(), 1);
        for index in 0..self.len() / 2 {
            core::mem::swap(element(self, index), element(self, wrapping_sub(last, index)));
        }
    }

    fn rotate_left(&mut self, mid: usize) {
        let Some((front, back)) = halves(self, mid) else {
            panic!("assertion failed: mid <= self.len()")
        };
        front.reverse();
        back.reverse();
        self.reverse();
    }

    fn rotate_right(&mut self, k: usize) {
        assert!(k <= self.len(), "assertion failed: k <= self.len()");
        self.rotate_left(wrapping_sub(self.len(), k));
    }

    fn fill(&mut self, value: T)
    where
        T: Clone,
    {
        if let [rest @ .., last] = self {
            for item in rest {
                item.clone_from(&value);
            }
            *last = value;
        }
    }

    fn fill_with<F: FnMut() -> T>(&mut self, mut make: F) {
        for item in self {
            *item = make();
        }
    }

    fn copy_from_slice(&mut self, source: &[T])
    where
        T: Copy,
    {
        let (found, wanted) = (source.len(), self.len());
        assert!(
            found == wanted,
            "copy_from_slice: source slice length ({found}) does not match destination slice length ({wanted})"
        );
        for index in 0..wanted {
            *element(self, index) = *element(source, index);
        }
    }

    fn clone_from_slice(&mut self, source: &[T])
    where
        T: Clone,
    {
        assert!(self.len() == source.len(), "destination and source slices have different lengths");
        for index in 0..self.len() {
            T::clone_from(element(self, index), element(source, index));
        }
    }

    fn copy_within<R: RangeBounds<usize>>(&mut self, source: R, target: usize)
    where
        T: Copy,
    {
        let Range { start, end } = positions(&source, self.len());
        let count = end - start;
        assert!(target <= self.len() - count, "dest is out of bounds");
        let (from, to) = (part(self, start, count), part(self, target, count));
        for step in 0..count {
            // Each element is read before an overlapping copy overwrites it.
            let index = if target <= start { step } else { wrapping_sub(count - 1, step) };
            *element(to, index) = *element(from, index);
        }
    }

    fn contains(&self, wanted: &T) -> bool
    where
        T: PartialEq,
    {
        self.iter().any(|item| *item == *wanted)
    }

    fn starts_with(&self, prefix: &[T]) -> bool
    where
        T: PartialEq,
    {
        self.len() >= prefix.len() && *prefix == *part(self, 0, prefix.len())
    }

    fn ends_with(&self, suffix: &[T]) -> bool
    where
        T: PartialEq,
    {
        self.len() >= suffix.len()
            && *suffix == *part(self, self.len() - suffix.len(), suffix.len())
    }

    fn binary_search(&self, wanted: &T) -> Result<usize, usize>
    where
        T: Ord,
    {
        self.binary_search_by(|item| Ord::cmp(item, wanted))
    }

    fn binary_search_by_key<'a, B: Ord, F: FnMut(&'a T) -> B>(
        &'a self,
        wanted: &B,
        mut key: F,
    ) -> Result<usize, usize>
    where
        T: 'a,
    {
        self.binary_search_by(|item| Ord::cmp(&key(item), wanted))
    }

    /// It probes where `core` does, so among equal elements it finds the same one.
    fn binary_search_by<'a, F: FnMut(&'a T) -> Ordering>(
        &'a self,
        mut compare: F,
    ) -> Result<usize, usize>
    where
        T: 'a,
    {
        let (mut low, mut count) = (0, self.len());
        if count == 0 {
            return Err(0);
        }
        while count > 1 {
            let middle = wrapping_add(low, count / 2);
            if !matches!(compare(&*element(self, middle)), Ordering::Greater) {
                low = middle;
            }
            count = wrapping_sub(count, count / 2);
        }
        match compare(&*element(self, low)) {
            Ordering::Less => Err(wrapping_add(low, 1)),
            Ordering::Equal => Ok(low),
            Ordering::Greater => Err(low),
        }
    }

    fn partition_point<P: FnMut(&T) -> bool>(&self, mut test: P) -> usize {
        let (Ok(index) | Err(index)) = self
            .binary_search_by(|item| if test(item) { Ordering::Less } else { Ordering::Greater });
        index
    }
}

#[library(extension = NestedSliceMethods)]
impl<T, const N: usize> [[T; N]] {
    fn as_flattened(&self) -> &[T] {
        let Some(count) = self.len().checked_mul(N) else { panic!("slice len overflow") };
        &*slice_from_parts(cast::<&[[T; N]], *const T>(self), count)
    }

    fn as_flattened_mut(&mut self) -> &mut [T] {
        let flat = self.as_flattened();
        part(flat, 0, flat.len())
    }
}

#[library]
impl<T> Default for &[T] {
    fn default() -> Self {
        &*<&mut [T]>::default()
    }
}

#[library]
impl<T> Default for &mut [T] {
    fn default() -> Self {
        slice_from_parts(cast::<usize, *const T>(const { align_of::<T>() }), 0)
    }
}
