//! A tiny seeded model on the device against the plain one on the host, and what loading refuses.

#[path = "../../../hipthreads-runtime/tests/support/watchdog.rs"]
mod watchdog;

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use hipthreads_llama::{Config, Model, Sampling, Tensors, reference};
use safetensors::Dtype;
use safetensors::tensor::TensorView;
use serde_json::{Value, json};

use self::watchdog::watchdog;

const GREEDY: Sampling = Sampling { temperature: 0.0, seed: 0 };

/// No size fills a wave's fibers evenly, and the vocabulary is odd.
fn config_with(changes: Value) -> Result<Config> {
    let mut config = json!({
        "model_type": "llama", "hidden_size": 40, "intermediate_size": 56, "num_hidden_layers": 2,
        "num_attention_heads": 4, "num_key_value_heads": 2, "head_dim": 8, "vocab_size": 51,
        "max_position_embeddings": 40, "rms_norm_eps": 1e-5, "tie_word_embeddings": true,
    });
    config.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    Config::parse(&config.to_string())
}

fn seeded(changes: Value) -> Tensors {
    // Only the first call can start it.
    let _ = hipthreads_llama::start_runtime();
    Tensors::seeded(config_with(changes).unwrap(), 7)
}

fn answer(model: &mut Model, prompt: &[u32], most: usize, sampling: Sampling) -> Result<Vec<u32>> {
    let mut tokens = Vec::new();
    model.answer(prompt, most, sampling, |token| {
        tokens.push(token);
        Ok(())
    })?;
    Ok(tokens)
}

fn highest(logits: &[f32]) -> u32 {
    (0..).zip(logits).max_by(|a, b| a.1.total_cmp(b.1)).unwrap().0
}

fn assert_agrees(tensors: &Tensors, model: &mut Model, prompt: &[u32], most: usize) {
    let tokens = answer(model, prompt, most, GREEDY).unwrap();
    assert_eq!(tokens.len(), most);
    let logits = reference::logits(tensors, &[prompt, &tokens[..most - 1]].concat());
    assert_eq!(tokens, Vec::from_iter(logits[prompt.len() - 1..].iter().map(|it| highest(it))));
    let distance = reference::distance(model.logits(), logits.last().unwrap());
    assert!(distance < 1e-4, "the logits differ by {distance}");
}

#[test]
fn the_device_gives_the_hosts_logits_past_one_block_of_the_cache() {
    let (_watchdog, tensors) = (watchdog(), seeded(json!({})));
    let prompt = Vec::from_iter((0..30).map(|index| index * 7 % 51));
    assert_agrees(&tensors, &mut Model::new(&tensors).unwrap(), &prompt, 8);
}

#[test]
fn any_grid_gives_them_for_rows_of_several_batches() {
    let changes = json!({
        "num_hidden_layers": 1, "intermediate_size": 1096, "head_dim": 40, "tie_word_embeddings": false,
    });
    let (_watchdog, tensors) = (watchdog(), seeded(changes));
    let mut model = Model::new(&tensors).unwrap();
    for (threads, width) in [(1, 1), (2, hipthreads::max_width()), (13, 5)] {
        (model.threads, model.width) = (threads, width);
        assert_agrees(&tensors, &mut model, &[50, 0], 2);
    }
}

#[test]
fn an_answer_ends_at_a_stop_at_the_context_and_at_the_hosts_error() {
    let (_watchdog, tensors) = (watchdog(), seeded(json!({ "max_position_embeddings": 6 })));
    let mut model = Model::new(&tensors).unwrap();
    let whole = answer(&mut model, &[1, 2], 100, GREEDY).unwrap();
    assert_eq!(whole.len(), 4);
    assert!(answer(&mut model, &[1, 2], 0, GREEDY).unwrap().is_empty());
    let error = model.answer(&[1, 2], 100, GREEDY, |_| bail!("enough")).unwrap_err();
    assert_eq!(error.to_string(), "enough");

    let mut model = Model::new(&seeded(json!({ "eos_token_id": [whole[0], 50] }))).unwrap();
    assert_eq!(answer(&mut model, &[1, 2], 100, GREEDY).unwrap(), whole[..1]);
}

#[test]
fn a_temperature_draws_tokens_by_the_softmax() {
    let changes = json!({ "num_hidden_layers": 1, "vocab_size": 3, "tie_word_embeddings": false });
    let (_watchdog, tensors) = (watchdog(), seeded(changes));
    let (mut model, temperature, draws) = (Model::new(&tensors).unwrap(), 2.0, 300);
    model.threads = 2;
    let mut draw = |seed| answer(&mut model, &[1], 1, Sampling { temperature, seed }).unwrap()[0];
    let drawn = Vec::from_iter((0..draws).map(&mut draw));
    assert_eq!(Vec::from_iter((0..10).map(draw)), drawn[..10]);

    let logits = reference::logits(&tensors, &[1]).remove(0);
    let total: f32 = logits.iter().map(|logit| (logit / temperature).exp()).sum();
    for (token, logit) in (0..).zip(logits) {
        let share = drawn.iter().filter(|&&it| it == token).count() as f32 / draws as f32;
        let wanted = (logit / temperature).exp() / total;
        assert!((share - wanted).abs() < 0.08, "token {token} has {share}, and not {wanted}");
    }
}

