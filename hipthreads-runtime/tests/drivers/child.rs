//! Runs part of a test in a new process with its own environment.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

const IS_CHILD: &str = "DRIVERS_TEST_CHILD";
const OUTPUT_STARTS: &str = "\n-- child --\n";
const TIMEOUT: Duration = Duration::from_secs(400);

#[derive(Clone)]
pub struct Child {
    program: PathBuf,
    test: &'static str,
    variables: Vec<(String, PathBuf)>,
}

impl Child {
    /// Call it first in a test, with a closure written there. In a child it runs `body` and exits.
    pub fn new<F: FnOnce()>(body: F) -> Self {
        if std::env::var_os(IS_CHILD).is_some() {
            print!("{OUTPUT_STARTS}");
            body();
            std::process::exit(0);
        }
        let path = std::any::type_name::<F>().strip_suffix("::{{closure}}").unwrap();
        Self {
            program: std::env::current_exe().unwrap(),
            test: path.split_once("::").unwrap().1,
            variables: Vec::new(),
        }
        .with("HIPTHREADS_BACKEND", "cpu")
        .with("HIPTHREADS_CACHE", scratch().join("cache"))
    }

    pub fn with(&self, name: &str, value: impl AsRef<OsStr>) -> Self {
        let mut child = self.clone();
        child.variables.push((name.into(), value.as_ref().into()));
        child
    }

    /// The same from another path, so that a file beside it is not beside the other tests.
    pub fn moved_to(&self, program: &Path) -> Self {
        fs::hard_link(&self.program, program).unwrap();
        Self { program: program.into(), ..self.clone() }
    }

    /// What the child printed. It must exit with success, in time.
    #[track_caller]
    pub fn run(&self) -> String {
        let (status, output) = self.finish();
        assert!(status.success(), "{status} with {:?}\n{output}", self.variables);
        output.split_once(OUTPUT_STARTS).expect("the child ran no test").1.trim().into()
    }

    /// How the process ended, and all that it printed.
    pub fn finish(&self) -> (ExitStatus, String) {
        let log = new_path("log");
        let file = File::create(&log).unwrap();
        let mut command = Command::new(&self.program);
        for (name, _) in std::env::vars_os() {
            if name.to_string_lossy().starts_with("HIPTHREADS_") && name != "HIPTHREADS_DUMP" {
                command.env_remove(name);
            }
        }
        // With more threads, the harness prints a warning into the output of a slow test.
        let mut process = command
            .args([self.test, "--exact", "--nocapture", "--test-threads=1"])
            .env(IS_CHILD, "1")
            .envs(self.variables.iter().cloned())
            .stdout(file.try_clone().unwrap())
            .stderr(file)
            .spawn()
            .unwrap();
        let start = Instant::now();
        while process.try_wait().unwrap().is_none() && start.elapsed() < TIMEOUT {
            std::thread::sleep(Duration::from_millis(2));
        }
        let _ = process.kill();
        let status = process.wait().unwrap();
        let output = fs::read_to_string(&log).unwrap();
        fs::remove_file(log).unwrap();
        (status, output)
    }
}

pub fn scratch() -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join("drivers")
}

/// A path in the scratch folder at which nothing exists.
pub fn new_path(label: &str) -> PathBuf {
    static SERIAL: AtomicUsize = AtomicUsize::new(0);
    fs::create_dir_all(scratch()).unwrap();
    let (process, serial) = (std::process::id(), SERIAL.fetch_add(1, Ordering::Relaxed));
    let path = scratch().join(format!("{label}-{process}-{serial}"));
    let _ = (fs::remove_dir_all(&path), fs::remove_file(&path));
    path
}

#[track_caller]
pub fn assert_says(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "{part:?} is not in {text:?}");
    }
}
