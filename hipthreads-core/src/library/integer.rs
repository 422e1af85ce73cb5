//! Arithmetic on integers.

use core::num::ParseIntError;

use hipthreads_macros::library;

use super::builtin::{self, cast};
use super::math;
use super::number::{Integer, Signed, Unsigned};
use super::text::parse_integer;

#[library(extension = IntegerMethods)]
impl<T: Integer> T {
    fn wrapping_add(self, other: T) -> T {
        builtin::wrapping_add(self, other)
    }

    fn overflowing_add(self, other: T) -> (T, bool) {
        (builtin::wrapping_add(self, other), builtin::add_overflows(self, other))
    }

    fn checked_add(self, other: T) -> Option<T> {
        checked(self.overflowing_add(other))
    }

    fn saturating_add(self, other: T) -> T {
        saturated(self.overflowing_add(other), other < T::ZERO)
    }

    fn wrapping_sub(self, other: T) -> T {
        builtin::wrapping_sub(self, other)
    }

    fn overflowing_sub(self, other: T) -> (T, bool) {
        (builtin::wrapping_sub(self, other), builtin::sub_overflows(self, other))
    }

    fn checked_sub(self, other: T) -> Option<T> {
        checked(self.overflowing_sub(other))
    }

    fn saturating_sub(self, other: T) -> T {
        saturated(self.overflowing_sub(other), other > T::ZERO)
    }

    fn wrapping_mul(self, other: T) -> T {
        builtin::wrapping_mul(self, other)
    }

    fn overflowing_mul(self, other: T) -> (T, bool) {
        (builtin::wrapping_mul(self, other), builtin::mul_overflows(self, other))
    }

    fn checked_mul(self, other: T) -> Option<T> {
        checked(self.overflowing_mul(other))
    }

    fn saturating_mul(self, other: T) -> T {
        saturated(self.overflowing_mul(other), (self ^ other) < T::ZERO)
    }

    fn wrapping_div(self, other: T) -> T {
        self.overflowing_div(other).0
    }

    fn overflowing_div(self, other: T) -> (T, bool) {
        if division_overflows(self, other) { (self, true) } else { (self / other, false) }
    }

    fn checked_div(self, other: T) -> Option<T> {
        if other == T::ZERO { None } else { checked(self.overflowing_div(other)) }
    }

    fn wrapping_rem(self, other: T) -> T {
        self.overflowing_rem(other).0
    }

    fn overflowing_rem(self, other: T) -> (T, bool) {
        if division_overflows(self, other) { (T::ZERO, true) } else { (self % other, false) }
    }

    fn checked_rem(self, other: T) -> Option<T> {
        if other == T::ZERO { None } else { checked(self.overflowing_rem(other)) }
    }

    fn wrapping_div_euclid(self, other: T) -> T {
        self.overflowing_div_euclid(other).0
    }

    fn overflowing_div_euclid(self, other: T) -> (T, bool) {
        if division_overflows(self, other) { (self, true) } else { (self.div_euclid(other), false) }
    }

    fn checked_div_euclid(self, other: T) -> Option<T> {
        if other == T::ZERO { None } else { checked(self.overflowing_div_euclid(other)) }
    }

    fn wrapping_rem_euclid(self, other: T) -> T {
        self.overflowing_rem_euclid(other).0
    }

    fn overflowing_rem_euclid(self, other: T) -> (T, bool) {
        if division_overflows(self, other) {
            (T::ZERO, true)
        } else {
            (self.rem_euclid(other), false)
        }
    }

    fn checked_rem_euclid(self, other: T) -> Option<T> {
        if other == T::ZERO { None } else { checked(self.overflowing_rem_euclid(other)) }
    }

    fn saturating_div(self, other: T) -> T {
        saturated(self.overflowing_div(other), false)
    }

    fn div_euclid(self, other: T) -> T {
        let quotient = self / other;
        if self % other >= T::ZERO {
            quotient
        } else if other > T::ZERO {
            quotient.wrapping_sub(T::ONE)
        } else {
            quotient.wrapping_add(T::ONE)
        }
    }

    fn rem_euclid(self, other: T) -> T {
        let rest = self % other;
        if rest >= T::ZERO {
            rest
        } else if other > T::ZERO {
            rest.wrapping_add(other)
        } else {
            rest.wrapping_sub(other)
        }
    }

    fn wrapping_neg(self) -> T {
        builtin::wrapping_sub(T::ZERO, self)
    }

    fn overflowing_neg(self) -> (T, bool) {
        T::ZERO.overflowing_sub(self)
    }

