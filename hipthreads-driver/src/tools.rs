//! What is asked of the drivers and compilers without a runtime: reports, checks and precompiling.

use std::fmt::Write;
use std::path::PathBuf;

use hipthreads_abi::error::{Error, ErrorKind, Result};

use crate::backend::{BACKENDS, Backend};
use crate::compile::{self, COMPILE_FOR, Target};
use crate::{device, env};

/// Lists the libraries, compilers and devices of every backend, and the settings in force.
///
/// It is for people to read, and its form may change. It starts no runtime.
pub fn system_report() -> String {
    let mut text = format!(
        "hipthreads {} on {} {}\n",
        env!("CARGO_PKG_VERSION"),
        std::env::consts::ARCH,
        std::fs::read_to_string("/proc/sys/kernel/osrelease").unwrap_or_default().trim(),
    );
    for backend in BACKENDS {
        let _ = writeln!(text, "\n{backend}");
        let compiler = compile::compiler(backend, None).map(|found| found.identity().to_string());
        for line in device::probe(backend).into_iter().chain([compiler]) {
            let _ = match line {
                Ok(found) => writeln!(text, "  found    {found}"),
                Err(error) => writeln!(text, "  missing  {error}"),
            };
        }
    }
    let cache = compile::cache_folder().map_or("off".into(), |f| f.display().to_string());
    let _ = writeln!(text, "\ncache: {cache}");
    for (name, value) in std::env::vars_os() {
        let name = name.to_string_lossy();
        if name.starts_with("HIPTHREADS_")
            || name.ends_with("_VISIBLE_DEVICES")
            || ["ROCM_PATH", "CUDA_PATH", "CXX", "HSA_OVERRIDE_GFX_VERSION"].contains(&&*name)
        {
            let _ = writeln!(text, "{name}={}", value.to_string_lossy());
        }
    }
    text
}

/// Compiles a source for the targets in [`COMPILE_FOR`], into the file beside the program.
pub fn precompile(source: &str) -> Result<PathBuf> {
    let parse = |list: &str| Target::parse_list(list).filter(|targets| !targets.is_empty());
    let targets = env::parse_with(COMPILE_FOR, Target::LIST_SYNTAX, parse)?;
    compile::precompiled::write(&targets.unwrap_or_default(), source)
}

/// A translation unit compiled for one GPU target.
#[doc(hidden)]
pub struct Compiled {
    /// Such as `gfx942.hsaco`.
    pub extension: String,
    /// The code object.
    pub code: Vec<u8>,
    /// The compiler's own account of registers and scratch memory.
    pub log: String,
}

/// Compiles a dumped source for one target, past the cache. Only this project's tools call it.
///
/// Without `optimises` it is many times faster. hiprtc then stops at bitcode and NVRTC after its
/// front end, and there is no code.
#[doc(hidden)]
pub fn compile_for(target: &str, source: &str, optimises: bool) -> Result<Compiled> {
    let Some([target]) = Target::parse_list(target).and_then(|t| <[_; 1]>::try_from(t).ok()) else {
        return Err(Error::new(ErrorKind::Config, format!("{target:?} is not a GPU target")));
    };
    let compiler = compile::compiler_for(&target, None)?;
    let mut options = compiler.options(&target)?;
    let added: &[&str] = match (target.backend, optimises) {
        (Backend::Hip, true) => &["-Rpass-analysis=kernel-resource-usage"],
        (Backend::Hip, false) => &["-O0", "-fgpu-rdc"],
        (_, true) => &["--ptxas-options=-v"],
        (_, false) => &["--fdevice-syntax-only"],
    };
    options.retain(|option| optimises || option != "-O3");
    options.extend(added.iter().map(|option| option.to_string()));
    let (code, log) = compile::run(compiler, &target, &options, source)?;
    Ok(Compiled { extension: target.extension(), code, log })
}
