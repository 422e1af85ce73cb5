//! The methods of `String`, which has the bytes of a `Vec<u8>`.

use core::ops::{Range, RangeBounds};
use core::str::{Chars, Utf8Error};
use std::borrow::Cow;
use std::collections::TryReserveError;
use std::string::{Drain, FromUtf8Error};

use hipthreads_macros::library;

use crate::library::builtin::{from_mirror, into_mirror, mirror, transmute, wrapping_add};
use crate::library::heap::vector::{move_down, move_up, place, set_length};
use crate::library::iterator::Hint;
use crate::library::slice::{element, part, positions};
use crate::library::text::{between, from_utf8};

#[library]
fn bytes(string: &String) -> &mut Vec<u8> {
    transmute(string)
}

/// Puts `text` in place of the bytes from `start` to `end`, which are boundaries.
#[library]
fn replace(string: &mut String, start: usize, end: usize, text: &str) {
    let (bytes, tail, new_end) = (bytes(string), string.len() - end, start + text.len());
    if new_end > end {
        bytes.reserve(new_end - end);
        move_up(place(bytes, end), place(bytes, new_end), tail);
    } else {
        move_down(place(bytes, end), place(bytes, new_end), tail);
    }
    move_down(element(text.as_bytes(), 0), place(bytes, start), text.len());
    set_length(bytes, new_end + tail);
}

#[library(extension = StringMethods)]
impl String {
    fn new() -> String {
        transmute(Vec::<u8>::new())
    }

    fn with_capacity(capacity: usize) -> String {
        transmute(Vec::<u8>::with_capacity(capacity))
    }

    fn from_utf8(bytes: Vec<u8>) -> Result<String, FromUtf8Error> {
        match from_utf8(&bytes) {
            Ok(_) => Ok(transmute(bytes)),
            Err(error) => Err(from_mirror(NotText { bytes, error })),
        }
    }

    fn from_utf8_lossy(mut rest: &[u8]) -> Cow<'_, str> {
        let mut text = String::new();
        while let Err(error) = from_utf8(rest) {
            let (valid, faulty) = rest.split_at(error.valid_up_to());
            text.push_str(transmute(valid));
            text.push(char::REPLACEMENT_CHARACTER);
            rest = &faulty[error.error_len().unwrap_or(faulty.len())..];
        }
        if text.is_empty() {
            return Cow::Borrowed(transmute(rest));
        }
        text.push_str(transmute(rest));
        Cow::Owned(text)
    }

    fn as_str(&self) -> &str {
        transmute(self.as_bytes())
    }

    fn as_mut_str(&mut self) -> &mut str {
        transmute(self.as_bytes())
    }

    fn as_bytes(&self) -> &[u8] {
        bytes(self).as_slice()
    }

    fn into_bytes(self) -> Vec<u8> {
        transmute(self)
    }

    fn into_boxed_str(self) -> Box<str> {
        transmute(self.into_bytes().into_boxed_slice())
    }

    fn leak<'a>(self) -> &'a mut str {
        transmute(self.into_bytes().leak())
    }

    fn push(&mut self, character: char) {
        let (bytes, length, count) = (bytes(self), self.len(), character.len_utf8());
        bytes.reserve(count);
        character.encode_utf8(part(bytes, length, count));
        set_length(bytes, wrapping_add(length, count));
    }

    fn push_str(&mut self, text: &str) {
        bytes(self).extend_from_slice(text.as_bytes());
    }

    fn pop(&mut self) -> Option<char> {
        let (at, character) = self.char_indices().next_back()?;
        set_length(bytes(self), at);
        Some(character)
    }

    fn insert(&mut self, idx: usize, character: char) {
        self.insert_str(idx, character.encode_utf8(&mut [0; 4]));
    }

    // The names in these assertions are those of `std`'s messages.
    fn insert_str(&mut self, idx: usize, text: &str) {
        assert!(self.is_char_boundary(idx));
        replace(self, idx, idx, text);
    }

    fn truncate(&mut self, new_len: usize) {
        if new_len <= self.len() {
            assert!(self.is_char_boundary(new_len));
            set_length(bytes(self), new_len);
        }
    }

    fn split_off(&mut self, at: usize) -> String {
        assert!(self.is_char_boundary(at));
        transmute(bytes(self).split_off(at))
    }

    fn drain<R: RangeBounds<usize>>(&mut self, range: R) -> Drain<'_> {
        let Range { start, end } = positions(&range, self.len());
        assert!(self.is_char_boundary(start));
        assert!(self.is_char_boundary(end));
        from_mirror(Removal { rest: between(self, start, end).chars(), string: self, start, end })
    }

    fn remove(&mut self, at: usize) -> char {
        let first = self[at..].chars().next();
        let character = first.expect("cannot remove a char from the end of a string");
        replace(self, at, at + character.len_utf8(), "");
        character
    }

    fn replace_range<R: RangeBounds<usize>>(&mut self, range: R, text: &str) {
        let Range { start, end } = positions(&range, self.len());
        assert!(self.is_char_boundary(start), "start of range should be a character boundary");
        assert!(self.is_char_boundary(end), "end of range should be a character boundary");
        replace(self, start, end, text);
    }

    fn retain<F: FnMut(char) -> bool>(&mut self, mut keep: F) {
        // What is kept is written over what has been read, so the block never moves.
        let characters = self.chars();
        self.clear();
        characters.filter(|it| keep(*it)).for_each(|it| self.push(it));
    }
}

