//! A channel from the host to device threads.

use std::marker::PhantomData;
use std::sync::Arc;
use std::sync::atomic::Ordering::{Acquire, Release};
use std::sync::mpsc::{RecvError, RecvTimeoutError, SendError, TryRecvError, TrySendError};
use std::time::{Duration, Instant};
use std::{fmt, mem};

use hipthreads_core::bridge::Capture;
use hipthreads_core::library::builtin;
use hipthreads_macros::library;

use super::device_end::{End, NO_TICKET, Until, give_receipt, peek_count, poll_count, tell_host};
use super::host_end::HostEnd;
use super::{CLOSED, COUNT, view};
use crate::device::encode_for;
use crate::sync::raw::Limit;

/// A bounded queue that host threads send to, and that running device threads receive from.
///
/// Values are received in the order in which they were sent. After [`close`](Self::close), sending fails,
/// and receiving fails once the queue is empty. The errors are those of `std::sync::mpsc`, whose
/// `Disconnected` means that it is closed or that the device has failed.
///
/// ```
/// use hipthreads::prelude::*;
/// use hipthreads::sync::{Inbox, Outbox, ToDevice, ToHost};
///
/// #[device_thread]
/// fn square(requests: Inbox<'_, u32>, replies: Outbox<'_, u32>) {
///     while let Ok(n) = requests.recv() {
///         replies.send(n * n).unwrap();
///     }
/// }
///
/// let (requests, replies) = (ToDevice::new(16)?, ToHost::new(16)?);
/// scope(|s| {
///     s.spawn(square::task(requests.inbox(), replies.outbox()).bulk(8));
///     requests.send(7).unwrap();
///     assert_eq!(replies.recv(), Ok(49));
///     requests.close();
/// })?;
/// # Ok::<(), hipthreads::Error>(())
/// ```
pub struct ToDevice<T: Capture> {
    host: Arc<HostEnd>,
    values: PhantomData<fn(T) -> T>,
}

/// The device's end of a [`ToDevice`], for any number of threads. Its methods panic on the host.
#[library(no_capture)]
pub struct Inbox<'a, T> {
    end: End,
    channel: PhantomData<(&'a (), *mut T)>,
}

view!(Inbox, ToDevice);

/// Whether a thread has received a ticket's value.
fn is_received(host: &HostEnd, ticket: u64) -> bool {
    host.word(host.end.receipt(ticket)).load(Acquire) == host.end.lap(ticket).into()
}

/// Whether the next ticket is within the capacity, and its slot has been given back.
#[inline]
fn has_room(host: &HostEnd, ticket: u64) -> bool {
    ticket.checked_sub(host.end.capacity.into()).is_none_or(|oldest| is_received(host, oldest))
}

impl<T: Capture> ToDevice<T> {
    /// An open and empty channel to the current device, for 1 to 2²⁸ values of at most 64 KiB.
    pub fn new(capacity: usize) -> crate::Result<Self> {
        let is_ready = |host: &HostEnd| {
            let count = host.count();
            count & CLOSED != 0 || has_room(host, count)
        };
        let awaited = |host: &HostEnd| host.count().wrapping_sub(host.end.capacity.into());
        Ok(Self {
            host: HostEnd::new::<T>(capacity, true, is_ready, awaited)?,
            values: PhantomData,
        })
    }

    /// The end for device threads.
    pub fn inbox(&self) -> Inbox<'_, T> {
        Inbox { end: self.host.end, channel: PhantomData }
    }

    /// Queues the value if that needs no wait for room.
    ///
    /// # Panics
    /// Like all that send, if the value holds a view of another device's memory.
    pub fn try_send(&self, value: T) -> Result<(), TrySendError<T>> {
        let host = &*self.host;
        let Some((ticket, mut turn)) =
            host.turn().map(|turn| (host.count(), turn)).filter(|it| it.0 & CLOSED == 0)
        else {
            return Err(TrySendError::Disconnected(value));
        };
        if !has_room(host, ticket) {
            return Err(TrySendError::Full(value));
        }
        if let Err(error) = encode_for(host.runtime.device(), &value, &mut turn.bytes) {
            drop(turn);
            panic!("{error}");
        }
        mem::forget(value);
        let lap = u64::from(host.end.lap(ticket)) << 32;
        for (word, bytes) in host.slot(ticket).iter().zip(turn.bytes.as_chunks().0) {
            word.store(lap | u64::from(u32::from_le_bytes(*bytes)), Release);
        }
        host.set_count(&mut turn, ticket + 1);
        Ok(())
    }

    fn send_until(
        &self,
        mut value: T,
        deadline: impl FnOnce() -> Option<Instant>,
    ) -> Result<(), TrySendError<T>> {
        let deadline = std::cell::LazyCell::new(deadline);
        loop {
            match self.try_send(value) {
                Err(TrySendError::Full(back)) if self.host.wait(*deadline) => value = back,
                outcome => return outcome,
            }
        }
    }

    /// Waits for room, and queues the value. Gives it back if the channel is closed.
    pub fn send(&self, value: T) -> Result<(), SendError<T>> {
        self.send_until(value, || None).map_err(
            |(TrySendError::Full(value) | TrySendError::Disconnected(value))| SendError(value),
        )
    }

    /// Waits for room for at most `timeout`, after which the error is `Full`.
    pub fn send_timeout(&self, value: T, timeout: Duration) -> Result<(), TrySendError<T>> {
        self.send_until(value, || Instant::now().checked_add(timeout))
    }

    /// As [`send`](Self::send), under any executor. If the future is dropped unfinished, so is the value.
    pub async fn send_async(&self, mut value: T) -> Result<(), SendError<T>> {
        loop {
            value = match self.try_send(value) {
                Ok(()) => return Ok(()),
                Err(TrySendError::Disconnected(value)) => return Err(SendError(value)),
                Err(TrySendError::Full(value)) => value,
            };
            self.host.readiness().await;
        }
    }

    /// Closes the channel and wakes all that wait. Returns false if it was closed already.
    pub fn close(&self) -> bool {
        let Some(mut turn) = self.host.turn() else { return false };
        let count = self.host.count();
        self.host.set_count(&mut turn, count | CLOSED);
        self.host.wake_waiters();
        count & CLOSED == 0
    }
}

