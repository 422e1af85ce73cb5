//! `dyn Trait`.

use std::cell::RefCell;
use std::error::Error;
use std::fmt::{Debug, Display};
use std::rc::{Rc, Weak};
use std::sync::Arc;

use hipthreads::prelude::*;

use crate::alone::alone;
use crate::{Log, Noisy, same};

#[device]
trait Named: Debug {
    fn name(&self) -> &'static str;
}

#[device]
trait Shape: Named {
    fn area(&self) -> u64;

    fn grow(&mut self, by: &u64);

    fn twice(&self) -> u64 {
        2 * self.area()
    }

    fn into_area(self: Box<Self>) -> u64 {
        self.area()
    }

    fn generic<T: Into<u64>>(&self, value: T) -> u64
    where
        Self: Sized,
    {
        value.into()
    }
}

#[device]
impl dyn Shape + '_ {
    fn is_large(&self) -> bool {
        self.area() > 20
    }
}

#[derive(Debug, DeviceType)]
struct Square(u64);

#[derive(Debug, DeviceType)]
struct Point;

/// It waits in its method.
#[derive(Debug, DeviceType)]
struct Scaled<T>(T, u64);

#[derive(Debug, DeviceType)]
struct Group([Box<dyn Shape>; 2]);

macro_rules! shapes {
    ($([$($generics:tt)*] $ty:ty: $name:literal |$this:ident, $by:ident| $area:expr, $grow:expr;)*) => {$(
        #[device]
        impl<$($generics)*> Named for $ty {
            fn name(&self) -> &'static str {
                $name
            }
        }

        #[device]
        impl<$($generics)*> Shape for $ty {
            fn area(&$this) -> u64 {
                $area
            }

            fn grow(&mut $this, $by: &u64) {
                $grow
            }
        }
    )*};
}

// `u32` and `char` are one type on the device, and so are `u64` and `usize`.
shapes! {
    [] Square: "square" |self, by| self.0 * self.0, self.0 += by;
    [] Point: "point" |self, _by| 0, ();
    [T: Shape] Scaled<T>: "scaled" |self, by| { this_thread::yield_now(); self.0.area() * self.1 }, self.0.grow(by);
    [] Group: "group" |self, by| self.0.iter().map(|it| it.twice()).sum(), self.0[0].grow(by);
    [] u32: "number" |self, by| *self as u64, *self += *by as u32;
    [] char: "letter" |self, _by| 1, ();
}

#[device]
fn tree(depth: u32) -> Box<dyn Shape> {
    match depth % 4 {
        _ if depth == 0 => Box::new(Square(2)),
        0 => Box::new(Group([tree(depth - 1), Box::new(Scaled(Scaled(Square(1), 2), 3))])),
        1 => Box::new(Group([tree(depth - 1), Box::new('x')])),
        _ => Box::new(Group([Box::new(depth), tree(depth - 1)])),
    }
}

#[device]
fn erased<S: Shape + Send + 'static>(shape: S) -> Arc<dyn Shape + Send> {
    let concrete = Arc::new(shape);
    concrete
}

#[device]
fn table() -> &'static [&'static dyn Shape] {
    &[&Square(3), &Point, &'y']
}

#[derive(DeviceType)]
struct Holder<'a> {
    shape: &'a mut dyn Shape,
    spare: Option<Rc<dyn Named>>,
}

#[device_thread]
fn shapes(depth: u32) -> u64 {
    let log = Log::new(0);
    let mut whole = tree(depth);
    whole.grow(&1);
    log.note(whole.area() + whole.name().len() as u64 + whole.is_large() as u64);
    let named: &dyn Named = &*whole;
    log.note(named.name().len() as u64);
    log.note(whole.into_area());

    let mut square = Square(4);
    let holder = Holder { shape: &mut square, spare: Some(Rc::new(Point)) };
    holder.shape.grow(&2);
    log.note(holder.spare.map_or(0, |it| it.name().len() as u64) + square.generic(1u8));
    let either = if depth > 1 { &square as &dyn Shape } else { &Scaled(7u32, 2) };
    let both = [Box::new(Point) as Box<dyn Shape>, Box::new(Scaled('z', 5))];
    let (pair, _): (&dyn Shape, u8) = (&depth, 0);
    let looped: Box<dyn Shape> = loop {
        break Box::new(Scaled(Point, 1));
    };
    log.note(either.area() + both[1].area() + pair.area() + looped.twice());
    log.note(erased(Scaled(Square(2), 9)).area());
    let table = table();
    this_thread::yield_now();
    table.iter().for_each(|shape| log.note(shape.area() + shape.name().len() as u64));
    log.digest.get()
}

#[test]
fn methods_go_to_the_values_own_type() {
    [0, 1, 2, 9, 40].into_iter().for_each(|depth| same!(shapes(depth)));
}

#[device]
trait Source<Seed> {
    type Item: Copy;

    fn draw(&mut self, seed: Seed) -> Option<Self::Item>;
}

#[device]
impl Source<u8> for Noisy<'_> {
    type Item = (u64, u8);

    fn draw(&mut self, seed: u8) -> Option<(u64, u8)> {
        assert!(seed > 0, "no seed");
        Some((self.id, seed))
    }
}

