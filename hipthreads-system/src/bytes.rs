//! Copying, filling and comparing memory. Loops have volatile accesses, or LLVM would turn them back into these calls.
//!
//! A wave's accesses seldom merge, so each costs about as much whatever its width.

/// Takes steps over so many bytes. Most are of eight, where `$to` is a multiple of that.
macro_rules! in_steps {
    ($to:expr, $count:expr, |$at:ident: $unit:ident| $step:expr, $words:expr) => {{
        let mut $at = 0;
        if $count >= 8 {
            in_steps!(@each $to.addr().wrapping_neg(), $at, $unit, $step, u8 u16 u32);
            $words;
        }
        in_steps!(@each $count - $at, $at, $unit, $step, u32 u16 u8);
        let _ = $at;
    }};
    (@each $bytes:expr, $at:ident, $unit:ident, $step:expr, $($ty:ty)*) => {
        let bytes = $bytes;
        $(if bytes & size_of::<$ty>() != 0 {
            type $unit = $ty;
            $step;
            $at += size_of::<$unit>();
        })*
    };
}

#[unsafe(export_name = "device:memcpy")]
unsafe extern "C" fn copy(to: *mut u8, from: *const u8, count: usize) -> *mut u8 {
    // SAFETY: the caller vouches for the ranges, each step is within them, and a word's target is aligned.
    unsafe {
        in_steps!(
            to,
            count,
            |at: Unit| to
                .add(at)
                .cast::<Unit>()
                .write_unaligned(from.add(at).cast::<Unit>().read_unaligned()),
            while count - at >= 8 {
                let word = from.add(at).cast::<u64>();
                let word =
                    if word.is_aligned() { word.read_volatile() } else { word.read_unaligned() };
                to.add(at).cast::<u64>().write_volatile(word);
                at += 8;
            }
        );
    }
    to
}

#[unsafe(export_name = "device:memmove")]
unsafe extern "C" fn shift(to: *mut u8, from: *const u8, count: usize) -> *mut u8 {
    if to.addr().wrapping_sub(from.addr()) >= count {
        // SAFETY: a forward copy reads each byte before it overwrites it.
        return unsafe { copy(to, from, count) };
    }
    let mut left = count;
    macro_rules! in_units {
        ($($unit:ty)*) => {$(
            if ((to.addr() + count) | (from.addr() + count)) % size_of::<$unit>() == 0 {
                while let Some(at) = left.checked_sub(size_of::<$unit>()) {
                    // SAFETY: the caller vouches for the ranges, and the unit is aligned and within them.
                    unsafe { to.add(at).cast::<$unit>().write_volatile(from.add(at).cast::<$unit>().read_volatile()) };
                    left = at;
                }
            }
        )*};
    }
    in_units!(u64 u32 u8);
    to
}

#[unsafe(export_name = "device:memset")]
unsafe extern "C" fn fill(to: *mut u8, byte: i32, count: usize) -> *mut u8 {
    let word = u64::from_ne_bytes([byte as u8; 8]);
    // SAFETY: as in `copy`.
    unsafe {
        in_steps!(
            to,
            count,
            |at: Unit| to.add(at).cast::<Unit>().write_unaligned(word as Unit),
            while count - at >= 8 {
                to.add(at).cast::<u64>().write_volatile(word);
                at += 8;
            }
        );
    }
    to
}

#[unsafe(export_name = "device:memcmp")]
unsafe extern "C" fn compare(left: *const u8, right: *const u8, count: usize) -> i32 {
    for at in 0..count {
        // SAFETY: the caller vouches for the ranges.
        let (left, right) =
            unsafe { (left.add(at).read_volatile(), right.add(at).read_volatile()) };
        if left != right {
            return i32::from(left) - i32::from(right);
        }
    }
    0
}

#[unsafe(export_name = "device:bcmp")]
unsafe extern "C" fn differ(left: *const u8, right: *const u8, count: usize) -> i32 {
    // SAFETY: the same contract.
    unsafe { compare(left, right, count) }
}

#[unsafe(export_name = "device:memchr")]
unsafe extern "C" fn find(start: *const u8, byte: i32, count: usize) -> *const u8 {
    // SAFETY: the caller vouches for the bytes up to the first match.
    let found = (0..count).find(|&at| unsafe { start.add(at).read_volatile() } == byte as u8);
    found.map_or(std::ptr::null(), |at| start.wrapping_add(at))
}

#[unsafe(export_name = "device:memrchr")]
unsafe extern "C" fn find_last(start: *const u8, byte: i32, count: usize) -> *const u8 {
    // SAFETY: the caller vouches for the range.
    let found = (0..count).rfind(|&at| unsafe { start.add(at).read_volatile() } == byte as u8);
    found.map_or(std::ptr::null(), |at| start.wrapping_add(at))
}

#[unsafe(export_name = "device:strlen")]
pub(crate) unsafe extern "C" fn length(text: *const u8) -> usize {
    // SAFETY: the text ends with a zero.
    unsafe { find(text, 0, usize::MAX) }.addr() - text.addr()
}
