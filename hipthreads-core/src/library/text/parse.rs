//! Reading integers.

use core::num::{IntErrorKind, NonZeroU8, ParseIntError};
use core::str::FromStr;

use hipthreads_macros::library;

use crate::bridge::{Capture, DeviceType};
use crate::library::builtin::{cast, from_mirror, mirror};
use crate::library::number::Integer;

/// What `parse` can make.
#[diagnostic::on_unimplemented(
    message = "device code cannot parse a `{Self}`",
    note = "`parse` makes integers. For a type of your own, write a `#[device]` function"
)]
pub trait Parsed: Integer + FromStr<Err = ParseIntError> + DeviceType {}

#[diagnostic::do_not_recommend]
impl<T: Integer + FromStr<Err = ParseIntError>> Parsed for T {}

#[library(extension = StrParses)]
impl str {
    fn parse<T: Parsed>(&self) -> Result<T, ParseIntError> {
        parse_integer(self, 10)
    }
}

#[library]
pub fn parse_integer<T: Integer>(text: &str, radix: u32) -> Result<T, ParseIntError> {
    assert!(
        matches!(radix, 2..=36),
        "from_ascii_radix: radix must lie in the range `[2, 36]` - found {radix}"
    );
    let error = |kind| from_mirror(NoInteger { kind });
    let (is_negative, digits) = match text.as_bytes() {
        [] => return Err(error(IntErrorKind::Empty)),
        [b'+', rest @ ..] if !rest.is_empty() => (false, rest),
        [b'-', rest @ ..] if !rest.is_empty() && T::SIGNED => (true, rest),
        all => (false, all),
    };
    let mut value = T::ZERO;
    for byte in digits {
        let digit = (*byte as char).to_digit(radix).ok_or(error(IntErrorKind::InvalidDigit))?;
        value = match value.checked_mul(cast(radix)) {
            Some(shifted) if is_negative => shifted.checked_sub(cast(digit)),
            Some(shifted) => shifted.checked_add(cast(digit)),
            None => None,
        }
        .ok_or(error(match is_negative {
            true => IntErrorKind::NegOverflow,
            false => IntErrorKind::PosOverflow,
        }))?;
    }
    Ok(value)
}

#[library(foreign)]
#[non_exhaustive]
#[derive(Clone, Copy, PartialEq)]
enum IntErrorKind {
    Empty,
    InvalidDigit,
    PosOverflow,
    NegOverflow,
    Zero,
}

#[library]
pub struct NoInteger {
    kind: IntErrorKind,
}

crate::__mirror!(
    [] ParseIntError => NoInteger [],
    |real| NoInteger { kind: Clone::clone(real.kind()) },
    |mirror| match mirror.kind {
        IntErrorKind::Empty => i8::from_str("").unwrap_err(),
        IntErrorKind::PosOverflow => i8::from_str("999").unwrap_err(),
        IntErrorKind::NegOverflow => i8::from_str("-999").unwrap_err(),
        IntErrorKind::Zero => NonZeroU8::from_str("0").unwrap_err(),
        _ => i8::from_str("?").unwrap_err(),
    }
);

// SAFETY: it is plain data.
unsafe impl Capture for ParseIntError {}

#[library(extension = ParseIntErrorMethods)]
impl ParseIntError {
    fn kind(&self) -> &IntErrorKind {
        &mirror(self).kind
    }
}

#[library]
impl Clone for ParseIntError {
    fn clone(&self) -> Self {
        from_mirror(NoInteger { kind: self.kind().clone() })
    }
}

#[library]
impl PartialEq for ParseIntError {
    fn eq(&self, other: &Self) -> bool {
        self.kind() == other.kind()
    }
}
