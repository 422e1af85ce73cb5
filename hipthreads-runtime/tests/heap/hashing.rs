//! `Hash`, `Hasher`, `BuildHasher` and `Borrow`.

use std::borrow::Borrow;
use std::cmp::{Ordering, Reverse};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash, Hasher, RandomState};
use std::marker::PhantomData;
use std::mem::ManuallyDrop;
use std::num::Wrapping;
use std::ops::{Bound, ControlFlow};
use std::sync::atomic;
use std::time::Duration;

use hipthreads::prelude::*;

use crate::same::same;

/// A digest of each call and its argument.
#[device]
#[derive(Default, DeviceType)]
pub struct Calls(pub u64);

#[device]
impl Calls {
    fn note(&mut self, method: u64, value: u128) {
        let value = value as u64 ^ (value >> 64) as u64 * 3;
        self.0 = ((self.0 ^ method).rotate_left(9) ^ value).wrapping_mul(0x100_0000_01b3);
    }
}

macro_rules! noting {
    ($($number:literal $method:ident $ty:ty;)*) => {
        #[device]
        impl Hasher for Calls {
            fn finish(&self) -> u64 {
                self.0
            }

            fn write(&mut self, bytes: &[u8]) {
                self.note(20, bytes.len() as u128);
                bytes.iter().for_each(|byte| self.note(21, *byte as u128));
            }

            $(fn $method(&mut self, value: $ty) {
                self.note($number, value as u64 as u128);
            })*
        }
    };
}

noting! {
    1 write_u8 u8; 2 write_u16 u16; 3 write_u32 u32; 4 write_u64 u64; 5 write_u128 u128;
    6 write_usize usize; 7 write_i8 i8; 8 write_i16 i16; 9 write_i32 i32; 10 write_i64 i64;
    11 write_i128 i128; 12 write_isize isize;
}

#[device]
#[derive(Hash, DeviceType)]
enum Shape<'a, T> {
    Dot,
    Line(T, char),
    Named { name: &'a str, sides: [u16; 2] },
}

#[device]
#[derive(Hash, DeviceType)]
#[repr(u8)]
enum Small {
    Three = 3,
    Four,
}

#[device]
#[derive(Hash, DeviceType)]
enum Only {
    One(i8),
}

#[device]
#[derive(Hash, DeviceType)]
struct Projected<I: Iterator>(I::Item);

/// Its `impl` names the traits by their paths, and has no import of them.
mod by_hand {
    use hipthreads::prelude::*;

    #[derive(DeviceType)]
    pub struct Real(pub f64);

    #[device]
    impl std::hash::Hash for Real {
        fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
            self.0.to_bits().hash(state);
            state.write_i16(-2);
        }

        fn hash_slice<H: std::hash::Hasher>(data: &[Real], state: &mut H) {
            state.write_u16(data.len() as u16);
        }
    }

    #[derive(DeviceType)]
    pub struct Twice<T>(pub T);

    #[device]
    impl<T: std::hash::Hash + Copy> std::hash::Hash for Twice<T> {
        fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
            (self.0, self.0).hash(state);
        }
    }

    #[derive(DeviceType)]
    #[device]
    #[derive(Hash)]
    pub struct Late<T>(pub T);

    macro_rules! made {
        ($name:ident) => {
            #[device]
            #[derive(Hash, DeviceType)]
            pub struct $name<T>(pub T);
        };
    }

    made!(Made);

    #[device]
    pub fn by_bound<T: std::hash::Hash, H: std::hash::Hasher>(value: T, state: &mut H) {
        value.hash(state);
        T::hash_slice(&[value], state);
    }

    #[device]
    pub fn by_local_import<H: std::hash::Hasher>(value: u32, state: &mut H) {
        use std::hash::Hash;
        fn nested<H: std::hash::Hasher>(value: u8, state: &mut H) {
            value.hash(state);
        }
        value.hash(state);
        nested(value as u8, state);
    }
}

