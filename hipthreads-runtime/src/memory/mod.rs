//! Device memory: its owners, [`Buffer`] and [`DeviceBox`], and the views that threads take.

mod address;
mod aligned;
mod atomics;
mod boxed;
mod buffer;
mod handed_over;
mod heap;
mod iteration;
mod lending;
mod pinned;
mod prefetch;
mod slice;
mod storage;

pub use aligned::Aligned;
pub use atomics::Atomic;
pub(crate) use atomics::Bits;
pub use boxed::{DeviceBox, Ref};
pub use buffer::Buffer;
pub use pinned::PinnedBuffer;
pub use slice::{Chunks, Number, SharedSlice, Slice, SliceMut};

/// Panics on every backend, so that a program that works on the CPU also works on a GPU.
#[cold]
#[track_caller]
fn host_access(view: &str) -> ! {
    panic!(
        "the host cannot read or write through a `{view}`, which points to device memory. Copy \
         the data to the host with `Buffer::to_vec` or `DeviceBox::into_inner`. While threads run, \
         use `read_atomic` and `write_atomic` for an atomic, and `sync::ToDevice` and `sync::ToHost` \
         in place of a `Channel`"
    )
}
