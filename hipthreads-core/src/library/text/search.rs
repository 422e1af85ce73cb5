//! Searching and splitting a `str`.

use core::str::{Split, SplitWhitespace};

use hipthreads_macros::library;

use super::between;
use crate::library::builtin::{from_mirror, mirror};
use crate::library::iterator::clone_by_fields;

/// The device side of `Pattern`, which is unstable.
#[library]
#[diagnostic::on_unimplemented(
    message = "in device code a `str` is searched for a `char` or a `&str`"
)]
pub trait Needle: Copy {
    fn byte_count(self) -> usize;
    fn is_prefix_of(self, text: &str) -> bool;
}

#[library]
impl Needle for char {
    fn byte_count(self) -> usize {
        self.len_utf8()
    }

    fn is_prefix_of(self, text: &str) -> bool {
        text.chars().next() == Some(self)
    }
}

#[library]
impl Needle for &str {
    fn byte_count(self) -> usize {
        self.len()
    }

    fn is_prefix_of(self, text: &str) -> bool {
        text.as_bytes().starts_with(self.as_bytes())
    }
}

#[library]
fn is_at<P: Needle>(text: &str, at: usize, needle: P) -> bool {
    text.get(at..).is_some_and(|rest| needle.is_prefix_of(rest))
}

/// What is before and after a match.
#[library]
fn around<P: Needle>(text: &str, at: usize, needle: P) -> (&str, &str) {
    (between(text, 0, at), between(text, at + needle.byte_count(), text.len()))
}

#[library(extension = StrSearches)]
impl str {
    fn starts_with<P: Needle>(&self, needle: P) -> bool {
        needle.is_prefix_of(self)
    }

    fn ends_with<P: Needle>(&self, needle: P) -> bool {
        self.strip_suffix(needle).is_some()
    }

    fn strip_prefix<P: Needle>(&self, needle: P) -> Option<&str> {
        needle.is_prefix_of(self).then(|| around(self, 0, needle).1)
    }

    fn strip_suffix<P: Needle>(&self, needle: P) -> Option<&str> {
        let at = self.len().checked_sub(needle.byte_count())?;
        is_at(self, at, needle).then(|| between(self, 0, at))
    }

    fn contains<P: Needle>(&self, needle: P) -> bool {
        self.find(needle).is_some()
    }

    fn find<P: Needle>(&self, needle: P) -> Option<usize> {
        (0..self.len() + 1).find(|at| is_at(self, *at, needle))
    }

    fn rfind<P: Needle>(&self, needle: P) -> Option<usize> {
        (0..self.len() + 1).rfind(|at| is_at(self, *at, needle))
    }

    fn split_once<P: Needle>(&self, needle: P) -> Option<(&str, &str)> {
        Some(around(self, self.find(needle)?, needle))
    }

    fn rsplit_once<P: Needle>(&self, needle: P) -> Option<(&str, &str)> {
        Some(around(self, self.rfind(needle)?, needle))
    }

    fn split(&self, separator: char) -> Split<'_, char> {
        from_mirror(SplitFields { rest: Some(self), separator })
    }

    fn split_whitespace(&self) -> SplitWhitespace<'_> {
        from_mirror(SplitWhitespaceFields { rest: self })
    }
}

#[library(mirrors = Split<'a, char>, no_capture)]
pub struct SplitFields<'a> {
    /// `None` once the last part is taken.
    rest: Option<&'a str>,
    separator: char,
}

#[library]
impl<'a> Iterator for Split<'a, char> {
    fn next(&mut self) -> Option<&'a str> {
        let this = mirror(self);
        let rest = this.rest.take()?;
        let Some((first, after)) = rest.split_once(this.separator) else { return Some(rest) };
        this.rest = Some(after);
        Some(first)
    }
}

#[library]
impl<'a> DoubleEndedIterator for Split<'a, char> {
    fn next_back(&mut self) -> Option<&'a str> {
        let this = mirror(self);
        let rest = this.rest.take()?;
        let Some((before, last)) = rest.rsplit_once(this.separator) else { return Some(rest) };
        this.rest = Some(before);
        Some(last)
    }
}

#[library(mirrors = SplitWhitespace<'a>, no_capture)]
pub struct SplitWhitespaceFields<'a> {
    rest: &'a str,
}

#[library]
impl<'a> Iterator for SplitWhitespace<'a> {
    fn next(&mut self) -> Option<&'a str> {
        let text = mirror(self).rest.trim_start();
        let space = text.char_indices().find(|(_, it)| it.is_whitespace());
        let end = space.map_or(text.len(), |(at, _)| at);
        mirror(self).rest = between(text, end, text.len());
        (end > 0).then_some(between(text, 0, end))
    }
}

#[library]
impl<'a> DoubleEndedIterator for SplitWhitespace<'a> {
    fn next_back(&mut self) -> Option<&'a str> {
        let text = mirror(self).rest.trim_end();
        let space = text.char_indices().rfind(|(_, it)| it.is_whitespace());
        let start = space.map_or(0, |(at, it)| at + it.len_utf8());
        mirror(self).rest = between(text, 0, start);
        (start < text.len()).then_some(between(text, start, text.len()))
    }
}

clone_by_fields! {
    [] Split<'_, char> => SplitFields { ; rest, separator }
    [] SplitWhitespace<'_> => SplitWhitespaceFields { ; rest }
}
