//! What a `#[device(rustc)]` module finds in place of an operating system.
//!
//! rustc compiles this crate into each such module, and `hipthreads-rustc` connects the two by name:
//!
//! | A function exported as | Is called |
//! |---|---|
//! | `device:name` | In place of the C function, LLVM intrinsic or assembly of that name |
//! | `device::a::b` | In place of the function of `std` whose path ends so |
//! | `hook:name` | By code that the translation writes |
//!
//! A replacement may leave out parameters at the end. `device.rs` declares what the device has to offer.
//!
//! This crate is internal to hipthreads. Nothing in it is covered by a stability promise.

// It cannot be linked for the host.
#![cfg(not(test))]

mod bytes;
mod crossing;
mod device;
mod heap;
mod locals;
mod numbers;
mod output;
mod panics;
mod random;
mod threads;
#[cfg(target_arch = "x86_64")]
mod x86;

pub use crossing::{Arguments, Crosses, Lacking, Layout, Lent, Probe, shape};
