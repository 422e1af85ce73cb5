//! What needs Unicode's tables. The host works each out from its own `std`, when it translates a
//! function that uses it, so the two always agree.

use core::char::{ToLowercase, ToUppercase};
use core::ops::Range;

use hipthreads_describe::describe::Describer;
use hipthreads_describe::types::{Layout, TypeRef};
use hipthreads_macros::library;

use crate::bridge::{Decoder, DeviceType, Encoder};
use crate::library::builtin::{from_mirror, mirror, read, transmute};
use crate::library::iterator::{Hint, trust};

/// On the device, the `&[char]` that this function gives on the host.
pub struct Table(fn() -> Vec<char>);

// SAFETY: it is described and encoded as a reference to a slice, and never decoded.
unsafe impl DeviceType for Table {
    const __LAYOUT: Layout = <&[char]>::__LAYOUT;
    const __PLAIN: bool = false;

    fn __describe(describer: &mut Describer) -> TypeRef {
        <&[char]>::__describe(describer)
    }

    fn __encode(&self, encoder: &mut Encoder<'_>, at: usize) {
        <&[char]>::__encode(&self.0().as_slice(), encoder, at);
    }

    unsafe fn __decode(_: &mut Decoder<'_>, _: usize) -> Self {
        unreachable!("a table never leaves the device")
    }

    crate::__sized_referent!();
}

/// Of the planes beyond the first two, two more have ideographs, and one starts with a few marks.
/// The others are empty or for private use.
fn characters(has_ideographs: bool) -> impl Iterator<Item = char> {
    let end = if has_ideographs { '\u{40000}' } else { '\u{20000}' };
    ('\0'..=end).chain('\u{e0000}'..='\u{e1000}')
}

/// Each character at which a property starts or stops to hold.
fn edges(has_ideographs: bool, has: fn(char) -> bool) -> Vec<char> {
    let mut had = false;
    characters(has_ideographs).filter(|it| core::mem::replace(&mut had, has(*it)) != had).collect()
}

/// Each character that changes, followed by what it becomes, padded to three with `'\0'`.
fn changes<I: Iterator<Item = char>>(convert: fn(char) -> I) -> Vec<char> {
    let changed = characters(false).filter(|it| !convert(*it).eq([*it]));
    changed.flat_map(|it| [it].into_iter().chain(convert(it)).chain(['\0'; 2]).take(4)).collect()
}

/// Whether a sigma after these two characters ends a word.
fn ends_word(first: char, second: char) -> bool {
    String::from_iter([first, second, 'Σ']).to_lowercase().ends_with('ς')
}

const ALPHABETIC: Table = Table(|| edges(true, char::is_alphabetic));
const NUMERIC: Table = Table(|| edges(true, char::is_numeric));
const LOWERCASE: Table = Table(|| edges(false, char::is_lowercase));
const UPPERCASE: Table = Table(|| edges(false, char::is_uppercase));
const TO_LOWERCASE: Table = Table(|| changes(char::to_lowercase));
const TO_UPPERCASE: Table = Table(|| changes(char::to_uppercase));
// `std` shows these two properties only by what it does with a sigma.
const CASED: Table = Table(|| edges(false, |it| ends_word(' ', it)));
const CASED_OR_IGNORED: Table = Table(|| edges(false, |it| ends_word('A', it)));

#[library]
fn has(edges: Table, character: char) -> bool {
    transmute::<Table, &[char]>(edges).partition_point(|edge| *edge <= character) % 2 == 1
}

/// Whether the first of these that is not an accent or the like is a letter that has a case.
#[library]
pub fn starts_with_cased<I: Iterator<Item = char>>(mut characters: I) -> bool {
    let first = characters.find(|it| has(CASED, *it) || !has(CASED_OR_IGNORED, *it));
    first.is_some_and(|it| has(CASED, it))
}

/// What one character becomes.
#[library(no_capture)]
pub struct Converted {
    source: char,
    characters: [char; 3],
    live: Range<usize>,
}

/// `simple` is the answer for ASCII, and the character itself for any other.
#[library]
fn convert(changes: Table, source: char, simple: char) -> Converted {
    let rows = transmute::<Table, &[char]>(changes).as_chunks::<4>().0;
    if !source.is_ascii()
        && let Ok(at) = rows.binary_search_by_key(&source, |row| row[0])
    {
        let [_, first, second, third] = rows[at];
        let count = 1 + (second != '\0') as usize + (third != '\0') as usize;
        return Converted { source, characters: [first, second, third], live: 0..count };
    }
    Converted { source, characters: [simple; 3], live: 0..1 }
}

#[library(extension = UnicodeMethods)]
impl char {
    fn is_alphabetic(self) -> bool {
        if self.is_ascii() { self.is_ascii_alphabetic() } else { has(ALPHABETIC, self) }
    }

    fn is_numeric(self) -> bool {
        if self.is_ascii() { self.is_ascii_digit() } else { has(NUMERIC, self) }
    }

    fn is_alphanumeric(self) -> bool {
        self.is_alphabetic() || self.is_numeric()
    }

    fn is_lowercase(self) -> bool {
        if self.is_ascii() { self.is_ascii_lowercase() } else { has(LOWERCASE, self) }
    }

    fn is_uppercase(self) -> bool {
        if self.is_ascii() { self.is_ascii_uppercase() } else { has(UPPERCASE, self) }
    }

    fn to_lowercase(self) -> ToLowercase {
        from_mirror(Lowered(convert(TO_LOWERCASE, self, self.to_ascii_lowercase())))
    }

    fn to_uppercase(self) -> ToUppercase {
        from_mirror(Raised(convert(TO_UPPERCASE, self, self.to_ascii_uppercase())))
    }
}

macro_rules! cases {
    ($($real:ident $mirror:ident $method:ident;)*) => {$(
        #[library(no_capture)]
        pub struct $mirror(Converted);

        // It can be shown in a message, but no constant holds one.
        crate::__mirror!(
            [] $real => $mirror [],
            |_| panic!("this type exists only on the device"),
            |$mirror(Converted { source, live, .. })| {
                let mut real = source.$method();
                (live.end..real.len()).for_each(|_| _ = real.next_back());
                (0..live.start).for_each(|_| _ = real.next());
                real
            }
        );

        #[library]
        impl Iterator for $real {
            fn next(&mut self) -> Option<char> {
                let this = &mut mirror(self).0;
                Some(this.characters[this.live.next()?])
            }

            fn trust() -> u8 {
                trust::INDEX
            }

            fn size_hint(&self) -> Hint {
                mirror(self).0.live.size_hint()
            }
        }

        #[library]
        impl DoubleEndedIterator for $real {
            fn next_back(&mut self) -> Option<char> {
                let this = &mut mirror(self).0;
                Some(this.characters[this.live.next_back()?])
            }
        }

        #[library]
        impl ExactSizeIterator for $real {}

        #[library]
        impl Clone for $real {
            fn clone(&self) -> Self {
                read(self)
            }
        }
    )*};
}

cases! {
    ToLowercase Lowered to_lowercase;
    ToUppercase Raised to_uppercase;
}
