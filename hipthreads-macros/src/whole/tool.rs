//! Finds the running toolchain, and builds the program `hipthreads-rustc` with it.

use std::fs::{self, File};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::io;
use std::os::fd::AsRawFd;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::compiler;

pub struct Tool {
    pub program: PathBuf,
    /// Where it keeps what it builds.
    pub folder: PathBuf,
    pub rustc: PathBuf,
    pub llvm: PathBuf,
    /// The root file of `hipthreads-system`.
    pub system: PathBuf,
    /// The library of these macros.
    pub macros: PathBuf,
    /// The files of both crates.
    pub sources: Vec<PathBuf>,
}

impl Tool {
    pub fn get() -> io::Result<Self> {
        let maps = fs::read_to_string("/proc/self/maps")?;
        let loaded = |name: &str| {
            let mut paths =
                maps.lines().filter_map(|line| Some(Path::new(&line[line.find('/')?..])));
            paths.find(|it| it.file_name().is_some_and(|it| it.to_string_lossy().starts_with(name)))
        };
        let llvm = loaded("libLLVM").or_else(|| loaded("librustc_driver")).ok_or_else(|| {
            io::Error::other(
                "this toolchain's LLVM is in no shared library; use one from rustup or conda-forge",
            )
        })?;
        let own = loaded("libhipthreads_macros")
            .ok_or_else(|| io::Error::other("its macros are not loaded"))?;
        // A profile's folder, such as `target/debug`, has this lock.
        let is_profile = |it: &&Path| {
            [".cargo-lock", ".cargo-build-lock"].iter().any(|lock| it.join(lock).exists())
        };
        let folder = own
            .ancestors()
            .take(6)
            .find(is_profile)
            .unwrap_or(own)
            .with_file_name("hipthreads-rustc");
        // What is running may be clippy.
        let running = std::env::current_exe()?;
        let rustc =
            Some(running.with_file_name("rustc")).filter(|it| it.exists()).unwrap_or(running);
        let (main, system) = (sibling("rustc", "main.rs")?, sibling("system", "lib.rs")?);
        let key = BuildHasherDefault::<DefaultHasher>::new().hash_one((
            &rustc,
            loaded("librustc_driver"),
            &main,
        ));
        let program = folder.join(format!("tools/{key:016x}/hipthreads-rustc"));
        let mut sources = Vec::new();
        for root in [&main, &system] {
            files_below(&root.with_file_name(""), &mut sources)?;
        }
        sources.sort();
        let tool =
            Self { program, folder, rustc, llvm: llvm.into(), system, macros: own.into(), sources };
        tool.build(&main)?;
        Ok(tool)
    }

    fn build(&self, main: &Path) -> io::Result<()> {
        unsafe extern "C" {
            safe fn flock(file: i32, operation: i32) -> i32;
        }
        const EXCLUSIVE: i32 = 2;
        let [lock, key_file, work] =
            ["lock", "key", "work"].map(|it| self.program.with_file_name(it));
        fs::create_dir_all(lock.with_file_name(""))?;
        let lock = File::options().read(true).append(true).create(true).open(lock)?;
        if flock(lock.as_raw_fd(), EXCLUSIVE) != 0 {
            return Err(io::Error::last_os_error());
        }
        let own = self.sources.iter().filter(|it| it.starts_with(main.with_file_name("")));
        let contents: Vec<Vec<u8>> = own.map(fs::read).collect::<io::Result<_>>()?;
        let key = BuildHasherDefault::<DefaultHasher>::new().hash_one(contents).to_string();
        if self.program.exists() && fs::read_to_string(&key_file).is_ok_and(|it| it == key) {
            return Ok(());
        }
        _ = (fs::remove_file(&key_file), fs::remove_dir_all(&work));
        let mut command = Command::new(&self.rustc);
        command.args(["--edition=2024", "-Copt-level=1", "--cap-lints=allow", "--crate-name=tool"]);
        command.arg(main).arg("--out-dir").arg(&work).args(compiler::host_linker());
        // It has none of the job server's pipes, and keeps the lock if this process is killed.
        command.env_remove("CARGO_MAKEFLAGS").env_remove("MAKEFLAGS").stdin(lock.try_clone()?);
        let output = command.output()?;
        if !output.status.success() {
            return Err(io::Error::other(String::from_utf8_lossy(&output.stderr)));
        }
        fs::rename(work.join("tool"), &self.program)?;
        fs::write(key_file, key)
    }
}

/// A source file of another crate of hipthreads. In a registry, each folder's name ends in the version.
fn sibling(name: &str, file: &str) -> io::Result<PathBuf> {
    let own = Path::new(env!("CARGO_MANIFEST_DIR"));
    let folders = [concat!("-", env!("CARGO_PKG_VERSION")), ""]
        .map(|version| own.with_file_name(format!("hipthreads-{name}{version}")));
    folders.iter().map(|it| it.join("src").join(file)).find(|it| it.exists()).ok_or_else(|| {
        io::Error::other(format!(
            "the crate `hipthreads-{name}` is not beside `{}`; run `cargo fetch`",
            own.display()
        ))
    })
}

fn files_below(folder: &Path, files: &mut Vec<PathBuf>) -> io::Result<()> {
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        if path.is_dir() {
            files_below(&path, files)?;
        } else if path.extension().is_some_and(|it| it == "rs") {
            files.push(path);
        }
    }
    Ok(())
}
