//! A matrix times a vector. A wide thread takes two rows at a time, and its fibers share the columns.
#![expect(clippy::needless_range_loop, reason = "a loop over a few indices is unrolled")]

use hipthreads::Aligned;
use hipthreads::prelude::*;

/// Eight `bf16`s, which a GPU reads with one instruction.
pub type Piece = Aligned<[u32; 4]>;

/// A vector that the threads of a grid both read and write, eight numbers at a time.
pub type Eights<'a> = SharedSlice<'a, Aligned<[f32; 8]>>;

/// One of two `bf16`s.
#[device]
pub fn half_of(two: u32, index: usize) -> f32 {
    f32::from_bits(if index == 0 { two << 16 } else { two & 0xffff_0000 })
}

#[device]
pub fn widen(piece: &Piece, index: usize) -> f32 {
    half_of(piece.0[index / 2], index % 2)
}

/// A row's last batch may go this many pieces past its end. So many zeros follow each vector, and cancel
/// whatever follows the row. That spares a test for each load.
pub const OVERRUN: u32 = 4 * 64;

#[device]
pub fn part<T: DeviceType>(
    view: SharedSlice<'_, T>,
    start: usize,
    length: usize,
) -> SharedSlice<'_, T> {
    view.split_at(start).1.split_at(length).0
}

/// This fiber's part of two rows' products with `input`, and of the sum of the squares of `state` if that is
/// wanted. It asks for `BATCH` pieces of each before it uses any, which is as many as its registers hold.
#[device]
pub fn products<const BATCH: usize, const SQUARES: bool>(
    rows: &[Piece],
    length: u32,
    input: Eights,
    state: Eights,
) -> [f32; 3] {
    let (fiber, width) = (this_thread::fiber_id() as usize, this_thread::width() as usize);
    let (span, reach) = (length as usize + OVERRUN as usize, (BATCH - 1) * width + 1);
    // With equal lengths, one bounds check serves them all.
    let (first, second) = (&rows[..span], &rows[length as usize..][..span]);
    let (input, state) = (part(input, 0, span), part(state, 0, span));
    let mut sums = [0.0; 3];
    let mut start = 0;
    while start < length {
        let index = start as usize + fiber;
        let (input, state) = (part(input, index, reach), part(state, index, reach));
        let (first, second) = (&first[index..][..reach], &second[index..][..reach]);
        let mut weights = [[Aligned([0; 4]); 2]; BATCH];
        let mut numbers = [[[0.0; 8]; 2]; BATCH];
        for each in 0..BATCH {
            weights[each] = [first[each * width], second[each * width]];
            numbers[each][0] = input.load_piece(each * width);
            if SQUARES {
                numbers[each][1] = state.load_piece(each * width);
            }
        }
        // Column by column, or the compiler would put off the later loads.
        for column in 0..8 {
            for each in 0..BATCH {
                let (input, state) = (numbers[each][0][column], numbers[each][1][column]);
                sums[0] = widen(&weights[each][0], column).mul_add(input, sums[0]);
                sums[1] = widen(&weights[each][1], column).mul_add(input, sums[1]);
                if SQUARES {
                    sums[2] = state.mul_add(state, sums[2]);
                }
            }
        }
        start += (BATCH * width) as u32;
    }
    sums
}
