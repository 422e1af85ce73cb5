//! One value in device memory, and the view of it.

use std::fmt;
use std::marker::PhantomData;
use std::mem::ManuallyDrop;
use std::ops::Deref;

use hipthreads_abi::error::Result;
use hipthreads_core::bridge::{Capture, DeviceType, only_shown};
use hipthreads_core::library::builtin;
use hipthreads_macros::library;

use super::address::Address;
use super::heap;
use super::host_access;
use super::storage::Storage;

/// One value in device memory, such as a lock or an atomic. Both the host and a thread can make one.
///
/// Threads reach the value through a [`Ref`], which borrows the box.
///
/// ```
/// let answer = hipthreads::DeviceBox::new(42)?;
/// assert_eq!(answer.into_inner()?, 42);
/// # Ok::<(), hipthreads::Error>(())
/// ```
#[library(no_capture)]
pub struct DeviceBox<T> {
    data: *const T,
    /// The address of the host's `Box<Storage<T>>`. 0 in a box that a thread made, which the
    /// host sees only in a message.
    storage: usize,
    owned: PhantomData<T>,
}

// SAFETY: it owns its value, as a `Box` does.
unsafe impl<T: Send> Send for DeviceBox<T> {}
// SAFETY: as above.
unsafe impl<T: Sync> Sync for DeviceBox<T> {}

impl<T: Capture> DeviceBox<T> {
    /// Moves `value` to the current device.
    pub fn new(value: T) -> Result<Self> {
        let mut storage = Box::new(Storage::uninitialised(1)?);
        storage.append(std::slice::from_ref(&value))?;
        std::mem::forget(value);
        let data = storage.data();
        Ok(Self { data, storage: Box::into_raw(storage) as usize, owned: PhantomData })
    }

    /// Moves the value back out.
    pub fn into_inner(self) -> Result<T> {
        if self.storage == 0 {
            return Err(only_shown("box"));
        }
        let storage = ManuallyDrop::new(self).storage as *mut Storage<T>;
        // SAFETY: `new` made the storage, and the box is not dropped.
        unsafe { Box::from_raw(storage) }.into_only()
    }

    /// Gives up the memory for good, in return for a view that [`spawn`](crate::spawn) accepts.
    pub fn leak<'a>(self) -> Ref<'a, T>
    where
        T: Sync,
    {
        Ref { data: Address::of(ManuallyDrop::new(self).data), borrow: PhantomData }
    }
}

#[library]
impl<T: Capture> DeviceBox<T> {
    pub fn new(value: T) -> Result<Self> {
        let data = heap::allocate::<T>()?;
        builtin::write(data, value);
        Ok(DeviceBox { data, storage: 0, owned: PhantomData })
    }

    pub fn into_inner(self) -> Result<T> {
        let value = builtin::read(self.data);
        heap::free(self.data);
        builtin::forget(self);
        Ok(value)
    }

    pub fn leak<'a>(self) -> Ref<'a, T>
    where
        T: Sync,
    {
        let data = self.data;
        builtin::forget(self);
        Ref { data: builtin::transmute(data), borrow: PhantomData }
    }
}

#[library]
impl<T: Capture + Sync> DeviceBox<T> {
    /// A view for any number of threads.
    #[host]
    pub fn share(&self) -> Ref<'_, T> {
        Ref { data: Address::of(self.data), borrow: PhantomData }
    }

    pub fn share(&self) -> Ref<'_, T> {
        Ref { data: builtin::transmute(self.data), borrow: PhantomData }
    }
}

impl<T> Drop for DeviceBox<T> {
    fn drop(&mut self) {
        if self.storage != 0 {
            // SAFETY: `new` made the storage, and `into_inner` has not taken it.
            drop(unsafe { Box::from_raw(self.storage as *mut Storage<T>) });
        }
    }
}

#[library]
impl<T> Drop for DeviceBox<T> {
    fn drop(&mut self) {
        let data = self.data;
        if builtin::needs_drop::<T>() {
            builtin::assume_needs_drop::<T>();
            let dropped = builtin::catch_unwind(|| builtin::drop_in_place(builtin::deref(data)));
            if let Err(panic) = dropped {
                heap::free(data);
                builtin::resume_unwind(panic);
            }
        }
        heap::free(data);
    }
}

impl<T> fmt::Debug for DeviceBox<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("DeviceBox").finish_non_exhaustive()
    }
}

/// A view of one value for any number of threads, as `&T` is: that of a [`DeviceBox`], or one that a
/// thread [lends](Ref::new).
///
/// On the device it derefs to `T`. On the host, dereferencing it panics.
#[library(no_capture)]
pub struct Ref<'a, T: ?Sized + 'a> {
    pub(crate) data: Address<T>,
    pub(super) borrow: PhantomData<&'a T>,
}

// SAFETY: it stands for `&T`.
unsafe impl<T: Sync + ?Sized> Send for Ref<'_, T> {}
// SAFETY: as above.
unsafe impl<T: Sync + ?Sized> Sync for Ref<'_, T> {}
// SAFETY: it is a device address, which means the same to every thread. The bound is `Slice`'s.
unsafe impl<T: DeviceType + Sync + ?Sized> Capture for Ref<'_, T> {}

impl<T: ?Sized> Copy for Ref<'_, T> {}

#[library(both)]
impl<T: ?Sized> Clone for Ref<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T: ?Sized> Deref for Ref<'_, T> {
    type Target = T;

    #[track_caller]
    fn deref(&self) -> &T {
        host_access("Ref")
    }
}

#[library]
impl<'a, T: ?Sized> Deref for Ref<'a, T> {
    fn deref(&self) -> &T {
        builtin::transmute(self.data)
    }
}

impl<T: ?Sized> fmt::Debug for Ref<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Ref").finish_non_exhaustive()
    }
}
