//! Memory that device code allocates. `arena/heap.h` defines the intrinsics.

use hipthreads_abi::error::{Error, Result};
use hipthreads_core::library::builtin;
use hipthreads_macros::{intrinsic, library};

use crate::intrinsics::heap_refusal;

#[intrinsic]
fn heap_allocate(bytes: usize, align: usize) -> *mut u8;

#[intrinsic]
fn heap_free(block: *mut u8, bytes: usize, align: usize);

/// Even a value of no size gets an address of its own.
#[library]
fn bytes_for<T>() -> usize {
    if builtin::size_of::<T>() == 0 { 1 } else { builtin::size_of::<T>() }
}

/// Room for one value. It fails at the memory limit.
#[library]
pub(crate) fn allocate<T>() -> Result<*const T> {
    let block = heap_allocate(bytes_for::<T>(), builtin::align_of::<T>());
    if block as usize == 0 { Err(Error(heap_refusal())) } else { Ok(builtin::cast(block)) }
}

/// Any thread may free it.
#[library]
pub(crate) fn free<T>(value: *const T) {
    heap_free(builtin::cast(value), bytes_for::<T>(), builtin::align_of::<T>());
}
