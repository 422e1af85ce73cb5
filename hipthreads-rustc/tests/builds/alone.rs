//! Single files, which rustc compiles without cargo.

use std::path::Path;
use std::process::Command;

use crate::{empty_folder, hipthreads, printed, toolchain, unpack};

pub fn rustc(folder: &Path) -> Command {
    let mut rustc = toolchain("rustc");
    rustc.args(hipthreads("hipthreads")).args([
        "--edition=2024",
        "--error-format=short",
        "src/main.rs",
    ]);
    rustc.current_dir(folder);
    rustc
}

/// The program must have one error, which has `text` and is at the first `token` in it.
#[track_caller]
pub fn fails(name: &str, program: &str, token: &str, text: &str) {
    let folder = empty_folder(name);
    unpack(
        &folder,
        &format!("--- src/main.rs\n{program}\nuse hipthreads::device;\nfn main() {{}}"),
    );
    let output = rustc(&folder).arg("-Awarnings").output().unwrap();
    let all = String::from_utf8(output.stderr).unwrap();
    let errors = Vec::from_iter(all.lines().filter(|it| it.contains(": error")));
    let before = &program[..program.find(token).unwrap()];
    let (line, column) =
        (before.split('\n').count(), before.rsplit('\n').next().unwrap().len() + 1);
    let is_right = |error: &str| {
        error.starts_with(&format!("src/main.rs:{line}:{column}:")) && error.contains(text)
    };
    assert!(!output.status.success() && matches!(errors[..], [error] if is_right(error)), "{all}");
}

#[test]
fn a_type_error_is_reported_once() {
    let program = "#[device(rustc)]\nmod m {\n    pub fn f() -> u32 {\n        true\n    }\n}";
    fails("type", program, "true", "mismatched types");
}

#[test]
fn the_rest_of_the_crate_is_out_of_reach() {
    let program =
        "const A: u32 = 1;\n#[device(rustc)]\nmod m {\n    pub fn f() -> u32 { super::A }\n}";
    fails("super", program, "A }", "can use only `std` and the crate's dependencies");
    let program = "fn drop(_: u8) {}\n#[device(rustc)]\nmod m { use super::*; fn f() { drop(1) } }";
    fails("glob", program, "*", "can use only `std` and the crate's dependencies");
    let program = "macro_rules! vec { () => { [1] } }\n#[device(rustc)]\nmod m {\n    \
        fn f() -> usize { let all: &[u8] = &vec![]; all.len() }\n}";
    fails("shadow", program, "vec![]", "ambiguous");
}

#[test]
fn what_cannot_run_is_reported_at_its_call() {
    let program = "#[device(rustc)]\nmod m {\n    pub fn f() -> bool {\n        \
        std::fs::remove_dir(\"\").is_ok()\n    }\n}";
    fails("files", program, "std::fs", "rmdir");
    let with = |body: &str| {
        format!("#[device(rustc)]\nmod m {{\n    pub fn f() {{\n        {body};\n    }}\n}}")
    };
    fails(
        "c",
        &with("unsafe extern \"C\" { safe fn getpid() -> i32; }\ngetpid()"),
        "getpid();",
        "`getpid` cannot run",
    );
    fails(
        "assembly",
        &with("unsafe { std::arch::asm!(\"nop\") }"),
        "std::arch",
        "the assembly `nop` cannot run",
    );
    fails("variable", &with("std::env::var(\"HOME\").unwrap()"), "std::env", "has no environment");
}

#[test]
fn only_an_inline_module_takes_the_attribute() {
    fails("function", "#[device(rustc)]\nfn f() {}", "fn", "goes on an inline module");
}

