//! The one stage that goes through the host: a host thread answers the device with a new sender.

use std::marker::PhantomData;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Acquire, Release};
use std::sync::{Arc, mpsc};
use std::time::Duration;
use std::{mem, thread};

use hipthreads_abi::error::{Error, ErrorKind, Result};
use hipthreads_core::bridge::{self, Capture, layout_of};
use hipthreads_driver::Pinned;

use super::interpreter::{Asked, Mailbox, Step, Target};
use super::operation::{Duties, Operation, Start};
use super::program::{NOWHERE, Place, Program};
use super::sealed::Sealed;
use super::{Adapter, Sender, Stage};
use crate::queue::Timeline;
use crate::signal::Signal;

/// Calls a closure with the value, and goes on with the sender that it returns.
///
/// The closure builds a sender, so it runs on the host, in a thread of its own, and costs a trip
/// there and back. If it panics, the sender fails. To stay on the device, spawn from a
/// [`then`](super::then()).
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

struct Question {
    mailbox: Arc<Pinned>,
    answer: Answer<'static>,
}

/// Those of a program that is being lowered.
#[derive(Default)]
pub(super) struct Questions {
    all: Vec<Question>,
    /// The program's [`Asked`], once it has a question.
    list: Place,
}

impl Questions {
    pub(super) fn is_empty(&self) -> bool {
        self.all.is_empty()
    }
}

/// Those of a program that has been launched.
pub(super) struct Asker {
    /// Each is taken when it is asked.
    questions: Vec<Option<Question>>,
    numbers: Arc<Pinned>,
    inherited: Vec<Arc<Timeline>>,
}

/// The thread that answers, which is sent each program with its signal.
pub(super) type Server = mpsc::Sender<(Signal, Asker)>;

impl<T: Capture, S: Sender, F: FnOnce(T) -> S + Send> Adapter<T> for LetValue<T, S, F> {
    type Output = S::Value;
    const HANDS_ON: bool = true;

    fn lower(self, program: &mut Program, input: Place) -> Result<Place> {
        let (question, reply) = (layout_of::<T>().size, layout_of::<S::Value>());
        let mailbox = program.pinned(Mailbox::QUESTION as usize + question)?;
        let (address, to) = (mailbox.address(), program.reserve(reply)?);
        program.move_value(address + Mailbox::QUESTION, input, question);
        if program.questions.is_empty() {
            program.questions.list = program.reserve(layout_of::<Asked>())?;
        }
        let Questions { all, list } = &program.questions;
        program.push(Step::Ask { list: *list, number: all.len() as u64 });
        program.push(Step::Receive { mailbox: address, to, bytes: reply.size as u64 });

        let answer: Answer = Box::new(move |bytes, how, duties| {
            // SAFETY: the device moved the value there, and asks only once.
            let sender = (self.0)(unsafe { bridge::decode(bytes) });
            Operation::start(sender.boxed().stages, how, duties)
        });
        // SAFETY: only the lifetime changes. It is dropped with the program or by the thread that
        // serves it, and a duty joins that thread before any borrow ends.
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
    fn reply(self, how: Start, duties: &mut Duties) -> Option<Operation> {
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
                let text = panic.downcast_ref::<String>().map(String::as_str);
                let text = text.or(panic.downcast_ref::<&str>().copied()).unwrap_or("(no message)");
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

/// If a program has questions, finds them a thread: the one that is given, or else a new one.
pub(super) fn serve<'t>(
    program: &mut Program,
    timelines: impl Iterator<Item = &'t Arc<Timeline>>,
    server: Option<&Server>,
) -> Result<Option<(Server, Asker)>> {
    if program.questions.is_empty() {
        return Ok(None);
    }
    let (Questions { all, list }, device) = (mem::take(&mut program.questions), program.device);
    let numbers = program.pinned(size_of::<u64>() * all.len())?;
    bridge::encode(&Asked { numbers: numbers.address(), count: 0 }, program.image_at(list));
    let inherited = timelines.cloned().chain(program.inherited.iter().cloned()).collect();
    let asker = Asker { questions: all.into_iter().map(Some).collect(), numbers, inherited };
    if let Some(server) = server {
        return Ok(Some((server.clone(), asker)));
    }
    let (server, programs) = mpsc::channel();
    let builder = thread::Builder::new().name("hipthreads let_value".into());
    let thread = builder
        .spawn(move || programs.recv().map(|first| device.enter(|| answer_until_end(first))));
    let thread = thread.map_err(|error| {
        Error::new(ErrorKind::Unavailable, format!("cannot start a host thread: {error}"))
    })?;
    program.duties.add(move || {
        thread.thread().unpark();
        let _ = thread.join();
    });
    Ok(Some((server, asker)))
}

/// The sender that answers a program's last question is served next, so a loop takes only one thread.
fn answer_until_end(first: (Signal, Asker)) {
    const SHORTEST_NAP: Duration = Duration::from_micros(10);
    const LONGEST_NAP: Duration = Duration::from_millis(1);
    let (mut duties, mut answers, root) = (Duties::default(), Vec::new(), first.0.clone());
    let (server, later) = mpsc::channel();
    for (signal, mut asker) in [first].into_iter().chain(later.try_iter()) {
        let (mut answered, mut nap) = (0, SHORTEST_NAP);
        while answered < asker.questions.len() && !signal.is_set() {
            let asked = word(&asker.numbers, 8 * answered as u64).load(Acquire) as usize;
            let Some(question) = asked.checked_sub(1).and_then(|it| asker.questions[it].take())
            else {
                thread::park_timeout(nap);
                nap = LONGEST_NAP.min(nap + nap / 4);
                continue;
            };
            (answered, nap) = (answered + 1, SHORTEST_NAP);
            let server = Some(&server).filter(|_| answered == asker.questions.len());
            let how = Start { stoppable: true, inherited: &asker.inherited, server };
            answers.extend(question.reply(how, &mut duties));
        }
    }
    let _ = root.wait();
}
