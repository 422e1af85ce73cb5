//! What the other items of a file say about a name: whether one such as `Hasher` is `std`'s or the
//! program's own, whether it may be a value, and whether a type's `Hash` is marked.

use std::cell::RefCell;

use proc_macro2::{Delimiter, Ident, Span, TokenStream, TokenTree};
use quote::ToTokens;
use syn::visit::{self, Visit};
use syn::{Fields, Item, UseTree};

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
    /// The types that have a `#[device] impl Hash`. A `$` stands for any that a macro is given.
    hashed: Vec<String>,
    /// Its functions, constants, statics and tuple or unit structs.
    values: Vec<String>,
    /// Its other structs, and its enums, aliases, traits, modules and macros.
    others: Vec<String>,
    /// The path of the `use` that is being visited.
    path: Vec<String>,
}

thread_local! {
    static LAST: RefCell<Names> = RefCell::default();
}

/// Asks about the file that a token is written in, if it can be read.
fn ask_file(span: Span, question: impl FnOnce(&Names) -> bool) -> Option<bool> {
    let file = proc_macro::is_available().then(|| span.local_file()).flatten()?;
    let text = std::fs::read_to_string(file).ok()?;
    LAST.with_borrow_mut(|names| {
        if names.text != text {
            *names = Names::of(text);
        }
        Some(question(names))
    })
}

/// Whether `name`, which `std` has in `module`, means something else in its file.
pub fn is_own(name: &Ident, module: &str) -> bool {
    ask_file(name.span(), |names| names.is_own(&name.to_string(), module)).unwrap_or(false)
}

/// Whether an item is a value, if its name's file declares any such.
pub fn is_value(name: &Ident) -> Option<bool> {
    let has = |list: fn(&Names) -> &Vec<String>| {
        ask_file(name.span(), |it| list(it).iter().any(|it| name == it))
    };
    if has(|it| &it.values)? { Some(true) } else { has(|it| &it.others)?.then_some(false) }
}

/// Whether a type may have a `#[device] impl Hash` in its file, or in that of the macro that declares it.
pub fn has_marked_hash(ty: &Ident) -> bool {
    let (spans, ty) = ([ty.span(), Span::call_site()], ty.to_string());
    let has_it = |names: &Names| names.hashed.iter().any(|it| *it == ty || it == "$");
    spans.into_iter().any(|span| ask_file(span, has_it).unwrap_or(true))
}

/// Lists [`Names::hashed`]. It reads tokens, as the items of a macro cannot be parsed.
fn list_hashed(tokens: TokenStream, in_marked_module: bool, hashed: &mut Vec<String>) {
    // The current item's words and punctuation.
    let (mut is_marked, mut words) = (in_marked_module, Vec::<String>::new());
    for token in tokens {
        match token {
            TokenTree::Group(group) if words.last().is_some_and(|it| it == "#") => {
                let text = group.stream().to_string();
                let has = |word| text.split(|it: char| !it.is_alphanumeric()).any(|it| it == word);
                if has("device") && !text.starts_with("doc") {
                    is_marked = !has("skip");
                }
                words.pop();
            }
            TokenTree::Group(group) => {
                let is_module = words.iter().any(|it| it == "mod");
                list_hashed(group.stream(), is_marked && is_module, hashed);
                if group.delimiter() == Delimiter::Brace {
                    hashed.extend(hashed_type(&words).filter(|_| is_marked));
                    (is_marked, words) = (in_marked_module, Vec::new());
                }
            }
            TokenTree::Punct(it) if it.as_char() == ';' => {
                (is_marked, words) = (in_marked_module, Vec::new());
            }
            other => words.push(other.to_string()),
        }
    }
}

/// The type's name, if these are the words of an `impl Hash`.
fn hashed_type(words: &[String]) -> Option<String> {
    let start = words.windows(2).position(|pair| pair == ["Hash", "for"])?;
    match words[start..].split(|it| it == "<" || it == "where").next()? {
        [.., sign, _] if sign == "$" => Some(sign.clone()),
        path => path.last().cloned(),
    }
}

impl Names {
    fn of(text: String) -> Self {
        let file = syn::parse_file(&text);
        let mut names = Self { text, ..Self::default() };
        file.iter().for_each(|file| names.visit_file(file));
        if names.text.contains("Hash") {
            list_hashed(file.ok().into_token_stream(), false, &mut names.hashed);
        }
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
        match item {
            Item::Fn(it) => self.values.push(it.sig.ident.to_string()),
            Item::Const(syn::ItemConst { ident, .. })
            | Item::Static(syn::ItemStatic { ident, .. }) => self.values.push(ident.to_string()),
            Item::Struct(it) if !matches!(it.fields, Fields::Named(_)) => {
                self.values.push(it.ident.to_string())
            }
            Item::Struct(syn::ItemStruct { ident, .. })
            | Item::Enum(syn::ItemEnum { ident, .. })
            | Item::Type(syn::ItemType { ident, .. })
            | Item::Trait(syn::ItemTrait { ident, .. })
            | Item::Mod(syn::ItemMod { ident, .. })
            | Item::Macro(syn::ItemMacro { ident: Some(ident), .. }) => {
                self.others.push(ident.to_string())
            }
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

    #[test]
    fn only_marked_impls_of_hash_are_listed() {
        let text = "
            #[device] #[allow(unused)] impl<T: Hash> std::hash::Hash for inner::A<T> {}
            #[doc = \"device\"] impl<T> Hash for B<T> {}
            #[device] struct C<T>(T);
            impl<T> Hash for C<T> {}
            #[hipthreads::device] mod all {
                #[device(skip)] impl<T> Hash for D<T> {}
                mod inner { impl<T> Hash for E<T> where T: Hash {} }
            }
            macro_rules! any { ($name:ident) => { #[device] impl<T> Hash for $name<T> {} }; }";
        assert_eq!(Names::of(text.into()).hashed, ["A", "E", "$"]);
    }
}
