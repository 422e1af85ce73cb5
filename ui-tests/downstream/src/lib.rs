//! Device code in a crate of its own. It must compile without a warning under these lints.

#![forbid(unsafe_code)]
#![deny(warnings, missing_docs, missing_debug_implementations, unreachable_pub, unused)]
#![deny(clippy::all, clippy::pedantic)]

use std::cell::Cell;
use std::ops::Add;

use gpu::prelude::*;

/// An amount.
#[device]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, DeviceType)]
pub struct Cents(pub u64);

#[device]
impl Add for Cents {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self(self.0 + other.0)
    }
}

/// Something with a price.
#[device]
pub trait Priced {
    /// That price.
    fn price(&self) -> Cents;

    /// The price of two.
    fn pair(&self) -> Cents {
        self.price() + self.price()
    }
}

/// The sum of some prices.
#[device]
pub fn total<P: Priced>(items: &[P]) -> Cents {
    items.iter().fold(Cents::default(), |sum, item| sum + item.pair())
}

/// Adds its digit to a number when it is dropped.
#[derive(Debug, DeviceType)]
pub struct Marker<'a>(pub &'a Cell<u32>, pub u32);

#[device]
impl Drop for Marker<'_> {
    fn drop(&mut self) {
        self.0.set(self.0.get() * 10 + self.1);
    }
}

#[device]
fn tail(order: &Cell<u32>) -> u32 {
    let _local = Marker(order, 1);
    Marker(order, 2).1
}

/// Defines a thread body with a block of this crate's edition and then one of its caller's.
#[macro_export]
macro_rules! two_editions {
    ($name:ident, $marker:ident, $order:ident, $block:block) => {
        #[device_thread]
        fn $name() -> u32 {
            let $order = Cell::new(0);
            let _ = {
                let _local = $marker(&$order, 1);
                $marker(&$order, 2).1
            };
            let _ = $block;
            $order.get()
        }
    };
}

/// The order in which some temporaries are dropped, which edition 2024 changed.
#[device_thread]
#[must_use]
pub fn drop_order(key: u32) -> u32 {
    let order = Cell::new(0);
    tail(&order);
    if let 1..=2 = Marker(&order, 3).1 + key {
        unreachable!();
    } else {
        drop(Marker(&order, 4));
    }
    order.get()
}

/// Defines a device function whose call of a method is written by this crate.
#[macro_export]
macro_rules! calls_area {
    ($name:ident, $shape:ident) => {
        #[device]
        fn $name() -> u32 {
            $shape.area()
        }
    };
}

/// Defines a device function that calls a hidden method. No token is its caller's, so rustc shows no lint.
#[macro_export]
macro_rules! hides_a_method {
    () => {
        #[derive(DeviceType)]
        struct Voucher;

        #[device]
        impl $crate::Priced for Voucher {
            fn price(&self) -> $crate::Cents {
                $crate::Cents(1)
            }
        }

        impl Voucher {
            fn price(&self) -> $crate::Cents {
                $crate::Cents(0)
            }
        }

        #[device]
        fn redeem() -> $crate::Cents {
            use $crate::Priced;
            Voucher.price()
        }
    };
}

/// The same for an `into` that is as generic as the trait's.
#[macro_export]
macro_rules! hides_into {
    () => {
        #[derive(DeviceType)]
        struct Coupon(u32);

        #[device]
        impl From<Coupon> for u32 {
            fn from(coupon: Coupon) -> u32 {
                coupon.0
            }
        }

        impl Coupon {
            fn into<T: From<Self>>(self) -> T {
                T::from(Self(0))
            }
        }

        #[device]
        fn cash() -> u32 {
            Coupon(1).into()
        }
    };
}
