//! A program's own traits and types that have the names of `std`'s.

use hipthreads::prelude::*;

use crate::same;

#[device]
trait Hasher {
    fn write(&mut self, word: u32);
}

#[device]
trait Borrow<T> {
    fn borrow(&self) -> T;
}

/// Its items need no `Ord`.
#[derive(DeviceType)]
struct BinaryHeap<T>(T);

#[derive(DeviceType)]
struct Sum<T>(BinaryHeap<T>);

#[device]
impl Hasher for Sum<f32> {
    fn write(&mut self, word: u32) {
        self.0.0 += word as f32;
    }
}

impl std::hash::Hasher for Sum<f32> {
    fn finish(&self) -> u64 {
        0
    }

    fn write(&mut self, _: &[u8]) {}
}

#[device]
impl Borrow<f32> for Sum<f32> {
    fn borrow(&self) -> f32 {
        self.0.0
    }
}

#[device]
fn twice<H: Hasher + Borrow<f32>>(mut state: H, word: u32) -> f32 {
    state.write(word);
    Hasher::write(&mut state, word);
    state.borrow()
}

#[device_thread]
fn own_traits(word: u32) -> f32 {
    let mut sum = Sum(BinaryHeap(0.5));
    sum.write(1);
    sum.borrow() + twice(sum, word)
}

#[test]
fn they_are_not_taken_for_those_of_std() {
    same!(own_traits(3));
}
