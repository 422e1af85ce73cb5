//! What programs can name of `std`.

pub use core::cell::{Cell, RefCell};
pub use core::mem;
pub use std::collections::{BTreeMap, BTreeSet, BinaryHeap, HashMap, HashSet, VecDeque};
pub use std::rc::{Rc, Weak};
pub use std::sync::Arc;
