//! Times a token of models with real shapes and seeded weights, after checking them against the host.

use std::time::Instant;

use anyhow::{Result, ensure};
use clap::{Parser, ValueEnum};
use hipthreads::Device;
use hipthreads_llama::{Config, Model, Sampling, Tensors, reference};
use serde_json::json;

#[derive(Clone, Copy, Debug, ValueEnum)]
enum Shape {
    /// SmolLM2-135M
    #[value(name = "135m")]
    Small,
    /// Llama-3.2-1B
    #[value(name = "1b")]
    Large,
}

/// Times a token of models with real shapes and seeded weights.
#[derive(Parser)]
struct Arguments {
    #[arg(default_values = ["135m", "1b"])]
    shapes: Vec<Shape>,
    /// How many tokens each run chooses.
    #[arg(long, default_value_t = 128, value_parser = clap::value_parser!(u32).range(1..8192))]
    tokens: u32,
}

const RUNS: usize = 5;
const TOLERANCE: f32 = 1e-3;

fn config_of(shape: Shape) -> Result<Config> {
    let [hidden, inner, layers, heads, key_heads, vocabulary] = match shape {
        Shape::Small => [576, 1536, 30, 9, 3, 49_152],
        Shape::Large => [2048, 8192, 16, 32, 8, 128_256],
    };
    let config = json!({
        "model_type": "llama", "hidden_size": hidden, "intermediate_size": inner,
        "num_hidden_layers": layers, "num_attention_heads": heads, "num_key_value_heads": key_heads,
        "vocab_size": vocabulary, "max_position_embeddings": 8192, "rms_norm_eps": 1e-5,
        "rope_theta": 1e5, "tie_word_embeddings": true,
    });
    Config::parse(&config.to_string())
}

fn main() -> Result<()> {
    let Arguments { shapes, tokens } = Arguments::parse();
    hipthreads_llama::start_runtime()?;
    println!("device: {}", Device::current()?);
    for shape in shapes {
        let tensors = Tensors::seeded(config_of(shape)?, 1);
        let mut model = Model::new(&tensors)?;
        let prompt = [1, 2, 3];
        model.answer(&prompt, 1, Sampling::default(), |_| Ok(()))?;
        let error = reference::distance(model.logits(), &reference::logits(&tensors, &prompt)[2]);
        ensure!(error < TOLERANCE, "the logits differ from the host's by {error}");

        let mut times = Vec::new();
        for _ in 0..RUNS {
            let start = Instant::now();
            model.answer(&[1], tokens as usize, Sampling::default(), |_| Ok(()))?;
            times.push(start.elapsed() / tokens);
        }
        times.sort();
        let [least, median, most] = [0, RUNS / 2, RUNS - 1].map(|run| times[run].as_micros());
        let name = shape.to_possible_value().expect("each shape has a name");
        println!(
            "{}: {median} µs a token ({least} to {most}), with logits within {error:.0e} of the host's",
            name.get_name()
        );
    }
    Ok(())
}
