//! Streams a language model's answer to a prompt.

mod chat;
mod files;

use std::fs;
use std::io::{self, Write};
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::time::Instant;

use anyhow::{Context, Result, anyhow};
use clap::Parser;
use hipthreads::Device;
use hipthreads_llama::{Config, Model, Sampling, Tensors};
use serde_json::json;

use self::chat::Chat;
use self::files::{Files, read_text};

/// Streams a language model's answer to a prompt.
#[derive(Parser)]
#[command(name = "llama", bin_name = "llama")]
struct Arguments {
    /// What to ask.
    prompt: String,
    /// A Llama-shaped model with bf16 weights: a folder, or a name on huggingface.co.
    #[arg(long, default_value = "HuggingFaceTB/SmolLM2-135M-Instruct")]
    model: String,
    /// The most tokens in the answer.
    #[arg(long, default_value = "256")]
    tokens: NonZeroUsize,
    /// With 0, the likeliest token is always taken.
    #[arg(long, default_value_t = 0.0)]
    temperature: f32,
    /// The same seed gives the same answer.
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// Writes the tokens of the prompt and of the answer to a JSON file, with the last one's logits.
    #[arg(long, value_name = "FILE")]
    record: Option<PathBuf>,
}

fn main() -> Result<()> {
    let arguments = Arguments::parse();
    let sampling = Sampling { temperature: arguments.temperature, seed: arguments.seed };
    sampling.check()?;
    let files = Files::of(&arguments.model)?;
    let path = files.get("config.json")?;
    let config = Config::parse(&read_text(&path)?);
    let mut config = config.with_context(|| format!("cannot use {}", path.display()))?;
    let chat = Chat::load(&files)?;
    config.stops.extend(chat.stops(&files)?);
    let prompt = chat.prompt(&arguments.prompt)?;
    config.check_prompt(&prompt)?;
    let tensors = Tensors::read(config, &files.weights()?)?;

    let started = Instant::now();
    hipthreads_llama::start_runtime()?;
    let device = Device::current()?;
    eprintln!("device: {device}\ncompiling, or reading the cache: {:.1?}", started.elapsed());
    let mut model = Model::new(&tensors)?;
    drop(tensors);

    let (started, mut answer) = (Instant::now(), Vec::new());
    let (mut text, mut output) = (chat.tokenizer.decode_stream(true), io::stdout());
    model.answer(&prompt, arguments.tokens.get(), sampling, |token| {
        answer.push(token);
        let piece = text.step(token).map_err(|error| anyhow!(error))?;
        write!(output, "{}", piece.unwrap_or_default())?;
        Ok(output.flush()?)
    })?;
    writeln!(output)?;
    let (asked, given) = (prompt.len(), answer.len());
    eprintln!("{asked} tokens of prompt and {given} of answer in {:.1?}", started.elapsed());

    if let Some(path) = arguments.record {
        let record = json!({ "prompt": prompt, "answer": answer, "logits": model.logits() });
        let written = fs::write(&path, record.to_string());
        written.with_context(|| format!("cannot write {}", path.display()))?;
    }
    Ok(())
}
