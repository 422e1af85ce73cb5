//! What a type's name means in a module, or in one within it.

use std::collections::HashMap;

use quote::format_ident;
use syn::visit_mut::{self, VisitMut};
use syn::{Ident, Item, ItemMod, ItemType, Path, UseTree};

use super::signature::own_type;

/// Imports that need more steps are circular.
const MOST_STEPS: usize = 8;
/// With a number, it starts a path from the module of that number.
const SCOPE: &str = "__scope";

#[derive(Clone)]
pub enum Meaning {
    /// A type that device code can hold, and whether it has a lifetime.
    Own(bool),
    /// With the number of its module.
    Alias(Box<ItemType>, usize),
    Module(usize),
    Import(Vec<String>),
    Other,
}

#[derive(Default)]
struct Scope {
    parent: Option<usize>,
    names: HashMap<String, Meaning>,
    globs: Vec<Vec<String>>,
}

/// The modules are numbered in the order in which they start.
pub struct Scopes {
    all: Vec<Scope>,
    root: String,
}

impl Scopes {
    pub fn of(module: &ItemMod) -> Self {
        let mut this = Self { all: Vec::new(), root: module.ident.to_string() };
        this.add(module, None);
        this
    }

    fn add(&mut self, module: &ItemMod, parent: Option<usize>) -> usize {
        let own = self.all.len();
        self.all.push(Scope { parent, ..Scope::default() });
        for item in module.content.iter().flat_map(|it| &it.1) {
            let (name, meaning) = match (item, own_type(item)) {
                (_, Some((name, generics, _))) => (name, Meaning::Own(!generics.params.is_empty())),
                (Item::Mod(it), _) => (&it.ident, Meaning::Module(self.add(it, Some(own)))),
                (Item::Type(it), _) => (&it.ident, Meaning::Alias(it.clone().into(), own)),
                (
                    Item::Struct(syn::ItemStruct { ident, .. })
                    | Item::Enum(syn::ItemEnum { ident, .. })
                    | Item::Union(syn::ItemUnion { ident, .. })
                    | Item::Trait(syn::ItemTrait { ident, .. }),
                    _,
                ) => (ident, Meaning::Other),
                (Item::Use(it), _) => {
                    self.all[own].import(&it.tree, Vec::new());
                    continue;
                }
                _ => continue,
            };
            // Two that `cfg` chooses between may differ, so the one that borrows counts.
            if !matches!(self.all[own].names.get(&name.to_string()), Some(Meaning::Own(true))) {
                self.all[own].names.insert(name.to_string(), meaning);
            }
        }
        own
    }

    /// Whether a module declares or imports the name, perhaps as a type's.
    pub fn has(&self, scope: usize, name: &Ident) -> bool {
        self.all[scope].names.contains_key(&name.to_string())
    }

    /// `None` if it leads out of the module.
    pub fn find(&self, scope: usize, path: &Path) -> Option<Meaning> {
        let segments: Vec<String> = path.segments.iter().map(|it| it.ident.to_string()).collect();
        self.follow(scope, &segments, MOST_STEPS).filter(|_| path.leading_colon.is_none())
    }

    fn follow(&self, scope: usize, path: &[String], steps: usize) -> Option<Meaning> {
        let (steps, mut meaning) = (steps.checked_sub(1)?, Meaning::Module(scope));
        let is_from_crate = path.first()? == "crate";
        let start = if is_from_crate { path.iter().position(|it| *it == self.root)? } else { 0 };
        for (position, name) in path.iter().enumerate().skip(start) {
            let Meaning::Module(at) = meaning else { return None };
            let (inside, numbered) =
                (&self.all[at], name.strip_prefix(SCOPE).and_then(|it| it.parse().ok()));
            meaning = match (name.as_str(), inside.names.get(name), numbered) {
                _ if is_from_crate && position == start => Meaning::Module(0),
                (.., Some(number)) => Meaning::Module(number),
                ("self", ..) => meaning,
                ("super", ..) => Meaning::Module(inside.parent?),
                (_, Some(Meaning::Import(path)), _) => self.follow(at, path, steps)?,
                (_, Some(known), _) => known.clone(),
                _ => inside.globs.iter().find_map(|glob| {
                    self.follow(at, &[glob, std::slice::from_ref(name)].concat(), steps)
                })?,
            };
        }
        Some(meaning)
    }

    /// Makes the paths in an alias's type mean the same from any module.
    pub fn anchor(&self, ty: &mut syn::Type, scope: usize) {
        struct Anchor<'a>(&'a Scopes, usize);
        impl VisitMut for Anchor<'_> {
            fn visit_path_mut(&mut self, path: &mut Path) {
                visit_mut::visit_path_mut(self, path);
                if path.segments[0].ident != "crate" && self.0.find(self.1, path).is_some() {
                    path.segments.insert(0, format_ident!("{SCOPE}{}", self.1).into());
                }
            }
        }
        Anchor(self, scope).visit_type_mut(ty);
    }
}

impl Scope {
    fn import(&mut self, tree: &UseTree, mut path: Vec<String>) {
        let (name, alias) = match tree {
            UseTree::Path(it) => {
                return self.import(&it.tree, [path, vec![it.ident.to_string()]].concat());
            }
            UseTree::Group(it) => {
                return it.items.iter().for_each(|tree| self.import(tree, path.clone()));
            }
            UseTree::Glob(_) => return self.globs.push(path),
            UseTree::Name(it) => (&it.ident, None),
            UseTree::Rename(it) => (&it.ident, Some(it.rename.to_string())),
        };
        path.extend((name != "self").then(|| name.to_string()));
        if let Some(name) = alias.or(path.last().cloned()) {
            self.names.entry(name).or_insert(Meaning::Import(path));
        }
    }
}
