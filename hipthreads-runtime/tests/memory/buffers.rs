//! Copies between the host and a buffer.

use std::fmt::Debug;

use hipthreads::prelude::*;
use hipthreads::{ErrorKind, PinnedBuffer};

use crate::{Reading, reading, sum};

#[track_caller]
fn round_trip<T: Capture + Copy + PartialEq + Debug>(lengths: &[usize], f: impl Fn(usize) -> T) {
    for &len in lengths {
        let values: Vec<T> = (0..len).map(&f).collect();
        assert!(Buffer::from_slice(&values).unwrap().into_vec().unwrap() == values, "{len}");

        let mut buffer = Buffer::from_fn(len, &f).unwrap();
        assert_eq!((buffer.len(), buffer.is_empty()), (len, len == 0));
        assert!(buffer.to_vec().unwrap() == values, "{len}");

        buffer.fill(f(1)).unwrap();
        let mut copy = values.clone();
        buffer.copy_to_slice(&mut copy).unwrap();
        assert!(copy == vec![f(1); len], "{len}");

        let part = len / 7..len - len / 9;
        buffer.copy_from_slice_at(part.start, &values[part.clone()]).unwrap();
        copy[part.clone()].copy_from_slice(&values[part.clone()]);
        assert!(buffer.to_vec().unwrap() == copy, "{len}");

        let mut pinned = PinnedBuffer::from_slice(&values).unwrap();
        buffer.copy_from_slice(&pinned).unwrap();
        assert!(buffer.to_vec().unwrap() == values, "{len}");

        buffer.copy_to_slice_at(part.start, &mut pinned[..part.len()]).unwrap();
        assert!(pinned[..part.len()] == values[part.clone()], "{len}");
        assert!(pinned[part.len()..] == values[part.len()..], "{len}");
    }
}

#[test]
fn values_of_every_shape_come_back_unchanged() {
    let _watchdog = crate::watchdog();
    let lengths = [0, 1, 2, 257];
    round_trip(&lengths, |i| i as u8);
    round_trip(&lengths, |i| u128::MAX - i as u128);
    round_trip(&lengths, |i| (i as u8, i as f64, i as u16));
    round_trip(&lengths, |i| char::from_u32(i as u32 * 300));
    round_trip(&lengths, |i| [reading(i), reading(i + 1)]);
    round_trip(&lengths, |_| ());
    round_trip(&lengths, |_| [0u64; 0]);
    round_trip(&lengths, |_| None::<std::convert::Infallible>);
}

#[test]
fn copies_of_several_pieces_join_up() {
    let _watchdog = crate::watchdog();
    round_trip(&[4099], |i| [i as u64; 256]);
    round_trip(&[2051], |i| (i % 5 != 0).then_some([i as u128; 128]));
}

#[test]
fn a_copy_of_another_length_is_an_error() {
    let _watchdog = crate::watchdog();
    let mut buffer = Buffer::filled(3, 7).unwrap();
    let error = buffer.copy_from_slice(&[1, 2]).unwrap_err();
    assert_eq!(error.to_string(), "the buffer has 3 elements, but the slice has 2");
    assert_eq!(buffer.copy_to_slice(&mut [0; 4]).unwrap_err().kind(), ErrorKind::InvalidArgument);
    assert_eq!(buffer.to_vec().unwrap(), [7; 3]);
}

#[test]
fn a_copy_past_the_end_is_an_error() {
    let _watchdog = crate::watchdog();
    let mut buffer = Buffer::filled(3, 7).unwrap();
    let error = buffer.copy_from_slice_at(2, &[1, 2]).unwrap_err();
    assert_eq!(error.to_string(), "the buffer has 3 elements, so not 2 from index 2 on");
    for (start, count) in [(0, 4), (3, 1), (4, 0), (usize::MAX, 2)] {
        let error = buffer.copy_to_slice_at(start, &mut vec![0; count]).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::InvalidArgument);
    }
    assert_eq!(buffer.copy_from_slice_at(3, &[]), Ok(()));
    assert_eq!(buffer.to_vec().unwrap(), [7; 3]);
}

