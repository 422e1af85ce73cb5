//! The allocator's intrinsics, with addresses as numbers, and threads that call them.

use hipthreads::prelude::*;
use hipthreads_core::library::builtin;
use hipthreads_macros::{intrinsic, library};

#[intrinsic]
fn heap_allocate(bytes: usize, align: usize) -> *mut u8;

#[intrinsic]
fn heap_free(block: *mut u8, bytes: usize, align: usize);

#[intrinsic]
fn heap_resize(block: *mut u8, bytes: usize, new_bytes: usize, align: usize) -> bool;

/// `at` is 0 if it was refused.
#[derive(Clone, Copy, Debug, Default, DeviceType)]
pub struct Block {
    pub at: usize,
    pub bytes: usize,
    pub align: usize,
}

macro_rules! on_device {
    ($(pub fn $name:ident($($parameter:ident: $ty:ty),*) $(-> $output:ty)? $body:block)*) => {$(
        pub fn $name($(_: $ty),*) $(-> $output)? {
            unreachable!("the host has no such heap")
        }

        #[library]
        pub fn $name($($parameter: $ty),*) $(-> $output)? $body
    )*};
}

on_device! {
    pub fn allocate(bytes: usize, align: usize) -> Block {
        Block { at: heap_allocate(bytes, align) as usize, bytes, align }
    }

    pub fn free(block: Block) {
        heap_free(builtin::cast(block.at), block.bytes, block.align);
    }

    pub fn resize(block: Block, bytes: usize) -> bool {
        heap_resize(builtin::cast(block.at), block.bytes, bytes, block.align)
    }

    pub fn peek(at: usize) -> usize {
        builtin::read::<usize>(builtin::cast(at))
    }

    pub fn poke(at: usize, value: usize) {
        builtin::write::<usize>(builtin::cast(at), value);
    }
}

#[device_thread]
pub fn take(bytes: usize, align: usize) -> Block {
    allocate(bytes, align)
}

#[device_thread]
pub fn give(block: Block) {
    free(block);
}

#[device_thread]
pub fn give_each(blocks: Slice<Block>) {
    let block = blocks[blocks.len() - 1 - this_thread::index()];
    if block.at != 0 {
        free(block);
    }
}

/// The blocks that so many threads get, refusals included.
pub fn take_many(count: usize, bytes: usize) -> Buffer<Block> {
    let mut blocks = Buffer::filled(count, Block::default()).unwrap();
    take::task(bytes, 8).collect_into(blocks.slice_mut()).run().unwrap();
    blocks
}

pub fn give_all(blocks: Buffer<Block>) {
    give_each::task(blocks.slice()).bulk(blocks.len()).run().unwrap();
}
