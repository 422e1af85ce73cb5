//! What a batch of random programs links to. `driver` writes the batches and compiles them.

#![allow(missing_docs, reason = "only generated code uses it")]

mod containers;
pub mod harness;
mod log;
mod recorder;
mod standard;
mod support;
mod values;

// A batch knows this crate as `hipthreads`, so the driver has only one library to find.
pub use hipthreads::*;

/// All that a program can name.
pub mod program {
    pub use hipthreads::prelude::*;

    pub use crate::containers::*;
    pub use crate::log::{Log, TRACE_WORDS, Token};
    pub use crate::recorder::*;
    pub use crate::standard::*;
    pub use crate::support::*;
    pub use crate::values::*;
}
