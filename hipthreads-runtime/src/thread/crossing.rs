//! An `owned` thread that the host starts: how its arguments get to the device's heap, and its result
//! back.
//!
//! The body runs inside a wrapper, which waits for the signal of an `after` and packs the result. The
//! result stays whole on the device until the host has copied it, and then a thread drops it.

use std::cell::RefCell;
use std::marker::PhantomData;
use std::sync::Arc;

use hipthreads_abi::error::Result;
use hipthreads_abi::records::messages::PACKED_ALIGNMENT;
use hipthreads_core::__private::{Layout, any, callee_of};
use hipthreads_core::bridge::parcel::{self, Outgoing, Parcel};
use hipthreads_core::bridge::{self, Body, DeviceType, layout_of, register_instance};
use hipthreads_core::library::{builtin, raw};
use hipthreads_describe::Callee;
use hipthreads_driver::{Device, Memory, Transfer};
use hipthreads_macros::{intrinsic, library};
use hipthreads_scheduler::{Completion, Runtime, Shape, Spawn, copying};

use super::priority::Priority;
use super::task::Plan;
use super::this_thread;
use super::wrappers::Discard;
use crate::intrinsics::watch::outlast_signal;
use crate::signal::Signal;

/// A result, and what it owns as `builtin::pack` lays that out.
type Packed<R> = (R, Box<[u8]>);

/// The words of a signal, and the code of the error that refuses the result or 0.
type Words = [u64; 3];

/// The body [`from_host`].
struct FromHost<B, A, R>(PhantomData<(B, A, R)>);

impl<B: Body, A: DeviceType, R: DeviceType> Body for FromHost<B, A, R> {
    fn callee() -> Callee {
        callee_of(|| from_host::on_device::<B, A, R>(any(), any()))
    }
}

#[library]
fn from_host<B: Body, A, R>(arguments: A, words: Words) -> Packed<R> {
    let error = outlast_signal(words[0], words[1]);
    if error != 0 {
        builtin::resume_unwind(error);
    }
    let result = builtin::run_body::<B, A, R>(arguments);
    if words[2] != 0 {
        builtin::resume_unwind(words[2]);
    }
    let bytes = builtin::pack(&result, builtin::cast(0u64));
    let to = raw::allocate(bytes);
    let stream: Box<[u8]> = builtin::transmute(builtin::slice_from_parts(to, bytes));
    builtin::pack(&result, to);
    (result, stream)
}

/// Starts a thread of `B`. If that fails, the arguments have been dropped.
pub(super) fn start<B: Body, A: DeviceType + Send, R: DeviceType + Send>(
    arguments: A,
    plan: Plan,
    scope: Option<u64>,
) -> Result<Arc<Completion>> {
    // Here, so that only a program with such a thread has these bodies.
    register_instance::<FromHost<B, A, R>>();
    register_instance::<Place>();
    register_instance::<Discard<Packed<R>>>();
    let arguments = Outgoing::new(arguments)?;
    let fields = [layout_of::<A>(), layout_of::<Words>()];
    let (size, output_bytes) = (Layout::record(&fields).size, layout_of::<Packed<R>>().size);
    let (runtime, signal) = (Runtime::current()?, plan.after.unwrap_or(Signal::COMPLETE));
    Runtime::check_sizes(size, output_bytes)?;
    signal.completion().map_or(Ok(()), |source| runtime.check_own(source))?;
    let entry = runtime.entry(FromHost::<B, A, R>::callee())?;
    let priority = plan.priority.unwrap_or(Priority::Normal).bits();

    let large = RefCell::new(Vec::new());
    let check = |address| crate::device::check_view(runtime.device(), address);
    let parcel = arguments.pack(&check, &|from, bytes| {
        let memory = runtime.device().allocate_coherent(bytes.next_multiple_of(PACKED_ALIGNMENT))?;
        // SAFETY: `pack` vouches for the bytes, and the memory is as long.
        unsafe { upload(runtime.device(), &memory, 0, from, bytes)? };
        let address = memory.address();
        large.borrow_mut().push(memory);
        Ok(address)
    })?;
    let mut bytes = deliver(runtime, parcel, priority)?;
    drop(large);
    bytes.resize(size, 0);

    let mut spawn = |words: Words, scope| {
        bridge::encode(&words, &mut bytes[Layout::offset(&fields, 1)..]);
        let (arguments, shape) = (&bytes[..], Shape::default());
        runtime.spawn(Spawn { entry, arguments, output_bytes, shape, priority, after: None, scope })
    };
    let [node, detail] = signal.words();
    let refusal = parcel::check::<R>().err().map_or(0, |error| error.0);
    let thread = spawn([node, detail, refusal], scope).inspect_err(|error| {
        // The arguments are on the device by now, where a thread that fails at once drops them.
        let _ = spawn([0, error.0, 0], None).map(|thread| thread.wait());
    })?;
    if let Some(source) = signal.completion() {
        thread.note_printing(source.prints());
        thread.keep_alive(Arc::clone(source));
    }
    Ok(thread)
}

