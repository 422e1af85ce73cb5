//! The host's cores as a device: a module is a shared library, and a wave is a host thread.

use std::alloc::{self, Layout};
use std::ffi::c_void;
use std::fs::File;
use std::io::{self, Write};
use std::os::fd::{FromRawFd, IntoRawFd};
use std::path::Path;
use std::ptr;
use std::sync::{LazyLock, Mutex};
use std::thread::{self, JoinHandle};

use hipthreads_abi::error::{Error, ErrorKind, Result};
use log::Level;

use super::{
    ALIGNMENT, Backend, DeviceInfo, Driver, KERNEL_NAME, Kernel, Placement, Transfer, lock,
};
use crate::env;
use crate::library::Library;
use crate::log_at;

/// Only the pages that a wave touches take memory.
const WAVE_STACK_BYTES: usize = 64 << 20;

type KernelFunction = unsafe extern "C" fn(parameter: *mut c_void, wave: u32, waves: u32);

pub(super) struct Cpu {
    wave_size: u32,
    /// Each launch joins the one before it, so the newest ends last.
    newest_launch: Mutex<Option<JoinHandle<Result<()>>>>,
}

impl Cpu {
    pub(super) fn open() -> Result<(Self, DeviceInfo)> {
        let wave_size = env::parse_with("HIPTHREADS_CPU_WAVE_SIZE", "32 or 64", |text| {
            text.parse().ok().filter(|size| matches!(size, 32 | 64))
        })?
        .unwrap_or(32);
        let waves = env::number("HIPTHREADS_CPU_WAVES", 1..=1024)?;
        let cores = thread::available_parallelism().map_or(1, |cores| cores.get() as u64);
        let info = DeviceInfo {
            name: processor_name().unwrap_or_else(|| "host processor".into()),
            backend: Backend::Cpu,
            target: std::env::consts::ARCH.into(),
            wave_size,
            compute_units: waves.unwrap_or(cores.clamp(2, 1024)) as u32,
            total_memory: host_memory(),
            clock_hz: 1_000_000_000,
            watchdog: false,
            is_integrated: false,
            has_coherent_copies: true,
        };
        Ok((Self { wave_size, newest_launch: Mutex::default() }, info))
    }
}

/// In bytes.
pub(super) fn host_memory() -> u64 {
    static BYTES: LazyLock<u64> = LazyLock::new(|| {
        // SAFETY: `sysconf` has no preconditions.
        let [pages, page_bytes] =
            [libc::_SC_PHYS_PAGES, libc::_SC_PAGESIZE].map(|name| unsafe { libc::sysconf(name) });
        (pages as u64).saturating_mul(page_bytes as u64)
    });
    *BYTES
}

fn processor_name() -> Option<String> {
    let lines = io::BufRead::lines(io::BufReader::new(File::open("/proc/cpuinfo").ok()?));
    let line = lines.map_while(Result::ok).find(|line| line.starts_with("model name"))?;
    Some(line.split_once(':')?.1.trim().into())
}

fn failed(what: &str, why: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::Driver, format!("the CPU backend could not {what}: {why}"))
}

/// An anonymous file, so that the bytes loaded are the bytes checked. It stays open, because the
/// loader would take a second file with the same number for the first.
fn anonymous_file(contents: &[u8]) -> io::Result<String> {
    // SAFETY: the name is a C string.
    let descriptor = unsafe { libc::memfd_create(c"hipthreads".as_ptr(), libc::MFD_CLOEXEC) };
    if descriptor < 0 {
        return Err(io::Error::last_os_error());
    }
    // SAFETY: the descriptor is open, and nothing else owns it.
    let mut file = unsafe { File::from_raw_fd(descriptor) };
    file.write_all(contents)?;
    // By process id, not `self`, so that debuggers and symbolisers can open it too.
    let process = std::fs::read_link("/proc/self")?;
    Ok(format!("/proc/{}/fd/{}", process.display(), file.into_raw_fd()))
}

fn wave_thread(wave: u32) -> thread::Builder {
    thread::Builder::new().name(format!("ht-wave-{wave}")).stack_size(WAVE_STACK_BYTES)
}

