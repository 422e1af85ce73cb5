//! Senders nest to any depth, and lowering or dropping one recurses as deep.

use std::cell::Cell;
use std::{mem, panic, thread};

use hipthreads_driver::Device;

/// How many levels the caller's own stack is trusted with.
const FIRST_LEVELS: u32 = 32;
const LEVELS: u32 = 2048;
/// Several times what a level takes in a debug build.
const LEVEL_BYTES: usize = 32 << 10;

thread_local! {
    static LEVELS_LEFT: Cell<u32> = const { Cell::new(FIRST_LEVELS) };
}

/// Does one level of a recursion, on a new stack if this one may be used up.
pub(super) fn deeper<R: Send>(work: impl FnOnce() -> R + Send) -> R {
    struct Restore(u32);
    impl Drop for Restore {
        fn drop(&mut self) {
            LEVELS_LEFT.set(self.0);
        }
    }
    let left = Restore(LEVELS_LEFT.get());
    let mut work = Some(work);
    if left.0 == 0 {
        let device = Device::current();
        let elsewhere = || {
            LEVELS_LEFT.set(LEVELS);
            let work = work.take().expect("it has not been done");
            match device {
                Ok(device) => device.enter(work),
                Err(_) => work(),
            }
        };
        let builder = thread::Builder::new().stack_size(LEVELS as usize * LEVEL_BYTES);
        if let Ok(joined) =
            thread::scope(|s| builder.spawn_scoped(s, elsewhere).map(|it| it.join()))
        {
            return joined.unwrap_or_else(|panic| panic::resume_unwind(panic));
        }
    }
    LEVELS_LEFT.set(left.0.saturating_sub(1));
    work.expect("no other thread has taken it")()
}

/// Things that may each own more of the same.
pub(super) struct Nested<T: Send>(Vec<T>);

impl<T: Send> Nested<T> {
    pub(super) fn new(items: Vec<T>) -> Self {
        Self(items)
    }

    pub(super) fn take(&mut self) -> Vec<T> {
        mem::take(&mut self.0)
    }
}

impl<T: Send> Drop for Nested<T> {
    fn drop(&mut self) {
        let items = self.take();
        if !items.is_empty() {
            deeper(move || drop(items));
        }
    }
}
