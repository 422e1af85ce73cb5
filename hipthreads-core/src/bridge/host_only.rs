//! A field that the device does not have.

use hipthreads_describe::describe::Describer;
use hipthreads_describe::types::{Layout, TypeRef};

use super::DeviceType;
use super::codec::{Decoder, Encoder};

/// Holds a `T` in a value that the host made, and nothing in one that came from the device.
pub struct HostOnly<T>(pub Option<T>);

impl<T> HostOnly<T> {
    /// What device code writes for the field.
    pub const ABSENT: Self = Self(None);
}

// SAFETY: on the device it is `()`.
unsafe impl<T> DeviceType for HostOnly<T> {
    const __LAYOUT: Layout = Layout::EMPTY;
    const __PLAIN: bool = false;

    fn __describe(describer: &mut Describer) -> TypeRef {
        describer.tuple(&[])
    }

    fn __encode(&self, _: &mut Encoder<'_>, _: usize) {}

    unsafe fn __decode(_: &mut Decoder<'_>, _: usize) -> Self {
        Self::ABSENT
    }

    crate::__sized_referent!();
}
