//! The one error type, small enough to be a thread's result.
//!
//! An [`Error`] is a code: the low byte is its kind, and the rest is a key into a bounded table of
//! texts that only the host keeps.

use std::fmt;
use std::hash::{DefaultHasher, Hasher};

use crate::texts::{self, Text};

/// The result of anything in hipthreads that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a thread, an allocation or a driver call failed.
///
/// It is `Copy` and can cross between threads, so a thread body may return a [`Result`] and use
/// `?`. Its text stays on the host, which remembers the newest 65,536, up to 256 MiB. An older error
/// still has its [kind](Error::kind), and prints a general description.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Error(#[doc(hidden)] pub u64);

/// Declares [`ErrorKind`] under these attributes, so that the device library can repeat it.
#[macro_export]
macro_rules! declare_error_kind {
    ($(#[$attribute:meta])*) => {
        $(#[$attribute])*
        /// The broad cause of an [`Error`].
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        #[non_exhaustive]
        #[repr(u8)]
        pub enum ErrorKind {
            /// A thread panicked.
            Panic = 1,
            /// The device, or the runtime's memory limit, has no room left.
            OutOfMemory = 2,
            /// An argument is out of range, such as a width of 0.
            InvalidArgument = 3,
            /// The work was asked to stop, and did.
            Stopped = 4,
            /// The work waits for something that can no longer happen, such as an event dropped unset.
            Abandoned = 5,
            /// A driver, a device or a compiler is missing.
            Unavailable = 6,
            /// Device code could not be translated or compiled.
            Compile = 7,
            /// A driver call failed, or the kernel faulted.
            Driver = 8,
            /// An environment variable or a setting has a bad value.
            Config = 9,
            /// Memory of one device was given to a thread on another.
            WrongDevice = 10,
        }
    };
}

declare_error_kind!();

/// The kind of each low byte of a code.
pub const KINDS: [ErrorKind; 11] = {
    use ErrorKind::*;
    [
        Driver,
        Panic,
        OutOfMemory,
        InvalidArgument,
        Stopped,
        Abandoned,
        Unavailable,
        Compile,
        Driver,
        Config,
        WrongDevice,
    ]
};

impl ErrorKind {
    fn description(self) -> &'static str {
        match self {
            Self::Panic => "a thread panicked",
            Self::OutOfMemory => "out of device memory",
            Self::InvalidArgument => "an argument is out of range",
            Self::Stopped => "the work was stopped",
            Self::Abandoned => "the work waits for a signal that can no longer complete",
            Self::Unavailable => "a driver, a device or a compiler is missing",
            Self::Compile => "device code could not be compiled",
            Self::Driver => "the device's driver failed",
            Self::Config => "a setting has a bad value",
            Self::WrongDevice => "memory of one device was given to another",
        }
    }
}

/// Set in every key that the host makes, and in none that a device makes.
const HOST_KEY: u64 = 1 << 63;

impl Error {
    /// The broad cause.
    pub fn kind(&self) -> ErrorKind {
        *KINDS.get(self.0 as usize & 0xff).unwrap_or(&ErrorKind::Driver)
    }

    /// The key is a hash of the text, so a repeated failure takes one place in the table.
    #[doc(hidden)]
    pub fn new(kind: ErrorKind, text: impl Into<String>) -> Self {
        let (text, mut hasher) = (text.into(), DefaultHasher::new());
        hasher.write(text.as_bytes());
        let code = HOST_KEY | hasher.finish() << 8 | kind as u64;
        texts::file(code, Text::from(text));
        Self(code)
    }

    #[doc(hidden)]
    pub fn from_code(code: u64) -> Self {
        Self(code)
    }

    #[doc(hidden)]
    pub fn code(self) -> u64 {
        self.0
    }

    fn text(self) -> String {
        texts::quote(self.0).unwrap_or_else(|| self.kind().description().into())
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text())
    }
}

/// Unescaped, because this is what `unwrap` and a failed `main` print, and texts have many lines.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}: {}", self.kind(), self.text())
    }
}

impl std::error::Error for Error {}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_error_keeps_its_kind_and_text() {
        let error = Error::new(ErrorKind::Config, "two\nlines");
        assert_eq!(error.kind(), ErrorKind::Config);
        assert_eq!(error.to_string(), "two\nlines");
        assert_eq!(format!("{error:?}"), "Config: two\nlines");
        assert_eq!(error, Error::new(ErrorKind::Config, "two\nlines"));
        assert_ne!(error, Error::new(ErrorKind::Compile, "two\nlines"));
    }

    #[test]
    fn a_device_code_prints_its_kind_until_a_text_is_filed() {
        let error = Error::from_code(0x7654_3210 << 8 | 1);
        assert_eq!(error.to_string(), "a thread panicked");
        texts::file(error.code(), Text::from(String::from("boom")));
        assert_eq!(error.to_string(), "boom");
    }

    #[test]
    fn every_kind_is_read_back_from_its_byte() {
        for byte in 1..=ErrorKind::WrongDevice as u64 {
            assert_eq!(Error::from_code(byte).kind() as u64, byte);
        }
    }
}
