//! Runs a function on the host, as the oracle, and as a thread.

use std::fmt::Debug;
use std::panic::{AssertUnwindSafe, catch_unwind};

/// Asserts that a thread body gives the same result, or the same panic, on the host and the device.
macro_rules! same {
    ($body:ident $(::<$($generic:tt),*>)? ($($argument:expr),* $(,)?)) => {{
        let _watchdog = crate::watchdog::watchdog();
        crate::same::compare(
            stringify!($body($($argument),*)),
            || $body $(::<$($generic),*>)? ($($argument),*),
            $body::task $(::<$($generic),*>)? ($($argument),*).run(),
        )
    }};
}
pub(crate) use same;

#[track_caller]
pub fn compare<R: Debug>(call: &str, host: impl FnOnce() -> R, device: hipthreads::Result<R>) {
    match (catch_unwind(AssertUnwindSafe(host)), device) {
        // `Debug` tells -0.0 from 0.0, and takes NaN as equal to itself.
        (Ok(host), Ok(device)) => assert_eq!(format!("{device:?}"), format!("{host:?}"), "{call}"),
        (Ok(_), Err(error)) => panic!("{call} failed only on the device: {error}"),
        (Err(_), Ok(device)) => {
            panic!("{call} panicked on the host, but the device gave {device:?}")
        }
        (Err(payload), Err(error)) => {
            let text = payload.downcast_ref::<String>().map(String::as_str);
            let text = text.or(payload.downcast_ref::<&str>().copied()).unwrap();
            assert!(error.to_string().ends_with(text), "{call}: `{error}` should end in `{text}`");
        }
    }
}
