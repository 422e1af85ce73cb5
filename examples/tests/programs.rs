//! Runs each program at a tiny size. Each checks itself against the host, and these check its answer.

use std::path::Path;
use std::process::{Command, Output};
use std::time::{Duration, Instant};

use serde_json::Value;

const GRID: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/data/grid.mtx");

fn command(program: &str, arguments: &[&str]) -> Command {
    let mut command = Command::new(Path::new(env!("CARGO_BIN_EXE_hello")).with_file_name(program));
    command.args(arguments);
    command
}

/// No program here prints enough to fill a pipe.
fn finish(command: &mut Command) -> Output {
    let pipe = std::process::Stdio::piped;
    let mut child = command.stdout(pipe()).stderr(pipe()).spawn().unwrap();
    let start = Instant::now();
    while child.try_wait().unwrap().is_none() {
        if start.elapsed() > Duration::from_secs(300) {
            child.kill().unwrap();
        }
        std::thread::sleep(Duration::from_millis(20));
    }
    child.wait_with_output().unwrap()
}

fn succeed(command: &mut Command) -> String {
    let Output { status, stdout, stderr } = finish(command);
    assert!(status.success(), "{status}\n{}", String::from_utf8_lossy(&stderr));
    String::from_utf8(stdout).unwrap()
}

#[track_caller]
fn prints(program: &str, arguments: &[&str], expected: &str) {
    let printed = succeed(&mut command(program, arguments));
    assert!(printed.contains(expected), "{printed}");
}

fn scratch(name: &str) -> String {
    format!("{}/{name}", env!("CARGO_TARGET_TMPDIR"))
}

fn read_json(path: &str) -> Value {
    serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap()
}

#[test]
fn hello_names_its_device() {
    prints(
        "hello",
        &[],
        &format!("5, from a thread on {}", hipthreads::Device::current().unwrap()),
    );
}

#[test]
fn fib_leaves_a_trace() {
    let path = scratch("trace.json");
    let printed = succeed(command("fib", &["15"]).env("HIPTHREADS_TRACE", &path));
    assert!(printed.contains("fib(15) = 610,"), "{printed}");

    let trace = read_json(&path);
    let slices: Vec<_> =
        trace.as_array().unwrap().iter().filter(|event| event["ph"] == "X").collect();
    assert!(slices.iter().all(|slice| slice["name"].as_str().unwrap().ends_with("fib")));
    // Fifteen levels down and fourteen up cannot take fewer.
    let steps: u64 = slices.iter().map(|slice| slice["args"]["steps"].as_u64().unwrap()).sum();
    assert!(steps >= 29, "{steps}");
}

#[test]
fn uts() {
    prints("uts", &["small"], "depth 6, which matches the host");
}

#[test]
fn path_tracer_writes_a_png() {
    let path = scratch("spheres.png");
    prints("path_tracer", &[&path, "--width=32", "--height=18", "--samples=2"], "matches the host");
    let file = std::io::BufReader::new(std::fs::File::open(path).unwrap());
    let mut png = png::Decoder::new(file).read_info().unwrap();
    let mut pixels = [0; 32 * 18 * 3];
    png.next_frame(&mut pixels).unwrap();
    let [red, green, blue, ..] = pixels;
    assert!(red < green && green < blue, "the top left is not sky");
}

#[test]
fn sparse_multiply() {
    // The sum is that of the squares of the row sums: 4 corners of 2, and 24 edges of 1.
    prints("sparse_multiply", &[GRID], "64 by 64 with 676 entries that add up to 40,");
}

#[test]
fn knapsack() {
    prints("knapsack", &["24", "--split=5"], "which matches the host");
}

#[test]
fn bfs() {
    prints("bfs", &[GRID], "reached 64 of 64 vertices in 14 steps");
}

#[test]
fn a_bad_matrix_is_named_with_its_line() {
    let path = scratch("bad.mtx");
    std::fs::write(&path, "%%MatrixMarket matrix coordinate pattern general\n2 2 1\n1 3\n")
        .unwrap();
    let Output { status, stderr, .. } = finish(&mut command("bfs", &[&path]));
    let stderr = String::from_utf8(stderr).unwrap();
    assert_eq!(status.code(), Some(1));
    assert!(["bad.mtx", "line 3", "the column is `3`"].iter().all(|part| stderr.contains(part)));
}