#[test]
fn what_text_cannot_say_is_refused() {
    let with = |body: &str, call: &str| {
        format!(
            "macro_rules! make {{ ($it:ident) => {{ #[device(rustc)] mod m {{ fn f() -> u32 {{ {body} }} }} }} }}\nmake!({call});"
        )
    };
    fails("hygiene", &with("let x = 1; let $it = 2; x", "x"), "x = 1", "both use the name `x`");
    let body = "let y = 1; let $it = 2; format!(\"{y}\").len() as u32";
    fails("format", &with(body, "y"), "y = 1", "both use the name `y`");
    fails("line", &with("line!()", "x"), "line!", "would differ on the device");
}

#[test]
fn a_path_that_would_differ_is_refused() {
    let program = "macro_rules! wrap { ($it:item) => { mod outer { use super::device; $it } } }\n\
        wrap!(#[device(rustc)] mod m { fn f() -> &'static str { module_path!() } });";
    fails("path", program, "module_path", "would differ on the device");
}

#[test]
fn a_dependency_that_cargo_did_not_build_is_refused() {
    let folder = std::env::temp_dir().join(format!("hipthreads-by-hand-{}", std::process::id()));
    let program = "#[hipthreads::device(rustc)] mod m { pub fn f() { hand::f() } } fn main() {}";
    unpack(&folder, &format!("--- hand.rs\npub fn f() {{}}\n--- src/main.rs\n{program}"));
    printed(toolchain("rustc").args(["hand.rs", "--crate-type=rlib"]).current_dir(&folder));
    let error = rustc(&folder).arg("--extern=hand=libhand.rlib").output().unwrap().stderr;
    std::fs::remove_dir_all(folder).unwrap();
    let error = String::from_utf8(error).unwrap();
    assert!(error.contains("cannot tell how `hand` was built"), "{error}");
}

#[test]
fn the_copy_means_what_the_tokens_do() {
    let folder = empty_folder("tokens");
    unpack(&folder, include_str!("tokens.txt"));
    printed(&mut rustc(&folder));
    let mut program = Command::new("timeout");
    program.args(["600", "./main"]).env("HIPTHREADS_BACKEND", "cpu").env_remove("HIPTHREADS_DUMP");
    let both = printed(program.current_dir(&folder));
    let answers = [
        "src/far/mod.rs 8 60",
        "main::far::near::m::deep",
        "src/far/mod.rs:13:9",
        "a  b\n c|x+y|é|text\n|42|src/far/../part.rs",
        "6 1 -8 4 21",
    ];
    let hash = |text: &str| {
        text.bytes().fold(0u64, |hash, it| hash.wrapping_mul(31).wrapping_add(it.into()))
    };
    assert_eq!(both, answers.map(|it| format!("{it:?} {}\n", hash(it))).concat());
}

/// A toolchain that has LLVM inside its own library, without the C API, is like the first of these.
#[test]
fn a_library_without_llvm_is_refused() {
    let folder = empty_folder("llvm");
    for (library, why) in [("libm.so.6", "it does not export"), ("libnone.so", "cannot be loaded")]
    {
        let mut tool = Command::new(env!("CARGO_BIN_EXE_hipthreads-rustc"));
        tool.arg(&folder).args(["rustc", library, "lib.rs", "macros.so", "main.rs", "", "", ""]);
        let answer = printed(&mut tool);
        let wanted = ["failed\n0 0\n", "this toolchain's LLVM", why, "rustup or conda-forge"];
        assert!(wanted.iter().all(|it| answer.contains(it)), "{answer}");
    }
}

/// It is here as these tests also run with the oldest Rust, whose inference differs.
#[test]
fn a_closure_that_captures_nothing_may_follow_one_that_borrows() {
    let folder = empty_folder("closures");
    let program = "#[derive(hipthreads::DeviceType)] struct Point { x: u32 }
        #[hipthreads::device] fn f() -> Option<u32> { Some(Point { x: 1 }).map(|it| it.x) }
        fn main() {}";
    unpack(&folder, &format!("--- src/main.rs\n{program}"));
    printed(rustc(&folder).arg("--emit=metadata"));
}
