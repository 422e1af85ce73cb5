//! Chooses the backend, opens its devices, and tracks which one each host thread uses.

use std::cell::Cell;
use std::collections::VecDeque;
use std::fmt::Write;
use std::sync::atomic::{AtomicBool, Ordering};

use hipthreads_abi::error::{Error, ErrorKind, Result};
use log::Level;
use once_cell::sync::OnceCell;

use super::cpu::Cpu;
use super::gpu::Gpu;
use super::table::{Api, Vendor};
use super::{Backend, Device};
use crate::backend::BACKENDS;
use crate::fork::{forked, watch_for_forks};
use crate::log_at;
use crate::{compile, env};

/// How many devices of a backend are used.
pub const MAX_DEVICES: usize = 16;

thread_local! {
    static ENTERED: Cell<Option<&'static Device>> = const { Cell::new(None) };
}

static CHOSEN: OnceCell<Chosen> = OnceCell::new();
/// The devices that are not the default.
static OTHERS: [OnceCell<Device>; MAX_DEVICES] = [const { OnceCell::new() }; MAX_DEVICES];
static SEVERAL_OPEN: AtomicBool = AtomicBool::new(false);

struct Chosen {
    backend: Backend,
    count: usize,
    default: Device,
}

impl Device {
    /// The device that the calling host thread has entered, or else the default.
    pub fn current() -> Result<&'static Device> {
        match ENTERED.get() {
            Some(device) => Ok(device),
            None => Ok(&chosen()?.default),
        }
    }

    /// Opens every device of the chosen backend, up to 16.
    pub fn all() -> Result<Vec<&'static Device>> {
        (0..chosen()?.count).map(Self::get).collect()
    }

    /// Opens one device of the chosen backend, and leaves the others untouched.
    pub fn get(index: usize) -> Result<&'static Device> {
        let Chosen { backend, count, default } = chosen()?;
        match index {
            _ if index == default.index() => Ok(default),
            _ if index < *count => OTHERS[index].get_or_try_init(|| {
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
        let default = CHOSEN.get().map(|chosen| &chosen.default);
        let mut open = default.into_iter().chain(OTHERS.iter().filter_map(OnceCell::get));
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
    forked().map_or(Ok(()), Err)?;
    CHOSEN.get_or_try_init(choose)
}

fn choose() -> Result<Chosen> {
    watch_for_forks();
    let named = env::parse_with("HIPTHREADS_BACKEND", "hip, cuda or cpu", |text| {
        BACKENDS.into_iter().find(|backend| backend.to_string().eq_ignore_ascii_case(text))
    })?;
    compile::check_settings()?;
    let Some(backend) = named else { return first_that_works(start) };
    let started = start(backend, Gpus::Any).map(|chosen| chosen.expect("it takes any GPU"));
    started.map_err(|error| match error.kind() {
        ErrorKind::Config => error,
        kind => Error::new(kind, format!("HIPTHREADS_BACKEND is {backend}, but {error}")),
    })
}

#[derive(Clone, Copy, PartialEq)]
enum Gpus {
    Discrete,
    Any,
}

/// Tries each backend in turn. One that has only an integrated GPU is put off until just before the CPU.
fn first_that_works<T>(start: impl Fn(Backend, Gpus) -> Result<Option<T>>) -> Result<T> {
    let mut reasons = String::from("no backend works");
    let mut order = VecDeque::from(BACKENDS.map(|backend| (backend, Gpus::Discrete)));
    while let Some((backend, gpus)) = order.pop_front() {
        match start(backend, gpus) {
            Ok(Some(chosen)) => return Ok(chosen),
            Ok(None) => order.insert(order.len() - 1, (backend, Gpus::Any)),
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

/// `None` if the backend's best device is integrated, and that is not enough.
fn start(backend: Backend, gpus: Gpus) -> Result<Option<Chosen>> {
    let count = count(backend)?.min(MAX_DEVICES);
    let (index, is_integrated) = match Vendor::of(backend) {
        Some(vendor) => best_gpu(vendor.driver()?, count)?,
        None => compile::compiler(backend, None).map(|_| (0, false))?,
    };
    if is_integrated && gpus == Gpus::Discrete {
        return Ok(None);
    }
    Ok(Some(Chosen { backend, count, default: open(backend, index)? }))
}

/// Of the GPUs that there is code for, the first discrete one or else the first, and whether that
/// is integrated.
fn best_gpu(api: &Api, count: usize) -> Result<(usize, bool)> {
    let mut passed = Vec::new();
    for index in 0..count {
        let info = Gpu::info(api, index)?;
        match compile::check_target(&info.as_target(), Some(api.major_version())) {
            Ok(()) if !info.is_integrated => return Ok((index, false)),
            outcome => passed.push(outcome.map(|()| (index, true))),
        }
    }
    passed.into_iter().reduce(Result::or).expect("a backend that has started has a device")
}

fn count(backend: Backend) -> Result<usize> {
    Vendor::of(backend).map_or(Ok(1), |vendor| vendor.driver()?.device_count())
}

fn open(backend: Backend, index: usize) -> Result<Device> {
    let device = match Vendor::of(backend) {
        Some(vendor) => {
            let api = vendor.driver()?;
            let (gpu, info) = Gpu::open(api, index)?;
            Device::new(index, info, Box::new(gpu), Some(api.major_version()))
        }
        None => {
            let (cpu, info) = Cpu::open()?;
            Device::new(index, info, Box::new(cpu), None)
        }
    };
    log_at!(Level::Info, "opened {device}");
    Ok(device)
}

/// Describes a backend's driver library and devices, without opening any of them.
pub(crate) fn probe(backend: Backend) -> Vec<Result<String>> {
    let describe = |info: super::DeviceInfo| {
        format!(
            "{}: {}, {} compute units, wave size {}, {} MiB{}{}{}",
            info.name,
            info.target,
            info.compute_units,
            info.wave_size,
            info.total_memory >> 20,
            if info.is_integrated { ", integrated" } else { "" },
            if info.has_coherent_copies { "" } else { ", copies pause the kernel" },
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

/// The default device again, with streams of its own, so that a test can run its own kernel.
#[cfg(test)]
pub(super) fn open_private() -> &'static Device {
    let Chosen { backend, default, .. } = chosen().unwrap();
    Box::leak(Box::new(open(*backend, default.index()).unwrap()))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The backend that is chosen, if each vendor has a GPU that is integrated, or is not, or none.
    fn choice(amd: Option<bool>, nvidia: Option<bool>) -> Backend {
        let start = |backend, gpus| match [amd, nvidia, Some(false)][backend as usize] {
            Some(is_integrated) => Ok((!is_integrated || gpus == Gpus::Any).then_some(backend)),
            None => Err(Error::new(ErrorKind::Unavailable, "no GPU")),
        };
        first_that_works(start).unwrap()
    }

    #[test]
    fn a_discrete_gpu_comes_before_an_integrated_one_and_that_before_the_cpu() {
        assert_eq!(choice(Some(false), Some(false)), Backend::Hip);
        assert_eq!(choice(Some(true), Some(false)), Backend::Cuda);
        assert_eq!(choice(Some(true), Some(true)), Backend::Hip);
        assert_eq!(choice(Some(true), None), Backend::Hip);
        assert_eq!(choice(None, Some(true)), Backend::Cuda);
        assert_eq!(choice(None, None), Backend::Cpu);
    }
}
