//! What the primitive types have in common, so that each method is written once.

use core::ops::{Add, BitAnd, BitOr, BitXor, Div, Mul, Neg, Not, Rem, Sub};

use super::compare::DevicePartialOrd;
use super::operators::Operand;
use crate::bridge::DeviceType;

/// A number, `bool` or `char`.
pub trait Primitive: Copy + core::fmt::Debug + DeviceType {
    const IS_BOOL: bool = false;
}

/// `Of<T>: Listed` holds for each primitive. Unlike `T: Primitive`, it is a bound that rustc knows
/// no other crate can meet, so an impl that has it does not overlap one for `&T`.
pub trait Listed {}

pub struct Of<T>(T);

macro_rules! primitives {
    ($($ty:ty)*) => {$(
        impl Primitive for $ty {}
        impl Listed for Of<$ty> {}
    )*};
}

impl Primitive for bool {
    const IS_BOOL: bool = true;
}

impl Listed for Of<bool> {}

primitives!(char u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize f32 f64);

/// An integer or a float.
pub trait Number:
    Operand
    + Primitive
    + DevicePartialOrd
    + Add<Output = Self>
    + Sub<Output = Self>
    + Mul<Output = Self>
    + Div<Output = Self>
    + Rem<Output = Self>
{
    /// An array of its size.
    type Bytes: DeviceType;
    /// The unsigned integer of its size.
    type Unsigned: Unsigned;
    /// The signed integer of its size.
    type Signed: Signed;

    const ZERO: Self;
    const ONE: Self;
    const MIN: Self;
    const MAX: Self;
    const BITS: u32 = 8 * size_of::<Self>() as u32;
}

pub trait Integer:
    Number + Not<Output = Self> + BitAnd<Output = Self> + BitOr<Output = Self> + BitXor<Output = Self>
{
    const SIGNED: bool;
    /// All bits set, which is `MAX` in an unsigned type.
    const MINUS_ONE: Self;
}

pub trait Unsigned: Integer {}

pub trait Signed: Integer + Neg<Output = Self> {}

pub trait Float: Number + Neg<Output = Self> {
    const TWO: Self;
    const NAN: Self;
    const INFINITY: Self;
    const MIN_POSITIVE: Self;
    const DEGREES_PER_RADIAN: Self;
    const RADIANS_PER_DEGREE: Self;
}

macro_rules! numbers {
    ($unsigned:ty, $signed:ty: $($ty:ty),*) => {$(
        impl Number for $ty {
            type Bytes = [u8; size_of::<$ty>()];
            type Unsigned = $unsigned;
            type Signed = $signed;

            const ZERO: Self = 0 as $ty;
            const ONE: Self = 1 as $ty;
            const MIN: Self = <$ty>::MIN;
            const MAX: Self = <$ty>::MAX;
        }
    )*};
}

macro_rules! integers {
    ($($unsigned:ty, $signed:ty;)*) => {$(
        numbers!($unsigned, $signed: $unsigned, $signed);

        impl Integer for $unsigned {
            const SIGNED: bool = false;
            const MINUS_ONE: Self = !0;
        }

        impl Integer for $signed {
            const SIGNED: bool = true;
            const MINUS_ONE: Self = -1;
        }

        impl Unsigned for $unsigned {}
        impl Signed for $signed {}
    )*};
}

integers!(u8, i8; u16, i16; u32, i32; u64, i64; u128, i128; usize, isize;);

macro_rules! floats {
    ($($ty:ty, $unsigned:ty, $signed:ty;)*) => {$(
        numbers!($unsigned, $signed: $ty);

        impl Float for $ty {
            const TWO: Self = 2.0;
            const NAN: Self = <$ty>::NAN;
            const INFINITY: Self = <$ty>::INFINITY;
            const MIN_POSITIVE: Self = <$ty>::MIN_POSITIVE;
            const DEGREES_PER_RADIAN: Self = <$ty>::to_degrees(1.0);
            const RADIANS_PER_DEGREE: Self = <$ty>::to_radians(1.0);
        }
    )*};
}

floats!(f32, u32, i32; f64, u64, i64;);
