//! `#[derive(DeviceType)]`: a type's shape on the device, and its conversion to and from that.

use proc_macro2::{Ident, TokenStream};
use quote::{ToTokens, format_ident, quote};
use syn::spanned::Spanned;
use syn::visit::Visit;
use syn::{Data, DeriveInput, Fields, Generics, Member, Type, Visibility, parse_quote};

use super::Options;
use crate::bounds::{self, Kind, Parameters};
use crate::errors::{Errors, Fault};
use crate::names;

/// A variant of an enum, or a whole struct.
pub struct Variant<'a> {
    name: String,
    path: TokenStream,
    pub fields: &'a Fields,
    pub is_default: bool,
    discriminant: Option<&'a syn::Expr>,
}

impl Variant<'_> {
    /// The expression or pattern with these fields.
    pub fn with(&self, values: impl IntoIterator<Item = impl ToTokens>) -> TokenStream {
        let (path, members, values) = (&self.path, self.fields.members(), values.into_iter());
        quote!(#path { #(#members: #values),* })
    }
}

pub fn variants<'a>(item: &'a DeriveInput, ty: &TokenStream) -> Vec<Variant<'a>> {
    match &item.data {
        Data::Struct(data) => {
            vec![Variant {
                name: String::new(),
                path: ty.clone(),
                fields: &data.fields,
                is_default: true,
                discriminant: None,
            }]
        }
        Data::Enum(data) => {
            let variant = |variant: &'a syn::Variant| {
                let name = &variant.ident;
                Variant {
                    name: names::plain(name),
                    path: quote!(#ty::#name),
                    fields: &variant.fields,
                    is_default: variant.attrs.iter().any(|it| it.path().is_ident("default")),
                    discriminant: variant.discriminant.as_ref().map(|(_, value)| value),
                }
            };
            data.variants.iter().map(variant).collect()
        }
        Data::Union(_) => Vec::new(),
    }
}

