//! `clone` on a type parameter that has only a `Copy` bound.
//!
//! Such a bound cannot ask for the device's `Clone`, which most `Copy` types lack and never need. So
//! the translator looks for it in each instance.

use hipthreads_describe::describe::Cloning;

use super::probe::Probe;
use crate::bridge::DeviceType;
use crate::bridge::same_receiver::OfCore;
use crate::bridge::shadow::{Describe, Twin, any, callee_of};
use crate::library::builtin::clone_of_copy;
use crate::library::counterparts::DeviceClone;

/// The origin of the twin that a `Copy` bound gives.
pub struct OfCopy;

/// Added to each `Copy` bound. It is never in scope, so only a type parameter has its method.
pub trait CopyBound {
    /// The twin of `clone`.
    #[expect(non_snake_case, reason = "no user's method has such a name")]
    fn clone__with_device_attribute(&self) -> Twin<impl Describe, Self, &Self, OfCopy>
    where
        Self: Copy + DeviceType,
    {
        clone_of_copy::on_device(self).of_receiver().moved()
    }
}

impl<T: ?Sized> CopyBound for T {}

impl<'a, C, T: DeviceClone> Twin<C, T, &'a T, OfCopy> {
    /// The type's own twin, as another bound gives that.
    pub fn or_own_clone(self) -> Twin<impl Describe, T, &'a T, OfCore<T>> {
        any::<&'a T>().clone__implementation().moved()
    }
}

/// Gives way to the inherent method where that applies.
pub trait KeepsClone: Sized {
    /// The same twin.
    fn or_own_clone(self) -> Self {
        self
    }
}

impl<T> KeepsClone for T {}

/// `#[device]` implements it beside `#[derive(Clone)]`.
pub trait DerivesClone {
    /// What that does.
    const CLONING: Cloning;
}

impl<T: DerivesClone> Probe<T> {
    /// What its `clone` does, if that is derived.
    pub const DERIVED_CLONE: Option<Cloning> = Some(T::CLONING);
}

impl<T: Copy + DeviceClone> Probe<T> {
    /// What it does otherwise.
    pub fn written_clone() -> Cloning {
        Cloning::Written(callee_of(|| T::clone__implementation(any())))
    }
}
