//! The values of `DeviceType::__PLAIN_TEXT`, which say how the device can do a type's `{}`.

/// Only the host can.
pub const NONE: u32 = 0;
/// It is a `str`.
pub const STR: u32 = 1;
/// It is a `bool`.
pub const BOOL: u32 = 2;
/// It is a `char`.
pub const CHAR: u32 = 3;
/// It is such an integer, whose size is added.
pub const UNSIGNED: u32 = 32;
/// The same.
pub const SIGNED: u32 = 64;
/// Added for each pointer that leads to the value.
pub const POINTER: u32 = 128;

/// That of a type which starts with a pointer, and shows what that points to.
pub const fn behind_pointer(inner: u32) -> u32 {
    if inner == NONE { NONE } else { inner + POINTER }
}