/// # Safety
/// `from` has that many bytes, and so has `memory` from `offset` on.
unsafe fn upload(device: &Device, memory: &Memory, offset: usize, from: *const u8, bytes: usize) -> Result<()> {
    let transfer = Transfer::Write { to: memory.address() + offset as u64, from };
    // SAFETY: the caller's promise, and no thread knows of the memory yet.
    copying(device, false, || unsafe { device.transfer(bytes, transfer) })
}

/// Runs a body that returns nothing, as one thread or as `count`.
fn run(runtime: &'static Runtime, body: Callee, arguments: &[u8], count: Option<usize>, priority: u32) -> Result<()> {
    let (entry, shape) = (runtime.entry(body)?, Shape { count, ..Shape::default() });
    let spawn = Spawn { entry, arguments, output_bytes: 0, shape, priority, after: None, scope: None };
    runtime.spawn(spawn)?.wait()
}

/// So many bytes of a block are copied by one thread.
const PIECE_BYTES: usize = 512;

/// What [`place`] does.
const ALLOCATE: u64 = 0;
const FILL: u64 = 1;
const FREE: u64 = 2;

/// Gives each part of a value a block of the heap, and returns the bytes of the value itself.
fn deliver(runtime: &'static Runtime, mut parcel: Parcel, priority: u32) -> Result<Vec<u8>> {
    let (device, mut value) = (runtime.device(), std::mem::take(&mut parcel.value));
    if !parcel.blocks.is_empty() {
        let table = parcel.stream.len();
        let staging = device.allocate_coherent(table + parcel.blocks.len() * size_of::<Row>())?;
        let (start, mut pieces) = (staging.address(), 0);
        let row = |block: &parcel::Block| {
            let first_piece = pieces;
            pieces += block.bytes.div_ceil(PIECE_BYTES);
            let source = block.sent_to.unwrap_or(start + block.start as u64);
            Row { pointer: start + block.pointer as u64, source, bytes: block.bytes, first_piece }
        };
        let rows: Vec<Row> = parcel.blocks.iter().map(row).collect();
        // SAFETY: the memory has room for both, and a row is plain data.
        unsafe {
            upload(device, &staging, 0, parcel.stream.as_ptr().cast(), parcel.stream.len())?;
            upload(device, &staging, table, rows.as_ptr().cast(), size_of_val(&rows[..]))?;
        }
        let step = |step: u64, count: usize| {
            let mut arguments = [0; 24];
            bridge::encode(&[start + table as u64, rows.len() as u64, step], &mut arguments);
            run(runtime, Place::callee(), &arguments, Some(count), priority)
        };
        step(ALLOCATE, rows.len())
            .and_then(|()| if pieces == 0 { Ok(()) } else { step(FILL, pieces) })
            // SAFETY: the stream starts with the value, and no thread uses it now.
            .and_then(|()| copying(device, false, || unsafe { device.read(start, &mut value) }))
            .inspect_err(|_| _ = step(FREE, rows.len()))?;
    }
    parcel.has_arrived();
    Ok(value)
}

