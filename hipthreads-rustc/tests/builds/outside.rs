//! What the rest of a crate adds to a module's types, and what rustc's lints would not see.

use crate::alone::{fails, rustc};
use crate::{empty_folder, printed, toolchain, unpack};

/// The errors of a program that has `files` beside it, each as its line and its text.
fn errors(name: &str, files: &str, arguments: &[&str]) -> Vec<(usize, String)> {
    let folder = empty_folder(name);
    unpack(&folder, files);
    if folder.join("other.rs").exists() {
        let arguments = ["other.rs", "--crate-type=rlib", "--edition=2024"];
        printed(toolchain("rustc").args(arguments).current_dir(&folder));
    }
    let output = rustc(&folder).arg("-Awarnings").args(arguments).output().unwrap();
    let all = String::from_utf8(output.stderr).unwrap();
    let error = |line: &str| {
        let (place, text) = line.split_once(": error")?;
        Some((place.split(':').nth(1)?.parse().ok()?, text.to_owned()))
    };
    let errors = Vec::from_iter(all.lines().filter_map(error));
    assert_eq!(output.status.success(), errors.is_empty(), "{all}");
    errors
}

#[test]
fn an_impl_that_changes_a_module_is_refused() {
    let files = include_str!("outside.txt");
    let marked = files.lines().enumerate();
    let wanted = Vec::from_iter(marked.filter_map(|(at, it)| Some((at, it.split_once("// ")?.1))));
    // Without debug assertions, which the second run must not turn on.
    let found = errors("outside", files, &["-Copt-level=1"]);
    let is_right = |(error, wanted): (&(usize, String), &(usize, &str))| {
        error.0 == wanted.0 && error.1.contains(wanted.1)
    };
    assert!(found.len() == wanted.len() && found.iter().zip(&wanted).all(is_right), "{found:#?}");
}

#[test]
fn a_destructor_outside_the_module_is_refused() {
    let program = "#[device(rustc)]\nmod m { pub struct Loud; }\nimpl Drop for m::Loud { fn drop(&mut self) {} }";
    fails("destructor", program, "Loud", "must be inside");
}

#[test]
fn a_hidden_conversion_is_found_in_what_another_crates_macro_wrote() {
    let files = "--- other.rs
        #[macro_export] macro_rules! all { ($($method:tt)*) => { const _: () = {
            #[derive(hipthreads::DeviceType)] struct Ticket;
            impl Ticket { $($method)* }
            #[hipthreads::device] fn tried(number: u32) -> u8 { number.try_into().unwrap_or(0) }
            #[hipthreads::device] fn kept() -> Option<Ticket> { Ticket.into() }
        }; } }
        --- src/main.rs
        other::all!(METHOD);
        fn main() {}";
    let with = |method: &str| {
        errors("foreign", &files.replace("METHOD", method), &["--extern=other=libother.rlib"])
    };
    assert_eq!(with("fn other(self) {}"), []);
    let found = with("fn into<T>(self) -> T where Self: Into<T> { loop {} }");
    assert!(matches!(&found[..], [(1, text)] if text.contains("hides a trait's")), "{found:?}");
}
