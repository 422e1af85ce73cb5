//! The one stage that goes through the host: a host thread answers the device with a new sender.

use std::marker::PhantomData;
use std::mem;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Release;

use hipthreads_abi::error::{Error, ErrorKind, Result};
use hipthreads_abi::texts;
use hipthreads_core::bridge::{self, Capture, layout_of};
use hipthreads_driver::Pinned;

use super::interpreter::{Mailbox, Step, Target};
use super::operation::{Duties, Operation, Start};
use super::program::{NOWHERE, Place, Program};
use super::sealed::Sealed;
use super::server::{Asker, News, Owner, Server};
use super::{Adapter, Sender, Stage, pool};
use crate::queue::Timeline;
use crate::signal::Signal;

/// Calls a closure with the value, and goes on with the sender that it returns.
///
/// The closure builds a sender, so it runs on the host, and costs a trip there and back. The closures
/// of a sender, and of the senders that they return, are called one at a time. If a closure
/// panics, the sender fails. To stay on the device, spawn from a [`then`](super::then()).
pub fn let_value<'a, T, S, F>(function: F) -> Stage<'a, LetValue<T, S, F>>
where
    T: 'a,
    S: Sender + 'a,
    F: FnOnce(T) -> S + Send + 'a,
{
    Stage::new(LetValue(function, PhantomData))
}

pub struct LetValue<T, S, F>(F, PhantomData<fn(T) -> S>);

impl<T, S, F> Sealed for LetValue<T, S, F> {}

/// Starts the sender for the bytes of a value.
type Answer<'a> = Box<dyn FnOnce(&[u8], Start, &mut Duties) -> Operation + Send + 'a>;

pub(super) struct Question {
    mailbox: Arc<Pinned>,
    answer: Answer<'static>,
}

/// Those of a program that is being lowered.
#[derive(Default)]
pub(super) struct Questions {
    all: Vec<Question>,
    /// Where the key of the program's subscription goes, once it has a question.
    key: Place,
}

impl Questions {
    pub(super) fn is_empty(&self) -> bool {
        self.all.is_empty()
    }
}

/// Tells of a program's end when it is dropped.
struct Ending {
    server: Arc<Server>,
    key: u64,
}

impl Drop for Ending {
    fn drop(&mut self) {
        self.server.tell(News::Ends { key: self.key });
    }
}

impl<T: Capture, S: Sender, F: FnOnce(T) -> S + Send> Adapter<T> for LetValue<T, S, F> {
    type Output = S::Value;
    const HANDS_ON: bool = true;

    fn lower(self, program: &mut Program, input: Place) -> Result<Place> {
        let (question, reply) = (layout_of::<T>().size, layout_of::<S::Value>());
        let mailbox = program.pinned(Mailbox::QUESTION as usize + question)?;
        let (address, to) = (mailbox.address(), program.reserve(reply)?);
        program.move_value(address + Mailbox::QUESTION, input, question);
        if program.questions.is_empty() {
            program.questions.key = program.reserve(layout_of::<u64>())?;
        }
        let Questions { all, key } = &program.questions;
        program.push(Step::Ask { key: *key, number: all.len() as u64 });
        program.push(Step::Receive { mailbox: address, to, bytes: reply.size as u64 });

        let answer: Answer = Box::new(move |bytes, how, duties| {
            // SAFETY: the device moved the value there, and asks only once.
            let sender = (self.0)(unsafe { bridge::decode(bytes) });
            Operation::start(sender.boxed().stages, how, duties)
        });
        // SAFETY: only the lifetime changes. It is dropped with the program or by its server, and a
        // duty closes that before any borrow ends.
        let answer = unsafe { mem::transmute::<Answer<'_>, Answer<'static>>(answer) };
        program.questions.all.push(Question { mailbox, answer });
        Ok(to)
    }
}

fn word(memory: &Pinned, offset: u64) -> &AtomicU64 {
    // SAFETY: the offset is that of an aligned word of the memory, which outlives the reference.
    unsafe { AtomicU64::from_ptr(memory.host().add(offset as usize).cast()) }
}

impl Question {
    /// Returns what the asking program needs kept until it ends.
    pub(super) fn reply(self, how: Start, duties: &mut Duties) -> Option<Operation> {
        let Self { mailbox, answer } = self;
        let start = Mailbox::QUESTION as usize;
        // SAFETY: the value fills the rest of the mailbox, and the device has finished writing it.
        let bytes =
            unsafe { std::slice::from_raw_parts(mailbox.host().add(start), mailbox.len() - start) };
        let started = catch_unwind(AssertUnwindSafe(|| answer(bytes, how, duties)));
        let (signal, value) = match &started {
            Ok(operation) => {
                operation.mark_reported();
                (operation.signal.clone(), operation.value)
            }
            Err(panic) => {
                let text = texts::of_panic(&**panic).unwrap_or("(no message)");
                let text = format!("the closure of a `let_value` panicked: {text}");
                (Signal::of(Err(Error::new(ErrorKind::Panic, text))), NOWHERE)
            }
        };
        let Target { node, detail } = Target::of(&signal);
        // If the asking program runs out of memory it ends without having waited.
        duties.add(move || _ = signal.wait());
        for (offset, content) in [
            (Mailbox::NODE, node),
            (Mailbox::DETAIL, detail),
            (Mailbox::VALUE, value),
            (Mailbox::ANSWERED, 1),
        ] {
            word(&mailbox, offset).store(content, Release);
        }
        started.ok()
    }
}

/// If a program has questions, finds them a server: the one that is given, or else a new one.
pub(super) fn serve<'t>(
    program: &mut Program,
    timelines: impl Iterator<Item = &'t Arc<Timeline>>,
    given: Option<&Arc<Server>>,
) -> Result<()> {
    if program.questions.is_empty() {
        return Ok(());
    }
    if given.is_none() {
        pool::prepare()?;
    }
    let server = given.map_or_else(|| Server::new(program.device), Arc::clone);
    let told = Arc::clone(&server);
    let subscription =
        program.runtime.subscribe(move |key, number| told.tell(News::Asks { key, number }));
    let (Questions { all, key: place }, key) =
        (mem::take(&mut program.questions), subscription.key());
    bridge::encode(&key, program.image_at(place));
    let inherited = timelines.cloned().chain(program.inherited.iter().cloned()).collect();
    let questions = (0..).zip(all).collect();
    server.tell(News::Starts(Asker { questions, subscription, inherited }));
    if given.is_none() {
        // This duty follows the wait for the program.
        let owner = Owner::of(&server);
        program.duties.add(move || owner.close(key));
    }
    program.held.push(Box::new(Ending { server, key }));
    Ok(())
}
