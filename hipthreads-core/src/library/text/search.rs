//! Searching a `str`, and splitting it at what is found.

use core::iter::Rev;
use core::str::Split;

use hipthreads_macros::library;

use super::between;
use super::needle::{Matcher, Needle};
use crate::library::builtin::{mirror, read, transmute, wrapping_add, wrapping_sub};

#[library(extension = StrSearches)]
impl str {
    fn starts_with<P: Needle>(&self, needle: P) -> bool {
        self.strip_prefix(needle).is_some()
    }

    fn ends_with<P: Needle>(&self, needle: P) -> bool {
        self.strip_suffix(needle).is_some()
    }

    fn strip_prefix<P: Needle>(&self, needle: P) -> Option<&str> {
        Some(between(self, P::matcher(needle).match_at_start(self)?, self.len()))
    }

    fn strip_suffix<P: Needle>(&self, needle: P) -> Option<&str> {
        Some(between(self, 0, wrapping_sub(self.len(), P::matcher(needle).match_at_end(self)?)))
    }

    fn trim_start_matches<P: Needle>(&self, needle: P) -> &str {
        trimmed_start(self, &mut P::matcher(needle))
    }

    fn trim_end_matches<P: Needle>(&self, needle: P) -> &str {
        trimmed_end(self, &mut P::matcher(needle))
    }

    fn trim_matches<P: Needle>(&self, needle: P) -> &str {
        let mut matcher = P::matcher(needle);
        let rest = trimmed_start(self, &mut matcher);
        // A closure is asked about each character once.
        let first = width(rest.chars().next());
        between(rest, 0, first + trimmed_end(between(rest, first, rest.len()), &mut matcher).len())
    }

    fn contains<P: Needle>(&self, needle: P) -> bool {
        self.find(needle).is_some()
    }

    fn find<P: Needle>(&self, needle: P) -> Option<usize> {
        Some(self.match_indices(needle).next()?.0)
    }

    fn rfind<P: Needle>(&self, needle: P) -> Option<usize> {
        Some(self.match_indices(needle).next_back()?.0)
    }

    fn match_indices<P: Needle>(&self, needle: P) -> Found<'_, P::Matcher> {
        Found { text: self, matcher: P::matcher(needle), front: 0, back: self.len(), done: false }
    }

    fn rmatch_indices<P: Needle>(&self, needle: P) -> Rev<Found<'_, P::Matcher>> {
        self.match_indices(needle).rev()
    }

    fn matches<P: Needle>(&self, needle: P) -> Matches<'_, P::Matcher> {
        Matches(self.match_indices(needle))
    }

    fn split_once<P: Needle>(&self, needle: P) -> Option<(&str, &str)> {
        Some(around(self, self.match_indices(needle).next()?))
    }

    fn rsplit_once<P: Needle>(&self, needle: P) -> Option<(&str, &str)> {
        Some(around(self, self.match_indices(needle).next_back()?))
    }

    fn splitn<P: Needle>(&self, count: usize, needle: P) -> Pieces<'_, P::Matcher> {
        let (separators, end) = (self.match_indices(needle), self.len());
        Pieces { separators, start: 0, end, count, terminated: false, inclusive: false }
    }

    fn rsplitn<P: Needle>(&self, count: usize, needle: P) -> Rev<Pieces<'_, P::Matcher>> {
        self.splitn(count, needle).rev()
    }

    fn split<P: Needle>(&self, needle: P) -> P::Split<'_> {
        transmute(self.splitn(usize::MAX, needle))
    }

    fn rsplit<P: Needle>(&self, needle: P) -> Rev<Pieces<'_, P::Matcher>> {
        self.rsplitn(usize::MAX, needle)
    }

    fn split_terminator<P: Needle>(&self, needle: P) -> Pieces<'_, P::Matcher> {
        Pieces { terminated: true, ..self.splitn(usize::MAX, needle) }
    }

    fn split_inclusive<P: Needle>(&self, needle: P) -> Pieces<'_, P::Matcher> {
        Pieces { inclusive: true, ..self.split_terminator(needle) }
    }
}

#[library]
fn width(character: Option<char>) -> usize {
    character.map_or(0, |it| it.len_utf8())
}

/// What is before and after a match.
#[library]
fn around<'a>(text: &'a str, (at, found): (usize, &str)) -> (&'a str, &'a str) {
    (between(text, 0, at), between(text, wrapping_add(at, found.len()), text.len()))
}

#[library]
fn trimmed_start<'a, M: Matcher>(mut text: &'a str, matcher: &mut M) -> &'a str {
    while let Some(count @ 1..) = matcher.match_at_start(text) {
        text = between(text, count, text.len());
    }
    text
}

#[library]
fn trimmed_end<'a, M: Matcher>(mut text: &'a str, matcher: &mut M) -> &'a str {
    while let Some(count @ 1..) = matcher.match_at_end(text) {
        text = between(text, 0, wrapping_sub(text.len(), count));
    }
    text
}

