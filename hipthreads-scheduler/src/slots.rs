//! The memory behind completions: a node on the device and a cell in pinned memory for each, and
//! pinned blocks for large captures and results.

use std::collections::VecDeque;
use std::sync::atomic::Ordering::Acquire;

use hipthreads_abi::error::{Error, ErrorKind, Result};
use hipthreads_abi::records::arena::ADDRESS_BITS;
use hipthreads_abi::records::commands::{
    CELL_FAILED_SHIFT, CELL_GENERATION_SHIFT, Cell, NODE_BYTES,
};
use hipthreads_driver::Device;

/// How many slots are taken at a time.
const BATCH: usize = 16;

/// Pinned bytes, aligned to at least 128.
pub(crate) struct Block {
    pub(crate) host: *mut u8,
    pub(crate) address: u64,
    /// The logarithm of its size.
    order: u32,
}

// SAFETY: a block owns its bytes, which are never unmapped.
unsafe impl Send for Block {}
// SAFETY: as above, and a shared block gives out only a raw pointer.
unsafe impl Sync for Block {}

/// What the device reported.
#[derive(Clone, Copy)]
pub(crate) struct Report {
    /// The first eight bytes of the result, or the error.
    pub(crate) value: Result<u64>,
    /// The low bits of where the messages sent so far end.
    pub(crate) messages: u32,
}

#[derive(Clone, Copy)]
pub(crate) struct Slot {
    pub(crate) node: u64,
    cell: &'static Cell,
    pub(crate) cell_address: u64,
    /// 31 bits, and never 0.
    pub(crate) generation: u32,
}

impl Slot {
    /// How commands name this use of the node.
    pub(crate) fn name(&self) -> u64 {
        self.node | u64::from(self.generation) << ADDRESS_BITS
    }

    fn is_released(&self) -> bool {
        self.cell.released.load(Acquire) >> CELL_GENERATION_SHIFT == u64::from(self.generation)
            && self.report().is_some()
    }

    /// Whether this use of the node has completed. It may be in use again.
    pub(crate) fn has_ended(&self) -> bool {
        let released = (self.cell.released.load(Acquire) >> CELL_GENERATION_SHIFT) as u32;
        (released.wrapping_sub(self.generation) << 1) as i32 >= 0
    }

    pub(crate) fn report(&self) -> Option<Report> {
        let read = |word: &std::sync::atomic::AtomicU64| {
            Some(word.load(Acquire))
                .filter(|word| word >> CELL_GENERATION_SHIFT == u64::from(self.generation))
        };
        let (messages, high, low) =
            (read(&self.cell.messages)?, read(&self.cell.high)?, read(&self.cell.low)?);
        let value = high << 32 | u64::from(low as u32);
        let value = if low >> CELL_FAILED_SHIFT & 1 == 1 {
            Err(Error::from_code(value))
        } else {
            Ok(value)
        };
        Some(Report { value, messages: messages as u32 })
    }
}

/// A slot that the host no longer refers to. The device may.
pub(crate) struct Retired {
    pub(crate) slot: Slot,
    pub(crate) block: Option<Block>,
    /// No command from here on names it.
    pub(crate) unnamed_from: u64,
    /// If it fails, nobody hears of that unless it is reported.
    pub(crate) is_unheard: bool,
}

#[derive(Default)]
pub(crate) struct Slots {
    retired: VecDeque<Retired>,
    /// How many of those are unheard.
    unheard: usize,
    /// The failures of such slots as have been used again.
    failures: Vec<Report>,
    fresh: Vec<Slot>,
    total: usize,
    /// Free blocks by order.
    blocks: Vec<Vec<Block>>,
}

impl Slots {
    pub(crate) fn retire(&mut self, retired: Retired) {
        self.unheard += usize::from(retired.is_unheard);
        self.retired.push_back(retired);
    }

