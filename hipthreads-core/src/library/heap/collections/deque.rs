//! `VecDeque`. Its items are always in one piece, which moves when it reaches an end of its block.
//!
//! A block has half as much again as it must hold, so a push takes constant time on average.

use core::cmp::Ordering;
use core::hash::{Hash, Hasher};
use core::mem::ManuallyDrop;
use core::ops::RangeBounds;
use std::collections::TryReserveError;
use std::collections::vec_deque::*;

use hipthreads_macros::library;

use super::iterators::{as_sequence, borrowed_iteration, iterators};
use super::keep_apart;
use crate::library::builtin::{
    cast, drop_in_place, forget, from_mirror, into_mirror, mirror, read, size_of, wrapping_add,
    wrapping_mul, wrapping_sub, write,
};
use crate::library::heap::raw::Block;
use crate::library::heap::vector::storage::{from_parts, move_down, move_up, place};
use crate::library::slice::{element, part, positions};

#[library(no_capture, forgets_fields)]
pub struct Queue<T> {
    /// It has the capacity of the whole block, so it must never be asked to grow.
    items: Vec<T>,
    /// How far into the block it starts.
    head: usize,
}

destructor! {
    [T] Queue<T>: |this| {
        let _memory = this.block();
        drop_in_place::<[T]>(&mut this.items);
    }
}

#[library]
fn move_items<T>(from: *mut T, to: *mut T, count: usize) {
    keep_apart();
    match cast::<*mut T, usize>(to) < cast::<*mut T, usize>(from) {
        true => move_down::<T>(from, to, count),
        false => move_up::<T>(from, to, count),
    }
}

/// The size of a block for so many items.
#[library]
fn block_for(count: usize) -> usize {
    count.saturating_add(count / 2)
}

#[library]
impl<T> Queue<T> {
    fn len(&self) -> usize {
        self.items.len()
    }

    fn size(&self) -> usize {
        mirror(&self.items).capacity
    }

    /// Where the item at an index is, or would be. The index wraps.
    fn at(&self, index: usize) -> *mut T {
        place(&self.items, index)
    }

    fn block(&self) -> Block {
        let address = cast(self.at(self.head.wrapping_neg()));
        Block { address, bytes: wrapping_mul(self.size(), size_of::<T>()) }
    }

    /// Takes `count` items from the index `start` on for its own, which may be before the first.
    fn reframe(&mut self, start: usize, count: usize) {
        write(&self.items, from_parts(self.at(start), count, self.size()));
        self.head = wrapping_add(self.head, start);
    }

    /// Copies the bytes of items from one index to another.
    fn slide(&self, from: usize, to: usize, count: usize) {
        if from != to && count > 0 {
            move_items(self.at(from), self.at(to), count);
        }
    }

    /// Moves into the block of an empty vector.
    fn move_to(&mut self, fresh: Vec<T>) {
        let (count, _memory) = (self.len(), self.block());
        move_items(self.at(0), place(&fresh, 0), count);
        write(&self.items, fresh);
        self.head = 0;
        self.reframe(0, count);
    }

    /// The size of the block that it needs for more items, if this one is too small.
    fn growth(&self, more: usize) -> Option<usize> {
        let least = block_for(self.len().saturating_add(more));
        (least > self.size()).then_some(least.max(self.size().saturating_mul(2)).max(4))
    }

    fn reserve(&mut self, more: usize) {
        if let Some(size) = self.growth(more) {
            self.move_to(Vec::with_capacity(size));
        }
    }

    /// The room at one end.
    fn room(&self, is_front: bool) -> usize {
        let behind = wrapping_sub(self.size(), wrapping_add(self.head, self.len()));
        if is_front { self.head } else { behind }
    }

