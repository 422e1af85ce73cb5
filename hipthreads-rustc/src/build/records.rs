//! What cargo has recorded of the outer build's dependencies.
//!
//! Cargo calls one run of rustc or of a build script a *unit*. Each has a fingerprint, and a file of
//! JSON with its features and the fingerprints of the units that it depends on. None of that is
//! promised, so whatever does not read as expected is an error.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use super::files::{self, Inputs};
use super::json::Json;
use super::options::{Checks, Extern, Options, is_hipthreads};
use super::package::Package;
use super::profile::Profile;
use super::workspace::Workspace;
use super::{Error, Request, Result};

/// A library, as the outer build compiled it.
pub struct Library {
    pub name: String,
    /// Tells it from other builds of the same crate.
    pub identity: String,
    /// Changes whenever cargo compiles it.
    pub stamp: String,
    pub package: Package,
    pub inputs: Inputs,
    pub features: Vec<String>,
    pub checks: Checks,
    /// What `RUSTFLAGS` and cargo's configuration added.
    pub flags: Options,
    pub dependencies: Vec<(String, Dependency)>,
    pub script: Option<Script>,
}

#[derive(Clone)]
pub enum Dependency {
    /// A place in [`Graph::libraries`].
    Library(usize),
    /// A procedural macro, which serves the inner build as it is.
    Macro(PathBuf),
    /// A crate of hipthreads, which is never compiled for the device.
    Hipthreads,
}

/// A build script that has run.
pub struct Script {
    pub program: Option<PathBuf>,
    pub printed: String,
    pub out_dir: PathBuf,
}

pub struct Graph {
    /// Each comes after those that it depends on.
    pub libraries: Vec<Library>,
    pub named: Vec<(String, Dependency)>,
}

/// Where the files of one unit are.
#[derive(Clone)]
struct Unit {
    package: String,
    hash: String,
    /// The file with its fingerprint, whose name says what kind of unit it is.
    file: PathBuf,
    /// Where a library's files are.
    libraries: PathBuf,
    /// Where a build script's are.
    own: PathBuf,
}

struct Record {
    features: Vec<String>,
    flags: Vec<String>,
    /// The name under which the unit knows each, and its fingerprint.
    dependencies: Vec<(String, String)>,
}

struct Reader {
    /// Folders such as `target/debug`. With `--target` there are two.
    profiles: Vec<PathBuf>,
    workspaces: Vec<PathBuf>,
    profile: Profile,
    units: Vec<(String, Unit)>,
    seen: HashMap<PathBuf, Dependency>,
    libraries: Vec<Library>,
}

impl Graph {
    pub fn read(request: &Request, named: &[&Extern]) -> Result<Self> {
        let folders = named.iter().map(|it| &it.file).chain(&request.outer.searched);
        let profile = |path: &PathBuf| {
            let path = std::path::absolute(path).ok()?;
            path.ancestors()
                .take(6)
                .find(|it| it.join("build").is_dir() && is_profile(it))
                .map(PathBuf::from)
        };
        let mut profiles = Vec::from_iter(folders.filter_map(profile));
        profiles.sort();
        profiles.dedup();
        let Workspace { roots, command } = Workspace::find(request);
        let folder = named.first().and_then(|it| profile(&it.file)).unwrap_or_default();
        let root = roots.first().unwrap_or(&request.folder);
        let mut reader = Reader {
            profiles,
            profile: Profile::read(&folder, root, &command, &request.outer),
            workspaces: roots,
            units: Vec::new(),
            seen: HashMap::new(),
            libraries: Vec::new(),
        };
        let named = named.iter().map(|it| Ok((it.name.clone(), reader.named(it)?)));
        Ok(Self { named: named.collect::<Result<_>>()?, libraries: reader.libraries })
    }
}

fn is_profile(folder: &Path) -> bool {
    [".fingerprint", ".cargo-lock", ".cargo-build-lock"].iter().any(|it| folder.join(it).exists())
}

fn unreadable(name: &str, what: &str) -> Error {
    Error::from(format!(
        "`#[device(rustc)]` cannot tell how `{name}` was built, because it cannot read {what}; a module \
         can use a dependency only if cargo builds it, and a newer cargo may need a newer hipthreads"
    ))
}

impl Reader {
    fn named(&mut self, wanted: &Extern) -> Result<Dependency> {
        let (name, hash) = wanted.crate_and_hash();
        let unit = self.find(name, |_, unit| {
            unit.crate_name().is_some_and(|it| it == name) && hash.is_none_or(|it| it == unit.hash)
        })?;
        self.library(&unit)
    }

