//! The iterator traits and their provided methods.

use core::cmp::Ordering;
use core::iter::{
    Chain, Cloned, Copied, Cycle, Enumerate, Filter, FilterMap, FlatMap, Flatten, Fuse, Inspect,
    Map, MapWhile, Peekable, Product, Rev, Scan, Skip, SkipWhile, StepBy, Sum, Take, TakeWhile,
    Zip,
};

use hipthreads_macros::library;

use super::combining::{CycleFields, FuseFields, RevFields};
use super::flatten::{FlatMapFields, FlattenFields};
use super::limiting::{
    MapWhileFields, ScanFields, SkipFields, SkipWhileFields, StepByFields, TakeFields,
    TakeWhileFields,
};
use super::mapping::{
    ClonedFields, CopiedFields, EnumerateFields, FilterFields, FilterMapFields, InspectFields,
    MapFields,
};
use super::peekable::PeekableFields;
use super::{Hint, combining, trust};
use crate::bridge::DeviceType;
use crate::bridge::same_receiver;
use crate::library::builtin::{from_mirror, wrapping_add, wrapping_sub};
use crate::library::operators::counterpart;
use crate::library::{FromResidual, Try};

counterpart! {
    #[library(calls = IteratorCalls)]
    pub trait DeviceIterator: Iterator<Item: DeviceType> + DeviceType {
        fn next(&mut self) -> Option<Self::Item>;

        fn trust() -> u8 {
            trust::NONE
        }

        fn size_hint(&self) -> Hint {
            (0, None)
        }

        fn nth(&mut self, mut n: usize) -> Option<Self::Item> {
            while n > 0 {
                self.next()?;
                n = wrapping_sub(n, 1);
            }
            self.next()
        }

        fn fold<B, F: FnMut(B, Self::Item) -> B>(mut self, initial: B, mut combine: F) -> B
        where Self: Sized {
            let mut state = initial;
            while let Some(item) = self.next() {
                state = combine(state, item);
            }
            state
        }

        fn try_fold<B, F, R>(&mut self, initial: B, mut combine: F) -> R
        where
            Self: Sized,
            F: FnMut(B, Self::Item) -> R,
            R: Try<Output = B> + FromResidual<R::Residual>,
        {
            let mut state = initial;
            while let Some(item) = self.next() {
                state = combine(state, item)?;
            }
            R::from_output(state)
        }

        fn for_each<F: FnMut(Self::Item)>(self, mut visit: F) where Self: Sized {
            self.fold((), move |(), item| visit(item));
        }

        fn try_for_each<F, R>(&mut self, mut visit: F) -> R
        where
            Self: Sized,
            F: FnMut(Self::Item) -> R,
            R: Try<Output = ()> + FromResidual<R::Residual>,
        {
            Iterator::try_fold(self, (), move |(), item| visit(item))
        }

        fn reduce<F>(mut self, combine: F) -> Option<Self::Item>
        where Self: Sized, F: FnMut(Self::Item, Self::Item) -> Self::Item {
            let first = self.next()?;
            Some(self.fold(first, combine))
        }

        fn count(self) -> usize where Self: Sized {
            self.fold(0, |count: usize, _item| wrapping_add(count, 1))
        }

        fn last(self) -> Option<Self::Item> where Self: Sized {
            self.fold(None, |_previous, item| Some(item))
        }

        fn sum<S: Sum<Self::Item>>(self) -> S where Self: Sized {
            Sum::sum(self)
        }

        fn product<P: Product<Self::Item>>(self) -> P where Self: Sized {
            Product::product(self)
        }

        fn collect<B: FromIterator<Self::Item>>(self) -> B where Self: Sized {
            FromIterator::from_iter(self)
        }

        fn partition<B, F>(self, mut test: F) -> (B, B)
        where Self: Sized, B: Default + Extend<Self::Item>, F: FnMut(&Self::Item) -> bool {
            let (mut passed, mut failed) = (B::default(), B::default());
            self.for_each(|item| {
                if test(&item) { passed.extend(Some(item)) } else { failed.extend(Some(item)) }
            });
            (passed, failed)
        }

        fn unzip<A, B, FromA, FromB>(self) -> (FromA, FromB)
        where
            FromA: Default + Extend<A>,
            FromB: Default + Extend<B>,
            Self: Sized + Iterator<Item = (A, B)>,
        {
            FromIterator::from_iter(self)
        }

        fn find_map<B, F: FnMut(Self::Item) -> Option<B>>(&mut self, mut convert: F) -> Option<B>
        where Self: Sized {
            loop {
                if let Some(found) = convert(self.next()?) {
                    return Some(found);
                }
            }
        }

        fn find<P: FnMut(&Self::Item) -> bool>(&mut self, mut test: P) -> Option<Self::Item>
        where Self: Sized {
            loop {
                let item = self.next()?;
                if test(&item) {
                    return Some(item);
                }
            }
        }

        fn any<F: FnMut(Self::Item) -> bool>(&mut self, mut test: F) -> bool where Self: Sized {
            while let Some(item) = self.next() {
                if test(item) {
                    return true;
                }
            }
            false
        }

        fn all<F: FnMut(Self::Item) -> bool>(&mut self, mut test: F) -> bool where Self: Sized {
            while let Some(item) = self.next() {
                if !test(item) {
                    return false;
                }
            }
            true
        }

        fn position<P: FnMut(Self::Item) -> bool>(&mut self, mut test: P) -> Option<usize>
        where Self: Sized {
            let mut index = 0;
            while !test(self.next()?) {
                index = wrapping_add(index, 1);
            }
            Some(index)
        }

        fn rposition<P: FnMut(Self::Item) -> bool>(&mut self, mut test: P) -> Option<usize>
        where Self: Sized + ExactSizeIterator + DoubleEndedIterator {
            let mut index = ExactSizeIterator::len(&*self);
            loop {
                index = wrapping_sub(index, 1);
                if test(self.next_back()?) {
                    return Some(index);
                }
            }
        }

        fn max(self) -> Option<Self::Item> where Self: Sized, Self::Item: Ord {
            self.max_by(|left, right| Ord::cmp(left, right))
        }

        fn min(self) -> Option<Self::Item> where Self: Sized, Self::Item: Ord {
            self.min_by(|left, right| Ord::cmp(left, right))
        }

        fn max_by<F>(self, mut compare: F) -> Option<Self::Item>
        where Self: Sized, F: FnMut(&Self::Item, &Self::Item) -> Ordering {
            self.reduce(move |best, item| match compare(&best, &item) {
                Ordering::Greater => best,
                _ => item,
            })
        }

        fn min_by<F>(self, mut compare: F) -> Option<Self::Item>
        where Self: Sized, F: FnMut(&Self::Item, &Self::Item) -> Ordering {
            self.reduce(move |best, item| match compare(&best, &item) {
                Ordering::Greater => item,
                _ => best,
            })
        }

        fn max_by_key<B: Ord, F: FnMut(&Self::Item) -> B>(self, mut key: F) -> Option<Self::Item>
        where Self: Sized {
            let keyed = self.map(move |item| (key(&item), item));
            let (_, item) = keyed.max_by(|left, right| Ord::cmp(&left.0, &right.0))?;
            Some(item)
        }

        fn min_by_key<B: Ord, F: FnMut(&Self::Item) -> B>(self, mut key: F) -> Option<Self::Item>
        where Self: Sized {
            let keyed = self.map(move |item| (key(&item), item));
            let (_, item) = keyed.min_by(|left, right| Ord::cmp(&left.0, &right.0))?;
            Some(item)
        }

        fn cmp<I: IntoIterator<Item = Self::Item>>(self, other: I) -> Ordering
        where Self: Sized, Self::Item: Ord {
            let compare = |left: Self::Item, right: Self::Item| Some(Ord::cmp(&left, &right));
            compare_items(self, other.into_iter(), compare).unwrap_or(Ordering::Equal)
        }

        fn partial_cmp<I: IntoIterator>(self, other: I) -> Option<Ordering>
        where Self: Sized, Self::Item: PartialOrd<I::Item> {
            compare_items(self, other.into_iter(), |left, right| PartialOrd::partial_cmp(&left, &right))
        }

        fn eq<I: IntoIterator>(self, other: I) -> bool
        where Self: Sized, Self::Item: PartialEq<I::Item> {
            let other = other.into_iter();
            let is_trusted = Self::trust().min(<I::IntoIter>::trust()) != trust::NONE;
            if is_trusted && self.size_hint().1 != other.size_hint().1 {
                return false;
            }
            let order = compare_items(self, other, |left, right| {
                if left == right { Some(Ordering::Equal) } else { None }
            });
            matches!(order, Some(Ordering::Equal))
        }

        fn ne<I: IntoIterator>(self, other: I) -> bool
        where Self: Sized, Self::Item: PartialEq<I::Item> {
            !Iterator::eq(self, other)
        }

        fn lt<I: IntoIterator>(self, other: I) -> bool
        where Self: Sized, Self::Item: PartialOrd<I::Item> {
            matches!(Iterator::partial_cmp(self, other), Some(Ordering::Less))
        }

        fn le<I: IntoIterator>(self, other: I) -> bool
        where Self: Sized, Self::Item: PartialOrd<I::Item> {
            matches!(Iterator::partial_cmp(self, other), Some(Ordering::Less | Ordering::Equal))
        }

        fn gt<I: IntoIterator>(self, other: I) -> bool
        where Self: Sized, Self::Item: PartialOrd<I::Item> {
            matches!(Iterator::partial_cmp(self, other), Some(Ordering::Greater))
        }

        fn ge<I: IntoIterator>(self, other: I) -> bool
        where Self: Sized, Self::Item: PartialOrd<I::Item> {
            matches!(Iterator::partial_cmp(self, other), Some(Ordering::Greater | Ordering::Equal))
        }

        fn is_sorted(self) -> bool where Self: Sized, Self::Item: PartialOrd {
            self.is_sorted_by(|left, right| *left <= *right)
        }

        fn is_sorted_by<F>(mut self, mut in_order: F) -> bool
        where Self: Sized, F: FnMut(&Self::Item, &Self::Item) -> bool {
            let Some(mut previous) = self.next() else { return true };
            while let Some(item) = self.next() {
                if !in_order(&previous, &item) {
                    return false;
                }
                previous = item;
            }
            true
        }

        fn is_sorted_by_key<F: FnMut(Self::Item) -> K, K: PartialOrd>(self, key: F) -> bool
        where Self: Sized {
            self.map(key).is_sorted()
        }

        fn by_ref(&mut self) -> &mut Self where Self: Sized {
            self
        }

        fn map<B, F: FnMut(Self::Item) -> B>(self, convert: F) -> Map<Self, F> where Self: Sized {
            from_mirror(MapFields { inner: self, convert })
        }

        fn filter<P: FnMut(&Self::Item) -> bool>(self, test: P) -> Filter<Self, P>
        where Self: Sized {
            from_mirror(FilterFields { inner: self, test })
        }

        fn filter_map<B, F: FnMut(Self::Item) -> Option<B>>(self, convert: F) -> FilterMap<Self, F>
        where Self: Sized {
            from_mirror(FilterMapFields { inner: self, convert })
        }

        fn inspect<F: FnMut(&Self::Item)>(self, visit: F) -> Inspect<Self, F> where Self: Sized {
            from_mirror(InspectFields { inner: self, visit })
        }

        fn enumerate(self) -> Enumerate<Self> where Self: Sized {
            from_mirror(EnumerateFields { inner: self, index: 0 })
        }

        fn copied<'a, T: Copy + 'a>(self) -> Copied<Self>
        where Self: Sized + Iterator<Item = &'a T> {
            from_mirror(CopiedFields { inner: self })
        }

        fn cloned<'a, T: Clone + 'a>(self) -> Cloned<Self>
        where Self: Sized + Iterator<Item = &'a T> {
            from_mirror(ClonedFields { inner: self })
        }

        fn skip(self, count: usize) -> Skip<Self> where Self: Sized {
            from_mirror(SkipFields { inner: self, count })
        }

        fn take(self, count: usize) -> Take<Self> where Self: Sized {
            from_mirror(TakeFields { inner: self, count })
        }

        fn step_by(self, step: usize) -> StepBy<Self> where Self: Sized {
            assert!(step != 0);
            from_mirror(StepByFields { inner: self, gap: wrapping_sub(step, 1), started: false, skip: 0 })
        }

        fn skip_while<P: FnMut(&Self::Item) -> bool>(self, test: P) -> SkipWhile<Self, P>
        where Self: Sized {
            from_mirror(SkipWhileFields { inner: self, started: false, test })
        }

        fn take_while<P: FnMut(&Self::Item) -> bool>(self, test: P) -> TakeWhile<Self, P>
        where Self: Sized {
            from_mirror(TakeWhileFields { inner: self, ended: false, test })
        }

        fn map_while<B, P: FnMut(Self::Item) -> Option<B>>(self, convert: P) -> MapWhile<Self, P>
        where Self: Sized {
            from_mirror(MapWhileFields { inner: self, convert })
        }

        fn scan<S, B, F>(self, state: S, step: F) -> Scan<Self, S, F>
        where Self: Sized, F: FnMut(&mut S, Self::Item) -> Option<B> {
            from_mirror(ScanFields { inner: self, step, state })
        }

        fn chain<U: IntoIterator<Item = Self::Item>>(self, other: U) -> Chain<Self, U::IntoIter>
        where Self: Sized {
            combining::chained(self, other.into_iter())
        }

        fn zip<U: IntoIterator>(self, other: U) -> Zip<Self, U::IntoIter> where Self: Sized {
            combining::zipped(self, other.into_iter())
        }

        fn rev(self) -> Rev<Self> where Self: Sized + DoubleEndedIterator {
            from_mirror(RevFields { inner: self })
        }

        fn fuse(self) -> Fuse<Self> where Self: Sized {
            from_mirror(FuseFields { inner: Some(self) })
        }

        fn cycle(self) -> Cycle<Self> where Self: Sized + Clone {
            from_mirror(CycleFields { original: self.clone(), current: self })
        }

        fn peekable(self) -> Peekable<Self> where Self: Sized {
            from_mirror(PeekableFields { inner: self, peeked: None })
        }

        fn flatten(self) -> Flatten<Self> where Self: Sized, Self::Item: IntoIterator {
            from_mirror(FlattenFields { outer: self.fuse(), front: None, back: None })
        }

        fn flat_map<U: IntoIterator, F>(self, convert: F) -> FlatMap<Self, U, F>
        where Self: Sized, F: FnMut(Self::Item) -> U {
            from_mirror(FlatMapFields { inner: self.map(convert).flatten() })
        }
    }
}

