//! A process for one test, which then has the settings and the counts to itself.

use std::process::Command;

use crate::watchdog::{assert_no_leak, watchdog};

/// Runs the calling test again in a new process, where this calls `body`. In the first process it
/// gives what that one printed, with its standard error last.
pub fn alone(variables: &[(&str, &str)], body: impl FnOnce()) -> Option<String> {
    if std::env::var_os("TEST_IS_ALONE").is_some() {
        // It also covers the exit.
        std::mem::forget(watchdog());
        body();
        assert_no_leak();
        return None;
    }
    let mut command = Command::new(std::env::current_exe().unwrap());
    command.args(["--exact", "--nocapture", std::thread::current().name().unwrap()]);
    let output =
        command.env("TEST_IS_ALONE", "1").envs(variables.iter().copied()).output().unwrap();
    let printed = String::from_utf8(output.stdout).unwrap();
    assert!(
        output.status.success(),
        "{}: {printed}{}",
        output.status,
        String::from_utf8_lossy(&output.stderr)
    );
    assert!(printed.contains("1 passed"), "{printed}");
    Some(printed + &String::from_utf8_lossy(&output.stderr))
}
