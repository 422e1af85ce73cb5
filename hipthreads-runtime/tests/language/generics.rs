//! Generics and traits.

use std::ops::{Add, AddAssign, Mul, Neg};

use hipthreads::prelude::*;

use crate::same;

#[device]
trait Number: Copy + Add<Output = Self> + Mul<Output = Self> + PartialOrd {
    const ZERO: Self;

    fn squared(self) -> Self {
        self * self
    }
}

#[device]
impl Number for u32 {
    const ZERO: Self = 0;
}

#[device]
impl Number for f32 {
    const ZERO: Self = 0.0;

    fn squared(self) -> Self {
        self * self + 0.5
    }
}

#[device]
#[derive(Clone, Copy, Debug, PartialEq, DeviceType)]
struct Vector<T, const N: usize>([T; N]);

#[device]
impl<T: Number, const N: usize> Vector<T, N> {
    const DIMENSIONS: usize = N;

    fn norm(&self) -> T {
        let mut sum = T::ZERO;
        for index in 0..Self::DIMENSIONS {
            sum = sum + self.0[index].squared();
        }
        sum
    }
}

#[device]
impl<T: Number, const N: usize> Add for Vector<T, N> {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self(core::array::from_fn(|index| self.0[index] + other.0[index]))
    }
}

#[device]
impl<T: Number, const N: usize> AddAssign<&Self> for Vector<T, N> {
    fn add_assign(&mut self, other: &Self) {
        *self = *self + *other;
    }
}

#[device]
impl<const N: usize> Mul<Vector<f32, N>> for f32 {
    type Output = Vector<f32, N>;

    fn mul(self, vector: Vector<f32, N>) -> Self::Output {
        Vector(vector.0.map(|part| self * part))
    }
}

#[device]
impl Neg for Vector<f32, 2> {
    type Output = Self;

    fn neg(self) -> Self {
        -1.0 * self
    }
}

#[device]
fn doubled<T: Add<Output = T> + Copy>(value: T) -> T {
    value + value
}

#[device_thread]
fn norms<T: Number + Capture, const N: usize>(mut vector: Vector<T, N>) -> (T, bool) {
    vector += &doubled(vector);
    (vector.norm(), vector.0[0] < vector.norm())
}

type Plane = Vector<f32, 2>;

#[device_thread]
fn operators(x: f32) -> (Plane, bool, u32) {
    let vector: Plane = Vector([x, 1.0]);
    (-(2.0 * vector), vector != doubled(vector), Vector([1, 2]).norm())
}

#[device_thread]
fn halving_sum<T: Number + Capture + Sync>(values: Slice<T>) -> T {
    if values.len() == 1 {
        return values[0];
    }
    let (left, right) = values.split_at(values.len() / 2);
    let (left, right) = join(halving_sum::task(left), halving_sum::task(right)).unwrap();
    left + right
}

#[test]
fn generic_functions_and_thread_bodies() {
    same!(operators(1.5));
    same!(norms(Vector([0.5f32, 2.0, 3.0])));
    let values = Buffer::from_fn(100, |index| index as u32).unwrap();
    assert_eq!(halving_sum::task(values.slice()).run().unwrap(), 4950);
}

mod shapes {
    use hipthreads::prelude::*;

    #[device]
    pub trait Shape {
        type Unit;

        fn area(&self) -> u32;
        fn unit(&self) -> Self::Unit;

        fn double_area(&self) -> u32 {
            2 * self.area()
        }
    }

    #[device]
    pub trait Named {
        fn area(&self) -> u32;
    }
}

use shapes::{Named, Shape as Figure};

#[derive(DeviceType)]
struct Square(u32);

#[device]
impl Figure for Square {
    type Unit = u8;

    fn area(&self) -> u32 {
        self.0 * self.0
    }

    fn unit(&self) -> u8 {
        1
    }
}

#[device]
impl Named for Square {
    fn area(&self) -> u32 {
        1000
    }
}

#[device]
impl Square {
    fn area(&self) -> u32 {
        77
    }
}

#[derive(DeviceType)]
struct Scaled<S>(S, u32);

#[device]
impl<S: Figure> Figure for Scaled<S> {
    type Unit = S::Unit;

    fn area(&self) -> u32 {
        self.0.area() * self.1
    }

    fn unit(&self) -> S::Unit {
        self.0.unit()
    }
}

#[device]
fn measure<S: Figure>(shape: &S) -> (u32, Option<S::Unit>) {
    (shape.area() + shape.double_area(), Some(shape.unit()))
}

#[device_thread]
fn dispatch(side: u32) -> ([u32; 4], (u32, Option<u8>)) {
    let square = Square(side);
    let direct = [
        square.area(),
        Figure::area(&square),
        <Square as Named>::area(&square),
        square.double_area(),
    ];
    (direct, measure(&Scaled(square, 3)))
}

struct HostOnly(String);

impl Figure for HostOnly {
    type Unit = String;

    fn area(&self) -> u32 {
        self.0.len() as u32
    }

    fn unit(&self) -> String {
        self.0.clone()
    }
}

#[test]
fn methods_resolve_as_on_the_host() {
    same!(dispatch(4));
}

#[test]
fn a_device_trait_is_an_ordinary_one_on_the_host() {
    let boxed: Box<dyn Figure<Unit = String>> = Box::new(HostOnly("abc".into()));
    assert_eq!(boxed.double_area(), 6);
    assert_eq!(measure(&HostOnly("ab".into())), (6, Some("ab".into())));
}

#[derive(DeviceType)]
struct Collatz(u64);

#[device]
impl Iterator for Collatz {
    type Item = u64;

    fn next(&mut self) -> Option<u64> {
        self.0 = match self.0 {
            1 => return None,
            even if even % 2 == 0 => even / 2,
            odd => 3 * odd + 1,
        };
        Some(self.0)
    }
}

