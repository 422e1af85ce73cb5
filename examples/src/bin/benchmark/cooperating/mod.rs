//! The workloads in which threads cooperate, and those that a plain kernel does well.

mod threads;

use std::sync::atomic::{AtomicU32, AtomicU64};

use anyhow::{Result, ensure};
use hipthreads::execution::{device_fn, reduce, schedule, sync_wait};
use hipthreads::sync::{Barrier, Channel, Mutex};
use hipthreads::{PinnedBuffer, Queue, hardware_concurrency, prelude::*};
use rayon::prelude::*;

use self::threads::*;
use crate::probes::equals;
use crate::samples::time;

/// How many elements of a large result are checked, evenly spread. It is prime, to meet every column.
const CHECKED: usize = 1009;

/// Times for each of `count` things that a run does.
fn each_of(count: usize, times: Vec<f64>) -> Vec<f64> {
    times.into_iter().map(|time| time / count as f64).collect()
}

fn check_some<T: PartialEq + Sync>(
    found: &[T],
    expected: impl Fn(usize) -> T + Sync,
) -> Result<()> {
    let places = (0..CHECKED).into_par_iter().map(|it| it * (found.len() - 1) / (CHECKED - 1));
    ensure!(places.all(|place| found[place] == expected(place)), "an element is wrong");
    Ok(())
}

pub fn hashed(index: usize) -> u32 {
    let x = (index as u32).wrapping_mul(2_654_435_761);
    (x ^ (x >> 15)).wrapping_mul(2_246_822_519)
}

pub fn sum_in_teams([teams, rounds]: [usize; 2], runs: usize) -> Result<Vec<f64>> {
    let (mut out, task) = (Buffer::filled(teams, 0)?, collectives::task(rounds as u32).width(32));
    let times = time(runs, || task.collect_into(out.slice_mut()).run(), Ok)?;
    check_some(&out.to_vec()?, |team| {
        let start: [u32; 32] = std::array::from_fn(|fiber| (fiber + team) as u32);
        (0..rounds as u32).fold(start, |values, round| {
            let sum: u32 = values.iter().map(|value| value ^ round).sum();
            std::array::from_fn(|fiber| (sum + fiber as u32) & 0xffff)
        })[0]
    })?;
    Ok(times)
}

pub fn multiply_vector(n: usize, runs: usize) -> Result<Vec<f64>> {
    let (weights, x) = (Buffer::from_fn(n * n, |i| (i % 7) as f32)?, Buffer::filled(n, 2.0)?);
    let (mut y, task) = (Buffer::filled(n, 0.0)?, matvec::task(weights.slice(), x.slice()));
    let times = time(runs, || task.width(32).collect_into(y.slice_mut()).run(), Ok)?;
    check_some(&y.to_vec()?, |row| (row * n..(row + 1) * n).map(|i| (i % 7 * 2) as f32).sum())?;
    Ok(times)
}

/// Each layer rotates the vector by one place.
pub fn run_layers([n, count]: [usize; 2], runs: usize) -> Result<Vec<f64>> {
    let weights = Buffer::from_fn(n * n, |i| f32::from((i / n + 1) % n == i % n))?;
    let (mut a, mut b) = (Buffer::from_fn(n, |i| i as f32)?, Buffer::filled(n, 0.0)?);
    let run =
        || layers::task(weights.slice(), a.slice_mut(), b.slice_mut(), count as u32 / 2).run();
    let times = time(runs, run, Ok)?;
    check_some(&a.to_vec()?, |i| ((i + count * (runs + 1)) % n) as f32)?;
    Ok(each_of(count, times))
}

/// Each thread adds 1 to its cell in each round, with a barrier after it or as a grid of its own.
pub fn run_rounds(
    [threads, rounds]: [usize; 2],
    at_barrier: bool,
    runs: usize,
) -> Result<Vec<f64>> {
    let (mut cells, barrier) =
        (Buffer::filled(threads, 0)?, DeviceBox::new(Barrier::new(threads))?);
    let run = || match at_barrier {
        true => phases::task(cells.shared(), barrier.share(), rounds as u32).bulk(threads).run(),
        false => grids::task(cells.shared(), rounds as u32).run(),
    };
    let times = time(runs, run, Ok)?;
    ensure!(cells.to_vec()? == vec![(rounds * (runs + 1)) as u32; threads], "a count is wrong");
    Ok(each_of(rounds, times))
}

