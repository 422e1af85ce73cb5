//! Adapters that leave items out by where they come.

use core::iter::{MapWhile, Scan, Skip, SkipWhile, StepBy, Take, TakeWhile};

use hipthreads_macros::library;

use super::{Hint, clone_by_fields, trust};
use crate::library::builtin::{from_mirror, into_mirror, mirror, wrapping_sub};

#[library(mirrors = Skip<I>, no_capture)]
pub struct SkipFields<I> {
    pub inner: I,
    pub count: usize,
}

#[library]
impl<I: Iterator> SkipFields<I> {
    /// Gives `None` if the items run out.
    fn skip_now(&mut self) -> Option<()> {
        if self.count > 0 {
            self.inner.nth(wrapping_sub(core::mem::replace(&mut self.count, 0), 1))?;
        }
        Some(())
    }
}

#[library]
impl<I: Iterator> Iterator for Skip<I> {
    fn next(&mut self) -> Option<I::Item> {
        let this = mirror(self);
        match core::mem::replace(&mut this.count, 0) {
            0 => this.inner.next(),
            count => this.inner.nth(count),
        }
    }

    fn trust() -> u8 {
        if I::trust() == trust::INDEX { trust::INDEX } else { trust::NONE }
    }

    fn size_hint(&self) -> Hint {
        let this = mirror(self);
        let (lower, upper) = this.inner.size_hint();
        (lower.saturating_sub(this.count), upper.map(|upper| upper.saturating_sub(this.count)))
    }

    fn nth(&mut self, n: usize) -> Option<I::Item> {
        let this = mirror(self);
        if this.count > usize::MAX - n {
            this.skip_now()?;
        }
        this.inner.nth(core::mem::replace(&mut this.count, 0) + n)
    }

    fn count(self) -> usize {
        let mut this = into_mirror(self);
        if this.skip_now().is_some() { this.inner.count() } else { 0 }
    }

    fn last(self) -> Option<I::Item> {
        let mut this = into_mirror(self);
        this.skip_now()?;
        this.inner.last()
    }

    fn fold<S, G: FnMut(S, I::Item) -> S>(self, initial: S, combine: G) -> S {
        let mut this = into_mirror(self);
        if this.skip_now().is_some() { this.inner.fold(initial, combine) } else { initial }
    }
}

#[library]
impl<I: DoubleEndedIterator + ExactSizeIterator> DoubleEndedIterator for Skip<I> {
    fn next_back(&mut self) -> Option<I::Item> {
        if self.len() > 0 { mirror(self).inner.next_back() } else { None }
    }

    fn nth_back(&mut self, n: usize) -> Option<I::Item> {
        let (length, this) = (self.len(), mirror(self));
        if n < length {
            return this.inner.nth_back(n);
        }
        this.inner.nth_back(length.checked_sub(1)?);
        None
    }
}

#[library(mirrors = Take<I>, no_capture)]
pub struct TakeFields<I> {
    pub inner: I,
    pub count: usize,
}

#[library]
impl<I: Iterator> Iterator for Take<I> {
    fn next(&mut self) -> Option<I::Item> {
        let this = mirror(self);
        if this.count == 0 {
            return None;
        }
        this.count = wrapping_sub(this.count, 1);
        this.inner.next()
    }

    fn trust() -> u8 {
        I::trust().min(trust::LENGTH)
    }

    fn size_hint(&self) -> Hint {
        let this = mirror(self);
        if this.count == 0 {
            return (0, Some(0));
        }
        let (lower, upper) = this.inner.size_hint();
        (lower.min(this.count), Some(upper.unwrap_or(usize::MAX).min(this.count)))
    }

    fn nth(&mut self, n: usize) -> Option<I::Item> {
        let this = mirror(self);
        if n < this.count {
            this.count -= n + 1;
            return this.inner.nth(n);
        }
        this.inner.nth(this.count.checked_sub(1)?);
        this.count = 0;
        None
    }
}

#[library]
impl<I: DoubleEndedIterator + ExactSizeIterator> DoubleEndedIterator for Take<I> {
    fn next_back(&mut self) -> Option<I::Item> {
        if mirror(self).count == 0 { None } else { self.nth_back(0) }
    }

    fn nth_back(&mut self, n: usize) -> Option<I::Item> {
        let this = mirror(self);
        let length = this.inner.len();
        if n < this.count {
            let excess = length.saturating_sub(this.count);
            this.count -= n + 1;
            return this.inner.nth_back(excess + n);
        }
        this.inner.nth_back(length.checked_sub(1)?);
        None
    }
}

#[library(mirrors = StepBy<I>, no_capture)]
pub struct StepByFields<I> {
    pub inner: I,
    /// How many items lie between two that it yields.
    pub gap: usize,
    pub started: bool,
    /// `gap` once it has started, and 0 before. A loop over it then has no branch.
    pub skip: usize,
}

#[library]
impl<I> StepByFields<I> {
    /// Gives how many items lie before the next that it yields.
    fn start(&mut self) -> usize {
        self.started = true;
        core::mem::replace(&mut self.skip, self.gap)
    }

    /// How many it yields of so many.
    fn steps_in(&self, length: usize) -> usize {
        if self.started { length / (self.gap + 1) } else { length.div_ceil(self.gap + 1) }
    }
}

