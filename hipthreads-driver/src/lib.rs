//! Devices, their memory, the run-time compilers and the cache of what those compile.
//!
//! It knows nothing of threads or of the IR. `docs/backends.md` describes each backend.
//!
//! This crate is internal to hipthreads. Nothing in it is covered by a stability promise.

mod backend;
mod compile;
mod device;
pub mod env;
mod foreign_code;
mod fork;
mod library;
mod tools;

pub use backend::Backend;
pub use compile::{COMPILE_FOR, CodeObject, dump, is_dumping};
pub use device::{ALIGNMENT, Device, DeviceInfo, Kernel, MAX_DEVICES, Memory, Pinned, Transfer};
pub use foreign_code::contained;
pub use fork::forked;
pub use tools::{Compiled, compile_for, precompile, system_report};
