//! Literals, arithmetic and casts.

use hipthreads::prelude::*;

use crate::same;

#[device_thread]
fn inferred_literals(big: u64) -> (u64, u8, f32, f64, i32, u64) {
    let mut sum = 0;
    sum += big;
    let mut small = 200;
    small /= 3u8;
    let (narrow, wide) = (0.1, 0.1);
    let narrow: f32 = narrow * 3.0;
    let default = 7 / 2;
    (sum + 4_000_000_000, small, narrow, wide * 3.0, default, (1 << 31) as u64)
}

#[device_thread]
fn literals_under_casts(pick: bool) -> (u64, f32, u8, i64, u64, f64, char, u64) {
    (
        4_000_000_000 as u64,
        16_777_217.000_000_1 as f32,
        !0 as u8,
        -9_000_000_000 as i64,
        { 5_000_000_000 } as u64,
        3 as f64,
        97 as char,
        (if pick { -1 } else { 1 }) as u64,
    )
}

#[test]
fn literals_have_rustcs_types() {
    same!(inferred_literals(1 << 40));
    same!(literals_under_casts(true));
}

#[device_thread]
fn extremes() -> (i8, i128, u128, f64, u8, f32) {
    (
        -128,
        -170141183460469231731687303715884105728,
        0xffff_ffff_ffff_ffff_ffff_ffff_ffff_fffe,
        -0.0,
        b'\n',
        1e-45,
    )
}

#[test]
fn literals_at_the_limits() {
    same!(extremes());
}

#[device_thread]
fn narrow(op: u8, a: i8, b: i8) -> i8 {
    match op {
        0 => a + b,
        1 => a - b,
        2 => a * b,
        3 => a / b,
        4 => a % b,
        5 => a << b,
        6 => a >> b,
        7 => -a,
        8 => !a ^ b,
        _ => ((a as u8) >> 1) as i8 | (!(b as u8) > 127) as i8,
    }
}

#[device_thread]
fn wide(op: u8, a: i128, b: i128) -> i128 {
    let mut result = a;
    match op {
        0 => result += b,
        1 => result -= b,
        2 => result *= b,
        3 => result /= b,
        4 => result %= b,
        5 => result <<= b,
        6 => result >>= b,
        _ => result = &a & &b,
    }
    result
}

#[test]
fn integers_overflow_and_divide_as_in_rust() {
    for op in 0..10 {
        for (a, b) in [(100, 100), (i8::MIN, -1), (-7, 2), (5, 0), (1, 8), (-128, 7)] {
            same!(narrow(op, a, b));
        }
        for (a, b) in [(i128::MAX, 3), (i128::MIN, -1), (-(1 << 100), 77), (1, 1 << 64)] {
            same!(wide(op, a, b));
        }
    }
}

#[device_thread]
fn float_casts(x: f64) -> (u8, i8, u32, i32, u64, i64, u128, i128, f32) {
    (x as u8, x as i8, x as u32, x as i32, x as u64, x as i64, x as u128, x as i128, x as f32)
}

#[device_thread]
fn unfused(a: f32, b: f32, c: f32) -> (f32, f32, f32) {
    (a * b + c, a % b, a / b)
}

#[test]
fn floats_saturate_and_round_as_in_rust() {
    for x in [f64::NAN, f64::INFINITY, f64::NEG_INFINITY, -1.9, 255.9, 3e9, -1e19, 2e38, 1e-40] {
        same!(float_casts(x));
    }
    same!(unfused(1.000_000_1, 0.999_999_9, -1.0));
    same!(unfused(1e-30, 1e-10, 0.0));
}

#[device_thread]
fn changing(rounds: u32) -> u32 {
    let mut x = 1;
    let before = x;
    for _ in 0..rounds {
        x *= 3;
    }
    x + before
}

#[test]
fn a_mutable_variable_is_no_constant() {
    same!(changing(5));
}

#[device_thread]
fn inverted_literals(mut x: u8) -> (u32, u32, u32, u16, f32, i64) {
    type Letter = char;
    let in_block = {
        x += 1;
        !1
    } as Letter;
    (
        !0 as char as u32,
        in_block as u32,
        !!7 as char as u32 + x as u32,
        !0 as u16,
        !0 as f32,
        -!4 as i64,
    )
}

#[test]
fn a_literal_that_is_cast_to_char_is_a_byte() {
    same!(inverted_literals(1));
}
