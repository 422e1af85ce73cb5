//! The `dyn` of a user's trait. `bridge::dynamic` in `hipthreads-core` explains its parts.
//!
//! Merely naming the `dyn` of a trait that cannot have one is an error. So one is made only where the
//! trait's own text, and what is known of its supertraits, prove that it can.

use std::sync::{Mutex, PoisonError};

use proc_macro2::{Ident, TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote};
use syn::visit::{self, Visit};
use syn::{
    FnArg, Generics, ItemTrait, Path, Signature, TraitItem, TraitItemFn, Type, TypeParamBound,
    WherePredicate, parse_quote,
};

use super::{Options, conditions};
use crate::errors::{Errors, Fault};
use crate::twin::Function;
use crate::{bounds, names};

/// Supertraits of `std` that allow a `dyn`, and have no methods on the device.
const PLAIN_TRAITS: &str = "Send Sync Unpin Debug Display Error Any UnwindSafe RefUnwindSafe";

/// A device trait that has been expanded in this crate.
struct Known {
    name: String,
    has_dyn: bool,
    visibility: String,
    associated_types: usize,
}

static KNOWN: Mutex<Vec<Known>> = Mutex::new(Vec::new());

/// `twins` has the signature of each method's twin.
pub fn expand(
    item: &ItemTrait,
    twins: &[Signature],
    options: &Options,
    errors: &mut Errors,
) -> Option<TokenStream> {
    let mut known = KNOWN.lock().unwrap_or_else(PoisonError::into_inner);
    let obstacle = obstacle(item);
    if let Some(why) = obstacle.filter(|_| options.has_dyn) {
        errors.report(&item.ident, Fault::NotDyn(why));
    }
    let has_dyn = obstacle.is_none()
        && !options.no_dyn
        && (options.has_dyn || device_supertraits(item).all(|it| allows_dyn(it, item, &known)));
    known.push(Known {
        name: item.ident.to_string(),
        has_dyn,
        visibility: item.vis.to_token_stream().to_string(),
        associated_types: item.items.iter().filter(|it| matches!(it, TraitItem::Type(_))).count(),
    });
    has_dyn.then(|| declare(item, twins))
}

fn supertraits(item: &ItemTrait) -> impl Iterator<Item = &syn::TraitBound> {
    item.supertraits.iter().filter_map(|bound| match bound {
        TypeParamBound::Trait(it) => Some(it),
        _ => None,
    })
}

fn device_supertraits(item: &ItemTrait) -> impl Iterator<Item = &Path> {
    let is_plain = |path: &Path| {
        let is_standard = path.segments.len() == 1
            || names::listed("std core fmt error any", &path.segments[0].ident);
        let last = path.segments.last().map(|it| &it.ident);
        is_standard
            && last.is_some_and(|it| {
                names::listed(PLAIN_TRAITS, it) && !super::trait_macro::is_declared(it)
            })
    };
    supertraits(item).map(|it| &it.path).filter(move |path| !is_plain(path))
}

/// Whether every trait that a supertrait's name can mean has a `dyn` that `item` can name.
fn allows_dyn(supertrait: &Path, item: &ItemTrait, known: &[Known]) -> bool {
    let Some(last) = supertrait.segments.last() else { return false };
    let constraints = match &last.arguments {
        syn::PathArguments::AngleBracketed(list) => {
            list.args.iter().filter(|it| matches!(it, syn::GenericArgument::AssocType(_))).count()
        }
        _ => 0,
    };
    let visibility = item.vis.to_token_stream().to_string();
    let mut meant = known.iter().filter(|it| last.ident == it.name).peekable();
    meant.peek().is_some()
        && meant.all(|it| {
            let is_visible =
                it.visibility == "pub" || visibility.is_empty() || it.visibility == visibility;
            it.has_dyn && is_visible && it.associated_types == constraints
        })
}

/// Whether some syntax names `Self` other than as `Self::Name`, or has a type that is not plain to see.
fn needs_self(search: impl FnOnce(&mut SelfSearch)) -> bool {
    let mut found = SelfSearch(false);
    search(&mut found);
    found.0
}

struct SelfSearch(bool);

impl Visit<'_> for SelfSearch {
    fn visit_type(&mut self, ty: &Type) {
        self.0 |= matches!(ty, Type::ImplTrait(_) | Type::Macro(_)) || is_self(ty);
        visit::visit_type(self, ty);
    }

    fn visit_expr(&mut self, length: &syn::Expr) {
        self.0 |= mentions_self(length);
    }
}

fn is_self(ty: &Type) -> bool {
    matches!(ty, Type::Path(it) if it.qself.is_none() && it.path.is_ident("Self"))
}

