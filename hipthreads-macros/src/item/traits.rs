//! Traits.
//!
//! A user's trait holds its own twins, so they are in scope wherever it is. Each has a default and
//! needs `Self: Sized`, which keeps `dyn` and host-only impls working, unless the trait is
//! `no_dyn`. A trait of `core` cannot hold twins, so the library declares a counterpart for it.

use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::{
    FnArg, ItemTrait, ReturnType, TraitItem, TraitItemFn, Type, TypeParamBound, parse_quote,
};

use super::{Options, by_bound, conditions, dynamic, trait_macro};
use crate::bounds::{self, Kind, Parameters};
use crate::errors::Errors;
use crate::names;
use crate::twin::{Extras, Function};

pub fn expand(mut item: ItemTrait, options: &Options, errors: &mut Errors) -> TokenStream {
    let declared = item.clone();
    let (mut twins, mut forwarded) = (TokenStream::new(), TokenStream::new());
    let mut signatures = Vec::new();
    item.items.retain_mut(|member| match member {
        TraitItem::Fn(method) => {
            let sides = options.sides(&mut method.attrs);
            if sides.device {
                let (signature, body) = twin(&declared, method, options, errors);
                let (conditions, silence) = (conditions(&method.attrs), names::silence());
                twins.extend(quote!(#conditions #silence #[doc(hidden)] #signature #body));
                forwarded
                    .extend(options.calls.as_ref().map(|_| forward(&declared, method, &signature)));
                signatures.push(signature);
            }
            sides.host
        }
        TraitItem::Type(associated) => {
            bounds::add_counterparts(&mut associated.bounds);
            true
        }
        _ => true,
    });
    if !options.counterpart {
        bounds::add_counterparts(&mut item.supertraits);
        let failure = host_only(&item.ident);
        let sized = (!options.no_dyn).then(|| quote!(where Self: Sized));
        twins.extend(quote!(#[doc(hidden)] #[allow(dead_code)] fn __has_device_attribute() #sized { #failure }));
    }
    let by_bound = (!options.library).then(|| by_bound::add(&mut item));
    item.items.push(TraitItem::Verbatim(twins));
    let calls =
        options.calls.as_ref().map(|name| calls_trait(name, &declared, options, &forwarded));
    let own_macro = (!options.library).then(|| trait_macro::declare(&item));
    let dynamic =
        (!options.library).then(|| dynamic::expand(&declared, &signatures, options, errors));
    quote!(#item #by_bound #calls #own_macro #dynamic)
}

fn passes_self_by_value(signature: &syn::Signature) -> bool {
    let is_self = |ty: &Type| matches!(ty, Type::Path(it) if it.path.is_ident("Self"));
    matches!(&signature.output, ReturnType::Type(_, ty) if is_self(ty))
        || signature.inputs.iter().any(|input| match input {
            FnArg::Receiver(receiver) => is_self(&receiver.ty),
            FnArg::Typed(typed) => is_self(&typed.ty),
        })
}

/// Fails the build if it is instantiated.
fn host_only(name: &Ident) -> TokenStream {
    let text = format!(
        "device code uses an `impl {name}` that is for the host only: put `#[device]` on it"
    );
    quote_spanned!(name.span()=> const { ::core::panic!(#text) })
}

fn twin(
    item: &ItemTrait,
    method: &TraitItemFn,
    options: &Options,
    errors: &mut Errors,
) -> (syn::Signature, TokenStream) {
    let function =
        Function { signature: &method.sig, outer: &item.generics, library: options.library };
    let mut projections = function.projections(&Parameters::of(&[&method.sig.generics]), None);
    let mut outer = Parameters::of(&[&item.generics]);
    outer.0.push((format_ident!("Self"), Kind::Data));
    if method.default.is_some() {
        projections.extend(function.projections(&outer, method.default.as_ref()));
        let data = outer.0.iter().filter(|(_, kind)| *kind == Kind::Data);
        projections.extend(data.map(|(name, _)| -> syn::TypePath { parse_quote!(#name) }));
    }
    let name = if options.counterpart { names::implementation_of } else { names::twin_of };
    let private = names::private();
    let origin = (!options.library).then(|| function.origin_in_trait());
    let mut signature = function.signature_from(origin, name(&method.sig.ident), &projections);
    let (trait_name, arguments) = (&item.ident, item.generics.split_for_impl().1);
    let tracks_caller = super::tracks_caller(&method.attrs);
    let mut extras = Extras { of_trait: true, tracks_caller, ..Extras::default() };
    if !options.counterpart {
        let inherited = bounds::on_device(&item.generics, &[]);
        let predicates = &mut signature.generics.make_where_clause().predicates;
        if !options.no_dyn || passes_self_by_value(&method.sig) {
            predicates.push(parse_quote!(Self: Sized));
        }
        for syn::TypeParam { ident, bounds, .. } in
            inherited.type_params().filter(|_| method.default.is_some())
        {
            let bounds = bounds.iter().filter(|it| !matches!(it, TypeParamBound::Trait(it) if !matches!(it.modifier, syn::TraitBoundModifier::None)));
            predicates.push(parse_quote!(#ident: #(#bounds)+*));
        }
        // A host-only `impl` may override this method, so the default cannot stand for it.
        extras.prologue = quote!(<Self as #trait_name #arguments>::__has_device_attribute(););
    }
    let body = match &method.default {
        Some(block) => function.describe(block, &extras, errors),
        None if options.counterpart || bounds::is_opaque(&function.output()) => quote!(;),
        None => {
            let check = extras.prologue;
            quote!({ #private::Twin::new(#private::Slot::NEW, || { #check #private::any() }) })
        }
    };
    (signature, body)
}

/// The twin that a call by name finds, which stands for the counterpart's.
fn forward(item: &ItemTrait, method: &TraitItemFn, twin: &syn::Signature) -> TokenStream {
    let function = Function { signature: &method.sig, outer: &item.generics, library: true };
    let (counterpart, arguments) = (&item.ident, item.generics.split_for_impl().1);
    let private = names::private();
    let (origin, name) = (quote!(#private::OfCore<Self>), names::twin_of(&method.sig.ident));
    let (mut signature, implementation) =
        (function.signature_from(Some(origin), name, &[]), &twin.ident);
    signature.generics = twin.generics.clone();
    signature
        .generics
        .make_where_clause()
        .predicates
        .push(parse_quote!(Self: #counterpart #arguments));
    let (turbofish, values) = (bounds::turbofish(&method.sig.generics), function.arguments());
    quote!(#signature { <Self as #counterpart #arguments>::#implementation #turbofish(#(#values),*).moved() })
}

/// It is implemented wherever the trait of `core` is, so that a call resolves to the same type as
/// the original does, and is an error if that type lacks the counterpart.
fn calls_trait(
    name: &Ident,
    item: &ItemTrait,
    options: &Options,
    methods: &TokenStream,
) -> Option<TokenStream> {
    let TypeParamBound::Trait(real) = item.supertraits.first()? else { return None };
    let (real, generics, silence) =
        (names::without_constraints(&real.path), &item.generics, names::silence());
    let mut blanket = generics.clone();
    blanket.params.push(parse_quote!(__Self: ?Sized + #real));
    let (parameters, arguments) = (blanket.split_for_impl().0, generics.split_for_impl().1);
    let sized = item
        .supertraits
        .iter()
        .any(|it| matches!(it, TypeParamBound::Trait(it) if it.path.is_ident("Sized")));
    let sized = sized.then(|| quote!(+ Sized));
    let marked = options.if_marked.then_some(&item.ident).into_iter();
    let mut unbounded = generics.clone();
    unbounded.params.push(parse_quote!(__Self: ?Sized));
    let unbounded = unbounded.split_for_impl().0;
    let never = super::implementation::never_holds(quote!(__Self));
    Some(quote! {
        #silence #[doc(hidden)]
        pub trait #name #generics: #real #sized { #methods }
        #silence
        impl #parameters #name #arguments for __Self where __Self: #real #sized #(+ #marked)* {}
        #silence
        impl #unbounded #name #arguments for __Self where #never, __Self: #name #arguments {}
    })
}
