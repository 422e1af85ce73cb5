//! Code for several targets in one file beside the program, which then needs no compiler.
//!
//! The file is a checksum of the rest, and then one record for each target. Like the cache it only
//! saves time, so one that does not fit is passed over.

use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::{fs, io};

use hipthreads_abi::error::{Error, ErrorKind, Result};
use once_cell::sync::OnceCell;
use xxhash_rust::xxh3::xxh3_128;

use super::Target;
use crate::foreign_code::warn_loudly;

/// The variable that makes a program write the file.
pub const COMPILE_FOR: &str = "HIPTHREADS_COMPILE_FOR";

/// On disk each field is a length in eight bytes and then its bytes.
#[derive(Debug, PartialEq)]
struct Record<'a> {
    target: &'a [u8],
    /// A driver cannot load code from a compiler of a later major version.
    compiler_major: u32,
    source_hash: u128,
    code: &'a [u8],
}

fn path() -> io::Result<PathBuf> {
    let mut path = std::env::current_exe()?.into_os_string();
    path.push(".hipthreads");
    Ok(path.into())
}

fn encode(records: &[Record]) -> Vec<u8> {
    let mut body = Vec::new();
    for Record { target, compiler_major, source_hash, code } in records {
        for field in [target, &compiler_major.to_le_bytes()[..], &source_hash.to_le_bytes(), code] {
            body.extend((field.len() as u64).to_le_bytes());
            body.extend(field);
        }
    }
    [&xxh3_128(&body).to_le_bytes(), &body[..]].concat()
}

fn decode(file: &[u8]) -> Option<Vec<Record<'_>>> {
    let (checksum, mut rest) = file.split_first_chunk()?;
    let mut records = (*checksum == xxh3_128(rest).to_le_bytes()).then(Vec::new)?;
    while !rest.is_empty() {
        let mut field = || {
            let (length, after) = rest.split_first_chunk()?;
            let (field, after) = after.split_at_checked(u64::from_le_bytes(*length) as usize)?;
            rest = after;
            Some(field)
        };
        records.push(Record {
            target: field()?,
            compiler_major: u32::from_le_bytes(field()?.try_into().ok()?),
            source_hash: u128::from_le_bytes(field()?.try_into().ok()?),
            code: field()?,
        });
    }
    Some(records)
}

/// Compiles a source for each target, and replaces the file. Returns its path.
pub(crate) fn write(targets: &[Target], source: &str) -> Result<PathBuf> {
    let mut compiled = Vec::new();
    for target in targets {
        let compiler = super::compiler_for(target, None)?;
        let code = super::cached(super::settings()?.cache.as_ref(), compiler, target, source)?;
        compiled.push((compiler.major_version(), code));
    }
    let source_hash = xxh3_128(source.as_bytes());
    let records = targets.iter().zip(&compiled).map(|(target, (major, code))| Record {
        target: target.name.as_bytes(),
        compiler_major: *major,
        source_hash,
        code,
    });
    let contents = encode(&records.collect::<Vec<_>>());
    let failure =
        |why| Error::new(ErrorKind::Config, format!("cannot write beside the program: {why}"));
    let path = path().map_err(failure)?;
    fs::write(&path, contents).map_err(failure)?;
    Ok(path)
}

/// Whether the file has been used or warned about. After either, a miss is no news.
static IS_EXPLAINED: AtomicBool = AtomicBool::new(false);

fn pass_over(why: &str) {
    if !IS_EXPLAINED.swap(true, Relaxed) {
        let path = path().unwrap_or_default();
        warn_loudly(&format!(
            "ignoring {path:?}: {why}. Run the program with {COMPILE_FOR} to write it again"
        ));
    }
}

fn records() -> &'static [Record<'static>] {
    static RECORDS: OnceCell<Vec<Record>> = OnceCell::new();
    RECORDS.get_or_init(|| {
        let read = path()
            .and_then(fs::read)
            .and_then(|file| decode(file.leak()).ok_or_else(|| io::Error::other("it is damaged")));
        read.unwrap_or_else(|why| {
            if why.kind() != io::ErrorKind::NotFound {
                pass_over(&why.to_string());
            }
            Vec::new()
        })
    })
}

/// The record that a driver of this major version can load. The CPU backend has none.
fn record(target: &Target, driver_major: Option<u32>) -> Option<&'static Record<'static>> {
    let (driver_major, name) = (driver_major?, &target.name);
    match records().iter().find(|record| record.target == name.as_bytes()) {
        Some(record) if record.compiler_major <= driver_major => return Some(record),
        Some(_) => pass_over("its compiler is newer than this driver"),
        None if records().is_empty() => {}
        None => pass_over(&format!("it has no code for {name}")),
    }
    None
}

pub(super) fn has_target(target: &Target, driver_major: Option<u32>) -> bool {
    record(target, driver_major).is_some()
}

pub(super) fn find(
    target: &Target,
    driver_major: Option<u32>,
    source: &str,
) -> Option<&'static [u8]> {
    let record = record(target, driver_major)?;
    if record.source_hash != xxh3_128(source.as_bytes()) {
        pass_over("it is from another build of the program, or for other settings");
        return None;
    }
    IS_EXPLAINED.store(true, Relaxed);
    Some(record.code)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_is_read_whole_or_not_at_all() {
        let record = |target, code| Record { target, compiler_major: 6, source_hash: 7, code };
        let records = [record(b"gfx942", b"some code"), record(b"sm_90", b"")];
        let file = encode(&records);
        assert_eq!(decode(&file).unwrap(), records);
        for at in 0..file.len() {
            assert_eq!(decode(&file[..at]), None, "cut at {at}");
            let mut changed = file.clone();
            changed[at] ^= 1;
            assert_eq!(decode(&changed), None, "changed at {at}");
        }
    }
}