macro_rules! as_its_bytes {
    ($($name:ident(&$($unique:ident)? $(, $count:ident)?) $(-> $output:ty)?;)*) => {
        #[library(extension = StringCapacity)]
        impl String {$(
            fn $name(&$($unique)? self $(, $count: usize)?) $(-> $output)? {
                bytes(self).$name($($count)?)
            }
        )*}
    };
}

as_its_bytes! {
    len(&) -> usize;
    is_empty(&) -> bool;
    capacity(&) -> usize;
    clear(&mut);
    reserve(&mut, extra);
    reserve_exact(&mut, extra);
    try_reserve(&mut, extra) -> Result<(), TryReserveError>;
    try_reserve_exact(&mut, extra) -> Result<(), TryReserveError>;
    shrink_to(&mut, capacity);
    shrink_to_fit(&mut);
}

#[library(mirrors = Drain<'a>, no_capture)]
pub struct Removal<'a> {
    rest: Chars<'a>,
    string: &'a mut String,
    start: usize,
    end: usize,
}

destructor! {
    [] Removal<'_>: |this| { replace(this.string, this.start, this.end, "") }
}

#[library]
impl Iterator for Drain<'_> {
    fn next(&mut self) -> Option<char> {
        mirror(self).rest.next()
    }

    fn size_hint(&self) -> Hint {
        mirror(self).rest.size_hint()
    }
}

#[library]
impl DoubleEndedIterator for Drain<'_> {
    fn next_back(&mut self) -> Option<char> {
        mirror(self).rest.next_back()
    }
}

#[library(no_capture)]
pub struct NotText {
    bytes: Vec<u8>,
    error: Utf8Error,
}

crate::__mirror!(
    [] FromUtf8Error => NotText [],
    |real| {
        let bytes = real.as_bytes();
        // SAFETY: the copy is only encoded, and is never dropped.
        let bytes = unsafe { Vec::from_raw_parts(bytes.as_ptr().cast_mut(), bytes.len(), bytes.len()) };
        NotText { bytes, error: real.utf8_error() }
    },
    |mirror| String::from_utf8(mirror.bytes).unwrap_err()
);

#[library(extension = FromUtf8ErrorMethods)]
impl FromUtf8Error {
    fn as_bytes(&self) -> &[u8] {
        &mirror(self).bytes
    }

    fn into_bytes(self) -> Vec<u8> {
        into_mirror(self).bytes
    }

    fn utf8_error(&self) -> Utf8Error {
        mirror(self).error
    }
}

#[library]
impl Clone for FromUtf8Error {
    fn clone(&self) -> Self {
        from_mirror(NotText { bytes: self.as_bytes().to_vec(), error: self.utf8_error() })
    }
}

#[library]
impl PartialEq for FromUtf8Error {
    fn eq(&self, other: &Self) -> bool {
        self.as_bytes() == other.as_bytes()
    }
}
