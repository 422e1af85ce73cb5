//! Free functions of `core`, found by name. The macros' list of standard functions names them all.

use core::cmp::Ordering;

use hipthreads_macros::library;

pub use super::array::from_fn;
pub use super::atomic::{compiler_fence, fence};
use super::builtin;
pub use super::iterator::sources::{
    chain, empty, iterator_from_fn, once, repeat, repeat_n, repeat_with, successors, zip,
};
pub use super::text::from_utf8;

#[library]
pub fn drop<T>(value: T) {}

#[library]
pub fn forget<T>(value: T) {
    builtin::forget(value);
}

#[library]
pub fn swap<T>(left: &mut T, right: &mut T) {
    let kept = builtin::read(left);
    builtin::write(left, builtin::read(right));
    builtin::write(right, kept);
}

#[library]
pub fn replace<T>(place: &mut T, value: T) -> T {
    let old = builtin::read(place);
    builtin::write(place, value);
    old
}

#[library]
pub fn take<T: Default>(place: &mut T) -> T {
    replace(place, T::default())
}

/// The host's answer, as the same function must give the same result on both.
#[library]
pub fn size_of<T>() -> usize {
    const { core::mem::size_of::<T>() }
}

#[library]
pub fn align_of<T>() -> usize {
    const { core::mem::align_of::<T>() }
}

#[library]
pub fn min<T: Ord>(left: T, right: T) -> T {
    left.min(right)
}

#[library]
pub fn max<T: Ord>(left: T, right: T) -> T {
    left.max(right)
}

#[library]
pub fn min_by<T, F: FnOnce(&T, &T) -> Ordering>(left: T, right: T, compare: F) -> T {
    if compare(&left, &right).is_le() { left } else { right }
}

#[library]
pub fn max_by<T, F: FnOnce(&T, &T) -> Ordering>(left: T, right: T, compare: F) -> T {
    if compare(&left, &right).is_gt() { left } else { right }
}

#[library]
pub fn min_by_key<T, F: FnMut(&T) -> K, K: Ord>(left: T, right: T, mut key: F) -> T {
    if key(&right) < key(&left) { right } else { left }
}

#[library]
pub fn max_by_key<T, F: FnMut(&T) -> K, K: Ord>(left: T, right: T, mut key: F) -> T {
    if key(&right) < key(&left) { left } else { right }
}

#[library]
pub fn needs_drop<T: ?Sized>() -> bool {
    const { core::mem::needs_drop::<T>() }
}

#[library]
pub fn identity<T>(value: T) -> T {
    value
}

/// Like the host's, it promises nothing about what the compiler may see.
#[library]
pub fn black_box<T>(value: T) -> T {
    value
}

/// A loop that polls yields by itself, so this has nothing to add.
#[library]
pub fn spin_loop() {}
