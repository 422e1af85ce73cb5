//! The record of what a program does.

use core::cell::Cell;
use core::fmt;

use hipthreads::prelude::*;

/// How many events a log keeps. Later ones only change its hash.
const EVENTS: usize = 96;
/// The words that a log takes in a trace: its hash, the number of events, and the events.
pub const TRACE_WORDS: usize = 2 + EVENTS;

const VALUE_BITS: u32 = 62;
const VALUE_MASK: u64 = (1 << VALUE_BITS) - 1;
const SAW: u64 = 0;
const MADE: u64 = 1;
const DROPPED: u64 = 2;
const PANICKED: u64 = 3;
/// A use of input, which only changes the hash.
const CHOSE: u64 = 4;

#[device]
fn stir(hash: u64) -> u64 {
    let hash = (hash ^ (hash >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let hash = (hash ^ (hash >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
    (hash ^ (hash >> 31)).wrapping_add(0x9e37_79b9_7f4a_7c15)
}

/// All that a program has done, in order. Its hash is also the program's source of input, so one
/// wrong value changes everything after it.
#[derive(DeviceType)]
pub struct Log {
    hash: Cell<u64>,
    fuel: Cell<u32>,
    drops: Cell<u64>,
    /// The destructor that panics, counted from 1.
    failing_drop: u64,
    count: Cell<usize>,
    events: [Cell<u64>; EVENTS],
}

#[device]
impl Log {
    pub fn new(input: u64, failing_drop: u64) -> Self {
        Self {
            hash: Cell::new(input),
            fuel: Cell::new(100),
            drops: Cell::new(0),
            failing_drop,
            count: Cell::new(0),
            events: core::array::from_fn(|_| Cell::new(0)),
        }
    }

    /// Returns whether the event is the destructor that must panic.
    fn record(&self, kind: u64, value: u64) -> bool {
        let drops = self.drops.get().wrapping_add((kind == DROPPED) as u64);
        let fails = kind == DROPPED && drops == self.failing_drop;
        self.drops.set(drops);
        // So many rounds keep this function from being inlined, which makes a batch far smaller.
        let hash = stir(stir(stir(stir(self.hash.get() ^ kind))));
        self.hash.set(stir(stir(stir(stir(stir(stir(hash ^ value)))))));
        if let (true, Some(event)) = (kind != CHOSE, self.events.get(self.count.get())) {
            let kind = if fails { PANICKED } else { kind };
            event.set((kind << VALUE_BITS) | (value & VALUE_MASK));
            self.count.set(self.count.get().wrapping_add(1));
        }
        fails
    }

    pub fn note(&self, value: u64) {
        self.record(SAW, value);
    }

    /// A number of any magnitude.
    pub fn next(&self) -> u64 {
        self.record(CHOSE, 0);
        let hash = self.hash.get();
        hash >> (hash >> 58)
    }

    /// A number below 4.
    pub fn roll(&self) -> u64 {
        self.record(CHOSE, 1);
        self.hash.get() >> 62
    }

    pub fn flip(&self) -> bool {
        self.roll() < 2
    }

    /// Whether there is fuel for one more call.
    pub fn spend(&self) -> bool {
        let fuel = self.fuel.get();
        if fuel > 0 {
            self.fuel.set(fuel - 1);
        }
        fuel > 0
    }

    /// How many of its words in a trace are in use.
    pub fn word_count(&self) -> usize {
        2 + self.count.get()
    }

    pub fn word(&self, index: usize) -> u64 {
        match index {
            0 => self.hash.get(),
            1 => self.count.get() as u64,
            _ => self.events[index - 2].get(),
        }
    }
}

impl Log {
    /// How many destructors have run.
    pub fn drops(&self) -> u64 {
        self.drops.get()
    }
}

/// A finished log.
#[derive(PartialEq)]
pub struct History {
    hash: u64,
    events: Vec<u64>,
}

impl History {
    /// Reads a log's words.
    pub fn from_trace(words: &[u64]) -> Self {
        let events = words[2..].iter().take(words[1] as usize).copied().collect();
        Self { hash: words[0], events }
    }

    /// Whether both are known to have the same events, whatever their inputs were.
    pub fn has_events_of(&self, other: &Self) -> bool {
        self.events.len() < EVENTS && self.events == other.events
    }
}

impl fmt::Display for History {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        for event in &self.events {
            let kind = ["saw", "new", "drop", "PANIC in drop"][(event >> VALUE_BITS) as usize];
            write!(f, "{kind} {}, ", event & VALUE_MASK)?;
        }
        write!(f, "hash {:x}", self.hash)
    }
}

/// Logs when it is made and when it is dropped.
#[derive(DeviceType)]
pub struct Token<'a> {
    pub log: &'a Log,
    pub id: u64,
}

#[device]
impl<'a> Token<'a> {
    pub fn new(log: &'a Log, id: u64) -> Self {
        log.record(MADE, id);
        Self { log, id }
    }

    pub fn is_odd(&self) -> bool {
        self.id % 2 == 1
    }
}

#[device]
impl Drop for Token<'_> {
    fn drop(&mut self) {
        assert!(!self.log.record(DROPPED, self.id), "an injected panic");
    }
}

impl fmt::Debug for Token<'_> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "Token({})", self.id)
    }
}
