//! What every x86-64 has and LLVM has no portable form for. The device has no optional feature.

#![allow(improper_ctypes_definitions, reason = "only LLVM sees these signatures")]

use std::arch::x86_64::{__m128, __m128d, __m128i};
use std::array::from_fn;
use std::mem::transmute;

/// Defines intrinsics by what they make of arrays.
macro_rules! intrinsics {
    ($($name:literal ($($value:ident: $vector:ty as $array:ty),*) -> $output:ty = $result:expr;)*) => {$(
        const _: () = {
            #[unsafe(export_name = concat!("device:llvm.x86.", $name))]
            #[allow(clippy::missing_transmute_annotations, clippy::useless_transmute)]
            extern "C" fn intrinsic($($value: $vector),*) -> $output {
                // SAFETY: all are plain numbers, of the same size on both sides.
                $(let $value: $array = unsafe { transmute($value) };)*
                let result = $result;
                // SAFETY: the same.
                unsafe { transmute(result) }
            }
        };
    )*};
}

fn each<T: Copy, R, const N: usize>(a: [T; N], b: [T; N], f: impl Fn(T, T) -> R) -> [R; N] {
    from_fn(|at| f(a[at], b[at]))
}

fn first<T: Copy, const N: usize>(mut a: [T; N], value: T) -> [T; N] {
    a[0] = value;
    a
}

fn least<T: PartialOrd>(a: T, b: T) -> T {
    if a < b { a } else { b }
}

fn greatest<T: PartialOrd>(a: T, b: T) -> T {
    if a > b { a } else { b }
}

fn holds<T: PartialOrd>(a: T, b: T, test: u8) -> bool {
    let plain = match test % 4 {
        0 => a == b,
        1 => a < b,
        2 => a <= b,
        _ => a.partial_cmp(&b).is_none(),
    };
    plain != (test & 4 != 0)
}

fn mask32(holds: bool) -> f32 {
    f32::from_bits(if holds { u32::MAX } else { 0 })
}

fn mask64(holds: bool) -> f64 {
    f64::from_bits(if holds { u64::MAX } else { 0 })
}

/// A whole number, or the least one if it does not fit.
fn whole32(x: f64) -> i32 {
    if (-2147483648.0..2147483648.0).contains(&x) { x as i32 } else { i32::MIN }
}

fn whole64(x: f64) -> i64 {
    if (i64::MIN as f64..-(i64::MIN as f64)).contains(&x) { x as i64 } else { i64::MIN }
}

fn packed<T: Copy, R, const N: usize, const M: usize>(
    a: [T; N],
    b: [T; N],
    f: impl Fn(T) -> R,
) -> [R; M] {
    from_fn(|at| f(if at < N { a[at] } else { b[at - N] }))
}

