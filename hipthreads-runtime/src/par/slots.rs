//! Room for values that many threads put in and take out, each at its own index.

use std::mem::needs_drop;

use hipthreads_core::library::builtin;
use hipthreads_macros::library;

use super::grid::in_threads;
use super::raw::{self, Span};

/// Up to this many words are cleared sooner by one thread than by a grid.
const FEW_WORDS: usize = 512;

/// `count` copies of a word.
#[library(both)]
fn words_of(word: u64, count: usize) -> Vec<u64> {
    let mut words = Vec::<u64>::with_capacity(count);
    let room = Span::of_room(&mut words, count);
    if count <= FEW_WORDS {
        for index in 0..count {
            raw::write(room.at(index), word);
        }
    } else {
        in_threads(count, move |index| raw::write(room.at(index), word));
    }
    raw::set_length(&mut words, count);
    words
}

/// It drops the values that are still in it, so none is lost if a thread panics or never starts.
#[library(no_capture)]
pub struct Slots<T> {
    /// Its length is 0.
    block: Vec<T>,
    /// A byte for each slot, which is 1 while it has a value. A type without a destructor needs none.
    marks: Vec<u64>,
    pub access: Access<T>,
}

/// What the threads are given. It must not outlive its [`Slots`].
#[library(no_capture)]
pub struct Access<T> {
    pub values: Span<T>,
    marks: *mut u64,
}

impl<T> Copy for Access<T> {}

impl<T> Clone for Access<T> {
    fn clone(&self) -> Self {
        *self
    }
}

#[library(both)]
impl<T> Slots<T> {
    pub fn empty(count: usize) -> Slots<T> {
        Slots::<T>::marked(Vec::<T>::with_capacity(count), count, 0)
    }

    pub fn full(values: Vec<T>) -> Slots<T> {
        let count = values.len();
        Slots::<T>::marked(values, count, 0x0101_0101_0101_0101)
    }

    fn marked(mut block: Vec<T>, count: usize, word: u64) -> Slots<T> {
        let mut marks = if const { needs_drop::<T>() } {
            words_of(word, count.div_ceil(8))
        } else {
            Vec::new()
        };
        raw::set_length(&mut block, 0);
        let values = Span::of_room(&mut block, count);
        let access = Access { values, marks: Span::of_room(&mut marks, 0).first };
        Slots { block, marks, access }
    }

    /// Every slot must have a value.
    pub fn into_vec(mut self) -> Vec<T> {
        self.note_empty();
        raw::set_length(&mut self.block, self.access.values.length);
        std::mem::take(&mut self.block)
    }

    /// Spares the search for values to drop.
    pub fn note_empty(&mut self) {
        raw::set_length(&mut self.marks, 0);
    }
}

#[library(both)]
impl<T> Drop for Slots<T> {
    fn drop(&mut self) {
        if const { needs_drop::<T>() } {
            for word in 0..self.marks.len() {
                if self.marks[word] != 0 {
                    // A destructor that panics must not keep the others from running.
                    Leftovers { access: self.access, next: 8 * word }.drop_all();
                    return;
                }
            }
        }
    }
}

/// The slots from `next` on.
#[library(no_capture)]
struct Leftovers<T> {
    access: Access<T>,
    next: usize,
}

#[library(both)]
impl<T> Leftovers<T> {
    fn drop_all(&mut self) {
        while self.next < self.access.values.length {
            self.next += 1;
            self.access.discard(self.next - 1);
        }
    }
}

#[library(both)]
impl<T> Drop for Leftovers<T> {
    fn drop(&mut self) {
        self.drop_all();
    }
}

#[library]
impl<T> Access<T> {
    #[host]
    fn mark(self, index: usize) -> *mut u8 {
        self.marks.cast::<u8>().wrapping_add(index)
    }

    fn mark(self, index: usize) -> *mut u8 {
        builtin::offset(builtin::cast::<*mut u64, *const u8>(self.marks), index)
    }

    /// The slot must be empty.
    pub fn put(self, index: usize, value: T) {
        raw::write(self.values.at(index), value);
        if const { needs_drop::<T>() } {
            raw::write(self.mark(index), 1);
        }
    }
}

#[library(both)]
impl<T> Access<T> {
    /// The slot must have a value.
    pub fn take(self, index: usize) -> T {
        if const { needs_drop::<T>() } {
            raw::write(self.mark(index), 0);
        }
        raw::read(self.values.at(index))
    }

    /// Drops the slot's value, if it has one. Only for a type with a destructor.
    pub fn discard(self, index: usize) {
        if raw::read(self.mark(index)) != 0 {
            self.take(index);
        }
    }
}
