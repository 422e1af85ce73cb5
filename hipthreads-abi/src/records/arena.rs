//! The memory that frames and the heap are cut from, which the host grows, walks and counts.
//! The headers in `arena/` explain it.

shared! {
    namespace "ht::scheduler";
    constants {
        /// The kernel packs other bits above the addresses of its blocks and nodes.
        ADDRESS_BITS: u32 = 48;
        PAGE_BYTES: usize = 32 << 10;
        /// A region is whole segments.
        SEGMENT_PAGES: usize = u64::BITS as usize;
        MAX_REGIONS: usize = 256;
        /// Of a slab, which has a bit for each block.
        BITMAP_WORDS: usize = PAGE_BYTES / 16 / 64;

        /// A bin is this bit, and above it the number of a size.
        OF_HEAP: u32 = 1;
        /// The bin of frames that take whole pages.
        LARGE: u32 = 44;
        /// A wave has lists of free blocks for so many of the first bins.
        LISTED_BINS: usize = 32;
        CURSORS_IN_ROW: usize = 64;

        /// A page's state is a label above a count. A slab's label is its blocks' size above its bin,
        /// and it counts the free ones. The first page of a large block has its bin, and counts its pages.
        LABEL_SHIFT: u32 = 32;
        BLOCK_BYTES_SHIFT: u32 = 8;

        /// There is a set of segments for each of these, and then two of slabs for each bin.
        RUN_ORDERS: usize = 7;
        SETS: usize = RUN_ORDERS + 2 * LARGE as usize;
        SET_LEVELS: usize = 4;
        /// How many numbers a set can hold.
        MOST_PAGES: usize = 1 << (6 * SET_LEVELS);

        /// A request is a serial number, above how many regions the kernel has adopted, above how
        /// many segments in a row it lacks.
        SERIAL_SHIFT: u32 = 48;
        ADOPTED_SHIFT: u32 = 32;
    }

    records {
        /// Pages in one allocation of the driver's. Their bitmaps follow them.
        #[derive(Clone, Copy)]
        struct Region {
            address: u64,
            first_page: u32,
            pages: u32,
        }
    }
}
