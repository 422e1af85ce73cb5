//! Random numbers, from bytes that the host has taken from its system.

use std::ffi::c_void;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use crate::device::{self, Entropy};

static DRAWN: AtomicU64 = AtomicU64::new(0);

fn entropy() -> &'static Entropy {
    // SAFETY: it is in the module's data, and never changes.
    unsafe { &*device::entropy() }
}

/// Each thread calls it once, and then counts up the first key.
#[unsafe(export_name = "device::hashmap_random_keys")]
fn hash_keys() -> (u64, u64) {
    let [first, second] = entropy().hash_keys;
    (first, second.wrapping_add(DRAWN.fetch_add(1, Relaxed)))
}

/// A block of ChaCha20.
fn block(counter: u64) -> [u32; 16] {
    let mut start = [0; 16];
    start[..4].copy_from_slice(&[0x6170_7865, 0x3320_646e, 0x7962_2d32, 0x6b20_6574]);
    start[4..12].copy_from_slice(&entropy().key);
    (start[12], start[13]) = (counter as u32, (counter >> 32) as u32);
    let mut words = start;
    for quarter in 0..80 {
        let (column, slant) = (quarter % 4, quarter / 4 % 2);
        let [a, b, c, d] = [0, 1, 2, 3].map(|row| 4 * row + (column + row * slant) % 4);
        for (sum, term, mixed, turn) in [(a, b, d, 16), (c, d, b, 12), (a, b, d, 8), (c, d, b, 7)] {
            words[sum] = words[sum].wrapping_add(words[term]);
            words[mixed] = (words[mixed] ^ words[sum]).rotate_left(turn);
        }
    }
    std::array::from_fn(|at| words[at].wrapping_add(start[at]))
}

#[unsafe(export_name = "device:getrandom")]
unsafe extern "C" fn fill(start: *mut u8, count: usize, _flags: u32) -> isize {
    for done in (0..count).step_by(64) {
        let words = block(DRAWN.fetch_add(1, Relaxed));
        // SAFETY: the caller vouches for the range.
        unsafe { start.add(done).copy_from(words.as_ptr().cast(), (count - done).min(64)) };
    }
    count as isize
}

/// Crates look for `getrandom` so. Any other function is missing, as it may be from an older system.
#[unsafe(export_name = "device:dlsym")]
unsafe extern "C" fn look_up(_library: *mut c_void, name: *const u8) -> *const c_void {
    // SAFETY: the name ends with a zero.
    let name = unsafe { std::slice::from_raw_parts(name, crate::bytes::length(name)) };
    if name == b"getrandom" { fill as *const c_void } else { std::ptr::null() }
}
