//! A device, as users see it.

use std::fmt;

use hipthreads_abi::error::Result;
use hipthreads_core::bridge::{self, Capture};
use hipthreads_driver::{self as driver, Backend};

/// A GPU, or the host's cores standing in for one. Each device has a runtime of its own.
///
/// Buffers are made on, and threads are spawned on, the [current](Device::current) device of the
/// calling host thread. A program that uses one device never needs to name it.
///
/// ```
/// let device = hipthreads::Device::current()?;
/// println!("running on {device}");
/// # Ok::<(), hipthreads::Error>(())
/// ```
#[derive(PartialEq, Eq)]
#[repr(transparent)]
pub struct Device(driver::Device);

impl Device {
    pub(crate) fn of(device: &'static driver::Device) -> &'static Self {
        // SAFETY: the type is transparent.
        unsafe { &*std::ptr::from_ref(device).cast() }
    }

    /// The device that the calling host thread uses: the one it has [entered](Device::enter), or
    /// else the default one.
    ///
    /// The first call chooses that: the first discrete GPU of HIP and then of CUDA that there is a
    /// compiler or precompiled code for, or else the first such integrated one, or else the CPU.
    /// `HIPTHREADS_BACKEND` keeps the choice to one backend.
    pub fn current() -> Result<&'static Device> {
        driver::Device::current().map(Self::of)
    }

    /// Opens every device of the chosen backend, up to 16.
    pub fn all() -> Result<Vec<&'static Device>> {
        Ok(driver::Device::all()?.into_iter().map(Self::of).collect())
    }

    /// Opens one device of the chosen backend, and leaves the others untouched.
    pub fn get(index: usize) -> Result<&'static Device> {
        driver::Device::get(index).map(Self::of)
    }

    /// Runs `f` with this as the calling host thread's current device.
    ///
    /// ```
    /// use hipthreads::{Buffer, Device};
    ///
    /// for device in Device::all()? {
    ///     let buffer = device.enter(|| Buffer::from_slice(&[1, 2, 3]))?;
    ///     assert_eq!(buffer.device(), device);
    /// }
    /// # Ok::<(), hipthreads::Error>(())
    /// ```
    pub fn enter<R>(&'static self, f: impl FnOnce() -> R) -> R {
        self.0.enter(f)
    }

    /// The device's place in [`Device::all`], which is also its ordinal in HIP or CUDA.
    pub fn index(&self) -> usize {
        self.0.index()
    }

    /// The name that its maker gives it.
    pub fn name(&self) -> &str {
        &self.0.info().name
    }

    /// What drives it.
    pub fn backend(&self) -> Backend {
        self.0.backend()
    }

    /// The architecture that code is compiled for, such as `gfx942` or `sm_90`.
    pub fn target(&self) -> &str {
        &self.0.info().target
    }

    /// The size of its memory in bytes.
    pub fn total_memory(&self) -> u64 {
        self.0.info().total_memory
    }

    /// Whether the system ends kernels that run for more than a few seconds, as it does on a GPU
    /// that drives a display. The scheduler then [steps out](crate::RuntimeBuilder::longest_stay) in time.
    pub fn has_watchdog(&self) -> bool {
        self.0.info().watchdog
    }
}

/// Such as `NVIDIA H100 80GB HBM3 (cuda, sm_90)`.
impl fmt::Display for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(&self.0, f)
    }
}

impl fmt::Debug for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(&self.0, f)
    }
}

/// Fails for the address of a view that is in another device's memory, or came in a message.
pub(crate) fn check_view(device: &driver::Device, address: u64) -> Result<()> {
    bridge::refuse_shown(address)?;
    device.check_not_elsewhere(address)
}

/// Writes a value for a device, unless it holds a view that [`check_view`] refuses.
pub(crate) fn encode_for<T: Capture>(
    device: &driver::Device,
    value: &T,
    bytes: &mut [u8],
) -> Result<()> {
    let check: &dyn Fn(u64) -> Result<()> = &|address| device.check_not_elsewhere(address);
    bridge::encode_checked(value, bytes, driver::Device::several_are_open().then_some(check))
}
