//! Asks whether a type implements a trait, where the derive cannot see that.
//!
//! An inherent item applies only if its bounds hold. If not, the one in [`Lacking`] is found.

use std::marker::PhantomData;

use hipthreads_describe::Callee;
use hipthreads_describe::describe::Cloning;

use crate::bridge::shadow::{any, callee_of};
use crate::bridge::{Capture, DeviceType};
use crate::library::counterparts::{DeviceDeref, DeviceDerefMut, DeviceDrop};

/// Questions about `T`.
pub struct Probe<T>(PhantomData<T>);

#[expect(missing_docs, reason = "as in `Probe`")]
pub trait Lacking {
    const IS_COPY: bool = false;
    const CAPTURES_DESTRUCTOR: bool = false;
    const HOLDS_REFERENCE: bool = false;
    const HAS_DESTRUCTOR: bool = false;
    const DERIVED_CLONE: Option<Cloning> = None;

    fn written_clone() -> Cloning {
        Cloning::Unknown
    }

    fn destructor() -> Option<Callee> {
        None
    }

    fn deref_callee() -> Option<Callee> {
        None
    }

    fn deref_mut_callee() -> Option<Callee> {
        None
    }
}

impl<T> Lacking for Probe<T> {}

impl<T: Copy> Probe<T> {
    /// Whether it is `Copy`.
    pub const IS_COPY: bool = true;
}

impl<T: DeviceType> Probe<T> {
    /// Whether it has a reference among its own bytes.
    pub const HOLDS_REFERENCE: bool = T::__HOLDS_REFERENCE;
}

impl<T: Capture> Probe<T> {
    /// Whether it passes as a capture but has a destructor.
    pub const CAPTURES_DESTRUCTOR: bool = std::mem::needs_drop::<T>();
}

#[expect(drop_bounds, reason = "the question is whether the type itself implements `Drop`")]
impl<T: Drop> Probe<T> {
    /// Whether it has `Drop` itself.
    pub const HAS_DESTRUCTOR: bool = true;

    /// Its `Drop::drop`. One that is for the host only is an error, as it would silently not run.
    pub fn destructor() -> Option<Callee>
    where
        T: DeviceDrop,
    {
        Some(callee_of(|| T::drop__implementation(any())))
    }
}

impl<T: DeviceDeref> Probe<T> {
    /// Its `Deref::deref`.
    pub fn deref_callee() -> Option<Callee> {
        Some(callee_of(|| T::deref__implementation(any())))
    }
}

impl<T: std::ops::DerefMut + DeviceDeref> Probe<T> {
    /// Its `DerefMut::deref_mut`, which a type that has `Deref` on the device must have there too.
    pub fn deref_mut_callee() -> Option<Callee>
    where
        T: DeviceDerefMut,
    {
        Some(callee_of(|| T::deref_mut__implementation(any())))
    }
}