fn mentions_self(syntax: impl ToTokens) -> bool {
    syntax.into_token_stream().into_iter().any(|token| match token {
        TokenTree::Ident(name) => name == "Self",
        TokenTree::Group(group) => mentions_self(group.stream()),
        _ => false,
    })
}

fn type_predicates(signature: &Signature) -> impl Iterator<Item = &syn::PredicateType> {
    let predicates = signature.generics.where_clause.iter().flat_map(|it| &it.predicates);
    predicates.filter_map(|it| if let WherePredicate::Type(it) = it { Some(it) } else { None })
}

fn needs_sized(signature: &Signature) -> bool {
    let is_sized = |bound: &TypeParamBound| matches!(bound, TypeParamBound::Trait(it) if it.path.segments.last().is_some_and(|it| it.ident == "Sized"));
    type_predicates(signature).any(|it| is_self(&it.bounded_ty) && it.bounds.iter().any(is_sized))
}

/// Whether a receiver is `&self`, `&mut self`, or a `Box`, `Rc` or `Arc` of `Self`.
fn is_pointer(receiver: &Type) -> bool {
    match receiver {
        Type::Reference(it) => is_self(&it.elem),
        Type::Path(it) => it.path.segments.last().is_some_and(|last| {
            let inside = last.arguments.to_token_stream().to_string();
            names::listed("Box Rc Arc", &last.ident) && inside == "< Self >"
        }),
        _ => false,
    }
}

