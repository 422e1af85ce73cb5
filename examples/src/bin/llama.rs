//! Streams a language model's answer to a prompt.
//!
//! The program is in `examples/llama`, and this has cargo build and run it. A package's programs all
//! share its dependencies, and those of this one would add minutes to the build of every other.

use std::os::unix::process::CommandExt;
use std::process::Command;

use anyhow::Context;

fn main() -> anyhow::Result<()> {
    let manifest = concat!(env!("CARGO_MANIFEST_DIR"), "/llama/chat/Cargo.toml");
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["run", "--locked", "--manifest-path", manifest]);
    cargo.args((!cfg!(debug_assertions)).then_some("--release"));
    Err(cargo.arg("--").args(std::env::args_os().skip(1)).exec()).context("cannot run cargo")
}
