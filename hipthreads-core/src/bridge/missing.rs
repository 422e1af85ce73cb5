//! The errors for a method that has no twin.

use std::marker::PhantomData;

use hipthreads_describe::describe::Source;

use super::DeviceType;
use super::lookup::{Beside, Takes};
use super::shadow::{Slot, Twin};

/// No type implements it. A trait that needs it has the name of every twin that a shadow calls, so
/// rustc gives this error if there is no other.
#[diagnostic::on_unimplemented(
    message = "this method of `{Self}` is not available in device code",
    label = "not a device method",
    note = "if you wrote the method, put `#[device]` on its `impl`, and on its trait if it has one",
    note = "if it is another crate's, call it from a `#[device(rustc)]` module: see `docs/modules.md`",
    note = "`docs/library.md` lists what the device has of `std`, and `hipthreads::sync` has its locks"
)]
pub trait HasItOnDevice {}

/// Stands for a constructor of `T`, a type of `std` that the device lacks.
pub struct Unavailable<T>(PhantomData<T>);

impl<T, A> Takes<A> for Unavailable<T> {
    type Output = Twin<fn() -> Source, Self>;
    type Returning<R> = Self;
}

/// Reports such a type.
pub trait Rejects<T>: Sized {
    /// Gives an unknown type, about which rustc reports nothing more.
    fn function<Unknown>(self) -> Slot<Unknown>
    where
        T: DeviceType,
    {
        Slot::NEW
    }
}

impl<T, F, A, R> Rejects<T> for Beside<F, Unavailable<T>, A, Unavailable<T>, R> {}

/// rustc ignores the error of [`HasItOnDevice`] while a type's arguments are unknown, as they are
/// in `OnceCell::new()`. The usual such types get that of `DeviceType`.
#[expect(missing_docs, non_upper_case_globals, reason = "they take the place of twins")]
pub trait HostConstructors: Sized {
    const new__with_device_attribute: Unavailable<Self> = Unavailable(PhantomData);
    const with_capacity__with_device_attribute: Unavailable<Self> = Unavailable(PhantomData);
}

macro_rules! host_types {
    ($($($module:ident)::+ <$($parameter:ident),*>)*) => {
        $(impl<$($parameter),*> HostConstructors for std::$($module)::+<$($parameter),*> {})*
    };
}

host_types! {
    cell::OnceCell<T> collections::LinkedList<T> sync::Mutex<T> sync::RwLock<T> sync::OnceLock<T>
}

/// Takes the place of a trait's own macro, for a trait without `#[device]`.
#[doc(hidden)]
#[macro_export]
macro_rules! __not_a_device_trait {
    ([$($error:tt)*] $($members:tt)*) => { $($error)* };
}