    /// Gives one end room for more items, and most of what is spare.
    fn shift(&mut self, more: usize, is_front: bool) {
        self.reserve(more);
        let free = wrapping_sub(self.size(), self.len());
        let other_end = wrapping_sub(free, more) / 4;
        let head = if is_front { wrapping_sub(free, other_end) } else { self.head.min(other_end) };
        let start = wrapping_sub(head, self.head);
        self.slide(0, start, self.len());
        self.reframe(start, self.len());
    }

    /// The same on a copy, so that the queue itself can stay in registers.
    fn shifted(mut copy: ManuallyDrop<Self>, more: usize, is_front: bool) -> Self {
        keep_apart();
        copy.shift(more, is_front);
        ManuallyDrop::into_inner(copy)
    }

    fn make_room(&mut self, more: usize, is_front: bool) {
        if more > self.room(is_front) {
            write(self, Self::shifted(ManuallyDrop::new(read(self)), more, is_front));
        }
    }

    fn push(&mut self, item: T) {
        self.make_room(1, false);
        write(self.at(self.len()), item);
        self.reframe(0, wrapping_add(self.len(), 1));
    }

    fn next(&mut self) -> Option<T> {
        let item = read(self.items.first()?);
        self.reframe(1, wrapping_sub(self.len(), 1));
        Some(item)
    }

    fn next_back(&mut self) -> Option<T> {
        self.items.pop()
    }

    fn nth(&mut self, n: usize) -> Option<T> {
        let count = n.min(self.len());
        let skipped: &mut [T] = part(&self.items, 0, count);
        self.reframe(count, wrapping_sub(self.len(), count));
        drop_in_place::<[T]>(skipped);
        self.next()
    }

    fn nth_back(&mut self, n: usize) -> Option<T> {
        self.items.truncate(self.len().saturating_sub(n));
        self.next_back()
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.len(), Some(self.len()))
    }
}

/// The items that a drain has taken from a queue, which ends at them meanwhile. The gap closes when it is dropped.
#[library(no_capture)]
pub struct Gap<'a, T> {
    queue: &'a mut Queue<T>,
    count: usize,
    /// How many items follow.
    after: usize,
}

destructor! {
    [T] Gap<'_, T>: |this| {
        let (queue, before) = (&mut *this.queue, this.queue.len());
        if before < this.after {
            queue.slide(0, this.count, before);
            queue.reframe(this.count, wrapping_add(before, this.after));
        } else {
            queue.slide(wrapping_add(before, this.count), before, this.after);
            queue.reframe(0, wrapping_add(before, this.after));
        }
    }
}

#[library]
fn drain<T>(deque: &mut VecDeque<T>, start: usize, count: usize) -> Drain<'_, T> {
    let queue = mirror(deque);
    let after = wrapping_sub(wrapping_sub(queue.len(), start), count);
    // With a capacity of 0 it frees nothing.
    let rest = Queue::<T> { items: from_parts(queue.at(start), count, 0), head: 0 };
    queue.reframe(0, start);
    from_mirror(DrainFields(Draining(rest, Gap { queue, count, after })))
}

#[library(no_capture)]
pub struct Draining<'a, T>(Queue<T>, Gap<'a, T>);

#[library]
impl<T> Draining<'_, T> {
    fn next(&mut self) -> Option<T> {
        self.0.next()
    }

    fn next_back(&mut self) -> Option<T> {
        self.0.next_back()
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.0.size_hint()
    }
}

#[library]
fn items<T>(deque: &VecDeque<T>) -> &mut [T] {
    &mut mirror(deque).items
}

#[library(extension = DequeMethods)]
impl<T> VecDeque<T> {
    fn new() -> Self {
        Self::with_capacity(0)
    }

    fn with_capacity(capacity: usize) -> Self {
        from_mirror(Queue::<T> { items: Vec::with_capacity(block_for(capacity)), head: 0 })
    }

    fn len(&self) -> usize {
        items(self).len()
    }

    fn is_empty(&self) -> bool {
        self.len() == 0
    }

