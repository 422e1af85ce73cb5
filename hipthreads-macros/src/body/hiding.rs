//! The items of a block, which hide variables of their name from outside it.

use hipthreads_abi::description::Word;
use proc_macro2::{Ident, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::{Block, Fields, Item, Stmt, UseTree};

use super::{Binding, Body, Enclosing};
use crate::names;

/// What an item is, as far as its syntax says.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Declared {
    Function,
    Constant,
    Other,
}

/// Adds the names that an import spells out. One that ends in `self` is no value.
fn imported<'a>(tree: &'a UseTree, names: &mut Vec<&'a Ident>) {
    match tree {
        UseTree::Path(it) => imported(&it.tree, names),
        UseTree::Group(it) => it.items.iter().for_each(|it| imported(it, names)),
        UseTree::Name(it) if it.ident != "self" => names.push(&it.ident),
        UseTree::Rename(it) if it.ident != "self" => names.push(&it.rename),
        _ => {}
    }
}

/// Whether code has `name::part` or `name!(..)`.
fn is_module_or_macro(name: &str, code: TokenStream) -> bool {
    let tokens = Vec::from_iter(code);
    let is = |at: usize, wanted: char| matches!(tokens.get(at), Some(TokenTree::Punct(it)) if it.as_char() == wanted);
    tokens.iter().enumerate().any(|(at, token)| match token {
        TokenTree::Group(group) => is_module_or_macro(name, group.stream()),
        TokenTree::Ident(word) if names::plain(word) == name => {
            let starts_path = is(at + 1, ':') && is(at + 2, ':') && !is(at + 3, '<');
            let is_inside_path = at >= 2 && is(at - 1, ':') && is(at - 2, ':');
            !is_inside_path && (starts_path || is(at + 1, '!') && !is(at + 2, '='))
        }
        _ => false,
    })
}

impl Body<'_> {
    /// Brings a block's items into scope.
    pub(super) fn declare_items(&mut self, block: &Block) {
        for statement in &block.stmts {
            let Stmt::Item(item) = statement else { continue };
            let mut names = Vec::new();
            let mut declared = Declared::Other;
            match item {
                Item::Fn(it) => (names, declared) = (vec![&it.sig.ident], Declared::Function),
                Item::Const(it) => (names, declared) = (vec![&it.ident], Declared::Constant),
                Item::Struct(it) if !matches!(it.fields, Fields::Named(_)) => names.push(&it.ident),
                // If it is no value after all, rustc rejects the shadow's use of it as one.
                Item::Use(it) => {
                    imported(&it.tree, &mut names);
                    names.retain(|name| {
                        self.may_be_variable(name)
                            && !is_module_or_macro(&names::plain(name), block.to_token_stream())
                    });
                }
                _ => {}
            }
            let binding = |name: &Ident| Binding { name: name.clone(), variable: None, declared };
            self.bindings.extend(names.into_iter().map(binding));
        }
    }

    fn may_be_variable(&self, name: &Ident) -> bool {
        let is_same = |other: &Ident| names::plain(other) == names::plain(name);
        self.bindings.iter().any(|it| it.variable.is_some() && is_same(&it.name))
            || match &self.enclosing {
                Enclosing::Nothing => false,
                Enclosing::Unknown => !names::is_capitalised(name),
                Enclosing::Known(outer) => outer.iter().any(is_same),
            }
    }

    /// Whether the innermost item of this name is of that kind.
    pub(super) fn is_declared(&self, name: &Ident, declared: Declared) -> bool {
        let mut items = self.bindings.iter().rev().filter(|it| it.variable.is_none());
        items.find(|it| it.name == *name).is_some_and(|it| it.declared == declared)
    }

    /// Has rustc reject a block in which an import hides a variable that `tree` takes a name for.
    pub(super) fn still_variables(&self, block: &Block, tree: &str) -> TokenStream {
        if !block.stmts.iter().any(|it| matches!(it, Stmt::Item(Item::Use(_)))) {
            return TokenStream::new();
        }
        let own = self.bindings.iter().filter_map(|it| Some((&it.name, it.variable?)));
        let outer = own.chain(self.captured.iter().map(|(name, id)| (name, *id)));
        let named = outer.filter(|(_, id)| tree.contains(&tree![Word::Variable, id]));
        let names = named.map(|(name, _)| Self::shadow_name(name));
        quote!(#(let _ = &raw const #names;)*)
    }
}
