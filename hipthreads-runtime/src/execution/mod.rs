//! Senders: graphs of device work that are described first and started as one, after C++26's
//! `std::execution`.
//!
//! A [`Sender`] starts with [`schedule`], [`just`], [`when_all`], [`when_any`] or a
//! [`Signal`](crate::Signal). Each [`Stage`] is added with `|` or with the method of its name.
//! Nothing runs until [`sync_wait`], `.await` or [`ensure_started`].
//!
//! ```
//! use hipthreads::execution::*;
//! use hipthreads::{Queue, prelude::*};
//!
//! #[device_thread]
//! fn number(values: SharedSlice<u32>) {
//!     values.store(this_thread::index(), this_thread::index() as u32);
//! }
//!
//! let (queue, mut values) = (Queue::new(), Buffer::from_slice(&[0; 100])?);
//! let view = values.shared();
//! let work = schedule(queue.scheduler())
//!     | parallel_for(100, number::task(view))
//!     | reduce(view, 0, device_fn!(|a: u32, b: u32| a + b))
//!     | then(device_fn!(|sum: u32| sum / 2));
//! assert_eq!(sync_wait(work)?, Some(2475));
//! # Ok::<(), hipthreads::Error>(())
//! ```
//!
//! A sender ends in one of three ways: with a value, with an error, or stopped. The last two skip
//! every stage up to an [`upon_error`] or an [`upon_stopped`].

// Starting a sender lowers it to a `program`: lists of steps in device memory, which a device
// thread runs through in `interpreter`.
mod adapters;
mod commands;
mod consumers;
mod depth;
mod device_fn;
mod eager;
mod grid;
mod grid_loop;
mod interpreter;
mod let_value;
mod operation;
mod ownership;
mod pool;
mod program;
mod sender;
mod server;
mod sources;
mod transfers;

pub use adapters::{continues_on, reduce, repeat, then, upon_error, upon_stopped};
pub use commands::{parallel_for, single_task, submit};
pub use consumers::{SenderFuture, Split, ensure_started, split, sync_wait};
pub use device_fn::DeviceFn;
pub(crate) use device_fn::private;
pub use eager::{Eager, EagerScheduler};
pub use grid::{Extents, index_2d, index_3d};
/// Makes a [`DeviceFn`] from a closure, whose body is device code.
///
/// It captures by value, as [`task!`](crate::task) does. Its parameters take the value that it is
/// sent: none for `()`, and one for each field of a tuple or one for the whole.
pub use hipthreads_macros::device_fn;
pub use let_value::let_value;
pub use sender::{Adapter, BoxSender, Sender, Stage};
pub use sources::{
    Schedule, Scheduler, Senders, just, just_error, just_stopped, schedule, when_all, when_any,
};
pub use transfers::{
    Advice, Destination, Source, View, copy, fill, mem_advise, memcpy, memset, prefetch,
};

/// Keeps other crates from implementing this module's traits.
mod sealed {
    pub trait Sealed {}
}
