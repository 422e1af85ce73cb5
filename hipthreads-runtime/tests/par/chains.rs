//! Results.

use hipthreads::par::*;
use hipthreads::prelude::*;
use hipthreads::task;

use crate::watchdog::watchdog;
use crate::{hashed, passes, same};

/// Around a team, a tile, and 32 of either.
const LENGTHS: [usize; 9] = [0, 1, 31, 33, 512, 513, 1025, 16_385, 40_000];
/// Each fiber of a reduction then has the longest run, and each team several tiles.
const LONG: usize = 1_600_003;

#[device]
fn numbers(length: usize) -> Vec<u32> {
    (0..length).into_par_iter().map(hashed).collect()
}

#[device_thread]
fn adapt(length: usize) {
    let (values, weights) = (numbers(length), [3u32, 5, 7]);
    assert!(values.iter().copied().eq((0..length).map(hashed)));
    let weigh = |(index, (value, count)): (usize, (u32, i64))| {
        (value % weights[index % 3] != 0).then_some(value as i64 * count)
    };
    let found: Vec<i64> = (values.par_iter().cloned().rev().skip(2).zip(-5..=20_000i64))
        .step_by(3)
        .take(5000)
        .enumerate()
        .filter_map(weigh)
        .flat_map_iter(|product| product..product + (product & 3))
        .filter(|product| product % 5 != 0)
        .collect();
    let expected = (values.iter().cloned().rev().skip(2).zip(-5..=20_000i64))
        .step_by(3)
        .take(5000)
        .enumerate()
        .filter_map(weigh)
        .flat_map(|product| product..product + (product & 3))
        .filter(|product| product % 5 != 0);
    assert!(found.into_iter().eq(expected));
}

#[test]
fn adapters_give_what_those_of_std_do() {
    LENGTHS.into_iter().for_each(|length| passes!(adapt(length)));
}

/// `x * factor + term`. Composing these is associative, and not commutative.
#[device]
fn compose(first: (u32, u32), second: (u32, u32)) -> (u32, u32) {
    (first.0.wrapping_mul(second.0), first.1.wrapping_mul(second.0).wrapping_add(second.1))
}

#[device_thread]
fn combine_in_order(length: usize, skipped: usize) {
    let all: Vec<_> =
        (0..length + skipped).map(|index| (hashed(index) | 1, index as u32)).collect();
    let steps = &all[skipped..];
    let scanned = steps.par_iter().copied().scan(|| (1, 0), compose);
    let mut total = (1, 0);
    for (step, found) in steps.iter().zip(&scanned) {
        total = compose(total, *step);
        assert!(total == *found);
    }
    assert!(
        scanned.len() == length && steps.par_iter().copied().reduce(|| (1, 0), compose) == total
    );
}

#[test]
fn a_reduction_and_a_scan_keep_the_order() {
    LENGTHS.into_iter().for_each(|length| passes!(combine_in_order(length, length % 2)));
    passes!(combine_in_order(LONG, 0));
}

#[device_thread]
fn add_floats(length: usize) -> (f32, u32) {
    let values = || (0..length).into_par_iter().map(|index| hashed(index) as i32 as f32 / 7.0);
    let mut sums = vec![0.0; length];
    values().scan_into(&mut sums, || 0.0, |left, right| left + right);
    (values().sum(), sums.iter().fold(0u32, |digest, sum| digest.rotate_left(1) ^ sum.to_bits()))
}

#[test]
fn floats_have_the_same_bits_on_both_sides() {
    LENGTHS.into_iter().chain([100_000, LONG]).for_each(|length| same!(add_floats(length)));
    let exact: f64 = (0..40_000).map(|index| hashed(index) as i32 as f64 / 7.0).sum();
    assert!((add_floats(40_000).0 as f64 / exact - 1.0).abs() < 1e-4);
}

