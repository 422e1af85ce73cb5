//! Builds programs with `#[device(rustc)]` as a user would, and compares the device with the host.

mod alone;
mod outside;
mod workspace;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

/// The cargo that built this test, or the program of that name beside it, with a time limit.
fn toolchain(program: &str) -> Command {
    let beside = Path::new(env!("CARGO")).with_file_name(program);
    let mut command = Command::new("timeout");
    command.arg("600").arg(if beside.exists() { beside } else { program.into() });
    for (name, _) in std::env::vars_os() {
        if name.to_string_lossy().starts_with("CARGO_") || name.to_string_lossy().ends_with("FLAGS")
        {
            command.env_remove(name);
        }
    }
    command.env("HIPTHREADS_BACKEND", "cpu").env_remove("HIPTHREADS_DUMP");
    command
}

/// What a command prints, which must succeed.
fn printed(command: &mut Command) -> String {
    let output = command.output().unwrap();
    let [out, error] = [output.stdout, output.stderr].map(|it| String::from_utf8(it).unwrap());
    assert!(output.status.success(), "{command:?}\n{out}\n{error}");
    out
}

fn empty_folder(name: &str) -> PathBuf {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("whole modules").join(name);
    _ = fs::remove_dir_all(&folder);
    fs::create_dir_all(&folder).unwrap();
    folder
}

/// Writes the files in a text, each of which begins with a line `--- PATH`.
fn unpack(folder: &Path, files: &str) {
    for file in files.split("--- ").skip(1) {
        let (path, contents) = file.split_once('\n').unwrap();
        fs::create_dir_all(folder.join(path).parent().unwrap()).unwrap();
        fs::write(folder.join(path), contents).unwrap();
    }
}

fn edit(file: &Path, from: &str, to: &str) {
    let text = fs::read_to_string(file).unwrap();
    assert!(text.contains(from), "{from} is not in {file:?}");
    fs::write(file, text.replace(from, to)).unwrap();
}

/// The arguments that give rustc the hipthreads that this test was built with. To build it again
/// would take longer than all these tests.
fn hipthreads(name: &str) -> [String; 2] {
    let test = std::env::current_exe().unwrap();
    let hash_in = |path: &Path| path.to_str().unwrap().rsplit('-').next().unwrap().to_owned();
    let (libraries, records) =
        (test.parent().unwrap(), test.ancestors().nth(2).unwrap().join(".fingerprint"));
    let own = format!("hipthreads-rustc-{}/test-integration-test-builds.json", hash_in(&test));
    let own = fs::read_to_string(records.join(own)).unwrap();
    let is_used = |unit: &PathBuf| {
        let print = fs::read_to_string(unit.join("lib-hipthreads")).unwrap_or_default();
        u64::from_str_radix(&print, 16).is_ok_and(|it| own.contains(&it.swap_bytes().to_string()))
    };
    let unit = fs::read_dir(&records).unwrap().map(|it| it.unwrap().path()).find(is_used).unwrap();
    let libraries = libraries.display();
    [
        format!("--extern={name}={libraries}/libhipthreads-{}.rlib", hash_in(&unit)),
        format!("-Ldependency={libraries}"),
    ]
}
