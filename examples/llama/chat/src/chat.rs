//! From a user's words to tokens.

use anyhow::{Context, Result, anyhow};
use minijinja::{Environment, Error, ErrorKind, context};
use serde_json::Value;
use tokenizers::Tokenizer;

use crate::files::{Files, read_text};

pub struct Chat {
    pub tokenizer: Tokenizer,
    settings: Value,
    template: Option<String>,
}

impl Chat {
    pub fn load(files: &Files) -> Result<Chat> {
        let path = files.get("tokenizer.json")?;
        let mut tokenizer: Tokenizer = read_text(&path)?
            .parse()
            .map_err(|error| anyhow!("{} is no tokenizer: {error}", path.display()))?;
        // A prompt that is too long must be refused, and not cut.
        tokenizer.with_padding(None).with_truncation(None).map_err(|error| anyhow!(error))?;
        let settings = files.settings("tokenizer_config.json")?;
        let template = match &settings["chat_template"] {
            Value::String(only) => Some(only.clone()),
            Value::Array(named) => {
                let usual = named.iter().find(|each| each["name"] == "default");
                let usual = usual.and_then(|each| each["template"].as_str());
                Some(usual.context("the model has no chat template named `default`")?.to_owned())
            }
            _ => files.find("chat_template.jinja")?.map(|path| read_text(&path)).transpose()?,
        };
        Ok(Chat { tokenizer, settings, template })
    }

    /// The text of a token such as `eos_token`.
    fn special(&self, name: &str) -> Option<&str> {
        self.settings[name].as_str().or(self.settings[name]["content"].as_str())
    }

    /// The tokens that end the model's turn.
    pub fn stops(&self, files: &Files) -> Result<Vec<u32>> {
        let settings = files.settings("generation_config.json")?;
        let listed = match &settings["eos_token_id"] {
            Value::Array(tokens) => tokens,
            token => std::slice::from_ref(token),
        };
        let listed = listed.iter().filter_map(|token| token.as_u64()?.try_into().ok());
        let own = self.special("eos_token").and_then(|text| self.tokenizer.token_to_id(text));
        Ok(listed.chain(own).collect())
    }

    /// A chat of one message. A model without a template gets the words as they are, to go on from.
    pub fn prompt(&self, words: &str) -> Result<Vec<u32>> {
        let chat = self.template.as_ref().map(|template| self.render(template, words)).transpose();
        let chat = chat.context("the model's chat template failed")?;
        let encoding = self.tokenizer.encode(chat.as_deref().unwrap_or(words), chat.is_none());
        Ok(encoding.map_err(|error| anyhow!(error))?.get_ids().to_vec())
    }

    fn render(&self, template: &str, words: &str) -> Result<String, Error> {
        let mut jinja = Environment::new();
        jinja.set_trim_blocks(true);
        jinja.set_lstrip_blocks(true);
        jinja.set_unknown_method_callback(minijinja_contrib::pycompat::unknown_method_callback);
        jinja.add_function("raise_exception", |text: String| {
            Err::<String, _>(Error::new(ErrorKind::InvalidOperation, text))
        });
        jinja.add_function("strftime_now", |format: &str| {
            jiff::fmt::strtime::format(format, &jiff::ZonedDateTime::now())
                .map_err(|error| Error::new(ErrorKind::InvalidOperation, error.to_string()))
        });
        let values = context! {
            messages => [context! { role => "user", content => words }],
            add_generation_prompt => true,
            bos_token => self.special("bos_token").unwrap_or(""),
            eos_token => self.special("eos_token").unwrap_or(""),
        };
        // Jinja reads any line ending as one `\n`.
        jinja.render_str(&template.replace("\r\n", "\n"), values)
    }
}
