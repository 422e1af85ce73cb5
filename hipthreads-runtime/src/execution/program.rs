//! Lowering a sender: steps, arguments and values are laid out in an image of device memory.

use std::collections::{BTreeMap, BTreeSet};
use std::mem;
use std::sync::Arc;

use hipthreads_abi::error::Result;
use hipthreads_core::__private::{any, callee_of};
use hipthreads_core::bridge::{Capture, layout_of};
use hipthreads_describe::Callee;
use hipthreads_describe::types::Layout;
use hipthreads_driver::{Device, Memory, Pinned};
use hipthreads_scheduler::Runtime;

use super::depth::{Nested, deeper};
use super::interpreter::{Group, Launch, Loss, Progress, Step, Strand, Target, run_sender};
use super::let_value::Questions;
use super::operation::{Duties, Operation};
use super::ownership::Owned;
use super::{DeviceFn, grid_loop, transfers};
use crate::queue::Timeline;
use crate::signal::Signal;
use crate::thread::{Destructor, Parts, Plan, Priority, Task};

/// The device address of a value that is there once the steps so far have run.
pub type Place = u64;

/// The place of a value that has no bytes, or is never made.
pub(super) const NOWHERE: Place = 0;

/// Adds the steps of a stage, which takes its value from one place and leaves one in another.
pub(super) type Lowering<'a> = Box<dyn FnOnce(&mut Program, Place) -> Result<Place> + Send + 'a>;

pub(super) struct Chunk {
    pub memory: Memory,
    /// What the memory starts as.
    pub image: Vec<u8>,
}

/// One side of a `when_all` or a `when_any`.
pub(super) struct Branch<'a> {
    pub stages: Nested<Lowering<'a>>,
    /// Where its value goes in the group's.
    pub offset: usize,
    pub bytes: usize,
    pub destructor: Option<Destructor>,
}

/// A sender that is being lowered.
pub struct Program<'p> {
    pub(super) runtime: &'static Runtime,
    pub(super) device: &'static Device,
    pub(super) chunks: Vec<Chunk>,
    /// Of the strand that is being lowered.
    steps: Vec<Step>,
    /// The thread bodies that the steps run.
    pub(super) bodies: Vec<Callee>,
    /// What must not be freed before the program ends.
    pub(super) held: Vec<Box<dyn Send + Sync>>,
    /// Signals whose wait a stop request can end.
    pub(super) abandonable: Vec<Signal>,
    /// The senders whose outcome it goes on with.
    pub(super) adopted: Vec<Signal>,
    pub(super) questions: Questions,
    /// Whether something that it runs or waits for can print.
    pub(super) prints: bool,
    pub(super) duties: &'p mut Duties,
    /// What drops the values that it has been given, if it is never launched.
    pub(super) undo: Duties,

    /// The queues that it is an item of, by address, each with the `Target` that is to name its fence.
    pub(super) tickets: BTreeMap<usize, (Arc<Timeline>, u64)>,
    /// The queues that the program which asked for this one is an item of.
    pub(super) inherited: &'p [Arc<Timeline>],
    /// The addresses of the streams that this strand has used.
    streams: BTreeSet<usize>,
    /// The same for strands that may run beside it, each with its `done` word.
    rivals: Vec<(usize, u64)>,
}

pub(super) fn interpreter() -> Callee {
    callee_of(|| run_sender::on_device(any()))
}

impl Target {
    pub(super) fn of(signal: &Signal) -> Self {
        let [node, detail] = signal.words();
        Self { node, detail }
    }
}

impl<'p> Program<'p> {
    pub(super) fn new(duties: &'p mut Duties, inherited: &'p [Arc<Timeline>]) -> Result<Self> {
        let mut program = Self {
            runtime: Runtime::current()?,
            device: Device::current()?,
            chunks: Vec::new(),
            steps: Vec::new(),
            bodies: Vec::new(),
            held: Vec::new(),
            abandonable: Vec::new(),
            adopted: Vec::new(),
            questions: Questions::default(),
            prints: false,
            duties,
            undo: Duties::default(),
            tickets: BTreeMap::new(),
            inherited,
            streams: BTreeSet::new(),
            rivals: Vec::new(),
        };
        // These are compiled together, so that only the first sender waits for them.
        for body in [interpreter(), transfers::mover(), transfers::prefetcher()] {
            program.entry(body)?;
        }
        Ok(program)
    }

    /// Zeroed memory. It is aligned and padded to 16 bytes, in which units arguments are copied.
    pub(super) fn reserve(&mut self, layout: Layout) -> Result<Place> {
        const FIRST_CHUNK: usize = 4096;
        let (size, align) = (layout.size.next_multiple_of(16), layout.align.max(16));
        loop {
            if let Some(Chunk { memory, image }) = self.chunks.last_mut() {
                let address =
                    (memory.address() + image.len() as u64).next_multiple_of(align as u64);
                let end = (address - memory.address()) as usize + size;
                if end <= memory.len() {
                    image.resize(end, 0);
                    return Ok(address);
                }
            }
            let bytes = self.chunks.last().map_or(FIRST_CHUNK, |last| 4 * last.memory.len());
            let memory = self.device.allocate_coherent(bytes.max(size + align))?;
            self.chunks.push(Chunk { memory, image: Vec::new() });
        }
    }

