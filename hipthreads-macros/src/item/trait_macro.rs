//! Each device trait has a macro of its own name. By it an `impl` can tell that the trait is one and which
//! methods have `#[track_caller]`, and can write its twins' origin without knowing the trait's defaults.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::{Mutex, PoisonError};

use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, format_ident, quote};
use syn::visit_mut::{self, VisitMut};
use syn::{
    GenericArgument, GenericParam, Generics, ItemImpl, ItemTrait, Lifetime, Path, PathArguments,
    TraitItem, TraitItemFn, parse_quote,
};

use crate::names;

/// The device traits that have been expanded in this crate.
static DECLARED: Mutex<Vec<String>> = Mutex::new(Vec::new());

/// Whether a device trait of this name has been expanded in this crate.
pub fn is_declared(name: &Ident) -> bool {
    DECLARED.lock().unwrap_or_else(PoisonError::into_inner).iter().any(|it| name == it)
}

/// The trait's macro.
pub fn declare(ItemTrait { ident: name, vis, generics, items, .. }: &ItemTrait) -> TokenStream {
    let mut declared = DECLARED.lock().unwrap_or_else(PoisonError::into_inner);
    declared.push(name.to_string());
    // Exported macros share one namespace in a crate.
    let mut hasher = DefaultHasher::new();
    (name.span().start().line, declared.len()).hash(&mut hasher);
    let silence = names::silence();
    let exported = format_ident!("__members_of_{name}_{:x}", hasher.finish());
    let count = generics.params.len() - generics.lifetimes().count();
    let origins = (0..=count).map(|given| {
        let names: Vec<Ident> = (0..given).map(|at| format_ident!("argument{at}")).collect();
        let arguments = arguments(generics, |at, _| names.get(at).map(|it| quote!($($#it)*)));
        quote!((($($private:tt)*) #([$($#names:tt)*])*) => { $($private)*::OfTrait<#arguments> };)
    });
    let tracking = items.iter().filter_map(|item| {
        let TraitItem::Fn(TraitItemFn { attrs, sig, .. }) = item else { return None };
        let (method, conditions) = (&sig.ident, super::tracks_caller(attrs));
        (!conditions.is_empty()).then(|| quote!((tracks_caller #method) => { #(#conditions)||* };))
    });
    quote! {
        #silence #[doc(hidden)] #[macro_export]
        macro_rules! #exported {
            #(#origins)*
            #(#tracking)*
            (tracks_caller $method:ident) => { false };
            ([$($error:tt)*] $($members:tt)*) => { $($members)* };
        }

        #silence #[doc(hidden)]
        #vis use #exported as #name;
    }
}

/// Names the lifetimes that an `impl` leaves out of a user's trait, as the origin repeats them.
pub fn name_lifetimes(item: &mut ItemImpl) {
    struct Namer<'a>(&'a mut Generics);
    impl VisitMut for Namer<'_> {
        fn visit_lifetime_mut(&mut self, lifetime: &mut Lifetime) {
            if lifetime.ident == "_" {
                *lifetime =
                    Lifetime::new(&format!("'elided{}", self.0.params.len()), Span::call_site());
                self.0.params.insert(0, parse_quote!(#lifetime));
            }
        }

        fn visit_type_reference_mut(&mut self, ty: &mut syn::TypeReference) {
            ty.lifetime.get_or_insert_with(|| parse_quote!('_));
            visit_mut::visit_type_reference_mut(self, ty);
        }

        // These two bind their own.
        fn visit_type_bare_fn_mut(&mut self, _: &mut syn::TypeBareFn) {}
        fn visit_parenthesized_generic_arguments_mut(
            &mut self,
            _: &mut syn::ParenthesizedGenericArguments,
        ) {
        }
    }
    if let Some((_, path, _)) = &mut item.trait_
        && !names::is_host_trait(path)
        && names::device_trait(path).is_none()
    {
        Namer(&mut item.generics).visit_path_mut(path);
    }
}

/// The origin of the twins in an `impl` of this trait, whose macro has this name.
pub fn origin_in_impl(implemented: &Path, name: &Path) -> TokenStream {
    let written = match implemented.segments.last().map(|it| &it.arguments) {
        Some(PathArguments::AngleBracketed(list)) => list.args.iter().collect(),
        _ => Vec::new(),
    };
    let written = written.into_iter().filter(|it| !matches!(it, GenericArgument::Lifetime(_)));
    let private = names::private();
    quote!(#name!((#private) #([#written])*))
}

/// A type that holds a trait's parameters, inside the trait.
pub fn own_arguments(generics: &Generics) -> TokenStream {
    arguments(generics, |_, name| Some(name.to_token_stream()))
}

/// It leaves out a parameter whose default may not be in scope at an `impl`.
fn arguments(
    generics: &Generics,
    given: impl Fn(usize, &Ident) -> Option<TokenStream>,
) -> TokenStream {
    let parameters = generics.params.iter().filter(|it| !matches!(it, GenericParam::Lifetime(_)));
    let types = parameters.enumerate().filter_map(|(at, parameter)| match parameter {
        GenericParam::Type(it) => {
            let default = it.default.as_ref().map(ToTokens::to_token_stream);
            let is_known = |ty: &TokenStream| {
                syn::parse2::<Ident>(ty.clone()).is_ok_and(|it| names::is_primitive(&it))
                    || ty.to_string() == "Self"
            };
            default.iter().all(is_known).then(|| given(at, &it.ident).or(default))?
        }
        GenericParam::Const(it) if it.default.is_none() => {
            let value = given(at, &it.ident)?;
            (it.ty.to_token_stream().to_string() == "usize").then(|| quote!([(); #value]))
        }
        _ => None,
    });
    quote!((#(::core::marker::PhantomData<#types>,)*))
}
