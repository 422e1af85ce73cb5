//! Choosing a token, in the same step that works out the logits.
//!
//! If each logit over the temperature gets noise of Gumbel's distribution, then the highest is a token
//! drawn by the softmax. So each thread only keeps its best, and no sum over the vocabulary is needed.

use hipthreads::prelude::*;

/// How tokens are chosen.
#[derive(Clone, Copy, Debug, Default, DeviceType)]
pub struct Sampling {
    /// With 0, the likeliest token is always taken.
    pub temperature: f32,
    /// The same seed gives the same answer.
    pub seed: u64,
}

impl Sampling {
    /// Fails if the temperature makes no sense.
    pub fn check(self) -> anyhow::Result<()> {
        let is_right = (0.0..=1e6).contains(&self.temperature);
        anyhow::ensure!(is_right, "the temperature must be from 0 to 1,000,000");
        Ok(())
    }
}

/// SplitMix64's mixing: neighbouring numbers give unrelated ones.
#[device]
pub fn scramble(number: u64) -> u64 {
    let mut bits = number.wrapping_add(0x9e37_79b9_7f4a_7c15);
    bits = (bits ^ bits >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    bits = (bits ^ bits >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    bits ^ bits >> 31
}

#[device]
impl Sampling {
    /// A number that is highest for the token that wins. Of equals, the first does.
    pub(crate) fn bid(self, position: u32, token: u32, mut logit: f32) -> u64 {
        if self.temperature > 0.0 {
            let noise = scramble(scramble(self.seed) ^ (position as u64) << 32 ^ token as u64);
            let fraction = ((noise >> 41) as f32 + 0.5) / (1 << 23) as f32;
            logit -= self.temperature * (-fraction.ln()).ln();
        }
        let bits = logit.to_bits();
        let rank = if logit.is_sign_negative() { !bits } else { bits | 1 << 31 };
        (rank as u64) << 32 | !token as u64
    }
}

#[device]
pub fn token_of(bid: u64) -> u32 {
    !(bid as u32)
}
