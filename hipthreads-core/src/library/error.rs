//! hipthreads' own error, for device code.

use hipthreads_abi::error::{Error, ErrorKind, KINDS};
use hipthreads_macros::library;

#[library(foreign)]
#[derive(Clone, Copy, PartialEq, Hash)]
struct Error(pub u64);

hipthreads_abi::declare_error_kind!(#[library(foreign)]);

#[library(extension = ErrorMethods)]
impl Error {
    fn kind(&self) -> ErrorKind {
        let byte = self.0 as usize & 0xff;
        if byte < KINDS.len() { KINDS[byte] } else { ErrorKind::Driver }
    }
}
