//! A pointer into device memory, to a value that may be unsized.

use std::mem::MaybeUninit;

use hipthreads_core::__private::{Decoder, Describer, Encoder, Layout, TypeRef, type_id};
use hipthreads_core::bridge::DeviceType;

/// It has the device's bytes, which for a `dyn` are no valid pointer of the host's.
pub(crate) struct Address<T: ?Sized>(MaybeUninit<*const T>);

impl<T> Address<T> {
    pub(super) fn of(pointer: *const T) -> Self {
        Self(MaybeUninit::new(pointer))
    }

    pub(super) fn pointer(self) -> *const T {
        // SAFETY: any address is a valid thin pointer.
        unsafe { self.0.assume_init() }
    }
}

impl<T: ?Sized> Copy for Address<T> {}

impl<T: ?Sized> Clone for Address<T> {
    fn clone(&self) -> Self {
        *self
    }
}

// SAFETY: on both sides it is an address, and for an unsized type one more word.
unsafe impl<T: DeviceType + ?Sized> DeviceType for Address<T> {
    const __LAYOUT: Layout = T::__POINTER;
    const __PLAIN: bool = true;
    const __HAS_ADDRESS: bool = true;

    fn __describe(describer: &mut Describer) -> TypeRef {
        describer.raw_pointer(type_id::<*mut T>(), T::__describe)
    }

    #[inline]
    fn __encode(&self, encoder: &mut Encoder<'_>, at: usize) {
        // SAFETY: it has that many words, and all are written when it is made.
        let words = unsafe {
            std::slice::from_raw_parts(self.0.as_ptr().cast::<usize>(), size_of::<Self>() / 8)
        };
        (words[0] as *const u8).__encode(encoder, at);
        words[1..].__encode(encoder, at + 8);
    }

    #[inline]
    unsafe fn __decode(decoder: &mut Decoder<'_>, at: usize) -> Self {
        let mut address = Self(MaybeUninit::uninit());
        let words = address.0.as_mut_ptr().cast::<usize>();
        // SAFETY: the caller vouches for the bytes, and only words that it has are written.
        unsafe {
            words.write(<*const u8>::__decode(decoder, at) as usize);
            if size_of::<Self>() > 8 {
                words.add(1).write(usize::__decode(decoder, at + 8));
            }
        }
        address
    }

    hipthreads_core::__sized_referent!();
}
