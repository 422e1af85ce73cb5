//! Allocating and freeing on the device.

use anyhow::{Result, ensure};
use hipthreads::{diagnostics::statistics, prelude::*, sync::Barrier};

use crate::samples::time;

/// How many blocks a thread keeps throughout.
pub const KEPT: usize = 16;
/// How many more it has in each round. That is more than its lane keeps free.
const BURST: usize = 64;

type Block = DeviceBox<[u32; 16]>;

#[device]
fn allocate<const N: usize>() -> [Block; N] {
    let own = this_thread::index() as u32;
    core::array::from_fn(|slot| DeviceBox::new([own + slot as u32; 16]).unwrap())
}

#[device]
fn check_and_free<const N: usize>(blocks: [Block; N]) {
    let own = this_thread::index() as u32;
    for (slot, block) in blocks.iter().enumerate() {
        assert!(block.share()[15] == own + slot as u32);
    }
}

#[device_thread]
fn churn(barrier: Ref<Barrier>, rounds: usize) {
    let kept = allocate::<KEPT>();
    barrier.wait();
    for _ in 0..rounds {
        check_and_free(allocate::<BURST>());
    }
    barrier.wait();
    check_and_free(kept);
}

/// The time for each block, which is allocated, written, checked and freed.
pub fn allocate_and_free([threads, rounds]: [usize; 2], runs: usize) -> Result<Vec<f64>> {
    let barrier = DeviceBox::new(Barrier::new(threads))?;
    let times = time(runs, || churn::task(barrier.share(), rounds).bulk(threads).run(), Ok)?;
    ensure!(statistics()?.heap_blocks == 0, "a block was not freed");
    let blocks = threads * (KEPT + rounds * BURST);
    Ok(times.into_iter().map(|time| time / blocks as f64).collect())
}
