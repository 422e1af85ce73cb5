//! `impl` blocks. Where the twins go depends on what is implemented.

use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, quote};
use syn::visit::Visit;
use syn::{
    Generics, ImplItem, ImplItemFn, ItemImpl, Path, PathArguments, Signature, WherePredicate,
    parse_quote,
};

use super::{Options, conditions, function, trait_macro};
use crate::bounds::{self, Parameters};
use crate::errors::{Errors, Fault};
use crate::twin::{Extras, Function, empty_body};
use crate::{names, numbers};

/// A method's twin.
struct Twin {
    conditions: TokenStream,
    visibility: syn::Visibility,
    signature: Signature,
    returns_self: bool,
    body: TokenStream,
}

impl ToTokens for Twin {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        let Self { conditions, visibility, signature, body, .. } = self;
        // rustc makes no code for an inline function that nothing calls.
        tokens.extend(quote!(#conditions #[doc(hidden)] #[inline] #visibility #signature #body));
    }
}

pub fn expand(mut item: ItemImpl, options: &Options, errors: &mut Errors) -> TokenStream {
    let implemented = item.trait_.as_ref().map(|(_, path, _)| path.clone());
    if implemented.as_ref().is_some_and(names::is_host_trait) {
        return item.into_token_stream();
    }
    let counterpart = implemented.as_ref().and_then(names::device_trait);
    let counterpart = counterpart.map(|path| super::hashing::implemented(path, &item.self_ty));
    // A trait is in scope within its `impl`.
    let import = implemented.as_ref().filter(|_| counterpart.is_some() && !options.library);
    let import = import.and_then(super::hashing::import);
    let is_trait = implemented.is_some();
    let users_trait = implemented.filter(|_| !options.library && counterpart.is_none());
    let name = users_trait.map(|mut path| {
        path.segments.iter_mut().for_each(|segment| segment.arguments = PathArguments::None);
        path
    });
    // rustc calls it ambiguous to import a macro's trait that shadows another name.
    let unknown =
        name.clone().filter(|it| it.get_ident().is_none_or(|it| !trait_macro::is_declared(it)));
    let name = if unknown.is_some() { Some(parse_quote!(__Trait)) } else { name };
    // Such errors count only if the trait turns out to be a device trait.
    let mut held_back = Errors::default();
    let errors = if options.if_trait_has_it && unknown.is_some() { &mut held_back } else { errors };
    // A trait's method cannot have bounds that its declaration lacks, so the `impl` gets them.
    let projections = Parameters::of(&[&item.generics]).projections(|search| match is_trait {
        true => search.visit_item_impl(&item),
        false if options.library => search.visit_generics(&item.generics),
        // `Self` is likely to hold what any method mentions, unless by a bound of that method's.
        false => {
            search.visit_generics(&item.generics);
            for member in &item.items {
                if let ImplItem::Fn(it) = member
                    && it.sig.generics.where_clause.is_none()
                    && conditions(&it.attrs).is_empty()
                {
                    search.visit_signature(&it.sig);
                }
            }
        }
    });
    let generics = bounds::on_device(&item.generics, &projections);
    let rename = if counterpart.is_some() { names::implementation_of } else { names::twin_of };
    let (outer, mut twins, mut on_host) = (item.generics.clone(), Vec::new(), options.both);
    item.items.retain_mut(|member| {
        let ImplItem::Fn(method) = member else { return true };
        let sides = options.sides(&mut method.attrs);
        if sides.device {
            let mut method = method.clone();
            numbers::spell_out_self(&mut method, &item.self_ty);
            method.block.stmts.splice(..0, import.clone());
            // A method inherits `#[track_caller]` from its declaration.
            let own = &method.sig.ident;
            let inherited = match &name {
                Some(name) => Some(quote!(#name!(tracks_caller #own))),
                None => (counterpart.is_some() && names::listed("index index_mut", own))
                    .then(|| quote!(true)),
            };
            if let Some(group) = &options.extension {
                errors.check(numbers::check_listed(group, &method.sig));
            }
            twins.push(twin(
                &method,
                rename(&method.sig.ident),
                (&outer, is_trait, name.is_some()),
                inherited,
                options,
                errors,
            ));
        }
        on_host |= sides.host;
        sides.host
    });
    item.generics
        .type_params_mut()
        .for_each(|it| it.attrs.retain(|it| !it.path().is_ident("callable")));
    let makes_tasks = !options.library && function::makes_tasks(item.to_token_stream());
    if (makes_tasks || is_trait && counterpart.is_none()) && generics.type_params().next().is_some()
    {
        item.generics = generics.clone();
        item.attrs.push(parse_quote!(#[allow(clippy::multiple_bound_locations, clippy::trait_duplication_in_bounds, clippy::type_repetition_in_bounds)]));
    }
    if is_trait && counterpart.is_none() {
        let marker = quote!(
            #[doc(hidden)]
            fn __has_device_attribute() {}
        );
        let silence = names::silence();
        let members = quote!(#(#silence #twins)* #marker);
        if let Some(path) = unknown {
            return of_unknown_trait(item, &path, quote!(#members #held_back), options);
        }
        item.items.push(ImplItem::Verbatim(members));
        return item.into_token_stream();
    }
    let (conditions, silence, self_type) =
        (conditions(&item.attrs), names::silence(), &item.self_ty);
    let (parameters, arguments, where_clause) = generics.split_for_impl();
    let lending = counterpart.as_ref().filter(|_| !options.library);
    let lending = lending.and_then(|path| super::hashing::lending(path, self_type, &generics));
    let is_deref = item.trait_.as_ref().is_some_and(|it| it.1.is_ident("Deref"));
    let pointer = (options.library && is_deref).then(|| {
        let (private, (parameters, _, bounds)) = (names::private(), generics.split_for_impl());
        quote!(#conditions #silence impl #parameters #private::opaque::Pointer for #self_type #bounds {})
    });
    let (declaration, target) = match (&options.extension, counterpart) {
        (Some(name), _) => {
            twins.iter_mut().for_each(|twin| twin.visibility = syn::Visibility::Inherited);
            (Some(extension_trait(name, &generics, &twins)), Some(quote!(#name #arguments for)))
        }
        (None, counterpart) => (None, counterpart.map(|path| quote!(#path for))),
    };
    let original = on_host.then_some(&item);
    let is_blanket = options.extension.is_some()
        && generics.type_params().any(|it| it.ident == self_type.to_token_stream().to_string());
    let unused =
        target.as_ref().filter(|_| is_blanket).map(|it| unused_impl(it, &generics, &twins));
    let hints = item.attrs.iter().filter(|it| it.path().segments[0].ident == "diagnostic");
    // Or rustc would quote each of them beside the error for a type that lacks the trait.
    let is_of_core = options.library && !options.derived && is_trait && generics.params.is_empty();
    let unlisted = (is_of_core && hints.clone().next().is_none())
        .then(|| quote!(#[diagnostic::do_not_recommend]));
    quote! {
        #original
        #declaration
        #unused
        #lending
        #pointer
        #conditions #silence #unlisted #(#hints)*
        impl #parameters #target #self_type #where_clause { #(#twins)* }
    }
}

/// An `impl` whose trait may lack `#[device]`, and so the macro of its own name. The fallback
/// macro then reports that, in place of the twins.
fn of_unknown_trait(
    mut item: ItemImpl,
    path: &Path,
    members: TokenStream,
    options: &Options,
) -> TokenStream {
    let (private, silence, conditions) =
        (names::private(), names::silence(), conditions(&item.attrs));
    let name = path.segments.last().map(|it| names::plain(&it.ident)).unwrap_or_default();
    let error = syn::Error::new_spanned(path, Fault::HostTrait(name)).to_compile_error();
    let error = (!options.if_trait_has_it).then_some(error);
    item.items.push(ImplItem::Verbatim(quote!(__Trait! { [#error] #members })));
    quote! {
        #conditions
        const _: () = {
            #silence use #private::not_a_device_trait as __Trait;
            {
                #silence use #path as __Trait;
                // Beside the import, a macro that may yet declare the trait would hold it up.
                const _: () = { #item };
            }
        };
    }
}

/// The bound of a second blanket `impl` of one of the library's traits, which no type meets.
///
/// With only one, rustc reports that a type misses its bounds, in place of `HasItOnDevice`.
pub fn never_holds(ty: TokenStream) -> WherePredicate {
    let private = names::private();
    parse_quote!(#private::Slot<#ty>: #private::HasItOnDevice)
}

/// Such an `impl` of an extension trait.
fn unused_impl(target: &TokenStream, generics: &Generics, twins: &[Twin]) -> TokenStream {
    let (silence, mut generics) = (names::silence(), generics.clone());
    generics.params.push(parse_quote!(__Self));
    generics.make_where_clause().predicates.push(never_holds(quote!(__Self)));
    let (parameters, _, where_clause) = generics.split_for_impl();
    let signatures = twins.iter().map(|it| &it.signature);
    let body = empty_body();
    quote!(#silence impl #parameters #target __Self #where_clause { #(#signatures #body)* })
}

fn twin(
    method: &ImplItemFn,
    name: Ident,
    (outer, is_trait, is_users_trait): (&Generics, bool, bool),
    inherits_tracking: Option<TokenStream>,
    options: &Options,
    errors: &mut Errors,
) -> Twin {
    let function = Function { signature: &method.sig, outer, library: options.library };
    let projections = match is_trait {
        true => function.projections(&Parameters::of(&[&method.sig.generics]), None),
        false => function.projections(&function.parameters(), Some(&method.block)),
    };
    let origin = is_users_trait.then(|| function.origin_in_trait());
    let (signature, conditions) =
        (function.signature_from(origin, name, &projections), conditions(&method.attrs));
    let mut tracks_caller = super::tracks_caller(&method.attrs);
    tracks_caller.extend(inherits_tracking);
    // The `impl` of a trait has no room for the gate's copy.
    let extras =
        Extras { gated: !is_trait, of_trait: is_trait, tracks_caller, ..Extras::default() };
    let mut body = function.describe(&method.block, &extras, errors);
    if let Some(copy) = function.gate_copy(&method.block, &signature, &[]).filter(|_| extras.gated)
    {
        body.extend(quote!(#conditions #copy));
    }
    let returns_self = method.sig.output.to_token_stream().to_string().contains("Self");
    Twin { conditions, visibility: method.vis.clone(), signature, returns_self, body }
}

/// The trait through which the library adds twins to a type of another crate.
fn extension_trait(name: &Ident, generics: &Generics, twins: &[Twin]) -> TokenStream {
    let declarations = twins.iter().map(|Twin { conditions, signature, returns_self, .. }| {
        let mut signature = signature.clone();
        let takes_self = signature.receiver().is_some_and(|it| it.reference.is_none());
        if takes_self || *returns_self {
            signature.generics.make_where_clause().predicates.push(parse_quote!(Self: Sized));
        }
        quote!(#conditions #signature;)
    });
    let (silence, where_clause) = (names::silence(), &generics.where_clause);
    quote!(#silence #[doc(hidden)] pub trait #name #generics #where_clause { #(#declarations)* })
}
