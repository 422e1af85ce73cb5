//! Events, and the gates that combine completions. `host/signals.h` is the device's side.

use std::sync::Arc;

use hipthreads_abi::error::{Error, ErrorKind, Result};
use hipthreads_abi::records::commands::{ALL, ANY, HEAD_COUNT_SHIFT, OPEN_GATE, PRUNE, SET};

use crate::ring::{Command, PAYLOAD_WORDS};
use crate::submit::command;
use crate::{Completion, Runtime, lock};

/// When a gate completes.
#[derive(Clone, Copy, PartialEq)]
#[repr(u32)]
pub enum GateMode {
    /// When all sources have. It fails if any did.
    All = ALL,
    /// At the first success, or when all have failed.
    Any = ANY,
}

impl Runtime {
    /// Fails for a completion of another device.
    pub fn check_own(&self, completion: &Completion) -> Result<()> {
        if std::ptr::eq(completion.runtime, self) {
            return Ok(());
        }
        Err(Error::new(
            ErrorKind::WrongDevice,
            "a signal of one device cannot order work on another",
        ))
    }

    /// A completion that the host completes. It must be [set](Completion::set).
    pub fn event(&'static self) -> Result<Arc<Completion>> {
        self.completion(&mut lock(&self.submissions), 0)
    }

    /// Combines one or more completions on the device.
    pub fn gate(
        &'static self,
        mode: GateMode,
        sources: &[Arc<Completion>],
    ) -> Result<Arc<Completion>> {
        if let [only] = sources {
            return Ok(Arc::clone(only));
        }
        sources.iter().try_for_each(|source| self.check_own(source))?;
        let root = self.event()?;
        root.note_printing(sources.iter().any(|source| source.prints()));
        self.open_gate(mode, &root, &root, sources).inspect_err(|error| root.set(Err(*error)))?;
        if mode == GateMode::Any {
            sources.iter().for_each(|source| source.note_race(&root));
        }
        Ok(root)
    }

    /// A command names few sources, so more make a tree: all of alls is all, and any of anys is any.
    fn open_gate(
        &'static self,
        mode: GateMode,
        gate: &Completion,
        root: &Completion,
        sources: &[Arc<Completion>],
    ) -> Result<()> {
        if sources.len() > PAYLOAD_WORDS {
            let parts = sources.chunks(PAYLOAD_WORDS).map(|part| {
                let inner = self.event()?;
                self.open_gate(mode, &inner, root, part).map(|()| inner)
            });
            return self.open_gate(mode, gate, root, &parts.collect::<Result<Vec<_>>>()?);
        }
        let mut command = Command { amount: mode as u64, ..command(OPEN_GATE, gate) };
        command.head |= (sources.len() as u64) << HEAD_COUNT_SHIFT;
        command.after = root.slot.name();
        for (word, source) in command.payload.iter_mut().zip(sources) {
            *word = source.slot.name();
        }
        self.send_now(&command);
        Ok(())
    }
}

impl Completion {
    /// Completes an event, unless that has been done. The host sees it at once.
    pub fn set(&self, outcome: Result<()>) {
        if self.extras().preset.set(outcome).is_ok() {
            let amount = outcome.err().map_or(0, Error::code);
            self.runtime.send_now(&Command { amount, ..command(SET, self) });
        }
    }

    /// How the device knows it.
    pub fn name_and_generation(&self) -> (u64, u64) {
        (self.slot.name(), self.slot.generation.into())
    }

    /// Records that `racer` waits for this, but may complete without it.
    ///
    /// What such a wait has on the device stays until this completes, which may be never. So when
    /// half of them are over, the device is told to free those.
    pub fn note_race(&self, racer: &Completion) {
        const FEWEST_TO_PRUNE: usize = 64;
        let mut racers = lock(&self.extras().racers);
        racers.push(racer.slot);
        if racers.len() >= FEWEST_TO_PRUNE
            && racers.len().is_power_of_two()
            && 2 * racers.iter().filter(|racer| racer.has_ended()).count() >= racers.len()
        {
            racers.retain(|racer| !racer.has_ended());
            self.runtime.send_now(&command(PRUNE, self));
        }
    }
}
