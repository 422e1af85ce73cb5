//! What a model's `config.json` says.

use std::f32::consts::TAU;

use anyhow::{Context, Result, bail, ensure};
use serde::Deserialize;

use crate::Sizes;
use crate::device::LARGEST_HEAD;

/// The shape of a model, and the constants of its formulas.
#[derive(Clone, Debug)]
pub struct Config {
    /// How large each part is.
    pub sizes: Sizes,
    /// The most tokens that a prompt and its answer may have together.
    pub context: usize,
    /// The tokens that end an answer.
    pub stops: Vec<u32>,
    /// Whether the table of embeddings also gives the logits.
    pub is_tied: bool,
    /// By how many radians each position turns each pair of a head's numbers.
    pub frequencies: Vec<f32>,
}

#[derive(Deserialize)]
struct Kind {
    model_type: String,
}

#[derive(Deserialize)]
struct File {
    hidden_size: u32,
    intermediate_size: u32,
    num_hidden_layers: u32,
    num_attention_heads: u32,
    num_key_value_heads: Option<u32>,
    head_dim: Option<u32>,
    vocab_size: u32,
    max_position_embeddings: u32,
    rms_norm_eps: f32,
    hidden_act: Option<String>,
    eos_token_id: Option<Stops>,
    rope_theta: Option<f32>,
    rope_scaling: Option<Rope>,
    rope_parameters: Option<Rope>,
    #[serde(default)]
    tie_word_embeddings: bool,
    #[serde(default)]
    attention_bias: bool,
    #[serde(default)]
    mlp_bias: bool,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Stops {
    One(u32),
    Many(Vec<u32>),
}

#[derive(Default, Deserialize)]
struct Rope {
    rope_type: Option<String>,
    #[serde(rename = "type")]
    older_type: Option<String>,
    rope_theta: Option<f32>,
    #[serde(flatten)]
    stretch: Option<Stretch>,
}

/// How Llama 3 slows its low frequencies down, to reach a longer context than it first had.
#[derive(Deserialize)]
struct Stretch {
    factor: f32,
    low_freq_factor: f32,
    high_freq_factor: f32,
    original_max_position_embeddings: f32,
}

impl Stretch {
    fn apply(&self, frequency: f32) -> f32 {
        let turns = self.original_max_position_embeddings * frequency / TAU;
        let kept = (turns - self.low_freq_factor) / (self.high_freq_factor - self.low_freq_factor);
        let kept = kept.clamp(0.0, 1.0);
        (1.0 - kept) * frequency / self.factor + kept * frequency
    }
}

/// No size may be larger, so that their products fit the device's arithmetic.
const LARGEST: u32 = 1 << 20;

impl Config {
    /// Reads the text of a `config.json`, and refuses a model that would need other formulas.
    pub fn parse(text: &str) -> Result<Config> {
        let kind = serde_json::from_str::<Kind>(text)?.model_type;
        ensure!(kind == "llama", "a model of the type `{kind}` is not supported, only `llama`");
        let file: File = serde_json::from_str(text)?;
        ensure!(!file.attention_bias && !file.mlp_bias, "a model with biases is not supported");
        let activation = file.hidden_act.as_deref().unwrap_or("silu");
        ensure!(
            activation == "silu",
            "the activation `{activation}` is not supported, only `silu`"
        );
        let sizes = sizes_of(&file)?;

        let rope = file.rope_scaling.or(file.rope_parameters).unwrap_or_default();
        let stretch = match rope.rope_type.or(rope.older_type).as_deref() {
            None | Some("default") => None,
            Some("llama3") => Some(rope.stretch.context("the `llama3` scaling lacks a factor")?),
            Some(other) => bail!("the `{other}` scaling of positions is not supported"),
        };
        let base = rope.rope_theta.or(file.rope_theta).unwrap_or(10_000.0);
        let frequencies: Vec<f32> = (0..sizes.head / 2)
            .map(|pair| 1.0 / base.powf((2 * pair) as f32 / sizes.head as f32))
            .map(|frequency| stretch.as_ref().map_or(frequency, |it| it.apply(frequency)))
            .collect();
        let are_sound = frequencies.iter().all(|it| it.is_normal() && *it > 0.0);
        ensure!(base > 0.0 && are_sound, "`rope_theta` or its scaling is out of range");
        ensure!(
            sizes.epsilon.is_finite() && sizes.epsilon >= 0.0,
            "`rms_norm_eps` is out of range"
        );
        let stops = match file.eos_token_id {
            None => Vec::new(),
            Some(Stops::One(token)) => vec![token],
            Some(Stops::Many(tokens)) => tokens,
        };
        let context = file.max_position_embeddings.min(LARGEST) as usize;
        Ok(Config { sizes, context, stops, is_tied: file.tie_word_embeddings, frequencies })
    }

    /// Fails unless the model can go on from these tokens.
    pub fn check_prompt(&self, prompt: &[u32]) -> Result<()> {
        let (length, most) = (prompt.len(), self.context.saturating_sub(1));
        ensure!(length > 0, "the prompt is empty");
        ensure!(
            length <= most,
            "the prompt has {length} tokens, and the model takes at most {most}"
        );
        match prompt.iter().find(|&&token| token >= self.sizes.vocabulary) {
            Some(token) => bail!("the prompt has the token {token}, which the model lacks"),
            None => Ok(()),
        }
    }
}

fn sizes_of(file: &File) -> Result<Sizes> {
    let heads = file.num_attention_heads;
    let sizes = Sizes {
        hidden: file.hidden_size,
        inner: file.intermediate_size,
        layers: file.num_hidden_layers,
        heads,
        key_heads: file.num_key_value_heads.unwrap_or(heads),
        head: file.head_dim.unwrap_or(file.hidden_size / heads.max(1)),
        vocabulary: file.vocab_size,
        epsilon: file.rms_norm_eps,
    };
    for (name, size, unit) in [
        ("hidden_size", sizes.hidden, 8),
        ("intermediate_size", sizes.inner, 8),
        ("num_hidden_layers", sizes.layers, 1),
        ("num_key_value_heads", sizes.key_heads, 1),
        ("num_attention_heads", heads, sizes.key_heads),
        ("head_dim", sizes.head, 8),
        ("num_attention_heads * head_dim", heads.saturating_mul(sizes.head), 1),
        ("vocab_size", sizes.vocabulary, 1),
    ] {
        ensure!(
            (1..=LARGEST).contains(&size),
            "`{name}` is {size}, and must be from 1 to {LARGEST}"
        );
        ensure!(size % unit == 0, "`{name}` is {size}, and must be a multiple of {unit}");
    }
    ensure!(sizes.head <= LARGEST_HEAD, "heads of over {LARGEST_HEAD} numbers are not supported");
    Ok(sizes)
}
