//! Turns a translation unit into a code object, with hiprtc, NVRTC or the system's C++ compiler.

mod cache;
mod cxx;
pub(crate) mod precompiled;
mod rtc;
mod target;

use std::fs;
use std::path::{Path, PathBuf};

use hipthreads_abi::error::{Error, ErrorKind, Result};
use log::Level;
use once_cell::sync::OnceCell;
use xxhash_rust::xxh3::xxh3_64;

use self::cache::{Cache, Key};
pub use self::precompiled::COMPILE_FOR;
pub(crate) use self::target::Target;
use crate::backend::Backend;
use crate::env;
use crate::log_at;

/// A log longer than this is cut: the first errors are the ones that matter.
const MAX_LOG_CHARS: usize = 8000;

/// A compiled module, ready to load.
pub struct CodeObject(Vec<u8>);

impl CodeObject {
    pub(crate) fn bytes(&self) -> &[u8] {
        &self.0
    }
}

pub(crate) struct Output {
    /// `None` if the source was rejected.
    pub code: Option<Vec<u8>>,
    pub log: String,
}

pub(crate) trait Compiler: Sync {
    /// Its name, version and file. It changes when the compiler does.
    fn identity(&self) -> &str;

    /// That of the ROCm or CUDA release that it is from.
    fn major_version(&self) -> u32;

    /// Options that give Rust's exact arithmetic. Fails if the compiler does not know the target.
    fn options(&self, target: &Target) -> Result<Vec<String>>;

    fn run(&self, options: &[String], source: &str) -> Result<Output>;
}

/// `driver_version` is the major version of the driver that will load the code, if one will.
pub(crate) fn compiler(
    backend: Backend,
    driver_version: Option<u32>,
) -> Result<&'static dyn Compiler> {
    Ok(match backend {
        Backend::Hip => rtc::Rtc::hiprtc(driver_version)?,
        Backend::Cuda => {
            rtc::Rtc::nvrtc(driver_version.unwrap_or(u32::MAX), driver_version.is_some())?
        }
        Backend::Cpu => cxx::Cxx::get()?,
    })
}

/// The same, but it fails unless the compiler knows the target.
pub(crate) fn compiler_for(
    target: &Target,
    driver_version: Option<u32>,
) -> Result<&'static dyn Compiler> {
    let knowing = |compiler: &'static dyn Compiler| compiler.options(target).map(|_| compiler);
    let newest = compiler(target.backend, driver_version)?;
    knowing(newest).or_else(|error| match target.backend {
        // NVRTC 13 has dropped Volta.
        Backend::Cuda if newest.major_version() > 12 => {
            let older = rtc::Rtc::nvrtc(12, driver_version.is_some());
            older.and_then(|older| knowing(older)).map_err(|_| error)
        }
        _ => Err(error),
    })
}

/// Fails unless there is a way to get code for the target.
pub(crate) fn check_target(target: &Target, driver_version: Option<u32>) -> Result<()> {
    if precompiled::has_target(target, driver_version) {
        return Ok(());
    }
    compiler_for(target, driver_version).map(drop)
}

struct Settings {
    dump: Option<PathBuf>,
    check_targets: Vec<Target>,
    cache: Option<Cache>,
}

fn settings() -> Result<&'static Settings> {
    static SETTINGS: OnceCell<Settings> = OnceCell::new();
    SETTINGS.get_or_try_init(|| {
        let check_targets =
            env::parse_with("HIPTHREADS_CHECK_TARGETS", Target::LIST_SYNTAX, Target::parse_list)?;
        Ok(Settings {
            dump: env::path("HIPTHREADS_DUMP"),
            check_targets: check_targets.unwrap_or_default(),
            cache: cache_folder().and_then(|folder| Cache::open(folder, cache::USUAL_LIMIT)),
        })
    })
}

/// Reports a bad variable at the first use of the library, not at its first compilation.
pub(crate) fn check_settings() -> Result<()> {
    settings().map(drop)
}

