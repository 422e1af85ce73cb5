//! `for` over a view, as over the reference to a slice that it stands for.

use std::slice::{Iter, IterMut};

use hipthreads_core::library::builtin;
use hipthreads_macros::library;

use super::{Slice, SliceMut, host_access};

macro_rules! into_iterator {
    ($(<$($lifetime:lifetime),*> $view:ty, $name:literal => $iterator:ident, $item:ty, $method:ident;)*) => {$(
        impl<$($lifetime,)* T> IntoIterator for $view {
            type Item = $item;
            type IntoIter = $iterator<'a, T>;

            #[track_caller]
            fn into_iter(self) -> $iterator<'a, T> {
                host_access($name)
            }
        }

        #[library]
        impl<$($lifetime,)* T> IntoIterator for $view {
            fn into_iter(self) -> $iterator<'a, T> {
                builtin::slice_from_parts(self.data, self.length).$method()
            }
        }
    )*};
}

into_iterator! {
    <'a> Slice<'a, T>, "Slice" => Iter, &'a T, iter;
    <'a> SliceMut<'a, T>, "SliceMut" => IterMut, &'a mut T, iter_mut;
    <'a, 'view> &'a Slice<'view, T>, "Slice" => Iter, &'a T, iter;
    <'a, 'view> &'a SliceMut<'view, T>, "SliceMut" => Iter, &'a T, iter;
    <'a, 'view> &'a mut SliceMut<'view, T>, "SliceMut" => IterMut, &'a mut T, iter_mut;
}
