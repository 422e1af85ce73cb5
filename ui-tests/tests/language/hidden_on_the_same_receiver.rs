//! In each call, the host would use a method without `#[device]`, and the device a trait's.
#![allow(warnings)]

use hipthreads::prelude::*;

#[device]
trait Shape {
    fn area(&self) -> u32 {
        1
    }

    fn apply<R>(&self, f: impl Fn(u32) -> R) -> R {
        f(1)
    }

    #[deprecated]
    fn old(&self) {}
}

#[derive(DeviceType)]
struct Square;

#[device]
impl Shape for Square {}

impl Square {
    fn area(&self) -> u32 {
        2
    }

    fn old(&self) {}
}

#[device]
fn plain() -> u32 {
    Square.area()
}

#[device]
fn deprecated() {
    Square.old()
}

#[device]
#[derive(Clone, DeviceType)]
struct Scaled<T>(T);

#[device]
impl<T: Shape> Shape for Scaled<T> {}

impl Scaled<Square> {
    fn apply<R>(&self, f: impl Fn(u32) -> R) -> R {
        f(2)
    }
}

impl Scaled<f32> {
    fn clone(&self) -> Self {
        Self(0.0)
    }
}

#[device]
fn for_some_arguments() -> u32 {
    Scaled(Square).apply(|n| n + 1)
}

#[device]
fn derived() -> f32 {
    Scaled(1f32).clone().0
}

#[device]
trait Everywhere {
    fn weight(&self) -> u32 {
        1
    }
}

#[device]
impl<T> Everywhere for T {}

mod elsewhere {
    use super::*;

    impl Square {
        fn weight(&self) -> u32 {
            2
        }
    }

    #[device]
    fn private_and_blanket() -> u32 {
        Square.weight()
    }
}

#[device]
trait Address {
    fn as_ptr(&self) -> u32 {
        0
    }
}

#[device]
impl<T> Address for std::cell::Cell<T> {}

#[device]
fn by_a_method_of_core(cell: &std::cell::Cell<u32>) {
    cell.as_ptr();
}

trait OnTheHost {
    fn weight(&self) -> u32;
    fn into_iter(self) -> Self;
    fn count(&mut self) -> usize;
}

#[device]
fn by_a_bound<T: OnTheHost>(value: T) -> u32 {
    value.weight()
}

#[device]
fn by_a_bound_over_core<I: Iterator + OnTheHost>(items: I, others: &mut I) -> usize {
    items.into_iter();
    others.count()
}

#[derive(DeviceType)]
struct Endless;

#[device]
impl Iterator for Endless {
    type Item = u32;

    fn next(&mut self) -> Option<u32> {
        Some(1)
    }
}

impl Endless {
    fn next(&mut self) -> Option<u32> {
        None
    }

    fn into_iter(self) -> Option<u32> {
        None
    }

    fn map<B>(self, mut f: impl FnMut(u32) -> B) -> B {
        f(0)
    }
}

#[device]
fn of_core() {
    Endless.next();
    Endless.into_iter();
    Endless.map(|n| n + 1);
}

hipthreads_downstream::calls_area!(in_another_crates_macro, Square);
hipthreads_downstream::hides_a_method!();

#[device]
impl From<Square> for u32 {
    fn from(_: Square) -> u32 {
        1
    }
}

#[device]
impl TryFrom<Square> for u8 {
    type Error = ();

    fn try_from(_: Square) -> Result<u8, ()> {
        Ok(1)
    }
}

impl Square {
    fn into(self) -> u32 {
        2
    }

    fn try_into(self) -> Result<u8, ()> {
        Ok(2)
    }
}

#[device]
fn converted() {
    let _: u32 = Square.into();
    let _: Result<u8, ()> = Square.try_into();
}

fn main() {}
