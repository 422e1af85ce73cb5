//! Standard output and standard error, which go to the host's.

use std::io::Write;

use crate::device;
use crate::locals::fail;

const BAD_FILE: i32 = 9;
const NOT_TEXT: i32 = 84;
/// Within what one message holds.
const MOST_BYTES: usize = 32 << 10;

#[unsafe(export_name = "device:write")]
#[inline(never)]
unsafe extern "C-unwind" fn write(file: i32, start: *const u8, count: usize) -> isize {
    if file != 1 && file != 2 {
        return fail(BAD_FILE);
    }
    // SAFETY: the caller vouches for the range.
    let bytes = unsafe { std::slice::from_raw_parts(start, count.min(MOST_BYTES)) };
    let whole = str::from_utf8(bytes).map_or_else(|error| error.valid_up_to(), str::len);
    if whole == 0 && count > 0 {
        return fail(NOT_TEXT);
    }
    device::await_output();
    // SAFETY: those bytes are a string.
    unsafe { device::send_text(file == 2, start, whole) };
    whole as isize
}

#[unsafe(export_name = "device:writev")]
unsafe extern "C-unwind" fn write_parts(file: i32, parts: *const [usize; 2], count: i32) -> isize {
    // SAFETY: the caller vouches for each address and length. A short write is allowed.
    unsafe {
        let mut parts = std::slice::from_raw_parts(parts, count as usize).iter();
        let first = parts.find(|[_, length]| *length > 0);
        first.map_or(0, |&[start, length]| write(file, start as *const u8, length))
    }
}

/// Ends each call into a module that prints, as no `main` will end there.
#[unsafe(export_name = "hook:flush")]
extern "C-unwind" fn flush() {
    std::mem::forget(std::io::stdout().flush());
}
