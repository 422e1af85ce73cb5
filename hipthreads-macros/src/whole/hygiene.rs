//! Finds the names that only hygiene keeps apart, which the text of a module cannot.

use std::collections::HashMap;

use proc_macro2::{Delimiter, Ident, Span, TokenStream, TokenTree};
use quote::ToTokens;
use syn::visit::{self, Visit};
use syn::{Item, ItemMod};

use super::source::is_mark;
use crate::{compiler, names};

/// Refuses two variables or labels that differ only in which macro wrote them, as text would merge them.
pub fn check(module: &ItemMod) -> syn::Result<()> {
    for item in module.content.iter().flat_map(|it| &it.1) {
        match item {
            Item::Mod(inner) => check(inner)?,
            Item::Impl(it) => it
                .items
                .iter()
                .try_for_each(|it| Locals::check(it, |all| all.visit_impl_item(it)))?,
            Item::Trait(it) => it
                .items
                .iter()
                .try_for_each(|it| Locals::check(it, |all| all.visit_trait_item(it)))?,
            _ => Locals::check(item, |all| all.visit_item(item))?,
        }
    }
    Ok(())
}

/// The names that an item may bind, with the expansions that they come from.
#[derive(Default)]
struct Locals(HashMap<String, Vec<Option<u32>>>);

impl Locals {
    fn check(item: &impl ToTokens, visit: impl FnOnce(&mut Self)) -> syn::Result<()> {
        let (mut locals, mut clash) = (Self::default(), None);
        visit(&mut locals);
        possible_locals(item.to_token_stream(), &mut |name, span, _| {
            let bound = locals.0.get(name.trim_start_matches("r#"));
            if bound.is_some_and(|all| all.iter().any(|it| *it != compiler::hygiene_at(span))) {
                let text = format!(
                    "a macro and its caller both use the name `{name}` here, which a \
                     `#[device(rustc)]` module cannot keep apart; rename one"
                );
                clash.get_or_insert(syn::Error::new(span, text));
            }
        });
        clash.map_or(Ok(()), Err)
    }

    fn bind(&mut self, name: &str, span: Span) {
        let all = self.0.entry(name.trim_start_matches("r#").into()).or_default();
        let hygiene = compiler::hygiene_at(span);
        all.extend((!all.contains(&hygiene)).then_some(hygiene));
    }
}

impl Visit<'_> for Locals {
    fn visit_pat_ident(&mut self, pattern: &syn::PatIdent) {
        if pattern.ident != "None" {
            self.bind(&pattern.ident.to_string(), pattern.ident.span());
        }
        visit::visit_pat_ident(self, pattern);
    }

    fn visit_label(&mut self, label: &syn::Label) {
        self.bind(&label.name.ident.to_string(), label.name.ident.span());
    }

    /// What a macro makes of its arguments is unknown.
    fn visit_macro(&mut self, call: &syn::Macro) {
        possible_locals(call.tokens.clone(), &mut |name, span, is_plain| {
            let types = "bool char str f32 f64 i8 i16 i32 i64 i128 isize u8 u16 u32 u64 u128 usize";
            let Ok(word) = syn::parse_str::<Ident>(name) else { return };
            if is_plain && !name.starts_with(char::is_uppercase) && !names::listed(types, &word) {
                self.bind(name, span);
            }
        });
    }
}

/// Visits each name that may be a variable or a label, and says whether it could be a binding too.
fn possible_locals(stream: TokenStream, visit: &mut dyn FnMut(&str, Span, bool)) {
    let tokens = Vec::from_iter(stream);
    for (index, token) in tokens.iter().enumerate() {
        let near = |offset: isize| tokens.get(index.checked_add_signed(offset)?);
        let is_member = is_mark(near(-1), '.') && !is_mark(near(-2), '.');
        let is_in_path = is_mark(near(1), ':') && is_mark(near(2), ':') && !is_mark(near(3), ':');
        let is_macro = is_mark(near(1), '!') && !is_mark(near(2), '=');
        match token {
            TokenTree::Group(group) => possible_locals(group.stream(), visit),
            TokenTree::Ident(name) if !(is_member || is_in_path || is_macro) => {
                let is_called = matches!(near(1), Some(TokenTree::Group(it)) if it.delimiter() == Delimiter::Parenthesis);
                visit(&name.to_string(), name.span(), !is_called);
            }
            // A format string names variables, as in `{value:width$}`.
            TokenTree::Literal(text) => {
                for field in
                    text.to_string().split('{').skip(1).filter_map(|it| it.split('}').next())
                {
                    let words = field.split(|it: char| !it.is_alphanumeric() && it != '_');
                    words.for_each(|word| visit(word, text.span(), false));
                }
            }
            _ => {}
        }
    }
}
