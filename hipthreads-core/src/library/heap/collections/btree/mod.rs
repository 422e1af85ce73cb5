//! `BTreeMap` and `BTreeSet`.

mod building;
pub mod map;
pub mod set;
