//! The functions of `core::iter`.

use core::iter::{Chain, Empty, FromFn, Once, Repeat, RepeatN, RepeatWith, Successors, Zip};

use hipthreads_macros::library;

use super::combining::{chained, zipped};
use super::optional::{EmptyFields, OnceFields};
use super::{Hint, clone_by_fields, trust};
use crate::library::builtin::{from_mirror, mirror, wrapping_sub};

#[library]
pub fn empty<T>() -> Empty<T> {
    from_mirror(EmptyFields { item: None })
}

#[library]
pub fn once<T>(item: T) -> Once<T> {
    from_mirror(OnceFields { item: Some(item) })
}

#[library]
pub fn zip<A: IntoIterator, B: IntoIterator>(left: A, right: B) -> Zip<A::IntoIter, B::IntoIter> {
    zipped(left.into_iter(), right.into_iter())
}

#[library]
pub fn chain<A, B>(first: A, second: B) -> Chain<A::IntoIter, B::IntoIter>
where
    A: IntoIterator,
    B: IntoIterator<Item = A::Item>,
{
    chained(first.into_iter(), second.into_iter())
}

#[library(mirrors = Repeat<T>, no_capture)]
pub struct RepeatFields<T> {
    item: T,
}

#[library]
pub fn repeat<T: Clone>(item: T) -> Repeat<T> {
    from_mirror(RepeatFields { item })
}

#[library]
impl<T: Clone> Iterator for Repeat<T> {
    fn next(&mut self) -> Option<T> {
        Some(mirror(self).item.clone())
    }

    fn trust() -> u8 {
        trust::LENGTH
    }

    fn size_hint(&self) -> Hint {
        (usize::MAX, None)
    }

    fn nth(&mut self, _: usize) -> Option<T> {
        self.next()
    }

    fn count(self) -> usize {
        panic!("iterator is infinite")
    }

    fn last(self) -> Option<T> {
        panic!("iterator is infinite")
    }
}

#[library(mirrors = RepeatN<T>, no_capture)]
pub struct RepeatNFields<T> {
    /// `None` when `count` is 0.
    item: Option<T>,
    count: usize,
}

#[library]
pub fn repeat_n<T: Clone>(item: T, count: usize) -> RepeatN<T> {
    from_mirror(RepeatNFields { item: if count > 0 { Some(item) } else { None }, count })
}

#[library]
impl<T: Clone> Iterator for RepeatN<T> {
    fn next(&mut self) -> Option<T> {
        self.nth(0)
    }

    fn trust() -> u8 {
        trust::LENGTH
    }

    fn size_hint(&self) -> Hint {
        (mirror(self).count, Some(mirror(self).count))
    }

    fn nth(&mut self, n: usize) -> Option<T> {
        let this = mirror(self);
        this.count = this.count.saturating_sub(n);
        if this.count == 0 {
            this.item = None;
            return None;
        }
        let item = if this.count == 1 { this.item.take() } else { this.item.clone() };
        this.count = wrapping_sub(this.count, 1);
        item
    }

    fn count(self) -> usize {
        mirror(&self).count
    }

    fn last(self) -> Option<T> {
        mirror(&self).item.take()
    }
}

#[library]
impl<T: Clone> ExactSizeIterator for RepeatN<T> {}

macro_rules! same_from_both_ends {
    ($($real:ident)*) => {$(
        #[library]
        impl<T: Clone> DoubleEndedIterator for $real<T> {
            fn next_back(&mut self) -> Option<T> {
                self.next()
            }

            fn nth_back(&mut self, n: usize) -> Option<T> {
                self.nth(n)
            }
        }
    )*};
}

same_from_both_ends!(Repeat RepeatN);

#[library(mirrors = RepeatWith<F>, no_capture)]
pub struct RepeatWithFields<#[callable] F> {
    make: F,
}

#[library]
pub fn repeat_with<T, F: FnMut() -> T>(make: F) -> RepeatWith<F> {
    from_mirror(RepeatWithFields { make })
}

#[library]
impl<T, F: FnMut() -> T> Iterator for RepeatWith<F> {
    fn next(&mut self) -> Option<T> {
        Some((mirror(self).make)())
    }

    fn trust() -> u8 {
        trust::LENGTH
    }

    fn size_hint(&self) -> Hint {
        (usize::MAX, None)
    }
}

#[library(mirrors = FromFn<F>, no_capture)]
pub struct FromFnFields<#[callable] F> {
    make: F,
}

/// `iter::from_fn`. The plain name is `array::from_fn`.
#[library]
pub fn iterator_from_fn<T, F: FnMut() -> Option<T>>(make: F) -> FromFn<F> {
    from_mirror(FromFnFields { make })
}

#[library]
impl<T, F: FnMut() -> Option<T>> Iterator for FromFn<F> {
    fn next(&mut self) -> Option<T> {
        (mirror(self).make)()
    }
}

#[library(mirrors = Successors<T, F>, no_capture)]
pub struct SuccessorsFields<T, #[callable] F> {
    item: Option<T>,
    step: F,
}

#[library]
pub fn successors<T, F: FnMut(&T) -> Option<T>>(item: Option<T>, step: F) -> Successors<T, F> {
    from_mirror(SuccessorsFields { item, step })
}

#[library]
impl<T, F: FnMut(&T) -> Option<T>> Iterator for Successors<T, F> {
    fn next(&mut self) -> Option<T> {
        let this = mirror(self);
        let item = this.item.take()?;
        this.item = (this.step)(&item);
        Some(item)
    }

    fn size_hint(&self) -> Hint {
        if mirror(self).item.is_some() { (1, None) } else { (0, Some(0)) }
    }
}

clone_by_fields! {
    [T: Clone] Repeat<T> => RepeatFields { item }
    [T: Clone] RepeatN<T> => RepeatNFields { item; count }
    [#[callable] F: Copy] RepeatWith<F> => RepeatWithFields { ; make }
    [#[callable] F: Copy] FromFn<F> => FromFnFields { ; make }
    [T: Clone, #[callable] F: Copy] Successors<T, F> => SuccessorsFields { item; step }
}