#[device]
fn largest<I: IntoIterator>(items: I) -> Option<I::Item>
where
    I::Item: Ord,
{
    let mut best = None;
    for item in items {
        best = Some(item).max(best);
    }
    best
}

#[device_thread]
fn iterate(start: u64) -> (Option<u64>, usize) {
    (largest(Collatz(start)), Collatz(start).filter(|n| n % 2 == 1).count())
}

#[test]
fn users_iterators() {
    same!(iterate(27));
    same!(iterate(1));
}

/// Its own methods hide those of `Iterator` and of a slice.
#[derive(DeviceType)]
struct Hiding<T, const N: usize>([T; N]);

#[device]
impl<T: Copy, const N: usize> Iterator for Hiding<T, N> {
    type Item = T;

    fn next(&mut self) -> Option<T> {
        None
    }
}

#[device]
impl<T, const N: usize> std::ops::Deref for Hiding<T, N> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.0
    }
}

#[device]
impl<T: Copy, const N: usize> Hiding<T, N> {
    fn len(&self) -> usize {
        N * 10
    }

    fn get(&self, index: impl Into<usize>) -> T {
        self.0[index.into()]
    }

    fn map<U, F: Fn(T) -> U>(self, convert: F) -> U {
        convert(self.0[0])
    }
}

#[device_thread]
fn hiding(x: u32) -> (usize, u32, u32) {
    let it = Hiding([x, 7]);
    (it.len(), it.get(1u8), it.map(|x| x + 1))
}

#[test]
fn an_inherent_method_wins_over_a_traits_and_a_slices() {
    assert_eq!(hiding(1), (20, 7, 2));
    same!(hiding(1));
}

#[device(no_dyn)]
trait Weight {
    fn weight(&self) -> usize;

    fn doubled(&self) -> usize {
        2 * self.weight()
    }
}

#[device]
impl Weight for [u8] {
    fn weight(&self) -> usize {
        self.iter().map(|&byte| byte as usize).sum()
    }
}

#[device]
impl Weight for str {
    fn weight(&self) -> usize {
        self.as_bytes().weight() + 1
    }
}

#[device]
fn weigh<T: Weight + ?Sized>(it: &T) -> usize {
    it.doubled()
}

#[device_thread]
fn weights(byte: u8) -> (usize, usize, usize) {
    ([byte, 2].weight(), "a".doubled(), weigh(&[byte, 1, 9][..2]))
}

#[test]
fn a_trait_extends_slices_and_str() {
    assert_eq!(weights(3), (5, 196, 8));
    same!(weights(3));
}

#[device]
trait Combine {
    type Value: Copy;
    const EMPTY: Self::Value;

    fn combine(left: Self::Value, right: Self::Value) -> Self::Value;
}

#[derive(DeviceType)]
struct Greatest;

#[device]
impl Combine for Greatest {
    type Value = i32;
    const EMPTY: i32 = i32::MIN;

    fn combine(left: i32, right: i32) -> i32 {
        left.max(right)
    }
}

#[derive(DeviceType)]
struct Running<C: Combine>(C::Value);

#[device]
impl<C: Combine> Running<C> {
    fn new() -> Self {
        Self(C::EMPTY)
    }

    fn with(self, value: C::Value) -> Self {
        Self(C::combine(self.0, value))
    }
}

#[device_thread]
fn running(x: i32) -> i32 {
    Running::<Greatest>::new().with(x).with(-4).0
}

#[test]
fn a_constructor_need_not_mention_an_associated_type() {
    assert_eq!(running(-9), -4);
    same!(running(-9));
}

mod borrowed_twice {
    use hipthreads::prelude::*;

    use crate::same;

    #[device]
    fn paired<T: Copy>(all: &[T], other: &T) -> impl Iterator<Item = (T, T)> {
        all.iter().map(move |it| (*it, *other))
    }

    #[device]
    fn widened(
        all: &[impl Into<u32> + Copy],
        f: &impl Fn(u32) -> u32,
    ) -> impl Iterator<Item = u32> {
        all.iter().map(move |it| f((*it).into()))
    }

    #[derive(DeviceType)]
    struct Row<'a, T>(&'a [T]);

    #[device]
    impl<T: Copy> Row<'_, T> {
        fn beside(&self, other: &u32) -> impl Iterator<Item = (T, u32)> {
            self.0.iter().map(move |it| (*it, *other))
        }
    }

    #[device]
    trait Marks {
        fn marks(&self, mark: &u32) -> impl Iterator<Item = u32>;

        fn counts<U>(&self, others: &[U]) -> impl Iterator<Item = u32> {
            others.iter().map(move |_| self.marks(&1).sum())
        }
    }

    #[device]
    impl<T> Marks for Row<'_, T> {
        fn marks(&self, mark: &u32) -> impl Iterator<Item = u32> {
            self.0.iter().map(move |_| *mark)
        }
    }

    #[device]
    fn all_of<T: Copy + Into<u32> + DeviceType>(all: &[T]) -> [u32; 4] {
        [
            paired(all, &all[1]).map(|(a, b)| a.into() * b.into()).sum(),
            widened(all, &|n| n + 1).sum(),
            Row(all).beside(&5).map(|(a, b)| a.into() * b).sum(),
            Row(all).counts(&[&all[0]; 2]).sum(),
        ]
    }

    #[device_thread]
    fn sums(n: u8) -> [u32; 4] {
        all_of(&[n, 2, 3])
    }

    #[test]
    fn an_impl_trait_may_hide_two_lifetimes_and_a_type_parameter() {
        assert_eq!(sums(1), [12, 9, 30, 6]);
        same!(sums(1));
    }
}
