//! The heap's blocks: their sizes and places, who may free them, and what counts them.

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::AcqRel;

use hipthreads::diagnostics::{statistics, thread_dump};
use hipthreads::prelude::*;

use crate::alone::alone;
use crate::raw::*;
use crate::{scaled, watchdog};

const PAGE: usize = 32 << 10;

#[device_thread]
fn take_as_asked(wanted: Slice<Block>) -> Block {
    let Block { bytes, align, .. } = wanted[this_thread::index()];
    allocate(bytes, align)
}

#[test]
fn blocks_of_every_size_and_alignment_are_aligned_and_apart() {
    let _watchdog = watchdog();
    let edges = (3..23).flat_map(|power| [2 << power, 3 << power]).map(|size| size / 2);
    let sizes = (1..130).step_by(8).chain(edges.flat_map(|edge| [edge, edge + 1]));
    let aligned = (4..24).flat_map(|power| [1, 200, 200, 40_000].map(|bytes| (bytes, 1 << power)));
    let wanted: Vec<Block> = (sizes.flat_map(|bytes| [(bytes, 1); 2]).chain(aligned))
        .map(|(bytes, align)| Block { at: 0, bytes, align })
        .collect();
    let wanted = Buffer::from_slice(&wanted).unwrap();
    let mut blocks = Buffer::filled(wanted.len(), Block::default()).unwrap();
    take_as_asked::task(wanted.slice()).collect_into(blocks.slice_mut()).run().unwrap();

    let mut sorted = blocks.to_vec().unwrap();
    sorted.sort_by_key(|block| block.at);
    assert!(sorted.iter().all(|block| block.at != 0 && block.at % block.align == 0), "{sorted:?}");
    for pair in sorted.windows(2) {
        assert!(pair[0].at + pair[0].bytes <= pair[1].at, "{pair:?}");
    }
    give_all(blocks);
}

/// A block's first word is its size, and others that are spread over it depend on their address.
#[device]
fn marks(block: Block) -> impl Iterator<Item = usize> {
    (block.at + 8..block.at + block.bytes).step_by((block.bytes / 64).next_multiple_of(8).max(8))
}

#[device]
fn check_and_free(at: usize) {
    if at != 0 {
        let block = Block { at, bytes: peek(at), align: 8 };
        assert!(marks(block).all(|mark| peek(mark) == mark ^ at));
        free(block);
    }
}

/// Leaves blocks in random slots, and frees those that others left there.
#[device_thread]
fn trade(slots: Slice<AtomicUsize>, rounds: u32) {
    let mut random = this_thread::index() as u64;
    for _ in 0..rounds {
        random =
            random.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        // Each doubling of the size is half as likely.
        let most = 64 << (random >> 48 | 1 << 16).trailing_zeros();
        let mut block = allocate(8 + (random >> 8) as usize % most / 8 * 8, 8);
        assert!(block.at != 0);
        let other = 8 + (random >> 16) as usize % most / 8 * 8;
        if resize(block, other) {
            block.bytes = other;
        }
        poke(block.at, block.bytes);
        marks(block).for_each(|mark| poke(mark, mark ^ block.at));
        check_and_free(slots[(random >> 24) as usize % slots.len()].swap(block.at, AcqRel));
    }
}

#[device_thread]
fn clear(slots: Slice<AtomicUsize>) {
    check_and_free(slots[this_thread::index()].swap(0, AcqRel));
}

#[test]
fn threads_free_and_resize_each_others_blocks() {
    let _watchdog = watchdog();
    let threads = scaled(256, 4000, 200_000);
    let slots = Buffer::from_fn(4 * threads, |_| AtomicUsize::new(0)).unwrap();
    trade::task(slots.slice(), scaled(8, 100, 100) as u32).bulk(threads).run().unwrap();
    clear::task(slots.slice()).bulk(slots.len()).run().unwrap();
}

#[device_thread]
fn try_resize(block: Block, bytes: usize) -> bool {
    resize(block, bytes)
}

/// Makes a block look like a thread that has not started, wherever one could begin.
#[device_thread]
fn disguise(blocks: Slice<Block>) {
    let Block { at, bytes, .. } = blocks[this_thread::index()];
    (at..at + bytes).step_by(16).for_each(|word| poke(word, 1));
}

#[test]
fn statistics_count_the_heap_and_a_dump_ignores_it() {
    alone(&[], || {
        let used = || statistics().map(|now| (now.heap_blocks, now.heap_bytes, now.live_frames));
        let (small, large) = (take_many(600, 60), take_many(2, PAGE + 16));
        assert_eq!(used(), Ok((602, 600 * 64 + 4 * PAGE as u64, 0)));
        for blocks in [small, large] {
            disguise::task(blocks.slice()).bulk(blocks.len()).run().unwrap();
            assert!(thread_dump().unwrap().groups.is_empty());
            give_all(blocks);
        }
        assert_eq!(used(), Ok((0, 0, 0)));

        // Frames now come from those pages.
        let go = hipthreads::Event::new().unwrap();
        let waiting = spawn(take::task(20, 4).after(go.signal()));
        while statistics().unwrap().live_frames == 0 {}
        let groups = thread_dump().unwrap().groups;
        assert_eq!(groups.iter().map(|group| group.threads).collect::<Vec<_>>(), [1]);
        go.set();

        let small = waiting.join().unwrap();
        let fits = |block, bytes| try_resize::task(block, bytes).run().unwrap();
        assert!(fits(small, 32) && fits(small, 17) && !fits(small, 33) && !fits(small, 16));
        give::task(small).run().unwrap();

        let large = take::task(200 * PAGE, 8).run().unwrap();
        assert!(!fits(large, 100) && !fits(large, usize::MAX / 2) && fits(large, 3 * PAGE));
        assert_eq!(used(), Ok((1, 3 * PAGE as u64, 0)));
        assert!(fits(Block { bytes: 3 * PAGE, ..large }, 150 * PAGE));
        assert_eq!(used(), Ok((1, 150 * PAGE as u64, 0)));
        give::task(Block { bytes: 150 * PAGE, ..large }).run().unwrap();
    });
}
