//! The device memory that frames and the heap are cut from. It grows ahead of the kernel, a region
//! at a time. The kernel keeps to the limit by itself.

use std::sync::atomic::Ordering::{Relaxed, Release};
use std::time::{Duration, Instant};

use hipthreads_abi::error::{Error, ErrorKind, Result};
use hipthreads_abi::records::Field;
use hipthreads_abi::records::arena::*;
use hipthreads_abi::records::host_page::HostPage;
use hipthreads_abi::records::root::Root;
use hipthreads_driver::{Backend, Device, Memory};

use crate::Settings;
use crate::slots::check_address;

const SEGMENT_BYTES: usize = SEGMENT_PAGES * PAGE_BYTES;
/// For how long a full device is not asked again.
const DENIAL: Duration = Duration::from_millis(500);
/// Each shard may hold a slab of each bin, so there is one for so much of the limit.
const BYTES_FOR_SHARD: usize = 8 << 20;
/// The same for a list in a bin's pools. Most have 4 KiB, so that is a sixty-fourth.
const BYTES_FOR_POOLED_LIST: usize = 256 << 10;

pub(crate) struct Arena {
    device: &'static Device,
    page: &'static HostPage,
    /// In bytes. The sizes that follow are in segments.
    limit: usize,
    /// How many the tables have room for. Free ones that no request fits may take it past the limit.
    capacity: usize,
    least_region: usize,
    /// In the order in which the kernel adopts them.
    regions: Vec<(Region, Memory)>,
    /// How many of those it started with, and keeps.
    first_regions: usize,
    tables: Memory,
    answered: u64,
    denied_at: Option<Instant>,
    is_bloated: bool,
}

fn segments_of(region: &Region) -> std::ops::Range<usize> {
    let first = region.first_page as usize / SEGMENT_PAGES;
    first..first + region.pages as usize / SEGMENT_PAGES
}

impl Arena {
    /// It fills in its part of the root.
    pub(crate) fn new(
        device: &'static Device,
        page: &'static HostPage,
        settings: &Settings,
        waves: usize,
        root: &mut Root,
    ) -> Result<Self> {
        let limit = settings.memory_limit as usize;
        let most_bytes = (4 * limit + (32 << 20)).min(device.info().total_memory as usize);
        let capacity = most_bytes.div_ceil(SEGMENT_BYTES).min(MOST_PAGES / SEGMENT_PAGES - 1);
        let shards = 1 << (limit / BYTES_FOR_SHARD).clamp(1, 2 * waves).min(1024).ilog2();
        let sizes = [
            MAX_REGIONS * size_of::<Region>(),
            capacity * 8,
            capacity * SEGMENT_PAGES * 8,
            SETS * (capacity + (SET_LEVELS - 1) * (capacity / 64 + 1)) * 8,
            shards * CURSORS_IN_ROW * 4,
            shards * LARGE as usize * 8,
        ];
        let tables;
        (
            tables,
            [root.regions, root.free_pages, root.page_states, root.sets, root.cursors, root.pools],
        ) = allocate_tables(device, sizes)?;
        root.set_leaves = capacity as u64;
        root.pool_limit = (limit / BYTES_FOR_POOLED_LIST) as u64;
        root.shard_mask = shards as u64 - 1;
        root.page_limit = (limit / PAGE_BYTES).min(capacity * SEGMENT_PAGES) as u64;
        let text = format!(
            "no memory is left for threads and their heap: the device is full, or they would pass \
             the limit of {} MiB (HIPTHREADS_MEMORY_LIMIT_MIB)",
            limit >> 20
        );
        root.out_of_memory = Error::new(ErrorKind::OutOfMemory, text).code();

        let least_bytes = if device.backend() == Backend::Cpu { 8 << 20 } else { 64 << 20 };
        let mut arena = Self {
            device,
            page,
            limit,
            capacity,
            least_region: limit.min(least_bytes).div_ceil(SEGMENT_BYTES),
            regions: Vec::new(),
            first_regions: 0,
            tables,
            answered: 0,
            denied_at: None,
            is_bloated: false,
        };
        arena.add(arena.least_region)?;
        arena.grow(0)?;
        arena.first_regions = arena.regions.len();
        Ok(arena)
    }

    pub(crate) fn regions(&self) -> impl Iterator<Item = Region> {
        self.regions.iter().map(|(region, _)| *region)
    }

    fn segments(&self) -> usize {
        self.regions().map(|region| segments_of(&region).len()).sum()
    }

    /// The first of so many segments in a row that no region has.
    fn find_numbers(&self, segments: usize) -> Option<usize> {
        let mut taken: Vec<_> = self.regions().map(|region| segments_of(&region)).collect();
        taken.sort_by_key(|range| range.start);
        taken.push(self.capacity..self.capacity);
        let ends = std::iter::once(0).chain(taken.iter().map(|range| range.end));
        ends.zip(&taken).find(|(end, next)| end + segments <= next.start).map(|(end, _)| end)
    }

