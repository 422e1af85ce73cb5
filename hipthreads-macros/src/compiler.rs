//! All that the macros learn from rustc in ways that it does not promise: hygiene from how it
//! prints a span, and crates and overflow checks from its command line.
//!
//! Wrong answers would give wrong device code, so [`guard`] stops the build if either way fails.

use std::cell::Cell;
use std::ffi::OsString;
use std::path::Path;
use std::sync::LazyLock;

use proc_macro2::{Ident, Span, TokenStream, TokenTree};
use quote::quote;

static WORDS: LazyLock<Vec<String>> = LazyLock::new(|| expanded(std::env::args_os()));
static ARGUMENTS: LazyLock<Arguments> = LazyLock::new(|| Arguments::read(&WORDS));

/// Which macro expansion a name comes from. Names from different ones are different variables.
pub fn hygiene(name: &Ident) -> Option<u32> {
    hygiene_at(name.span())
}

pub fn hygiene_at(span: Span) -> Option<u32> {
    expansion(&format!("{span:?}"))
}

thread_local! {
    /// A token of the running macro's input that no other macro made.
    static WRITTEN: Cell<Option<Span>> = const { Cell::new(None) };
}

/// The first token that no macro made.
pub fn first_written(tokens: TokenStream) -> Option<Span> {
    tokens.into_iter().find_map(|token| match token {
        TokenTree::Group(group) => first_written(group.stream()),
        _ => Some(token.span()).filter(|span| hygiene_at(*span) == Some(0)),
    })
}

/// Runs a macro, in which [`where_lints_apply`] then works.
pub fn expanding(
    input: TokenStream,
    expand: impl FnOnce(TokenStream) -> TokenStream,
) -> TokenStream {
    WRITTEN.set(first_written(input.clone()));
    let output = expand(input);
    WRITTEN.set(None);
    output
}

/// The same place, as if the user had written it, if a lint there is sure to be reported.
///
/// rustc drops lints in what another crate's macro wrote, and cargo turns off those of a dependency.
pub fn where_lints_apply(span: Span) -> Option<Span> {
    WRITTEN.get().filter(|_| !ARGUMENTS.caps_lints).map(|written| span.resolved_at(written))
}

/// The command line, from the program's name on.
pub fn words() -> &'static [String] {
    &WORDS
}

/// Whether the crate that is being compiled can name another so. The manifest names only packages.
pub fn is_crate(name: &Ident) -> bool {
    name == "core" || name == "std" || ARGUMENTS.crates.iter().any(|known| name == known)
}

/// What that crate calls the runtime.
pub fn runtime_name() -> &'static str {
    ARGUMENTS.renamed_runtime.as_deref().unwrap_or("hipthreads")
}

/// Whether the crate that is being compiled is a part of hipthreads.
pub fn is_building_library() -> bool {
    let is_ours = |name: &str| matches!(name, "hipthreads" | "hipthreads_core");
    match &ARGUMENTS.name {
        Some(name) => is_ours(name),
        // An editor expands the macros of all crates in one process, and sets this for each.
        None => {
            !ARGUMENTS.finds_crates
                && std::env::var("CARGO_CRATE_NAME").is_ok_and(|it| is_ours(&it))
        }
    }
}

