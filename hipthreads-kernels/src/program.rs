//! All the device code of a process.

use std::fmt;
use std::panic::catch_unwind;

use crate::describe::{Callee, Formatter};
use crate::generator::{Generated, Generator};
use crate::ir::{EntryId, Location};
use crate::translate::{Image, MessageKind, PANIC_SITE, Site, Translator};

/// The thread bodies that a process has used. It only grows, so ids stay valid.
#[derive(Debug, Default)]
pub struct Program {
    translator: Translator,
    generator: Generator,
}

/// Why a thread body cannot run on a device.
#[derive(Clone, Debug)]
pub struct TranslateError(String);

impl fmt::Display for TranslateError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "cannot translate device code: {}", self.0)
    }
}

impl std::error::Error for TranslateError {}

/// Something that device code said.
#[derive(Clone, Debug)]
pub struct Message {
    /// Where it goes.
    pub kind: MessageKind,
    /// Its text. That of a `println!` ends in a newline.
    pub text: String,
}

impl Program {
    /// Adds a thread body and those that it spawns, unless it is there already.
    pub fn add_entry(&mut self, body: Callee) -> Result<EntryId, TranslateError> {
        self.translator.add_entry(body).map_err(TranslateError)
    }

    /// How many thread bodies have been added.
    pub fn entry_count(&self) -> usize {
        self.translator.entries().len()
    }

    /// A thread body's path in Rust.
    pub fn entry_name(&self, entry: EntryId) -> &str {
        &self.translator.entries()[entry.index()].name
    }

    /// Compiles every body so far. Fails if live threads could not go on in the result.
    pub fn generate(&mut self, with_ir: bool) -> Result<Generated, String> {
        self.generator.generate(&self.translator.module(), with_ir)
    }

    /// The data of each module that rustc has compiled, by the number that device code has for it.
    pub fn images(&self) -> &[Image] {
        &self.translator.images
    }

    /// The location that device code means by this number.
    pub fn location(&self, id: u32) -> Location {
        let unknown = Location { file: "<unknown>", line: 0, column: 0 };
        self.translator.locations().get(id as usize).copied().unwrap_or(unknown)
    }

    /// What formats the text of a site whose thread waits for it.
    pub fn formatter_of_reply(&self, site: u32) -> Option<Formatter> {
        match self.translator.sites.get(site as usize)? {
            Site::Formatted(MessageKind::Reply, formatter) => Some(*formatter),
            _ => None,
        }
    }

    /// What puts together a message that a site sent, from its payload.
    pub fn formatter_of_message(&self, site: u32) -> impl FnOnce(&[u8]) -> Message + use<> {
        let known = self.translator.sites.get((site & !PANIC_SITE) as usize).cloned();
        move |payload| {
            let word = |index: usize| {
                let bytes = payload.get(8 * index..).and_then(<[u8]>::first_chunk);
                bytes.map_or(0, |bytes| u64::from_le_bytes(*bytes))
            };
            let (kind, text) = match known {
                Some(Site::Text(kind, text)) => (kind, text),
                Some(Site::Formatted(kind, formatter)) => {
                    let text = catch_unwind(|| formatter(payload));
                    (
                        kind,
                        text.unwrap_or_else(|_| "<a message whose formatting panicked>\n".into()),
                    )
                }
                Some(Site::OutOfBounds) => {
                    let (index, length) = (word(0), word(1));
                    let text = format!(
                        "index out of bounds: the len is {length} but the index is {index}"
                    );
                    (MessageKind::Panic, text)
                }
                None => (MessageKind::Panic, format!("<a message from unknown site {site}>")),
            };
            Message { kind, text }
        }
    }
}
