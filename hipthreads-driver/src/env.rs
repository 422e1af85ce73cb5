//! Reads environment variables. An empty one counts as unset, and a bad one is an error.

use std::ops::RangeInclusive;
use std::path::PathBuf;

use hipthreads_abi::error::{Error, ErrorKind, Result};

/// A variable that names a file or a folder.
pub fn path(name: &str) -> Option<PathBuf> {
    std::env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}

/// A variable that holds a whole number.
pub fn number(name: &str, range: RangeInclusive<u64>) -> Result<Option<u64>> {
    let expected = format!("a whole number from {} to {}", range.start(), range.end());
    parse_with(name, &expected, |text| text.parse().ok().filter(|n| range.contains(n)))
}

/// `expected` completes the sentence "it must be ...".
pub fn parse_with<T>(
    name: &str,
    expected: &str,
    parse: impl FnOnce(&str) -> Option<T>,
) -> Result<Option<T>> {
    let Some(value) = path(name) else { return Ok(None) };
    match value.to_str().map(str::trim).and_then(parse) {
        Some(parsed) => Ok(Some(parsed)),
        None => Err(Error::new(
            ErrorKind::Config,
            format!("{name} is {value:?}, but it must be {expected}"),
        )),
    }
}
