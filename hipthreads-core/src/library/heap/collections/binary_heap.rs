//! `BinaryHeap`. It makes the comparisons of `std`'s, so equal items come out in the host's order.

use core::mem::ManuallyDrop;
use core::ops::{Deref, DerefMut};
use std::collections::TryReserveError;
use std::collections::binary_heap::*;

use hipthreads_macros::library;

use super::iterators::{borrowed_iteration, iterators};
use super::{keep_apart, real, short_loop, short_round};
use crate::library::builtin::{
    from_mirror, into_mirror, mirror, read, wrapping_add, wrapping_sub, write,
};
use crate::library::slice::element;

#[library(no_capture)]
pub struct Heap<T> {
    pub items: Vec<T>,
}

/// An item that is on its way to another place, and is put down where it has got to.
#[library(no_capture)]
pub struct Lifted<'a, T> {
    items: &'a [T],
    item: ManuallyDrop<T>,
    place: usize,
}

destructor! {
    [T] Lifted<'_, T>: |this| {
        write(element(this.items, this.place), read(&*this.item));
    }
}

#[library]
impl<'a, T: Ord> Lifted<'a, T> {
    fn at(items: &'a [T], place: usize) -> Self {
        Lifted { items, item: ManuallyDrop::new(read(element(items, place))), place }
    }

    fn go_to(&mut self, place: usize) {
        write(element(self.items, self.place), read(element(self.items, place)));
        self.place = place;
    }

    /// The greater child, or the right one of two that are equal. It may be past the end.
    fn child(&self) -> usize {
        let (items, right) = (self.items, wrapping_add(self.place, 1) << 1);
        let left = wrapping_sub(right, 1);
        if right < items.len() && *element(items, left) <= *element(items, right) {
            right
        } else {
            left
        }
    }

    fn rise(mut self) {
        short_loop();
        while self.place > 0 {
            short_round();
            let parent = wrapping_sub(self.place, 1) / 2;
            if *self.item <= *element(self.items, parent) {
                break;
            }
            self.go_to(parent);
        }
    }

    fn sink(mut self) {
        short_loop();
        loop {
            short_round();
            let (child, count) = (self.child(), self.items.len());
            let has_both = wrapping_add(self.place, 1) << 1 < count;
            let stays = match has_both {
                true => *self.item >= *element(self.items, child),
                false => !(child < count && *self.item < *element(self.items, child)),
            };
            if stays {
                break;
            }
            self.go_to(child);
        }
    }

    /// For an item from the bottom, which is likely to end near there.
    fn sink_and_rise(mut self) {
        short_loop();
        loop {
            short_round();
            let child = self.child();
            if child >= self.items.len() {
                return self.rise();
            }
            self.go_to(child);
        }
    }
}

/// Makes a heap of items that are one before `start`.
#[library]
fn restore<T: Ord>(items: &[T], start: usize) {
    keep_apart();
    let (count, added) = (items.len(), items.len() - start);
    // Which way takes fewer comparisons at worst, as `std` reckons it.
    let depth = if count <= 2048 { start.max(1).ilog2() as usize } else { 11 };
    if start < added || 2 * count < added * depth {
        for place in (0..count / 2).rev() {
            Lifted::at(items, place).sink();
        }
    } else {
        for place in start..count {
            Lifted::at(items, place).rise();
        }
    }
}

/// Restores a heap when it is dropped.
#[library(no_capture)]
pub struct Unordered<'a, T: Ord> {
    items: &'a mut Vec<T>,
    start: usize,
}

destructor! {
    [T: Ord] Unordered<'_, T>: |this| {
        restore::<T>(this.items, this.start);
    }
}

#[library(extension = BinaryHeapMethods)]
impl<T: real::Ord> BinaryHeap<T> {
    fn new() -> Self {
        from_mirror(Heap { items: Vec::<T>::new() })
    }

    fn with_capacity(capacity: usize) -> Self {
        from_mirror(Heap { items: Vec::<T>::with_capacity(capacity) })
    }

    fn push(&mut self, item: T)
    where
        T: Ord,
    {
        let items = &mut mirror(self).items;
        items.push(item);
        Lifted::<T>::at(items, wrapping_sub(items.len(), 1)).rise();
    }

    fn pop(&mut self) -> Option<T>
    where
        T: Ord,
    {
        let items = &mut mirror(self).items;
        let mut item = items.pop()?;
        if !items.is_empty() {
            core::mem::swap(&mut item, element(items, 0));
            Lifted::<T>::at(items, 0).sink_and_rise();
        }
        Some(item)
    }

    fn peek(&self) -> Option<&T> {
        mirror(self).items.first()
    }

    fn peek_mut(&mut self) -> Option<PeekMut<'_, T>>
    where
        T: Ord,
    {
        self.peek()?;
        Some(from_mirror(Peeked { heap: self, is_changed: false }))
    }

    fn into_sorted_vec(self) -> Vec<T>
    where
        T: Ord,
    {
        let mut items = self.into_vec();
        for end in (1..items.len()).rev() {
            items.swap(0, end);
            Lifted::at(&items[..end], 0).sink();
        }
        items
    }

    fn append(&mut self, other: &mut Self)
    where
        T: Ord,
    {
        if self.len() < other.len() {
            core::mem::swap(self, other);
        }
        let mut all = Unordered { start: self.len(), items: &mut mirror(self).items };
        all.items.append(&mut mirror(other).items);
    }

