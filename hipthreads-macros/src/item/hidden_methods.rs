//! Has `bridge::hidden_methods` look for an inherent method without `#[device]` that has the
//! name of a device trait's method.
//!
//! Only the trait knows its methods and only the `impl` knows the type, so each trait gets a macro
//! of its own name that hands the names to the check.

use std::collections::BTreeSet;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::{Mutex, PoisonError};

use proc_macro2::{Ident, TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote};
use syn::visit_mut::{self, VisitMut};
use syn::{
    AssocType, Expr, FnArg, GenericArgument, GenericParam, Generics, ImplItem, ImplItemFn,
    ItemImpl, Path, PathArguments, Signature, Type, TypeParamBound, Visibility, WherePredicate,
    parse_quote,
};

use crate::bounds::{self, EraseLifetimes};
use crate::{names, numbers};

/// The device traits that have been expanded in this crate, and their methods.
static DECLARED: Mutex<Vec<(String, Vec<String>)>> = Mutex::new(Vec::new());

/// Methods that only one trait of the prelude has, and that have no generics.
const PLAIN_METHODS: &str = "next next_back into_iter clone";

/// Whether a device trait of this name has been expanded in this crate.
pub fn is_declared(name: &Ident) -> bool {
    DECLARED.lock().unwrap_or_else(PoisonError::into_inner).iter().any(|it| name == &it.0)
}

/// Whether `Self::method` needs nothing inferred, and is unlikely to be a second trait's too.
pub fn can_be_named(method: &Signature) -> bool {
    let Signature { generics, inputs, ident, .. } = method;
    let is_sized = |it: &WherePredicate| it.to_token_stream().to_string() == "Self : Sized";
    method.receiver().is_some()
        && generics.params.len() == generics.lifetimes().count()
        && generics.where_clause.iter().flat_map(|it| &it.predicates).all(is_sized)
        && !inputs.iter().any(|it| matches!(it, FnArg::Typed(it) if bounds::is_opaque(&it.ty)))
        && !names::is_standard_method(ident)
}