#[device]
fn hash_all<H: Hasher>(n: u32, mut state: &mut H) {
    let wide = n as i64 * -0x1_2345_6789;
    (n as u8, n as u16, n, wide as u64, wide as u128, n as usize).hash(state);
    (wide as i8, wide as i16, wide as i32, wide, wide as i128, wide as isize).hash(state);
    (n > 1, 'é', (), PhantomData::<u8>, &&n, "text", &"abcdefghijk"[..n as usize % 12]).hash(state);
    ([n, 2, 3], &[wide, 5][..n as usize % 3], [true, false], ['a'], [(1u8, 2u8)], [[n; 2]])
        .hash(state);
    (Some(n), None::<u8>, Ok::<u8, u8>(1), Err::<u8, u32>(n), Ordering::Less).hash(state);
    (Reverse(n), Wrapping(n), ManuallyDrop::new(n), Duration::new(n as u64, 7)).hash(state);
    (1..n, n.., ..n, ..=n, .., 1..=n, Bound::Excluded(n), Bound::<u8>::Unbounded).hash(state);
    (ControlFlow::<u32, u8>::Break(n), hipthreads::ErrorKind::OutOfMemory).hash(state);
    [Shape::Dot, Shape::Line(n, 'x'), Shape::Named { name: "a", sides: [1, 2] }].hash(state);
    (Small::Three, Small::Four, Only::One(-1), Projected::<std::ops::Range<u32>>(n)).hash(state);
    (atomic::Ordering::Acquire, by_hand::Twice(n), by_hand::Late(n), by_hand::Made(n)).hash(state);
    Hash::hash(&(by_hand::Real(1.5), [by_hand::Real(2.0)]), &mut state);
    Hash::hash_slice(&[Small::Four, Small::Three], state);
    by_hand::by_bound(n, state);
    by_hand::by_local_import(n, state);
}

#[device_thread]
fn hashes(n: u32) -> [u64; 3] {
    let (mut calls, mut sip) = (Calls(0), DefaultHasher::new());
    hash_all(n, &mut calls);
    (&"abcdefghijk"[..n as usize], n).hash(&mut sip);
    let random = RandomState::new();
    let mut state = random.clone().build_hasher();
    n.hash(&mut state);
    assert_eq!(state.finish(), random.hash_one(n));
    [
        calls.finish(),
        sip.clone().finish(),
        BuildHasherDefault::<Calls>::default().hash_one((n, "a")),
    ]
}

#[test]
fn a_hasher_gets_the_hosts_calls() {
    for n in 0..12 {
        same!(hashes(n));
    }
}

#[derive(DeviceType)]
struct Name(&'static str);

#[device]
impl Borrow<str> for Name {
    fn borrow(&self) -> &str {
        self.0
    }
}

#[device]
fn length_of<K: Borrow<str>>(key: &K) -> usize {
    key.borrow().len()
}

#[device_thread]
fn borrows() -> usize {
    let (name, numbers) = (Name("four"), [1u32, 2, 3]);
    let (text, all): (&str, &[u32]) = (name.borrow(), numbers.borrow());
    length_of(&name) + 10 * length_of(&"ab") + 100 * text.len() + 1000 * all.len()
}

#[test]
fn keys_are_borrowed() {
    same!(borrows());
}

/// None of these traits of `std` is marked here, and one name is taken.
mod unmarked {
    use hipthreads::prelude::*;

    #[derive(Clone, Copy, Hash, DeviceType)]
    pub struct Plain(u32);

    #[derive(Hash, DeviceType)]
    pub struct Pair<T>(T, T);

    #[device]
    #[derive(Hash, DeviceType)]
    pub struct Outer<T>(Plain, Pair<T>);

    #[device]
    pub trait Key: std::hash::Hash + Copy {
        fn hash(&self) -> u32;
        fn borrow(&self) -> u32 {
            1
        }
    }

    #[device]
    impl Key for Plain {
        fn hash(&self) -> u32 {
            self.0 * 3
        }
    }

    #[derive(Clone, Copy, DeviceType)]
    struct Shown<T>(T);

    impl<T: std::fmt::Debug> std::hash::Hash for Shown<T> {
        fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
            state.write(format!("{:?}", self.0).leak().as_bytes());
        }
    }

    #[device]
    impl<T: std::fmt::Debug + Copy> Key for Shown<T> {
        fn hash(&self) -> u32 {
            7
        }
    }

    #[device]
    fn first<T: std::hash::Hash>(value: T, _: T) -> T {
        value
    }

    #[device_thread]
    pub fn run(n: u32) -> u32 {
        let outer = first(Outer(Plain(n), Pair(1u8, 2)), Outer(Plain(0), Pair(3, 4)));
        let (pair, shown) = first((Pair(n, 2), Some(Shown(n))), (Pair(3, 4), None));
        let generic = pair.0 + shown.unwrap().hash();
        first(outer.0, Plain(0)).hash() + outer.0.borrow() + outer.1.1 as u32 + generic
    }
}

#[test]
fn an_unmarked_hash_is_no_fault_until_it_is_used() {
    use unmarked::run;
    same!(run(5));
}

#[test]
fn a_task_hashes_too() {
    let _watchdog = crate::watchdog::watchdog();
    let (n, mut state) = (7u32, Calls(0));
    n.hash(&mut state);
    let task = hipthreads::task!(move || {
        let mut state = Calls(0);
        n.hash(&mut state);
        state.finish()
    });
    assert_eq!(task.run().unwrap(), state.finish());
}
