//! What can be tuned, and its defaults.

use std::ops::RangeInclusive;
use std::path::PathBuf;
use std::time::Duration;

use hipthreads_abi::error::{Error, ErrorKind, Result};
use hipthreads_driver::env;
use hipthreads_driver::{Backend, Device};
use hipthreads_kernels::headers::{FAST_PATHS, Options};

use crate::Runtime;

const WAVES: RangeInclusive<u64> = 1..=64;
const MEBIBYTES: RangeInclusive<u64> = 1..=1 << 18;
const MICROSECONDS: RangeInclusive<u64> = 0..=60_000_000;
const MILLISECONDS: RangeInclusive<u64> = 0..=60_000;
/// Watchdogs allow two seconds or more, and the display stands still meanwhile.
const STAY_UNDER_WATCHDOG: u64 = 100;

#[derive(Clone, Debug)]
pub(crate) struct Settings {
    /// At most so many waves on each compute unit of a GPU. Occupancy may allow fewer.
    pub(crate) waves_per_unit: u32,
    /// How many of those steal any work. Short threads run fastest on few waves, whose frames then
    /// fit in the cache, so the others help only with long threads and with `bulk`.
    pub(crate) regular_waves_per_unit: u32,
    /// The most bytes for the frames of threads and for their heap.
    pub(crate) memory_limit: u64,
    /// How long the kernel stays with nothing to run.
    pub(crate) idle_time: Duration,
    /// After how long the kernel steps out even if it is busy, or zero for never.
    pub(crate) longest_stay: Duration,
    /// Whether the first kernel has every registered body, or only those that are used.
    pub(crate) precompile: bool,
    /// Whether the failures of detached threads go to standard error.
    pub(crate) reports_panics: bool,
    /// What the kernel is compiled with or without.
    pub(crate) kernel: Options,
    /// Where the trace goes, if the kernel is compiled to keep one.
    pub(crate) trace: Option<PathBuf>,
}

/// Starts the runtime with settings other than its defaults.
///
/// Without it, the first spawn starts the runtime. A setting that is left out comes from its
/// environment variable, or else from the device.
///
/// ```no_run
/// # use hipthreads_scheduler as hipthreads;
/// hipthreads::RuntimeBuilder::new().waves_per_unit(8).memory_limit(2 << 30).start()?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, Default)]
#[must_use = "nothing changes until `start` is called"]
pub struct RuntimeBuilder {
    waves_per_unit: Option<u64>,
    registers: Option<u64>,
    mebibytes: Option<u64>,
    idle_microseconds: Option<u64>,
    stay_milliseconds: Option<u64>,
    reports_panics: Option<bool>,
    counters: Option<bool>,
    trace: Option<PathBuf>,
}

impl RuntimeBuilder {
    /// With nothing set.
    pub fn new() -> Self {
        Self::default()
    }

    /// Runs at most this many waves on each compute unit of a GPU: 1 to 64, rounded up to a
    /// multiple of 4. Fewer leave more room for other kernels. (`HIPTHREADS_WAVES_PER_UNIT`)
    pub fn waves_per_unit(self, waves: u32) -> Self {
        Self { waves_per_unit: Some(waves.into()), ..self }
    }

    /// Lets each lane of an NVIDIA GPU use up to this many registers, from 64 to 224. A large body then
    /// keeps more at hand, but fewer waves fit. It needs CUDA 12.4. (`HIPTHREADS_REGISTERS`)
    pub fn registers(self, registers: u32) -> Self {
        Self { registers: Some(registers.into()), ..self }
    }

    /// The most bytes for threads' frames and for their heap: 1 MiB to 256 GiB. Past it, a spawn or
    /// an allocation fails with [`ErrorKind::OutOfMemory`]. (`HIPTHREADS_MEMORY_LIMIT_MIB`)
    pub fn memory_limit(self, bytes: u64) -> Self {
        Self { mebibytes: Some(bytes >> 20), ..self }
    }

    /// How long the kernel stays on the device with nothing to run: at most a minute.
    /// (`HIPTHREADS_IDLE_MICROSECONDS`)
    pub fn idle_time(self, time: Duration) -> Self {
        Self { idle_microseconds: Some(time.as_micros().try_into().unwrap_or(u64::MAX)), ..self }
    }

    /// After how long a busy kernel steps off the device for a moment: at most a minute, or zero for
    /// never. The default is 100 ms on a GPU with a display watchdog, and zero elsewhere.
    /// (`HIPTHREADS_STAY_MILLISECONDS`)
    pub fn longest_stay(self, time: Duration) -> Self {
        let milliseconds = time.as_nanos().div_ceil(1_000_000).try_into().unwrap_or(u64::MAX);
        Self { stay_milliseconds: Some(milliseconds), ..self }
    }

    /// Whether the panic of a detached thread is written to standard error, as it is by default.
    /// (`HIPTHREADS_REPORT_PANICS=0`)
    pub fn report_panics(self, on: bool) -> Self {
        Self { reports_panics: Some(on), ..self }
    }

