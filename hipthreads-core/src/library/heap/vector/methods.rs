//! Adding items to a `Vec`, and taking them out one by one.

use core::ops::{Range, RangeBounds};

use hipthreads_macros::library;

use super::storage::{move_down, move_up, place, put, set_length};
use crate::library::builtin::{
    drop_in_place, forget, mirror, read, transmute, wrapping_add, wrapping_sub, write,
};
use crate::library::slice::{part, positions};

/// `vec![a, b, c]`.
#[library(both)]
pub fn vec_of<T, const N: usize>(items: [T; N]) -> Vec<T> {
    Vec::from(items)
}

/// `vec![item; count]`.
#[library(both)]
pub fn vec_repeating<T: Clone>(item: T, count: usize) -> Vec<T> {
    let mut vector = Vec::with_capacity(count);
    vector.resize(count, item);
    vector
}

#[library(extension = VecMethods)]
impl<T> Vec<T> {
    fn as_slice(&self) -> &[T] {
        &**mirror(self).elements
    }

    fn as_mut_slice(&mut self) -> &mut [T] {
        &mut **mirror(self).elements
    }

    fn len(&self) -> usize {
        self.as_slice().len()
    }

    fn is_empty(&self) -> bool {
        self.len() == 0
    }

    fn push(&mut self, item: T) {
        self.reserve(1);
        put(self, item);
    }

    fn pop(&mut self) -> Option<T> {
        let last = self.len().checked_sub(1)?;
        set_length(self, last);
        Some(read(place(self, last)))
    }

    fn pop_if(&mut self, test: impl FnOnce(&mut T) -> bool) -> Option<T> {
        if test(self.last_mut()?) { self.pop() } else { None }
    }

    fn insert(&mut self, index: usize, item: T) {
        let length = self.len();
        assert!(index <= length, "insertion index (is {index}) should be <= len (is {length})");
        self.reserve(1);
        let at = place(self, index);
        move_up(at, place(self, wrapping_add(index, 1)), wrapping_sub(length, index));
        write(at, item);
        set_length(self, wrapping_add(length, 1));
    }

    fn remove(&mut self, index: usize) -> T {
        let length = self.len();
        assert!(index < length, "removal index (is {index}) should be < len (is {length})");
        let (item, next) = (read(place(self, index)), wrapping_add(index, 1));
        move_down(place(self, next), place(self, index), wrapping_sub(length, next));
        set_length(self, wrapping_sub(length, 1));
        item
    }

    fn swap_remove(&mut self, index: usize) -> T {
        let (length, last) = (self.len(), wrapping_sub(self.len(), 1));
        assert!(index < length, "swap_remove index (is {index}) should be < len (is {length})");
        let item = read(place(self, index));
        write(place(self, index), read(place(self, last)));
        set_length(self, last);
        item
    }

    fn truncate(&mut self, length: usize) {
        if let Some(count) = self.len().checked_sub(length) {
            set_length(self, length);
            drop_in_place(part(self.as_slice(), length, count));
        }
    }

    fn clear(&mut self) {
        self.truncate(0);
    }

    fn append(&mut self, other: &mut Vec<T>) {
        self.reserve(other.len());
        move_down(place(other, 0), place(self, self.len()), other.len());
        set_length(self, wrapping_add(self.len(), other.len()));
        set_length(other, 0);
    }

    fn split_off(&mut self, at: usize) -> Vec<T> {
        let (length, count) = (self.len(), wrapping_sub(self.len(), at));
        assert!(at <= length, "`at` split index (is {at}) should be <= len (is {length})");
        let mut back = Vec::<T>::with_capacity(count);
        move_down(place(self, at), place(&back, 0), count);
        set_length(&mut back, count);
        set_length(self, at);
        back
    }

    fn resize(&mut self, length: usize, item: T)
    where
        T: Clone,
    {
        if length <= self.len() {
            return self.truncate(length);
        }
        self.reserve(wrapping_sub(length, self.len()));
        for _ in self.len()..wrapping_sub(length, 1) {
            put(self, T::clone(&item));
        }
        put(self, item);
    }

    fn resize_with<F: FnMut() -> T>(&mut self, length: usize, mut make: F) {
        self.truncate(length);
        self.reserve(wrapping_sub(length, self.len()));
        for _ in self.len()..length {
            put(self, make());
        }
    }

    fn extend_from_slice(&mut self, items: &[T])
    where
        T: Clone,
    {
        self.reserve(items.len());
        for item in items {
            put(self, T::clone(item));
        }
    }

    fn extend_from_within<R: RangeBounds<usize>>(&mut self, range: R)
    where
        T: Clone,
    {
        let Range { start, end } = positions(&range, self.len());
        // After this, the items stay where they are.
        self.reserve(end - start);
        self.extend_from_slice(part(self.as_slice(), start, end - start));
    }

    fn into_boxed_slice(mut self) -> Box<[T]> {
        self.shrink_to_fit();
        transmute(self.leak())
    }

    fn leak<'a>(self) -> &'a mut [T] {
        let items = part(self.as_slice(), 0, self.len());
        forget(self);
        items
    }
}
