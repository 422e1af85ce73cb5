//! A channel from device threads to the host.

use std::marker::PhantomData;
use std::sync::Arc;
use std::sync::atomic::Ordering::{Acquire, Release};
use std::sync::mpsc::{RecvError, RecvTimeoutError, SendError, TryRecvError, TrySendError};
use std::time::{Duration, Instant};
use std::{fmt, mem};

use hipthreads_abi::records::commands::TICKETS_WATCHED;
use hipthreads_core::bridge::Capture;
use hipthreads_macros::library;
use hipthreads_scheduler::Access;

use super::device_end::{End, tell_host};
use super::host_end::HostEnd;
use super::{CLOSED, COUNT, TOTAL, view};
use crate::sync::raw::Limit;

/// A bounded queue that running device threads send to, and that host threads receive from.
///
/// Each thread's values are received in the order in which it sent them. Either side may close it. Sending
/// then fails, and receiving fails once the queue is empty. The errors are those of `std::sync::mpsc`, whose
/// `Disconnected` means that it is closed or that the device has failed.
///
/// [`ToDevice`](super::ToDevice) has an example.
pub struct ToHost<T: Capture> {
    host: Arc<HostEnd>,
    values: PhantomData<fn(T) -> T>,
}

/// The device's end of a [`ToHost`], for any number of threads. Its methods panic on the host.
#[library(no_capture)]
pub struct Outbox<'a, T> {
    end: End,
    channel: PhantomData<(&'a (), *mut T)>,
}

view!(Outbox, ToHost);

/// The ticket that the host receives next. Its count is ahead of that by the capacity.
#[inline]
fn next_ticket(host: &HostEnd) -> u64 {
    (host.count() & !CLOSED) - u64::from(host.end.capacity)
}

/// Whether no value will ever come with this ticket.
fn is_past_end(host: &HostEnd, ticket: u64) -> bool {
    (1..=ticket + 1).contains(&host.word(TOTAL).load(Acquire))
}

impl<T: Capture> ToHost<T> {
    /// An open and empty channel from the current device, for 1 to 2²⁸ values of at most 64 KiB.
    pub fn new(capacity: usize) -> crate::Result<Self> {
        let is_ready = |host: &HostEnd| {
            let ticket = next_ticket(host);
            host.is_whole(ticket) || is_past_end(host, ticket)
        };
        let host = HostEnd::new::<T>(capacity, false, is_ready, next_ticket)?;
        host.word(COUNT).store(capacity as u64, Release);
        Ok(Self { host, values: PhantomData })
    }

    /// The end for device threads.
    pub fn outbox(&self) -> Outbox<'_, T> {
        Outbox { end: self.host.end, channel: PhantomData }
    }

    /// Takes the oldest value if there is one.
    pub fn try_recv(&self) -> Result<T, TryRecvError> {
        let host = &*self.host;
        let mut turn = host.turn().ok_or(TryRecvError::Disconnected)?;
        let ticket = next_ticket(host);
        if !host.is_whole(ticket) {
            return Err(if is_past_end(host, ticket) {
                TryRecvError::Disconnected
            } else {
                TryRecvError::Empty
            });
        }
        // SAFETY: a thread has moved a `T` there, and the count then passes it.
        let value = unsafe { host.take(&mut turn, ticket) };
        host.set_count(&mut turn, host.count() + 1);
        Ok(value)
    }

    fn recv_until(&self, deadline: impl FnOnce() -> Option<Instant>) -> Result<T, TryRecvError> {
        let deadline = std::cell::LazyCell::new(deadline);
        loop {
            match self.try_recv() {
                Err(TryRecvError::Empty) if self.host.wait(*deadline) => {}
                outcome => return outcome,
            }
        }
    }

    /// Waits for the oldest value. Fails if the channel is closed and empty.
    pub fn recv(&self) -> Result<T, RecvError> {
        self.recv_until(|| None).map_err(|_| RecvError)
    }

    /// Waits for the oldest value, for at most `timeout`.
    pub fn recv_timeout(&self, timeout: Duration) -> Result<T, RecvTimeoutError> {
        self.recv_until(|| Instant::now().checked_add(timeout)).map_err(|error| match error {
            TryRecvError::Empty => RecvTimeoutError::Timeout,
            TryRecvError::Disconnected => RecvTimeoutError::Disconnected,
        })
    }

    /// As [`recv`](Self::recv), under any executor. Dropping the future loses no value.
    pub async fn recv_async(&self) -> Result<T, RecvError> {
        loop {
            match self.try_recv() {
                Err(TryRecvError::Empty) => {}
                outcome => return outcome.map_err(|_| RecvError),
            }
            self.host.readiness().await;
        }
    }

    /// Closes the channel and wakes all that wait. Returns false if it was closed already.
    ///
    /// It waits for the device, so every send has then either failed or can be received.
    pub fn close(&self) -> bool {
        let host = &*self.host;
        // SAFETY: that is an atomic of the runtime's device, which `host` keeps.
        let sent = unsafe {
            host.runtime.access(host.tickets(), size_of::<u64>(), Access::SetBits(CLOSED))
        };
        let (Ok(sent @ ..CLOSED), Some(mut turn)) = (sent, host.turn()) else { return false };
        host.word(TOTAL).store((sent & !TICKETS_WATCHED) + 1, Release);
        host.set_count(&mut turn, host.count() | CLOSED);
        host.wake_waiters();
        true
    }
}

