//! A forked child has none of the runtime's threads, and may not use a GPU's driver or pinned memory.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use hipthreads_abi::error::{Error, ErrorKind};

static IS_CHILD: AtomicBool = AtomicBool::new(false);
static ERROR: OnceLock<Error> = OnceLock::new();

/// Called before the first device is opened.
pub(crate) fn watch_for_forks() {
    extern "C" fn in_child() {
        IS_CHILD.store(true, Relaxed);
    }
    ERROR.get_or_init(|| {
        // SAFETY: the handler only stores to an atomic.
        unsafe { libc::pthread_atfork(None, None, Some(in_child)) };
        refusal()
    });
}

fn refusal() -> Error {
    let text = "this process was forked from one that had used hipthreads, so it has no device: \
                fork before the first use, or start a new program";
    Error::new(ErrorKind::Unavailable, text)
}

/// What everything fails with, in the child of a process that had opened a device.
#[inline]
pub fn forked() -> Option<Error> {
    IS_CHILD.load(Relaxed).then(|| ERROR.get().copied().unwrap_or_else(refusal))
}
