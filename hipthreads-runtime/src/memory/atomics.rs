//! The host's reads and writes of atomics that running threads use.

use std::sync::atomic::*;

use hipthreads_abi::error::{Error, ErrorKind, Result};
use hipthreads_core::bridge::Capture;
use hipthreads_scheduler::{Access, Runtime};

use super::{Buffer, DeviceBox, Ref, Slice};
use crate::device::check_view;

/// An atomic integer, `bool` or float, which the host can read and write while threads use it.
///
/// Each access is sequentially consistent. A wave of the kernel does it, so it takes microseconds.
///
/// ```
/// use hipthreads::prelude::*;
/// use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
///
/// #[device_thread]
/// fn work_until(enough: Ref<AtomicBool>) {
///     while !enough.load(Relaxed) {}
/// }
///
/// let enough = DeviceBox::new(AtomicBool::new(false))?;
/// scope(|s| {
///     s.spawn(work_until::task(enough.share()));
///     enough.write_atomic(true)
/// })??;
/// # Ok::<(), hipthreads::Error>(())
/// ```
pub trait Atomic: Capture + Sync + Bits<Self::Value> {
    /// What it holds.
    type Value;
}

/// No other crate can name it, and so implement `Atomic`.
pub trait Bits<V> {
    fn to_bits(value: V) -> u64;
    fn from_bits(bits: u64) -> V;
}

macro_rules! atomics {
    ($($atomic:ident $value:ty, |$bits:ident| $from:expr;)*) => {$(
        impl Atomic for $atomic {
            type Value = $value;
        }

        impl Bits<$value> for $atomic {
            fn to_bits(value: $value) -> u64 {
                value as u64
            }

            fn from_bits($bits: u64) -> $value {
                $from
            }
        }
    )*};
}

atomics! {
    AtomicBool bool, |bits| bits != 0;
    AtomicU8 u8, |bits| bits as _;
    AtomicU16 u16, |bits| bits as _;
    AtomicU32 u32, |bits| bits as _;
    AtomicU64 u64, |bits| bits;
    AtomicUsize usize, |bits| bits as _;
    AtomicI8 i8, |bits| bits as _;
    AtomicI16 i16, |bits| bits as _;
    AtomicI32 i32, |bits| bits as _;
    AtomicI64 i64, |bits| bits as _;
    AtomicIsize isize, |bits| bits as _;
}

/// `at` comes from a view, which keeps the atomic alive.
fn access<A: Atomic>(at: *const A, access: Access) -> Result<A::Value> {
    let runtime = Runtime::current()?;
    check_view(runtime.device(), at as u64)?;
    // SAFETY: it is an atomic of that size, and of no other device.
    unsafe { runtime.access(at as u64, size_of::<A>(), access) }.map(A::from_bits)
}

impl<A: Atomic> Ref<'_, A> {
    /// Loads the atomic from the host, while threads may be using it.
    pub fn read_atomic(&self) -> Result<A::Value> {
        access(self.data.pointer(), Access::Read)
    }

    /// Stores to the atomic from the host, while threads may be using it.
    pub fn write_atomic(&self, value: A::Value) -> Result<()> {
        access(self.data.pointer(), Access::Write(A::to_bits(value))).map(drop)
    }
}

impl<A: Atomic> Slice<'_, A> {
    fn element(&self, index: usize) -> Result<*const A> {
        if index >= self.length {
            let text = format!("there is no atomic {index} among {}", self.length);
            return Err(Error::new(ErrorKind::InvalidArgument, text));
        }
        Ok(self.data.wrapping_add(index))
    }

    /// Loads one of the atomics from the host, while threads may be using it.
    pub fn read_atomic(&self, index: usize) -> Result<A::Value> {
        access(self.element(index)?, Access::Read)
    }

    /// Stores to one of the atomics from the host, while threads may be using it.
    pub fn write_atomic(&self, index: usize, value: A::Value) -> Result<()> {
        access(self.element(index)?, Access::Write(A::to_bits(value))).map(drop)
    }
}

impl<A: Atomic> DeviceBox<A> {
    /// As [`Ref::read_atomic`].
    pub fn read_atomic(&self) -> Result<A::Value> {
        self.share().read_atomic()
    }

    /// As [`Ref::write_atomic`].
    pub fn write_atomic(&self, value: A::Value) -> Result<()> {
        self.share().write_atomic(value)
    }
}

impl<A: Atomic> Buffer<A> {
    /// As [`Slice::read_atomic`].
    pub fn read_atomic(&self, index: usize) -> Result<A::Value> {
        self.slice().read_atomic(index)
    }

    /// As [`Slice::write_atomic`].
    pub fn write_atomic(&self, index: usize, value: A::Value) -> Result<()> {
        self.slice().write_atomic(index, value)
    }
}
