//! The memory that frames are cut from, which the host grows, walks and counts.

shared! {
    namespace "ht::scheduler";
    constants {
        /// The kernel packs other bits above the addresses of its blocks and nodes.
        ADDRESS_BITS: u32 = 48;
        MAX_SEGMENTS: usize = 8192;
        /// The arena's cursor is the number of segments in use, above an offset into the last.
        SEGMENT_SHIFT: u32 = 44;

        SIZE_CLASSES: usize = 42;
        /// Each lane has a list of free blocks for so many of the smallest classes.
        LISTED_CLASSES: usize = 12;
        /// A list is one word: its length, above the address of its first block.
        LENGTH_SHIFT: u32 = 56;
    }

    records {
        /// Starts each run of equal blocks. A length of 0 ends a segment.
        #[repr(align(64))]
        struct RunHeader {
            block_bytes: u32,
            length: u32,
        }

        /// How many blocks of each class are on a wave's free stacks. The lists of its lanes follow.
        struct FreeCounts {
            free_counts: [u32; 32],
        }
    }
}
