//! Compiles the module's dependencies and `hipthreads-system` to libraries of bitcode, which all
//! modules and crates of a target folder share.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::OnceLock;

use super::files::{self, Lock};
use super::options::{Checks, Extern};
use super::records::{Dependency, Graph, Library};
use super::{Error, Request, Result, rustc, script};

/// A crate that rustc can load.
#[derive(Clone)]
struct Compiled {
    file: PathBuf,
    /// Changes whenever the file does.
    key: String,
    /// Where it and all that it depends on are.
    folders: BTreeSet<PathBuf>,
}

impl Compiled {
    fn of_macro(file: &Path) -> Self {
        let folders = file.parent().map(PathBuf::from).into_iter().collect();
        Self { file: file.into(), key: files::hash(files::stamp(file)), folders }
    }
}

/// The crates that another can name.
pub struct Libraries(Vec<(String, Compiled)>);

impl Libraries {
    fn folders(&self) -> BTreeSet<PathBuf> {
        self.0.iter().flat_map(|it| it.1.folders.clone()).collect()
    }

    pub fn offer_to(&self, command: &mut Command) {
        command
            .args(self.0.iter().map(|(name, it)| format!("--extern={name}={}", it.file.display())));
        command.args(self.folders().iter().map(|it| format!("-Ldependency={}", it.display())));
    }
}

pub fn build(request: &Request, named: &[&Extern]) -> Result<Libraries> {
    let graph = Graph::read(request, named)?;
    let results =
        Vec::from_iter(graph.libraries.iter().map(|_| OnceLock::<Result<Compiled>>::new()));
    let wait_for = |list: &[(String, Dependency)]| {
        let one = |dependency: &Dependency| match dependency {
            Dependency::Library(place) => results[*place].wait().clone(),
            Dependency::Macro(file) => Ok(Compiled::of_macro(file)),
            Dependency::Hipthreads => attributes(request),
        };
        let all = list.iter().map(|(name, it)| Ok((name.clone(), one(it)?)));
        all.collect::<Result<_>>().map(Libraries)
    };
    std::thread::scope(|scope| {
        for (library, result) in graph.libraries.iter().zip(&results) {
            let compile =
                || dependency(request, &graph, library, &wait_for(&library.dependencies)?);
            scope.spawn(move || _ = result.set(compile()));
        }
        let system = system(request)?;
        let mut libraries = wait_for(&graph.named)?;
        libraries.0.push(("hipthreads_system".into(), system));
        Ok(libraries)
    })
}

/// Changes whenever a source of `hipthreads-system` does.
pub fn system_key(request: &Request) -> String {
    fn contents(path: &Path) -> String {
        let inside = BTreeSet::from_iter(files::list(path).map(|it| contents(&it)));
        files::hash((path, std::fs::read(path).ok(), inside))
    }
    contents(request.system.parent().unwrap_or(&request.system))
}

fn system(request: &Request) -> Result<Compiled> {
    let name = "hipthreads_system";
    let mut command = rustc::command(request, name, "2024", Checks::default());
    command.arg(&request.system);
    compile(request, name, command, "", &system_key(request), &Libraries(Vec::new()), |_, _, _| {
        Ok(())
    })
}

/// What a dependency finds in place of hipthreads: the attributes, which leave their items alone here.
fn attributes(request: &Request) -> Result<Compiled> {
    const SOURCE: &str = "pub use prelude::*;
        pub mod prelude { pub use hipthreads_macros::{DeviceType, device, device_thread}; }";
    let name = "hipthreads";
    let command = rustc::command(request, name, "2024", Checks::default());
    let macros = Libraries(vec![("hipthreads_macros".into(), Compiled::of_macro(&request.macros))]);
    compile(
        request,
        name,
        command,
        &files::hash(&request.macros),
        SOURCE,
        &macros,
        |command, folder, _| {
            command.arg(folder.join("lib.rs"));
            files::write(&folder.join("lib.rs"), SOURCE)
        },
    )
}

fn dependency(
    request: &Request,
    graph: &Graph,
    library: &Library,
    used: &Libraries,
) -> Result<Compiled> {
    let Library { name, package, inputs, .. } = library;
    let mut command = rustc::command(request, name, &package.edition(), library.checks);
    command.current_dir(&package.working_folder).arg(&inputs.files[0]);
    command.args(library.features.iter().map(|it| format!("--cfg=feature=\"{it}\"")));
    command.args(&library.flags.source_flags).env("CARGO_CRATE_NAME", name);
    package.describe_to(&mut command);
    for (name, value) in &inputs.variables {
        match value {
            Some(value) => command.env(name, value),
            None => command.env_remove(name),
        };
    }
    compile(
        request,
        name,
        command,
        &library.identity,
        &library.stamp,
        used,
        |command, folder, lock| script::apply(request, graph, library, command, folder, lock),
    )
    .map_err(|mut error| {
        if library.dependencies.iter().any(|it| matches!(it.1, Dependency::Hipthreads)) {
            error.text += "\na crate that a `#[device(rustc)]` module depends on can use only the \
                attributes of hipthreads; move what the module needs to a crate of its own";
        }
        error
    })
}

/// Runs `command` unless it has run with the same `stamp` and dependencies. Each `identity` has one
/// folder, so a library that is edited replaces itself.
fn compile(
    request: &Request,
    name: &str,
    mut command: Command,
    identity: &str,
    stamp: &str,
    used: &Libraries,
    prepare: impl FnOnce(&mut Command, &Path, &Lock) -> Result<()>,
) -> Result<Compiled> {
    let arguments = Vec::from_iter(command.get_args());
    let hash =
        files::hash((identity, arguments, &request.rustc, &request.system))[..16].to_string();
    let keys = Vec::from_iter(used.0.iter().map(|it| &it.1.key));
    let key = files::hash((
        &hash,
        stamp,
        keys,
        files::stamp(&request.rustc),
        files::stamp(&request.llvm),
    ));
    let folder = request.folder.join(format!("libraries/{name}-{hash}"));
    let (file, key_file) = (folder.join(format!("lib{name}-{hash}.rlib")), folder.join("key"));
    let lock = Lock::wait(&folder.with_extension("lock"))?;
    if !(file.exists() && files::read(&key_file).is_ok_and(|it| it == key)) {
        _ = std::fs::remove_file(&key_file);
        files::empty_folder(&folder)?;
        prepare(&mut command, &folder, &lock)?;
        used.offer_to(&mut command);
        // With this, the library holds bitcode in place of machine code.
        command.args(["--crate-type=rlib", "-Clinker-plugin-lto", "--out-dir"]).arg(&folder);
        command.args([format!("-Cmetadata={hash}"), format!("-Cextra-filename=-{hash}")]);
        let output = rustc::run(request, &mut command, &lock)?;
        if !output.status.success() {
            let printed = String::from_utf8_lossy(&output.stderr);
            let start = Vec::from_iter(printed.lines().take(40)).join("\n");
            let status = output.status;
            return Err(Error::from(format!(
                "`{name}` does not compile for the device ({status}):\n{start}"
            )));
        }
        files::write(&key_file, &key)?;
    }
    let mut folders = used.folders();
    folders.insert(folder);
    Ok(Compiled { file, key, folders })
}
