//! Channels between the host and running threads.
//!
//! The values are in a ring of slots in pinned memory, the *page*. Only loads and stores cross the bus,
//! so the host's threads take turns under a lock, and the device's draw tickets in device memory.
//!
//! The host writes one count: how many values it has sent, or how many it has had room for. Threads turn
//! that count into permits (`device_end`). One that goes to sleep asks the host to ring a doorbell at the
//! next change, which is a command and so also brings back a kernel that has left (`host_end`).

mod device_end;
mod host_end;
mod to_device;
mod to_host;

pub use to_device::{Inbox, ToDevice};
pub use to_host::{Outbox, ToHost};

/// A bit of the host's count, and of the tickets of threads that send.
const CLOSED: u64 = 1 << 63;

/// Where the page has the host's count.
const COUNT: u64 = 0;
/// Where a thread asks for the doorbell. The host clears it before it rings.
const WANTS_RING: u64 = 128;
/// Where 1 more than the number of values ever sent to the host stands, once that is final.
const TOTAL: u64 = 136;
/// Where the slots start. A channel to the device then has a receipt for each.
const SLOTS: u64 = 256;

/// Gives a view a host side that says what to use in its place.
macro_rules! view {
    ($view:ident, $owner:ident) => {
        // SAFETY: it is addresses that mean the same to every thread, and moves only captures.
        unsafe impl<T: Capture> Capture for $view<'_, T> {}
        // SAFETY: as above.
        unsafe impl<T: Send> Send for $view<'_, T> {}
        // SAFETY: as above.
        unsafe impl<T: Send> Sync for $view<'_, T> {}

        impl<T> Copy for $view<'_, T> {}

        #[library(both)]
        impl<T> Clone for $view<'_, T> {
            fn clone(&self) -> Self {
                *self
            }
        }

        impl<T> fmt::Debug for $view<'_, T> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.debug_struct(stringify!($view)).finish_non_exhaustive()
            }
        }

        impl<T: Capture> fmt::Debug for $owner<T> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                let capacity = self.host.end.capacity;
                f.debug_struct(stringify!($owner))
                    .field("capacity", &capacity)
                    .finish_non_exhaustive()
            }
        }

        #[cold]
        #[track_caller]
        fn on_host() -> ! {
            let (view, owner) = (stringify!($view), stringify!($owner));
            panic!(
                "only device threads can use an `{view}`. The host has the other end, the `{owner}`"
            )
        }
    };
}
use view;
