//! The checks that each dependency has on the host.
//!
//! They are the outer crate's, unless the profile has others for some packages. Cargo records only
//! a hash of that, so this reads the workspace's manifest and cargo's configuration.

use std::env;
use std::path::{Path, PathBuf};

use super::options::{Checks, Options};
use super::package::{Package, variable};
use super::{files, toml};

pub struct Profile {
    settings: toml::Values,
    /// Its name, and those that it inherits from.
    names: Vec<String>,
    /// The checks of a package that has none of its own.
    usual: Checks,
}

impl Profile {
    /// `folder` is one such as `target/debug`.
    pub fn read(
        folder: &Path,
        workspace: &Path,
        cargo_command: &[String],
        outer: &Options,
    ) -> Self {
        let home = env::var_os("CARGO_HOME")
            .map(PathBuf::from)
            .or_else(|| Some(env::home_dir()?.join(".cargo")));
        let configurations = workspace.ancestors().map(|it| it.join(".cargo")).chain(home);
        let mut texts = Vec::from_iter(
            configurations
                .map(|it| it.join("config.toml"))
                .chain([workspace.join("Cargo.toml")])
                .filter_map(|it| files::read(&it).ok()),
        );
        texts.reverse();
        let given =
            cargo_command.windows(2).filter(|it| it[0] == "--config").map(|it| it[1].as_str());
        let given = given.chain(cargo_command.iter().filter_map(|it| it.strip_prefix("--config=")));
        texts.extend(given.map(|it| files::read(Path::new(it)).unwrap_or(it.into())));
        let settings = texts.iter().filter_map(|it| toml::parse(it)).flatten().collect();

        let command = cargo_command.iter().skip(1).find(|it| !it.starts_with(['-', '+']));
        let name = match (files::name(folder), command.map(String::as_str)) {
            ("debug", Some("test" | "t" | "nextest")) => "test",
            ("debug", _) => "dev",
            ("release", Some("bench")) => "bench",
            (name, _) => name,
        };
        Self::named(name, settings, outer)
    }

    fn named(name: &str, settings: toml::Values, outer: &Options) -> Self {
        let parent = |name: &String| match name.as_str() {
            "test" => Some("dev".into()),
            "bench" => Some("release".into()),
            _ => settings.get(&format!("profile.{name}.inherits")).cloned(),
        };
        let names = std::iter::successors(Some(name.into()), parent).take(64).collect();
        let mut profile = Self { settings, names, usual: outer.checks() };
        // The outer crate may be such a package itself, and a doctest follows no profile.
        let is_special = |key: &String| {
            key.starts_with("profile.")
                && key.contains(".package.")
                && (key.ends_with(".overflow-checks") || key.ends_with(".debug-assertions"))
        };
        if profile.settings.keys().any(is_special) || outer.dep_info().is_none() {
            let is_dev = profile.names.iter().any(|it| it == "dev");
            let usual = |key: &str| {
                let of = |name: &String| {
                    let set = env::var(variable(&format!("CARGO_PROFILE_{name}"), key)).ok();
                    set.or_else(|| profile.settings.get(&format!("profile.{name}.{key}")).cloned())
                };
                profile.names.iter().find_map(of).map_or(is_dev, |it| it == "true")
            };
            profile.usual = Checks {
                overflow: usual("overflow-checks"),
                debug_assertions: usual("debug-assertions"),
            };
        }
        profile
    }

    /// `flags` are those that come after the profile's.
    pub fn checks(&self, package: &Package, is_member: bool, flags: &Options) -> Checks {
        let [name, version] = ["name", "version"].map(|it| package.field(it).unwrap_or_default());
        let mut patterns = Vec::new();
        for length in version.match_indices('.').map(|it| it.0).chain([version.len()]) {
            patterns.extend(['@', ':'].map(|mark| format!("{name}{mark}{}", &version[..length])));
        }
        patterns.push(name);
        patterns.extend((!is_member).then(|| "*".into()));
        let own = |key: &str| {
            let mut keys = patterns.iter().flat_map(|pattern| {
                self.names.iter().map(move |name| format!("profile.{name}.package.{pattern}.{key}"))
            });
            keys.find_map(|it| self.settings.get(&it)).map(|it| it == "true")
        };
        let debug_assertions = own("debug-assertions").unwrap_or(self.usual.debug_assertions);
        let overflow = own("overflow-checks").unwrap_or(self.usual.overflow);
        Checks {
            overflow: flags.overflow_checks.unwrap_or(overflow),
            debug_assertions: flags.debug_assertions.unwrap_or(debug_assertions),
        }
    }
}
