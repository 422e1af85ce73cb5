//! `Box`, and what all owners share: unsizing, recursive types and messages.

use std::rc::Rc;
use std::sync::Arc;

use hipthreads::prelude::*;
use hipthreads::{ErrorKind, RuntimeBuilder};

use crate::alone::alone;
use crate::{Log, Noisy, same};

#[derive(DeviceType)]
struct Pair<'a> {
    left: Noisy<'a>,
    right: Box<Noisy<'a>>,
    count: u64,
}

#[device]
impl<'a> Pair<'a> {
    fn boxed(log: &'a Log, id: u64) -> Box<Self> {
        Box::new(Pair { left: log.noisy(id), right: Box::new(log.noisy(id + 1)), count: id })
    }

    fn into_count(self) -> u64 {
        self.count
    }

    fn into_left(self: Box<Self>) -> Noisy<'a> {
        self.left
    }
}

#[device]
fn move_out(log: &Log, choice: u32) {
    let mut first = Pair::boxed(log, 10);
    if choice & 1 == 1 {
        let left = first.left;
        this_thread::yield_now();
        log.note(left.id);
        if choice & 2 == 2 {
            first.left = log.noisy(12);
        }
    }
    if choice & 4 == 4 {
        drop(*first.right);
    }
    log.note(Pair::boxed(log, 20).into_count());
    let kept = Pair::boxed(log, 30).into_left();
    let Pair { right, .. } = *Pair::boxed(log, 40);
    let mut second = Pair::boxed(log, 50);
    let whole = *second;
    *second = *Pair::boxed(log, 60);
    second = Pair::boxed(log, 70);
    second.count += whole.count + kept.id + right.id;
    log.note(second.count);
}

#[device]
fn capture(log: &Log) {
    let mut pair = Pair::boxed(log, 10);
    let mut count = || pair.count += 1;
    let left = pair.left;
    count();
    count();
    log.note(pair.count + left.id);
    let other = Pair::boxed(log, 20);
    let consume = || drop(other.left);
    log.note(1);
    consume();
    log.note(2);
    let third = Pair::boxed(log, 30);
    let read = move || third.count;
    log.note(read());
}

#[device]
fn through_box<'a>(value: Box<&'a u64>) -> impl Fn() -> u64 + 'a {
    || **value
}

#[device_thread]
fn moves(choice: u32, fuse: u32) -> u64 {
    let log = Log::new(fuse);
    move_out(&log, choice);
    capture(&log);
    let number = 7;
    let read = through_box(Box::new(&number));
    let _reuses_the_memory = Box::new(0u64);
    log.digest.get() + read()
}

#[test]
fn values_move_out_of_boxes_in_whole_and_in_part() {
    (0..8).for_each(|choice| same!(moves(choice, 0)));
    (1..=22).for_each(|fuse| same!(moves(7, fuse)));
}

#[device_thread]
fn unsizing(seed: u32) -> (u32, usize, u64) {
    let mut numbers: Box<[u32]> = if seed > 1 { Box::new([seed, 2, 3]) } else { Box::new([]) };
    numbers.iter_mut().for_each(|it| *it += 1);
    let shared: Rc<[u32]> = Rc::new([seed; 5]);
    let nothing: Arc<[()]> = Arc::new([(); 9]);
    let log = Log::new(0);
    let noisy: Box<[Noisy]> = Box::new([log.noisy(1), log.noisy(2)]);
    drop(noisy);
    let wide = Box::new((1u8, u128::MAX / 3));
    log.note(wide.1 as u64 + Some(seed).map(Box::new).map_or(0, |it| *it as u64));
    (numbers.iter().sum::<u32>() + shared[seed as usize], nothing.len(), log.digest.get())
}

#[test]
fn arrays_become_slices() {
    [0, 2, 5].into_iter().for_each(|seed| same!(unsizing(seed)));
}

#[derive(Debug, DeviceType)]
struct Link {
    value: u64,
    next: Option<Box<Link>>,
}

#[derive(Debug, DeviceType)]
enum Tree {
    Leaf(u64),
    Fork(Box<Tree>, Box<Tree>),
}

