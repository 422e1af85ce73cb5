//! Ranges of integers as chains.

use std::marker::PhantomData;
use std::ops::{Range, RangeInclusive};

use hipthreads_core::bridge::DeviceType;
use hipthreads_core::library::builtin;
use hipthreads_macros::library;

use super::raw::Position;
use super::traits::{IndexedParallelIterator, IntoParallelIterator, ParallelIterator, Sealed};

/// The integers of at most 64 bits.
#[library]
#[diagnostic::on_unimplemented(
    message = "a range of `{Self}` is not a parallel iterator",
    note = "only ranges of integers of at most 64 bits are"
)]
pub trait Integer: DeviceType + Copy + Send + PartialOrd {
    #[host]
    fn widened(self) -> i128;

    #[host]
    fn from_low_bits(bits: u64) -> Self;
}

macro_rules! integers {
    ($($ty:ty)*) => {$(
        impl Integer for $ty {
            fn widened(self) -> i128 {
                self as i128
            }

            fn from_low_bits(bits: u64) -> $ty {
                bits as $ty
            }
        }
    )*};
}

integers!(u8 u16 u32 u64 usize i8 i16 i32 i64 isize);

fn widen<T: Integer>(value: T) -> i128 {
    value.widened()
}

#[library]
fn widen<T: Integer>(value: T) -> i128 {
    builtin::cast(value)
}

fn narrow<T: Integer>(bits: u64) -> T {
    T::from_low_bits(bits)
}

#[library]
fn narrow<T: Integer>(bits: u64) -> T {
    builtin::cast(bits)
}

#[library(no_capture)]
#[must_use = "a parallel iterator does nothing until it is consumed"]
pub struct Counting<T> {
    start: u64,
    length: usize,
    item: PhantomData<T>,
}

impl<T> Sealed for Counting<T> {}

#[library(both)]
impl<T: Integer> ParallelIterator for Counting<T> {
    type Item = T;

    fn __positions(&self) -> usize {
        self.length
    }

    fn __item(&self, at: Position) -> T {
        narrow::<T>(self.start.wrapping_add(at.index() as u64))
    }
}

#[library(both)]
impl<T: Integer> IndexedParallelIterator for Counting<T> {}

#[library(both)]
impl<T: Integer> IntoParallelIterator for Range<T> {
    type Iter = Counting<T>;
    type Item = T;

    fn into_par_iter(self) -> Counting<T> {
        let (start, end) = (widen(self.start), widen(self.end));
        let length = if start < end { (end as usize).wrapping_sub(start as usize) } else { 0 };
        Counting { start: start as u64, length, item: PhantomData }
    }
}

#[library(both)]
impl<T: Integer> IntoParallelIterator for RangeInclusive<T> {
    type Iter = Counting<T>;
    type Item = T;

    #[track_caller]
    fn into_par_iter(self) -> Counting<T> {
        let mut all = (*self.start()..*self.end()).into_par_iter();
        assert!(all.length < usize::MAX, "a parallel iterator has at most `usize::MAX` items");
        all.length += !self.is_empty() as usize;
        all
    }
}
