//! Each iterator of a collection wraps a simpler one, and converts its items.

/// Declares such iterators. The words in brackets say what each can do beyond `next`.
macro_rules! iterators {
    ($(
        $real:ident<$($lifetime:lifetime,)? $($parameter:ident),*> $(where [$($bounds:tt)*])?
        = $mirror:ident($inner:ty) [$($ability:ident)*] $item:pat => $converted:expr;
    )*) => {$(
        #[library(mirrors = $real<$($lifetime,)? $($parameter),*>, no_capture)]
        pub struct $mirror<$($lifetime,)? $($parameter),*>($inner);

        iterators!(
            @each [$($ability)*] [$($lifetime,)? $($parameter),*] $real [$($($bounds)*)?] $mirror
            ($item => $converted)
        );
    )*};
    (@each [$($ability:ident)*] $generics:tt $real:ident $bounds:tt $mirror:ident $convert:tt) => {
        $(iterators!(@$ability $generics $real $bounds $mirror $convert);)*
    };
    (@forwards [$($generics:tt)*] $real:ident [$($bounds:tt)*] $mirror:ident
        ($item:pat => $converted:expr) $($methods:tt)*) => {
        #[library]
        impl<$($generics)*> Iterator for $real<$($generics)*> where $($bounds)* {
            fn next(&mut self) -> Option<Self::Item> {
                let $item = mirror(self).0.next()?;
                Some($converted)
            }

            fn size_hint(&self) -> (usize, Option<usize>) {
                mirror(self).0.size_hint()
            }

            $($methods)*
        }
    };
    // In place of `forwards`, for one whose items are in order.
    (@sorted $($iterator:tt)*) => {
        iterators!(@forwards $($iterator)*
            fn last(mut self) -> Option<Self::Item> {
                self.next_back()
            }

            fn min(mut self) -> Option<Self::Item> {
                self.next()
            }

            fn max(mut self) -> Option<Self::Item> {
                self.next_back()
            }
        );
    };
    // The same, for one whose last item is that of `backwards`.
    (@last $($iterator:tt)*) => {
        iterators!(@forwards $($iterator)*
            fn last(mut self) -> Option<Self::Item> {
                self.next_back()
            }
        );
    };
    // The same, for one that can skip items.
    (@indexed $($iterator:tt)*) => {
        iterators!(@forwards $($iterator)*
            fn nth(&mut self, n: usize) -> Option<Self::Item> {
                mirror(self).0.nth(n)
            }

            fn last(mut self) -> Option<Self::Item> {
                self.next_back()
            }
        );
    };
    // The same, for one that gives half of each pair of a hash map. A fold drops the other half later.
    (@halving $generics:tt $real:ident $bounds:tt $mirror:ident ($item:pat => $converted:expr)) => {
        iterators!(@forwards $generics $real $bounds $mirror ($item => $converted)
            fn fold<S, G: FnMut(S, Self::Item) -> S>(self, initial: S, mut combine: G) -> S {
                let pairs = crate::library::builtin::into_mirror(self).0;
                pairs.fold(initial, |state, $item| combine(state, $converted))
            }

            fn count(self) -> usize {
                self.len()
            }
        );
    };
    // In place of `backwards`, for one that can skip items there.
    (@indexed_back $($iterator:tt)*) => {
        iterators!(@backwards $($iterator)*
            fn nth_back(&mut self, n: usize) -> Option<Self::Item> {
                mirror(self).0.nth_back(n)
            }
        );
    };
    (@backwards [$($generics:tt)*] $real:ident $bounds:tt $mirror:ident
        ($item:pat => $converted:expr) $($methods:tt)*) => {
        #[library]
        impl<$($generics)*> DoubleEndedIterator for $real<$($generics)*> {
            fn next_back(&mut self) -> Option<Self::Item> {
                let $item = mirror(self).0.next_back()?;
                Some($converted)
            }

            $($methods)*
        }
    };
    (@exact [$($generics:tt)*] $real:ident $($rest:tt)*) => {
        #[library]
        impl<$($generics)*> ExactSizeIterator for $real<$($generics)*> {}
    };
    // It owns nothing, so its bytes are a clone.
    (@clone [$($generics:tt)*] $real:ident $($rest:tt)*) => {
        #[library]
        impl<$($generics)*> Clone for $real<$($generics)*> {
            fn clone(&self) -> Self {
                crate::library::builtin::read(self)
            }
        }
    };
}
pub(super) use iterators;

/// Implements `IntoIterator` for references to a collection.
macro_rules! borrowed_iteration {
    ($([$($generics:tt)*] $reference:ty: $method:ident;)*) => {$(
        #[library]
        impl<'a, $($generics)*> IntoIterator for $reference {
            fn into_iter(self) -> Self::IntoIter {
                self.$method()
            }
        }
    )*};
}
pub(super) use borrowed_iteration;

/// Implements the traits that take a collection as the sequence of its items.
macro_rules! as_sequence {
    ($ty:ty: $($parameter:ident $(+ $bound:path)?),*) => {
        #[library]
        impl<$($parameter: PartialEq $(+ $bound)?),*> PartialEq for $ty {
            fn eq(&self, other: &Self) -> bool {
                self.len() == other.len() && Iterator::eq(self.iter(), other.iter())
            }
        }

        #[library]
        impl<$($parameter: PartialOrd $(+ $bound)?),*> PartialOrd for $ty {
            fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
                Iterator::partial_cmp(self.iter(), other.iter())
            }
        }

        #[library]
        impl<$($parameter: Ord),*> Ord for $ty {
            fn cmp(&self, other: &Self) -> Ordering {
                Iterator::cmp(self.iter(), other.iter())
            }
        }

        #[library]
        impl<$($parameter: Hash $(+ $bound)?),*> Hash for $ty {
            fn hash<H: Hasher>(&self, state: &mut H) {
                Hasher::write_usize(state, self.len());
                for item in self.iter() {
                    Hash::hash(&item, state);
                }
            }
        }
    };
}
pub(super) use as_sequence;
