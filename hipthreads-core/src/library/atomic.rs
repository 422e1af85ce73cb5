//! `core::sync::atomic`. The device holds each atomic as an unsigned integer of its size.

use core::sync::atomic::{
    AtomicBool, AtomicI8, AtomicI16, AtomicI32, AtomicI64, AtomicIsize, AtomicU8, AtomicU16,
    AtomicU32, AtomicU64, AtomicUsize, Ordering,
};

use hipthreads_abi::records::atomics::*;
use hipthreads_describe::describe::Describer;
use hipthreads_describe::types::{Layout, TypeRef};
use hipthreads_macros::{intrinsic, library};

use super::builtin::{self, address_of, cast, into_mirror, transmute, wrapping_sub};
use super::number::{Number, Unsigned};
use crate::bridge::{Capture, Decoder, DeviceType, Encoder};
use crate::{__mirror as mirror, __sized_referent as sized_referent};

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

/// Applies an `Operation`, and returns what was there.
#[library]
pub fn update_atomic<A: AnyAtomic, const OPERATION: u32>(
    atomic: &A,
    value: A::Value,
    order: Ordering,
) -> A::Value {
    transmute(atomic_update::<A::Bits, OPERATION>(bits_of(atomic), transmute(value), number(order)))
}

/// One of the atomic types, so that each method is written once.
pub trait AnyAtomic: DeviceType + Sized {
    type Value: Copy + DeviceType;
    /// The unsigned integer of its size.
    type Bits: Unsigned;
}

pub trait AtomicInteger: AnyAtomic {
    const SIGNED: bool;
}

#[library(extension = AtomicMethods)]
impl<A: AnyAtomic> A {
    fn new(value: A::Value) -> A {
        transmute(value)
    }

    fn into_inner(self) -> A::Value {
        transmute(self)
    }

    fn get_mut(&mut self) -> &mut A::Value {
        builtin::deref(bits_of::<A, A::Value>(self))
    }

    fn load(&self, order: Ordering) -> A::Value {
        transmute(atomic_load::<A::Bits>(bits_of(self), load_order(order)))
    }

    fn store(&self, value: A::Value, order: Ordering) {
        atomic_store::<A::Bits>(bits_of(self), transmute(value), store_order(order));
    }

    fn swap(&self, value: A::Value, order: Ordering) -> A::Value {
        update_atomic::<A, SWAP>(self, value, order)
    }

    fn fetch_and(&self, value: A::Value, order: Ordering) -> A::Value {
        update_atomic::<A, AND>(self, value, order)
    }

    fn fetch_or(&self, value: A::Value, order: Ordering) -> A::Value {
        update_atomic::<A, OR>(self, value, order)
    }

    fn fetch_xor(&self, value: A::Value, order: Ordering) -> A::Value {
        update_atomic::<A, XOR>(self, value, order)
    }

    fn compare_exchange(
        &self,
        current: A::Value,
        new: A::Value,
        success: Ordering,
        failure: Ordering,
    ) -> Result<A::Value, A::Value> {
        let (at, order) = (bits_of(self), exchange_order(success, failure));
        let current: A::Bits = transmute(current);
        let old = atomic_compare_swap::<A::Bits>(at, current, transmute(new), order);
        if old == current { Ok(transmute(old)) } else { Err(transmute(old)) }
    }

    fn compare_exchange_weak(
        &self,
        current: A::Value,
        new: A::Value,
        success: Ordering,
        failure: Ordering,
    ) -> Result<A::Value, A::Value> {
        self.compare_exchange(current, new, success, failure)
    }

    fn compare_and_swap(&self, current: A::Value, new: A::Value, order: Ordering) -> A::Value {
        let (at, order) = (bits_of(self), number(order));
        transmute(atomic_compare_swap::<A::Bits>(at, transmute(current), transmute(new), order))
    }

    fn fetch_update<F: FnMut(A::Value) -> Option<A::Value>>(
        &self,
        set_order: Ordering,
        fetch_order: Ordering,
        mut change: F,
    ) -> Result<A::Value, A::Value> {
        let mut old = self.load(fetch_order);
        while let Some(new) = change(old) {
            match self.compare_exchange(old, new, set_order, fetch_order) {
                Ok(_) => return Ok(old),
                Err(seen) => old = seen,
            }
        }
        Err(old)
    }

    fn try_update<F: FnMut(A::Value) -> Option<A::Value>>(
        &self,
        set_order: Ordering,
        fetch_order: Ordering,
        change: F,
    ) -> Result<A::Value, A::Value> {
        self.fetch_update(set_order, fetch_order, change)
    }

    fn update<F: FnMut(A::Value) -> A::Value>(
        &self,
        set_order: Ordering,
        fetch_order: Ordering,
        mut change: F,
    ) -> A::Value {
        let (Ok(old) | Err(old)) =
            self.fetch_update(set_order, fetch_order, |old| Some(change(old)));
        old
    }
}

#[library(extension = AtomicIntegerMethods)]
impl<A: AtomicInteger> A {
    fn fetch_add(&self, value: A::Value, order: Ordering) -> A::Value {
        update_atomic::<A, ADD>(self, value, order)
    }

    fn fetch_sub(&self, value: A::Value, order: Ordering) -> A::Value {
        let negated: A::Bits = wrapping_sub(<A::Bits as Number>::ZERO, transmute(value));
        update_atomic::<A, ADD>(self, transmute(negated), order)
    }

    fn fetch_nand(&self, value: A::Value, order: Ordering) -> A::Value {
        update_atomic::<A, NAND>(self, value, order)
    }

    fn fetch_max(&self, value: A::Value, order: Ordering) -> A::Value {
        match A::SIGNED {
            true => update_atomic::<A, SIGNED_MAX>(self, value, order),
            false => update_atomic::<A, MAX>(self, value, order),
        }
    }

    fn fetch_min(&self, value: A::Value, order: Ordering) -> A::Value {
        match A::SIGNED {
            true => update_atomic::<A, SIGNED_MIN>(self, value, order),
            false => update_atomic::<A, MIN>(self, value, order),
        }
    }
}

#[library(extension = AtomicBoolMethods)]
impl AtomicBool {
    fn fetch_nand(&self, value: bool, order: Ordering) -> bool {
        if value { self.fetch_xor(true, order) } else { self.fetch_or(true, order) }
    }

    fn fetch_not(&self, order: Ordering) -> bool {
        self.fetch_xor(true, order)
    }
}

macro_rules! atomic {
    ($atomic:ident $value:ident $bits:ident) => {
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

        impl AnyAtomic for $atomic {
            type Value = $value;
            type Bits = $bits;
        }
    };
}

atomic!(AtomicBool bool u8);

macro_rules! integers {
    ($($atomic:ident $value:ident $bits:ident;)*) => {$(
        atomic!($atomic $value $bits);

        impl AtomicInteger for $atomic {
            const SIGNED: bool = $value::MIN != 0;
        }
    )*};
}

integers! {
    AtomicU8 u8 u8;
    AtomicU16 u16 u16;
    AtomicU32 u32 u32;
    AtomicU64 u64 u64;
    AtomicUsize usize u64;
    AtomicI8 i8 u8;
    AtomicI16 i16 u16;
    AtomicI32 i32 u32;
    AtomicI64 i64 u64;
    AtomicIsize isize u64;
}
