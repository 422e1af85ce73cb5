//! Which types are views, whose lifetime a thread body's signature may leave out.

use proc_macro2::Ident;
use syn::visit::{self, Visit};
use syn::{Item, Path, UseTree};

use crate::names;

/// Whether a path's last segment names one.
pub fn is_view(path: &Path) -> bool {
    let mut segments = path.segments.iter().rev().map(|it| &it.ident);
    let Some(name) = segments.next() else { return false };
    // These two are not in the prelude, so a program may well have a type of its own by that name.
    let is_channel_end = names::listed("Inbox Outbox", name)
        && segments.next().map_or_else(|| !is_taken_in_file(name), |module| module == "sync");
    is_channel_end || names::listed("Slice SliceMut SharedSlice Ref", name)
}

/// Whether the name's file declares such a type, or imports one from anywhere but `sync`.
fn is_taken_in_file(name: &Ident) -> bool {
    struct Search<'a>(&'a Ident, bool);
    impl Visit<'_> for Search<'_> {
        fn visit_item(&mut self, item: &Item) {
            self.1 |= match item {
                Item::Struct(it) => it.ident == *self.0,
                Item::Enum(it) => it.ident == *self.0,
                Item::Type(it) => it.ident == *self.0,
                _ => false,
            };
            visit::visit_item(self, item);
        }

        fn visit_use_tree(&mut self, tree: &UseTree) {
            match tree {
                UseTree::Path(it) if it.ident == "sync" => {}
                UseTree::Name(it) => self.1 |= it.ident == *self.0,
                UseTree::Rename(it) => self.1 |= it.rename == *self.0,
                _ => visit::visit_use_tree(self, tree),
            }
        }
    }
    let text = name.span().local_file().and_then(|path| std::fs::read_to_string(path).ok());
    let mut search = Search(name, false);
    text.and_then(|text| syn::parse_file(&text).ok()).inspect(|file| search.visit_file(file));
    search.1
}
