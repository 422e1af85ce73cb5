//! The kernel and its memory. Whoever holds the [`Machine`] decides whether the kernel runs.

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::time::{Duration, Instant};

use hipthreads_abi::error::{Error, Result};
use hipthreads_abi::records::Field;
use hipthreads_abi::records::arena::LISTED_BINS;
use hipthreads_abi::records::host_page::{GONE, HostPage, RESIDENT};
use hipthreads_abi::records::root::*;
use hipthreads_driver::{Backend, Device, Kernel, Memory};
use hipthreads_kernels::Image;

use crate::Settings;
use crate::arena::{Arena, allocate_tables};
use crate::trace::Trace;

pub(crate) struct Machine {
    pub(crate) device: &'static Device,
    pub(crate) page: &'static HostPage,
    pub(crate) arena: Arena,
    /// A copy of the kernel's, which is current while the kernel is out.
    pub(crate) root: Root,
    /// The root, and then the tables that start as zeros.
    tables: Memory,
    wave_memory: Memory,
    images: Vec<Memory>,
    pub(crate) trace: Option<Trace>,
    kernel: Option<Kernel>,
    pub(crate) launches: u64,
    blocks_with_room: u64,
    /// When the kernel last left.
    pub(crate) left_at: Instant,
}

fn waves_per_block(device: &Device) -> u64 {
    if device.backend() == Backend::Cpu { 1 } else { GPU_WAVES_PER_BLOCK.into() }
}

/// How many blocks with more registers than usual leave a unit room for a usual one.
fn blocks_with_room(device: &Device, settings: &Settings) -> u64 {
    // For each lane of a block, a multiprocessor has 512 registers. It hands them out in eights.
    let registers = settings.kernel.registers.filter(|_| device.backend() == Backend::Cuda);
    registers.map_or(0, |each| (512 - 64) / each.next_multiple_of(8))
}

/// The waves that would run if registers were no limit.
pub(crate) fn most_waves(device: &Device, settings: &Settings) -> u64 {
    let per_unit = match device.backend() {
        Backend::Cpu => 1,
        _ => u64::from(settings.waves_per_unit).next_multiple_of(waves_per_block(device)),
    };
    u64::from(device.info().compute_units) * per_unit
}

impl Machine {
    pub(crate) fn new(
        device: &'static Device,
        page: &'static HostPage,
        page_address: u64,
        settings: &Settings,
        bad_width: Error,
    ) -> Result<Self> {
        let lanes = device.info().wave_size as usize;
        let waves = most_waves(device, settings) as usize;
        let units = u64::from(device.info().compute_units);
        let buckets = (waves * lanes * 2).next_power_of_two().max(1 << 16);
        let sizes = [
            size_of::<Root>(),
            waves * OUTBOX_BYTES,
            buckets * BUCKET_BYTES,
            ALARM_GROUPS * LISTS_IN_GROUP * ALARM_LIST_BYTES,
            ALARM_GROUPS * 8,
            units as usize * 4,
            waves * lanes * LISTED_BINS * 8,
        ];
        let mut root = Root::default();
        let tables;
        (
            tables,
            [
                _,
                root.outboxes,
                root.buckets,
                root.alarm_lists,
                root.alarm_groups,
                root.unit_waves,
                root.caches,
            ],
        ) = allocate_tables(device, sizes)?;
        let wave_memory =
            device.allocate(waves * (WAVE_MEMORY_BYTES + LANE_MEMORY_BYTES * lanes))?;
        let arena = Arena::new(device, page, settings, waves, &mut root)?;
        root.host = page_address;
        root.units = units;
        root.regular_waves = settings.regular_waves_per_unit.into();
        root.memories = wave_memory.address();
        root.outbox_count = waves as u64;
        root.bucket_mask = buckets as u64 - 1;
        root.idle_nanoseconds = settings.idle_time.as_nanos() as u64;
        root.stay_nanoseconds = settings.longest_stay.as_nanos() as u64;
        root.tick_scale = (1_000_000_000 << 32) / device.info().clock_hz;
        root.bad_width = bad_width.code();
        root.error_base = device.error_key_base();
        let trace =
            settings.trace.as_ref().map(|path| Trace::new(device, path, waves)).transpose()?;
        if let Some(trace) = &trace {
            root.spans = trace.memory.address();
            root.spans_per_wave = trace.spans_per_wave as u64;
        }
        page.leaving.store(GONE, Relaxed);
        let (kernel, launches, left_at) = (None, 0, Instant::now());
        Ok(Self {
            device,
            page,
            arena,
            root,
            tables,
            wave_memory,
            images: Vec::new(),
            trace,
            kernel,
            launches,
            blocks_with_room: blocks_with_room(device, settings),
            left_at,
        })
    }

