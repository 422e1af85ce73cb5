//! An AMD or NVIDIA GPU.

use std::ffi::{CStr, c_int, c_void};
use std::ptr::null_mut;

use hipthreads_abi::error::{Error, ErrorKind, Result};

use log::Level;

use super::table::{self, Address, Api, Handle, Specific, call, cuda, hip};
use super::{Backend, DeviceInfo, Driver, KERNEL_NAME, Kernel, Placement, Transfer, display};
use crate::{env, log_at};

/// What `wall_clock64` runs at on the AMD cards that report a rate of 0.
const USUAL_WALL_CLOCK_KHZ: u32 = 100_000;
/// Past this much scratch memory for a whole card, ROCm allocates it anew at every launch.
const KEPT_SCRATCH_BYTES: u64 = 140 << 20;
/// The waves of a compute unit for which ROCm sets scratch memory aside.
const SCRATCH_SLOTS: u64 = 32;

pub(super) struct Gpu {
    info: DeviceInfo,
    api: &'static Api,
    ordinal: c_int,
    /// CUDA's primary context, which its runtime API and libraries use too.
    context: Handle,
    scheduler_stream: Handle,
    transfer_stream: Handle,
}

// SAFETY: both drivers let any thread use any handle, and `bound` sets the thread's device.
unsafe impl Send for Gpu {}
// SAFETY: as above, also from several threads at once.
unsafe impl Sync for Gpu {}

impl Gpu {
    pub(super) fn info(api: &Api, index: usize) -> Result<DeviceInfo> {
        let device = device_handle(api, index)?;
        let attribute = |which| {
            let mut value = 0;
            // SAFETY: it writes one integer.
            unsafe { call!(api, api.common.device_attribute, &mut value, which, device) }?;
            Result::<u32>::Ok(value as u32)
        };
        let (mut name, mut memory) = ([0u8; 256], 0);
        // SAFETY: the name has room for 255 bytes and a terminator.
        unsafe {
            call!(api, api.common.device_name, name.as_mut_ptr().cast(), 255, device)?;
            call!(api, api.common.device_memory, &mut memory, device)?;
        }
        let (name, total_memory) = (c_text(&name), memory as u64);
        Ok(match &api.specific {
            Specific::Hip(hip, irregular) => {
                let (mut properties, mut bus_id) = (hip::Properties([0; 1472]), [0u8; 32]);
                // SAFETY: each has room for what this version of the call fills.
                unsafe {
                    call!(api, irregular.properties, &mut properties, device)?;
                    call!(api, hip.bus_id, bus_id.as_mut_ptr().cast(), 31, device)?;
                }
                let wave_size = attribute(hip::WAVE_SIZE)?;
                // On RDNA, whose waves have 32 lanes, HIP counts pairs of compute units.
                let units_in_each = if wave_size == 32 { 2 } else { 1 };
                // Code compiled without features such as `:xnack-` runs with either setting.
                let mut target = c_text(&properties.0[irregular.architecture_offset..]);
                target.truncate(target.find(':').unwrap_or(target.len()));
                let khz = attribute(hip::WALL_CLOCK_KHZ).ok().filter(|khz| *khz != 0);
                DeviceInfo {
                    name: if name.is_empty() { format!("AMD {target}") } else { name },
                    backend: Backend::Hip,
                    target,
                    wave_size,
                    compute_units: attribute(hip::COMPUTE_UNITS)? * units_in_each,
                    total_memory,
                    clock_hz: u64::from(khz.unwrap_or(USUAL_WALL_CLOCK_KHZ)) * 1000,
                    watchdog: attribute(hip::KERNEL_TIMEOUT)? != 0
                        || display::is_connected(&c_text(&bus_id)),
                    is_integrated: attribute(hip::INTEGRATED)? != 0,
                    has_coherent_copies: attribute(hip::FINE_GRAINED_SUPPORT)? != 0,
                }
            }
            Specific::Cuda(_) => DeviceInfo {
                name,
                backend: Backend::Cuda,
                target: format!(
                    "sm_{}{}",
                    attribute(cuda::CAPABILITY_MAJOR)?,
                    attribute(cuda::CAPABILITY_MINOR)?
                ),
                wave_size: attribute(cuda::WAVE_SIZE)?,
                compute_units: attribute(cuda::COMPUTE_UNITS)?,
                total_memory,
                clock_hz: 1_000_000_000,
                watchdog: attribute(cuda::KERNEL_TIMEOUT)? != 0,
                is_integrated: attribute(cuda::INTEGRATED)? != 0,
                has_coherent_copies: true,
            },
        })
    }

