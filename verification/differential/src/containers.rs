//! What programs about the heap need of its types.

use core::borrow::Borrow;
use core::cell::RefCell;
use core::cmp::Ordering;
use core::fmt::Debug;
use core::hash::{Hash, Hasher};
use std::collections::{BTreeMap, BTreeSet, BinaryHeap, HashMap, HashSet, VecDeque};
use std::rc::{Rc, Weak};
use std::sync::Arc;

use hipthreads::prelude::*;

use crate::log::Log;
use crate::support::Observe;

/// A value that is compared and hashed by a number. The log does not show that, as `std` leaves open
/// how often a map does it.
#[derive(Debug, DeviceType)]
pub struct Key<A>(pub u64, pub A);

#[device]
impl<A> PartialEq for Key<A> {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0
    }
}

impl<A> Eq for Key<A> {}

#[device]
impl<A> PartialOrd for Key<A> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

#[device]
impl<A> Ord for Key<A> {
    fn cmp(&self, other: &Self) -> Ordering {
        self.0.cmp(&other.0)
    }
}

#[device]
impl<A> Hash for Key<A> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write_u64(self.0);
    }
}

#[device]
impl<A> Borrow<u64> for Key<A> {
    fn borrow(&self) -> &u64 {
        &self.0
    }
}

macro_rules! observe {
    ($([$($parameter:ident),*] $ty:ty: |$value:ident, $log:ident| $body:expr;)*) => {$(
        #[device]
        impl<$($parameter: Observe),*> Observe for $ty {
            fn observe(&self, $log: &Log) {
                let $value = self;
                $body
            }
        }
    )*};
}

observe! {
    [A] &A: |it, log| A::observe(it, log);
    [A] Key<A>: |it, log| (it.0, &it.1).observe(log);
    [] String: |it, log| log.note(it.bytes().fold(0, |sum: u64, byte| sum.rotate_left(7) ^ byte as u64));
    [A] Box<A>: |it, log| A::observe(it, log);
    [A] Rc<A>: |it, log| (Rc::strong_count(it), Rc::weak_count(it), &**it).observe(log);
    [A] Arc<A>: |it, log| (Arc::strong_count(it), &**it).observe(log);
    [A] Weak<A>: |it, log| it.upgrade().observe(log);
    [A] RefCell<A>: |it, log| it.try_borrow().ok().as_deref().observe(log);
    [A] Vec<A>: |it, log| it.iter().for_each(|item| item.observe(log));
    [A] VecDeque<A>: |it, log| it.iter().for_each(|item| item.observe(log));
    [A] BinaryHeap<Key<A>>: |it, log| it.iter().for_each(|item| item.observe(log));
    [A] HashSet<Key<A>>: |it, log| it.iter().for_each(|item| item.observe(log));
    [A] BTreeSet<Key<A>>: |it, log| it.iter().for_each(|item| item.observe(log));
    [A, B] HashMap<Key<A>, B>: |it, log| it.iter().for_each(|pair| pair.observe(log));
    [A, B] BTreeMap<Key<A>, B>: |it, log| it.iter().for_each(|pair| pair.observe(log));
}

/// What programs make a `dyn` of.
#[device]
pub trait Erased: Debug {
    fn reveal(&self, log: &Log);
}

#[device]
impl<A: Observe + Debug> Erased for A {
    fn reveal(&self, log: &Log) {
        self.observe(log);
    }
}

#[device]
impl Observe for Box<dyn Erased + '_> {
    fn observe(&self, log: &Log) {
        (**self).reveal(log);
    }
}
