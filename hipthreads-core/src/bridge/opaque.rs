//! The `pub` types of a `#[device(rustc)]` module. Device code knows only their size, as rustc lays them out.
//!
//! So it cannot use their fields or variants. A shadow calls `look_inside` on the slot of each type that it does that
//! with. The inherent method, whose bound no type meets, applies only to these.

use std::any::TypeId;
use std::ops::Deref;

use hipthreads_describe::describe::{Behaviour, Describer};
use hipthreads_describe::types::{Layout, MOST_ALIGNED, Scalar, Type, TypeRef};

use super::codec::{Decoder, Encoder};
use super::shadow::Slot;
use super::uninstantiated::Primitive;

/// Such a type, behind any number of [pointers](Pointer).
pub trait Compiled {
    /// That type.
    type Itself;
}

/// Such a type that is an enum.
pub trait Enum {}

/// A type of the library that has `Deref`, and so no field that a user can name.
pub trait Pointer {}

impl<P: Pointer + Deref<Target: Compiled> + ?Sized> Compiled for P {
    type Itself = <P::Target as Compiled>::Itself;
}

/// No type implements it.
#[diagnostic::on_unimplemented(
    message = "only its `#[device(rustc)]` module can use the fields and variants of `{Self}`",
    label = "device code cannot look inside this type",
    note = "give the module a function or a method for this"
)]
pub trait KnownToDeviceCode {}

impl<T: Compiled + ?Sized> Slot<T> {
    /// Reports the error.
    pub fn look_inside(self)
    where
        T::Itself: KnownToDeviceCode,
    {
    }
}

impl<T: Enum, F> Slot<(T, F)> {
    /// The same for a constant.
    pub fn names_variant(self)
    where
        T: KnownToDeviceCode,
    {
    }
}

impl<T: Primitive> Slot<T> {
    /// Passes a cast's operand that is a number, or whose type is still unknown.
    pub fn unless_primitive(self) -> Slot<()> {
        Slot::NEW
    }
}

/// That on the device.
pub const fn layout<T>() -> Layout {
    if size_of::<T>() == 0 {
        Layout::EMPTY
    } else {
        Layout { size: size_of::<T>(), align: align_of::<T>() }
    }
}

/// Describes it as words.
pub fn describe<T>(
    describer: &mut Describer,
    id: TypeId,
    name: &str,
    behaviour: Behaviour,
) -> TypeRef {
    const {
        assert!(
            align_of::<T>() <= MOST_ALIGNED,
            "device code cannot hold a value that is aligned to over 16 bytes; put it in a `Box` in the module"
        )
    };
    let words = |describer: &mut Describer| {
        let scalars = [Scalar::U8, Scalar::U16, Scalar::U32, Scalar::U64, Scalar::U128];
        let word = describer.scalar(scalars[align_of::<T>().ilog2() as usize]);
        describer.structural(Type::Array(word, (size_of::<T>() / align_of::<T>()) as u64))
    };
    describer.record(id, name, Behaviour { is_compiled: true, ..behaviour }, &[("", words)])
}

fn require_plain<T>(is_plain: bool) {
    assert!(
        is_plain,
        "a `{}` is not `Pod`, so it stays on the side that made it",
        std::any::type_name::<T>()
    );
}

/// Writes a value's bytes.
///
/// # Safety
///
/// `is_plain` may be true only for a type that is `bytemuck::Pod`.
pub unsafe fn encode<T>(value: &T, encoder: &mut Encoder<'_>, at: usize, is_plain: bool) {
    require_plain::<T>(is_plain);
    // SAFETY: such a type has no padding.
    encoder.put(at, unsafe {
        std::slice::from_raw_parts(std::ptr::from_ref(value).cast(), size_of::<T>())
    });
}

/// Reads them.
///
/// # Safety
///
/// As for [`encode`].
pub unsafe fn decode<T>(decoder: &Decoder<'_>, at: usize, is_plain: bool) -> T {
    require_plain::<T>(is_plain);
    // SAFETY: any bytes are a value of such a type.
    unsafe { decoder.bytes(at, size_of::<T>()).as_ptr().cast::<T>().read_unaligned() }
}

/// Whether the device's copy of a type is like the host's. `shapes` has a number and a shape for each, or nothing if
/// there is no such copy.
pub const fn agrees<T>(mut shapes: &[u64], number: u64, has_destructor: bool) -> bool {
    while let [found, shape, rest @ ..] = shapes {
        if *found == number {
            return *shape
                == (size_of::<T>() as u64) << 8
                    | (align_of::<T>().ilog2() as u64) << 1
                    | has_destructor as u64;
        }
        shapes = rest;
    }
    true
}
