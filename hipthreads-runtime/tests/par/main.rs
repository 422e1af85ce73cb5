//! Parallel iterators give what `std`'s give, and on the device the same bits as on the host.
//!
//! Each `same!` also checks that the heap is empty afterwards.

mod chains;
mod failures;
#[path = "../support/same.rs"]
mod same;
mod sorts;
mod threads;
#[path = "../support/watchdog.rs"]
mod watchdog;

use hipthreads::prelude::*;
use same::same;

#[device]
fn hashed(index: usize) -> u32 {
    let x = (index as u32).wrapping_mul(2_654_435_761);
    (x ^ (x >> 15)).wrapping_mul(2_246_822_519)
}

/// Runs a body that makes its own assertions, on both sides.
macro_rules! passes {
    ($body:ident($($argument:expr),*)) => {{
        let _watchdog = crate::watchdog::watchdog();
        $body($($argument),*);
        $body::task($($argument),*).run().unwrap();
    }};
}
pub(crate) use passes;