    fn capacity(&self) -> usize {
        let size = mirror(self).size();
        self.len().max(size / 3 * 2 + (size % 3).min(1))
    }

    fn reserve(&mut self, additional: usize) {
        mirror(self).reserve(additional);
    }

    fn reserve_exact(&mut self, additional: usize) {
        self.reserve(additional);
    }

    fn try_reserve(&mut self, additional: usize) -> Result<(), TryReserveError> {
        if let Some(size) = mirror(self).growth(additional) {
            let mut fresh = Vec::<T>::new();
            fresh.try_reserve_exact(size)?;
            mirror(self).move_to(fresh);
        }
        Ok(())
    }

    fn shrink_to_fit(&mut self) {
        if self.len() < mirror(self).size() {
            mirror(self).move_to(Vec::with_capacity(self.len()));
        }
    }

    fn get(&self, index: usize) -> Option<&T> {
        items(self).get(index)
    }

    fn get_mut(&mut self, index: usize) -> Option<&mut T> {
        items(self).get_mut(index)
    }

    fn front(&self) -> Option<&T> {
        items(self).first()
    }

    fn front_mut(&mut self) -> Option<&mut T> {
        items(self).first_mut()
    }

    fn back(&self) -> Option<&T> {
        items(self).last()
    }

    fn back_mut(&mut self) -> Option<&mut T> {
        items(self).last_mut()
    }

    fn push_back(&mut self, item: T) {
        mirror(self).push(item);
    }

    fn push_front(&mut self, item: T) {
        let queue = mirror(self);
        queue.make_room(1, true);
        queue.reframe(usize::MAX, wrapping_add(queue.len(), 1));
        write(queue.at(0), item);
    }

    fn pop_back(&mut self) -> Option<T> {
        mirror(self).next_back()
    }

    fn pop_front(&mut self) -> Option<T> {
        mirror(self).next()
    }

    fn pop_back_if<F: FnOnce(&mut T) -> bool>(&mut self, test: F) -> Option<T> {
        if test(self.back_mut()?) { self.pop_back() } else { None }
    }

    fn pop_front_if<F: FnOnce(&mut T) -> bool>(&mut self, test: F) -> Option<T> {
        if test(self.front_mut()?) { self.pop_front() } else { None }
    }

    fn insert(&mut self, index: usize, item: T) {
        assert!(index <= self.len(), "index out of bounds");
        let (queue, after) = (mirror(self), wrapping_sub(self.len(), index));
        queue.make_room(1, index < after);
        queue.reframe(((index < after) as usize).wrapping_neg(), wrapping_add(queue.len(), 1));
        match index < after {
            true => queue.slide(1, 0, index),
            false => queue.slide(index, wrapping_add(index, 1), after),
        }
        write(queue.at(index), item);
    }

    fn remove(&mut self, index: usize) -> Option<T> {
        self.get(index)?;
        drain(self, index, 1).next()
    }

    fn swap(&mut self, i: usize, j: usize) {
        assert!(i < self.len());
        assert!(j < self.len());
        core::mem::swap(element(items(self), i), element(items(self), j));
    }

    fn swap_remove_back(&mut self, index: usize) -> Option<T> {
        core::mem::swap(self.get_mut(index)?, self.back_mut()?);
        self.pop_back()
    }

    fn swap_remove_front(&mut self, index: usize) -> Option<T> {
        core::mem::swap(self.get_mut(index)?, self.front_mut()?);
        self.pop_front()
    }

    fn truncate(&mut self, count: usize) {
        mirror(self).items.truncate(count);
    }

    fn clear(&mut self) {
        self.truncate(0);
    }

    fn resize(&mut self, count: usize, item: T)
    where
        T: Clone,
    {
        match count > self.len() {
            true => {
                <Self as Extend<T>>::extend(self, core::iter::repeat_n(item, count - self.len()))
            }
            false => self.truncate(count),
        }
    }

