//! LLVM's loops test their counter last, and still run in chunks.

use hipthreads::prelude::*;

#[device(rustc)]
mod rotated {
    use std::hint::black_box;

    fn mix(digest: u64, value: u64) -> u64 {
        (digest ^ value).wrapping_mul(0x100_0000_01b3).rotate_left(23)
    }

    /// Near a multiple of every length that a chunk may have.
    fn rounds(seed: u64) -> usize {
        black_box((seed % 4 * 2048 + seed / 4 % 5).saturating_sub(2) as usize)
    }

    pub fn counting(seed: u64) -> u64 {
        let values = Vec::from_iter((0..rounds(seed) as u64).map(|it| [it, seed, !it]));
        let sum = black_box(&values).iter().fold(0, |sum, it| mix(sum, it[0] ^ it[2] >> 1));
        (-5..rounds(seed) as i32 - 5).fold(sum, |sum, it| mix(sum, it as u64))
    }

    /// These start at their bound, or past it, or step over it.
    pub fn wrapping(seed: u64) -> u64 {
        let (mut digest, bound) = (seed, black_box(seed as u16));
        let mut at = black_box(bound.wrapping_sub(rounds(seed) as u16));
        loop {
            (digest, at) = (mix(digest, at.into()), at.wrapping_add(1));
            if at == bound {
                break;
            }
        }
        let (mut at, bound) = black_box((u16::MAX - (seed % 7) as u16, rounds(seed) as u16 * 3));
        loop {
            (digest, at) = (mix(digest, at.into()), at.wrapping_add(3));
            if at >= bound {
                return mix(digest, at.into());
            }
        }
    }
}

agree!(rotated: counting wrapping);
