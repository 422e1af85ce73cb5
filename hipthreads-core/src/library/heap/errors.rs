//! What `?` and `into` make a `Box<dyn Error>` from.

use std::error::Error;
use std::fmt::{self, Debug, Display};
use std::num::{ParseIntError, TryFromIntError};
use std::str::Utf8Error;
use std::string::FromUtf8Error;

use hipthreads_macros::library;

use crate::bridge::uninstantiated::Named;

/// An error that is only text. It shows as the one of `std` does.
#[library(no_capture)]
pub struct Message(String);

impl Debug for Message {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Debug::fmt(&self.0, f)
    }
}

impl Display for Message {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        Display::fmt(&self.0, f)
    }
}

impl Error for Message {}

/// An error that becomes a `dyn` as it is. With `Error` alone, the `impl`s below would overlap.
pub trait Boxable: Error {}

impl<E: Error + Named> Boxable for E {}

macro_rules! conversions {
    ($($($auto:ident)*;)*) => {$(
        #[library]
        impl<'a, E: Boxable $(+ $auto)* + 'a> From<E> for Box<dyn Error $(+ $auto)* + 'a> {
            fn from(error: E) -> Self {
                Box::new(error) as Box<dyn Error $(+ $auto)* + 'a>
            }
        }

        #[library]
        impl<'a> From<String> for Box<dyn Error $(+ $auto)* + 'a> {
            fn from(text: String) -> Self {
                Box::new(Message(text)) as Box<dyn Error $(+ $auto)* + 'a>
            }
        }

        #[library]
        impl<'a, 'b> From<&'b str> for Box<dyn Error $(+ $auto)* + 'a> {
            fn from(text: &'b str) -> Self {
                Self::from(String::from(text))
            }
        }
    )*};
}

conversions!(; Send Sync;);

macro_rules! standard_errors {
    ($($error:ty)*) => {$(
        impl Boxable for $error {}
    )*};
}

standard_errors!(ParseIntError TryFromIntError Utf8Error FromUtf8Error);
