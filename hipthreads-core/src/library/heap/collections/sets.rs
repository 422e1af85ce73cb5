//! What `HashSet` and `BTreeSet` have in common. Each mirrors a `map` to `()`, and has
//! `of_items`, which collects the result of an operator.

/// Takes a set with its generics, the bounds that a search needs, those of a borrowed item, and those
/// of a new set. Last come the generics of an iterator that looks into a set, and the map's mirror.
macro_rules! set {
    ([$($generics:tt)*] $set:ty, [$($searches:tt)*], [$($key:tt)*], [$($new:tt)*], [$($plain:tt)*] $map:ty) => {
        #[library(extension = SetMethods)]
        impl<$($generics)*> $set {
            fn len(&self) -> usize {
                mirror(self).map.len()
            }

            fn is_empty(&self) -> bool {
                self.len() == 0
            }

            fn clear(&mut self) {
                mirror(self).map.clear();
            }

            fn contains<Q: ?Sized + $($key)*>(&self, item: &Q) -> bool
            where T: Borrow<Q>, $($searches)* {
                mirror(self).map.contains_key(item)
            }

            fn get<Q: ?Sized + $($key)*>(&self, item: &Q) -> Option<&T>
            where T: Borrow<Q>, $($searches)* {
                Some(mirror(self).map.get_key_value(item)?.0)
            }

            fn take<Q: ?Sized + $($key)*>(&mut self, item: &Q) -> Option<T>
            where T: Borrow<Q>, $($searches)* {
                Some(mirror(self).map.remove_entry(item)?.0)
            }

            fn remove<Q: ?Sized + $($key)*>(&mut self, item: &Q) -> bool
            where T: Borrow<Q>, $($searches)* {
                mirror(self).map.remove(item).is_some()
            }

            fn insert(&mut self, item: T) -> bool where $($searches)* {
                mirror(self).map.insert(item, ()).is_none()
            }

            fn replace(&mut self, item: T) -> Option<T> where $($searches)* {
                let map = mirror(&mirror(self).map);
                match map.search::<T>(&item) {
                    Ok(position) => Some(core::mem::replace(&mut map.store.pair(position).0, item)),
                    Err(place) => {
                        map.store.insert_at(place, (item, ()));
                        None
                    }
                }
            }

            fn retain<F: FnMut(&T) -> bool>(&mut self, mut keeps: F) {
                mirror(self).map.retain(move |item, _| keeps(item));
            }

            fn iter(&self) -> Iter<'_, T> {
                from_mirror(IterFields(mirror(&mirror(self).map).store.walk()))
            }

            fn difference<'a>(&'a self, other: &'a Self) -> Difference<'a, $($plain)*> {
                from_mirror(DifferenceFields(sieve(self, other, false)))
            }

            fn intersection<'a>(&'a self, other: &'a Self) -> Intersection<'a, $($plain)*> {
                let (walked, asked) =
                    if walks_other(self.len(), other.len()) { (other, self) } else { (self, other) };
                from_mirror(IntersectionFields(sieve(walked, asked, true)))
            }

            fn is_disjoint(&self, other: &Self) -> bool where $($searches)* {
                self.intersection(other).next().is_none()
            }

            fn is_subset(&self, other: &Self) -> bool where $($searches)* {
                self.len() <= other.len() && self.difference(other).next().is_none()
            }

            fn is_superset(&self, other: &Self) -> bool where $($searches)* {
                other.is_subset(self)
            }
        }

        /// The items of one set that another has, or those that it lacks.
        #[library(no_capture)]
        pub struct Sieve<'a, $($plain)*> {
            items: Iter<'a, T>,
            other: &'a $map,
            gives_shared: bool,
        }

        #[library]
        fn sieve<'a, $($generics)*>(walked: &'a $set, asked: &'a $set, gives_shared: bool) -> Sieve<'a, $($plain)*> {
            Sieve { items: walked.iter(), other: &*mirror(&mirror(asked).map), gives_shared }
        }

        #[library]
        impl<'a, $($plain)*> Sieve<'a, $($plain)*> {
            fn next(&mut self) -> Option<&'a T> where $($searches)* {
                loop {
                    let item = self.items.next()?;
                    if self.other.search::<T>(item).is_ok() == self.gives_shared {
                        return Some(item);
                    }
                }
            }

            fn size_hint(&self) -> (usize, Option<usize>) {
                (0, self.items.size_hint().1)
            }
        }

        #[library]
        impl<$($generics)*> IntoIterator for $set {
            fn into_iter(self) -> IntoIter<T> {
                from_mirror(IntoIterFields(mirror(&mirror(&self).map).store.take_pairs().into_iter()))
            }
        }

        borrowed_iteration!([$($generics)*] &'a $set: iter;);

        #[library]
        impl<$($generics)*> Extend<T> for $set where $($searches)* {
            fn extend<I: IntoIterator<Item = T>>(&mut self, items: I) {
                items.into_iter().for_each(|item| {
                    self.insert(item);
                });
            }
        }

        #[library]
        impl<'a, $($generics)*> Extend<&'a T> for $set where T: Copy, $($searches)* {
            fn extend<I: IntoIterator<Item = &'a T>>(&mut self, items: I) {
                <Self as Extend<T>>::extend(self, items.into_iter().copied());
            }
        }

        #[library]
        impl<$($generics)*> Default for $set where $($new)* {
            fn default() -> Self {
                from_mirror(Set::<$($plain)*> { map: Default::default() })
            }
        }

        set!(@operator BitOr bitor union [$($generics)*] $set, $($new)* $($searches)*);
        set!(@operator BitAnd bitand intersection [$($generics)*] $set, $($new)* $($searches)*);
        set!(@operator BitXor bitxor symmetric_difference [$($generics)*] $set, $($new)* $($searches)*);
        set!(@operator Sub sub difference [$($generics)*] $set, $($new)* $($searches)*);
    };
    (@operator $name:ident $method:ident $items:ident [$($generics:tt)*] $set:ty, $($bounds:tt)*) => {
        #[library]
        impl<$($generics)*> $name<&$set> for &$set where T: Clone, $($bounds)* {
            fn $method(self, other: &$set) -> $set {
                of_items(self.$items(other).cloned())
            }
        }
    };
}
pub(super) use set;
