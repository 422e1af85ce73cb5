//! Has `hipthreads-rustc` compile a module's copy, and turns its answer into items.

use std::io::{self, Write};
use std::path::PathBuf;
use std::process::{Command, Stdio};

use proc_macro2::{Span, TokenStream};
use quote::quote;
use syn::ItemMod;

use super::outside::Seal;
use super::source::Source;
use super::tool::Tool;
use super::{hygiene, surroundings};
use crate::{compiler, second_run};

pub enum Outcome {
    /// This compiler makes no program.
    Skipped,
    Built {
        /// A file that is named after its contents.
        object: PathBuf,
        /// The number and the shape of each of its types.
        shapes: Vec<u64>,
        /// Items to put beside the module. They stop the build if the copy would differ from it,
        /// and make cargo build the crate again when the tool changes.
        checks: TokenStream,
    },
    /// Items that report the error.
    Failed(TokenStream),
}

/// `copy` is the module with all that is added to it for the device.
pub fn compile(module: &ItemMod, copy: TokenStream) -> Outcome {
    if let Err(error) = hygiene::check(module).and_then(|()| surroundings::check_globs(module)) {
        return Outcome::Failed(error.to_compile_error());
    }
    if !compiler::makes_code() || second_run::purpose().is_some() {
        return Outcome::Skipped;
    }
    let outcome = Source::write(module, copy).and_then(|source| {
        let text = |error| format!("`#[device(rustc)]` cannot run its compiler: {error}");
        run(module, &source).map_err(|error| syn::Error::new(Span::call_site(), text(error)))
    });
    outcome.unwrap_or_else(|error| Outcome::Failed(error.to_compile_error()))
}

fn run(module: &ItemMod, source: &Source) -> io::Result<Outcome> {
    let (tool, at) = (Tool::get()?, source.origin);
    let parents = surroundings::parents(at);
    let mut command = Command::new(&tool.program);
    command.args([&tool.folder, &tool.rustc, &tool.llvm, &tool.system, &tool.macros]);
    command.arg(at.file()).arg(at.local_file().unwrap_or_default());
    command.args([parents.join(" "), source.crates.join(" ")]);
    command.args(["--crate-name", &compiler::crate_name()]).args(std::env::args_os().skip(1));
    let mut child =
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn()?;
    // If it reads nothing, its answer says why.
    _ = child.stdin.take().map(|mut input| input.write_all(source.text.as_bytes()));
    let output = child.wait_with_output()?;
    let answer = String::from_utf8_lossy(&output.stdout);
    let place = |place: &str| {
        let (line, column) = place.split_once(' ')?;
        source.span_at(line.parse().ok()?, column.parse().ok()?)
    };
    let place = |text: &str| place(text).unwrap_or(module.ident.span());
    Ok(match Vec::from_iter(answer.splitn(3, '\n'))[..] {
        ["built", object, summary] if output.status.success() => {
            let sources = tool.sources.iter().map(|it| it.to_string_lossy());
            let mut checks = quote!(#(const _: usize = ::core::include_bytes!(#sources).len();)*);
            checks.extend(surroundings::checks(module, &parents));
            if let Some(error) = Seal::of(module).check() {
                return Ok(Outcome::Failed(quote!(#checks #error)));
            }
            let shapes = summary.split_whitespace().filter_map(|it| it.parse().ok()).collect();
            Outcome::Built { object: object.into(), shapes, checks }
        }
        ["rejected", at, text] => Outcome::Failed(unless_the_host_fails(place(at), text)),
        ["failed", at, text] => {
            Outcome::Failed(syn::Error::new(place(at), text).to_compile_error())
        }
        _ => {
            let printed = String::from_utf8_lossy(&output.stderr);
            return Err(io::Error::other(format!("{}\n{printed}", output.status)));
        }
    })
}

fn unless_the_host_fails(at: Span, error: &str) -> TokenStream {
    let text = format!(
        "a `#[device(rustc)]` module can use only `std` and the crate's dependencies, not hipthreads \
         or the rest of its own crate, and by itself this one does not compile: {error}"
    );
    second_run::unless_this_run_fails(at, &text)
}
