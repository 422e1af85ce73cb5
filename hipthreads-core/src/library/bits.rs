//! The bits of integers, and the bytes of every number. Hosts and devices are little-endian.

use hipthreads_macros::library;

use super::builtin::{self, transmute};
use super::integer::checked;
use super::math;
use super::number::{Integer, Number};

#[library(extension = BitMethods)]
impl<T: Integer> T {
    fn count_ones(self) -> u32 {
        math::count_ones(self)
    }

    fn leading_zeros(self) -> u32 {
        math::leading_zeros(self)
    }

    fn trailing_zeros(self) -> u32 {
        math::trailing_zeros(self)
    }

    fn count_zeros(self) -> u32 {
        math::count_ones(!self)
    }

    fn leading_ones(self) -> u32 {
        math::leading_zeros(!self)
    }

    fn trailing_ones(self) -> u32 {
        math::trailing_zeros(!self)
    }

    fn rotate_left(self, count: u32) -> T {
        math::rotate_left(self, count)
    }

    fn rotate_right(self, count: u32) -> T {
        math::rotate_right(self, count)
    }

    fn swap_bytes(self) -> T {
        math::swap_bytes(self)
    }

    fn reverse_bits(self) -> T {
        math::reverse_bits(self)
    }

    fn to_be(self) -> T {
        math::swap_bytes(self)
    }

    fn to_le(self) -> T {
        self
    }

    fn from_be(value: T) -> T {
        math::swap_bytes(value)
    }

    fn from_le(value: T) -> T {
        value
    }

    fn wrapping_shl(self, count: u32) -> T {
        builtin::wrapping_shl(self, count)
    }

    fn overflowing_shl(self, count: u32) -> (T, bool) {
        (self.wrapping_shl(count), count >= T::BITS)
    }

    fn checked_shl(self, count: u32) -> Option<T> {
        checked(self.overflowing_shl(count))
    }

    fn wrapping_shr(self, count: u32) -> T {
        builtin::wrapping_shr(self, count)
    }

    fn overflowing_shr(self, count: u32) -> (T, bool) {
        (self.wrapping_shr(count), count >= T::BITS)
    }

    fn checked_shr(self, count: u32) -> Option<T> {
        checked(self.overflowing_shr(count))
    }

    fn unbounded_shl(self, count: u32) -> T {
        if count < T::BITS { self.wrapping_shl(count) } else { T::ZERO }
    }

    fn unbounded_shr(self, count: u32) -> T {
        if count < T::BITS {
            self.wrapping_shr(count)
        } else if self < T::ZERO {
            T::MINUS_ONE
        } else {
            T::ZERO
        }
    }
}

#[library(extension = ByteMethods)]
impl<T: Number> T {
    fn to_le_bytes(self) -> T::Bytes {
        transmute(self)
    }

    fn to_ne_bytes(self) -> T::Bytes {
        transmute(self)
    }

    fn to_be_bytes(self) -> T::Bytes {
        transmute(math::swap_bytes::<T::Unsigned>(transmute(self)))
    }

    fn from_le_bytes(bytes: T::Bytes) -> T {
        transmute(bytes)
    }

    fn from_ne_bytes(bytes: T::Bytes) -> T {
        transmute(bytes)
    }

    fn from_be_bytes(bytes: T::Bytes) -> T {
        transmute(math::swap_bytes::<T::Unsigned>(transmute(bytes)))
    }
}
