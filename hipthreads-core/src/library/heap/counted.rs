//! The counts of an `Rc` or an `Arc`, which are in the 16 bytes before its value.
//!
//! All strong pointers together hold one of the weak count. A `Weak` of no value is [`dangling`].

use core::sync::atomic::{AtomicUsize, Ordering, fence};

use hipthreads_describe::types::MOST_ALIGNED;
use hipthreads_macros::library;

use super::raw::{allocate, dangling, free};
use crate::library::builtin::{self, cast, offset, wrapping_add, wrapping_sub};

#[library(no_capture)]
pub struct Counts<N> {
    pub strong: N,
    pub weak: N,
}

#[library]
fn start(value: *mut u8) -> *mut u8 {
    offset(value, const { MOST_ALIGNED.wrapping_neg() })
}

/// `N` is `usize` or `AtomicUsize`.
#[library]
pub fn counts<'a, N>(value: *mut u8) -> &'a mut Counts<N> {
    builtin::deref(cast::<*mut u8, *const Counts<N>>(start(value)))
}

/// The address for a value that has one strong pointer.
#[library]
pub fn allocate_counted(bytes: usize) -> *mut u8 {
    let value = offset(allocate(wrapping_add(bytes, MOST_ALIGNED)), MOST_ALIGNED);
    *counts(value) = Counts { strong: 1usize, weak: 1 };
    value
}

#[library]
pub fn has_value(value: *mut u8) -> bool {
    value as usize != dangling() as usize
}

#[library]
fn count_down(count: &mut usize) -> bool {
    *count = wrapping_sub(*count, 1);
    *count == 0
}

#[library]
fn count_down_shared(count: &AtomicUsize) -> bool {
    let is_last = count.fetch_sub(1, Ordering::Release) == 1;
    if is_last {
        fence(Ordering::Acquire);
    }
    is_last
}

/// Gives up a strong pointer, and says whether it was the last.
#[library]
pub fn release_rc(value: *mut u8) -> bool {
    count_down(&mut counts(value).strong)
}

#[library]
pub fn release_arc(value: *mut u8) -> bool {
    count_down_shared(&counts(value).strong)
}

/// Gives up a weak pointer, and frees the memory after the last.
#[library]
pub fn free_rc(value: *mut u8, bytes: usize) {
    if count_down(&mut counts(value).weak) {
        free(start(value), wrapping_add(bytes, MOST_ALIGNED));
    }
}

#[library]
pub fn free_arc(value: *mut u8, bytes: usize) {
    if count_down_shared(&counts(value).weak) {
        free(start(value), wrapping_add(bytes, MOST_ALIGNED));
    }
}
