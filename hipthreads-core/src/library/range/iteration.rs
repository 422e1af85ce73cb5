//! Ranges as iterators.

use core::iter as real;
use core::ops::{Range, RangeFrom, RangeInclusive};

use hipthreads_macros::library;

use crate::library::builtin::{cast, mirror, wrapping_add, wrapping_sub};
use crate::library::iterator::{Hint, trust};

/// An integer type or `char`.
pub trait Step: Copy {
    /// The greatest value.
    const LAST: Self;
    /// Whether two values can be more than `usize::MAX` apart.
    const IS_WIDE: bool = size_of::<Self>() > size_of::<usize>();
    /// Whether it leaves out the surrogates.
    const IS_CHAR: bool = false;
}

macro_rules! steps {
    ($($ty:ty)*) => {$(
        impl Step for $ty {
            const LAST: Self = Self::MAX;
        }
    )*};
}

steps!(u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize);

impl Step for char {
    const LAST: Self = Self::MAX;
    const IS_CHAR: bool = true;
}

const FIRST_SURROGATE: u32 = 0xD800;
const SURROGATES: u32 = 0x800;

/// A value's place among those of its type, which for an integer is itself.
#[library]
fn rank<T: Step>(value: T) -> T {
    match T::IS_CHAR && cast::<T, u32>(value) >= FIRST_SURROGATE {
        true => wrapping_sub(value, cast(SURROGATES)),
        false => value,
    }
}

/// The value so many places on. Both wrap, so a step may be negative.
#[library]
fn moved<T: Step>(value: T, steps: T) -> T {
    let place = wrapping_add(rank(value), steps);
    match T::IS_CHAR && cast::<T, u32>(place) >= FIRST_SURROGATE {
        true => wrapping_add(place, cast(SURROGATES)),
        false => place,
    }
}

#[library]
fn forward<T: Step>(value: T, steps: usize) -> T {
    moved(value, cast(steps))
}

#[library]
fn backward<T: Step>(value: T, steps: usize) -> T {
    moved(value, wrapping_sub(cast(0u8), cast(steps)))
}

/// The steps from one value to another that is not less, if they fit.
#[library]
fn distance<T: Step>(start: T, end: T) -> Option<usize> {
    if T::IS_WIDE {
        let steps: u128 = cast(wrapping_sub(end, start));
        return if steps > usize::MAX as u128 { None } else { Some(steps as usize) };
    }
    Some(wrapping_sub(cast(rank(end)), cast(rank(start))))
}

/// Whether `start`, so many steps on, is still before `end`.
#[library]
fn stays_before<T: Step + PartialOrd>(start: T, steps: usize, end: T) -> bool {
    start < end && !matches!(distance(start, end), Some(distance) if distance <= steps)
}

#[library]
fn exactly(length: Option<usize>) -> Hint {
    (length.unwrap_or(usize::MAX), length)
}

/// What both bounded ranges find without a loop.
macro_rules! bounded_range {
    ($range:ident { $($methods:tt)* }) => {
        #[library]
        impl<T: Step + PartialOrd> Iterator for $range<T>
        where
            Self: real::DoubleEndedIterator<Item = T>,
        {
            $($methods)*

            fn count(self) -> usize {
                self.size_hint().1.expect("count overflowed usize")
            }

            fn last(mut self) -> Option<T> {
                self.next_back()
            }

            fn min(mut self) -> Option<T> {
                self.next()
            }

            fn max(mut self) -> Option<T> {
                self.next_back()
            }

            fn is_sorted(self) -> bool {
                true
            }
        }

        #[library]
        impl<T: Step + PartialOrd> ExactSizeIterator for $range<T> where
            Self: real::DoubleEndedIterator<Item = T> + real::ExactSizeIterator
        {
        }
    };
}

