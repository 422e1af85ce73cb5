//! The same model, written plainly for the host. Tests and the benchmark compare the device with it.

use rayon::prelude::*;

use crate::tensors::{EMBEDDINGS, LAST_NORM};
use crate::{Sizes, Tensors};

fn widen(bits: u16) -> f32 {
    f32::from_bits(u32::from(bits) << 16)
}

fn times(matrix: &[u16], x: &[f32]) -> Vec<f32> {
    let dot = |row: &[u16]| row.iter().zip(x).map(|(&weight, x)| widen(weight) * x).sum();
    matrix.par_chunks(x.len()).map(dot).collect()
}

fn normed(x: &[f32], gains: &[u16], epsilon: f32) -> Vec<f32> {
    let size = (x.iter().map(|x| x * x).sum::<f32>() / x.len() as f32 + epsilon).sqrt();
    x.iter().zip(gains).map(|(x, &gain)| x / size * widen(gain)).collect()
}

fn add(x: &mut [f32], change: impl IntoIterator<Item = f32>) {
    x.iter_mut().zip(change).for_each(|(x, change)| *x += change);
}

fn rotated(mut heads: Vec<f32>, position: usize, frequencies: &[f32]) -> Vec<f32> {
    for head in heads.chunks_mut(2 * frequencies.len()) {
        let (low, high) = head.split_at_mut(frequencies.len());
        for ((low, high), frequency) in low.iter_mut().zip(high).zip(frequencies) {
            let (sin, cos) = (position as f32 * frequency).sin_cos();
            (*low, *high) = (*low * cos - *high * sin, *high * cos + *low * sin);
        }
    }
    heads
}

/// `past` has the keys and the values of each position.
fn attend(queries: &[f32], past: &[[Vec<f32>; 2]], sizes: Sizes) -> Vec<f32> {
    let (size, group) = (sizes.head as usize, (sizes.heads / sizes.key_heads) as usize);
    let mut mixed = vec![0.0; queries.len()];
    for (head, (query, mixed)) in queries.chunks(size).zip(mixed.chunks_mut(size)).enumerate() {
        let start = head / group * size;
        let dot = |keys: &[f32]| query.iter().zip(&keys[start..]).map(|(a, b)| a * b).sum::<f32>();
        let scores = Vec::from_iter(past.iter().map(|[keys, _]| dot(keys) / (size as f32).sqrt()));
        let top = scores.iter().copied().fold(f32::MIN, f32::max);
        let total: f32 = scores.iter().map(|score| (score - top).exp()).sum();
        for (score, [_, values]) in scores.iter().zip(past) {
            add(mixed, values[start..].iter().map(|value| (score - top).exp() / total * value));
        }
    }
    mixed
}

/// The logits that follow each of the tokens.
pub fn logits(tensors: &Tensors, tokens: &[u32]) -> Vec<Vec<f32>> {
    let (sizes, frequencies) = (tensors.config().sizes, &tensors.config().frequencies);
    let hidden = sizes.hidden as usize;
    let mut pasts = vec![Vec::new(); sizes.layers as usize];
    let step = |(position, &token): (usize, &u32)| {
        let embedding = &tensors.get(EMBEDDINGS)[token as usize * hidden..][..hidden];
        let mut x = Vec::from_iter(embedding.iter().copied().map(widen));
        for (layer, past) in (0..).zip(&mut pasts) {
            let weights = |part| tensors.of_layer(layer, part);
            let input = normed(&x, weights("input_layernorm"), sizes.epsilon);
            let turned = |part| rotated(times(weights(part), &input), position, frequencies);
            past.push([turned("self_attn.k_proj"), times(weights("self_attn.v_proj"), &input)]);
            let mixed = attend(&turned("self_attn.q_proj"), past, sizes);
            add(&mut x, times(weights("self_attn.o_proj"), &mixed));

            let input = normed(&x, weights("post_attention_layernorm"), sizes.epsilon);
            let [gates, ups] =
                ["mlp.gate_proj", "mlp.up_proj"].map(|it| times(weights(it), &input));
            let inner = gates.iter().zip(ups).map(|(gate, up)| gate / (1.0 + (-gate).exp()) * up);
            add(&mut x, times(weights("mlp.down_proj"), &Vec::from_iter(inner)));
        }
        times(tensors.output(), &normed(&x, tensors.get(LAST_NORM), sizes.epsilon))
    };
    tokens.iter().enumerate().map(step).collect()
}

/// The greatest difference between two lists of numbers. A NaN counts as greater than any.
pub fn distance(a: &[f32], b: &[f32]) -> f32 {
    assert_eq!(a.len(), b.len());
    a.iter().zip(b).map(|(a, b)| (a - b).abs()).max_by(f32::total_cmp).unwrap_or(0.0)
}
