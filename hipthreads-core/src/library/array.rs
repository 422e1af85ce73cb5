//! Arrays.

use core::array::IntoIter;
use core::default as real;
use core::ops::Range;
use core::slice::{Iter, IterMut};

use hipthreads_macros::library;

use super::builtin::{
    drop_in_place, forget, from_mirror, mirror, needs_drop, read, uninit, wrapping_add,
    wrapping_sub, write,
};
use super::iterator::{Hint, trust};
use super::slice::{element, part};

/// An array of which only some elements hold a value.
#[library(mirrors = IntoIter<T, N>, no_capture, forgets_fields)]
pub struct Partial<T, const N: usize> {
    items: [T; N],
    live: Range<usize>,
}

#[library]
impl<T, const N: usize> Partial<T, N> {
    fn live_items(&self) -> &mut [T] {
        part(&self.items, self.live.start, wrapping_sub(self.live.end, self.live.start))
    }
}

/// The device looks for its destructor only where the host has one.
impl<T, const N: usize> Drop for Partial<T, N> {
    fn drop(&mut self) {}
}

#[library]
impl<T, const N: usize> Drop for Partial<T, N> {
    fn drop(&mut self) {
        drop_in_place(self.live_items());
    }
}

#[library]
pub fn from_fn<T, const N: usize, F: FnMut(usize) -> T>(mut make: F) -> [T; N] {
    if !needs_drop::<T>() {
        // Alone, a short array can live in registers.
        let items: [T; N] = uninit();
        for index in 0..N {
            write(element(&items, index), make(index));
        }
        return items;
    }
    let mut built = Partial::<T, N> { items: uninit(), live: 0..0 };
    for index in 0..N {
        write(element(&built.items, index), make(index));
        built.live.end = wrapping_add(index, 1);
    }
    let items = read(&built.items);
    forget(built);
    items
}

#[library(extension = ArrayMethods)]
impl<T, const N: usize> [T; N] {
    fn as_slice(&self) -> &[T] {
        self
    }

    fn as_mut_slice(&mut self) -> &mut [T] {
        self
    }

    fn each_ref(&self) -> [&T; N] {
        from_fn(|index| &*element(self, index))
    }

    fn each_mut(&mut self) -> [&mut T; N] {
        from_fn(|index| element(self, index))
    }

    fn map<F: FnMut(T) -> U, U>(self, mut convert: F) -> [U; N] {
        if !needs_drop::<T>() {
            return from_fn(|index| convert(read(element(&self, index))));
        }
        let mut rest = Partial { items: self, live: 0..N };
        from_fn(|index| {
            rest.live.start = wrapping_add(index, 1);
            convert(read(element(&rest.items, index)))
        })
    }
}

#[library]
impl<T: Clone, const N: usize> Clone for [T; N] {
    fn clone(&self) -> Self {
        from_fn(|index| T::clone(element(self, index)))
    }

    fn clone_from(&mut self, source: &Self) {
        self.clone_from_slice(source);
    }
}

#[library]
impl<T: Default, const N: usize> Default for [T; N]
where
    Self: real::Default,
{
    fn default() -> Self {
        from_fn(|_| T::default())
    }
}

#[library]
impl<T, I, const N: usize> Index<I> for [T; N]
where
    [T]: core::ops::Index<I>,
{
    fn index(&self, index: I) -> &Self::Output {
        &self.as_slice()[index]
    }
}

#[library]
impl<T, I, const N: usize> IndexMut<I> for [T; N]
where
    [T]: core::ops::IndexMut<I>,
{
    fn index_mut(&mut self, index: I) -> &mut Self::Output {
        &mut self.as_mut_slice()[index]
    }
}

macro_rules! into_iterators {
    ($($($lifetime:lifetime)? [$source:ty] => $iterator:ty, |$array:ident| $make:expr;)*) => {$(
        #[library]
        impl<$($lifetime,)? T, const N: usize> IntoIterator for $source {
            fn into_iter(self) -> $iterator {
                let $array = self;
                $make
            }

            fn length_bounds() -> Option<(usize, usize)> {
                Some((N, N))
            }
        }
    )*};
}

into_iterators! {
    [[T; N]] => IntoIter<T, N>, |items| from_mirror(Partial { items, live: 0..N });
    'a [&'a [T; N]] => Iter<'a, T>, |items| items.iter();
    'a [&'a mut [T; N]] => IterMut<'a, T>, |items| items.iter_mut();
}

#[library]
impl<T, const N: usize> Iterator for IntoIter<T, N> {
    fn next(&mut self) -> Option<T> {
        let this = mirror(self);
        Some(read(element(&this.items, this.live.next()?)))
    }

    fn trust() -> u8 {
        if needs_drop::<T>() { trust::LENGTH } else { trust::INDEX }
    }

    fn size_hint(&self) -> Hint {
        mirror(self).live.size_hint()
    }

    fn nth(&mut self, n: usize) -> Option<T> {
        let this = mirror(self);
        let skipped = part(&this.items, this.live.start, n.min(this.live.len()));
        this.live.start = wrapping_add(this.live.start, skipped.len());
        drop_in_place(skipped);
        self.next()
    }

    fn last(mut self) -> Option<T> {
        self.next_back()
    }
}

#[library]
impl<T, const N: usize> DoubleEndedIterator for IntoIter<T, N> {
    fn next_back(&mut self) -> Option<T> {
        let this = mirror(self);
        Some(read(element(&this.items, this.live.next_back()?)))
    }

    fn nth_back(&mut self, n: usize) -> Option<T> {
        let this = mirror(self);
        let count = n.min(this.live.len());
        this.live.end = wrapping_sub(this.live.end, count);
        drop_in_place(part(&this.items, this.live.end, count));
        self.next_back()
    }
}

#[library]
impl<T, const N: usize> ExactSizeIterator for IntoIter<T, N> {}

#[library]
impl<T: Clone, const N: usize> Clone for IntoIter<T, N> {
    fn clone(&self) -> Self {
        let mut copy = Partial::<T, N> { items: uninit(), live: 0..0 };
        for item in self.as_slice() {
            write(element(&copy.items, copy.live.end), T::clone(item));
            copy.live.end = wrapping_add(copy.live.end, 1);
        }
        from_mirror(copy)
    }
}

#[library(extension = IntoIterMethods)]
impl<T, const N: usize> IntoIter<T, N> {
    fn as_slice(&self) -> &[T] {
        &*mirror(self).live_items()
    }

    fn as_mut_slice(&mut self) -> &mut [T] {
        mirror(self).live_items()
    }
}