bounded_range!(Range {
    fn next(&mut self) -> Option<T> {
        let current = self.start;
        if current < self.end {
            self.start = forward(current, 1);
            Some(current)
        } else {
            None
        }
    }

    fn trust() -> u8 {
        if T::IS_WIDE || T::IS_CHAR { trust::LENGTH } else { trust::INDEX }
    }

    fn size_hint(&self) -> Hint {
        exactly(if self.start < self.end { distance(self.start, self.end) } else { Some(0) })
    }

    fn nth(&mut self, n: usize) -> Option<T> {
        if !stays_before(self.start, n, self.end) {
            self.start = self.end;
            return None;
        }
        let item = forward(self.start, n);
        self.start = forward(item, 1);
        Some(item)
    }
});

#[library]
impl<T: Step + PartialOrd> DoubleEndedIterator for Range<T>
where
    Self: real::DoubleEndedIterator<Item = T>,
{
    fn next_back(&mut self) -> Option<T> {
        if self.start < self.end {
            self.end = backward(self.end, 1);
            Some(self.end)
        } else {
            None
        }
    }

    fn nth_back(&mut self, n: usize) -> Option<T> {
        if !stays_before(self.start, n, self.end) {
            self.end = self.start;
            return None;
        }
        self.end = backward(backward(self.end, n), 1);
        Some(self.end)
    }
}

bounded_range!(RangeInclusive {
    fn next(&mut self) -> Option<T> {
        if self.is_empty() {
            return None;
        }
        let this = mirror(self);
        let current = this.start;
        if current < this.end {
            this.start = forward(current, 1);
        } else {
            this.exhausted = true;
        }
        Some(current)
    }

    fn trust() -> u8 {
        trust::LENGTH
    }

    fn size_hint(&self) -> Hint {
        if self.is_empty() {
            return (0, Some(0));
        }
        exactly(distance(*self.start(), *self.end()).and_then(|steps| steps.checked_add(1)))
    }

    fn nth(&mut self, n: usize) -> Option<T> {
        let this = mirror(self);
        if n > 0 && !self.is_empty() {
            this.exhausted = !stays_before(this.start, wrapping_sub(n, 1), this.end);
            this.start = if this.exhausted { this.end } else { forward(this.start, n) };
        }
        self.next()
    }

    fn fold<S, G: FnMut(S, T) -> S>(self, initial: S, mut combine: G) -> S {
        if self.is_empty() {
            return initial;
        }
        let (mut state, mut current, end) = (initial, *self.start(), *self.end());
        loop {
            state = combine(state, current);
            if current == end {
                return state;
            }
            current = forward(current, 1);
        }
    }
});

#[library]
impl<T: Step + PartialOrd> DoubleEndedIterator for RangeInclusive<T>
where
    Self: real::DoubleEndedIterator<Item = T>,
{
    fn next_back(&mut self) -> Option<T> {
        if self.is_empty() {
            return None;
        }
        let this = mirror(self);
        let current = this.end;
        if this.start < current {
            this.end = backward(current, 1);
        } else {
            this.exhausted = true;
        }
        Some(current)
    }

    fn nth_back(&mut self, n: usize) -> Option<T> {
        let this = mirror(self);
        if n > 0 && !self.is_empty() {
            this.exhausted = !stays_before(this.start, wrapping_sub(n, 1), this.end);
            this.end = if this.exhausted { this.start } else { backward(this.end, n) };
        }
        self.next_back()
    }
}

/// Past the type's last value, an integer overflows as `+` does and a `char` always panics.
#[library]
fn forward_checked<T: Step + PartialOrd>(value: T, steps: usize) -> T {
    if steps > 0 && !stays_before(value, wrapping_sub(steps, 1), T::LAST) {
        assert!(!T::IS_CHAR, "overflow in `Step::forward`");
        let last = u8::MAX;
        let _ = last + 1;
    }
    forward(value, steps)
}

#[library]
impl<T: Step + PartialOrd> Iterator for RangeFrom<T>
where
    Self: real::Iterator<Item = T>,
{
    fn next(&mut self) -> Option<T> {
        self.nth(0)
    }

    fn trust() -> u8 {
        trust::LENGTH
    }

    fn size_hint(&self) -> Hint {
        (usize::MAX, None)
    }

    fn nth(&mut self, n: usize) -> Option<T> {
        let item = forward_checked(self.start, n);
        self.start = forward_checked(item, 1);
        Some(item)
    }
}
