//! `DeviceType` and `Capture` for the types that are built into the language.

use std::convert::Infallible;
use std::marker::PhantomData;
use std::mem::{ManuallyDrop, MaybeUninit, offset_of};

use hipthreads_describe::describe::Describer;
use hipthreads_describe::types::{Layout, Scalar, Type, TypeRef};

use super::codec::{Decoder, Encoder};
use super::device_type::has_layout;
use super::{Capture, DeviceType, plain_text};
use crate::__sized_referent as sized_referent;

const _: () = assert!(
    size_of::<usize>() == 8 && cfg!(target_endian = "little"),
    "hipthreads needs a 64-bit little-endian host, as every device is one",
);

macro_rules! scalars {
    ($($ty:ty: $scalar:ident, $text:expr, $to_bytes:expr, $from_bytes:expr;)*) => {$(
        // SAFETY: the device has the same scalar.
        unsafe impl DeviceType for $ty {
            const __LAYOUT: Layout = Layout::scalar(Scalar::$scalar);
            const __PLAIN_TEXT: u32 = $text;
            const __PLAIN: bool = true;

            fn __describe(describer: &mut Describer) -> TypeRef {
                describer.scalar(Scalar::$scalar)
            }

            #[inline]
            fn __encode(&self, encoder: &mut Encoder<'_>, at: usize) {
                encoder.put(at, &$to_bytes(*self));
            }

            #[inline]
            unsafe fn __decode(decoder: &mut Decoder<'_>, at: usize) -> Self {
                $from_bytes(decoder.get(at))
            }

            sized_referent!();
        }

        // SAFETY: it is plain data.
        unsafe impl Capture for $ty {}
    )*};
    (@numbers $text:expr => $($ty:ident $scalar:ident)*) => {
        scalars!($($ty: $scalar, $text, $ty::to_le_bytes, $ty::from_le_bytes;)*);
    };
}

scalars!(@numbers plain_text::UNSIGNED + size_of::<Self>() as u32 => u8 U8 u16 U16 u32 U32 u64 U64 u128 U128 usize U64);
scalars!(@numbers plain_text::SIGNED + size_of::<Self>() as u32 => i8 I8 i16 I16 i32 I32 i64 I64 i128 I128 isize I64);
scalars!(@numbers plain_text::NONE => f32 F32 f64 F64);
scalars! {
    bool: Bool, plain_text::BOOL, |it| [u8::from(it)], |[byte]: [u8; 1]| byte != 0;
    char: U32, plain_text::CHAR, |it| u32::from(it).to_le_bytes(), |bytes| char::from_u32(u32::from_le_bytes(bytes)).unwrap_or_default();
}

macro_rules! tuples {
    ($(($($index:tt $element:ident)*))*) => {$(
        // SAFETY: it is described and converted field by field.
        #[allow(unused_variables, unused_unsafe, clippy::unused_unit, clippy::let_unit_value, reason = "for `()`")]
        unsafe impl<$($element: DeviceType),*> DeviceType for ($($element,)*) {
            const __LAYOUT: Layout = Layout::record(&[$($element::__LAYOUT),*]);
            const __PLAIN: bool = $($element::__PLAIN &&)*
                has_layout::<Self>(&[$($element::__LAYOUT),*], &[$(offset_of!(Self, $index)),*]);
            const __HAS_ADDRESS: bool = $($element::__HAS_ADDRESS ||)* false;
            const __HOLDS_REFERENCE: bool = $($element::__HOLDS_REFERENCE ||)* false;

            fn __describe(describer: &mut Describer) -> TypeRef {
                let elements = [$($element::__describe(describer)),*];
                describer.tuple(&elements)
            }

            #[inline]
            fn __encode(&self, encoder: &mut Encoder<'_>, at: usize) {
                let fields: &[Layout] = const { &[$($element::__LAYOUT),*] };
                $(self.$index.__encode(encoder, at + Layout::offset(fields, $index));)*
            }

            #[inline]
            unsafe fn __decode(decoder: &mut Decoder<'_>, at: usize) -> Self {
                let fields: &[Layout] = const { &[$($element::__LAYOUT),*] };
                // SAFETY: a tuple's bytes hold its elements at these offsets.
                let elements = unsafe {
                    ($(ManuallyDrop::new($element::__decode(decoder, at + Layout::offset(fields, $index))),)*)
                };
                ($(ManuallyDrop::into_inner(elements.$index),)*)
            }

            sized_referent!();
        }

        // SAFETY: its elements are captures.
        #[diagnostic::do_not_recommend]
        unsafe impl<$($element: Capture),*> Capture for ($($element,)*) {}
    )*};
}

