//! Finds the vendors' shared libraries.

use std::ffi::{CStr, OsStr, c_void};
use std::fmt::Write;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use hipthreads_abi::error::{Error, ErrorKind, Result};

use crate::env;

/// Where a library may be, and how to get it.
pub(crate) struct Search<'a> {
    /// What messages call it.
    pub what: &'a str,
    /// File names, best first.
    pub names: &'a [&'a str],
    /// Names an installation, which is searched before the loader's own path.
    pub variable: &'a str,
    /// Searched after the loader's own path.
    pub usual_folders: &'a [&'a str],
    pub advice: &'a str,
}

/// A library that stays loaded until the process ends, so its functions are `'static`.
pub(crate) struct Library {
    handle: &'static libloading::Library,
    name: PathBuf,
}

impl Search<'_> {
    pub(crate) fn open(&self) -> Result<Library> {
        let root = env::path(self.variable);
        let toolkit = format!("targets/{}-linux/lib", std::env::consts::ARCH);
        let installed =
            root.iter().flat_map(|root| ["lib", "lib64", &toolkit].map(|f| root.join(f)));
        // A name joined to the empty path stays bare, which leaves the search to the loader.
        let others = [""].iter().chain(self.usual_folders).map(PathBuf::from);

        let mut broken = String::new();
        for folder in installed.chain(others) {
            for path in self.names.iter().map(|name| folder.join(name)) {
                match Library::open(&path) {
                    Ok(library) => return Ok(library),
                    Err(why) if is_absent(&path, &why) => {}
                    Err(why) => drop(write!(broken, " {} does not load: {why}.", path.display())),
                }
            }
        }
        let installation = match &root {
            Some(root) => root.display().to_string(),
            None => "not set".into(),
        };
        let Self { what, variable, advice, .. } = self;
        let (names, folders) = (self.names.join(" or "), self.usual_folders.join(", "));
        Err(Error::new(
            ErrorKind::Unavailable,
            format!(
                "{what} was not found. Looked for {names} under {variable} ({installation}), \
                 on the loader's path and in {folders}.{broken} {advice}"
            ),
        ))
    }
}

/// The loader starts its message with the name of the file that it missed, which may be another
/// library that this one needs.
fn is_absent(path: &Path, why: &str) -> bool {
    !path.exists() && why.starts_with(&*path.to_string_lossy())
}

impl Library {
    pub(crate) fn open(path: &Path) -> Result<Self, String> {
        // SAFETY: these are the vendors' libraries or our own modules, whose initialisers are sound.
        let handle = unsafe { libloading::Library::new(path) }.map_err(|why| why.to_string())?;
        Ok(Self { handle: Box::leak(Box::new(handle)), name: path.into() })
    }

    /// What it was opened by.
    pub(crate) fn name(&self) -> &Path {
        &self.name
    }

    /// # Safety
    /// `F` is the function pointer type of the symbol.
    pub(crate) unsafe fn function<F: Copy>(&self, symbol: &str) -> Result<F> {
        // SAFETY: the caller's promise.
        unsafe { self.handle.get::<F>(symbol.as_bytes()) }.map(|found| *found).map_err(|_| {
            let name = self.name.display();
            Error::new(ErrorKind::Unavailable, format!("{name} is too old: it has no {symbol}"))
        })
    }
}

/// The file that a loaded function came from.
pub(crate) fn file_of(function: *const c_void) -> PathBuf {
    // SAFETY: all zeros is a valid `Dl_info`, and `dladdr` leaves null or a C string in it.
    unsafe {
        let mut info: libc::Dl_info = std::mem::zeroed();
        if libc::dladdr(function, &mut info) == 0 || info.dli_fname.is_null() {
            return PathBuf::new();
        }
        let path = Path::new(OsStr::from_bytes(CStr::from_ptr(info.dli_fname).to_bytes()));
        path.canonicalize().unwrap_or_else(|_| path.into())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_missing_library_says_where_it_looked_and_what_to_do() {
        let search = Search {
            what: "the widget driver",
            names: &["libhipthreads-absent.so.2", "libhipthreads-absent.so.1"],
            variable: "HIPTHREADS_ABSENT_PATH",
            usual_folders: &["/opt/absent/lib"],
            advice: "Install widgets.",
        };
        let error = search.open().err().unwrap();
        assert_eq!(error.kind(), ErrorKind::Unavailable);
        assert_eq!(
            error.to_string(),
            "the widget driver was not found. Looked for libhipthreads-absent.so.2 or \
             libhipthreads-absent.so.1 under HIPTHREADS_ABSENT_PATH (not set), on the loader's \
             path and in /opt/absent/lib. Install widgets."
        );
    }
}