    fn retain<F: FnMut(&T) -> bool>(&mut self, mut keeps: F)
    where
        T: Ord,
    {
        let mut kept = Unordered { start: self.len(), items: &mut mirror(self).items };
        let mut place = 0;
        mirror(self).items.retain(|item| {
            let is_kept = keeps(item);
            if !is_kept {
                kept.start = kept.start.min(place);
            }
            place = wrapping_add(place, 1);
            is_kept
        });
    }

    fn into_vec(self) -> Vec<T> {
        into_mirror(self).items
    }

    fn as_slice(&self) -> &[T] {
        &mirror(self).items
    }

    fn iter(&self) -> Iter<'_, T> {
        from_mirror(IterFields(self.as_slice().iter()))
    }

    fn drain(&mut self) -> Drain<'_, T> {
        from_mirror(DrainFields(mirror(self).items.drain(..)))
    }

    fn len(&self) -> usize {
        mirror(self).items.len()
    }

    fn is_empty(&self) -> bool {
        self.len() == 0
    }

    fn clear(&mut self) {
        mirror(self).items.clear();
    }

    fn capacity(&self) -> usize {
        mirror(self).items.capacity()
    }

    fn reserve(&mut self, additional: usize) {
        mirror(self).items.reserve(additional);
    }

    fn reserve_exact(&mut self, additional: usize) {
        mirror(self).items.reserve_exact(additional);
    }

    fn try_reserve(&mut self, additional: usize) -> Result<(), TryReserveError> {
        mirror(self).items.try_reserve(additional)
    }

    fn shrink_to_fit(&mut self) {
        mirror(self).items.shrink_to_fit();
    }
}

#[library(mirrors = PeekMut<'a, T>, no_capture)]
pub struct Peeked<'a, T: Ord> {
    heap: &'a mut BinaryHeap<T>,
    is_changed: bool,
}

destructor! {
    [T: Ord] Peeked<'_, T>: |this| {
        if this.is_changed {
            Lifted::at(this.heap.as_slice(), 0).sink();
        }
    }
}

/// The translator looks for a type's `Deref` on its mirror.
#[library(both)]
impl<T: Ord> Deref for Peeked<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.heap.as_slice()[0]
    }
}

impl<T: Ord> DerefMut for Peeked<'_, T> {
    fn deref_mut(&mut self) -> &mut T {
        unreachable!("this type exists only on the device")
    }
}

#[library]
impl<T: Ord> DerefMut for Peeked<'_, T> {
    fn deref_mut(&mut self) -> &mut T {
        self.is_changed = true;
        element(self.heap.as_slice(), 0)
    }
}

#[library]
impl<T: Ord> Deref for PeekMut<'_, T> {
    fn deref(&self) -> &T {
        &**mirror(self)
    }
}

#[library]
impl<T: Ord> DerefMut for PeekMut<'_, T> {
    fn deref_mut(&mut self) -> &mut T {
        &mut **mirror(self)
    }
}

#[library(extension = PeekMutMethods)]
impl<'a, T: Ord> PeekMut<'a, T> {
    fn pop(this: PeekMut<'a, T>) -> T {
        mirror(&this).is_changed = false;
        mirror(&this).heap.pop().unwrap()
    }
}

#[library]
impl<T: real::Ord> Default for BinaryHeap<T> {
    fn default() -> Self {
        Self::new()
    }
}

#[library]
impl<T: real::Ord + Clone> Clone for BinaryHeap<T> {
    fn clone(&self) -> Self {
        from_mirror(Heap { items: mirror(self).items.clone() })
    }
}

#[library]
impl<T: Ord> From<Vec<T>> for BinaryHeap<T> {
    fn from(items: Vec<T>) -> Self {
        restore::<T>(&items, 0);
        from_mirror(Heap { items })
    }
}

#[library]
impl<T: Ord, const N: usize> From<[T; N]> for BinaryHeap<T> {
    fn from(items: [T; N]) -> Self {
        FromIterator::from_iter(items)
    }
}

#[library]
impl<T: real::Ord> From<BinaryHeap<T>> for Vec<T> {
    fn from(heap: BinaryHeap<T>) -> Self {
        heap.into_vec()
    }
}

#[library]
impl<T: Ord> FromIterator<T> for BinaryHeap<T> {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        <Self as From<Vec<T>>>::from(items.into_iter().collect())
    }
}

#[library]
impl<T: Ord> Extend<T> for BinaryHeap<T> {
    fn extend<I: IntoIterator<Item = T>>(&mut self, items: I) {
        let mut all = Unordered { start: self.len(), items: &mut mirror(self).items };
        <Vec<T> as Extend<T>>::extend(all.items, items);
    }
}

#[library]
impl<'a, T: Ord + Copy> Extend<&'a T> for BinaryHeap<T> {
    fn extend<I: IntoIterator<Item = &'a T>>(&mut self, items: I) {
        <Self as Extend<T>>::extend(self, items.into_iter().copied());
    }
}

#[library]
impl<T: real::Ord> IntoIterator for BinaryHeap<T> {
    fn into_iter(self) -> IntoIter<T> {
        from_mirror(IntoIterFields(self.into_vec().into_iter()))
    }
}

borrowed_iteration!([T: real::Ord] &'a BinaryHeap<T>: iter;);

iterators! {
    Iter<'a, T> = IterFields(core::slice::Iter<'a, T>) [indexed backwards exact clone] it => it;
    IntoIter<T> = IntoIterFields(std::vec::IntoIter<T>) [forwards backwards exact] it => it;
    Drain<'a, T> = DrainFields(std::vec::Drain<'a, T>) [forwards backwards exact] it => it;
}
