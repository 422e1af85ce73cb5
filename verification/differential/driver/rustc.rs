//! Compiles programs against the library that cargo built with this driver.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs, io};

use crate::program::{Edition, Program, without_macros};

const ALLOWED: &str =
    "#![allow(warnings, arithmetic_overflow, unconditional_panic, overflowing_literals)]\n";

pub struct Rustc {
    command: OsString,
    dependencies: PathBuf,
    library: PathBuf,
    pub minor_version: u32,
}

impl Rustc {
    /// Looks in `deps` beside this executable, so a copy of the build folder works as well.
    pub fn find() -> io::Result<Self> {
        let dependencies = env::current_exe()?.with_file_name("deps");
        let mut libraries = Vec::new();
        for entry in fs::read_dir(&dependencies)? {
            let entry = entry?;
            let name = entry.file_name().to_string_lossy().into_owned();
            if name.starts_with("libdifferential-") && name.ends_with(".rlib") {
                libraries.push((entry.metadata()?.modified()?, entry.path()));
            }
        }
        let missing = || io::Error::other(format!("no libdifferential in {dependencies:?}"));
        let (_, library) = libraries.into_iter().max().ok_or_else(missing)?;

        let command = env::var_os("RUSTC").unwrap_or("rustc".into());
        let version = Command::new(&command).arg("--version").output()?.stdout;
        let minor = String::from_utf8_lossy(&version).split('.').nth(1).map(str::parse);
        let minor_version =
            minor.and_then(Result::ok).ok_or_else(|| io::Error::other("rustc has no version"))?;
        Ok(Self { command, dependencies, library, minor_version })
    }

    /// Checks the programs as plain Rust, and returns the errors if there are any.
    pub fn check(
        &self,
        folder: &Path,
        edition: Edition,
        programs: &[Program],
    ) -> io::Result<Option<String>> {
        let mut root = ALLOWED.to_owned();
        for program in programs {
            fs::write(folder.join(program.file()), without_macros(&program.source))?;
            root += &format!("mod {};\n", program.name);
        }
        self.run(folder, edition, &root, &["--crate-type=lib", "--emit=metadata"])
    }

    /// Builds the executable `batch` in the folder, and returns the errors if there are any.
    pub fn build(
        &self,
        folder: &Path,
        edition: Edition,
        items: &str,
    ) -> io::Result<Option<String>> {
        let root = format!("{ALLOWED}use hipthreads::program::*;\n{items}");
        self.run(folder, edition, &root, &["-Ccodegen-units=1", "-Cstrip=symbols"])
    }

    fn run(
        &self,
        folder: &Path,
        edition: Edition,
        root: &str,
        options: &[&str],
    ) -> io::Result<Option<String>> {
        fs::write(folder.join("batch.rs"), root)?;
        let joined =
            |start: &str, path: &Path| OsString::from_iter([start.as_ref(), path.as_os_str()]);
        let output = Command::new(&self.command)
            .current_dir(folder)
            // The macros would look in that manifest for the name of the runtime.
            .env_remove("CARGO_MANIFEST_DIR")
            .args(["batch.rs", "--error-format=short", &format!("--edition={edition}")])
            .args(["-L".into(), joined("dependency=", &self.dependencies)])
            .args(["--extern".into(), joined("hipthreads=", &self.library)])
            .args(options)
            .output()?;
        let errors = format!("{}{}", String::from_utf8_lossy(&output.stderr), output.status);
        Ok((!output.status.success()).then_some(errors))
    }
}
