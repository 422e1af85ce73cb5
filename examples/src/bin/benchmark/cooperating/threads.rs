//! The device code of the work in which threads cooperate.

use std::sync::atomic::{AtomicU32, AtomicU64, Ordering::Relaxed};

use hipthreads::fiber::{self, TeamMemory};
use hipthreads::prelude::*;
use hipthreads::sync::{Barrier, Channel, Mutex};

#[device_thread]
pub fn collectives(rounds: u32) -> u32 {
    let mut value = this_thread::fiber_id() + this_thread::index() as u32;
    for round in 0..rounds {
        value = fiber::sum(value ^ round) + this_thread::fiber_id();
        value &= 0xffff;
    }
    value
}

#[device_thread]
pub fn matvec(weights: Slice<f32>, x: Slice<f32>) -> f32 {
    let row = &weights[this_thread::index() * x.len()..][..x.len()];
    let mut sum = 0.0;
    for column in (this_thread::fiber_id() as usize..x.len()).step_by(32) {
        sum += row[column] * x[column];
    }
    fiber::sum(sum)
}

#[device_thread]
pub fn layers(weights: Slice<f32>, mut a: SliceMut<f32>, mut b: SliceMut<f32>, pairs: u32) {
    for _ in 0..pairs {
        matvec::task(weights, a.as_slice()).width(32).collect_into(b.reborrow()).run().unwrap();
        matvec::task(weights, b.as_slice()).width(32).collect_into(a.reborrow()).run().unwrap();
    }
}

#[device_thread]
fn bump(cells: SharedSlice<u32>) {
    let i = this_thread::index();
    cells.store(i, cells.load(i) + 1);
}

#[device_thread]
pub fn grids(cells: SharedSlice<u32>, rounds: u32) {
    for _ in 0..rounds {
        bump::task(cells).bulk(cells.len()).run().unwrap();
    }
}

#[device_thread]
pub fn phases(cells: SharedSlice<u32>, barrier: Ref<Barrier>, rounds: u32) {
    let i = this_thread::index();
    for _ in 0..rounds {
        cells.store(i, cells.load(i) + 1);
        barrier.wait();
    }
}

#[device_thread]
pub fn lock_one(locks: Slice<Mutex<u32>>) {
    let which = (this_thread::index() as u32).wrapping_mul(2_654_435_761) >> 8;
    *locks[which as usize % locks.len()].lock() += 1;
}

/// Runs of 32 threads send and receive in turn.
#[device_thread]
pub fn traffic(queue: Ref<Channel<u64, 4096>>, total: Ref<AtomicU64>, each: u64) {
    if (this_thread::index() / 32).is_multiple_of(2) {
        for value in 0..each {
            queue.send(value).unwrap();
        }
    } else {
        let mut sum = 0;
        for _ in 0..each {
            sum += queue.recv().unwrap();
        }
        total.fetch_add(sum, Relaxed);
    }
}

#[device_thread]
pub fn matmul(a: Slice<f32>, b: Slice<f32>, n: usize) -> f32 {
    let (row, column) = (this_thread::index() / n, this_thread::index() % n);
    let mut sum = 0.0f32;
    for k in 0..n {
        sum = a[row * n + k].mul_add(b[k * n + column], sum);
    }
    sum
}

/// The rows and columns of the product that one thread of [`matmul_tiled`] computes.
pub const TILE: [usize; 2] = [16, 32];

/// 8 columns of a tile's rows of `a`, and then 8 rows of its columns of `b`. Each fiber has put four
/// numbers that are neighbours in the matrix 32 apart.
type Strips = TeamMemory<f32, { 3 * 128 }>;

/// A fiber's row and column among 4 by 8.
#[device]
fn place_in_tile() -> (usize, usize) {
    let me = this_thread::fiber_id() as usize;
    (me / 8 % 4, me % 8)
}

/// Adds the products of the first four columns and rows of the strips, or of the second four.
#[device]
#[expect(clippy::needless_range_loop, reason = "indices say more in a matrix product")]
fn accumulate<const HALF: usize>(strips: &Strips, sums: &mut [[f32; 4]; 4]) {
    let (y, x) = place_in_tile();
    for k in 0..4 {
        let mut right = [0.0; 4];
        for j in 0..4 {
            right[j] = strips.load(128 + 128 * HALF + 32 * j + 8 * k + x);
        }
        for i in 0..4 {
            let left = strips.load(32 * k + 8 * i + 2 * y + HALF);
            for j in 0..4 {
                sums[i][j] = left.mul_add(right[j], sums[i][j]);
            }
        }
    }
}

/// Each of 32 fibers has 4 by 4 of a tile.
#[device_thread]
#[expect(clippy::needless_range_loop, reason = "indices say more in a matrix product")]
pub fn matmul_tiled(a: Slice<f32>, b: Slice<f32>, c: SharedSlice<f32>, n: usize) {
    let (a, b, tile) = (a.as_aligned::<4>().1, b.as_aligned::<4>().1, this_thread::index());
    let (top, side) = (tile / (n / 32) * 16, tile % (n / 32) * 32);
    Strips::scope(move |strips| {
        let mut sums = [[0.0; 4]; 4];
        for step in 0..n / 8 {
            fiber::barrier();
            let ((y, x), pitch) = (place_in_tile(), n / 4);
            let (me, in_b) = (8 * y + x, (8 * step + y) * pitch + side / 4 + x);
            let fours = [a[(top + me / 2) * pitch + 2 * step + me % 2], b[in_b], b[in_b + n]];
            for strip in 0..3 {
                for i in 0..4 {
                    strips.store(128 * strip + 32 * i + me, fours[strip].0[i]);
                }
            }
            fiber::barrier();
            accumulate::<0>(strips, &mut sums);
            accumulate::<1>(strips, &mut sums);
        }
        let (y, x) = place_in_tile();
        for i in 0..4 {
            for j in 0..4 {
                c.store((top + y + 4 * i) * n + side + 4 * x + j, sums[i][j]);
            }
        }
    })
}

/// Each of `teams` threads of 32 fibers counts a share of the values, which come in eights.
#[device_thread]
#[expect(clippy::needless_range_loop, reason = "a loop over indices is unrolled")]
pub fn histogram(values: Slice<u32>, bins: Slice<AtomicU32>, teams: usize) {
    let (eights, me) = (values.as_aligned::<8>().1, this_thread::fiber_id() as usize);
    TeamMemory::<u32, 256>::scope(move |near| {
        for index in (32 * this_thread::index() + me..eights.len()).step_by(32 * teams) {
            let eight = eights[index].0;
            for i in 0..8 {
                near.fetch_add((eight[i] >> 24) as usize, 1);
            }
        }
        fiber::barrier();
        for bin in (me..256).step_by(32) {
            bins[bin].fetch_add(near.load(bin), Relaxed);
        }
    })
}

#[device]
pub fn escape_time(index: u32, side: u32, most: u32) -> u32 {
    let re = (index % side) as f32 * 3.0 / side as f32 - 2.0;
    let im = (index / side) as f32 * 3.0 / side as f32 - 1.5;
    let (mut x, mut y, mut steps) = (0.0f32, 0.0f32, 0);
    while steps < most && x * x + y * y <= 4.0 {
        (x, y) = (x * x - y * y + re, 2.0 * x * y + im);
        steps += 1;
    }
    steps
}

#[device_thread]
pub fn escape(side: u32, most: u32) -> u32 {
    escape_time(this_thread::index() as u32, side, most)
}
