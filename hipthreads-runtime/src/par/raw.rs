//! Pointers, for code that runs on both sides.
//!
//! These are as unchecked as their namesakes in `core::ptr`. They are not `unsafe` only because
//! device Rust has no such word, so they must stay private to `par`.

use hipthreads_core::library::{self, builtin};
use hipthreads_macros::library;

use crate::memory::Aligned;

/// Elements in a row, without their borrow. A grid prefetches from a struct of this shape.
///
/// A chain's hidden methods hand it to any caller, so only `par` may be able to use it.
#[library(no_capture)]
pub struct Span<T> {
    pub(super) first: *mut T,
    pub(super) length: usize,
}

impl<T> Copy for Span<T> {}

impl<T> Clone for Span<T> {
    fn clone(&self) -> Self {
        *self
    }
}

/// Which item of a chain is meant. Only this module can make one, and a chain is given each at most once.
#[library(no_capture)]
#[derive(Clone, Copy)]
pub struct Position {
    start: usize,
    offset: usize,
    /// Unless it is 0, the chain is aligned and `start` is a multiple of it. Loads from one `start`
    /// can then merge.
    run: usize,
}

#[library(both)]
impl Position {
    pub(super) fn of(index: usize) -> Position {
        Position { start: index, offset: 0, run: 0 }
    }

    pub(super) fn index(self) -> usize {
        self.start.wrapping_add(self.offset)
    }
}

#[library]
impl Position {
    pub(super) fn aligned(start: usize, offset: usize, run: usize) -> Position {
        Position { start, offset, run }
    }
}

#[library]
impl<T> Span<T> {
    #[host]
    pub(super) fn of(elements: &[T]) -> Span<T> {
        Span { first: elements.as_ptr().cast_mut(), length: elements.len() }
    }

    pub(super) fn of(elements: &[T]) -> Span<T> {
        Span { first: builtin::cast(elements), length: builtin::length(elements) }
    }

    #[host]
    pub(super) fn of_mut(elements: &mut [T]) -> Span<T> {
        Span { first: elements.as_mut_ptr(), length: elements.len() }
    }

    pub(super) fn of_mut(elements: &mut [T]) -> Span<T> {
        Span::of(elements)
    }

    /// The first `length` places in a vector's block.
    #[host]
    pub(super) fn of_room(vector: &mut Vec<T>, length: usize) -> Span<T> {
        Span { first: vector.as_mut_ptr(), length }
    }

    pub(super) fn of_room(vector: &mut Vec<T>, length: usize) -> Span<T> {
        Span { first: builtin::cast(vector.as_slice()), length }
    }

    #[host]
    pub(super) fn at(self, index: usize) -> *mut T {
        self.first.wrapping_add(index)
    }

    pub(super) fn at(self, index: usize) -> *mut T {
        builtin::offset(self.first, index)
    }

    #[host]
    pub(super) fn retyped<U>(self) -> Span<U> {
        Span { first: self.first.cast(), length: self.length }
    }

    pub(super) fn retyped<U>(self) -> Span<U> {
        Span { first: builtin::cast(self.first), length: self.length }
    }

    #[host]
    pub(super) fn place(self, at: Position) -> *mut T {
        self.at(at.index())
    }

    pub(super) fn place(self, at: Position) -> *mut T {
        let mut start = self.at(at.start);
        if at.run != 0 && at.run.wrapping_mul(builtin::size_of::<T>()) % 16 == 0 {
            // The compiler learns of the alignment from this type.
            let piece: &Aligned<u8> =
                builtin::deref(builtin::cast::<*mut T, *const Aligned<u8>>(start));
            start = builtin::cast(builtin::address_of(&piece.0));
        }
        builtin::offset(start, at.offset)
    }

    /// Whether it starts at a multiple of 16 bytes, as far as that is of use.
    #[host]
    pub(super) fn is_aligned(self) -> bool {
        false
    }

    pub(super) fn is_aligned(self) -> bool {
        builtin::cast::<*mut T, usize>(self.first) & 15 == 0
    }

    #[host]
    pub(super) fn part<'a>(self, start: usize, length: usize) -> &'a [T] {
        // SAFETY: the caller has borrowed these elements for that long.
        unsafe { std::slice::from_raw_parts(self.at(start), length) }
    }

    pub(super) fn part<'a>(self, start: usize, length: usize) -> &'a [T] {
        builtin::slice_from_parts(self.at(start), length)
    }

    #[host]
    pub(super) fn part_mut<'a>(self, start: usize, length: usize) -> &'a mut [T] {
        // SAFETY: the caller has borrowed these elements for that long, and lends each once.
        unsafe { std::slice::from_raw_parts_mut(self.at(start), length) }
    }

    pub(super) fn part_mut<'a>(self, start: usize, length: usize) -> &'a mut [T] {
        builtin::slice_from_parts(self.at(start), length)
    }
}

pub fn shared<'a, T>(place: *mut T) -> &'a T {
    // SAFETY: the caller has borrowed the value for that long.
    unsafe { &*place }
}

#[library]
pub fn shared<'a, T>(place: *mut T) -> &'a T {
    builtin::deref(place)
}

pub fn unique<'a, T>(place: *mut T) -> &'a mut T {
    // SAFETY: the caller has borrowed the value for that long, and lends it once.
    unsafe { &mut *place }
}

#[library]
pub fn unique<'a, T>(place: *mut T) -> &'a mut T {
    builtin::deref(place)
}

pub fn read<T>(place: *mut T) -> T {
    // SAFETY: the caller owns the value there, and gives that place up.
    unsafe { place.read() }
}

#[library]
pub fn read<T>(place: *mut T) -> T {
    builtin::read(place)
}

pub fn write<T>(place: *mut T, value: T) {
    // SAFETY: the caller owns that place.
    unsafe { place.write(value) }
}

#[library]
pub fn write<T>(place: *mut T, value: T) {
    builtin::write(place, value);
}

pub fn set_length<T>(vector: &mut Vec<T>, length: usize) {
    // SAFETY: the caller has written that many items, and owns any others from now on.
    unsafe { vector.set_len(length) }
}

#[library]
pub fn set_length<T>(vector: &mut Vec<T>, length: usize) {
    library::set_length(vector, length);
}
