//! Runs the compiler's own command a second time, for what rustc tells no macro.
//!
//! That run makes no program. The macros expand in it too, and ask [`purpose`] what it is for.

use std::hash::{BuildHasher, RandomState};
use std::io::{self, BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::LazyLock;
use std::time::Duration;

use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};

use crate::compiler;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    /// To get a lint that the first run would skip.
    Lints,
    /// To get the crate's MIR, for which no shadow is needed.
    Mir,
}

impl Purpose {
    /// The variable that has the run's folder.
    fn variable(self) -> &'static str {
        match self {
            Self::Lints => "HIPTHREADS_RUN_FOR_LINTS",
            Self::Mir => "HIPTHREADS_RUN_FOR_MIR",
        }
    }

    fn arguments(self) -> &'static [&'static str] {
        match self {
            Self::Lints => &["--emit=metadata", "--cap-lints=warn", "-Wwarnings"],
            Self::Mir => &["--emit=mir", "--cap-lints=allow", "-Copt-level=0"],
        }
    }
}

static RUNNING: LazyLock<Option<(Purpose, PathBuf)>> = LazyLock::new(|| {
    let with_folder = |it: Purpose| Some((it, std::env::var_os(it.variable())?.into()));
    [Purpose::Lints, Purpose::Mir].into_iter().find_map(with_folder)
});

/// What this process is for, if it is a second run.
pub fn purpose() -> Option<Purpose> {
    RUNNING.as_ref().map(|it| it.0)
}

/// Where a second run may put files.
pub fn folder() -> Option<&'static Path> {
    RUNNING.as_ref().map(|it| it.1.as_path())
}

/// Whether this run makes code, and can be repeated. Standard input can be read only once.
pub fn is_possible() -> bool {
    purpose().is_none() && compiler::makes_code() && !compiler::words().iter().any(|it| it == "-")
}

/// rustc's diagnostics for [`Purpose::Lints`], and otherwise the MIR. The error is one line.
pub fn run(purpose: Purpose) -> Result<String, String> {
    let unique = RandomState::new().hash_one(std::process::id());
    let folder = std::env::temp_dir().join(format!("hipthreads-{unique:016x}"));
    let answer = std::fs::create_dir(&folder).and_then(|()| run_in(&folder, purpose));
    _ = std::fs::remove_dir_all(&folder);
    answer.map_err(|error| error.to_string())
}

fn run_in(folder: &Path, purpose: Purpose) -> io::Result<String> {
    let (output, mut command) = (folder.join("output"), Command::new(std::env::current_exe()?));
    command.args(kept(compiler::words())).args(purpose.arguments()).arg("-o").arg(&output);
    command.args(["--error-format=json", "--json=artifacts,diagnostic-short"]);
    // It has none of the job server's pipes.
    command.env(purpose.variable(), folder).env_remove("CARGO_MAKEFLAGS").env_remove("MAKEFLAGS");
    let mut child =
        command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::piped()).spawn()?;
    let (mut printed, mut has_mir) = (String::new(), false);
    for line in child.stderr.take().into_iter().flat_map(|it| BufReader::new(it).lines()) {
        let Ok(line) = line else { break };
        // rustc would go on to make code.
        if line.contains(r#""emit":"mir""#) && wait_until_closed(child.id(), &output).is_ok() {
            has_mir = child.kill().is_ok();
            break;
        }
        printed.extend([&line, "\n"]);
    }
    let status = child.wait()?;
    match purpose {
        Purpose::Mir if has_mir || status.success() => std::fs::read_to_string(output),
        Purpose::Lints if status.success() => Ok(printed),
        _ => Err(io::Error::other(first_error(&printed).unwrap_or(status.to_string()))),
    }
}

/// rustc announces a file before it has written the end.
fn wait_until_closed(process: u32, file: &Path) -> io::Result<()> {
    let file = file.canonicalize()?;
    let is_it = |it: std::fs::DirEntry| it.path().read_link().is_ok_and(|it| it == file);
    while std::fs::read_dir(format!("/proc/{process}/fd"))?.flatten().any(is_it) {
        std::thread::sleep(Duration::from_millis(1));
    }
    Ok(())
}

/// A command line without what says where its output goes, and how it reports.
fn kept(words: &[String]) -> Vec<&str> {
    const DROPPED: &str = "--emit --out-dir -o --error-format --json --color --cap-lints \
        --force-warn -Cincremental --codegen=incremental";
    let (mut kept, mut is_optimised) = (Vec::new(), false);
    let mut words = words.iter().skip(1).map(String::as_str).peekable();
    while let Some(word) = words.next() {
        let codegen = words.next_if(|_| word == "-C" || word == "--codegen");
        let whole = codegen.map_or(word.into(), |option| format!("-C{option}"));
        if let Some(level) =
            whole.replace("--codegen=", "-C").replace('_', "-").strip_prefix("-Copt-level=")
        {
            is_optimised = level != "0";
        }
        is_optimised |= word == "-O";
        match DROPPED.split_ascii_whitespace().find_map(|it| whole.strip_prefix(it)) {
            Some("") => _ = words.next(),
            Some(_) => {}
            None => kept.extend([word].into_iter().chain(codegen)),
        }
    }
    // This default would otherwise follow the second run's level.
    kept.splice(..0, is_optimised.then_some("-Cdebug-assertions=off"));
    kept
}

fn first_error(printed: &str) -> Option<String> {
    let line = printed.lines().find(|it| it.contains(r#""level":"error""#))?;
    let rendered = line.rsplit_once(r#""rendered":""#)?.1.split(r"\n").next()?;
    Some(rendered.replace(r#"\""#, "\""))
}

/// An item with an error that rustc finds only when it makes code, which it does not after any other.
///
/// So where another run of rustc has failed, the errors that this one has too are reported once.
pub fn unless_this_run_fails(at: Span, text: &str) -> TokenStream {
    let panic = quote_spanned!(at=> ::core::panic!("{}", #text));
    quote! {
        const _: () = {
            fn compile_for_the_device<const N: usize>() {
                const { #panic }
            }
            #[used]
            static USED: fn() = compile_for_the_device::<0>;
        };
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_second_run_writes_none_of_the_first_ones_files() {
        let kept =
            |line: &str| super::kept(&Vec::from_iter(line.split(' ').map(String::from))).join(" ");
        assert_eq!(
            kept("rustc a.rs --emit=link -C incremental=x --out-dir y -C panic=abort -oz --cfg c"),
            "a.rs -C panic=abort --cfg c"
        );
        assert_eq!(
            kept("rustc --cap-lints allow -C opt-level=3 -Cincremental=x -Cdebug-assertions"),
            "-Cdebug-assertions=off -C opt-level=3 -Cdebug-assertions"
        );
    }
}
