//! Checks that imports point one way, between crates and between the modules of each.

use std::collections::{BTreeSet, HashMap};
use std::fs;
use std::path::{Path, PathBuf};

use proc_macro2::{Delimiter, TokenStream, TokenTree};

/// Each crate, and those that it may depend on.
const CRATES: &[(&str, &str)] = &[
    ("abi", ""),
    ("system", ""),
    ("macros", "abi rustc system"),
    ("describe", ""),
    ("kernels", "abi macros describe"),
    ("driver", "abi"),
    ("scheduler", "abi describe kernels driver"),
    ("core", "abi macros describe"),
    ("runtime", "abi macros describe kernels driver scheduler core"),
];

/// The modules of a crate, lowest first. Each may name only those before it.
const MODULES: &[(&str, &str)] = &[
    ("describe", "collections types describe registry"),
    ("kernels", "ir translate passes emit headers generator program"),
    ("driver", "env fork foreign_code backend library compile device tools"),
    ("core", "bridge library readers private"),
    ("runtime", "device intrinsics signal memory thread sync par queue execution diagnostics"),
];

#[test]
fn a_crate_depends_only_on_those_below_it() {
    for (name, allowed) in CRATES {
        let manifest = fs::read_to_string(folder(name).join("Cargo.toml")).unwrap();
        for used in manifest.lines().filter_map(|line| line.strip_prefix("hipthreads-")) {
            let used = used.split(['.', ' ']).next().unwrap();
            // A crate may name itself, to test with a feature.
            assert!(
                used == *name || allowed.split(' ').any(|it| it == used),
                "{name} depends on {used}"
            );
        }
    }
}

#[test]
fn a_module_names_only_those_below_it() {
    let mut faults = BTreeSet::new();
    for (name, order) in MODULES {
        let (source, order) = (folder(name).join("src"), Vec::from_iter(order.split(' ')));
        let level = |module: &str| order.iter().position(|it| *it == module);
        let exported = exports(&read(&source.join("lib.rs")));
        for file in files(&source).into_iter().filter(|it| *it != source.join("lib.rs")) {
            let path = file.strip_prefix(&source).unwrap().with_extension("");
            let path: Vec<_> = path.iter().map(|it| it.to_str().unwrap()).collect();
            let own = level(path[0]).unwrap_or_else(|| panic!("give {file:?} a place in MODULES"));
            let depth = path.len() - usize::from(path.ends_with(&["mod"]));
            for item in named_at_root(&read(&file), depth) {
                let module = exported.get(&item).unwrap_or(&item);
                if level(module).is_some_and(|level| level > own) {
                    faults.insert(format!("{name}: {} names {module}", path.join("/")));
                }
            }
        }
    }
    assert!(faults.is_empty(), "{faults:#?}");
}

#[test]
fn every_way_to_name_the_root_is_seen() {
    let code = "use crate::{a::X, b}; use super::near; fn f() { super::super::c::g(); $crate::m() }
        mod tests { use super::super::near; use super::super::super::d; }";
    assert_eq!(named_at_root(&parse(code), 2), ["a", "b", "c", "d"]);
    let exported = exports(&parse("pub use a::{X, y::Z}; pub use b::W;"));
    assert_eq!([&exported["X"], &exported["Z"], &exported["W"]], ["a", "a", "b"]);
}

fn folder(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("../../hipthreads-{name}"))
}

fn files(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let all = paths.flat_map(|path| if path.is_dir() { files(&path) } else { vec![path] });
    all.filter(|path| path.extension().is_some_and(|it| it == "rs")).collect()
}

fn read(file: &Path) -> Vec<TokenTree> {
    let code = fs::read_to_string(file).unwrap();
    tokens(code.parse().unwrap_or_else(|_| panic!("{file:?} is not Rust")))
}

fn parse(code: &str) -> Vec<TokenTree> {
    tokens(code.parse().unwrap())
}

/// Without the colons, so that a path is a row of names.
fn tokens(stream: TokenStream) -> Vec<TokenTree> {
    stream.into_iter().filter(|it| !is(it, ":")).collect()
}

fn is(token: &TokenTree, text: &str) -> bool {
    !matches!(token, TokenTree::Group(_)) && token.to_string() == text
}

/// The items of the crate's root that are named by code `depth` modules below it.
fn named_at_root(code: &[TokenTree], depth: usize) -> Vec<String> {
    let mut names = Vec::new();
    for (at, token) in code.iter().enumerate() {
        let before = || code[..at].iter().rev();
        // `$crate` is for the macro's user, who may name everything.
        let follows_crate = before().next().is_some_and(|it| is(it, "crate"))
            && before().nth(1).is_none_or(|it| !is(it, "$"));
        let is_at_root =
            follows_crate || before().take_while(|it| is(it, "super")).count() == depth;
        match token {
            TokenTree::Ident(name) if is_at_root => names.push(name.to_string()),
            TokenTree::Group(list) if is_at_root && list.delimiter() == Delimiter::Brace => {
                let list = tokens(list.stream());
                let firsts = list.split(|it| is(it, ",")).filter_map(<[_]>::first);
                names.extend(firsts.map(ToString::to_string));
            }
            TokenTree::Group(group) => {
                let is_module = before().nth(1).is_some_and(|it| is(it, "mod"));
                names
                    .extend(named_at_root(&tokens(group.stream()), depth + usize::from(is_module)));
            }
            _ => {}
        }
    }
    names
}

/// The module that each name in the root's `use` items comes from.
fn exports(root: &[TokenTree]) -> HashMap<String, String> {
    fn leaves(tree: &[TokenTree]) -> Vec<String> {
        let last = tree.split(|it| is(it, ",")).filter_map(<[_]>::last);
        last.flat_map(|token| match token {
            TokenTree::Group(list) => leaves(&tokens(list.stream())),
            name => vec![name.to_string()],
        })
        .collect()
    }
    let items = root.split(|it| is(it, ";"));
    let trees =
        items.filter_map(|item| Some(&item[item.iter().position(|it| is(it, "use"))? + 1..]));
    trees.flat_map(|tree| leaves(tree).into_iter().map(|it| (it, tree[0].to_string()))).collect()
}
