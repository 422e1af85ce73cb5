//! The real primitives, over a model of their platform.

#![allow(dead_code, unused_imports, reason = "the models leave some of the API to the other tests")]

#[path = "../../../../../hipthreads-runtime/src/sync/barrier.rs"]
mod barrier;
#[path = "../../../../../hipthreads-runtime/src/sync/channel.rs"]
mod channel;
#[path = "../../../../../hipthreads-runtime/src/sync/condvar.rs"]
mod condvar;
#[path = "../../../../../hipthreads-runtime/src/sync/latch.rs"]
mod latch;
#[path = "../../../../../hipthreads-runtime/src/sync/mutex.rs"]
mod mutex;
#[path = "../../../../../hipthreads-runtime/src/sync/once_lock.rs"]
mod once_lock;
mod platform;
#[path = "../../../../../hipthreads-runtime/src/sync/raw/mod.rs"]
mod raw;
#[path = "../../../../../hipthreads-runtime/src/sync/reentrant_mutex.rs"]
mod reentrant_mutex;
#[path = "../../../../../hipthreads-runtime/src/sync/rw_lock.rs"]
mod rw_lock;
#[path = "../../../../../hipthreads-runtime/src/sync/semaphore.rs"]
mod semaphore;
#[path = "../../../../../hipthreads-runtime/src/sync/several.rs"]
mod several;

pub use barrier::Barrier;
pub use channel::Channel;
pub use condvar::Condvar;
pub use latch::Latch;
pub use mutex::{Mutex, MutexGuard};
pub use once_lock::OnceLock;
pub use reentrant_mutex::ReentrantMutex;
pub use rw_lock::{RwLock, RwLockWriteGuard};
pub use semaphore::Semaphore;
pub use several::{lock_all, lock_both};
