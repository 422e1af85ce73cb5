//! What Rust settles before it instantiates a generic function.

use std::ops::{AddAssign, Deref};

use crate::events::*;

#[derive(DeviceType)]
struct Inner {
    value: u8,
}

#[derive(DeviceType)]
struct Outer {
    value: u8,
    inner: Inner,
}

#[device]
impl Deref for Outer {
    type Target = Inner;

    fn deref(&self) -> &Inner {
        &self.inner
    }
}

#[device]
fn outer() -> Outer {
    Outer { value: 1, inner: Inner { value: 2 } }
}

#[device]
fn hidden() -> impl Deref<Target = Inner> {
    outer()
}

#[device]
trait Pointer: Deref<Target = Inner> {
    fn read(&self) -> u8 {
        self.value
    }
}

#[device]
impl Pointer for Outer {}

cases! {
    fn a_generic_compound_assignment_evaluates_its_place_first(e, n < 1) {
        fn add<T: AddAssign + From<u8>>(e: &Events, generic: &mut [T; 2], concrete: &mut [u8; 2]) {
            generic[e.note(1) as usize] += T::from(e.note(2));
            concrete[e.note(1) as usize] += e.note(3);
            concrete[e.note(1) as usize] += &e.note(4);
        }
        let (mut generic, mut concrete) = ([0u8; 2], [0; 2]);
        add(e, &mut generic, &mut concrete);
        let mut watched = Watched(e, generic[1]);
        *watched += e.note(concrete[1]);
    }

    fn a_bound_hides_a_type_s_own_fields(e, n < 1) {
        fn read<T: Deref<Target = Inner>>(e: &Events, generic: &T, watched: Watched<T>, concrete: Outer) {
            e.note(generic.value);
            e.note(watched.value);
            e.note(concrete.value);
            e.note((|| generic.value)());
        }
        read(e, &outer(), Watched(e, outer()), outer());
        e.note(outer().read());
        e.note(outer().value);
        e.note(hidden().value);
        let opaque = hidden();
        e.note(opaque.value);
    }

    fn a_type_parameter_is_moved_even_if_its_argument_is_copy(e, n < 1) {
        fn moved<T: AddAssign + From<u8>>(e: &Events, mut value: T) -> (T, T) {
            let closure = || {
                value += T::from(1);
                value
            };
            value = T::from(7);
            (closure(), value)
        }
        fn consumed<T>(e: &Events, value: T) {
            let loud = e.loud(1);
            let closure = move || (loud.get(), value).0;
            closure();
            e.note(2);
        }
        fn compared<T: PartialEq + AddAssign + From<u8>>(mut value: T) -> T {
            let mut closure = || if value != T::from(9) { value += T::from(1) };
            closure();
            closure();
            value
        }
        let (inside, outside) = moved(e, 1u8);
        e.note(inside);
        e.note(outside);
        consumed(e, 0u8);
        e.note(compared(1u8));
    }

    fn a_call_through_fn_once_copies_a_closure_that_is_copy(e, n < 1) {
        fn twice(function: impl FnOnce() -> u8 + Copy) -> u8 {
            function() * 10 + function()
        }
        let mut count = 0;
        let counter = move || {
            count += 1;
            count
        };
        e.note(twice(counter));
    }
}
