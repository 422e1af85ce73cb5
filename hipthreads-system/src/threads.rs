//! Threads, waits and the clock, as far as `std` asks the system for them.

use std::num::NonZero;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::{AcqRel, Acquire};

use crate::device;
use crate::locals::{self, fail};

pub(crate) const TRY_AGAIN: i32 = 11;
const TIMED_OUT: i32 = 110;
const NEVER: u64 = u64::MAX;
const SECOND: u64 = 1_000_000_000;

const RUNNING: u32 = 0;
const ENDED: u32 = 1;
const DETACHED: u32 = 2;

/// A `pthread_t` is its address. The thread or its handle frees it, whichever is done with it last.
struct Thread {
    state: AtomicU32,
    body: unsafe extern "C" fn(*mut u8) -> *mut u8,
    /// The argument, and then the result.
    value: *mut u8,
}

#[unsafe(export_name = "device:pthread_create")]
extern "C" fn spawn(
    handle: &mut *mut Thread,
    _attributes: *const u8,
    body: unsafe extern "C" fn(*mut u8) -> *mut u8,
    value: *mut u8,
) -> i32 {
    let thread = device::heap_allocate(size_of::<Thread>(), align_of::<Thread>()).cast::<Thread>();
    if thread.is_null() {
        return TRY_AGAIN;
    }
    *handle = thread;
    // SAFETY: the record is new, and `run` takes one. What is made is started once.
    unsafe {
        thread.write(Thread { state: AtomicU32::new(RUNNING), body, value });
        loop {
            match device::create_thread(thread.cast()) {
                0 if device::await_memory() == 0 => {}
                0 => break drop(Box::from_raw(thread)),
                made => {
                    device::start_detached(made);
                    return 0;
                }
            }
        }
    }
    TRY_AGAIN
}

#[unsafe(export_name = "hook:run_thread")]
unsafe extern "C" fn run(thread: *mut Thread) {
    // SAFETY: the record lives until this thread has ended it, and a wake does not read it.
    unsafe {
        (*thread).value = ((*thread).body)((*thread).value);
        locals::end();
        let state = (*thread).state.as_ptr();
        match (*thread).state.swap(ENDED, AcqRel) {
            DETACHED => drop(Box::from_raw(thread)),
            _ => device::wake_all(state),
        }
    }
}

#[unsafe(export_name = "device:pthread_join")]
unsafe extern "C" fn join(thread: *mut Thread, result: Option<&mut *mut u8>) -> i32 {
    // SAFETY: the caller has the handle, and gives it up.
    unsafe {
        while (*thread).state.load(Acquire) == RUNNING {
            device::wait_until((*thread).state.as_ptr(), RUNNING, NEVER);
        }
        let value = Box::from_raw(thread).value;
        result.into_iter().for_each(|result| *result = value);
    }
    0
}

#[unsafe(export_name = "device:pthread_detach")]
unsafe extern "C" fn detach(thread: *mut Thread) -> i32 {
    // SAFETY: as in `join`.
    unsafe {
        if (*thread).state.swap(DETACHED, AcqRel) == ENDED {
            drop(Box::from_raw(thread));
        }
    }
    0
}

#[unsafe(export_name = "device:pthread_self")]
extern "C-unwind" fn current() -> usize {
    locals::block().addr()
}

/// A device thread's stack grows as needed, and only `std` keeps its name.
macro_rules! have_no_effect {
    ($($name:ident)*) => {$(
        #[unsafe(export_name = concat!("device:", stringify!($name)))]
        extern "C" fn $name() -> i32 {
            0
        }
    )*};
}

have_no_effect!(pthread_attr_init pthread_attr_destroy pthread_attr_setstacksize pthread_setname_np);

/// `std` reads `RUST_MIN_STACK`, and rayon its number of threads.
#[unsafe(export_name = "device:getenv")]
extern "C" fn variable() -> *const u8 {
    std::ptr::null()
}

#[unsafe(export_name = "device::available_parallelism")]
fn parallelism() -> std::io::Result<NonZero<usize>> {
    Ok(NonZero::new(device::unit_count() as usize).unwrap_or(NonZero::<usize>::MIN))
}

#[unsafe(export_name = "device:sysconf")]
extern "C-unwind" fn setting(name: i32) -> i64 {
    const PAGE_SIZE: i32 = 30;
    const PROCESSORS: [i32; 2] = [83, 84];
    match name {
        PAGE_SIZE => 4096,
        _ if PROCESSORS.contains(&name) => device::unit_count() as i64,
        _ => panic!("this `sysconf` cannot run on a device"),
    }
}

#[unsafe(export_name = "device:sched_yield")]
extern "C" fn yield_now() -> i32 {
    device::yield_now();
    0
}

/// A `timespec`.
#[repr(C)]
struct Time {
    seconds: u64,
    nanoseconds: u64,
}

impl Time {
    fn deadline(&self, is_absolute: bool) -> u64 {
        let start = if is_absolute { 0 } else { device::clock_nanoseconds() };
        self.seconds.saturating_mul(SECOND).saturating_add(self.nanoseconds).saturating_add(start)
    }
}

fn require_steady(clock: i32) {
    const MONOTONIC: i32 = 1;
    assert!(clock == MONOTONIC, "`SystemTime` cannot run on a device, which has only `Instant`");
}

#[unsafe(export_name = "device:clock_gettime")]
extern "C-unwind" fn read_clock(clock: i32, time: &mut std::mem::MaybeUninit<Time>) -> i32 {
    require_steady(clock);
    let now = device::clock_nanoseconds();
    time.write(Time { seconds: now / SECOND, nanoseconds: now % SECOND });
    0
}

#[unsafe(export_name = "device:nanosleep")]
extern "C" fn sleep(time: &Time) -> i32 {
    device::sleep_until(time.deadline(false));
    0
}

#[unsafe(export_name = "device:clock_nanosleep")]
extern "C-unwind" fn sleep_by(clock: i32, flags: i32, time: &Time) -> i32 {
    require_steady(clock);
    device::sleep_until(time.deadline(flags != 0));
    0
}

#[unsafe(export_name = "device:syscall")]
unsafe extern "C-unwind" fn call(
    number: i64,
    address: *const u32,
    operation: i32,
    value: u32,
    time: *const Time,
) -> isize {
    const FUTEX: i64 = if cfg!(target_arch = "x86_64") { 202 } else { 98 };
    const THREAD_ID: i64 = if cfg!(target_arch = "x86_64") { 186 } else { 178 };
    const PRIVATE: i32 = 128;
    const WAIT_FOR: i32 = 0;
    const WAKE: i32 = 1;
    const WAIT_UNTIL: i32 = 9;
    match (number, operation & !PRIVATE) {
        (FUTEX, WAKE) => device::wake(address, value) as isize,
        // SAFETY: the caller vouches for both addresses.
        (FUTEX, kind @ (WAIT_FOR | WAIT_UNTIL)) => unsafe {
            let deadline = time.as_ref().map_or(NEVER, |time| time.deadline(kind == WAIT_UNTIL));
            if device::wait_until(address, value, deadline) { 0 } else { fail(TIMED_OUT) }
        },
        (THREAD_ID, _) => (current() >> 4 & i32::MAX as usize) as isize,
        _ => panic!("this `syscall` cannot run on a device"),
    }
}
