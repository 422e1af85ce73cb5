//! The deprecations by which a shadow knows that a call reaches a device trait's method.
//!
//! A method and its twin have one kind each, and a call must meet both. The method gets the kind
//! that rustc keeps quiet about, unless the user has deprecated it.

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::punctuated::Punctuated;
use syn::{Attribute, Meta, Token, parse_quote};

const NOTE: &str = "it is not: `#[device]` marks a trait's methods so, to check the calls to them";

/// Marks a method of a trait that has these attributes, and gives the mark of its twin.
pub fn mark(method: &mut Vec<Attribute>, of_trait: &[Attribute]) -> TokenStream {
    let mut found = Vec::new();
    for attribute in method.iter().chain(of_trait) {
        find(&attribute.meta, quote!(all()), &mut found);
    }
    let marked = found.iter().map(|(condition, _)| condition);
    let now = found.iter().filter(|(_, is_now)| *is_now).map(|(condition, _)| condition);
    let now = quote!(any(#(#now),*));
    // An editor would strike the method out. It expands macros outside rustc.
    if crate::compiler::is_rustc() {
        let mark = quote!(deprecated(since = "TBD", note = #NOTE));
        method.push(parse_quote!(#[cfg_attr(not(any(doc, #(#marked),*)), #mark)]));
    }
    quote!(#[cfg_attr(#now, deprecated(since = "TBD"))] #[cfg_attr(not(#now), deprecated)])
}

/// Lists when an attribute deprecates its item, and whether it does so at once.
fn find(attribute: &Meta, condition: TokenStream, found: &mut Vec<(TokenStream, bool)>) {
    let parts = attribute
        .require_list()
        .and_then(|list| list.parse_args_with(Punctuated::<Meta, Token![,]>::parse_terminated));
    let parts: Vec<Meta> = parts.into_iter().flatten().collect();
    if attribute.path().is_ident("deprecated") {
        let is_later = |it: &Meta| it.to_token_stream().to_string() == r#"since = "TBD""#;
        found.push((condition, !parts.iter().any(is_later)));
    } else if attribute.path().is_ident("cfg_attr")
        && let [inner, attributes @ ..] = &parts[..]
    {
        attributes.iter().for_each(|it| find(it, quote!(all(#condition, #inner)), found));
    }
}
