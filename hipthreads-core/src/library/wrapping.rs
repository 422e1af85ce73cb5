//! `Wrapping`.

use core::num::Wrapping;
use core::ops as real;

use hipthreads_macros::library;

use super::builtin::transmute;
use super::number::Integer;

#[library(foreign)]
#[derive(Clone, Default, PartialEq, PartialOrd, Ord, Hash)]
struct Wrapping<T>(pub T);

#[library(extension = WrappingMethods)]
impl<T: Integer> Wrapping<T> {
    fn reverse_bits(self) -> Wrapping<T> {
        Wrapping(self.0.reverse_bits())
    }
}

/// The right side of `Wrapping<T> += ..`, which has the bytes of a `T`.
pub trait Addend {}

impl<T: Integer> Addend for T {}
impl<T: Integer> Addend for Wrapping<T> {}

macro_rules! operators {
    ($($name:ident $method:ident, $assign:ident $method_assign:ident, |$left:ident, $right:ident| $result:expr;)*) => {$(
        #[library]
        impl<T: Integer> $name for Wrapping<T>
        where
            Self: real::$name<Output = Self>,
        {
            fn $method(self, right: Self) -> Self {
                let ($left, $right) = (self.0, right.0);
                Wrapping($result)
            }
        }

        #[library]
        impl<T: Integer, B: Addend> $assign<B> for Wrapping<T>
        where
            Self: real::$assign<B>,
        {
            fn $method_assign(&mut self, right: B) {
                let ($left, $right) = (self.0, transmute::<B, T>(right));
                self.0 = $result;
            }
        }
    )*};
}

operators! {
    Add add, AddAssign add_assign, |a, b| a.wrapping_add(b);
    Sub sub, SubAssign sub_assign, |a, b| a.wrapping_sub(b);
    Mul mul, MulAssign mul_assign, |a, b| a.wrapping_mul(b);
    Div div, DivAssign div_assign, |a, b| a.wrapping_div(b);
    Rem rem, RemAssign rem_assign, |a, b| a.wrapping_rem(b);
    BitAnd bitand, BitAndAssign bitand_assign, |a, b| a & b;
    BitOr bitor, BitOrAssign bitor_assign, |a, b| a | b;
    BitXor bitxor, BitXorAssign bitxor_assign, |a, b| a ^ b;
}

macro_rules! shifts {
    ($($name:ident $method:ident, $assign:ident $method_assign:ident, $shift:ident;)*) => {$(
        #[library]
        impl<T: Integer> $name<usize> for Wrapping<T>
        where
            Self: real::$name<usize, Output = Self>,
        {
            fn $method(self, count: usize) -> Self {
                Wrapping(self.0.$shift(count as u32))
            }
        }

        #[library]
        impl<T: Integer> $assign<usize> for Wrapping<T>
        where
            Self: real::$assign<usize>,
        {
            fn $method_assign(&mut self, count: usize) {
                self.0 = self.0.$shift(count as u32);
            }
        }
    )*};
}

shifts! {
    Shl shl, ShlAssign shl_assign, wrapping_shl;
    Shr shr, ShrAssign shr_assign, wrapping_shr;
}

#[library]
impl<T: Integer> Neg for Wrapping<T>
where
    Self: real::Neg<Output = Self>,
{
    fn neg(self) -> Self {
        Wrapping(self.0.wrapping_neg())
    }
}

#[library]
impl<T: Integer> Not for Wrapping<T>
where
    Self: real::Not<Output = Self>,
{
    fn not(self) -> Self {
        Wrapping(!self.0)
    }
}
