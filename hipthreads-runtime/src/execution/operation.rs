//! Starting a program, and what the host owes it afterwards.

use std::mem;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

use hipthreads_abi::error::{ErrorKind, Result};
use hipthreads_core::bridge::{self, Capture, layout_of};
use hipthreads_driver::{Device, Memory};
use hipthreads_scheduler::copying;
use hipthreads_scheduler::{Shape, Spawn};

use super::interpreter::Strand;
use super::let_value;
use super::ownership::Owned;
use super::program::{Chunk, Lowering, NOWHERE, Place, Program, interpreter};
use super::server::Server;
use crate::Priority;
use crate::queue::Timeline;
use crate::signal::{Signal, note_report};

/// Something for the host to do when a program has ended, such as a wait or a copy.
pub(super) type Duty = Box<dyn FnOnce() + Send>;

/// Does its duties, newest first, when it is dropped. One that keeps borrows alive for started work
/// is never handed to the user.
#[derive(Default)]
pub(super) struct Duties(pub Vec<Duty>);

impl Duties {
    pub(super) fn add(&mut self, duty: impl FnOnce() + Send + 'static) {
        self.0.push(Box::new(duty));
    }

    /// Takes the duties out, for a sender that borrows nothing and so may be left to itself.
    pub(super) fn postpone(mut self) -> Vec<Duty> {
        mem::take(&mut self.0)
    }
}

impl Drop for Duties {
    fn drop(&mut self) {
        while let Some(duty) = self.0.pop() {
            duty();
        }
    }
}

/// A sender that has been started.
#[derive(Clone)]
pub(super) struct Operation {
    pub signal: Signal,
    pub value: Place,
    /// Whether it hears of the failures of other senders.
    adopts: bool,
    /// What `value` is in.
    memory: Option<(&'static Device, Arc<Vec<Memory>>)>,
}

/// How a sender is started.
#[derive(Clone, Copy)]
pub(super) struct Start<'a> {
    pub stoppable: bool,
    /// The queues that the program which asked for it is an item of.
    pub inherited: &'a [Arc<Timeline>],
    /// What answers the program which asked for it, and so answers this one too.
    pub server: Option<&'a Arc<Server>>,
}

impl Start<'_> {
    /// For a sender that another may wait for, and so may stop.
    pub(super) const STOPPABLE: Self = Self { stoppable: true, inherited: &[], server: None };
    pub(super) const UNSTOPPABLE: Self = Self { stoppable: false, ..Self::STOPPABLE };
}

impl Operation {
    /// If the stages borrow, the caller must wait for the signal, and then drop `duties`, before
    /// that borrow ends.
    pub(super) fn start(stages: Vec<Lowering>, how: Start, duties: &mut Duties) -> Self {
        let started = Program::new(duties, how.inherited).and_then(|mut program| {
            let root = program.strand(stages, how.stoppable)?;
            launch(program, root, how.server)
        });
        started.unwrap_or_else(|error| Self {
            signal: Signal::of(Err(error)),
            value: NOWHERE,
            adopts: false,
            memory: None,
        })
    }

    /// Tells its queue that somebody else hears of its failure.
    pub(super) fn mark_reported(&self) {
        if let Some(completion) = self.signal.completion() {
            completion.joined.store(true, Relaxed);
        }
    }

    /// Has the device drop the value when there is one, as nobody will take it.
    pub(super) fn abandon(self, value: Owned) {
        let Some((device, _)) = self.memory else { return };
        let stage: Lowering = Box::new(move |program, _| {
            program.wait_for(self.signal.clone(), false)?;
            program.held.push(Box::new(self));
            program.discard(value).map(|()| NOWHERE)
        });
        device.enter(|| Self::start(vec![stage], Start::UNSTOPPABLE, &mut Duties::default()));
    }

    /// Waits for the value. `None` if the sender was stopped.
    ///
    /// # Safety
    /// `T` is the sender's value, which is taken only once.
    pub(super) unsafe fn join<T: Capture>(&self) -> Result<Option<T>> {
        self.mark_reported();
        let outcome = self.signal.wait();
        if outcome.is_err() || self.adopts {
            note_report();
        }
        match outcome {
            Err(error) if error.kind() == ErrorKind::Stopped => return Ok(None),
            outcome => outcome?,
        }
        let mut bytes = vec![0; layout_of::<T>().size];
        if let Some((device, _)) = self.memory.as_ref().filter(|_| !bytes.is_empty()) {
            // SAFETY: the value is in memory that this keeps, and its writer has ended.
            copying(device, false, || unsafe { device.read(self.value, &mut bytes) })?;
        }
        // SAFETY: the caller's promise.
        Ok(Some(unsafe { bridge::decode(&bytes) }))
    }
}

fn launch(mut program: Program, root: Strand, server: Option<&Arc<Server>>) -> Result<Operation> {
    let (runtime, device) = (program.runtime, program.device);
    for &body in &program.bodies {
        program.prints |= runtime.prints(runtime.entry(body)?);
    }
    let entry = runtime.entry(interpreter())?;
    let asks = !program.questions.is_empty();
    let adopts = !program.adopted.is_empty() || asks;
    let tickets = mem::take(&mut program.tickets);
    let timelines = tickets.values().map(|(timeline, _)| timeline);
    let_value::serve(&mut program, timelines, server)?;

    // Queues are locked in one order, and stay locked until the program has its place in each.
    let mut backlogs: Vec<_> = tickets.values().map(|(timeline, _)| timeline.lock()).collect();
    for (backlog, (_, place)) in backlogs.iter_mut().zip(tickets.values()) {
        let target = program.target(backlog.fence(), false)?;
        bridge::encode(&target, program.image_at(*place));
    }
    for Chunk { memory, image } in &program.chunks {
        // SAFETY: the image is no longer than the memory, which nothing uses yet.
        copying(device, false, || unsafe { device.write(memory.address(), image) })?;
    }
    let mut arguments = [0; layout_of::<Strand>().size];
    bridge::encode(&root, &mut arguments);
    let thread = runtime.spawn(Spawn {
        priority: Priority::Normal.bits(),
        entry,
        arguments: &arguments,
        output_bytes: 0,
        shape: Shape::default(),
        after: None,
        scope: None,
    })?;
    program.undo.0.clear();
    thread.note_printing(program.prints || asks);
    let signal = Signal::of(Ok(Arc::clone(&thread)));
    for mut backlog in backlogs {
        backlog.withdraw(&program.adopted);
        backlog.record(signal.clone(), false);
    }

    for source in program.abandonable.iter().filter_map(Signal::completion) {
        source.note_race(&thread);
    }
    if !program.duties.0.is_empty() {
        let signal = signal.clone();
        program.duties.add(move || _ = signal.wait());
    }
    let memory = Arc::new(program.chunks.into_iter().map(|chunk| chunk.memory).collect::<Vec<_>>());
    program.held.push(Box::new(Arc::clone(&memory)));
    thread.keep_alive(program.held);
    Ok(Operation { signal, value: root.from, adopts, memory: Some((device, memory)) })
}
