//! An array in host memory that a device can copy directly.

use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};
use std::{fmt, slice};

use hipthreads_abi::error::Result;
use hipthreads_driver::{Device, Pinned};

/// An array in pinned host memory, which derefs to `[T]`.
///
/// A copy between it and a [`Buffer`](super::Buffer) needs no staging in the driver. Pinning is
/// slow, so keep one for many copies. When it is dropped its memory serves the next of about its
/// size, and does not go back to the system: that would wait for every kernel to exit.
///
/// ```
/// use hipthreads::{Buffer, PinnedBuffer};
///
/// let mut staging = PinnedBuffer::from_fn(4, |i| i * i)?;
/// let mut squares = Buffer::from_slice(&staging)?;
/// squares.copy_from_slice_at(1, &[7, 8])?;
/// squares.copy_to_slice(&mut staging)?;
/// assert_eq!(*staging, [0, 7, 8, 9]);
/// # Ok::<(), hipthreads::Error>(())
/// ```
pub struct PinnedBuffer<T> {
    memory: Pinned,
    length: usize,
    _elements: PhantomData<T>,
}

impl<T: Copy> PinnedBuffer<T> {
    /// Copies `values`.
    pub fn from_slice(values: &[T]) -> Result<Self> {
        Self::from_fn(values.len(), |index| values[index])
    }

    /// Makes a buffer whose element `i` is `f(i)`.
    pub fn from_fn(len: usize, mut f: impl FnMut(usize) -> T) -> Result<Self> {
        let bytes = len.saturating_mul(size_of::<T>()).saturating_add(align_of::<T>() - 1);
        let memory = Device::current()?.allocate_pinned(bytes)?;
        let buffer = Self { memory, length: len, _elements: PhantomData };
        for index in 0..len {
            // SAFETY: the memory has room for `len` values. If `f` panics, none is read.
            unsafe { buffer.data().add(index).write(f(index)) };
        }
        Ok(buffer)
    }

    /// Makes a buffer of `len` copies of `value`.
    pub fn filled(len: usize, value: T) -> Result<Self> {
        Self::from_fn(len, |_| value)
    }
}

impl<T> PinnedBuffer<T> {
    fn data(&self) -> *mut T {
        self.memory.host().map_addr(|start| start.next_multiple_of(align_of::<T>())).cast()
    }
}

impl<T> Deref for PinnedBuffer<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        // SAFETY: `from_fn` wrote every element, and only this buffer has the memory.
        unsafe { slice::from_raw_parts(self.data(), self.length) }
    }
}

impl<T> DerefMut for PinnedBuffer<T> {
    fn deref_mut(&mut self) -> &mut [T] {
        // SAFETY: as in `deref`.
        unsafe { slice::from_raw_parts_mut(self.data(), self.length) }
    }
}

impl<T: fmt::Debug> fmt::Debug for PinnedBuffer<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(&**self, f)
    }
}
