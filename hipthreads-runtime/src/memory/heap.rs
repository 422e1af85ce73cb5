//! Memory that device code allocates.

use hipthreads_abi::error::{Error, Result};
use hipthreads_macros::library;

use crate::intrinsics;

/// Aligned to 16. It waits while the arena grows, and fails at the memory limit.
#[library]
pub(crate) fn allocate(bytes: u32) -> Result<*mut u8> {
    loop {
        let memory = intrinsics::allocate_frame(bytes);
        if memory as usize != 0 {
            return Ok(memory);
        }
        let error = intrinsics::await_memory();
        if error != 0 {
            return Err(Error(error));
        }
    }
}

/// `bytes` is what it was allocated with. Any thread may free it.
#[library]
pub(crate) fn free(memory: *mut u8, bytes: u32) {
    intrinsics::free_frame(memory, bytes);
}
