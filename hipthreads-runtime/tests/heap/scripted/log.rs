//! The source of a script's choices, and the record of what it did.

use std::cmp::Ordering;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use hipthreads::prelude::*;

use crate::panics::{caught, message_of};

/// It is in shared memory, so that it outlasts a panic.
#[derive(Debug, Default, DeviceType)]
pub struct Log {
    digest: AtomicU64,
    random: AtomicU64,
    /// The events until one panics. 0 if none does.
    fuel: AtomicU64,
    /// Whether a position may be out of range. Never with fuel, as a second panic aborts the host.
    is_wild: bool,
    /// The steps to go, and the last that was taken.
    limit: AtomicU64,
    step: AtomicU64,
}

#[device]
impl Log {
    pub fn below(&self, count: usize) -> usize {
        let state = self.random.load(Relaxed).wrapping_mul(0x5851_f42d_4c95_7f2d).wrapping_add(1);
        self.random.store(state, Relaxed);
        ((state >> 32).wrapping_mul(count as u64) >> 32) as usize
    }

    /// From 1, or 0 for none.
    pub fn next_step(&self, count: usize) -> usize {
        let Some(limit) = self.limit.load(Relaxed).checked_sub(1) else { return 0 };
        let step = self.below(count) + 1;
        self.limit.store(limit, Relaxed);
        self.step.store(step as u64, Relaxed);
        step
    }

    /// Whether to pass an argument that is not valid.
    pub fn errs(&self) -> bool {
        self.is_wild && self.below(4) == 0
    }

    /// Up to `length`, or beyond it.
    pub fn place(&self, length: usize) -> usize {
        if self.errs() { length.wrapping_add(1) } else { self.below(length.wrapping_add(1)) }
    }

    pub fn range(&self, length: usize) -> std::ops::Range<usize> {
        let end = self.place(length);
        self.place(end)..end
    }

    pub fn record(&self, value: u64) {
        let digest = (self.digest.load(Relaxed) ^ value).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        self.digest.store(digest.rotate_left(23) ^ 1, Relaxed);
    }

    /// A call to the user's code, which may panic.
    pub fn event(&self, value: u64) {
        self.record(value);
        let fuel = self.fuel.load(Relaxed);
        self.fuel.store(fuel.saturating_sub(1), Relaxed);
        assert!(fuel != 1, "out of fuel");
    }

    pub fn see<T: Seen>(&self, value: T) {
        value.show(self);
    }

    /// Each item, from either end.
    pub fn both_ends<I: DoubleEndedIterator<Item: Seen>>(&self, mut items: I) {
        for _ in 0..self.below(9) {
            self.see(if self.below(2) == 0 { items.next() } else { items.next_back() });
        }
    }

    pub fn all<I: Iterator<Item: Seen>>(&self, items: I) {
        items.for_each(|item| self.see(item));
        self.record(7);
    }

    pub fn token(&self) -> Token<'_> {
        Token { value: self.below(1000) as u64, log: self }
    }

    /// Some tokens, whose number the iterator does not tell.
    pub fn tokens(&self) -> impl Iterator<Item = Token<'_>> {
        std::iter::from_fn(|| (self.below(5) > 0).then(|| self.token().checked()))
    }
}

/// Records its clones, comparisons and drop. Of its value, only the hundreds are compared.
#[derive(DeviceType)]
pub struct Token<'a> {
    pub value: u64,
    log: &'a Log,
}

#[device]
impl Token<'_> {
    pub fn key(&self) -> u64 {
        self.log.event(1 << 32 | self.value);
        self.value / 100
    }

    fn checked(self) -> Self {
        self.key();
        self
    }
}

#[device]
impl Clone for Token<'_> {
    fn clone(&self) -> Self {
        self.log.event(2 << 32 | self.value);
        Token { value: self.value, log: self.log }
    }
}

#[device]
impl Drop for Token<'_> {
    fn drop(&mut self) {
        self.log.event(3 << 32 | self.value);
    }
}

#[device]
impl PartialEq for Token<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.key() == other.key()
    }
}

/// A value that can be recorded.
#[device]
pub trait Seen: DeviceType {
    fn show(&self, log: &Log);
}

macro_rules! seen {
    ($([$($generics:tt)*] $ty:ty: |$value:ident, $log:ident| $show:expr;)*) => {$(
        #[device]
        impl<$($generics)*> Seen for $ty {
            fn show(&self, $log: &Log) {
                let $value = self;
                $show
            }
        }
    )*};
    ($($ty:ty)*) => { seen!($([] $ty: |it, log| log.record(*it as u64);)*); };
}

seen!(bool char u8 i8 u32 u64 usize i128 Ordering);
seen! {
    [] (): |_unit, log| log.record(1);
    [] Token<'_>: |it, log| log.record(it.value);
    // Enough to tell the parts of a text apart, and much less code than a loop.
    [] &str: |it, log| log.record(match it.as_bytes() {
        [first, .., last] => (it.len() as u64) << 16 | (*first as u64) << 8 | *last as u64,
        [only] => 0x100 | *only as u64,
        [] => 0,
    });
    [T: Seen] &T: |it, log| T::show(it, log);
    [T: Seen] &mut T: |it, log| T::show(it, log);
    [T: Seen] &[T]: |it, log| log.all(it.iter());
    [T: Seen] Option<T>: |it, log| if let Some(it) = it { it.show(log) } else { log.record(5) };
    [T: Seen, E: Seen] Result<T, E>: |it, log| log.see((it.as_ref().ok(), it.as_ref().err()));
    [A: Seen, B: Seen] (A, B): |it, log| { it.0.show(log); it.1.show(log) };
    [A: Seen, B: Seen, C: Seen] (A, B, C): |it, log| { it.0.show(log); it.1.show(log); it.2.show(log) };
    [] String: |it, log| log.see(it.as_bytes());
    [T: Seen] Vec<T>: |it, log| log.see(it.as_slice());
}

/// Fails at the first script whose record or panic on the device is not the host's.
pub fn compare(
    steps: &[&str],
    on_host: fn(&Log),
    on_device: fn(Ref<Log>) -> hipthreads::Result<()>,
) {
    let _watchdog = crate::watchdog::watchdog();
    let run = |seed: u64, limit: u64| {
        let log = || Log {
            random: seed.wrapping_mul(0x9e37_79b9_7f4a_7c15).into(),
            fuel: if seed % 4 < 2 { 1 + seed / 4 } else { 0 }.into(),
            is_wild: seed % 4 == 2,
            limit: limit.into(),
            ..Log::default()
        };
        let (host, device) = (log(), DeviceBox::new(log()).unwrap());
        let panics = (on_device(device.share()).map_err(message_of), caught(|| on_host(&host)));
        let digest = device.into_inner().unwrap().digest.into_inner();
        ((panics.0, digest), (panics.1, host.digest.into_inner()), host.step.into_inner())
    };
    let seeds = std::env::var("SCRIPTS").map_or(240, |text| text.parse().unwrap());
    for seed in 0..seeds {
        let (device, host, _) = run(seed, u64::MAX);
        // The shortest script that differs says which step is at fault.
        for limit in (0..25).filter(|_| device != host) {
            let (device, host, step) = run(seed, limit);
            let step = steps[(step as usize).saturating_sub(1)];
            assert_eq!(device, host, "the device (left) differs at `{step}`, with seed {seed}");
        }
    }
}
