//! `#[device]` on a type: device versions of the traits that it derives.

use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::punctuated::Punctuated;
use syn::spanned::Spanned;
use syn::visit::Visit;
use syn::{Attribute, DeriveInput, Path, Token, Type, parse_quote};

use super::device_type::{Variant, discriminant_type, variants};
use super::{Options, implementation};
use crate::bounds::Parameters;
use crate::errors::Errors;
use crate::names;

/// A user's type, which is `written` so, and its traits.
pub fn beside(written: TokenStream, item: &DeriveInput, errors: &mut Errors) -> TokenStream {
    let written = super::hashing::with_note_of_mark(item).unwrap_or(written);
    struct Search(bool);
    impl Visit<'_> for Search {
        fn visit_attribute(&mut self, attribute: &Attribute) {
            self.0 |= attribute.path().is_ident("cfg") || attribute.path().is_ident("cfg_attr");
        }
    }
    let mut conditional = Search(false);
    conditional.visit_data(&item.data);
    if conditional.0 {
        // Only a derive sees the fields and variants that `#[cfg]` leaves.
        let private = names::private();
        return quote!(#[derive(#private::Configured)] #written);
    }
    let traits = expand(item, true, errors);
    quote!(#written #traits)
}

/// The last word of each path in a type's `#[derive(..)]`s.
pub fn derived_traits(item: &DeriveInput) -> Vec<Ident> {
    let lists = item.attrs.iter().filter(|it| it.path().is_ident("derive"));
    let paths = lists
        .filter_map(|it| it.parse_args_with(Punctuated::<Path, Token![,]>::parse_terminated).ok());
    paths.flatten().filter_map(|path| Some(path.segments.last()?.ident.clone())).collect()
}

pub fn expand(item: &DeriveInput, is_users: bool, errors: &mut Errors) -> TokenStream {
    let derived = derived_traits(item);
    let variants = variants(item, &quote!(Self));
    let is_copy =
        derived.iter().any(|name| name == "Copy") && item.generics.type_params().next().is_none();
    let mut output = TokenStream::new();
    for name in &derived {
        let method = match name.to_string().as_str() {
            "Clone" if is_copy => quote!(
                fn clone(&self) -> Self {
                    *self
                }
            ),
            "Clone" => clone(&variants),
            "Default" => default(&variants),
            "PartialEq" => equality(&variants),
            "PartialOrd" => ordering(&variants, false),
            "Ord" => ordering(&variants, true),
            "Hash" => hash(item, &variants),
            _ => continue,
        };
        output.extend((is_users && name == "Clone").then(|| derives_clone(item, is_copy)));
        let (mut generics, ty) = (super::hashing::with_key_bounds(item), &item.ident);
        let mut name = quote!(#name);
        if name.to_string() == "Hash" {
            // The prelude has only the derive.
            name = quote!(::core::hash::#name);
            let parameters = Parameters::of(&[&item.generics]);
            for projection in parameters.projections(|search| search.visit_data(&item.data)) {
                generics.make_where_clause().predicates.push(parse_quote!(#projection: #name));
            }
        }
        generics.type_params_mut().for_each(|parameter| parameter.bounds.push(parse_quote!(#name)));
        let (parameters, arguments, where_clause) = generics.split_for_impl();
        let block =
            parse_quote!(impl #parameters #name for #ty #arguments #where_clause { #method });
        output.extend(implementation::expand(
            block,
            &Options { library: true, derived: is_users, ..Options::default() },
            errors,
        ));
    }
    output
}

/// Says how the type is cloned where only a `Copy` bound is known.
fn derives_clone(item: &DeriveInput, is_copy: bool) -> TokenStream {
    let (private, silence, ty) = (names::private(), names::silence(), &item.ident);
    let (parameters, arguments, where_clause) = item.generics.split_for_impl();
    let cloning = if is_copy { quote!(Copies) } else { quote!(Fields) };
    quote! {
        #silence #[automatically_derived]
        impl #parameters #private::DerivesClone for #ty #arguments #where_clause {
            const CLONING: #private::Cloning = #private::Cloning::#cloning;
        }
    }
}

/// Names for a variant's fields.
fn bindings(variant: &Variant, prefix: &str) -> Vec<Ident> {
    variant
        .fields
        .iter()
        .enumerate()
        .map(|(index, it)| format_ident!("__{prefix}{index}", span = it.ty.span()))
        .collect()
}

fn clone(variants: &[Variant]) -> TokenStream {
    let arms = variants.iter().map(|variant| {
        let names = bindings(variant, "field");
        let clones =
            names.iter().map(|it| quote_spanned!(it.span()=> ::core::clone::Clone::clone(#it)));
        let (pattern, value) =
            (variant.with(names.iter().map(|it| quote!(ref #it))), variant.with(clones));
        quote!(#pattern => #value)
    });
    quote!(fn clone(&self) -> Self { match *self { #(#arms,)* } })
}

fn default(variants: &[Variant]) -> TokenStream {
    let chosen = variants.iter().find(|variant| variant.is_default).or(variants.first());
    let value = chosen.map(|variant| {
        variant.with(
            variant
                .fields
                .iter()
                .map(|it| quote_spanned!(it.ty.span()=> ::core::default::Default::default())),
        )
    });
    quote!(fn default() -> Self { #value })
}

fn hash(item: &DeriveInput, variants: &[Variant]) -> TokenStream {
    let integer = discriminant_type(item);
    let discriminant = (variants.len() > 1).then(|| {
        quote!(::core::hash::Hash::hash(&__ht::builtin::discriminant::<Self, #integer>(self), __state);)
    });
    let arms = variants.iter().filter(|variant| !variant.fields.is_empty()).map(|variant| {
        let (names, types) = (bindings(variant, "field"), variant.fields.iter().map(|it| &it.ty));
        let pattern = variant.with(names.iter().map(|it| quote!(ref #it)));
        quote!(#pattern => { #(__ht::HashOf::<#types>::field(#names, __state);)* })
    });
    quote! {
        fn hash<__H: ::core::hash::Hasher>(&self, __state: &mut __H) {
            #discriminant
            match *self { #(#arms)* _ => {} }
        }
    }
}

/// For each variant with fields, the arm that matches two of it and combines their fields.
fn pairwise(
    variants: &[Variant],
    combine: impl Fn(&Variant, Vec<(Ident, Ident)>) -> TokenStream,
) -> TokenStream {
    let arm = |variant: &Variant| {
        let (left, right) = (bindings(variant, "left"), bindings(variant, "right"));
        let patterns = [&left, &right].map(|names| variant.with(names));
        let body = combine(variant, left.into_iter().zip(right).collect());
        quote!((#(#patterns),*) => #body,)
    };
    variants.iter().filter(|variant| !variant.fields.is_empty()).map(arm).collect()
}

fn by_discriminant(variants: &[Variant]) -> Option<[TokenStream; 2]> {
    let of = |value| quote!(__ht::builtin::discriminant::<Self, i128>(#value));
    (variants.len() > 1).then(|| [of(quote!(self)), of(quote!(other))])
}

/// rustc compares the fields that look like scalars before the others. It leaves out `usize` and `isize`.
fn is_compared_first(ty: &Type) -> bool {
    const SCALARS: &str = "i8 i16 i32 i64 i128 u8 u16 u32 u64 u128 f16 f32 f64 f128 char bool";
    match ty {
        Type::Reference(it) => is_compared_first(&it.elem),
        Type::Ptr(it) => is_compared_first(&it.elem),
        Type::Group(it) => is_compared_first(&it.elem),
        Type::Tuple(it) => it.elems.is_empty(),
        Type::Path(it) if it.qself.is_none() => {
            it.path.get_ident().is_some_and(|name| names::listed(SCALARS, name))
        }
        _ => false,
    }
}

fn equality(variants: &[Variant]) -> TokenStream {
    let arms = pairwise(variants, |variant, pairs| {
        let mut fields: Vec<_> = variant.fields.iter().zip(pairs).collect();
        fields.sort_by_key(|(field, _)| !is_compared_first(&field.ty));
        let tests = fields.iter().map(|(_, (a, b))| quote_spanned!(a.span()=> *#a == *#b));
        quote!(#(#tests)&&*)
    });
    let rest = by_discriminant(variants).map_or(quote!(true), |[a, b]| quote!(#a == #b));
    quote!(fn eq(&self, other: &Self) -> bool { match (self, other) { #arms _ => #rest } })
}

fn ordering(variants: &[Variant], total: bool) -> TokenStream {
    let ordering = quote!(::core::cmp::Ordering);
    let (name, path, output, equal) = match total {
        true => (quote!(cmp), quote!(::core::cmp::Ord), ordering.clone(), quote!(#ordering::Equal)),
        false => (
            quote!(partial_cmp),
            quote!(::core::cmp::PartialOrd),
            quote!(::core::option::Option<#ordering>),
            quote!(::core::option::Option::Some(#ordering::Equal)),
        ),
    };
    let arms = pairwise(variants, |_, pairs| {
        let mut comparisons =
            pairs.iter().rev().map(|(a, b)| quote_spanned!(a.span()=> #path::#name(#a, #b)));
        let last = comparisons.next().unwrap_or_default();
        comparisons.fold(
            last,
            |rest, first| quote!(match #first { #equal => #rest, __unequal => __unequal }),
        )
    });
    let rest =
        by_discriminant(variants).map_or(equal.clone(), |[a, b]| quote!(#path::#name(&#a, &#b)));
    quote!(fn #name(&self, other: &Self) -> #output { match (self, other) { #arms _ => #rest } })
}
