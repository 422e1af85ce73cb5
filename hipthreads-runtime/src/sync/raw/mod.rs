//! The algorithms, without data or guards.
//!
//! Tens of thousands of threads may use one word at once. A compare-and-swap loop would then take
//! quadratic time, so every common path is made of operations that cannot fail.

mod bell;
mod mutex;
mod once;
mod patience;
mod permits;
mod rw_lock;

use std::marker::PhantomData;

pub use bell::Bell;
pub use mutex::RawMutex;
pub use once::Once;
pub use patience::{Answer, Forever, Limit, Patience};
pub use permits::Permits;
pub use rw_lock::RawRwLock;

/// Keeps a guard on the thread that owns its lock.
pub type NotSend = PhantomData<std::sync::MutexGuard<'static, ()>>;
