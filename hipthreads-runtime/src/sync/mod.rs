//! Locks, barriers, channels and atomic floats, for device threads and for host threads.
//!
//! A thread that waits is suspended and holds no lane. Waiters are served in order of arrival, and
//! an operation that need not wait or wake does not enter the scheduler. Nothing is poisoned: a
//! panic drops its guards. Each type is a [`Capture`](crate::Capture), so it can live in a
//! [`DeviceBox`](crate::DeviceBox) or a [`Buffer`](crate::Buffer).
//!
//! [`ToDevice`] and [`ToHost`] are channels between the host and running threads.
//!
//! Methods whose names end in `_unless_stopped` give up when the thread is
//! [asked to stop](crate::this_thread::stop_requested), with
//! [`ErrorKind::Stopped`](crate::ErrorKind::Stopped).

mod atomic_float;
mod bus;
mod grid_barrier;

// These are written once, over `platform`, which the `loom-models` package replaces.
mod barrier;
mod channel;
mod condvar;
mod latch;
mod mutex;
mod once_lock;
mod platform;
mod raw;
mod reentrant_mutex;
mod rw_lock;
mod semaphore;
mod several;

pub use std::sync::mpsc::{RecvError, RecvTimeoutError, SendError, TryRecvError, TrySendError};

pub use atomic_float::{AtomicF32, AtomicF64};
pub use barrier::{Barrier, BarrierWaitResult};
pub use bus::{Inbox, Outbox, ToDevice, ToHost};
pub use channel::Channel;
pub use condvar::{Condvar, WaitTimeoutResult};
pub use grid_barrier::GridBarrier;
pub use latch::Latch;
pub use mutex::{Mutex, MutexGuard};
pub use once_lock::OnceLock;
pub use reentrant_mutex::{ReentrantMutex, ReentrantMutexGuard};
pub use rw_lock::{RwLock, RwLockReadGuard, RwLockWriteGuard};
pub use semaphore::{Semaphore, SemaphorePermit};
pub use several::{lock_all, lock_both};