tuples! {
    ()
    (0 A)
    (0 A 1 B)
    (0 A 1 B 2 C)
    (0 A 1 B 2 C 3 D)
    (0 A 1 B 2 C 3 D 4 E)
    (0 A 1 B 2 C 3 D 4 E 5 F)
    (0 A 1 B 2 C 3 D 4 E 5 F 6 G)
    (0 A 1 B 2 C 3 D 4 E 5 F 6 G 7 H)
    (0 A 1 B 2 C 3 D 4 E 5 F 6 G 7 H 8 I)
    (0 A 1 B 2 C 3 D 4 E 5 F 6 G 7 H 8 I 9 J)
    (0 A 1 B 2 C 3 D 4 E 5 F 6 G 7 H 8 I 9 J 10 K)
    (0 A 1 B 2 C 3 D 4 E 5 F 6 G 7 H 8 I 9 J 10 K 11 L)
    (0 A 1 B 2 C 3 D 4 E 5 F 6 G 7 H 8 I 9 J 10 K 11 L 12 M)
    (0 A 1 B 2 C 3 D 4 E 5 F 6 G 7 H 8 I 9 J 10 K 11 L 12 M 13 N)
    (0 A 1 B 2 C 3 D 4 E 5 F 6 G 7 H 8 I 9 J 10 K 11 L 12 M 13 N 14 O)
    (0 A 1 B 2 C 3 D 4 E 5 F 6 G 7 H 8 I 9 J 10 K 11 L 12 M 13 N 14 O 15 P)
}

// SAFETY: it is described and converted element by element.
unsafe impl<T: DeviceType, const N: usize> DeviceType for [T; N] {
    const __LAYOUT: Layout = T::__LAYOUT.repeat(N);
    const __PLAIN: bool = T::__PLAIN;
    const __HAS_ADDRESS: bool = T::__HAS_ADDRESS;
    const __HOLDS_REFERENCE: bool = T::__HOLDS_REFERENCE;

    fn __describe(describer: &mut Describer) -> TypeRef {
        let element = T::__describe(describer);
        describer.structural(Type::Array(element, N as u64))
    }

    fn __encode(&self, encoder: &mut Encoder<'_>, at: usize) {
        self[..].__encode(encoder, at);
    }

    unsafe fn __decode(decoder: &mut Decoder<'_>, at: usize) -> Self {
        let mut array = MaybeUninit::<Self>::uninit();
        let first = array.as_mut_ptr().cast::<T>();
        // SAFETY: an array's bytes hold its elements in a row, and each is written.
        unsafe {
            for index in 0..N {
                first.add(index).write(T::__decode(decoder, at + index * T::__LAYOUT.size));
            }
            array.assume_init()
        }
    }

    sized_referent!();
}

// SAFETY: its elements are captures.
unsafe impl<T: Capture, const N: usize> Capture for [T; N] {}

// SAFETY: as for an array, with the length in the pointer.
unsafe impl<T: DeviceType> DeviceType for [T] {
    const __LAYOUT: Layout = T::__LAYOUT;
    const __PLAIN: bool = T::__PLAIN;
    const __HAS_ADDRESS: bool = T::__HAS_ADDRESS;
    const __POINTER: Layout = Layout::SLICE_POINTER;

    fn __describe(describer: &mut Describer) -> TypeRef {
        let element = T::__describe(describer);
        describer.structural(Type::Slice(element))
    }

    fn __encode(&self, encoder: &mut Encoder<'_>, at: usize) {
        // There can be `usize::MAX` elements that have no bytes.
        let count = if T::__LAYOUT.size == 0 { 0 } else { self.len() };
        for (index, element) in self[..count].iter().enumerate() {
            element.__encode(encoder, at + index * T::__LAYOUT.size);
        }
    }

    fn __length(&self) -> usize {
        self.len()
    }

    unsafe fn __decode_referent(decoder: &mut Decoder<'_>, at: usize) -> *mut Self {
        let length = usize::from_le_bytes(decoder.get(at + Layout::POINTER.size));
        // SAFETY: the caller vouches that the pointer and its referent are a slice of `T`.
        unsafe { decoder.referents(length) }
    }
}

