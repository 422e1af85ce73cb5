//! How threads get a permit to use a slot.

use std::sync::atomic::Ordering::{Acquire, Relaxed, Release, SeqCst};
use std::time::Duration;

use hipthreads_core::library::builtin;
use hipthreads_macros::{intrinsic, library};

use super::{CLOSED, COUNT, SLOTS, WANTS_RING};
use crate::intrinsics::keep_apart;
use crate::sync::platform::{self, AtomicU32, AtomicU64, Spin, fence};
use crate::sync::raw::{Forever, Limit, Patience, Permits};

#[intrinsic]
pub(super) fn poll_count(count: u64) -> u64;

#[intrinsic]
pub(super) fn peek_count(count: u64) -> u64;

#[intrinsic]
fn read_slot(slot: u64, value: *mut u32, words: u32, lap: u32) -> bool;

#[intrinsic]
fn write_slot(slot: u64, value: *mut u32, words: u32, lap: u32);

#[intrinsic]
pub(super) fn give_receipt(receipt: u64, lap: u32);

#[intrinsic]
pub(super) fn tell_host(at: u64, value: u64);

/// For how many looks a thread polls the host before it sleeps. On a GPU that is about 0.5 ms.
const MOST_POLLS: u32 = 256;
/// A sender that has waited this long, and still loses its room to others, is starving.
const STARVES_AFTER: Duration = Duration::from_millis(50);
/// No ticket is ever this.
pub(super) const NO_TICKET: u64 = u64::MAX;

/// In device memory. It starts as zeros.
#[library(no_capture)]
pub(super) struct State {
    /// The host knows where these two are: the count of rings, and whether one has been asked for.
    rings: AtomicU32,
    has_asked: AtomicU32,
    /// And this.
    pub tickets: AtomicU64,
    permits: Permits,
    /// The greatest count that a thread has read, and how much of it has become permits.
    known: AtomicU64,
    granted: AtomicU64,
    /// Changes whenever the thread that polls has news, or gives up.
    polls: AtomicU32,
    is_polled: AtomicU32,
    sleepers: AtomicU32,
    /// While some of those are starving, newcomers queue behind them.
    starving: AtomicU32,
}

#[library]
impl State {
    /// Hands out permits, which stand for so much of the host's count.
    fn share(&self, permits: u64, counted: u64) {
        keep_apart();
        self.permits.release(permits as usize);
        self.granted.fetch_add(counted, Release);
        fence(SeqCst);
        if self.sleepers.load(Relaxed) != 0 {
            self.rings.fetch_add(1, Release);
            platform::wake(&self.rings, permits as u32);
        }
    }
}

pub(super) const DOORBELL_OFFSET: u64 = 0;
pub(super) const TICKETS_OFFSET: u64 = 8;

/// How long a thread waits for the host. `None` is for ever.
pub(super) type Until = Option<Limit>;

#[library]
fn is_reached(limit: Until) -> bool {
    limit.is_some_and(|limit| limit.is_reached())
}

/// A value that can be read and written in whole words.
#[library(no_capture)]
struct InWords<T> {
    value: T,
    _end: u32,
}

#[library(no_capture)]
#[derive(Clone, Copy)]
pub(super) struct End {
    pub state: *const State,
    pub page: u64,
    pub capacity: u32,
    /// The ring has `1 << order` slots, of `words` words each.
    pub order: u16,
    pub words: u16,
}

#[library(both)]
impl End {
    pub fn lap(&self, ticket: u64) -> u32 {
        ((ticket >> self.order) as u32).wrapping_add(1)
    }

    fn index(&self, ticket: u64) -> u64 {
        ticket & ((1 << self.order) - 1)
    }

    /// These two are offsets in the page.
    pub fn slot(&self, ticket: u64) -> u64 {
        SLOTS + 8 * self.index(ticket) * self.words as u64
    }

    pub fn receipt(&self, ticket: u64) -> u64 {
        SLOTS + 8 * (((self.words as u64) << self.order) + self.index(ticket))
    }
}

#[library]
impl End {
    pub fn state(&self) -> &State {
        builtin::deref(self.state)
    }

    /// A copy of a ticket's value, if that is there. Only the ticket's holder may keep it.
    pub fn read<T>(&self, ticket: u64) -> Option<T> {
        let whole: InWords<T> = builtin::uninit();
        let to = builtin::cast(builtin::address_of(&whole));
        if read_slot(self.page + self.slot(ticket), to, words_of::<T>(), self.lap(ticket)) {
            return Some(whole.value);
        }
        builtin::forget(whole);
        None
    }

    pub fn write<T>(&self, ticket: u64, value: T) {
        let whole = InWords { value, _end: 0 };
        let from = builtin::cast(builtin::address_of(&whole));
        write_slot(self.page + self.slot(ticket), from, words_of::<T>(), self.lap(ticket));
        builtin::forget(whole);
    }

