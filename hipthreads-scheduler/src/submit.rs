//! Starting things from the host. None of this calls the driver, unless memory must grow.

use std::collections::BTreeMap;
use std::sync::atomic::Ordering::Acquire;
use std::sync::{Arc, MutexGuard};
use std::time::Duration;

use hipthreads_abi::error::{Error, ErrorKind, Result};
use hipthreads_abi::records::commands::{
    CLOSE, COLLECTS, HEAD_COUNT_SHIFT, HEAD_ENTRY_SHIFT, IS_JOB, SPAWN, STOP_SCOPE, STOP_THREAD,
};
use hipthreads_abi::records::host_page::RESIDENT;

use crate::ring::{Command, PAYLOAD_WORDS, Ring};
use crate::slots::Slot;
use crate::{Completion, Runtime, lock};

/// The most bytes that a thread started by the host may capture or return.
pub const MAX_VALUE_BYTES: usize = 64 << 10;

/// A scope lets go of its finished threads once it has this many, so their memory stays in the cache.
const FIRST_SWEEP: usize = 512;

/// How many threads a task stands for.
#[derive(Clone, Copy, Default)]
pub struct Shape {
    /// The number of indices of a `bulk`.
    pub count: Option<usize>,
    /// The number of fibers of a wide thread.
    pub width: Option<u32>,
    /// The device address of an array that takes the result of each index.
    pub results: Option<u64>,
}

/// A thread to start.
pub struct Spawn<'a> {
    /// Its body.
    pub entry: u32,
    /// As the device lays them out.
    pub arguments: &'a [u8],
    /// The size of the result that the host will read.
    pub output_bytes: usize,
    /// How many threads it stands for.
    pub shape: Shape,
    /// As it stands in a tag.
    pub priority: u32,
    /// What must complete well before it starts.
    pub after: Option<&'a Completion>,
    /// The address of the open scope that it belongs to.
    pub scope: Option<u64>,
}

struct OpenScope {
    completion: Arc<Completion>,
    /// Threads that the host spawned into it, but for some that are known to have ended well.
    threads: Vec<Arc<Completion>>,
    sweep_at: usize,
    /// Where the last command that it must outlive ends.
    last_command: u64,
    outcome: Result<()>,
}

/// Everything that a host thread needs to itself in order to submit.
#[derive(Default)]
pub(crate) struct Submissions {
    pub(crate) ring: Ring,
    /// By the addresses of their nodes.
    scopes: BTreeMap<u64, OpenScope>,
    /// Slots that were taken several at a time, the next one last.
    spare: Vec<Slot>,
    /// What the last sweep of a scope left of its threads.
    blanks: Vec<Arc<Completion>>,
}

#[cold]
fn foreign_scope() -> Error {
    Error::new(ErrorKind::WrongDevice, "the scope is on another device")
}

pub(crate) fn command(kind: u32, about: &Completion) -> Command {
    Command {
        head: kind.into(),
        node: about.slot.name(),
        cell: about.slot.cell_address,
        generation: about.slot.generation.into(),
        ..Command::default()
    }
}

impl Runtime {
    pub(crate) fn completion(
        &'static self,
        submissions: &mut Submissions,
        block_bytes: usize,
    ) -> Result<Arc<Completion>> {
        self.check()?;
        let Submissions { ring, spare, blanks, .. } = submissions;
        let slot = match spare.pop() {
            Some(slot) => slot,
            None => lock(&self.slots)
                .take(self.device, spare, |position| ring.has_passed(self.page, position))?,
        };
        let block =
            (block_bytes > 0).then(|| lock(&self.slots).take_block(self.device, block_bytes));
        let block = block.transpose().inspect_err(|_| spare.push(slot))?;
        Ok(Completion::new(self, slot, block, blanks.pop()))
    }