    /// Cargo starts a crate once its dependencies' metadata is there, but records them only when
    /// their code is too. So this waits while one of them is being compiled.
    fn find(&mut self, name: &str, is_it: impl Fn(&str, &Unit) -> bool) -> Result<Unit> {
        let (mut last_busy, mut pause) = (Instant::now(), Duration::ZERO);
        let mut is_last_look = false;
        loop {
            // Without a hash in its files' names, the last build of a library has replaced the others.
            let found = self.units.iter().filter(|(print, unit)| is_it(print, unit));
            if let Some((_, unit)) = found.max_by_key(|it| files::modified(&it.1.file)) {
                return Ok(unit.clone());
            }
            std::thread::sleep(std::mem::replace(&mut pause, Duration::from_millis(200)));
            if is_last_look || self.profiles.is_empty() {
                return Err(unreadable(name, "its fingerprint in the target folder"));
            }
            is_last_look = last_busy.elapsed() > Duration::from_secs(2);
            self.units.clear();
            let running = running_compilers();
            for mut unit in self.profiles.iter().flat_map(|it| units_of(it)) {
                match unit.fingerprint() {
                    Some(print) => self.units.push((print, unit)),
                    None if unit.is_being_compiled(&running) => {
                        (last_busy, is_last_look) = (Instant::now(), false)
                    }
                    None => {}
                }
            }
        }
    }

    fn with_fingerprint(&mut self, name: &str, wanted: &str) -> Result<Unit> {
        self.find(name, |print, _| print == wanted)
    }

    fn library(&mut self, unit: &Unit) -> Result<Dependency> {
        if let Some(known) = self.seen.get(&unit.file) {
            return Ok(known.clone());
        }
        let missing = |what: &str| unreadable(&unit.package, what);
        let name = unit.crate_name().ok_or_else(|| missing("the name of its library"))?;
        if is_hipthreads(&name) {
            return Ok(Dependency::Hipthreads);
        }
        let stems = [format!("{name}-{}", unit.hash), name.clone()];
        let stem = stems.iter().find(|it| unit.libraries.join(format!("{it}.d")).exists());
        let stem = stem.ok_or_else(|| missing("the list of its sources"))?;
        let [dep_info, code, shared] =
            [format!("{stem}.d"), format!("lib{stem}.rlib"), format!("lib{stem}.so")]
                .map(|it| unit.libraries.join(it));
        let inputs = Inputs::parse(&files::read(&dep_info)?);
        let root = inputs.files.first().ok_or_else(|| missing("the list of its sources"))?;
        let package = Package::find(&unit.package, root, &self.workspaces);
        if !code.exists() && package.as_ref().is_none_or(Package::is_macro) && shared.exists() {
            return Ok(Dependency::Macro(shared));
        }
        let package =
            package.ok_or_else(|| missing(&format!("a manifest above `{}`", root.display())))?;
        let record = unit.record()?;
        let (mut dependencies, mut script) = (Vec::new(), None);
        for (name, print) in record.dependencies {
            let other = self.with_fingerprint(&name, &print)?;
            if files::name(&other.file).starts_with("run-") {
                script = Some(self.script(&other, &inputs, &print)?);
            } else {
                dependencies.push((name, self.library(&other)?));
            }
        }
        let flags = Options::read(record.flags)?;
        let place = Dependency::Library(self.libraries.len());
        self.seen.insert(unit.file.clone(), place.clone());
        self.libraries.push(Library {
            name,
            identity: files::hash(&unit.file),
            stamp: files::hash([&dep_info, &code].map(|it| files::stamp(it))),
            checks: self.profile.checks(&package, root.is_relative(), &flags),
            package,
            inputs,
            features: record.features,
            flags,
            dependencies,
            script,
        });
        Ok(place)
    }

    fn script(&mut self, run: &Unit, inputs: &Inputs, print: &str) -> Result<Script> {
        // Runs for the host and for the target can have one fingerprint.
        let out_dir =
            inputs.variables.iter().find(|it| it.0 == "OUT_DIR").and_then(|it| it.1.as_ref());
        let is_read = |unit: &Unit| out_dir.is_some_and(|it| it.contains(&unit.hash));
        let read = self.units.iter().find(|(other, unit)| other == print && is_read(unit));
        let run = read.map_or(run, |it| &it.1).clone();
        let printed = ["output", "run/stdout", "run/output"]
            .iter()
            .find_map(|it| files::read(&run.own.join(it)).ok());
        let printed =
            printed.ok_or_else(|| unreadable(&run.package, "what its build script printed"))?;
        let mut program = None;
        for (name, print) in run.record()?.dependencies {
            let unit = self.with_fingerprint(&name, &print)?;
            if files::name(&unit.file).starts_with("build-script-") {
                let mut all = files::list(&unit.own).chain(files::list(&unit.own.join("out")));
                program = all.find(|it| {
                    files::name(it).starts_with("build_script_") && it.extension().is_none()
                });
            }
        }
        Ok(Script { program, printed, out_dir: run.own.join("out") })
    }
}

