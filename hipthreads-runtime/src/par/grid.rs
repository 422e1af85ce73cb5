//! Runs a closure as a grid of threads.
//!
//! Nothing here asks for `Send` or `Sync`. The public methods do that for all that a closure of this
//! module can reach.

use std::marker::PhantomData;
use std::mem::ManuallyDrop;

use hipthreads_core::__private::{any, callee_of};
use hipthreads_core::bridge::Body;
use hipthreads_core::library::builtin;
use hipthreads_describe::Callee;
use hipthreads_macros::{intrinsic, library};

use crate::intrinsics;
use crate::thread::{hardware_concurrency, this_thread};

/// The fibers of a team. It is the same on every device, so that values are grouped alike.
pub const TEAM: usize = 32;

/// Makes a function part of the grid's body, which then knows where its team memory is.
#[intrinsic]
pub fn keep_inline();

/// Says that this loop and those around it end soon by themselves. They then get no pauses and no
/// yields, which would take a team apart.
#[intrinsic]
pub fn short_round();

#[intrinsic]
fn prefetch_line(address: u64);

/// Asks early for what will soon be read.
#[library]
pub fn prefetch<T>(place: *mut T) {
    prefetch_line(builtin::cast(place));
}

#[library(no_capture)]
struct Work<#[callable] F> {
    call: F,
}

/// Makes a type that stands for a thread body.
macro_rules! bodies {
    ($($name:ident: $function:ident;)*) => {$(
        struct $name<F>(PhantomData<F>);

        impl<F: Fn(usize)> Body for $name<F> {
            fn callee() -> Callee {
                callee_of(|| $function::on_device::<F>(any()))
            }
        }
    )*};
}

bodies! {
    CallCopy: call_copy;
    CallShared: call_shared;
}

#[library]
fn call_copy<F: Fn(usize)>(work: ManuallyDrop<Work<F>>) {
    (work.call)(this_thread::index());
}

#[library]
fn call_shared<F: Fn(usize)>(work: &Work<F>) {
    (work.call)(this_thread::index());
}

/// Calls `call` in each fiber of `count` threads, with the thread's index. Gives the first error's code, or 0.
#[library]
pub fn try_grid<F: Fn(usize)>(count: usize, width: usize, call: F) -> u64 {
    if count == 0 {
        return 0;
    }
    let (work, width) = (Work { call }, width as u32);
    loop {
        // A copy stays in registers, where no store can seem to change it.
        let job = if builtin::is_small_and_frozen::<Work<F>>() {
            let copy = (ManuallyDrop::new(builtin::read(&work)),);
            intrinsics::create_job::<CallCopy<F>, (ManuallyDrop<Work<F>>,)>(copy, count, width, 0)
        } else {
            intrinsics::create_job::<CallShared<F>, (&Work<F>,)>((&work,), count, width, 0)
        };
        if job != 0 {
            return intrinsics::run_child(job, true, intrinsics::bytes_of(&()));
        }
        let error = intrinsics::await_memory();
        if error != 0 {
            return error;
        }
    }
}

/// Ends this thread as the grid's did, if one failed.
#[library]
pub fn pass_on(error: u64) {
    if error != 0 {
        builtin::resume_unwind(error);
    }
}

/// Calls `call` with each index below `count`.
pub fn in_threads<F: Fn(usize)>(count: usize, call: F) {
    (0..count).for_each(call);
}

#[library]
pub fn in_threads<F: Fn(usize)>(count: usize, call: F) {
    pass_on(try_grid(count, 1, call));
}

/// The same in every fiber of `count` teams.
#[library]
pub fn in_teams<F: Fn(usize)>(count: usize, call: F) {
    pass_on(try_grid(count, TEAM, call));
}

/// How many teams can be expected to start at once. No result may depend on it.
#[library]
pub fn teams_at_once() -> usize {
    (hardware_concurrency() / TEAM * 7).div_ceil(8)
}

/// This fiber's place in its team.
#[library]
pub fn my_fiber() -> usize {
    this_thread::fiber_id() as usize
}
