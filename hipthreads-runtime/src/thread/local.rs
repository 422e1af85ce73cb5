//! Values of which each thread has its own.

use std::cell::Cell;
use std::fmt::{self, Debug, Formatter};
use std::marker::PhantomData;

use hipthreads_core::library::builtin;
use hipthreads_macros::{device, library};

/// Declares values of which each device thread, fiber and host thread has its own.
///
/// It is used like `std`'s. A value is made when its thread first uses it, and is dropped when the
/// thread ends. On the device it lies in the frames of only those threads whose code can reach it.
///
/// ```
/// use std::cell::Cell;
/// use hipthreads::prelude::*;
///
/// hipthreads::thread_local!(static CALLS: Cell<u32> = Cell::new(0));
///
/// #[device_thread]
/// fn next() -> u32 {
///     CALLS.set(CALLS.get() + 1);
///     CALLS.get()
/// }
///
/// assert_eq!((next(), next(), next::task().run()?), (1, 2, 1));
/// # Ok::<(), hipthreads::Error>(())
/// ```
#[macro_export]
macro_rules! thread_local {
    () => {};
    ($(#[$meta:meta])* $vis:vis static $name:ident: $ty:ty = const $initial:block $(; $($rest:tt)*)?) => {
        $crate::thread_local!($(#[$meta])* $vis static $name: $ty = (const $initial) $(; $($rest)*)?);
    };
    ($(#[$meta:meta])* $vis:vis static $name:ident: $ty:ty = $initial:expr $(; $($rest:tt)*)?) => {
        #[doc(hidden)]
        #[allow(non_camel_case_types, clippy::upper_case_acronyms)]
        #[derive($crate::DeviceType)]
        $vis struct $name {}

        $(#[$meta])*
        $vis const $name: $crate::LocalKey<$name, $ty> = $crate::LocalKey::__NEW;

        #[$crate::device]
        #[allow(unused_parens)]
        impl $crate::__private::Initialiser<$ty> for $name {
            fn initial() -> $ty {
                $initial
            }
        }

        impl $crate::__private::Key<$ty> for $name {
            fn on_host() -> &'static ::std::thread::LocalKey<$ty> {
                ::std::thread_local!(static VALUE: $ty = <$name as $crate::__private::Initialiser<$ty>>::initial());
                &VALUE
            }
        }

        $($crate::thread_local!($($rest)*);)?
    };
}

/// Makes a thread's value.
#[device]
pub trait Initialiser<T> {
    /// The expression after the `=`.
    fn initial() -> T;
}

/// One `static` of a [`thread_local!`].
pub trait Key<T>: Initialiser<T> {
    /// Where host threads keep theirs.
    fn on_host() -> &'static std::thread::LocalKey<T>;
}

/// One key's state in one thread. The translator sets the first two variants.
#[library(no_capture)]
enum Slot<K, T> {
    Unset,
    Destroyed,
    Set(T, PhantomData<K>),
}

/// What [`thread_local!`] declares. `K` tells it from every other.
#[library]
pub struct LocalKey<K, T>(PhantomData<fn() -> (K, T)>);

impl<K: Key<T>, T: 'static> LocalKey<K, T> {
    #[doc(hidden)]
    pub const __NEW: Self = Self(PhantomData);

    /// Calls `f` with this thread's value, which it makes first if need be.
    ///
    /// # Panics
    ///
    /// If the thread is ending and has dropped the value.
    pub fn with<R, F: FnOnce(&T) -> R>(&self, f: F) -> R {
        K::on_host().with(f)
    }
}

#[library]
impl<K: Key<T>, T: 'static> LocalKey<K, T> {
    pub fn with<R, F: FnOnce(&T) -> R>(&self, f: F) -> R {
        let slot = builtin::deref(builtin::thread_slot::<Slot<K, T>>());
        if matches!(slot, Slot::Unset) {
            // The initialiser may have used the key, and left a value.
            let value = K::initial();
            core::mem::replace(slot, Slot::Set(value, PhantomData));
        }
        match slot {
            Slot::Set(value, _) => f(value),
            _ => panic!("cannot access a Thread Local Storage value during or after destruction"),
        }
    }
}

#[library(both)]
impl<K: Key<Cell<T>>, T: 'static> LocalKey<K, Cell<T>> {
    /// A copy of this thread's value.
    pub fn get(&self) -> T
    where
        T: Copy,
    {
        self.with(|cell| cell.get())
    }

    /// Changes this thread's value.
    pub fn set(&self, value: T) {
        self.replace(value);
    }

    /// Changes this thread's value, and returns the old one.
    pub fn replace(&self, value: T) -> T {
        self.with(|cell| cell.replace(value))
    }

    /// Takes this thread's value, and leaves the default.
    pub fn take(&self) -> T
    where
        T: Default,
    {
        self.replace(T::default())
    }
}

impl<K, T> Debug for LocalKey<K, T> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.debug_struct("LocalKey").finish_non_exhaustive()
    }
}