    /// The image from a reserved address on.
    pub(super) fn image_at(&mut self, address: u64) -> &mut [u8] {
        let found = self.chunks.iter_mut().rev().find_map(|Chunk { memory, image }| {
            let offset = address.checked_sub(memory.address())? as usize;
            image.get_mut(offset..).filter(|rest| !rest.is_empty())
        });
        // Only what has no bytes lies at an image's end.
        found.unwrap_or_default()
    }

    pub(super) fn constants<T: Capture>(&mut self, values: &[T]) -> Result<Place> {
        let (Layout { size, align }, device) = (layout_of::<T>(), self.device);
        let place = self.reserve(Layout { size: size * values.len(), align })?;
        let image = self.image_at(place);
        for (index, value) in values.iter().enumerate() {
            crate::device::encode_for(device, value, &mut image[index * size..])?;
        }
        Ok(place)
    }

    pub(super) fn constant<T: Capture>(&mut self, value: T) -> Result<Place> {
        self.constants(&[value])
    }

    /// Zeroed host memory that lives as long as the program.
    pub(super) fn pinned(&mut self, bytes: usize) -> Result<Arc<Pinned>> {
        let pinned = Arc::new(self.device.allocate_pinned(bytes)?);
        self.held.push(Box::new(Arc::clone(&pinned)));
        Ok(pinned)
    }

    /// A body's entry. It is compiled when the program starts, with all the others.
    pub(super) fn entry(&mut self, body: Callee) -> Result<u32> {
        if !self.bodies.contains(&body) {
            self.bodies.push(body);
        }
        self.runtime.declare(body)
    }

    pub(super) fn push(&mut self, step: Step) {
        self.steps.push(step);
    }

    pub(super) fn move_value(&mut self, to: Place, from: Place, bytes: usize) {
        if bytes > 0 && to != from {
            self.push(Step::Move { to, from, bytes: bytes as u64 });
        }
    }

    /// A single thread, whose arguments are in place and whose output has room.
    pub(super) fn thread(&mut self, parts: &Parts) -> Result<Launch> {
        let (arguments, device) = (self.reserve(parts.argument_layout)?, self.device);
        parts.encode(device, self.image_at(arguments))?;
        let (entry, output) = (self.entry(parts.body)?, self.reserve(parts.output_layout)?);
        Ok(Launch { entry, arguments, output, ..Launch::default() })
    }

    /// The thread of a function, and its captures.
    pub(super) fn function<I>(&mut self, function: impl DeviceFn<I>) -> Result<(Launch, Owned)> {
        let parts = function.parts();
        let launch = self.thread(&parts)?;
        let captures = Owned { place: launch.arguments, destructor: parts.destructor };
        self.take_over(captures);
        mem::forget(function);
        Ok((launch, captures))
    }

    /// `count` threads of one of the library's bodies.
    pub(super) fn bulk<A: Capture>(
        &mut self,
        body: Callee,
        arguments: A,
        count: usize,
    ) -> Result<Launch> {
        let (entry, arguments) = (self.entry(body)?, self.constant(arguments)?);
        Ok(Launch { entry, arguments, width: 1, count: count as u64, ..Launch::default() })
    }

    /// Any task, and its arguments. If it must follow a signal, this adds the step that waits.
    pub(super) fn task(&mut self, task: impl Task) -> Result<(Launch, Owned)> {
        let mut plan = Plan::default();
        let parts = task.__parts(&mut plan);
        let mut launch = self.thread(&parts)?;
        launch.priority = plan.priority.unwrap_or(Priority::Normal).bits();
        if plan.shape.count.is_some() || plan.shape.width.is_some() {
            launch.width = self.runtime.check_width(plan.shape.width.unwrap_or(1))?;
            launch.count = plan.shape.count.unwrap_or(1) as u64;
            launch.results = plan.shape.results.unwrap_or(0);
        }
        plan.after.map_or(Ok(()), |signal| self.wait_for(signal, false))?;
        let arguments = Owned { place: launch.arguments, destructor: parts.destructor };
        self.take_over(arguments);
        task.__forget_arguments();
        Ok((launch, arguments))
    }

    pub(super) fn wait_for(&mut self, signal: Signal, forwards_stop: bool) -> Result<()> {
        let target = self.target(signal, forwards_stop)?;
        let target = self.constant(target)?;
        self.push(Step::Await { target, forwards_stop });
        Ok(())
    }

