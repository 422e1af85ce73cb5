//! Views of part of a buffer.

use std::fmt;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut, Index, IndexMut};

use hipthreads_core::bridge::{self, Capture, DeviceType};
use hipthreads_core::library::builtin;
use hipthreads_macros::{intrinsic, library};

use super::host_access;

/// A view of device memory for any number of readers, as `&[T]` is.
///
/// On the device it derefs to `[T]`. On the host it can be measured and split, and dereferencing
/// it panics.
#[library(no_capture)]
pub struct Slice<'a, T> {
    pub(crate) data: *const T,
    pub(crate) length: usize,
    borrow: PhantomData<&'a [T]>,
}

/// A view of device memory for one writer, as `&mut [T]` is.
///
/// On the device it derefs to `[T]`, also mutably. On the host it can be measured and split, and
/// dereferencing it panics.
#[library(no_capture)]
pub struct SliceMut<'a, T> {
    pub(crate) data: *mut T,
    pub(crate) length: usize,
    borrow: PhantomData<&'a mut [T]>,
}

/// A view of numbers that any number of threads may both read and write.
///
/// If threads race on an element, a load gives one of the stored values. A store is certain to be
/// seen only after a join, a lock or the like, so wait on atomics, never on this.
#[library(no_capture)]
pub struct SharedSlice<'a, T> {
    pub(crate) data: *mut T,
    pub(crate) length: usize,
    borrow: PhantomData<&'a [T]>,
}

/// What a [`SharedSlice`] can hold: the integers and floats of at most 64 bits.
#[diagnostic::on_unimplemented(
    message = "a `SharedSlice` cannot hold `{Self}`",
    note = "it holds only integers and floats of at most 64 bits, which a race cannot tear",
    note = "for other types, split a `SliceMut` among the writers, or use `collect_into`"
)]
pub trait Number: Capture + Copy + Sync + sealed::Sealed {}

mod sealed {
    pub trait Sealed {}
}

macro_rules! numbers {
    ($($number:ty)*) => {$(
        impl sealed::Sealed for $number {}
        impl Number for $number {}
    )*};
}
numbers!(u8 u16 u32 u64 usize i8 i16 i32 i64 isize f32 f64);
#[cfg(feature = "half")]
numbers!(half::f16 half::bf16);

/// An iterator over a view in pieces, each a view of the same kind. The last may be shorter.
#[library]
#[must_use = "iterators are lazy"]
pub struct Chunks<V> {
    rest: V,
    size: usize,
}

/// Moves a pointer by elements of the size that the device gives them.
fn advance<T: DeviceType>(data: *const T, count: usize) -> *mut T {
    data.wrapping_byte_add(count * bridge::layout_of::<T>().size).cast_mut()
}

#[library]
fn advance<T>(data: *const T, count: usize) -> *mut T {
    builtin::offset(data, count)
}

/// What all three views have. `$bound` is what lets one cross to another thread.
macro_rules! view {
    ($view:ident, $split_at:ident, $chunks:ident, $bound:ident) => {
        #[library(both)]
        impl<'a, T: DeviceType> $view<'a, T> {
            pub(crate) fn from_parts(data: *mut T, length: usize) -> Self {
                $view { data, length, borrow: PhantomData }
            }

            /// The number of elements.
            pub fn len(&self) -> usize {
                self.length
            }

            /// Whether there are no elements.
            pub fn is_empty(&self) -> bool {
                self.length == 0
            }

            /// The views before `mid` and from `mid` on.
            ///
            /// # Panics
            /// If `mid > len`.
            #[track_caller]
            pub fn $split_at(self, mid: usize) -> (Self, Self) {
                assert!(mid <= self.length, "mid > len");
                (self.part(0, mid), self.part(mid, self.length - mid))
            }

            /// Views of `size` elements each, except that the last may be shorter.
            ///
            /// # Panics
            /// If `size` is 0.
            #[track_caller]
            pub fn $chunks(self, size: usize) -> Chunks<Self> {
                assert!(size != 0, "chunk size must be non-zero");
                Chunks { rest: self, size }
            }

            fn part(&self, start: usize, length: usize) -> Self {
                Self::from_parts(advance(self.data, start), length)
            }
        }

        #[library(both)]
        impl<'a, T: DeviceType> Iterator for Chunks<$view<'a, T>> {
            type Item = $view<'a, T>;

            fn next(&mut self) -> Option<$view<'a, T>> {
                let left = self.rest.length;
                if left == 0 {
                    return None;
                }
                let length = if self.size < left { self.size } else { left };
                let chunk = self.rest.part(0, length);
                self.rest = self.rest.part(length, left - length);
                Some(chunk)
            }

            #[host]
            fn size_hint(&self) -> (usize, Option<usize>) {
                let count = self.rest.length.div_ceil(self.size);
                (count, Some(count))
            }
        }

        impl<T: DeviceType> ExactSizeIterator for Chunks<$view<'_, T>> {}

        impl<T> fmt::Debug for $view<'_, T> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.debug_struct(stringify!($view)).field("len", &self.length).finish_non_exhaustive()
            }
        }

        // SAFETY: the bound is that of the reference which the view stands for.
        unsafe impl<T: $bound> Send for $view<'_, T> {}
        // SAFETY: a shared reference to a view gives at most shared references to its elements.
        unsafe impl<T: Sync> Sync for $view<'_, T> {}
        // SAFETY: it is a device address and a length, which mean the same to every thread.
        // Only captures get into device memory. Asking `T: Capture` again here would be a cycle
        // for a type that holds a view of its own kind.
        unsafe impl<T: DeviceType + $bound> Capture for $view<'_, T> {}
    };
}

