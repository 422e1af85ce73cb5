//! `DeviceType` for function pointers, and for `dyn Fn` and its kin.
//!
//! `fn(&T)` takes any lifetime, so it is no `fn(A)`. Each choice of references needs an `impl` of its own.

#![allow(coherence_leak_check, reason = "the impls differ in just that")]

use hipthreads_describe::describe::Describer;
use hipthreads_describe::describe::pointers::{CallKind, Signature};
use hipthreads_describe::types::{Layout, Scalar, TypeRef};

use crate::bridge::DeviceType;
use crate::library::number::{Listed, Of, Primitive};

/// The type that takes the tuple `A` and returns `R`.
fn describe<A: DeviceType, R: DeviceType>(
    describer: &mut Describer,
    kind: Option<CallKind>,
) -> TypeRef {
    let (tuple, output) = (A::__describe(describer), R::__describe(describer));
    let parameters = describer.types.fields(tuple, 0).iter().map(|field| field.ty).collect();
    describer.function(kind, Signature { parameters, output })
}

macro_rules! closure_types {
    ($generics:tt $parameters:tt -> $output:ty; $($kind:ident [$($auto:ident)*])*) => {
        $(closure_types!(@ $generics $parameters -> $output; $kind $($auto)*);)*
    };
    (@ [$($generics:tt)*] [$($parameters:tt)*] -> $output:ty; $kind:ident $($auto:ident)*) => {
        // SAFETY: it is never converted.
        #[diagnostic::do_not_recommend]
        unsafe impl<$($generics)*> DeviceType for dyn $kind($($parameters)*) -> $output $(+ $auto)* + '_ {
            const __POINTER: Layout = Layout::SLICE_POINTER;

            fn __describe(describer: &mut Describer) -> TypeRef {
                describe::<($($parameters)*), $output>(describer, Some(CallKind::$kind))
            }
        }
    };
}

macro_rules! function_types {
    // Each further parameter in each of the ways that are listed for it.
    ($generics:tt $parameters:tt $name:ident [$($way:ident)*] $($rest:tt)*) => {
        function_types!(@each $generics $parameters $name [$($way)*] [$($rest)*]);
    };
    (@each $generics:tt $parameters:tt $name:ident [$($way:ident)*] $rest:tt) => {
        $(function_types!(@$way $generics $parameters $name $rest);)*
    };
    (@value [$($generics:tt)*] [$($parameters:tt)*] $name:ident [$($rest:tt)*]) => {
        function_types!([$($generics)* $name: DeviceType,] [$($parameters)* $name,] $($rest)*);
    };
    (@shared [$($generics:tt)*] [$($parameters:tt)*] $name:ident [$($rest:tt)*]) => {
        function_types!([$($generics)* $name: DeviceType + ?Sized,] [$($parameters)* &$name,] $($rest)*);
    };
    (@unique [$($generics:tt)*] [$($parameters:tt)*] $name:ident [$($rest:tt)*]) => {
        function_types!([$($generics)* $name: DeviceType + ?Sized,] [$($parameters)* &mut $name,] $($rest)*);
    };
    ([$($generics:tt)*] $parameters:tt) => {
        function_types!([$($generics)* R: DeviceType] $parameters -> R);
    };
    ([$($generics:tt)*] [$($parameters:tt)*] -> $output:ty) => {
        // SAFETY: it is a number on the device, and is never converted.
        #[diagnostic::do_not_recommend]
        unsafe impl<$($generics)*> DeviceType for fn($($parameters)*) -> $output {
            const __LAYOUT: Layout = Layout::scalar(Scalar::U32);

            fn __describe(describer: &mut Describer) -> TypeRef {
                describe::<($($parameters)*), $output>(describer, None)
            }
        }

        impl<$($generics)*> Primitive for fn($($parameters)*) -> $output {}
        impl<$($generics)*> Listed for Of<fn($($parameters)*) -> $output> {}

        closure_types!(
            [$($generics)*] [$($parameters)*] -> $output;
            Fn [] Fn [Send] Fn [Sync] Fn [Send Sync] FnMut [] FnMut [Send] FnOnce [] FnOnce [Send]
        );
    };
}

function_types!([] []);
function_types!([] [] A [value shared unique]);
function_types!([] [] A [value shared unique] B [value shared unique]);
function_types!([] [] A [value shared unique] B [value shared] C [value shared]);
function_types!([] [] A [value] B [value] C [value] D [value]);
function_types!([A: DeviceType + ?Sized, R: DeviceType + ?Sized] [&A,] -> &R);
