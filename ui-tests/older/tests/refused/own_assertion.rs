//! Each of these uses its operands as `std`'s does, but means something else.

use hipthreads::prelude::*;

mod opposite {
    macro_rules! opposite {
        ($($any:tt)*) => { std::assert_ne!($($any)*) };
    }
    pub(crate) use opposite as assert_eq;
}

#[device]
fn around_the_standard_one() {
    opposite::assert_eq!(1, 1);
}

#[device]
fn renamed() {
    use pretty_assertions::assert_ne as assert_eq;
    assert_eq!(1, 1);
}

macro_rules! assert_ne {
    ($left:expr, $right:expr $(, $($message:tt)*)?) => {
        let _ = $left == $right;
    };
}

#[device]
fn without_a_message() {
    assert_ne!(1, 1);
}

fn main() {}
