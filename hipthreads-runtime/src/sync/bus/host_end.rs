//! What both kinds of channel have on the host.

use std::future::poll_fn;
use std::sync::atomic::Ordering::{Acquire, Relaxed, SeqCst};
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::task::Poll;
use std::time::Instant;

use hipthreads_abi::error::{Error, ErrorKind, Result};
use hipthreads_core::bridge::{self, Capture, layout_of};
use hipthreads_driver::{Memory, Pinned};
use hipthreads_scheduler::{Condition, Occasion, Runtime, Wakers, copying};

use super::device_end::{DOORBELL_OFFSET, End, State, TICKETS_OFFSET};
use super::{COUNT, WANTS_RING};

const MOST_VALUES: usize = 1 << 28;
const MOST_BYTES: usize = 64 << 10;

pub(super) struct HostEnd {
    pub runtime: &'static Runtime,
    pub end: End,
    page: Pinned,
    state: Arc<Memory>,
    /// Whether a command that nobody waits for may have named `state`.
    is_named: AtomicBool,
    turn: Mutex<Turn>,
    /// Whether the host's next operation need not wait, unless the runtime has failed.
    is_ready: fn(&Self) -> bool,
    /// The ticket that a thread must draw before that is so.
    awaited: fn(&Self) -> u64,
    wakers: Wakers,
}

// SAFETY: `end` holds only device addresses, and the page is reached through atomics.
unsafe impl Send for HostEnd {}
// SAFETY: as above.
unsafe impl Sync for HostEnd {}

/// What the host thread whose turn it is has to itself.
pub(super) struct Turn {
    /// Room for one value in the device's layout, in whole words.
    pub bytes: Vec<u8>,
}

impl Condition for HostEnd {
    fn holds(&self) -> bool {
        self.runtime.failure().is_some() || (self.is_ready)(self)
    }

    fn wakers(&self) -> &Wakers {
        &self.wakers
    }

    fn occasion(&self) -> Option<Occasion> {
        self.is_named.store(true, Relaxed);
        let is_open = self.runtime.failure().is_none();
        is_open.then(|| Occasion::Drawn { tickets: self.tickets(), ticket: (self.awaited)(self) })
    }
}

impl Drop for HostEnd {
    fn drop(&mut self) {
        if *self.is_named.get_mut() && self.runtime.failure().is_none() {
            self.runtime.keep_until_executed(Arc::clone(&self.state));
        }
    }
}

impl HostEnd {
    pub fn new<T: Capture>(
        capacity: usize,
        has_receipts: bool,
        is_ready: fn(&Self) -> bool,
        awaited: fn(&Self) -> u64,
    ) -> Result<Arc<Self>> {
        let invalid = |text: String| Err(Error::new(ErrorKind::InvalidArgument, text));
        let size = layout_of::<T>().size;
        if !(1..=MOST_VALUES).contains(&capacity) {
            return invalid(format!(
                "a channel's capacity is from 1 to {MOST_VALUES}, not {capacity}"
            ));
        }
        if size > MOST_BYTES {
            return invalid(format!(
                "a value in a channel takes at most {MOST_BYTES} bytes, not {size}"
            ));
        }
        let runtime = Runtime::current()?;
        let (device, words) = (runtime.device(), size.div_ceil(4).max(1));
        let zeros = [0; layout_of::<State>().size];
        let state = device.allocate_coherent(zeros.len())?;
        // SAFETY: the memory was just allocated, with this size.
        copying(device, false, || unsafe { device.write(state.address(), &zeros) })?;

        let slots = capacity.next_power_of_two();
        let page = device.allocate_pinned(
            super::SLOTS as usize + 8 * slots * (words + usize::from(has_receipts)),
        )?;
        let end = End {
            state: state.address() as *const State,
            page: page.address(),
            capacity: capacity as u32,
            order: slots.ilog2() as u16,
            words: words as u16,
        };
        let turn = Mutex::new(Turn { bytes: vec![0; 4 * words] });
        Ok(Arc::new(Self {
            runtime,
            end,
            page,
            state: Arc::new(state),
            is_named: AtomicBool::new(false),
            turn,
            is_ready,
            awaited,
            wakers: Wakers::default(),
        }))
    }

    /// `None` once the runtime has failed. A forked child may then lack the page.
    #[inline]
    pub fn turn(&self) -> Option<MutexGuard<'_, Turn>> {
        self.runtime
            .failure()
            .is_none()
            .then(|| self.turn.lock().unwrap_or_else(PoisonError::into_inner))
    }

    #[inline]
    fn words(&self, offset: u64, count: usize) -> &[AtomicU64] {
        assert!(offset as usize + 8 * count <= self.page.len());
        // SAFETY: they are within the page, and every offset in it is a multiple of 8.
        unsafe { std::slice::from_raw_parts(self.page.host().add(offset as usize).cast(), count) }
    }

    #[inline]
    pub fn word(&self, offset: u64) -> &AtomicU64 {
        &self.words(offset, 1)[0]
    }

    #[inline]
    pub fn slot(&self, ticket: u64) -> &[AtomicU64] {
        self.words(self.end.slot(ticket), self.end.words.into())
    }

    #[inline]
    pub fn count(&self) -> u64 {
        self.word(COUNT).load(Acquire)
    }

    /// Whether every word of a ticket's slot has arrived.
    #[inline]
    pub fn is_whole(&self, ticket: u64) -> bool {
        let lap = self.end.lap(ticket);
        self.slot(ticket).iter().all(|word| (word.load(Acquire) >> 32) as u32 == lap)
    }

    /// # Safety
    /// The ticket's slot holds a `T`, which nothing else takes.
    #[inline]
    pub unsafe fn take<T: Capture>(&self, turn: &mut Turn, ticket: u64) -> T {
        for (word, bytes) in self.slot(ticket).iter().zip(turn.bytes.chunks_exact_mut(4)) {
            bytes.copy_from_slice(&(word.load(Relaxed) as u32).to_le_bytes());
        }
        // SAFETY: the caller's promise.
        unsafe { bridge::decode(&turn.bytes) }
    }

    /// The device address of the count of tickets.
    pub fn tickets(&self) -> u64 {
        self.state.address() + TICKETS_OFFSET
    }

    /// Changes the count, and wakes a thread if one has asked for that.
    #[inline]
    pub fn set_count(&self, _: &mut Turn, count: u64) {
        self.word(COUNT).store(count, SeqCst);
        if self.word(WANTS_RING).load(SeqCst) != 0 {
            self.word(WANTS_RING).store(0, Relaxed);
            self.is_named.store(true, Relaxed);
            // SAFETY: that is the doorbell, and `drop` keeps it for as long as is needed.
            unsafe { self.runtime.ring(self.state.address() + DOORBELL_OFFSET) };
        }
    }

    /// Follows a close by the host, of which the kernel sends no notice.
    pub fn wake_waiters(&self) {
        if self.runtime.failure().is_none() {
            self.runtime.watch_again(self.tickets());
            self.runtime.wake_monitor();
        }
    }

    /// False if the deadline passes before another try is worth while.
    pub fn wait(self: &Arc<Self>, deadline: Option<Instant>) -> bool {
        self.runtime.block_until(self, deadline) && deadline.is_none_or(|end| Instant::now() < end)
    }

    /// Ends when another try is worth while.
    pub fn readiness(self: &Arc<Self>) -> impl Future<Output = ()> {
        poll_fn(|context| {
            if self.holds() {
                return Poll::Ready(());
            }
            self.runtime.wake_when(self, context.waker());
            Poll::Pending
        })
    }
}
