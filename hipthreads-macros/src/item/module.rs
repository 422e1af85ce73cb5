//! `#[device]` on an inline module, which gives each item in it the attribute.

use proc_macro2::{Span, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::spanned::Spanned;
use syn::{Attribute, ImplItem, Item, ItemImpl, ItemMod, parse_quote};

use crate::errors::{Errors, Fault};
use crate::names;

/// The argument of `#[device]` on an `impl` that stays on the host unless its trait has the attribute.
pub const IF_TRAIT_HAS_IT: &str = "__if_its_trait_is";

pub fn expand(mut module: ItemMod, errors: &mut Errors) -> TokenStream {
    if module.content.is_none() {
        errors.report(module.mod_token, Fault::ModuleInFile);
    }
    mark_items(&mut module);
    module.into_token_stream()
}

fn mark_items(module: &mut ItemMod) {
    let Some((_, items)) = &mut module.content else { return };
    let mut for_the_host = Vec::new();
    for item in items.iter_mut() {
        let Some(attributes) = attributes_of(item) else { continue };
        if take_skip(attributes) || attributes.iter().any(is_for_tests) {
            continue;
        }
        let is_marked = attributes.iter().any(|it| is_named(it, "device device_thread"));
        let (at, mut arguments) = (Span::call_site().located_at(item.span()), TokenStream::new());
        let runtime = names::respan(names::runtime(), at);
        let attributes = match item {
            Item::Struct(syn::ItemStruct { attrs, .. })
            | Item::Enum(syn::ItemEnum { attrs, .. }) => {
                if !attrs.iter().any(derives_device_type) {
                    let derive = names::respan(quote!(#runtime::DeviceType), at);
                    attrs.push(parse_quote!(#[derive(#derive)]));
                }
                attrs
            }
            Item::Fn(it) => &mut it.attrs,
            Item::Trait(it) => &mut it.attrs,
            Item::Impl(it) => {
                match &it.trait_ {
                    Some((_, path, _)) if is_host_only(path) => continue,
                    Some(_) => arguments = IF_TRAIT_HAS_IT.parse().unwrap_or_default(),
                    None => for_the_host.extend(skipped_members(it).map(Item::Impl)),
                }
                &mut it.attrs
            }
            Item::Mod(inner) if !is_marked => {
                mark_items(inner);
                continue;
            }
            _ => continue,
        };
        if !is_marked {
            let attribute = names::respan(quote!(#runtime::device(#arguments)), at);
            attributes.insert(0, parse_quote!(#[#attribute]));
        }
    }
    items.extend(for_the_host);
}

fn attributes_of(item: &mut Item) -> Option<&mut Vec<Attribute>> {
    Some(match item {
        Item::Const(it) => &mut it.attrs,
        Item::Enum(it) => &mut it.attrs,
        Item::Fn(it) => &mut it.attrs,
        Item::Impl(it) => &mut it.attrs,
        Item::Macro(it) => &mut it.attrs,
        Item::Mod(it) => &mut it.attrs,
        Item::Static(it) => &mut it.attrs,
        Item::Struct(it) => &mut it.attrs,
        Item::Trait(it) => &mut it.attrs,
        Item::Type(it) => &mut it.attrs,
        Item::Union(it) => &mut it.attrs,
        Item::Use(it) => &mut it.attrs,
        _ => return None,
    })
}

fn is_named(attribute: &Attribute, list: &str) -> bool {
    attribute.path().segments.last().is_some_and(|it| names::listed(list, &it.ident))
}

fn arguments_of(attribute: &Attribute) -> TokenStream {
    attribute.meta.require_list().map(|list| list.tokens.clone()).unwrap_or_default()
}

/// Removes a `#[device(skip)]`, and says whether there was one.
fn take_skip(attributes: &mut Vec<Attribute>) -> bool {
    let before = attributes.len();
    attributes.retain(|it| !(is_named(it, "device") && arguments_of(it).to_string() == "skip"));
    attributes.len() < before
}

/// Whether an item with this attribute exists only in tests.
fn is_for_tests(attribute: &Attribute) -> bool {
    fn needs_test(condition: TokenStream) -> bool {
        let tokens = Vec::from_iter(condition);
        tokens.split(|it| matches!(it, TokenTree::Punct(it) if it.as_char() == ',')).any(|part| {
            match part {
                [TokenTree::Ident(name)] => name == "test",
                [TokenTree::Ident(name), TokenTree::Group(inner)] if name == "all" => {
                    needs_test(inner.stream())
                }
                _ => false,
            }
        })
    }
    is_named(attribute, "test") || is_named(attribute, "cfg") && needs_test(arguments_of(attribute))
}

fn derives_device_type(attribute: &Attribute) -> bool {
    fn mentions_it(tokens: TokenStream) -> bool {
        tokens.into_iter().any(|token| match token {
            TokenTree::Ident(name) => name == "DeviceType",
            TokenTree::Group(group) => mentions_it(group.stream()),
            _ => false,
        })
    }
    is_named(attribute, "derive cfg_attr") && mentions_it(arguments_of(attribute))
}

/// Whether its path alone shows that a trait has no device side.
fn is_host_only(path: &syn::Path) -> bool {
    let is_standard = path.segments.len() > 1
        && path.segments.first().is_some_and(|it| names::listed("std core fmt io", &it.ident));
    names::is_host_trait(path) || is_standard && names::device_trait(path).is_none()
}

/// Moves the methods that are left to the host to an `impl` of their own.
fn skipped_members(block: &mut ItemImpl) -> Option<ItemImpl> {
    let is_skipped = |member: &mut ImplItem| match member {
        ImplItem::Fn(it) => take_skip(&mut it.attrs),
        _ => false,
    };
    let items: Vec<ImplItem> = block.items.extract_if(.., is_skipped).collect();
    (!items.is_empty()).then(|| {
        let mut rest = ItemImpl { items, ..block.clone() };
        rest.attrs.retain(|it| !is_named(it, "device doc"));
        rest
    })
}
