//! The order in which the weights lie, and the steps that take a token through them.

use std::iter::repeat_n;
use std::mem::replace;

use anyhow::{Result, bail};

use crate::device::{BLOCK, Kind, OVERRUN, Step};
use crate::tensors::{EMBEDDINGS, LAST_NORM};
use crate::{Sizes, Tensors};

/// Puts the rows of two matrices in turn, so that each pair has one of each.
fn interleave(first: &[u16], second: &[u16], columns: usize) -> Vec<u16> {
    let rows = first.chunks(columns).zip(second.chunks(columns));
    Vec::from_iter(rows.flat_map(|(first, second)| [first, second])).concat()
}

/// Calls `put` with the weights, in the order in which a [`Plan`] takes them. Embeddings of their own come last.
pub fn arrange(tensors: &Tensors, mut put: impl FnMut(&[u16]) -> Result<()>) -> Result<()> {
    let Sizes { hidden, layers, head, vocabulary, .. } = tensors.config().sizes;
    let (hidden, half_head) = (hidden as usize, head as usize / 2 * hidden as usize);
    for layer in 0..layers {
        let get = |part| tensors.of_layer(layer, part);
        put(get("input_layernorm"))?;
        for part in ["self_attn.q_proj", "self_attn.k_proj"] {
            // A position turns each number of a head's first half together with one of its second.
            let heads = get(part).chunks(2 * half_head).map(|head| head.split_at(half_head));
            put(&Vec::from_iter(heads.map(|(low, high)| interleave(low, high, hidden))).concat())?;
        }
        put(get("self_attn.v_proj"))?;
        put(get("self_attn.o_proj"))?;
        put(get("post_attention_layernorm"))?;
        put(&interleave(get("mlp.gate_proj"), get("mlp.up_proj"), hidden))?;
        put(get("mlp.down_proj"))?;
    }
    put(tensors.get(LAST_NORM))?;
    put(tensors.output())?;
    put(&vec![0; vocabulary as usize % 2 * hidden])?;
    if tensors.config().is_tied { Ok(()) } else { put(tensors.get(EMBEDDINGS)) }
}

/// The steps for an answer, and the memory that they write.
pub struct Plan {
    /// Five for each layer, and then one for the logits.
    pub steps: Vec<Step>,
    /// How many numbers they need, and where the logits and the table of turns start among those.
    pub numbers: usize,
    pub logits: usize,
    pub turns: usize,
}

impl Plan {
    pub fn new(sizes: Sizes, positions: usize, threads: u32) -> Result<Plan> {
        let Sizes { hidden, inner, layers, heads, key_heads, head, vocabulary, .. } = sizes;
        let mut eights = 0u32;
        // Gives a start and a length.
        let mut reserve = |numbers: usize| {
            let length = u32::try_from(numbers.div_ceil(8)).ok()?;
            let end = eights.checked_add(length)?.checked_add(OVERRUN)?;
            Some((replace(&mut eights, end), length))
        };
        let cached = 2 * (key_heads * head) as usize * positions.next_multiple_of(BLOCK as usize);
        let vectors =
            [hidden, hidden, heads * head, heads * head, inner, vocabulary].map(|it| it as usize);
        let lengths = vectors
            .into_iter()
            .chain([positions * head as usize])
            .chain(repeat_n(cached, layers as usize));
        let places: Option<Vec<_>> = lengths.map(&mut reserve).collect();
        let Some(&[_state, scaled, queries, mixed, gated, logits, turns, ref caches @ ..]) =
            places.as_deref()
        else {
            bail!("the keys and values of {positions} tokens would take over 128 GiB");
        };

        let mut weights = hidden / 8;
        let mut step = |kind, (input, length), rows: u32, (output, _), cache| {
            let (matrix, pairs) = (weights, rows.div_ceil(2));
            weights += 2 * pairs * length;
            let extra = match kind {
                Kind::Add => {
                    weights += hidden / 8;
                    weights - hidden / 8
                }
                _ => cache,
            };
            Step {
                kind,
                matrix,
                pairs,
                share: pairs.div_ceil(threads),
                input,
                length,
                output,
                extra,
            }
        };
        let mut steps = Vec::new();
        for &(cache, _) in caches {
            steps.extend([
                step(Kind::Project, scaled, (heads + 2 * key_heads) * head, queries, cache),
                step(Kind::Attend, queries, 0, mixed, cache),
                step(Kind::Add, mixed, hidden, scaled, cache),
                step(Kind::Gate, scaled, 2 * inner, gated, cache),
                step(Kind::Add, gated, hidden, scaled, cache),
            ]);
        }
        steps.push(step(Kind::Choose, scaled, vocabulary, logits, 0));
        Ok(Plan {
            steps,
            numbers: 8 * eights as usize,
            logits: 8 * logits.0 as usize,
            turns: 8 * turns.0 as usize,
        })
    }
}
