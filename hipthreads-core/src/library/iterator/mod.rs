//! `core::iter`.
//!
//! Each adapter is the type that `core` returns, with the fields of a mirror. Adapters pass `fold`
//! on, so that a chain or a nest runs as plain loops. Whatever may stop early is a loop over `next`.

mod accumulate;
mod combining;
mod flatten;
mod limiting;
mod mapping;
mod optional;
mod peekable;
pub mod sources;
mod traits;

use hipthreads_macros::library;

pub use self::accumulate::{
    DeviceExtend, DeviceFromIterator, DeviceProduct, DeviceSum, ExtendCalls, FromIteratorCalls,
};
pub use self::optional::{OptionIterators, ResultIterators};
pub use self::peekable::PeekableMethods;
pub use self::traits::*;

/// What `size_hint` returns.
pub type Hint = (usize, Option<usize>);

/// How far `core` trusts an iterator. It shows, as `zip` and `eq` call fewer closures if they can.
pub mod trust {
    /// Its `size_hint` may be anything.
    pub const NONE: u8 = 0;
    /// Its `size_hint` is exact, unless that is above `usize::MAX`.
    pub const LENGTH: u8 = 1;
    /// Its `size_hint` is exact, and `core` reaches its items by index.
    pub const INDEX: u8 = 2;
}

/// Implements `Clone` through a mirror. The fields after `;` are copied, which a closure must allow.
macro_rules! clone_by_fields {
    ($([$($generics:tt)*] $real:ty => $mirror:ident { $($cloned:ident),* $(; $($copied:ident),*)? })*) => {$(
        #[hipthreads_macros::library]
        impl<$($generics)*> Clone for $real {
            fn clone(&self) -> Self {
                let this = mirror(self);
                from_mirror($mirror {
                    $($cloned: Clone::clone(&this.$cloned),)*
                    $($($copied: this.$copied,)*)?
                })
            }
        }
    )*};
}
pub(super) use clone_by_fields;

/// Discards up to `count` items, and returns by how many it fell short.
#[library]
fn advance<I: Iterator>(iterator: &mut I, mut count: usize) -> usize {
    if I::trust() != trust::NONE {
        let available = count.min(iterator.size_hint().0);
        if available > 0 {
            iterator.nth(available - 1);
        }
        return count - available;
    }
    while count > 0 && iterator.next().is_some() {
        count -= 1;
    }
    count
}

/// Takes an item from an iterator, and drops the iterator if it has none.
#[library]
fn take_or_clear<I, T, F: FnOnce(&mut I) -> Option<T>>(slot: &mut Option<I>, take: F) -> Option<T> {
    let Some(iterator) = slot else { return None };
    let item = take(iterator);
    if item.is_none() {
        *slot = None;
    }
    item
}

#[library]
fn hint_of<I: Iterator>(slot: &Option<I>) -> Hint {
    match slot {
        Some(iterator) => iterator.size_hint(),
        None => (0, Some(0)),
    }
}

#[library]
fn add_hints(left: Hint, right: Hint) -> Hint {
    let upper = match (left.1, right.1) {
        (Some(left), Some(right)) => left.checked_add(right),
        _ => None,
    };
    (left.0.saturating_add(right.0), upper)
}
