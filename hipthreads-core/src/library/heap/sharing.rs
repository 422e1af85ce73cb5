//! The methods of `Rc`, `Arc` and their weak pointers. The two differ only in their [`Count`].

use core::sync::atomic::AtomicUsize;
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::rc::{self, Rc};
use std::sync::{self, Arc};

use hipthreads_macros::library;

use super::counted::{allocate_counted, counts, has_value, release_arc, release_rc};
use super::raw::{dangling, free};
use super::vector::{move_down, place, set_length};
use crate::bridge::DeviceType;
use crate::library::builtin::{
    self, cast, catch_unwind, read, resume_unwind, size_of_value, slice_from_parts, transmute,
    with_address, wrapping_add, wrapping_mul, write,
};

/// The weak count while `get_mut` looks at the strong one, so that no weak pointer is made meanwhile.
const LOCKED: usize = usize::MAX;

/// A number of pointers. No program lives to see one overflow.
#[library]
trait Count: DeviceType {
    fn current(&self) -> usize;
    fn set_to(&mut self, count: usize);
    fn count_up(&mut self);
    fn change(&mut self, from: usize, to: usize) -> bool;
}

#[library]
impl Count for usize {
    fn current(&self) -> usize {
        *self
    }

    fn set_to(&mut self, count: usize) {
        *self = count;
    }

    fn count_up(&mut self) {
        *self = wrapping_add(*self, 1);
    }

    fn change(&mut self, from: usize, to: usize) -> bool {
        let is_expected = *self == from;
        if is_expected {
            *self = to;
        }
        is_expected
    }
}

/// Whoever gives up a pointer releases, so whoever finds that theirs is the only one must acquire.
#[library]
impl Count for AtomicUsize {
    fn current(&self) -> usize {
        self.load(Acquire)
    }

    fn set_to(&mut self, count: usize) {
        self.store(count, Release);
    }

    fn count_up(&mut self) {
        self.fetch_add(1, Relaxed);
    }

    fn change(&mut self, from: usize, to: usize) -> bool {
        self.compare_exchange(from, to, Acquire, Relaxed).is_ok()
    }
}

/// Where a strong or weak pointer points, which is its first word.
#[library]
fn address<P>(pointer: &P) -> *mut u8 {
    read(cast::<&P, *const *mut u8>(pointer))
}

/// Another pointer of either kind to the same value, which the caller has counted.
#[library]
fn alias<P, Q>(pointer: &P) -> Q {
    transmute(read(pointer))
}

/// Takes a value that has no strong pointer left, and gives up the weak count that those held.
#[library]
fn take_value<T, W>(weak: W) -> T {
    read(cast::<*mut u8, *const T>(address(&weak)))
}

/// Moves items to where they have one strong pointer.
#[library]
fn counted_slice<'a, T>(mut items: Vec<T>) -> &'a mut [T] {
    let count = items.len();
    let first: *mut T = cast(allocate_counted(wrapping_mul(count, builtin::size_of::<T>())));
    move_down(place(&items, 0), first, count);
    set_length(&mut items, 0);
    slice_from_parts(first, count)
}

