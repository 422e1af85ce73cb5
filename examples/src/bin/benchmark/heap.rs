//! Allocating and freeing on the device.

use anyhow::{Result, ensure};
use hipthreads::{diagnostics::statistics, prelude::*};

use crate::samples::time;

/// How many blocks each thread has at a time.
pub const KEPT: usize = 16;

#[device]
fn block(value: usize) -> Box<[u128; 4]> {
    Box::new([value as u128; 4])
}

/// In each round, it checks each of its blocks and replaces it.
#[device_thread]
fn churn(rounds: usize) {
    let own = this_thread::index() * KEPT;
    let mut blocks: [_; KEPT] = core::array::from_fn(|slot| block(own + slot));
    for round in 0..rounds {
        for (slot, kept) in blocks.iter_mut().enumerate() {
            assert!(kept[3] == (own + slot + round) as u128);
            *kept = block(own + slot + round + 1);
        }
    }
}

/// The time for each block, which is allocated, written and freed. All threads run at once if the
/// device has the lanes for them.
pub fn allocate_and_free([threads, rounds]: [usize; 2], runs: usize) -> Result<Vec<f64>> {
    let times = time(runs, || churn::task(rounds).bulk(threads).run(), Ok)?;
    ensure!(statistics()?.heap_blocks == 0, "a block was not freed");
    let blocks = threads * KEPT * (rounds + 1);
    Ok(times.into_iter().map(|time| time / blocks as f64).collect())
}
