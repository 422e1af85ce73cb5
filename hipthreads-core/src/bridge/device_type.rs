//! The traits of types that device code can use.

use std::marker::PhantomData;

use hipthreads_describe::describe::Describer;
use hipthreads_describe::types::{Layout, TypeRef};

use super::codec::{Decoder, Encoder};

/// A type that device code may use.
///
/// Numbers, `bool`, `char`, tuples, arrays, slices, references, `Option`, `Result`, `Box`, `Vec` and the other
/// collections, the views and the locks are. Use `#[derive(DeviceType)]` for your own structs and enums.
///
/// # Safety
///
/// The hidden items must describe the type truly. Only the derive can write them.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be used in device code",
    label = "not a device type",
    note = "put `#[derive(DeviceType)]` on a struct or enum of your own",
    note = "another crate's type can be a field of a `pub` type of a `#[device(rustc)]` module",
    note = "`hipthreads::sync` has the device's locks, and `hipthreads::thread_local!` its thread-local values",
    note = "a `dyn` needs `#[device]` on its trait, or `#[device(dyn)]` if a supertrait is declared later or in another crate",
    note = "a closure needs a type parameter with an `Fn` bound, and an associated type may need a `DeviceType` bound"
)]
pub unsafe trait DeviceType {
    /// On the device. For a slice, that of one element.
    #[doc(hidden)]
    const __LAYOUT: Layout = Layout::EMPTY;
    /// Whether the host's bytes are the device's.
    #[doc(hidden)]
    const __PLAIN: bool = false;
    /// Whether it holds a device address. Only a plain type has to say.
    #[doc(hidden)]
    const __HAS_ADDRESS: bool = false;
    /// Whether it has a reference among its own bytes.
    #[doc(hidden)]
    const __HOLDS_REFERENCE: bool = false;
    /// How the device can do its `{}`.
    #[doc(hidden)]
    const __PLAIN_TEXT: u32 = super::plain_text::NONE;
    /// Whether it is a user's type or a reference to one, for which a user can implement a trait.
    #[doc(hidden)]
    const __IS_USERS: bool = false;
    /// Whether it is known to have no variants to tell apart.
    #[doc(hidden)]
    const __IS_STRUCT: bool = false;
    /// Of a pointer to it.
    #[doc(hidden)]
    const __POINTER: Layout = Layout::POINTER;

    #[doc(hidden)]
    fn __describe(describer: &mut Describer) -> TypeRef;

    /// A type that holds code writes nothing, and the translator refuses a constant of it.
    #[doc(hidden)]
    fn __encode(&self, _encoder: &mut Encoder<'_>, _at: usize) {}

    /// How many times `__LAYOUT` it takes.
    #[doc(hidden)]
    fn __length(&self) -> usize {
        1
    }

    /// The bytes at `at` must be a value of this type, which nothing else will use as one.
    /// If it panics it drops no part of the value, because those of a message are only copies.
    #[doc(hidden)]
    unsafe fn __decode(_decoder: &mut Decoder<'_>, _at: usize) -> Self
    where
        Self: Sized,
    {
        stays_on_device::<Self>()
    }

    /// Decodes what the reference at `at` points to, into memory that the decoder owns.
    #[doc(hidden)]
    unsafe fn __decode_referent(_decoder: &mut Decoder<'_>, _at: usize) -> *mut Self {
        stays_on_device::<Self>()
    }

    /// Does what only a sized type can, for code that does not know whether this is one.
    #[doc(hidden)]
    fn __when_sized<W: WhenSized<Self>>(_work: W) -> W::Output {
        stays_on_device::<Self>()
    }
}

fn stays_on_device<T: ?Sized>() -> ! {
    panic!("a `{}` cannot leave the device", std::any::type_name::<T>())
}

/// Work for [`DeviceType::__when_sized`].
pub trait WhenSized<T: ?Sized> {
    /// What it gives.
    type Output;

    /// Does it.
    fn run(self) -> Self::Output
    where
        T: Sized;
}

/// A type that can cross to another thread as plain bytes: a thread's parameter or result, or what
/// a `Buffer` or a `DeviceBox` holds.
///
/// Plain data, views, atomics and locks are. References, pointers, the host's heap and guards are
/// not, at any depth. `#[derive(DeviceType)]` implements it for a type whose fields all are.
///
/// One that has a destructor is moved and dropped once.
///
/// # Safety
///
/// The value must stay valid when its bytes are moved to the device or the host.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot cross to or from a device thread",
    label = "not a capture",
    note = "a thread's parameters and result are copied as bytes, so they cannot point to host memory or code",
    note = "use `Slice<T>` or `SliceMut<T>` in place of `&[T]`, `Vec<T>` or `String`, and `Ref<T>` in place of `&T`, `Box<T>`, `Rc<T>` or `Arc<T>`",
    note = "or write `#[device_thread(owned)]` or `task!(owned, move || ..)`, whose thread can take and return heap values",
    note = "use an enum in place of `dyn` or a function pointer, and `task!` for a closure",
    note = "put `#[derive(DeviceType)]` on a struct or enum of your own, whose fields must all be captures",
    note = "another crate's type can be a field of a `bytemuck::Pod` struct in a `#[device(rustc)]` module, and `hipthreads::sync` has locks"
)]
pub unsafe trait Capture: DeviceType + Send {}

/// A type of `core` whose private fields the library declares again.
pub trait Mirrored {
    /// The declaration. On the device the two are one type.
    type Mirror: Mirror<Real = Self>;
}

