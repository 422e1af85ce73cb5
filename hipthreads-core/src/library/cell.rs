//! `Cell`.

use core::cell::Cell;
use core::cmp::Ordering;

use hipthreads_macros::library;

use super::builtin::{from_mirror, into_mirror, mirror, transmute};
use crate::bridge::DeviceType;

#[library(interior_mutability, no_capture)]
pub struct Mutable<T> {
    value: T,
}

crate::__mirror!(
    [<T: DeviceType>] Cell<T> => Mutable<T> [],
    // SAFETY: the copy is only encoded, and is never dropped.
    |cell| Mutable { value: unsafe { cell.as_ptr().read() } },
    |mirror| Cell::new(mirror.value)
);

#[library(extension = CellMethods)]
impl<T> Cell<T> {
    fn new(value: T) -> Cell<T> {
        from_mirror(Mutable { value })
    }

    fn from_mut(place: &mut T) -> &Cell<T> {
        transmute(place)
    }

    fn get(&self) -> T
    where
        T: Copy,
    {
        mirror(self).value
    }

    fn get_mut(&mut self) -> &mut T {
        &mut mirror(self).value
    }

    fn set(&self, value: T) {
        self.replace(value);
    }

    fn replace(&self, value: T) -> T {
        core::mem::replace(&mut mirror(self).value, value)
    }

    fn take(&self) -> T
    where
        T: Default,
    {
        self.replace(T::default())
    }

    fn swap(&self, other: &Cell<T>) {
        core::mem::swap(&mut mirror(self).value, &mut mirror(other).value);
    }

    fn update(&self, change: impl FnOnce(T) -> T)
    where
        T: Copy,
    {
        self.set(change(self.get()));
    }

    fn into_inner(self) -> T {
        into_mirror(self).value
    }
}

#[library]
impl<T: Copy> Clone for Cell<T> {
    fn clone(&self) -> Self {
        Cell::new(self.get())
    }
}

#[library]
impl<T: Default> Default for Cell<T> {
    fn default() -> Self {
        Cell::new(T::default())
    }
}

#[library]
impl<T> From<T> for Cell<T> {
    fn from(value: T) -> Self {
        Cell::new(value)
    }
}

#[library]
impl<T: Copy + PartialEq> PartialEq for Cell<T> {
    fn eq(&self, other: &Self) -> bool {
        self.get() == other.get()
    }
}

#[library]
impl<T: Copy + PartialOrd> PartialOrd for Cell<T> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        PartialOrd::partial_cmp(&self.get(), &other.get())
    }
}

#[library]
impl<T: Copy + Ord> Ord for Cell<T> {
    fn cmp(&self, other: &Self) -> Ordering {
        Ord::cmp(&self.get(), &other.get())
    }
}
