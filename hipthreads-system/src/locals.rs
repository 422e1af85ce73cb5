//! Thread-local values. A thread's are in one block of the heap, which it gets when it first uses any.

use std::cell::Cell;
use std::ptr::null_mut;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicPtr, AtomicUsize};

use crate::{device, heap};

type Destructor = unsafe extern "C" fn(*mut u8);

/// One more thing to do when the thread ends.
struct Farewell {
    destructor: Destructor,
    value: *mut u8,
    earlier: *mut Farewell,
}

/// How many keys C code may make. `std` takes one.
const KEYS: usize = 8;
static KEYS_MADE: AtomicUsize = AtomicUsize::new(0);
static KEY_DESTRUCTORS: [AtomicPtr<()>; KEYS] = [const { AtomicPtr::new(null_mut()) }; KEYS];

thread_local! {
    static FAREWELLS: Cell<*mut Farewell> = const { Cell::new(null_mut()) };
    static KEY_VALUES: [Cell<*mut u8>; KEYS] = const { [const { Cell::new(null_mut()) }; KEYS] };
    static ERROR: Cell<i32> = const { Cell::new(0) };
}

#[unsafe(export_name = "hook:locals")]
pub(crate) extern "C-unwind" fn block() -> *mut u8 {
    // SAFETY: the slot is this thread's, and lives as long.
    let slot = unsafe { &mut *device::thread_slot() };
    if !slot.is_set {
        (slot.block, slot.is_set) = (new_block(), true);
    }
    slot.block
}

#[cold]
#[inline(never)]
fn new_block() -> *mut u8 {
    let block = device::heap_allocate(device::locals_size(), device::locals_align());
    if block.is_null() {
        heap::refuse();
    }
    // SAFETY: both have that size, a multiple of 16. Unlike `memcpy` this never pauses, so its callers need not.
    unsafe { device::heap_copy(block, device::locals_template(), device::locals_size()) };
    block
}

/// Drops the thread's values and frees their block.
#[unsafe(export_name = "hook:end_locals")]
#[inline(never)]
pub(crate) extern "C-unwind" fn end() {
    /// As `PTHREAD_DESTRUCTOR_ITERATIONS`.
    const ROUNDS: usize = 4;
    let slot = device::thread_slot();
    // SAFETY: the slot is this thread's. Each destructor was registered for its value, and runs once.
    unsafe {
        if !(*slot).is_set {
            return;
        }
        for _ in 0..ROUNDS {
            while !FAREWELLS.get().is_null() {
                let Farewell { destructor, value, earlier } = *Box::from_raw(FAREWELLS.get());
                FAREWELLS.set(earlier);
                destructor(value);
            }
            for (key, destructor) in
                KEY_DESTRUCTORS.iter().enumerate().take(KEYS_MADE.load(Relaxed))
            {
                let value = KEY_VALUES.with(|values| values[key].replace(null_mut()));
                let destructor = destructor.load(Acquire);
                if !value.is_null() && !destructor.is_null() {
                    std::mem::transmute::<*mut (), Destructor>(destructor)(value);
                }
            }
        }
        device::heap_free((*slot).block, device::locals_size(), device::locals_align());
        (*slot).is_set = false;
    }
}

#[unsafe(export_name = "device:__cxa_thread_atexit_impl")]
extern "C-unwind" fn at_end(destructor: Destructor, value: *mut u8) -> i32 {
    FAREWELLS.set(Box::into_raw(Box::new(Farewell {
        destructor,
        value,
        earlier: FAREWELLS.get(),
    })));
    0
}

#[unsafe(export_name = "device:pthread_key_create")]
extern "C" fn make_key(key: &mut u32, destructor: *mut ()) -> i32 {
    // Threads that race for `std`'s one key each make it, and all but one then delete theirs.
    for (index, known) in KEY_DESTRUCTORS.iter().enumerate().skip(1) {
        let marker = if destructor.is_null() { ignore as *mut () } else { destructor };
        let seen = known.compare_exchange(null_mut(), marker, Release, Relaxed);
        if seen.is_ok() || seen == Err(destructor) {
            KEYS_MADE.fetch_max(index + 1, Relaxed);
            *key = index as u32;
            return 0;
        }
    }
    crate::threads::TRY_AGAIN
}

extern "C" fn ignore(_: *mut u8) {}

#[unsafe(export_name = "device:pthread_key_delete")]
extern "C" fn delete_key() -> i32 {
    0
}

#[unsafe(export_name = "device:pthread_setspecific")]
extern "C-unwind" fn set_key(key: u32, value: *mut u8) -> i32 {
    KEY_VALUES.with(|values| values[key as usize % KEYS].set(value));
    0
}

#[unsafe(export_name = "device:__errno_location")]
extern "C" fn error_location() -> *mut i32 {
    ERROR.with(Cell::as_ptr)
}

/// How a C function fails.
pub(crate) fn fail(error: i32) -> isize {
    ERROR.set(error);
    -1
}
