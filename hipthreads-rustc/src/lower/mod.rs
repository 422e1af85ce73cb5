//! From a module's bitcode to what the program carries.

use std::path::Path;

pub struct Object {
    pub bytes: Vec<u8>,
    pub summary: String,
}

pub struct Failure {
    pub line: u32,
    pub column: u32,
    pub text: String,
}

pub fn object(bitcode: &Path, _library: &Path, own_file: &str) -> Result<Object, Failure> {
    let failure = |error: std::io::Error| Failure { line: 0, column: 0, text: error.to_string() };
    Ok(Object { bytes: std::fs::read(bitcode).map_err(failure)?, summary: own_file.into() })
}