/// A block that a value needs.
#[library]
#[repr(C)]
struct Row {
    /// Where the pointer to it is, in the bytes that were sent. That starts as null.
    pointer: u64,
    source: u64,
    bytes: usize,
    /// How many pieces the rows before it have.
    first_piece: usize,
}

/// The body [`place`].
struct Place;

impl Body for Place {
    fn callee() -> Callee {
        callee_of(|| place::on_device(any(), any(), any()))
    }
}

#[intrinsic]
fn heap_copy(to: *mut u8, from: *mut u8, bytes: usize);

/// Does a step for one row, or to fill for one piece.
#[library]
fn place(table: u64, count: usize, step: u64) {
    let rows: &[Row] = builtin::slice_from_parts(builtin::cast(table), count);
    let (index, mut low) = (this_thread::index(), 0);
    if step == FILL {
        let mut high = count;
        while high - low > 1 {
            let middle = (low + high) / 2;
            if rows[middle].first_piece <= index { low = middle } else { high = middle }
        }
    }
    let row = &rows[if step == FILL { low } else { index }];
    let pointer: &mut u64 = builtin::deref(builtin::cast(row.pointer));
    if step == ALLOCATE {
        *pointer = builtin::cast(raw::allocate(row.bytes));
    } else if step == FILL {
        let done = (index - row.first_piece) * PIECE_BYTES;
        let bytes = PIECE_BYTES.min(row.bytes - done).next_multiple_of(PACKED_ALIGNMENT);
        heap_copy(builtin::cast(*pointer + done as u64), builtin::cast(row.source + done as u64), bytes);
    } else if *pointer != 0 {
        raw::free(builtin::cast(*pointer), row.bytes);
    }
}

/// The result of a thread that has ended well. Dropping this has the device drop it.
struct Original<R: DeviceType> {
    runtime: &'static Runtime,
    bytes: Vec<u8>,
    result: PhantomData<R>,
}

impl<R: DeviceType> Original<R> {
    /// # Safety
    /// As for [`finish`].
    unsafe fn of(thread: &Arc<Completion>) -> Result<Self> {
        thread.wait()?;
        // SAFETY: the caller's promise, and the thread has completed well.
        let bytes = unsafe { thread.read_output(layout_of::<Packed<R>>().size, <[u8]>::to_vec) };
        Ok(Self { runtime: thread.runtime(), bytes, result: PhantomData })
    }
}

impl<R: DeviceType> Drop for Original<R> {
    fn drop(&mut self) {
        if std::mem::needs_drop::<R>() {
            let (body, priority) = (Discard::<Packed<R>>::callee(), Priority::Normal.bits());
            // If the device has failed, or has no memory for a thread, the value is lost.
            let _ = run(self.runtime, body, &self.bytes, None, priority);
        }
    }
}

/// Waits for a thread, and copies its result to the host.
///
/// # Safety
/// [`start`] made it for a body that returns `R`, and nothing else takes the result.
pub(super) unsafe fn finish<R: DeviceType + Send>(thread: &Arc<Completion>) -> Result<R> {
    // SAFETY: the caller's promise.
    let original = unsafe { Original::<R>::of(thread) }?;
    let device = original.runtime.device();
    let fetch = |from: u64, to: *mut u8, bytes: usize| {
        // The heap is not memory that is made for copies, any more than another library's is.
        // SAFETY: `unpack` vouches for `to`, and `from` is a block that only the result owns.
        copying(device, true, || unsafe { device.transfer(bytes, Transfer::Read { to, from }) })
    };
    let at = Layout::offset(&[layout_of::<R>(), layout_of::<Box<[u8]>>()], 1);
    // SAFETY: the wrapper returned an `R` and then the stream that it packed.
    unsafe { parcel::unpack(&original.bytes, bridge::decode(&original.bytes[at..]), &fetch) }
}

/// Waits for a thread, and drops its result where it is.
///
/// # Safety
/// As for [`finish`].
pub(super) unsafe fn drop_result<R: DeviceType>(thread: &Arc<Completion>) {
    // SAFETY: the caller's promise.
    drop(unsafe { Original::<R>::of(thread) });
}
