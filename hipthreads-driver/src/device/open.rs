//! One device: what it is, and the scheduler's kernel on it.

use std::fmt;
use std::sync::{Mutex, OnceLock};
use std::time::{Duration, Instant};

use hipthreads_abi::error::{Error, Result};

use super::allocation::Allocator;
use super::{Backend, DeviceInfo, Driver, Kernel, Transfer, lock};
use crate::compile::{self, CodeObject};

/// A GPU, or the host's cores standing in for one.
pub struct Device {
    index: usize,
    info: DeviceInfo,
    /// The major version of HIP or CUDA.
    driver_version: Option<u32>,
    pub(super) driver: Box<dyn Driver>,
    pub(super) allocator: Allocator,
    /// Whether a launch may still be running. Held across a call that would wait for one.
    pub(super) launched: Mutex<bool>,
    failure: OnceLock<Error>,
}

impl Device {
    /// The device's place in [`Device::all`], which is also its ordinal in HIP or CUDA.
    pub fn index(&self) -> usize {
        self.index
    }

    /// What drives it.
    pub fn backend(&self) -> Backend {
        self.info.backend
    }

    pub(super) fn new(
        index: usize,
        info: DeviceInfo,
        driver: Box<dyn Driver>,
        driver_version: Option<u32>,
    ) -> Self {
        Self {
            index,
            info,
            driver_version,
            driver,
            allocator: Allocator::default(),
            launched: Mutex::new(false),
            failure: OnceLock::new(),
        }
    }

    /// What it is.
    pub fn info(&self) -> &DeviceInfo {
        &self.info
    }

    /// Error codes that this device makes count up from here, in steps of 256.
    pub fn error_key_base(&self) -> u64 {
        (self.index as u64) << 55
    }

    /// Compiles a whole translation unit. The kernel may be running meanwhile.
    pub fn compile(&self, source: &str) -> Result<CodeObject> {
        compile::module(&self.info.as_target(), self.driver_version, source)
    }

    /// On a GPU this waits until the running kernel has exited.
    pub fn load(&self, code: &CodeObject) -> Result<Kernel> {
        self.check_health()?;
        self.driver.load(code.bytes())
    }

    /// How many blocks of this size one compute unit runs at once.
    pub fn blocks_per_unit(&self, kernel: Kernel, waves_per_block: u32) -> Result<u32> {
        self.driver.blocks_per_unit(kernel, waves_per_block * self.info.wave_size)
    }

    /// Queues the kernel on the scheduler's stream.
    ///
    /// # Safety
    /// `kernel` was loaded on this device, and `parameter` is what it expects.
    pub unsafe fn launch(
        &self,
        kernel: Kernel,
        blocks: u32,
        waves_per_block: u32,
        parameter: u64,
    ) -> Result<()> {
        self.check_health()?;
        let mut launched = lock(&self.launched);
        *launched = true;
        let threads_per_block = waves_per_block * self.info.wave_size;
        // SAFETY: the caller's promise.
        unsafe { self.driver.launch(kernel, blocks, threads_per_block, parameter) }
    }

    /// Whether every launch has finished. An error means that the kernel faulted.
    pub fn is_idle(&self) -> Result<bool> {
        let mut launched = lock(&self.launched);
        let idle = self.poll(&mut launched)?;
        if idle {
            self.release_spare_memory(&launched);
        }
        Ok(idle)
    }

    /// Polls, because the drivers' own wait spins on a core for as long as the kernel runs.
    pub fn wait_idle(&self) -> Result<()> {
        let start = Instant::now();
        while !self.is_idle()? {
            match start.elapsed() / 8 {
                pause if pause < Duration::from_micros(20) => std::thread::yield_now(),
                pause => std::thread::sleep(pause.min(Duration::from_millis(2))),
            }
        }
        Ok(())
    }

    pub(super) fn poll(&self, launched: &mut bool) -> Result<bool> {
        self.check_health()?;
        if *launched {
            *launched = !self.driver.is_idle().map_err(|e| *self.failure.get_or_init(|| e))?;
        }
        Ok(!*launched)
    }

    /// The first fault on the scheduler's stream. After one, nothing is known about the kernel,
    /// so memory is neither read, written nor freed again.
    pub fn stream_failure(&self) -> Option<Error> {
        crate::forked().or_else(|| self.failure.get().copied())
    }

    pub(super) fn check_health(&self) -> Result<()> {
        self.stream_failure().map_or(Ok(()), Err)
    }

    /// # Safety
    /// The device's bytes are live, and no thread uses them meanwhile.
    pub unsafe fn write(&self, to: u64, from: &[u8]) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { self.transfer(from.len(), Transfer::Write { to, from: from.as_ptr() }) }
    }

    /// # Safety
    /// The device's bytes are live, and no thread writes them meanwhile.
    pub unsafe fn read(&self, from: u64, to: &mut [u8]) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { self.transfer(to.len(), Transfer::Read { to: to.as_mut_ptr(), from }) }
    }

    /// # Safety
    /// As for `read` on `from` and `write` on `to`, and the two do not overlap.
    pub unsafe fn copy(&self, to: u64, from: u64, bytes: usize) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { self.transfer(bytes, Transfer::Copy { to, from }) }
    }

    /// # Safety
    /// As for `write`.
    pub unsafe fn fill(&self, to: u64, byte: u8, bytes: usize) -> Result<()> {
        // SAFETY: the caller's promise.
        unsafe { self.transfer(bytes, Transfer::Fill { to, byte }) }
    }

    /// Complete on return, and never waits for the kernel.
    ///
    /// # Safety
    /// The bytes on both sides are live, and no thread writes either or reads the destination.
    pub unsafe fn transfer(&self, bytes: usize, transfer: Transfer) -> Result<()> {
        self.check_health()?;
        // SAFETY: the caller's promise.
        if bytes == 0 { Ok(()) } else { unsafe { self.driver.transfer(bytes, transfer) } }
    }
}

/// Such as `NVIDIA H100 80GB HBM3 (cuda, sm_90)`.
impl fmt::Display for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} ({}, {})", self.info.name, self.info.backend, self.info.target)
    }
}

impl fmt::Debug for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Device").field("index", &self.index).field("info", &self.info).finish()
    }
}

impl PartialEq for Device {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

impl Eq for Device {}
