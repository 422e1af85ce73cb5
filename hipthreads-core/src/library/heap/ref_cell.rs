//! `RefCell`.
//!
//! On the device it is an `isize`, which counts the readers or is -1 for a writer, and then at
//! [`TAIL_OFFSET`] its value. So the value may be unsized.

use std::cell::RefCell;
use std::marker::PhantomData;
use std::mem;

use hipthreads_describe::describe::pointers::TAIL_OFFSET;
use hipthreads_describe::describe::{Behaviour, Describer, FieldSource};
use hipthreads_describe::types::{Layout, TypeRef};

use crate::bridge::device_type::WhenSized;
use crate::bridge::{Decoder, DeviceType, Encoder};

// SAFETY: it is described and converted as the module says.
unsafe impl<T: DeviceType + ?Sized> DeviceType for RefCell<T> {
    const __LAYOUT: Layout = Layout::record(&[<[isize; 2]>::__LAYOUT, T::__LAYOUT]);
    const __POINTER: Layout = T::__POINTER;

    fn __describe(describer: &mut Describer) -> TypeRef {
        if T::__POINTER != Layout::POINTER {
            let tail = T::__describe(describer);
            return describer.unsized_cell(typeid::of::<Self>(), tail);
        }
        let behaviour = Behaviour { interior_mutability: true, ..Behaviour::default() };
        let fields: [FieldSource; 3] = [
            ("borrows", isize::__describe),
            ("unused", isize::__describe),
            ("value", T::__describe),
        ];
        describer.record(typeid::of::<Self>(), "RefCell", behaviour, &fields)
    }

    fn __encode(&self, encoder: &mut Encoder<'_>, at: usize) {
        0isize.__encode(encoder, at);
        // SAFETY: nothing else runs meanwhile, and a borrow that is still open has been forgotten.
        unsafe { &*self.as_ptr() }.__encode(encoder, at + TAIL_OFFSET);
    }

    unsafe fn __decode(decoder: &mut Decoder<'_>, at: usize) -> Self
    where
        Self: Sized,
    {
        let mut cell = mem::MaybeUninit::<Self>::uninit();
        T::__when_sized(InPlace(decoder, at, cell.as_mut_ptr()));
        // SAFETY: that has written it.
        unsafe { cell.assume_init() }
    }

    unsafe fn __decode_referent(decoder: &mut Decoder<'_>, _: usize) -> *mut Self {
        T::__when_sized(Referent(decoder, PhantomData))
    }
}

/// Decodes the cell at an offset, to an address. Only `__decode` makes one.
struct InPlace<'a, 'b, T: ?Sized>(&'a mut Decoder<'b>, usize, *mut RefCell<T>);

impl<T: DeviceType + ?Sized> WhenSized<T> for InPlace<'_, '_, T> {
    type Output = ();

    fn run(self)
    where
        T: Sized,
    {
        let Self(decoder, at, place) = self;
        let (borrows, outer) = (isize::from_le_bytes(decoder.get(at)), decoder.enter_cell());
        // SAFETY: the caller of `__decode` vouches for the bytes, and the place is its own.
        let cell = unsafe {
            place.write(RefCell::new(T::__decode(decoder, at + TAIL_OFFSET)));
            &*place
        };
        decoder.leave(outer);
        match borrows {
            0 => {}
            1.. => mem::forget(cell.borrow()),
            _ => mem::forget(cell.borrow_mut()),
        }
    }
}

/// Decodes the next referent as a cell. Only `__decode_referent` makes one.
struct Referent<'a, 'b, T: ?Sized>(&'a mut Decoder<'b>, PhantomData<T>);

impl<T: DeviceType + ?Sized> WhenSized<T> for Referent<'_, '_, T> {
    type Output = *mut RefCell<T>;

    fn run(self) -> *mut RefCell<T>
    where
        T: Sized,
    {
        // SAFETY: the caller of `__decode_referent` vouches for the bytes.
        unsafe { self.0.referents::<RefCell<T>>(1).cast() }
    }
}
