//! `str`, which the device holds as its bytes.

mod characters;
mod index;
mod needle;
mod parse;
mod search;
mod unicode;
mod utf8;
mod words;

use core::cmp::Ordering;
use core::iter::Copied;
use core::slice::Iter;
use core::str::{Bytes, Utf8Error};

use hipthreads_macros::library;

pub use self::characters::{CharsMethods, StrCharacters};
pub use self::index::{Extent, StrParts};
pub use self::needle::Needle;
pub use self::parse::{ParseIntErrorMethods, StrParses, parse_integer};
pub use self::search::StrSearches;
pub use self::unicode::{UnicodeMethods, starts_with_cased};
pub use self::utf8::{Utf8ErrorMethods, from_utf8};
pub use self::words::StrWords;
use super::builtin::{from_mirror, mirror, transmute, wrapping_sub};
use super::iterator::{Hint, clone_by_fields, trust};
use super::slice::part;

/// The text between two character boundaries, without a check.
#[library]
pub fn between(text: &str, start: usize, end: usize) -> &str {
    transmute(part(text.as_bytes(), start, wrapping_sub(end, start)))
}

#[library(extension = StrMethods)]
impl str {
    fn from_utf8(bytes: &[u8]) -> Result<&str, Utf8Error> {
        from_utf8(bytes)
    }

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

    fn make_ascii_uppercase(&mut self) {
        transmute::<&mut str, &mut [u8]>(self).make_ascii_uppercase();
    }

    fn make_ascii_lowercase(&mut self) {
        transmute::<&mut str, &mut [u8]>(self).make_ascii_lowercase();
    }

    fn trim_start(&self) -> &str {
        self.trim_start_matches(|it: char| it.is_whitespace())
    }

    fn trim_end(&self) -> &str {
        self.trim_end_matches(|it: char| it.is_whitespace())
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
