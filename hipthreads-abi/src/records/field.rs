//! The types that a shared record may hold.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

/// A type that is laid out alike in Rust and in C++. Every record is one.
pub trait Field: Sized {
    /// Its name in C++, or for an array that of the innermost element.
    const CPP: &'static str;
    /// The lengths of an array of up to two dimensions, the outer first, and 0 for the rest.
    const LENGTHS: [usize; 2] = [0, 0];

    /// Reads it from the start of a copy of device memory. Panics if that is too short.
    fn read_from(bytes: &[u8]) -> Self;

    /// The reverse. It leaves padding as it is.
    fn write_to(&self, bytes: &mut [u8]);
}

macro_rules! integers {
    ($($ty:ident)*) => {$(
        impl Field for $ty {
            const CPP: &'static str = stringify!($ty);

            #[inline]
            fn read_from(bytes: &[u8]) -> Self {
                Self::from_le_bytes(*bytes.first_chunk().expect("a record is cut short"))
            }

            #[inline]
            fn write_to(&self, bytes: &mut [u8]) {
                bytes[..size_of::<Self>()].copy_from_slice(&self.to_le_bytes());
            }
        }
    )*};
}

integers!(u8 u16 u32 u64);

impl Field for AtomicU64 {
    const CPP: &'static str = "u64";

    #[inline]
    fn read_from(bytes: &[u8]) -> Self {
        u64::read_from(bytes).into()
    }

    #[inline]
    fn write_to(&self, bytes: &mut [u8]) {
        self.load(Relaxed).write_to(bytes);
    }
}

impl<T: Field, const N: usize> Field for [T; N] {
    const CPP: &'static str = T::CPP;
    const LENGTHS: [usize; 2] = [N, T::LENGTHS[0]];

    fn read_from(bytes: &[u8]) -> Self {
        std::array::from_fn(|index| T::read_from(&bytes[index * size_of::<T>()..]))
    }

    fn write_to(&self, bytes: &mut [u8]) {
        for (index, element) in self.iter().enumerate() {
            element.write_to(&mut bytes[index * size_of::<T>()..]);
        }
    }
}

/// A field of no size that makes the next one start a cache line.
#[derive(Clone, Copy, Default)]
#[repr(align(128))]
pub struct CacheLine;

impl Field for CacheLine {
    const CPP: &'static str = "alignas(128)";

    #[inline]
    fn read_from(_: &[u8]) -> Self {
        Self
    }

    #[inline]
    fn write_to(&self, _: &mut [u8]) {}
}
