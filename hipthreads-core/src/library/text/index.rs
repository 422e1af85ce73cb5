//! The parts of a `str` that ranges select.

use core::ops::{Range, RangeFrom, RangeFull, RangeInclusive, RangeTo, RangeToInclusive};
use core::slice::SliceIndex;

use hipthreads_macros::library;

use super::between;
use super::characters::continues;
use crate::library::builtin::{mirror, transmute};

/// Where a range starts and ends. `Err` if its last byte is out of bounds, and then that is its end.
type Ends = Result<Range<usize>, Range<usize>>;

/// The device side of `SliceIndex<str>`.
#[library]
#[diagnostic::on_unimplemented(message = "a `str` is indexed by a range of `usize`")]
pub trait Extent: SliceIndex<str, Output = str> + Sized {
    fn ends(self, length: usize) -> Ends;
}

#[library]
fn through(start: usize, last: usize, is_exhausted: bool, length: usize) -> Ends {
    if last >= length {
        return Err(start..last);
    }
    Ok((if is_exhausted { last + 1 } else { start })..last + 1)
}

macro_rules! extents {
    ($($ty:ty: |$range:ident, $length:ident| $ends:expr;)*) => {$(
        #[library]
        impl Extent for $ty {
            fn ends(self, length: usize) -> Ends {
                let ($range, $length) = (self, length);
                $ends
            }
        }
    )*};
}

extents! {
    Range<usize>: |range, count| Ok(range);
    RangeFrom<usize>: |range, count| Ok(range.start..count);
    RangeTo<usize>: |range, count| Ok(0..range.end);
    RangeFull: |range, count| Ok(0..count);
    RangeToInclusive<usize>: |range, count| through(0, range.end, false, count);
    RangeInclusive<usize>: |range, count|
        through(*range.start(), *range.end(), mirror(&range).exhausted, count);
}

#[library]
fn boundary_before(text: &str, mut at: usize) -> usize {
    while !text.is_char_boundary(at) {
        at -= 1;
    }
    at
}

#[library]
fn invalid(text: &str, ends: Ends) -> ! {
    let is_last = ends.is_err();
    let (Ok(Range { start, end }) | Err(Range { start, end })) = ends;
    let shown = between(text, 0, boundary_before(text, text.len().min(256)));
    let cut = if shown.len() < text.len() { "[...]" } else { "" };
    assert!(start <= text.len(), "start byte index {start} is out of bounds of `{shown}`{cut}");
    let fits = end <= text.len() && !is_last;
    assert!(fits, "end byte index {end} is out of bounds of `{shown}`{cut}");
    assert!(start <= end, "begin > end ({start} > {end}) when slicing `{shown}`{cut}");
    let (side, at) = if text.is_char_boundary(start) { ("end", end) } else { ("start", start) };
    let first = boundary_before(text, at);
    let inside = between(text, first, text.len()).chars().next().unwrap_or_default();
    let bytes = first..first + inside.len_utf8();
    panic!(
        "{side} byte index {at} is not a char boundary; it is inside {inside:?} (bytes {bytes:?}) of `{shown}`{cut}"
    )
}

#[library(extension = StrParts)]
impl str {
    fn is_char_boundary(&self, at: usize) -> bool {
        self.as_bytes().get(at).map_or(at == self.len(), |byte| !continues(*byte))
    }

    fn get<I: Extent>(&self, range: I) -> Option<&str> {
        let Range { start, end } = range.ends(self.len()).ok()?;
        let is_valid = start <= end && self.is_char_boundary(start) && self.is_char_boundary(end);
        if is_valid { Some(between(self, start, end)) } else { None }
    }

    fn split_at(&self, middle: usize) -> (&str, &str) {
        (&self[..middle], between(self, middle, self.len()))
    }
}

#[library]
impl<I: Extent> Index<I> for str {
    fn index(&self, range: I) -> &str {
        let ends = range.ends(self.len());
        match ends.clone().ok().and_then(|ends| self.get(ends)) {
            Some(part) => part,
            None => invalid(self, ends),
        }
    }
}

#[library]
impl<I: Extent> IndexMut<I> for str {
    fn index_mut(&mut self, range: I) -> &mut str {
        transmute(<str as Index<I>>::index(self, range))
    }
}
