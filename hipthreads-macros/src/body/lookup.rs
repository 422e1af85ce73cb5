//! Checks that a method's name in a body means what its twin takes it for.
//!
//! `bridge::lookup` in `hipthreads-core` explains the check.

use std::collections::HashSet;

use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, quote};
use syn::spanned::Spanned;
use syn::{Expr, ExprMethodCall, Index};

use super::decoys::{Decoys, decoy_trait};
use super::expression::unwrapped;
use super::imported::Imported;
use super::place::PlaceKey;
use super::{Body, Look, same_receiver};
use crate::names;

/// With those that start with `fetch_`, the methods by which threads share a value.
const SHARING_METHODS: &str = "load store swap compare_exchange compare_exchange_weak lock try_lock \
    read write get_or_init";

/// The names that a body calls, for which its shadow declares traits.
#[derive(Default)]
pub struct Lookups {
    decoys: Decoys,
    pub imported: Imported,
    twins: Vec<Ident>,
    /// The twins that are looked up on `_`, where a second trait would be ambiguous.
    inferred: Vec<Ident>,
    /// The places and methods that have been checked with the traits that are in scope now.
    checked: HashSet<(PlaceKey, String)>,
}

impl Lookups {
    /// Called where the traits in scope may change.
    pub fn check_again(&mut self) {
        self.checked.clear();
    }

    /// A shadow's statements, with the twins that an import of their trait gives them.
    pub fn with_imported(&self, statements: TokenStream) -> TokenStream {
        self.imported.around(&self.twins, statements)
    }

    /// Has rustc say in our words if this twin is missing.
    pub fn expect(&mut self, twin: &Ident, owner_is_inferred: bool) {
        let list = if owner_is_inferred { &mut self.inferred } else { &mut self.twins };
        if !list.contains(twin) {
            list.push(twin.clone());
        }
    }
}

impl ToTokens for Lookups {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        if self.twins.is_empty() {
            return;
        }
        self.decoys.to_tokens(tokens);
        let generated = |name: &Ident| Ident::new_raw(&names::plain(name), Span::call_site());
        let twins = self.twins.iter().filter(|it| !self.inferred.contains(it)).map(generated);
        tokens.extend(quote! {
            trait __DeviceMethods { #(fn #twins(&mut self) {})* }
            impl<T: ?::core::marker::Sized + __ht::HasItOnDevice> __DeviceMethods for T {}
        });
    }
}

/// A reference to a receiver. If that leads to a `dyn`, it has its twins by way of a proxy.
fn or_proxy(reference: TokenStream, span: Span) -> TokenStream {
    names::respan(quote!(__ht::Receiving(#reference).or_proxy()), span)
}

impl Body<'_> {
    /// The call of a twin that has been checked on this receiver before.
    pub(super) fn called_again(
        &mut self,
        (receiver, look): (TokenStream, Look),
        call: TokenStream,
        span: Span,
    ) -> (TokenStream, usize) {
        let reference = or_proxy(look.tie(&self.slot(span), &receiver), span);
        self.called(quote!((*#reference)), call, span)
    }

    /// The call of a twin on a receiver, which is an error if another method comes first.
    pub(super) fn unless_hidden(
        &mut self,
        (receiver, look): (TokenStream, Look),
        call: TokenStream,
        written: &ExprMethodCall,
    ) -> (TokenStream, usize) {
        let (method, span) = (&written.method, written.method.span());
        let (module, arity) = self.lookups.decoys.add(method, written.args.len());
        let slot = self.slot(span);
        let reference = or_proxy(look.tie(&slot, &receiver), span);
        let [twin, passed, last, taken, how, way] =
            ["twin", "passed", "last", "taken", "how", "way"].map(|it| names::hidden(it, span));
        let (arguments, decoy) = (vec![quote!(loop {}); arity], decoy_trait());
        // rustc suggests no rewrite of a macro's own call.
        let probe = Ident::new_raw(&names::plain(method), Span::mixed_site().located_at(span));
        let check = |receiver: TokenStream| {
            let receiver = names::respan(quote!(*#receiver), span);
            let result = names::respan(quote!((#receiver).#probe(#(#arguments),*)), span);
            names::respan(quote!(__ht::no_other_method(#result);), span)
        };
        let steps = (0..6).map(|at| {
            let (step, part) = (Index::from(at / 3), Index::from(at % 3));
            quote!(#passed.#step.#part)
        });
        let by_decoy = steps.chain([quote!(#last.1), quote!(#last.2)]).map(check);
        let by_rival = [quote!(#passed.2), quote!(#way.rivals())].map(check);
        let search = quote!(#twin.search(#slot, #module::Filler).earlier_receivers());
        let (search, by_bound) = (names::respan(search, span), names::by_bound(method));
        let conversion = same_receiver::conversion(written, &probe, &way);
        // The `if` keeps the arguments from making the call diverge. The decoy has every name that
        // the body calls, so no helper's method is called where it is in scope.
        let shadow = quote!(({
            let #twin = (*#reference) #call;
            if false {
                let #last = #search;
                let #passed = #last.0;
                let #taken = #twin.receiver();
                let #how = {
                    use #module::#decoy as _;
                    #(#by_decoy)*
                    #taken.#by_bound()
                };
                let #way = #twin.way(#how, #module::Filler);
                #(#by_rival)*
                #conversion
            }
            #twin
        }));
        self.called(shadow, TokenStream::new(), span)
    }

    /// Whether this may be the first call of a method on its receiver. The check is costly, and a
    /// variable or a field of one finds the same method again until a block brings in a trait.
    pub(super) fn is_first_lookup(&mut self, receiver: &Expr, method: &Ident) -> bool {
        let Some(place) = self.place_key(receiver) else { return true };
        self.lookups.checked.insert((place, names::plain(method)))
    }

    /// Adds our advice to rustc's error, if a method of an atomic or a lock is called on a `static`.
    pub(super) fn check_static(&mut self, receiver: &Expr, method: &Ident) {
        let path = match unwrapped(receiver) {
            Expr::Field(it) => return self.check_static(&it.base, method),
            Expr::Index(it) => return self.check_static(&it.expr, method),
            Expr::Path(it) if it.qself.is_none() && self.is_capitalised_item(&it.path) => &it.path,
            _ => return,
        };
        let is_associated = path.segments.iter().rev().skip(1).any(|it| names::is_type(&it.ident));
        let is_static = path.segments.last().is_some_and(|it| !names::is_camel_case(&it.ident));
        let shares =
            names::listed(SHARING_METHODS, method) || names::plain(method).starts_with("fetch_");
        if shares && is_static && !is_associated {
            let item = quote!(__ht::Gate::of(|| __moves_it(&())).item());
            let item = names::respan(item, path.span());
            let check = names::respan(quote!(__ht::no_static(#item)), path.span());
            self.hoisted.extend(quote!({
                use __ht::Opens as _;
                fn __moves_it(_: &()) -> impl ::core::marker::Sized {
                    let _ = || #path;
                    ::core::marker::PhantomPinned
                }
                #check;
            }));
        }
    }
}
