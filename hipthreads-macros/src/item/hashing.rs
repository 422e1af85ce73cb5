//! What `Hash`, `Borrow` and the maps need of a user's types and `impl`s.

use proc_macro2::TokenStream;
use quote::{ToTokens, format_ident, quote};
use syn::visit::{self, Visit};
use syn::{
    DeriveInput, GenericArgument, Generics, Path, PathArguments, Stmt, Type, WherePredicate,
    parse_quote,
};

use super::derived::derived_traits;
use crate::{bounds, compiler, names, origin};

/// The trait that holds the twins of an `impl`, given the counterpart of its own.
pub fn implemented(mut counterpart: Path, ty: &Type) -> Path {
    fn is_named(ty: &Type) -> bool {
        match ty {
            Type::Group(it) => is_named(&it.elem),
            Type::Paren(it) => is_named(&it.elem),
            _ => matches!(ty, Type::Path(_)),
        }
    }
    if let Some(last) = counterpart.segments.last_mut().filter(|it| it.ident == "DeviceHash")
        && is_named(ty)
        && !compiler::is_building_library()
    {
        last.ident = format_ident!("MarkedHash", span = last.ident.span());
    }
    counterpart
}

/// The import that brings a trait's calls into a shadow, if that needs one.
pub fn import(implemented: &Path) -> Option<Stmt> {
    match implemented.segments.last()?.ident.to_string().as_str() {
        "Hash" => Some(parse_quote!(
            use ::core::hash::Hash as _;
        )),
        "Borrow" => Some(parse_quote!(
            use ::core::borrow::Borrow as _;
        )),
        _ => None,
    }
}

/// Lets `value.borrow()` find a user's `impl Borrow`. Every type has that method, so no call could tell
/// that an inherent one hides it. The `impl` checks that there is none.
pub fn lending(implemented: &Path, ty: &Type, generics: &Generics) -> Option<TokenStream> {
    let last = implemented.segments.last().filter(|it| it.ident == "DeviceBorrow")?;
    let (private, silence, borrowed) = (names::private(), names::silence(), &last.arguments);
    let (parameters, _, where_clause) = generics.split_for_impl();
    let functions = quote!(<Self as ::core::borrow::Borrow #borrowed>::borrow, <Self>::borrow);
    let check = names::respan(quote!(#private::same_function(#functions)), last.ident.span());
    Some(quote! {
        #silence
        impl #parameters #private::Lends #borrowed for #ty #where_clause {
            fn has_no_inherent_borrow() {
                use ::core::borrow::Borrow as _;
                #check;
            }
        }
    })
}

fn derives(item: &DeriveInput, name: &str) -> bool {
    derived_traits(item).iter().any(|it| it == name)
}

/// A generic type under `#[device]`, with a note that tells `#[derive(DeviceType)]` of its `Hash`.
pub fn with_note_of_mark(item: &DeriveInput) -> Option<TokenStream> {
    let is_generic = item.generics.type_params().next().is_some();
    (is_generic && derives(item, "Hash") && derives(item, "DeviceType")).then(|| {
        let mut item = item.clone();
        item.attrs.push(parse_quote!(#[__hash_is_marked]));
        item.into_token_stream()
    })
}

/// Whether a type has a `Hash` with `#[device]`, as far as its attributes and its file show.
fn has_marked_hash(item: &DeriveInput) -> bool {
    let has = |name: &str| {
        item.attrs.iter().any(|it| it.path().segments.last().is_some_and(|it| it.ident == name))
    };
    has("__hash_is_marked")
        || has("device") && derives(item, "Hash")
        || origin::has_marked_hash(&item.ident)
}

/// What `#[derive(DeviceType)]` adds for a user's type: see `library/hash/users.rs` in `hipthreads-core`.
pub fn of_users_type(item: &DeriveInput, generics: &Generics) -> Option<TokenStream> {
    if compiler::is_building_library() {
        return None;
    }
    let (name, private, silence) = (&item.ident, names::private(), names::silence());
    // rustc chooses the twin before it knows a type's arguments, so a marked `Hash` that depends on
    // them must be the bound. An unmarked one would not meet that.
    let bound = match item.generics.type_params().next() {
        Some(_) if has_marked_hash(item) => quote!(#private::MarkedHash),
        _ => quote!(::core::hash::Hash),
    };
    let mut hashed = generics.clone();
    hashed.make_where_clause().predicates.push(parse_quote!(for<'__any> Self: #bound));
    let (parameters, arguments, _) = generics.split_for_impl();
    let hashed = hashed.where_clause.to_token_stream();
    Some(quote! {
        #silence #[automatically_derived] #[diagnostic::do_not_recommend]
        impl #parameters #private::DeviceHash for #name #arguments #hashed {
            #private::hash_of_users_type!();
        }
    })
}

/// A type's generics, with what the host needs to build each collection in its fields.
///
/// A bound on a whole field would be circular for a recursive type, so these are on the keys.
pub fn with_key_bounds(item: &DeriveInput) -> Generics {
    let mut search = Keys { generics: &item.generics, found: Vec::new() };
    if !compiler::is_building_library() && item.generics.type_params().next().is_some() {
        search.visit_data(&item.data);
    }
    let mut generics = item.generics.clone();
    for predicate in search.found {
        generics.make_where_clause().predicates.push(predicate);
    }
    generics
}

struct Keys<'a> {
    generics: &'a Generics,
    found: Vec<WherePredicate>,
}

impl Visit<'_> for Keys<'_> {
    fn visit_path(&mut self, path: &Path) {
        visit::visit_path(self, path);
        let (Some(first), Some(last)) = (path.segments.first(), path.segments.last()) else {
            return;
        };
        let PathArguments::AngleBracketed(list) = &last.arguments else { return };
        // Through this module a trait gets no counterpart.
        let private = names::private();
        let real = quote!(#private::key_traits);
        let (key, builder) =
            (Some(quote!(#real::Hash + #real::Eq)), Some(quote!(#real::BuildHasher)));
        let needs = match last.ident.to_string().as_str() {
            "HashMap" => [key, None, builder],
            "HashSet" => [key, builder, None],
            "BTreeMap" | "BTreeSet" | "BinaryHeap" => [Some(quote!(#real::Ord)), None, None],
            _ => return,
        };
        if first.ident != "std" && origin::is_own(&first.ident, "collections") {
            return;
        }
        let is_parameter = |ty: &Type| {
            let Type::Path(ty) = ty else { return false };
            self.generics.type_params().any(|it| it.ident == ty.path.segments[0].ident)
        };
        for (argument, bounds) in list.args.iter().zip(needs) {
            if let (GenericArgument::Type(ty), Some(bounds)) = (argument, bounds)
                && bounds::mentions(ty, is_parameter)
            {
                self.found.push(parse_quote!(#ty: #bounds));
            }
        }
    }
}
