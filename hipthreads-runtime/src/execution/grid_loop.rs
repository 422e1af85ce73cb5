//! A `repeat` of short grids runs many rounds as one job. `fast/grid_loop.h` explains it.

use hipthreads_abi::error::Result;
use hipthreads_abi::records::Field;
use hipthreads_abi::records::grid_loop::{Grid, GridLoop};
use hipthreads_core::library::builtin;
use hipthreads_describe::types::Layout;
use hipthreads_macros::{intrinsic, library};

use super::interpreter::{Launch, Step};
use super::program::{NOWHERE, Place, Program};
use crate::intrinsics as threads;

const LAYOUT: Layout = Layout { size: size_of::<GridLoop>(), align: align_of::<GridLoop>() };
const LARGEST_COUNT: u64 = 1 << 24;

/// The nanoseconds above which a grid gains more from jobs, which even out its load.
pub(super) const SHORT_GRID: u64 = 150_000;

/// The record of a grid loop that runs these steps, or [`NOWHERE`] if they are not all plain grids.
pub(super) fn describe(program: &mut Program, steps: &[Step]) -> Result<Place> {
    let grids = steps.iter().map(|step| match *step {
        Step::Run(Launch {
            entry,
            arguments,
            width: width @ 0..=1,
            count,
            results: 0,
            priority: 0,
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
    let Some(largest_count @ 1..=LARGEST_COUNT) = grids.iter().map(|grid| grid.count).max() else {
        return Ok(NOWHERE);
    };
    let table =
        program.reserve(Layout { size: size_of_val(&*grids), align: align_of::<Grid>() })?;
    for (grid, bytes) in grids.iter().zip(program.image_at(table).chunks_mut(size_of::<Grid>())) {
        grid.write_to(bytes);
    }
    let (grid_loop, grid_count) = (program.reserve(LAYOUT)?, grids.len() as u64);
    GridLoop { grid_count, largest_count, grids: table, ..GridLoop::default() }
        .write_to(program.image_at(grid_loop));
    Ok(grid_loop)
}

#[intrinsic]
fn suits_grid_loop(grid_loop: u64) -> bool;

#[intrinsic]
fn create_grid_loop(grid_loop: u64, rounds: u64) -> u64;

#[intrinsic]
fn rounds_run(grid_loop: u64) -> u64;

#[intrinsic]
fn grids_run(grid_loop: u64) -> u32;

/// Runs up to `most` rounds. It returns how many, which may be none, how many grids of the next, and an
/// error code or 0.
#[library]
pub(super) fn run_grid_loop(grid_loop: u64, most: u64) -> (u64, usize, u64) {
    let job = if suits_grid_loop(grid_loop) { create_grid_loop(grid_loop, most) } else { 0 };
    if job == 0 {
        return (0, 0, 0);
    }
    // It must go through the scheduler, whose hook then runs it.
    let error = threads::run_child(job, false, builtin::cast(NOWHERE));
    (rounds_run(grid_loop), grids_run(grid_loop) as usize, error)
}
