//! The types of `Vec` and `String`.

mod copies;
mod methods;
mod removal;
mod sort;
pub(super) mod storage;
mod traits;

use std::mem::ManuallyDrop;
use std::ops::{Deref, DerefMut};

use hipthreads_describe::describe::Describer;
use hipthreads_describe::types::{Layout, TypeRef};
use hipthreads_macros::library;

pub use self::copies::{
    BoxedSliceMethods, Concatenation, DeviceToOwned, SliceCopies, SliceJoins, TextJoins,
    ToOwnedCalls,
};
pub use self::methods::{VecMethods, vec_of, vec_repeating};
pub use self::removal::{DrainMethods, VecIntoIterMethods, VecRemovals};
pub use self::sort::StableSorts;
pub use self::storage::{VecCapacity, move_down, move_up, place, set_length};
use super::raw::Block;
use crate::bridge::{Decoder, DeviceType, Encoder, Mirror, Mirrored};
use crate::library::builtin::{cast, drop_in_place, size_of, transmute, wrapping_mul};

/// `elements` has the length, so that a message follows it to just those that exist.
#[library(no_capture)]
pub struct Vector<T> {
    pub elements: ManuallyDrop<Box<[T]>>,
    pub capacity: usize,
}

impl<T: DeviceType> Mirrored for Vec<T> {
    type Mirror = Vector<T>;
}

impl<T: DeviceType> Mirror for Vector<T> {
    type Real = Vec<T>;
}

// SAFETY: it is described as its mirror, and converted as a box of its elements.
unsafe impl<T: DeviceType> DeviceType for Vec<T> {
    const __LAYOUT: Layout = Layout::record(&[Layout::SLICE_POINTER, usize::__LAYOUT]);

    fn __describe(describer: &mut Describer) -> TypeRef {
        Vector::<T>::__describe(describer)
    }

    fn __encode(&self, encoder: &mut Encoder<'_>, at: usize) {
        encoder.reference::<[T]>(at, self);
        self.len().__encode(encoder, at + Layout::SLICE_POINTER.size);
    }

    unsafe fn __decode(decoder: &mut Decoder<'_>, at: usize) -> Self {
        // SAFETY: the caller vouches for the bytes, which start with that box.
        unsafe { decoder.boxed::<[T]>(at) }.into_vec()
    }

    crate::__sized_referent!();
}

impl<T> Drop for Vector<T> {
    fn drop(&mut self) {}
}

#[library]
impl<T> Drop for Vector<T> {
    fn drop(&mut self) {
        let elements: &mut [T] = &mut self.elements;
        let bytes = wrapping_mul(self.capacity, size_of::<T>());
        let _memory = Block { address: cast(&*elements), bytes };
        drop_in_place(elements);
    }
}

/// The translator looks for a type's `Deref` on its mirror.
#[library(both)]
impl<T> Deref for Vector<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.elements
    }
}

#[library(both)]
impl<T> DerefMut for Vector<T> {
    fn deref_mut(&mut self) -> &mut [T] {
        &mut self.elements
    }
}

#[library(no_capture)]
pub struct Text {
    pub bytes: Vec<u8>,
}

crate::__mirror!(
    [] String => Text [],
    // SAFETY: the vector is only encoded, and is never dropped.
    |text| Text { bytes: unsafe { Vec::from_raw_parts(text.as_ptr().cast_mut(), text.len(), text.len()) } },
    |mirror| String::from_utf8(mirror.bytes).expect("a `String` on the device is UTF-8"),
    plain_text: crate::bridge::plain_text::behind_pointer(str::__PLAIN_TEXT)
);

impl Deref for Text {
    type Target = str;

    fn deref(&self) -> &str {
        unreachable!("only the device has one")
    }
}

impl DerefMut for Text {
    fn deref_mut(&mut self) -> &mut str {
        unreachable!("only the device has one")
    }
}

#[library]
impl Deref for Text {
    fn deref(&self) -> &str {
        let bytes: &[u8] = &self.bytes;
        transmute(bytes)
    }
}

#[library]
impl DerefMut for Text {
    fn deref_mut(&mut self) -> &mut str {
        let bytes: &mut [u8] = &mut self.bytes;
        transmute(bytes)
    }
}
