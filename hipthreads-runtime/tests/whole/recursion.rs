//! A recursive cycle that is too large to become one function.

use hipthreads::ErrorKind;
use hipthreads::prelude::*;
use hipthreads::task;

use crate::alone::alone;
use crate::panics::message_of;
use crate::watchdog::watchdog;

#[device(rustc)]
mod tangled {
    use std::cell::Cell;
    use std::hint::black_box;
    use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

    thread_local!(static CALLS: Cell<u64> = const { Cell::new(0) });
    const COUNTS_DROPS: u64 = 1 << 40;
    static DROPS: AtomicU64 = AtomicU64::new(0);

    /// What happens at the bottom of the recursion.
    enum Bottom {
        Spin(u64),
        Panic,
    }

    struct Level;

    impl Drop for Level {
        fn drop(&mut self) {
            if CALLS.get() >= COUNTS_DROPS {
                DROPS.fetch_add(1, Relaxed);
            }
        }
    }

    type Step = fn(u64, u128, f32, &mut u64, &Bottom) -> (u128, u8);

    const STEPS: [Step; 12] = [
        step::<0>, step::<1>, step::<2>, step::<3>, step::<4>, step::<5>, step::<6>, step::<7>,
        step::<8>, step::<9>, step::<10>, step::<11>,
    ];

    fn step<const N: u32>(
        depth: u64,
        wide: u128,
        float: f32,
        outer: &mut u64,
        bottom: &Bottom,
    ) -> (u128, u8) {
        CALLS.set(CALLS.get() + 1);
        if depth == 0 {
            let Bottom::Spin(rounds) = *bottom else { panic!("at the bottom, with {float}") };
            return (
                (0..rounds).fold(wide, |all, it| all.rotate_left(7) ^ u128::from(it)),
                N as u8,
            );
        }
        let (_level, mut own) = (Level, depth ^ *outer);
        let kept: [u64; 24] = std::array::from_fn(|at| {
            (own ^ at as u64).wrapping_mul(wide as u64 | 1).rotate_left(N)
        });
        let mut all = (wide, 0);
        // Only the last levels branch.
        for turn in 0..if depth < 4 { 2 } else { 1 } {
            let next = black_box(STEPS)[(all.0 as usize ^ turn) % STEPS.len()];
            all = next(
                depth - 1,
                all.0.rotate_left(N + 41) ^ u128::from(own),
                float + 1.0,
                &mut own,
                bottom,
            );
        }
        *outer = kept
            .iter()
            .fold(own, |sum, it| sum.rotate_left(3) ^ it)
            .wrapping_add(float.to_bits().into());
        (all.0 ^ u128::from(*outer) << 50, all.1 ^ N as u8)
    }

    pub fn descend(depth: u64, rounds: u64, seed: u64) -> u64 {
        let mut outer = seed;
        CALLS.set(0);
        let (wide, byte) = step::<0>(depth, seed.into(), 0.5, &mut outer, &Bottom::Spin(rounds));
        wide as u64 ^ (wide >> 64) as u64 ^ outer ^ u64::from(byte) ^ CALLS.get() << 32
    }

    pub fn shallow(seed: u64) -> u64 {
        descend(seed % 12, seed % 3 * 500, seed)
    }

    /// Each level counts itself as it is unwound.
    pub fn fail(depth: u64) {
        CALLS.set(COUNTS_DROPS);
        step::<0>(depth, 1, 0.0, &mut 0, &Bottom::Panic);
    }

    pub fn drops() -> u64 {
        DROPS.load(Relaxed)
    }
}

agree!(tangled: shallow);

#[test]
fn it_goes_deeper_than_a_stack_and_pauses_there() {
    let _watchdog = watchdog();
    let host = std::thread::Builder::new().stack_size(256 << 20);
    let expected = host.spawn(|| tangled::descend(20_000, 200_000, 9)).unwrap().join().unwrap();
    assert_eq!(task!(move || tangled::descend(20_000, 200_000, 9)).run(), Ok(expected));
}

#[test]
fn a_panic_unwinds_every_level() {
    let _watchdog = watchdog();
    let error = task!(move || tangled::fail(300)).run().unwrap_err();
    assert_eq!(message_of(error), "at the bottom, with 300");
    assert_eq!(task!(move || tangled::drops()).run(), Ok(300));
}

#[test]
fn it_ends_at_the_memory_limit_and_gives_its_frames_back() {
    alone(&[("HIPTHREADS_MEMORY_LIMIT_MIB", "8")], || {
        for _ in 0..2 {
            let error = task!(move || tangled::descend(u64::MAX, 0, 1)).run().unwrap_err();
            assert_eq!(error.kind(), ErrorKind::OutOfMemory);
            assert_eq!(task!(move || tangled::shallow(11)).run(), Ok(tangled::shallow(11)));
        }
    });
}
