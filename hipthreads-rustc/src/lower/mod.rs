//! From the bitcode of a module, with all that it calls, to the *object* that the program carries.
//!
//! An object has only scalars, direct calls and aligned accesses, so loading one takes no knowledge of LLVM.

mod arithmetic;
mod body;
mod calls;
mod code;
mod data;
mod graph;
mod intrinsics;
mod leaves;
mod link;
mod memory;
mod optimise;
mod program;
mod refusals;
mod requests;
mod standard;

use std::fmt::Write;
use std::path::Path;

use self::code::List;
use self::program::Program;
use crate::llvm::{Module, Unusable};

pub struct Object {
    pub bytes: Vec<u8>,
    /// What the macro checks against the host's copy.
    pub summary: String,
}

/// A compile error. Its line is 0 if it has no place.
pub struct Failure {
    pub line: u32,
    pub column: u32,
    pub text: String,
}

fn unplaced(text: String) -> Failure {
    Failure { line: 0, column: 0, text }
}

/// `library` has the toolchain's LLVM, and `own_file` is the module's as debug information names it.
pub fn object(bitcode: &Path, library: &Path, own_file: &str) -> Result<Object, Failure> {
    let bytes = std::fs::read(bitcode)
        .map_err(|error| unplaced(format!("cannot read {}: {error}", bitcode.display())))?;
    std::panic::catch_unwind(|| lower(Module::read(&bytes, library), own_file)).unwrap_or_else(
        |thrown| {
            Err(unplaced(match thrown.downcast::<Unusable>() {
                Ok(why) => {
                    format!("`#[device(rustc)]` cannot use this toolchain's LLVM: {}", why.0)
                }
                Err(thrown) => {
                    let why = thrown
                        .downcast_ref::<String>()
                        .map(String::as_str)
                        .or(thrown.downcast_ref().copied());
                    format!(
                        "hipthreads failed to translate this module ({}); please report this",
                        why.unwrap_or_default()
                    )
                }
            }))
        },
    )
}

fn lower(module: Module, own_file: &str) -> Result<Object, Failure> {
    let summary = link::shapes(module);
    let needs = link::prepare(module, own_file)?;
    if let Some(folder) = std::env::var_os("HIPTHREADS_DUMP") {
        let _ = std::fs::write(Path::new(&folder).join("module.llvm"), module.text());
    }
    let mut program = Program::new(module, needs, own_file);
    let named = link::entries(module)
        .into_iter()
        .map(|it| (it.name().split_off(link::ENTRY.len()), program.function(it)));
    let mut entries: Vec<(String, usize)> = named.collect();
    let mut end_locals = program.hook("end_locals");
    let mut run_thread = if needs.threads { program.hook("run_thread") } else { end_locals };
    let format = program.hook("format_message");
    program.complete().map_err(|refusal| unplaced(body::cannot_run(&refusal)))?;
    program.sites.check(module.context(), own_file)?;

    let printing = program.printing();
    let mut roots: Vec<&mut usize> =
        entries.iter_mut().map(|it| &mut it.1).chain([&mut end_locals, &mut run_thread]).collect();
    roots.iter_mut().for_each(|root| **root = program.guarded(**root, printing[**root]));
    let Program { mut functions, image, .. } = program;
    requests::cut_calls(&mut functions, &mut roots, format);
    graph::prune(&mut functions, &mut roots);

    let used = image.bytes.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1);
    let mut text = format!("{} {} x", image.align, image.bytes.len());
    image.bytes[..used].iter().for_each(|byte| _ = write!(text, "{byte:02x}"));
    let entries: Vec<String> =
        entries.iter().map(|(name, function)| format!("{name} {function}")).collect();
    let _ = writeln!(
        text,
        "\n{}\n{}\n{end_locals} {run_thread} {}",
        List(&image.relocations),
        List(&entries),
        functions.len()
    );
    functions.iter().for_each(|function| _ = write!(text, "{function}"));
    Ok(Object { summary, bytes: text.into_bytes() })
}
