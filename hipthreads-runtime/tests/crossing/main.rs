//! Values that cross as bytes stay valid, and are dropped once.

mod constants;
mod destructors;
mod messages;
#[path = "../support/watchdog.rs"]
mod watchdog;
