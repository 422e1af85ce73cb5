//! Vectors, text, sorts, trees and pointers, driven by seeded scripts on the host and on the device.

/// Makes a test of each function, which takes 24 of its steps in an order that a seed picks. The
/// values of the steps, all clones and drops, and any panic must be the host's.
macro_rules! scripted {
    ($(fn $name:ident($log:ident $(, $variable:ident: $ty:ty = $initial:expr)*) { $($step:expr;)* })*) => {$(
        #[test]
        fn $name() {
            use hipthreads::prelude::*;

            const STEPS: &[&str] = &[$(stringify!($step)),*];

            #[device_thread]
            fn script(state: Ref<super::log::Log>) {
                follow(&state);
            }

            #[device]
            fn follow($log: &super::log::Log) {
                $(let mut $variable: $ty = $initial;)*
                for _ in 0..24 {
                    let (step, mut number) = ($log.next_step(STEPS.len()), 0usize);
                    $(
                        number += 1usize;
                        if number == step {
                            $log.see($step);
                        }
                    )*
                    $($log.see(&mut $variable);)*
                }
            }

            super::log::compare(STEPS, follow, |log| script::task(log).run());
        }
    )*};
}

mod log;
mod pointers;
mod sorts;
mod strings;
mod text;
mod trees;
mod vectors;
