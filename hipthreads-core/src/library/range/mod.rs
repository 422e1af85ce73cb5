//! The range types and their bounds.

mod iteration;

use core::any::TypeId;
use core::ops::{
    Bound, Range, RangeBounds, RangeFrom, RangeFull, RangeInclusive, RangeTo, RangeToInclusive,
};

use hipthreads_macros::library;

use super::builtin::{from_mirror, into_mirror, mirror};
use super::iterator::clone_by_fields;
use super::operators::counterpart;
use crate::bridge::{Capture, DeviceType};

#[library(foreign)]
#[derive(Clone, PartialEq, Hash)]
struct Range<T> {
    pub start: T,
    pub end: T,
}

#[library(foreign)]
#[derive(Clone, PartialEq, Hash)]
struct RangeFrom<T> {
    pub start: T,
}

#[library(foreign)]
#[derive(Clone, PartialEq, Hash)]
struct RangeTo<T> {
    pub end: T,
}

#[library(foreign)]
#[derive(Clone, PartialEq, Hash)]
struct RangeToInclusive<T> {
    pub end: T,
}

#[library(foreign)]
#[derive(Clone, PartialEq, Hash)]
struct RangeFull;

#[library(foreign)]
#[derive(Clone, PartialEq, Hash)]
enum Bound<T> {
    Included(T),
    Excluded(T),
    Unbounded,
}

#[library(no_capture)]
pub struct Inclusive<T> {
    pub start: T,
    pub end: T,
    /// Whether iteration has ended, which leaves `start` equal to `end`.
    pub exhausted: bool,
}

crate::__mirror!(
    [<T: DeviceType>] RangeInclusive<T> => Inclusive<T> [],
    |real| {
        let exhausted = matches!(real.end_bound(), Bound::Excluded(_));
        // SAFETY: the copies are only encoded, and never dropped.
        let (start, end) = unsafe { (core::ptr::read(real.start()), core::ptr::read(real.end())) };
        Inclusive { start, end, exhausted }
    },
    |Inclusive { start, end, exhausted }| {
        let mut real = start..=end;
        if exhausted {
            exhaust(&mut real);
        }
        real
    }
);

// SAFETY: it holds two captures and a flag.
unsafe impl<T: Capture> Capture for RangeInclusive<T> {}

/// Only iteration sets the flag of a real range, and only these types iterate.
fn exhaust<T>(range: &mut RangeInclusive<T>) {
    macro_rules! as_each {
        ($($ty:ty)*) => {$(
            if typeid::of::<T>() == TypeId::of::<$ty>() {
                // SAFETY: `T` is this type.
                unsafe { (*core::ptr::from_mut(range).cast::<RangeInclusive<$ty>>()).next() };
            }
        )*};
    }
    as_each!(char u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize);
}

clone_by_fields! {
    [T: Clone] RangeInclusive<T> => Inclusive { start, end; exhausted }
}

#[library]
impl<T: PartialEq> PartialEq for RangeInclusive<T> {
    fn eq(&self, other: &Self) -> bool {
        let (left, right) = (mirror(self), mirror(other));
        left.start == right.start && left.end == right.end && left.exhausted == right.exhausted
    }
}

#[library(extension = RangeMethods)]
impl<T> Range<T> {
    fn is_empty(&self) -> bool
    where
        T: PartialOrd,
    {
        !(self.start < self.end)
    }
}

#[library(extension = RangeInclusiveMethods)]
impl<T> RangeInclusive<T> {
    fn new(start: T, end: T) -> RangeInclusive<T> {
        from_mirror(Inclusive { start, end, exhausted: false })
    }

    fn start(&self) -> &T {
        &mirror(self).start
    }

    fn end(&self) -> &T {
        &mirror(self).end
    }

    fn into_inner(self) -> (T, T) {
        let this = into_mirror(self);
        (this.start, this.end)
    }

    fn is_empty(&self) -> bool
    where
        T: PartialOrd,
    {
        let this = mirror(self);
        this.exhausted || !(this.start <= this.end)
    }
}

// The trait is not in the prelude, but each range's own `contains` is the trait's.
counterpart! {
    #[library(calls = RangeBoundsCalls)]
    pub trait DeviceRangeBounds<T: ?Sized>: RangeBounds<T> + DeviceType {
        fn start_bound(&self) -> Bound<&T>;

        fn end_bound(&self) -> Bound<&T>;

        fn contains<U: ?Sized + PartialOrd<T>>(&self, item: &U) -> bool where T: PartialOrd<U> {
            let is_after_start = match self.start_bound() {
                Bound::Included(start) => *start <= *item,
                Bound::Excluded(start) => *start < *item,
                Bound::Unbounded => true,
            };
            is_after_start && match self.end_bound() {
                Bound::Included(end) => *item <= *end,
                Bound::Excluded(end) => *item < *end,
                Bound::Unbounded => true,
            }
        }
    }
}

macro_rules! range_bounds {
    ($($range:ty: |$this:ident| $start:expr, $end:expr;)*) => {$(
        #[library]
        impl<T> RangeBounds<T> for $range {
            fn start_bound(&self) -> Bound<&T> {
                let $this = self;
                $start
            }

            fn end_bound(&self) -> Bound<&T> {
                let $this = self;
                $end
            }
        }
    )*};
}

range_bounds! {
    Range<T>: |range| Bound::Included(&range.start), Bound::Excluded(&range.end);
    RangeFrom<T>: |range| Bound::Included(&range.start), Bound::Unbounded;
    RangeTo<T>: |range| Bound::Unbounded, Bound::Excluded(&range.end);
    RangeToInclusive<T>: |range| Bound::Unbounded, Bound::Included(&range.end);
    RangeFull: |range| Bound::Unbounded, Bound::Unbounded;
    (Bound<T>, Bound<T>): |pair| pair.0.as_ref(), pair.1.as_ref();
    RangeInclusive<T>: |range| Bound::Included(range.start()), match mirror(range).exhausted {
        true => Bound::Excluded(range.end()),
        false => Bound::Included(range.end()),
    };
}

#[library(extension = BoundMethods)]
impl<T> Bound<T> {
    fn as_ref(&self) -> Bound<&T> {
        match self {
            Bound::Included(value) => Bound::Included(value),
            Bound::Excluded(value) => Bound::Excluded(value),
            Bound::Unbounded => Bound::Unbounded,
        }
    }
}

#[library]
impl<T: Default> Default for Range<T> {
    fn default() -> Self {
        T::default()..T::default()
    }
}
