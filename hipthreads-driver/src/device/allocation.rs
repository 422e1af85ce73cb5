//! Allocation that never waits for the scheduler.
//!
//! Both vendors' `free` waits until every kernel on the device has exited, and ours may stay for
//! hours. So dropped memory goes to a pool, where it can be used again at once, and whole chunks go
//! back to the driver only at a moment when the kernel is known to be out.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, MutexGuard};
use std::time::{Duration, Instant};

use hipthreads_abi::error::{Error, ErrorKind, Result};
use log::Level;

use super::pool::Pool;
use super::{ALIGNMENT, Device, Placement, cpu, lock};
use crate::log_at;

/// Chunks are multiples of this, which is also the drivers' own granule.
const CHUNK_BYTES: usize = 2 << 20;
/// Smaller allocations have chunks of their own, so that one of them cannot pin a huge chunk.
const SMALL_BYTES: usize = CHUNK_BYTES / 2;
/// How much each pool keeps for later when it could give it back.
const KEPT_BYTES: u64 = 32 << 20;
/// How long an allocation that would otherwise fail waits for the kernel to step out.
const PATIENCE: Duration = Duration::from_millis(250);

#[derive(Default)]
pub(super) struct Allocator {
    /// By placement, then small before large.
    pools: [[Mutex<Pool>; 2]; 2],
    /// Freeing pinned memory waits for the kernels of every device, so it is only ever reused.
    spare_pinned: Mutex<BTreeSet<PinnedBlock>>,
    /// Memory that other libraries have lent.
    foreign: Mutex<Vec<Range<u64>>>,
    starved: AtomicUsize,
}

impl Allocator {
    fn pool(&self, placement: Placement, bytes: usize) -> MutexGuard<'_, Pool> {
        lock(&self.pools[placement as usize][usize::from(bytes > SMALL_BYTES)])
    }

    fn spare_bytes(&self) -> u64 {
        self.pools.as_flattened().iter().map(|pool| lock(pool).spare_bytes()).sum()
    }
}

/// Device memory. Dropping it never waits for the kernel.
pub struct Memory {
    device: &'static Device,
    address: u64,
    len: usize,
    /// `None` if another library owns the memory.
    placement: Option<Placement>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct PinnedBlock {
    capacity: usize,
    host: u64,
    address: u64,
}

/// Host memory that a running kernel reads and writes coherently.
pub struct Pinned {
    device: &'static Device,
    block: PinnedBlock,
    len: usize,
}

impl Device {
    /// Uninitialised memory for the scheduler's own state.
    pub fn allocate(&'static self, bytes: usize) -> Result<Memory> {
        self.allocate_in(Placement::Private, bytes)
    }

    /// Uninitialised memory that the host reads and rewrites while the kernel stays resident.
    pub fn allocate_coherent(&'static self, bytes: usize) -> Result<Memory> {
        self.allocate_in(Placement::Coherent, bytes)
    }

    /// Zeroed host memory that the device can address.
    pub fn allocate_pinned(&'static self, len: usize) -> Result<Pinned> {
        self.check_health()?;
        if len as u64 > cpu::host_memory() {
            let text = format!("the host has no room to pin {len} bytes");
            return Err(Error::new(ErrorKind::OutOfMemory, text));
        }
        // With four sizes to each doubling, little is wasted and a block is soon used again.
        let capacity = len.max(1).next_multiple_of((len.next_power_of_two() / 8).max(4096));
        let spare = {
            let mut spare = lock(&self.allocator.spare_pinned);
            let least = spare.range(PinnedBlock { capacity, host: 0, address: 0 }..).next();
            let found = least.copied().filter(|block| block.capacity <= 2 * capacity);
            found.and_then(|block| spare.take(&block))
        };
        let block = match spare {
            Some(block) => block,
            None => {
                let (host, address) = self.driver.allocate_pinned(capacity)?;
                PinnedBlock { host, address, capacity }
            }
        };
        // SAFETY: the block is ours alone, and at least this long.
        unsafe { std::ptr::write_bytes(block.host as *mut u8, 0, len) };
        Ok(Pinned { device: self, block, len })
    }

    /// Another library's memory, after what checks the driver allows. It is never freed.
    pub fn borrow_foreign(&'static self, address: u64, len: usize) -> Result<Memory> {
        self.driver.check_foreign(address, len)?;
        let memory = Memory { device: self, address, len, placement: None };
        lock(&self.allocator.foreign).push(memory.range());
        Ok(memory)
    }

    /// Whether the address is in memory that this GPU is known to hold.
    pub(super) fn holds(&self, address: u64) -> bool {
        self.allocator.pools.as_flattened().iter().any(|pool| lock(pool).covers(address))
            || lock(&self.allocator.foreign).iter().any(|range| range.contains(&address))
    }

    /// Whether an allocation could succeed if the kernel left for a moment.
    pub fn wants_idle(&self) -> bool {
        self.allocator.starved.load(Ordering::Relaxed) != 0
    }