    fn checked_neg(self) -> Option<T> {
        T::ZERO.checked_sub(self)
    }

    fn pow(self, exponent: u32) -> T {
        let (power, overflows) = self.overflowing_pow(exponent);
        if overflows {
            // It panics wherever overflow does.
            let _ = T::MAX * T::MAX;
        }
        power
    }

    fn wrapping_pow(self, exponent: u32) -> T {
        self.overflowing_pow(exponent).0
    }

    fn overflowing_pow(self, mut exponent: u32) -> (T, bool) {
        let (mut base, mut power, mut overflows) = (self, T::ONE, false);
        loop {
            if exponent & 1 == 1 {
                overflows |= builtin::mul_overflows(power, base);
                power = power.wrapping_mul(base);
            }
            exponent /= 2;
            if exponent == 0 {
                return (power, overflows);
            }
            overflows |= builtin::mul_overflows(base, base);
            base = base.wrapping_mul(base);
        }
    }

    fn checked_pow(self, exponent: u32) -> Option<T> {
        checked(self.overflowing_pow(exponent))
    }

    fn saturating_pow(self, exponent: u32) -> T {
        saturated(self.overflowing_pow(exponent), self < T::ZERO && exponent & 1 == 1)
    }

    fn abs_diff(self, other: T) -> T::Unsigned {
        cast(if self < other { other.wrapping_sub(self) } else { self.wrapping_sub(other) })
    }

    fn midpoint(self, other: T) -> T {
        let floor = (self ^ other).wrapping_shr(1).wrapping_add(self & other);
        if floor < T::ZERO { floor.wrapping_add((self ^ other) & T::ONE) } else { floor }
    }

    fn isqrt(self) -> T {
        assert!(self >= T::ZERO, "argument of integer square root cannot be negative");
        if T::BITS <= 32 {
            return cast(math::sqrt(cast::<T, f64>(self)));
        }
        let (mut rest, mut root) = (self, T::ZERO);
        let mut bit = T::ONE.wrapping_shl((self | T::ONE).ilog2() & !1);
        while bit != T::ZERO {
            let step = root | bit;
            root = root.wrapping_shr(1);
            if rest >= step {
                rest = rest.wrapping_sub(step);
                root = root | bit;
            }
            bit = bit.wrapping_shr(2);
        }
        root
    }

    fn checked_ilog(self, base: T) -> Option<u32> {
        if self <= T::ZERO || base <= T::ONE {
            return None;
        }
        let (limit, mut power, mut logarithm) = (self / base, T::ONE, 0u32);
        while power <= limit {
            power = power.wrapping_mul(base);
            logarithm = logarithm.wrapping_add(1);
        }
        Some(logarithm)
    }

    fn checked_ilog2(self) -> Option<u32> {
        if self > T::ZERO { Some(const { T::BITS - 1 } ^ self.leading_zeros()) } else { None }
    }

    fn checked_ilog10(self) -> Option<u32> {
        self.checked_ilog(cast(10u8))
    }

    fn ilog(self, base: T) -> u32 {
        assert!(base > T::ONE, "base of integer logarithm must be at least 2");
        logarithm(self.checked_ilog(base))
    }

    fn ilog2(self) -> u32 {
        logarithm(self.checked_ilog2())
    }

    fn ilog10(self) -> u32 {
        logarithm(self.checked_ilog10())
    }

    fn from_str_radix(text: &str, radix: u32) -> Result<T, ParseIntError> {
        parse_integer(text, radix)
    }

    fn min_value() -> T {
        T::MIN
    }

    fn max_value() -> T {
        T::MAX
    }
}

#[library(extension = SignedMethods)]
impl<T: Signed> T {
    fn abs(self) -> T {
        if self < T::ZERO { -self } else { self }
    }

    fn wrapping_abs(self) -> T {
        if self < T::ZERO { self.wrapping_neg() } else { self }
    }

    fn overflowing_abs(self) -> (T, bool) {
        (self.wrapping_abs(), self == T::MIN)
    }

    fn checked_abs(self) -> Option<T> {
        checked(self.overflowing_abs())
    }

    fn saturating_abs(self) -> T {
        saturated(self.overflowing_abs(), false)
    }

    fn unsigned_abs(self) -> T::Unsigned {
        cast(self.wrapping_abs())
    }

    fn saturating_neg(self) -> T {
        T::ZERO.saturating_sub(self)
    }

    fn signum(self) -> T {
        cast::<bool, T>(self > T::ZERO).wrapping_sub(cast(self < T::ZERO))
    }

