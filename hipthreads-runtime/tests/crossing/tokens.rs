//! Values that count their drops, and bodies that take them.

use std::cell::Cell;
use std::mem::ManuallyDrop;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use hipthreads::prelude::*;
use hipthreads::task;

hipthreads::thread_local!(pub static DROPPED: Cell<u32> = Cell::new(0));

/// Adds its number to the count of the thread that drops it.
#[derive(Debug, DeviceType)]
pub struct Ticket(pub u32);

#[device]
impl Drop for Ticket {
    fn drop(&mut self) {
        DROPPED.set(DROPPED.get() + self.0);
    }
}

/// Adds its number to a count that all device threads share.
#[derive(DeviceType)]
pub struct Token<'a>(pub Ref<'a, AtomicU32>, pub u32);

#[device]
impl Drop for Token<'_> {
    fn drop(&mut self) {
        self.0.fetch_add(self.1, Relaxed);
    }
}

#[device_thread]
pub fn pass<T>(value: T) -> T {
    value
}

#[device_thread]
pub fn consume<T>(value: T) -> u32 {
    drop(value);
    DROPPED.get()
}

#[device_thread]
pub fn fail<T>(_value: T) -> T {
    panic!("failed")
}

pub type Count = Ref<'static, AtomicU32>;

pub fn counter() -> Count {
    DeviceBox::new(AtomicU32::new(0)).unwrap().leak()
}

/// Reads a count, and resets it.
pub fn take(count: Count) -> u32 {
    task!(move || count.swap(0, Relaxed)).run().unwrap()
}

/// Ends a token that has reached the host, where it cannot count.
pub fn number_of(token: Token) -> u32 {
    ManuallyDrop::new(token).1
}