    /// The failures that nobody has heard of, each once.
    pub(crate) fn take_failures(&mut self) -> Vec<Report> {
        let Self { retired, unheard, failures, .. } = self;
        for retired in retired.iter_mut().filter(|it| it.is_unheard).take(*unheard) {
            if let Some(report) = retired.slot.report() {
                (retired.is_unheard, *unheard) = (false, *unheard - 1);
                failures.extend(report.value.is_err().then_some(report));
            }
        }
        std::mem::take(failures)
    }

    /// Returns a slot, and leaves some more in `spare`, which is empty.
    ///
    /// `has_passed` says whether the device has executed every command before a position.
    pub(crate) fn take(
        &mut self,
        device: &'static Device,
        spare: &mut Vec<Slot>,
        mut has_passed: impl FnMut(u64) -> bool,
    ) -> Result<Slot> {
        // Two looks for each slot taken keep the queue turning over faster than it grows.
        for _ in 0..self.retired.len().min(2 * BATCH) {
            let Some(retired) = self.retired.pop_front() else { break };
            if !retired.slot.is_released() || !has_passed(retired.unnamed_from) {
                self.retired.push_back(retired);
                continue;
            }
            if retired.is_unheard {
                self.unheard -= 1;
                self.failures.extend(retired.slot.report().filter(|report| report.value.is_err()));
            }
            if let Some(block) = retired.block {
                self.give_block(block);
            }
            let generation = retired.slot.generation % (u32::MAX >> 1) + 1;
            spare.push(Slot { generation, ..retired.slot });
        }
        spare.reverse();
        loop {
            match spare.pop() {
                Some(slot) => return Ok(slot),
                None if self.fresh.is_empty() => self.grow(device)?,
                None => spare.extend(self.fresh.drain(self.fresh.len().saturating_sub(BATCH)..)),
            }
        }
    }

    fn grow(&mut self, device: &'static Device) -> Result<()> {
        let count = self.total.clamp(1 << 14, 1 << 18);
        let nodes = device.allocate(count * NODE_BYTES)?;
        check_address(nodes.address() + nodes.len() as u64)?;
        // SAFETY: the memory was just allocated, with this size.
        unsafe { device.fill(nodes.address(), 0, count * NODE_BYTES)? };
        let cells = device.allocate_pinned(count * size_of::<Cell>())?;
        self.fresh.extend((0..count).rev().map(|index| Slot {
            node: nodes.address() + (index * NODE_BYTES) as u64,
            // SAFETY: in bounds, aligned, zeroed, and never freed.
            cell: unsafe { &*cells.host().cast::<Cell>().add(index) },
            cell_address: cells.address() + (index * size_of::<Cell>()) as u64,
            generation: 1,
        }));
        self.total += count;
        std::mem::forget((nodes, cells));
        Ok(())
    }

    pub(crate) fn take_block(&mut self, device: &'static Device, bytes: usize) -> Result<Block> {
        let size = bytes.max(128).next_power_of_two();
        let order = size.ilog2();
        if self.blocks.len() <= order as usize {
            self.blocks.resize_with(order as usize + 1, Vec::new);
        }
        let free = &mut self.blocks[order as usize];
        if let Some(block) = free.pop() {
            return Ok(block);
        }
        let chunk = device.allocate_pinned(size.max(256 << 10))?;
        let block_at = |offset: usize| Block {
            host: chunk.host().wrapping_add(offset),
            address: chunk.address() + offset as u64,
            order,
        };
        free.extend((size..256 << 10).step_by(size).map(block_at));
        let block = block_at(0);
        std::mem::forget(chunk);
        Ok(block)
    }

    pub(crate) fn give_block(&mut self, block: Block) {
        self.blocks[block.order as usize].push(block);
    }
}

/// Fails for device memory that ends too high for the kernel to pack its addresses.
pub(crate) fn check_address(end: u64) -> Result<()> {
    if end >> ADDRESS_BITS == 0 {
        return Ok(());
    }
    Err(Error::new(ErrorKind::Driver, "the device's addresses are wider than 48 bits"))
}
