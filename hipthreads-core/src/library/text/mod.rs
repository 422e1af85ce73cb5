//! `str`, which the device holds as its bytes.

mod characters;
mod index;
mod search;

use core::cmp::Ordering;
use core::iter::Copied;
use core::slice::Iter;
use core::str::Bytes;

use hipthreads_macros::library;

pub use self::characters::{CharsMethods, StrCharacters};
pub use self::index::StrParts;
pub use self::search::StrSearches;
use super::builtin::{from_mirror, mirror, transmute, wrapping_sub};
use super::iterator::{Hint, clone_by_fields, trust};
use super::slice::part;

/// The text between two character boundaries, without a check.
#[library]
fn between(text: &str, start: usize, end: usize) -> &str {
    transmute(part(text.as_bytes(), start, wrapping_sub(end, start)))
}

#[library(extension = StrMethods)]
impl str {
    fn as_bytes(&self) -> &[u8] {
        transmute(self)
    }

    fn len(&self) -> usize {
        self.as_bytes().len()
    }

    fn is_empty(&self) -> bool {
        self.as_bytes().is_empty()
    }

    fn bytes(&self) -> Bytes<'_> {
        from_mirror(BytesFields { inner: self.as_bytes().iter().copied() })
    }

    fn is_ascii(&self) -> bool {
        self.as_bytes().is_ascii()
    }

    fn eq_ignore_ascii_case(&self, other: &str) -> bool {
        self.as_bytes().eq_ignore_ascii_case(other.as_bytes())
    }

    fn trim_start(&self) -> &str {
        let first = self.char_indices().find(|(_, it)| !it.is_whitespace());
        between(self, first.map_or(self.len(), |(at, _)| at), self.len())
    }

    fn trim_end(&self) -> &str {
        let last = self.char_indices().rfind(|(_, it)| !it.is_whitespace());
        between(self, 0, last.map_or(0, |(at, it)| at + it.len_utf8()))
    }

    fn trim(&self) -> &str {
        self.trim_start().trim_end()
    }
}

#[library]
impl Default for &str {
    fn default() -> Self {
        ""
    }
}

#[library]
impl PartialEq for str {
    fn eq(&self, other: &str) -> bool {
        *self.as_bytes() == *other.as_bytes()
    }
}

#[library]
impl PartialOrd for str {
    fn partial_cmp(&self, other: &str) -> Option<Ordering> {
        Some(Ord::cmp(self, other))
    }
}

#[library]
impl Ord for str {
    fn cmp(&self, other: &str) -> Ordering {
        Ord::cmp(self.as_bytes(), other.as_bytes())
    }
}

#[library(mirrors = Bytes<'a>, no_capture)]
pub struct BytesFields<'a> {
    inner: Copied<Iter<'a, u8>>,
}

#[library]
impl Iterator for Bytes<'_> {
    fn next(&mut self) -> Option<u8> {
        mirror(self).inner.next()
    }

    fn trust() -> u8 {
        trust::INDEX
    }

    fn size_hint(&self) -> Hint {
        mirror(self).inner.size_hint()
    }

    fn nth(&mut self, n: usize) -> Option<u8> {
        mirror(self).inner.nth(n)
    }
}

#[library]
impl DoubleEndedIterator for Bytes<'_> {
    fn next_back(&mut self) -> Option<u8> {
        mirror(self).inner.next_back()
    }
}

#[library]
impl ExactSizeIterator for Bytes<'_> {}

clone_by_fields! {
    [] Bytes<'_> => BytesFields { ; inner }
}