/// Drops the values that no thread has received.
impl<T: Capture> Drop for ToDevice<T> {
    fn drop(&mut self) {
        let host = &self.host;
        self.close();
        if let Some(mut turn) = host.turn().filter(|_| mem::needs_drop::<T>()) {
            let sent = host.count() & !CLOSED;
            for ticket in sent.saturating_sub(host.end.capacity.into())..sent {
                if !is_received(host, ticket) {
                    // SAFETY: no thread has taken it, and with no inbox left none will.
                    drop(unsafe { host.take::<T>(&mut turn, ticket) });
                }
            }
        }
    }
}

impl<T: Capture> Inbox<'_, T> {
    /// Waits for the oldest value. Fails if the channel is closed and empty.
    #[track_caller]
    pub fn recv(&self) -> Result<T, RecvError> {
        on_host()
    }

    /// Takes the oldest value if there is one.
    #[track_caller]
    pub fn try_recv(&self) -> Result<T, TryRecvError> {
        on_host()
    }

    /// Waits for the oldest value, for at most `timeout`.
    #[track_caller]
    pub fn recv_timeout(&self, _timeout: Duration) -> Result<T, RecvTimeoutError> {
        on_host()
    }

    /// Waits for the oldest value or for a stop request, at which the error is `Empty`.
    #[track_caller]
    pub fn recv_unless_stopped(&self) -> Result<T, TryRecvError> {
        on_host()
    }
}

#[library]
impl<T: Capture> Inbox<'_, T> {
    pub fn recv(&self) -> Result<T, RecvError> {
        self.recv_within(None).map_err(|_| RecvError)
    }

    pub fn try_recv(&self) -> Result<T, TryRecvError> {
        if !self.end.try_take() {
            return Err(TryRecvError::Empty);
        }
        self.receive(self.end.draw(), None)
    }

    pub fn recv_timeout(&self, timeout: Duration) -> Result<T, RecvTimeoutError> {
        self.recv_within(Some(Limit::after(timeout))).map_err(|error| match error {
            TryRecvError::Empty => RecvTimeoutError::Timeout,
            TryRecvError::Disconnected => RecvTimeoutError::Disconnected,
        })
    }

    pub fn recv_unless_stopped(&self) -> Result<T, TryRecvError> {
        self.recv_within(Some(Limit::STOP))
    }

    fn recv_within(&self, limit: Until) -> Result<T, TryRecvError> {
        // A small value is read along with the count, which saves a trip across the bus.
        let (end, mut guess, mut early) = (self.end, NO_TICKET, None);
        let has_permit = end.take(limit, false, |ticket| {
            let count = peek_count(end.page + COUNT);
            if !builtin::needs_drop::<T>() && builtin::size_of::<T>() <= 32 {
                (guess, early) = (ticket, end.read::<T>(ticket));
            }
            // The host counts a value right after it has written it.
            if early.is_some() && ticket < CLOSED { count.max(ticket + 1) } else { count }
        });
        if !has_permit {
            return Err(TryRecvError::Empty);
        }
        let ticket = end.draw();
        self.receive(ticket, if ticket == guess { early } else { None })
    }

    fn receive(&self, ticket: u64, early: Option<T>) -> Result<T, TryRecvError> {
        let (end, mut found) = (self.end, early);
        loop {
            if let Some(value) = found.or_else(|| end.read(ticket)) {
                // If the host missed the receipt of a value with a destructor, it would drop that too.
                match builtin::needs_drop::<T>() {
                    true => tell_host(end.page + end.receipt(ticket), end.lap(ticket) as u64),
                    false => give_receipt(end.page + end.receipt(ticket), end.lap(ticket)),
                }
                return Ok(value);
            }
            let count = poll_count(end.page + COUNT);
            if count & CLOSED != 0 && ticket >= count & !CLOSED {
                end.give_back();
                return Err(TryRecvError::Disconnected);
            }
            found = None;
        }
    }
}
