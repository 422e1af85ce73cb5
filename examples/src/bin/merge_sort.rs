//! A merge sort that sorts the halves in parallel, and merges in parallel too.

use anyhow::ensure;
use clap::Parser;
use hipthreads::prelude::*;
use hipthreads_examples::random::Random;
use hipthreads_examples::report::{start_device, timed_with_spinner};
use rayon::slice::ParallelSliceMut;

/// Sorts random numbers on the device.
#[derive(Parser)]
struct Options {
    /// How many numbers
    #[arg(default_value_t = 1_000_000)]
    count: u32,
    /// Chooses the numbers
    #[arg(long, default_value_t = 1)]
    seed: u32,
}

/// One thread sorts or merges this many by itself.
const SMALL: usize = 32;

/// Sorts `values`. `spare` must start as a copy of them, and the two swap roles at each level.
#[device_thread]
fn sort(mut values: SliceMut<u32>, mut spare: SliceMut<u32>) {
    if values.len() <= SMALL {
        return insertion_sort(&mut values);
    }
    let middle = values.len() / 2;
    let (left, right) = spare.reborrow().split_at_mut(middle);
    let (left_spare, right_spare) = values.reborrow().split_at_mut(middle);
    join(sort::task(left, left_spare), sort::task(right, right_spare)).unwrap();
    let (left, right) = spare.as_slice().split_at(middle);
    merge::task(left, right, values).run().unwrap();
}

#[device_thread]
fn merge(a: Slice<u32>, b: Slice<u32>, mut output: SliceMut<u32>) {
    if output.len() <= SMALL {
        return merge_in_order(&a, &b, &mut output);
    }
    // Halve the longer input, and cut the other at the same value.
    let (a_cut, b_cut) = if a.len() >= b.len() {
        (a.len() / 2, b.partition_point(|&value| value < a[a.len() / 2]))
    } else {
        (a.partition_point(|&value| value <= b[b.len() / 2]), b.len() / 2)
    };
    let ((a_low, a_high), (b_low, b_high)) = (a.split_at(a_cut), b.split_at(b_cut));
    let (low, high) = output.split_at_mut(a_cut + b_cut);
    join(merge::task(a_low, b_low, low), merge::task(a_high, b_high, high)).unwrap();
}

#[device]
fn insertion_sort(values: &mut [u32]) {
    for mut at in 1..values.len() {
        while at > 0 && values[at - 1] > values[at] {
            values.swap(at - 1, at);
            at -= 1;
        }
    }
}

#[device]
fn merge_in_order(a: &[u32], b: &[u32], output: &mut [u32]) {
    let (mut i, mut j) = (0, 0);
    for slot in output {
        if j == b.len() || (i < a.len() && a[i] <= b[j]) {
            *slot = a[i];
            i += 1;
        } else {
            *slot = b[j];
            j += 1;
        }
    }
}

fn main() -> anyhow::Result<()> {
    let Options { count, seed } = Options::parse();
    start_device()?;
    let mut random = Random::new(seed);
    let mut numbers: Vec<u32> = (0..count).map(|_| random.bits()).collect();

    let (mut values, mut spare) = (Buffer::from_slice(&numbers)?, Buffer::from_slice(&numbers)?);
    let task = sort::task(values.slice_mut(), spare.slice_mut());
    let (sorted, time) = timed_with_spinner("sorting", || task.run());
    sorted?;

    let ((), host_time) = timed_with_spinner("checking", || numbers.par_sort());
    println!("hipthreads {time:.1?}, rayon {host_time:.1?}");
    ensure!(values.to_vec()? == numbers, "the device's order differs from the host's");
    println!("sorted {count} numbers; the order matches the host");
    Ok(())
}
