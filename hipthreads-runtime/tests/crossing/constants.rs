//! A constant is copied to the device, so it cannot refer to what the host may change.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;

use hipthreads::ErrorKind;
use hipthreads::prelude::*;

use crate::watchdog::watchdog;

static COUNTER: AtomicU32 = AtomicU32::new(0);
static ALIAS: &AtomicU32 = &COUNTER;

#[device_thread]
fn count() -> u32 {
    ALIAS.fetch_add(1, Relaxed)
}

#[test]
fn a_reference_to_a_static_atomic_is_refused() {
    let _watchdog = watchdog();
    let error = count::task().run().unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Compile);
    assert!(error.to_string().contains("cannot refer to a `static` atomic"), "{error}");
}
