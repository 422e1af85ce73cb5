//! Panics and aborts.
//!
//! A thread unwinds with a word. In most modules that is the error code of a message which has already gone to the
//! host. If the module can catch a panic or ask about one, it is the address of `std`'s own exception instead, until
//! that leaves the module. An address is a multiple of 16, and an error code is not.

use core::panic::PanicMessage;
use std::any::Any;
use std::cell::Cell;
use std::fmt::{Display, Write};
use std::panic::{Location, catch_unwind, resume_unwind};

use crate::device;

type Payload = Box<dyn Any + Send>;
type Place = &'static Location<'static>;

/// The payload of an error code that the module catches, such as that of a lack of memory.
struct Failure(u64);

thread_local! {
    /// The address of the payload of this thread's last panic, and where that was.
    static LAST: Cell<Option<(usize, Place)>> = const { Cell::new(None) };
}

#[unsafe(export_name = "device::rust_begin_unwind")]
fn begin(info: &core::panic::PanicInfo<'static>) -> ! {
    let (message, place) = (info.message(), info.location().unwrap_or(Location::caller()));
    // SAFETY: a panic's location is in static memory.
    let place = unsafe { &*std::ptr::from_ref(place).cast() };
    match message.as_str() {
        Some(text) => raise(place, Text::Fixed(text)),
        None => raise(place, Text::Made(format_message(&message))),
    }
}

enum Text {
    Fixed(&'static str),
    Made(String),
}

// Both are declared, so that this crate's own optimisation assumes nothing about them.
unsafe extern "Rust" {
    /// Becomes `report` or `throw`.
    #[link_name = "choice:raise"]
    safe fn raise(place: Place, text: Text) -> !;

    #[link_name = "choice:format_message"]
    safe fn format_message(message: &PanicMessage<'_>) -> String;
}

#[unsafe(export_name = "hook:format_message")]
#[inline(never)]
fn format(message: &PanicMessage<'_>) -> String {
    let mut text = String::new();
    let _ = write!(text, "{message}");
    text
}

#[unsafe(export_name = "hook:report")]
fn report(place: Place, text: Text) -> ! {
    let code = match &text {
        Text::Fixed(text) => send(place, text),
        Text::Made(text) => send(place, text),
    };
    drop(text);
    // SAFETY: this is an error code.
    unsafe { device::unwind(code) }
}

#[unsafe(export_name = "hook:throw")]
fn throw(place: Place, text: Text) -> ! {
    match text {
        Text::Fixed(text) => throw_payload(place, Box::new(text)),
        Text::Made(text) => throw_payload(place, Box::new(text)),
    }
}

fn throw_payload(place: Place, payload: Payload) -> ! {
    LAST.set(Some((address_of(&payload), place)));
    resume_unwind(payload)
}

fn address_of(payload: &Payload) -> usize {
    (&raw const **payload).addr()
}

fn send(place: Place, text: &str) -> u64 {
    /// Within what one message holds.
    const MOST_BYTES: usize = 56 << 10;
    let text = if text.len() > MOST_BYTES { "(over 56 KiB of text)" } else { text };
    let (file, line, column) = (place.file(), place.line(), place.column());
    // SAFETY: both are strings.
    unsafe {
        device::send_panic(file.as_ptr(), file.len(), line, column, text.as_ptr(), text.len())
    }
}

/// The start of `core`'s private trait, whose table of methods this one's matches.
trait PanicPayload: Display {
    fn take_box(&mut self) -> *mut (dyn Any + Send);
}

/// Where `panic_any` goes, and a `panic!` of one value before edition 2021.
#[unsafe(export_name = "device::panicking::panic_with_hook")]
fn begin_with_payload(payload: &mut dyn PanicPayload, place: Place) -> ! {
    // SAFETY: it gives up its box.
    throw_payload(place, unsafe { Box::from_raw(payload.take_box()) })
}

/// The same before Rust 1.91.
#[unsafe(export_name = "device::panicking::rust_panic_with_hook")]
fn begin_with_older_payload(payload: &mut dyn PanicPayload, place: Place) -> ! {
    begin_with_payload(payload, place)
}

#[unsafe(export_name = "device:_Unwind_RaiseException")]
unsafe extern "C-unwind" fn raise_exception(exception: *mut u8) -> i32 {
    // SAFETY: a landing pad takes the word for the exception.
    unsafe { device::unwind(exception.expose_provenance() as u64) }
}

/// Only an exception of another language, or of another copy of `std`, is deleted.
#[unsafe(export_name = "device:_Unwind_DeleteException")]
extern "C" fn delete_exception() {}

fn is_error_code(word: u64) -> bool {
    !word.is_multiple_of(16)
}

/// The exception that a `catch_unwind` gets for a word.
#[unsafe(export_name = "hook:catch")]
extern "C-unwind" fn catch(word: u64) -> ! {
    if is_error_code(word) {
        resume_unwind(Box::new(Failure(word)));
    }
    // SAFETY: it is an exception already.
    unsafe { device::unwind(word) }
}

/// The error code for a word that leaves the module.
#[unsafe(export_name = "hook:escape")]
extern "C-unwind" fn escape(word: u64, entry: Place) -> u64 {
    if is_error_code(word) {
        return word;
    }
    // SAFETY: it is an exception.
    let Err(payload) = catch_unwind(|| unsafe { device::unwind(word) });
    if let Some(&Failure(code)) = payload.downcast_ref() {
        return code;
    }
    let text = payload.downcast_ref::<&str>().copied();
    let text = text.or(payload.downcast_ref::<String>().map(String::as_str));
    // A payload that another thread has passed on has lost its place.
    let last = LAST.take().filter(|last| last.0 == address_of(&payload));
    send(last.map_or(entry, |last| last.1), text.unwrap_or("Box<dyn Any>"))
}

/// Stands for what cannot run on a device.
#[unsafe(export_name = "hook:refuse")]
unsafe extern "C-unwind" fn refuse(text: *const u8, bytes: usize, place: Place) -> ! {
    // SAFETY: the translation passes a string in the module's data.
    let text = unsafe { str::from_utf8_unchecked(std::slice::from_raw_parts(text, bytes)) };
    raise(place, Text::Fixed(text))
}

#[unsafe(export_name = "device::panicking::panic_nounwind")]
#[inline(never)]
pub(crate) fn abort(why: &str) -> ! {
    // SAFETY: it is a string.
    unsafe { device::abort_process(why.as_ptr(), why.len()) }
}

#[unsafe(export_name = "device::panicking::panic_nounwind_nobacktrace")]
fn abort_in_cleanup(why: &str) -> ! {
    abort(why)
}

#[unsafe(export_name = "device::panicking::panic_nounwind_fmt")]
#[inline(never)]
fn abort_with_message() -> ! {
    abort("a panic that cannot unwind, such as a failed check of an `unsafe` call")
}

#[unsafe(export_name = "device:abort")]
#[inline(never)]
extern "C" fn abort_plainly() -> ! {
    abort("`abort` was called")
}

/// Other threads may be using the locals of the functions that the unwinding would skip.
#[unsafe(export_name = "hook:cannot_unwind")]
#[inline(never)]
extern "C" fn cannot_unwind() -> ! {
    abort("a thread ran out of memory or panicked in code that cannot unwind")
}

/// `Ok(())`, in place of what `std` would print before it aborts.
#[unsafe(export_name = "hook:say_nothing")]
fn say_nothing() -> std::io::Result<()> {
    Ok(())
}

#[unsafe(export_name = "device::rust_foreign_exception")]
fn abort_at_foreign_exception() -> ! {
    abort("an exception of another language was caught")
}
