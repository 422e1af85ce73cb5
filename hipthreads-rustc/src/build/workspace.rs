//! Finds the outer build's workspace. Cargo tells only its own packages, by running rustc in its root.

use std::path::{Path, PathBuf};
use std::{env, fs};

use super::{Request, files};

pub struct Workspace {
    /// The folders that may be its root, the likeliest first.
    pub roots: Vec<PathBuf>,
    /// The command line of the cargo that builds it, if that is above this process.
    pub command: Vec<String>,
}

impl Workspace {
    pub fn find(request: &Request) -> Self {
        let cargo = cargo_above();
        let line = cargo.as_ref().and_then(|it| files::read(&it.join("cmdline")).ok());
        let line = line.unwrap_or_default();
        let manifest =
            line.split_once("\0--manifest-path").and_then(|it| it.1.get(1..)?.split('\0').next());

        let mut starts =
            Vec::from_iter(env::current_dir().ok().filter(|_| request.local_file.is_relative()));
        starts.extend(
            cargo.and_then(|it| it.join("cwd").join(manifest.unwrap_or(".")).canonicalize().ok()),
        );
        starts.push(request.folder.clone());
        starts.extend(env::var_os("PWD").map(PathBuf::from));
        starts.extend(env::current_dir());
        let folders = starts.iter().flat_map(|it| it.ancestors());
        Self {
            roots: folders.filter(|it| it.join("Cargo.lock").exists()).map(PathBuf::from).collect(),
            command: line.split_terminator('\0').map(String::from).collect(),
        }
    }
}

/// Its folder in `/proc`.
fn cargo_above() -> Option<PathBuf> {
    let mut process = PathBuf::from("/proc/self");
    while files::name(&fs::read_link(process.join("exe")).ok()?) != "cargo" {
        let status = files::read(&process.join("status")).ok()?;
        let parent = status.lines().find_map(|line| line.strip_prefix("PPid:"))?;
        process = Path::new("/proc").join(parent.trim());
    }
    Some(process)
}