#[device_thread]
fn choose(length: usize) {
    let values = numbers(length);
    let (keyed, ordered) = (|| values.par_iter().enumerate(), || values.iter().enumerate());
    let key = |pair: &(usize, &u32)| pair.1 % 7;
    assert!(keyed().min_by_key(key) == ordered().min_by_key(key));
    assert!(keyed().max_by_key(key) == ordered().max_by_key(key));
    let compare = |left: &(usize, &u32), right: &(usize, &u32)| key(left).cmp(&key(right));
    assert!(keyed().min_by(compare) == ordered().min_by(compare));
    assert!(keyed().max_by(compare) == ordered().max_by(compare));
    let odd =
        values.par_iter().fold(|| 0, |odd: u32, value| odd + value % 2).filter(|odd| *odd > 0);
    assert!(odd.count() == values.iter().filter(|value| *value % 2 == 1).count());
    assert!(values.iter().copied().max() == values.into_par_iter().max());
}

#[test]
fn of_equal_items_the_least_is_the_first_and_the_greatest_the_last() {
    [0, 1, 1025].into_iter().for_each(|length| passes!(choose(length)));
}

#[device_thread]
fn search(length: u64, least: u64) -> (Option<u64>, Option<usize>, bool) {
    let is_wanted = |number: u64| {
        assert!(number < 3000, "{number} is too far");
        number >= least && number % 7 == 3
    };
    (
        (0..length).into_par_iter().find_first(|number| is_wanted(*number)),
        (1..length).into_par_iter().position_first(is_wanted),
        (0..length).into_par_iter().all(|number| !is_wanted(number)),
    )
}

#[test]
fn a_search_ends_as_one_in_order_would() {
    assert_eq!(search(u64::MAX, 2000), (Some(2005), Some(2004), false));
    assert_eq!(search(2005, 2000), (None, None, true));
    for (length, least) in [(0, 0), (4, 0), (2005, 2000), (u64::MAX, 2000), (u64::MAX, 3000)] {
        same!(search(length, least));
    }
}

#[derive(DeviceType, Clone, Copy, Debug, PartialEq)]
struct Body {
    place: f32,
    speed: f32,
}

#[test]
fn views_are_changed_in_place() {
    let _watchdog = watchdog();
    let mut bodies = Buffer::from_fn(1001, |i| Body { place: i as f32, speed: 0.0 }).unwrap();
    let pushes = Buffer::from_fn(1005, |i| i as f32).unwrap();
    let (mut view, pushes) = (bodies.slice_mut(), pushes.slice());
    let step = task!(move || {
        let time = 0.5;
        view.par_iter_mut().zip(pushes.par_windows(2)).for_each(|(body, pair)| {
            body.speed = pair[0] + pair[1];
            body.place += body.speed * time;
        });
        view.par_chunks_mut(300).for_each(|chunk| chunk.reverse());
        (
            view.par_chunks_exact_mut(300).len(),
            pushes.par_chunks(5).len(),
            pushes.into_par_iter().len(),
        )
    });
    assert_eq!(step.run(), Ok((3, 201, 1005)));
    let body = |i| Body { place: 2.0 * i as f32 + 0.5, speed: 2.0 * i as f32 + 1.0 };
    let mut expected: Vec<_> = (0..1001).map(body).collect();
    expected.chunks_mut(300).for_each(|chunk| chunk.reverse());
    assert_eq!(bodies.to_vec().unwrap(), expected);
}

#[device_thread]
fn first_failure(limit: i8) -> Result<usize, i8> {
    let checked =
        (i8::MIN..=i8::MAX).into_par_iter().map(|x| if x <= limit { Ok(x) } else { Err(x) });
    Ok(checked.collect::<Result<Vec<i8>, i8>>()?.len())
}

#[test]
fn any_collection_can_be_made() {
    assert_eq!((first_failure(127), first_failure(-3)), (Ok(256), Err(-2)));
    same!(first_failure(127));
    same!(first_failure(-3));
}
