//! Compiles the module's copy, and links it with all that it calls.

use std::path::{Path, PathBuf};

use super::cache::Entry;
use super::dependencies::Libraries;
use super::files::{self, Inputs};
use super::json::Json;
use super::{Error, Request, Result, rustc};

const COPY: &str = "hipthreads-module.rs";

pub struct Compiled {
    pub bitcode: PathBuf,
    /// What it includes.
    pub inputs: Inputs,
}

/// The errors that rustc found.
pub struct Rejection {
    /// The first.
    pub error: Error,
    messages: String,
}

impl Rejection {
    pub fn mentions(&self, name: &str) -> bool {
        self.messages.contains(&format!("`{name}`"))
    }
}

pub fn compile(
    request: &Request,
    libraries: &Libraries,
    entry: &Entry,
) -> Result<std::result::Result<Compiled, Rejection>> {
    let (outer, work) = (&request.outer, &entry.work);
    files::empty_folder(work)?;
    let mirror = work.join("mirror");
    let folder = mirror_folder(request, &mirror)?;
    let (root, copy) = (work.join("root.rs"), folder.join(COPY));
    files::write(&copy, &request.text)?;
    let inside = request.parents.iter().rfold(format!("include!({copy:?});"), |inside, parent| {
        format!("pub mod {parent} {{ {inside} }}")
    });
    let crates = "extern crate alloc; extern crate hipthreads_system;";
    files::write(&root, format!("#![recursion_limit = \"1024\"] {crates} {inside}"))?;

    let name = outer.crate_name.as_deref().unwrap_or("rust_out");
    let edition = outer.edition.as_deref().unwrap_or("2015");
    let mut command = rustc::command(request, name, edition, outer.checks());
    command.arg(&root).args(&outer.source_flags).arg("--out-dir").arg(work);
    // Only for `link` does rustc take the dependencies in. The plugin's flag spares it the machine code.
    command.args(["--crate-type=staticlib", "--emit=link,llvm-bc,dep-info", "-Clinker-plugin-lto"]);
    command.arg("--error-format=json");
    // What is linked is not yet optimised, so that functions of `std` can still be replaced.
    command.args(["-Clto=fat", "-Cno-prepopulate-passes", "-Cmetadata=hipthreads-module"]);
    let file = Path::new(&request.file);
    for (from, to) in
        [(work, Path::new("hipthreads")), (&folder, file.parent().unwrap_or(file)), (&copy, file)]
    {
        command.arg(format!("--remap-path-prefix={}={}", from.display(), to.display()));
    }
    libraries.offer_to(&mut command);
    let output = rustc::run(request, &mut command, &entry.lock)?;
    if !output.status.success() {
        let printed = String::from_utf8_lossy(&output.stderr);
        let failure =
            || format!("rustc failed on this module ({}):\n{printed}", output.status).into();
        return rejection(&printed, &request.file).map(Err).ok_or_else(failure);
    }

    let mut inputs = Inputs::parse(&files::read(&work.join(format!("{name}.d")))?);
    inputs.files.retain(|it| *it != root && *it != copy);
    for file in &mut inputs.files {
        if let Ok(real) = file.strip_prefix(&mirror) {
            *file = Path::new("/").join(real);
        }
    }
    Ok(Ok(Compiled { bitcode: work.join(format!("{name}.bc")), inputs }))
}

/// Makes a folder for the copy, from which a relative path leads where it does from the original.
fn mirror_folder(request: &Request, mirror: &Path) -> Result<PathBuf> {
    let original = std::path::absolute(&request.local_file).ok();
    let original = original.and_then(|it| it.parent()?.canonicalize().ok());
    let Some(original) = original.filter(|_| request.text.contains("include")) else {
        return Ok(mirror.into());
    };
    let image = |path: &Path| mirror.join(path.strip_prefix("/").unwrap_or(path));
    files::create_folder(&image(&original))?;
    for path in original.ancestors().flat_map(files::list).filter(|it| !original.starts_with(it)) {
        std::os::unix::fs::symlink(&path, image(&path)).map_err(files::failure(&path))?;
    }
    Ok(image(&original))
}

fn rejection(printed: &str, file: &str) -> Option<Rejection> {
    let errors =
        printed.lines().filter_map(Json::parse).filter(|it| it["level"].text() == Some("error"));
    let errors = Vec::from_iter(errors);
    let first = errors.first()?;
    let primary = first["spans"].list()?.iter().find(|it| it["is_primary"].word() == Some(true));
    // An error inside another crate's macro belongs where the module calls that.
    let mut spans = std::iter::successors(primary, |it| Some(&it["expansion"]["span"]))
        .take_while(|it| it["file_name"].text().is_some());
    let own = spans.find(|it| it["file_name"].text() == Some(file));
    let number = |key: &str| own.and_then(|it| it[key].word()).unwrap_or(0);
    let text = first["message"].text()?.into();
    Some(Rejection {
        error: Error {
            is_rustcs: true,
            line: number("line_start"),
            column: number("column_start"),
            text,
        },
        messages: errors.iter().filter_map(|it| it["message"].text()).collect(),
    })
}
