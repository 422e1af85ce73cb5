//! An `owned` thread that the host starts: its arguments are copied to the device's heap, and its
//! result back.
//!
//! The body is started by a wrapper, which waits for the signal of an `after` and packs the result. The
//! result stays whole on the device until the host has copied it, and then a thread drops it.

use std::cell::RefCell;
use std::marker::PhantomData;
use std::sync::Arc;

use hipthreads_abi::error::Result;
use hipthreads_core::__private::{Layout, any, callee_of};
use hipthreads_core::bridge::parcel::{self, Outgoing};
use hipthreads_core::bridge::{self, Body, DeviceType, layout_of, register_instance};
use hipthreads_core::library::{builtin, raw};
use hipthreads_describe::Callee;
use hipthreads_driver::Transfer;
use hipthreads_macros::library;
use hipthreads_scheduler::{Completion, Runtime, Shape, Spawn, copying};

use super::delivery::{Settle, deliver, run, stage};
use super::owned::OwnedCall;
use super::priority::Priority;
use super::task::Plan;
use super::wrappers::Discard;
use crate::intrinsics::watch::outlast_signal;
use crate::signal::Signal;

/// A result, and what it owns as `builtin::pack` lays that out.
type Packed<R> = (R, Box<[u8]>);

/// The words of a signal, and the code of the error that refuses the result or 0.
type Words = [u64; 3];

/// The body [`from_host`].
struct FromHost<B, A, R>(PhantomData<(B, A, R)>);

impl<B: Body, A: DeviceType + Send, R: DeviceType + Send> Body for FromHost<B, A, R> {
    fn callee() -> Callee {
        callee_of(|| from_host::on_device::<B, A, R>(any(), any()))
    }
}

#[library]
fn from_host<B: Body, A: Send, R: Send>(arguments: A, words: Words) -> Packed<R> {
    let error = outlast_signal(words[0], words[1]);
    if error != 0 {
        builtin::resume_unwind(error);
    }
    // As a thread of its own, the body is compiled only once, and a dump shows its name.
    let result = match builtin::transmute::<A, OwnedCall<B, A, R>>(arguments).run() {
        Ok(result) => result,
        Err(error) => builtin::resume_unwind(error.0),
    };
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
    register_instance::<Settle>();
    register_instance::<Discard<Packed<R>>>();
    let arguments = Outgoing::new(arguments)?;
    let fields = [layout_of::<A>(), layout_of::<Words>()];
    let (size, output_bytes) = (Layout::record(&fields).size, layout_of::<Packed<R>>().size);
    let (runtime, signal) = (Runtime::current()?, plan.after.unwrap_or(Signal::COMPLETE));
    Runtime::check_sizes(size, output_bytes)?;
    signal.completion().map_or(Ok(()), |source| runtime.check_own(source))?;
    let entry = runtime.entry(FromHost::<B, A, R>::callee())?;
    let priority = plan.priority.unwrap_or(Priority::Normal).bits();

    let (large, device) = (RefCell::new(Vec::new()), runtime.device());
    let parcel =
        arguments.pack(&|address| crate::device::check_view(device, address), &|from, bytes| {
            // SAFETY: `pack` vouches for the bytes.
            let memory = unsafe { stage(device, &[(from, bytes)]) }?;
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

    /// The device address and the size of what the wrapper has packed.
    fn stream(&self) -> (u64, usize) {
        let at = Layout::offset(&[layout_of::<R>(), layout_of::<Box<[u8]>>()], 1);
        // SAFETY: a box of a slice is two such words.
        unsafe { bridge::decode(&self.bytes[at..]) }
    }
}

impl<R: DeviceType> Drop for Original<R> {
    fn drop(&mut self) {
        if std::mem::needs_drop::<R>() || self.stream().1 > 0 {
            let (body, priority) = (Discard::<Packed<R>>::callee(), Priority::Normal.bits());
            // If the device has failed, or has no memory for a thread, the value is lost.
            let _ = run(self.runtime, body, &self.bytes, priority);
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
    // SAFETY: the wrapper returned an `R` and then the stream that it packed.
    unsafe { parcel::unpack(&original.bytes, original.stream(), &fetch) }
}

/// Waits for a thread, and drops its result where it is.
///
/// # Safety
/// As for [`finish`].
pub(super) unsafe fn drop_result<R: DeviceType>(thread: &Arc<Completion>) {
    // SAFETY: the caller's promise.
    drop(unsafe { Original::<R>::of(thread) });
}
