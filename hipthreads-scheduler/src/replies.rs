//! Formats text for device threads, which wait for it.
//!
//! A reply is a command, and whoever reads messages must not wait for room in that ring. So replies
//! have a host thread of their own, which no stream holds up. If a `Display` keeps that one, another
//! takes over.

use std::collections::VecDeque;
use std::panic::catch_unwind;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Acquire, Relaxed};
use std::sync::{Condvar, Mutex, PoisonError};
use std::thread;
use std::time::Duration;

use hipthreads_abi::error::Result;
use hipthreads_abi::records::commands::REPLY;
use hipthreads_abi::records::messages::{
    MAX_REPLY, REPLY_PANICS, REPLY_RECEIPT, REPLY_STRIDE, REPLY_TEXT,
};
use hipthreads_abi::texts;
use hipthreads_describe::describe::Formatter;

use crate::ring::Command;
use crate::slots::Block;
use crate::{Runtime, lock};

/// The thread sends a panic's text back in a message, so it is cut short.
const PANIC_BYTES: usize = 4096;
/// If requests wait and none is taken for this long, one more host thread serves them.
const STUCK: Duration = Duration::from_millis(10);
const MOST_SERVERS: usize = 64;

struct Request {
    formatter: Formatter,
    arguments: Vec<u8>,
    /// The device address that takes the reply.
    mailbox: u64,
}

#[derive(Default)]
struct Requests {
    waiting: VecDeque<Request>,
    /// How many have ever been taken.
    taken: u64,
    /// How many host threads serve them, and how many of those have nothing to do.
    servers: usize,
    idle: usize,
    /// Whether one more stands by.
    has_reserve: bool,
}

#[derive(Default)]
pub(crate) struct Replies {
    requests: Mutex<Requests>,
    arrived: Condvar,
    /// The blocks that threads may still be reading, oldest first.
    unread: Mutex<VecDeque<Block>>,
}

fn word(block: &Block, offset: u64) -> &AtomicU64 {
    // SAFETY: a block is aligned and longer than a reply's header, which both sides access atomically.
    unsafe { &*block.host.add(offset as usize).cast() }
}

/// The text, or what the thread panics with.
fn text_of(Request { formatter, arguments, .. }: &Request) -> Result<String, String> {
    match catch_unwind(|| formatter(arguments)) {
        Ok(text) if text.len() as u64 <= MAX_REPLY => Ok(text),
        Ok(_) => Err("the host formats at most 1 MiB of text at a time for device code".into()),
        Err(panic) => {
            let text = texts::of_panic(&*panic).unwrap_or("formatting panicked");
            Err(text.char_indices().take_while(|it| it.0 < PANIC_BYTES).map(|it| it.1).collect())
        }
    }
}

impl Runtime {
    /// The payload is the arguments, and then the address of the thread's mailbox.
    pub(crate) fn queue_reply(&self, formatter: Formatter, payload: &[u8]) {
        let Some((arguments, mailbox)) = payload.split_last_chunk() else { return };
        let (arguments, mailbox) = (arguments.to_vec(), u64::from_le_bytes(*mailbox));
        let request = Request { formatter, arguments, mailbox };
        let mut requests = lock(&self.replies.requests);
        requests.waiting.push_back(request);
        self.call_reserve(&mut requests);
        if requests.idle > 0 {
            self.replies.arrived.notify_one();
        } else if requests.servers == 0 && !requests.has_reserve {
            // There was no host thread to be had.
            requests.waiting.drain(..).for_each(|request| self.reply(&request));
        }
    }

    fn call_reserve(&self, requests: &mut Requests) {
        if requests.waiting.len() > requests.idle && !requests.has_reserve {
            let runtime = Self::started().find(|it| std::ptr::eq(*it, self));
            let builder = thread::Builder::new().name("hipthreads replies".into());
            requests.has_reserve = builder.spawn(move || runtime.map(Self::stand_by)).is_ok();
        }
    }

    /// Serves the requests if nobody else does. It ends once another host thread is idle.
    fn stand_by(&self) {
        let mut requests = lock(&self.replies.requests);
        while requests.servers > 0 {
            let taken = requests.taken;
            drop(requests);
            thread::sleep(STUCK);
            requests = lock(&self.replies.requests);
            if requests.waiting.is_empty() {
                requests.has_reserve = false;
                return;
            }
            if requests.taken == taken && requests.servers < MOST_SERVERS {
                break;
            }
        }
        requests.has_reserve = false;
        requests.servers += 1;
        while !requests.waiting.is_empty() || requests.idle == 0 {
            if let Some(request) = requests.waiting.pop_front() {
                requests.taken += 1;
                self.call_reserve(&mut requests);
                drop(requests);
                self.reply(&request);
                requests = lock(&self.replies.requests);
            } else {
                requests.idle += 1;
                requests =
                    self.replies.arrived.wait(requests).unwrap_or_else(PoisonError::into_inner);
                requests.idle -= 1;
            }
        }
        requests.servers -= 1;
    }

    fn reply(&self, request: &Request) {
        let mut command = Command { head: REPLY.into(), ..Command::default() };
        // Without a block, the thread fails for want of memory.
        let block = self.write_reply(&text_of(request)).unwrap_or(0);
        command.payload[..2].copy_from_slice(&[request.mailbox, block]);
        self.send_now(&command);
    }

    /// Returns the device address of a block that holds it.
    fn write_reply(&self, reply: &Result<String, String>) -> Result<u64> {
        let (Ok(text) | Err(text)) = reply;
        let (mut unread, mut slots) = (lock(&self.replies.unread), lock(&self.slots));
        // Two looks for each block taken keep the queue turning over faster than it grows.
        for _ in 0..2 {
            match unread.pop_front() {
                Some(read) if word(&read, REPLY_RECEIPT).load(Acquire) != 0 => {
                    slots.give_block(read)
                }
                other => unread.extend(other),
            }
        }
        let bytes = REPLY_TEXT as usize + text.len().next_multiple_of(REPLY_STRIDE);
        let block = slots.take_block(self.device, bytes)?;
        let flag = if reply.is_err() { REPLY_PANICS } else { 0 };
        word(&block, 0).store(text.len() as u64 | flag, Relaxed);
        word(&block, REPLY_RECEIPT).store(0, Relaxed);
        // SAFETY: the block has room for it, and no thread knows of the block yet.
        unsafe { block.host.add(REPLY_TEXT as usize).copy_from(text.as_ptr(), text.len()) };
        let address = block.address;
        unread.push_back(block);
        Ok(address)
    }
}
