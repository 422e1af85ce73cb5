//! `f16` and `bf16` of the `half` crate. As there, arithmetic is done in `f32` and then rounded.
//!
//! `from_f64`, `Sum` and `Product` are left out: for `f16`, the host's processor decides how they round.

use core::cmp::Ordering;
use core::num::FpCategory;

use half::{bf16, f16};
use hipthreads_describe::describe::Describer;
use hipthreads_describe::types::{Layout, TypeRef};
use hipthreads_macros::{intrinsic, library};

use super::builtin::transmute;
use crate::__sized_referent as sized_referent;
use crate::bridge::{Capture, Decoder, DeviceType, Encoder};

#[intrinsic]
fn widen_f16(bits: u16) -> f32;

#[intrinsic]
fn narrow_to_f16(value: f32) -> u16;

#[intrinsic]
fn narrow_to_bf16(value: f32) -> u16;

#[library]
fn widen_bf16(bits: u16) -> f32 {
    f32::from_bits((bits as u32) << 16)
}

const SIGN: u16 = 0x8000;

macro_rules! half_float {
    ($ty:ident, $on_device:ident, $methods:ident, $widen:ident, $narrow:ident) => {
        #[library(no_capture)]
        #[derive(Clone, Copy)]
        struct $on_device(u16);

        // SAFETY: on the host and on the device it is a `u16`.
        unsafe impl DeviceType for $ty {
            const __LAYOUT: Layout = u16::__LAYOUT;
            const __PLAIN: bool = true;

            fn __describe(describer: &mut Describer) -> TypeRef {
                $on_device::__describe(describer)
            }

            fn __encode(&self, encoder: &mut Encoder<'_>, at: usize) {
                self.to_bits().__encode(encoder, at);
            }

            unsafe fn __decode(decoder: &mut Decoder<'_>, at: usize) -> Self {
                Self::from_bits(u16::from_le_bytes(decoder.get(at)))
            }

            sized_referent!();
        }

        // SAFETY: it is plain data.
        unsafe impl Capture for $ty {}

        #[library(extension = $methods)]
        impl $ty {
            fn from_bits(bits: u16) -> $ty {
                transmute(bits)
            }

            fn to_bits(self) -> u16 {
                transmute(self)
            }

            fn from_f32(value: f32) -> $ty {
                transmute($narrow(value))
            }

            fn to_f32(self) -> f32 {
                $widen(self.to_bits())
            }

            fn to_f64(self) -> f64 {
                self.to_f32() as f64
            }

            fn from_le_bytes(bytes: [u8; 2]) -> $ty {
                transmute(bytes)
            }

            fn to_le_bytes(self) -> [u8; 2] {
                transmute(self)
            }

            fn is_nan(self) -> bool {
                self.to_bits() & !SIGN > const { $ty::INFINITY.to_bits() }
            }

            fn is_infinite(self) -> bool {
                self.to_bits() & !SIGN == const { $ty::INFINITY.to_bits() }
            }

            fn is_finite(self) -> bool {
                self.to_bits() & !SIGN < const { $ty::INFINITY.to_bits() }
            }

            fn is_normal(self) -> bool {
                self.is_finite() && self.to_bits() & !SIGN >= const { $ty::MIN_POSITIVE.to_bits() }
            }

            fn classify(self) -> FpCategory {
                match self.to_f32().classify() {
                    FpCategory::Normal if !self.is_normal() => FpCategory::Subnormal,
                    same => same,
                }
            }

            fn is_sign_negative(self) -> bool {
                self.to_bits() & SIGN != 0
            }

            fn is_sign_positive(self) -> bool {
                !self.is_sign_negative()
            }

            fn copysign(self, sign: $ty) -> $ty {
                transmute(self.to_bits() & !SIGN | sign.to_bits() & SIGN)
            }

            fn signum(self) -> $ty {
                if self.is_nan() { self } else { $ty::ONE.copysign(self) }
            }

            fn min(self, other: $ty) -> $ty {
                if self.is_nan() | (other < self) { other } else { self }
            }

            fn max(self, other: $ty) -> $ty {
                if self.is_nan() | (other > self) { other } else { self }
            }

            fn clamp(self, min: $ty, max: $ty) -> $ty {
                assert!(min <= max);
                if self < min {
                    min
                } else if self > max {
                    max
                } else {
                    self
                }
            }

            fn total_cmp(&self, other: &$ty) -> Ordering {
                // Any float with the same upper bits is in the same order.
                widen_bf16(self.to_bits()).total_cmp(&widen_bf16(other.to_bits()))
            }
        }

        #[library]
        impl Clone for $ty {
            fn clone(&self) -> $ty {
                *self
            }
        }

        #[library]
        impl Default for $ty {
            fn default() -> $ty {
                $ty::ZERO
            }
        }

        #[library]
        impl PartialEq for $ty {
            fn eq(&self, other: &$ty) -> bool {
                self.to_f32() == other.to_f32()
            }
        }

        #[library]
        impl PartialOrd for $ty {
            fn partial_cmp(&self, other: &$ty) -> Option<Ordering> {
                PartialOrd::partial_cmp(&self.to_f32(), &other.to_f32())
            }
        }

        #[library]
        impl Neg for $ty {
            fn neg(self) -> $ty {
                transmute(self.to_bits() ^ SIGN)
            }
        }

        #[library]
        impl Neg for &$ty {
            fn neg(self) -> $ty {
                -*self
            }
        }

        conversions!($ty: f32 u8, f64 i8);
        operators!($ty: Add add AddAssign add_assign +, Sub sub SubAssign sub_assign -);
        operators!($ty: Mul mul MulAssign mul_assign *, Div div DivAssign div_assign /);
        operators!($ty: Rem rem RemAssign rem_assign %);
    };
}

macro_rules! conversions {
    ($ty:ident: $($wider:ident $narrower:ident),*) => {$(
        #[library]
        impl From<$ty> for $wider {
            fn from(value: $ty) -> $wider {
                value.to_f32() as $wider
            }
        }

        #[library]
        impl From<$narrower> for $ty {
            fn from(value: $narrower) -> $ty {
                $ty::from_f32(value as f32)
            }
        }
    )*};
}

macro_rules! operators {
    ($ty:ident: $($name:ident $method:ident $assign:ident $method_assign:ident $op:tt),*) => {$(
        operators!($ty, $ty: $name $method $assign $method_assign $op);
        operators!($ty, &$ty: $name $method $assign $method_assign $op);
    )*};
    ($ty:ident, $right:ty: $name:ident $method:ident $assign:ident $method_assign:ident $op:tt) => {
        #[library]
        impl $name<$right> for $ty {
            fn $method(self, right: $right) -> $ty {
                $ty::from_f32(self.to_f32() $op right.to_f32())
            }
        }

        #[library]
        impl $name<$right> for &$ty {
            fn $method(self, right: $right) -> $ty {
                *self $op right
            }
        }

        #[library]
        impl $assign<$right> for $ty {
            fn $method_assign(&mut self, right: $right) {
                *self = *self $op right;
            }
        }
    };
}

half_float!(f16, F16, F16Methods, widen_f16, narrow_to_f16);
half_float!(bf16, Bf16, Bf16Methods, widen_bf16, narrow_to_bf16);
