//! A workspace with every kind of dependency, built by cargo.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use crate::{edit, empty_folder, hipthreads, printed, toolchain, unpack};

struct Workspace(PathBuf);

impl Workspace {
    fn new() -> Self {
        let folder = empty_folder("workspace");
        let remote = format!("file://{}/remote", folder.display()).replace(' ', "%20");
        unpack(&folder, &include_str!("workspace.txt").replace("REMOTE", &remote));
        let mut flags = hipthreads("built").to_vec();
        flags.extend(["--cfg=configured".into(), "--check-cfg=cfg(configured)".into()]);
        let configuration = format!("[build]\nrustflags = {flags:?}\nrustdocflags = {flags:?}\n");
        unpack(&folder, &format!("--- own/.cargo/config.toml\n{configuration}--- log\n"));
        for line in [
            "init -q",
            "add .",
            "-c user.name=a -c user.email=a@b -c commit.gpgsign=false commit -qm a",
        ] {
            printed(Command::new("git").args(line.split(' ')).current_dir(folder.join("remote")));
        }
        Self(folder)
    }

    /// No package is from a registry, so nothing is downloaded.
    fn command(&self, line: &str) -> Command {
        let mut cargo = toolchain("cargo");
        cargo.args(line.split(' ')).current_dir(self.0.join("own"));
        cargo.env("CARGO_HOME", self.0.join("home")).env("WITNESS", self.0.join("log"));
        cargo
    }

    fn cargo(&self, line: &str) -> String {
        printed(&mut self.command(line))
    }

    /// Whether the app's module has been compiled for the device since the last call.
    fn has_compiled(&self) -> bool {
        let log = fs::read_to_string(self.0.join("log")).unwrap();
        fs::write(self.0.join("log"), "").unwrap();
        !log.is_empty()
    }

    fn edit(&self, file: &str, from: &str, to: &str) {
        edit(&self.0.join("own").join(file), from, to);
    }
}

/// Only the crate that can do without C differs between the two sides.
#[track_caller]
fn expect(printed: &str, answers: &str) {
    let [host, device] = ["1", "0"].map(|has_c| answers.replace("C", has_c));
    assert!(printed.contains(&format!("\nhost {host}\ndevice {device}\n")), "{printed}");
}

#[test]
fn the_device_gets_the_dependencies_of_the_host() {
    let workspace = Workspace::new();
    workspace.cargo("check -p app");
    assert!(!workspace.has_compiled());

    // Each profile has a lock of its own, so these run at once.
    std::thread::scope(|scope| {
        scope.spawn(|| {
            expect(&workspace.cargo("run -p app --release"), "32 23 7 5 44 44 44 0 1 C 311 311")
        });
        expect(&workspace.cargo("run -p app"), "32 23 7 5 panic panic 44 1 1 C 311 311");
    });
    assert!(workspace.has_compiled());

    let is_fresh = |line: &str| line.contains(r#""fresh":true"#) || !line.contains(r#""fresh":"#);
    assert!(workspace.cargo("build -p app --message-format=json").lines().all(is_fresh));
    workspace.edit("app/src/main.rs", "fn prints", "fn shows");
    workspace.cargo("build -p app");
    assert!(!workspace.has_compiled());

    workspace.edit("app/data.txt", "four", "eleven");
    workspace.cargo("build -p app");
    assert!(workspace.has_compiled());
    workspace.edit("base/src/lib.rs", "32", "33");
    expect(&workspace.cargo("run -p app"), "33 23 7 7 panic panic 44 1 1 C 311 311");

    // Another package now turns on a feature of an indirect dependency. It has a doctest too.
    let tests = workspace.cargo("test --workspace -- --nocapture");
    expect(&tests, "64 23 7 7 panic panic 44 5 1 C 311 311");
    assert_eq!(tests.matches("test result: ok. 1 passed").count(), 2, "{tests}");

    // Cargo turns off the lints of a dependency from git, and one of them finds this.
    let line = "build -p app --features coupon/hides --message-format=short";
    let all = String::from_utf8(workspace.command(line).output().unwrap().stderr).unwrap();
    let errors = Vec::from_iter(all.lines().filter(|it| it.contains(": error")));
    let wanted = "coupon/src/lib.rs:14:56: error: this method has no `#[device]`";
    assert!(matches!(errors[..], [error] if error.contains(wanted)), "{all}");
}
