//! References, coercions, and the dereferences that Rust leaves unwritten.

use std::ops::{Deref, DerefMut, Index, IndexMut};

use hipthreads::prelude::*;

use crate::same;

#[device]
fn larger<'a>(a: &'a mut u32, b: &'a mut u32) -> &'a mut u32 {
    if *a > *b { a } else { b }
}

#[device]
fn total(values: &[u32]) -> u32 {
    let mut sum = 0;
    for index in 0..values.len() {
        sum += values[index];
    }
    sum
}

#[device_thread]
fn writes(mut a: u32, mut b: u32) -> (u32, u32, [[u32; 2]; 2]) {
    *larger(&mut a, &mut b) += 100;
    let mut grid = [[1; 2]; 2];
    let cell = &mut grid[1][(a % 2) as usize];
    let again = &mut &mut *cell;
    this_thread::yield_now();
    **again += b;
    (a, b, grid)
}

#[test]
fn writes_through_references_are_kept() {
    same!(writes(1, 2));
    same!(writes(4, 3));
}

const PRIMES: [u32; 5] = [2, 3, 5, 7, 11];
const ROWS: &[&[u32]] = &[&[1], &[2, 3], &[]];

#[device]
fn table(pick: bool) -> &'static [u32] {
    if pick { &PRIMES } else { &[1 + 1, 40] }
}

#[derive(DeviceType)]
struct Node<'a> {
    value: u32,
    next: Option<&'a Node<'a>>,
}

#[device_thread]
fn coercions(pick: bool) -> [u32; 7] {
    let (short, mut long) = ([1, 2], [3, 4, 5]);
    let either: &[u32] = if pick { &short } else { &long };
    let first = total(either);
    let joined = if pick { &short[..1] } else { &long };
    let second = total(joined) + total(&&&short[..]);
    let optional: Option<&[u32]> = Some(&short);
    let shared: &u32 = larger(&mut long[0], &mut 9).deref_copy();
    let kept = table(pick);
    this_thread::yield_now();
    let tail = Node { value: 5, next: None };
    let head = Node { value: 6, next: Some(&tail) };
    [
        first,
        second,
        total(optional.unwrap()),
        *shared,
        total(kept),
        total(ROWS[pick as usize]),
        head.next.unwrap().value + head.value,
    ]
}

#[device]
trait Promote {
    fn deref_copy(&self) -> &'static u32;
}

#[device]
impl Promote for u32 {
    fn deref_copy(&self) -> &'static u32 {
        if *self > 5 { &1 } else { &PRIMES[4] }
    }
}

#[test]
fn references_coerce_and_constants_outlive_functions() {
    same!(coercions(true));
    same!(coercions(false));
}

const BASE: i8 = -3;

#[device]
fn computed() -> &'static [(i8, f32, &'static [u8], bool)] {
    &[
        (BASE * 2 >> 1, BASE as f32 / 7.0, &[!0, 300.5 as u8, BASE as u8], BASE < 0),
        (-BASE % 2 << 7, -0.0, b"ab", !true),
    ]
}

#[device]
fn nested() -> core::slice::Iter<'static, &'static [u32]> {
    [&[1u32, 2] as &[u32], &[3]].iter()
}

#[device_thread]
fn promoted(row: usize) -> (i8, f32, u8, bool, usize) {
    let (rows, mut lists) = (computed(), nested());
    this_thread::yield_now();
    let (integer, float, bytes, flag) = rows[row];
    (integer, float, bytes[row] ^ bytes[bytes.len() - 1], flag, lists.next().unwrap().len())
}

#[test]
fn constant_expressions_are_static() {
    same!(promoted(0));
    same!(promoted(1));
}

mod wrapper {
    use super::*;

    #[derive(DeviceType)]
    pub struct Inner {
        pub count: u32,
        pub items: [u32; 2],
    }

    /// Counts its mutable uses in a private field that has the name of one of `Inner`'s.
    #[derive(DeviceType)]
    pub struct Counting {
        count: u32,
        inner: Inner,
    }

    #[device]
    impl Counting {
        pub fn new() -> Self {
            Self { count: 0, inner: Inner { count: 50, items: [1, 2] } }
        }

        pub fn uses(&self) -> u32 {
            self.count
        }
    }

    #[device]
    impl Inner {
        pub fn bump(&mut self) {
            self.count += 1;
        }
    }

    #[device]
    impl Deref for Counting {
        type Target = Inner;

        fn deref(&self) -> &Inner {
            &self.inner
        }
    }

    #[device]
    impl DerefMut for Counting {
        fn deref_mut(&mut self) -> &mut Inner {
            self.count += 1;
            &mut self.inner
        }
    }
}

#[derive(DeviceType)]
struct Grid([u32; 6]);

#[device]
impl Index<(usize, usize)> for Grid {
    type Output = u32;

    fn index(&self, (row, column): (usize, usize)) -> &u32 {
        &self.0[row * 3 + column]
    }
}

#[device]
impl IndexMut<(usize, usize)> for Grid {
    fn index_mut(&mut self, (row, column): (usize, usize)) -> &mut u32 {
        &mut self.0[row * 3 + column]
    }
}

#[device]
fn count_of(inner: &wrapper::Inner) -> u32 {
    inner.count
}

#[device_thread]
fn overloaded(row: usize) -> (u32, u32, u32, u32, [u32; 6]) {
    let mut counting = wrapper::Counting::new();
    counting.bump();
    counting.items[1] += counting.items[0];
    (*counting).count *= 2;
    let mut grid = Grid([0; 6]);
    grid[(row, 1)] = 4;
    grid[(0, 0)] += grid[(row, 1)] + count_of(&wrapper::Counting::new());
    (counting.count, counting.uses(), count_of(&counting), counting.items[1], grid.0)
}

#[test]
fn deref_and_index_are_overloaded() {
    same!(overloaded(1));
    same!(overloaded(2));
}

/// `loose` may be in registers between the yields, and `pinned` has a reference that outlives them.
#[device_thread]
fn arrays_across_yields(seed: usize) -> ([u32; 6], [u32; 6]) {
    let (mut loose, mut pinned) = ([1u32; 6], [2u32; 6]);
    for round in 0..3 {
        for index in 0..6 {
            loose[(index + seed) % 6] += loose[index] + round;
            pinned[index] += loose[index];
        }
        let held = &mut pinned[seed % 6];
        this_thread::yield_now();
        *held += loose[round as usize];
    }
    (loose, pinned)
}

#[test]
fn arrays_keep_their_values_across_a_suspension() {
    for seed in [0, 1, 10] {
        same!(arrays_across_yields(seed));
    }
}
