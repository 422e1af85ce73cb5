//! The ways that a program can take to the device, and the root of a batch for each.

use std::{fs, io};

use clap::ValueEnum;

use crate::program::{Program, without_macros};

/// What a module that rustc compiles needs its own copy of.
const LIBRARY: [(&str, &str); 5] = [
    ("containers", include_str!("../src/containers.rs")),
    ("log", include_str!("../src/log.rs")),
    ("standard", include_str!("../src/standard.rs")),
    ("support", include_str!("../src/support.rs")),
    ("values", include_str!("../src/values.rs")),
];

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Path {
    /// Each function has `#[device]`.
    Macros,
    /// A batch and its support code are one `#[device(rustc)]` module.
    Rustc,
    /// The same, but the module catches each panic and resumes it, which makes them `std`'s exceptions.
    RustcCatching,
}

impl Path {
    pub fn name(self) -> String {
        self.to_possible_value().map(|it| it.get_name().into()).unwrap_or_default()
    }

    /// Writes the files of a batch, and returns the items of its root.
    pub fn write(
        self,
        folder: &std::path::Path,
        programs: &[Program],
        inputs: u64,
    ) -> io::Result<String> {
        let names: Vec<&str> = programs.iter().map(|it| it.name.as_str()).collect();
        let arm = |(at, name)| format!("{at} => {name}::body(log, input),\n");
        let arms: String = names.iter().enumerate().map(arm).collect();
        let select = format!(
            "fn select(program: usize, log: &Log, input: u64) -> u64 {{\n\
             match program {{\n{arms}_ => 0,\n}}\n}}\n"
        );
        let mut modules = String::new();
        if self == Self::Macros {
            for program in programs {
                fs::write(folder.join(program.file()), &program.source)?;
                modules += &format!("mod {};\n", program.name);
            }
            return Ok(format!(
                "{modules}#[device]\n{select}hipthreads::batch!(select, {names:?}, {inputs});\n"
            ));
        }

        for (name, source) in
            LIBRARY.into_iter().chain(programs.iter().map(|it| (&*it.name, &*it.source)))
        {
            fs::write(folder.join(format!("{name}.rs")), within_module(source))?;
            modules += &format!("mod {name} {{ include!(\"{name}.rs\"); }}\n");
        }
        let call = match self {
            Self::RustcCatching => {
                "panic::catch_unwind(panic::AssertUnwindSafe(call)).unwrap_or_else(|it| panic::resume_unwind(it))"
            }
            _ => "call()",
        };
        Ok(format!(
            "#[device(rustc)]\nmod whole {{\n{FRAME}{modules}pub(crate) {select}\
             fn guarded(call: impl FnOnce() -> u64) -> u64 {{ {call} }}\n}}\n\
             hipthreads::batch!(mod whole, {names:?}, {inputs});\n"
        ))
    }
}

/// The rest of the module: what programs can name, and its entry.
const FRAME: &str = "\
use std::panic;
pub(crate) use self::log::Log;

mod program {
    pub use std::thread as this_thread;
    pub use super::{containers::*, log::{Log, Token}, standard::*, support::*, values::*};
}

struct Recorder<'a>(Log, &'a mut [u64]);

impl Drop for Recorder<'_> {
    fn drop(&mut self) {
        (0..self.0.word_count()).for_each(|index| self.1[index] = self.0.word(index));
    }
}

pub fn run(program: usize, input: u64, failing_drop: u64, words: &mut [u64]) -> u64 {
    let recorder = Recorder(Log::new(input, failing_drop), words);
    guarded(|| select(program, &recorder.0, input))
}
";

/// A file as the module includes it, line for line.
fn within_module(source: &str) -> String {
    let source =
        without_macros(source).replace("//!", "//").replace("use hipthreads::prelude::*;", "");
    source.replace("use hipthreads::", "use super::").replace("use crate::", "use super::")
}
