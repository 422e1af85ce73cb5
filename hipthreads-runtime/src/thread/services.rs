//! What `hipthreads-system` calls for a `#[device(rustc)]` module, where a thread may have to suspend.

use hipthreads_core::__private::{any, callee_of};
use hipthreads_core::library::builtin;
use hipthreads_describe::Callee;
use hipthreads_macros::library;

use super::this_thread::yield_now;
use crate::intrinsics::wait::{self, Wakeup, await_output};
use crate::intrinsics::{self, await_memory};

/// The one of this name.
pub fn service(name: &str) -> Option<Callee> {
    Some(match name {
        "await_output" => callee_of(await_output::on_device),
        "await_memory" => callee_of(await_memory::on_device),
        "yield_now" => callee_of(yield_now::on_device),
        "sleep_until" => callee_of(|| sleep_until::on_device(any())),
        "wait_until" => callee_of(|| wait_until::on_device(any(), any(), any())),
        "start_detached" => callee_of(|| start_detached::on_device(any())),
        _ => return None,
    })
}

#[library]
fn sleep_until(deadline: u64) {
    wait::sleep_until(deadline, false);
}

/// False if the time is up.
#[library]
fn wait_until(address: *mut u8, expected: u32, deadline: u64) -> bool {
    let address: *const u32 = builtin::cast(address);
    if deadline != u64::MAX {
        return wait::wait_until(address, expected, deadline, false) == Wakeup::Woken;
    }
    wait::wait(address, expected) || wait::unwind_abandoned()
}

#[library]
fn start_detached(made: u64) {
    intrinsics::detach_thread(intrinsics::start_thread(made, 0));
}
