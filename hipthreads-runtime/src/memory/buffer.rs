//! An array in device memory.

use std::fmt;

use hipthreads_abi::error::{Error, ErrorKind, Result};
use hipthreads_core::bridge::Capture;

use super::storage::Storage;
use super::{Number, SharedSlice, Slice, SliceMut};
use crate::device::Device;

/// An array in device memory, owned by the host.
///
/// Threads reach it through views, which borrow it: [`slice`](Self::slice) for readers,
/// [`slice_mut`](Self::slice_mut) for one writer to each part, and [`shared`](Self::shared) for
/// many writers. Making, copying and dropping a buffer never waits for running threads.
///
/// An [`owned`](crate::OwnedTask) thread can also take the buffer itself, and return or drop it.
///
/// ```
/// let mut squares = hipthreads::Buffer::from_fn(4, |i| i * i)?;
/// assert_eq!(squares.to_vec()?, [0, 1, 4, 9]);
///
/// let (low, high) = squares.slice_mut().split_at_mut(1);
/// assert_eq!((low.len(), high.len()), (1, 3));
/// # Ok::<(), hipthreads::Error>(())
/// ```
pub struct Buffer<T> {
    pub(super) storage: Storage<T>,
}

impl<T: Capture> Buffer<T> {
    /// Copies `values` to the current device.
    pub fn from_slice(values: &[T]) -> Result<Self>
    where
        T: Copy,
    {
        let mut storage = Storage::uninitialised(values.len())?;
        storage.write(0, values)?;
        Ok(Self { storage })
    }

    /// Makes a buffer whose element `i` is `f(i)`. `f` runs on the host, in order.
    pub fn from_fn(len: usize, mut f: impl FnMut(usize) -> T) -> Result<Self> {
        let (step, mut piece) = (Storage::<T>::piece_length(), Vec::new());
        let mut storage = Storage::uninitialised(len)?;
        for start in (0..len).step_by(step) {
            piece.extend((start..len).take(step).map(&mut f));
            storage.append(&piece)?;
            // SAFETY: an empty vector is always valid. The storage now owns the values.
            unsafe { piece.set_len(0) };
        }
        Ok(Self { storage })
    }

    /// Makes a buffer of `len` copies of `value`. The device does most of the copying.
    pub fn filled(len: usize, value: T) -> Result<Self>
    where
        T: Copy,
    {
        let mut storage = Storage::uninitialised(len)?;
        storage.fill(value)?;
        Ok(Self { storage })
    }

    /// Wraps memory that a HIP or CUDA library allocated on the current device. Dropping the
    /// buffer does not free it.
    ///
    /// It is an error if the driver does not know the range as memory of this device, or if `T`
    /// has another layout on the device than on the host, as an enum with fields may.
    ///
    /// # Safety
    /// `data` points to `len` valid values, and the work that wrote them has finished. The memory
    /// stays allocated while the buffer or a view of it lives. Other code uses it only as it could
    /// use [`as_ptr`](Self::as_ptr) and [`as_mut_ptr`](Self::as_mut_ptr).
    pub unsafe fn from_raw_parts(data: *mut T, len: usize) -> Result<Self> {
        Ok(Self { storage: Storage::foreign(data, len)? })
    }

    /// Copies the elements to the host.
    pub fn to_vec(&self) -> Result<Vec<T>>
    where
        T: Copy,
    {
        // SAFETY: a `Copy` type has no interior mutability, so no view can write meanwhile.
        unsafe { self.storage.read_vec() }
    }

    /// Moves the elements to the host.
    pub fn into_vec(self) -> Result<Vec<T>> {
        self.storage.into_vec()
    }

    /// Overwrites the elements with `values`. It is an error if the lengths differ.
    pub fn copy_from_slice(&mut self, values: &[T]) -> Result<()>
    where
        T: Copy,
    {
        self.check_length(values.len())?;
        self.storage.write(0, values)
    }

    /// Overwrites `values` with the elements. It is an error if the lengths differ.
    pub fn copy_to_slice(&self, values: &mut [T]) -> Result<()>
    where
        T: Copy,
    {
        self.check_length(values.len())?;
        self.copy_to_slice_at(0, values)
    }

    /// Overwrites as many elements as `values` has, from `start` on. It is an error if they do not
    /// all exist.
    pub fn copy_from_slice_at(&mut self, start: usize, values: &[T]) -> Result<()>
    where
        T: Copy,
    {
        self.check_range(start, values.len())?;
        self.storage.write(start, values)
    }

    /// Overwrites `values` with the elements from `start` on. It is an error if there are too few.
    pub fn copy_to_slice_at(&self, start: usize, values: &mut [T]) -> Result<()>
    where
        T: Copy,
    {
        self.check_range(start, values.len())?;
        // SAFETY: the range is as long as `values`, and no view can write a `Copy` type meanwhile.
        unsafe { self.storage.read(start..start + values.len(), values.as_mut_ptr()) }
    }

    /// Overwrites every element with `value`.
    pub fn fill(&mut self, value: T) -> Result<()>
    where
        T: Copy,
    {
        self.storage.fill(value)
    }

    /// A view for any number of readers.
    pub fn slice(&self) -> Slice<'_, T>
    where
        T: Sync,
    {
        Slice::from_parts(self.storage.data(), self.len())
    }

    /// A view for one writer, which can be split among several.
    pub fn slice_mut(&mut self) -> SliceMut<'_, T> {
        SliceMut::from_parts(self.storage.data(), self.len())
    }

    /// A view that any number of threads may both read and write.
    pub fn shared(&mut self) -> SharedSlice<'_, T>
    where
        T: Number,
    {
        SharedSlice::from_parts(self.storage.data(), self.len())
    }

    /// Gives up the memory for good, in return for a view that [`spawn`](crate::spawn) accepts.
    ///
    /// [`into_slice`](SliceMut::into_slice) and [`into_shared`](SliceMut::into_shared) turn it
    /// into the other views.
    pub fn leak<'a>(self) -> SliceMut<'a, T> {
        let view = SliceMut::from_parts(self.storage.data(), self.len());
        std::mem::forget(self);
        view
    }

    fn check_range(&self, start: usize, count: usize) -> Result<()> {
        let len = self.len();
        if start <= len && count <= len - start {
            return Ok(());
        }
        let text = format!("the buffer has {len} elements, so not {count} from index {start} on");
        Err(Error::new(ErrorKind::InvalidArgument, text))
    }

    fn check_length(&self, given: usize) -> Result<()> {
        if given == self.len() {
            return Ok(());
        }
        let text = format!("the buffer has {} elements, but the slice has {given}", self.len());
        Err(Error::new(ErrorKind::InvalidArgument, text))
    }
}

impl<T> Buffer<T> {
    /// The number of elements.
    pub fn len(&self) -> usize {
        self.storage.length
    }

    /// Whether there are no elements.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The device whose memory this is.
    pub fn device(&self) -> &'static Device {
        Device::of(self.storage.device)
    }

    /// The first element's address on the device, for a HIP or CUDA library to read through. The
    /// host cannot dereference it. The library's work must finish before the buffer is next
    /// written or dropped.
    pub fn as_ptr(&self) -> *const T {
        self.storage.data()
    }

    /// As [`as_ptr`](Self::as_ptr), for a library that writes. Its work must finish before the
    /// buffer is next used or dropped.
    pub fn as_mut_ptr(&mut self) -> *mut T {
        self.storage.data()
    }
}

impl<T> fmt::Debug for Buffer<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut buffer = f.debug_struct("Buffer");
        buffer.field("len", &self.len()).field("device", &self.device().index()).finish()
    }
}
