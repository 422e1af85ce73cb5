//! Runs each program at a tiny size. Each checks itself against the host, and these check its answer.

#[path = "../../../hipthreads-runtime/tests/support/watchdog.rs"]
mod watchdog;

use std::process::{Command, Output};

#[track_caller]
fn prints(program: &str, arguments: &[&str], expected: &str) {
    let _watchdog = watchdog::watchdog();
    let Output { status, stdout, stderr } = Command::new(program).args(arguments).output().unwrap();
    assert!(status.success(), "{status}\n{}", String::from_utf8_lossy(&stderr));
    let printed = String::from_utf8(stdout).unwrap();
    assert!(printed.contains(expected), "{printed}");
}

#[test]
fn sha256() {
    // These start at every alignment, and their padding takes a block of its own.
    prints(
        env!("CARGO_BIN_EXE_sha256"),
        &["70", "189"],
        "the last digest is db7096e85d4dfeecaa62cf045fda7e790449637fe30ffb32f9185882ad430565,",
    );
}

#[test]
fn nbody() {
    prints(env!("CARGO_BIN_EXE_nbody"), &["70", "4"], "the kinetic energy is 2.453e-4,");
}
