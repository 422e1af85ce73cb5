//! The items of a block, which hide variables of their name from outside it.

use hipthreads_abi::description::Word;
use proc_macro2::{Delimiter, Ident, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::{Block, Fields, Item, Stmt, UseTree};

use super::{Binding, Body, Enclosing};
use crate::{names, origin};

/// What an item is, as far as its syntax says.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Declared {
    Function,
    Constant,
    Other,
}

/// What an import spells out: the path of an item, and the name that it gets.
type Import<'a> = (Vec<&'a Ident>, &'a Ident);

/// One that ends in `self` is no value.
fn imported<'a>(tree: &'a UseTree, before: &[&'a Ident]) -> Vec<Import<'a>> {
    let with = |name| [before, &[name]].concat();
    match tree {
        UseTree::Path(it) => imported(&it.tree, &with(&it.ident)),
        UseTree::Group(it) => it.items.iter().flat_map(|it| imported(it, before)).collect(),
        UseTree::Name(it) if it.ident != "self" => vec![(with(&it.ident), &it.ident)],
        UseTree::Rename(it) if it.ident != "self" => vec![(with(&it.ident), &it.rename)],
        _ => Vec::new(),
    }
}

/// Whether `test` holds for the tokens after any use of a name that starts a path.
fn is_followed(name: &Ident, code: TokenStream, test: fn(&[TokenTree]) -> bool) -> bool {
    let tokens = Vec::from_iter(code);
    tokens.iter().enumerate().any(|(at, token)| match token {
        TokenTree::Group(group) => is_followed(name, group.stream(), test),
        TokenTree::Ident(word) if names::plain(word) == names::plain(name) => {
            let is_inside_path = at >= 2 && starts_with(&tokens[at - 2..], "::");
            let after = &tokens[at + 1..];
            let is_method = at >= 1 && starts_with(&tokens[at - 1..], ".") && is_call(after);
            !is_inside_path && !is_method && test(after)
        }
        _ => false,
    })
}

fn starts_with(tokens: &[TokenTree], marks: &str) -> bool {
    let is =
        |(at, mark)| matches!(tokens.get(at), Some(TokenTree::Punct(it)) if it.as_char() == mark);
    marks.chars().enumerate().all(is)
}

fn is_call(after: &[TokenTree]) -> bool {
    starts_with(after, "::<")
        || matches!(after.first(), Some(TokenTree::Group(it)) if it.delimiter() == Delimiter::Parenthesis)
}

fn is_module_or_macro(after: &[TokenTree]) -> bool {
    starts_with(after, "::") && !starts_with(after, "::<")
        || starts_with(after, "!") && !starts_with(after, "!=")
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
                Item::Use(it) => {
                    let values = imported(&it.tree, &[]).into_iter();
                    names.extend(values.filter(|it| self.hides_variable(it, block)).map(|it| it.1));
                }
                _ => {}
            }
            let binding = |name: &Ident| Binding { name: name.clone(), variable: None, declared };
            self.bindings.extend(names.into_iter().map(binding));
        }
    }

    /// Whether an import seems to be a value with a variable's name. If that is wrong either way,
    /// rustc rejects the shadow.
    fn hides_variable(&self, (path, name): &Import, block: &Block) -> bool {
        let is_same = |other: &Ident| names::plain(other) == names::plain(name);
        let is_known = self.bindings.iter().any(|it| it.variable.is_some() && is_same(&it.name))
            || matches!(&self.enclosing, Enclosing::Known(outer) if outer.iter().any(is_same));
        let may_be_captured =
            matches!(self.enclosing, Enclosing::Unknown) && !names::is_capitalised(name);
        if !is_known && !may_be_captured
            || is_followed(name, block.to_token_stream(), is_module_or_macro)
        {
            return false;
        }
        let (item, is_standard) = (path[path.len() - 1], names::listed("std core alloc", path[0]));
        if is_standard && path.len() <= 2 {
            return false;
        }
        origin::is_value(item).filter(|_| !is_standard).unwrap_or_else(|| {
            let is_called = is_followed(name, block.to_token_stream(), is_call);
            is_called
                || !is_known
                || names::is_capitalised(item)
                || is_standard && names::is_standard_function(item)
        })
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
