//! A bounded queue for many senders and many receivers.
//!
//! Threads wait on two semaphores, which count free slots and values. With a permit, a thread draws
//! a ticket for a slot, whose last user is then done or about to be. Closing floods both semaphores,
//! so that everyone draws a ticket and learns from it that the channel is closed.

use std::fmt::{self, Debug, Formatter};
use std::sync::atomic::Ordering::{AcqRel, Acquire, Relaxed, Release};
use std::sync::mpsc::{RecvError, RecvTimeoutError, SendError, TryRecvError, TrySendError};
use std::time::Duration;

use hipthreads_macros::library;

use super::platform::{AtomicU32, AtomicU64, Guarded, Spin, yield_now};
use super::raw::{Forever, Limit, Permits};

/// A bit of the senders' tickets.
const CLOSED: u64 = 1 << 63;

#[library]
struct Slot<T> {
    /// How many times it has been filled or emptied. It wraps.
    turn: AtomicU32,
    value: Guarded<Option<T>>,
}

#[library(both)]
impl<T> Slot<T> {
    /// Exchanges the value, at the given turn.
    fn replace(&self, turn: u32, value: Option<T>) -> Option<T> {
        let mut spin = Spin::new();
        loop {
            let now = self.turn.load(Acquire);
            if now == turn {
                break;
            }
            if !spin.watch(&self.turn, now) {
                yield_now();
            }
        }
        let old = core::mem::replace(self.value.exclusive(), value);
        self.turn.store(turn.wrapping_add(1), Release);
        old
    }
}

/// A first-in, first-out queue of at most `N` values, which any number of threads send to and
/// receive from. The values lie within it.
///
/// After [`close`](Self::close), sending fails, and receiving fails once the queue is empty. The
/// errors are those of `std::sync::mpsc`, whose `Disconnected` means closed.
#[library]
pub struct Channel<T, const N: usize> {
    room: Permits,
    sent: AtomicU64,
    /// They lie between the two sides' counters, which then seldom share a cache line.
    slots: [Slot<T>; N],
    values: Permits,
    received: AtomicU64,
    /// How many values were ever sent, once it is closed.
    total: AtomicU64,
}

#[library(both)]
impl<T, const N: usize> Channel<T, N> {
    /// An open and empty channel. `N` must be at least 1.
    pub fn new() -> Channel<T, N> {
        const { assert!(N > 0 && N <= Permits::MAX, "a channel's capacity is from 1 to 2^29") };
        Channel {
            room: Permits::new(N),
            values: Permits::new(0),
            sent: AtomicU64::new(0),
            received: AtomicU64::new(0),
            total: AtomicU64::new(u64::MAX),
            slots: core::array::from_fn(|_| Slot {
                turn: AtomicU32::new(0),
                value: Guarded::new(None),
            }),
        }
    }

    fn exchange(&self, ticket: u64, value: Option<T>) -> Option<T> {
        let turn = ticket / N as u64 * 2 + value.is_none() as u64;
        self.slots[ticket as usize % N].replace(turn as u32, value)
    }

    fn put_if(&self, has_permit: bool, value: T) -> Result<(), TrySendError<T>> {
        if !has_permit {
            return Err(TrySendError::Full(value));
        }
        let ticket = self.sent.fetch_add(1, Relaxed);
        if ticket & CLOSED != 0 {
            self.room.release(1);
            return Err(TrySendError::Disconnected(value));
        }
        self.exchange(ticket, Some(value));
        self.values.release(1);
        Ok(())
    }

    fn take_if(&self, has_permit: bool) -> Result<T, TryRecvError> {
        if !has_permit {
            return Err(TryRecvError::Empty);
        }
        // A ticket beyond the total follows one that a permit from `close` paid for, so with
        // `AcqRel` its thread sees the total.
        let ticket = self.received.fetch_add(1, AcqRel);
        if ticket >= self.total.load(Relaxed) {
            self.values.release(1);
            return Err(TryRecvError::Disconnected);
        }
        let value = self.exchange(ticket, None);
        self.room.release(1);
        value.ok_or(TryRecvError::Empty)
    }

    /// Waits for room, and queues the value. Gives it back if the channel is closed.
    pub fn send(&self, value: T) -> Result<(), SendError<T>> {
        match self.put_if(self.room.acquire(Forever), value) {
            Ok(()) => Ok(()),
            Err(TrySendError::Full(value) | TrySendError::Disconnected(value)) => {
                Err(SendError(value))
            }
        }
    }

    /// Queues the value if that needs no wait for room.
    pub fn try_send(&self, value: T) -> Result<(), TrySendError<T>> {
        self.put_if(self.room.try_acquire(), value)
    }

    /// Waits for room for at most `timeout`, after which the error is `Full`.
    pub fn send_timeout(&self, value: T, timeout: Duration) -> Result<(), TrySendError<T>> {
        self.put_if(self.room.acquire(Limit::after(timeout)), value)
    }

    /// Waits for room or for a stop request, at which the error is `Full`.
    pub fn send_unless_stopped(&self, value: T) -> Result<(), TrySendError<T>> {
        self.put_if(self.room.acquire(Limit::STOP), value)
    }

    /// Waits for the oldest value. Fails if the channel is closed and empty.
    pub fn recv(&self) -> Result<T, RecvError> {
        self.take_if(self.values.acquire(Forever)).map_err(|_| RecvError)
    }

    /// Takes the oldest value if there is one that no thread waits for.
    pub fn try_recv(&self) -> Result<T, TryRecvError> {
        self.take_if(self.values.try_acquire())
    }

    /// Waits for the oldest value, for at most `timeout`.
    pub fn recv_timeout(&self, timeout: Duration) -> Result<T, RecvTimeoutError> {
        self.take_if(self.values.acquire(Limit::after(timeout))).map_err(|error| match error {
            TryRecvError::Empty => RecvTimeoutError::Timeout,
            TryRecvError::Disconnected => RecvTimeoutError::Disconnected,
        })
    }

    /// Waits for the oldest value or for a stop request, at which the error is `Empty`.
    pub fn recv_unless_stopped(&self) -> Result<T, TryRecvError> {
        self.take_if(self.values.acquire(Limit::STOP))
    }

    /// Closes the channel and wakes all that wait. Returns false if it was closed already.
    pub fn close(&self) -> bool {
        let sent = self.sent.fetch_or(CLOSED, Relaxed);
        if sent & CLOSED != 0 {
            return false;
        }
        self.total.store(sent, Relaxed);
        self.room.release(Permits::MAX);
        self.values.release(Permits::MAX);
        true
    }

    /// Whether it has been closed.
    pub fn is_closed(&self) -> bool {
        self.total.load(Relaxed) != u64::MAX
    }

    /// How many values are queued just now.
    pub fn len(&self) -> usize {
        let sent = (self.sent.load(Relaxed) & !CLOSED).min(self.total.load(Relaxed));
        (sent.saturating_sub(self.received.load(Relaxed)) as usize).min(N)
    }

    /// Whether no value is queued just now.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// `N`.
    pub const fn capacity(&self) -> usize {
        N
    }
}

#[library(both)]
impl<T, const N: usize> Default for Channel<T, N> {
    fn default() -> Self {
        Channel::new()
    }
}

impl<T, const N: usize> Debug for Channel<T, N> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let mut fields = f.debug_struct("Channel");
        fields.field("len", &self.len()).field("is_closed", &self.is_closed()).finish()
    }
}
