//! `Vec`, and the methods of slices that make one.

use hipthreads::prelude::*;

use super::log::Token;
use crate::panics::{caught, message_of};

scripted! {
    fn vectors_change_as_on_the_host(log, it: Vec<Token> = vec![log.token(), log.token(), log.token()]) {
        it.push(log.token());
        it.extend(log.tokens());
        (it.pop(), it.pop_if(|last| last.key() < 5));
        it.insert(log.place(it.len()), log.token());
        { let at = log.place(it.len()); (at != it.len()).then(|| it.remove(at)) };
        { let at = log.place(it.len()); (at != it.len()).then(|| it.swap_remove(at)) };
        { let at = log.place(it.len()); if at != it.len() { it[at] = log.token() } };
        &it[log.range(it.len())];
        it.truncate(log.below(12));
        it.append(&mut log.tokens().collect());
        it.split_off(log.place(it.len()));
        it.resize(log.below(12), log.token());
        it.resize_with(log.below(12), || log.token().clone());
        it.extend_from_slice(&vec![log.token(); log.below(4)]);
        it.extend_from_within(log.range(it.len()));
        it.retain(|item| item.key() % 3 > 0);
        it.retain_mut(|item| { item.value += 1; item.key() % 4 > 0 });
        it.dedup();
        it.dedup_by_key(|item| item.key() / 3);
        log.both_ends(it.drain(log.range(it.len())));
        log.both_ends(it.splice(log.range(it.len()), [log.token(), log.token()].into_iter().chain(log.tokens())));
        log.both_ends(it.clone().into_iter());
        { let mut items = it.to_vec().into_iter(); log.see(items.nth(log.below(3))); log.see(items.nth_back(log.below(3))); items.clone().as_slice().len() };
        it.clone_from(&log.tokens().collect());
        { it.reserve(log.below(30)); it.shrink_to(log.below(20)); it.capacity() >= it.len() };
        it = std::mem::take(&mut it).into_boxed_slice().into_vec();
        { let other = vec![log.token()]; (it == other, it[..] != other) };
        <[Token; 2]>::try_from(it.clone()).map(Vec::from);
        for item in &mut it { item.value /= 2 };
        if log.below(4) == 0 { it.clear() };
    }

    fn vectors_of_plain_items(log, it: Vec<u8> = vec![], rows: Vec<Vec<u8>> = Vec::new(), units: Vec<()> = vec![(); 2]) {
        it.extend(b"ab");
        it = (0..log.below(40) as u8).rev().collect();
        rows.push(it[log.range(it.len())].to_owned());
        rows = vec![vec![1, 2, 3, 4, 5, 6, 7, 8, 9]; log.below(3)];
        (rows.concat(), rows.join(&0), rows.join(&it[..]));
        (it.repeat(log.below(3)), it == [1, 0], rows.iter().max());
        it.iter().map(|item| (*item, *item as u64)).unzip::<u8, u64, Vec<_>, Vec<_>>();
        it.iter().partition::<Vec<u8>, _>(|item| **item % 2 == 0);
        it.iter().map(|item| item.checked_mul(9)).collect::<Option<Vec<_>>>();
        it = std::mem::take(&mut rows).into_iter().flatten().collect();
        { units.insert(log.place(units.len()), ()); units.drain(1..).count() + units.capacity() / 2 };
        (it.try_reserve(log.below(99)).is_ok(), it.try_reserve_exact(usize::MAX).is_ok(), it.try_reserve(1 << 60).is_ok());
        if log.errs() { rows.reserve(1 << 60) };
    }
}

#[device_thread]
fn exhaust(is_fallible: bool) -> usize {
    let mut rows = vec![vec![1u64; 100]; 3];
    if is_fallible {
        let errors = [1 << 40, 1 << 60].map(|count| rows[1].try_reserve(count).unwrap_err());
        panic!("{} / {} / {}", errors[0], errors[1], rows[1].iter().sum::<u64>());
    }
    rows[1].resize(1 << 40, 0);
    rows.len()
}

#[test]
fn a_vector_that_cannot_grow_unwinds_or_says_so() {
    let _watchdog = crate::watchdog::watchdog();
    let error = exhaust::task(false).run().unwrap_err();
    assert_eq!(error.kind(), hipthreads::ErrorKind::OutOfMemory);
    let message = message_of(exhaust::task(true).run().unwrap_err());
    let failed = "memory allocation failed because the";
    let causes = [
        "memory allocator returned an error",
        "computed capacity exceeded the collection's maximum",
    ];
    assert_eq!(message, format!("{failed} {} / {failed} {} / 100", causes[0], causes[1]));
}

#[device]
trait Shape {
    fn corners(&self) -> u32;
}

#[device]
impl Shape for u8 {
    fn corners(&self) -> u32 {
        *self as u32
    }
}

#[device]
impl Shape for Vec<u32> {
    fn corners(&self) -> u32 {
        self.iter().sum()
    }
}

#[device_thread]
fn coerce(count: usize) {
    let shapes: Vec<Box<dyn Shape>> = vec![Box::new(3u8), Box::new(vec![2u32; count])];
    let parts: Vec<&[u8]> = vec![b"a", b"bc", &[]];
    let texts: Vec<&[u8]> = vec![b"ab"; count];
    panic!("{:?} {parts:?} {texts:?}", Vec::from_iter(shapes.iter().map(|it| it.corners())));
}

#[test]
fn the_elements_of_the_macro_coerce() {
    let _watchdog = crate::watchdog::watchdog();
    assert_eq!(coerce::task(2).run().map_err(message_of), caught(|| coerce(2)));
}

#[device_thread]
fn leak(count: usize) -> usize {
    let (items, text) = (vec![7; count].leak(), String::from("é").leak());
    items[1] += *Box::leak(Box::new(text.len()));
    items.iter().sum()
}

#[test]
fn what_is_leaked_stays_on_the_heap() {
    let _watchdog = crate::watchdog::watchdog();
    crate::watchdog::expect_leak(3);
    assert_eq!(leak::task(3).run(), Ok(23));
}
