//! The device's side: workers that fail now and then, and the supervisors that replace them.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use hipthreads::sync::{Inbox, Mutex, Outbox, RecvTimeoutError, TrySendError};
use hipthreads::{ErrorKind, prelude::*};
use hipthreads_examples::random::Random;
use hipthreads_examples::service::collatz_steps;

/// Short enough to run out often.
pub const PATIENCE: Duration = Duration::from_micros(100);

#[derive(Clone, Copy, DeviceType)]
pub struct Request {
    pub client: u32,
    pub number: u32,
}

#[derive(Clone, Copy, DeviceType)]
pub struct Reply {
    pub worker: u32,
    pub number: u32,
    /// None if the worker panicked.
    pub steps: Option<u32>,
}

/// What the device knows of one client, and the client cannot see.
#[derive(Default, DeviceType)]
pub struct Ledger {
    /// Replies that came after the client had closed its channel, and the sum of their fingerprints.
    pub refused: AtomicU64,
    pub fingerprints: AtomicU64,
    pub timeouts: AtomicU64,
    pub detached_panics: AtomicU64,
}

#[derive(Clone, Copy, DeviceType)]
pub struct Service<'a> {
    pub requests: Inbox<'a, Request>,
    pub replies: Slice<'a, Outbox<'a, Reply>>,
    pub ledgers: Slice<'a, Ledger>,
}

#[device]
pub fn fingerprint(number: u32) -> u64 {
    Random::new(number).bits() as u64
}

#[device]
pub fn is_fatal(number: u32) -> bool {
    number % 256 == 100
}

#[device_thread]
pub fn fail() {
    panic!("the soak panics on purpose");
}

/// Tries each way of sending. The last waits for as long as it takes.
#[device]
fn deliver(service: Service, client: u32, reply: Reply) {
    let (outbox, ledger) = (service.replies[client as usize], &service.ledgers[client as usize]);
    let is_sent = match outbox.send_timeout(reply, PATIENCE) {
        Ok(()) => true,
        Err(TrySendError::Disconnected(_)) => false,
        Err(TrySendError::Full(reply)) => {
            ledger.timeouts.fetch_add(1, Relaxed);
            outbox.send_unless_stopped(reply).is_ok() || outbox.send(reply).is_ok()
        }
    };
    if !is_sent {
        ledger.refused.fetch_add(1, Relaxed);
        ledger.fingerprints.fetch_add(fingerprint(reply.number), Relaxed);
    }
}

/// None after a close or a stop request. It times out only once, so that an idle kernel can leave.
#[device]
fn next_request(service: Service) -> Option<Request> {
    if this_thread::stop_requested() {
        return None;
    }
    match service.requests.recv_timeout(PATIENCE) {
        Ok(request) => Some(request),
        Err(RecvTimeoutError::Disconnected) => None,
        Err(RecvTimeoutError::Timeout) => {
            service.ledgers[0].timeouts.fetch_add(1, Relaxed);
            service.requests.recv_unless_stopped().ok()
        }
    }
}

/// It panics with its desk locked, and the request on it.
#[device_thread]
fn work(service: Service<'_>, worker: u32, desk: Ref<Mutex<Option<Request>>>) {
    let mut desk = desk.lock();
    while let Some(request) = next_request(service) {
        let Request { client, number } = request;
        if is_fatal(number) {
            *desk = Some(request);
            panic!("request {number} is fatal");
        }
        if number % 65_536 == 200 {
            service.ledgers[client as usize].detached_panics.fetch_add(1, Relaxed);
            drop(spawn(fail::task()));
        }
        deliver(service, client, Reply { worker, number, steps: Some(collatz_steps(number)) });
    }
}

/// Replaces a worker that panics, and tells the client whose request it had.
#[device_thread]
pub fn supervise(service: Service<'_>, first_worker: u32) {
    let worker = first_worker + this_thread::index() as u32;
    let desk = DeviceBox::new(Mutex::new(None)).unwrap();
    while let Err(error) = work::task(service, worker, desk.share()).run() {
        let left = desk.share().lock().take();
        match left {
            Some(Request { client, number }) if error.kind() == ErrorKind::Panic => {
                deliver(service, client, Reply { worker, number, steps: None });
            }
            _ => panic!("a worker failed by itself: {error}"),
        }
    }
}
