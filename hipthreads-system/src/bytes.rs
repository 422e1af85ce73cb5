//! Copying, filling and comparing memory. Accesses are volatile, or LLVM would turn the loops back into these calls.

/// Runs a loop over the widest unit that the addresses allow, and then over the bytes that are left.
macro_rules! in_units {
    ($addresses:expr, $count:expr, |$at:ident: $unit:ident| $step:expr) => {{
        let (addresses, count, mut $at) = ($addresses, $count, 0);
        in_units!(@each addresses, count, $at, $unit, $step, u64 u32 u8);
    }};
    (@each $addresses:ident, $count:ident, $at:ident, $unit:ident, $step:expr, $($ty:ty)*) => {$({
        type $unit = $ty;
        if $addresses & (size_of::<$unit>() - 1) == 0 {
            while $count - $at >= size_of::<$unit>() {
                $step;
                $at += size_of::<$unit>();
            }
        }
    })*};
}

#[unsafe(export_name = "device:memcpy")]
unsafe extern "C" fn copy(to: *mut u8, from: *const u8, count: usize) -> *mut u8 {
    in_units!(to.addr() | from.addr(), count, |at: Unit| {
        // SAFETY: the caller vouches for the ranges, and the unit is aligned and within them.
        unsafe {
            to.add(at).cast::<Unit>().write_volatile(from.add(at).cast::<Unit>().read_volatile())
        }
    });
    to
}

#[unsafe(export_name = "device:memmove")]
unsafe extern "C" fn shift(to: *mut u8, from: *const u8, count: usize) -> *mut u8 {
    if to.addr().wrapping_sub(from.addr()) >= count {
        // SAFETY: a forward copy reads each byte before it overwrites it.
        return unsafe { copy(to, from, count) };
    }
    in_units!((to.addr() + count) | (from.addr() + count), count, |done: Unit| {
        let at = count - done - size_of::<Unit>();
        // SAFETY: as in `copy`.
        unsafe {
            to.add(at).cast::<Unit>().write_volatile(from.add(at).cast::<Unit>().read_volatile())
        }
    });
    to
}

#[unsafe(export_name = "device:memset")]
unsafe extern "C" fn fill(to: *mut u8, byte: i32, count: usize) -> *mut u8 {
    in_units!(to.addr(), count, |at: Unit| {
        // SAFETY: as in `copy`.
        unsafe {
            to.add(at)
                .cast::<Unit>()
                .write_volatile(Unit::from_ne_bytes([byte as u8; size_of::<Unit>()]))
        }
    });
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