    /// Waits for room if need be. After a failure of the runtime it does nothing, and every
    /// completion reports that failure.
    fn send<'a>(
        &'a self,
        mut submissions: MutexGuard<'a, Submissions>,
        command: &Command,
    ) -> MutexGuard<'a, Submissions> {
        while !submissions.ring.push(self.page, command) && self.failure().is_none() {
            drop(submissions);
            std::thread::sleep(Duration::from_micros(20));
            submissions = lock(&self.submissions);
        }
        if self.page.leaving.load(Acquire) != RESIDENT {
            self.wake_monitor();
        }
        submissions
    }

    pub(crate) fn send_now(&self, command: &Command) {
        if self.failure().is_none() {
            drop(self.send(lock(&self.submissions), command));
        }
    }

    /// The entry must be loaded, and the sizes must be its own.
    #[inline]
    pub fn spawn(&'static self, spawn: Spawn) -> Result<Arc<Completion>> {
        let Spawn { arguments, output_bytes, shape, .. } = spawn;
        let argument_bytes = arguments.len();
        Self::check_sizes(argument_bytes, output_bytes)?;
        let width = self.check_width(shape.width.unwrap_or(1))?;
        spawn.after.map_or(Ok(()), |after| self.check_own(after))?;

        let output_room = if output_bytes > 8 { output_bytes.next_multiple_of(16) } else { 0 };
        let inline = argument_bytes <= 8 * PAYLOAD_WORDS;
        let argument_room = if inline { 0 } else { argument_bytes.next_multiple_of(8) };
        let mut submissions = lock(&self.submissions);
        if spawn.scope.is_some_and(|scope| !submissions.scopes.contains_key(&scope)) {
            return Err(foreign_scope());
        }
        let completion = self.completion(&mut submissions, output_room + argument_room)?;

        let prints = self.prints(spawn.entry) || spawn.after.is_some_and(Completion::prints);
        completion.note_printing(prints);

        let mut command = command(SPAWN, &completion);
        command.head |= u64::from(spawn.entry) << HEAD_ENTRY_SHIFT | u64::from(spawn.priority);
        command.scope = spawn.scope.unwrap_or(0);
        command.after = spawn.after.map_or(0, |after| after.slot.name());
        let mut place = command.payload.as_mut_ptr().cast::<u8>();
        if let Some(block) = &completion.block {
            command.output = if output_room > 0 { block.address } else { 0 };
            if !inline {
                command.payload[0] = block.address + output_room as u64;
                place = block.host.wrapping_add(output_room);
            }
        }
        // SAFETY: the payload or the block has room for the arguments, and nothing else uses it.
        unsafe { place.copy_from_nonoverlapping(arguments.as_ptr(), argument_bytes) };
        if shape.count.is_some() || width > 1 {
            command.head |= IS_JOB | u64::from(width) << HEAD_COUNT_SHIFT;
            command.amount = shape.count.unwrap_or(1) as u64;
        }
        if let Some(results) = shape.results {
            command.head |= COLLECTS;
            command.output = results;
        }

        let mut submissions = self.send(submissions, &command);
        let Submissions { scopes, blanks, .. } = &mut *submissions;
        if let Some(scope) = spawn.scope.and_then(|scope| scopes.get_mut(&scope)) {
            scope.completion.note_printing(prints);
            if scope.threads.len() >= scope.sweep_at {
                let succeeded = |thread: &mut Arc<Completion>| {
                    thread.slot.report().is_some_and(|report| report.value.is_ok())
                };
                // With no atomic operation between them, the cells' cache misses overlap.
                *blanks = scope.threads.extract_if(.., succeeded).collect();
                self.release_all(blanks);
                blanks.truncate(4 * FIRST_SWEEP);
                scope.sweep_at = scope.sweep_at.max(2 * scope.threads.len());
            }
            scope.threads.push(Arc::clone(&completion));
        }
        Ok(completion)
    }

    /// Fails for arguments or a result that are too large for a thread from the host.
    #[inline]
    pub fn check_sizes(argument_bytes: usize, output_bytes: usize) -> Result<()> {
        let bytes = argument_bytes.max(output_bytes);
        if bytes > MAX_VALUE_BYTES { Err(too_large(bytes)) } else { Ok(()) }
    }

    /// Fails for a width that no wave has room for.
    pub fn check_width(&self, width: u32) -> Result<u32> {
        if (1..=self.wave_size()).contains(&width) { Ok(width) } else { Err(self.bad_width()) }
    }

    /// Asks a thread to stop.
    pub fn stop_thread(&self, thread: &Completion) {
        self.send_now(&command(STOP_THREAD, thread));
    }

    /// Returns the device address of the scope's group. The scope must be closed.
    pub fn open_scope(&'static self) -> Result<u64> {
        let mut submissions = lock(&self.submissions);
        let completion = self.completion(&mut submissions, 0)?;
        let address = completion.slot.node;
        let scope = OpenScope {
            completion,
            threads: Vec::new(),
            sweep_at: FIRST_SWEEP,
            last_command: 0,
            outcome: Ok(()),
        };
        submissions.scopes.insert(address, scope);
        Ok(address)
    }

    /// Asks all threads of a scope to stop.
    pub fn stop_scope(address: u64) {
        let Some((runtime, submissions)) = Self::find_scope(address) else { return };
        let command = command(STOP_SCOPE, &submissions.scopes[&address].completion);
        let Submissions { scopes, ring, .. } = &mut *runtime.send(submissions, &command);
        scopes.entry(address).and_modify(|scope| scope.last_command = ring.tail);
    }

    /// Makes a scope fail for a thread that could not be started.
    pub fn fail_scope(address: u64, error: Error) {
        if let Some((_, mut submissions)) = Self::find_scope(address) {
            let fail = |scope: &mut OpenScope| scope.outcome = scope.outcome.and(Err(error));
            submissions.scopes.entry(address).and_modify(fail);
        }
    }

    /// The host thread may have selected another device since it opened the scope.
    fn find_scope(address: u64) -> Option<(&'static Self, MutexGuard<'static, Submissions>)> {
        Self::started().find_map(|runtime| {
            let submissions = lock(&runtime.submissions);
            submissions.scopes.contains_key(&address).then_some((runtime, submissions))
        })
    }

    /// Waits for every thread of the scope, and returns the first error that nobody joined.
    pub fn close_scope(&self, address: u64) -> Result<()> {
        let mut scope =
            lock(&self.submissions).scopes.remove(&address).ok_or_else(foreign_scope)?;
        let mut outcome = scope.outcome;
        for thread in &scope.threads {
            let _ = thread.wait();
            outcome = outcome.and(thread.unjoined_failure());
        }
        self.release_all(&mut scope.threads);
        // Commands may overtake each other, and a stop must not outlive the scope.
        while !lock(&self.submissions).ring.has_passed(self.page, scope.last_command)
            && self.failure().is_none()
        {
            std::thread::yield_now();
        }
        // Only threads that the device spawned into it are left, and the device counts those.
        self.send_now(&command(CLOSE, &scope.completion));
        outcome.and(scope.completion.wait())
    }
}

fn too_large(bytes: usize) -> Error {
    let text = format!(
        "a thread's captures or result take {bytes} bytes, and the most is {MAX_VALUE_BYTES}: \
         put the data in a Buffer or a DeviceBox and pass a view"
    );
    Error::new(ErrorKind::InvalidArgument, text)
}
