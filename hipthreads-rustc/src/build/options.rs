//! What a command line of rustc says, as far as the inner build follows it.

use std::path::{Path, PathBuf};

use super::{Result, files};

/// A crate that the outer one can name.
#[derive(Debug, Hash, PartialEq)]
pub struct Extern {
    pub name: String,
    pub file: PathBuf,
}

impl Extern {
    /// The name of the crate itself and cargo's hash, from a file such as `libglam-1f2e.rlib`.
    pub fn crate_and_hash(&self) -> (&str, Option<&str>) {
        let stem = self.file.file_stem().and_then(|it| it.to_str()).unwrap_or_default();
        let stem = stem.strip_prefix("lib").unwrap_or(stem);
        stem.split_once('-').map_or((stem, None), |(name, hash)| (name, Some(hash)))
    }

    pub fn is_hipthreads(&self) -> bool {
        is_hipthreads(self.crate_and_hash().0)
    }
}

pub fn is_hipthreads(name: &str) -> bool {
    let parts = "abi core describe driver kernels macros scheduler system";
    name.strip_prefix("hipthreads_")
        .map_or(name == "hipthreads", |part| parts.split(' ').any(|it| it == part))
}

/// The checks that a crate is compiled with.
#[derive(Clone, Copy, Debug, Default, Hash, PartialEq)]
pub struct Checks {
    pub overflow: bool,
    pub debug_assertions: bool,
}

#[derive(Debug, Default)]
pub struct Options {
    pub crate_name: Option<String>,
    pub edition: Option<String>,
    pub externs: Vec<Extern>,
    /// Where cargo has put the dependencies.
    pub searched: Vec<PathBuf>,
    /// The arguments `--cfg` and `--remap-path-prefix`.
    pub source_flags: Vec<String>,
    /// The arguments `--target` and `--sysroot`.
    pub target_flags: Vec<String>,
    /// Whether it asks for more than the target's usual processor.
    pub chooses_processor: bool,
    pub overflow_checks: Option<bool>,
    pub debug_assertions: Option<bool>,
    is_optimised: bool,
    out_dir: Option<PathBuf>,
    extra_filename: String,
}

impl Options {
    pub fn read(arguments: impl IntoIterator<Item = String>) -> Result<Self> {
        let mut words = Vec::new();
        for argument in arguments {
            match argument.strip_prefix('@') {
                Some(file) => words.extend(files::read(Path::new(file))?.lines().map(String::from)),
                None => words.push(argument),
            }
        }
        let (mut found, mut words) = (Self::default(), words.iter().map(String::as_str));
        while let Some(word) = words.next() {
            let mut value = |option: &str| match word.strip_prefix(option)? {
                "" => words.next(),
                rest if option.starts_with("--") => rest.strip_prefix('='),
                rest => Some(rest),
            };
            if word == "--test" {
                found.source_flags.push("--cfg=test".into());
            } else if word == "-O" {
                found.is_optimised = true;
            } else if let Some(name) = value("--crate-name") {
                found.crate_name = Some(name.into());
            } else if let Some(edition) = value("--edition") {
                found.edition = Some(edition.into());
            } else if let Some(folder) = value("--out-dir") {
                found.out_dir = Some(folder.into());
            } else if let Some(dependency) = value("--extern") {
                let Some((name, file)) = dependency.split_once('=') else { continue };
                let name = name.rsplit(':').next().unwrap_or(name);
                // A crate may come twice, as its metadata and its code.
                if found.externs.iter().all(|it| it.name != name) {
                    found.externs.push(Extern { name: name.into(), file: file.into() });
                }
            } else if let Some(path) = value("-L") {
                found.searched.extend(path.strip_prefix("dependency=").map(PathBuf::from));
            } else if let Some(option) = value("-C").or_else(|| value("--codegen")) {
                found.read_codegen(option);
            } else {
                let mut flag = |name: &str| Some(format!("{name}={}", value(name)?));
                found.source_flags.extend(flag("--cfg").or_else(|| flag("--remap-path-prefix")));
                found.target_flags.extend(flag("--target").or_else(|| flag("--sysroot")));
            }
        }
        Ok(found)
    }

    fn read_codegen(&mut self, option: &str) {
        let (name, setting) = option.split_once('=').unwrap_or((option, "on"));
        let is_on = matches!(setting, "y" | "yes" | "on" | "true");
        match name.replace('_', "-").as_str() {
            "overflow-checks" => self.overflow_checks = Some(is_on),
            "debug-assertions" => self.debug_assertions = Some(is_on),
            "opt-level" => self.is_optimised = setting != "0",
            "extra-filename" => self.extra_filename = setting.into(),
            "target-cpu" | "target-feature" => self.chooses_processor = true,
            _ => {}
        }
    }

    pub fn checks(&self) -> Checks {
        let debug_assertions = self.debug_assertions.unwrap_or(!self.is_optimised);
        Checks { overflow: self.overflow_checks.unwrap_or(debug_assertions), debug_assertions }
    }

    /// The file in which rustc lists what the crate was made from.
    pub fn dep_info(&self) -> Option<PathBuf> {
        let name = format!("{}{}.d", self.crate_name.as_ref()?, self.extra_filename);
        std::path::absolute(self.out_dir.as_ref()?.join(name)).ok()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(line: &str) -> Options {
        Options::read(line.split(' ').map(String::from)).unwrap()
    }

    #[test]
    fn checks_have_the_defaults_of_rustc() {
        let checks = |line: &str| {
            let checks = read(line).checks();
            (checks.overflow, checks.debug_assertions)
        };
        assert_eq!(checks("a.rs"), (true, true));
        assert_eq!(checks("-O"), (false, false));
        assert_eq!(checks("-C opt-level=s -Cdebug-assertions"), (true, true));
        assert_eq!(checks("-Copt-level=3 --codegen=overflow_checks=yes"), (true, false));
        assert_eq!(checks("-Coverflow-checks -C overflow-checks=off"), (false, true));
    }

    #[test]
    fn conditions_and_crates_are_kept() {
        let found =
            read("--test --cfg a --check-cfg b --cfg=c --extern priv:x=d/libhipthreads-1.rlib");
        assert_eq!(found.source_flags, ["--cfg=test", "--cfg=a", "--cfg=c"]);
        assert!(found.externs[0].name == "x" && found.externs[0].is_hipthreads());
        assert!(!read("--extern x=libhipthreads_extras-1.rlib").externs[0].is_hipthreads());
    }
}
