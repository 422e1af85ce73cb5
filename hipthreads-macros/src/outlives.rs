//! Lets a twin assume that its type parameters are `'static`.
//!
//! A shadow is not borrow-checked, so nothing decides the lifetimes in the type behind its
//! `impl Trait`. Among several rustc then picks `'static`, and a `&'static T` needs `T: 'static`.
//! A type in the twin's result implies that. Unlike a bound, it asks nothing of callers' live code.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote};
use syn::visit_mut::{self, VisitMut};
use syn::{FnArg, Generics, Lifetime, Signature, parse_quote};

use crate::bounds;

/// Such a type for a trait's method. Its declaration and each `impl` must give the same one.
pub fn of_method(signature: &Signature) -> TokenStream {
    implying([quote!(Self)].into_iter().chain(parameters(&signature.generics)))
}

/// The same for any other function, in an `impl` with these generics.
///
/// An `impl Trait` parameter has no name, so this names the lifetimes that it outlives.
pub fn of_function(twin: &mut Signature, outer: &Generics) -> TokenStream {
    let mut named = Named { generics: &mut twin.generics, found: Vec::new() };
    for input in &mut twin.inputs {
        if let FnArg::Typed(typed) = input
            && bounds::is_opaque(&typed.ty)
        {
            named.visit_type_mut(&mut typed.ty);
        }
    }
    let references = named.found.into_iter().map(|it| quote!(&#it ()));
    implying(references.chain(parameters(outer)).chain(parameters(&twin.generics)))
}

fn parameters(generics: &Generics) -> impl Iterator<Item = TokenStream> {
    generics.type_params().map(|it| it.ident.to_token_stream())
}

fn implying(types: impl Iterator<Item = TokenStream>) -> TokenStream {
    quote!((#(&'static #types,)*))
}

/// Lists a type's lifetimes, and declares those that were left out.
struct Named<'a> {
    generics: &'a mut Generics,
    found: Vec<Lifetime>,
}

impl VisitMut for Named<'_> {
    fn visit_lifetime_mut(&mut self, lifetime: &mut Lifetime) {
        if lifetime.ident == "_" {
            *lifetime = Lifetime::new(&format!("'__elided{}", self.found.len()), Span::call_site());
            self.generics.params.insert(0, parse_quote!(#lifetime));
        }
        self.found.push(lifetime.clone());
    }

    fn visit_type_reference_mut(&mut self, ty: &mut syn::TypeReference) {
        ty.lifetime.get_or_insert_with(|| parse_quote!('_));
        visit_mut::visit_type_reference_mut(self, ty);
    }

    // These two may bind their own.
    fn visit_type_impl_trait_mut(&mut self, _: &mut syn::TypeImplTrait) {}
    fn visit_type_bare_fn_mut(&mut self, _: &mut syn::TypeBareFn) {}
}
