//! What the arena's pages hold, read while the kernel is out. No wave then keeps a free block.

use hipthreads_abi::error::Result;
use hipthreads_abi::records::Field;
use hipthreads_abi::records::arena::*;

use crate::machine::Machine;

/// A slab, or the first page of a large block.
#[derive(Clone, Copy)]
pub(crate) struct Page {
    pub(crate) is_of_heap: bool,
    pub(crate) block_bytes: usize,
    pub(crate) blocks_in_use: usize,
    is_slab: bool,
}

impl Page {
    fn from_state(state: u64) -> Option<Self> {
        let (label, count) = ((state >> LABEL_SHIFT) as u32, state as u32 as usize);
        let (bytes, is_of_heap) = ((label >> BLOCK_BYTES_SHIFT) as usize, label & OF_HEAP != 0);
        let (block_bytes, blocks_in_use) = match bytes {
            0 => (count * PAGE_BYTES, 1),
            _ => (bytes, PAGE_BYTES / bytes - count),
        };
        (label != 0).then_some(Self { is_of_heap, block_bytes, blocks_in_use, is_slab: bytes != 0 })
    }
}

impl Machine {
    fn pages_of(&self, region: Region) -> Result<Vec<Option<Page>>> {
        let address = self.root.page_states + 8 * u64::from(region.first_page);
        let states = self.read(address, 8 * region.pages as usize)?;
        Ok(states.chunks(8).map(|state| Page::from_state(u64::read_from(state))).collect())
    }

    pub(crate) fn for_each_page(&self, mut visit: impl FnMut(Page)) -> Result<()> {
        for region in self.arena.regions() {
            self.pages_of(region)?.into_iter().flatten().for_each(&mut visit);
        }
        Ok(())
    }

    /// Shows each block in use that is not the heap's, or its first page.
    pub(crate) fn for_each_frame(&self, mut visit: impl FnMut(&[u8])) -> Result<()> {
        const BITMAP_BYTES: usize = 8 * BITMAP_WORDS;
        const PAGES_AT_ONCE: usize = 256;
        let of_frames = |page: &Option<Page>| page.filter(|page| !page.is_of_heap);
        for region in self.arena.regions() {
            let bitmaps = region.address + u64::from(region.pages) * PAGE_BYTES as u64;
            for (number, pages) in self.pages_of(region)?.chunks(PAGES_AT_ONCE).enumerate() {
                let Some(last) = pages.iter().rposition(|page| of_frames(page).is_some()) else {
                    continue;
                };
                let read = |table: u64, each: usize| {
                    self.read(table + (number * PAGES_AT_ONCE * each) as u64, (last + 1) * each)
                };
                let (data, free) =
                    (read(region.address, PAGE_BYTES)?, read(bitmaps, BITMAP_BYTES)?);
                let copies = data.chunks(PAGE_BYTES).zip(free.chunks(BITMAP_BYTES));
                for (page, (data, free)) in pages.iter().map(of_frames).zip(copies) {
                    let Some(page) = page else { continue };
                    let blocks = data.chunks_exact(page.block_bytes.min(PAGE_BYTES)).enumerate();
                    blocks
                        .filter(|(index, _)| {
                            !page.is_slab || free[index / 8] >> (index % 8) & 1 == 0
                        })
                        .for_each(|(_, block)| visit(block));
                }
            }
        }
        Ok(())
    }
}
