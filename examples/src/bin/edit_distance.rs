//! Edit distance as a wavefront: each tile of the table starts when its two neighbours have ended.

use std::path::PathBuf;

use anyhow::{Context, ensure};
use clap::Parser;
use hipthreads::prelude::*;
use hipthreads::{Signal, barrier_and};
use hipthreads_examples::report::{progress_bar, start_device, timed, timed_with_spinner};

/// Counts the bytes to insert, delete or replace to turn one file into another.
#[derive(Parser)]
struct Options {
    /// The first file
    from: PathBuf,
    /// The second file
    to: PathBuf,
    /// The side of a tile
    #[arg(long, default_value_t = 128, value_parser = clap::value_parser!(u32).range(1..))]
    tile: u32,
}

/// Fills in one tile. `left` holds the cells to its left, starting at the one above those, and
/// `above` those above it. It leaves its own right and bottom edges there.
#[device_thread]
fn fill_tile(down: Slice<u8>, across: Slice<u8>, left: SharedSlice<u32>, above: SharedSlice<u32>) {
    let mut corner = left.load(0);
    left.store(0, above.load(across.len() - 1));
    for row in 0..down.len() {
        let (mut diagonal, mut cell) = (corner, left.load(row + 1));
        corner = cell;
        for column in 0..across.len() {
            let up = above.load(column);
            cell = (diagonal + (down[row] != across[column]) as u32).min(cell.min(up) + 1);
            above.store(column, cell);
            diagonal = up;
        }
        left.store(row + 1, cell);
    }
}

fn distance(from: &[u8], to: &[u8], tile: usize) -> hipthreads::Result<u32> {
    let (down, across) = (Buffer::from_slice(from)?, Buffer::from_slice(to)?);
    let tile_rows = from.len().div_ceil(tile);
    let left_edge = |i: usize| (i - i / (tile + 1)) as u32;
    let mut left = Buffer::from_fn(from.len() + tile_rows, left_edge)?;
    let mut above = Buffer::from_fn(to.len(), |column| column as u32 + 1)?;
    let (left_view, above_view) = (left.shared(), above.shared());

    scope(|s| {
        // The latest tile of each column, and the last of each row.
        let mut columns: Vec<Option<Signal>> = vec![None; to.len().div_ceil(tile)];
        let mut rows = Vec::new();
        for (down, left) in down.slice().chunks(tile).zip(left_view.chunks(tile + 1)) {
            let mut previous = None;
            let pieces = across.slice().chunks(tile).zip(above_view.chunks(tile));
            for ((across, above), upper) in pieces.zip(&mut columns) {
                let neighbours = barrier_and(previous.into_iter().chain(upper.take()));
                let thread = s.spawn(fill_tile::task(down, across, left, above).after(neighbours));
                previous = Some(thread.signal());
                *upper = previous.clone();
            }
            rows.extend(previous);
        }
        let bar = progress_bar("comparing", rows.len());
        bar.wrap_iter(rows.iter()).try_for_each(Signal::wait)
    })??;
    Ok(above.to_vec()?.pop().unwrap_or(from.len() as u32))
}

fn distance_on_host(from: &[u8], to: &[u8]) -> u32 {
    let mut cells: Vec<u32> = (0..=to.len() as u32).collect();
    for a in from {
        let mut diagonal = cells[0];
        cells[0] += 1;
        for (column, b) in to.iter().enumerate() {
            let replaced = diagonal + u32::from(a != b);
            diagonal = cells[column + 1];
            cells[column + 1] = replaced.min(cells[column].min(diagonal) + 1);
        }
    }
    cells[to.len()]
}

fn main() -> anyhow::Result<()> {
    let Options { from, to, tile } = Options::parse();
    let read = |path| std::fs::read(path).with_context(|| format!("cannot read {path:?}"));
    let (from, to) = (read(&from)?, read(&to)?);
    let tiles = from.len().div_ceil(tile as usize).saturating_mul(to.len().div_ceil(tile as usize));
    ensure!(from.len().max(to.len()) < 1 << 31, "a file must be smaller than 2 GiB");
    ensure!(tiles <= 20_000_000, "that is {tiles} tiles: choose a larger --tile");
    start_device()?;

    let (edits, time) = timed(|| distance(&from, &to, tile as usize));
    let edits = edits?;
    let (expected, host_time) = timed_with_spinner("checking", || distance_on_host(&from, &to));
    println!("{tiles} tiles in {time:.1?}, one host thread {host_time:.1?}");
    ensure!(edits == expected, "the device gave {edits} and the host {expected}");
    println!("the edit distance is {edits}, which matches the host");
    Ok(())
}
