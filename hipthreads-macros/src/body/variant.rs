//! Paths that name a struct or a variant.
//!
//! An import can give a variant any name, so the translator is told more than the written one.

use hipthreads_abi::description::Word;
use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{ExprPath, ExprStruct, Member, Path};

use super::coercion::is_desugared;
use super::expression::member_name;
use super::{Body, Lowered, list, through};
use crate::names;

impl Body<'_> {
    pub(super) fn structure(&mut self, literal: &ExprStruct) -> Lowered {
        let walk = if is_desugared(&literal.path) { Self::expression } else { Self::coerced };
        let values: Vec<_> = literal.fields.iter().map(|field| walk(self, &field.expr)).collect();
        let base = literal.rest.as_ref().map(|base| self.expression(base));
        let members: Vec<&Member> = literal.fields.iter().map(|field| &field.member).collect();
        let (path, dots) = (
            ExprPath {
                attrs: Vec::new(),
                qself: literal.qself.clone(),
                path: literal.path.clone(),
            },
            literal.dot2_token,
        );
        let fields =
            quote_spanned!(literal.brace_token.span=> { #(#members: #values,)* #dots #base });
        let (shadow, head) = self.built(&path, fields, path.span());
        let fields = list(
            members.iter().zip(&values).map(|(it, value)| format!("{} {value}", member_name(it))),
        );
        Lowered::new(shadow, format!("{head} {fields} {}", list(&base)))
    }

    /// The shadow of a value with these fields in braces, and the start of its tree.
    pub(super) fn built(
        &mut self,
        path: &ExprPath,
        fields: TokenStream,
        span: Span,
    ) -> (TokenStream, String) {
        if self.is_declared_name(&path.path) {
            let (shadow, ty) = self.typed(quote!(#path #fields), span);
            self.check_built(&path.path);
            return (shadow, tree![Word::Construct, ty, written_variant(&path.path)]);
        }
        let (slot, ty) = self.read_slot("type_fact", span);
        self.check_built(&path.path);
        let (test, name) = self.test(path);
        let slot = through(&slot, "tested_by", test);
        let shadow = names::respan(quote!(#slot.value(#path #fields)), span);
        (shadow, tree![Word::Construct, ty, name])
    }

    /// The shadow of a pattern that has no constructor to ask, and its variant in the tree.
    pub(super) fn matched(
        &mut self,
        path: &ExprPath,
        shadow: TokenStream,
    ) -> (TokenStream, String) {
        if self.is_declared_name(&path.path) {
            return (shadow, written_variant(&path.path));
        }
        if self.ties.is_none() {
            return (shadow, tree![Word::Only, last_name(&path.path)]);
        }
        let (test, name) = self.test(path);
        (self.tied(shadow, quote!(__ht::tested_by(#test))), name)
    }

    /// A slot and the closure that tests for a variant, and the variant in the tree.
    fn test(&mut self, path: &ExprPath) -> (TokenStream, String) {
        let (slot, value) = (self.slot(path.span()), names::hidden("value", Span::call_site()));
        let fact = self.fact(quote!(#slot.variant_fact()));
        let test = quote!(#slot, |#value| match *#value { #path { .. } => true, _ => false });
        (test, tree![Word::Tested, last_name(&path.path), fact])
    }

    /// Whether a path ends in the name that its variant or struct is declared with. An import may
    /// rename one, and a single letter may be an associated constant.
    pub(super) fn is_declared_name(&self, path: &Path) -> bool {
        let mut segments = path.segments.iter().rev().map(|segment| &segment.ident);
        match (segments.next(), segments.next()) {
            (Some(last), Some(owner)) => names::is_capitalised(owner) && names::is_camel_case(last),
            _ => self.is_never_renamed(path),
        }
    }

    pub(super) fn is_never_renamed(&self, path: &Path) -> bool {
        let names = if self.library { "Self None Some Ok Err" } else { "Self" };
        path.get_ident().is_some_and(|name| names::listed(names, name))
    }
}

fn last_name(path: &Path) -> String {
    path.segments.last().map_or_else(String::new, |it| names::plain(&it.ident))
}

pub fn written_variant(path: &Path) -> String {
    tree![Word::Written, last_name(path)]
}
