//! The supertrait by which a shadow knows that a bound gives a receiver a device trait's method.
//!
//! `bridge::same_receiver` in `hipthreads-core` says why it asks.

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::{ItemTrait, TraitItem, TraitItemFn, Type, parse_quote};

use super::conditions;
use crate::names;

/// Adds it to a trait, and gives its declaration. The module keeps it out of scope.
pub fn add(item: &mut ItemTrait) -> Option<TokenStream> {
    let method = |it: &TraitItem| if let TraitItem::Fn(it) = it { answer(it) } else { None };
    let answers: Vec<TokenStream> = item.items.iter().filter_map(method).collect();
    if answers.is_empty() {
        return None;
    }
    let (module, silence) = (format_ident!("__bound_of_{}", item.ident), names::silence());
    item.supertraits.push(parse_quote!(#module::DeviceTrait));
    Some(quote! {
        #silence #[doc(hidden)]
        mod #module {
            pub trait DeviceTrait { #(#answers)* }
            impl<T: ?::core::marker::Sized> DeviceTrait for T {}
        }
    })
}

/// A method with the same receiver as this one.
fn answer(method: &TraitItemFn) -> Option<TokenStream> {
    let (mut ty, mut references) = (&*method.sig.receiver()?.ty, Vec::new());
    loop {
        ty = match ty {
            Type::Reference(syn::TypeReference { mutability, elem, .. }) => {
                references.push(quote!(&#mutability));
                elem
            }
            Type::Paren(it) => &it.elem,
            Type::Group(it) => &it.elem,
            _ => break,
        }
    }
    // Only a plain reference leaves the trait fit for `dyn`.
    let sized = (references.len() != 1).then(|| quote!(where Self: ::core::marker::Sized));
    let (conditions, private) = (conditions(&method.attrs), names::private());
    let name = names::by_bound(&method.sig.ident);
    Some(quote! {
        #conditions
        fn #name(self: #(#references)* Self) -> #private::Bounded #sized { #private::Bounded }
    })
}
