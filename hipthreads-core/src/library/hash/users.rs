//! `Hash` for a user's types.
//!
//! A type whose `Hash` lacks `#[device]` may still be a field of one that derives it, or meet a bound.
//! So `#[derive(DeviceType)]` implements the counterpart, through [`HashOf`], and it is an error only
//! if device code gets as far as hashing such a type.

#![expect(non_snake_case, reason = "these are twins")]

use core::hash::{Hash, Hasher};
use core::marker::PhantomData;

use hipthreads_macros::library;

use super::DeviceHasher;
use crate::bridge::DeviceType;
use crate::bridge::shadow::{Describe, Slot, Twin, any};
use crate::library::operators::counterpart;

counterpart! {
    pub trait MarkedHash: Hash + DeviceType + Sized {
        fn hash<H: Hasher>(&self, state: &mut H);

        fn hash_slice<H: Hasher>(data: &[Self], state: &mut H) {
            for piece in data {
                HashOf::<Self>::whole(piece, state);
            }
        }
    }
}

/// Hashes a `T`. An inherent function applies only if its bounds hold, and otherwise [`HostHash`] does.
pub struct HashOf<T: ?Sized>(PhantomData<T>);

#[library]
impl<T: Hash + ?Sized> HashOf<T> {
    pub fn field<H: Hasher>(value: &T, state: &mut H) {
        Hash::hash(value, state);
    }
}

#[expect(missing_docs, reason = "twins")]
impl<T: MarkedHash> HashOf<T> {
    pub fn whole__with_device_attribute<H: DeviceHasher>(
        value: &T,
        state: &mut H,
    ) -> Twin<impl Describe, ()> {
        T::hash__implementation(value, state).of_receiver()
    }

    pub fn slice__with_device_attribute<H: DeviceHasher>(
        data: &[T],
        state: &mut H,
    ) -> Twin<impl Describe, ()> {
        T::hash_slice__implementation(data, state)
    }
}

macro_rules! refusals {
    ($($twin:ident)*) => {$(
        /// Fails the build if it is described.
        fn $twin<T: ?Sized, H>(_: &T, _: &mut H) -> Twin<impl Describe, ()> {
            Twin::new(Slot::NEW, || {
                const {
                    panic!(
                        "device code hashes a type whose `Hash` is for the host only: \
                         put `#[device]` on the `impl`, or above the type's `#[derive(..)]`; \
                         the `impl` for a generic type must be in the type's own file"
                    )
                };
                any()
            })
        }
    )*};
}

/// Gives way to the inherent functions where those apply.
pub trait HostHash {
    refusals!(field__with_device_attribute whole__with_device_attribute slice__with_device_attribute);
}

impl<T: ?Sized> HostHash for HashOf<T> {}

/// The members of the counterpart of `Hash`, for a user's type.
#[doc(hidden)]
#[macro_export]
macro_rules! __hash_of_users_type {
    () => {
        #[inline]
        fn hash__implementation<__H: $crate::__private::DeviceHasher>(
            &self,
            state: &mut __H,
        ) -> $crate::__private::Twin<impl $crate::__private::Describe, (), &Self> {
            use $crate::__private::{HashOf, HostHash as _};
            // What follows is not borrow-checked, as an `impl` may be for `'static` alone.
            loop {}
            HashOf::<Self>::whole__with_device_attribute(self, state).of_receiver()
        }

        #[inline]
        fn hash_slice__implementation<__H: $crate::__private::DeviceHasher>(
            data: &[Self],
            state: &mut __H,
        ) -> $crate::__private::Twin<impl $crate::__private::Describe, ()> {
            use $crate::__private::{HashOf, HostHash as _};
            loop {}
            HashOf::<Self>::slice__with_device_attribute(data, state)
        }
    };
}
