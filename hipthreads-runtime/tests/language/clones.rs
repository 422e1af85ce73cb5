//! `clone` on a type parameter that has only a `Copy` bound.

use std::num::Wrapping;

use hipthreads::prelude::*;

use crate::same;

#[device]
fn cloned<T: Copy>(value: T) -> [T; 4] {
    let (by_path, as_value) = (T::clone(&value), Some(&value).map(T::clone).unwrap());
    [value.clone(), (&value).clone(), by_path, as_value]
}

#[device]
#[derive(Clone, Copy, Debug, DeviceType)]
struct Pair<T>(T, u8);

/// Its `clone` is no copy.
#[derive(Copy, Debug, DeviceType)]
struct Counter(u32);

#[device]
impl Clone for Counter {
    fn clone(&self) -> Self {
        Self(self.0 + 1)
    }
}

/// rustc derives a copy for it.
#[device]
#[derive(Clone, Copy, Debug, DeviceType)]
struct Holder(Counter);

#[device]
trait Twice: Copy {
    fn twice(self) -> Self {
        self.clone().clone()
    }
}

#[device]
impl Twice for Counter {}

#[device_thread]
fn copies(n: u32) -> (u32, (Option<Wrapping<u32>>, [f32; 2]), Pair<Pair<u32>>, [Holder; 4]) {
    let (nested, pairs) = ((Some(Wrapping(n)), [1.5, 2.5]), Pair(Pair(n, 1), 2));
    (*cloned(&n)[0] + cloned(n)[1], cloned(nested)[2], cloned(pairs)[3], cloned(Holder(Counter(n))))
}

#[test]
fn it_copies_what_rustc_copies() {
    same!(copies(3));
}

#[device]
trait Duplicate: Clone {}

#[device]
impl Duplicate for Pair<Counter> {}

#[device_thread]
fn written(n: u32) -> ([Counter; 4], Counter, Counter, Pair<Counter>) {
    fn by_impl(value: &impl Copy) -> usize {
        size_of_clone(value.clone())
    }
    fn size_of_clone<T>(_: T) -> usize {
        size_of::<T>()
    }
    fn by_another_bound<T: Copy + Duplicate>(value: T) -> T {
        value.clone()
    }
    let (sized, pair) = (Counter(by_impl(&Counter(n)) as u32), Pair(Counter(n), 0));
    (cloned(Counter(n)), Counter(n).twice(), sized, by_another_bound(pair))
}

#[test]
fn it_calls_a_clone_that_is_written_out() {
    assert_eq!(written(3).0.map(|it| it.0), [4; 4]);
    same!(written(3));
}

#[derive(Copy, DeviceType)]
struct Unmarked(u32);

impl Clone for Unmarked {
    fn clone(&self) -> Self {
        Self(0)
    }
}

#[device_thread]
fn unmarked() -> u32 {
    cloned(Unmarked(1))[0].0
}

#[device_thread]
fn inside() -> u32 {
    cloned(Some(Pair(Counter(1), 0)))[0].map_or(0, |it| it.0.0)
}

#[test]
fn one_that_the_bound_does_not_reach_is_refused() {
    let _watchdog = crate::watchdog::watchdog();
    for (outcome, name) in [(unmarked::task().run(), "Unmarked"), (inside::task().run(), "Counter")]
    {
        let error = outcome.unwrap_err().to_string();
        assert!(error.contains(&format!("does not give the `Clone` of `{name}`")), "{error}");
    }
}
