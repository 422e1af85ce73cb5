//! Blocks of the heap. Each is aligned for any type, and one of 0 bytes takes no memory.
//!
//! A size is rounded up, because an unsized cell does not know its padding when it is freed.

use hipthreads_describe::types::MOST_ALIGNED;
use hipthreads_macros::{intrinsic, library};

use crate::library::builtin::{cast, resume_unwind, wrapping_add};

#[intrinsic]
fn heap_allocate(bytes: usize, align: usize) -> *mut u8;

#[intrinsic]
fn heap_free(block: *mut u8, bytes: usize, align: usize);

#[intrinsic]
fn heap_resize(block: *mut u8, bytes: usize, new_bytes: usize, align: usize) -> bool;

#[intrinsic]
fn heap_refusal() -> u64;

#[intrinsic]
fn move_bytes(to: usize, from: usize, bytes: usize);

/// The address of every block of 0 bytes.
#[library]
pub fn dangling() -> *mut u8 {
    cast(MOST_ALIGNED)
}

/// `bytes` is at most `isize::MAX`.
#[library]
fn rounded(bytes: usize) -> usize {
    wrapping_add(bytes, const { MOST_ALIGNED - 1 }) & const { !(MOST_ALIGNED - 1) }
}

/// Null if there is no memory.
#[library]
pub fn try_allocate(bytes: usize) -> *mut u8 {
    if bytes == 0 { dangling() } else { heap_allocate(rounded(bytes), MOST_ALIGNED) }
}

/// Unwinds the thread if there is no memory.
#[library]
pub fn allocate(bytes: usize) -> *mut u8 {
    let block = try_allocate(bytes);
    if block as usize == 0 { out_of_memory() } else { block }
}

/// A block with the same contents, as far as both reach. If it is null, the old one is as it was.
#[library]
pub fn try_reallocate(block: *mut u8, bytes: usize, new_bytes: usize) -> *mut u8 {
    let kept = if bytes < new_bytes { bytes } else { new_bytes };
    if kept != 0 && heap_resize(block, rounded(bytes), rounded(new_bytes), MOST_ALIGNED) {
        return block;
    }
    let new = try_allocate(new_bytes);
    if new as usize != 0 {
        move_bytes(new as usize, block as usize, rounded(kept));
        free(block, bytes);
    }
    new
}

/// `bytes` is what the block was asked for with. Any thread may free it.
#[library]
pub fn free(block: *mut u8, bytes: usize) {
    if bytes != 0 {
        heap_free(block, rounded(bytes), MOST_ALIGNED);
    }
}

/// Unwinds the thread, after an allocation has failed.
#[library]
pub fn out_of_memory() -> ! {
    resume_unwind(heap_refusal())
}

/// Frees a block when it is dropped, also by a panic.
#[library(no_capture)]
pub struct Block {
    pub address: *mut u8,
    pub bytes: usize,
}

impl Drop for Block {
    fn drop(&mut self) {}
}

#[library]
impl Drop for Block {
    fn drop(&mut self) {
        free(self.address, self.bytes);
    }
}
