//! Takes HIP's functions from `hip-sys`, and checks our declarations against its bindings.
//!
//! The functions are called through our own signatures. `hip-sys` returns statuses as a Rust enum,
//! so a code newer than its bindings would be undefined behaviour.

use std::ffi::c_void;
use std::mem::offset_of;

use hip_sys::hiprt as sys;

use super::table::{self, Entry, HipIrregular, hip};

/// What a type is to the C calling convention.
pub(super) trait Abi {
    type Shape;
}

macro_rules! shapes {
    ($($shape:ty: $($type:ty),+;)*) => {$($(impl Abi for $type { type Shape = $shape; })+)*};
}

shapes! {
    u8: u8, i8;
    u32: u32;
    usize: usize;
    i32: i32, sys::hipError_t, sys::hipDeviceAttribute_t,
        sys::hipPointer_attribute, sys::hipFunction_attribute;
    c_void: c_void, sys::ihipStream_t, sys::ihipModule_t, sys::ihipModuleSymbol_t;
    hip::Properties: hip::Properties, sys::hipDeviceProp_t;
}

impl<T: Abi> Abi for *mut T {
    type Shape = *mut T::Shape;
}

impl<T: Abi> Abi for *const T {
    type Shape = *mut T::Shape;
}

macro_rules! function_shapes {
    ($result:ident $($parameter:ident)*) => {
        impl<$result: Abi, $($parameter: Abi),*> Abi
            for unsafe extern "C" fn($($parameter),*) -> $result
        {
            type Shape = ($result::Shape, $($parameter::Shape,)*);
        }
        function_shapes!($($parameter)*);
    };
    () => {};
}
function_shapes!(A B C D E F G H I J K L);

/// Compiles only if the two function pointer types are called alike.
pub(super) fn retype<Theirs: Abi, Ours: Abi<Shape = Theirs::Shape>>(theirs: Theirs) -> Ours {
    // SAFETY: types with one shape have one size and one calling convention.
    unsafe { std::mem::transmute_copy(&theirs) }
}

macro_rules! bind {
    (@infer $parameter:ty) => { _ };
    ($name:ident($($parameter:ty),*)) => {
        $crate::device::linked::retype(
            hip_sys::hiprt::$name
                as unsafe extern "C" fn($($crate::device::linked::bind!(@infer $parameter)),*) -> _,
        )
    };
}
pub(super) use bind;

/// Every ROCm keeps the unversioned `hipGetDeviceProperties` at the layout that `hip-sys` binds.
pub(super) fn irregular() -> HipIrregular {
    HipIrregular {
        error_name: bind!(hipGetErrorName(_)),
        properties: Entry {
            name: "hipGetDeviceProperties",
            call: bind!(hipGetDeviceProperties(_, _)),
        },
        architecture_offset: offset_of!(sys::hipDeviceProp_t, gcnArchName),
    }
}

macro_rules! assert_same {
    ($($ours:expr => $theirs:expr,)*) => {$(const _: () = assert!($ours as i64 == $theirs as i64);)*};
}

assert_same! {
    table::SUCCESS => sys::hipError_t::hipSuccess,
    table::OUT_OF_MEMORY => sys::hipError_t::hipErrorOutOfMemory,
    table::NO_DEVICE => sys::hipError_t::hipErrorNoDevice,
    table::NOT_READY => sys::hipError_t::hipErrorNotReady,
    table::LAUNCH_TIMEOUT => sys::hipError_t::hipErrorLaunchTimeOut,
    table::STREAM_NON_BLOCKING => sys::hipStreamNonBlocking,
    table::HOST_PORTABLE => sys::hipHostMallocPortable,
    table::HOST_MAPPED => sys::hipHostMallocMapped,
    table::POINTER_DEVICE_ORDINAL => sys::hipPointer_attribute::HIP_POINTER_ATTRIBUTE_DEVICE_ORDINAL,
    hip::HOST_COHERENT => sys::hipHostMallocCoherent,
    hip::MALLOC_FINE_GRAINED => sys::hipDeviceMallocFinegrained,
    hip::FUNCTION_SCRATCH_BYTES => sys::hipFunction_attribute::HIP_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES,
    hip::INTEGRATED => sys::hipDeviceAttribute_t::hipDeviceAttributeIntegrated,
    hip::FINE_GRAINED_SUPPORT => sys::hipDeviceAttribute_t::hipDeviceAttributeFineGrainSupport,
    hip::KERNEL_TIMEOUT => sys::hipDeviceAttribute_t::hipDeviceAttributeKernelExecTimeout,
    hip::COMPUTE_UNITS => sys::hipDeviceAttribute_t::hipDeviceAttributeMultiprocessorCount,
    hip::WAVE_SIZE => sys::hipDeviceAttribute_t::hipDeviceAttributeWarpSize,
    hip::WALL_CLOCK_KHZ => sys::hipDeviceAttribute_t::hipDeviceAttributeWallClockRate,
}

const _: () = assert!(size_of::<sys::hipDeviceProp_t>() <= size_of::<hip::Properties>());

#[cfg(test)]
mod tests {
    use hipthreads_abi::error::ErrorKind;

    use crate::device::table::{self, Vendor};

    #[test]
    fn the_table_calls_the_linked_library() {
        let api = Vendor::Amd.driver().unwrap();
        assert!(api.to_string().contains("libamdhip64.so"), "{api}");
        assert!(api.major_version() >= 5, "{api}");
        let error = api.check("hipMalloc", table::OUT_OF_MEMORY).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::OutOfMemory);
        assert_eq!(error.to_string(), "hipMalloc failed with hipErrorOutOfMemory (2)");
    }
}
