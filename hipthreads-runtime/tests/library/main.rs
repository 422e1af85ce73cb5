//! The device library, compared with `core`.

#![allow(
    clippy::all,
    reason = "a case calls the method under test, whether or not another is neater"
)]

#[macro_use]
mod oracle;

mod conversions;
mod digest;
mod duration;
mod floats;
mod half_floats;
mod inputs;
mod integers;
mod memory;
#[path = "../support/panics.rs"]
mod panics;
mod same_names;
mod sequences;
mod standard_traits;
mod traced;
#[path = "../support/watchdog.rs"]
mod watchdog;
mod wrappers;
