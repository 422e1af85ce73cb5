//! Chooses the backend, opens its devices, and tracks which one each host thread uses.

use std::cell::Cell;
use std::fmt::Write;
use std::sync::atomic::{AtomicBool, Ordering};

use hipthreads_abi::error::{Error, ErrorKind, Result};
use log::Level;
use once_cell::sync::OnceCell;

use super::cpu::Cpu;
use super::gpu::Gpu;
use super::table::Vendor;
use super::{Backend, Device};
use crate::backend::BACKENDS;
use crate::log_at;
use crate::{compile, env};

/// How many devices of a backend are used.
pub const MAX_DEVICES: usize = 16;

thread_local! {
    static ENTERED: Cell<Option<&'static Device>> = const { Cell::new(None) };
}

static CHOSEN: OnceCell<Chosen> = OnceCell::new();
/// The devices after the first.
static LATER: [OnceCell<Device>; MAX_DEVICES - 1] = [const { OnceCell::new() }; MAX_DEVICES - 1];
static SEVERAL_OPEN: AtomicBool = AtomicBool::new(false);

struct Chosen {
    backend: Backend,
    count: usize,
    first: Device,
}

impl Device {
    /// The device that the calling host thread has entered, or else the first.
    pub fn current() -> Result<&'static Device> {
        match ENTERED.get() {
            Some(device) => Ok(device),
            None => Ok(&chosen()?.first),
        }
    }

    /// Opens every device of the chosen backend, up to 16.
    pub fn all() -> Result<Vec<&'static Device>> {
        (0..chosen()?.count).map(Self::get).collect()
    }

    /// Opens one device of the chosen backend, and leaves the others untouched.
    pub fn get(index: usize) -> Result<&'static Device> {
        let Chosen { backend, count, first } = chosen()?;
        match index {
            0 => Ok(first),
            _ if index < *count => LATER[index - 1].get_or_try_init(|| {
                SEVERAL_OPEN.store(true, Ordering::Relaxed);
                open(*backend, index)
            }),
            _ => Err(Error::new(
                ErrorKind::InvalidArgument,
                format!("there is no device {index}: the {backend} backend has {count}"),
            )),
        }
    }

    /// Runs `f` with this as the calling host thread's current device.
    pub fn enter<R>(&'static self, f: impl FnOnce() -> R) -> R {
        struct Restore(Option<&'static Device>);
        impl Drop for Restore {
            fn drop(&mut self) {
                ENTERED.set(self.0);
            }
        }
        let _restore = Restore(ENTERED.replace(Some(self)));
        f()
    }

    /// Whether memory could belong to the wrong device at all.
    pub fn several_are_open() -> bool {
        SEVERAL_OPEN.load(Ordering::Relaxed)
    }

    /// Fails if the address is in another device's memory.
    pub fn check_not_elsewhere(&self, address: u64) -> Result<()> {
        let first = CHOSEN.get().map(|chosen| &chosen.first);
        let mut open = first.into_iter().chain(LATER.iter().filter_map(OnceCell::get));
        let Some(owner) = open.find(|device| *device != self && device.holds(address)) else {
            return Ok(());
        };
        let (theirs, ours) = (owner.index(), self.index());
        Err(Error::new(
            ErrorKind::WrongDevice,
            format!(
                "a view of memory on device {theirs} was given to device {ours}. Make the buffer \
                 and spawn the thread inside the same `Device::enter`"
            ),
        ))
    }
}

fn chosen() -> Result<&'static Chosen> {
    CHOSEN.get_or_try_init(choose)
}

fn choose() -> Result<Chosen> {
    let named = env::parse_with("HIPTHREADS_BACKEND", "hip, cuda or cpu", |text| {
        BACKENDS.into_iter().find(|backend| backend.to_string().eq_ignore_ascii_case(text))
    })?;
    compile::check_settings()?;
    if let Some(backend) = named {
        return start(backend).map_err(|error| match error.kind() {
            ErrorKind::Config => error,
            kind => Error::new(kind, format!("HIPTHREADS_BACKEND is {backend}, but {error}")),
        });
    }
    let mut reasons = String::from("no backend works");
    for backend in BACKENDS {
        match start(backend) {
            Ok(chosen) => return Ok(chosen),
            Err(error) if error.kind() == ErrorKind::Config => return Err(error),
            Err(error) => {
                // A GPU that is there but cannot be used deserves more notice than a missing one.
                let level = if count(backend).is_ok() { Level::Warn } else { Level::Debug };
                log_at!(level, "not using the {backend} backend: {error}");
                let _ = write!(reasons, "\n{backend}: {error}");
            }
        }
    }
    Err(Error::new(ErrorKind::Unavailable, reasons))
}

fn start(backend: Backend) -> Result<Chosen> {
    Ok(Chosen { backend, count: count(backend)?.min(MAX_DEVICES), first: open(backend, 0)? })
}

fn count(backend: Backend) -> Result<usize> {
    Vendor::of(backend).map_or(Ok(1), |vendor| vendor.driver()?.device_count())
}

fn open(backend: Backend, index: usize) -> Result<Device> {
    let device = match Vendor::of(backend) {
        Some(vendor) => {
            let api = vendor.driver()?;
            let compiler = compile::compiler(backend, Some(api.major_version()))?;
            let (gpu, info) = Gpu::open(api, index)?;
            Device::new(index, info, Box::new(gpu), compiler)
        }
        None => {
            let (cpu, info) = Cpu::open()?;
            Device::new(index, info, Box::new(cpu), compile::compiler(backend, None)?)
        }
    };
    log_at!(Level::Info, "opened {device}");
    if device.info().watchdog {
        log_at!(
            Level::Warn,
            "{device} has a display watchdog, which ends kernels that run for seconds"
        );
    }
    Ok(device)
}

/// Describes a backend's driver library and devices, without opening any of them.
pub(crate) fn probe(backend: Backend) -> Vec<Result<String>> {
    let describe = |info: super::DeviceInfo| {
        format!(
            "{}: {}, {} compute units, wave size {}, {} MiB{}",
            info.name,
            info.target,
            info.compute_units,
            info.wave_size,
            info.total_memory >> 20,
            if info.watchdog { ", display watchdog" } else { "" }
        )
    };
    let api = match Vendor::of(backend).map(Vendor::driver) {
        None => return vec![Cpu::open().map(|(_, info)| describe(info))],
        Some(Err(error)) => return vec![Err(error)],
        Some(Ok(api)) => api,
    };
    let mut lines = vec![Ok(api.to_string())];
    match api.device_count() {
        Ok(count) => lines.extend((0..count).map(|index| Gpu::info(api, index).map(describe))),
        Err(error) => lines.push(Err(error)),
    }
    lines
}

/// The first device again, with streams of its own, so that a test can run its own kernel.
#[cfg(test)]
pub(super) fn open_private() -> &'static Device {
    Box::leak(Box::new(open(chosen().unwrap().backend, 0).unwrap()))
}
