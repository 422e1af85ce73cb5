//! Changes to `std`'s own code, and checks of how a module uses it, before anything is inlined.

use super::Failure;
use super::link::{has_path, hook, redirect};
use crate::llvm::{Builder, Module, Value};

/// Where a panic starts to unwind, in one version or another.
const THROWING: [&str; 3] =
    ["panicking::resume_unwind", "rust_panic_without_hook", "rust_start_panic"];

fn file_of(function: Value) -> String {
    function.subprogram().map(|it| it.file_name()).unwrap_or_default()
}

fn calls_to(function: Value) -> Vec<Value> {
    function.users().into_iter().filter(|it| it.is_call() && it.callee() == function).collect()
}

/// The device's environment is empty, so reading it would silently give another result than on the host.
pub fn refuse_environment(functions: &[Value], own_file: &str) -> Result<(), Failure> {
    let readers = functions.iter().filter(|it| file_of(**it).ends_with("std/src/env.rs"));
    for call in
        readers.flat_map(|it| calls_to(*it)).filter(|it| functions.contains(&it.block().function()))
    {
        if let Some(frame) =
            call.frames().into_iter().find(|it| !it.file.ends_with("std/src/env.rs"))
            && frame.file == own_file
        {
            let text =
                "`std::env` cannot run on a device, which has no environment; pass the value in"
                    .into();
            return Err(Failure { line: frame.line, column: frame.column, text });
        }
    }
    Ok(())
}

/// Removes two paths that would make one recursive cycle of all formatting, all destructors and all panics.
pub fn untangle(module: Module, builder: Builder, functions: &[Value]) {
    for &function in functions {
        // All that these drop while they unwind is an empty box, unless memory has run out.
        if THROWING.iter().any(|path| has_path(&function.name(), path))
            && !function.is_declaration()
        {
            function.run("lower-invoke,simplifycfg");
        }
        // Outside `std::io`, `std` writes so only its last words before an abort.
        let path = || function.subprogram().map(|it| it.path(module.context())).unwrap_or_default();
        if file_of(function).contains("std/src/io/") && path().ends_with("Write::write_fmt") {
            let is_fatal = |call: &Value| {
                call.frames().first().is_some_and(|it| {
                    it.file.contains("library/std/src/") && !it.file.contains("std/src/io/")
                })
            };
            calls_to(function)
                .into_iter()
                .filter(is_fatal)
                .for_each(|call| redirect(builder, call, hook(module, "say_nothing")));
        }
    }
}
