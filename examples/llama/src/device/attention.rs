//! The keys and values of earlier positions, and what a query makes of them.

use hipthreads::fiber;
use hipthreads::prelude::*;

use super::matrix::{Eights, part};

/// Each fiber takes a position. So that their loads merge, the cache has the same eight numbers of
/// this many positions in a row, then their next eight, and so on.
pub const BLOCK: u32 = 32;

/// A loop with a small constant bound need not look at the clock.
pub const LARGEST_HEAD: u32 = 128;

/// Where a layer's keys and values lie, counted in eights. A block has those of all heads, the keys first.
#[derive(Clone, Copy, DeviceType)]
pub struct Cache {
    pub start: u32,
    /// How many eights of keys and values a position has.
    pub eights: u32,
}

#[device]
impl Cache {
    pub fn place(self, position: u32, eight: u32) -> usize {
        (self.start + (position / BLOCK * self.eights + eight) * BLOCK + position % BLOCK) as usize
    }

    /// Asks for one block, if it is in use.
    pub fn prefetch(self, numbers: Eights, position: u32, block: u32) {
        if block <= position / BLOCK {
            part(numbers, self.place(block * BLOCK, 0), (self.eights * BLOCK) as usize).prefetch();
        }
    }

    /// One eight of a query's mix of the values up to `position`. Its head's keys start at the eight
    /// `keys`. Each fiber keeps a softmax of its own positions, relative to the top score among them.
    pub fn attend(
        self,
        numbers: Eights,
        query: Eights,
        position: u32,
        keys: u32,
        eight: u32,
    ) -> [f32; 8] {
        let scale = 1.0 / ((8 * query.len() as u32) as f32).sqrt();
        let (mut top, mut total, mut mix) = (f32::MIN, 0.0f32, [0.0f32; 8]);
        let mut start = 0;
        while start <= position {
            // A fiber past the end keeps in step, and its position gets no weight.
            let wanted = start + this_thread::fiber_id();
            let earlier = wanted.min(position);
            let values = numbers.load_piece(self.place(earlier, self.eights / 2 + keys + eight));
            let score = scale * dot(query, numbers.split_at(self.place(earlier, keys)).1);
            let new_top = top.max(score);
            let kept = (top - new_top).exp();
            let weight = if wanted == earlier { (score - new_top).exp() } else { 0.0 };
            (top, total) = (new_top, total.mul_add(kept, weight));
            for index in 0..8 {
                mix[index] = mix[index].mul_add(kept, weight * values[index]);
            }
            start += this_thread::width();
        }
        let kept = (top - fiber::max(top)).exp();
        let [a, b, c, d, e, f, g, h] = mix;
        let [total, mix @ ..] = fiber::sums([total, a, b, c, d, e, f, g, h].map(|it| it * kept));
        let share = 1.0 / total;
        mix.map(|number| number * share)
    }
}

/// A batch's keys all load at once. Past the head's end they are repeated, and not counted.
#[device]
fn dot(query: Eights, keys: Eights) -> f32 {
    const BATCH: u32 = 8;
    let length = query.len() as u32;
    let mut sum = 0.0;
    for batch in 0..LARGEST_HEAD / 8 / BATCH {
        let start = batch * BATCH;
        if start >= length {
            break;
        }
        let mut eights = [[0.0; 8]; BATCH as usize];
        for each in 0..BATCH {
            eights[each as usize] =
                keys.load_piece(((start + each).min(length - 1) * BLOCK) as usize);
        }
        for half in 0..2 {
            let mut factors = [[0.0f32; 8]; 4];
            for each in 0..4 {
                factors[each as usize] =
                    query.load_piece((start + 4 * half + each).min(length - 1) as usize);
            }
            for each in 0..4 {
                let (place, mut product) = (4 * half + each, 0.0);
                for index in 0..8 {
                    product = factors[each as usize][index]
                        .mul_add(eights[place as usize][index], product);
                }
                sum += if start + place < length { product } else { 0.0 };
            }
        }
    }
    sum
}