    pub(super) fn target(&mut self, signal: Signal, forwards_stop: bool) -> Result<Target> {
        let Some(completion) = signal.completion() else { return Ok(Target::of(&signal)) };
        self.runtime.check_own(completion)?;
        self.prints |= completion.prints();
        if !forwards_stop {
            self.abandonable.push(signal.clone());
        }
        self.held.push(Box::new(signal.clone()));
        Ok(Target::of(&signal))
    }

    /// Goes on with the value of a sender that has been started on its own.
    pub(super) fn adopt(&mut self, operation: Operation, layout: Layout) -> Result<Place> {
        operation.mark_reported();
        self.adopted.push(operation.signal.clone());
        self.wait_for(operation.signal.clone(), true)?;
        // A later stage may overwrite its place, which others may share.
        let place = self.reserve(layout)?;
        self.move_value(place, operation.value, layout.size);
        self.held.push(Box::new(operation));
        Ok(place)
    }

    /// Makes the program an item of a queue, and the later steps wait for that queue's fence.
    pub(super) fn enter(&mut self, timeline: Arc<Timeline>) -> Result<()> {
        if self.inherited.iter().any(|other| Arc::ptr_eq(other, &timeline)) {
            return Ok(());
        }
        let identity = Arc::as_ptr(&timeline).addr();
        if timeline.in_order {
            self.streams.insert(identity);
        }
        if let Some(&(_, done)) = self.rivals.iter().rfind(|(other, _)| *other == identity) {
            self.push(Step::Follow { done });
        }
        let target = match self.tickets.get(&identity) {
            Some(&(_, target)) => target,
            None => {
                let target = self.reserve(layout_of::<Target>())?;
                self.tickets.insert(identity, (timeline, target));
                target
            }
        };
        self.push(Step::Await { target, forwards_stop: false });
        Ok(())
    }

    /// Runs the steps that `body` adds, `times` times.
    pub(super) fn repeat(
        &mut self,
        times: u64,
        body: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        let start = self.steps.len();
        self.push(Step::End);
        body(self)?;
        let (length, progress) = (self.steps.len() - start, self.reserve(layout_of::<Progress>())?);
        let body = self.steps[start + 1..].to_vec();
        let grid_loop = grid_loop::describe(self, &body)?;
        self.push(Step::Again { times, length, progress, grid_loop });
        self.steps[start] = Step::Repeat { times, length };
        Ok(())
    }

    /// Lowers stages to a list of steps of their own.
    pub(super) fn strand(&mut self, stages: Vec<Lowering>, stoppable: bool) -> Result<Strand> {
        let outer = mem::take(&mut self.steps);
        let from =
            deeper(|| stages.into_iter().try_fold(NOWHERE, |place, stage| stage(self, place)))?;
        self.push(Step::End);
        let steps = mem::replace(&mut self.steps, outer);
        Ok(Strand { steps: self.constants(&steps)?, from, stoppable, ..Strand::default() })
    }

    /// Runs branches side by side. If they race, the first to end gives the value.
    pub(super) fn fork(
        &mut self,
        branches: Vec<Branch>,
        value: Layout,
        races: bool,
    ) -> Result<Place> {
        let (place, group) = (self.reserve(value)?, self.reserve(layout_of::<Group>())?);
        let (mut all_streams, outer_rivals) = (mem::take(&mut self.streams), self.rivals.len());
        let mut strands = Vec::with_capacity(branches.len());
        let mut gathered = Vec::new();
        for Branch { mut stages, offset, bytes, destructor } in branches {
            let mut stages = stages.take();
            let mut has_value = None;
            if destructor.is_some() && !races {
                let (word, one) = (self.constant(0u64)?, self.constant(1u64)?);
                stages.push(Box::new(move |program, value| {
                    program.move_value(word, one, size_of::<u64>());
                    Ok(value)
                }));
                has_value = Some(word);
            }
            let (to, bytes) = (place + offset as u64, bytes as u64);
            let mut strand = Strand { group, to, bytes, races, ..self.strand(stages, true)? };
            if let Some(word) = has_value {
                gathered.push((word, Owned { place: strand.from, destructor }));
            } else if let Some(destructor) = destructor {
                (strand.discards, strand.discard) = (true, self.entry(destructor.on_device)?);
            }
            if !self.streams.is_empty() {
                strand.done = self.constant(0u32)?;
            }
            for stream in mem::take(&mut self.streams) {
                self.rivals.push((stream, strand.done));
                all_streams.insert(stream);
            }
            strands.push(self.constant(strand)?);
        }
        self.streams = all_streams;
        self.rivals.truncate(outer_rivals);
        let (entry, count) = (self.entry(interpreter())?, strands.len());
        let strands = self.constants(&strands)?;
        self.push(Step::Fork { entry, strands, count, group });
        for (word, value) in gathered {
            self.push(Step::Recall { word });
            self.discard_on(Loss::Failed, value)?;
        }
        Ok(place)
    }
}
