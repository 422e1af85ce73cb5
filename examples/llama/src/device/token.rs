//! One token's way through the model.

use std::sync::atomic::Ordering::Relaxed;

use hipthreads::fiber;
use hipthreads::prelude::*;

use super::attention::Cache;
use super::matrix::{Eights, Piece, half_of, part, products, widen};
use super::{Job, Kind, Step};

/// Adds a token's keys and values to the cache. If it `chooses`, it also bids for the next token.
#[device_thread]
pub fn advance(job: Job<'_>, token: u32, position: u32, chooses: bool) {
    embed(job, token);
    let last = job.steps.len() as u32 - if chooses { 1 } else { 2 };
    let thread = this_thread::index() as u32;
    let mut next = job.steps[0];
    for number in 0..last + 1 {
        let step = next;
        let cache = Cache { start: step.extra, eights: job.sizes.key_heads * job.sizes.head / 4 };
        // What the step reads first is on its way while the threads meet.
        if thread * step.share < step.pairs {
            prefetch_pair(job, step, thread * step.share);
        }
        if matches!(step.kind, Kind::Project) {
            cache.prefetch(job.eights, position, job.threads - 1 - thread);
        }
        job.barrier.wait();
        next = job.steps[last.min(number + 1) as usize];
        match step.kind {
            Kind::Attend => attend(job, step, cache, position),
            _ => multiply(job, step, cache, position),
        }
    }
}

#[device]
fn embed(job: Job<'_>, token: u32) {
    let (width, length) = (this_thread::width() as usize, job.sizes.hidden as usize);
    let embedding = &job.weights[job.embeddings as usize + token as usize * length / 8..];
    let (first, output) =
        (this_thread::index() * width + this_thread::fiber_id() as usize, job.steps[0].input);
    for index in (first..length).step_by(job.threads as usize * width) {
        let number = widen(&embedding[index / 8], index % 8);
        job.numbers.store(index, number);
        job.numbers
            .store(8 * output as usize + index, number * widen(&job.weights[index / 8], index % 8));
    }
}

/// The weights from a pair of rows on.
#[device]
fn rows(job: Job<'_>, step: Step, pair: u32) -> Slice<'_, Piece> {
    job.weights.split_at((step.matrix + 2 * pair * step.length) as usize).1
}

#[device]
fn prefetch_pair(job: Job<'_>, step: Step, pair: u32) {
    rows(job, step, pair).split_at((2 * step.length) as usize).0.prefetch();
}

/// All fibers work out each pair of this thread's share. Each then keeps one, and finishes it.
#[device]
fn multiply(job: Job<'_>, step: Step, cache: Cache, position: u32) {
    let input = job.eights.split_at(step.input as usize).1;
    let mut start = this_thread::index() as u32 * step.share;
    let end = step.pairs.min(start + step.share);
    // A norm scales all of its result alike, so that can wait. Each thread works it out beside its first pair.
    let (mut needs_norm, mut scale) = (!matches!(step.kind, Kind::Add), 1.0);
    while start < end {
        let count = this_thread::width().min(end - start);
        // Spare fibers repeat the last pair, and so keep in step.
        let own = start + this_thread::fiber_id().min(count - 1);
        let others = fetch(job, step, position, own);
        let mut kept = (0.0, 0.0);
        for pair in start..start + count {
            if pair + 1 < end {
                prefetch_pair(job, step, pair + 1);
            }
            let rows = rows(job, step, pair);
            let [a, b, squares] = fiber::sums(match needs_norm {
                true => products::<3, true>(&rows, step.length, input, job.eights),
                false => products::<4, false>(&rows, step.length, input, input),
            });
            if needs_norm {
                let hidden = job.sizes.hidden as f32;
                (needs_norm, scale) =
                    (false, (hidden / job.sizes.epsilon.mul_add(hidden, squares)).sqrt());
            }
            if pair == own {
                kept = (a * scale, b * scale);
            }
        }
        finish(job, step, cache, position, own, kept, others);
        start += count;
    }
}

/// What a pair needs besides its product. It loads together with the weights.
#[device]
fn fetch(job: Job<'_>, step: Step, position: u32, pair: u32) -> (f32, f32, u32) {
    let (sizes, index) = (job.sizes, 2 * pair as usize);
    match step.kind {
        Kind::Project => {
            let half = sizes.head / 2;
            let angle = if pair < (sizes.heads + sizes.key_heads) * half { position } else { 0 };
            let turn = 8 * job.turns as usize + (angle * sizes.head + 2 * (pair % half)) as usize;
            (job.numbers.load(turn), job.numbers.load(turn + 1), 0)
        }
        Kind::Add => {
            let gains = job.weights[(step.extra + pair / 4) as usize].0[pair as usize % 4];
            (job.numbers.load(index), job.numbers.load(index + 1), gains)
        }
        _ => (0.0, 0.0, 0),
    }
}

#[device]
fn finish(
    job: Job<'_>,
    step: Step,
    cache: Cache,
    position: u32,
    pair: u32,
    kept: (f32, f32),
    others: (f32, f32, u32),
) {
    let ((a, b), (c, d, gains)) = (kept, others);
    let store = |index: usize, first: f32, second: f32| {
        job.numbers.store(index, first);
        job.numbers.store(index + 1, second);
    };
    let (output, index) = (8 * step.output as usize, 2 * pair as usize);
    match step.kind {
        Kind::Project => {
            let place = match pair.checked_sub(job.sizes.heads * job.sizes.head / 2) {
                Some(cached) => 8 * cache.place(position, cached / 4) + 2 * (cached % 4) as usize,
                None => output + index,
            };
            store(place, a * d - b * c, b * d + a * c);
        }
        Kind::Add => {
            store(index, c + a, d + b);
            store(output + index, (c + a) * half_of(gains, 0), (d + b) * half_of(gains, 1));
        }
        Kind::Gate => job.numbers.store(output + pair as usize, a / (1.0 + (-a).exp()) * b),
        _ => {
            store(output + index, a, b);
            let is_token = 2 * pair + 1 < job.sizes.vocabulary;
            let second = if is_token { job.sampling.bid(position, 2 * pair + 1, b) } else { 0 };
            let best = fiber::max(job.sampling.bid(position, 2 * pair, a).max(second));
            if this_thread::fiber_id() == 0 {
                job.best.fetch_max(best, Relaxed);
            }
        }
    }
}

/// A thread takes eight numbers of one head at a time. All its fibers store them, and so keep in step.
#[device]
fn attend(job: Job<'_>, step: Step, cache: Cache, position: u32) {
    let in_head = job.sizes.head / 8;
    let mut eight = this_thread::index() as u32;
    while eight < step.length {
        let (head, within) = (eight / in_head, eight % in_head);
        let query: Eights =
            part(job.eights, (step.input + eight - within) as usize, in_head as usize);
        let keys = head / (job.sizes.heads / job.sizes.key_heads) * in_head;
        let mix = cache.attend(job.eights, query, position, keys, within);
        job.eights.store_piece((step.output + eight) as usize, mix);
        eight += job.threads;
    }
}
