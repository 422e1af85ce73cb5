//! What joins device code to a module: an *entry* for each function in the module's copy, and a twin in the host's.

use proc_macro2::{Ident, Spacing, Span, TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote};
use syn::{Attribute, Generics, ImplItem, Item, ItemMod, Signature, Visibility, parse_quote};

use super::signature::{Passing, Types, is_public, own_type};
use super::source::{is_mark, replaced};
use crate::errors::Errors;
use crate::item::{conditions, declare_carrier, named, tracks_caller};
use crate::twin::Function;
use crate::{compiler, names};

pub const DIFFERS: &str = "this type would differ on the device; its `impl Drop` must be inside the `#[device(rustc)]` module";

pub struct Interface<'a> {
    pub types: Types<'a>,
    /// How many modules have begun.
    pub modules: usize,
    pub errors: &'a mut Errors,
    /// How many there are so far.
    pub entries: u64,
}

/// The items that one module gains.
#[derive(Default)]
struct Additions {
    for_device: TokenStream,
    for_host: TokenStream,
}

pub fn description_name() -> Ident {
    Ident::new("__COMPILED_FOR_THE_DEVICE", Span::call_site())
}

impl Interface<'_> {
    /// `host` and `device` start as the same module, which is `depth` levels below the marked one.
    pub fn add(&mut self, host: &mut ItemMod, device: &mut ItemMod, depth: usize) {
        let scope = self.modules;
        self.modules += 1;
        let (Some((_, items)), Some((_, copies))) = (&mut host.content, &mut device.content) else {
            return;
        };
        let (name, ups, mut added) =
            (description_name(), vec![quote!(super::); depth], Additions::default());
        let module = quote!(self::#(#ups)*#name);
        let mut hidden_crates = Vec::new();
        for (item, copy) in items.iter_mut().zip(copies.iter_mut()) {
            self.types.scope = scope;
            match (item, copy) {
                (Item::Mod(host), Item::Mod(device)) => self.add(host, device, depth + 1),
                // A twin's carrier is a type of the function's name.
                (Item::Fn(it), _) if !self.types.scopes.has(scope, &it.sig.ident) => {
                    let name = &it.sig.ident;
                    let Some((entry, number)) =
                        self.entry(&it.sig, (&it.attrs, &it.vis), quote!(self::#name), None)
                    else {
                        continue;
                    };
                    let function = Function {
                        signature: &it.sig,
                        outer: &Generics::default(),
                        library: false,
                    };
                    let body = function.describe_compiled(&module, number, self.errors);
                    added.for_device.extend(entry);
                    added.for_host.extend(declare_carrier(
                        &function,
                        (&it.attrs, &it.vis),
                        &[],
                        body,
                    ));
                    hidden_crates.extend(compiler::is_crate(name).then(|| name.clone()));
                }
                (Item::Impl(block), _) if block.trait_.is_none() => {
                    self.methods(block, &module, &mut added)
                }
                (item, _) => {
                    if let Some(declared) = own_type(item) {
                        self.own_type(declared, matches!(item, Item::Enum(_)), &module, &mut added);
                    }
                }
            }
        }
        if !hidden_crates.is_empty() {
            items.iter_mut().for_each(|item| {
                *item = Item::Verbatim(from_root(item.to_token_stream(), &hidden_crates))
            });
        }
        items.push(Item::Verbatim(added.for_host));
        copies.push(Item::Verbatim(added.for_device));
    }

    /// The function that takes the addresses of a call's arguments and of its result, and its number.
    fn entry(
        &mut self,
        signature: &Signature,
        (attributes, visibility): (&[Attribute], &Visibility),
        path: TokenStream,
        this: Option<bool>,
    ) -> Option<(TokenStream, u64)> {
        // Its caller would be the entry.
        let passings = self
            .types
            .passings(signature, this)
            .filter(|_| is_public(visibility) && tracks_caller(attributes).is_empty())?;
        let arguments = passings.into_iter().map(|passing| match passing {
            Passing::Moved => quote!(__arguments.take()),
            Passing::Lent { is_slice: false, is_mutable } => {
                quote!(__arguments.borrow(#is_mutable).one())
            }
            Passing::Lent { is_slice: true, is_mutable } => {
                quote!(__arguments.borrow_slice(#is_mutable).all())
            }
        });
        let call = quote!(#path(#(#arguments),*));
        let function = Function { signature, outer: &Generics::default(), library: false };
        let call = if function.diverges() {
            call
        } else {
            quote!(::hipthreads_system::Crosses::write(#call, __result))
        };
        Some(self.exported(attributes, call))
    }

    fn exported(&mut self, attributes: &[Attribute], call: TokenStream) -> (TokenStream, u64) {
        self.entries += 1;
        let (symbol, conditions) = (format!("entry:{}", self.entries), conditions(attributes));
        let entry = quote! {
            #conditions
            const _: () = {
                #[unsafe(export_name = #symbol)]
                unsafe extern "C-unwind" fn __entry(__start: *mut u8, __result: *mut u8) {
                    let mut __arguments = ::hipthreads_system::Arguments::at(__start);
                    unsafe { #call };
                }
            };
        };
        (entry, self.entries)
    }

    fn twin(
        &mut self,
        signature: &Signature,
        outer: &Generics,
        module: &TokenStream,
        number: u64,
    ) -> TokenStream {
        let function = Function { signature, outer, library: false };
        let (signature, body) = (
            function.twin_signature(names::twin_of(&signature.ident), &[]),
            function.describe_compiled(module, number, self.errors),
        );
        quote!(#signature #body)
    }

    fn methods(&mut self, block: &syn::ItemImpl, module: &TokenStream, added: &mut Additions) {
        let (Some(this), syn::Type::Path(ty)) = (self.types.own(&block.self_ty), &*block.self_ty)
        else {
            return;
        };
        let (mut path, mut entries, mut twins) = (ty.path.clone(), Vec::new(), Vec::new());
        path.segments.iter_mut().for_each(|it| it.arguments = syn::PathArguments::None);
        for member in &block.items {
            let ImplItem::Fn(it) = member else { continue };
            let (name, visibility, conditions) = (&it.sig.ident, &it.vis, conditions(&it.attrs));
            let Some((entry, number)) =
                self.entry(&it.sig, (&it.attrs, visibility), quote!(#path::#name), Some(this))
            else {
                continue;
            };
            let twin = self.twin(&it.sig, &block.generics, module, number);
            entries.push(entry);
            twins.push(quote!(#conditions #[doc(hidden)] #[inline] #visibility #twin));
        }
        let (conditions, silence, (parameters, _, where_clause)) =
            (conditions(&block.attrs), names::silence(), block.generics.split_for_impl());
        added.for_device.extend(quote!(#conditions const _: () = { #(#entries)* };));
        added
            .for_host
            .extend(quote!(#conditions #silence impl #parameters #ty #where_clause { #(#twins)* }));
    }

    fn own_type(
        &mut self,
        (name, generics, attributes): (&Ident, &Generics, &[Attribute]),
        is_enum: bool,
        module: &TokenStream,
        added: &mut Additions,
    ) {
        let (private, silence, conditions) =
            (names::private(), names::silence(), conditions(attributes));
        let (parameters, arguments, where_clause) = generics.split_for_impl();
        let (entry, number) = self.exported(
            attributes,
            quote!(::std::ptr::drop_in_place::<#name>(__arguments.take::<&mut #name>())),
        );
        added.for_device.extend(quote!(#entry #conditions unsafe impl #parameters ::hipthreads_system::Crosses for #name #arguments #where_clause {}));

        let symbol = format!("shape:{number}");
        added.for_device.extend(quote! {
            #conditions
            const _: () = {
                use ::hipthreads_system::Lacking as _;
                #[unsafe(export_name = #symbol)]
                static SHAPE: u64 = ::hipthreads_system::shape::<#name>(::hipthreads_system::Probe::<#name>::HAS_DESTRUCTOR);
            };
        });
        let differs = quote::quote_spanned!(name.span()=> ::core::panic!(#DIFFERS));

        let destructor: Signature = parse_quote!(fn __drop(&mut self));
        let (twin, twin_name) =
            (self.twin(&destructor, generics, module, number), names::twin_of(&destructor.ident));
        let (text, borrows, named) =
            (names::plain(name), !generics.params.is_empty(), named(name, generics));
        let if_enum = is_enum.then(|| quote!(impl #parameters #private::opaque::Enum for #name #arguments #where_clause {}));
        let bytemuck = format_ident!("bytemuck");
        let if_plain = (compiler::is_crate(&bytemuck) && !borrows).then(|| {
            quote! {
                impl<T: ::#bytemuck::Pod> __Probe<T> { const IS_PLAIN: bool = true; }
                unsafe impl #private::Capture for #name where for<'__any> Self: ::#bytemuck::Pod + ::core::marker::Send {}
            }
        });
        added.for_host.extend(quote! {
            #conditions #silence
            const _: () = {
                struct __Probe<T>(::core::marker::PhantomData<T>);
                trait __Otherwise { const IS_PLAIN: bool = false; }
                impl<T> __Otherwise for __Probe<T> {}
                #if_plain
                use #private::Lacking as _;
                if !#private::opaque::agrees::<#name>(#module.shapes, #number, #private::Probe::<#name>::HAS_DESTRUCTOR) {
                    #differs
                }
                #named
                #if_enum
                impl #parameters #private::opaque::Compiled for #name #arguments #where_clause {
                    type Itself = Self;
                }
                impl #parameters #name #arguments #where_clause { #[inline] #twin }

                unsafe impl #parameters #private::DeviceType for #name #arguments #where_clause {
                    const __LAYOUT: #private::Layout = #private::opaque::layout::<Self>();
                    const __PLAIN: bool = __Probe::<Self>::IS_PLAIN;
                    const __HOLDS_REFERENCE: bool = #borrows;
                    const __IS_USERS: bool = true;

                    #[inline]
                    fn __describe(describer: &mut #private::Describer) -> #private::TypeRef {
                        let is_copy = #private::Probe::<Self>::IS_COPY;
                        let behaviour = #private::Behaviour {
                            drop: ::core::mem::needs_drop::<Self>().then(|| #private::callee_of(|| Self::#twin_name(#private::any()))),
                            moves: !is_copy,
                            interior_mutability: !is_copy,
                            crosses: ::core::option::Option::Some(Self::__PLAIN),
                            ..::core::default::Default::default()
                        };
                        #private::opaque::describe::<Self>(describer, #private::type_id::<Self>(), #text, behaviour)
                    }

                    fn __encode(&self, encoder: &mut #private::Encoder<'_>, at: usize) {
                        unsafe { #private::opaque::encode(self, encoder, at, Self::__PLAIN) }
                    }

                    unsafe fn __decode(decoder: &mut #private::Decoder<'_>, at: usize) -> Self {
                        unsafe { #private::opaque::decode(decoder, at, Self::__PLAIN) }
                    }

                    #private::sized_referent!();
                }
            };
        });
    }
}

/// Makes each path that starts with one of some crates go from the root, past the carrier of that name.
fn from_root(tokens: TokenStream, crates: &[Ident]) -> TokenStream {
    let rooted = |tokens: &[TokenTree], at: usize| {
        let is_separator = |at: usize| matches!(tokens.get(at), Some(TokenTree::Punct(it)) if it.as_char() == ':' && it.spacing() == Spacing::Joint);
        let TokenTree::Ident(name) = &tokens[at] else { return None };
        let starts_path = is_separator(at + 1)
            && !is_mark(tokens.get(at + 3), '<')
            && !is_separator(at.wrapping_sub(2));
        (starts_path && crates.contains(name)).then(|| quote::quote_spanned!(name.span()=> ::#name))
    };
    replaced(&tokens, &rooted).unwrap_or(tokens)
}
