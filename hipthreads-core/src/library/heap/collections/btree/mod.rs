//! `BTreeMap` and `BTreeSet`.

pub mod map;
pub mod set;
