//! Devices, and the three backends that drive them.
//!
//! [`Device`] holds the policy that all backends share. Beneath it a [`Driver`] makes the calls:
//! `gpu` for HIP and CUDA, through one function table, and `cpu` for host threads.

mod allocation;
mod cpu;
mod display;
mod gpu;
#[cfg(feature = "hip-sys")]
mod linked;
mod open;
mod pool;
mod selection;
mod table;
#[cfg(test)]
mod tests;

use std::sync::{Mutex, MutexGuard, PoisonError};

pub use allocation::{Memory, Pinned};
use hipthreads_abi::error::Result;
pub use open::Device;
pub use selection::MAX_DEVICES;
pub(crate) use selection::probe;

use crate::backend::Backend;
use crate::compile::Target;

/// The symbol of the one kernel in every module.
const KERNEL_NAME: &std::ffi::CStr = c"ht_scheduler";

/// Every allocation is aligned to this many bytes.
pub const ALIGNMENT: usize = 256;

/// What a device is.
#[derive(Clone, Debug)]
pub struct DeviceInfo {
    /// The name that its maker gives it.
    pub name: String,
    /// What drives it.
    pub backend: Backend,
    /// Such as `gfx942`, `sm_90` or `x86_64`.
    pub target: String,
    /// The lanes in a wave.
    pub wave_size: u32,
    /// On the CPU, the number of waves to run.
    pub compute_units: u32,
    /// In bytes.
    pub total_memory: u64,
    /// The rate of the steady clock that device code reads.
    pub clock_hz: u64,
    /// Whether the system ends a kernel that runs for more than a few seconds.
    pub watchdog: bool,
    /// Whether it is a GPU that shares the host's processor and memory.
    pub is_integrated: bool,
    /// Whether a running kernel and the host's copies see each other's writes.
    pub has_coherent_copies: bool,
}

impl DeviceInfo {
    fn as_target(&self) -> Target {
        Target { backend: self.backend, name: self.target.clone(), wave_size: self.wave_size }
    }
}

/// The scheduler's kernel in a loaded module. Modules are never unloaded, because frames may
/// point to their constants.
#[derive(Clone, Copy, Debug)]
pub struct Kernel(usize);

#[derive(Clone, Copy, PartialEq, Eq)]
enum Placement {
    /// For the scheduler's own state.
    Private,
    /// The host reads and rewrites it while the kernel stays resident.
    Coherent,
}

/// One open device. Any host thread may call any method.
trait Driver: Send + Sync {
    /// `Ok(None)` if the device has no room.
    fn allocate(&self, bytes: usize, placement: Placement) -> Result<Option<u64>>;

    /// # Safety
    /// `address` and `bytes` are those of one `allocate`, and nothing uses the memory any more.
    unsafe fn free(&self, address: u64, bytes: usize) -> Result<()>;

    /// Whether `free` waits until the kernel has exited.
    fn free_waits(&self) -> bool;

    /// The host's and the device's address of memory that is never freed.
    fn allocate_pinned(&self, bytes: usize) -> Result<(u64, u64)>;

    /// Checks, as far as the driver can, that these bytes are memory of this device.
    fn check_foreign(&self, address: u64, bytes: usize) -> Result<()>;

    /// Returns when the transfer is complete, and does not wait for the kernel.
    ///
    /// # Safety
    /// The memory on both sides is live, and nothing else writes it or reads what this writes.
    unsafe fn transfer(&self, bytes: usize, transfer: Transfer) -> Result<()>;

    fn load(&self, code: &[u8]) -> Result<Kernel>;

    fn blocks_per_unit(&self, kernel: Kernel, threads_per_block: u32) -> Result<u32>;

    /// # Safety
    /// `kernel` comes from this driver, and `parameter` is what it expects.
    unsafe fn launch(
        &self,
        kernel: Kernel,
        blocks: u32,
        threads_per_block: u32,
        parameter: u64,
    ) -> Result<()>;

    /// Whether every launch has finished.
    fn is_idle(&self) -> Result<bool>;
}

/// A move of bytes to, from or within a device.
///
/// The host's side is a raw pointer, because values have padding that is not initialised.
#[allow(missing_docs)]
pub enum Transfer {
    Write { to: u64, from: *const u8 },
    Read { to: *mut u8, from: u64 },
    Copy { to: u64, from: u64 },
    Fill { to: u64, byte: u8 },
}

/// No lock in this module guards a state that a panic could leave half made.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
