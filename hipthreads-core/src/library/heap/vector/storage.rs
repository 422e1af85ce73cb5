//! The block of a `Vec`, and how it grows.

use std::collections::TryReserveError;
use std::hint::black_box;

use hipthreads_macros::{intrinsic, library};

use super::Vector;
use crate::bridge::Capture;
use crate::library::builtin::{
    self, cast, from_mirror, mirror, offset, read, slice_from_parts, transmute, wrapping_add,
    wrapping_mul, wrapping_sub, write,
};
use crate::library::heap::raw::{out_of_memory, try_reallocate};

#[intrinsic]
fn keep_apart();

/// The place for an item, without a check.
#[library]
pub fn place<T>(vector: &Vec<T>, index: usize) -> *mut T {
    offset(cast::<&[T], *const T>(vector.as_slice()), index)
}

/// A vector that owns this block and its first `length` items.
#[library]
pub fn from_parts<T>(first: *const T, length: usize, capacity: usize) -> Vec<T> {
    from_mirror(Vector { elements: transmute(slice_from_parts(first, length)), capacity })
}

/// Says how many items it owns, and neither makes nor drops any.
#[library]
pub fn set_length<T>(vector: &mut Vec<T>, length: usize) {
    mirror(vector).elements = transmute(slice_from_parts(place(vector, 0), length));
}

/// `push`, where there is room.
#[library]
pub fn put<T>(vector: &mut Vec<T>, item: T) {
    write(place(vector, vector.len()), item);
    set_length(vector, wrapping_add(vector.len(), 1));
}

/// Copies the bytes of items, first to last, so `to` may overlap `from` if it is lower.
#[library]
pub fn move_down<T>(from: *const T, to: *const T, count: usize) {
    if builtin::size_of::<T>() > 0 {
        for index in 0..count {
            write(offset(to, index), read(offset(from, index)));
        }
    }
}

/// The same from last to first.
#[library]
pub fn move_up<T>(from: *const T, to: *const T, count: usize) {
    if builtin::size_of::<T>() > 0 {
        for index in (0..count).rev() {
            write(offset(to, index), read(offset(from, index)));
        }
    }
}

/// What growing must know of a vector, so that its code is the same for every type.
#[library(no_capture)]
struct Block {
    first: *mut u8,
    capacity: usize,
    item_size: usize,
    /// The host's size says which capacities overflow.
    host_size: usize,
}

#[library]
fn block_of<T>(vector: &Vec<T>) -> Block {
    let (first, capacity) = (cast(place(vector, 0)), mirror(vector).capacity);
    Block { first, capacity, item_size: builtin::size_of::<T>(), host_size: size_of::<T>() }
}

/// A block and its capacity, or else why there is none.
type Resized = Result<(*mut u8, usize), Shortage>;

#[library]
impl Block {
    /// With room for `extra` items after `length`. Unless that is exact, it grows as `std`'s does.
    fn try_resize(self, length: usize, extra: usize, is_exact: bool) -> Resized {
        keep_apart();
        let mut wanted = length.checked_add(extra).ok_or(Shortage::Overflow)?;
        if !is_exact {
            let least = if self.host_size == 1 {
                8
            } else if self.host_size <= 1024 {
                4
            } else {
                1
            };
            wanted = wanted.max(self.capacity.saturating_mul(2)).max(least);
        }
        if wanted.saturating_mul(self.host_size) > isize::MAX as usize {
            return Err(Shortage::Overflow);
        }
        let bytes = wanted.saturating_mul(self.item_size).min(isize::MAX as usize);
        let first = try_reallocate(self.first, wrapping_mul(self.capacity, self.item_size), bytes);
        if cast::<*mut u8, usize>(first) == 0 { Err(Shortage::Memory) } else { Ok((first, wanted)) }
    }

    fn resize(self, length: usize, extra: usize, is_exact: bool) -> (*mut u8, usize) {
        keep_apart();
        match self.try_resize(length, extra, is_exact) {
            Ok(resized) => resized,
            Err(Shortage::Overflow) => panic!("capacity overflow"),
            Err(Shortage::Memory) => out_of_memory(),
        }
    }
}

#[library]
fn adopt<T>(vector: &mut Vec<T>, (first, capacity): (*mut u8, usize)) {
    write(vector, from_parts::<T>(cast(first), vector.len(), capacity));
}

#[library]
fn lacks<T>(vector: &Vec<T>, extra: usize) -> bool {
    extra > wrapping_sub(mirror(vector).capacity, vector.len())
}

#[library]
fn reserve<T>(vector: &mut Vec<T>, extra: usize, is_exact: bool) {
    if lacks(vector, extra) {
        adopt(vector, block_of(vector).resize(vector.len(), extra, is_exact));
    }
}

#[library]
fn try_reserve<T>(
    vector: &mut Vec<T>,
    extra: usize,
    is_exact: bool,
) -> Result<(), TryReserveError> {
    if lacks(vector, extra) {
        match block_of(vector).try_resize(vector.len(), extra, is_exact) {
            Ok(resized) => adopt(vector, resized),
            Err(shortage) => return Err(from_mirror(shortage)),
        }
    }
    Ok(())
}

#[library(extension = VecCapacity)]
impl<T> Vec<T> {
    fn new() -> Vec<T> {
        from_parts(cast(<&[T]>::default()), 0, 0)
    }

    fn with_capacity(capacity: usize) -> Vec<T> {
        let mut vector = Vec::<T>::new();
        vector.reserve_exact(capacity);
        vector
    }

    fn capacity(&self) -> usize {
        if builtin::size_of::<T>() == 0 { usize::MAX } else { mirror(self).capacity }
    }

    fn reserve(&mut self, extra: usize) {
        reserve(self, extra, false);
    }

    fn reserve_exact(&mut self, extra: usize) {
        reserve(self, extra, true);
    }

    fn try_reserve(&mut self, extra: usize) -> Result<(), TryReserveError> {
        try_reserve(self, extra, false)
    }

    fn try_reserve_exact(&mut self, extra: usize) -> Result<(), TryReserveError> {
        try_reserve(self, extra, true)
    }

    fn shrink_to(&mut self, capacity: usize) {
        let capacity = capacity.max(self.len());
        if capacity < mirror(self).capacity {
            adopt(self, block_of(self).resize(capacity, 0, true));
        }
    }

    fn shrink_to_fit(&mut self) {
        self.shrink_to(0);
    }
}

#[library]
#[derive(Clone, Copy, PartialEq)]
pub enum Shortage {
    Overflow,
    Memory,
}

/// The error that the host gives for so many bytes.
fn refusal(bytes: usize) -> TryReserveError {
    let mut vector = Vec::<u8>::new();
    // An allocation that nothing sees could be optimised away, and so succeed.
    black_box(&mut vector).try_reserve_exact(black_box(bytes)).unwrap_err()
}

crate::__mirror!(
    [] TryReserveError => Shortage [],
    |real| if *real == refusal(usize::MAX) { Shortage::Overflow } else { Shortage::Memory },
    |shortage| refusal(if shortage == Shortage::Overflow { usize::MAX } else { usize::MAX / 2 })
);

// SAFETY: it is plain data.
unsafe impl Capture for TryReserveError {}

#[library]
impl Clone for TryReserveError {
    fn clone(&self) -> Self {
        read(self)
    }
}

#[library]
impl PartialEq for TryReserveError {
    fn eq(&self, other: &Self) -> bool {
        *mirror(self) == *mirror(other)
    }
}
