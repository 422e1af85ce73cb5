//! A merge sort in which thousands of threads share each merge.
//!
//! Each pass merges pairs of sorted runs, with a thread for every piece of the output. A binary
//! search tells that thread where its piece starts in the two runs. Neighbouring threads then read
//! and write neighbouring memory, which is what a GPU is fast at.

use anyhow::ensure;
use clap::Parser;
use hipthreads::{Aligned, prelude::*};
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

/// How many numbers one thread sorts or merges. It is a power of two.
const PIECE: usize = 16;

/// As it is aligned, it is stored 16 bytes at a time.
type Piece = Aligned<[u32; PIECE]>;

/// Fills the last piece, and stands for what lies past the end of a run. It sorts last.
const PADDING: u32 = u32::MAX;

/// Sorts whole pieces, back and forth between two buffers. Returns whether they end up in the second.
#[device_thread]
fn sort<'a>(mut from: SliceMut<'a, u32>, mut to: SliceMut<'a, u32>) -> bool {
    sort_piece::task(from.as_slice()).collect_into(pieces(&mut to)).run().unwrap();
    let (mut run, mut is_in_second) = (PIECE, true);
    while run < to.len() {
        (from, to) = (to, from);
        merge_piece::task(from.as_slice(), run).collect_into(pieces(&mut to)).run().unwrap();
        (run, is_in_second) = (2 * run, !is_in_second);
    }
    is_in_second
}

#[device]
fn pieces<'a>(values: &'a mut SliceMut<u32>) -> SliceMut<'a, Piece> {
    values.reborrow().as_aligned_mut().1
}

/// An insertion sort.
#[device_thread]
fn sort_piece(values: Slice<u32>) -> Piece {
    let start = this_thread::index() * PIECE;
    let mut piece = [0; PIECE];
    for count in 0..PIECE {
        let (value, mut at) = (values[start + count], count);
        while at > 0 && piece[at - 1] > value {
            piece[at] = piece[at - 1];
            at -= 1;
        }
        piece[at] = value;
    }
    Aligned(piece)
}

/// One piece of the merge of two neighbours, among sorted runs of `run` numbers.
#[device_thread]
fn merge_piece(runs: Slice<u32>, run: usize) -> Piece {
    let start = this_thread::index() * PIECE;
    let before = start & (2 * run - 1);
    let pair = &runs[start - before..runs.len().min(start - before + 2 * run)];
    let (a, b) = pair.split_at(run.min(pair.len()));

    let mut i = share_of_first(a, b, before);
    let mut j = before - i;
    let at = |run: &[u32], index: usize| run.get(index).copied().unwrap_or(PADDING);
    Aligned(std::array::from_fn(|_| {
        let (x, y) = (at(a, i), at(b, j));
        (i, j) = if x <= y { (i + 1, j) } else { (i, j + 1) };
        x.min(y)
    }))
}

/// How many of the first `count` numbers of the merge of `a` and `b` come from `a`.
#[device]
fn share_of_first(a: &[u32], b: &[u32], count: usize) -> usize {
    let (mut low, mut high) = (count.saturating_sub(b.len()), count.min(a.len()));
    while low < high {
        let middle = (low + high) / 2;
        if a[middle] <= b[count - 1 - middle] {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    low
}

fn main() -> anyhow::Result<()> {
    let Options { count, seed } = Options::parse();
    start_device()?;
    let mut random = Random::new(seed);
    let mut numbers: Vec<u32> = (0..count).map(|_| random.bits()).collect();

    let padded = numbers.len().next_multiple_of(PIECE);
    let (mut values, mut spare) = (Buffer::filled(padded, PADDING)?, Buffer::filled(padded, 0)?);
    values.copy_from_slice_at(0, &numbers)?;
    let task = sort::task(values.slice_mut(), spare.slice_mut());
    let (is_in_spare, time) = timed_with_spinner("sorting", || task.run());
    let sorted = if is_in_spare? { spare } else { values };

    let ((), host_time) = timed_with_spinner("checking", || numbers.par_sort());
    println!("hipthreads {time:.1?}, rayon {host_time:.1?}");
    ensure!(sorted.to_vec()?.starts_with(&numbers), "the device's order differs from the host's");
    println!("sorted {count} numbers; the order matches the host");
    Ok(())
}
