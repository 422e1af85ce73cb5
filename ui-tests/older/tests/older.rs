//! What differs in edition 2018, and in a crate that has other assertions than `std`'s.

#![allow(non_fmt_panics)]

#[path = "../../../hipthreads-runtime/tests/support/watchdog.rs"]
mod watchdog;

use std::panic::catch_unwind;

use hipthreads::prelude::*;
use watchdog::watchdog;

#[device_thread]
fn failing(x: u32) {
    assert!(x != 0, "not {x}");
    debug_assert!(x != 1, "never {x}");
    match x {
        2 => panic!("{x} {{"),
        3 => unreachable!("{x}"),
        4 => panic!(concat!("{{", "}}")),
        _ => panic!("{} {x}", x + 1),
    }
}

#[test]
fn a_lone_string_in_a_panic_is_plain_text() {
    let _watchdog = watchdog();
    for x in 0..6 {
        let payload = catch_unwind(|| failing(x)).unwrap_err();
        let plain = payload.downcast_ref::<&str>().copied();
        let expected = plain.or_else(|| payload.downcast_ref::<String>().map(|it| &**it)).unwrap();
        let error = failing::task(x).run().unwrap_err().to_string();
        assert!(error.ends_with(expected), "{:?} should end with {:?}", error, expected);
    }
}

mod pretty {
    use hipthreads::prelude::*;
    use pretty_assertions::assert_eq;

    #[device_thread]
    fn checked(a: u32, b: u32) -> u32 {
        assert_eq!(a, 2, "the first");
        pretty_assertions::assert_ne!(a, b);
        a + b
    }

    #[test]
    fn assertions_hold_and_fail_as_on_the_host() {
        let _watchdog = super::watchdog();
        assert_eq!(checked::task(2, 3).run(), Ok(checked(2, 3)));
        assert!(checked::task(1, 3).run().unwrap_err().to_string().contains("the first"));
        assert!(checked::task(2, 2).run().unwrap_err().to_string().contains("left != right"));
    }

    #[test]
    fn no_other_macro_is_taken_for_them() {
        trybuild::TestCases::new().compile_fail("tests/refused/*.rs");
    }
}

#[device_thread]
fn standard(assert_eq: u32) -> u32 {
    assert_eq!(assert_eq, 2);
    assert_ne!(assert_eq, 3, "three");
    {
        use pretty_assertions::assert_ne;
        assert_ne!(assert_eq, 4);
    }
    assert_eq
}

#[test]
fn the_standard_assertions_work_beside_the_others() {
    let _watchdog = watchdog();
    assert_eq!(standard::task(2).run(), Ok(2));
    assert!(standard::task(1).run().unwrap_err().to_string().contains("left == right"));
}
