//! Each value is dropped once, however a chain ends.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use hipthreads::par::*;
use hipthreads::prelude::*;

use crate::same;
use crate::watchdog::watchdog;

/// Counts down, and panics when it gets to 0.
#[device]
pub fn burn(fuse: &AtomicU32) {
    assert!(fuse.fetch_sub(1, Relaxed) != 1, "the fuse has burnt");
}

/// A box leaks or is freed twice if it is not dropped once, and `alive` then tells which.
#[derive(DeviceType)]
struct Token<'a> {
    number: Box<u32>,
    alive: &'a AtomicU32,
    /// As in any Rust, a destructor that panics leaks the result of a function that is returning.
    fuse: Option<&'a AtomicU32>,
}

#[device]
impl Drop for Token<'_> {
    fn drop(&mut self) {
        self.alive.fetch_sub(1, Relaxed);
        if let Some(fuse) = self.fuse {
            burn(fuse);
        }
    }
}

#[device_thread]
fn use_tokens(way: u32, alive: Ref<AtomicU32>, fuse: Ref<AtomicU32>) -> u32 {
    let token = |number: u32| {
        burn(&fuse);
        alive.fetch_add(1, Relaxed);
        Token { number: Box::new(number), alive: &alive, fuse: (way == 3).then_some(&*fuse) }
    };
    let tokens = (0..100).into_par_iter().map(token).collect::<Vec<_>>().into_par_iter();
    match way {
        0 => *tokens.reduce(|| token(0), |left, right| token(*left.number + *right.number)).number,
        1 => tokens.take(90).filter(|it| *it.number % 2 == 0).collect::<Vec<_>>().len() as u32,
        2 => tokens.find_first(|it| *token(*it.number).number > 40).map_or(0, |it| *it.number),
        _ => tokens.len() as u32,
    }
}

#[test]
fn a_panic_anywhere_drops_each_value_once() {
    for (way, expected) in [4950, 45, 41, 100].into_iter().enumerate() {
        let run = |length: u32| {
            let _watchdog = watchdog();
            let [alive, fuse] = [0, length].map(|it| DeviceBox::new(AtomicU32::new(it)).unwrap());
            let outcome = use_tokens::task(way as u32, alive.share(), fuse.share()).run();
            assert_eq!(alive.read_atomic(), Ok(0), "way {way}, fuse {length}: {outcome:?}");
            (outcome, length.wrapping_sub(fuse.read_atomic().unwrap()))
        };
        let (outcome, steps) = run(0);
        assert_eq!(outcome, Ok(expected));
        for length in (1..=steps).rev().step_by(steps as usize / 40) {
            match run(length).0 {
                Err(error) => assert!(error.to_string().ends_with("the fuse has burnt"), "{error}"),
                Ok(found) => assert_eq!((way, found), (2, expected)),
            }
        }
    }
}

#[device_thread]
fn scan_bytes(length: usize, room: usize, odd_one: usize) -> Option<u8> {
    let mut sums = vec![0; room];
    let bytes = (0..length).into_par_iter().map(|index| 1 / (index != odd_one) as u8);
    bytes.scan_into(&mut sums, || 0, |left, right| left.wrapping_add(right));
    sums.pop()
}

#[test]
fn a_scan_panics_as_on_the_host() {
    assert_eq!(scan_bytes(9000, 9000, 9000), Some(40));
    for odd_one in [0, 700, 8999, 9000] {
        same!(scan_bytes(9000, 9000, odd_one));
    }
    same!(scan_bytes(3, 4, 9));
}

#[device_thread]
fn collect_too_much() -> usize {
    (0..1usize << 40).into_par_iter().collect::<Vec<_>>().len()
}

#[test]
fn a_result_that_cannot_fit_is_an_error() {
    let _watchdog = watchdog();
    assert_eq!(
        collect_too_much::task().run().unwrap_err().kind(),
        hipthreads::ErrorKind::OutOfMemory
    );
}
