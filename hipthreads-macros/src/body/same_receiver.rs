//! Repeats a method call, to see that nothing hides a trait's method on the receiver that it takes.
//!
//! `bridge::same_receiver` in `hipthreads-core` explains the check.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::ExprMethodCall;

use super::Body;
use crate::{compiler, names};

/// The methods that `core` gives to a type parameter by a blanket `impl`.
const BLANKET_METHODS: &str = "into try_into into_iter";

const REASON: &str = "this method has no `#[device]`, but hides a trait's method that has: \
    put `#[device]` on the `impl` of the method that the host calls, or rename it";

impl Body<'_> {
    /// The check of a call whose twin is in a variable. The module has the call's filler.
    pub(super) fn repeated(
        &self,
        call: &ExprMethodCall,
        twin: &Ident,
        module: &Ident,
    ) -> TokenStream {
        let (method, turbofish) = (&call.method, &call.turbofish);
        let (span, private) = (method.span(), names::private());
        let [again, probe, probed_twin] =
            ["again", &names::plain(method), &names::twin_of(method).to_string()]
                .map(|it| Ident::new_raw(it, Span::mixed_site().located_at(span)));
        let slots: Vec<Ident> =
            (0..call.args.len()).map(|at| names::hidden(&format!("again{at}"), span)).collect();
        let is_blanket = names::listed(BLANKET_METHODS, method);
        let start = match turbofish.is_some() || is_blanket {
            true => quote!(again_as_written()),
            false => quote!(again(#module::Filler)),
        };
        let asked = format_ident!("how_it_has_{}", method);
        let bound = is_blanket.then(|| quote!(.receiver_of_core().#asked()));
        // rustc does not report that an item uses itself.
        let own_mark = self.own_mark.iter().filter(|it| it.0 == *method).map(|it| &it.1);
        let (receiver, arguments) = (quote!(#again.receiver()), quote!((#(#slots.take()),*)));
        let reported = compiler::as_written_here(span);
        let private = private.into_iter().map(|mut token| {
            token.set_span(reported);
            token
        });
        let reason = proc_macro2::Literal::string(REASON);
        let import = quote_spanned! {reported=>
            #[deny(unused_imports, reason = #reason)]
            use #(#private)*::core_traits::*;
        };
        let expected = quote_spanned! {reported=>
            #[deny(unfulfilled_lint_expectations)]
            #[expect(deprecated, deprecated_in_future, reason = #reason)]
        };
        quote! {
            #expected
            {
                #import
                #({ #own_mark fn marked() {} marked(); })*
                #(let #slots = __ht::slot();)*
                let #again = #twin.#start;
                #again.same_twin(#receiver.#probed_twin #turbofish #arguments);
                #again.returned(#receiver.#probe #turbofish #arguments).agree_or_differ();
                #twin.is_deprecated();
                #twin.will_be_deprecated();
                #twin #bound.uses_import();
            }
        }
    }
}
