//! Signals, queues and senders, on whichever backend is selected.

#[path = "../support/alone.rs"]
mod alone;
mod bodies;
mod chains;
mod graphs;
mod memory;
mod queues;
mod senders;
mod signals;
mod starting;
mod transfers;
#[path = "../support/watchdog.rs"]
mod watchdog;

use std::pin::pin;
use std::sync::Arc;
use std::task::{Context, Poll, Wake, Waker};
use std::thread;
use std::time::Duration;

fn watchdog() -> watchdog::Watchdog {
    let watchdog = watchdog::watchdog();
    bodies::compile_functions();
    watchdog
}

/// Gives work that wrongly started the time to show it.
fn linger() {
    thread::sleep(Duration::from_millis(20));
}

fn block_on<F: IntoFuture>(future: F) -> F::Output {
    struct Unpark(thread::Thread);
    impl Wake for Unpark {
        fn wake(self: Arc<Self>) {
            self.0.unpark();
        }
    }
    let waker = Waker::from(Arc::new(Unpark(thread::current())));
    let mut future = pin!(future.into_future());
    loop {
        match future.as_mut().poll(&mut Context::from_waker(&waker)) {
            Poll::Ready(output) => return output,
            Poll::Pending => thread::park(),
        }
    }
}

#[track_caller]
fn assert_fails_with<T: std::fmt::Debug>(outcome: hipthreads::Result<T>, text: &str) {
    let error = outcome.unwrap_err().to_string();
    assert!(error.contains(text), "{error:?} lacks {text:?}");
}
