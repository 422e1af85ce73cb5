//! The traits of `core::ops`.
//!
//! The translator computes operators on scalars itself. Their impls here are for generic code.

use core::ops as real;

use hipthreads_macros::library;

use crate::bridge::DeviceType;

/// A scalar or a reference to one.
pub trait Operand: DeviceType {}

macro_rules! operands {
    ($($ty:ty)*) => {$(
        impl Operand for $ty {}
        impl Operand for &$ty {}
    )*};
}

operands!(bool u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize f32 f64);

/// Declares the device side of a trait of `core`, with the error for a type that lacks it.
macro_rules! counterpart {
    ($(#[library($($option:tt)*)])? pub trait $($declaration:tt)*) => {
        /// The device side of the trait of `core` that is named in it.
        #[hipthreads_macros::library(counterpart, $($($option)*)?)]
        #[diagnostic::on_unimplemented(
            message = "`{Self}` does not have this trait in device code",
            label = "implemented for the host only",
            note = "for a type of your own, put `#[device]` on the `impl`, or above the type's `#[derive(..)]`",
            note = "for another crate's type, do this in a `#[device(rustc)]` module"
        )]
        pub trait $($declaration)*
    };
}
pub(super) use counterpart;

macro_rules! binary {
    ($($name:ident $device:ident $method:ident $op:tt, $assign:ident $device_assign:ident $method_assign:ident $op_assign:tt;)*) => {$(
        counterpart! {
            pub trait $device<B = Self>: real::$name<B, Output: DeviceType> + DeviceType + Sized {
                fn $method(self, right: B) -> Self::Output;
            }
        }

        counterpart! {
            pub trait $device_assign<B = Self>: real::$assign<B> + DeviceType {
                fn $method_assign(&mut self, right: B);
            }
        }

        #[library]
        #[diagnostic::do_not_recommend]
        impl<A: Operand + real::$name<B, Output: DeviceType>, B: Operand> $name<B> for A {
            fn $method(self, right: B) -> Self::Output {
                self $op right
            }
        }

        #[library]
        #[diagnostic::do_not_recommend]
        impl<A: Operand + real::$assign<B>, B: Operand> $assign<B> for A {
            fn $method_assign(&mut self, right: B) {
                *self $op_assign right;
            }
        }
    )*};
}

binary! {
    Add DeviceAdd add +, AddAssign DeviceAddAssign add_assign +=;
    Sub DeviceSub sub -, SubAssign DeviceSubAssign sub_assign -=;
    Mul DeviceMul mul *, MulAssign DeviceMulAssign mul_assign *=;
    Div DeviceDiv div /, DivAssign DeviceDivAssign div_assign /=;
    Rem DeviceRem rem %, RemAssign DeviceRemAssign rem_assign %=;
    BitAnd DeviceBitAnd bitand &, BitAndAssign DeviceBitAndAssign bitand_assign &=;
    BitOr DeviceBitOr bitor |, BitOrAssign DeviceBitOrAssign bitor_assign |=;
    BitXor DeviceBitXor bitxor ^, BitXorAssign DeviceBitXorAssign bitxor_assign ^=;
    Shl DeviceShl shl <<, ShlAssign DeviceShlAssign shl_assign <<=;
    Shr DeviceShr shr >>, ShrAssign DeviceShrAssign shr_assign >>=;
}

macro_rules! unary {
    ($($name:ident $device:ident $method:ident $op:tt;)*) => {$(
        counterpart! {
            pub trait $device: real::$name<Output: DeviceType> + DeviceType + Sized {
                fn $method(self) -> Self::Output;
            }
        }

        #[library]
        #[diagnostic::do_not_recommend]
        impl<A: Operand + real::$name<Output: DeviceType>> $name for A {
            fn $method(self) -> Self::Output {
                $op self
            }
        }
    )*};
}

unary! {
    Neg DeviceNeg neg -;
    Not DeviceNot not !;
}

counterpart! {
    pub trait DeviceIndex<I>: real::Index<I, Output: DeviceType> + DeviceType {
        fn index(&self, index: I) -> &Self::Output;
    }
}

counterpart! {
    pub trait DeviceIndexMut<I>: real::IndexMut<I> + DeviceIndex<I> {
        fn index_mut(&mut self, index: I) -> &mut Self::Output;
    }
}

counterpart! {
    pub trait DeviceDeref: real::Deref<Target: DeviceType> + DeviceType {
        fn deref(&self) -> &Self::Target;
    }
}

counterpart! {
    pub trait DeviceDerefMut: real::DerefMut + DeviceDeref {
        fn deref_mut(&mut self) -> &mut Self::Target;
    }
}

counterpart! {
    pub trait DeviceDrop {
        fn drop(&mut self);
    }
}

#[library]
impl<T: ?Sized> Deref for &T {
    fn deref(&self) -> &T {
        *self
    }
}

#[library]
impl<T: ?Sized> Deref for &mut T {
    fn deref(&self) -> &T {
        *self
    }
}

#[library]
impl<T: ?Sized> DerefMut for &mut T {
    fn deref_mut(&mut self) -> &mut T {
        *self
    }
}
