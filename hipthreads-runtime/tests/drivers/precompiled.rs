//! The file of precompiled code beside a program.

use std::fs;
use std::path::PathBuf;

use crate::add_up;
use crate::child::{Child, assert_says, new_path};
use crate::double::folder_without_compiler;

/// The child in a place of its own, with its code compiled for the double's card, and that file.
fn precompiled(child: Child) -> (Child, PathBuf) {
    let program = new_path("program");
    let (child, file) =
        (child.on_hip_double().moved_to(&program), program.with_extension("hipthreads"));
    // It must not need the driver.
    let compiling =
        child.with("HIPTHREADS_COMPILE_FOR", "gfx942").with("HIP_DOUBLE_FAIL", "hipInit:1+");
    let (status, output) = compiling.finish();
    assert!(status.success(), "{output}");
    assert_eq!(output.trim(), format!("wrote {}", file.display()));
    (child, file)
}

#[test]
fn with_precompiled_code_a_program_needs_only_the_driver() {
    let (child, file) = precompiled(Child::new(|| println!("{:?}", add_up())));
    let deployed =
        child.with("ROCM_PATH", folder_without_compiler()).with("HIPTHREADS_CACHE", "off");
    assert_eq!(deployed.run(), "Ok(6)");
    let trace = new_path("trace");
    assert_eq!(
        child.with("HIP_DOUBLE_TRACE", &trace).with("HIPTHREADS_CACHE", "off").run(),
        "Ok(6)"
    );
    assert!(!fs::read_to_string(trace).unwrap().contains("hiprtc"));
    fs::remove_file(file.with_extension("")).unwrap();
}

#[test]
fn a_file_that_does_not_fit_is_passed_over_with_one_warning() {
    let (child, file) = precompiled(Child::new(|| println!("{:?}", add_up())));
    let warns = |child: &Child, why: &str| {
        let output = child.run();
        assert_says(&output, &["ignoring", &file.display().to_string(), why]);
        assert_eq!(output.lines().skip(1).collect::<Vec<_>>(), ["Ok(6)"]);
    };
    warns(&child.with("HIPTHREADS_PRECOMPILE", "0"), "from another build");
    warns(&child.with("HIP_DOUBLE_FIRST", "gfx1036"), "no code for gfx1036");
    let whole = fs::read(&file).unwrap();
    for damaged in [&whole[..whole.len() / 2], b""] {
        fs::write(&file, damaged).unwrap();
        warns(&child, "it is damaged");
    }
    fs::remove_file(file.with_extension("")).unwrap();
}

#[test]
fn a_bad_list_of_targets_is_an_error_and_keeps_the_old_file() {
    let (child, file) = precompiled(Child::new(|| unreachable!()));
    let old = fs::read(&file).unwrap();
    for (targets, why) in
        [(",", "such as gfx942"), ("amd", "such as gfx942"), ("gfx942,gfx950", "not know")]
    {
        let (status, output) = child.with("HIPTHREADS_COMPILE_FOR", targets).finish();
        assert_eq!(status.code(), Some(1));
        assert_says(&output, &[why]);
    }
    assert!(fs::read(&file).unwrap() == old);
    fs::remove_file(file.with_extension("")).unwrap();
}
