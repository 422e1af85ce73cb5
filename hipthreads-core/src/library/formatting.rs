//! What `format!`, `write!` and `to_string` call on the device.

use std::fmt::{self, Display, Error};
// By this name a bound gets no counterpart.
use std::string::ToString as HostToString;

use hipthreads_abi::records::messages::{REPLY_PANICS, REPLY_RECEIPT, REPLY_STRIDE, REPLY_TEXT};
use hipthreads_abi::records::threads::WAITER_BYTES;
use hipthreads_macros::{intrinsic, library};

use super::builtin;
use super::heap::raw;
use crate::bridge::{DeviceType, plain_text};

#[intrinsic]
fn keep_apart();

#[intrinsic]
fn read_flag(flag: *const u32) -> bool;

#[intrinsic]
fn prepare_wait(
    memory: *mut u8,
    address: *const u32,
    expected: u32,
    is_unordered: bool,
    place: u32,
);

#[intrinsic]
fn peek_count(address: u64) -> u64;

#[intrinsic]
fn give_receipt(receipt: u64, lap: u32);

#[library(foreign)]
#[derive(Clone, Default, PartialEq)]
struct Error;

/// Where a thread hears that its text is ready. `host/commands.h` writes it.
#[library(no_capture)]
pub struct Mailbox {
    is_ready: [u32; 2],
    /// The pinned block with the reply, or 0 if the host has no memory for one.
    reply: u64,
}

/// Hands a reply's block back to the host, even if there is no memory for the text.
#[library(no_capture)]
struct Reply(u64);

impl Drop for Reply {
    fn drop(&mut self) {}
}

#[library]
impl Drop for Reply {
    fn drop(&mut self) {
        give_receipt(self.0 + REPLY_RECEIPT, 1);
    }
}

/// The functions that the macros call.
#[library(no_capture)]
pub struct Formatting {}

#[library]
impl Formatting {
    pub fn start() -> String {
        String::new()
    }

    pub fn written() -> fmt::Result {
        Ok(())
    }

    pub fn text(out: &mut String, text: &str) {
        keep_apart();
        out.push_str(text);
    }

    /// Whether the device can do its `{}`.
    pub fn is_plain<T: ?Sized>(_: &T) -> bool {
        <T as DeviceType>::__PLAIN_TEXT != plain_text::NONE
    }

    /// Does that, and for any other type nothing.
    pub fn plain<T: ?Sized>(out: &mut String, value: &T) {
        let how = <T as DeviceType>::__PLAIN_TEXT;
        // The last pointer on the way to the value.
        let mut pointer: *const u8 = builtin::cast(builtin::address_of(&value));
        for _ in 0..how / plain_text::POINTER {
            pointer = read(pointer);
        }
        match how % plain_text::POINTER {
            plain_text::NONE => {}
            plain_text::STR => Self::text(out, read(pointer)),
            plain_text::BOOL => Self::text(out, if read(read(pointer)) { "true" } else { "false" }),
            plain_text::CHAR => push_char(out, read(read(pointer))),
            integer => push_integer(out, read(pointer), integer),
        }
    }

    pub fn mailbox() -> Mailbox {
        Mailbox { is_ready: [0; 2], reply: 0 }
    }

    pub fn address(mailbox: &Mailbox) -> u64 {
        builtin::cast(builtin::address_of(mailbox))
    }

    /// Waits for the host's reply, and appends it or panics with it.
    pub fn receive(out: &mut String, mailbox: &Mailbox) {
        let is_ready: *const u32 = builtin::cast(builtin::address_of(mailbox));
        let (waiter, place): ([u128; WAITER_BYTES / 16], _) =
            (builtin::uninit(), builtin::caller_location() + 1);
        while !read_flag(is_ready) {
            prepare_wait(builtin::cast(builtin::address_of(&waiter)), is_ready, 0, false, place);
            builtin::suspend();
        }
        copy_reply(out, mailbox.reply);
    }
}

#[library]
fn read<T>(at: *const u8) -> T {
    builtin::read(builtin::cast::<*const u8, *const T>(at))
}

/// The caller keeps the text valid.
#[library]
fn bytes_of(text: &mut String) -> &mut Vec<u8> {
    builtin::transmute(text)
}

