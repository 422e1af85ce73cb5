//! Runs the same expressions on the device and on the host, and compares their values and panics.

use std::fmt::Debug;

use hipthreads::{Buffer, Capture, Slice, SliceMut};

use crate::inputs::Input;
use crate::panics::{caught, message_of};
use crate::watchdog::watchdog;

/// Makes a test of each function. Every statement is a case, which is tried on its own on each
/// [`Input`]. Its value must have a [`Digest`](crate::digest::Digest).
macro_rules! compare {
    ($($(#[$attribute:meta])* fn $name:ident($($parameter:ident: $ty:ty),*) { $($case:expr;)* })*) => {$(
        #[test]
        $(#[$attribute])*
        fn $name() {
            use hipthreads::prelude::*;

            #[device]
            fn evaluate(case: u32, ($($parameter,)*): ($($ty,)*)) -> u128 {
                let mut number = 0u32;
                $(
                    number += 1u32;
                    if case == number {
                        return $crate::digest::Digest::digest($case);
                    }
                )*
                unreachable!()
            }

            #[device_thread]
            fn trial(trials: Slice<(u32, ($($ty,)*))>) -> u128 {
                let (case, input) = trials[this_thread::index()];
                evaluate(case, input)
            }

            $crate::oracle::check(&[$(stringify!($case)),*], evaluate, |trials, digests| {
                trial::task(trials).collect_into(digests).run()
            });
        }
    )*};
}

/// A case's number, from 1, and its input.
type Trial<I> = (u32, I);

/// A digest, or a panic's message.
type Outcome = Result<u128, String>;

/// Fails at the first trial whose outcome on the device is not the host's.
pub fn check<I: Input + Capture + Sync + Debug>(
    cases: &[&str],
    on_host: fn(u32, I) -> u128,
    on_device: fn(Slice<'_, Trial<I>>, SliceMut<'_, u128>) -> hipthreads::Result<()>,
) {
    let _watchdog = watchdog();
    let run = |trials: &[Trial<I>]| {
        let trials = Buffer::from_slice(trials).unwrap();
        let mut digests = Buffer::from_fn(trials.len(), |_| 0).unwrap();
        on_device(trials.slice(), digests.slice_mut()).map(|()| digests.to_vec().unwrap())
    };
    let alone = |trial: Trial<I>| run(&[trial]).map(|digests| digests[0]).map_err(message_of);
    let inputs = I::all();
    for (case, text) in (1..).zip(cases) {
        let agree = |input: I, device: Outcome, host: Outcome| {
            assert_eq!(device, host, "the device (left) differs on `{text}` with {input:?}");
        };
        let (mut trials, mut expected) = (Vec::new(), Vec::new());
        for &input in &inputs {
            match caught(|| on_host(case, input)) {
                Ok(digest) => {
                    trials.push((case, input));
                    expected.push(digest);
                }
                panic => agree(input, alone((case, input)), panic),
            }
        }
        // One panic fails the whole batch, and then each trial has to be run again to find it.
        let batch = run(&trials);
        for (index, (&trial, &digest)) in trials.iter().zip(&expected).enumerate() {
            let outcome = batch.as_ref().map_or_else(|_| alone(trial), |all| Ok(all[index]));
            agree(trial.1, outcome, Ok(digest));
        }
        batch.unwrap();
    }
}
