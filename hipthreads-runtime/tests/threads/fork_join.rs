//! `run` and `join`.

use hipthreads::Result;
use hipthreads::prelude::*;

use crate::{panic_text, watchdog};

#[device_thread]
pub fn fib(n: u32) -> u64 {
    if n < 2 {
        return n as u64;
    }
    let (a, b) = join(fib::task(n - 1), fib::task(n - 2)).unwrap();
    a + b
}

const DIVIDE_LINE: u32 = line!() + 3;
#[device_thread]
pub fn divide(a: u32, b: u32) -> u32 {
    a / b
}

#[test]
fn a_join_at_every_level_gives_fibonacci_numbers() {
    let _watchdog = watchdog();
    assert_eq!(fib::task(24).run(), Ok(46368));
    assert_eq!(join(fib::task(10), divide::task(9, 3)), Ok((55, 3)));
}

#[test]
fn one_function_spawns_from_the_host_and_from_the_device() {
    let _watchdog = watchdog();
    assert_eq!(fib(12), 144);
    assert_eq!(fib::task(12).run(), Ok(144));
}

/// Leaves yield, so that parents are resumed from other waves too.
#[device_thread]
fn count_leaves(first: u32, count: u32, bad: u32) -> Result<u32> {
    if count == 1 {
        if first.is_multiple_of(7) {
            this_thread::yield_now();
        }
        assert!(first % bad != bad - 1, "bad leaf");
        return Ok(1);
    }
    let half = count / 2;
    let left = count_leaves::task(first, half, bad);
    let (left, right) = join(left, count_leaves::task(first + half, count - half, bad))?;
    Ok(left? + right?)
}

#[test]
fn a_panic_comes_back_through_every_join_above_it() {
    let _watchdog = watchdog();
    assert_eq!(count_leaves::task(0, 5000, 9999).run(), Ok(Ok(5000)));
    for bad in [1, 2, 3, 4999] {
        assert!(panic_text(count_leaves::task(0, 5000, bad).run().unwrap()).ends_with("bad leaf"));
    }
}

#[test]
fn a_panic_has_its_message_file_and_line_and_ends_only_its_thread() {
    let _watchdog = watchdog();
    let text = panic_text(join(fib::task(5), divide::task(1, 0)));
    let place = format!("{}:{}:", file!(), DIVIDE_LINE);
    assert!(text.starts_with(&format!("thread panicked at {place}")), "{text}");
    assert!(text.ends_with(":\nattempt to divide by zero"), "{text}");
    assert_eq!(divide::task(6, 3).run(), Ok(2));
}

#[device_thread]
fn depth_by_run(n: u32) -> u32 {
    if n == 0 { 0 } else { depth_by_run::task(n - 1).run().unwrap() + 1 }
}

#[test]
fn run_nests_a_hundred_thousand_deep() {
    let _watchdog = watchdog();
    assert_eq!(depth_by_run::task(100_000).run(), Ok(100_000));
}

#[device_thread]
fn reversed(values: [u32; 300], small: u8) -> ([u32; 300], u8) {
    let mut result = values;
    for i in 0..300 {
        result[i] = values[299 - i];
    }
    (result, small + 1)
}

#[device_thread]
fn reversed_by_run(values: [u32; 300]) -> [u32; 300] {
    reversed::task(values, 0).run().unwrap().0
}

#[device_thread]
fn reversed_by_handle(values: [u32; 300]) -> [u32; 300] {
    spawn(reversed::task(values, 0)).join().unwrap().0
}

#[test]
fn large_captures_and_results_cross_whole() {
    let _watchdog = watchdog();
    let values: [u32; 300] = std::array::from_fn(|i| (i as u32).wrapping_mul(0x9e37_79b9));
    assert_eq!(reversed::task(values, 4).run(), Ok(reversed(values, 4)));
    assert_eq!(reversed::task(values, 4).width(3).run(), Ok(reversed(values, 4)));
    assert_eq!(reversed_by_run::task(values).run(), Ok(reversed(values, 0).0));
    assert_eq!(reversed_by_handle::task(values).run(), Ok(reversed(values, 0).0));
}

#[device_thread]
fn mix(words: [u64; 8]) -> u64 {
    words.iter().enumerate().fold(0, |mixed, (i, word)| mixed ^ (word >> i))
}

#[test]
fn every_bit_of_a_command_arrives_lap_after_lap() {
    let _watchdog = watchdog();
    let words = |seed: u64| {
        std::array::from_fn(|i| (seed * 8 + i as u64).wrapping_mul(0x9e37_79b9_7f4a_7c15))
    };
    let handles: Vec<_> = (0..40_000).map(|seed| spawn(mix::task(words(seed)))).collect();
    for (seed, handle) in (0..).zip(handles) {
        assert_eq!(handle.join(), Ok(mix(words(seed))));
    }
    for seed in 0..200 {
        assert_eq!(mix::task(words(seed)).run(), Ok(mix(words(seed))));
    }
}

#[test]
fn many_host_threads_spawn_at_once() {
    let _watchdog = watchdog();
    std::thread::scope(|hosts| {
        for host in 1..=8 {
            hosts.spawn(move || {
                for n in 0..200 {
                    assert_eq!(divide::task(n, host).run(), Ok(n / host));
                }
                assert_eq!(fib::task(10).run(), Ok(55));
            });
        }
    });
}

#[device_thread]
pub fn wait_for(flag: SharedSlice<u32>) -> u32 {
    while flag.load(0) == 0 {
        this_thread::yield_now();
    }
    flag.load(0)
}

#[test]
fn the_kernel_comes_back_after_it_has_left() {
    let _watchdog = watchdog();
    for pause in 0..40 {
        std::thread::sleep(std::time::Duration::from_micros(1500 + 50 * pause));
        assert_eq!(fib::task(5).run(), Ok(5));
    }
}

/// Returns at once, panics at once, or has an effect first, by its first parameter.
#[device_thread]
fn leaf(kind: u8, value: u8, marks: SharedSlice<u8>) -> (u8, [u64; 3]) {
    match kind {
        0 => (value, [1, 2, value as u64]),
        1 => (100 / value, [3; 3]),
        2 => {
            marks.store(value as usize, marks.load(value as usize) + 1);
            (value, [4; 3])
        }
        _ => {
            this_thread::yield_now();
            (value, [5; 3])
        }
    }
}

#[device_thread]
fn two_leaves(a: (u8, u8), b: (u8, u8), marks: SharedSlice<u8>) -> Result<[(u8, [u64; 3]); 2]> {
    let (a, b) = join(leaf::task(a.0, a.1, marks), leaf::task(b.0, b.1, marks))?;
    Ok([a, b])
}

#[test]
fn either_child_of_a_join_may_end_in_its_base_case() {
    let _watchdog = watchdog();
    let expected = |kind: u8, value: u8| match kind {
        0 => (value, [1, 2, value as u64]),
        1 => (100 / value, [3; 3]),
        _ => (value, [kind as u64 + 2; 3]),
    };
    for (a, b) in (0..4).flat_map(|a| (0..4).map(move |b| (a, b))) {
        let mut marks = Buffer::from_slice(&[0; 3]).unwrap();
        let results = two_leaves::task((a, 1), (b, 2), marks.shared()).run().unwrap();
        assert_eq!(results, Ok([expected(a, 1), expected(b, 2)]));
        assert_eq!(marks.to_vec().unwrap(), [0, u8::from(a == 2), u8::from(b == 2)]);

        let failed = two_leaves::task((a, 1), (1, 0), marks.shared()).run().unwrap();
        assert!(panic_text(failed).ends_with("attempt to divide by zero"));
    }
}
