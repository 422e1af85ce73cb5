//! Structs and enums: across the boundary, in constants, and with derived traits.

use std::cmp::Ordering;
use std::marker::PhantomData;

use hipthreads::prelude::*;

use crate::same;

#[device]
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, DeviceType)]
#[repr(i16)]
enum Level {
    High = 300,
    Low = -5,
    #[default]
    Next,
}

#[device]
#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd, DeviceType)]
struct Mixed {
    small: u8,
    wide: u128,
    marker: PhantomData<u64>,
    float: f32,
    level: Level,
}

#[device]
#[derive(Clone, Copy, Debug, PartialEq, PartialOrd, DeviceType)]
enum Token {
    End,
    Letter(char, bool),
    Nested { inner: Option<Mixed>, pair: (u8, u64) },
}

#[derive(Clone, Copy, Debug, DeviceType)]
struct Nothing;

#[derive(Clone, Copy, Debug, DeviceType)]
#[repr(C, packed)]
struct Packed(u8, u32);

#[derive(Clone, Copy, Debug, DeviceType)]
#[repr(align(32))]
struct Aligned(u8);

const MIXED: Mixed =
    Mixed { small: 1, wide: u128::MAX, marker: PhantomData, float: -0.5, level: Level::Low };
const TOKENS: [Token; 4] = [
    Token::End,
    Token::Letter('ß', true),
    Token::Nested { inner: Some(MIXED), pair: (2, 3) },
    Token::Nested { inner: Some(Mixed { float: f32::NAN, ..MIXED }), pair: (0, 0) },
];

#[device_thread]
fn levels(a: Level, b: Level) -> (i16, u8, i64, Ordering, Level, u32) {
    let arm = match a {
        Level::Low => 1,
        Level::Next => 2,
        Level::High => 3,
    };
    (a as i16, a as u8, b as i64, a.cmp(&b), a.max(Level::default()), arm)
}

#[test]
fn discriminants_may_be_negative_and_unordered() {
    for a in [Level::High, Level::Low, Level::Next] {
        same!(levels(a, Level::Next));
    }
}

#[device_thread]
fn derived(token: Token, index: usize) -> (Token, bool, Option<Ordering>, bool, Mixed) {
    let other = TOKENS[index].clone();
    (
        other,
        token == other,
        token.partial_cmp(&other),
        token >= other,
        Mixed { small: 9, ..Default::default() },
    )
}

#[test]
fn derived_traits_and_tables() {
    for token in TOKENS {
        for index in 0..5 {
            same!(derived(token, index));
        }
    }
}

#[device_thread]
fn odd_layouts(
    nothing: [Nothing; 3],
    packed: Packed,
    aligned: [Aligned; 2],
) -> (usize, Packed, [Aligned; 2], [u8; 0], ()) {
    (nothing.len(), Packed(aligned[1].0, packed.1 + packed.0 as u32), aligned, [], ())
}

#[test]
fn zero_sized_packed_and_aligned_types() {
    same!(odd_layouts([Nothing; 3], Packed(1, 2), [Aligned(3), Aligned(4)]));
}

#[device_thread]
fn rotate(mut tokens: SliceMut<Token>) {
    let first = tokens[0];
    for index in 1..tokens.len() {
        tokens[index - 1] = tokens[index];
    }
    tokens[2] = first;
}

#[test]
fn enums_live_in_buffers() {
    let mut tokens = Buffer::from_slice(&TOKENS[..3]).unwrap();
    rotate::task(tokens.slice_mut()).run().unwrap();
    assert_eq!(tokens.to_vec().unwrap(), [TOKENS[1], TOKENS[2], TOKENS[0]]);
}

#[device]
#[derive(Clone, Debug, Default, DeviceType, PartialEq)]
struct Conditional {
    #[cfg(any())]
    absent: String,
    #[cfg(test)]
    present: u32,
}

#[device_thread]
fn conditional(present: u32) -> (Conditional, bool) {
    let it = Conditional { present };
    (it.clone(), it == Conditional::default())
}

#[test]
fn derived_traits_follow_cfg() {
    same!(conditional(0));
    same!(conditional(5));
}

#[device_thread]
fn constant_iterator(x: u32) -> u32 {
    const NOTHING: std::iter::Empty<u32> = std::iter::empty();
    NOTHING.chain([x, 2]).sum()
}

#[test]
fn a_constant_holds_an_empty_iterator() {
    assert_eq!(constant_iterator(1), 3);
    same!(constant_iterator(1));
}

/// Counts how often it is compared.
#[derive(DeviceType)]
struct Compared<'a>(&'a std::cell::Cell<u32>);

#[device]
impl PartialEq for Compared<'_> {
    fn eq(&self, _: &Self) -> bool {
        self.0.replace(self.0.get() + 1) < 100
    }
}

#[device]
#[derive(DeviceType, PartialEq)]
enum Assorted<'a> {
    Fields(Compared<'a>, usize, &'a char, [u8; 1], u8),
}

#[device_thread]
fn comparisons(differing: u8) -> (bool, u32) {
    let (count, differs) = (std::cell::Cell::new(0), |field| (differing == field) as u8);
    let letter = differs(2) as char;
    let left = Assorted::Fields(Compared(&count), 0, &'\0', [0], 0);
    let right =
        Assorted::Fields(Compared(&count), differs(1) as usize, &letter, [differs(3)], differs(4));
    (left == right, count.get())
}

#[test]
fn derived_equality_compares_fields_in_rustcs_order() {
    for differing in 0..5 {
        same!(comparisons(differing));
    }
}
