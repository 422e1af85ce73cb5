//! A typed array in device memory, and the copies in and out of it.
//!
//! A type whose layout on the device is the host's is copied as it is. Any other is converted, a
//! piece at a time, so that a large copy does not need a second copy on the host.

use std::marker::PhantomData;
use std::mem::{self, MaybeUninit};
use std::ops::Range;
use std::sync::Arc;

use hipthreads_abi::error::{Error, ErrorKind, Result};
use hipthreads_core::bridge::{self, Capture};
use hipthreads_driver::{ALIGNMENT, Device, Memory, Transfer};
use hipthreads_scheduler::copying;

const PIECE_BYTES: usize = 4 << 20;

pub(super) struct Storage<T> {
    pub device: &'static Device,
    pub length: usize,
    address: u64,
    /// It comes before the memory, which must outlast it.
    owned: Owned,
    /// `None` if the array has no bytes. It is shared only while a buffer goes to or from a thread.
    pub memory: Option<Arc<Memory>>,
    _elements: PhantomData<T>,
}

/// The elements that a storage has to drop. It has no type parameter, so that dropping a buffer
/// does not count as a use of the views in it.
struct Owned {
    device: &'static Device,
    address: u64,
    count: usize,
    drop: fn(&Self),
}

impl Drop for Owned {
    fn drop(&mut self) {
        if self.count > 0 {
            (self.drop)(self);
        }
    }
}

/// The distance between elements on the device, which for an enum may differ from the host's.
pub(super) fn stride<T: bridge::DeviceType>() -> usize {
    bridge::layout_of::<T>().size
}

fn alignment<T: bridge::DeviceType>() -> usize {
    bridge::layout_of::<T>().align
}

fn size_in_bytes<T: Capture>(length: usize) -> Result<usize> {
    let bytes = length.checked_mul(stride::<T>()).filter(|bytes| *bytes <= isize::MAX as usize);
    bytes.ok_or_else(|| no_room::<T>("no device has", length))
}

fn no_room<T>(subject: &str, length: usize) -> Error {
    let text = format!("{subject} room for {length} values of `{}`", std::any::type_name::<T>());
    Error::new(ErrorKind::OutOfMemory, text)
}

impl<T> Storage<T> {
    pub(super) fn data(&self) -> *mut T {
        self.address as *mut T
    }

    /// That of a buffer which comes from a thread. Its elements need no dropping.
    pub(super) fn handed_over(
        device: &'static Device,
        address: u64,
        length: usize,
        memory: Option<Arc<Memory>>,
    ) -> Self {
        let owned = Owned { device, address, count: 0, drop: |_| {} };
        Self { device, length, address, owned, memory, _elements: PhantomData }
    }
}

impl<T: Capture> Storage<T> {
    fn over(device: &'static Device, address: u64, length: usize, memory: Option<Memory>) -> Self {
        let drop = |owned: &Owned| {
            if mem::needs_drop::<T>() {
                // If the device has failed, the values are lost with it.
                drop(Self::over(owned.device, owned.address, owned.count, None).into_vec());
            }
        };
        let owned = Owned { device, address, count: 0, drop };
        Self {
            device,
            length,
            address,
            owned,
            memory: memory.map(Arc::new),
            _elements: PhantomData,
        }
    }

    /// On the current device. The caller writes every element before anything reads one.
    pub(super) fn uninitialised(length: usize) -> Result<Self> {
        let (device, align) = (Device::current()?, alignment::<T>());
        let memory = match size_in_bytes::<T>(length)? {
            0 => None,
            bytes => Some(device.allocate_coherent(bytes + align.saturating_sub(ALIGNMENT))?),
        };
        let address = memory.as_ref().map_or(1, Memory::address).next_multiple_of(align as u64);
        Ok(Self::over(device, address, length, memory))
    }

    /// Over memory of the current device that another library owns.
    pub(super) fn foreign(data: *mut T, length: usize) -> Result<Self> {
        let invalid = |why: &str| {
            let text = format!("the pointer {data:p} to `{}` {why}", std::any::type_name::<T>());
            Err(Error::new(ErrorKind::InvalidArgument, text))
        };
        let bytes = size_in_bytes::<T>(length)?;
        if bytes == 0 {
            return Self::uninitialised(length);
        }
        if !bridge::is_plain::<T>() {
            return invalid("cannot be shared: that type has another layout on the device");
        }
        // The device does not pack a struct, so it may need more alignment than the host.
        if data.is_null() || !data.is_aligned() || !data.addr().is_multiple_of(alignment::<T>()) {
            return invalid("is null or misaligned");
        }
        let (device, address) = (Device::current()?, data as u64);
        let memory = Some(device.borrow_foreign(address, bytes)?);
        Ok(Self::over(device, address, length, memory))
    }

    /// How many elements are converted at a time.
    pub(super) fn piece_length() -> usize {
        (PIECE_BYTES / stride::<T>().max(size_of::<T>()).max(1)).max(1)
    }