view!(Slice, split_at, chunks, Sync);
view!(SliceMut, split_at_mut, chunks_mut, Send);
view!(SharedSlice, split_at, chunks, Sync);

impl<T> Copy for Slice<'_, T> {}
impl<T> Copy for SharedSlice<'_, T> {}

macro_rules! clone_by_copy {
    ($($view:ident)*) => {$(
        impl<T> Clone for $view<'_, T> {
            fn clone(&self) -> Self {
                *self
            }
        }

        #[library]
        impl<'a, T> Clone for $view<'a, T> {
            fn clone(&self) -> Self {
                *self
            }
        }
    )*};
}
clone_by_copy!(Slice SharedSlice);

#[library(both)]
impl<'a, T: DeviceType> SliceMut<'a, T> {
    /// A view of the same elements for a shorter time, after which this one can be used again.
    pub fn reborrow(&mut self) -> SliceMut<'_, T> {
        SliceMut::from_parts(self.data, self.length)
    }

    /// A view for readers, while this one is borrowed.
    pub fn as_slice(&self) -> Slice<'_, T>
    where
        T: Sync,
    {
        Slice::from_parts(self.data, self.length)
    }

    /// A view for readers, in place of this one.
    pub fn into_slice(self) -> Slice<'a, T>
    where
        T: Sync,
    {
        Slice::from_parts(self.data, self.length)
    }

    /// A view for many writers, in place of this one.
    pub fn into_shared(self) -> SharedSlice<'a, T>
    where
        T: Number,
    {
        SharedSlice::from_parts(self.data, self.length)
    }
}

macro_rules! deref_to_slice {
    ($($view:ident)*) => {$(
        impl<T> Deref for $view<'_, T> {
            type Target = [T];

            #[track_caller]
            fn deref(&self) -> &[T] {
                host_access(stringify!($view))
            }
        }

        #[library]
        impl<'a, T> Deref for $view<'a, T> {
            fn deref(&self) -> &[T] {
                builtin::slice_from_parts(self.data, self.length)
            }
        }
    )*};
}
deref_to_slice!(Slice SliceMut);

impl<T> DerefMut for SliceMut<'_, T> {
    #[track_caller]
    fn deref_mut(&mut self) -> &mut [T] {
        host_access("SliceMut")
    }
}

#[library]
impl<'a, T> DerefMut for SliceMut<'a, T> {
    fn deref_mut(&mut self) -> &mut [T] {
        builtin::slice_from_parts(self.data, self.length)
    }
}

impl<T: Number> SharedSlice<'_, T> {
    /// Reads an element.
    ///
    /// # Panics
    /// If `index` is out of bounds, and always on the host.
    #[track_caller]
    pub fn load(&self, index: usize) -> T {
        let _ = index;
        host_access("SharedSlice")
    }

    /// Writes an element.
    ///
    /// # Panics
    /// If `index` is out of bounds, and always on the host.
    #[track_caller]
    pub fn store(&self, index: usize, value: T) {
        let _ = (index, value);
        host_access("SharedSlice")
    }
}

/// Nothing implements it. It is there so that indexing a [`SharedSlice`] gets this error.
#[diagnostic::on_unimplemented(
    message = "a `SharedSlice` cannot be indexed, because other threads may write to it meanwhile",
    label = "write with `store(index, value)`, and read with `load(index)`"
)]
pub trait SharedSliceIndex {
    /// It can never be called.
    fn absurd(self) -> !;
}

#[doc(hidden)]
impl<T, I: SharedSliceIndex> Index<I> for SharedSlice<'_, T> {
    type Output = T;

    fn index(&self, index: I) -> &T {
        index.absurd()
    }
}

#[doc(hidden)]
impl<T, I: SharedSliceIndex> IndexMut<I> for SharedSlice<'_, T> {
    fn index_mut(&mut self, index: I) -> &mut T {
        index.absurd()
    }
}

#[intrinsic]
pub(super) fn shared_load<T>(at: *mut T) -> T;

#[intrinsic]
pub(super) fn shared_store<T>(at: *mut T, value: T);

#[library]
impl<'a, T: Number> SharedSlice<'a, T> {
    pub fn load(&self, index: usize) -> T {
        shared_load(self.element(index))
    }

    pub fn store(&self, index: usize, value: T) {
        shared_store(self.element(index), value)
    }
}

#[library]
impl<'a, T> SharedSlice<'a, T> {
    pub(super) fn element(&self, index: usize) -> *mut T {
        let elements: &[T] = builtin::slice_from_parts(self.data, self.length);
        builtin::address_of(&elements[index])
    }
}