/// What in a trait's own text may keep it from being a `dyn`.
fn obstacle(item: &ItemTrait) -> Option<&'static str> {
    let generics = &item.generics;
    let is_odd =
        |it: &syn::TraitBound| it.lifetimes.is_some() || names::device_trait(&it.path).is_some();
    if mentions_self(quote!(#generics))
        || mentions_self(&generics.where_clause)
        || mentions_self(&item.supertraits)
    {
        return Some("`Self` in its bounds");
    }
    if supertraits(item).any(is_odd) {
        return Some("a supertrait");
    }
    item.items.iter().find_map(|member| match member {
        TraitItem::Type(it) => {
            let is_plain = it.generics.params.is_empty() && it.generics.where_clause.is_none();
            (!is_plain || mentions_self(&it.bounds) || !conditions(&it.attrs).is_empty())
                .then_some("an associated type")
        }
        TraitItem::Fn(TraitItemFn { sig, .. }) if needs_sized(sig) => None,
        TraitItem::Fn(TraitItemFn { sig, .. }) => {
            let is_generic = sig.generics.params.len() > sig.generics.lifetimes().count();
            let has_receiver =
                sig.receiver().is_some_and(|it| is_self(&it.ty) || is_pointer(&it.ty));
            let needs_self = needs_self(|search| {
                sig.inputs.iter().skip(1).for_each(|input| search.visit_fn_arg(input));
                search.visit_return_type(&sig.output);
            });
            let is_bounded = type_predicates(sig).any(mentions_self);
            (is_generic || !has_receiver || needs_self || is_bounded || sig.asyncness.is_some())
                .then_some("a method that lacks `where Self: Sized`")
        }
        _ => Some("an associated constant or a macro"),
    })
}

/// Whether device code can call a method through the `dyn`.
fn is_virtual(method: &TraitItemFn) -> bool {
    method.sig.receiver().is_some_and(|it| is_pointer(&it.ty))
        && type_predicates(&method.sig).next().is_none()
        && conditions(&method.attrs).is_empty()
}

fn with_self_as(name: &Ident, syntax: impl ToTokens) -> TokenStream {
    let replace = |token| match token {
        TokenTree::Ident(it) if it == "Self" => name.to_token_stream(),
        TokenTree::Group(it) => {
            let mut group =
                proc_macro2::Group::new(it.delimiter(), with_self_as(name, it.stream()));
            group.set_span(it.span());
            group.into_token_stream()
        }
        other => other.into_token_stream(),
    };
    syntax.into_token_stream().into_iter().map(replace).collect()
}

/// The parameters of a trait's `dyn`, and its bound.
fn principal(item: &ItemTrait) -> (Generics, TokenStream) {
    let mut generics = item.generics.clone();
    let mut arguments: Vec<TokenStream> = (item.generics.params.iter())
        .map(|parameter| match parameter {
            syn::GenericParam::Lifetime(it) => it.lifetime.to_token_stream(),
            syn::GenericParam::Type(it) => it.ident.to_token_stream(),
            syn::GenericParam::Const(it) => it.ident.to_token_stream(),
        })
        .collect();
    for member in &item.items {
        let TraitItem::Type(syn::TraitItemType { ident, bounds, .. }) = member else { continue };
        let (parameter, mut bounds) = (format_ident!("__{ident}"), bounds.clone());
        bounds::add_counterparts(&mut bounds);
        generics.params.push(parse_quote!(#parameter: #bounds));
        arguments.push(quote!(#ident = #parameter));
    }
    generics.params.insert(0, parse_quote!('__dyn));
    let name = &item.ident;
    (generics, quote!(#name<#(#arguments),*>))
}

fn declare(item: &ItemTrait, twins: &[Signature]) -> TokenStream {
    let (private, silence, (generics, bound)) =
        (names::private(), names::silence(), principal(item));
    let (name, object) = (&item.ident, quote!((dyn #bound + '__dyn)));
    let supers: Vec<_> = device_supertraits(item).map(|it| quote!((dyn #it + '__dyn))).collect();
    let methods =
        item.items.iter().filter_map(|it| if let TraitItem::Fn(it) = it { Some(it) } else { None });
    let methods: Vec<_> = methods.zip(twins).filter(|(method, _)| is_virtual(method)).collect();

    let (reached, implementer) = (format_ident!("__D"), format_ident!("__S"));
    let proxies = (methods.iter().enumerate()).map(|(index, (method, _))| {
        with_self_as(&reached, proxy_twin(item, &method.sig, &object, index))
    });
    let mut proxy = generics.clone();
    proxy.params.push(parse_quote!(__D: ?::core::marker::Sized + #bound));
    proxy.params.push(parse_quote!(__Next: ?::core::marker::Sized));
    let next = supers
        .iter()
        .fold(quote!(__Next), |next, it| quote!(<#it as #private::Proxied>::Proxy<__D, #next>));

    let mut implemented = bounds::on_device(&generics, &[]);
    implemented.params.push(parse_quote!(__S: #bound + #private::DeviceType + '__dyn));
    let needed = methods
        .iter()
        .flat_map(|(_, twin)| type_predicates(twin))
        .map(|it| with_self_as(&implementer, it));
    let inherited = supers.iter().map(|it| quote!(#it: #private::ImplementedBy<__S>));
    let predicates = needed.chain(inherited).map(|it| -> WherePredicate { parse_quote!(#it) });
    implemented.make_where_clause().predicates.extend(predicates);
    let arguments = item.generics.split_for_impl().1;
    let callees = methods.iter().map(|(_, twin)| {
        let (twin, values) = (&twin.ident, twin.inputs.iter().map(|_| quote!(#private::any())));
        // In dead code, where rustc asks nothing of lifetimes.
        quote!({
            let callee = #private::slot();
            if false { loop {} <__S as #name #arguments>::#twin(#(#values),*).result(callee); }
            callee.callee()
        })
    });

    let (text, where_clause) = (names::plain(name), &generics.where_clause);
    let [parameters, proxy, implemented_parameters] =
        [&generics, &proxy, &implemented].map(|it| it.split_for_impl().0);
    let implemented = &implemented.where_clause;
    quote! {
        #silence
        const _: () = {
            use ::core::marker::{PhantomData as __Marker, Sized as __Sized};

            #private::dynamic!(#text [#parameters] '__dyn [#bound] [#where_clause] reaches __Proxy);

            pub struct __Proxy<P: ?__Sized, D: ?__Sized, Next: ?__Sized>(__Marker<P>, __Marker<D>, __Marker<Next>);

            impl #proxy __Proxy<#object, __D, __Next> #where_clause { #(#proxies)* }

            impl #proxy ::core::ops::Deref for __Proxy<#object, __D, __Next> #where_clause {
                type Target = #next;
                fn deref(&self) -> &Self::Target { loop {} }
            }

            impl #implemented_parameters #private::ImplementedBy<__S> for #object #implemented {
                fn add_to(table: &mut #private::Table<'_>) {
                    table.add::<__S, Self>(|it| it.cast::<__S>(), &[#(#callees),*]);
                    #(<#supers as #private::ImplementedBy<__S>>::add_to(table);)*
                }
            }
        };
    }
}

/// The twin by which a call on a `dyn` finds the method at `index`.
fn proxy_twin(
    item: &ItemTrait,
    method: &Signature,
    object: &TokenStream,
    index: usize,
) -> TokenStream {
    let (private, name) = (names::private(), names::twin_of(&method.ident));
    let types: Vec<&Type> = (method.inputs.iter())
        .map(|input| match input {
            FnArg::Receiver(it) => &*it.ty,
            FnArg::Typed(it) => &*it.ty,
        })
        .collect();
    let function = Function { signature: method, outer: &item.generics, library: false };
    let output = function.output();
    let described = if function.diverges() {
        parse_quote!(::core::convert::Infallible)
    } else {
        output.clone()
    };
    let (generics, where_clause, receiver, rest) =
        (&method.generics, &method.generics.where_clause, types[0], &types[1..]);
    quote! {
        pub fn #name #generics(&self, #(_: #rest),*)
            -> #private::Twin<#private::Virtual<#object, #index, (#(#types,)*), #described>, #output, #receiver>
        #where_clause
        { loop {} }
    }
}
