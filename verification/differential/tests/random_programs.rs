//! A short run of each family, in both editions.

#[path = "../../../hipthreads-runtime/tests/support/watchdog.rs"]
mod watchdog;

use std::process::Command;

/// Runs `count` seeds, of which most must give valid programs.
fn run(family: &str, edition: &str, seed: u64, count: u64, flags: &str) {
    run_along("macros", family, edition, seed, count, flags);
}

fn run_along(path: &str, family: &str, edition: &str, seed: u64, count: u64, flags: &str) {
    let _watchdog = watchdog::watchdog();
    let output = Command::new(env!("CARGO_BIN_EXE_differential"))
        .args([
            format!("--path={path}"),
            format!("--family={family}"),
            format!("--edition={edition}"),
        ])
        .args([format!("--seed={seed}"), format!("--count={count}")])
        .arg(concat!("--output=", env!("CARGO_TARGET_TMPDIR"), "/differential"))
        .env("HIPTHREADS_CPU_FLAGS", flags)
        .output()
        .unwrap();
    let text = String::from_utf8_lossy(&output.stdout);
    assert!(output.status.success(), "{text}{}", String::from_utf8_lossy(&output.stderr));
    let (_, totals) = text.split_once(&format!("total, edition {edition}: ")).unwrap();
    let programs: u64 = totals.split(' ').next().unwrap().parse().unwrap();
    assert!(programs * 4 >= count * 3, "{text}");
}

#[test]
fn general_programs_of_2021_do_the_same_on_the_device() {
    run("general", "2021", 6, 2, "-O1");
}

#[test]
fn general_programs_of_2024_do_the_same_on_the_device() {
    run("general", "2024", 0, 6, "-O1");
}

#[test]
fn ownership_programs_of_2021_do_the_same_on_the_device() {
    run("ownership", "2021", 100, 60, "-O0");
}

#[test]
fn ownership_programs_of_2024_do_the_same_on_the_device() {
    run("ownership", "2024", 0, 60, "-O0");
}

#[test]
fn heap_programs_do_the_same_on_the_device() {
    run("heap", "2024", 0, 24, "-O0");
}

#[test]
fn programs_that_rustc_compiles_do_the_same_on_the_device() {
    run_along("rustc", "heap", "2024", 0, 12, "-O0");
}