    fn copying(&self, copy: impl FnOnce() -> Result<()>) -> Result<()> {
        bridge::refuse_shown(self.address)?;
        copying(self.device, self.memory.as_deref().is_some_and(Memory::is_foreign), copy)
    }

    fn address_of(&self, index: usize) -> u64 {
        self.address + (index * stride::<T>()) as u64
    }

    /// Moves values in after those that it owns. The caller forgets them, unless this fails.
    pub(super) fn append(&mut self, values: &[T]) -> Result<()> {
        self.write_bits(self.owned.count, values)?;
        self.owned.count += values.len();
        Ok(())
    }

    /// Overwrites the elements from `start` on.
    pub(super) fn write(&mut self, start: usize, values: &[T]) -> Result<()>
    where
        T: Copy,
    {
        self.write_bits(start, values)
    }

    fn write_bits(&mut self, start: usize, values: &[T]) -> Result<()> {
        assert!(start + values.len() <= self.length);
        let stride = stride::<T>();
        if stride == 0 {
            return Ok(());
        }
        if bridge::is_plain_data::<T>() {
            let transfer =
                Transfer::Write { to: self.address_of(start), from: values.as_ptr().cast() };
            // SAFETY: the range is in bounds, and `&mut self` means that no view of it is alive.
            return self.copying(|| unsafe { self.device.transfer(size_of_val(values), transfer) });
        }
        let (mut index, mut bytes) = (start, Vec::new());
        for piece in values.chunks(Self::piece_length()) {
            bytes.resize(piece.len() * stride, 0);
            for (value, place) in piece.iter().zip(bytes.chunks_exact_mut(stride)) {
                crate::device::encode_for(self.device, value, place)?;
            }
            // SAFETY: as above.
            self.copying(|| unsafe { self.device.write(self.address_of(index), &bytes) })?;
            index += piece.len();
        }
        Ok(())
    }

    /// Sends one piece, and lets the device double it from there.
    pub(super) fn fill(&mut self, value: T) -> Result<()>
    where
        T: Copy,
    {
        let mut filled = self.length.min(Self::piece_length().div_ceil(16));
        self.write(0, &vec![value; filled])?;
        while filled < self.length {
            let count = filled.min(self.length - filled);
            // SAFETY: the ranges are in bounds and apart, and no view of them is alive.
            self.copying(|| unsafe {
                self.device.copy(self.address_of(filled), self.address, count * stride::<T>())
            })?;
            filled += count;
        }
        Ok(())
    }

    /// # Safety
    /// `to` has room for the range. No thread writes its elements meanwhile, and unless `T` is
    /// `Copy` they are not used on the device again.
    pub(super) unsafe fn read(&self, range: Range<usize>, to: *mut T) -> Result<()> {
        assert!(range.end <= self.length);
        let stride = stride::<T>();
        if bridge::is_plain::<T>() {
            let transfer = Transfer::Read { to: to.cast(), from: self.address_of(range.start) };
            // SAFETY: the caller's promise.
            return self
                .copying(|| unsafe { self.device.transfer(range.len() * stride, transfer) });
        }
        let mut bytes = Vec::new();
        for start in (0..range.len()).step_by(Self::piece_length()) {
            let count = Self::piece_length().min(range.len() - start);
            bytes.resize(count * stride, 0);
            // SAFETY: the caller's promise, and each element on the device is a valid `T`.
            unsafe {
                self.copying(|| {
                    self.device.read(self.address_of(range.start + start), &mut bytes)
                })?;
                for index in 0..count {
                    to.add(start + index).write(bridge::decode(&bytes[index * stride..][..stride]));
                }
            }
        }
        Ok(())
    }

    /// Moves its one element to the host.
    pub(super) fn into_only(mut self) -> Result<T> {
        assert_eq!(self.length, 1);
        let mut value = MaybeUninit::uninit();
        // SAFETY: `read` fills the value. No view is alive, and the device's copy is not dropped.
        unsafe {
            self.read(0..1, value.as_mut_ptr())?;
            self.owned.count = 0;
            Ok(value.assume_init())
        }
    }

    /// Moves the elements to the host.
    pub(super) fn into_vec(mut self) -> Result<Vec<T>> {
        // SAFETY: no view is alive, and the device's copies are not dropped.
        let values = unsafe { self.read_vec() }?;
        self.owned.count = 0;
        Ok(values)
    }

    /// # Safety
    /// As for `read`.
    pub(super) unsafe fn read_vec(&self) -> Result<Vec<T>> {
        let mut values = Vec::new();
        let reserved = values.try_reserve_exact(self.length);
        reserved.map_err(|_| no_room::<T>("the host has no", self.length))?;
        // SAFETY: the caller's promise. The vector has the room, and `read` fills it.
        unsafe {
            self.read(0..self.length, values.as_mut_ptr())?;
            values.set_len(self.length);
        }
        Ok(values)
    }
}
