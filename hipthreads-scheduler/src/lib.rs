//! The host's side of the persistent scheduler. `docs/scheduler.md` explains the protocols.
//!
//! Locks are taken in this order: `code.loaded`, `machine`, `submissions`, `slots`; and `messages`
//! before `code.program`. A user's `Display` runs with none of them.
//!
//! This crate is internal to hipthreads. Only what `hipthreads` exports is covered by a stability
//! promise.

mod access;
mod arena;
mod backlog;
mod census;
mod code;
mod completion;
mod detached;
mod gates;
mod images;
mod machine;
mod messages;
mod monitor;
mod notices;
mod output;
mod pages;
mod precompile;
mod replies;
mod reports;
mod ring;
mod settings;
mod slots;
mod submit;
mod trace;
mod watching;

use std::sync::atomic::Ordering::{Acquire, Release};
use std::sync::atomic::{AtomicU64, AtomicUsize};
use std::sync::{Mutex, MutexGuard, Once, OnceLock, PoisonError, RwLock};
use std::thread::{self, Thread};
use std::time::Instant;

pub use access::Access;
pub use completion::Completion;
pub use gates::GateMode;
use hipthreads_abi::error::{Error, ErrorKind, Result};
use hipthreads_abi::records::host_page::HostPage;
use hipthreads_driver::{Backend, Device, MAX_DEVICES, forked};
pub use notices::{Occasion, Subscription};
use once_cell::sync::OnceCell;
pub use reports::{Statistics, ThreadDump, ThreadGroup, ThreadState, statistics, thread_dump};
pub use settings::RuntimeBuilder;
use settings::Settings;
pub use submit::{Shape, Spawn};
pub use watching::{Condition, Wakers};

/// The scheduler of one device. It lives as long as the process.
pub struct Runtime {
    device: &'static Device,
    settings: Settings,
    page: &'static HostPage,
    code: code::Code,
    submissions: Mutex<submit::Submissions>,
    slots: Mutex<slots::Slots>,
    /// Held to read the ring of messages.
    messages: Mutex<()>,
    backlog: backlog::Backlog,
    output: output::Output,
    replies: replies::Replies,
    detached: detached::Detached,
    watched: watching::Watched,
    notices: notices::Notices,

    /// The monitor holds it for as long as the kernel is resident.
    machine: Mutex<machine::Machine>,
    monitor: OnceLock<Thread>,
    /// How many host threads want the kernel out.
    pauses: AtomicUsize,
    /// How many waves a launch has, or 0 before there is a kernel.
    waves: AtomicU64,
    /// Since when no thread could run and no timer was set, unless that has been logged.
    stalled_since: Mutex<Option<Instant>>,
    /// The code of the error that ended the scheduler, or 0.
    failure: AtomicU64,
}

