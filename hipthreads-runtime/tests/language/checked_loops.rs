//! Loops whose checks the compiler hoists. Each must do the same rounds as on the host, and fail in
//! the same one.

use hipthreads::prelude::*;

const LENGTH: usize = 100;

#[derive(Clone, Copy, Debug, DeviceType)]
struct Walk {
    shape: u8,
    start: usize,
    step: usize,
    rounds: usize,
}

/// How many rounds there were, and a digest of what they read. It is written out even after a panic.
#[derive(DeviceType)]
struct Notes<'a> {
    sums: [u32; 2],
    log: &'a mut [u32; 2],
}

#[device]
impl Drop for Notes<'_> {
    fn drop(&mut self) {
        *self.log = self.sums;
    }
}

/// Every round reads a place that depends on it. A loop that writes no memory also loads ahead.
#[device]
fn walk<const WRITES: bool>(
    Walk { shape, start, step, rounds }: Walk,
    data: &[u32],
    log: &mut [u32; 2],
) {
    let mut notes = Notes { sums: [0; 2], log };
    let mut note = |value: u32| {
        notes.sums = [notes.sums[0].wrapping_add(1), notes.sums[1].wrapping_mul(31) ^ value];
        if WRITES {
            notes.log[0] = value;
        }
    };
    match shape {
        0 => {
            for round in 0..rounds {
                note(data[start.wrapping_add(round.wrapping_mul(step))]);
            }
        }
        1 => {
            for round in 0..rounds {
                note(data[start + round * step]);
            }
        }
        2 => {
            for index in (start..rounds).step_by(step.max(1)) {
                note(data[index]);
            }
        }
        3 => {
            for round in (0..rounds).rev() {
                note(data[start.wrapping_sub(round)]);
            }
        }
        // It wraps before it is widened.
        4 => {
            let mut index = start as u8;
            for _ in 0..rounds {
                note(data[index as usize]);
                index = index.wrapping_add(step as u8);
            }
        }
        5 => {
            let mut index = start as i32;
            for _ in 0..rounds {
                note(data[index as usize]);
                index -= step as i32;
            }
        }
        // It may step over its end.
        6 => {
            let mut index = start;
            while index != rounds {
                note(data[index]);
                index = index.wrapping_add(step | 1);
            }
        }
        // The division must not come before its check.
        7 => {
            for round in 0..rounds {
                note(data[round].wrapping_add(data[round + start / step]));
            }
        }
        // It goes on only while a product overflows, which it does at both ends.
        8 => {
            let mut factor = (start as i32 % 9).wrapping_neg().wrapping_sub(3);
            for round in 0..rounds {
                if !factor.overflowing_mul(1 << 30).1 {
                    break;
                }
                note(data[round]);
                factor = factor.wrapping_add(step as i32);
            }
        }
        _ => {
            let (mut low, mut high) = (start, rounds);
            while low < high {
                note(data[low] ^ data[high]);
                (low, high) = (low.wrapping_add(step), high - 1);
            }
        }
    }
}

#[device_thread]
fn walk_on_device(how: Walk, writes: bool, data: Slice<u32>, mut log: SliceMut<[u32; 2]>) {
    if writes {
        walk::<true>(how, &data, &mut log[0])
    } else {
        walk::<false>(how, &data, &mut log[0])
    }
}

#[test]
fn a_loop_does_the_same_rounds_and_fails_in_the_same_one() {
    [false, true].into_iter().for_each(compare_walks);
}

