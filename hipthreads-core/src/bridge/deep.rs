//! Recursion as deep as a value is nested, which may be deeper than any one stack.

use std::cell::Cell;
use std::panic::resume_unwind;
use std::thread;

use hipthreads_abi::error::{Error, ErrorKind, Result};

/// Only the pages that are used take memory.
const STACK_BYTES: usize = 128 << 20;
/// What is left for the frames between two levels.
const SPARE_BYTES: usize = 8 << 20;

/// Moves a recursion to a new host thread whenever a stack is full.
pub(super) struct Stacks {
    /// The stack that is in use is full below this address.
    floor: Cell<usize>,
    in_use: Cell<usize>,
    most_in_use: Cell<usize>,
}

/// Something of a thread that waits while another uses it.
struct Lent<T>(T);

// SAFETY: only one of the two threads runs, and the values that they convert are `Send`.
unsafe impl<T> Send for Lent<T> {}

fn stack_pointer() -> usize {
    let local = 0u8;
    std::hint::black_box(&raw const local).addr()
}

/// Does `work` on a host thread with so many stacks' worth of room, and waits for it.
pub(super) fn on_new_stack(stacks: usize, work: &mut dyn FnMut()) -> Result<()> {
    thread::scope(|scope| {
        let (builder, work) = (thread::Builder::new().name("hipthreads copy".into()), Lent(work));
        let thread = builder.stack_size(stacks * STACK_BYTES).spawn_scoped(scope, move || {
            let work = work;
            work.0();
        });
        let thread = thread.map_err(|error| {
            Error::new(ErrorKind::Unavailable, format!("cannot start a host thread: {error}"))
        })?;
        thread.join().map_err(|panic| resume_unwind(panic))
    })
}

impl Stacks {
    /// The caller's stack is of unknown size, so a recursive type leaves it at once.
    pub(super) fn new(is_recursive: bool) -> Self {
        let floor = Cell::new(if is_recursive { usize::MAX } else { 0 });
        Self { floor, in_use: Cell::new(0), most_in_use: Cell::new(0) }
    }

    pub(super) fn most_in_use(&self) -> usize {
        self.most_in_use.get()
    }

    /// Does one level of the recursion.
    pub(super) fn descend(&self, level: &mut dyn FnMut()) -> Result<()> {
        if stack_pointer() > self.floor.get() {
            level();
            return Ok(());
        }
        let (floor, in_use) = (self.floor.get(), self.in_use.replace(self.in_use.get() + 1));
        self.most_in_use.set(self.most_in_use.get().max(in_use + 1));
        let outcome = on_new_stack(1, &mut || {
            self.floor.set(stack_pointer() - (STACK_BYTES - SPARE_BYTES));
            level();
        });
        self.floor.set(floor);
        self.in_use.set(in_use);
        outcome
    }
}
