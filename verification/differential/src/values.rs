//! The types and functions that programs about ownership share, so that each program is small.

use core::cell::Cell;
use core::cmp::Ordering;
use core::fmt::Debug;
use core::ops::{Add, AddAssign, Deref, DerefMut, Index, IndexMut};

use hipthreads::prelude::*;

use crate::log::{Log, Token};
use crate::support::Observe;

#[derive(Debug, DeviceType)]
pub struct Pair<A, B> {
    pub a: A,
    pub b: B,
}

#[derive(Debug, DeviceType)]
pub struct Wrap<A, B>(pub A, pub B);

#[derive(Debug, DeviceType)]
pub enum Either<A, B> {
    Neither,
    Left(A),
    Both(A, B),
}

/// Has a destructor of its own, so nothing can be moved out of it.
#[derive(Debug, DeviceType)]
pub struct Guard<'a, A> {
    pub a: A,
    token: Token<'a>,
}

#[device]
impl<A> Drop for Guard<'_, A> {
    fn drop(&mut self) {
        self.token.log.note(self.token.id);
    }
}

#[device]
impl<A> Deref for Guard<'_, A> {
    type Target = A;

    fn deref(&self) -> &A {
        self.token.log.note(1000);
        &self.a
    }
}

#[device]
impl<A> DerefMut for Guard<'_, A> {
    fn deref_mut(&mut self) -> &mut A {
        self.token.log.note(1001);
        &mut self.a
    }
}

#[device]
impl<'a, A> Index<Token<'a>> for Guard<'a, A> {
    type Output = A;

    fn index(&self, _index: Token<'a>) -> &A {
        self.token.log.note(1002);
        &self.a
    }
}

#[device]
impl<'a, A> IndexMut<Token<'a>> for Guard<'a, A> {
    fn index_mut(&mut self, _index: Token<'a>) -> &mut A {
        self.token.log.note(1003);
        &mut self.a
    }
}

#[device]
impl Token<'_> {
    pub fn plus(&self, other: u64) -> u64 {
        self.log.note(self.id);
        self.id ^ other
    }

    pub fn grow(&mut self, other: u64) -> u64 {
        self.id ^= 256;
        other
    }

    pub fn finish(self, other: u64) -> u64 {
        self.id ^ other
    }
}

#[device]
impl Add for Token<'_> {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Token::new(self.log, self.id.wrapping_add(other.id).wrapping_add(100))
    }
}

#[device]
impl AddAssign for Token<'_> {
    fn add_assign(&mut self, other: Self) {
        self.id = self.id.wrapping_add(other.id).wrapping_add(200);
    }
}

#[device]
impl PartialEq for Token<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.log.note(self.id);
        self.is_odd() == other.is_odd()
    }
}

#[device]
impl PartialOrd for Token<'_> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        self.log.note(other.id);
        (self.id & 1).partial_cmp(&(other.id & 1))
    }
}

/// The bound of a program's type parameter.
#[device]
pub trait Value<'a>: Sized + Observe + Debug + Add<Output = Self> + AddAssign + PartialOrd {
    fn make(log: &'a Log, id: u64) -> Self;
}

#[device]
impl<'a> Value<'a> for u64 {
    fn make(log: &'a Log, id: u64) -> Self {
        log.number(id)
    }
}

#[device]
impl<'a> Value<'a> for Token<'a> {
    fn make(log: &'a Log, id: u64) -> Self {
        Token::new(log, id)
    }
}

#[device]
impl Observe for Cell<u64> {
    fn observe(&self, log: &Log) {
        log.note(self.get());
    }
}

#[device]
impl<A: Observe, B: Observe> Observe for Pair<A, B> {
    fn observe(&self, log: &Log) {
        self.a.observe(log);
        self.b.observe(log);
    }
}

#[device]
impl<A: Observe, B: Observe> Observe for Wrap<A, B> {
    fn observe(&self, log: &Log) {
        self.0.observe(log);
        self.1.observe(log);
    }
}

#[device]
impl<A: Observe, B: Observe> Observe for Either<A, B> {
    fn observe(&self, log: &Log) {
        match self {
            Either::Neither => log.note(2),
            Either::Left(a) => a.observe(log),
            Either::Both(a, b) => {
                a.observe(log);
                b.observe(log);
            }
        }
    }
}

#[device]
impl<A: Observe> Observe for Guard<'_, A> {
    fn observe(&self, log: &Log) {
        self.a.observe(log);
    }
}

// These are methods, because a call to one compiles in half the time of a call to a function.
#[device]
impl Log {
    pub fn token(&self, id: u64) -> Token<'_> {
        Token::new(self, id)
    }

    pub fn guard<A>(&self, id: u64, a: A) -> Guard<'_, A> {
        Guard { a, token: Token::new(self, id) }
    }

    /// A number whose evaluation shows in the log.
    pub fn number(&self, value: u64) -> u64 {
        self.note(value);
        value
    }

    /// The same for an index below 2.
    pub fn index(&self) -> usize {
        self.number(self.roll() & 1) as usize
    }

    pub fn often(&self) -> bool {
        self.roll() != 0
    }

    pub fn seldom(&self) -> bool {
        self.roll() == 0
    }

    pub fn never(&self) -> bool {
        self.roll() > 3
    }

    pub fn maybe<T>(&self, value: T) -> Option<T> {
        if self.often() { Some(value) } else { None }
    }

    pub fn see<T: Observe>(&self, value: &T) -> u64 {
        value.observe(self);
        self.roll()
    }
}

/// A call ends the extension of a temporary's life.
#[device]
pub fn pass<T>(value: T) -> T {
    value
}

#[device]
pub fn second<T>(_first: Token<'_>, value: T) -> T {
    value
}

#[device]
pub fn call_mut<A, R>(mut function: impl FnMut(A) -> R, argument: A) -> R {
    function(argument)
}

#[device]
pub fn call_ref<A, R, F: Fn(A) -> R>(function: &F, argument: A) -> R {
    function(argument)
}

#[device]
pub fn call_maybe<A, R, F: FnOnce(A) -> R>(log: &Log, function: F, argument: A) -> Option<R> {
    if log.flip() { Some(function(argument)) } else { None }
}
