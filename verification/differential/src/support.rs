//! What every generated program uses.

use hipthreads::prelude::*;

use crate::log::{Log, Token};

#[device]
pub fn apply<A, R>(function: impl FnOnce(A) -> R, argument: A) -> R {
    function(argument)
}

#[device]
pub fn either<'a, T>(log: &Log, first: &'a mut T, second: &'a mut T) -> &'a mut T {
    if log.flip() { first } else { second }
}

/// A value that can be written to the log.
#[device]
pub trait Observe {
    fn observe(&self, log: &Log);
}

macro_rules! observe {
    ($($ty:ty)*, |$value:ident, $log:ident| $body:block) => {$(
        #[device]
        impl Observe for $ty {
            fn observe(&self, $log: &Log) {
                let $value = *self;
                $body
            }
        }
    )*};
}

observe!(bool char u8 u16 u32 usize i8 i16 i32 i64 isize, |value, log| { log.note(value as u64); });
observe!(u64, |value, log| {
    log.note(value);
});
observe!(u128 i128, |value, log| {
    log.note(value as u64);
    log.note((value >> 64) as u64);
});
// Rust does not say which NaN an operation gives.
observe!(f32, |value, log| {
    log.note(if value.is_nan() { 1 } else { value.to_bits() as u64 });
});
observe!(f64, |value, log| {
    log.note(if value.is_nan() { 1 } else { value.to_bits() });
});

#[device]
impl Observe for Token<'_> {
    fn observe(&self, log: &Log) {
        log.note(self.id);
    }
}

#[device]
impl<T: Observe> Observe for Option<T> {
    fn observe(&self, log: &Log) {
        match self {
            Some(value) => value.observe(log),
            None => log.note(2),
        }
    }
}

#[device]
impl<T: Observe, const N: usize> Observe for [T; N] {
    fn observe(&self, log: &Log) {
        for element in self {
            element.observe(log);
        }
    }
}

macro_rules! observe_tuples {
    ($(($($name:ident $index:tt)*))*) => {$(
        #[device]
        impl<$($name: Observe),*> Observe for ($($name,)*) {
            fn observe(&self, log: &Log) {
                log.note(3);
                $(self.$index.observe(log);)*
            }
        }
    )*};
}

observe_tuples!(() (A 0) (A 0 B 1) (A 0 B 1 C 2));