    pub fn give_back(&self) {
        self.state().share(1, 0);
    }

    /// Makes permits of what is new in a count, of which the caller keeps one if `keeps`. Returns whether
    /// anything was new. At a close there are permits for all, and tickets tell them of it.
    pub fn import(&self, count: u64, keeps: bool) -> bool {
        let state = self.state();
        let old = state.known.fetch_max(count, Relaxed);
        if count <= old || old & CLOSED != 0 {
            return false;
        }
        let new = if count & CLOSED != 0 { Permits::MAX as u64 } else { count - old };
        let shared = new - keeps as u64;
        if shared == 0 {
            state.granted.fetch_add(count - old, Relaxed);
        } else {
            state.share(shared, count - old);
        }
        true
    }

    /// Fails only if others have taken all that the host had counted when this was called.
    pub fn try_take(&self) -> bool {
        let state = self.state();
        if state.permits.try_acquire() {
            return true;
        }
        let count = poll_count(self.page + COUNT);
        if self.import(count, true) {
            return true;
        }
        while state.granted.load(Acquire) < count.min(CLOSED) {}
        state.permits.try_acquire()
    }

    /// Waits for room in a channel to the host.
    pub fn take_room(&self, limit: Until) -> bool {
        self.take(limit, true, |_| poll_count(self.page + COUNT))
    }

    /// Waits for a permit. `look` reads the host's count, and is told which ticket is likely to be next.
    /// Only a sender `may_starve`, as any receiver is as good as another.
    pub fn take<F: FnMut(u64) -> u64>(&self, limit: Until, may_starve: bool, mut look: F) -> bool {
        let (state, mut spin) = (self.state(), Spin::new());
        loop {
            let (polls, known) = (state.polls.load(Relaxed), state.known.load(Relaxed));
            let (is_queue, has_permits) =
                (may_starve && state.starving.load(Relaxed) != 0, state.permits.available() > 0);
            if is_queue {
                break;
            }
            if has_permits && state.permits.take_one() {
                return true;
            }
            if state.is_polled.swap(1, Relaxed) != 0 {
                if is_reached(limit) || !spin.watch(&state.polls, polls) {
                    break;
                }
                continue;
            }
            let mut looks = 0;
            let count = loop {
                let count = look(known);
                looks += 1;
                // Permits may have been on their way when it began.
                let has_missed = looks % 8 == 0 && state.permits.available() > 0;
                if count > known || looks == MOST_POLLS || has_missed || is_reached(limit) {
                    break count;
                }
            };
            state.is_polled.store(0, Relaxed);
            let has_permit = count > known && self.import(count, true);
            state.polls.fetch_add(1, Relaxed);
            if has_permit {
                return true;
            }
            if count <= known {
                break;
            }
        }
        self.sleep(limit, may_starve)
    }

    fn sleep(self, limit: Until, may_starve: bool) -> bool {
        keep_apart();
        let state = self.state();
        state.sleepers.fetch_add(1, SeqCst);
        let (mut is_over, patience) = (is_reached(limit), Limit::after(STARVES_AFTER));
        let (mut is_new, mut is_starving) = (true, false);
        let has_permit = loop {
            let rings = state.rings.load(SeqCst);
            if !is_over {
                self.ask_for_ring();
            }
            let queues = is_new && !is_over && state.starving.load(SeqCst) != 0;
            let has_permit = !queues && self.try_take();
            if has_permit || is_over {
                break has_permit;
            }
            if may_starve && !is_starving && patience.is_reached() {
                is_starving = true;
                state.starving.fetch_add(1, SeqCst);
            }
            is_new = false;
            match limit {
                None => is_over = !platform::wait(&state.rings, rings),
                Some(limit) => is_over = !limit.wait(&state.rings, rings),
            }
        };
        if is_starving {
            // Those that queued behind it may have left permits lying.
            state.starving.fetch_sub(1, SeqCst);
            state.rings.fetch_add(1, SeqCst);
            platform::wake(&state.rings, state.permits.available() as u32);
        }
        // A ring wakes one thread, which may have been this one.
        if state.sleepers.fetch_sub(1, SeqCst) > 1 {
            self.ask_for_ring();
        }
        has_permit || (limit.is_none() && Forever.give_up())
    }

    /// After this, whatever the host counts is imported by some thread or rung for.
    fn ask_for_ring(&self) {
        if self.state().has_asked.swap(1, SeqCst) == 0 {
            tell_host(self.page + WANTS_RING, 1);
            self.import(poll_count(self.page + COUNT), false);
        }
    }
}

#[library]
fn words_of<T>() -> u32 {
    builtin::size_of::<T>().div_ceil(4).max(1) as u32
}