// SAFETY: it is its bytes.
unsafe impl DeviceType for str {
    const __LAYOUT: Layout = u8::__LAYOUT;
    const __PLAIN_TEXT: u32 = plain_text::STR;
    const __PLAIN: bool = true;
    const __POINTER: Layout = Layout::SLICE_POINTER;

    fn __describe(describer: &mut Describer) -> TypeRef {
        <[u8]>::__describe(describer)
    }

    fn __encode(&self, encoder: &mut Encoder<'_>, at: usize) {
        encoder.put(at, self.as_bytes());
    }

    fn __length(&self) -> usize {
        self.len()
    }

    unsafe fn __decode_referent(decoder: &mut Decoder<'_>, at: usize) -> *mut Self {
        // SAFETY: the caller vouches that the bytes are a `str`.
        unsafe { <[u8]>::__decode_referent(decoder, at) as *mut Self }
    }
}

macro_rules! references {
    ($($mutable:literal $($keyword:ident)?;)*) => {$(
        // SAFETY: it is a pointer on the device, and its referent is converted with it.
        #[diagnostic::do_not_recommend]
        unsafe impl<T: DeviceType + ?Sized> DeviceType for &$($keyword)? T {
            const __LAYOUT: Layout = T::__POINTER;
            const __PLAIN: bool = false;
            const __IS_USERS: bool = T::__IS_USERS;
            const __HOLDS_REFERENCE: bool = true;
            const __PLAIN_TEXT: u32 = plain_text::behind_pointer(T::__PLAIN_TEXT);

            fn __describe(describer: &mut Describer) -> TypeRef {
                let referent = T::__describe(describer);
                describer.reference(referent, $mutable)
            }

            fn __encode(&self, encoder: &mut Encoder<'_>, at: usize) {
                encoder.reference::<T>(at, self);
            }

            unsafe fn __decode(decoder: &mut Decoder<'_>, at: usize) -> Self {
                // SAFETY: only a message's arguments hold references. The referent outlives the
                // decoder if anything that formats it can keep it.
                unsafe { &$($keyword)? *decoder.reference::<T>(at, $mutable) }
            }

            sized_referent!();
        }
    )*};
}

references!(false; true mut;);

macro_rules! raw_pointers {
    ($($ty:ty),*) => {$(
        // SAFETY: it holds a device address, which the host never follows.
        #[doc(hidden)]
        unsafe impl<T: DeviceType> DeviceType for $ty {
            const __LAYOUT: Layout = Layout::POINTER;
            const __PLAIN: bool = true;
            const __HAS_ADDRESS: bool = true;

            fn __describe(describer: &mut Describer) -> TypeRef {
                describer.raw_pointer(typeid::of::<*mut T>(), T::__describe)
            }

            #[inline]
            fn __encode(&self, encoder: &mut Encoder<'_>, at: usize) {
                encoder.address(at, *self as u64);
            }

            #[inline]
            unsafe fn __decode(decoder: &mut Decoder<'_>, at: usize) -> Self {
                decoder.address(at) as Self
            }

            sized_referent!();
        }
    )*};
}

raw_pointers!(*const T, *mut T);

// SAFETY: it holds nothing.
unsafe impl<T: ?Sized> DeviceType for PhantomData<T> {
    const __LAYOUT: Layout = Layout::EMPTY;
    const __PLAIN: bool = true;

    fn __describe(describer: &mut Describer) -> TypeRef {
        describer.tuple(&[])
    }

    fn __encode(&self, _: &mut Encoder<'_>, _: usize) {}

    unsafe fn __decode(_: &mut Decoder<'_>, _: usize) -> Self {
        Self
    }

    sized_referent!();
}

// SAFETY: it holds nothing.
unsafe impl<T: ?Sized + Send> Capture for PhantomData<T> {}

// SAFETY: it has no values.
unsafe impl DeviceType for Infallible {
    const __LAYOUT: Layout = Layout::EMPTY;
    const __PLAIN: bool = true;

    fn __describe(describer: &mut Describer) -> TypeRef {
        describer.structural(Type::Never)
    }

    fn __encode(&self, _: &mut Encoder<'_>, _: usize) {}

    unsafe fn __decode(_: &mut Decoder<'_>, _: usize) -> Self {
        unreachable!("the device returned a value of type `!`")
    }

    sized_referent!();
}

// SAFETY: it has no values.
unsafe impl Capture for Infallible {}