#[library]
impl<I: Iterator> Iterator for StepBy<I> {
    fn next(&mut self) -> Option<I::Item> {
        let this = mirror(self);
        let skip = this.start();
        this.inner.nth(skip)
    }

    fn trust() -> u8 {
        if I::trust() == trust::INDEX { trust::LENGTH } else { trust::NONE }
    }

    fn size_hint(&self) -> Hint {
        let this = mirror(self);
        let (lower, upper) = this.inner.size_hint();
        (this.steps_in(lower), upper.map(|upper| this.steps_in(upper)))
    }

    fn nth(&mut self, mut n: usize) -> Option<I::Item> {
        let this = mirror(self);
        if !this.started {
            this.start();
            let first = this.inner.next();
            if n == 0 {
                return first;
            }
            n -= 1;
        }
        let mut distance = this.gap as u128 + n as u128 * (this.gap as u128 + 1);
        while distance > usize::MAX as u128 {
            this.inner.nth(usize::MAX)?;
            distance -= usize::MAX as u128 + 1;
        }
        this.inner.nth(distance as usize)
    }
}

#[library]
impl<I: DoubleEndedIterator + ExactSizeIterator> DoubleEndedIterator for StepBy<I> {
    fn next_back(&mut self) -> Option<I::Item> {
        self.nth_back(0)
    }

    fn nth_back(&mut self, n: usize) -> Option<I::Item> {
        let this = mirror(self);
        let step = this.gap + 1;
        let rest = this.inner.len() % step;
        let after_last = match (this.started, rest) {
            (true, _) => rest,
            (false, 0) => this.gap,
            (false, _) => rest - 1,
        };
        this.inner.nth_back(n.saturating_mul(step).saturating_add(after_last))
    }
}

#[library]
impl<I: ExactSizeIterator> ExactSizeIterator for Skip<I> {}

#[library]
impl<I: ExactSizeIterator> ExactSizeIterator for Take<I> {}

#[library]
impl<I: ExactSizeIterator> ExactSizeIterator for StepBy<I> {}

#[library(mirrors = SkipWhile<I, P>, no_capture)]
pub struct SkipWhileFields<I, #[callable] P> {
    pub inner: I,
    pub started: bool,
    pub test: P,
}

#[library]
impl<I: Iterator, P: FnMut(&I::Item) -> bool> Iterator for SkipWhile<I, P> {
    fn next(&mut self) -> Option<I::Item> {
        let this = mirror(self);
        loop {
            let item = this.inner.next()?;
            if this.started || !(this.test)(&item) {
                this.started = true;
                return Some(item);
            }
        }
    }

    fn size_hint(&self) -> Hint {
        (0, mirror(self).inner.size_hint().1)
    }
}

#[library(mirrors = TakeWhile<I, P>, no_capture)]
pub struct TakeWhileFields<I, #[callable] P> {
    pub inner: I,
    pub ended: bool,
    pub test: P,
}

#[library]
impl<I: Iterator, P: FnMut(&I::Item) -> bool> Iterator for TakeWhile<I, P> {
    fn next(&mut self) -> Option<I::Item> {
        let this = mirror(self);
        if this.ended {
            return None;
        }
        let item = this.inner.next()?;
        if (this.test)(&item) {
            return Some(item);
        }
        this.ended = true;
        None
    }

    fn size_hint(&self) -> Hint {
        let this = mirror(self);
        (0, if this.ended { Some(0) } else { this.inner.size_hint().1 })
    }
}

#[library(mirrors = MapWhile<I, F>, no_capture)]
pub struct MapWhileFields<I, #[callable] F> {
    pub inner: I,
    pub convert: F,
}

#[library]
impl<B, I: Iterator, F: FnMut(I::Item) -> Option<B>> Iterator for MapWhile<I, F> {
    fn next(&mut self) -> Option<B> {
        let this = mirror(self);
        (this.convert)(this.inner.next()?)
    }

    fn size_hint(&self) -> Hint {
        (0, mirror(self).inner.size_hint().1)
    }
}

#[library(mirrors = Scan<I, S, F>, no_capture)]
pub struct ScanFields<I, S, #[callable] F> {
    pub inner: I,
    pub step: F,
    pub state: S,
}

#[library]
impl<B, I: Iterator, S, F: FnMut(&mut S, I::Item) -> Option<B>> Iterator for Scan<I, S, F> {
    fn next(&mut self) -> Option<B> {
        let this = mirror(self);
        let item = this.inner.next()?;
        (this.step)(&mut this.state, item)
    }

    fn size_hint(&self) -> Hint {
        (0, mirror(self).inner.size_hint().1)
    }
}

clone_by_fields! {
    [I: Clone] Skip<I> => SkipFields { inner; count }
    [I: Clone] Take<I> => TakeFields { inner; count }
    [I: Clone] StepBy<I> => StepByFields { inner; gap, started, skip }
    [I: Clone, #[callable] P: Copy] SkipWhile<I, P> => SkipWhileFields { inner; started, test }
    [I: Clone, #[callable] P: Copy] TakeWhile<I, P> => TakeWhileFields { inner; ended, test }
    [I: Clone, #[callable] F: Copy] MapWhile<I, F> => MapWhileFields { inner; convert }
    [I: Clone, S: Clone, #[callable] F: Copy] Scan<I, S, F> => ScanFields { inner, state; step }
}
