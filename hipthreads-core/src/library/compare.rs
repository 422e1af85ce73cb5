//! `core::cmp`.

use core::cmp::{self as real, Ordering, Reverse};

use hipthreads_macros::library;

use super::number::{Listed, Of, Primitive};
use super::operators::counterpart;
use crate::bridge::DeviceType;

#[library(foreign)]
#[repr(i8)]
#[derive(Clone, Copy, PartialEq, PartialOrd, Ord, Hash)]
enum Ordering {
    Less = -1,
    Equal = 0,
    Greater = 1,
}

counterpart! {
    #[library(calls = PartialEqCalls)]
    pub trait DevicePartialEq<B: ?Sized = Self>: PartialEq<B> + DeviceType {
        fn eq(&self, other: &B) -> bool;

        fn ne(&self, other: &B) -> bool {
            !(*self == *other)
        }
    }
}

counterpart! {
    #[library(calls = PartialOrdCalls)]
    pub trait DevicePartialOrd<B: ?Sized = Self>: PartialOrd<B> + DevicePartialEq<B> {
        fn partial_cmp(&self, other: &B) -> Option<Ordering>;

        fn lt(&self, other: &B) -> bool {
            matches!(PartialOrd::partial_cmp(self, other), Some(Ordering::Less))
        }

        fn le(&self, other: &B) -> bool {
            matches!(PartialOrd::partial_cmp(self, other), Some(Ordering::Less | Ordering::Equal))
        }

        fn gt(&self, other: &B) -> bool {
            matches!(PartialOrd::partial_cmp(self, other), Some(Ordering::Greater))
        }

        fn ge(&self, other: &B) -> bool {
            matches!(PartialOrd::partial_cmp(self, other), Some(Ordering::Greater | Ordering::Equal))
        }
    }
}

counterpart! {
    #[library(calls = OrdCalls)]
    pub trait DeviceOrd: Ord + DevicePartialOrd {
        fn cmp(&self, other: &Self) -> Ordering;

        fn max(self, other: Self) -> Self where Self: Sized {
            if other < self { self } else { other }
        }

        fn min(self, other: Self) -> Self where Self: Sized {
            if other < self { other } else { self }
        }

        fn clamp(self, min: Self, max: Self) -> Self where Self: Sized {
            assert!(min <= max);
            if self < min { min } else if self > max { max } else { self }
        }
    }
}

#[library]
#[diagnostic::do_not_recommend]
impl<T: Primitive + real::PartialEq> PartialEq for T
where
    Of<T>: Listed,
{
    fn eq(&self, other: &T) -> bool {
        *self == *other
    }
}

#[library]
#[diagnostic::do_not_recommend]
impl<T: Primitive + real::PartialOrd> PartialOrd for T
where
    Of<T>: Listed,
{
    fn partial_cmp(&self, other: &T) -> Option<Ordering> {
        let (left, right) = (*self, *other);
        if left == left && right == right { Some(order_primitives(left, right)) } else { None }
    }
}

#[library]
#[diagnostic::do_not_recommend]
impl<T: Primitive + real::Ord> Ord for T
where
    Of<T>: Listed,
{
    fn cmp(&self, other: &T) -> Ordering {
        order_primitives(*self, *other)
    }

    fn clamp(self, min: T, max: T) -> T {
        if T::IS_BOOL {
            assert!(min <= max);
        } else {
            assert!(min <= max, "min > max. min = {min:?}, max = {max:?}");
        }
        if self < min {
            min
        } else if self > max {
            max
        } else {
            self
        }
    }
}

#[library]
pub fn order_primitives<T: Copy + PartialOrd>(left: T, right: T) -> Ordering {
    if left < right {
        Ordering::Less
    } else if left == right {
        Ordering::Equal
    } else {
        Ordering::Greater
    }
}

macro_rules! equal_references {
    ($($left:ty, $right:ty;)*) => {$(
        #[library]
        impl<A: ?Sized + PartialEq<B>, B: ?Sized> PartialEq<$right> for $left {
            fn eq(&self, other: &$right) -> bool {
                **self == **other
            }

            fn ne(&self, other: &$right) -> bool {
                **self != **other
            }
        }
    )*};
}

equal_references!(&A, &B; &A, &mut B; &mut A, &B; &mut A, &mut B;);

macro_rules! ordered_references {
    ($($left:ty, $right:ty;)*) => {$(
        #[library]
        impl<A: ?Sized + PartialOrd<B>, B: ?Sized> PartialOrd<$right> for $left {
            fn partial_cmp(&self, other: &$right) -> Option<Ordering> {
                PartialOrd::partial_cmp(&**self, &**other)
            }

            fn lt(&self, other: &$right) -> bool {
                **self < **other
            }

            fn le(&self, other: &$right) -> bool {
                **self <= **other
            }

            fn gt(&self, other: &$right) -> bool {
                **self > **other
            }

            fn ge(&self, other: &$right) -> bool {
                **self >= **other
            }
        }

        #[library]
        impl<A: ?Sized + Ord> Ord for $left {
            fn cmp(&self, other: &Self) -> Ordering {
                Ord::cmp(&**self, &**other)
            }
        }
    )*};
}

ordered_references!(&A, &B; &mut A, &mut B;);

#[library(extension = OrderingMethods)]
impl Ordering {
    fn is_eq(self) -> bool {
        matches!(self, Ordering::Equal)
    }

    fn is_ne(self) -> bool {
        !self.is_eq()
    }

    fn is_lt(self) -> bool {
        matches!(self, Ordering::Less)
    }

    fn is_gt(self) -> bool {
        matches!(self, Ordering::Greater)
    }

    fn is_le(self) -> bool {
        !self.is_gt()
    }

    fn is_ge(self) -> bool {
        !self.is_lt()
    }

    fn reverse(self) -> Ordering {
        order_primitives(0i8, self as i8)
    }

    fn then(self, next: Ordering) -> Ordering {
        if self.is_eq() { next } else { self }
    }

    fn then_with<F: FnOnce() -> Ordering>(self, next: F) -> Ordering {
        if self.is_eq() { next() } else { self }
    }
}

#[library(foreign)]
#[derive(Clone, Default, PartialEq, Hash)]
struct Reverse<T>(pub T);

#[library]
impl<T: PartialOrd> PartialOrd for Reverse<T> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        PartialOrd::partial_cmp(&other.0, &self.0)
    }

    fn lt(&self, other: &Self) -> bool {
        other.0 < self.0
    }

    fn le(&self, other: &Self) -> bool {
        other.0 <= self.0
    }

    fn gt(&self, other: &Self) -> bool {
        other.0 > self.0
    }

    fn ge(&self, other: &Self) -> bool {
        other.0 >= self.0
    }
}

#[library]
impl<T: Ord> Ord for Reverse<T> {
    fn cmp(&self, other: &Self) -> Ordering {
        Ord::cmp(&other.0, &self.0)
    }
}
