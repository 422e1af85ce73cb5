//! Allocating and freeing on the device.

use anyhow::{Result, ensure};
use hipthreads::{diagnostics::statistics, prelude::*, sync::Barrier};

use crate::samples::time;

/// How many blocks a thread keeps throughout.
pub const KEPT: usize = 16;
/// How many more it has in each round. That is more than a wave keeps free for each lane.
const BURST: usize = 96;

type Slot = Option<DeviceBox<[u128; 4]>>;

#[device]
fn allocate(slots: &mut [Slot]) {
    let own = this_thread::index();
    for (place, slot) in slots.iter_mut().enumerate() {
        *slot = Some(DeviceBox::new([(own + place) as u128; 4]).unwrap());
    }
}

#[device]
fn check_and_free(slots: &mut [Slot]) {
    let own = this_thread::index();
    for (place, slot) in slots.iter_mut().enumerate() {
        assert!(slot.take().unwrap().share()[3] == (own + place) as u128);
    }
}

#[device_thread]
fn churn(barrier: Ref<Barrier>, rounds: usize) {
    let mut slots: [Slot; KEPT + BURST] = [const { None }; KEPT + BURST];
    allocate(&mut slots[..KEPT]);
    barrier.wait();
    for _ in 0..rounds {
        allocate(&mut slots[KEPT..]);
        check_and_free(&mut slots[KEPT..]);
    }
    barrier.wait();
    check_and_free(&mut slots[..KEPT]);
}

/// The time for each block, which is allocated, written, checked and freed.
pub fn allocate_and_free([threads, rounds]: [usize; 2], runs: usize) -> Result<Vec<f64>> {
    let barrier = DeviceBox::new(Barrier::new(threads))?;
    let times = time(runs, || churn::task(barrier.share(), rounds).bulk(threads).run(), Ok)?;
    ensure!(statistics()?.heap_blocks == 0, "a block was not freed");
    let blocks = threads * (KEPT + rounds * BURST);
    Ok(times.into_iter().map(|time| time / blocks as f64).collect())
}
