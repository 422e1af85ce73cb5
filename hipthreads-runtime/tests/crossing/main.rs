//! Values that cross as bytes stay valid, and are dropped once.

mod constants;
mod destructors;
mod fields;
mod messages;
mod ordered_drops;
mod tokens;
mod waiting;
#[path = "../support/watchdog.rs"]
mod watchdog;
