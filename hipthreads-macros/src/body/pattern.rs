//! Patterns.

use hipthreads_abi::description::Word;
use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::visit::Visit;
use syn::visit_mut::{self, VisitMut};
use syn::{Expr, ExprPath, Lit, Pat, PatIdent, RangeLimits, UnOp};

use super::expression::{member_name, unwrapped};
use super::inside::is_like_variant;
use super::literal::Typing;
use super::variant::written_variant;
use super::{Binding, Body, Lowered, hygiene, list, ties};
use crate::errors::Fault;
use crate::names;

fn is_rest(pattern: &Pat) -> bool {
    match pattern {
        Pat::Ident(PatIdent { subpat: Some((_, inner)), .. }) => is_rest(inner),
        _ => matches!(pattern, Pat::Rest(_)),
    }
}

fn has_alternatives(pattern: &Pat) -> bool {
    struct Search(bool);
    impl Visit<'_> for Search {
        fn visit_pat_or(&mut self, _: &syn::PatOr) {
            self.0 = true;
        }
    }
    let mut search = Search(false);
    search.visit_pat(pattern);
    search.0
}

/// Writes `N` as `N @ _` in a pattern that cannot fail, where it is no constant.
pub fn with_capitals_bound(pattern: &Pat) -> Pat {
    struct Bind;
    impl VisitMut for Bind {
        fn visit_pat_mut(&mut self, pattern: &mut Pat) {
            match pattern {
                // One alternative may fail.
                Pat::Or(_) => {}
                Pat::Ident(PatIdent { ident, subpat: subpat @ None, .. }) => {
                    if names::is_capitalised(ident) && !names::is_camel_case(ident) {
                        *subpat = Some((Default::default(), Box::new(syn::parse_quote!(_))));
                    }
                }
                _ => visit_mut::visit_pat_mut(self, pattern),
            }
        }
    }
    let mut pattern = pattern.clone();
    Bind.visit_pat_mut(&mut pattern);
    pattern
}

