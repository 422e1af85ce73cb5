//! The characters of a `str`.

use core::str::{CharIndices, Chars};

use hipthreads_macros::library;

use super::between;
use crate::library::builtin::{cast, from_mirror, mirror, wrapping_add, wrapping_sub};
use crate::library::iterator::{Hint, clone_by_fields};
use crate::library::slice::element;

/// Whether a byte is not the first of its character.
#[library]
pub fn continues(byte: u8) -> bool {
    byte & 0xc0 == 0x80
}

/// The character that starts at a boundary before the end. A loop here would need time slices.
#[library]
fn decode(text: &str, at: usize) -> char {
    let byte = |offset| *element(text.as_bytes(), wrapping_add(at, offset)) as u32;
    let (first, mut code) = (byte(0), byte(0));
    if first >= 0x80 {
        code = (code & 0x1f) << 6 | byte(1) & 0x3f;
        if first >= 0xe0 {
            code = code << 6 | byte(2) & 0x3f;
        }
        if first >= 0xf0 {
            code = (code & 0x7fff) << 6 | byte(3) & 0x3f;
        }
    }
    cast(code)
}

#[library(extension = StrCharacters)]
impl str {
    fn chars(&self) -> Chars<'_> {
        from_mirror(CharsFields { rest: self })
    }

    fn char_indices(&self) -> CharIndices<'_> {
        from_mirror(CharIndicesFields { offset: 0, characters: self.chars() })
    }
}

#[library(mirrors = Chars<'a>, no_capture)]
pub struct CharsFields<'a> {
    rest: &'a str,
}

#[library(extension = CharsMethods)]
impl<'a> Chars<'a> {
    fn as_str(&self) -> &'a str {
        mirror(self).rest
    }
}

#[library]
impl Iterator for Chars<'_> {
    fn next(&mut self) -> Option<char> {
        let rest = self.as_str();
        if rest.is_empty() {
            return None;
        }
        let character = decode(rest, 0);
        mirror(self).rest = between(rest, character.len_utf8(), rest.len());
        Some(character)
    }

    fn size_hint(&self) -> Hint {
        let length = self.as_str().len();
        (length.div_ceil(4), Some(length))
    }
}

#[library]
impl DoubleEndedIterator for Chars<'_> {
    fn next_back(&mut self) -> Option<char> {
        let rest = self.as_str();
        let back = |at| wrapping_sub(at, continues(*element(rest.as_bytes(), at)) as usize);
        let at = back(back(back(rest.len().checked_sub(1)?)));
        mirror(self).rest = between(rest, 0, at);
        Some(decode(rest, at))
    }
}

#[library(mirrors = CharIndices<'a>, no_capture)]
pub struct CharIndicesFields<'a> {
    offset: usize,
    characters: Chars<'a>,
}

#[library]
impl Iterator for CharIndices<'_> {
    fn next(&mut self) -> Option<(usize, char)> {
        let this = mirror(self);
        let (at, character) = (this.offset, this.characters.next()?);
        this.offset = wrapping_add(at, character.len_utf8());
        Some((at, character))
    }

    fn size_hint(&self) -> Hint {
        mirror(self).characters.size_hint()
    }
}

#[library]
impl DoubleEndedIterator for CharIndices<'_> {
    fn next_back(&mut self) -> Option<(usize, char)> {
        let this = mirror(self);
        let character = this.characters.next_back()?;
        Some((wrapping_add(this.offset, this.characters.as_str().len()), character))
    }
}

clone_by_fields! {
    [] Chars<'_> => CharsFields { ; rest }
    [] CharIndices<'_> => CharIndicesFields { characters; offset }
}