#[track_caller]
fn assert_fails<T>(outcome: Result<T>, words: &str) {
    let text = format!("{:#}", outcome.err().expect("it is refused"));
    assert!(text.contains(words), "`{text}` lacks `{words}`");
}

#[test]
fn a_bad_request_is_refused() {
    let (_watchdog, mut model) = (watchdog(), Model::new(&seeded(json!({}))).unwrap());
    assert_fails(answer(&mut model, &[], 1, GREEDY), "the prompt is empty");
    assert_fails(
        answer(&mut model, &[0; 40], 1, GREEDY),
        "40 tokens, and the model takes at most 39",
    );
    assert_fails(answer(&mut model, &[51], 1, GREEDY), "the token 51, which the model lacks");
    for temperature in [-1.0, f32::NAN, f32::INFINITY] {
        assert_fails(answer(&mut model, &[1], 1, Sampling { temperature, seed: 0 }), "temperature");
    }
}

#[test]
fn a_model_that_needs_other_formulas_is_refused() {
    for (changes, words) in [
        (json!({ "model_type": "gpt2" }), "the type `gpt2` is not supported"),
        (json!({ "attention_bias": true }), "biases"),
        (json!({ "hidden_act": "gelu" }), "`gelu` is not supported"),
        (json!({ "rope_scaling": { "type": "yarn", "factor": 4.0 } }), "`yarn` scaling"),
        (json!({ "rope_scaling": { "rope_type": "llama3" } }), "lacks a factor"),
        (json!({ "hidden_size": 36 }), "`hidden_size` is 36, and must be a multiple of 8"),
        (json!({ "num_key_value_heads": 3 }), "must be a multiple of 3"),
        (json!({ "num_key_value_heads": 0 }), "must be from 1"),
        (json!({ "rope_theta": 0.0 }), "`rope_theta` or its scaling is out of range"),
        (json!({ "rms_norm_eps": -1.0 }), "`rms_norm_eps` is out of range"),
        (json!({ "head_dim": 256 }), "heads of over 128"),
    ] {
        assert_fails(config_with(changes), words);
    }
}

#[test]
fn llama_3_slows_only_its_low_frequencies() {
    let rope = json!({
        "rope_type": "llama3", "rope_theta": 1e4, "factor": 8.0, "low_freq_factor": 1.0,
        "high_freq_factor": 4.0, "original_max_position_embeddings": 128,
    });
    let frequencies = config_with(json!({ "rope_parameters": rope })).unwrap().frequencies;
    // The second pair turns 2.037 times in 128 positions, so it keeps 0.3457 of its own speed.
    let wanted = [1.0, 0.1 * (0.3457 + 0.6543 / 8.0), 0.01 / 8.0, 0.001 / 8.0];
    assert!(reference::distance(&frequencies, &wanted) < 1e-5, "{frequencies:?}");
}

/// Deals the tensors into two files.
fn save(tensors: &Tensors, kind: Dtype, folder: &Path) -> [PathBuf; 2] {
    let bytes = |values: &[u16]| Vec::from_iter(values.iter().flat_map(|it| it.to_le_bytes()));
    let all =
        Vec::from_iter(tensors.iter().map(|(name, shape, values)| (name, shape, bytes(values))));
    [0, 1].map(|part| {
        let views = all.iter().skip(part).step_by(2);
        let views = views.map(|(name, shape, bytes)| {
            (name, TensorView::new(kind, shape.clone(), bytes).unwrap())
        });
        let path = folder.join(format!("{part}.safetensors"));
        safetensors::serialize_to_file(views, None, &path).unwrap();
        path
    })
}

#[test]
fn files_are_read_whole_or_refused() {
    let (tensors, folder) = (seeded(json!({})), tempfile::tempdir().unwrap());
    let read = |files: &[PathBuf]| Tensors::read(tensors.config().clone(), files);
    let files = save(&tensors, Dtype::BF16, folder.path());
    assert!(read(&files).unwrap().iter().eq(tensors.iter()));

    assert_fails(read(&files[..1]), "the model's files lack `model.norm.weight`");
    assert_fails(read(&[folder.path().join("missing")]), "cannot read");
    let wider = config_with(json!({ "intermediate_size": 64 })).unwrap();
    assert_fails(Tensors::read(wider, &files), "is [56, 40], but the config makes it [64, 40]");
    let whole = fs::read(&files[1]).unwrap();
    for length in [0, 20, whole.len() - 1] {
        fs::write(&files[1], &whole[..length]).unwrap();
        assert_fails(read(&files), "1.safetensors is cut short");
    }
    assert_fails(read(&save(&tensors, Dtype::F16, folder.path())), "holds F16, and only BF16");
}
