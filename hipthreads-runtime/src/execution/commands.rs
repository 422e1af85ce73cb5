//! Stages that run a task. They ignore the value that they are sent.

use hipthreads_abi::error::{Error, ErrorKind, Result};

use super::interpreter::{Launch, Loss, Step};
use super::program::{NOWHERE, Place, Program};
use super::sealed::Sealed;
use super::{Adapter, Extents, Stage};
use crate::thread::{Repeatable, Task};

/// Runs any task, with its `width`, `bulk` and `after`, and sends its result.
pub fn submit<'a, K: Task + 'a>(task: K) -> Stage<'a, Submit<K>> {
    Stage::new(Submit(task))
}

/// SYCL's name for a [`submit`] of one thread.
pub fn single_task<'a, K: Task + 'a>(task: K) -> Stage<'a, Submit<K>> {
    submit(task)
}

#[derive(Clone, Copy)]
pub struct Submit<K>(K);

impl<K> Sealed for Submit<K> {}

impl<T, K: Task> Adapter<T> for Submit<K> {
    type Output = K::Output;

    fn lower(self, program: &mut Program, _: Place) -> Result<Place> {
        let (launch, arguments) = program.task(self.0)?;
        program.guard(&[(Loss::Skipped, arguments)], |program| {
            program.push(Step::Run(launch));
            Ok(())
        })?;
        Ok(launch.output)
    }
}

/// Runs a thread for each point of a grid of one to three dimensions, and sends `()`.
///
/// A thread finds its point with [`this_thread::index`](crate::this_thread::index),
/// [`index_2d`](super::index_2d()) or [`index_3d`](super::index_3d()).
pub fn parallel_for<'a, K>(extents: impl Extents, task: K) -> Stage<'a, ParallelFor<K>>
where
    K: Task<Output = ()> + Repeatable + 'a,
{
    Stage::new(ParallelFor { extents: extents.padded(), task })
}

#[derive(Clone, Copy)]
pub struct ParallelFor<K> {
    extents: [usize; 3],
    task: K,
}

impl<K> Sealed for ParallelFor<K> {}

impl<T, K: Task<Output = ()> + Repeatable> Adapter<T> for ParallelFor<K> {
    type Output = ();

    fn lower(self, program: &mut Program, _: Place) -> Result<Place> {
        let Self { extents, task } = self;
        let count = match extents.contains(&0) {
            true => Some(0),
            false => extents.into_iter().try_fold(1, usize::checked_mul),
        };
        let count = count.filter(|count| *count <= isize::MAX as usize).ok_or_else(|| {
            Error::new(ErrorKind::InvalidArgument, format!("a grid of {extents:?} is too large"))
        })?;
        let (rows, columns) = (extents[1] as u64, extents[2] as u64);
        let (launch, _) = program.task(task.bulk(count))?;
        program.push(Step::Run(Launch { rows, columns, ..launch }));
        Ok(NOWHERE)
    }
}
