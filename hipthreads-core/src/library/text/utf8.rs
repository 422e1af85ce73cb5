//! Checking that bytes are text.

use core::str::Utf8Error;

use hipthreads_macros::library;

use crate::bridge::Capture;
use crate::library::builtin::{from_mirror, mirror, transmute, wrapping_add};

#[library]
pub fn from_utf8(bytes: &[u8]) -> Result<&str, Utf8Error> {
    let mut at = 0;
    while let Some(&first) = bytes.get(at) {
        let invalid = |length| from_mirror(Invalid { at, length });
        // The second byte rules out surrogates, and codes that are too high or have a shorter form.
        let (count, mut low, mut high) = match first {
            0..=0x7f => (1, 0, 0),
            0xc2..=0xdf => (2, 0x80, 0xbf),
            0xe0..=0xef => (
                3,
                if first == 0xe0 { 0xa0 } else { 0x80 },
                if first == 0xed { 0x9f } else { 0xbf },
            ),
            0xf0..=0xf4 => (
                4,
                if first == 0xf0 { 0x90 } else { 0x80 },
                if first == 0xf4 { 0x8f } else { 0xbf },
            ),
            _ => return Err(invalid(1)),
        };
        for offset in 1..count {
            match bytes.get(wrapping_add(at, offset)) {
                None => return Err(invalid(0)),
                Some(&byte) if byte < low || byte > high => return Err(invalid(offset)),
                Some(_) => (low, high) = (0x80, 0xbf),
            }
        }
        at = wrapping_add(at, count);
    }
    Ok(transmute(bytes))
}

#[library]
pub struct Invalid {
    at: usize,
    /// 0 if the bytes end too soon.
    length: usize,
}

crate::__mirror!(
    [] Utf8Error => Invalid [],
    |real| Invalid { at: real.valid_up_to(), length: real.error_len().unwrap_or(0) },
    |Invalid { at, length }| {
        let faults: [&[u8]; 4] = [b"\xf0", b"\xff", b"\xf0\x90 ", b"\xf0\x90\x80 "];
        core::str::from_utf8(&[&vec![0; at], faults[length]].concat()).unwrap_err()
    }
);

// SAFETY: it is plain data.
unsafe impl Capture for Utf8Error {}

#[library(extension = Utf8ErrorMethods)]
impl Utf8Error {
    fn valid_up_to(&self) -> usize {
        mirror(self).at
    }

    fn error_len(&self) -> Option<usize> {
        Some(mirror(self).length).filter(|length| *length > 0)
    }
}

#[library]
impl Clone for Utf8Error {
    fn clone(&self) -> Self {
        *self
    }
}

#[library]
impl PartialEq for Utf8Error {
    fn eq(&self, other: &Self) -> bool {
        mirror(self).at == mirror(other).at && mirror(self).length == mirror(other).length
    }
}