intrinsics! {
    "sse.min.ps" (a: __m128 as [f32; 4], b: __m128 as [f32; 4]) -> __m128 = each(a, b, least);
    "sse.max.ps" (a: __m128 as [f32; 4], b: __m128 as [f32; 4]) -> __m128 = each(a, b, greatest);
    "sse.min.ss" (a: __m128 as [f32; 4], b: __m128 as [f32; 4]) -> __m128 = first(a, least(a[0], b[0]));
    "sse.max.ss" (a: __m128 as [f32; 4], b: __m128 as [f32; 4]) -> __m128 = first(a, greatest(a[0], b[0]));
    "sse2.min.pd" (a: __m128d as [f64; 2], b: __m128d as [f64; 2]) -> __m128d = each(a, b, least);
    "sse2.max.pd" (a: __m128d as [f64; 2], b: __m128d as [f64; 2]) -> __m128d = each(a, b, greatest);
    "sse2.min.sd" (a: __m128d as [f64; 2], b: __m128d as [f64; 2]) -> __m128d = first(a, least(a[0], b[0]));
    "sse2.max.sd" (a: __m128d as [f64; 2], b: __m128d as [f64; 2]) -> __m128d = first(a, greatest(a[0], b[0]));

    "sse.cmp.ps" (a: __m128 as [f32; 4], b: __m128 as [f32; 4], test: u8 as u8) -> __m128 = each(a, b, |a, b| mask32(holds(a, b, test)));
    "sse.cmp.ss" (a: __m128 as [f32; 4], b: __m128 as [f32; 4], test: u8 as u8) -> __m128 = first(a, mask32(holds(a[0], b[0], test)));
    "sse2.cmp.pd" (a: __m128d as [f64; 2], b: __m128d as [f64; 2], test: u8 as u8) -> __m128d = each(a, b, |a, b| mask64(holds(a, b, test)));
    "sse2.cmp.sd" (a: __m128d as [f64; 2], b: __m128d as [f64; 2], test: u8 as u8) -> __m128d = first(a, mask64(holds(a[0], b[0], test)));

    "sse.cvtss2si" (a: __m128 as [f32; 4]) -> i32 = whole32(a[0].round_ties_even().into());
    "sse.cvttss2si" (a: __m128 as [f32; 4]) -> i32 = whole32(a[0].trunc().into());
    "sse.cvtss2si64" (a: __m128 as [f32; 4]) -> i64 = whole64(a[0].round_ties_even().into());
    "sse.cvttss2si64" (a: __m128 as [f32; 4]) -> i64 = whole64(a[0].trunc().into());
    "sse2.cvtsd2si" (a: __m128d as [f64; 2]) -> i32 = whole32(a[0].round_ties_even());
    "sse2.cvttsd2si" (a: __m128d as [f64; 2]) -> i32 = whole32(a[0].trunc());
    "sse2.cvtsd2si64" (a: __m128d as [f64; 2]) -> i64 = whole64(a[0].round_ties_even());
    "sse2.cvttsd2si64" (a: __m128d as [f64; 2]) -> i64 = whole64(a[0].trunc());
    "sse2.cvtps2dq" (a: __m128 as [f32; 4]) -> __m128i = a.map(|x| whole32(x.round_ties_even().into()));
    "sse2.cvttps2dq" (a: __m128 as [f32; 4]) -> __m128i = a.map(|x| whole32(x.trunc().into()));
    "sse2.cvtpd2dq" (a: __m128d as [f64; 2]) -> __m128i = [a.map(|x| whole32(x.round_ties_even())), [0; 2]];
    "sse2.cvttpd2dq" (a: __m128d as [f64; 2]) -> __m128i = [a.map(|x| whole32(x.trunc())), [0; 2]];

    "sse2.packsswb.128" (a: __m128i as [i16; 8], b: __m128i as [i16; 8]) -> __m128i = packed::<_, _, 8, 16>(a, b, |x| x.clamp(-128, 127) as i8);
    "sse2.packuswb.128" (a: __m128i as [i16; 8], b: __m128i as [i16; 8]) -> __m128i = packed::<_, _, 8, 16>(a, b, |x| x.clamp(0, 255) as u8);
    "sse2.packssdw.128" (a: __m128i as [i32; 4], b: __m128i as [i32; 4]) -> __m128i = packed::<_, _, 4, 8>(a, b, |x| x.clamp(-32768, 32767) as i16);
    "sse2.pmadd.wd" (a: __m128i as [[i16; 2]; 4], b: __m128i as [[i16; 2]; 4]) -> __m128i
        = each(a, b, |a, b| each(a, b, |a, b| i32::from(a) * i32::from(b)).into_iter().fold(0, i32::wrapping_add));
    "sse2.psad.bw" (a: __m128i as [[u8; 8]; 2], b: __m128i as [[u8; 8]; 2]) -> __m128i
        = each(a, b, |a, b| each(a, b, |a, b| u64::from(a.abs_diff(b))).into_iter().sum::<u64>());

    "sse2.psll.w" (a: __m128i as [u16; 8], by: __m128i as [u64; 2]) -> __m128i = a.map(|x| x.unbounded_shl(by[0].min(64) as u32));
    "sse2.psll.d" (a: __m128i as [u32; 4], by: __m128i as [u64; 2]) -> __m128i = a.map(|x| x.unbounded_shl(by[0].min(64) as u32));
    "sse2.psll.q" (a: __m128i as [u64; 2], by: __m128i as [u64; 2]) -> __m128i = a.map(|x| x.unbounded_shl(by[0].min(64) as u32));
    "sse2.psrl.w" (a: __m128i as [u16; 8], by: __m128i as [u64; 2]) -> __m128i = a.map(|x| x.unbounded_shr(by[0].min(64) as u32));
    "sse2.psrl.d" (a: __m128i as [u32; 4], by: __m128i as [u64; 2]) -> __m128i = a.map(|x| x.unbounded_shr(by[0].min(64) as u32));
    "sse2.psrl.q" (a: __m128i as [u64; 2], by: __m128i as [u64; 2]) -> __m128i = a.map(|x| x.unbounded_shr(by[0].min(64) as u32));
    "sse2.psra.w" (a: __m128i as [i16; 8], by: __m128i as [u64; 2]) -> __m128i = a.map(|x| x >> by[0].min(15));
    "sse2.psra.d" (a: __m128i as [i32; 4], by: __m128i as [u64; 2]) -> __m128i = a.map(|x| x >> by[0].min(31));
}

#[unsafe(export_name = "device:llvm.x86.sse2.pause")]
extern "C" fn pause() {}

#[unsafe(export_name = "device:llvm.x86.xgetbv")]
extern "C" fn enabled_features() -> u64 {
    0
}

#[repr(C)]
struct Pair(u64, u64);

macro_rules! carries {
    ($($name:literal $word:ty: $step:ident;)*) => {$(
        const _: () = {
            #[unsafe(export_name = concat!("device:llvm.x86.", $name))]
            extern "C" fn intrinsic(carry: u8, a: $word, b: $word) -> Pair {
                let (value, first) = a.$step(b);
                let (value, second) = value.$step((carry != 0).into());
                Pair((first | second).into(), value.into())
            }
        };
    )*};
}

carries! {
    "addcarry.32" u32: overflowing_add;
    "addcarry.64" u64: overflowing_add;
    "subborrow.32" u32: overflowing_sub;
    "subborrow.64" u64: overflowing_sub;
}

// Assembly is named by its text, and by where its results and operands are.

#[unsafe(export_name = "device:div ${2:q} [={dx},={ax},r,0,1]")]
extern "C" fn divide(divisor: u64, high: u64, low: u64) -> Pair {
    let (dividend, divisor) = (u128::from(high) << 64 | u128::from(low), u128::from(divisor));
    if u128::from(high) >= divisor {
        crate::panics::abort("a `div` instruction overflowed");
    }
    Pair((dividend % divisor) as u64, (dividend / divisor) as u64)
}

#[unsafe(export_name = "device:sqrtss ${0:x}, ${0:x} [=x,0]")]
extern "C" fn single_root(x: f32) -> f32 {
    x.sqrt()
}

#[unsafe(export_name = "device:sqrtsd ${0:x}, ${0:x} [=x,0]")]
extern "C" fn double_root(x: f64) -> f64 {
    x.sqrt()
}