/// The command lines of what compiles libraries for others to wait on.
fn running_compilers() -> Vec<String> {
    let lines =
        files::list(Path::new("/proc")).filter_map(|it| files::read(&it.join("cmdline")).ok());
    lines.filter(|line| line.contains("metadata,link")).collect()
}

/// Cargo has two layouts: `.fingerprint/PACKAGE-HASH` beside `deps`, and `build/PACKAGE/HASH/fingerprint`.
fn units_of(profile: &Path) -> Vec<Unit> {
    let mut units = Vec::new();
    for file in files::list(&profile.join(".fingerprint")) {
        let Some((package, hash)) = files::name(&file).rsplit_once('-') else { continue };
        let (libraries, own) =
            (profile.join("deps"), profile.join("build").join(files::name(&file)));
        units.push(Unit { package: package.into(), hash: hash.into(), file, libraries, own });
    }
    for package in files::list(&profile.join("build")) {
        for own in files::list(&package).filter(|it| it.join("fingerprint").is_dir()) {
            let (package, hash) = (files::name(&package).into(), files::name(&own).into());
            let libraries = own.join(if own.join("deps").exists() { "deps" } else { "out" });
            units.push(Unit { package, hash, file: own.join("fingerprint"), libraries, own });
        }
    }
    units
}

impl Unit {
    /// Moves `file` from the unit's folder to its fingerprint, which is empty while it is out of date.
    fn fingerprint(&mut self) -> Option<String> {
        let is_it = |file: &PathBuf| {
            let kinds = ["lib-", "build-script-", "run-build-script-"];
            file.extension().is_none() && kinds.iter().any(|it| files::name(file).starts_with(it))
        };
        let file = files::list(&self.file).find(is_it)?;
        let print = files::read(&file).ok().filter(|it| !it.is_empty())?;
        self.file = file;
        Some(print)
    }

    /// Whether one of these command lines compiles it and is past its macros, so that it cannot be
    /// waiting too.
    fn is_being_compiled(&self, running: &[String]) -> bool {
        let (folder, ending) = (self.libraries.to_string_lossy(), format!("-{}.d", self.hash));
        let option = format!("extra-filename=-{}", self.hash);
        let start = || files::modified(&self.file.join("invoked.timestamp"));
        let is_new_dep_info = |file: PathBuf| {
            files::name(&file).ends_with(&ending) && files::modified(&file) >= start()
        };
        running.iter().any(|line| line.contains(&option) && line.contains(&*folder))
            && files::list(&self.libraries).any(is_new_dep_info)
    }

    fn crate_name(&self) -> Option<String> {
        Some(files::name(&self.file).strip_prefix("lib-")?.replace('-', "_"))
    }

    fn record(&self) -> Result<Record> {
        let path = self.file.with_extension("json");
        loop {
            // Cargo writes this just after the fingerprint.
            let is_settled = !files::is_younger(&self.file, Duration::from_secs(2));
            let is_current = files::modified(&path) >= files::modified(&self.file);
            match files::read(&path).ok().and_then(|text| Record::parse(&text)) {
                Some(record) if is_current || is_settled => return Ok(record),
                None if is_settled => {
                    return Err(unreadable(&self.package, &format!("`{}`", path.display())));
                }
                _ => std::thread::sleep(Duration::from_millis(20)),
            }
        }
    }
}

impl Record {
    fn parse(text: &str) -> Option<Self> {
        let json = Json::parse(text)?;
        let dependency = |json: &Json| {
            let [_, name, .., print] = json.list()? else { return None };
            Some((name.text()?.into(), format!("{:016x}", print.word::<u64>()?.swap_bytes())))
        };
        Some(Self {
            features: match json["features"].text()? {
                "" => Vec::new(),
                list => Json::parse(list)?.texts()?,
            },
            flags: json["rustflags"].texts()?,
            dependencies: json["deps"].list()?.iter().map(dependency).collect::<Option<_>>()?,
        })
    }
}
