//! A model's weights on the host, by the names that `transformers` gives them.

use std::collections::HashMap;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use rayon::prelude::*;
use safetensors::{Dtype, SafeTensors};

use crate::device::scramble;
use crate::{Config, Sizes};

pub(crate) const EMBEDDINGS: &str = "model.embed_tokens.weight";
pub(crate) const LAST_NORM: &str = "model.norm.weight";
const OUTPUT: &str = "lm_head.weight";

/// Every tensor that a model needs, as the bits of `bf16`s, row after row.
pub struct Tensors {
    config: Config,
    values: HashMap<String, Vec<u16>>,
}

fn name_in(layer: u32, part: &str) -> String {
    format!("model.layers.{layer}.{part}.weight")
}

/// The name and the shape of each tensor.
fn needed(config: &Config) -> impl Iterator<Item = (String, Vec<usize>)> {
    let Sizes { hidden, inner, layers, heads, key_heads, head, vocabulary, .. } = config.sizes;
    let parts = [
        ("input_layernorm", vec![hidden]),
        ("self_attn.q_proj", vec![heads * head, hidden]),
        ("self_attn.k_proj", vec![key_heads * head, hidden]),
        ("self_attn.v_proj", vec![key_heads * head, hidden]),
        ("self_attn.o_proj", vec![hidden, heads * head]),
        ("post_attention_layernorm", vec![hidden]),
        ("mlp.gate_proj", vec![inner, hidden]),
        ("mlp.up_proj", vec![inner, hidden]),
        ("mlp.down_proj", vec![hidden, inner]),
    ];
    let in_layer = move |layer| parts.clone().map(|(part, shape)| (name_in(layer, part), shape));
    let table = |name: &str| (name.to_owned(), vec![vocabulary, hidden]);
    [table(EMBEDDINGS), (LAST_NORM.to_owned(), vec![hidden])]
        .into_iter()
        .chain((!config.is_tied).then(|| table(OUTPUT)))
        .chain((0..layers).flat_map(in_layer))
        .map(|(name, shape)| (name, shape.into_iter().map(|size| size as usize).collect()))
}

impl Tensors {
    /// Reads them from `.safetensors` files.
    pub fn read(config: Config, files: &[impl AsRef<Path>]) -> Result<Tensors> {
        let mut values = HashMap::new();
        for file in files.iter().map(AsRef::as_ref) {
            let bytes =
                fs::read(file).with_context(|| format!("cannot read {}", file.display()))?;
            let stored = SafeTensors::deserialize(&bytes).with_context(|| {
                format!("{} is cut short, or is no safetensors file", file.display())
            })?;
            for (name, shape) in needed(&config) {
                let Ok(tensor) = stored.tensor(&name) else { continue };
                let (kind, found) = (tensor.dtype(), tensor.shape());
                ensure!(kind == Dtype::BF16, "`{name}` holds {kind}, and only BF16 is supported");
                ensure!(found == shape, "`{name}` is {found:?}, but the config makes it {shape:?}");
                let numbers = tensor.data().as_chunks().0.iter().copied().map(u16::from_le_bytes);
                values.insert(name, numbers.collect());
            }
        }
        for (name, _) in needed(&config) {
            ensure!(values.contains_key(&name), "the model's files lack `{name}`");
        }
        Ok(Tensors { config, values })
    }

    /// Makes up weights, of a size that lets every layer matter.
    pub fn seeded(config: Config, seed: u64) -> Tensors {
        let make = |(number, (name, shape)): (usize, (String, Vec<usize>))| {
            let (middle, spread) = match shape[..] {
                [_, columns] => (0.0, (3.0 / columns as f32).sqrt()),
                _ => (1.0, 0.5),
            };
            let start = scramble(seed ^ scramble(number as u64));
            let values = (0..shape.iter().product::<usize>()).into_par_iter().map(|index| {
                let noise = scramble(start.wrapping_add(index as u64)) as i32 as f32;
                ((middle + spread * noise / i32::MAX as f32).to_bits() >> 16) as u16
            });
            (name, values.collect())
        };
        Tensors { values: needed(&config).enumerate().map(make).collect(), config }
    }

    /// The model that they belong to.
    pub fn config(&self) -> &Config {
        &self.config
    }

    /// Each tensor's name, shape and values.
    pub fn iter(&self) -> impl Iterator<Item = (String, Vec<usize>, &[u16])> {
        needed(&self.config).map(|(name, shape)| (name.clone(), shape, self.get(&name)))
    }

    pub(crate) fn get(&self, name: &str) -> &[u16] {
        &self.values[name]
    }

    pub(crate) fn of_layer(&self, layer: u32, part: &str) -> &[u16] {
        self.get(&name_in(layer, part))
    }

    /// The matrix that gives the logits.
    pub(crate) fn output(&self) -> &[u16] {
        self.get(if self.config.is_tied { EMBEDDINGS } else { OUTPUT })
    }
}
