//! Paths that name a struct or a variant.

use quote::{quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{ExprStruct, Member};

use super::expression::member_name;
use super::{Body, Lowered, list};
use crate::names;

impl Body<'_> {
    pub(super) fn structure(&mut self, literal: &ExprStruct) -> Lowered {
        let values = self.expressions(literal.fields.iter().map(|field| &field.expr));
        let base = literal.rest.as_ref().map(|base| self.expression(base));
        let members: Vec<&Member> = literal.fields.iter().map(|field| &field.member).collect();
        let (path, dots) = (
            syn::ExprPath {
                attrs: Vec::new(),
                qself: literal.qself.clone(),
                path: literal.path.clone(),
            },
            literal.dot2_token,
        );
        let fields =
            quote_spanned!(literal.brace_token.span=> { #(#members: #values,)* #dots #base });
        let (shadow, ty) = self.typed(quote!(#path #fields), path.span());
        let fields = list(
            members.iter().zip(&values).map(|(it, value)| format!("{} {value}", member_name(it))),
        );
        Lowered::new(
            shadow,
            format!("Construct {ty} {} {fields} {}", written_variant(&literal.path), list(&base)),
        )
    }
}

pub fn written_variant(path: &syn::Path) -> String {
    format!(
        "Written {}",
        path.segments.last().map_or_else(String::new, |it| names::plain(&it.ident))
    )
}