#[test]
fn pinned_memory_is_aligned_and_used_again() {
    #[derive(Clone, Copy)]
    #[repr(align(16384))]
    struct Pages(u8);

    let _watchdog = crate::watchdog();
    let pages = PinnedBuffer::filled(3, Pages(9)).unwrap();
    assert!(pages.as_ptr().is_aligned() && pages.iter().all(|it| it.0 == 9));
    // No other test pins a block of these sizes.
    let first = PinnedBuffer::filled(1500, [1u8; 1000]).unwrap().as_ptr();
    let second = PinnedBuffer::filled(1100, [2u8; 1000]).unwrap();
    assert_eq!((second.as_ptr(), second.len(), second[1099]), (first, 1100, [2; 1000]));
}

#[test]
fn a_buffer_too_large_is_an_error_and_the_runtime_goes_on() {
    let _watchdog = crate::watchdog();
    for len in [1 << 44, usize::MAX / 8, usize::MAX] {
        let error = Buffer::<u64>::from_fn(len, |_| unreachable!()).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::OutOfMemory, "{error}");
        let error = PinnedBuffer::<u64>::from_fn(len, |_| unreachable!()).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::OutOfMemory, "{error}");
    }
    assert_eq!(sum::task(Buffer::filled(4, 5).unwrap().slice()).run(), Ok(20));
}

#[device_thread]
fn level(readings: Slice<Reading>) -> u32 {
    match readings[this_thread::index()] {
        Reading::Value { valid: true, level } => level,
        Reading::Value { .. } => 1,
        Reading::Missing => 0,
    }
}

#[test]
fn the_device_reads_converted_values_also_after_a_split() {
    let _watchdog = crate::watchdog();
    let readings = Buffer::from_fn(8, reading).unwrap();
    let mut levels = Buffer::filled(5, 99).unwrap();
    level::task(readings.slice().split_at(3).1).collect_into(levels.slice_mut()).run().unwrap();
    assert_eq!(levels.to_vec().unwrap(), [0, 4, 1, 0, 7]);
}

#[device_thread]
fn yield_until_stopped() {
    while !this_thread::stop_requested() {
        this_thread::yield_now();
    }
}

#[test]
fn a_resident_kernel_never_reads_stale_data_nor_blocks_the_host() {
    let _watchdog = crate::watchdog();
    let running = spawn(yield_until_stopped::task());
    let mut rewritten = Buffer::filled(64, 0).unwrap();
    for round in 1..=50 {
        rewritten.copy_from_slice(&[round; 64]).unwrap();
        assert_eq!(sum::task(rewritten.slice()).run(), Ok(64 * round));
        // This one reuses the memory that the last round dropped.
        let fresh = Buffer::filled(64, round + 1).unwrap();
        assert_eq!(sum::task(fresh.slice()).run(), Ok(64 * (round + 1)));
    }
    drop(Buffer::filled(40 << 20, 0u8).unwrap());
    rewritten.copy_from_slice(&PinnedBuffer::filled(40_000, 1).unwrap()[..64]).unwrap();
    assert_eq!(sum::task(rewritten.slice()).run(), Ok(64));
    assert!(!running.is_finished());
    running.request_stop();
    running.join().unwrap();
}

#[test]
fn a_leaked_buffer_keeps_its_memory() {
    let _watchdog = crate::watchdog();
    let leaked = Buffer::from_slice(&[1, 2, 3]).unwrap().leak().into_slice();
    let _later = Buffer::from_slice(&[9u64; 3]).unwrap();
    assert_eq!(spawn(sum::task(leaked)).join(), Ok(6));
}

#[test]
fn many_host_threads_use_buffers_at_once() {
    let _watchdog = crate::watchdog();
    let shared = Buffer::from_fn(100, |i| i as u64).unwrap();
    std::thread::scope(|scope| {
        for thread in 0..4 {
            let shared = &shared;
            scope.spawn(move || {
                for len in (1..2000).step_by(97) {
                    let own = Buffer::filled(len, thread).unwrap();
                    assert_eq!(shared.to_vec().unwrap()[99], 99);
                    assert_eq!(sum::task(own.slice()).run(), Ok(len as u64 * thread));
                }
            });
        }
    });
}
