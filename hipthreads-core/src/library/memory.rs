//! `ManuallyDrop`.

use core::mem::ManuallyDrop;
use core::ops::{Deref, DerefMut};

use hipthreads_macros::library;

use super::builtin::{from_mirror, into_mirror, mirror, transmute};
use crate::bridge::DeviceType;

#[library(forgets_fields, no_capture)]
pub struct Undropped<T> {
    value: T,
}

crate::__mirror!(
    [<T: DeviceType>] ManuallyDrop<T> => Undropped<T> [],
    // SAFETY: the copy is only encoded, and is never dropped.
    |real| Undropped { value: unsafe { core::ptr::read(&**real) } },
    |mirror| ManuallyDrop::new(mirror.value)
);

#[library(extension = ManuallyDropMethods)]
impl<T> ManuallyDrop<T> {
    fn new(value: T) -> ManuallyDrop<T> {
        from_mirror(Undropped { value })
    }

    fn into_inner(slot: ManuallyDrop<T>) -> T {
        transmute(into_mirror(slot))
    }
}

/// The translator looks for a type's `Deref` on its mirror.
#[library(both)]
impl<T> Deref for Undropped<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.value
    }
}

#[library(both)]
impl<T> DerefMut for Undropped<T> {
    fn deref_mut(&mut self) -> &mut T {
        &mut self.value
    }
}

#[library]
impl<T> Deref for ManuallyDrop<T> {
    fn deref(&self) -> &T {
        &mirror(self).value
    }
}

#[library]
impl<T> DerefMut for ManuallyDrop<T> {
    fn deref_mut(&mut self) -> &mut T {
        &mut mirror(self).value
    }
}

#[library]
impl<T: Clone> Clone for ManuallyDrop<T> {
    fn clone(&self) -> Self {
        ManuallyDrop::new(T::clone(&mirror(self).value))
    }
}

#[library]
impl<T: Default> Default for ManuallyDrop<T> {
    fn default() -> Self {
        ManuallyDrop::new(T::default())
    }
}

#[library]
impl<T: PartialEq> PartialEq for ManuallyDrop<T> {
    fn eq(&self, other: &Self) -> bool {
        mirror(self).value == mirror(other).value
    }
}
