//! A dependency's package: where it is, and what its manifest says.

use std::path::{Path, PathBuf};
use std::process::Command;

use super::{files, toml};

pub struct Package {
    pub folder: PathBuf,
    /// Where cargo ran rustc. The paths of a workspace's own packages are relative to it.
    pub working_folder: PathBuf,
    manifest: toml::Values,
}

fn manifest_in(folder: &Path) -> Option<toml::Values> {
    toml::parse(&files::read(&folder.join("Cargo.toml")).ok()?)
}

impl Package {
    /// The package `name`, whose library begins in `root`.
    pub fn find(name: &str, root: &Path, workspaces: &[PathBuf]) -> Option<Self> {
        let around = |file: &Path, workspace: Option<&PathBuf>| {
            file.ancestors().skip(1).find_map(|folder| {
                let manifest = manifest_in(folder)?;
                let working_folder = workspace.map_or(folder, |it| it).into();
                let package = Self { folder: folder.into(), working_folder, manifest };
                (package.field("name")? == name && file.exists()).then_some(package)
            })
        };
        if root.is_absolute() {
            return around(root, None);
        }
        workspaces.iter().find_map(|it| around(&it.join(root), Some(it)))
    }

    /// A value of `[package]`, which may be its workspace's.
    pub fn field(&self, name: &str) -> Option<String> {
        if !self.manifest.contains_key(&format!("package.{name}.workspace")) {
            return self.manifest.get(&format!("package.{name}")).cloned();
        }
        let named = self.manifest.get("package.workspace").map(|it| self.folder.join(it));
        let mut manifests =
            named.as_ref().unwrap_or(&self.folder).ancestors().filter_map(manifest_in);
        manifests.find_map(|mut it| it.remove(&format!("workspace.package.{name}")))
    }

    pub fn is_macro(&self) -> bool {
        let says = |key: &str, value: &str| self.manifest.get(key).is_some_and(|it| it == value);
        says("lib.proc-macro", "true")
            || says("lib.proc_macro", "true")
            || says("lib.crate-type", "proc-macro")
    }

    pub fn edition(&self) -> String {
        let of_library = self.manifest.get("lib.edition").cloned();
        of_library.or_else(|| self.field("edition")).unwrap_or("2015".into())
    }

    /// Gives a command the variables of this package, in place of the outer crate's.
    pub fn describe_to(&self, command: &mut Command) {
        for name in ["OUT_DIR", "CARGO_BIN_NAME", "CARGO_PRIMARY_PACKAGE", "CARGO_TARGET_TMPDIR"] {
            command.env_remove(name);
        }
        command.env("CARGO_MANIFEST_DIR", &self.folder);
        command.env("CARGO_MANIFEST_PATH", self.folder.join("Cargo.toml"));
        let fields =
            "name authors description homepage repository license license-file rust-version readme";
        for name in fields.split(' ') {
            command.env(variable("CARGO_PKG", name), self.field(name).unwrap_or_default());
        }
        let version = self.field("version").unwrap_or("0.0.0".into());
        let release = version.split('+').next().unwrap_or_default();
        let (numbers, pre) = release.split_once('-').unwrap_or((release, ""));
        let parts = ["major", "minor", "patch", "pre"].iter().zip(numbers.split('.').chain([pre]));
        command.envs(parts.map(|(name, part)| (variable("CARGO_PKG_VERSION", name), part)));
        command.env("CARGO_PKG_VERSION", &version);
    }
}

/// A variable's name as cargo spells it.
pub fn variable(prefix: &str, name: &str) -> String {
    format!("{prefix}_{name}").to_uppercase().replace('-', "_")
}