/// The library's declaration of a type of `core`.
pub trait Mirror {
    /// The type of `core`.
    type Real;
}

/// The items that are the same for every sized type.
#[doc(hidden)]
#[macro_export]
macro_rules! __sized_referent {
    () => {
        unsafe fn __decode_referent(
            decoder: &mut $crate::__private::Decoder<'_>,
            _: usize,
        ) -> *mut Self {
            // SAFETY: the caller vouches for the bytes.
            unsafe { decoder.referents::<Self>(1).cast() }
        }

        fn __when_sized<__W: $crate::__private::WhenSized<Self>>(work: __W) -> __W::Output {
            work.run()
        }
    };
}

/// Describes a type of `core` as its mirror. Unless conversions are given, its values stay on the
/// device: it is in no constant and no message.
#[doc(hidden)]
#[macro_export]
macro_rules! __mirror {
    ([$($generics:tt)*] $real:ty => $mirror:ty [$($bounds:tt)*]) => {
        $crate::__mirror!(
            [$($generics)*] $real => $mirror [$($bounds)*],
            |_| panic!("this type exists only on the device"),
            |mirror| {
                let _undropped = ::core::mem::ManuallyDrop::new(mirror);
                panic!("this type exists only on the device")
            },
            crosses: false
        );
    };
    ([$($generics:tt)*] $real:ty => $mirror:ty [$($bounds:tt)*], $to_mirror:expr, $to_real:expr $(, crosses: $crosses:literal)? $(, plain_text: $text:expr)?) => {
        impl $($generics)* $crate::__private::Mirrored for $real $($bounds)* {
            type Mirror = $mirror;
        }

        impl $($generics)* $crate::__private::Mirror for $mirror $($bounds)* {
            type Real = $real;
        }

        // SAFETY: every item goes through the mirror.
        unsafe impl $($generics)* $crate::__private::DeviceType for $real $($bounds)* {
            const __LAYOUT: $crate::__private::Layout = <$mirror>::__LAYOUT;
            const __PLAIN: bool = false;
            const __HOLDS_REFERENCE: bool = <$mirror>::__HOLDS_REFERENCE;
            $(const __PLAIN_TEXT: u32 = $text;)?

            fn __describe(describer: &mut $crate::__private::Describer) -> $crate::__private::TypeRef {
                let ty = <$mirror>::__describe(describer);
                $(describer.set_crossing(ty, $crosses);)?
                ty
            }

            fn __encode(&self, encoder: &mut $crate::__private::Encoder<'_>, at: usize) {
                let convert: fn(&Self) -> $mirror = $to_mirror;
                <$mirror>::__encode(&::core::mem::ManuallyDrop::new(convert(self)), encoder, at);
            }

            unsafe fn __decode(decoder: &mut $crate::__private::Decoder<'_>, at: usize) -> Self {
                let convert: fn($mirror) -> Self = $to_real;
                // SAFETY: on the device the two types are one.
                convert(unsafe { <$mirror>::__decode(decoder, at) })
            }

            $crate::__sized_referent!();
        }
    };
}

/// Stands in for the `DeviceType` that a closure's type cannot implement.
pub struct Opaque<F: ?Sized>(PhantomData<F>);

#[expect(missing_docs, reason = "as in `DeviceType`")]
impl<F: ?Sized> Opaque<F> {
    pub const __LAYOUT: Layout = Layout::EMPTY;
    pub const __PLAIN: bool = false;
    pub const __HAS_ADDRESS: bool = false;
    pub const __HOLDS_REFERENCE: bool = false;

    pub fn __describe(describer: &mut Describer) -> TypeRef {
        describer.callable([typeid::of::<F>(), typeid::of::<&F>(), typeid::of::<&mut F>()])
    }

    pub fn __encode(_: &F, _: &mut Encoder<'_>, _: usize) {
        panic!("a constant in device code cannot hold a function")
    }

    pub fn __decode(_: &mut Decoder<'_>, _: usize) -> F
    where
        F: Sized,
    {
        panic!("a value that holds a closure cannot leave the device")
    }
}

/// Whether `T`, whose fields are at these offsets, is laid out as the device lays out those fields.
pub const fn has_layout<T: DeviceType>(fields: &[Layout], offsets: &[usize]) -> bool {
    let mut index = 0;
    while index < fields.len() {
        if fields[index].size > 0 && Layout::offset(fields, index) != offsets[index] {
            return false;
        }
        index += 1;
    }
    T::__LAYOUT.size == size_of::<T>()
}

/// Each variant's discriminant, from those that are written. Nothing if none is.
pub fn discriminants(written: &[Option<i128>]) -> Vec<i128> {
    if written.iter().all(Option::is_none) {
        return Vec::new();
    }
    let next = |previous: &mut i128, written: &Option<i128>| {
        *previous = written.unwrap_or(previous.wrapping_add(1));
        Some(*previous)
    };
    written.iter().scan(-1, next).collect()
}

/// The module so many levels below the crate of `module`, on the way to that.
pub fn descendant(module: &'static str, levels: usize) -> &'static str {
    module.match_indices("::").nth(levels).map_or(module, |(end, _)| &module[..end])
}

/// The module so many levels above `module`, or else its crate.
pub fn ancestor(module: &'static str, levels: usize) -> &'static str {
    (0..levels)
        .fold(module, |module, _| module.rsplit_once("::").map_or(module, |(parent, _)| parent))
}