/// `None` if the cache is turned off, or the user has no home.
pub(crate) fn cache_folder() -> Option<PathBuf> {
    if let Some(folder) = env::path("HIPTHREADS_CACHE") {
        return (folder != Path::new("off")).then_some(folder);
    }
    let base = env::path("XDG_CACHE_HOME").filter(|path| path.is_absolute());
    Some(base.or_else(|| Some(env::path("HOME")?.join(".cache")))?.join("hipthreads"))
}

/// Compiles `source` for `target`, and for each target that the user wants checked.
pub(crate) fn module(
    target: &Target,
    driver_version: Option<u32>,
    source: &str,
) -> Result<CodeObject> {
    let settings = settings()?;
    let build = |target: &Target, driver_version| {
        let code = match precompiled::find(target, driver_version, source) {
            Some(code) => code.to_vec(),
            None => cached(
                settings.cache.as_ref(),
                compiler_for(target, driver_version)?,
                target,
                source,
            )?,
        };
        dump(source, &target.extension(), &code)?;
        Result::<_>::Ok(code)
    };

    dump(source, "cpp", source.as_bytes())?;
    let code = build(target, driver_version)?;
    for other in settings.check_targets.iter().filter(|other| *other != target) {
        build(other, None).map_err(|e| {
            Error::new(e.kind(), format!("HIPTHREADS_CHECK_TARGETS has {}, but {e}", other.name))
        })?;
    }
    Ok(CodeObject(code))
}

fn cached(
    cache: Option<&Cache>,
    compiler: &dyn Compiler,
    target: &Target,
    source: &str,
) -> Result<Vec<u8>> {
    let options = compiler.options(target)?;
    let parts = [compiler.identity(), &target.name, source];
    let key = Key::of(parts.into_iter().chain(options.iter().map(String::as_str)));
    if let Some(code) = cache.and_then(|cache| cache.get(key)) {
        return Ok(code);
    }
    let start = std::time::Instant::now();
    let (code, _) = run(compiler, target, &options, source)?;
    log_at!(
        Level::Debug,
        "compiled {} bytes for {} in {:?}",
        source.len(),
        target.name,
        start.elapsed()
    );
    if let Some(cache) = cache {
        cache.put(key, &code);
    }
    Ok(code)
}

/// The code object and the compiler's log.
pub(crate) fn run(
    compiler: &dyn Compiler,
    target: &Target,
    options: &[String],
    source: &str,
) -> Result<(Vec<u8>, String)> {
    let Output { code, log } = compiler.run(options, source)?;
    let Some(code) = code else {
        let log: String = log.trim().chars().take(MAX_LOG_CHARS).collect();
        let (compiler, target) = (compiler.identity(), &target.name);
        let text = format!(
            "{compiler} could not compile the generated code for {target}. Set HIPTHREADS_DUMP \
             to a folder to keep the source.\n{log}"
        );
        return Err(Error::new(ErrorKind::Compile, text));
    };
    Ok((code, log))
}

/// Whether [`dump`] writes anything.
pub fn is_dumping() -> bool {
    settings().is_ok_and(|settings| settings.dump.is_some())
}

/// Keeps a file in the folder of `HIPTHREADS_DUMP`, named after the source that it belongs to.
pub fn dump(source: &str, extension: &str, contents: &[u8]) -> Result<()> {
    let Some(folder) = &settings()?.dump else { return Ok(()) };
    let name = format!("{:016x}.{extension}", xxh3_64(source.as_bytes()));
    fs::create_dir_all(folder).and_then(|()| fs::write(folder.join(name), contents)).map_err(
        |why| {
            let text = format!("HIPTHREADS_DUMP is {folder:?}, which cannot be written to: {why}");
            Error::new(ErrorKind::Config, text)
        },
    )
}

/// Tells apart two builds of a compiler that report one version.
fn file_identity(path: &Path) -> String {
    let bytes = fs::metadata(path).map_or(0, |file| file.len());
    format!("{}, {bytes} bytes", path.display())
}
