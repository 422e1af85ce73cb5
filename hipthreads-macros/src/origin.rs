//! Whether a name such as `Hasher` is `std`'s or the program's own, going by the items of its file.

use std::cell::RefCell;

use proc_macro2::Ident;
use syn::visit::{self, Visit};
use syn::{Item, UseTree};

/// The names that one file brings in, in any of its modules.
#[derive(Default)]
struct Names {
    text: String,
    /// Those that it declares as a trait or a module, or imports from outside `std`.
    own: Vec<String>,
    /// Those that it imports from `std`, and the modules of `std` that it imports all of.
    standard: Vec<String>,
    /// Those that it imports from an enclosing module, which may be one of its own.
    inherited: Vec<String>,
    /// Whether it imports all of a module that may have traits of the program's.
    has_glob: bool,
    /// The path of the `use` that is being visited.
    path: Vec<String>,
}

thread_local! {
    static LAST: RefCell<Names> = RefCell::default();
}

/// Whether `name`, which `std` has in `module`, means something else in its file.
pub fn is_own(name: &Ident, module: &str) -> bool {
    let file = proc_macro::is_available().then(|| name.span().local_file()).flatten();
    let Some(text) = file.and_then(|path| std::fs::read_to_string(path).ok()) else { return false };
    LAST.with_borrow_mut(|names| {
        if names.text != text {
            *names = Names::of(text);
        }
        names.is_own(&name.to_string(), module)
    })
}

impl Names {
    fn of(text: String) -> Self {
        let file = syn::parse_file(&text);
        let mut names = Self { text, ..Self::default() };
        file.iter().for_each(|file| names.visit_file(file));
        names
    }

    fn is_own(&self, name: &str, module: &str) -> bool {
        let has = |list: &[String], wanted: &str| list.iter().any(|it| it == wanted);
        let is_imported = has(&self.standard, name) || has(&self.standard, module);
        // A `Hash` of unknown origin is far more often `std`'s, and a program may need it to be.
        let may_be_own = (self.has_glob || has(&self.inherited, name)) && name != "Hash";
        has(&self.own, name) || !is_imported && may_be_own
    }

    fn is_in_std(&self) -> bool {
        self.path.first().is_some_and(|root| ["std", "core", "alloc"].contains(&root.as_str()))
    }

    fn import(&mut self, name: &Ident) {
        let name = if name == "self" { self.path.last().cloned() } else { Some(name.to_string()) };
        match self.path.last() {
            _ if self.is_in_std() => self.standard.extend(name),
            Some(module) if module == "super" => self.inherited.extend(name),
            _ => self.own.extend(name),
        }
    }
}

impl Visit<'_> for Names {
    fn visit_item(&mut self, item: &Item) {
        match item {
            Item::Trait(it) => self.own.push(it.ident.to_string()),
            Item::Mod(it) => self.own.push(it.ident.to_string()),
            Item::Struct(it) => self.own.push(it.ident.to_string()),
            Item::Enum(it) => self.own.push(it.ident.to_string()),
            Item::Type(it) => self.own.push(it.ident.to_string()),
            _ => {}
        }
        visit::visit_item(self, item);
    }

    fn visit_use_tree(&mut self, tree: &UseTree) {
        match tree {
            UseTree::Path(it) => {
                self.path.push(it.ident.to_string());
                self.visit_use_tree(&it.tree);
                self.path.pop();
            }
            UseTree::Name(it) => self.import(&it.ident),
            UseTree::Rename(it) => self.import(&it.rename),
            UseTree::Glob(_) if self.is_in_std() => self.standard.extend(self.path.last().cloned()),
            UseTree::Glob(_) => {
                let runtime = crate::compiler::runtime_name();
                self.has_glob |= self.path.first().is_some_and(|root| root != runtime);
            }
            UseTree::Group(_) => visit::visit_use_tree(self, tree),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Names;

    #[test]
    fn a_name_is_the_programs_own_unless_it_comes_from_std() {
        let is_own = |text: &str| Names::of(text.into()).is_own("Hasher", "hash");
        assert!(is_own("trait Hasher {}") && is_own("use crate::hash::{Other, Hasher};"));
        assert!(is_own("use crate::traits::*;") && is_own("use mine::Digest as Hasher;"));
        assert!(is_own("use std::hash::Hasher as _; use mine::*;"));
        assert!(!is_own("use std::hash::{Hash, Hasher}; use crate::traits::*;"));
        assert!(!is_own("use core::hash::*; mod tests { use super::*; }"));
        assert!(!is_own("use std::hash::Hasher; mod inner { use super::Hasher; }"));
        assert!(is_own("use super::Hasher;"));
        assert!(!is_own("use hipthreads::prelude::*;"));
    }
}