impl Body<'_> {
    /// The same as [`Self::refutable`] for a pattern that cannot fail, though its alternatives may.
    pub fn declaring(&mut self, pattern: &Pat) -> (Lowered, TokenStream) {
        let pattern = with_capitals_bound(pattern);
        match has_alternatives(&pattern) {
            true => self.refutable(&pattern),
            false => {
                let lowered = self.pattern(&pattern);
                self.without_ties(lowered)
            }
        }
    }

    /// Walks a pattern, and brings its variables into scope.
    pub(super) fn pattern(&mut self, pattern: &Pat) -> Lowered {
        self.subpattern(pattern, self.bindings.len())
    }

    /// Bindings from `first` on belong to this pattern, whose alternatives share them.
    fn subpattern(&mut self, pattern: &Pat, first: usize) -> Lowered {
        let unchanged = |tree: String| Lowered::new(pattern.to_token_stream(), tree);
        match pattern {
            Pat::Wild(_) | Pat::Rest(_) => unchanged(tree![Word::Wild]),
            Pat::Paren(it) => {
                let inner = self.subpattern(&it.pat, first);
                Lowered::new(quote!((#inner)), inner.tree)
            }
            Pat::Ident(PatIdent {
                ident, by_ref: None, mutability: None, subpat: None, ..
            }) if names::is_capitalised(ident) => self.path_pattern(&syn::parse_quote!(#ident)),
            Pat::Ident(it) => self.binding(it, first),
            Pat::Path(it) => self.path_pattern(it),
            Pat::Lit(it) => unchanged(tree![Word::Equal, self.bound(&Expr::Lit(it.clone()))]),
            Pat::Range(it) => {
                let [low, high] =
                    [&it.start, &it.end].map(|end| list(end.as_ref().map(|it| self.bound(it))));
                unchanged(tree![
                    Word::Range,
                    low,
                    high,
                    matches!(it.limits, RangeLimits::Closed(_))
                ])
            }
            Pat::Reference(it) => {
                let (and, mutability, inner) =
                    (it.and_token, it.mutability, self.subpattern(&it.pat, first));
                Lowered::new(quote!(#and #mutability (#inner)), tree![Word::Reference, inner])
            }
            Pat::Or(it) => {
                let cases = self.subpatterns(&it.cases, first);
                Lowered::new(quote!((#(#cases)|*)), tree![Word::Either, list(&cases)])
            }
            Pat::Tuple(it) => {
                let (parts, members) = self.positional(&it.elems, first);
                let shadow = quote_spanned!(it.paren_token.span.join()=> (#(#parts,)*));
                Lowered::new(shadow, tree![Word::Record, Word::Written, "()", members])
            }
            Pat::TupleStruct(it) => {
                let (parts, members) = self.positional(&it.elems, first);
                let path =
                    ExprPath { attrs: Vec::new(), qself: it.qself.clone(), path: it.path.clone() };
                let shadow = quote_spanned!(it.paren_token.span.join()=> #path(#(#parts),*));
                let shadow = self.check_matched(&it.path, shadow);
                if self.ties.is_none() || self.is_declared_name(&it.path) {
                    let (shadow, name) = self.matched(&path, shadow);
                    return Lowered::new(shadow, tree![Word::Record, name, members]);
                }
                let (slot, name) = self.read_slot("name_fact", it.paren_token.span.join());
                let shadow = self.tied(shadow, quote!(__ht::built_by(#slot, #path)));
                Lowered::new(shadow, tree![Word::Record, Word::Item, name, members])
            }
            Pat::Struct(it) => {
                let parts = self.subpatterns(it.fields.iter().map(|field| &*field.pat), first);
                let members: Vec<_> = it.fields.iter().map(|field| &field.member).collect();
                let path =
                    ExprPath { attrs: Vec::new(), qself: it.qself.clone(), path: it.path.clone() };
                let rest = &it.rest;
                let shadow = quote_spanned!(it.brace_token.span.join()=> #path { #(#members: #parts,)* #rest });
                let shadow = self.check_matched(&it.path, shadow);
                let named = members
                    .iter()
                    .zip(&parts)
                    .map(|(it, part)| tree![Word::Named, member_name(it), part]);
                let (shadow, name) = self.matched(&path, shadow);
                Lowered::new(shadow, tree![Word::Record, name, list(named)])
            }
            Pat::Slice(it) => {
                let parts = self.subpatterns(&it.elems, first);
                let rest = it.elems.iter().position(is_rest);
                let (before, after) =
                    (rest.unwrap_or(parts.len()), rest.map_or(parts.len(), |at| at + 1));
                let groups =
                    [&parts[..before], &parts[before..after], &parts[after..]].map(list).join(" ");
                Lowered::new(
                    quote_spanned!(it.bracket_token.span.join()=> [#(#parts),*]),
                    tree![Word::Slice, groups],
                )
            }
            _ => {
                self.errors.report(pattern, Fault::Syntax("this kind of pattern"));
                unchanged(tree![Word::Wild])
            }
        }
    }

    fn subpatterns<'p>(
        &mut self,
        all: impl IntoIterator<Item = &'p Pat>,
        first: usize,
    ) -> Vec<Lowered> {
        all.into_iter().map(|pattern| self.subpattern(pattern, first)).collect()
    }

    /// The parts of a tuple pattern, and the list of the fields that they match.
    fn positional<'p>(
        &mut self,
        all: impl IntoIterator<Item = &'p Pat> + Copy,
        first: usize,
    ) -> (Vec<Lowered>, String) {
        let (parts, rest) = (self.subpatterns(all, first), all.into_iter().position(is_rest));
        let member = |(index, part): (usize, &Lowered)| match rest {
            Some(rest) if index == rest => None,
            Some(rest) if index > rest => Some(tree![Word::FromEnd, parts.len() - index, part]),
            _ => Some(tree![Word::Named, index, part]),
        };
        let members = list(parts.iter().enumerate().filter_map(member));
        (parts, members)
    }

    fn binding(&mut self, binding: &PatIdent, first: usize) -> Lowered {
        let PatIdent { ident, by_ref, mutability, subpat, .. } = binding;
        let same = |it: &&Binding| {
            names::plain(&it.name) == names::plain(ident) && hygiene(&it.name) == hygiene(ident)
        };
        let variable =
            self.bindings[first..].iter().find(same).and_then(|it| it.variable).unwrap_or_else(
                || {
                    let variable = self.fresh_id();
                    let (name, declared) = (ident.clone(), super::hiding::Declared::Other);
                    self.bindings.push(Binding { name, variable: Some(variable), declared });
                    variable
                },
            );
        let inner = subpat.as_ref().map(|(_, inner)| self.subpattern(inner, first));
        let mode = match (by_ref, mutability) {
            (Some(_), _) => tree![Word::Reference, mutability.is_some()],
            (None, Some(_)) => tree![Word::Value],
            (None, None) => tree![Word::Default],
        };
        // With `@`, rustc rejects the name if it is a constant's after all.
        let (name, rest) =
            (Self::shadow_name(ident), inner.as_ref().map_or(quote!(_), |it| it.shadow.clone()));
        let shadow = quote_spanned!(ident.span()=> #by_ref #mutability #name @ #rest);
        Lowered::new(shadow, tree![Word::Bind, variable, mode, list(&inner)])
    }

    /// A constant, a unit struct or a unit variant.
    fn path_pattern(&mut self, path: &ExprPath) -> Lowered {
        let lowered = self.named_value(path);
        if !path.path.segments.last().is_some_and(|it| is_like_variant(&it.ident)) {
            return lowered;
        }
        Lowered::new(self.check_matched(&path.path, lowered.shadow), lowered.tree)
    }

    fn named_value(&mut self, path: &ExprPath) -> Lowered {
        if path.path.is_ident("None") {
            let (shadow, name) = self.matched(path, quote!(#path));
            return Lowered::new(shadow, tree![Word::Record, name, 0]);
        }
        let by_name =
            Lowered::new(quote!(#path), tree![Word::Record, written_variant(&path.path), 0]);
        let Some(last) = path.path.segments.last().filter(|_| !self.is_declared_name(&path.path))
        else {
            return by_name;
        };
        let is_letter = names::plain(&last.ident).len() == 1;
        if self.ties.is_some() && (is_letter || names::is_camel_case(&last.ident)) {
            let constant = self.constant(path, path.span());
            let shadow = self.tied(path, quote!(__ht::matched_by(#constant)));
            return Lowered::new(shadow, tree![Word::Equal, constant]);
        }
        if is_letter && path.path.segments.len() > 1 {
            return by_name;
        }
        Lowered::new(quote!(#path), tree![Word::Equal, self.pattern_constant(path, path.span())])
    }

    /// Binds what a pattern matches, and passes that to `receiver`, which so learns its generics.
    pub(super) fn tied(&mut self, pattern: impl ToTokens, receiver: TokenStream) -> TokenStream {
        let matched = names::hidden(&format!("__matched{}", self.fresh_id()), Span::call_site());
        let statement = quote!(#receiver(&#matched););
        self.ties.iter_mut().for_each(|ties| ties.push((matched.clone(), statement.clone())));
        quote!(#matched @ #pattern)
    }

    /// A pattern that may fail, and the arms that [`ties::around`] must try on its subject.
    pub(super) fn refutable(&mut self, pattern: &Pat) -> (Lowered, TokenStream) {
        self.ties = Some(Vec::new());
        let lowered = self.pattern(pattern);
        self.without_ties(lowered)
    }

    fn without_ties(&mut self, Lowered { shadow, tree, .. }: Lowered) -> (Lowered, TokenStream) {
        let mut ties = self.ties.take().unwrap_or_default();
        ties.append(&mut self.insides.ties);
        let (shadow, arms) = ties::separate(shadow, &ties);
        (Lowered::new(shadow, tree), arms)
    }

    /// The tree of a value in a pattern.
    fn bound(&mut self, value: &Expr) -> String {
        let (sign, inner) = match unwrapped(value) {
            Expr::Unary(it) if matches!(it.op, UnOp::Neg(_)) => ("-", unwrapped(&it.expr)),
            other => ("", other),
        };
        match inner {
            Expr::Lit(it) if !matches!(it.lit, Lit::Str(_) | Lit::ByteStr(_)) => {
                self.literal(&it.lit, sign, Typing::Context).tree
            }
            _ => self.pattern_constant(value, value.span()),
        }
    }

    /// A slot cannot be put in a pattern, so a constant is evaluated just before the statement.
    fn pattern_constant(&mut self, constant: impl ToTokens, span: Span) -> String {
        let constant = self.constant(constant, span);
        self.hoisted.extend(quote!(#constant;));
        constant.tree
    }
}
