//! The collections, by seeded sequences of operations with a panic injected at any step.

mod maps;
mod sequences;
pub mod types;

use std::borrow::Borrow;
use std::cell::Cell;
use std::cmp::Ordering;
use std::hash::{Hash, Hasher};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use hipthreads::prelude::*;

use crate::hashing::Calls;
use crate::watchdog::watchdog;

const DEQUE: u32 = 0;
const HEAP: u32 = 1;
const ORDERED: u32 = 2;
const HASHED: u32 = 3;
const ONE_KEY: u32 = 4;

/// The source of a sequence's numbers, and a digest of what it does.
#[derive(DeviceType)]
struct Trace {
    kind: u32,
    random: Cell<u64>,
    made: Cell<u64>,
    /// Of the events whose order is specified.
    digest: Cell<u64>,
    /// Of the others.
    sum: Cell<u64>,
    /// Whether the order of calls is unspecified at present.
    is_unordered: Cell<bool>,
    /// How many more calls of the items' code return before one panics. With 0, none does.
    fuse: Cell<u32>,
}

#[device]
impl Trace {
    fn new(kind: u32, seed: u64, fuse: u32) -> Trace {
        let (random, fuse) = (Cell::new(seed), Cell::new(fuse));
        let ((made, digest, sum), is_unordered) = (Default::default(), Cell::new(kind == HASHED));
        Trace { kind, random, made, digest, sum, is_unordered, fuse }
    }

    fn below(&self, limit: usize) -> usize {
        self.random.set(self.random.get().wrapping_mul(0x5851_f42d_4c95_7f2d).wrapping_add(1));
        (self.random.get() >> 33) as usize % limit
    }

    fn key(&self) -> u32 {
        self.below(if self.kind == HEAP { 8 } else { 96 }) as u32
    }

    fn item(&self) -> Item<'_> {
        self.with_key(self.key())
    }

    fn with_key(&self, key: u32) -> Item<'_> {
        // A hash map clones in its own order.
        let number = if self.kind == HASHED { self.random.get() >> 40 } else { self.made.get() };
        self.made.set(self.made.get() + 1);
        Item { key, number, trace: self }
    }

    fn see<T: Hash>(&self, event: T) {
        let mut state = Calls(self.digest.get());
        event.hash(&mut state);
        self.digest.set(state.0);
    }

    fn count(&self, event: u64) {
        match self.is_unordered.get() {
            true => self.sum.set(self.sum.get().wrapping_add(event.wrapping_mul(event | 1))),
            false => self.see(event),
        }
    }

    /// If `clone` panics, `std` drops a half-built tree in an order that depends on its nodes, unless
    /// its length allows only one.
    fn cloning<R>(&self, length: usize, clone: impl FnOnce() -> R) -> R {
        let is_open = self.fuse.get() > 0 && length > 10;
        let outer = self.is_unordered.replace(self.is_unordered.get() || is_open);
        let copy = clone();
        self.is_unordered.set(outer);
        copy
    }

    fn call(&self, event: u64) {
        self.count(event);
        let fuse = self.fuse.replace(self.fuse.get().saturating_sub(1));
        assert!(fuse != 1, "the fuse has burnt down");
    }

    fn result(&self) -> u64 {
        self.digest.get() ^ self.sum.get()
    }
}

/// Only its key counts in comparisons.
#[derive(DeviceType)]
struct Item<'a> {
    key: u32,
    number: u64,
    trace: &'a Trace,
}

#[device]
impl Item<'_> {
    fn id(&self) -> u64 {
        self.number << 8 | self.key as u64
    }

    /// A predicate that may panic.
    fn passes(&self) -> bool {
        self.trace.call(self.id() + 1);
        self.key % 5 != 0
    }
}

#[device]
fn id(item: Option<&Item>) -> Option<u64> {
    item.map(|it| it.id())
}

#[device]
impl Drop for Item<'_> {
    fn drop(&mut self) {
        self.trace.call(self.id());
    }
}

#[device]
impl Clone for Item<'_> {
    fn clone(&self) -> Self {
        self.trace.call(self.id() + 2);
        self.trace.with_key(self.key)
    }
}

#[device]
impl Ord for Item<'_> {
    fn cmp(&self, other: &Self) -> Ordering {
        if self.trace.kind == HEAP {
            self.trace.call(self.id() << 20 ^ other.id());
        }
        self.key.cmp(&other.key)
    }
}

#[device]
impl PartialOrd for Item<'_> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

#[device]
impl PartialEq for Item<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.key == other.key
    }
}

impl Eq for Item<'_> {}

#[device]
impl Hash for Item<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.key.hash(state);
    }
}

#[device]
impl Borrow<u32> for Item<'_> {
    fn borrow(&self) -> &u32 {
        &self.key
    }
}

/// Gives a trace's result to the host, also after a panic.
#[derive(DeviceType)]
struct Report<'a>(Trace, Ref<'a, AtomicU64>);

#[device]
impl Drop for Report<'_> {
    fn drop(&mut self) {
        self.1.store(self.0.result(), Relaxed);
    }
}

#[device]
fn operate(trace: &Trace, steps: u32) {
    match trace.kind {
        DEQUE => sequences::deque(trace, steps),
        HEAP => sequences::heap(trace, steps),
        ORDERED => maps::ordered(trace, steps),
        ONE_KEY => maps::with_one_key(trace, steps),
        _ => maps::hashed(trace, steps),
    }
}

#[device_thread]
fn traced(kind: u32, seed: u64, steps: u32, fuse: u32, result: Ref<AtomicU64>) {
    let report = Report(Trace::new(kind, seed, fuse), result);
    operate(&report.0, steps);
}

fn compare(kind: u32, seed: u64, steps: u32, fuse: u32) {
    let _watchdog = watchdog();
    let (trace, result) =
        (Trace::new(kind, seed, fuse), DeviceBox::new(AtomicU64::new(0)).unwrap());
    let device = traced::task(kind, seed, steps, fuse, result.share()).run();
    let case = format!("seed {seed}, {steps} steps, fuse {fuse}");
    let host = catch_unwind(AssertUnwindSafe(|| operate(&trace, steps)));
    assert_eq!(device.is_ok(), host.is_ok(), "{case}: {device:?}");
    assert_eq!(result.into_inner().unwrap().into_inner(), trace.result(), "{case}");
}

fn compare_all(kind: u32, fuses: u32) {
    (0..12).for_each(|seed| compare(kind, seed, 600, 0));
    (1..=fuses).for_each(|fuse| compare(kind, fuse.into(), 200, fuse));
}

#[test]
fn a_deque_does_as_on_the_host() {
    compare_all(DEQUE, 200);
}

#[test]
fn a_heap_makes_the_hosts_comparisons() {
    compare_all(HEAP, 200);
}

#[test]
fn ordered_maps_and_sets_do_as_on_the_host() {
    compare_all(ORDERED, 200);
}

#[test]
fn hash_maps_and_sets_hold_what_they_do_on_the_host() {
    compare_all(HASHED, 0);
    // Which call the fuse reaches depends on the order, but no memory may be left.
    for fuse in 1..100 {
        let (_watchdog, result) = (watchdog(), DeviceBox::new(AtomicU64::new(0)).unwrap());
        let error = traced::task(HASHED, fuse.into(), 200, fuse, result.share()).run().unwrap_err();
        assert!(error.to_string().ends_with("the fuse has burnt down"), "{error}");
    }
}

#[test]
fn a_hash_map_drops_keys_and_values_when_the_host_does() {
    (0..12).for_each(|fuse| compare(ONE_KEY, 0, 3, fuse));
}