/// A type of the library: its own, one of `core` with public fields, or a mirror of one without.
pub fn library(mut item: DeriveInput, options: &Options, errors: &mut Errors) -> TokenStream {
    let (derived, mirror) =
        (derive(&item, options, errors), options.mirrors.as_ref().map(|it| mirror(&item, it)));
    let traits = super::derived::expand(&item, false, errors);
    item.generics
        .type_params_mut()
        .for_each(|it| it.attrs.retain(|it| !it.path().is_ident("callable")));
    let definition = (!options.foreign).then(|| quote!(#[allow(dead_code, missing_docs)] #item));
    quote!(#definition #derived #mirror #traits)
}

fn device_generics(item: &DeriveInput) -> Generics {
    let projections =
        Parameters::of(&[&item.generics]).projections(|search| search.visit_derive_input(item));
    bounds::on_device(&super::hashing::with_key_bounds(item), &projections)
}

fn mirror(item: &DeriveInput, real: &syn::Path) -> TokenStream {
    let (generics, name, private) = (device_generics(item), &item.ident, names::private());
    let (parameters, arguments, where_clause) = generics.split_for_impl();
    quote!(#private::mirror!([#parameters] #real => #name #arguments [#where_clause]);)
}

pub fn derive(item: &DeriveInput, options: &Options, errors: &mut Errors) -> TokenStream {
    if let Data::Union(data) = &item.data {
        errors.report(data.union_token, Fault::Union);
        return TokenStream::new();
    }
    let shape = Shape {
        item,
        variants: variants(item, &quote!(Self)),
        kinds: Parameters::of(&[&item.generics]),
        private: names::private(),
    };
    let (name, private, silence, generics) =
        (&item.ident, &shape.private, names::silence(), device_generics(item));
    let (parameters, arguments, where_clause) = generics.split_for_impl();
    let (layout, describe, conversion) =
        (shape.layout(), shape.describe(options), shape.conversion(options));
    let (mut capture, named) = (generics.clone(), named(name, &item.generics));
    let hashing = super::hashing::of_users_type(item, &generics);
    // A bound that names no parameter must hold, unless it is higher-ranked.
    let fields = shape.variants.iter().flat_map(|it| it.fields).map(|field| &field.ty);
    let predicates = fields
        .map(|ty| -> syn::WherePredicate { parse_quote!(for<'__any> #ty: #private::Capture) });
    capture
        .make_where_clause()
        .predicates
        .extend(predicates.chain([parse_quote!(for<'__any> Self: ::core::marker::Send)]));
    let capture = &capture.where_clause;
    let capture = (!options.no_capture).then(|| {
        quote! {
            #silence #[automatically_derived]
            unsafe impl #parameters #private::Capture for #name #arguments #capture {}
        }
    });
    quote! {
        #silence #[automatically_derived]
        unsafe impl #parameters #private::DeviceType for #name #arguments #where_clause {
            #layout #describe #conversion
        }

        #capture
        #named
        #hashing
    }
}

pub fn named(name: &Ident, generics: &Generics) -> TokenStream {
    let (private, silence, mut generics) = (names::private(), names::silence(), generics.clone());
    generics.type_params_mut().for_each(|it| it.attrs.clear());
    let (parameters, arguments, where_clause) = generics.split_for_impl();
    let may_hide = (!crate::compiler::is_building_library()).then(|| {
        quote! {
            #silence #[automatically_derived]
            impl #parameters #private::MayHide for #name #arguments #where_clause {}
            #private::converts_by_trait!([#silence] [#parameters] #name #arguments [#where_clause]);
        }
    });
    quote! {
        #may_hide
        #silence #[automatically_derived]
        impl #parameters #private::Named for #name #arguments #where_clause {
            type Itself = Self;
        }
    }
}

struct Shape<'a> {
    item: &'a DeriveInput,
    variants: Vec<Variant<'a>>,
    kinds: Parameters,
    private: TokenStream,
}

impl Shape<'_> {
    fn is_enum(&self) -> bool {
        matches!(self.item.data, Data::Enum(_))
    }

    fn has_repr(&self, word: &str) -> bool {
        let mut reprs = self.item.attrs.iter().filter(|it| it.path().is_ident("repr"));
        reprs.any(|it| it.to_token_stream().to_string().contains(word))
    }

    /// The struct's alignment, if it asks for one.
    fn alignment(&self) -> Option<TokenStream> {
        self.has_repr("align").then(|| quote!(::core::mem::align_of::<Self>()))
    }

    /// An item of a field's `DeviceType`. Every use is spanned alike, so rustc reports it once.
    fn of_field(&self, ty: &Type, item: &str) -> TokenStream {
        let (private, item) =
            (names::respan(self.private.clone(), ty.span()), format_ident!("__{item}"));
        match self.kinds.kind_of_type(ty) {
            Kind::Data => quote!(<#ty as #private::DeviceType>::#item),
            _ => quote!(#private::Opaque::<#ty>::#item),
        }
    }

    fn field_layouts(&self, variant: &Variant) -> TokenStream {
        let layouts = variant.fields.iter().map(|field| self.of_field(&field.ty, "LAYOUT"));
        quote!(&[#(#layouts),*])
    }

    fn variant_layouts(&self) -> TokenStream {
        let (private, fields) =
            (&self.private, self.variants.iter().map(|it| self.field_layouts(it)));
        quote!(&[#(#private::Layout::record(#fields)),*])
    }

    fn layout(&self) -> TokenStream {
        let (private, all) = (&self.private, self.variants.iter().flat_map(|it| it.fields));
        let references = all.map(|field| self.of_field(&field.ty, "HOLDS_REFERENCE"));
        let references = quote!(const __HOLDS_REFERENCE: bool = false #(|| #references)*;);
        let (Some(variant), false) = (self.variants.first(), self.is_enum()) else {
            let variants = self.variant_layouts();
            return quote! {
                const __LAYOUT: #private::Layout = #private::Layout::tagged(#variants);
                const __PLAIN: bool = false;
                #references
            };
        };
        let fields = self.field_layouts(variant);
        let plain = variant.fields.iter().map(|field| self.of_field(&field.ty, "PLAIN"));
        let addresses = variant.fields.iter().map(|field| self.of_field(&field.ty, "HAS_ADDRESS"));
        let (members, alignment) = (variant.fields.members(), self.alignment().into_iter());
        quote! {
            const __LAYOUT: #private::Layout = #private::Layout::record(#fields) #(.aligned(#alignment))*;
            const __PLAIN: bool = true #(&& #plain)*
                && #private::has_layout::<Self>(#fields, &[#(::core::mem::offset_of!(Self, #members)),*]);
            const __HAS_ADDRESS: bool = false #(|| #addresses)*;
            #references
        }
    }

    fn describe(&self, options: &Options) -> TokenStream {
        let (private, name) = (&self.private, names::plain(&self.item.ident));
        let fields = |variant: &Variant| {
            let text = |member| match member {
                Member::Named(name) => names::plain(&name),
                Member::Unnamed(index) => index.index.to_string(),
            };
            let names = variant.fields.members().map(text);
            let types = variant.fields.iter().map(|field| self.of_field(&field.ty, "describe"));
            quote!(&[#((#names, #types)),*])
        };
        let (method, shape, extra) = match (self.variants.first(), self.is_enum()) {
            (Some(record), false) => {
                let modules = record.fields.iter().map(|field| private_to(&field.vis, private));
                let alignment = self.alignment().into_iter();
                let extra = quote!(#(align: #alignment,)* private_to: [#(#modules),*].to_vec());
                (quote!(record), fields(record), extra)
            }
            _ => {
                let (names, fields) =
                    (self.variants.iter().map(|it| &it.name), self.variants.iter().map(fields));
                let discriminants = self.discriminants();
                let non_exhaustive =
                    self.item.attrs.iter().any(|it| it.path().is_ident("non_exhaustive"));
                (
                    quote!(enumeration),
                    quote!(&[#((#names, #fields)),*]),
                    quote!(discriminants: #discriminants, non_exhaustive: #non_exhaustive),
                )
            }
        };
        let Options { interior_mutability, is_lock, forgets_fields, .. } = options;
        // Whether a generic type is `Copy` may depend on its arguments.
        let moves = self
            .item
            .generics
            .type_params()
            .next()
            .is_none()
            .then(|| quote!(!#private::Probe::<Self>::IS_COPY));
        let moves = moves.unwrap_or(quote!(false));
        let destructor =
            names::respan(quote!(#private::Probe::<Self>::destructor()), self.item.ident.span());
        // A derived `clone` is not described, which would cost the user's build.
        let probe = quote!(#private::Probe::<Self>);
        let clone = (!options.library).then(|| {
            quote! {
                clone: if const { #probe::DERIVED_CLONE.is_some() } {
                    #probe::DERIVED_CLONE.unwrap_or_default()
                } else {
                    #probe::written_clone()
                },
            }
        });
        quote! {
            fn __describe(describer: &mut #private::Describer) -> #private::TypeRef {
                use #private::Lacking as _;
                let behaviour = #private::Behaviour {
                    drop: #destructor,
                    deref: #private::Probe::<Self>::deref_callee(),
                    deref_mut: #private::Probe::<Self>::deref_mut_callee(),
                    #clone
                    moves: #moves,
                    interior_mutability: #interior_mutability,
                    is_lock: #is_lock,
                    forgets_fields: #forgets_fields,
                    #extra,
                    ..::core::default::Default::default()
                };
                describer.#method(#private::type_id::<Self>(), #name, behaviour, #shape)
            }
        }
    }

    fn discriminants(&self) -> TokenStream {
        let integer = discriminant_type(self.item);
        let written = self.variants.iter().map(|variant| match variant.discriminant {
            Some(value) => quote!(::core::option::Option::Some(const { let value: #integer = #value; value as i128 })),
            None => quote!(::core::option::Option::None),
        });
        let private = &self.private;
        quote!(#private::discriminants(&[#(#written),*]))
    }

    fn conversion(&self, options: &Options) -> TokenStream {
        let (private, count) = (&self.private, self.variants.len());
        let is_packed = self.has_repr("packed");
        let (mut encode, mut decode) = (Vec::new(), Vec::new());
        for (index, variant) in self.variants.iter().enumerate() {
            let names: Vec<_> =
                (0..variant.fields.len()).map(|index| format_ident!("__field{index}")).collect();
            let layouts = self.field_layouts(variant);
            let offsets: Vec<_> = (0..names.len())
                .map(|index| quote!(start + #private::Layout::offset(fields, #index)))
                .collect();
            let each =
                |item| variant.fields.iter().map(move |field| self.of_field(&field.ty, item));
            let (encoders, decoders) = (each("encode"), each("decode").zip(&offsets));
            // A packed field cannot be borrowed, so it is copied.
            let (binding, borrow) =
                if is_packed { (None, Some(quote!(&))) } else { (Some(quote!(ref)), None) };
            let pattern = variant.with(names.iter().map(|name| quote!(#binding #name)));
            let values = decoders.map(|(decode, offset)| quote!(#decode(decoder, #offset)));
            let value = build_without_drops(variant, &names, values.collect());
            let tag = self.is_enum().then(|| quote!(encoder.tag(at, #index, #count);));
            let fields = quote!(let fields: &[#private::Layout] = const { #layouts };);
            encode.push(quote!(#pattern => { #fields #tag #(#encoders(#borrow #names, encoder, #offsets);)* }));
            decode.push(quote!(#index => { #fields #value }));
        }
        let variants = self.variant_layouts();
        let (start, tag) = match self.is_enum() {
            true => (
                quote!(at + const { #private::Layout::payload_offset(#variants) }),
                quote!(decoder.tag(at, #count)),
            ),
            false => (quote!(at), quote!(0usize)),
        };
        let is_users = !options.library;
        let enter = match is_users {
            true => Some(quote!(enter_users_type)),
            false => options.interior_mutability.then(|| quote!(enter_cell)),
        };
        let mut decode =
            quote!(unsafe { match #tag { #(#decode)* tag => #private::Decoder::bad_tag(tag) } });
        if let Some(enter) = enter {
            decode = quote! {
                let __outer = decoder.#enter();
                let __value = #decode;
                decoder.leave(__outer);
                __value
            };
        }
        let is_struct = !self.is_enum();
        // The declaration that is repeated has every variant, but rustc cannot know that.
        encode.extend(options.foreign.then(|| quote!(_ => ::core::unreachable!())));
        quote! {
            const __IS_USERS: bool = #is_users;
            const __IS_STRUCT: bool = #is_struct;

            fn __encode(&self, encoder: &mut #private::Encoder<'_>, at: usize) {
                let start = #start;
                match *self { #(#encode)* }
            }

            unsafe fn __decode(decoder: &mut #private::Decoder<'_>, at: usize) -> Self {
                use #private::Lacking as _;
                decoder.note_destructor(#private::Probe::<Self>::HAS_DESTRUCTOR);
                let start = #start;
                #decode
            }

            #private::sized_referent!();
        }
    }
}

/// The integer type of an enum's discriminants.
pub fn discriminant_type(item: &DeriveInput) -> TokenStream {
    let mut integer = quote!(isize);
    for attribute in item.attrs.iter().filter(|it| it.path().is_ident("repr")) {
        let is_integer = |token: &proc_macro2::TokenTree| matches!(token, proc_macro2::TokenTree::Ident(name) if names::is_type(name) && !names::is_capitalised(name));
        let list =
            attribute.meta.require_list().map(|list| list.tokens.clone()).unwrap_or_default();
        integer = list.into_iter().find(is_integer).map_or(integer, ToTokens::into_token_stream);
    }
    integer
}

/// Builds a variant so that, if one of `values` panics, the earlier ones are not dropped.
fn build_without_drops(
    variant: &Variant,
    names: &[Ident],
    mut values: Vec<TokenStream>,
) -> TokenStream {
    let Some(last) = values.pop() else { return variant.with(values) };
    if values.is_empty() {
        return variant.with([last]);
    }
    let (names, wrapper) = (&names[..values.len()], quote!(::core::mem::ManuallyDrop));
    let fields = names.iter().map(|name| quote!(#wrapper::into_inner(#name)));
    let value = variant.with(fields.chain([quote!(__last)]));
    quote!(#(let #names = #wrapper::new(#values);)* let __last = #last; #value)
}

/// The module that a field is private to, or "" if it is public.
fn private_to(visibility: &Visibility, private: &TokenStream) -> TokenStream {
    let path: Vec<_> = match visibility {
        Visibility::Public(_) => return quote!(""),
        Visibility::Inherited => Vec::new(),
        Visibility::Restricted(it) => it.path.segments.iter().map(|it| &it.ident).collect(),
    };
    // The path names this module or one around it, so only its depth matters.
    let is_root = |name: &Ident| name == "crate" || name == "$crate";
    if path.first().is_some_and(|first| is_root(first)) {
        let levels = path.len() - 1;
        return quote!(#private::descendant(::core::module_path!(), #levels));
    }
    let up = path.iter().filter(|name| **name == "super").count();
    let down = path.iter().filter(|name| **name != "super" && **name != "self").count();
    let levels = up.saturating_sub(down);
    quote!(#private::ancestor(::core::module_path!(), #levels))
}
