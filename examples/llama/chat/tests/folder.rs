//! The whole program, on a tiny seeded model in a folder.

use std::fs;
use std::path::Path;
use std::process::{Command, Output};

use hipthreads_llama::{Config, Tensors, reference};
use safetensors::Dtype;
use safetensors::tensor::TensorView;
use serde_json::{Value, json};
use tempfile::TempDir;

const WORDS: [&str; 8] = ["?", "ask", "reply", "red", "green", "blue", "sky", "sea"];
const TEMPLATE: &str = "{% for message in messages %}\nask {{ message.content.strip() }}\n{% endfor %}\n{% if strftime_now(\"%Y\") > \"2000\" %}reply{% endif %}";

/// Its text files are as Windows saves them.
fn model() -> (TempDir, Tensors) {
    let folder = tempfile::tempdir().unwrap();
    let save = |name, text: &str| {
        fs::write(folder.path().join(name), format!("\u{feff}{text}\n").replace('\n', "\r\n"))
            .unwrap();
    };
    let config = json!({
        "model_type": "llama", "hidden_size": 16, "intermediate_size": 24, "num_hidden_layers": 1,
        "num_attention_heads": 2, "vocab_size": 8, "max_position_embeddings": 12, "rms_norm_eps": 1e-5,
    });
    let vocabulary: Value = WORDS.into_iter().zip(0..).collect();
    let tokenizer = json!({
        "model": { "type": "WordLevel", "vocab": vocabulary, "unk_token": "?" },
        "pre_tokenizer": { "type": "WhitespaceSplit" },
        "truncation": { "max_length": 4, "strategy": "LongestFirst", "stride": 0 },
    });
    save("config.json", &format!("{config:#}"));
    save("tokenizer.json", &format!("{tokenizer:#}"));
    save("chat_template.jinja", TEMPLATE);

    let tensors = Tensors::seeded(Config::parse(&config.to_string()).unwrap(), 3);
    let bytes = |values: &[u16]| Vec::from_iter(values.iter().flat_map(|it| it.to_le_bytes()));
    let all = Vec::from_iter(tensors.iter().map(|(name, shape, it)| (name, shape, bytes(it))));
    let views = all.iter().map(|(name, shape, bytes)| {
        (name, TensorView::new(Dtype::BF16, shape.clone(), bytes).unwrap())
    });
    safetensors::serialize_to_file(views, None, &folder.path().join("model.safetensors")).unwrap();
    (folder, tensors)
}

fn ask(folder: &Path, prompt: &str) -> Output {
    let mut command = Command::new("timeout");
    command.args(["300", env!("CARGO_BIN_EXE_hipthreads-llama-chat"), prompt, "--tokens", "5"]);
    command.arg("--model").arg(folder).output().unwrap()
}

#[test]
fn it_prints_the_greedy_answer_to_the_chat() {
    let (folder, tensors) = model();
    let mut tokens = vec![1, 5, 6, 0, 2];
    for _ in 0..5 {
        let logits = reference::logits(&tensors, &tokens).pop().unwrap();
        tokens.push((0..).zip(logits).max_by(|a, b| a.1.total_cmp(&b.1)).unwrap().0);
    }
    let wanted = Vec::from_iter(tokens[5..].iter().map(|&token| WORDS[token as usize])).join(" ");
    let output = ask(folder.path(), " blue sky above ");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    assert_eq!(String::from_utf8(output.stdout).unwrap(), wanted + "\n");

    let stops = json!({ "eos_token_id": [tokens[5]] }).to_string();
    fs::write(folder.path().join("generation_config.json"), stops).unwrap();
    let output = String::from_utf8(ask(folder.path(), "blue sky above").stdout).unwrap();
    assert_eq!(output.trim(), WORDS[tokens[5] as usize]);
}

#[track_caller]
fn assert_refused(folder: &Path, prompt: &str, words: &str) {
    let output = ask(folder, prompt);
    let text = String::from_utf8(output.stderr).unwrap();
    assert!(output.status.code() == Some(1) && text.contains(words), "`{text}` lacks `{words}`");
}

#[test]
fn it_says_what_is_wrong() {
    let (folder, _) = model();
    let (folder, weights) = (folder.path(), folder.path().join("model.safetensors"));
    assert_refused(&folder.join("absent"), "sky", "is neither a folder nor a name");
    assert_refused(
        folder,
        &"sky ".repeat(10),
        "the prompt has 12 tokens, and the model takes at most 11",
    );
    fs::write(&weights, &fs::read(&weights).unwrap()[..3000]).unwrap();
    assert_refused(folder, "sky", "model.safetensors is cut short");
    fs::remove_file(&weights).unwrap();
    assert_refused(folder, "sky", "has no model.safetensors");
    fs::write(folder.join("tokenizer.json"), "{").unwrap();
    assert_refused(folder, "sky", "tokenizer.json is no tokenizer");
    fs::write(folder.join("config.json"), r#"{ "model_type": "gpt2" }"#).unwrap();
    assert_refused(folder, "sky", "the type `gpt2` is not supported");
}
