//! The traits that make one value of many items.

use core::iter::{self as real, Product, Sum};
use core::num::Wrapping;
use core::ops::{Add, Mul};
use core::time::Duration;

use hipthreads_macros::library;

use crate::bridge::DeviceType;
use crate::library::operators::counterpart;

counterpart! {
    pub trait DeviceSum<A = Self>: Sum<A> + DeviceType + Sized {
        fn sum<I: Iterator<Item = A>>(items: I) -> Self;
    }
}

counterpart! {
    pub trait DeviceProduct<A = Self>: Product<A> + DeviceType + Sized {
        fn product<I: Iterator<Item = A>>(items: I) -> Self;
    }
}

counterpart! {
    #[library(calls = FromIteratorCalls)]
    pub trait DeviceFromIterator<A>: FromIterator<A> + DeviceType + Sized {
        fn from_iter<I: IntoIterator<Item = A>>(items: I) -> Self;
    }
}

counterpart! {
    #[library(calls = ExtendCalls)]
    pub trait DeviceExtend<A>: Extend<A> + DeviceType {
        fn extend<I: IntoIterator<Item = A>>(&mut self, items: I);
    }
}

/// A type whose sums and products `core` computes with `+` and `*`.
pub trait Accumulator {
    /// The sum of nothing.
    const EMPTY_SUM: Self;
    /// The product of nothing.
    const EMPTY_PRODUCT: Self;
}

macro_rules! accumulators {
    ($zero:expr, $one:expr; $($ty:ty)*) => {$(
        impl Accumulator for $ty {
            const EMPTY_SUM: Self = $zero;
            const EMPTY_PRODUCT: Self = $one;
        }
    )*};
}

accumulators!(0, 1; u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize);
accumulators!(-0.0, 1.0; f32 f64);

impl<T: Accumulator> Accumulator for Wrapping<T> {
    const EMPTY_SUM: Self = Self(T::EMPTY_SUM);
    const EMPTY_PRODUCT: Self = Self(T::EMPTY_PRODUCT);
}

#[library]
#[diagnostic::do_not_recommend]
impl<A, T: Accumulator + real::Sum<A> + Add<A, Output = T>> Sum<A> for T {
    fn sum<I: Iterator<Item = A>>(items: I) -> T {
        items.fold(T::EMPTY_SUM, |sum, item| sum + item)
    }
}

#[library]
#[diagnostic::do_not_recommend]
impl<A, T: Accumulator + real::Product<A> + Mul<A, Output = T>> Product<A> for T {
    fn product<I: Iterator<Item = A>>(items: I) -> T {
        items.fold(T::EMPTY_PRODUCT, |product, item| product * item)
    }
}

#[library]
impl Sum for Duration {
    fn sum<I: Iterator<Item = Duration>>(items: I) -> Duration {
        items.fold(Duration::ZERO, |sum, item| {
            sum.checked_add(item).expect("overflow in iter::sum over durations")
        })
    }
}

#[library]
impl<'a> Sum<&'a Duration> for Duration {
    fn sum<I: Iterator<Item = &'a Duration>>(items: I) -> Duration {
        items.copied().sum()
    }
}

macro_rules! until_first_failure {
    ($($name:ident $method:ident $source:ident;)*) => {$(
        #[library]
        impl<A, T: $name<A>, E> $name<Result<A, E>> for Result<T, E> {
            fn $method<I: $source<Item = Result<A, E>>>(items: I) -> Self {
                let mut failure = None;
                let successes = items.into_iter().map_while(|item| match item {
                    Ok(value) => Some(value),
                    Err(error) => {
                        failure = Some(error);
                        None
                    }
                });
                let value = <T as $name<A>>::$method(successes);
                match failure {
                    Some(error) => Err(error),
                    None => Ok(value),
                }
            }
        }

        #[library]
        impl<A, T: $name<A>> $name<Option<A>> for Option<T> {
            fn $method<I: $source<Item = Option<A>>>(items: I) -> Self {
                let results = items.into_iter().map(|item| item.ok_or(()));
                <Result<T, ()> as $name<Result<A, ()>>>::$method(results).ok()
            }
        }
    )*};
}

until_first_failure! {
    Sum sum Iterator;
    Product product Iterator;
    FromIterator from_iter IntoIterator;
}

#[library]
impl FromIterator<()> for () {
    fn from_iter<I: IntoIterator<Item = ()>>(items: I) {
        items.into_iter().for_each(|()| {});
    }
}

#[library]
impl<A, B, ToA: Extend<A>, ToB: Extend<B>> Extend<(A, B)> for (ToA, ToB) {
    fn extend<I: IntoIterator<Item = (A, B)>>(&mut self, items: I) {
        items.into_iter().for_each(|(left, right)| {
            self.0.extend(Some(left));
            self.1.extend(Some(right));
        });
    }
}

#[library]
impl<A, B, ToA: Default + Extend<A>, ToB: Default + Extend<B>> FromIterator<(A, B)> for (ToA, ToB) {
    fn from_iter<I: IntoIterator<Item = (A, B)>>(items: I) -> Self {
        let mut both = (ToA::default(), ToB::default());
        both.extend(items);
        both
    }
}
