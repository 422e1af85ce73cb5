//! The inner build: from a module's text to one file of bitcode with all that it calls.
//!
//! The *outer* build is the one that runs the macro. Cargo's records of it say which crates the
//! module depends on, with which sources and features. rustc compiles just those again, to bitcode,
//! so no version or feature is ever resolved a second time.

mod cache;
mod dependencies;
mod files;
mod json;
mod module;
mod options;
mod package;
mod profile;
mod records;
mod rustc;
mod script;
mod toml;
mod workspace;

use std::io::Read;
use std::path::{Path, PathBuf};

use crate::{llvm, lower};
use cache::Entry;
use options::{Extern, Options};

/// What the macro asks for.
pub struct Request {
    /// Where all that is built is kept.
    folder: PathBuf,
    rustc: PathBuf,
    /// The shared library with LLVM's C API.
    llvm: PathBuf,
    /// The root file of `hipthreads-system`.
    system: PathBuf,
    /// The library of `hipthreads-macros`.
    macros: PathBuf,
    /// What `file!()` gives in the module.
    file: String,
    /// Where that file is, or nothing.
    local_file: PathBuf,
    /// The modules around it, outermost first.
    parents: Vec<String>,
    /// The crates that it seems to name.
    crates: Vec<String>,
    /// The outer rustc's arguments.
    outer: Options,
    text: String,
}

pub struct Built {
    pub object: PathBuf,
    pub summary: String,
}

#[derive(Clone, Debug)]
pub struct Error {
    /// Whether rustc rejected the module itself.
    pub is_rustcs: bool,
    pub line: u32,
    pub column: u32,
    pub text: String,
}

type Result<T> = std::result::Result<T, Error>;

impl From<String> for Error {
    fn from(text: String) -> Self {
        Self { is_rustcs: false, line: 0, column: 0, text }
    }
}

impl Request {
    pub fn read() -> Result<Self> {
        let mut words = std::env::args_os().skip(1).map(|it| it.to_string_lossy().into_owned());
        let mut next = || words.next().ok_or("only `#[device(rustc)]` runs this".to_string());
        let list = |text: String| text.split_whitespace().map(String::from).collect();
        let mut request = Self {
            folder: next()?.into(),
            rustc: next()?.into(),
            llvm: next()?.into(),
            system: next()?.into(),
            macros: next()?.into(),
            file: next()?,
            local_file: next()?.into(),
            parents: list(next()?),
            crates: list(next()?),
            outer: Options::read(words)?,
            text: String::new(),
        };
        std::io::stdin().read_to_string(&mut request.text).map_err(|error| error.to_string())?;
        Ok(request)
    }
}

pub fn run(request: &Request) -> Result<Built> {
    let entry = Entry::lock(request)?;
    if let Some(built) = entry.fresh() {
        return Ok(built);
    }
    check_llvm(&request.llvm)?;
    let usable = || request.outer.externs.iter().filter(|it| !it.is_hipthreads());
    let mut named: Vec<&Extern> = usable().filter(|it| request.crates.contains(&it.name)).collect();
    let compiled = loop {
        let libraries = dependencies::build(request, &named)?;
        let rejection = match module::compile(request, &libraries, &entry)? {
            Ok(compiled) => break compiled,
            Err(rejection) => rejection,
        };
        // What a macro expands to may name a crate that the module does not.
        let is_missing = |it: &&Extern| !named.contains(it) && rejection.mentions(&it.name);
        let missing: Vec<&Extern> = usable().filter(is_missing).collect();
        if missing.is_empty() {
            return Err(rejection.error);
        }
        named.extend(missing);
    };
    let object = lower::object(&compiled.bitcode, &request.llvm, &request.file).map_err(
        |lower::Failure { line, column, text }| Error { is_rustcs: false, line, column, text },
    )?;
    entry.store(&named, &compiled.inputs, &object.bytes, object.summary)
}

/// Fails before anything is compiled, if the bitcode could not be read afterwards.
fn check_llvm(library: &Path) -> Result<()> {
    llvm::check(library).map_err(|llvm::Unusable(why)| {
        Error::from(format!(
            "`#[device(rustc)]` needs the C API of this toolchain's LLVM, but {why}; \
             use a toolchain from rustup or conda-forge"
        ))
    })
}