/// The macro that goes with a trait whose twins are found by these names. `named` are those that
/// [`can_be_named`].
pub fn list(
    name: &Ident,
    visibility: &Visibility,
    methods: &[Ident],
    named: &[Ident],
) -> TokenStream {
    let mut declared = DECLARED.lock().unwrap_or_else(PoisonError::into_inner);
    declared.push((name.to_string(), methods.iter().map(Ident::to_string).collect()));
    // Exported macros share one namespace in a crate.
    let mut hasher = DefaultHasher::new();
    (name.span().start().line, declared.len()).hash(&mut hasher);
    let silence = names::silence();
    let exported = format_ident!("__methods_of_{name}_{:x}", hasher.finish());
    let call = |skipped: Option<numbers::Kind>| {
        let names =
            with_markers(methods.iter().filter(|it| skipped.is_none_or(|kind| !kind.has(it))));
        quote!({ $check!($context #names); })
    };
    // The library has the twins of these, and `numbers` sees to it that they are found.
    let for_numbers = numbers::KINDS.map(|kind| {
        let (tag, call) = (kind.tag(), call(Some(kind)));
        quote!((#tag; $check:path, $context:tt) => #call;)
    });
    let for_others = call(None);
    quote! {
        #silence #[doc(hidden)] #[macro_export]
        macro_rules! #exported {
            (members $error:tt $($members:tt)*) => { $($members)* };
            #((named #named $note:path, $ty:ty) => { $note(<$ty>::#named, ::core::stringify!(#named)) };)*
            (named $($other:tt)*) => {};
            #(#for_numbers)*
            ($check:path, $context:tt) => #for_others;
        }

        #silence #[doc(hidden)]
        #visibility use #exported as #name;
    }
}

fn with_markers<'a>(methods: impl IntoIterator<Item = &'a Ident>) -> TokenStream {
    let names = methods.into_iter().flat_map(|it| [it.clone(), marker_of(it)]);
    quote!([#(#names)*])
}

fn marker_of(method: &Ident) -> Ident {
    format_ident!("{}__is_on_device", method)
}

/// Tells the check that an inherent method has its twin.
pub fn marker(method: &ImplItemFn) -> TokenStream {
    let (conditions, silence) = (super::conditions(&method.attrs), names::silence());
    let (visibility, name) = (&method.vis, marker_of(&method.sig.ident));
    quote!(#conditions #silence #[doc(hidden)] #visibility const #name: bool = true;)
}

/// The checks for an `impl`, whose trait has the macro at this path.
///
/// They are outside the scope of its parameters. A generic type is refused for what it has with
/// `i32` for each, and each other primitive is tried for the calls that the first spawn meets.
pub fn check(item: &ItemImpl, list: &Path) -> TokenStream {
    let (private, conditions) = (names::private(), super::conditions(&item.attrs));
    let (generics, ty) = (&item.generics, &*item.self_ty);
    let (is_generic, mut checks) =
        (generics.params.len() > generics.lifetimes().count(), Vec::new());
    if !is_generic || is_users(ty, generics) && accepts_i32(generics) {
        let mut instance = ty.clone();
        EraseLifetimes.visit_type_mut(&mut instance);
        Instantiate { generics, types: true }.visit_type_mut(&mut instance);
        let kind = numbers::recognise(ty).map(|(_, kind)| kind.tag()).into_iter();
        checks.push(quote!(#list!(#(#kind;)* #private::find_hiders, {
            refuse [()] impl #private::Instance<()> for __alone::Impl { type Type = #instance; }
        });));
    }
    let referent = match ty {
        Type::Reference(it) => Some(&*it.elem),
        _ => generics.type_params().next().map(|_| ty),
    };
    let context = referent.and_then(|ty| each_primitive(ty, generics));
    checks.extend(context.map(|it| quote!(#list!(#private::find_hiders, #it);)));
    if let Some((ty, method)) = implied_method(item)
        && let Some(context) = each_primitive(ty, generics)
    {
        let names = with_markers([&method]);
        checks.push(quote!(#private::find_hiders!(#context #names);));
    }
    quote!(#(#conditions #checks)*)
}

/// The statements that look inside a generic `impl`, which `i32` may not stand for.
///
/// Other traits are in scope there, and a name that two have is an error. So it keeps to names that
/// no other trait is known to have.
pub fn check_inside(item: &ItemImpl, list: &Path, is_counterpart: bool) -> Option<TokenStream> {
    let (generics, last) = (&item.generics, item.trait_.as_ref()?.1.segments.last()?);
    if !is_users(&item.self_ty, generics) || accepts_i32(generics) || !last.arguments.is_none() {
        return None;
    }
    let (private, declared) =
        (names::private(), DECLARED.lock().unwrap_or_else(PoisonError::into_inner));
    let is_shared = |name: &String| {
        let mut owners = declared.iter().filter(|it| it.1.contains(name));
        owners.next().is_some_and(|it| last.ident != it.0 || owners.next().is_some())
    };
    let written = item.items.iter().filter_map(|member| match member {
        ImplItem::Fn(it) => Some(it.sig.ident.to_string()),
        _ => None,
    });
    let inherited = declared.iter().filter(|it| last.ident == it.0).flat_map(|it| it.1.clone());
    let methods: BTreeSet<String> = written.chain(inherited).filter(|it| !is_shared(it)).collect();
    let note = |method: Ident| match is_counterpart {
        true if !names::listed(PLAIN_METHODS, &method) => TokenStream::new(),
        true => quote!(#private::note_hider(Self::#method, ::core::stringify!(#method));),
        false => quote!(#list!(named #method #private::note_hider, Self);),
    };
    Some(methods.iter().filter_map(|it| syn::parse_str(it).ok()).map(note).collect())
}

/// The type and the method that a blanket `impl` of `core` adds to this one.
fn implied_method(item: &ItemImpl) -> Option<(&Type, Ident)> {
    let last = item.trait_.as_ref()?.1.segments.last()?;
    let method = match last.ident.to_string().as_str() {
        "Iterator" => return Some((&item.self_ty, format_ident!("into_iter"))),
        "From" => "into",
        "TryFrom" => "try_into",
        _ => return None,
    };
    let PathArguments::AngleBracketed(list) = &last.arguments else { return None };
    let GenericArgument::Type(source) = list.args.first()? else { return None };
    let source = if let Type::Reference(it) = source { &it.elem } else { source };
    Some((source, format_ident!("{method}")))
}

/// The twins of a type of `core` are in traits, which the check cannot see.
fn is_users(ty: &Type, generics: &Generics) -> bool {
    let Type::Path(syn::TypePath { qself: None, path }) = ty else { return false };
    !names::is_standard_type(path)
        && path.segments.last().is_some_and(|it| names::is_capitalised(&it.ident))
        && generics.type_params().all(|it| it.ident != path.segments[0].ident)
}

fn mentions_self(tokens: TokenStream) -> bool {
    tokens.into_iter().any(|token| match token {
        TokenTree::Ident(name) => name == "Self",
        TokenTree::Group(group) => mentions_self(group.stream()),
        _ => false,
    })
}

/// What has the check note the methods of a type, with each primitive for its parameters.
fn each_primitive(ty: &Type, generics: &Generics) -> Option<TokenStream> {
    let where_clause = &generics.where_clause;
    if !is_users(ty, generics) || mentions_self(quote!(#ty #generics #where_clause)) {
        return None;
    }
    let (private, mut ty, mut own) = (names::private(), ty.clone(), generics.clone());
    let mut constants = Instantiate { generics, types: false };
    EraseLifetimes.visit_type_mut(&mut ty);
    constants.visit_type_mut(&mut ty);
    own.params =
        own.params.into_iter().filter(|it| !matches!(it, GenericParam::Const(_))).collect();
    constants.visit_generics_mut(&mut own);
    let lifetimes: Vec<_> = generics.lifetimes().map(|it| &it.lifetime).collect();
    let types: Vec<_> = generics.type_params().map(|it| &it.ident).collect();
    let predicates = &mut own.make_where_clause().predicates;
    predicates.extend(lifetimes.iter().map(|it| -> WherePredicate { parse_quote!(#it: 'static) }));
    predicates.extend(types.iter().map(|it| -> WherePredicate { parse_quote!(#it: 'static) }));
    let tried = names::primitives().take(if types.is_empty() { 1 } else { usize::MAX });
    let tried = tried.map(|primitive| {
        let references = lifetimes.iter().map(|_| quote!(&'static ()));
        let pointers = types.iter().map(|_| quote!(*const ::core::primitive::#primitive));
        quote!((#(#references,)* #(#pointers,)*))
    });
    let (parameters, _, where_clause) = own.split_for_impl();
    Some(quote!({
        note [#(#tried),*]
        impl #parameters #private::Instance<(#(&#lifetimes (),)* #(*const #types,)*)>
            for __alone::Impl #where_clause
        {
            type Type = #ty;
        }
    }))
}

/// Whether `i32` plainly meets the bounds of each type parameter.
fn accepts_i32(generics: &Generics) -> bool {
    let is_parameter = |ty: &Type| matches!(ty, Type::Path(ty) if generics.type_params().any(|it| ty.path.is_ident(&it.ident)));
    let holds = |bound: &TypeParamBound| {
        let TypeParamBound::Trait(bound) = bound else { return true };
        let arguments = bound.path.segments.last().and_then(|last| match &last.arguments {
            PathArguments::AngleBracketed(list) => Some(&list.args),
            _ => None,
        });
        names::is_trait_of_integers(&bound.path)
            && arguments.into_iter().flatten().all(|argument| match argument {
                GenericArgument::Type(ty) | GenericArgument::AssocType(AssocType { ty, .. }) => {
                    is_parameter(ty)
                }
                _ => false,
            })
    };
    let mut predicates = generics.where_clause.iter().flat_map(|it| &it.predicates);
    generics.type_params().flat_map(|it| &it.bounds).all(holds)
        && predicates.all(|predicate| match predicate {
            WherePredicate::Type(it) => is_parameter(&it.bounded_ty) && it.bounds.iter().all(holds),
            _ => true,
        })
}

/// Gives a value to each constant parameter, and `i32` to each type parameter if `types`.
struct Instantiate<'a> {
    generics: &'a Generics,
    types: bool,
}

impl VisitMut for Instantiate<'_> {
    // A constant argument that is a bare name parses as a type too.
    fn visit_type_mut(&mut self, ty: &mut Type) {
        visit_mut::visit_type_mut(self, ty);
        if let Type::Path(it) = ty
            && let Some(argument) = self.argument(&it.path)
        {
            *ty = Type::Verbatim(argument);
        }
    }

    fn visit_expr_mut(&mut self, expression: &mut Expr) {
        visit_mut::visit_expr_mut(self, expression);
        if let Expr::Path(it) = expression
            && let Some(argument) = self.argument(&it.path)
        {
            *expression = Expr::Verbatim(argument);
        }
    }
}

impl Instantiate<'_> {
    fn argument(&self, path: &Path) -> Option<TokenStream> {
        if self.types && self.generics.type_params().any(|it| path.is_ident(&it.ident)) {
            return Some(quote!(::core::primitive::i32));
        }
        let ty = &self.generics.const_params().find(|it| path.is_ident(&it.ident))?.ty;
        Some(match ty.to_token_stream().to_string().as_str() {
            "bool" => quote!(true),
            "char" => quote!('a'),
            _ => quote!(1),
        })
    }
}
