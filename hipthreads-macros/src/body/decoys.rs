//! The module whose methods a shadow calls beside the real ones, to see that none is hidden.
//!
//! `bridge::lookup` and `bridge::rival` in `hipthreads-core` explain its two traits.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, format_ident, quote};

use super::same_receiver;
use crate::names;

/// The name of each method that a body calls, with the number of arguments in its first call.
#[derive(Default)]
pub struct Decoys(Vec<(Ident, usize)>);

/// rustc lists it beside a host-only trait that has the method too, and offers it for a misspelt one.
pub fn decoy_trait() -> Ident {
    Ident::new("DoNotImport_ChecksThatAMethodHasDeviceAttribute", Span::call_site())
}

impl Decoys {
    /// Gives the module's name, and how many arguments the method has in it.
    pub fn add(&mut self, method: &Ident, arity: usize) -> (Ident, usize) {
        let name = names::plain(method);
        let known = self.0.iter().find(|it| names::plain(&it.0) == name).map(|it| it.1);
        self.0.extend(known.is_none().then(|| (method.clone(), arity)));
        (self.module(), known.unwrap_or(arity))
    }

    /// The shadow of a nested function is in the scope of this one, so the names must differ.
    fn module(&self) -> Ident {
        let start = self.0[0].0.span().start();
        format_ident!("__decoys_{}_{}", start.line, start.column)
    }
}

impl ToTokens for Decoys {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        if self.0.is_empty() {
            return;
        }
        let (mut decoys, mut answers, mut rivals) = (Vec::new(), Vec::new(), Vec::new());
        for (method, arity) in &self.0 {
            let name = Ident::new_raw(&names::plain(method), Span::call_site());
            let (by_bound, how) = (names::by_bound(method), same_receiver::unbounded(method));
            let parameters = vec![quote!(_: ()); *arity];
            decoys.push(quote!(fn #name(self, #(#parameters),*) -> __ht::Decoy { loop {} }));
            answers.push(quote!(fn #by_bound(self) -> __ht::#how { loop {} }));
            rivals.push(quote! {
                fn #name(self: <K as __ht::Receives<Self>>::Is, #(#parameters),*) -> __ht::Decoy<K>
                where Self: Sized, K: __ht::Receives<Self, Is = Self> { loop {} }
            });
        }
        let (module, private, decoy) = (self.module(), names::private(), decoy_trait());
        // rustc lists it beside the method that hides a trait's.
        let rival = quote!(DoNotImport_TheOtherMethodNeedsDeviceAttributeOrANewName);
        tokens.extend(quote! {
            mod #module {
                use {#private as __ht, ::core::marker::Sized};
                pub struct Filler;
                impl Filler { #(pub #decoys)* }
                impl __ht::Filler for Filler { type Rivals<U: ?Sized, Q> = dyn Rivals<U, Q>; }
                pub trait #decoy: Sized { #(#decoys)* #(#answers)* }
                impl<T> #decoy for T {}
                pub trait #rival<K> { #(#rivals)* }
                impl<T: ?Sized, K> #rival<K> for T {}
                pub trait Rivals<U: ?Sized, Q>: #rival<__ht::At<Q, 0>> + #rival<__ht::At<Q, 1>> {}
                impl<U: ?Sized, Q> ::core::ops::Deref for dyn Rivals<U, Q> {
                    type Target = U;
                    fn deref(&self) -> &U { loop {} }
                }
            }
        });
    }
}