fn join(launch: JoinHandle<Result<()>>) -> Result<()> {
    launch.join().unwrap_or_else(|_| Err(failed("run a wave", "its host thread panicked")))
}

impl Driver for Cpu {
    fn allocate(&self, bytes: usize, _: Placement) -> Result<Option<u64>> {
        // The system may promise more than it has, and end the process when the pages are touched.
        let layout = Layout::from_size_align(bytes.max(1), ALIGNMENT).ok();
        let layout = layout.filter(|_| bytes as u64 <= host_memory());
        // SAFETY: the size is not zero.
        Ok(layout.map(|layout| unsafe { alloc::alloc(layout) } as u64).filter(|at| *at != 0))
    }

    unsafe fn free(&self, address: u64, bytes: usize) -> Result<()> {
        // SAFETY: `allocate` made this layout and this pointer.
        unsafe {
            let layout = Layout::from_size_align_unchecked(bytes.max(1), ALIGNMENT);
            alloc::dealloc(address as *mut u8, layout);
        }
        Ok(())
    }

    fn free_waits(&self) -> bool {
        false
    }

    fn allocate_pinned(&self, bytes: usize) -> Result<(u64, u64)> {
        let address = self.allocate(bytes, Placement::Coherent)?.ok_or_else(|| {
            Error::new(ErrorKind::OutOfMemory, format!("the host has no room for {bytes} bytes"))
        })?;
        Ok((address, address))
    }

    fn check_foreign(&self, _: u64, _: usize) -> Result<()> {
        Ok(())
    }

    unsafe fn transfer(&self, bytes: usize, transfer: Transfer) -> Result<()> {
        let copy = ptr::copy_nonoverlapping::<u8>;
        // SAFETY: the caller's promise, and this device's addresses are the host's.
        unsafe {
            match transfer {
                Transfer::Write { to, from } => copy(from, to as _, bytes),
                Transfer::Read { to, from } => copy(from as _, to, bytes),
                Transfer::Copy { to, from } => copy(from as _, to as _, bytes),
                Transfer::Fill { to, byte } => ptr::write_bytes(to as *mut u8, byte, bytes),
            }
        }
        Ok(())
    }

    fn load(&self, code: &[u8]) -> Result<Kernel> {
        let path = anonymous_file(code).map_err(|why| failed("store a module", why))?;
        let library =
            Library::open(Path::new(&path)).map_err(|why| failed("load a module", why))?;
        // SAFETY: this is the kernel's signature on the CPU.
        let kernel: KernelFunction = unsafe { library.function(&KERNEL_NAME.to_string_lossy()) }
            .map_err(|_| failed("load a module", "it has no kernel"))?;
        Ok(Kernel(kernel as usize))
    }

    fn blocks_per_unit(&self, _: Kernel, _: u32) -> Result<u32> {
        Ok(1)
    }

    unsafe fn launch(
        &self,
        kernel: Kernel,
        blocks: u32,
        threads: u32,
        parameter: u64,
    ) -> Result<()> {
        let waves = blocks * threads / self.wave_size;
        // SAFETY: `load` made the number from such a function, and the caller vouches for the
        // parameter.
        let run = move |wave| unsafe {
            std::mem::transmute::<usize, KernelFunction>(kernel.0)(parameter as _, wave, waves);
        };
        let mut newest = lock(&self.newest_launch);
        let previous = newest.take();
        let launch = wave_thread(0).spawn(move || {
            previous.map_or(Ok(()), join)?;
            thread::scope(|scope| {
                // As on a GPU, the scheduler does not count on every wave getting to run.
                for wave in 1..waves {
                    if let Err(why) = wave_thread(wave).spawn_scoped(scope, move || run(wave)) {
                        log_at!(Level::Warn, "only {wave} of {waves} waves could start: {why}");
                        break;
                    }
                }
                run(0);
            });
            Ok(())
        });
        *newest = Some(launch.map_err(|why| failed("start a thread", why))?);
        Ok(())
    }

    fn is_idle(&self) -> Result<bool> {
        let mut newest = lock(&self.newest_launch);
        newest.take_if(|launch| launch.is_finished()).map_or(Ok(()), join)?;
        Ok(newest.is_none())
    }
}
