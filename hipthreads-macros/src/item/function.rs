//! Free functions. The twin is carried by a struct of the same name, so one `use` imports both.

use hipthreads_abi::description::Word;
use proc_macro2::{TokenStream, TokenTree};
use quote::{ToTokens, format_ident, quote};
use syn::{Attribute, ForeignItemFn, Generics, ItemFn, Visibility, parse_quote};

use super::{Options, conditions};
use crate::errors::{Errors, Fault};
use crate::twin::{Check, Extras, Function};
use crate::{bounds, names};

pub fn expand(mut item: ItemFn, options: &Options, errors: &mut Errors) -> TokenStream {
    if let Some(receiver) = item.sig.receiver() {
        errors.report(
            receiver,
            Fault::Syntax("`#[device]` on a single method (put it on the `impl`)"),
        );
        return item.into_token_stream();
    }
    let carrier = carrier(&item, options.library, Vec::new(), errors);
    if !options.library && makes_tasks(item.block.to_token_stream()) {
        require_device_bounds(&mut item);
    }
    let original = options.both.then_some(item);
    quote!(#original #carrier)
}

/// A task of a generic thread body needs device bounds even where the host makes it.
pub fn makes_tasks(code: TokenStream) -> bool {
    code.into_iter().any(|token| match token {
        TokenTree::Ident(name) => name == "task",
        TokenTree::Group(group) => makes_tasks(group.stream()),
        _ => false,
    })
}

pub fn require_device_bounds(item: &mut ItemFn) {
    let function = Function { signature: &item.sig, outer: &Generics::default(), library: false };
    let projections = function.projections(&function.parameters(), Some(&item.block));
    if item.sig.generics.type_params().next().is_some() {
        let silence = quote!(#[allow(clippy::multiple_bound_locations, clippy::trait_duplication_in_bounds, clippy::type_repetition_in_bounds)]);
        item.attrs.push(parse_quote!(#silence));
        item.sig.generics = bounds::on_device(&item.sig.generics, &projections);
    }
}

/// The struct that carries the twin of a function with code.
pub fn carrier(
    item: &ItemFn,
    library: bool,
    checks: Vec<Check>,
    errors: &mut Errors,
) -> TokenStream {
    let function = Function { signature: &item.sig, outer: &Generics::default(), library };
    // Only a thread body has checks, and a thread has no caller.
    let tracks_caller =
        if checks.is_empty() { super::tracks_caller(&item.attrs) } else { Vec::new() };
    let extras = Extras {
        carrier: Some(item.sig.ident.clone()),
        checks,
        tracks_caller,
        gated: true,
        ..Extras::default()
    };
    let body = function.describe(&item.block, &extras, errors);
    let projections = function.projections(&function.parameters(), Some(&item.block));
    let copy = function.gate_copy(
        &item.block,
        &function.twin_signature(item.sig.ident.clone(), &projections),
        &extras.checks,
    );
    declare_carrier(&function, (&item.attrs, &item.vis), &projections, quote!(#body #copy))
}

pub fn primitive(item: &ForeignItemFn, tag: Word, errors: &mut Errors) -> TokenStream {
    let function = Function { signature: &item.sig, outer: &Generics::default(), library: true };
    let projections = function.projections(&function.parameters(), None);
    declare_carrier(
        &function,
        (&item.attrs, &item.vis),
        &projections,
        function.describe_primitive(tag, errors),
    )
}

/// The struct that carries a twin with this body.
pub fn declare_carrier(
    function: &Function,
    (attributes, visibility): (&[Attribute], &Visibility),
    projections: &[syn::TypePath],
    body: TokenStream,
) -> TokenStream {
    let (name, conditions, silence) =
        (&function.signature.ident, conditions(attributes), names::silence());
    let signature =
        function.twin_signature(format_ident!("on_device", span = name.span()), projections);
    let paired = paired(function);
    quote! {
        #conditions #silence #[doc(hidden)]
        #visibility struct #name {}

        #conditions #silence
        impl #name {
            #[doc(hidden)] #[inline]
            #visibility #signature #body
            #paired
        }
    }
}

/// Gives the function that a path names and its twin the same generic arguments.
///
/// It returns what the shadow calls: the function itself, unless that returns `impl Trait`. The
/// twin's hidden type is then another, as its closures are the shadow's.
fn paired(function: &Function) -> TokenStream {
    let private = names::private();
    let inputs: Vec<_> =
        (0..function.signature.inputs.len()).map(|index| format_ident!("__A{index}")).collect();
    let (real, called) = match bounds::is_opaque(&function.output()) {
        true => (quote!(__Real), quote!(fn(#(#inputs),*) -> __R)),
        false => (quote!(__R), quote!(__F)),
    };
    let extra = bounds::is_opaque(&function.output()).then_some(&real);
    quote! {
        #[doc(hidden)]
        pub fn paired<__F, __G, __C, __R, __O, #(#inputs,)* #extra>(_: #private::Slot<(__F, __C)>, _: __F, _: __G) -> #called
        where
            __F: ::core::ops::FnOnce(#(#inputs),*) -> #real,
            __G: ::core::ops::FnOnce(#(#inputs),*) -> #private::Twin<__C, __R, (), __O>,
        {
            #private::any()
        }
    }
}