    fn is_positive(self) -> bool {
        self > T::ZERO
    }

    fn is_negative(self) -> bool {
        self < T::ZERO
    }

    fn checked_isqrt(self) -> Option<T> {
        if self < T::ZERO { None } else { Some(self.isqrt()) }
    }

    fn cast_unsigned(self) -> T::Unsigned {
        cast(self)
    }

    fn wrapping_add_unsigned(self, other: T::Unsigned) -> T {
        self.wrapping_add(cast(other))
    }

    fn overflowing_add_unsigned(self, other: T::Unsigned) -> (T, bool) {
        let (result, overflows) = self.overflowing_add(cast(other));
        (result, overflows != top_bit(other))
    }

    fn checked_add_unsigned(self, other: T::Unsigned) -> Option<T> {
        checked(self.overflowing_add_unsigned(other))
    }

    fn saturating_add_unsigned(self, other: T::Unsigned) -> T {
        saturated(self.overflowing_add_unsigned(other), false)
    }

    fn wrapping_sub_unsigned(self, other: T::Unsigned) -> T {
        self.wrapping_sub(cast(other))
    }

    fn overflowing_sub_unsigned(self, other: T::Unsigned) -> (T, bool) {
        let (result, overflows) = self.overflowing_sub(cast(other));
        (result, overflows != top_bit(other))
    }

    fn checked_sub_unsigned(self, other: T::Unsigned) -> Option<T> {
        checked(self.overflowing_sub_unsigned(other))
    }

    fn saturating_sub_unsigned(self, other: T::Unsigned) -> T {
        saturated(self.overflowing_sub_unsigned(other), true)
    }
}

#[library(extension = UnsignedMethods)]
impl<T: Unsigned> T {
    fn cast_signed(self) -> T::Signed {
        cast(self)
    }

    fn wrapping_add_signed(self, other: T::Signed) -> T {
        self.wrapping_add(cast(other))
    }

    fn overflowing_add_signed(self, other: T::Signed) -> (T, bool) {
        let (result, overflows) = self.overflowing_add(cast(other));
        (result, overflows != top_bit(other))
    }

    fn checked_add_signed(self, other: T::Signed) -> Option<T> {
        checked(self.overflowing_add_signed(other))
    }

    fn saturating_add_signed(self, other: T::Signed) -> T {
        saturated(self.overflowing_add_signed(other), top_bit(other))
    }

    fn div_ceil(self, other: T) -> T {
        (self / other).wrapping_add(cast(self % other != T::ZERO))
    }

    fn is_multiple_of(self, other: T) -> bool {
        if other == T::ZERO { self == T::ZERO } else { self % other == T::ZERO }
    }

    fn next_multiple_of(self, other: T) -> T {
        let rest = self % other;
        if rest == T::ZERO { self } else { self + other.wrapping_sub(rest) }
    }

    fn checked_next_multiple_of(self, other: T) -> Option<T> {
        let rest = self.checked_rem(other)?;
        if rest == T::ZERO { Some(self) } else { self.checked_add(other.wrapping_sub(rest)) }
    }

    fn is_power_of_two(self) -> bool {
        self.count_ones() == 1
    }

    fn next_power_of_two(self) -> T {
        below_next_power_of_two(self) + T::ONE
    }

    fn checked_next_power_of_two(self) -> Option<T> {
        below_next_power_of_two(self).checked_add(T::ONE)
    }
}

#[library]
pub fn checked<T>((result, overflows): (T, bool)) -> Option<T> {
    if overflows { None } else { Some(result) }
}

#[library]
fn saturated<T: Integer>((result, overflows): (T, bool), downwards: bool) -> T {
    if !overflows {
        result
    } else if downwards {
        T::MIN
    } else {
        T::MAX
    }
}

#[library]
fn division_overflows<T: Integer>(left: T, right: T) -> bool {
    T::SIGNED && left == T::MIN && right == T::MINUS_ONE
}

/// Whether a cast to the other signedness changes the value.
#[library]
fn top_bit<T: Integer>(value: T) -> bool {
    value.wrapping_shr(const { T::BITS - 1 }) != T::ZERO
}

#[library]
fn below_next_power_of_two<T: Integer>(value: T) -> T {
    if value <= T::ONE {
        T::ZERO
    } else {
        T::MAX.wrapping_shr(value.wrapping_sub(T::ONE).leading_zeros())
    }
}

#[library]
fn logarithm(found: Option<u32>) -> u32 {
    let Some(found) = found else { panic!("argument of integer logarithm must be positive") };
    found
}
