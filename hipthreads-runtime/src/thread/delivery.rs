//! Puts a value of the host's on the device's heap, whatever its type.
//!
//! The host sends its bytes, and a row for each block that it owns. One `bulk` allocates the blocks and
//! fills in the pointers to them, and another then copies the bytes there.

use hipthreads_abi::error::Result;
use hipthreads_abi::records::messages::PACKED_ALIGNMENT;
use hipthreads_core::__private::{any, callee_of};
use hipthreads_core::bridge::parcel::{Block, Parcel};
use hipthreads_core::bridge::{self, Body};
use hipthreads_core::library::{builtin, raw};
use hipthreads_describe::Callee;
use hipthreads_driver::{Device, Memory, Transfer};
use hipthreads_macros::{intrinsic, library};
use hipthreads_scheduler::{Runtime, Shape, Spawn, copying};

use super::this_thread;
use crate::intrinsics;

/// So many bytes of a block are copied by one thread.
const PIECE_BYTES: usize = 512;

/// A block that a value needs.
#[library]
#[repr(C)]
struct Row {
    /// The offset of the pointer to it, in the bytes that were sent. That starts as null.
    pointer: usize,
    /// The device address of its bytes, or if `is_apart` is 0 their offset there.
    source: u64,
    is_apart: u64,
    bytes: usize,
    /// How many pieces the rows before it have.
    first_piece: usize,
}

/// Copies some ranges of the host's memory to new device memory, one after the other.
///
/// # Safety
/// Each pointer has that many bytes.
pub(super) unsafe fn stage(
    device: &'static Device,
    parts: &[(*const u8, usize)],
) -> Result<Memory> {
    let size: usize = parts.iter().map(|part| part.1).sum();
    let memory = device.allocate_coherent(size.next_multiple_of(PACKED_ALIGNMENT))?;
    let mut to = memory.address();
    for &(from, bytes) in parts {
        // SAFETY: the caller's promise. The memory has room, and no thread knows of it yet.
        copying(device, false, || unsafe { device.transfer(bytes, Transfer::Write { to, from }) })?;
        to += bytes as u64;
    }
    Ok(memory)
}

/// Runs a body that returns nothing, and waits for it.
pub(super) fn run(
    runtime: &'static Runtime,
    body: Callee,
    arguments: &[u8],
    priority: u32,
) -> Result<()> {
    let (entry, shape) = (runtime.entry(body)?, Shape::default());
    let spawn =
        Spawn { entry, arguments, output_bytes: 0, shape, priority, after: None, scope: None };
    runtime.spawn(spawn)?.wait()
}

/// Gives each block of a value its place, and returns the bytes of the value itself.
pub(super) fn deliver(
    runtime: &'static Runtime,
    mut parcel: Parcel,
    priority: u32,
) -> Result<Vec<u8>> {
    let (device, mut value) = (runtime.device(), std::mem::take(&mut parcel.value));
    if !parcel.blocks.is_empty() {
        let mut pieces = 0;
        let row = |&Block { pointer, start, sent_to, bytes }: &Block| {
            let (source, first_piece) = (sent_to.unwrap_or(start as u64), pieces);
            pieces += bytes.div_ceil(PIECE_BYTES);
            Row { pointer, source, is_apart: sent_to.is_some().into(), bytes, first_piece }
        };
        let (rows, stream): (Vec<Row>, _) =
            (parcel.blocks.iter().map(row).collect(), &parcel.stream);
        let parts = [
            (stream.as_ptr().cast(), stream.len()),
            (rows.as_ptr().cast(), size_of_val(&rows[..])),
        ];
        // SAFETY: those are the sizes of the two vectors.
        let memory = unsafe { stage(device, &parts) }?;
        let (start, mut arguments) = (memory.address(), [0; 32]);
        bridge::encode(&(start, start + stream.len() as u64, rows.len(), pieces), &mut arguments);
        run(runtime, Settle::callee(), &arguments, priority)?;
        // SAFETY: the stream starts with the value, and no thread uses it now.
        copying(device, false, || unsafe { device.read(start, &mut value) })?;
    }
    parcel.has_arrived();
    Ok(value)
}

/// The body [`settle`].
pub(super) struct Settle;

impl Body for Settle {
    fn callee() -> Callee {
        callee_of(|| settle::on_device(any(), any(), any(), any()))
    }
}

/// Leads the two `bulk`s. If the heap is full no other thread could be made, so it frees the blocks itself.
#[library]
fn settle(stream: u64, table: u64, count: usize, pieces: usize) {
    let rows: &[Row] = builtin::slice_from_parts(builtin::cast(table), count);
    let mut error = run_step(stream, rows, false, count);
    if error == 0 && pieces > 0 {
        error = run_step(stream, rows, true, pieces);
    }
    if error != 0 {
        for row in rows {
            let block = *pointer_of(stream, row);
            if block != 0 {
                raw::free(builtin::cast(block), row.bytes);
            }
        }
        builtin::resume_unwind(error);
    }
}

/// Returns the error code, or 0.
#[library]
fn run_step(stream: u64, rows: &[Row], fills: bool, count: usize) -> u64 {
    loop {
        let job =
            intrinsics::create_job::<Step, (u64, &[Row], bool)>((stream, rows, fills), count, 1, 0);
        if job != 0 {
            return intrinsics::run_child(job, true, builtin::cast(0u64));
        }
        let error = intrinsics::await_memory();
        if error != 0 {
            return error;
        }
    }
}

#[library]
fn pointer_of<'a>(stream: u64, row: &Row) -> &'a mut u64 {
    builtin::deref(builtin::cast(stream + row.pointer as u64))
}

/// The body [`step`].
struct Step;

impl Body for Step {
    fn callee() -> Callee {
        callee_of(|| step::on_device(any(), any(), any()))
    }
}

#[intrinsic]
fn heap_copy(to: *mut u8, from: *mut u8, bytes: usize);

/// Allocates the block of one row, or fills one piece.
#[library]
fn step(stream: u64, rows: &[Row], fills: bool) {
    let index = this_thread::index();
    if !fills {
        *pointer_of(stream, &rows[index]) = builtin::cast(raw::allocate(rows[index].bytes));
        return;
    }
    let row = &rows[rows.partition_point(|row| row.first_piece <= index) - 1];
    let done = (index - row.first_piece) * PIECE_BYTES;
    let (to, from) = (
        *pointer_of(stream, row),
        if row.is_apart == 0 { stream + row.source } else { row.source },
    );
    let bytes = PIECE_BYTES.min(row.bytes - done).next_multiple_of(PACKED_ALIGNMENT);
    heap_copy(builtin::cast(to + done as u64), builtin::cast(from + done as u64), bytes);
}
