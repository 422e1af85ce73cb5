//! The system's C++ compiler, which builds modules for the CPU backend.

use std::ffi::OsString;
use std::io;
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{fs, str};

use hipthreads_abi::error::{Error, ErrorKind, Result};
use once_cell::sync::OnceCell;

use super::{Compiler, Output, Target};
use crate::env;

const OPTIONS: &[&str] = &[
    "-std=c++17",
    // A debug build waits for the compiler more often than for the code.
    if cfg!(debug_assertions) { "-O1" } else { "-O2" },
    "-shared",
    "-fPIC",
    "-pthread",
    "-pipe",
    "-w",
    "-fno-semantic-interposition",
    "-fno-exceptions",
    "-fno-rtti",
    "-fno-strict-aliasing",
    "-fno-math-errno",
    "-fwrapv",
    "-fno-finite-loops",
    "-ffp-contract=off",
];

pub(super) struct Cxx {
    /// The program and its first arguments, as in `ccache g++`.
    command: Vec<String>,
    user_flags: Vec<String>,
    identity: String,
}

impl Cxx {
    pub(super) fn get() -> Result<&'static Self> {
        static CXX: OnceCell<Cxx> = OnceCell::new();
        CXX.get_or_try_init(Self::find)
    }

    fn find() -> Result<Self> {
        let words = |text: &str| Some(text.split_whitespace().map(String::from).collect());
        let user_flags = env::parse_with("HIPTHREADS_CPU_FLAGS", "compiler flags", words)?;
        let named: Option<Vec<String>> = env::parse_with("CXX", "a command", |text| {
            if Path::new(text).is_file() { Some(vec![text.into()]) } else { words(text) }
        })?;
        let candidates = match named.filter(|command| !command.is_empty()) {
            Some(command) => vec![command],
            None => ["c++", "g++", "clang++"].map(|name| vec![name.into()]).into(),
        };
        let Some((command, version)) = candidates.iter().find_map(|c| Some((c, version(c)?)))
        else {
            let tried: Vec<_> = candidates.iter().map(|command| command.join(" ")).collect();
            let text = format!(
                "no C++ compiler was found. Tried to run {}. Install g++ or clang (on Debian and \
                 Ubuntu: apt install g++), or set CXX to one.",
                tried.join(", ")
            );
            return Err(Error::new(ErrorKind::Unavailable, text));
        };
        Ok(Self {
            identity: format!("{version} ({})", command.join(" ")),
            command: command.clone(),
            user_flags: user_flags.unwrap_or_default(),
        })
    }

    fn try_run(&self, options: &[String], source: &str) -> io::Result<Output> {
        let folder = PrivateFolder::new()?;
        let (input, output) = (folder.0.join("module.cpp"), folder.0.join("module.so"));
        fs::write(&input, source)?;
        let mut command = start(&self.command);
        // The source comes first, so that a library among the user's flags is linked.
        let ran = command.arg(&input).args(options).arg("-o").arg(&output).output()?;
        let log = String::from_utf8_lossy(&ran.stderr).into_owned();
        Ok(match ran.status.success() {
            true => Output { code: Some(fs::read(output)?), log },
            false => Output { code: None, log: format!("{log}({})", ran.status) },
        })
    }
}

fn start(command: &[String]) -> Command {
    let mut process = Command::new(&command[0]);
    process.args(&command[1..]).stdin(Stdio::null());
    process
}

fn version(command: &[String]) -> Option<String> {
    let ran = start(command).arg("--version").output().ok().filter(|ran| ran.status.success())?;
    Some(str::from_utf8(&ran.stdout).ok()?.lines().next()?.into())
}

impl Compiler for Cxx {
    fn identity(&self) -> &str {
        &self.identity
    }

    fn major_version(&self) -> u32 {
        0
    }

    fn options(&self, target: &Target) -> Result<Vec<String>> {
        let fixed = OPTIONS.iter().map(|option| option.to_string());
        let wave_size = format!("-DHT_WAVE_SIZE={}", target.wave_size);
        Ok(fixed.chain([wave_size]).chain(self.user_flags.iter().cloned()).collect())
    }

    fn run(&self, options: &[String], source: &str) -> Result<Output> {
        self.try_run(options, source).map_err(|why| {
            let (identity, folder) = (&self.identity, std::env::temp_dir());
            let text = format!("{identity} could not be run in {folder:?} (TMPDIR): {why}");
            Error::new(ErrorKind::Compile, text)
        })
    }
}

/// A new temporary folder that only this user can enter. Dropping it removes it.
pub(crate) struct PrivateFolder(pub PathBuf);

impl PrivateFolder {
    pub(crate) fn new() -> io::Result<Self> {
        // Absolute, so that no compiler can take the path for an option.
        let template = std::path::absolute(std::env::temp_dir().join("hipthreads-XXXXXX"))?;
        let mut name = template.into_os_string().into_vec();
        name.push(0);
        // SAFETY: the name is a C string, which `mkdtemp` changes in place.
        if unsafe { libc::mkdtemp(name.as_mut_ptr().cast()) }.is_null() {
            return Err(io::Error::last_os_error());
        }
        name.pop();
        Ok(Self(OsString::from_vec(name).into()))
    }
}

impl Drop for PrivateFolder {
    fn drop(&mut self) {
        let _ = fs::remove_dir_all(&self.0);
    }
}
