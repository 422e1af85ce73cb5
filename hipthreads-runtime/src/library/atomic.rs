//! `core::sync::atomic`. The device holds each atomic as an unsigned integer of its size.

use core::sync::atomic::{
    AtomicBool, AtomicI8, AtomicI16, AtomicI32, AtomicI64, AtomicIsize, AtomicU8, AtomicU16,
    AtomicU32, AtomicU64, AtomicUsize, Ordering,
};

use hipthreads_abi::records::atomics::*;
use hipthreads_kernels::describe::Describer;
use hipthreads_kernels::types::{Layout, TypeRef};
use hipthreads_macros::{intrinsic, library};

use super::builtin::{self, address_of, cast, into_mirror, transmute, wrapping_sub};
use crate::bridge::private::{Decoder, Encoder, mirror, sized_referent};
use crate::{Capture, DeviceType};

#[intrinsic]
fn atomic_load<T>(at: *mut T, order: u32) -> T;

#[intrinsic]
fn atomic_store<T>(at: *mut T, value: T, order: u32);

#[intrinsic]
fn atomic_compare_swap<T>(at: *mut T, expected: T, value: T, order: u32) -> T;

#[intrinsic]
fn atomic_update<T, const OPERATION: u32>(at: *mut T, value: T, order: u32) -> T;

#[intrinsic]
fn atomic_fence(order: u32);

#[intrinsic]
fn atomic_compiler_fence();

/// `Ordering`, which may grow and so cannot be matched in full.
#[library]
#[derive(Copy, Clone, PartialEq)]
pub enum Order {
    Relaxed,
    Release,
    Acquire,
    AcqRel,
    SeqCst,
}

mirror!(
    [] Ordering => Order [],
    |real| match real {
        Ordering::Relaxed => Order::Relaxed,
        Ordering::Release => Order::Release,
        Ordering::Acquire => Order::Acquire,
        Ordering::AcqRel => Order::AcqRel,
        _ => Order::SeqCst,
    },
    |order| match order {
        Order::Relaxed => Ordering::Relaxed,
        Order::Release => Ordering::Release,
        Order::Acquire => Ordering::Acquire,
        Order::AcqRel => Ordering::AcqRel,
        Order::SeqCst => Ordering::SeqCst,
    }
);

// SAFETY: it is plain data.
unsafe impl Capture for Ordering {}

#[library]
impl Clone for Ordering {
    fn clone(&self) -> Self {
        *self
    }
}

#[library]
impl PartialEq for Ordering {
    fn eq(&self, other: &Self) -> bool {
        number(*self) == number(*other)
    }
}

#[library]
fn number(order: Ordering) -> u32 {
    match into_mirror(order) {
        Order::Relaxed => RELAXED,
        Order::Release => RELEASE,
        Order::Acquire => ACQUIRE,
        Order::AcqRel => ACQUIRE_RELEASE,
        Order::SeqCst => SEQUENTIAL,
    }
}

#[library]
fn load_order(order: Ordering) -> u32 {
    match number(order) {
        RELEASE => panic!("there is no such thing as a release load"),
        ACQUIRE_RELEASE => panic!("there is no such thing as an acquire-release load"),
        order => order,
    }
}

#[library]
fn store_order(order: Ordering) -> u32 {
    match number(order) {
        ACQUIRE => panic!("there is no such thing as an acquire store"),
        ACQUIRE_RELEASE => panic!("there is no such thing as an acquire-release store"),
        order => order,
    }
}

#[library]
fn exchange_order(success: Ordering, failure: Ordering) -> u32 {
    match number(failure) {
        RELEASE => panic!("there is no such thing as a release failure ordering"),
        ACQUIRE_RELEASE => panic!("there is no such thing as an acquire-release failure ordering"),
        failure => number(success) | failure,
    }
}

#[library]
pub fn fence(order: Ordering) {
    match number(order) {
        RELAXED => panic!("there is no such thing as a relaxed fence"),
        order => atomic_fence(order),
    }
}

#[library]
pub fn compiler_fence(order: Ordering) {
    match number(order) {
        RELAXED => panic!("there is no such thing as a relaxed compiler fence"),
        _ => atomic_compiler_fence(),
    }
}

/// What an atomic is on the device.
#[library(interior_mutability, no_capture)]
struct Atomic<T> {
    value: T,
}

#[library]
fn bits_of<A, Bits>(atomic: &A) -> *mut Bits {
    cast(address_of(atomic))
}

#[library]
fn update<A, T, Bits, const OPERATION: u32>(atomic: &A, value: T, order: Ordering) -> T {
    transmute(atomic_update::<Bits, OPERATION>(bits_of(atomic), transmute(value), number(order)))
}