    /// Keeps the counts that [`statistics`](super::statistics) reads. (`HIPTHREADS_COUNTERS=1`)
    pub fn counters(self, on: bool) -> Self {
        Self { counters: Some(on), ..self }
    }

    /// Records what each wave runs, and writes it to this file for Perfetto when the process ends.
    /// (`HIPTHREADS_TRACE`)
    pub fn trace(self, file: impl Into<PathBuf>) -> Self {
        Self { trace: Some(file.into()), ..self }
    }

    /// Starts the runtime of the current device.
    ///
    /// # Errors
    ///
    /// [`ErrorKind::Config`] if it has started already or a setting is out of range.
    pub fn start(self) -> Result<()> {
        if Runtime::current_or_start(&self)?.1 {
            return Ok(());
        }
        let text = "the runtime has started already: call RuntimeBuilder::start before any spawn";
        Err(Error::new(ErrorKind::Config, text))
    }

    pub(crate) fn settings(&self, device: &Device) -> Result<Settings> {
        let is_cpu = device.backend() == Backend::Cpu;
        let half = device.info().total_memory / 2;
        let default_limit = if is_cpu { half.min(4 << 30) } else { half };
        let waves = choose(self.waves_per_unit, "WAVES_PER_UNIT", "waves_per_unit", WAVES)?;
        let regular = env::number("HIPTHREADS_REGULAR_WAVES_PER_UNIT", WAVES)?.unwrap_or(12);
        let mebibytes =
            choose(self.mebibytes, "MEMORY_LIMIT_MIB", "memory_limit in MiB", MEBIBYTES)?;
        let idle =
            choose(self.idle_microseconds, "IDLE_MICROSECONDS", "idle_time in µs", MICROSECONDS)?;
        let stay = choose(
            self.stay_milliseconds,
            "STAY_MILLISECONDS",
            "longest_stay in ms",
            MILLISECONDS,
        )?;
        let default_stay = if device.info().watchdog { STAY_UNDER_WATCHDOG } else { 0 };
        Ok(Settings {
            waves_per_unit: waves.unwrap_or(28) as u32,
            regular_waves_per_unit: if is_cpu { u32::MAX } else { regular as u32 },
            memory_limit: mebibytes.map_or(default_limit, |mebibytes| mebibytes << 20),
            idle_time: Duration::from_micros(idle.unwrap_or(2000)),
            longest_stay: Duration::from_millis(stay.unwrap_or(default_stay)),
            precompile: env::number("HIPTHREADS_PRECOMPILE", 0..=1)? != Some(0),
            reports_panics: match self.reports_panics {
                Some(on) => on,
                None => env::number("HIPTHREADS_REPORT_PANICS", 0..=1)? != Some(0),
            },
            kernel: self.kernel_options()?,
            trace: self.trace_path(),
        })
    }

    pub(crate) fn kernel_options(&self) -> Result<Options> {
        let counters = choose(self.counters.map(u64::from), "COUNTERS", "counters", 0..=1)?;
        Ok(Options {
            counters: counters == Some(1),
            trace: self.trace_path().is_some(),
            checks: cfg!(debug_assertions),
            random_turns: env::number("HIPTHREADS_RANDOM_TURNS", 0..=1)? == Some(1),
            fast_paths_off: fast_paths_off()?,
            registers: choose(self.registers, "REGISTERS", "registers", 64..=224)?,
        })
    }

    fn trace_path(&self) -> Option<PathBuf> {
        self.trace.clone().or_else(|| env::path("HIPTHREADS_TRACE"))
    }
}

/// In a fixed order, so that the same set finds the same code in the cache.
fn fast_paths_off() -> Result<Vec<&'static str>> {
    let expected = format!("all, or some of {} with commas between", FAST_PATHS.join(", "));
    let paths = env::parse_with("HIPTHREADS_FAST_PATHS_OFF", &expected, |text| {
        let names: Vec<&str> = text.split(',').map(str::trim).collect();
        let is_named = |path: &&str| names.contains(path) || names.contains(&"all");
        let are_known = names.iter().all(|name| *name == "all" || FAST_PATHS.contains(name));
        are_known.then(|| FAST_PATHS.iter().copied().filter(is_named).collect())
    })?;
    Ok(paths.unwrap_or_default())
}

/// The builder's value, or else the variable's.
fn choose(
    given: Option<u64>,
    variable: &str,
    name: &str,
    range: RangeInclusive<u64>,
) -> Result<Option<u64>> {
    match given {
        None => env::number(&format!("HIPTHREADS_{variable}"), range),
        Some(value) if range.contains(&value) => Ok(given),
        Some(value) => {
            let (least, most) = range.into_inner();
            let text = format!("{name} is {value}, but it must be from {least} to {most}");
            Err(Error::new(ErrorKind::Config, text))
        }
    }
}