    fn resize_with<F: FnMut() -> T>(&mut self, count: usize, mut make: F) {
        self.truncate(count);
        <Self as Extend<T>>::extend(self, (self.len()..count).map(|_| make()));
    }

    fn retain<F: FnMut(&T) -> bool>(&mut self, mut keeps: F) {
        self.retain_mut(|item| keeps(item));
    }

    fn retain_mut<F: FnMut(&mut T) -> bool>(&mut self, mut keeps: F) {
        let (all, mut kept) = (items(self), 0);
        for index in 0..all.len() {
            if keeps(element(all, index)) {
                core::mem::swap(element(all, kept), element(all, index));
                kept = wrapping_add(kept, 1);
            }
        }
        self.truncate(kept);
    }

    fn drain<R: RangeBounds<usize>>(&mut self, range: R) -> Drain<'_, T> {
        let range = positions(&range, self.len());
        drain(self, range.start, range.len())
    }

    fn append(&mut self, other: &mut Self) {
        let (queue, other) = (mirror(self), mirror(other));
        queue.make_room(other.len(), false);
        move_items(other.at(0), queue.at(queue.len()), other.len());
        queue.reframe(0, wrapping_add(queue.len(), other.len()));
        other.reframe(0, 0);
    }

    fn split_off(&mut self, at: usize) -> Self {
        assert!(at <= self.len(), "`at` out of bounds");
        let mut rest = Self::with_capacity(self.len() - at);
        <Self as Extend<T>>::extend(&mut rest, drain(self, at, self.len() - at));
        rest
    }

    fn rotate_left(&mut self, n: usize) {
        assert!(n <= self.len());
        let (queue, count) = (mirror(self), self.len());
        // The shorter part goes round.
        let (moved, is_front) = (n.min(count - n), n > count - n);
        queue.make_room(moved, is_front);
        let start = if is_front { moved.wrapping_neg() } else { moved };
        let (from, to) = if is_front { (n, start) } else { (0, count) };
        queue.slide(from, to, moved);
        queue.reframe(start, count);
    }

    fn rotate_right(&mut self, n: usize) {
        assert!(n <= self.len());
        self.rotate_left(self.len() - n);
    }

    fn make_contiguous(&mut self) -> &mut [T] {
        items(self)
    }

    fn as_slices(&self) -> (&[T], &[T]) {
        (items(self), part(items(self), 0, 0))
    }

    fn as_mut_slices(&mut self) -> (&mut [T], &mut [T]) {
        (items(self), part(items(self), 0, 0))
    }

    fn iter(&self) -> Iter<'_, T> {
        from_mirror(IterFields(items(self).iter()))
    }

    fn iter_mut(&mut self) -> IterMut<'_, T> {
        from_mirror(IterMutFields(items(self).iter_mut()))
    }

    fn range<R: RangeBounds<usize>>(&self, range: R) -> Iter<'_, T> {
        from_mirror(IterFields(items(self)[positions(&range, self.len())].iter()))
    }

    fn range_mut<R: RangeBounds<usize>>(&mut self, range: R) -> IterMut<'_, T> {
        from_mirror(IterMutFields(items(self)[positions(&range, self.len())].iter_mut()))
    }

    fn contains(&self, item: &T) -> bool
    where
        T: PartialEq,
    {
        items(self).contains(item)
    }

    fn binary_search(&self, item: &T) -> Result<usize, usize>
    where
        T: Ord,
    {
        items(self).binary_search(item)
    }

    fn binary_search_by<'a, F>(&'a self, compare: F) -> Result<usize, usize>
    where
        F: FnMut(&'a T) -> Ordering,
        T: 'a,
    {
        items(self).binary_search_by(compare)
    }

    fn binary_search_by_key<'a, B: Ord, F>(&'a self, wanted: &B, key: F) -> Result<usize, usize>
    where
        F: FnMut(&'a T) -> B,
        T: 'a,
    {
        items(self).binary_search_by_key(wanted, key)
    }

    fn partition_point<P: FnMut(&T) -> bool>(&self, test: P) -> usize {
        items(self).partition_point(test)
    }
}