/// One atomic type, with the methods that all have, then those named, which are single operations.
macro_rules! atomic {
    ($methods:ident $atomic:ident $value:ident $bits:ident [$($name:ident $operation:ident)*] $($rest:tt)*) => {
        // SAFETY: on the host and on the device it has the size and the bytes of its value.
        unsafe impl DeviceType for $atomic {
            const __LAYOUT: Layout = $bits::__LAYOUT;
            const __PLAIN: bool = true;

            fn __describe(describer: &mut Describer) -> TypeRef {
                Atomic::<$bits>::__describe(describer)
            }

            fn __encode(&self, encoder: &mut Encoder<'_>, at: usize) {
                self.load(Ordering::Relaxed).__encode(encoder, at);
            }

            unsafe fn __decode(decoder: &mut Decoder<'_>, at: usize) -> Self {
                // SAFETY: the caller vouches for the bytes.
                Self::new(unsafe { Atomic::<$value>::__decode(decoder, at) }.value)
            }

            sized_referent!();
        }

        // SAFETY: it is plain data.
        unsafe impl Capture for $atomic {}

        #[library]
        impl Default for $atomic {
            fn default() -> Self {
                transmute::<$bits, _>(0)
            }
        }

        #[library]
        impl From<$value> for $atomic {
            fn from(value: $value) -> Self {
                transmute(value)
            }
        }

        #[library(extension = $methods)]
        impl $atomic {
            fn new(value: $value) -> $atomic {
                transmute(value)
            }

            fn into_inner(self) -> $value {
                transmute(self)
            }

            fn get_mut(&mut self) -> &mut $value {
                builtin::deref(bits_of::<$atomic, $value>(self))
            }

            fn load(&self, order: Ordering) -> $value {
                transmute(atomic_load::<$bits>(bits_of(self), load_order(order)))
            }

            fn store(&self, value: $value, order: Ordering) {
                atomic_store::<$bits>(bits_of(self), transmute(value), store_order(order));
            }

            fn compare_exchange(
                &self,
                current: $value,
                new: $value,
                success: Ordering,
                failure: Ordering,
            ) -> Result<$value, $value> {
                let (at, order) = (bits_of(self), exchange_order(success, failure));
                let old = atomic_compare_swap::<$bits>(at, transmute(current), transmute(new), order);
                let old: $value = transmute(old);
                if old == current { Ok(old) } else { Err(old) }
            }

            fn compare_exchange_weak(
                &self,
                current: $value,
                new: $value,
                success: Ordering,
                failure: Ordering,
            ) -> Result<$value, $value> {
                self.compare_exchange(current, new, success, failure)
            }

            fn compare_and_swap(&self, current: $value, new: $value, order: Ordering) -> $value {
                let (at, order) = (bits_of(self), number(order));
                transmute(atomic_compare_swap::<$bits>(at, transmute(current), transmute(new), order))
            }

            fn fetch_update<F: FnMut($value) -> Option<$value>>(
                &self,
                set_order: Ordering,
                fetch_order: Ordering,
                mut change: F,
            ) -> Result<$value, $value> {
                let mut old = self.load(fetch_order);
                while let Some(new) = change(old) {
                    match self.compare_exchange(old, new, set_order, fetch_order) {
                        Ok(_) => return Ok(old),
                        Err(seen) => old = seen,
                    }
                }
                Err(old)
            }

            fn try_update<F: FnMut($value) -> Option<$value>>(
                &self,
                set_order: Ordering,
                fetch_order: Ordering,
                change: F,
            ) -> Result<$value, $value> {
                self.fetch_update(set_order, fetch_order, change)
            }

            fn update<F: FnMut($value) -> $value>(
                &self,
                set_order: Ordering,
                fetch_order: Ordering,
                mut change: F,
            ) -> $value {
                let (Ok(old) | Err(old)) =
                    self.fetch_update(set_order, fetch_order, |old| Some(change(old)));
                old
            }

            $(fn $name(&self, value: $value, order: Ordering) -> $value {
                update::<$atomic, $value, $bits, $operation>(self, value, order)
            })*

            $($rest)*
        }
    };
}

atomic! {
    AtomicBoolMethods AtomicBool bool u8 [swap SWAP fetch_and AND fetch_or OR fetch_xor XOR]

    fn fetch_nand(&self, value: bool, order: Ordering) -> bool {
        if value { self.fetch_xor(true, order) } else { self.fetch_or(true, order) }
    }

    fn fetch_not(&self, order: Ordering) -> bool {
        self.fetch_xor(true, order)
    }
}

macro_rules! integers {
    ($($methods:ident $atomic:ident $value:ident $bits:ident $max:ident $min:ident;)*) => {
        $(atomic! {
            $methods $atomic $value $bits [
                swap SWAP fetch_add ADD fetch_and AND fetch_or OR fetch_xor XOR fetch_nand NAND
                fetch_max $max fetch_min $min
            ]

            fn fetch_sub(&self, value: $value, order: Ordering) -> $value {
                self.fetch_add(wrapping_sub(0, value), order)
            }
        })*

        /// The traits that hold the twins.
        pub mod methods {
            pub use super::{AtomicBoolMethods as _, $($methods as _),*};
        }
    };
}

integers! {
    AtomicU8Methods AtomicU8 u8 u8 MAX MIN;
    AtomicU16Methods AtomicU16 u16 u16 MAX MIN;
    AtomicU32Methods AtomicU32 u32 u32 MAX MIN;
    AtomicU64Methods AtomicU64 u64 u64 MAX MIN;
    AtomicUsizeMethods AtomicUsize usize u64 MAX MIN;
    AtomicI8Methods AtomicI8 i8 u8 SIGNED_MAX SIGNED_MIN;
    AtomicI16Methods AtomicI16 i16 u16 SIGNED_MAX SIGNED_MIN;
    AtomicI32Methods AtomicI32 i32 u32 SIGNED_MAX SIGNED_MIN;
    AtomicI64Methods AtomicI64 i64 u64 SIGNED_MAX SIGNED_MIN;
    AtomicIsizeMethods AtomicIsize isize u64 SIGNED_MAX SIGNED_MIN;
}
