//! Reading and writing a view 16 bytes at a time.

use hipthreads_core::library::builtin;
use hipthreads_describe::types::MOST_ALIGNED;
use hipthreads_macros::library;

use super::slice::{shared_load, shared_store};
use super::{Number, SharedSlice, Slice, SliceMut, host_access};

/// A value that is aligned to 16 bytes, so that a GPU can load or store that many at once.
///
/// `#[repr(align(16))]` does the same for a struct of your own.
///
/// ```
/// use hipthreads::prelude::*;
///
/// #[device_thread]
/// fn sum(values: Slice<u32>) -> u32 {
///     let (head, pieces, tail) = values.as_aligned::<4>();
///     let middle: u32 = pieces.iter().map(|piece| piece.0.iter().sum::<u32>()).sum();
///     middle + head.iter().chain(tail.iter()).sum::<u32>()
/// }
///
/// let values = Buffer::from_fn(103, |i| i as u32)?;
/// assert_eq!(sum::task(values.slice()).run()?, 5253);
/// # Ok::<(), hipthreads::Error>(())
/// ```
#[library]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(C, align(16))]
pub struct Aligned<T>(pub T);

/// How many elements come before the next aligned address.
fn to_boundary<T>(data: *const T) -> usize {
    data.addr().wrapping_neg() % MOST_ALIGNED / size_of::<T>()
}

#[library]
fn to_boundary<T>(data: *const T) -> usize {
    builtin::cast::<*const T, usize>(data).wrapping_neg() % MOST_ALIGNED / builtin::size_of::<T>()
}

fn retyped<A, B>(data: *const A) -> *mut B {
    data.cast_mut().cast()
}

#[library]
fn retyped<A, B>(data: *const A) -> *mut B {
    builtin::cast(data)
}

macro_rules! as_aligned {
    ($view:ident, $method:ident, $split_at:ident) => {
        #[library(both)]
        impl<'a, T: Number> $view<'a, T> {
            /// Splits the view into the elements before an aligned address, as many pieces of `N`
            /// as fit from there, and the rest. A buffer starts at such an address, unless it is
            /// from [`from_raw_parts`](super::Buffer::from_raw_parts).
            ///
            /// It does not compile unless `N` elements take a multiple of 16 bytes.
            pub fn $method<const N: usize>(self) -> (Self, $view<'a, Aligned<[T; N]>>, Self) {
                const {
                    let fills = N > 0 && size_of::<[T; N]>() % MOST_ALIGNED == 0;
                    assert!(fills, "an aligned piece must take a multiple of 16 bytes");
                }
                let skipped = to_boundary(self.data).min(self.length);
                let count = (self.length - skipped) / N;
                let (head, rest) = self.$split_at(skipped);
                let (middle, tail) = rest.$split_at(count * N);
                (head, $view::from_parts(retyped(middle.data), count), tail)
            }
        }
    };
}

as_aligned!(Slice, as_aligned, split_at);
as_aligned!(SliceMut, as_aligned_mut, split_at_mut);
as_aligned!(SharedSlice, as_aligned, split_at);

impl<T: Number, const N: usize> SharedSlice<'_, Aligned<[T; N]>> {
    /// Reads a piece. If threads race on it, each of its numbers is one that was stored.
    ///
    /// # Panics
    /// If `index` is out of bounds, and always on the host.
    #[track_caller]
    pub fn load_piece(&self, index: usize) -> [T; N] {
        let _ = index;
        host_access("SharedSlice")
    }

    /// Writes a piece.
    ///
    /// # Panics
    /// If `index` is out of bounds, and always on the host.
    #[track_caller]
    pub fn store_piece(&self, index: usize, piece: [T; N]) {
        let _ = (index, piece);
        host_access("SharedSlice")
    }
}

#[library]
impl<'a, T: Number, const N: usize> SharedSlice<'a, Aligned<[T; N]>> {
    pub fn load_piece(&self, index: usize) -> [T; N] {
        let piece: Aligned<[T; N]> = builtin::uninit();
        let read = |from: *mut u128, to: *mut u128| builtin::write(to, shared_load(from));
        each_word(self.element(index), builtin::address_of(&piece), read);
        piece.0
    }

    pub fn store_piece(&self, index: usize, piece: [T; N]) {
        let piece = Aligned(piece);
        let write = |from: *mut u128, to: *mut u128| shared_store(to, builtin::read(from));
        each_word(builtin::address_of(&piece), self.element(index), write);
    }
}

/// Goes through two pieces, 16 bytes at a time. A loop would keep a piece in memory, so the first are written out.
#[library]
fn each_word<T>(from: *mut T, to: *mut T, copy: impl Fn(*mut u128, *mut u128)) {
    let (from, to): (*mut u128, *mut u128) = (builtin::cast(from), builtin::cast(to));
    let words = builtin::size_of::<T>() / MOST_ALIGNED;
    let word = |index: usize| {
        if index < words {
            copy(builtin::offset(from, index), builtin::offset(to, index));
        }
    };
    word(0);
    word(1);
    word(2);
    word(3);
    if words > 4 {
        for index in 4..words {
            word(index);
        }
    }
}
