//! The grid of a `parallel_for`. As in SYCL and C's arrays, the last index varies fastest.

use hipthreads_macros::{intrinsic, library};

use crate::thread::this_thread;

/// The size of a grid: `n`, `[rows, columns]` or `[planes, rows, columns]`.
pub trait Extents: sealed::Extents {}

pub(super) mod sealed {
    pub trait Extents {
        /// In three dimensions.
        fn padded(self) -> [usize; 3];
    }
}

macro_rules! extents {
    ($($type:ty: $pattern:pat => $padded:expr;)*) => {$(
        impl Extents for $type {}

        impl sealed::Extents for $type {
            fn padded(self) -> [usize; 3] {
                let $pattern = self;
                $padded
            }
        }
    )*};
}

extents! {
    usize: columns => [1, 1, columns];
    [usize; 1]: [columns] => [1, 1, columns];
    [usize; 2]: [rows, columns] => [1, rows, columns];
    [usize; 3]: extents => extents;
}

#[intrinsic]
fn grid_columns() -> usize;

#[intrinsic]
fn grid_rows() -> usize;

/// The quotient and the remainder. An extent of 0 has no end.
#[library]
fn split_index(index: usize, extent: usize) -> (usize, usize) {
    if extent == 0 { (0, index) } else { (index / extent, index % extent) }
}

/// This thread's `[row, column]` in a [`parallel_for`](super::parallel_for).
///
/// Outside one it is `[0, this_thread::index()]`.
pub fn index_2d() -> [usize; 2] {
    [0, this_thread::index()]
}

#[library]
pub fn index_2d() -> [usize; 2] {
    let (row, column) = split_index(this_thread::index(), grid_columns());
    [row, column]
}

/// This thread's `[plane, row, column]` in a [`parallel_for`](super::parallel_for).
///
/// Outside one it is `[0, 0, this_thread::index()]`.
pub fn index_3d() -> [usize; 3] {
    [0, 0, this_thread::index()]
}

#[library]
pub fn index_3d() -> [usize; 3] {
    let (line, column) = split_index(this_thread::index(), grid_columns());
    let (plane, row) = split_index(line, grid_rows());
    [plane, row, column]
}
