//! Where a model's files come from.

use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use hf_hub::progress::{DownloadEvent, ProgressEvent, ProgressHandler};
use hf_hub::{HFClientSync, HFError};
use indicatif::{ProgressBar, ProgressStyle};
use serde_json::Value;

/// A folder, or a model on huggingface.co, whose files are kept in the hub's usual cache.
pub struct Files {
    name: String,
    hub: Option<HFClientSync>,
}

struct Download(ProgressBar);

impl ProgressHandler for Download {
    fn on_progress(&self, event: &ProgressEvent) {
        let ProgressEvent::Download(event) = event else { return };
        match event {
            DownloadEvent::Start { total_bytes, .. } => self.0.set_length(*total_bytes),
            DownloadEvent::Progress { files } => {
                self.0.set_position(files.iter().map(|file| file.bytes_completed).sum());
            }
            DownloadEvent::AggregateProgress { bytes_completed, .. } => {
                self.0.set_position(*bytes_completed);
            }
            DownloadEvent::Complete => self.0.finish_and_clear(),
        }
    }
}

impl Files {
    pub fn of(name: &str) -> Result<Files> {
        if Path::new(name).is_dir() {
            return Ok(Files { name: name.to_owned(), hub: None });
        }
        let is_word = |part: &str| !part.is_empty() && !part.starts_with(['.', '~']);
        let is_name = name.split('/').count() == 2 && name.split('/').all(is_word);
        ensure!(is_name, "`{name}` is neither a folder nor a name of the form `owner/model`");
        Ok(Files { name: name.to_owned(), hub: Some(HFClientSync::new()?) })
    }

    /// The path of a file, if the model has it.
    pub fn find(&self, file: &str) -> Result<Option<PathBuf>> {
        let Some(hub) = &self.hub else {
            return Ok(Some(Path::new(&self.name).join(file)).filter(|path| path.exists()));
        };
        let style = ProgressStyle::with_template("{msg} {wide_bar} {bytes}/{total_bytes} {eta}")?;
        let bar = ProgressBar::no_length().with_style(style).with_message(file.to_owned());
        let (owner, model) = hf_hub::split_id(&self.name);
        let repository = hub.model(owner, model);
        let outcome =
            repository.download_file().filename(file).progress(Download(bar.clone())).send();
        bar.finish_and_clear();
        match outcome {
            Ok(path) => Ok(Some(path)),
            Err(HFError::EntryNotFound { .. }) => Ok(None),
            Err(error) => bail!(
                "`{}` is no folder, and huggingface.co did not give its {file}: {error}",
                self.name
            ),
        }
    }

    pub fn get(&self, file: &str) -> Result<PathBuf> {
        self.find(file)?.with_context(|| format!("`{}` has no {file}", self.name))
    }

    /// What a JSON file says, or null if there is none.
    pub fn settings(&self, file: &str) -> Result<Value> {
        self.find(file)?.map_or(Ok(Value::Null), |path| read_json(&path))
    }

    /// One file, or the several that an index lists.
    pub fn weights(&self) -> Result<Vec<PathBuf>> {
        if let Some(only) = self.find("model.safetensors")? {
            return Ok(vec![only]);
        }
        let index = self.find("model.safetensors.index.json")?;
        let index = read_json(
            &index.with_context(|| format!("`{}` has no model.safetensors", self.name))?,
        )?;
        let places =
            index["weight_map"].as_object().context("the index of the weights is empty")?;
        let mut files = Vec::from_iter(places.values().filter_map(Value::as_str));
        files.sort_unstable();
        files.dedup();
        files.into_iter().map(|file| self.get(file)).collect()
    }
}

pub fn read_text(path: &Path) -> Result<String> {
    let text =
        fs::read_to_string(path).with_context(|| format!("cannot read {}", path.display()))?;
    Ok(text.trim_start_matches('\u{feff}').to_owned())
}

fn read_json(path: &Path) -> Result<Value> {
    serde_json::from_str(&read_text(path)?)
        .with_context(|| format!("{} is no JSON", path.display()))
}
