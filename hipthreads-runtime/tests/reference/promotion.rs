//! A borrowed constant expression outlives its function.

use std::ops::RangeInclusive;

use crate::events::*;

const TABLE: [u8; 3] = [1, 2, 3];

/// Each result comes from a frame that the next one reuses.
macro_rules! promoted {
    ($($name:ident -> $ty:ty $body:block)*) => {$(
        #[device]
        fn $name(depth: u8) -> &'static $ty {
            if depth > 0 {
                return $name(depth - 1);
            }
            this_thread::yield_now();
            $body
        }
    )*};
}

promoted! {
    indexed -> u8 { &(TABLE[1] + [4; 2][1]) }
    inclusive -> RangeInclusive<u8> { &(7..=8) }
    sized -> (usize, u8) { &(size_of::<u64>() + align_of::<u8>(), u8::max_value() - 245) }
    bound -> u8 { match (11, 12) { (_, ref second) => second } }
}

cases! {
    fn a_promoted_constant_is_static(e, n < 3) {
        let all = (indexed(n), inclusive(n), sized(n), bound(n));
        (bound(n + 1), sized(n + 1), inclusive(n + 1), indexed(n + 1));
        e.note(*all.0);
        e.note(*all.1.start() + *all.1.end());
        e.note(all.2.0 as u8 + all.2.1);
        e.note(*all.3);
    }
}
