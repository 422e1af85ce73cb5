//! Runs the outer build's rustc, for bitcode.

use std::path::Path;
use std::process::{Command, Output};
use std::time::Duration;

use super::files::{self, Lock};
use super::options::Checks;
use super::{Request, Result};

/// Tells hipthreads' attributes in a dependency to leave their items alone.
const IS_INNER: &str = "HIPTHREADS_INNER_BUILD";

/// A program that takes no part in the outer build's job server, whose pipes it does not have.
pub fn detached(program: &Path) -> Command {
    let mut command = Command::new(program);
    for name in
        ["CARGO_MAKEFLAGS", "MAKEFLAGS", "MFLAGS", "RUSTC_WRAPPER", "RUSTC_WORKSPACE_WRAPPER"]
    {
        command.env_remove(name);
    }
    command
}

/// What every crate of the inner build is compiled with.
pub fn command(request: &Request, name: &str, edition: &str, checks: Checks) -> Command {
    let mut command = detached(&request.rustc);
    command.env(IS_INNER, "1").args(&request.outer.target_flags);
    command.args(["--crate-name", name, "--edition", edition, "--cap-lints=allow"]);
    command.args([
        "-Copt-level=3",
        "-Ccodegen-units=1",
        "-Cpanic=unwind",
        "-Cdebuginfo=line-tables-only",
    ]);
    command.args(["-Cno-vectorize-loops", "-Cno-vectorize-slp"]);
    command.arg(format!("-Coverflow-checks={}", checks.overflow));
    command.arg(format!("-Cdebug-assertions={}", checks.debug_assertions));
    command
}

/// Runs a command that writes what `lock` guards. All inner builds together run one for each core.
pub fn run(request: &Request, command: &mut Command, lock: &Lock) -> Result<Output> {
    let asked = std::env::var("CARGO_BUILD_JOBS").ok().and_then(|it| it.parse().ok());
    let cores = asked.or(std::thread::available_parallelism().ok()).map_or(1, usize::from);
    let _turn = 'waiting: loop {
        for core in 0..cores {
            if let Some(turn) = Lock::if_free(&request.folder.join(format!("cores/{core}")))? {
                break 'waiting turn;
            }
        }
        std::thread::sleep(Duration::from_millis(25));
    };
    command.stdin(lock.share()).output().map_err(files::failure(Path::new(command.get_program())))
}
