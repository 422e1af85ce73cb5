//! Parallel iterators and sorts for device code, with rayon's names.
//!
//! The last call of a chain runs it in a grid of threads, and waits for them. So its closures may
//! borrow, and they may also block, panic or run chains of their own. A result depends only on the
//! input. On the host, a chain runs in order on the calling thread, and gives that same result.
//!
//! ```
//! use hipthreads::{par::*, prelude::*, task};
//!
//! let mut values = Buffer::from_fn(1000, |i| i as u32)?;
//! let mut view = values.slice_mut();
//! let sum = task!(move || {
//!     let offset = 5;
//!     view.par_iter_mut().for_each(|value| *value += offset);
//!     view.par_iter().filter(|value| **value % 2 == 0).sum::<u32>()
//! });
//! assert_eq!(sum.run()?, 252_500);
//! # Ok::<(), hipthreads::Error>(())
//! ```
//!
//! Many threads share a closure, so it cannot use a `Cell`:
//!
//! ```compile_fail,E0277
//! use hipthreads::{par::*, task};
//!
//! task!(move || {
//!     let count = std::cell::Cell::new(0);
//!     (0..9).into_par_iter().for_each(|_| count.set(count.get() + 1));
//! });
//! ```
//!
//! A chain's hidden methods give safe code nothing that it can use:
//!
//! ```compile_fail,E0624
//! use hipthreads::par::*;
//!
//! [0u8].par_iter().__referents().unwrap().part_mut(0, 1 << 30).fill(1);
//! ```
//!
//! `docs/parallel.md` says what is promised, and what differs from rayon.

mod adapters;
mod collect;
mod grid;
mod ranges;
mod raw;
mod reduce;
mod scan;
mod search;
mod slices;
mod slots;
mod sort;
mod traits;
mod vectors;

pub use slices::{ParallelSlice, ParallelSliceMut};
pub use traits::{IndexedParallelIterator, IntoParallelIterator, ParallelIterator};