macro_rules! shared {
    ($($strong:ident $module:ident $count:ident $release:ident $methods:ident $weak_methods:ident;)*) => {$(
        #[library(extension = $methods)]
        impl<T: ?Sized> $strong<T> {
            fn new_cyclic<F: FnOnce(&$module::Weak<T>) -> T>(make: F) -> Self
            where
                T: Sized,
            {
                let value = allocate_counted(builtin::size_of::<T>());
                counts::<usize>(value).strong = 0;
                // It frees the memory if `make` panics. Otherwise its count is that of the strong ones.
                let weak: $module::Weak<T> = transmute(value);
                write(cast::<*mut u8, *mut T>(value), make(&weak));
                counts::<$count>(value).strong.set_to(1);
                transmute(weak)
            }

            fn strong_count(this: &Self) -> usize {
                counts::<$count>(address(this)).strong.current()
            }

            fn weak_count(this: &Self) -> usize {
                match counts::<$count>(address(this)).weak.current() {
                    LOCKED => 0,
                    count => count - 1,
                }
            }

            fn ptr_eq(this: &Self, other: &Self) -> bool {
                address(this) as usize == address(other) as usize
            }

            fn downgrade(this: &Self) -> $module::Weak<T> {
                let weak = &mut counts::<$count>(address(this)).weak;
                loop {
                    let count = weak.current();
                    if count != LOCKED && weak.change(count, wrapping_add(count, 1)) {
                        return alias(this);
                    }
                }
            }

            fn get_mut(this: &mut Self) -> Option<&mut T> {
                let counts = counts::<$count>(address(this));
                if !counts.weak.change(1, LOCKED) {
                    return None;
                }
                let is_alone = counts.strong.current() == 1;
                counts.weak.set_to(1);
                is_alone.then_some(alias(this))
            }

            fn make_mut(this: &mut Self) -> &mut T
            where
                T: Sized + Clone,
            {
                let counts = counts::<$count>(address(this));
                if !counts.strong.change(1, 0) {
                    *this = $strong::new(T::clone(&**this));
                } else if counts.weak.current() == 1 {
                    counts.strong.set_to(1);
                } else {
                    // The value moves away from its weak pointers.
                    let fresh = catch_unwind(|| allocate_counted(builtin::size_of::<T>()));
                    let fresh: *mut T = cast(fresh.unwrap_or_else(|code| {
                        counts.strong.set_to(1);
                        resume_unwind(code)
                    }));
                    write(fresh, take_value::<T, $module::Weak<T>>(alias(this)));
                    write(this, transmute(fresh));
                }
                alias(this)
            }

            fn try_unwrap(this: Self) -> Result<T, Self>
            where
                T: Sized,
            {
                let is_alone = counts::<$count>(address(&this)).strong.change(1, 0);
                if is_alone { Ok(take_value::<T, $module::Weak<T>>(transmute(this))) } else { Err(this) }
            }

            fn into_inner(this: Self) -> Option<T>
            where
                T: Sized,
            {
                let value: *mut u8 = transmute(this);
                $release(value).then(|| take_value::<T, $module::Weak<T>>(transmute(value)))
            }

            fn unwrap_or_clone(this: Self) -> T
            where
                T: Sized + Clone,
            {
                Self::try_unwrap(this).unwrap_or_else(|shared| T::clone(&*shared))
            }
        }

        #[library]
        impl<T: ?Sized> Clone for $strong<T> {
            fn clone(&self) -> Self {
                counts::<$count>(address(self)).strong.count_up();
                alias(self)
            }
        }

        conversions! {
            [T] Vec<T> => $strong<[T]>: |items| transmute(counted_slice(items));
            [T: ?Sized] Box<T> => $strong<T>: |boxed| {
                let (old, bytes) = (address(&boxed), size_of_value(&*boxed));
                let value = allocate_counted(bytes);
                move_down(old, value, bytes);
                let moved: &mut T = with_address(Box::leak(boxed), value);
                free(old, bytes);
                transmute(moved)
            };
        }

        #[library(extension = $weak_methods)]
        impl<T: ?Sized> $module::Weak<T> {
            fn new() -> Self
            where
                T: Sized,
            {
                transmute(dangling())
            }

            fn upgrade(&self) -> Option<$strong<T>> {
                loop {
                    let count = Some(self.strong_count()).filter(|count| *count > 0)?;
                    if counts::<$count>(address(self)).strong.change(count, wrapping_add(count, 1)) {
                        return Some(alias(self));
                    }
                }
            }

            fn strong_count(&self) -> usize {
                let value = address(self);
                if has_value(value) { counts::<$count>(value).strong.current() } else { 0 }
            }

            fn weak_count(&self) -> usize {
                let value = address(self);
                let count = if has_value(value) { counts::<$count>(value).weak.current() } else { 0 };
                if self.strong_count() > 0 { count - 1 } else { 0 }
            }

            fn ptr_eq(&self, other: &Self) -> bool {
                address(self) as usize == address(other) as usize
            }
        }

        #[library]
        impl<T: ?Sized> Clone for $module::Weak<T> {
            fn clone(&self) -> Self {
                if has_value(address(self)) {
                    counts::<$count>(address(self)).weak.count_up();
                }
                alias(self)
            }
        }

        #[library]
        impl<T> Default for $module::Weak<T> {
            fn default() -> Self {
                Self::new()
            }
        }
    )*};
}

shared! {
    Rc rc usize release_rc RcMethods RcWeakMethods;
    Arc sync AtomicUsize release_arc ArcMethods ArcWeakMethods;
}
