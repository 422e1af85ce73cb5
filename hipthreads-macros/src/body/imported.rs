//! The twins of `Hash::hash` and `Borrow::borrow`, which a shadow has only where their trait is in scope.
//!
//! Every type has the second and most have the first, so they would otherwise come before a
//! `RefCell`'s `borrow`, or be ambiguous with a user's own `hash`. A constant asks rustc whether the
//! trait is in scope, and a trait of the shadow's own applies if so.

use proc_macro2::{Ident, TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote};

use crate::names;

/// Each trait, and the method that it shares a name with its module for.
const TRAITS: [(&str, &str); 2] = [("Hash", "hash"), ("Borrow", "borrow")];

/// The traits among those that the body's own blocks import.
#[derive(Default)]
pub struct Imported(Vec<&'static str>);

impl Imported {
    pub fn note(&mut self, item: &syn::ItemUse) {
        fn words(tokens: TokenStream) -> Vec<String> {
            let of = |token| match token {
                TokenTree::Group(group) => words(group.stream()),
                other => vec![other.to_string()],
            };
            tokens.into_iter().flat_map(of).collect()
        }
        let words = words(item.tree.to_token_stream());
        let has = |wanted: &str| words.iter().any(|word| word == wanted);
        let named = TRAITS.iter().filter(|(name, module)| has(module) && (has(name) || has("*")));
        self.0.extend(named.map(|it| it.0));
    }

    /// The statements of a shadow, with the twins among `called` that it must find.
    pub fn around(&self, called: &[Ident], statements: TokenStream) -> TokenStream {
        let (mut questions, mut traits) = (TokenStream::new(), TokenStream::new());
        for (name, method) in TRAITS {
            let method = format_ident!("{method}");
            let twin = names::twin_of(&method);
            if !called.contains(&twin) {
                continue;
            }
            let (flag, calls) = (format_ident!("__HAS_{name}"), format_ident!("__{name}Calls"));
            let (marker, is_imported) =
                (format_ident!("{method}__in_scope"), self.0.contains(&name));
            let hasher = (name == "Hash").then(|| quote!(&mut __ht::Mixer::NEW));
            // The shadow of a nested function or a task may have the trait already.
            questions.extend(quote! {
                const #flag: bool = (#is_imported || __ht::is_answered(&|| __ht::Asker.#method(#hasher)))
                    && !__ht::is_answered(&|| __ht::Asker.#marker());
            });
            let sized = quote!(?::core::marker::Sized);
            let holds = quote!(for<'__any> __ht::InScope<#flag>: __ht::Holds);
            traits.extend(match name {
                "Hash" => quote! {
                    trait #calls: ::core::hash::Hash {
                        fn #marker(&self) {}
                        fn #twin<H: __ht::DeviceHasher>(&self, state: &mut H)
                            -> __ht::Twin<impl __ht::Describe, (), &Self, __ht::OfCore<Self>>
                        where Self: __ht::DeviceHash {
                            <Self as __ht::DeviceHash>::hash__implementation(self, state).moved()
                        }
                    }
                    impl<T: #sized + ::core::hash::Hash> #calls for T where #holds {}
                },
                // Every type has the method, so no rival would be reached: its twin has no origin.
                _ => quote! {
                    trait #calls<Q: #sized>: ::core::borrow::Borrow<Q> {
                        fn #marker(&self) {}
                        fn #twin(&self) -> __ht::Twin<impl __ht::Describe, &Q, &Self>
                        where Self: __ht::DeviceBorrow<Q> {
                            <Self as __ht::DeviceBorrow<Q>>::borrow__implementation(self).moved()
                        }
                    }
                    impl<T, Q: #sized> #calls<Q> for T
                    where T: #sized + ::core::borrow::Borrow<Q> + __ht::Lends<Q>, #holds {}
                },
            });
        }
        if traits.is_empty() { statements } else { quote!(#questions { #traits #statements }) }
    }
}
