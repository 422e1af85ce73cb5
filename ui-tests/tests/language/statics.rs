use hipthreads::prelude::*;

use std::cell::Cell;
use std::sync::atomic::{AtomicU32, Ordering};

static COUNT: AtomicU32 = AtomicU32::new(0);
static mut TOTAL: u32 = 0;

std::thread_local! {
    static DEPTH: Cell<u32> = const { Cell::new(0) };
}

#[device_thread]
fn body() {
    static LOCAL: u32 = 1;
    COUNT.fetch_add(1, Ordering::Relaxed);
}

#[device]
fn mutable() -> u32 {
    unsafe { TOTAL }
}

#[device]
fn local_to_a_host_thread() -> u32 {
    DEPTH.get()
}

fn main() {}
