//! The check that nothing hides a trait's method on the receiver that it takes.
//!
//! `bridge::same_receiver` and `bridge::conversion` in `hipthreads-core` explain it.

use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::ExprMethodCall;

use crate::{compiler, names};

const CONVERSIONS: &str = "into try_into";

const REASON: &str = "this method has no `#[device]`, but hides a trait's method that has: \
    put `#[device]` on the `impl` of the method that the host calls, or rename it";

/// What a decoy answers, when no bound gives its receiver this method.
pub fn unbounded(method: &Ident) -> TokenStream {
    match names::plain(method).as_str() {
        "into_iter" => quote!(Iterated),
        _ if names::listed(CONVERSIONS, method) => quote!(Converted),
        _ => quote!(Implemented),
    }
}

/// The check of a call that may be a conversion of `core`'s. `probe` is the method's name.
pub fn conversion(call: &ExprMethodCall, probe: &Ident, way: &Ident) -> Option<TokenStream> {
    let span = call.method.span();
    if !names::listed(CONVERSIONS, &call.method) || !call.args.is_empty() {
        return None;
    }
    let reported = compiler::as_written_here(span);
    let private = names::private().into_iter().map(|mut token| {
        token.set_span(reported);
        token
    });
    let import = quote_spanned! {reported=>
        #[deny(unused_imports, reason = #REASON)]
        use #(#private)*::conversions::*;
    };
    let [conversion, both] = ["conversion", "both"].map(|it| names::hidden(it, span));
    let by = format_ident!("by_{}", call.method);
    let results = names::respan(quote!((#both.0.settled(), #both.1.settled())), span);
    let check = names::respan(quote!(__ht::no_other_method(#results);), span);
    Some(quote!({
        #import
        let #conversion = #way.conversion().strictest();
        let #both = #conversion.#by(#conversion.receiver().#probe());
        #check
    }))
}
