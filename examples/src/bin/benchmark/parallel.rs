//! The workloads of `hipthreads::par`.

use anyhow::{Result, ensure};
use hipthreads::par::*;
use hipthreads::prelude::*;
use hipthreads_examples::report::timed;

use crate::cooperating::hashed;
use crate::probes::equals;
use crate::samples::{take, time};

#[device_thread]
fn sum_of(values: Slice<u32>) -> u32 {
    values.par_iter().copied().reduce(|| 0, u32::wrapping_add)
}

#[device_thread]
fn scan_to(values: Slice<u32>, mut sums: SliceMut<u32>) {
    values.par_iter().copied().scan_into(&mut sums, || 0, u32::wrapping_add);
}

#[device_thread]
fn sort_all(mut values: SliceMut<u32>) {
    values.par_sort_unstable();
}

#[device_thread]
fn copy_to(values: Slice<u32>, copies: SliceMut<u32>) {
    copies.into_par_iter().zip(values).for_each(|(copy, value)| *copy = *value);
}

pub fn sum(length: usize, runs: usize) -> Result<Vec<f64>> {
    let values = Buffer::from_fn(length, hashed)?;
    let expected = (0..length).map(hashed).fold(0, u32::wrapping_add);
    time(runs, || sum_of::task(values.slice()).run(), equals(expected))
}

pub fn scan(length: usize, runs: usize) -> Result<Vec<f64>> {
    let (values, mut sums) = (Buffer::from_fn(length, hashed)?, Buffer::filled(length, 0)?);
    let times = time(runs, || scan_to::task(values.slice(), sums.slice_mut()).run(), Ok)?;
    let expected = (0..length).scan(0u32, |sum, index| {
        *sum = sum.wrapping_add(hashed(index));
        Some(*sum)
    });
    ensure!(expected.eq(sums.to_vec()?), "a sum is wrong");
    Ok(times)
}

pub fn sort(length: usize, runs: usize) -> Result<Vec<f64>> {
    let mut expected: Vec<u32> = (0..length).map(hashed).collect();
    let (unsorted, mut values) = (Buffer::from_slice(&expected)?, Buffer::filled(length, 0)?);
    let times = take(runs, || {
        copy_to::task(unsorted.slice(), values.slice_mut()).run()?;
        let (outcome, time) = timed(|| sort_all::task(values.slice_mut()).run());
        Ok(outcome.map(|()| time.as_secs_f64())?)
    })?;
    rayon::slice::ParallelSliceMut::par_sort_unstable(&mut expected[..]);
    ensure!(values.to_vec()? == expected, "the order is wrong");
    Ok(times)
}
