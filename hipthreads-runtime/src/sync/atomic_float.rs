//! Atomic floats, which `std` lacks.

use std::fmt::{self, Debug, Formatter};
use std::sync::atomic::{AtomicU32, AtomicU64, Ordering};

use hipthreads_abi::records::atomics::{FLOAT_ADD, FLOAT_MAX, FLOAT_MIN};
use hipthreads_core::library::update_atomic;
use hipthreads_macros::library;

use crate::memory::{Atomic, Bits};

/// The strongest order that the load in a failed exchange may have.
fn failure_order(order: Ordering) -> Ordering {
    match order {
        Ordering::Release => Ordering::Relaxed,
        Ordering::AcqRel => Ordering::Acquire,
        other => other,
    }
}

macro_rules! atomic_float {
    ($name:ident, $float:ident, $atomic:ident) => {
        #[doc = concat!("An `", stringify!($float), "` that threads can update at once.")]
        ///
        /// Its methods are those of an atomic integer. Each update rounds as the float's own
        /// operation does, so a sum depends on the order in which threads come.
        #[library]
        #[derive(Default)]
        pub struct $name {
            bits: $atomic,
        }

        impl Atomic for $name {
            type Value = $float;
        }

        impl Bits<$float> for $name {
            fn to_bits(value: $float) -> u64 {
                value.to_bits().into()
            }

            fn from_bits(bits: u64) -> $float {
                $float::from_bits(bits as _)
            }
        }

        #[library(both)]
        impl $name {
            /// One that holds `value`.
            pub const fn new(value: $float) -> $name {
                $name { bits: $atomic::new(value.to_bits()) }
            }

            /// The value, once no other thread can reach it.
            pub fn into_inner(self) -> $float {
                $float::from_bits(self.bits.into_inner())
            }

            /// Reads the value.
            pub fn load(&self, order: Ordering) -> $float {
                $float::from_bits(self.bits.load(order))
            }

            /// Replaces the value.
            pub fn store(&self, value: $float, order: Ordering) {
                self.bits.store(value.to_bits(), order);
            }

            /// Replaces the value, and returns the old one.
            pub fn swap(&self, value: $float, order: Ordering) -> $float {
                $float::from_bits(self.bits.swap(value.to_bits(), order))
            }

            /// Stores `new` if the value has the bits of `current`, and returns the old value.
            pub fn compare_exchange(
                &self,
                current: $float,
                new: $float,
                success: Ordering,
                failure: Ordering,
            ) -> Result<$float, $float> {
                let (current, new) = (current.to_bits(), new.to_bits());
                let old = self.bits.compare_exchange(current, new, success, failure);
                old.map($float::from_bits).map_err($float::from_bits)
            }

            /// Stores what `change` makes of the value, unless that is `None`, and returns the old
            /// value. It calls `change` again if another thread came between.
            pub fn fetch_update<F: FnMut($float) -> Option<$float>>(
                &self,
                set_order: Ordering,
                fetch_order: Ordering,
                mut change: F,
            ) -> Result<$float, $float> {
                let old = self.bits.fetch_update(set_order, fetch_order, |bits| {
                    change($float::from_bits(bits)).map($float::to_bits)
                });
                old.map($float::from_bits).map_err($float::from_bits)
            }

            /// Adds to the value, and returns the old one.
            pub fn fetch_add(&self, value: $float, order: Ordering) -> $float {
                self.apply::<FLOAT_ADD>(value, order)
            }

            /// Subtracts from the value, and returns the old one.
            pub fn fetch_sub(&self, value: $float, order: Ordering) -> $float {
                self.apply::<FLOAT_ADD>(-value, order)
            }

            /// Keeps the greater of the two, and returns the old value. A NaN loses to any number.
            pub fn fetch_max(&self, value: $float, order: Ordering) -> $float {
                self.apply::<FLOAT_MAX>(value, order)
            }

            /// Keeps the lesser of the two, and returns the old value. A NaN loses to any number.
            pub fn fetch_min(&self, value: $float, order: Ordering) -> $float {
                self.apply::<FLOAT_MIN>(value, order)
            }
        }

        impl $name {
            fn apply<const OPERATION: u32>(&self, value: $float, order: Ordering) -> $float {
                let change = |old: $float| match OPERATION {
                    FLOAT_ADD => Some(old + value),
                    FLOAT_MAX => Some(if old.is_nan() || value > old { value } else { old }),
                    _ => Some(if old.is_nan() || value < old { value } else { old }),
                };
                let (Ok(old) | Err(old)) = self.fetch_update(order, failure_order(order), change);
                old
            }
        }

        #[library]
        impl $name {
            fn apply<const OPERATION: u32>(&self, value: $float, order: Ordering) -> $float {
                let old = update_atomic::<$atomic, OPERATION>(&self.bits, value.to_bits(), order);
                $float::from_bits(old)
            }
        }

        #[library(both)]
        impl From<$float> for $name {
            fn from(value: $float) -> $name {
                $name::new(value)
            }
        }

        impl Debug for $name {
            fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
                Debug::fmt(&self.load(Ordering::Relaxed), f)
            }
        }
    };
}

atomic_float!(AtomicF32, f32, AtomicU32);
atomic_float!(AtomicF64, f64, AtomicU64);
