//! Files, locks and hashes, with errors that name the path.

use std::ffi::c_int;
use std::fs::{self, File};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io;
use std::os::fd::AsRawFd;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::{Duration, SystemTime};

use super::{Error, Result};

pub fn failure(path: &Path) -> impl Fn(io::Error) -> Error {
    move |error| format!("`#[device(rustc)]` cannot use `{}`: {error}", path.display()).into()
}

pub fn read(path: &Path) -> Result<String> {
    Ok(String::from_utf8_lossy(&fs::read(path).map_err(failure(path))?).into_owned())
}

/// No reader sees a part of the file, even if this process is killed.
pub fn write(path: &Path, contents: impl AsRef<[u8]>) -> Result<()> {
    let partial = path.with_extension(format!("{}.partial", std::process::id()));
    create_folder(path.parent().unwrap_or(path))?;
    fs::write(&partial, contents).and_then(|()| fs::rename(&partial, path)).map_err(failure(path))
}

pub fn create_folder(path: &Path) -> Result<()> {
    fs::create_dir_all(path).map_err(failure(path))
}

pub fn empty_folder(path: &Path) -> Result<()> {
    _ = fs::remove_dir_all(path);
    create_folder(path)
}

/// What is in a folder, and nothing if there is none.
pub fn list(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path())
}

pub fn name(path: &Path) -> &str {
    path.file_name().and_then(|it| it.to_str()).unwrap_or_default()
}

pub fn modified(path: &Path) -> Option<SystemTime> {
    fs::metadata(path).and_then(|it| it.modified()).ok()
}

pub fn is_younger(path: &Path, than: Duration) -> bool {
    modified(path).and_then(|time| time.elapsed().ok()).is_some_and(|age| age < than)
}

/// Changes when the file is written.
pub fn stamp(path: &Path) -> impl Hash + use<> {
    (path.to_owned(), fs::metadata(path).ok().map(|it| (it.len(), it.modified().ok())))
}

/// 128 bits, in hexadecimal.
pub fn hash(value: impl Hash) -> String {
    let mut hasher = DefaultHasher::new();
    value.hash(&mut hasher);
    let first = hasher.finish();
    hasher.write_u8(0);
    format!("{first:016x}{:016x}", hasher.finish())
}

/// Held until it is dropped, or the process ends.
pub struct Lock(File);

impl Lock {
    pub fn wait(path: &Path) -> Result<Self> {
        loop {
            match Self::with(path, 0) {
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                result => return result.map_err(failure(path)),
            }
        }
    }

    pub fn if_free(path: &Path) -> Result<Option<Self>> {
        const NO_WAIT: c_int = 4;
        match Self::with(path, NO_WAIT) {
            Err(error) if error.kind() == io::ErrorKind::WouldBlock => Ok(None),
            result => result.map(Some).map_err(failure(path)),
        }
    }

    fn with(path: &Path, flags: c_int) -> io::Result<Self> {
        unsafe extern "C" {
            safe fn flock(file: c_int, operation: c_int) -> c_int;
        }
        const EXCLUSIVE: c_int = 2;
        fs::create_dir_all(path.parent().unwrap_or(path))?;
        let file = File::options().read(true).append(true).create(true).open(path)?;
        match flock(file.as_raw_fd(), EXCLUSIVE | flags) {
            0 => Ok(Self(file)),
            _ => Err(io::Error::last_os_error()),
        }
    }

    /// An empty input, with which a child keeps the lock if it outlives this process.
    pub fn share(&self) -> Stdio {
        self.0.try_clone().map_or(Stdio::null(), Stdio::from)
    }
}

/// What rustc read to compile a crate.
#[derive(Debug, Default, PartialEq)]
pub struct Inputs {
    /// The crate's root is first.
    pub files: Vec<PathBuf>,
    pub variables: Vec<(String, Option<String>)>,
}

impl Inputs {
    pub fn parse(dep_info: &str) -> Self {
        let mut inputs = Self::default();
        for line in dep_info.lines() {
            if let Some(variable) = line.strip_prefix("# env-dep:") {
                let parts =
                    variable.split(r"\\").map(|it| it.replace(r"\n", "\n").replace(r"\r", "\r"));
                let variable = Vec::from_iter(parts).join(r"\");
                inputs.variables.push(match variable.split_once('=') {
                    Some((name, value)) => (name.into(), Some(value.into())),
                    None => (variable, None),
                });
            } else if let Some(file) = line.strip_suffix(':') {
                inputs.files.push(file.replace(r"\ ", " ").into());
            }
        }
        inputs
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn dep_info_has_files_and_variables() {
        let inputs = Inputs::parse(
            "x.d: a\\ b.rs c\n\na\\ b.rs:\nc:\n\n# env-dep:A=1\\n\\\\n:\n# env-dep:B\n",
        );
        assert_eq!(inputs.files, [Path::new("a b.rs"), Path::new("c")]);
        assert_eq!(inputs.variables, [("A".into(), Some("1\n\\n:".into())), ("B".into(), None)]);
    }
}
