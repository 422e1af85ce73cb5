//! The scheduler's functions, which `core/intrinsics.h` defines and explains.

pub(crate) mod wait;
pub(crate) mod watch;

use hipthreads_core::bridge::Body;
use hipthreads_core::library::builtin;
use hipthreads_macros::{intrinsic, library};

macro_rules! intrinsics {
    ($(fn $name:ident($($parameters:tt)*) $(-> $output:ty)?;)*) => {$(
        #[intrinsic]
        pub fn $name($($parameters)*) $(-> $output)?;
    )*};
}

#[intrinsic]
pub fn create_thread<B: Body, A>(arguments: A) -> u64;

#[intrinsic]
pub fn create_job<B: Body, A>(arguments: A, count: usize, width: u32, results: u64) -> u64;

#[intrinsic]
pub fn sum_in_step<T, const COUNT: usize>(operation: u32, values: *mut T);

#[intrinsic]
pub fn try_base_case<B: Body, A>(arguments: A, output: *mut u8) -> bool;

intrinsics! {
    fn frame_unavailable() -> u64;
    fn keep_apart();
    fn prepare_yield();
    fn prepare_run(child: u64, output: *mut u8, place: u32);
    fn run_job(child: u64, output: *mut u8, place: u32) -> bool;
    fn prepare_fork(a: u64, a_output: *mut u8, b: u64, b_output: *mut u8, place: u32);
    fn fork_error() -> u64;
    fn start_thread(made: u64, scope: u64) -> u64;
    fn prepare_join(thread: u64, place: u32);
    fn detach_thread(thread: u64);
    fn stop_thread(thread: u64);
    fn open_scope(memory: *mut u8) -> u64;
    fn prepare_close_scope(scope: u64, place: u32);
    fn atomic_stop_requested() -> bool;
    fn thread_index() -> usize;
    fn fiber_id() -> u32;
    fn thread_width() -> u32;
    fn thread_id() -> u64;
    fn thread_priority() -> u32;
    fn give_priority(made: u64, priority: u32) -> u64;
    fn prepare_wait(memory: *mut u8, address: *const u32, expected: u32, is_unordered: bool, place: u32);
    fn prepare_timed_wait(
        memory: *mut u8, address: *const u32, expected: u32, deadline: u64, stoppable: bool, place: u32
    );
    fn prepare_print(memory: *mut u8, place: u32) -> bool;
    fn end_timed_wait(memory: *mut u8) -> u32;
    fn prepare_collective(operation: u32, value: u64, place: u32);
    fn is_in_step(operation: u32, is_total: bool) -> bool;
    fn do_in_step(operation: u32, source: u32, value: u64, bytes: u32, is_total: bool) -> u64;
    fn try_collective(operation: u32, value: u64) -> bool;
    fn result_in_place() -> u64;
    fn spin(address: *const u32, expected: u32, credit: u32, in_crowd: bool) -> u32;
    fn collective_broken() -> bool;
    fn collective_result() -> u64;
    fn discard_thread(made: u64);
    fn free_thread(thread: u64);
    fn atomic_thread_ended(thread: u64) -> bool;
    fn thread_error(thread: u64) -> u64;
    fn thread_result(thread: u64) -> u64;
    fn fail_scope(scope: u64, error: u64);
    fn scope_error(scope: u64) -> u64;
    fn stop_scope(scope: u64);
    fn lane_count() -> usize;
    fn wave_size() -> u32;
    fn was_abandoned(memory: *mut u8) -> bool;
    fn heap_refusal() -> u64;
    fn end_unordered_wait(address: *const u32);
    fn wake(address: *const u32, count: u32) -> u32;
    fn take_line(address: *const u32) -> u64;
    fn pass_turn(line: u64) -> bool;
    fn end_wait_in_line(memory: *mut u8) -> u64;
    fn wake_all(address: *const u32);
    fn arrive_in_grid(counts: *mut u32, threads: u32) -> bool;
    fn wake_grid(counts: *mut u32, threads: u32);
    fn grid_round(watched: *const u32) -> u32;
    fn fills_wave() -> bool;
    fn watch_grid(watched: *const u32, earlier: u32, is_busy: bool) -> bool;
    fn bulk_size() -> usize;
    fn ask_host(key: u64, number: u64);
}

/// Where the user's code waits, for thread dumps. 0 means a yield.
#[library]
pub fn place() -> u32 {
    builtin::wrapping_add(builtin::caller_location(), 1)
}

/// The address of a local, which an intrinsic that takes the lane may keep.
#[library]
pub fn bytes_of<T>(local: &T) -> *mut u8 {
    builtin::cast(builtin::address_of(local))
}

/// Starts a thread or a job that has been made, and waits for it. Returns its error code, or 0.
#[library]
pub fn run_child(child: u64, is_job: bool, output: *mut u8) -> u64 {
    if !is_job {
        prepare_run(child, output, place());
    } else if run_job(child, output, place()) {
        return 0;
    }
    builtin::suspend();
    fork_error()
}

/// Follows a thread or a record that could not be made, and lets others run. Returns 0 if the
/// caller had only spawned too many in a row, or else the error.
#[library]
pub fn await_memory() -> u64 {
    let error = frame_unavailable();
    builtin::suspend();
    error
}
