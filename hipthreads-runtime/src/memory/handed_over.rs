//! A [`Buffer`] that an `owned` thread holds. Its elements stay where they are.
//!
//! The device's value has a share in the memory, which a message gives back to the host.

use std::mem::{self, ManuallyDrop};
use std::sync::Arc;

use hipthreads_abi::records::messages::RELEASE_SITE;
use hipthreads_core::__private::{Decoder, Describer, Encoder, Layout, TypeRef};
use hipthreads_core::bridge::{self, Capture, DeviceType, Mirror, Mirrored};
use hipthreads_core::library::builtin;
use hipthreads_driver::{Device, Memory};
use hipthreads_macros::{intrinsic, library};

use super::storage::Storage;
use super::{Buffer, Number, SharedSlice, Slice, SliceMut};

#[intrinsic]
fn report(site: u32, location: u32, first: u64, second: u64) -> u64;

mod mirror {
    /// What a buffer is on the device.
    #[hipthreads_macros::library(no_capture)]
    pub struct Buffer<T> {
        pub(super) data: *mut T,
        pub(super) length: usize,
        /// The host's `Arc<Memory>`, or 0 if there are no bytes.
        pub(super) memory: u64,
        /// The host's `&'static Device`.
        pub(super) device: u64,
    }
}

impl<T> Drop for mirror::Buffer<T> {
    fn drop(&mut self) {}
}

#[library]
impl<T> Drop for mirror::Buffer<T> {
    fn drop(&mut self) {
        if self.memory != 0 {
            report(RELEASE_SITE, 0, self.memory, 0);
        }
    }
}

impl<T> Mirrored for Buffer<T> {
    type Mirror = mirror::Buffer<T>;
}

impl<T> Mirror for mirror::Buffer<T> {
    type Real = Buffer<T>;
}

// SAFETY: every item goes through the mirror.
unsafe impl<T: DeviceType> DeviceType for Buffer<T> {
    const __LAYOUT: Layout = mirror::Buffer::<T>::__LAYOUT;
    const __PLAIN: bool = false;

    fn __describe(describer: &mut Describer) -> TypeRef {
        let ty = mirror::Buffer::<T>::__describe(describer);
        // Neither side would run the destructors of the elements.
        describer.set_crossing(ty, !mem::needs_drop::<T>());
        ty
    }

    fn __encode(&self, encoder: &mut Encoder<'_>, at: usize) {
        let Storage { device, length, memory, .. } = &self.storage;
        memory.iter().for_each(|memory| encoder.hand_over(Arc::clone(memory) as _));
        let memory = memory.as_ref().map_or(0, |memory| Arc::as_ptr(memory) as u64);
        let (data, device) = (self.storage.data(), std::ptr::from_ref(*device) as u64);
        mirror::Buffer { data, length: *length, memory, device }.__encode(encoder, at);
    }

    unsafe fn __decode(decoder: &mut Decoder<'_>, at: usize) -> Self {
        // SAFETY: the bytes are what `__encode` wrote. Unless they came in a message, the device's value
        // still has its share in the memory.
        unsafe {
            let held = mirror::Buffer::<T>::__decode(decoder, at);
            let has_share = held.memory != 0 && bridge::refuse_shown(held.data as u64).is_ok();
            let share =
                || Arc::clone(&ManuallyDrop::new(Arc::from_raw(held.memory as *const Memory)));
            let (device, memory) = (&*(held.device as *const Device), has_share.then(share));
            Self { storage: Storage::handed_over(device, held.data as u64, held.length, memory) }
        }
    }

    hipthreads_core::__sized_referent!();
}

#[library]
impl<T> Buffer<T> {
    pub fn len(&self) -> usize {
        builtin::mirror(self).length
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }
}

#[library]
impl<T: Capture> Buffer<T> {
    pub fn slice(&self) -> Slice<'_, T>
    where
        T: Sync,
    {
        Slice::from_parts(builtin::mirror(self).data, self.len())
    }

    pub fn slice_mut(&mut self) -> SliceMut<'_, T> {
        SliceMut::from_parts(builtin::mirror(&*self).data, self.len())
    }

    pub fn shared(&mut self) -> SharedSlice<'_, T>
    where
        T: Number,
    {
        self.slice_mut().into_shared()
    }

    pub fn leak<'a>(self) -> SliceMut<'a, T> {
        let view = SliceMut::from_parts(builtin::mirror(&self).data, self.len());
        builtin::forget(self);
        view
    }
}
