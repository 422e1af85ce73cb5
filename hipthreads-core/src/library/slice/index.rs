//! Indexing by position and by range.

use core::ops::{
    Bound, Range, RangeBounds, RangeFrom, RangeFull, RangeInclusive, RangeTo, RangeToInclusive,
};

use hipthreads_macros::library;

use super::{element, part};
use crate::bridge::DeviceType;
use crate::library::builtin::{length, mirror, wrapping_add, wrapping_sub};

/// The device side of `SliceIndex`. One method serves shared and unique borrows alike.
#[library]
#[diagnostic::on_unimplemented(message = "a slice is indexed by a `usize` or a range of them")]
pub trait Selector<T>: core::slice::SliceIndex<[T], Output: DeviceType> + Sized {
    fn try_select(self, slice: &[T]) -> Option<&mut Self::Output>;
    fn select(self, slice: &[T]) -> &mut Self::Output;
}

#[library]
impl<T> Selector<T> for usize {
    fn try_select(self, slice: &[T]) -> Option<&mut T> {
        if self < length(slice) { Some(element(slice, self)) } else { None }
    }

    fn select(self, slice: &[T]) -> &mut T {
        &mut slice[self]
    }
}

/// The positions that a range selects, or else the two that its panic is about.
type Selection = Result<Range<usize>, Range<usize>>;

#[library]
fn between(start: usize, end: usize, length: usize) -> Selection {
    if start <= end && end <= length { Ok(start..end) } else { Err(start..end) }
}

#[library]
fn through(start: usize, last: usize, is_exhausted: bool, length: usize) -> Selection {
    if last >= length {
        return Err(start..last);
    }
    let end = wrapping_add(last, 1);
    between(if is_exhausted { end } else { start }, end, length)
}

#[library]
fn within<R: RangeBounds<usize>>(range: &R, length: usize) -> Selection {
    let (start, end) = (range.start_bound(), range.end_bound());
    let end = match end {
        Bound::Included(&last) => through(0, last, false, length)?.end,
        Bound::Excluded(&end) => between(0, end, length)?.end,
        Bound::Unbounded => length,
    };
    match start {
        Bound::Included(&start) => between(start, end, length),
        Bound::Excluded(&before) if before >= end => Err(before..end),
        Bound::Excluded(&before) => Ok(before + 1..end),
        Bound::Unbounded => Ok(0..end),
    }
}

/// What a range selects of so many elements. It panics as indexing does.
#[library]
pub fn positions<R: RangeBounds<usize>>(range: &R, length: usize) -> Range<usize> {
    or_panic(within(range, length), length)
}

#[library]
fn or_panic(selection: Selection, length: usize) -> Range<usize> {
    match selection {
        Ok(range) => range,
        Err(Range { start, end }) => out_of_range(start, end, length),
    }
}

#[library]
fn out_of_range(start: usize, end: usize, length: usize) -> ! {
    if start > length {
        panic!("range start index {start} out of range for slice of length {length}")
    } else if start > end && end <= length {
        panic!("slice index starts at {start} but ends at {end}")
    } else {
        panic!("range end index {end} out of range for slice of length {length}")
    }
}

macro_rules! ranges {
    ($($ty:ty: |$range:ident, $length:ident| $selection:expr;)*) => {$(
        #[library]
        impl<T> Selector<T> for $ty {
            fn try_select(self, slice: &[T]) -> Option<&mut [T]> {
                let ($range, $length) = (self, length(slice));
                let Ok(Range { start, end }) = $selection else { return None };
                Some(part(slice, start, wrapping_sub(end, start)))
            }

            fn select(self, slice: &[T]) -> &mut [T] {
                let ($range, $length) = (self, length(slice));
                let Range { start, end } = or_panic($selection, $length);
                part(slice, start, wrapping_sub(end, start))
            }
        }
    )*};
}

ranges! {
    Range<usize>: |range, count| between(range.start, range.end, count);
    RangeFrom<usize>: |range, count| between(range.start, count, count);
    RangeTo<usize>: |range, count| between(0, range.end, count);
    RangeFull: |range, count| between(0, count, count);
    RangeToInclusive<usize>: |range, count| through(0, range.end, false, count);
    RangeInclusive<usize>: |range, count|
        through(*range.start(), *range.end(), mirror(&range).exhausted, count);
    (Bound<usize>, Bound<usize>): |range, count| within(&range, count);
}

#[library]
impl<T, I: Selector<T>> Index<I> for [T] {
    fn index(&self, index: I) -> &Self::Output {
        &*index.select(self)
    }
}

#[library]
impl<T, I: Selector<T>> IndexMut<I> for [T] {
    fn index_mut(&mut self, index: I) -> &mut Self::Output {
        index.select(self)
    }
}