    /// Loads those that are new. The others keep their address and their statics' values.
    pub(crate) fn add_images(&mut self, all: &[Image]) -> Result<()> {
        for image in &all[self.images.len()..] {
            let (memory, address) = crate::images::load(self.device, image)?;
            self.root.module_data[self.images.len()] = address;
            self.images.push(memory);
        }
        Ok(())
    }

    /// Makes later launches run this kernel, which has every entry of the one before.
    pub(crate) fn install(&mut self, kernel: Kernel) -> Result<()> {
        let per_block = waves_per_block(self.device);
        let fit = u64::from(self.device.blocks_per_unit(kernel, per_block as u32)?);
        // One block's room is left on each unit, since some copies and fills are kernels.
        let per_unit = fit.saturating_sub(1).max(self.blocks_with_room.min(fit)).max(1);
        let blocks = per_unit * u64::from(self.device.info().compute_units);
        self.root.waves = (blocks * per_block).min(self.root.outbox_count);
        self.kernel = Some(kernel);
        Ok(())
    }

    pub(crate) fn reserved_bytes(&self) -> u64 {
        self.arena.reserved_bytes() + (self.tables.len() + self.wave_memory.len()) as u64
    }

    pub(crate) fn has_kernel(&self) -> bool {
        self.kernel.is_some()
    }

    /// Whether the kernel left work behind, or has not read every command before `tail`.
    pub(crate) fn has_work(&self, tail: u64) -> bool {
        self.root.leftover != 0 || self.root.command_cursor / 2 != tail
    }

    /// When the first sleeper is due, or the next sweep for the waiters of starved jobs.
    pub(crate) fn next_alarm(&self) -> Option<Instant> {
        let soonest = self.root.soonest_alarm.max(self.root.next_abandoning);
        let due = Some(!soonest).filter(|due| *due != u64::MAX)?;
        self.left_at.checked_add(Duration::from_nanos(due.saturating_sub(self.root.exit_time)))
    }

    pub(crate) fn launch(&mut self) -> Result<()> {
        let Some(kernel) = self.kernel else { return Ok(()) };
        self.launches += 1;
        let root = &mut self.root;
        (root.closing, root.end_of_stay, root.end_of_shortage, root.leftover) = (0, 0, 0, 0);
        (root.busy_waves, root.arrived_waves, root.departed_waves) = (0, 0, 0);
        let per_block = waves_per_block(self.device);
        let blocks = (root.waves / per_block) as u32;
        let mut bytes = [0; size_of::<Root>()];
        root.write_to(&mut bytes);
        // SAFETY: the tables start with the root, and the kernel is out.
        unsafe { self.device.write(self.tables.address(), &bytes)? };
        self.page.leaving.store(RESIDENT, Release);
        // SAFETY: the root describes memory that lives as long as the process.
        unsafe { self.device.launch(kernel, blocks, per_block as u32, self.tables.address()) }
    }

    pub(crate) fn kernel_is_gone(&self) -> bool {
        self.page.leaving.load(Acquire) == GONE
    }

    /// Follows a launch, once the kernel is gone.
    pub(crate) fn collect(&mut self) -> Result<()> {
        self.left_at = Instant::now();
        self.device.wait_idle()?;
        self.root = Root::read_from(&self.read(self.tables.address(), size_of::<Root>())?);
        Ok(())
    }

    /// Copies scheduler memory to the host. The kernel must be out.
    pub(crate) fn read(&self, address: u64, bytes: usize) -> Result<Vec<u8>> {
        let mut copy = vec![0; bytes];
        // SAFETY: callers pass parts of the tables or of the arena, which nothing is changing.
        unsafe { self.device.read(address, &mut copy)? };
        Ok(copy)
    }

    /// Gives back what the arena can spare. The kernel must be out.
    pub(crate) fn trim_arena(&mut self) -> Result<()> {
        self.arena.trim(&mut self.root)
    }
}