#[library]
fn push_char(out: &mut String, character: char) {
    keep_apart();
    out.push(character);
}

#[library]
fn push_integer(out: &mut String, at: *const u8, kind: u32) {
    let bytes = kind % plain_text::UNSIGNED;
    let bits = match bytes {
        1 => read::<u8>(at) as u128,
        2 => read::<u16>(at) as u128,
        4 => read::<u32>(at) as u128,
        8 => read::<u64>(at) as u128,
        _ => read::<u128>(at),
    };
    let unused = 128 - 8 * bytes;
    let signed = (bits << unused) as i128 >> unused;
    let is_negative = kind > plain_text::SIGNED && signed < 0;
    let magnitude = if is_negative { signed.unsigned_abs() } else { bits };
    if is_negative {
        Formatting::text(out, "-");
    }
    // Only a number that needs it pays for a division of 128 bits.
    if bytes < 16 || magnitude < CHUNK {
        return push_digits(out, magnitude as u64, 1);
    }
    push_long_digits(out, magnitude);
}

/// The greatest power of ten that a `u64` holds.
const CHUNK: u128 = 10_000_000_000_000_000_000;

#[library]
fn push_long_digits(out: &mut String, magnitude: u128) {
    keep_apart();
    let upper = magnitude / CHUNK;
    push_digits(out, (upper / CHUNK) as u64, 0);
    push_digits(out, (upper % CHUNK) as u64, if upper < CHUNK { 0 } else { 19 });
    push_digits(out, (magnitude % CHUNK) as u64, 19);
}

/// With zeros in front, up to `least` digits.
#[library]
fn push_digits(out: &mut String, mut number: u64, least: usize) {
    keep_apart();
    let (mut digits, mut start) = ([b'0'; 20], 20);
    while number != 0 {
        start -= 1;
        digits[start] += (number % 10) as u8;
        number /= 10;
    }
    bytes_of(out).extend_from_slice(&digits[start.min(20 - least)..]);
}

#[library]
fn copy_reply(out: &mut String, block: u64) {
    keep_apart();
    if block == 0 {
        raw::out_of_memory();
    }
    let (reply, header) = (Reply(block), peek_count(block));
    let (length, mut failure) = ((header % REPLY_PANICS) as usize, String::new());
    let bytes = bytes_of(if header >= REPLY_PANICS { &mut failure } else { out });
    bytes.reserve(length);
    let mut done = 0;
    while done < length {
        // Each crosses the bus, so several are started at once.
        let at = block + REPLY_TEXT + done as u64;
        let words = [peek_count(at), peek_count(at + 8), peek_count(at + 16), peek_count(at + 24)];
        let piece: [u8; REPLY_STRIDE] = builtin::transmute(words);
        bytes.extend_from_slice(&piece[..REPLY_STRIDE.min(length - done)]);
        done += REPLY_STRIDE;
    }
    drop(reply);
    if header >= REPLY_PANICS {
        panic!("{}", failure.as_str());
    }
}

/// The device side of `ToString`.
#[library(counterpart, calls = ToStringCalls)]
pub trait DeviceToString: ToString + DeviceType {
    fn to_string(&self) -> String;
}

// Not only for `Display`, so that a bound on `ToString` implies its device side.
#[library]
impl<T: HostToString + ?Sized> ToString for T {
    fn to_string(&self) -> String {
        if !Formatting::is_plain(self) {
            return format!("{}", ByToString(self));
        }
        let mut text = Formatting::start();
        Formatting::plain(&mut text, self);
        text
    }
}

#[library(no_capture)]
struct ByToString<'a, T: ?Sized>(&'a T);

impl<T: ToString + ?Sized> Display for ByToString<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.to_string())
    }
}

#[library(extension = WriteMethods)]
impl String {
    /// It stands for the call in `write!`, which then appends to what this returns.
    fn write_fmt(&mut self, _: ()) -> &mut String {
        self
    }

    fn write_str(&mut self, text: &str) -> fmt::Result {
        self.push_str(text);
        Ok(())
    }

    fn write_char(&mut self, character: char) -> fmt::Result {
        self.push(character);
        Ok(())
    }
}

#[library(extension = WriteThroughMethods)]
impl<'a> &'a mut String {
    fn write_fmt(&mut self, _: ()) -> &mut String {
        &mut **self
    }
}
