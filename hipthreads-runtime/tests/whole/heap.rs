//! `std`'s own collections, formatting and panics.

use hipthreads::ErrorKind;
use hipthreads::prelude::*;
use hipthreads::task;

use crate::panics::message_of;
use crate::watchdog::watchdog;

#[device(rustc)]
mod library {
    use std::cell::RefCell;
    use std::collections::{BTreeMap, HashMap};
    use std::hash::{DefaultHasher, Hash, Hasher};
    use std::panic::{AssertUnwindSafe, catch_unwind, panic_any};
    use std::sync::Mutex;

    fn digest(value: impl Hash) -> u64 {
        let mut hasher = DefaultHasher::new();
        value.hash(&mut hasher);
        hasher.finish()
    }

    pub fn collections(seed: u64) -> u64 {
        let mut counts = HashMap::<u64, u32>::new();
        (0..seed % 300).for_each(|it| *counts.entry(it.wrapping_mul(seed) % 97).or_default() += 1);
        counts.retain(|key, _| key % 3 != 0);
        digest(counts.into_iter().collect::<BTreeMap<_, _>>())
    }

    #[derive(Debug)]
    #[allow(dead_code, reason = "it is printed")]
    enum Tree {
        Leaf(f64),
        Node { children: Vec<Tree> },
    }

    pub fn texts(seed: u64) -> u64 {
        let number: f64 = format!("{}.{}e-3", seed % 1000, seed).parse().unwrap();
        let tree =
            (0..seed % 4).fold(Tree::Leaf(number), |tree, _| Tree::Node { children: vec![tree] });
        digest(format!("{tree:#?} {seed:#018x} {:?}", "x".parse::<u8>()))
    }

    struct Noisy<'a>(u8, &'a RefCell<Vec<u8>>);

    impl Drop for Noisy<'_> {
        fn drop(&mut self) {
            self.1.borrow_mut().extend([self.0, std::thread::panicking().into()]);
        }
    }

    pub fn unwinding(seed: u64) -> u64 {
        let (log, lock) = (RefCell::new(Vec::new()), Mutex::new(0));
        let outcome = catch_unwind(AssertUnwindSafe(|| {
            let _held = (Noisy(7, &log), lock.lock(), Box::new(Noisy(8, &log)));
            match seed % 4 {
                0 => panic!("fixed"),
                1 => panic!("made of {seed}"),
                2 => panic_any(seed),
                _ => {}
            }
        }));
        let payload = outcome.as_ref().err().map(|it| {
            (it.downcast_ref::<&str>(), it.downcast_ref::<String>(), it.downcast_ref::<u64>())
        });
        digest((payload, log.take(), lock.is_poisoned(), std::thread::panicking()))
    }

    pub fn fail(seed: u64) {
        let _held = vec![seed; 9];
        panic!("not caught: {seed}");
    }

    pub const FAILURE: u32 = line!() - 3;

    pub fn ask_the_system(wants_library: bool) -> bool {
        match wants_library {
            // SAFETY: there is no such library, so no code of one runs.
            true => unsafe { libloading::Library::new("libnone.so\0") }.is_ok(),
            false => std::time::UNIX_EPOCH.elapsed().is_ok(),
        }
    }

    pub fn hoard(bytes: usize, is_caught: bool) -> bool {
        let _held = Box::new(bytes);
        let take = || std::hint::black_box(Vec::<u8>::with_capacity(bytes)).is_empty();
        if is_caught { catch_unwind(take).is_ok() } else { take() }
    }
}

agree!(library: collections texts unwinding);

#[test]
fn a_panic_that_is_not_caught_has_its_message_and_place() {
    let _watchdog = watchdog();
    let error = task!(move || library::fail(4)).run().unwrap_err();
    assert_eq!(message_of(error), "not caught: 4");
    assert!(
        error.to_string().contains(&format!("at {}:{}:9:", file!(), library::FAILURE)),
        "{error}"
    );
}

#[test]
fn a_lack_of_memory_unwinds() {
    let _watchdog = watchdog();
    let hoard = |is_caught: bool| task!(move || library::hoard(1 << 50, is_caught)).run();
    assert_eq!(hoard(false).unwrap_err().kind(), ErrorKind::OutOfMemory);
    assert_eq!(hoard(true), Ok(false));
}

#[test]
fn what_cannot_run_in_a_dependency_panics_by_name() {
    let _watchdog = watchdog();
    for (wants_library, name) in [(true, "`dlopen`"), (false, "`SystemTime`")] {
        let error = task!(move || library::ask_the_system(wants_library)).run().unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Panic);
        assert!(error.to_string().contains(&format!("{name} cannot run on a device")), "{error}");
    }
}