    fn allocate_in(&'static self, placement: Placement, len: usize) -> Result<Memory> {
        self.check_health()?;
        if len as u64 > self.info().total_memory {
            return Err(self.no_room(len));
        }
        let mut address = self.try_allocate(placement, len)?;
        if address.is_none() && self.allocator.spare_bytes() != 0 {
            self.reclaim()?;
            address = self.try_allocate(placement, len)?;
        }
        let address = address.ok_or_else(|| self.no_room(len))?;
        Ok(Memory { device: self, address, len, placement: Some(placement) })
    }

    fn try_allocate(&self, placement: Placement, len: usize) -> Result<Option<u64>> {
        if !self.driver.free_waits() {
            return self.driver.allocate(len, placement);
        }
        let bytes = pooled_size(len);
        if let Some(address) = self.allocator.pool(placement, bytes).take(bytes as u64) {
            return Ok(Some(address));
        }
        let chunk_bytes = bytes.next_multiple_of(CHUNK_BYTES);
        Ok(self.driver.allocate(chunk_bytes, placement)?.inspect(|&chunk| {
            self.allocator.pool(placement, bytes).add_chunk(chunk, chunk_bytes as u64, bytes as u64)
        }))
    }

    /// Gives every spare chunk back, if the kernel is out or steps out soon.
    fn reclaim(&self) -> Result<()> {
        self.allocator.starved.fetch_add(1, Ordering::Relaxed);
        let deadline = Instant::now() + PATIENCE;
        let mut result = Ok(());
        while result.is_ok() && self.allocator.spare_bytes() != 0 && Instant::now() < deadline {
            result = self.is_idle().map(|idle| {
                if !idle {
                    std::thread::sleep(Duration::from_micros(200));
                }
            });
        }
        // Whoever emptied the pools holds this lock until the driver has the chunks.
        drop(lock(&self.launched));
        self.allocator.starved.fetch_sub(1, Ordering::Relaxed);
        result
    }

    /// The guard keeps the kernel, which has exited, from being launched meanwhile.
    pub(super) fn release_spare_memory(&self, _launched: &MutexGuard<'_, bool>) {
        let keep = if self.wants_idle() { 0 } else { KEPT_BYTES };
        for pool in self.allocator.pools.as_flattened() {
            let chunks = lock(pool).remove_spare_chunks(keep);
            for (address, bytes) in chunks {
                // SAFETY: this is a whole chunk from the driver, and no part of it is in use.
                if let Err(error) = unsafe { self.driver.free(address, bytes as usize) } {
                    log_at!(
                        Level::Warn,
                        "{bytes} bytes of device memory could not be freed: {error}"
                    );
                }
            }
        }
    }

    fn no_room(&self, bytes: usize) -> Error {
        let total = self.info().total_memory;
        let text = format!("{self} has no room for {bytes} bytes: its memory is {total} bytes");
        Error::new(ErrorKind::OutOfMemory, text)
    }
}

/// With a byte to spare, so that the address of an empty view at the end is still this device's.
fn pooled_size(len: usize) -> usize {
    (len + 1).next_multiple_of(ALIGNMENT)
}

impl Memory {
    /// The address that device code uses.
    pub fn address(&self) -> u64 {
        self.address
    }

    /// The size in bytes.
    #[allow(clippy::len_without_is_empty)]
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether another library owns it.
    pub fn is_foreign(&self) -> bool {
        self.placement.is_none()
    }

    fn range(&self) -> Range<u64> {
        self.address..self.address + self.len as u64
    }
}

impl Drop for Memory {
    fn drop(&mut self) {
        let device = self.device;
        let Some(placement) = self.placement else {
            let mut foreign = lock(&device.allocator.foreign);
            let index = foreign.iter().position(|range| *range == self.range());
            index.map(|index| foreign.swap_remove(index));
            return;
        };
        if device.stream_failure().is_some() {
            return;
        }
        if !device.driver.free_waits() {
            // SAFETY: `try_allocate` made it with this length, and its owner is done with it.
            let _ = unsafe { device.driver.free(self.address, self.len) };
            return;
        }
        let bytes = pooled_size(self.len);
        let spare = {
            let mut pool = device.allocator.pool(placement, bytes);
            pool.give_back(self.address, bytes as u64);
            pool.spare_bytes()
        };
        if spare > KEPT_BYTES {
            // A fault seen here is remembered, and the next call that can fail reports it.
            let _ = device.is_idle();
        }
    }
}

impl Pinned {
    /// The address that the host uses.
    pub fn host(&self) -> *mut u8 {
        self.block.host as *mut u8
    }

    /// The address that device code uses.
    pub fn address(&self) -> u64 {
        self.block.address
    }

    /// The size in bytes.
    #[allow(clippy::len_without_is_empty)]
    pub fn len(&self) -> usize {
        self.len
    }
}

impl Drop for Pinned {
    fn drop(&mut self) {
        if crate::forked().is_none() {
            lock(&self.device.allocator.spare_pinned).insert(self.block);
        }
    }
}
