//! The intrinsics of `math.h`.

use hipthreads_macros::intrinsic;

macro_rules! intrinsics {
    ($($($name:ident)*: $parameters:tt -> $output:ty;)*) => {$($(
        #[intrinsic]
        pub fn $name<T> $parameters -> $output;
    )*)*};
}

intrinsics! {
    count_ones leading_zeros trailing_zeros: (x: T) -> u32;
    swap_bytes reverse_bits: (x: T) -> T;
    rotate_left rotate_right: (x: T, count: u32) -> T;

    abs sqrt floor ceil trunc round round_ties_even: (x: T) -> T;
    exp exp2 exp_m1 ln ln_1p log2 log10 cbrt sin cos tan asin acos atan sinh cosh tanh: (x: T) -> T;
    copysign powf hypot atan2: (x: T, y: T) -> T;
    mul_add: (x: T, y: T, z: T) -> T;
}
