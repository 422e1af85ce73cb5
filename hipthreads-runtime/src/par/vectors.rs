//! A vector as a chain that owns its items.

use std::mem::needs_drop;

use hipthreads_macros::library;

use super::grid::in_threads;
use super::raw::{self, Position};
use super::slots::Slots;
use super::traits::{IndexedParallelIterator, IntoParallelIterator, ParallelIterator, Sealed};

#[library(no_capture)]
#[must_use = "a parallel iterator does nothing until it is consumed"]
pub struct IntoIter<T> {
    items: Slots<T>,
}

impl<T> Sealed for IntoIter<T> {}

#[library(both)]
impl<T: Send> ParallelIterator for IntoIter<T> {
    type Item = T;

    fn __positions(&self) -> usize {
        self.items.access.values.length
    }

    fn __is_aligned(&self) -> bool {
        self.items.access.values.is_aligned()
    }

    fn __item(&self, at: Position) -> T {
        if const { needs_drop::<T>() } {
            self.items.access.take(at.index())
        } else {
            raw::read(self.items.access.values.place(at))
        }
    }
}

#[library(both)]
impl<T: Send> IndexedParallelIterator for IntoIter<T> {}

#[library(both)]
impl<T> Drop for IntoIter<T> {
    fn drop(&mut self) {
        if const { needs_drop::<T>() } {
            let access = self.items.access;
            in_threads(access.values.length, move |index| access.discard(index));
            self.items.note_empty();
        }
    }
}

#[library(both)]
impl<T: Send> IntoParallelIterator for Vec<T> {
    type Iter = IntoIter<T>;
    type Item = T;

    fn into_par_iter(self) -> IntoIter<T> {
        IntoIter { items: Slots::<T>::full(self) }
    }
}
