//! Values that cross as bytes stay valid, and are dropped once.

mod messages;
#[path = "../support/watchdog.rs"]
mod watchdog;