#[test]
fn merge_sort() {
    // Nothing, a part of a piece, and an even and an odd number of passes.
    for count in ["0", "7", "4096", "5001"] {
        prints("merge_sort", &[count], &format!("sorted {count} numbers"));
    }
}

#[test]
fn queens() {
    // On each side of the cut-off.
    prints("queens", &["8"], "8 queens: 92 solutions");
    prints("queens", &["12"], "12 queens: 14200 solutions");
}

#[test]
fn service() {
    prints(
        "service",
        &["--clients=3", "--workers=40", "--requests=200", "--window=16"],
        "600 requests answered",
    );
}

#[test]
fn soak_accounts_for_every_request() {
    let printed =
        succeed(&mut command("soak", &["2", "--clients=3", "--workers=64", "--timeout=280"]));
    let count = |what: &str| -> u64 {
        let line = printed.lines().find_map(|line| line.strip_suffix(what));
        line.unwrap_or_else(|| panic!("{printed}")).trim().parse().unwrap()
    };
    let ends = ["answered", "reported as panics", "refused by a closed channel"];
    assert!(count("answered") > 0, "{printed}");
    assert_eq!(count("requests sent"), ends.map(count).iter().sum::<u64>());
}

#[test]
fn growth_measures_every_operation() {
    // With no least time, each stays at its first size.
    let printed = succeed(&mut command("growth", &["--least=0", "--runs=1", "--timeout=280"]));
    let rows: Vec<_> = printed.lines().filter(|line| line.starts_with('|')).skip(2).collect();
    assert!(rows.iter().any(|row| row.starts_with("| mutex ")), "{printed}");
    assert!(rows.iter().all(|row| row.contains('×')), "{printed}");
}

#[test]
fn pipeline() {
    prints("pipeline", &["100000", "--workers=200"], "77031 takes the most steps, 350,");
}

#[test]
fn edit_distance() {
    let (from, to, empty) = (scratch("from.txt"), scratch("to.txt"), scratch("empty.txt"));
    for (path, word) in [(&from, "kitten, "), (&to, "sitting, "), (&empty, "")] {
        std::fs::write(path, word.repeat(20)).unwrap();
    }
    prints("edit_distance", &[&from, &to, "--tile=7"], "the edit distance is 60,");
    prints("edit_distance", &[&from, &empty], "the edit distance is 160,");
}

#[test]
fn stencil() {
    // By symmetry the centre tends to a quarter of the hot edge.
    prints("stencil", &["--side=9", "--steps=200"], "the centre is at 25.000 degrees");
}

#[test]
fn tour() {
    prints("tour", &[], "ok");
}

#[test]
fn benchmark_reports_ratios() {
    let (json, chart) = (scratch("benchmark.json"), scratch("benchmark.svg"));
    // These groups share a few kernels, so there are few compilations.
    let groups = "spawn scope chain saxpy stencil growth heap fairness collective matvec matmul tiles \
        mandelbrot barrier grids layers locks channel par histogram copies behind_compute timers service";
    let groups: Vec<&str> = groups.split(' ').collect();
    let options =
        ["--small", "--runs=1", "--no-peers", "--timeout=280", "--json", &json, "--chart", &chart];
    prints("benchmark", &[&groups[..], &options].concat(), "| Host spawn and join ");
    let report = read_json(&json);
    let rows = report["rows"].as_array().unwrap();
    assert!(rows.iter().all(|row| row["ours"]["median"].as_f64().unwrap() > 0.0));
    let growth = rows.iter().find(|row| row["group"] == "growth").unwrap();
    let median = |side: &str| growth[side]["median"].as_f64().unwrap();
    assert!(
        (growth["ratio"].as_f64().unwrap() * median("ours") / median("peer") - 1.0).abs() < 1e-9
    );
    assert!(std::fs::read_to_string(chart).unwrap().ends_with("</svg>\n"));
}
