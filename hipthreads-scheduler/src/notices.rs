//! Messages by which the kernel says which of many things the host should look at.

use std::collections::HashMap;
use std::sync::Mutex;

use hipthreads_abi::records::messages::NODE_NOTICE;

use crate::{Runtime, lock};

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
        let key = NODE_NOTICE + handlers.made;
        handlers.by_key.insert(key, Box::new(handler));
        Subscription { runtime: self, key }
    }

    pub(crate) fn deliver_notice(&self, key: u64, value: u64) {
        if key == NODE_NOTICE {
            self.watch_again(value);
        } else if let Some(handler) = lock(&self.notices.0).by_key.get(&key) {
            handler(key, value);
        }
    }
}