    pub(super) fn open(api: &'static Api, index: usize) -> Result<(Self, DeviceInfo)> {
        let info = Self::info(api, index)?;
        let mut gpu = Self {
            info: info.clone(),
            api,
            ordinal: index as c_int,
            context: null_mut(),
            scheduler_stream: null_mut(),
            transfer_stream: null_mut(),
        };
        if let Specific::Cuda(cuda) = &api.specific {
            let device = device_handle(api, index)?;
            // SAFETY: it writes one handle. The context is never released.
            unsafe { call!(api, cuda.retain_context, &mut gpu.context, device) }?;
        }
        (gpu.scheduler_stream, gpu.transfer_stream) = gpu.bound(|api| {
            let stream = |priority| {
                let (mut stream, flags) = (null_mut(), table::STREAM_NON_BLOCKING);
                // SAFETY: it writes one handle.
                unsafe { call!(api, api.common.stream_create, &mut stream, flags, priority) }?;
                Result::<Handle>::Ok(stream)
            };
            let (mut least, mut greatest) = (0, 0);
            // SAFETY: it writes two integers.
            unsafe { call!(api, api.common.priority_range, &mut least, &mut greatest) }?;
            let Specific::Hip(hip, _) = &api.specific else {
                return Ok((stream(greatest)?, stream(0)?));
            };
            // A copy that shared the scheduler's hardware queue would wait for the kernel, and only
            // a stream with a mask of compute units is sure to have a queue to itself. Such a stream
            // is ordered with the null stream, so it is not the one that the kernel gets.
            let mask = vec![u32::MAX; info.compute_units.div_ceil(32) as usize];
            let (mut masked, words) = (null_mut(), mask.len() as u32);
            // SAFETY: it reads that many words, and writes one handle.
            unsafe { call!(api, hip.masked_stream_create, &mut masked, words, mask.as_ptr()) }?;
            Ok((stream(greatest)?, masked))
        })?;
        Ok((gpu, info))
    }

    fn warn_of_large_scratch(&self, function: Handle) {
        let Specific::Hip(hip, _) = &self.api.specific else { return };
        let mut per_lane = 0;
        // SAFETY: the function is loaded. It writes one integer, and leaves it 0 on failure.
        let _ = self.bound(|api| unsafe {
            call!(api, hip.function_attribute, &mut per_lane, hip::FUNCTION_SCRATCH_BYTES, function)
        });
        let lanes = u64::from(self.info.compute_units * self.info.wave_size) * SCRATCH_SLOTS;
        let (bytes, variable) = (per_lane as u64 * lanes, "HSA_SCRATCH_SINGLE_LIMIT");
        if bytes > KEPT_SCRATCH_BYTES && env::path(variable).is_none() {
            log_at!(
                Level::Warn,
                "ROCm may allocate scratch memory at every launch. {variable}={bytes} keeps it"
            );
        }
    }

    /// Runs `f` with this device current on the calling thread, then restores the one that was:
    /// other code on the thread may be using HIP or CUDA too.
    fn bound<R>(&self, f: impl FnOnce(&Api) -> Result<R>) -> Result<R> {
        let api = self.api;
        // SAFETY: the ordinal and the context are valid, and each output is one value.
        unsafe {
            match &api.specific {
                Specific::Hip(hip, _) => {
                    let mut previous = 0;
                    call!(api, hip.get_device, &mut previous)?;
                    if previous == self.ordinal {
                        return f(api);
                    }
                    call!(api, hip.set_device, self.ordinal)?;
                    let result = f(api);
                    (hip.set_device.call)(previous);
                    result
                }
                Specific::Cuda(cuda) => {
                    call!(api, cuda.push_context, self.context)?;
                    let result = f(api);
                    (cuda.pop_context.call)(&mut null_mut());
                    result
                }
            }
        }
    }
}

fn device_handle(api: &Api, index: usize) -> Result<c_int> {
    let mut device = 0;
    // SAFETY: it writes one integer.
    unsafe { call!(api, api.common.device, &mut device, index as c_int) }?;
    Ok(device)
}

fn c_text(bytes: &[u8]) -> String {
    CStr::from_bytes_until_nul(bytes).unwrap_or_default().to_string_lossy().trim().into()
}

impl Driver for Gpu {
    fn allocate(&self, bytes: usize, placement: Placement) -> Result<Option<u64>> {
        self.bound(|api| {
            let mut address = null_mut();
            let is_shared = placement == Placement::Coherent && self.info.has_coherent_copies;
            // SAFETY: each writes one address.
            let outcome = unsafe {
                match &api.specific {
                    // HIP promises that a running kernel sees the host's copies only in this kind.
                    Specific::Hip(hip, _) if is_shared => {
                        call!(
                            api,
                            hip.allocate_with_flags,
                            &mut address,
                            bytes,
                            hip::MALLOC_FINE_GRAINED
                        )
                    }
                    _ => call!(api, api.common.allocate, &mut address, bytes),
                }
            };
            match outcome {
                Ok(()) if address.is_null() => Ok(None),
                Ok(()) => Ok(Some(address as u64)),
                Err(error) if error.kind() == ErrorKind::OutOfMemory => Ok(None),
                Err(error) => Err(error),
            }
        })
    }

    unsafe fn free(&self, address: u64, _: usize) -> Result<()> {
        // SAFETY: the caller's promise.
        self.bound(|api| unsafe { call!(api, api.common.free, address as Address) })
    }

    fn free_waits(&self) -> bool {
        true
    }