#[device]
fn list(length: u64) -> Option<Box<Link>> {
    (0..length).fold(None, |next, value| Some(Box::new(Link { value, next })))
}

#[device]
impl Tree {
    /// It leans to the left, so that its destructor has to come back for each level.
    fn leaning(depth: u64) -> Tree {
        (0..depth)
            .fold(Tree::Leaf(0), |left, at| Tree::Fork(Box::new(left), Box::new(Tree::Leaf(at))))
    }

    fn balanced(depth: u64) -> Tree {
        match depth {
            0 => Tree::Leaf(1),
            _ => {
                Tree::Fork(Box::new(Tree::balanced(depth - 1)), Box::new(Tree::balanced(depth - 1)))
            }
        }
    }

    fn sum(&self) -> u64 {
        match self {
            Tree::Leaf(value) => *value,
            Tree::Fork(left, right) => left.sum() + right.sum(),
        }
    }
}

#[device_thread]
fn deep(depth: u64) -> u64 {
    let (list, tree) = (list(depth), Tree::leaning(depth));
    this_thread::yield_now();
    let (mut total, mut rest) = (tree.sum(), &list);
    while let Some(link) = rest {
        (total, rest) = (total + link.value, &link.next);
    }
    total
}

#[test]
fn destructors_recurse_to_any_depth() {
    same!(deep(100));
    let _watchdog = crate::watchdog::watchdog();
    assert_eq!(deep::task(200_000).run().unwrap(), 200_000 * 199_999);
}

#[derive(DeviceType)]
struct NoisyLink<'a>(Noisy<'a>, Option<Rc<NoisyLink<'a>>>);

#[device]
impl Drop for NoisyLink<'_> {
    fn drop(&mut self) {
        self.0.log.note(self.1.is_some() as u64);
    }
}

#[device_thread]
fn noisy_list(fuse: u32) -> u64 {
    let log = Log::new(fuse);
    drop((0..5).fold(None, |next, id| Some(Rc::new(NoisyLink(log.noisy(id), next)))));
    log.digest.get()
}

#[test]
fn a_list_drops_from_its_head() {
    (0..6).for_each(|fuse| same!(noisy_list(fuse)));
}

#[device_thread]
fn endless() -> u64 {
    list(u64::MAX).map_or(0, |it| it.value)
}

#[device_thread]
fn endless_tree() -> u64 {
    Tree::balanced(60).sum()
}

/// Its trees are deeper than any call that it has made, so dropping them takes new frames.
#[device_thread]
fn endless_forest() -> usize {
    let mut forest = Vec::with_capacity(4000);
    while forest.len() < 4000 {
        forest.push(Tree::leaning(500));
    }
    forest.len()
}

#[test]
fn what_fills_the_heap_is_freed() {
    alone(&[], || {
        RuntimeBuilder::new().memory_limit(8 << 20).start().unwrap();
        assert_eq!(endless::task().run().unwrap_err().kind(), ErrorKind::OutOfMemory);
        assert_eq!(endless_tree::task().run().unwrap_err().kind(), ErrorKind::OutOfMemory);
        assert_eq!(endless_forest::task().run().unwrap_err().kind(), ErrorKind::OutOfMemory);
        crate::watchdog::assert_no_leak();
        assert_eq!(deep::task(1000).run().unwrap(), 1000 * 999);
        crate::collections::types::run_out_of_memory();
    });
}

#[device_thread]
fn shown(depth: u64) {
    let numbers: Box<[u16]> = Box::new([1, 2]);
    panic!(
        "{:?} {:?} {numbers:?} {:?}",
        list(depth),
        Tree::leaning(depth),
        Arc::new((Box::new("a"), ()))
    );
}

#[test]
fn messages_follow_owners() {
    [0, 3, 100].into_iter().for_each(|depth| same!(shown(depth)));
    let _watchdog = crate::watchdog::watchdog();
    for (depth, ending) in [(500, "formatting panicked>\n"), (100_000, "(over 64 KiB of text)")] {
        let error = shown::task(depth).run().unwrap_err().to_string();
        assert!(error.ends_with(ending), "{error}");
    }
}
