//! Modules that rustc compiles give the host's results. `verification/crates` has those with dependencies.

#![allow(clippy::all, reason = "the tests write things the long or the odd way on purpose")]

#[path = "../support/alone.rs"]
mod alone;
#[path = "../support/panics.rs"]
mod panics;
#[path = "../support/watchdog.rs"]
mod watchdog;

/// A test for each of a module's functions from a seed to a digest, which compares the two sides.
macro_rules! agree {
    ($module:ident: $($name:ident)*) => {$(
        #[test]
        fn $name() {
            let _watchdog = crate::watchdog::watchdog();
            let seed_of = |index: usize| (index as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> (index % 64);
            let seeds = hipthreads::Buffer::from_fn(70, seed_of).unwrap();
            let (seeds, mut digests) = (seeds.slice(), hipthreads::Buffer::filled(70, 0).unwrap());
            let task = hipthreads::task!(move || $module::$name(seeds[hipthreads::this_thread::index()]));
            task.collect_into(digests.slice_mut()).run().unwrap();
            assert_eq!(digests.to_vec().unwrap(), Vec::from_iter((0..70).map(seed_of).map($module::$name)));
        }
    )*};
}

mod computation;
mod heap;
mod loops;
mod signatures;
mod threads;