#[device_thread]
fn sources(seed: u8, fuse: u32) -> (Option<(u64, u8)>, u64) {
    let log = Log::new(fuse);
    let mut source: Box<dyn Source<u8, Item = (u64, u8)>> = Box::new(log.noisy(1));
    source = Box::new(log.noisy(source.draw(1).unwrap().0 + 1));
    let drawn = source.draw(seed);
    drop(source);
    (drawn, log.digest.get())
}

#[test]
fn a_dyn_drops_its_value() {
    [(3, 0), (0, 0), (3, 1), (3, 2)]
        .into_iter()
        .for_each(|(seed, fuse)| same!(sources(seed, fuse)));
}

#[device]
fn numbers<'a>(odd: bool, values: &'a [u32]) -> Box<dyn Iterator<Item = u32> + 'a> {
    if odd {
        Box::new(values.iter().copied().filter(|it| it % 2 == 1))
    } else {
        Box::new(0..values[0])
    }
}

#[device_thread]
fn iterators(odd: bool) -> (u32, (usize, Option<usize>), Option<u32>) {
    let values = [5, 8, 3, 9];
    let mut rest = numbers(odd, &values);
    let borrowed: &mut dyn Iterator<Item = u32> = &mut values.into_iter();
    let chained = numbers(!odd, &values).chain(borrowed).map(|it| it * 2);
    (chained.sum(), rest.size_hint(), rest.nth(2))
}

#[test]
fn iterators_can_be_erased() {
    [false, true].into_iter().for_each(|odd| same!(iterators(odd)));
}

#[device_thread]
fn shown(depth: u32) {
    let parts: [&dyn Display; 3] = [&'a', &97u32, &"text"];
    let any: Box<dyn Debug + Send> = Box::new((1, [2.5]));
    panic!("{:?} {} {} {} {any:?}", tree(depth), parts[0], parts[1], parts[2]);
}

#[test]
fn messages_show_the_values_own_type() {
    same!(shown(5));
}

#[device]
trait Observer {
    fn notify(&mut self, event: u64) -> u64;

    fn boxed_clone(&self) -> Box<dyn Observer>;
}

#[device]
impl Clone for Box<dyn Observer> {
    fn clone(&self) -> Self {
        self.boxed_clone()
    }
}

#[device]
#[derive(Clone, DeviceType)]
struct Adder<T>(T, Vec<u64>);

#[device]
impl<T: Clone + 'static> Observer for Adder<T> {
    fn notify(&mut self, event: u64) -> u64 {
        self.1.push(event);
        self.1.iter().sum()
    }

    fn boxed_clone(&self) -> Box<dyn Observer> {
        Box::new(self.clone())
    }
}

#[device_thread]
fn observers(count: u64) -> u64 {
    let own = Rc::new(RefCell::new(Adder(1u8, vec![])));
    let mut all: Vec<Rc<RefCell<dyn Observer>>> =
        vec![own.clone(), Rc::new(RefCell::new(Adder(1u128, vec![5])))];
    let weak: Weak<RefCell<dyn Observer>> = Rc::downgrade(&all[1]);
    let mut total = 0;
    for event in 0..count {
        this_thread::yield_now();
        total += all.iter().map(|it| it.borrow_mut().notify(event)).sum::<u64>();
    }
    let mut copy = weak.upgrade().unwrap().borrow().boxed_clone().clone();
    all.pop();
    let known = own.borrow().1.len() as u64;
    total + copy.notify(9) + known + weak.upgrade().is_some() as u64
}

#[test]
fn a_cell_can_hold_a_dyn() {
    [0, 7].into_iter().for_each(|count| same!(observers(count)));
}

#[derive(Debug, DeviceType)]
struct TooLarge(u32);

impl Display for TooLarge {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} is too large", self.0)
    }
}

impl Error for TooLarge {}

#[device]
fn percent(text: &str) -> Result<u32, Box<dyn Error>> {
    match text.strip_suffix('%').ok_or("no sign")?.parse()? {
        number @ 101.. => Err(TooLarge(number).into()),
        number => Ok(number),
    }
}

#[device_thread]
fn errors() {
    let all = ["7%", "7", "x%", "200%"].map(percent);
    panic!("{all:?} {}", all[3].as_ref().unwrap_err());
}

#[test]
fn errors_of_any_type_are_boxed() {
    same!(errors());
}

#[device_thread]
fn sleeper(depth: u32, go: Ref<hipthreads::sync::Latch>) -> u64 {
    let whole = tree(depth);
    go.wait();
    whole.area()
}

#[device_thread]
fn newcomer() -> u64 {
    Group([tree(2), Box::new(Scaled(Scaled(Scaled(Point, 1), 1), 1))]).area()
}

#[test]
fn a_thread_survives_the_loading_of_new_implementers() {
    alone(&[("HIPTHREADS_PRECOMPILE", "0")], || {
        let go = DeviceBox::new(hipthreads::sync::Latch::new(1)).unwrap().leak();
        let sleeper = spawn(sleeper::task(6, go));
        assert_eq!(newcomer::task().run().unwrap(), newcomer());
        hipthreads::task!(move || go.count_down()).run().unwrap();
        assert_eq!(sleeper.join().unwrap(), tree(6).area());
    });
}