/// An expression for whether integer overflow panics in the crate that is being compiled.
pub fn overflow_checks() -> TokenStream {
    ARGUMENTS.overflow_checks.map_or(quote!(::core::cfg!(debug_assertions)), |on| quote!(#on))
}

/// The name of the crate that is being compiled.
pub fn crate_name() -> String {
    let of_file = || Some(root_file()?.file_stem()?.to_str()?.replace('-', "_"));
    ARGUMENTS.name.clone().or_else(of_file).unwrap_or("rust_out".into())
}

pub fn root_file() -> Option<&'static Path> {
    ARGUMENTS.root_file.as_deref().map(Path::new)
}

/// Whether this process makes machine code, which `cargo check`, rustdoc and an editor do not.
pub fn makes_code() -> bool {
    let program = std::env::current_exe().unwrap_or_default();
    proc_macro::is_available()
        && ARGUMENTS.finds_crates
        && ARGUMENTS.emits_code != Some(false)
        && !program.ends_with("rustdoc")
}

/// Whether the crate is being compiled for a `#[device(rustc)]` module, which calls the host's code.
pub fn is_inner_build() -> bool {
    std::env::var_os("HIPTHREADS_INNER_BUILD").is_some()
}

/// The argument that chooses the linker, if that one links programs for this machine.
pub fn host_linker() -> Option<String> {
    ARGUMENTS.linker.as_ref().filter(|_| !ARGUMENTS.has_target).map(|it| format!("-Clinker={it}"))
}

/// An item that fails to compile if this rustc cannot be understood, and otherwise nothing.
pub fn guard() -> Option<TokenStream> {
    let [call, mixed] = [Span::call_site(), Span::mixed_site()].map(|it| format!("{it:?}"));
    let what = misunderstood(&call, &mixed, &ARGUMENTS)?;
    let text = format!(
        "hipthreads cannot read {what} from this compiler, so device code could be wrong; \
         update hipthreads, or use an older Rust"
    );
    // An editor expands macros outside rustc, and makes no program.
    Some(quote! {
        #[allow(unexpected_cfgs)]
        #[cfg(not(rust_analyzer))]
        ::core::compile_error!(#text);
    })
}

/// Takes the printed forms of two spans whose hygiene is known to differ.
fn misunderstood(call: &str, mixed: &str, arguments: &Arguments) -> Option<&'static str> {
    if expansion(call).zip(expansion(mixed)).is_none_or(|(call, mixed)| call == mixed) {
        Some("the hygiene of names")
    } else if !arguments.finds_crates {
        Some("the command line")
    } else {
        None
    }
}

/// rustc prints a span as `#3 bytes(10..20)`.
fn expansion(span: &str) -> Option<u32> {
    span.strip_prefix('#')?.split(' ').next()?.parse().ok()
}

#[derive(Debug, Default, PartialEq)]
struct Arguments {
    name: Option<String>,
    crates: Vec<String>,
    renamed_runtime: Option<String>,
    /// Whether any argument says where crates are. One must, as rustc has found this one.
    finds_crates: bool,
    /// The last `-C overflow-checks`. Without one, rustc follows `debug_assertions`.
    overflow_checks: Option<bool>,
    root_file: Option<String>,
    /// What `--emit` says, if there is one.
    emits_code: Option<bool>,
    linker: Option<String>,
    has_target: bool,
    /// Whether a denied lint may be less than an error.
    caps_lints: bool,
}

/// rustdoc, and cargo for a long command line, put arguments in a file. Gives none if that is gone.
fn expanded(arguments: impl Iterator<Item = OsString>) -> Vec<String> {
    let mut words = Vec::new();
    for argument in arguments {
        let argument = argument.to_string_lossy();
        match argument.strip_prefix('@').map(std::fs::read_to_string) {
            Some(Ok(lines)) => words.extend(lines.lines().map(String::from)),
            Some(Err(_)) => return Vec::new(),
            None => words.push(argument.into_owned()),
        }
    }
    words
}

impl Arguments {
    fn read(words: &[String]) -> Self {
        let (mut found, mut words) = (Self::default(), words.iter().map(String::as_str));
        while let Some(word) = words.next() {
            let mut value = |option: &str| match word.strip_prefix(option)? {
                "" => words.next(),
                rest => Some(rest.trim_start_matches('=')),
            };
            if let Some(name) = value("--crate-name") {
                found.name = Some(name.into());
            } else if let Some(dependency) = value("--extern") {
                let (name, file) = dependency.split_once('=').unwrap_or((dependency, ""));
                if name != "hipthreads" && is_runtime(file) {
                    found.renamed_runtime = Some(name.into());
                }
                found.crates.push(name.into());
                found.finds_crates = true;
            } else if value("-L").is_some() {
                found.finds_crates = true;
            } else if let Some(option) = value("-C").or_else(|| value("--codegen")) {
                let (name, setting) = option.split_once('=').unwrap_or((option, "on"));
                if matches!(name, "overflow-checks" | "overflow_checks") {
                    found.overflow_checks = Some(matches!(setting, "y" | "yes" | "on" | "true"));
                } else if name == "linker" {
                    found.linker = Some(setting.into());
                }
            } else if let Some(kinds) = value("--emit") {
                let is_code = |it: &str| !it.starts_with("dep-info") && !it.starts_with("metadata");
                *found.emits_code.get_or_insert(false) |= kinds.split(',').any(is_code);
            } else if value("--target").is_some() {
                found.has_target = true;
            } else if value("--cap-lints").or_else(|| value("--force-warn")).is_some() {
                found.caps_lints = true;
            } else if word.ends_with(".rs") && !word.starts_with('-') {
                found.root_file.get_or_insert(word.into());
            }
        }
        found
    }
}

/// Whether a path is that of the runtime's library, such as `deps/libhipthreads-1f2e.rlib`.
fn is_runtime(file: &str) -> bool {
    let name = Path::new(file).file_name().and_then(|it| it.to_str()).unwrap_or_default();
    name.split(['-', '.']).next() == Some("libhipthreads")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(line: &str) -> Arguments {
        Arguments::read(&expanded(line.split(' ').map(OsString::from)))
    }

    #[test]
    fn the_last_overflow_setting_holds() {
        let setting = |line: &str| read(line).overflow_checks;
        assert_eq!(setting("rustc -C opt-level=3"), None);
        assert_eq!(setting("rustc -C overflow-checks=off"), Some(false));
        assert_eq!(setting("rustc -C overflow-checks=no -Coverflow-checks"), Some(true));
        assert_eq!(setting("rustc --codegen=overflow_checks=true"), Some(true));
    }

    #[test]
    fn the_runtime_is_known_by_its_file() {
        let renamed = |line: &str| read(line).renamed_runtime;
        assert_eq!(renamed("rustc --extern gpu=a-b/libhipthreads-1f.rmeta"), Some("gpu".into()));
        assert_eq!(renamed("rustc --extern hipthreads=libhipthreads.rlib"), None);
        assert_eq!(renamed("rustc --extern mine=libhipthreads_extras-1f.rlib"), None);
    }

    #[test]
    fn arguments_in_a_file_read_like_any_others() {
        let path =
            std::env::temp_dir().join(format!("hipthreads-arguments-{}", std::process::id()));
        std::fs::write(&path, "--extern=a=liba.rlib\r\n-C\r\noverflow-checks=off\r\n").unwrap();
        let found = Arguments::read(&expanded([format!("@{}", path.display()).into()].into_iter()));
        std::fs::remove_file(path).unwrap();
        assert_eq!(found, read("rustc --extern a=liba.rlib -C overflow-checks=off"));
        assert_eq!((found.crates, found.overflow_checks), (vec!["a".into()], Some(false)));
    }

    #[test]
    fn a_compiler_that_answers_differently_is_noticed() {
        let (call, mixed, usual) = ("#4 bytes(1..2)", "#5 bytes(1..2)", read("rustc --extern a"));
        assert_eq!(misunderstood(call, mixed, &usual), None);
        assert_eq!(misunderstood(call, call, &usual), Some("the hygiene of names"));
        assert_eq!(misunderstood("1..2 (#4)", "1..2 (#5)", &usual), Some("the hygiene of names"));
        assert_eq!(misunderstood(call, mixed, &read("server")), Some("the command line"));
        assert_eq!(misunderstood(call, mixed, &read("rustc -L . @gone")), Some("the command line"));
    }
}