fn compare_walks(writes: bool) {
    let _watchdog = crate::watchdog::watchdog();
    let data: Vec<u32> = (0..LENGTH as u32).map(|it| it * it + 1).collect();
    let on_device = Buffer::from_slice(&data).unwrap();
    // With some of these, the first and the last of 4 or 16 rounds are in bounds, and not those between.
    let thirds = usize::MAX / 3;
    let steps = [0, 1, 2, 7, 17, 86, thirds + 1, usize::MAX / 15 + 1, 1 << 63, usize::MAX];
    let mut walks = Vec::new();
    for (shape, step) in (0..10).flat_map(|shape| steps.map(|step| (shape, step))) {
        for (start, rounds) in [(0, 100), (0, 101), (3, 21), (5, 4), (99, 37), (83, 99), (16, 200)]
        {
            walks.push(Walk { shape, start, step, rounds });
        }
    }

    let mut logs = Buffer::filled(walks.len(), [0; 2]).unwrap();
    let outcomes: Vec<_> = scope(|s| {
        let (mut rest, mut handles) = (logs.slice_mut(), Vec::new());
        for &how in &walks {
            let log;
            (log, rest) = rest.split_at_mut(1);
            handles.push(s.spawn(walk_on_device::task(how, writes, on_device.slice(), log)));
        }
        handles.into_iter().map(|handle| handle.join()).collect()
    })
    .unwrap();
    for ((how, outcome), log) in walks.into_iter().zip(outcomes).zip(logs.to_vec().unwrap()) {
        let mut expected = [0; 2];
        crate::compare(&format!("{how:?}"), || walk::<false>(how, &data, &mut expected), outcome);
        assert_eq!(log, expected, "{how:?}");
    }
}

/// Each round reads what the one before it wrote, so no load may be done early.
#[device_thread]
fn running_totals(mut values: SliceMut<u32>, rounds: usize) {
    for index in 0..rounds {
        values[index + 1] += values[index];
    }
}

#[test]
fn a_loop_sees_its_own_writes() {
    let _watchdog = crate::watchdog::watchdog();
    let mut values = Buffer::filled(LENGTH, 1).unwrap();
    let error = running_totals::task(values.slice_mut(), 2 * LENGTH).run().unwrap_err();
    assert!(error.to_string().ends_with("the len is 100 but the index is 100"), "{error}");
    assert!(values.to_vec().unwrap().into_iter().eq(1..=LENGTH as u32));
}

#[device_thread]
fn add_from(start: usize, count: usize) -> Option<usize> {
    let mut digest = 0;
    for offset in 0..16 {
        if offset == count {
            break;
        }
        digest ^= start.checked_add(offset)?;
    }
    Some(digest)
}

#[test]
fn a_loop_that_leaves_when_its_counter_overflows_a_sum_does_all_its_rounds() {
    assert_eq!(add_from::task(8, 3).run(), Ok(Some(8 ^ 9 ^ 10)));
    assert_eq!(add_from::task(usize::MAX - 1, 3).run(), Ok(None));
}

/// Each loop leaves only if its number wraps, or starts past its limit.
#[device_thread]
fn move_away(start: u32, count: u32, values: Slice<u32>) -> [u32; 4] {
    let mut digests = [0; 4];
    for offset in 0..16 {
        let sum = start.wrapping_add(offset);
        if offset == count || sum < start {
            break;
        }
        digests[0] ^= sum;
    }
    for offset in 0..16 {
        let rest = (start as i32).wrapping_sub(3 * offset);
        if offset as u32 == count || rest > (start as i32).wrapping_add(9) {
            break;
        }
        digests[1] ^= rest as u32;
    }
    let (mut place, floor) = (start as u64, (start as u64).wrapping_sub(2));
    while place >= floor && place != start as u64 + count as u64 {
        digests[2] ^= place as u32;
        place += 1;
    }
    for index in (0..values.len()).rev().take(count as usize) {
        digests[3] += values[index..].len() as u32;
    }
    digests
}

#[test]
fn a_loop_whose_number_moves_away_from_its_limit_does_all_its_rounds() {
    let values = Buffer::filled(9, 0).unwrap();
    let run = |start| move_away::task(start, 3, values.slice()).run().unwrap();
    assert_eq!(run(8), [8 ^ 9 ^ 10, 8 ^ 5 ^ 2, 8 ^ 9 ^ 10, 6]);
    let top = u32::MAX - 1;
    assert_eq!(run(top), [top ^ (top + 1), top ^ (top - 3) ^ (top - 6), top ^ (top + 1), 6]);
}
