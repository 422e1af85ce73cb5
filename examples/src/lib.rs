//! What the example programs and the benchmark share.

mod manual;
pub mod matrix_market;
pub mod random;
pub mod report;
pub mod service;
pub mod sparse;
mod start;
pub mod tracer;
pub mod uts;
pub mod watchdog;
