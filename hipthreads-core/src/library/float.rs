//! `f32` and `f64`.

use core::cmp::Ordering;
use core::num::FpCategory;

use hipthreads_macros::library;

use super::builtin::{cast, transmute};
use super::compare::order_primitives;
use super::math;
use super::number::{Float, Signed};

#[library(foreign)]
#[derive(Clone, Copy, PartialEq)]
enum FpCategory {
    Nan,
    Infinite,
    Zero,
    Subnormal,
    Normal,
}

#[library(extension = FloatMethods)]
impl<T: Float> T {
    fn to_bits(self) -> T::Unsigned {
        transmute(self)
    }

    fn from_bits(bits: T::Unsigned) -> T {
        transmute(bits)
    }

    fn is_nan(self) -> bool {
        self != self
    }

    fn is_infinite(self) -> bool {
        math::abs(self) == T::INFINITY
    }

    fn is_finite(self) -> bool {
        math::abs(self) < T::INFINITY
    }

    fn is_normal(self) -> bool {
        self.is_finite() && math::abs(self) >= T::MIN_POSITIVE
    }

    fn is_subnormal(self) -> bool {
        self != T::ZERO && math::abs(self) < T::MIN_POSITIVE
    }

    fn classify(self) -> FpCategory {
        if self.is_nan() {
            FpCategory::Nan
        } else if self.is_infinite() {
            FpCategory::Infinite
        } else if self.is_normal() {
            FpCategory::Normal
        } else if self.is_subnormal() {
            FpCategory::Subnormal
        } else {
            FpCategory::Zero
        }
    }

    fn is_sign_negative(self) -> bool {
        transmute::<T, T::Signed>(self).is_negative()
    }

    fn is_sign_positive(self) -> bool {
        !self.is_sign_negative()
    }

    fn signum(self) -> T {
        if self.is_nan() { T::NAN } else { math::copysign(T::ONE, self) }
    }

    fn next_up(self) -> T {
        if self.is_nan() || self == T::INFINITY {
            return self;
        }
        let from = if self == T::ZERO { T::ZERO } else { self };
        transmute(from.to_bits().wrapping_add(cast(if self < T::ZERO { -1i8 } else { 1i8 })))
    }

    fn next_down(self) -> T {
        -(-self).next_up()
    }

    fn total_cmp(&self, other: &T) -> Ordering {
        order_primitives(
            total_order_key::<T::Signed>(transmute(*self)),
            total_order_key(transmute(*other)),
        )
    }

    fn min(self, other: T) -> T {
        if self.is_nan() | (other < self) { other } else { self }
    }

    fn max(self, other: T) -> T {
        if self.is_nan() | (other > self) { other } else { self }
    }

    fn clamp(self, min: T, max: T) -> T {
        assert!(min <= max, "min > max, or either was NaN. min = {min:?}, max = {max:?}");
        if self < min {
            min
        } else if self > max {
            max
        } else {
            self
        }
    }

    fn midpoint(self, other: T) -> T {
        if T::BITS == 32 {
            return cast((cast::<T, f64>(self) + cast::<T, f64>(other)) / 2.0);
        }
        let limit = T::MAX / T::TWO;
        if math::abs(self) <= limit && math::abs(other) <= limit {
            (self + other) / T::TWO
        } else {
            self / T::TWO + other / T::TWO
        }
    }

    fn recip(self) -> T {
        T::ONE / self
    }

    fn to_degrees(self) -> T {
        self * T::DEGREES_PER_RADIAN
    }

    fn to_radians(self) -> T {
        self * T::RADIANS_PER_DEGREE
    }

    fn fract(self) -> T {
        self - math::trunc(self)
    }

    fn div_euclid(self, other: T) -> T {
        let quotient = math::trunc(self / other);
        if self % other < T::ZERO { quotient - math::copysign(T::ONE, other) } else { quotient }
    }

    fn rem_euclid(self, other: T) -> T {
        let rest = self % other;
        if rest < T::ZERO { rest + math::abs(other) } else { rest }
    }

    fn mul_add(self, factor: T, addend: T) -> T {
        math::mul_add(self, factor, addend)
    }

    /// Multiplies in the order that the host's `__powidf2` does, and so rounds as it does.
    fn powi(self, exponent: i32) -> T {
        let (mut base, mut power, mut rest) = (self, T::ONE, exponent.unsigned_abs());
        while rest != 0 {
            if rest & 1 == 1 {
                power = power * base;
            }
            rest /= 2;
            base = base * base;
        }
        if exponent < 0 { T::ONE / power } else { power }
    }

    fn log(self, base: T) -> T {
        math::ln(self) / math::ln(base)
    }

    fn sin_cos(self) -> (T, T) {
        (math::sin(self), math::cos(self))
    }

    /// This and the next two use the formulas of `std`, which does not call the C library for them.
    fn asinh(self) -> T {
        let size = math::abs(self);
        let inverse = T::ONE / size;
        math::copysign(math::ln_1p(size + size / (math::hypot(T::ONE, inverse) + inverse)), self)
    }

    fn acosh(self) -> T {
        if self < T::ONE {
            return T::NAN;
        }
        math::ln(self + math::sqrt(self - T::ONE) * math::sqrt(self + T::ONE))
    }

    fn atanh(self) -> T {
        math::ln_1p(T::TWO * self / (T::ONE - self)) / T::TWO
    }
}

/// A float's bits as an integer that sorts as `total_cmp` does.
#[library]
fn total_order_key<T: Signed>(bits: T) -> T {
    if bits < T::ZERO { bits ^ T::MAX } else { bits }
}

macro_rules! intrinsic_methods {
    ($($unary:ident)*; $($binary:ident)*) => {
        #[library(extension = FloatIntrinsics)]
        impl<T: Float> T {
            $(fn $unary(self) -> T {
                math::$unary(self)
            })*

            $(fn $binary(self, other: T) -> T {
                math::$binary(self, other)
            })*
        }
    };
}

intrinsic_methods! {
    abs sqrt floor ceil trunc round round_ties_even
    exp exp2 exp_m1 ln ln_1p log2 log10 cbrt sin cos tan asin acos atan sinh cosh tanh;
    copysign powf hypot atan2
}
