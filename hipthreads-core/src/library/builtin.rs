//! Operations that the translator provides to the library.
//!
//! They are as unchecked as their namesakes in `core::ptr` and `core::mem`, but are declared safe,
//! as a library body is never run as Rust. No host function has their names, so users cannot call them.

use hipthreads_macros::{intrinsic, library};

use crate::bridge::{Body, Mirror, Mirrored};

/// The size of a type on the device.
#[intrinsic(builtin)]
pub fn size_of<T>() -> usize;

/// The alignment of a type on the device.
#[intrinsic(builtin)]
pub fn align_of<T>() -> usize;

/// A small number that no other struct or enum has, for as long as the process lives.
#[intrinsic(builtin)]
pub fn type_number<T>() -> u32;

/// Whether dropping a value runs any code.
#[intrinsic(builtin)]
pub fn needs_drop<T>() -> bool;

/// Follows a [`needs_drop`] that was true. For any other type, the code after it is not translated.
#[intrinsic(builtin)]
pub fn assume_needs_drop<T>();

/// Whether a type is an integer of at most 64 bits, or `char`. It is a constant.
#[intrinsic(builtin)]
pub fn is_integer<T>() -> bool;

/// Whether a value fits in registers, and a shared reference cannot change its own bytes. A copy of
/// those can then stand for the reference. It is a constant.
#[intrinsic(builtin)]
pub fn is_small_and_frozen<T>() -> bool;

/// The id of the location of the user's call.
#[intrinsic(builtin)]
pub fn caller_location() -> u32;

/// A value that must be written before it is read or dropped.
#[intrinsic(builtin)]
pub fn uninit<T>() -> T;

/// Takes a value and does not drop it.
#[intrinsic(builtin)]
pub fn forget<T>(value: T);

/// The same bytes as another type of the same size.
#[intrinsic(builtin)]
pub fn transmute<A, B>(value: A) -> B;

/// `as` between any scalars and thin pointers, or from a slice's reference to its first element.
#[intrinsic(builtin)]
pub fn cast<A, B>(value: A) -> B;

/// The length of a slice.
#[intrinsic(builtin)]
pub fn length<T>(slice: &[T]) -> usize;

/// A slice from its first element and its length.
#[intrinsic(builtin)]
pub fn slice_from_parts<'a, T>(first: *const T, length: usize) -> &'a mut [T];

/// A pointer moved by a number of elements, which wraps and so may be negative.
#[intrinsic(builtin)]
pub fn offset<T>(pointer: *const T, count: usize) -> *mut T;

/// A reference as a pointer that may also be written through.
#[intrinsic(builtin)]
pub fn address_of<T>(place: &T) -> *mut T;

/// A pointer as a reference.
#[intrinsic(builtin)]
pub fn deref<'a, T>(pointer: *const T) -> &'a mut T;

/// A bitwise copy of what a pointer points to.
#[intrinsic(builtin)]
pub fn read<T>(pointer: *const T) -> T;

/// The `clone` of a type that is `Copy`, whether or not a bound says that the device has it.
#[intrinsic(builtin)]
pub fn clone_of_copy<T>(value: &T) -> T;

/// Stores a value without dropping what was there.
#[intrinsic(builtin)]
pub fn write<T>(pointer: *const T, value: T);

/// Drops a value where it is.
#[intrinsic(builtin)]
pub fn drop_in_place<T: ?Sized>(place: &mut T);

/// An enum's discriminant, as the integer type `D`.
#[intrinsic(builtin)]
pub fn discriminant<T, D>(value: &T) -> D;

/// This thread's own `T`: an enum that starts as its first variant, and becomes its second when the
/// thread ends and drops it. Neither may have fields.
#[intrinsic(builtin)]
pub fn thread_slot<T>() -> *mut T;

/// Returns to the scheduler, which does what the last intrinsic asked of it.
#[intrinsic(builtin)]
pub fn suspend();

/// Panics with an error code, which is neither 0 nor `u64::MAX`.
#[intrinsic(builtin)]
pub fn resume_unwind(code: u64) -> !;

/// Marks code that never runs.
#[intrinsic(builtin)]
pub fn unreachable() -> !;

/// Calls a closure expression, and returns the error code of its panic or 0.
#[intrinsic(builtin)]
fn attempt<F: FnOnce()>(closure: F) -> u64;

/// Calls a thread body in this thread, with a tuple of arguments.
#[intrinsic(builtin)]
pub fn run_body<B: Body, A, R>(arguments: A) -> R;

macro_rules! arithmetic {
    ($($name:ident($right:ty) -> $output:ty;)*) => {$(
        /// On any integer type, without a check.
        #[intrinsic(builtin)]
        pub fn $name<T>(left: T, right: $right) -> $output;
    )*};
}

arithmetic! {
    wrapping_add(T) -> T;
    wrapping_sub(T) -> T;
    wrapping_mul(T) -> T;
    wrapping_shl(u32) -> T;
    wrapping_shr(u32) -> T;
    add_overflows(T) -> bool;
    sub_overflows(T) -> bool;
    mul_overflows(T) -> bool;
}

/// Calls a closure, and gives its result or the error code of its panic.
#[library]
pub fn catch_unwind<R, F: FnOnce() -> R>(body: F) -> Result<R, u64> {
    let mut result = None;
    let code = attempt(|| result = Some(body()));
    match result {
        Some(value) => Ok(value),
        None => Err(code),
    }
}

/// The fields of a type of `core`, to read or write.
#[library]
pub fn mirror<T: Mirrored>(real: &T) -> &mut T::Mirror {
    transmute(real)
}

/// The fields of a type of `core`, by value.
#[library]
pub fn into_mirror<T: Mirrored>(real: T) -> T::Mirror {
    transmute(real)
}

/// A type of `core`, from its fields.
#[library]
pub fn from_mirror<M: Mirror>(mirror: M) -> M::Real {
    transmute(mirror)
}

/// How many bytes a value takes on the device. It may be unsized.
#[intrinsic(builtin)]
pub fn size_of_value<T: ?Sized>(value: &T) -> usize;

/// A reference to another address, with the length or the `dyn`'s number that `like` has.
#[intrinsic(builtin)]
pub fn with_address<'a, T: ?Sized, U: ?Sized>(like: &T, address: *mut u8) -> &'a mut U;

/// The size of the stream that has what a value's boxes hold, for the host. It is written unless `to` is null.
#[intrinsic(builtin)]
pub fn pack<T>(value: &T, to: *mut u8) -> usize;
