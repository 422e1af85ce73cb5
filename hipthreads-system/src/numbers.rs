//! Arithmetic that the host has in a library.

/// The host's order of multiplications, so the result has its bits.
macro_rules! integer_powers {
    ($($name:ident: $float:ty),*) => {$(
        #[unsafe(export_name = concat!("device:llvm.powi.", stringify!($float), ".i32"))]
        extern "C" fn $name(mut base: $float, exponent: i32) -> $float {
            let (mut rest, mut product) = (exponent.unsigned_abs(), 1.0);
            while rest != 0 {
                if rest & 1 == 1 {
                    product *= base;
                }
                base *= base;
                rest >>= 1;
            }
            if exponent < 0 { 1.0 / product } else { product }
        }
    )*};
}

integer_powers!(single_power: f32, double_power: f64);

macro_rules! differences {
    ($($name:ident: $float:ty),*) => {$(
        #[unsafe(export_name = concat!("device:", stringify!($name)))]
        extern "C" fn $name(a: $float, b: $float) -> $float {
            if a <= b { 0.0 } else { a - b }
        }
    )*};
}

differences!(fdimf: f32, fdim: f64);
