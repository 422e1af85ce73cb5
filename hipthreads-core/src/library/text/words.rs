//! The lines and words of a `str`.

use core::str::{Lines, SplitAsciiWhitespace, SplitWhitespace};

use hipthreads_macros::library;

use super::between;
use super::search::Pieces;
use crate::library::builtin::{from_mirror, mirror};
use crate::library::iterator::clone_by_fields;

#[library(extension = StrWords)]
impl str {
    fn lines(&self) -> Lines<'_> {
        from_mirror(LinesFields { pieces: self.split_inclusive('\n') })
    }

    fn split_whitespace(&self) -> SplitWhitespace<'_> {
        from_mirror(WordsFields { rest: self })
    }

    fn split_ascii_whitespace(&self) -> SplitAsciiWhitespace<'_> {
        from_mirror(AsciiWordsFields { rest: self })
    }
}

#[library(mirrors = Lines<'a>, no_capture)]
pub struct LinesFields<'a> {
    pieces: Pieces<'a, char>,
}

#[library]
fn without_ending(line: &str) -> &str {
    match line.as_bytes() {
        [text @ .., b'\r', b'\n'] | [text @ .., b'\n'] => between(line, 0, text.len()),
        _ => line,
    }
}

#[library]
impl<'a> Iterator for Lines<'a> {
    fn next(&mut self) -> Option<&'a str> {
        Some(without_ending(mirror(self).pieces.next()?))
    }
}

#[library]
impl<'a> DoubleEndedIterator for Lines<'a> {
    fn next_back(&mut self) -> Option<&'a str> {
        Some(without_ending(mirror(self).pieces.next_back()?))
    }
}

clone_by_fields! {
    [] Lines<'_> => LinesFields { pieces }
}

macro_rules! words {
    ($($real:ident $mirror:ident $is_space:ident;)*) => {$(
        #[library(mirrors = $real<'a>, no_capture)]
        pub struct $mirror<'a> {
            rest: &'a str,
        }

        #[library]
        impl<'a> Iterator for $real<'a> {
            fn next(&mut self) -> Option<&'a str> {
                let text = mirror(self).rest.trim_start_matches(|it: char| it.$is_space());
                let rest = text.trim_start_matches(|it: char| !it.$is_space());
                mirror(self).rest = rest;
                (!text.is_empty()).then_some(between(text, 0, text.len() - rest.len()))
            }
        }

        #[library]
        impl<'a> DoubleEndedIterator for $real<'a> {
            fn next_back(&mut self) -> Option<&'a str> {
                let text = mirror(self).rest.trim_end_matches(|it: char| it.$is_space());
                let rest = text.trim_end_matches(|it: char| !it.$is_space());
                mirror(self).rest = rest;
                (!text.is_empty()).then_some(between(text, rest.len(), text.len()))
            }
        }

        clone_by_fields! {
            [] $real<'_> => $mirror { ; rest }
        }
    )*};
}

words! {
    SplitWhitespace WordsFields is_whitespace;
    SplitAsciiWhitespace AsciiWordsFields is_ascii_whitespace;
}
