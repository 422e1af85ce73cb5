//! `f16` and `bf16`, against the `half` crate on the host.

use half::{bf16, f16};
use hipthreads::prelude::*;

use crate::digest::Digest;
use crate::inputs::{Input, Random};

macro_rules! halves {
    ($($module:ident $ty:ident)*) => {$(mod $module {
        use super::*;

        #[device]
        impl Digest for $ty {
            fn digest(self) -> u128 {
                if self.is_nan() { u128::MAX } else { self.to_bits() as u128 }
            }
        }

        impl Input for $ty {
            fn edges() -> Vec<Self> {
                let small = [$ty::ZERO, $ty::MIN_POSITIVE_SUBNORMAL, $ty::MAX_SUBNORMAL, $ty::MIN_POSITIVE];
                let sizes = small.into_iter().chain([$ty::ONE, $ty::PI, $ty::MAX, $ty::INFINITY, $ty::NAN]);
                sizes.flat_map(|size| [size, -size]).collect()
            }

            fn sample(random: &mut Random) -> Self {
                let both = [$ty::from_bits(random.word() as u16), $ty::from_f32(f32::sample(random))];
                random.pick(&both)
            }
        }

        compare! {
            fn methods(a: $ty, b: $ty, x: f32) {
                (a.to_bits(), a.to_le_bytes(), $ty::from_le_bytes(b.to_bits().to_be_bytes()));
                (a.to_f64(), f32::from(a), f64::from(a), $ty::from(x as u8), $ty::from(x as i8));
                ($ty::from_f32(x), $ty::from_f32(a.to_f32() * x), $ty::from_f32(a.to_f32().mul_add(x, x)));
                (a.is_nan(), a.is_infinite(), a.is_finite(), a.is_normal(), a.classify() as u8);
                (a.is_sign_positive(), a.is_sign_negative(), a.copysign(b).to_bits(), a.signum());
                (a.min(b), a.max(b), a.total_cmp(&b), a.partial_cmp(&b), a.clone(), $ty::default());
                a.clamp(b, $ty::PI);
                (a == b, a != b, a < b, a <= b, a > b, a >= b);
                (a + b, a - &b, &a * b, &a / &b, a % b, ((-a).to_bits(), -&b));
                { let mut c = a; c += b; c *= &a; c -= a; c /= b; c %= a; c };
                assert!(a < $ty::PI, "{a} and {b:?}");
            }
        }

        /// The value with these bits, and the rounding of three floats around the tie above it.
        #[device]
        fn convert(bits: u16) -> (f32, [$ty; 3]) {
            let [low, high] = [bits, bits.wrapping_add(1)].map(|it| $ty::from_bits(it).to_f32());
            let tie = low.midpoint(high);
            (low, [tie.next_down(), tie, tie.next_up()].map($ty::from_f32))
        }

        #[device_thread]
        fn convert_own(wide: SharedSlice<f32>, narrow: SharedSlice<$ty>) {
            let index = this_thread::index();
            let (value, rounded) = convert(narrow.load(3 * index).to_bits());
            wide.store(index, value);
            for (offset, value) in rounded.into_iter().enumerate() {
                narrow.store(3 * index + offset, value);
            }
        }

        #[test]
        fn every_value_and_every_tie_converts_as_on_the_host() {
            let _watchdog = crate::watchdog::watchdog();
            let mut wide = Buffer::filled(1 << 16, 0.0).unwrap();
            let mut narrow = Buffer::from_fn(3 << 16, |at| $ty::from_bits((at / 3) as u16)).unwrap();
            convert_own::task(wide.shared(), narrow.shared()).bulk(1 << 16).run().unwrap();
            let (wide, narrow) = (wide.to_vec().unwrap(), narrow.to_vec().unwrap());
            for (bits, (value, rounded)) in (0..=u16::MAX).zip(wide.into_iter().zip(narrow.as_chunks().0)) {
                assert_eq!((value, *rounded as [$ty; 3]).digest(), convert(bits).digest(), "{bits:#x}");
            }
        }
    })*};
}

halves!(binary f16 brain bf16);
