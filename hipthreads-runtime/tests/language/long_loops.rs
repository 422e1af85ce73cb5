//! A long loop runs in chunks and may pause between them. It still does the same rounds.

use hipthreads::prelude::*;

#[device]
fn mix(hash: u64, value: u64) -> u64 {
    (hash ^ value).wrapping_mul(0x9e37_79b9_7f4a_7c15).rotate_left(23)
}

#[device]
fn mix_down(hash: u64, depth: usize) -> u64 {
    if depth == 0 {
        hash
    } else {
        mix(mix_down(mix(hash, 1), depth / 2), mix_down(hash, depth / 3))
    }
}

const SHAPES: usize = 16;

#[device]
fn run_shape(shape: usize, rounds: usize, data: &[u32]) -> u64 {
    let mut hash = 1;
    let mut note = |value: u64| hash = mix(hash, value);
    match shape {
        0 => (0..rounds).for_each(|round| note(round as u64)),
        1 => (-7..rounds as i32 - 7).for_each(|round| note(round as u64)),
        2 => (u32::MAX - rounds as u32..u32::MAX).for_each(|round| note(round.into())),
        3 => (u64::MAX - rounds as u64..=u64::MAX).for_each(note),
        4 => (0..rounds as u64).rev().step_by(3).for_each(note),
        5 => data[..rounds].iter().for_each(|&value| note(value.into())),
        6 => (0..rounds).for_each(|round| note(data[2 * round].into())),
        7 => {
            // It wraps on its way to the bound.
            let (mut at, end) = (60_000u16, 60_000u16.wrapping_add(3 * rounds as u16));
            while at != end {
                note(at.into());
                at = at.wrapping_add(3);
            }
        }
        8 => {
            let mut at = 0;
            while data[at] as usize != rounds && at < data.len() - 1 {
                note(at as u64);
                at += 1;
            }
            note(at as u64);
        }
        9 => {
            let mut at = 0;
            while at < 2 * rounds && data[at / 2] as usize + 1 < rounds {
                at += 5;
            }
            note(at as u64);
        }
        10 => {
            'rows: for row in 0..rounds {
                for column in 0..row % 7 {
                    if column == 5 {
                        continue 'rows;
                    }
                    note((row * column) as u64);
                }
                note(0);
            }
        }
        11 => {
            let mut counts = [0u32; 100];
            (0..rounds).for_each(|round| counts[data[round] as usize * 7 % 100] += 1);
            counts.iter().for_each(|&count| note(count.into()));
        }
        12 => {
            let mut values = [1u64; 8];
            for value in values.iter_mut().take(rounds) {
                (0..rounds as u64).for_each(|round| *value = mix(*value, round));
            }
            values.into_iter().for_each(note);
        }
        13 => {
            // It steps over its bound, and ends only on a later lap.
            let (mut at, end) = (u16::MAX - 2 - rounds as u16, u16::MAX - 1);
            while at < end {
                note(at.into());
                at = at.wrapping_add(3);
            }
            note(at.into());
        }
        14 => {
            let mut at = -1000;
            while at < rounds as i32 * 3 - 1001 {
                note(at as u64);
                at += 7;
            }
            note(at as u64);
        }
        _ => note(mix_down(1, rounds)),
    }
    hash
}

#[device_thread]
fn run_shapes(rounds: usize, data: Slice<u32>) -> u64 {
    run_shape(this_thread::index(), rounds, &data)
}

fn compare_shapes() {
    let data: Vec<u32> = (0..2 * 8193).collect();
    let (on_device, mut hashes) =
        (Buffer::from_slice(&data).unwrap(), Buffer::filled(SHAPES, 0).unwrap());
    // A chunk is a power of two.
    for rounds in (7..14).flat_map(|bits| (1 << bits) - 1..=(1 << bits) + 1).chain([0, 1, 5000]) {
        run_shapes::task(rounds, on_device.slice()).collect_into(hashes.slice_mut()).run().unwrap();
        let expected: Vec<u64> = (0..SHAPES).map(|shape| run_shape(shape, rounds, &data)).collect();
        assert_eq!(hashes.to_vec().unwrap(), expected, "{rounds} rounds");
    }
    let error = run_shapes::task(9000, on_device.slice()).collect_into(hashes.slice_mut()).run();
    assert!(error.unwrap_err().to_string().ends_with("the len is 16386 but the index is 16386"));
}

#[test]
fn every_shape_of_loop_gives_the_hosts_result() {
    let _watchdog = crate::watchdog::watchdog();
    compare_shapes();
}

#[test]
fn so_it_does_if_it_pauses_at_random() {
    let variables = [("HIPTHREADS_RANDOM_TURNS", "1"), ("HIPTHREADS_PRECOMPILE", "0")];
    crate::alone::alone(&variables, compare_shapes);
}
