//! Messages by which the kernel says which of many things the host should look at.

use std::collections::HashMap;
use std::sync::Mutex;

use hipthreads_abi::records::commands::{HEAD_COUNT_SHIFT, NOTICE, NOTIFY, NOTIFY_TICKET};
use hipthreads_abi::records::messages::ASKED_NOTICE;

use crate::ring::Command;
use crate::{Runtime, lock};

/// What the kernel can be asked to send a notice of.
#[derive(Clone, Copy)]
pub enum Occasion {
    /// The node with this name has completed.
    Completed(u64),
    /// A thread has drawn a ticket of a channel across the bus, or has closed it.
    Drawn {
        /// The address of the channel's tickets, which must stay until the command has been executed.
        tickets: u64,
        /// The one that is waited for.
        ticket: u64,
    },
}

impl Occasion {
    /// The value of its notice.
    pub(crate) fn name(self) -> u64 {
        let (Self::Completed(name) | Self::Drawn { tickets: name, .. }) = self;
        name
    }
}

type Handler = Box<dyn Fn(u64, u64) + Send>;

#[derive(Default)]
pub(crate) struct Notices(Mutex<Handlers>);

#[derive(Default)]
struct Handlers {
    by_key: HashMap<u64, Handler>,
    made: u64,
}

/// Until it is dropped, the notices that have its key go to its handler.
pub struct Subscription {
    runtime: &'static Runtime,
    key: u64,
}

impl Subscription {
    /// What the device addresses its notices with. No other subscription ever has it.
    pub fn key(&self) -> u64 {
        self.key
    }
}

impl Drop for Subscription {
    fn drop(&mut self) {
        lock(&self.runtime.notices.0).by_key.remove(&self.key);
    }
}

impl Runtime {
    /// The handler gets a notice's key and its value. It holds up all messages, so it must not wait.
    pub fn subscribe(&'static self, handler: impl Fn(u64, u64) + Send + 'static) -> Subscription {
        let mut handlers = lock(&self.notices.0);
        handlers.made += 1;
        let key = ASKED_NOTICE + handlers.made;
        handlers.by_key.insert(key, Box::new(handler));
        Subscription { runtime: self, key }
    }

    /// The monitor calls it, and that must never wait for the ring. So it is false if the ring is busy or full.
    pub(crate) fn try_ask_for_notice(&self, occasion: Occasion) -> bool {
        let mut command = Command::default();
        command.payload[0] = occasion.name();
        match occasion {
            Occasion::Completed(node) => {
                command.head = u64::from(NOTIFY) | 1 << HEAD_COUNT_SHIFT;
                (command.amount, command.after) = (NOTICE.into(), node);
            }
            Occasion::Drawn { ticket, .. } => {
                (command.head, command.payload[1]) = (NOTIFY_TICKET.into(), ticket)
            }
        }
        self.submissions.try_lock().is_ok_and(|mut it| it.ring.push(self.page, &command))
    }

    pub(crate) fn deliver_notice(&self, key: u64, value: u64) {
        if key == ASKED_NOTICE {
            self.watch_again(value);
        } else if let Some(handler) = lock(&self.notices.0).by_key.get(&key) {
            handler(key, value);
        }
    }
}