pub fn lock([threads, locks]: [usize; 2], runs: usize) -> Result<Vec<f64>> {
    let locks = Buffer::from_fn(locks, |_| Mutex::new(0))?;
    let times = time(runs, || lock_one::task(locks.slice()).bulk(threads).run(), Ok)?;
    let total: u32 = locks.into_vec()?.into_iter().map(Mutex::into_inner).sum();
    equals(threads * (runs + 1))(total as usize)?;
    Ok(each_of(threads, times))
}

pub fn send([pairs, each]: [usize; 2], runs: usize) -> Result<Vec<f64>> {
    let (queue, total) = (DeviceBox::new(Channel::new())?, DeviceBox::new(AtomicU64::new(0))?);
    let task = traffic::task(queue.share(), total.share(), each as u64);
    let times = time(runs, || task.bulk(2 * pairs).run(), Ok)?;
    equals((runs + 1) * pairs * each * (each - 1) / 2)(total.into_inner()?.into_inner() as usize)?;
    Ok(each_of(pairs * each, times))
}

pub fn multiply_matrices(n: usize, in_tiles: bool, runs: usize) -> Result<Vec<f64>> {
    let a = Buffer::from_fn(n * n, |i| (i % 7) as f32)?;
    let b = Buffer::from_fn(n * n, |i| (i % 5) as f32)?;
    let (mut c, tiles) = (Buffer::filled(n * n, 0.0)?, n * n / (TILE[0] * TILE[1]));
    let run = || match in_tiles {
        true => matmul_tiled::task(a.slice(), b.slice(), c.shared(), n).width(32).bulk(tiles).run(),
        false => matmul::task(a.slice(), b.slice(), n).collect_into(c.slice_mut()).run(),
    };
    let times = time(runs, run, Ok)?;
    let term = |i: usize, k: usize| ((i / n * n + k) % 7 * ((k * n + i % n) % 5)) as f32;
    check_some(&c.to_vec()?, |i| (0..n).map(|k| term(i, k)).sum())?;
    Ok(times)
}

pub fn count_in_bins(length: usize, runs: usize) -> Result<Vec<f64>> {
    let (values, bins) =
        (Buffer::from_fn(length, hashed)?, Buffer::from_fn(256, |_| AtomicU32::new(0))?);
    let teams = hardware_concurrency() / 32 * 7 / 8;
    let task = histogram::task(values.slice(), bins.slice(), teams);
    let times = time(runs, || task.width(32).bulk(teams).run(), Ok)?;
    let mut expected = vec![0; 256];
    (0..length).for_each(|index| expected[hashed(index) as usize >> 24] += runs as u32 + 1);
    equals(expected)(bins.into_vec()?.into_iter().map(AtomicU32::into_inner).collect())?;
    Ok(times)
}

pub fn add_up(length: usize, runs: usize) -> Result<Vec<f64>> {
    let (values, queue) = (Buffer::from_fn(length, hashed)?, Queue::new());
    let add = device_fn!(|x: u32, y: u32| x.wrapping_add(y));
    let sum = || sync_wait(schedule(queue.scheduler()) | reduce(values.slice(), 0, add));
    time(runs, sum, equals(Some((0..length).map(hashed).fold(0, u32::wrapping_add))))
}

pub fn draw_mandelbrot(side: usize, runs: usize) -> Result<Vec<f64>> {
    let (mut steps, task) = (Buffer::filled(side * side, 0)?, escape::task(side as u32, 1000));
    let times = time(runs, || task.collect_into(steps.slice_mut()).run(), Ok)?;
    check_some(&steps.to_vec()?, |index| escape_time(index as u32, side as u32, 1000))?;
    Ok(times)
}

/// Times copies of pinned memory to the device, and then back.
pub fn copy(length: usize, runs: usize) -> Result<[Vec<f64>; 2]> {
    let (from, mut to) = (PinnedBuffer::from_fn(length, hashed)?, PinnedBuffer::filled(length, 0)?);
    let mut buffer = Buffer::filled(length, 0)?;
    let up = time(runs, || buffer.copy_from_slice(&from), Ok)?;
    let down = time(runs, || buffer.copy_to_slice(&mut to), Ok)?;
    ensure!(*to == *from, "the values came back changed");
    Ok([up, down])
}