    fn add(&mut self, segments: usize) -> Result<()> {
        let first = self.find_numbers(segments).filter(|_| self.regions.len() < MAX_REGIONS);
        let first = first.ok_or_else(|| Error::new(ErrorKind::OutOfMemory, "the arena is full"))?;
        let pages = segments * SEGMENT_PAGES;
        // The host copies to and from the heap while the kernel runs.
        let memory =
            self.device.allocate_coherent(pages * (PAGE_BYTES + 8 * BITMAP_WORDS) + PAGE_BYTES)?;
        check_address(memory.address() + memory.len() as u64)?;
        let address = memory.address().next_multiple_of(PAGE_BYTES as u64);
        let first_page = (first * SEGMENT_PAGES) as u32;
        self.regions.push((Region { address, first_page, pages: pages as u32 }, memory));
        self.publish(self.regions.len() - 1);
        Ok(())
    }

    /// Tells the kernel of the regions from this one on.
    fn publish(&self, from: usize) {
        for (region, words) in self.regions().zip(&self.page.regions).skip(from) {
            words[0].store(region.address, Relaxed);
            words[1].store(u64::from(region.pages) << 32 | u64::from(region.first_page), Relaxed);
        }
        self.page.region_count.store(self.regions.len() as u64, Release);
    }

    /// Adds a region of at least `needed` segments. For 0, it adds one if the limit calls for more.
    fn grow(&mut self, needed: usize) -> Result<()> {
        let (segments, limit) = (self.segments(), self.limit.div_ceil(SEGMENT_BYTES));
        let ahead = (segments / 4).max(self.least_region);
        // With sizes in powers of two, a block that keeps growing leaves few regions behind.
        let mut wanted = match needed {
            0 => ahead.min(limit.saturating_sub(segments)),
            _ => ahead.max(needed.next_power_of_two()).min(limit).max(needed),
        };
        while wanted > 0 {
            match self.add(wanted) {
                Err(error) if error.kind() == ErrorKind::OutOfMemory => {}
                outcome => {
                    self.is_bloated |= segments + wanted > limit;
                    return outcome;
                }
            }
            wanted = if wanted > needed { (wanted / 2).max(needed) } else { 0 };
        }
        if needed > 0 {
            self.deny(needed);
        }
        Ok(())
    }

    /// Tells the kernel not to wait for so many segments in a row, or more.
    fn deny(&mut self, segments: usize) {
        self.page.denied.store(segments as u64, Relaxed);
        self.denied_at = Some(Instant::now());
        self.is_bloated = true;
    }

    /// Answers the kernel's latest request. Returns whether there was one.
    pub(crate) fn serve(&mut self) -> Result<bool> {
        if self.denied_at.take_if(|time| time.elapsed() > DENIAL).is_some() {
            self.page.denied.store(0, Relaxed);
        }
        let request = self.page.request.load(Relaxed);
        if std::mem::replace(&mut self.answered, request) == request {
            return Ok(false);
        }
        let (adopted, needed) = ((request >> ADOPTED_SHIFT) as u16, request as u32);
        let is_denied = (1..=needed.into()).contains(&self.page.denied.load(Relaxed));
        if usize::from(adopted) == self.regions.len() && !is_denied {
            self.grow(needed as usize)?;
        }
        Ok(true)
    }

    pub(crate) fn has_grown(&self) -> bool {
        self.regions.len() > self.first_regions
    }

    /// Whether it has outgrown the limit or the device since it was last trimmed.
    pub(crate) fn is_bloated(&self) -> bool {
        self.is_bloated
    }

    pub(crate) fn reserved_bytes(&self) -> u64 {
        (self.segments() * SEGMENT_BYTES + self.tables.len()) as u64
    }

    /// Gives back the regions of which nothing is in use. The kernel must be out.
    pub(crate) fn trim(&mut self, root: &mut Root) -> Result<()> {
        let adopted = root.region_count as usize;
        for index in (self.first_regions..self.regions.len()).rev() {
            let segments = segments_of(&self.regions[index].0);
            let address = root.free_pages + 8 * segments.start as u64;
            let mut free = vec![0; 8 * segments.len()];
            // SAFETY: this is the region's part of a table, which the kernel is not using.
            unsafe { self.device.read(address, &mut free)? };
            if index >= adopted || free.iter().all(|byte| *byte == u8::MAX) {
                // SAFETY: as above.
                unsafe { self.device.fill(address, 0, free.len())? };
                self.regions.remove(index);
                root.region_count -= u64::from(index < adopted);
            }
        }
        let mut table = vec![0; self.regions.len() * size_of::<Region>()];
        for (region, bytes) in self.regions().zip(table.chunks_mut(size_of::<Region>())) {
            region.write_to(bytes);
        }
        // SAFETY: the table has room for every region, and the kernel is out.
        unsafe { self.device.write(root.regions, &table)? };
        self.publish(0);
        self.page.denied.store(0, Relaxed);
        root.denied = 0;
        (self.answered, self.is_bloated) = (self.page.request.load(Relaxed), false);
        // This is when the driver gets them.
        self.device.wait_idle()
    }
}

/// One allocation of zeros with tables of these sizes, and their addresses.
pub(crate) fn allocate_tables<const N: usize>(
    device: &'static Device,
    sizes: [usize; N],
) -> Result<(Memory, [u64; N])> {
    let sizes = sizes.map(|bytes| bytes.next_multiple_of(256));
    let tables = device.allocate(sizes.iter().sum())?;
    // SAFETY: the memory was just allocated, with this size.
    unsafe { device.fill(tables.address(), 0, tables.len())? };
    let mut end = tables.address();
    Ok((tables, sizes.map(|bytes| (end, end += bytes as u64).0)))
}
