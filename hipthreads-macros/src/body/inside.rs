//! Has rustc reject a use of the fields or variants of a `#[device(rustc)]` module's type.
//!
//! `bridge::opaque` in `hipthreads-core` explains the check. A body has it once for each place and each type's name.

use std::collections::HashSet;

use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, quote};
use syn::{Expr, Path};

use super::coercion::is_desugared;
use super::expression::{start_of, unwrapped};
use super::place::PlaceKey;
use super::ties::Tie;
use super::{Body, through};
use crate::names;

#[derive(Default)]
pub struct Insides {
    /// They come last in the shadow, where each slot has its type.
    pub checks: TokenStream,
    /// Those of the pattern that is being walked.
    pub ties: Vec<Tie>,
    places: HashSet<PlaceKey>,
    owners: HashSet<String>,
}

/// Whether a name is written as a variant or a unit struct is.
pub fn is_like_variant(name: &Ident) -> bool {
    names::is_camel_case(name) || names::plain(name).len() == 1
}

impl Body<'_> {
    /// Checks the type in a slot, after these calls on it.
    pub(super) fn look_inside(&mut self, slot: &Ident, calls: TokenStream, span: Span) {
        let check = names::respan(quote!(#slot #calls .look_inside();), span);
        self.insides.checks.extend(check);
    }

    /// Whether a value is not yet checked.
    pub(super) fn is_first_inside(&mut self, value: &Expr) -> bool {
        !self.library && self.place_key(value).is_none_or(|it| self.insides.places.insert(it))
    }

    /// The same for the type of a struct's or a variant's path.
    fn is_first_of_type(&mut self, path: &Path) -> bool {
        let mut owner = path.segments.iter().map(|it| &it.ident).collect::<Vec<_>>();
        if owner.iter().rev().nth(1).is_some_and(|it| names::is_capitalised(it)) {
            owner.pop();
        }
        let is_known = owner.len() == 1 && names::listed("None Some Ok Err", owner[0]);
        !(self.library || is_known || is_desugared(path))
            && self.insides.owners.insert(quote!(#(#owner)*).to_string())
    }

    /// Checks the newest slot, which has the type that `path` builds.
    pub(super) fn check_built(&mut self, path: &Path) {
        if let Some((slot, last)) = self.slots.last().cloned().zip(path.segments.last())
            && self.is_first_of_type(path)
        {
            self.look_inside(&slot, TokenStream::new(), last.ident.span());
        }
    }

    /// Checks the newest slot, which has a constant that may be a variant.
    pub(super) fn check_constant(&mut self, path: &Path) {
        if let Some((slot, last)) = self.slots.last().cloned().zip(path.segments.last())
            && !self.library
            && is_like_variant(&last.ident)
        {
            let span = last.ident.span();
            self.insides.checks.extend(names::respan(quote!(#slot.names_variant();), span));
        }
    }

    /// The shadow of a pattern that starts with `path`.
    pub(super) fn check_matched(&mut self, path: &Path, shadow: TokenStream) -> TokenStream {
        let Some(last) = path.segments.last().filter(|_| self.is_first_of_type(path)) else {
            return shadow;
        };
        let matched = names::hidden(&format!("__inside{}", self.fresh_id()), Span::call_site());
        let slot = self.slot(last.ident.span());
        let tie = through(&slot, "tie", quote!(&#matched));
        self.insides.ties.push((matched.clone(), quote!(#tie;)));
        self.look_inside(&slot, TokenStream::new(), last.ident.span());
        quote!(#matched @ #shadow)
    }

    /// The shadow of a cast's operand, which may be an enum.
    pub(super) fn check_cast(&mut self, operand: &Expr, shadow: impl ToTokens) -> TokenStream {
        use Expr::{Call, Field, Index, MethodCall, Path, Unary};
        let may_be_enum = match unwrapped(operand) {
            Unary(it) => matches!(it.op, syn::UnOp::Deref(_)),
            Path(it) => !self.is_capitalised_item(&it.path),
            other => matches!(other, Call(_) | MethodCall(_) | Field(_) | Index(_)),
        };
        if !may_be_enum || !self.is_first_inside(operand) {
            return shadow.into_token_stream();
        }
        let (span, look) = (start_of(operand), self.look_at(operand));
        let slot = self.slot(span);
        let reference = look.tie(&slot, &shadow.into_token_stream());
        self.look_inside(&slot, quote!(.unless_primitive()), span);
        quote!((*#reference))
    }
}
