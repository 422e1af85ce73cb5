//! Cutting a slice by what it holds.

use core::slice::Split;

use hipthreads_macros::library;

use super::part;
use crate::library::builtin::{from_mirror, mirror};
use crate::library::iterator::Hint;

#[library(extension = SliceSplits)]
impl<T> [T] {
    fn split<F: FnMut(&T) -> bool>(&self, is_separator: F) -> Split<'_, T, F> {
        from_mirror(SplitFields { rest: Some(self), is_separator })
    }

    fn strip_prefix(&self, prefix: &[T]) -> Option<&[T]>
    where
        T: PartialEq,
    {
        let (front, back) = self.split_at_checked(prefix.len())?;
        (*front == *prefix).then_some(back)
    }

    fn strip_suffix(&self, suffix: &[T]) -> Option<&[T]>
    where
        T: PartialEq,
    {
        let (front, back) = self.split_at(self.len().checked_sub(suffix.len())?);
        (*back == *suffix).then_some(front)
    }
}

#[library(mirrors = Split<'a, T, F>, no_capture)]
pub struct SplitFields<'a, T, F: FnMut(&T) -> bool> {
    /// `None` once the last part is taken.
    rest: Option<&'a [T]>,
    is_separator: F,
}

#[library]
impl<'a, T, F: FnMut(&T) -> bool> Iterator for Split<'a, T, F> {
    fn next(&mut self) -> Option<&'a [T]> {
        let this = mirror(self);
        let rest = this.rest?;
        let found = rest.iter().position(|item| (this.is_separator)(item));
        this.rest = found.map(|at| &*part(rest, at + 1, rest.len() - at - 1));
        Some(&*part(rest, 0, found.unwrap_or(rest.len())))
    }

    fn size_hint(&self) -> Hint {
        mirror(self).rest.map_or((0, Some(0)), |rest| (1, Some(rest.len() + 1)))
    }
}

#[library]
impl<'a, T, F: FnMut(&T) -> bool> DoubleEndedIterator for Split<'a, T, F> {
    fn next_back(&mut self) -> Option<&'a [T]> {
        let this = mirror(self);
        let rest = this.rest?;
        let found = rest.iter().rposition(|item| (this.is_separator)(item));
        this.rest = found.map(|at| &*part(rest, 0, at));
        let start = found.map_or(0, |at| at + 1);
        Some(&*part(rest, start, rest.len() - start))
    }
}
