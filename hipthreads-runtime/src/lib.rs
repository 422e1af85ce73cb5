//! `std::thread` for the GPU.
//!
//! Put [`#[device_thread]`](device_thread) on a function, and start it from the host or from another
//! device thread. It runs on a persistent scheduler kernel, on AMD, on NVIDIA or on the CPU. A thread
//! that waits holds no lane, so millions can wait on each other.
//!
//! ```
//! use hipthreads::prelude::*;
//!
//! #[device_thread]
//! fn sum(values: Slice<u32>) -> u32 {
//!     if values.len() <= 16 {
//!         return values.iter().sum();
//!     }
//!     let (left, right) = values.split_at(values.len() / 2);
//!     let (left, right) = join(sum::task(left), sum::task(right)).unwrap();
//!     left + right
//! }
//!
//! let values = Buffer::from_fn(1000, |i| i as u32)?;
//! assert_eq!(sum::task(values.slice()).run()?, 499_500);
//! # Ok::<(), hipthreads::Error>(())
//! ```
//!
//! | To | Use |
//! |---|---|
//! | Write device code | [`device_thread`], [`device`], [`derive@DeviceType`], [`task!`] |
//! | Give it memory | [`Buffer`], [`DeviceBox`] and their views |
//! | Start threads | [`Task`], [`spawn`], [`scope`], [`join`] |
//! | Map, reduce and sort in parallel | [`par`] |
//! | Make them wait for each other | [`sync`], [`this_thread`], [`fiber`] |
//! | Order work from the host | [`Signal`], [`Queue`], [`execution`] |
//! | Choose and tune a device | [`Device`], [`RuntimeBuilder`], [`diagnostics`] |
//!
//! The repository's `docs` folder has the manual.

// The macros name this crate as users do.
extern crate self as hipthreads;

mod device;
pub mod diagnostics;
pub mod execution;
mod intrinsics;
mod memory;
pub mod par;
mod queue;
mod signal;
pub mod sync;
mod thread;

pub use device::Device;
pub use hipthreads_abi::error::{Error, ErrorKind, Result};
pub use hipthreads_core::bridge::{Capture, DeviceType};
pub use hipthreads_driver::Backend;
pub use hipthreads_macros::{DeviceType, device, device_thread, task};
pub use hipthreads_scheduler::RuntimeBuilder;
pub use memory::{
    Aligned, Atomic, Buffer, Chunks, DeviceBox, Number, PinnedBuffer, Ref, SharedSlice, Slice,
    SliceMut,
};
pub use queue::{ExecutionStream, Queue};
pub use signal::{Event, Signal, barrier_and, barrier_or};
pub use thread::{
    After, Bulk, CollectInto, JoinHandle, LocalKey, OwnedTask, Priority, Scope, ScopedJoinHandle,
    Spawnable, StopOnDrop, Task, Wide, WithPriority, fiber, hardware_concurrency, join, max_width,
    scope, spawn, this_thread,
};

/// Everything that generated code names. None of it is public API.
#[doc(hidden)]
pub mod __private {
    pub use hipthreads_core::__private::*;

    pub use crate::execution::private::Input;
    pub use crate::intrinsics::wait::await_output;
    pub use crate::thread::local::{Initialiser, Key};
    pub use crate::thread::owned::OwnedCall;
    pub use crate::thread::services::service;
}

/// What nearly every program needs.
pub mod prelude {
    pub use crate::{
        Buffer, Capture, DeviceBox, DeviceType, Ref, Scope, SharedSlice, Slice, SliceMut, Task,
        device, device_thread, join, scope, spawn, this_thread,
    };
}

/// The device side of the traits of `core`.
///
/// A generic thread body with the bound `T: Ord` also needs `T`'s `Ord` to run on the device. The
/// macros add that to device code. Generic host code that makes such a task says it itself:
///
/// ```
/// use hipthreads::{on_device, prelude::*};
///
/// #[device_thread]
/// fn larger<T: Ord + Capture>(a: T, b: T) -> T {
///     a.max(b)
/// }
///
/// fn run<T: Ord + Capture + on_device::Ord>(a: T, b: T) -> hipthreads::Result<T> {
///     larger::task(a, b).run()
/// }
/// ```
///
/// `#[device]` on an `impl` implements these traits. Nothing else can.
pub mod on_device {
    pub use hipthreads_core::library::counterparts::{
        DeviceAdd as Add, DeviceAddAssign as AddAssign, DeviceAsMut as AsMut, DeviceAsRef as AsRef,
        DeviceBitAnd as BitAnd, DeviceBitAndAssign as BitAndAssign, DeviceBitOr as BitOr,
        DeviceBitOrAssign as BitOrAssign, DeviceBitXor as BitXor,
        DeviceBitXorAssign as BitXorAssign, DeviceBorrow as Borrow,
        DeviceBuildHasher as BuildHasher, DeviceClone as Clone, DeviceDefault as Default,
        DeviceDeref as Deref, DeviceDerefMut as DerefMut, DeviceDiv as Div,
        DeviceDivAssign as DivAssign, DeviceDoubleEndedIterator as DoubleEndedIterator,
        DeviceExactSizeIterator as ExactSizeIterator, DeviceExtend as Extend, DeviceFrom as From,
        DeviceFromIterator as FromIterator, DeviceHash as Hash, DeviceHasher as Hasher,
        DeviceIndex as Index, DeviceIndexMut as IndexMut, DeviceInto as Into,
        DeviceIntoIterator as IntoIterator, DeviceIterator as Iterator, DeviceMul as Mul,
        DeviceMulAssign as MulAssign, DeviceNeg as Neg, DeviceNot as Not, DeviceOrd as Ord,
        DevicePartialEq as PartialEq, DevicePartialOrd as PartialOrd, DeviceProduct as Product,
        DeviceRangeBounds as RangeBounds, DeviceRem as Rem, DeviceRemAssign as RemAssign,
        DeviceShl as Shl, DeviceShlAssign as ShlAssign, DeviceShr as Shr,
        DeviceShrAssign as ShrAssign, DeviceSub as Sub, DeviceSubAssign as SubAssign,
        DeviceSum as Sum, DeviceToOwned as ToOwned, DeviceToString as ToString,
        DeviceTryFrom as TryFrom, DeviceTryInto as TryInto,
    };
}
