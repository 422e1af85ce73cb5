//! The system's C++ compiler, which builds modules for the CPU backend.

use std::io::{self, Write};
use std::path::Path;
use std::process::{Command, Stdio};
use std::str;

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

/// Compiles standard input to standard output. The shell owns the temporary folder, so that goes even if
/// this process is interrupted or killed.
const IN_A_FOLDER: &str = r#"
folder=
trap 'exit 1' HUP INT PIPE QUIT TERM
trap '[ -z "$folder" ] || rm -rf "$folder"' EXIT
folder=$(mktemp -d "$1") && shift && cat >"$folder/module.cpp" &&
  "$@" -o "$folder/module.so" <"$folder/module.cpp" >&2 && cat "$folder/module.so"
"#;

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
        // Absolute, so that no compiler can take the path for an option.
        let template = std::path::absolute(std::env::temp_dir().join("hipthreads-XXXXXX"))?;
        let mut shell = Command::new("/bin/sh");
        // What was preloaded is for this program, and ThreadSanitizer's library crashes a shell.
        shell.env_remove("LD_PRELOAD");
        shell.args(["-c", IN_A_FOLDER, "sh"]).arg(template).args(&self.command);
        // The source comes first, so that a library among the user's flags is linked.
        shell.args(["-x", "c++", "-", "-x", "none"]).args(options);
        let mut child =
            shell.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
        // This fails only if the shell has, whose log then says why.
        let _ = child.stdin.take().map(|mut input| input.write_all(source.as_bytes()));
        let ran = child.wait_with_output()?;
        let log = String::from_utf8_lossy(&ran.stderr).into_owned();
        Ok(match ran.status.success() {
            true => Output { code: Some(ran.stdout), log },
            false => Output { code: None, log: format!("{log}({})", ran.status) },
        })
    }
}

fn version(command: &[String]) -> Option<String> {
    let ran = Command::new(&command[0]).args(&command[1..]).arg("--version").output();
    let ran = ran.ok().filter(|ran| ran.status.success())?;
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
            Error::new(ErrorKind::Compile, format!("{} could not be run: {why}", self.identity))
        })
    }
}
