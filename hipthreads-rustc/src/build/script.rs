//! What a dependency's build script means for the device.
//!
//! Mostly that is what it printed for the host. But the device has no C, so a script that built some
//! runs again with no compiler in reach, where many choose Rust instead. If it then fails, the host's
//! answer stands, and the C functions are missing on the device like any others.

use std::collections::BTreeMap;
use std::path::Path;
use std::process::Command;

use super::files::{self, Lock};
use super::package::variable;
use super::records::{Dependency, Graph, Library, Script};
use super::{Request, Result, rustc};

/// Gives the library's `command` what its script asks for.
pub fn apply(
    request: &Request,
    graph: &Graph,
    library: &Library,
    command: &mut Command,
    folder: &Path,
    lock: &Lock,
) -> Result<()> {
    let Some(script) = &library.script else { return Ok(()) };
    let links_c = instructions(&script.printed)
        .any(|(key, value)| key == "rustc-link-lib" && value.starts_with("static"));
    let out_dir = folder.join("out");
    // Nor does the device have the features of a processor that the host's build chose.
    let again = match links_c || library.flags.chooses_processor {
        true => run_without_c(request, graph, library, script, &out_dir, lock)?,
        false => None,
    };
    if again.is_some() {
        for (_, setting) in instructions(&script.printed).filter(|it| it.0 == "rustc-env") {
            command.env_remove(setting.split('=').next().unwrap_or(setting));
        }
    }
    command.env("OUT_DIR", if again.is_some() { &out_dir } else { &script.out_dir });
    for (key, value) in instructions(again.as_ref().unwrap_or(&script.printed)) {
        match key {
            "rustc-cfg" => command.args(["--cfg", value]),
            "rustc-link-search" => command.args(["-L", value]),
            "rustc-env" => command.envs(value.split_once('=')),
            _ => continue,
        };
    }
    Ok(())
}

fn instructions(printed: &str) -> impl Iterator<Item = (&str, &str)> {
    printed.lines().filter_map(|line| {
        let line = line.trim().strip_prefix("cargo:")?;
        line.strip_prefix(":metadata=").or(line.strip_prefix(':')).unwrap_or(line).split_once('=')
    })
}

/// What the script prints, if it succeeds.
fn run_without_c(
    request: &Request,
    graph: &Graph,
    library: &Library,
    script: &Script,
    out_dir: &Path,
    lock: &Lock,
) -> Result<Option<String>> {
    let Some(program) = &script.program else { return Ok(None) };
    let ask = |arguments: &[String]| {
        let output = rustc::run(request, rustc::detached(&request.rustc).args(arguments), lock)?;
        Result::Ok(String::from_utf8_lossy(&output.stdout).into_owned())
    };
    let host = ask(&["--print=host-tuple".into()])?;
    let (host, target_flags) = (host.trim(), &request.outer.target_flags);
    let target = target_flags.iter().find_map(|it| it.strip_prefix("--target=")).unwrap_or(host);
    let flags = &library.flags.source_flags;
    let assertions = format!("-Cdebug-assertions={}", library.checks.debug_assertions);
    let conditions =
        ask(&[&["--print=cfg".into(), assertions], &target_flags[..], flags].concat())?;

    files::create_folder(out_dir)?;
    let mut command = rustc::detached(program);
    library.package.describe_to(&mut command);
    command
        .current_dir(&library.package.folder)
        .env("OUT_DIR", out_dir)
        .env("RUSTC", &request.rustc);
    command.envs([("HOST", host), ("TARGET", target), ("NUM_JOBS", "1")]);
    command.envs([("PROFILE", "release"), ("OPT_LEVEL", "3"), ("DEBUG", "false")]);
    command.env("CARGO_ENCODED_RUSTFLAGS", flags.join("\x1f"));
    command.envs(library.package.field("links").map(|it| ("CARGO_MANIFEST_LINKS", it)));
    command.envs(library.features.iter().map(|it| (variable("CARGO_FEATURE", it), "1")));
    let mut values =
        BTreeMap::from([("feature", Vec::from_iter(library.features.iter().map(String::as_str)))]);
    for line in conditions.lines() {
        let (name, value) = line.split_once('=').unwrap_or((line, ""));
        values.entry(name).or_default().push(value.trim_matches('"'));
    }
    command
        .envs(values.iter().map(|(name, values)| (variable("CARGO_CFG", name), values.join(","))));
    for (_, dependency) in &library.dependencies {
        let Dependency::Library(place) = dependency else { continue };
        let Library { package, script, .. } = &graph.libraries[*place];
        let Some((links, script)) = package.field("links").zip(script.as_ref()) else { continue };
        let prefix = variable("DEP", &links);
        command.envs(
            instructions(&script.printed).map(|(key, value)| (variable(&prefix, key), value)),
        );
    }
    for tool in ["CC", "CXX"] {
        let of_target = format!("{tool}_{target}");
        let names = [
            of_target.replace('-', "_"),
            of_target,
            format!("HOST_{tool}"),
            format!("TARGET_{tool}"),
            tool.into(),
        ];
        command.envs(names.map(|name| (name, "/the-device-has-no-c-compiler")));
    }
    let output = rustc::run(request, &mut command, lock)?;
    let printed = String::from_utf8_lossy(&output.stdout).into_owned();
    Ok((output.status.success() && !printed.contains("cargo::error=")).then_some(printed))
}
