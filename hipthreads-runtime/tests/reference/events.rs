//! Records what a case does, and compares the two sides.

use std::cell::Cell;
use std::ops::{Deref, DerefMut};
use std::panic::{AssertUnwindSafe, catch_unwind};

pub use hipthreads::prelude::*;

const CAPACITY: usize = 96;

/// The events so far. A destructor's is 100 more than the number of its value.
#[derive(DeviceType)]
pub struct Events {
    list: [Cell<u8>; CAPACITY],
    length: Cell<usize>,
    /// How many destructors run before one panics.
    fuse: Cell<i32>,
}

#[device]
impl Events {
    pub fn new(fuse: i32) -> Self {
        Self {
            list: [const { Cell::new(0) }; CAPACITY],
            length: Cell::new(0),
            fuse: Cell::new(fuse),
        }
    }

    pub fn note(&self, event: u8) -> u8 {
        self.list[self.length.replace(self.length.get() + 1)].set(event);
        event
    }

    pub fn loud(&self, number: u8) -> Loud<'_> {
        Loud { events: self, number }
    }

    /// Panics. A second panic would abort the host, so no destructor does after this.
    pub fn fail(&self) -> ! {
        self.fuse.set(-1);
        panic!("on purpose")
    }
}

#[derive(DeviceType)]
pub struct Loud<'a> {
    events: &'a Events,
    pub number: u8,
}

#[device]
impl Loud<'_> {
    pub fn get(&self) -> u8 {
        self.events.note(self.number)
    }

    pub fn some(&self) -> Option<&Self> {
        Some(self)
    }

    pub fn none(&self) -> Option<&Self> {
        None
    }
}

#[device]
impl Drop for Loud<'_> {
    fn drop(&mut self) {
        self.events.note(100 + self.number);
        if self.events.fuse.replace(self.events.fuse.get() - 1) == 0 {
            panic!("in a destructor");
        }
    }
}

impl std::fmt::Debug for Loud<'_> {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        self.number.fmt(f)
    }
}

/// Notes 50 for `Deref` and 51 for `DerefMut`.
#[derive(DeviceType)]
pub struct Watched<'a, T>(pub &'a Events, pub T);

#[device]
impl<T> Deref for Watched<'_, T> {
    type Target = T;

    fn deref(&self) -> &T {
        self.0.note(50);
        &self.1
    }
}

#[device]
impl<T> DerefMut for Watched<'_, T> {
    fn deref_mut(&mut self) -> &mut T {
        self.0.note(51);
        &mut self.1
    }
}

/// Hands a thread's events to the host, even if it panics.
#[derive(DeviceType)]
pub struct Recorder<'a>(pub Events, pub SliceMut<'a, u8>);

#[device]
impl Drop for Recorder<'_> {
    fn drop(&mut self) {
        for (to, from) in self.1.iter_mut().zip(&self.0.list) {
            *to = from.get();
        }
    }
}

/// Each case is a test. Its body gets the events and a number below its count.
macro_rules! cases {
    ($(fn $name:ident($events:ident, $choice:ident < $count:literal) $body:block)*) => {$(
        #[test]
        fn $name() {
            #[device]
            fn case($events: &Events, $choice: u8) $body

            #[device_thread]
            fn thread(choice: u8, fuse: i32, list: SliceMut<u8>) {
                case(&Recorder(Events::new(fuse), list).0, choice);
            }

            compare($count, case, |choice, fuse, list| thread::task(choice, fuse, list).run());
        }
    )*};
}
pub(crate) use cases;

pub fn compare(
    choices: u8,
    host: fn(&Events, u8),
    device: fn(u8, i32, SliceMut<u8>) -> hipthreads::Result<()>,
) {
    let _watchdog = crate::watchdog::watchdog();
    let mut list = Buffer::from_slice(&[0; CAPACITY]).unwrap();
    for choice in 0..choices {
        let (mut fuse, mut destructors) = (-1, 0);
        while fuse < destructors {
            let events = Events::new(fuse);
            let expected = catch_unwind(AssertUnwindSafe(|| host(&events, choice)));
            let actual = device(choice, fuse, list.slice_mut());
            let context = format!("choice {choice}, with a panic in destructor {fuse}: {actual:?}");
            let wanted = &events.list.map(Cell::into_inner)[..events.length.get()];
            let mut seen = list.to_vec().unwrap();
            seen.truncate(
                seen.iter().rposition(|it| *it != 0).map_or(0, |at| at + 1).max(wanted.len()),
            );
            assert_eq!(seen, wanted, "{context}");
            assert_eq!(actual.is_ok(), expected.is_ok(), "{context}");
            if fuse < 0 {
                assert!(!wanted.is_empty(), "choice {choice} shows nothing");
                destructors = wanted.iter().filter(|it| **it >= 100).count() as i32;
            }
            fuse += 1;
        }
    }
}
