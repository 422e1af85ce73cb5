//! The device memory that frames are cut from. It grows ahead of the kernel, up to a limit.

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use hipthreads_abi::error::{Error, ErrorKind, Result};
use hipthreads_abi::records::arena::MAX_SEGMENTS;
use hipthreads_abi::records::host_page::HostPage;
use hipthreads_driver::{Backend, Device, Memory};

use crate::Settings;
use crate::slots::check_address;

const FIRST_SEGMENTS: u64 = 4;

pub(crate) struct Arena {
    device: &'static Device,
    page: &'static HostPage,
    pub(crate) segment_bytes: u64,
    most_segments: u64,
    allocations: Vec<Memory>,
}

impl Arena {
    pub(crate) fn new(
        device: &'static Device,
        page: &'static HostPage,
        settings: &Settings,
    ) -> Result<Self> {
        let largest = if device.backend() == Backend::Cpu { 4 << 20 } else { 32 << 20 };
        let segment_bytes = (1 << (settings.memory_limit / 8).max(256 << 10).ilog2()).min(largest);
        let most_segments = (settings.memory_limit / segment_bytes).clamp(1, MAX_SEGMENTS as u64);
        let mut arena =
            Self { device, page, segment_bytes, most_segments, allocations: Vec::new() };
        arena.add(FIRST_SEGMENTS.min(most_segments))?;
        Ok(arena)
    }

    fn add(&mut self, segments: u64) -> Result<()> {
        let memory = self.device.allocate((segments * self.segment_bytes) as usize)?;
        check_address(memory.address() + memory.len() as u64)?;
        let count = self.page.segment_count.load(Relaxed);
        for index in 0..segments {
            let address = memory.address() + index * self.segment_bytes;
            self.page.segments[(count + index) as usize].store(address, Relaxed);
        }
        self.allocations.push(memory);
        self.page.segment_count.store(count + segments, Release);
        self.page.at_limit.store(u64::from(count + segments == self.most_segments), Release);
        Ok(())
    }

    /// Returns whether it grew.
    pub(crate) fn keep_ahead(&mut self) -> Result<bool> {
        let used = self.page.segments_used.load(Acquire);
        let count = self.page.segment_count.load(Relaxed);
        if self.page.at_limit.load(Relaxed) != 0 || count > used + used / 8 + 1 {
            return Ok(false);
        }
        let mut wanted = (count / 4).max(2).min(self.most_segments - count);
        loop {
            match self.add(wanted) {
                Err(error) if error.kind() == ErrorKind::OutOfMemory && wanted > 1 => wanted /= 2,
                Err(error) if error.kind() == ErrorKind::OutOfMemory => {
                    self.page.at_limit.store(1, Release);
                    return Ok(false);
                }
                outcome => return outcome.map(|()| true),
            }
        }
    }

    /// Lets it try to grow again, if the device stopped it and not the limit.
    pub(crate) fn retry(&mut self) {
        let count = self.page.segment_count.load(Relaxed);
        self.page.at_limit.store(u64::from(count == self.most_segments), Release);
    }

    pub(crate) fn has_grown(&self) -> bool {
        self.allocations.len() > 1
    }

    pub(crate) fn bytes(&self) -> u64 {
        self.page.segment_count.load(Relaxed) * self.segment_bytes
    }

    /// Goes back to its first size. The kernel must be out, and no block in use.
    pub(crate) fn shrink(&mut self) {
        self.allocations.truncate(1);
        self.page.segment_count.store(FIRST_SEGMENTS.min(self.most_segments), Relaxed);
        self.page.segments_used.store(0, Relaxed);
        self.retry();
    }

    pub(crate) fn out_of_memory(&self) -> Error {
        let text = format!(
            "no memory is left for threads: the device is full, or they have reached the limit of \
             {} MiB (HIPTHREADS_MEMORY_LIMIT_MIB)",
            (self.most_segments * self.segment_bytes) >> 20
        );
        Error::new(ErrorKind::OutOfMemory, text)
    }

    pub(crate) fn too_large(&self) -> Error {
        let text = format!(
            "a thread's frame or a box made on the device is larger than {} KiB: use a Buffer",
            (self.segment_bytes / 4 * 3) >> 10
        );
        Error::new(ErrorKind::OutOfMemory, text)
    }
}
