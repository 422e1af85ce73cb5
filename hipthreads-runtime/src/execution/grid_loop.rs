//! A `repeat` of short grids runs many rounds as one job. `fast/grid_loop.h` explains it.

use hipthreads_kernels::types::Layout;
use hipthreads_macros::{intrinsic, library};

use super::interpreter::{Launch, Step};
use super::program::{NOWHERE, Place, Program};
use crate::bridge;
use crate::error::Result;
use crate::library::builtin;
use crate::thread::intrinsics::{self as threads, place};

const LAYOUT: Layout = Layout { size: 67 * 128, align: 128 };
const LARGEST_COUNT: u64 = 1 << 24;

/// The nanoseconds above which a grid gains more from jobs, which even out its load.
pub(super) const SHORT_GRID: u64 = 150_000;

#[library]
struct Grid {
    entry: u64,
    count: u64,
    columns: u64,
    rows: u64,
    arguments: [u8; 128],
}

/// The record of a grid loop that runs these steps, or [`NOWHERE`] if they are not all plain grids.
pub(super) fn describe(program: &mut Program, steps: &[Step]) -> Result<Place> {
    let grids = steps.iter().map(|step| match *step {
        Step::Run(Launch {
            entry,
            arguments,
            width: width @ 0..=1,
            count,
            results: 0,
            columns,
            rows,
            ..
        }) => {
            // The device checks that the arguments fit.
            let image = program.image_at(arguments);
            let arguments = std::array::from_fn(|index| image.get(index).copied().unwrap_or(0));
            let count = if width == 0 { 1 } else { count };
            Some(Grid { entry: entry.into(), count, columns, rows, arguments })
        }
        _ => None,
    });
    let grids: Vec<Grid> = grids.collect::<Option<_>>().unwrap_or_default();
    let Some(largest @ 1..=LARGEST_COUNT) = grids.iter().map(|grid| grid.count).max() else {
        return Ok(NOWHERE);
    };
    let header = [grids.len() as u64, largest, program.constants(&grids)?];
    let grid_loop = program.reserve(LAYOUT)?;
    bridge::encode(&header, program.image_at(grid_loop));
    Ok(grid_loop)
}

#[intrinsic]
fn suits_grid_loop(grid_loop: u64) -> bool;

#[intrinsic]
fn create_grid_loop(grid_loop: u64, rounds: u64) -> u64;

#[intrinsic]
fn rounds_run(grid_loop: u64) -> u64;

/// Runs up to `most` rounds. It returns how many, which may be none, and an error code or 0.
#[library]
pub(super) fn run_grid_loop(grid_loop: u64, most: u64) -> (u64, u64) {
    let job = if suits_grid_loop(grid_loop) { create_grid_loop(grid_loop, most) } else { 0 };
    if job == 0 {
        return (0, 0);
    }
    threads::prepare_run(job, builtin::cast(NOWHERE), place());
    builtin::suspend();
    let error = threads::fork_error();
    (rounds_run(grid_loop), error)
}