#[library]
impl<T> Index<usize> for VecDeque<T> {
    fn index(&self, index: usize) -> &T {
        self.get(index).expect("Out of bounds access")
    }
}

#[library]
impl<T> IndexMut<usize> for VecDeque<T> {
    fn index_mut(&mut self, index: usize) -> &mut T {
        self.get_mut(index).expect("Out of bounds access")
    }
}

#[library]
impl<T> Default for VecDeque<T> {
    fn default() -> Self {
        Self::new()
    }
}

#[library]
impl<T: Clone> Clone for VecDeque<T> {
    fn clone(&self) -> Self {
        self.iter().cloned().collect()
    }
}

#[library]
impl<T> From<Vec<T>> for VecDeque<T> {
    fn from(items: Vec<T>) -> Self {
        from_mirror(Queue { items, head: 0 })
    }
}

#[library]
impl<T, const N: usize> From<[T; N]> for VecDeque<T> {
    fn from(items: [T; N]) -> Self {
        FromIterator::from_iter(items)
    }
}

#[library]
impl<T> From<VecDeque<T>> for Vec<T> {
    fn from(deque: VecDeque<T>) -> Self {
        let mut queue = into_mirror(deque);
        let start = queue.head.wrapping_neg();
        queue.slide(0, start, queue.len());
        queue.reframe(start, queue.len());
        let items = read(&queue.items);
        forget(queue);
        items
    }
}

#[library]
impl<T> FromIterator<T> for VecDeque<T> {
    fn from_iter<I: IntoIterator<Item = T>>(items: I) -> Self {
        from_mirror(Queue::<T> { items: items.into_iter().collect(), head: 0 })
    }
}

#[library]
impl<T> Extend<T> for VecDeque<T> {
    fn extend<I: IntoIterator<Item = T>>(&mut self, items: I) {
        let (queue, items) = (mirror(self), items.into_iter());
        queue.make_room(items.size_hint().0, false);
        items.for_each(|item| queue.push(item));
    }
}

#[library]
impl<'a, T: Copy> Extend<&'a T> for VecDeque<T> {
    fn extend<I: IntoIterator<Item = &'a T>>(&mut self, items: I) {
        <Self as Extend<T>>::extend(self, items.into_iter().copied());
    }
}

#[library]
impl<T> IntoIterator for VecDeque<T> {
    fn into_iter(self) -> IntoIter<T> {
        from_mirror(IntoIterFields(into_mirror(self)))
    }
}

borrowed_iteration! {
    [T] &'a VecDeque<T>: iter;
    [T] &'a mut VecDeque<T>: iter_mut;
}

as_sequence!(VecDeque<T>: T);

macro_rules! equal_to {
    ($([$($generics:tt)*] $other:ty;)*) => {$(
        #[library]
        impl<T: PartialEq<U>, U, $($generics)*> PartialEq<$other> for VecDeque<T> {
            fn eq(&self, other: &$other) -> bool {
                let other: &[U] = &other[..];
                *items(self) == *other
            }
        }
    )*};
}

equal_to!([] Vec<U>; [] &[U]; [const N: usize] [U; N]; [const N: usize] &[U; N];);

iterators! {
    Iter<'a, T> = IterFields(core::slice::Iter<'a, T>) [indexed indexed_back exact clone] it => it;
    IterMut<'a, T> = IterMutFields(core::slice::IterMut<'a, T>) [indexed indexed_back exact] it => it;
    IntoIter<T> = IntoIterFields(Queue<T>) [indexed indexed_back exact] it => it;
    Drain<'a, T> = DrainFields(Draining<'a, T>) [forwards backwards exact] it => it;
}
