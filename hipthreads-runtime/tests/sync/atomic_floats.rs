//! `AtomicF32` and `AtomicF64`, against the arithmetic of plain floats.

use std::sync::atomic::Ordering::{self, AcqRel, Acquire, Relaxed, Release, SeqCst};

use hipthreads::prelude::*;
use hipthreads::sync::{AtomicF32, AtomicF64};

use crate::{contend, scaled, watchdog};

macro_rules! floats {
    ($($module:ident $atomic:ident $float:ident;)*) => {$(mod $module {
        use super::*;

        /// What the atomic holds after each method, if it held `a` before.
        #[device]
        fn exercise(atomic: &$atomic, a: $float, b: $float, order: Ordering) -> [$float; 6] {
            let held = |old: $float| {
                assert!(old.to_bits() == a.to_bits());
                atomic.swap(a, order)
            };
            atomic.store(a, Release);
            assert!(atomic.compare_exchange(-a, b, order, Relaxed).is_err());
            [
                held(atomic.fetch_add(b, order)),
                held(atomic.fetch_sub(b, order)),
                // Either of two zeros may be kept, and the sum hides which.
                held(atomic.fetch_max(b, order)) + 0.0,
                held(atomic.fetch_min(b, order)) + 0.0,
                held(atomic.compare_exchange(a, b, order, Acquire).unwrap()),
                held(atomic.fetch_update(order, Relaxed, |old| Some(old * b)).unwrap()),
            ]
        }

        #[device_thread]
        fn trial(atomics: Slice<$atomic>, pairs: Slice<($float, $float)>, order: Ordering) -> [[$float; 6]; 2] {
            let (index, local) = (this_thread::index(), $atomic::from(1.0));
            let (a, b) = pairs[index];
            [exercise(&atomics[index], a, b, order), exercise(&local, a, b, order)]
        }

        #[test]
        fn updates_give_the_bits_of_plain_arithmetic() {
            let _watchdog = watchdog();
            // NVIDIA's own sum would lose those near the least normal number.
            let (tiny, least, small) = ($float::from_bits(1), $float::MIN_POSITIVE, $float::powi(2.0, -100));
            let sizes = [0.0, tiny, least.next_down(), least, least.next_up(), small / 4.0, small.next_down(), small,
                small.next_up(), 0.1, 1.0, 3.0, $float::MAX, $float::INFINITY, $float::NAN];
            let values = Vec::from_iter(sizes.into_iter().flat_map(|size| [size, -size]));
            let pairs = Vec::from_iter(values.iter().flat_map(|&a| values.iter().map(move |&b| (a, b))));
            let bits = |all: [$float; 6]| all.map(|it| (!it.is_nan()).then(|| it.to_bits()));
            let inputs = Buffer::from_slice(&pairs).unwrap();
            let atomics = Buffer::from_fn(pairs.len(), |_| $atomic::default()).unwrap();
            let mut results = Buffer::filled(pairs.len(), [[0.0; 6]; 2]).unwrap();
            for order in [Relaxed, Acquire, Release, AcqRel, SeqCst] {
                trial::task(atomics.slice(), inputs.slice(), order).collect_into(results.slice_mut()).run().unwrap();
                for (&(a, b), [shared, local]) in pairs.iter().zip(results.to_vec().unwrap()) {
                    let expected = bits([a + b, a - b, a.max(b) + 0.0, a.min(b) + 0.0, b, a * b]);
                    let on_host = exercise(&$atomic::new(0.0), a, b, order);
                    assert_eq!([shared, local, on_host].map(bits), [expected; 3], "{a:e} {b:e}");
                }
            }
        }

        #[device]
        fn count(totals: &[$atomic; 4], index: usize) {
            totals[0].fetch_add(0.5, Relaxed);
            totals[1].fetch_sub($float::from_bits(1), Relaxed);
            totals[2].fetch_max(index as $float, Relaxed);
            totals[3].fetch_min(-(index as $float), Relaxed);
        }

        #[device_thread]
        fn counter(totals: Ref<[$atomic; 4]>) {
            count(&totals, this_thread::index());
        }

        #[test]
        fn contended_updates_are_not_lost() {
            let check = |totals: [$atomic; 4], threads: usize| {
                let (all, tiny) = (threads as $float, $float::from_bits(1));
                assert_eq!(totals.map($atomic::into_inner), [all / 2.0, -all * tiny, all - 1.0, 1.0 - all]);
            };
            contend!(scaled(2000, 5000), |_| <[$atomic; 4]>::default(), counter, count, check);
        }
    })*};
}

floats! {
    single AtomicF32 f32;
    double AtomicF64 f64;
}
