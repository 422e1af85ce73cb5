//! All that runs on the device.
//!
//! One thread runs the decoding loop. For each token it starts a grid of wide threads, which take the
//! token through all layers. That is a list of steps, with a barrier before each.

mod attention;
mod matrix;
mod sampling;
mod token;

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use hipthreads::prelude::*;
use hipthreads::sync::{GridBarrier, Outbox};

use self::matrix::Eights;
pub use attention::{BLOCK, LARGEST_HEAD};
pub use matrix::{OVERRUN, Piece};
pub use sampling::{Sampling, scramble};

/// How large each part of a model is.
#[derive(Clone, Copy, Debug, DeviceType)]
pub struct Sizes {
    /// The numbers that pass from layer to layer.
    pub hidden: u32,
    /// The numbers within a layer's second half.
    pub inner: u32,
    /// How many layers there are.
    pub layers: u32,
    /// The heads of queries.
    pub heads: u32,
    /// The heads of keys, and those of values. Each serves a group of queries.
    pub key_heads: u32,
    /// The numbers in a head.
    pub head: u32,
    /// How many tokens there are.
    pub vocabulary: u32,
    /// What a norm adds to the mean square.
    pub epsilon: f32,
}

/// What a step makes of each pair of its product.
#[derive(Clone, Copy, DeviceType)]
pub enum Kind {
    /// Queries for the output, and then keys and values for the cache. The position turns all but the values.
    Project,
    /// It has no matrix. Its input is the queries, and its output their mixes of the cache's values.
    Attend,
    /// It is added to the hidden state. The output is that state times the gains of the next norm.
    Add,
    /// The first is a gate for the second.
    Gate,
    /// They are logits.
    Choose,
}

/// A part of the work that needs all of the part before it. Views would take too many registers, so it has
/// places among the [`Job`]'s weights and numbers, counted in eights.
#[derive(Clone, Copy, DeviceType)]
#[repr(align(16))]
pub struct Step {
    pub kind: Kind,
    pub matrix: u32,
    /// How many pairs of rows the matrix has, and how many of those each thread takes.
    pub pairs: u32,
    pub share: u32,
    pub input: u32,
    pub length: u32,
    pub output: u32,
    /// The next norm's gains for [`Kind::Add`], and otherwise the layer's keys and values.
    pub extra: u32,
}

/// What the threads of every token's grid share. With over 24 scalars, it would no longer be kept in registers.
#[derive(Clone, Copy, DeviceType)]
pub struct Job<'a> {
    pub sizes: Sizes,
    pub threads: u32,
    pub steps: Slice<'a, Step>,
    /// The first norm's gains come first.
    pub weights: Slice<'a, Piece>,
    /// Where the table of embeddings starts among those.
    pub embeddings: u32,
    /// All but the weights. The hidden state comes first.
    pub numbers: SharedSlice<'a, f32>,
    /// The same memory.
    pub eights: Eights<'a>,
    /// Where those have the sine and cosine by which each position turns each pair of a head.
    pub turns: u32,
    pub barrier: Ref<'a, GridBarrier>,
    /// The highest bid for the next token.
    pub best: Ref<'a, AtomicU64>,
    pub sampling: Sampling,
}

#[derive(DeviceType)]
pub struct Request<'a> {
    pub prompt: Slice<'a, u32>,
    pub stops: Slice<'a, u32>,
    /// The most tokens that the prompt and the answer may have together.
    pub positions: usize,
}

/// The decoding loop. It ends early if the host closes the channel.
#[device_thread]
pub fn decode(
    job: Job<'_>,
    width: u32,
    request: Request<'_>,
    answer: Outbox<u32>,
) -> hipthreads::Result<()> {
    let mut chosen = 0;
    for position in 0..request.positions - 1 {
        let token = request.prompt.get(position).copied().unwrap_or(chosen);
        let chooses = position + 1 >= request.prompt.len();
        let grid = token::advance::task(job, token, position as u32, chooses);
        grid.width(width).bulk(job.threads as usize).run()?;
        if chooses {
            chosen = sampling::token_of(job.best.swap(0, Relaxed));
            if answer.send(chosen).is_err() || request.stops.contains(&chosen) {
                break;
            }
        }
    }
    Ok(())
}