/// The matches between `front` and `back`, and where they start.
#[library(no_capture)]
pub struct Found<'a, M> {
    text: &'a str,
    matcher: M,
    front: usize,
    back: usize,
    /// Set apart from the two ends, as an empty string is found in empty text too.
    done: bool,
}

#[library]
impl<'a, M: Matcher> Iterator for Found<'a, M> {
    fn next(&mut self) -> Option<(usize, &'a str)> {
        while !self.done {
            let (at, rest) = (self.front, between(self.text, self.front, self.back));
            let found = self.matcher.match_at_start(rest);
            let step =
                if let Some(count @ 1..) = found { count } else { width(rest.chars().next()) };
            (self.front, self.done) = (wrapping_add(at, step), step == 0);
            if let Some(count) = found {
                return Some((at, between(rest, 0, count)));
            }
        }
        None
    }
}

#[library]
impl<'a, M: Matcher> DoubleEndedIterator for Found<'a, M> {
    fn next_back(&mut self) -> Option<(usize, &'a str)> {
        while !self.done {
            let (end, rest) = (self.back, between(self.text, self.front, self.back));
            let found = self.matcher.match_at_end(rest);
            let step =
                if let Some(count @ 1..) = found { count } else { width(rest.chars().next_back()) };
            (self.back, self.done) = (wrapping_sub(end, step), step == 0);
            if let Some(count) = found {
                let at = wrapping_sub(end, count);
                return Some((at, between(self.text, at, end)));
            }
        }
        None
    }
}

#[library(no_capture)]
pub struct Matches<'a, M>(Found<'a, M>);

#[library]
impl<'a, M: Matcher> Iterator for Matches<'a, M> {
    fn next(&mut self) -> Option<&'a str> {
        Some(self.0.next()?.1)
    }
}

#[library]
impl<'a, M: Matcher> DoubleEndedIterator for Matches<'a, M> {
    fn next_back(&mut self) -> Option<&'a str> {
        Some(self.0.next_back()?.1)
    }
}

/// The text from `start` to `end`, cut at each separator.
#[library(no_capture)]
pub struct Pieces<'a, M> {
    separators: Found<'a, M>,
    start: usize,
    end: usize,
    /// The most pieces that are still to come.
    count: usize,
    /// Whether the last piece is left out if it is empty.
    terminated: bool,
    /// Whether a piece keeps the separator after it.
    inclusive: bool,
}

#[library]
impl<'a, M: Matcher> Iterator for Pieces<'a, M> {
    fn next(&mut self) -> Option<&'a str> {
        let (text, start) = (self.separators.text, self.start);
        self.count = self.count.checked_sub(1)?;
        let Some((at, found)) = (if self.count > 0 { self.separators.next() } else { None }) else {
            self.count = 0;
            return (start < self.end || !self.terminated)
                .then_some(between(text, start, self.end));
        };
        self.start = wrapping_add(at, found.len());
        Some(between(text, start, if self.inclusive { self.start } else { at }))
    }
}

#[library]
impl<'a, M: Matcher> DoubleEndedIterator for Pieces<'a, M> {
    fn next_back(&mut self) -> Option<&'a str> {
        loop {
            let (mut start, end) = (self.start, self.end);
            self.count = self.count.checked_sub(1)?;
            match if self.count > 0 { self.separators.next_back() } else { None } {
                Some((at, found)) => {
                    start = wrapping_add(at, found.len());
                    self.end = if self.inclusive { start } else { at };
                }
                None => self.count = 0,
            }
            if !core::mem::replace(&mut self.terminated, false) || start < end {
                return Some(between(self.separators.text, start, end));
            }
        }
    }
}

/// A shadow uses these in place of `core`'s types, so they need the host's traits too.
macro_rules! stand_ins {
    ($($name:ident: $item:ty;)*) => {$(
        impl<'a, M> Iterator for $name<'a, M> {
            type Item = $item;

            fn next(&mut self) -> Option<$item> {
                unreachable!("this type exists only on the device")
            }
        }

        impl<M> DoubleEndedIterator for $name<'_, M> {
            fn next_back(&mut self) -> Option<Self::Item> {
                self.next()
            }
        }

        impl<M: Copy> Clone for $name<'_, M> {
            fn clone(&self) -> Self {
                unreachable!("this type exists only on the device")
            }
        }

        #[library]
        impl<M: Copy> Clone for $name<'_, M> {
            fn clone(&self) -> Self {
                read(self)
            }
        }
    )*};
}

stand_ins! {
    Found: (usize, &'a str);
    Matches: &'a str;
    Pieces: &'a str;
}

#[library(mirrors = Split<'a, char>, no_capture)]
pub struct SplitFields<'a>(Pieces<'a, char>);

#[library]
impl<'a> Iterator for Split<'a, char> {
    fn next(&mut self) -> Option<&'a str> {
        mirror(self).0.next()
    }
}

#[library]
impl<'a> DoubleEndedIterator for Split<'a, char> {
    fn next_back(&mut self) -> Option<&'a str> {
        mirror(self).0.next_back()
    }
}

#[library]
impl Clone for Split<'_, char> {
    fn clone(&self) -> Self {
        read(self)
    }
}
