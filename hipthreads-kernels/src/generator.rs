//! Turns each version of a growing module into C++.
//!
//! A new version replaces the running kernel while threads of the old one are suspended. They
//! resume in the new code, so it must read their frames as the old code wrote them.

use crate::emit;
use crate::ir::flat::Thread;
use crate::ir::types::{Layout, Types};
use crate::ir::{EntryId, Module, print};
use crate::passes;

/// The scheduler counts the bytes of a frame, with its headers, in 32 bits.
const MOST_FRAME_BYTES: usize = 2 << 30;

/// Remembers the frames of the thread bodies that it has compiled.
#[derive(Debug, Default)]
pub struct Generator {
    known: Vec<(EntryId, ThreadMemory)>,
}

/// One version of a module, compiled.
#[derive(Debug)]
pub struct Generated {
    /// The part of a translation unit that goes between the scheduler's headers and its kernel.
    pub source: String,
    /// The entries whose threads can print, or spawn some that can.
    pub printing: Vec<usize>,
    /// If it was asked for, the name and the text of the IR at each stage.
    pub ir: Vec<(&'static str, String)>,
}

/// All that a live thread relies on.
#[derive(Debug, PartialEq)]
struct ThreadMemory {
    arguments: Layout,
    output: Layout,
    frame: Option<Layout>,
    frame_digest: u64,
}

impl ThreadMemory {
    fn of(thread: &Thread, types: &Types) -> Self {
        let (arguments, output) = (types.layout(thread.arguments), types.layout(thread.output));
        Self { arguments, output, frame: thread.frame, frame_digest: thread.frame_digest }
    }

    /// The arguments, the locals and the result take the same bytes in turn.
    fn bytes(&self) -> usize {
        self.frame.map_or(0, |frame| frame.size).max(self.arguments.size).max(self.output.size)
    }
}

impl Generator {
    /// Fails if a frame is too large, or a thread of an earlier version could not go on in this one.
    pub fn generate(&mut self, module: &Module, with_ir: bool) -> Result<Generated, String> {
        let mut simplified = with_ir.then(String::new);
        let lowered = passes::lower(module, simplified.as_mut());
        let name_of = |id: EntryId| module.entries.get(id.index()).map_or("?", |entry| &entry.name);
        let mut now = Vec::new();
        for thread in &lowered.threads {
            let memory = ThreadMemory::of(thread, &module.types);
            if memory.bytes() > MOST_FRAME_BYTES {
                return Err(format!(
                    "a thread of `{}` needs a frame of {} MiB, and the most is {} MiB: keep its \
                     large arrays in a `Vec` or a `Buffer`",
                    name_of(thread.id),
                    memory.bytes().div_ceil(1 << 20),
                    MOST_FRAME_BYTES >> 20
                ));
            }
            now.push((thread.id, memory));
        }
        // Bodies are only ever added at the end.
        for (index, old) in self.known.iter().enumerate() {
            let new = now.get(index).filter(|new| new.0 == old.0).map(|new| &new.1);
            if new != Some(&old.1) {
                let name = name_of(old.0);
                return Err(format!(
                    "new code cannot be loaded, as it would change the frames of live threads of \
                     `{name}` from {:?} to {new:?}; please report this",
                    old.1
                ));
            }
        }
        self.known = now;

        let ir = match simplified {
            Some(simplified) => vec![
                ("typed", print::typed::module(module)),
                ("flat", simplified),
                ("final", print::flat::lowered(&lowered)),
            ],
            None => Vec::new(),
        };
        let (source, printing) = emit::source(module, &lowered);
        Ok(Generated { source, printing: printing.iter().collect(), ir })
    }
}
