//! A meeting point for all threads of one `bulk`. `core/grid_barrier.h` says how they are counted.

use std::fmt::{self, Debug, Formatter};
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use hipthreads_abi::records::grid_barrier::{COPIES, HAS_PARKED, ROUND, SHARDS, SPACING};
use hipthreads_core::library::builtin;
use hipthreads_macros::library;

use super::platform::{self, AtomicU32, Spin, fence};
use crate::{fiber, intrinsics, this_thread};

const MOST_THREADS: usize = 1 << 28;

/// For how many turns a thread that fills a wave watches in place, before it waits as others do.
const TURNS_IN_PLACE: u32 = 8;

/// The first word is a shard's count.
type Line = [AtomicU32; SPACING];

/// Holds back the threads of one [`bulk`](crate::Task::bulk) until all have arrived, like CUDA's
/// `grid.sync()`. It is made for wide threads, and is fastest if each has [`max_width`](crate::max_width)
/// fibers and all fit in the lanes. Any number may wait, though.
///
/// It serves one `bulk` at a time. As with any barrier, if a thread ends or panics where the others
/// expect it, they go on waiting, and the barrier is of no use afterwards.
///
/// ```
/// use hipthreads::{prelude::*, sync::GridBarrier};
///
/// #[device_thread]
/// fn reverse(values: SharedSlice<u32>, barrier: Ref<GridBarrier>) {
///     let place = 32 * this_thread::index() + this_thread::fiber_id() as usize;
///     let opposite = values.load(values.len() - 1 - place);
///     barrier.wait();
///     values.store(place, opposite);
/// }
///
/// let mut values = Buffer::from_fn(4 * 32, |i| i as u32)?;
/// let barrier = DeviceBox::new(GridBarrier::new())?;
/// reverse::task(values.shared(), barrier.share()).width(32).bulk(4).run()?;
/// assert!(values.to_vec()?.into_iter().eq((0..128).rev()));
/// # Ok::<(), hipthreads::Error>(())
/// ```
#[library]
pub struct GridBarrier {
    counts: [[Line; SHARDS]; COPIES],
}

#[library(both)]
impl GridBarrier {
    /// A barrier for a `bulk` of any size and width.
    pub fn new() -> GridBarrier {
        let line = |_| std::array::from_fn(|_| AtomicU32::new(0));
        GridBarrier { counts: std::array::from_fn(|_| std::array::from_fn(line)) }
    }
}

#[library(both)]
impl Default for GridBarrier {
    fn default() -> GridBarrier {
        GridBarrier::new()
    }
}

impl GridBarrier {
    /// Waits until every fiber of every thread of the caller's `bulk` has called it. Each then sees
    /// what all of them wrote before. Within a thread it is a [collective](crate::fiber). A thread
    /// outside a `bulk`, as on the host, waits for no other.
    ///
    /// # Panics
    /// If the `bulk` has over 2²⁸ threads.
    #[track_caller]
    pub fn wait(&self) {}
}

#[library]
impl GridBarrier {
    pub fn wait(&self) {
        let (thread, threads) = (this_thread::index(), intrinsics::bulk_size());
        let watched = &self.counts[thread / SHARDS % COPIES];
        let earlier = intrinsics::grid_round(builtin::cast(builtin::address_of(watched)));
        fiber::meet_at_grid_barrier();
        if threads.wrapping_sub(2) > MOST_THREADS - 2 {
            assert!(threads == 1, "a `GridBarrier` is for at most 2^28 threads");
            return;
        }
        fence(Release);
        let counts = builtin::cast(builtin::address_of(self));
        let must_wake = intrinsics::arrive_in_grid(counts, threads as u32);
        if !watch(watched, earlier, must_wake) {
            // This keeps the call out of the copy of the body that has not yet suspended.
            fiber::give_way_at_grid_barrier();
            if must_wake {
                intrinsics::wake_grid(counts, threads as u32);
            }
            wait_slowly(watched, earlier);
        }
    }
}

#[library]
fn watch(watched: &[Line; SHARDS], earlier: u32, is_busy: bool) -> bool {
    intrinsics::watch_grid(builtin::cast(builtin::address_of(watched)), earlier, is_busy)
}

#[library]
fn wait_slowly(watched: &[Line; SHARDS], earlier: u32) {
    intrinsics::keep_apart();
    let (fiber, width) = (this_thread::fiber_id() as usize, this_thread::width() as usize);
    let fibers = intrinsics::bulk_size() * width;
    if intrinsics::fills_wave() && fibers <= intrinsics::lane_count() {
        for _ in 0..TURNS_IN_PLACE {
            if watch(watched, earlier, false) {
                return;
            }
            fiber::give_way_at_grid_barrier();
        }
    }
    let mut spin = Spin::among(fibers as u64);
    for shard in (fiber..SHARDS).step_by(width) {
        wait_out(&watched[shard][0], earlier, &mut spin);
    }
    fence(Acquire);
    fiber::meet_at_grid_barrier();
}

#[library]
fn wait_out(count: &AtomicU32, earlier: u32, spin: &mut Spin) {
    loop {
        let state = count.load(Relaxed);
        if state / ROUND != earlier / ROUND {
            return;
        }
        let mark = || count.fetch_or(HAS_PARKED, Relaxed) | HAS_PARKED == state | HAS_PARKED;
        let parks = !spin.watch(count, state) && (state & HAS_PARKED != 0 || mark());
        if parks && !platform::wait_unordered(count, state | HAS_PARKED) {
            platform::unwind_abandoned();
        }
    }
}

impl Debug for GridBarrier {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.debug_struct("GridBarrier").finish_non_exhaustive()
    }
}