/// Drops the values that have not been received.
impl<T: Capture> Drop for ToHost<T> {
    fn drop(&mut self) {
        while mem::needs_drop::<T>() && self.try_recv().is_ok() {}
        if self.host.turn().is_some() {
            // The monitor lets go of it, if a future that was dropped left it there.
            self.host.word(TOTAL).store(1, Release);
            self.host.wake_waiters();
        }
    }
}

impl<T: Capture> Outbox<'_, T> {
    /// Waits for room, and queues the value. Gives it back if the channel is closed.
    #[track_caller]
    pub fn send(&self, _value: T) -> Result<(), SendError<T>> {
        on_host()
    }

    /// Queues the value if that needs no wait for room.
    #[track_caller]
    pub fn try_send(&self, _value: T) -> Result<(), TrySendError<T>> {
        on_host()
    }

    /// Waits for room for at most `timeout`, after which the error is `Full`.
    #[track_caller]
    pub fn send_timeout(&self, _value: T, _timeout: Duration) -> Result<(), TrySendError<T>> {
        on_host()
    }

    /// Waits for room or for a stop request, at which the error is `Full`.
    #[track_caller]
    pub fn send_unless_stopped(&self, _value: T) -> Result<(), TrySendError<T>> {
        on_host()
    }

    /// Closes the channel and wakes all that wait. Returns false if it was closed already.
    #[track_caller]
    pub fn close(&self) -> bool {
        on_host()
    }
}

#[library]
impl<T: Capture> Outbox<'_, T> {
    pub fn send(&self, value: T) -> Result<(), SendError<T>> {
        match self.put_if(self.end.take_room(None), value) {
            Ok(()) => Ok(()),
            Err(TrySendError::Full(value) | TrySendError::Disconnected(value)) => {
                Err(SendError(value))
            }
        }
    }

    pub fn try_send(&self, value: T) -> Result<(), TrySendError<T>> {
        self.put_if(self.end.try_take(), value)
    }

    pub fn send_timeout(&self, value: T, timeout: Duration) -> Result<(), TrySendError<T>> {
        self.put_if(self.end.take_room(Some(Limit::after(timeout))), value)
    }

    pub fn send_unless_stopped(&self, value: T) -> Result<(), TrySendError<T>> {
        self.put_if(self.end.take_room(Some(Limit::STOP)), value)
    }

    pub fn close(&self) -> bool {
        let sent = self.end.stop_drawing();
        if sent & CLOSED == 0 {
            tell_host(self.end.page + TOTAL, sent + 1);
            self.end.import(CLOSED, false);
        }
        sent & CLOSED == 0
    }

    fn put_if(&self, has_permit: bool, value: T) -> Result<(), TrySendError<T>> {
        if !has_permit {
            return Err(TrySendError::Full(value));
        }
        let ticket = self.end.draw();
        if ticket & CLOSED != 0 {
            self.end.give_back();
            return Err(TrySendError::Disconnected(value));
        }
        self.end.write(ticket, value);
        Ok(())
    }
}
