//! The host's side: it puts the weights on the device, starts the decoding thread and takes its tokens.

use std::sync::atomic::AtomicU64;
use std::thread;

use anyhow::{Context, Result, ensure};
use hipthreads::prelude::*;
use hipthreads::sync::{GridBarrier, ToHost};
use hipthreads::{Aligned, Backend, Device, RuntimeBuilder, hardware_concurrency, max_width};

use crate::device::{Job, OVERRUN, Piece, Request, Sampling, decode};
use crate::plan::{Plan, arrange};
use crate::{Config, Tensors};

/// A model whose weights are on the current device.
pub struct Model {
    config: Config,
    weights: Buffer<Piece>,
    /// Where the table of embeddings starts among them.
    embeddings: u32,
    logits: Vec<f32>,
    /// How many threads work on a token.
    pub threads: u32,
    /// How many fibers each of those has.
    pub width: u32,
}

/// Starts the runtime as suits a model, and compiles the device's code.
///
/// A token needs only a few waves on each compute unit, and gains from their having many registers.
pub fn start_runtime() -> Result<()> {
    RuntimeBuilder::new().registers(224).start()?;
    hardware_concurrency();
    Ok(())
}

/// Ends the decoding thread when the host takes no more tokens, even after a panic.
struct Closing<'a>(&'a ToHost<u32>);

impl Drop for Closing<'_> {
    fn drop(&mut self) {
        self.0.close();
    }
}

fn to_piece(eight: &[u16; 8]) -> Piece {
    Aligned([0, 2, 4, 6].map(|at| u32::from(eight[at]) | u32::from(eight[at + 1]) << 16))
}

impl Model {
    /// Copies the weights to the device.
    pub fn new(tensors: &Tensors) -> Result<Model> {
        let config = tensors.config().clone();
        let (row, vocabulary) =
            (config.sizes.hidden as usize / 8, config.sizes.vocabulary as usize);
        let padding = vocabulary % 2 * row;
        let pieces = tensors.iter().map(|(.., values)| values.len() / 8).sum::<usize>() + padding;
        ensure!(
            u32::try_from(pieces + OVERRUN as usize).is_ok(),
            "a model of over 64 GiB is not supported"
        );
        let mut weights = Buffer::filled(pieces + OVERRUN as usize, Piece::default())
            .context("the model is too large")?;
        let mut filled = 0;
        arrange(tensors, |values| {
            for part in values.as_chunks().0.chunks(1 << 20) {
                weights.copy_from_slice_at(filled, &Vec::from_iter(part.iter().map(to_piece)))?;
                filled += part.len();
            }
            Ok(())
        })?;
        let embeddings =
            (pieces - vocabulary * row - if config.is_tied { padding } else { 0 }) as u32;

        // On a CPU, fibers would only take turns. On a GPU, a few waves stay free to serve the host.
        let width = if Device::current()?.backend() == Backend::Cpu { 1 } else { max_width() };
        let waves = hardware_concurrency() as u32 / max_width();
        let most = if width == 1 { 32 * waves } else { (waves - waves / 33).min(1024) };
        // The barrier is quicker with fewer, so it takes no more than the largest matrix of a layer needs.
        let threads = config.sizes.inner.div_ceil(config.sizes.inner.div_ceil(most));
        let logits = vec![0.0; vocabulary];
        Ok(Model { config, weights, embeddings, logits, threads, width })
    }

    /// Goes on from the prompt for at most `most` tokens, and hands each to `take` as it comes. The
    /// answer ends after a token that stops it, or with the context. An error from `take` ends it too.
    pub fn answer(
        &mut self,
        prompt: &[u32],
        most: usize,
        sampling: Sampling,
        mut take: impl FnMut(u32) -> Result<()>,
    ) -> Result<()> {
        let Config { sizes, context, ref stops, ref frequencies, .. } = self.config;
        self.config.check_prompt(prompt)?;
        sampling.check()?;
        let positions = prompt.len() + most.min(context - prompt.len());
        let plan = Plan::new(sizes, positions, self.threads)?;
        let numbers = Buffer::filled(plan.numbers, 0.0);
        let mut numbers = numbers.context("the answer is too long for this device")?;
        let angles = (0..positions).flat_map(|at| frequencies.iter().map(move |it| at as f32 * it));
        let turns = Vec::from_iter(angles.flat_map(|angle| [angle.sin(), angle.cos()]));
        numbers.copy_from_slice_at(plan.turns, &turns)?;
        let steps = Buffer::from_slice(&plan.steps)?;
        let barrier = DeviceBox::new(GridBarrier::new())?;
        let best = DeviceBox::new(AtomicU64::new(0))?;
        let shared = numbers.shared();
        let job = Job {
            sizes,
            threads: self.threads,
            steps: steps.slice(),
            weights: self.weights.slice(),
            embeddings: self.embeddings,
            numbers: shared,
            eights: shared.as_aligned().1,
            turns: (plan.turns / 8) as u32,
            barrier: barrier.share(),
            best: best.share(),
            sampling,
        };
        let (prompt, stops) = (Buffer::from_slice(prompt)?, Buffer::from_slice(stops)?);
        let request = Request { prompt: prompt.slice(), stops: stops.slice(), positions };
        let tokens = ToHost::new(64)?;
        let decoder = decode::task(job, self.width, request, tokens.outbox());
        let device = Device::current()?;
        thread::scope(|threads| {
            let running = threads.spawn(|| (device.enter(|| decoder.run()), tokens.close()).0);
            let closing = Closing(&tokens);
            let taken = std::iter::from_fn(|| tokens.recv().ok()).try_for_each(&mut take);
            drop(closing);
            running.join().expect("running a task does not panic")??;
            taken
        })?;
        Ok(numbers.copy_to_slice_at(plan.logits, &mut self.logits)?)
    }

    /// The logits from which the last answer's last token was chosen.
    pub fn logits(&self) -> &[f32] {
        &self.logits
    }
}
