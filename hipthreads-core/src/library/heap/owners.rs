//! The types of `Box`, `Rc`, `Arc` and their weak pointers, which the translator makes and drops itself.

use std::marker::PhantomData;
use std::rc::{self, Rc};
use std::sync::{self, Arc};

use hipthreads_describe::describe::pointers::{Hold, Owner};
use hipthreads_describe::describe::{Describer, Fact, Query, Source};
use hipthreads_describe::types::{Layout, TypeRef};
use hipthreads_macros::library;

use super::counted::{allocate_counted, free_arc, free_rc, has_value, release_arc, release_rc};
use super::raw::{allocate, free};
use crate::bridge::device_type::WhenSized;
use crate::bridge::dynamic::{header, type_query};
use crate::bridge::shadow::{Describe, Twin};
use crate::bridge::{Decoder, DeviceType, Encoder, any, callee_of};

#[library]
fn release_box(_value: *mut u8) -> bool {
    true
}

/// One of the five.
pub trait Owns {
    fn kind() -> Owner;
}

/// Stands for the `new` of the kind of owner that `P` is.
pub struct New<P>(PhantomData<P>);

impl<P: Owns> Describe for New<P> {
    fn source() -> Source {
        let facts = vec![type_query::<()>(), Query::Ask(|_| Fact::Owner(P::kind()))];
        Source { header: header("new"), syntax: "0 0 0 Owning 1", facts }
    }
}

/// The twin of `new`. It asks nothing of `T`, which may be a closure.
pub trait OwnerConstructors<T>: Sized {
    /// Stands for it.
    #[expect(non_snake_case, reason = "it is named as every twin is")]
    fn new__with_device_attribute(_: T) -> Twin<New<Self>, Self> {
        any()
    }
}

impl<T> OwnerConstructors<T> for Box<T> {}
impl<T> OwnerConstructors<T> for Rc<T> {}
impl<T> OwnerConstructors<T> for Arc<T> {}

macro_rules! owners {
    ($($ty:ty: $name:literal $hold:ident $allocate:ident $release:ident $free:ident { $($items:tt)* })*) => {$(
        impl<T: ?Sized> Owns for $ty {
            fn kind() -> Owner {
                Owner {
                    name: $name,
                    hold: Hold::$hold,
                    allocate: callee_of(|| $allocate::on_device(0)),
                    release: callee_of(|| $release::on_device(any())),
                    free: callee_of(|| $free::on_device(any(), 0)),
                }
            }
        }

        // SAFETY: it is a pointer on the device, and what it holds is converted with it.
        #[diagnostic::do_not_recommend]
        unsafe impl<T: DeviceType + ?Sized> DeviceType for $ty {
            const __LAYOUT: Layout = T::__POINTER;

            fn __describe(describer: &mut Describer) -> TypeRef {
                let value = T::__describe(describer);
                describer.owner(Self::kind(), value)
            }

            $($items)*
            crate::__sized_referent!();
        }
    )*};
}

macro_rules! strong {
    ($is_counted:literal) => {
        const __PLAIN_TEXT: u32 = crate::bridge::plain_text::behind_pointer(T::__PLAIN_TEXT);

        fn __encode(&self, encoder: &mut Encoder<'_>, at: usize) {
            encoder.reference::<T>(at, self);
        }

        unsafe fn __decode(decoder: &mut Decoder<'_>, at: usize) -> Self {
            if $is_counted {
                decoder.never_keep();
            }
            // SAFETY: the caller vouches for the bytes.
            Self::from(unsafe { decoder.boxed::<T>(at) })
        }
    };
}

/// Makes a weak pointer of no value, which is what a message has for any.
struct Empty<W>(PhantomData<W>);

macro_rules! weak {
    () => {
        unsafe fn __decode(_: &mut Decoder<'_>, _: usize) -> Self {
            T::__when_sized(Empty::<Self>(PhantomData))
        }
    };
    ($($module:ident)*) => {$(
        impl<T: ?Sized> WhenSized<T> for Empty<$module::Weak<T>> {
            type Output = $module::Weak<T>;

            fn run(self) -> Self::Output
            where
                T: Sized,
            {
                $module::Weak::new()
            }
        }
    )*};
}

weak!(rc sync);

owners! {
    Box<T>: "Box" Unique allocate release_box free {
        // A user can implement a trait for a box of their own type.
        const __IS_USERS: bool = T::__IS_USERS;
        strong!(false);
    }
    Rc<T>: "Rc" Shared allocate_counted release_rc free_rc { strong!(true); }
    Arc<T>: "Arc" Shared allocate_counted release_arc free_arc { strong!(true); }
    rc::Weak<T>: "rc::Weak" Weak allocate_counted has_value free_rc { weak!(); }
    sync::Weak<T>: "sync::Weak" Weak allocate_counted has_value free_arc { weak!(); }
}

macro_rules! dereferences {
    ($($owner:ident)*) => {$(
        #[library]
        impl<T: ?Sized> Deref for $owner<T> {
            fn deref(&self) -> &T {
                &**self
            }
        }
    )*};
}

dereferences!(Box Rc Arc);

#[library]
impl<T: ?Sized> DerefMut for Box<T> {
    fn deref_mut(&mut self) -> &mut T {
        &mut **self
    }
}