static RUNTIMES: [OnceCell<&'static Runtime>; MAX_DEVICES] =
    [const { OnceCell::new() }; MAX_DEVICES];
/// Written to start a runtime, and read by a copy that relies on there being none.
static STARTING: RwLock<()> = RwLock::new(());

/// Runs a copy of memory that threads also use. Where a running kernel would not see it, or it would
/// not see the kernel's stores, the kernel is out meanwhile.
///
/// `is_foreign` says that another library made the memory. HIP's is usually coarse-grained.
pub fn copying(device: &Device, is_foreign: bool, copy: impl FnOnce() -> Result<()>) -> Result<()> {
    forked().map_or(Ok(()), Err)?;
    if device.info().has_coherent_copies && !(is_foreign && device.backend() == Backend::Hip) {
        return copy();
    }
    let no_start = STARTING.read();
    let Some(runtime) = RUNTIMES[device.index()].get() else { return copy() };
    drop(no_start);
    runtime.paused(|_| copy())
}

/// No invariant here is broken by a panic under a lock, so poison is ignored.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Runtime {
    /// The runtime of this host thread's device, which is started at its first use.
    pub fn current() -> Result<&'static Self> {
        Ok(Self::current_or_start(&RuntimeBuilder::new())?.0)
    }

    /// Also says whether this call started it.
    #[inline]
    fn current_or_start(builder: &RuntimeBuilder) -> Result<(&'static Self, bool)> {
        let (device, mut is_new) = (Device::current()?, false);
        forked().map_or(Ok(()), Err)?;
        if let Some(runtime) = RUNTIMES[device.index()].get() {
            return Ok((runtime, false));
        }
        let _no_copy = STARTING.write();
        let runtime = RUNTIMES[device.index()].get_or_try_init(|| {
            is_new = true;
            Self::start(device, builder.settings(device)?)
        })?;
        Ok((runtime, is_new))
    }

    fn started() -> impl Iterator<Item = &'static Self> {
        RUNTIMES.iter().filter_map(OnceCell::get).copied()
    }

    #[cold]
    fn start(device: &'static Device, settings: Settings) -> Result<&'static Self> {
        let pinned = device.allocate_pinned(size_of::<HostPage>())?;
        // SAFETY: the memory is large enough, aligned and zeroed. Once the runtime exists it is
        // never freed, and until then the reference stays in this function.
        let page = unsafe { &*pinned.host().cast::<HostPage>() };
        let bad_width = bad_width(device);
        let machine = machine::Machine::new(device, page, pinned.address(), &settings, bad_width)?;
        std::mem::forget(pinned);
        let runtime: &'static Self = Box::leak(Box::new(Self {
            device,
            settings,
            page,
            code: code::Code::default(),
            submissions: Mutex::default(),
            slots: Mutex::default(),
            messages: Mutex::default(),
            backlog: backlog::Backlog::new(),
            output: output::Output::new(),
            replies: replies::Replies::default(),
            detached: detached::Detached::default(),
            watched: watching::Watched::default(),
            notices: notices::Notices::default(),
            machine: Mutex::new(machine),
            monitor: OnceLock::new(),
            pauses: 0.into(),
            waves: 0.into(),
            stalled_since: Mutex::default(),
            failure: 0.into(),
        }));
        let monitor =
            thread::Builder::new().name("hipthreads".into()).spawn(|| runtime.run_monitor());
        let monitor = monitor.map_err(|error| {
            Error::new(ErrorKind::Unavailable, format!("cannot start a host thread: {error}"))
        })?;
        runtime.monitor.get_or_init(|| monitor.thread().clone());
        shut_down_at_exit();
        Ok(runtime)
    }

    /// The device that it runs on.
    #[inline]
    pub fn device(&self) -> &'static Device {
        self.device
    }

    /// The lanes in a wave of that device.
    #[inline]
    pub fn wave_size(&self) -> u32 {
        self.device.info().wave_size
    }

    /// How many waves the loaded kernel runs.
    pub fn waves(&self) -> Option<u64> {
        Some(self.waves.load(Acquire)).filter(|waves| *waves != 0)
    }

    fn set_waves(&self, waves: u64) {
        self.waves.store(waves, Release);
    }

    /// What has ended it, if anything has.
    #[inline]
    pub fn failure(&self) -> Option<Error> {
        Some(self.failure.load(Acquire))
            .filter(|code| *code != 0)
            .map(Error::from_code)
            .or_else(forked)
    }

    fn check(&self) -> Result<()> {
        self.failure().map_or(Ok(()), Err)
    }

    fn bad_width(&self) -> Error {
        bad_width(self.device)
    }
}

fn bad_width(device: &Device) -> Error {
    let text = format!("a thread's width must be from 1 to {}", device.info().wave_size);
    Error::new(ErrorKind::InvalidArgument, text)
}

/// Handlers run in reverse order, so this one runs before those of the driver, which is loaded.
fn shut_down_at_exit() {
    unsafe extern "C" {
        safe fn atexit(handler: extern "C" fn()) -> std::ffi::c_int;
    }
    extern "C" fn shut_down_all() {
        Runtime::started().filter(|_| forked().is_none()).for_each(Runtime::shut_down);
    }
    static REGISTERED: Once = Once::new();
    REGISTERED.call_once(|| _ = atexit(shut_down_all));
}