/// Compares two sequences as a dictionary does words.
#[library]
fn compare_items<A, B, F>(mut left: A, mut right: B, mut compare: F) -> Option<Ordering>
where
    A: Iterator,
    B: Iterator,
    F: FnMut(A::Item, B::Item) -> Option<Ordering>,
{
    while let Some(item) = left.next() {
        let Some(other) = right.next() else { return Some(Ordering::Greater) };
        match compare(item, other) {
            Some(Ordering::Equal) => {}
            unequal => return unequal,
        }
    }
    Some(if right.next().is_some() { Ordering::Less } else { Ordering::Equal })
}

counterpart! {
    #[library(calls = DoubleEndedIteratorCalls)]
    pub trait DeviceDoubleEndedIterator: DoubleEndedIterator + DeviceIterator {
        fn next_back(&mut self) -> Option<Self::Item>;

        fn nth_back(&mut self, mut n: usize) -> Option<Self::Item> {
            while n > 0 {
                self.next_back()?;
                n = wrapping_sub(n, 1);
            }
            self.next_back()
        }

        fn rfold<B, F: FnMut(B, Self::Item) -> B>(mut self, initial: B, mut combine: F) -> B
        where Self: Sized {
            let mut state = initial;
            while let Some(item) = self.next_back() {
                state = combine(state, item);
            }
            state
        }

        fn try_rfold<B, F, R>(&mut self, initial: B, combine: F) -> R
        where
            Self: Sized,
            F: FnMut(B, Self::Item) -> R,
            R: Try<Output = B> + FromResidual<R::Residual>,
        {
            Iterator::rev(self).try_fold(initial, combine)
        }

        fn rfind<P: FnMut(&Self::Item) -> bool>(&mut self, test: P) -> Option<Self::Item>
        where Self: Sized {
            Iterator::rev(self).find(test)
        }
    }
}

