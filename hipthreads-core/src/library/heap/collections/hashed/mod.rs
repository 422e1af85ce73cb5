//! `HashMap` and `HashSet`.

pub mod map;
pub mod set;
