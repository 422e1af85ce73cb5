//! LLVM's loops test their counter last, and still run in chunks. They may be lent locals that move when they pause.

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

    #[inline(never)]
    fn stir(part: &mut [u32], other: &[u32], rounds: u64, yields: bool) {
        for round in 0..rounds {
            for (own, other) in part.iter_mut().zip(other) {
                *own = own.rotate_left(5) ^ other.wrapping_add(round as u32);
                if yields {
                    std::thread::yield_now();
                }
            }
        }
    }

    #[inline(never)]
    fn stir_halves(whole: &mut [u32], rounds: u64, yields: bool) {
        let (low, high) = whole.split_at_mut(whole.len() / 2);
        stir(low, high, rounds, yields);
        stir(high, low, rounds, yields);
    }

    pub fn lending(seed: u64) -> u64 {
        let mut own: [u32; 24] = std::array::from_fn(|at| (seed >> at) as u32);
        let rounds = if seed % 8 == 5 { 100_000 } else { 2 };
        stir_halves(&mut own[seed as usize % 7..], rounds, rounds == 2);
        own.iter().fold(0, |all, &it| mix(all, it.into()))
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

agree!(rotated: counting lending wrapping);