counterpart! {
    #[library(calls = ExactSizeIteratorCalls)]
    pub trait DeviceExactSizeIterator: ExactSizeIterator + DeviceIterator {
        fn len(&self) -> usize {
            let (lower, upper) = self.size_hint();
            if Self::trust() != trust::INDEX {
                assert_eq!(upper, Some(lower));
            }
            lower
        }
    }
}

counterpart! {
    #[library(calls = IntoIteratorCalls)]
    pub trait DeviceIntoIterator: IntoIterator<Item: DeviceType, IntoIter: DeviceIterator>
        + DeviceType + Sized + same_receiver::IntoIteratorBound
    {
        fn into_iter(self) -> Self::IntoIter;

        // The fewest and the most items of any value, where `Flatten::size_hint` knows them.
        fn length_bounds() -> Option<(usize, usize)> {
            None
        }
    }
}

#[library]
impl<I: Iterator> IntoIterator for I {
    fn into_iter(self) -> I {
        self
    }
}

#[library]
impl<I: Iterator + ?Sized> Iterator for &mut I {
    fn next(&mut self) -> Option<I::Item> {
        (**self).next()
    }

    fn size_hint(&self) -> Hint {
        (**self).size_hint()
    }

    fn nth(&mut self, n: usize) -> Option<I::Item> {
        (**self).nth(n)
    }
}

#[library]
impl<I: DoubleEndedIterator + ?Sized> DoubleEndedIterator for &mut I {
    fn next_back(&mut self) -> Option<I::Item> {
        (**self).next_back()
    }

    fn nth_back(&mut self, n: usize) -> Option<I::Item> {
        (**self).nth_back(n)
    }
}

#[library]
impl<I: ExactSizeIterator + ?Sized> ExactSizeIterator for &mut I {
    fn len(&self) -> usize {
        (**self).len()
    }
}
