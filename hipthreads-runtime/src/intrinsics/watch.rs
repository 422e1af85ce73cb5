//! Lets a device thread wait for a node, which is how the device knows a signal.

use hipthreads_macros::{intrinsic, library};

use super::{await_memory, wait};

#[intrinsic]
pub(crate) fn open_watch(node: u64) -> u64;

#[intrinsic]
pub(crate) fn watch_flag(watch: u64) -> *const u32;

#[intrinsic]
pub(crate) fn close_watch(watch: u64) -> u64;

#[intrinsic]
pub(crate) fn read_flag(flag: *const u32) -> bool;

/// Waits for a node, whatever stop is requested, and returns its error code. Without a node, that
/// is `detail`.
#[library]
pub(crate) fn outlast_signal(node: u64, detail: u64) -> u64 {
    if node == 0 {
        return detail;
    }
    let watch = match watch_node(node) {
        Ok(watch) => watch,
        Err(error) => return error,
    };
    while !read_flag(watch_flag(watch)) {
        wait::wait(watch_flag(watch), 0);
    }
    close_watch(watch)
}

#[library]
pub(crate) fn watch_node(node: u64) -> Result<u64, u64> {
    loop {
        let watch = open_watch(node);
        if watch != 0 {
            return Ok(watch);
        }
        let error = await_memory();
        if error != 0 {
            return Err(error);
        }
    }
}