    fn allocate_pinned(&self, bytes: usize) -> Result<(u64, u64)> {
        let mut flags = table::HOST_PORTABLE | table::HOST_MAPPED;
        if let Specific::Hip(..) = self.api.specific {
            flags |= hip::HOST_COHERENT;
        }
        let (mut host, mut device) = (null_mut(), null_mut());
        // SAFETY: each call writes one address.
        self.bound(|api| unsafe {
            call!(api, api.common.allocate_pinned, &mut host, bytes, flags)?;
            call!(api, api.common.pinned_address, &mut device, host, 0)
        })?;
        Ok((host as u64, device as u64))
    }

    fn check_foreign(&self, address: u64, bytes: usize) -> Result<()> {
        let (mut owner, mut start, mut length): (c_int, _, _) = (-1, null_mut(), 0);
        let (pointer, which) = (address as Address, table::POINTER_DEVICE_ORDINAL);
        // SAFETY: both calls only look the address up, and the attribute is one integer.
        let known = self.bound(|api| unsafe {
            call!(api, api.common.pointer_attribute, (&raw mut owner).cast(), which, pointer)?;
            if owner != self.ordinal {
                return Ok(());
            }
            call!(api, api.common.address_range, &mut start, &mut length, pointer)
        });
        let (kind, why) = match known {
            Err(error) => (ErrorKind::InvalidArgument, format!("is not device memory: {error}")),
            Ok(()) if owner != self.ordinal => (
                ErrorKind::WrongDevice,
                format!("is memory of device {owner}, not of device {}", self.ordinal),
            ),
            Ok(()) if address.saturating_add(bytes as u64) > start as u64 + length as u64 => {
                (ErrorKind::InvalidArgument, format!("has fewer than {bytes} bytes after it"))
            }
            Ok(()) => return Ok(()),
        };
        Err(Error::new(kind, format!("the pointer {address:#x} {why}")))
    }

    unsafe fn transfer(&self, bytes: usize, transfer: Transfer) -> Result<()> {
        let stream = self.transfer_stream;
        // SAFETY: the caller's promise, which holds until the stream has been synchronised.
        self.bound(|api| unsafe {
            let f = &api.common;
            match transfer {
                Transfer::Write { to, from } => {
                    call!(api, f.write, to as Address, from as _, bytes, stream)
                }
                Transfer::Read { to, from } => {
                    call!(api, f.read, to.cast(), from as Address, bytes, stream)
                }
                Transfer::Copy { to, from } => {
                    call!(api, f.copy, to as Address, from as Address, bytes, stream)
                }
                Transfer::Fill { to, byte } => {
                    call!(api, f.fill, to as Address, byte, bytes, stream)
                }
            }?;
            call!(api, f.stream_synchronize, stream)
        })
    }

    fn load(&self, code: &[u8]) -> Result<Kernel> {
        // HIP may go on reading the image after the call, and the module is never unloaded.
        let image = Box::leak(Box::<[u8]>::from(code)).as_ptr().cast();
        let (mut module, mut function) = (null_mut(), null_mut());
        // SAFETY: the image is a whole code object from the vendor's compiler.
        self.bound(|api| unsafe {
            call!(api, api.common.module_load, &mut module, image)?;
            call!(api, api.common.module_function, &mut function, module, KERNEL_NAME.as_ptr())
        })?;
        self.warn_of_large_scratch(function);
        Ok(Kernel(function as usize))
    }

    fn blocks_per_unit(&self, kernel: Kernel, threads_per_block: u32) -> Result<u32> {
        let (mut blocks, threads) = (0, threads_per_block as c_int);
        // SAFETY: the function stays loaded, and the call writes one integer.
        self.bound(|api| unsafe {
            call!(api, api.common.occupancy, &mut blocks, kernel.0 as Handle, threads, 0)
        })?;
        Ok(blocks.max(1) as u32)
    }

    unsafe fn launch(
        &self,
        kernel: Kernel,
        blocks: u32,
        threads: u32,
        mut parameter: u64,
    ) -> Result<()> {
        let mut parameters = [(&raw mut parameter).cast::<c_void>()];
        let (function, stream, list) =
            (kernel.0 as Handle, self.scheduler_stream, parameters.as_mut_ptr());
        // SAFETY: the caller's promise. The driver copies the parameter before it returns.
        self.bound(|api| unsafe {
            let launch = api.common.launch;
            call!(api, launch, function, blocks, 1, 1, threads, 1, 1, 0, stream, list, null_mut())
        })
    }

    fn is_idle(&self) -> Result<bool> {
        self.bound(|api| {
            let query = api.common.stream_query;
            // SAFETY: the stream is never destroyed.
            match unsafe { (query.call)(self.scheduler_stream) } {
                table::NOT_READY => {
                    api.forget_last_error();
                    Ok(false)
                }
                status => api.check(query.name, status).map(|()| true).map_err(|error| {
                    Error::new(
                        ErrorKind::Driver,
                        format!("the scheduler's kernel faulted: {error}"),
                    )
                }),
            }
        })
    }
}
