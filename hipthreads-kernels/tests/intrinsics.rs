//! The table of intrinsics against the headers.

use std::collections::HashSet;
use std::io::Write;
use std::process::{Command, Stdio};

use hipthreads_abi::intrinsics::{Declaration, LANE};
use hipthreads_kernels::headers;

/// All the code in `ht::intrinsic` that is not within a function, with macros expanded.
fn declarations() -> String {
    let source = headers::translation_unit("");
    let source: Vec<&str> = source.lines().filter(|line| !line.starts_with("#include")).collect();
    let mut command = Command::new("c++");
    command.args(["-std=c++17", "-E", "-P", "-x", "c++", "-"]);
    let mut compiler = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    // The preprocessor reads all of its input before it writes.
    compiler.stdin.take().unwrap().write_all(source.join("\n").as_bytes()).unwrap();
    let output = compiler.wait_with_output().unwrap();
    assert!(output.status.success());

    let mut declarations = String::new();
    for namespace in String::from_utf8(output.stdout).unwrap().split("intrinsic {").skip(1) {
        let mut depth = 0;
        for character in namespace.chars() {
            match character {
                '{' => depth += 1,
                '}' if depth == 0 => break,
                '}' => depth -= 1,
                _ if depth == 0 => declarations.push(character),
                _ => {}
            }
        }
    }
    declarations.split_whitespace().collect::<Vec<_>>().join(" ").replace(" (", "(")
}

#[test]
fn the_headers_define_each_intrinsic_with_the_lane_if_the_table_says_so() {
    let declarations = declarations();
    for intrinsic in Declaration::all() {
        let name = intrinsic.name;
        let Some((_, parameters)) = declarations.split_once(&format!(" {name}(")) else {
            panic!("no header defines `ht::intrinsic::{name}`");
        };
        assert_eq!(parameters.starts_with("Lane&"), intrinsic.has(LANE), "the lane of `{name}`");
    }
}

#[test]
fn no_intrinsic_is_declared_twice() {
    let mut names = HashSet::new();
    for intrinsic in Declaration::all() {
        assert!(names.insert(intrinsic.name), "`{}` has two rows", intrinsic.name);
    }
}
