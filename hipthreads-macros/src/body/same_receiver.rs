//! The check that nothing hides a trait's method on the receiver that it takes.
//!
//! `bridge::same_receiver` and `bridge::conversion` in `hipthreads-core` explain it.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::Path;
use std::sync::LazyLock;

use proc_macro2::{Ident, Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::ExprMethodCall;

use crate::second_run::{self, Purpose};
use crate::{compiler, names};

/// The lints that this run would skip. One second run serves the whole crate.
static LINTS: LazyLock<Result<String, String>> = LazyLock::new(|| second_run::run(Purpose::Lints));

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
    let [conversion, both] = ["conversion", "both"].map(|it| names::hidden(it, span));
    let by = format_ident!("by_{}", call.method);
    let results = names::respan(quote!((#both.0.settled(), #both.1.settled())), span);
    let check = names::respan(quote!(__ht::no_other_method(#results);), span);
    let statements = quote! {
        let #conversion = #way.conversion().strictest();
        let #both = #conversion.#by(#conversion.receiver().#probe());
        #check
    };
    Some(must_use_import(statements, span))
}

/// A block that fails to compile unless its statements call a method of `Into` or `TryInto`.
fn must_use_import(statements: TokenStream, span: Span) -> TokenStream {
    if let Some(reported) = compiler::where_lints_apply(span) {
        let private = names::private().into_iter().map(|mut token| {
            token.set_span(reported);
            token
        });
        let import = quote_spanned! {reported=>
            #[deny(unused_imports, reason = #REASON)]
            use #(#private)*::conversions::*;
        };
        return quote!({ #import #statements });
    }
    let place = (span.file(), span.start().line, span.start().column);
    let name =
        format!("hidden-{:016x}", BuildHasherDefault::<DefaultHasher>::new().hash_one(place));
    if let (Some(Purpose::Lints), Some(folder)) = (second_run::purpose(), second_run::folder()) {
        return included(statements, &folder.join(name));
    }
    let is_checked = second_run::is_possible() && !compiler::is_building_library();
    let is_unused = |lint: &str| lint.contains(&name) && lint.contains(r#""unused_imports""#);
    let error = match is_checked.then(|| &*LINTS) {
        Some(Ok(lints)) if lints.lines().any(is_unused) => {
            syn::Error::new(span, REASON).to_compile_error()
        }
        Some(Err(why)) => {
            let text = format!("hipthreads cannot check which method this calls: {why}");
            second_run::unless_this_run_fails(span, &text)
        }
        _ => TokenStream::new(),
    };
    quote!({ #error #statements })
}

/// The same with the import in a file of its own, whose tokens no macro made. The lint names that file.
fn included(statements: TokenStream, file: &Path) -> TokenStream {
    let private = names::private();
    let text = quote!({ #[deny(unused_imports)] use #private::conversions::*; __statements!(); });
    // Without the file, the run fails.
    _ = std::fs::write(file, text.to_string());
    let file = file.to_string_lossy();
    quote!({
        macro_rules! __statements { () => { #statements } }
        ::core::include!(#file)
    })
}
