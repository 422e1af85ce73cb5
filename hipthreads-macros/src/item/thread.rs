//! `#[device_thread]`: the checks on captures, the `task` constructor and the registration.

use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::visit::{self, Visit};
use syn::visit_mut::{self, VisitMut};
use syn::{
    FnArg, GenericArgument, Generics, ItemFn, Lifetime, Pat, PathArguments, Type, parse_quote,
};

use super::{conditions, function};
use crate::errors::{Errors, Fault};
use crate::twin::{Check, Function};
use crate::{bounds, names};

pub fn expand(mut item: ItemFn, owned: bool, errors: &mut Errors) -> TokenStream {
    let function = Function { signature: &item.sig, outer: &Generics::default(), library: false };
    let mut types: Vec<Type> = Vec::new();
    for input in &item.sig.inputs {
        match input {
            FnArg::Receiver(receiver) => errors.report(receiver, Fault::SelfInThread),
            FnArg::Typed(typed) => types.push((*typed.ty).clone()),
        }
    }
    types.push(if function.diverges() {
        parse_quote!(::core::convert::Infallible)
    } else {
        function.output()
    });
    let checks: Vec<Check> =
        types.iter().map(|ty| check(ty, &item.sig.generics, owned, errors)).collect();
    if item.sig.receiver().is_some() {
        return item.into_token_stream();
    }
    let assertion = |(ty, check): (&Type, &Check)| match check {
        Check::Capture => Some(assert_no_destructor(ty)),
        Check::Owned => Some(assert_no_reference(ty)),
        _ => None,
    };
    let assertions: TokenStream = types.iter().zip(&checks).filter_map(assertion).collect();
    let task = (!types.iter().any(bounds::is_opaque))
        .then(|| task(&item, &function, types, &checks, owned));
    let carrier = function::carrier(&item, false, checks, errors);
    let registration = registration(&item);
    function::require_device_bounds(&mut item);
    let conditions = conditions(&item.attrs);
    quote!(#item #carrier #task #conditions const _: () = { #assertions #registration };)
}

/// Reports what is plainly no capture. rustc checks the rest: a generic type where it is used.
fn check(ty: &Type, generics: &Generics, owned: bool, errors: &mut Errors) -> Check {
    let before = errors.count();
    Forbidden { errors, owned, is_lent: false }.visit_type(ty);
    if errors.count() > before {
        Check::Rejected
    } else if is_generic(ty.to_token_stream(), generics) {
        Check::DeviceType
    } else if owned {
        Check::Owned
    } else {
        Check::Capture
    }
}

fn is_generic(tokens: TokenStream, generics: &Generics) -> bool {
    tokens.into_iter().any(|token| match token {
        proc_macro2::TokenTree::Ident(name) => {
            generics.type_params().any(|it| it.ident == name)
                || generics.const_params().any(|it| it.ident == name)
        }
        proc_macro2::TokenTree::Group(group) => is_generic(group.stream(), generics),
        _ => false,
    })
}

struct Forbidden<'a> {
    errors: &'a mut Errors,
    owned: bool,
    /// Whether this is what a view points to, which stays where it is.
    is_lent: bool,
}

impl Visit<'_> for Forbidden<'_> {
    fn visit_type(&mut self, ty: &Type) {
        let fault = match ty {
            Type::ImplTrait(_) => Fault::ImplTraitInThread,
            Type::Ptr(_) => Fault::PointerCapture,
            _ if self.is_lent => return visit::visit_type(self, ty),
            Type::Path(it) if super::views::is_view(&it.path) => {
                let mut inside = Forbidden { errors: self.errors, is_lent: true, ..*self };
                return visit::visit_type(&mut inside, ty);
            }
            Type::Reference(_) if self.owned => Fault::OwnedReference,
            Type::BareFn(_) | Type::TraitObject(_) if self.owned => return,
            Type::Reference(reference) => Fault::ReferenceCapture(view_for(reference)),
            Type::BareFn(_) => Fault::FunctionPointerCapture,
            Type::TraitObject(_) => Fault::Dyn,
            // A marker holds nothing of the type that it names.
            Type::Path(it)
                if it.path.segments.last().is_some_and(|it| it.ident == "PhantomData") =>
            {
                return;
            }
            _ => return visit::visit_type(self, ty),
        };
        self.errors.report(ty, fault);
    }

    fn visit_expr(&mut self, _: &syn::Expr) {}
}

fn view_for(reference: &syn::TypeReference) -> String {
    let text = |ty: &Type| {
        ty.to_token_stream().to_string().replace(" <", "<").replace("< ", "<").replace(" >", ">")
    };
    let view = if reference.mutability.is_some() { "SliceMut" } else { "Slice" };
    match &*reference.elem {
        Type::Slice(slice) => format!("`{view}<{}>`, from a `Buffer`", text(&slice.elem)),
        other if text(other) == "str" => format!("`{view}<u8>`, from a `Buffer`"),
        Type::TraitObject(object) => {
            format!("`Ref<{}>`, which a thread makes with `Ref::new`", text(&object.clone().into()))
        }
        other if reference.mutability.is_some() => {
            format!("`SliceMut<{0}>` or `Ref<Mutex<{0}>>`, or return the new value", text(other))
        }
        other => format!("`{0}` by value, or `Ref<{0}>`, from a `DeviceBox`", text(other)),
    }
}

fn assert_no_destructor(ty: &Type) -> TokenStream {
    let (mut erased, private) = (ty.clone(), names::private());
    bounds::EraseLifetimes.visit_type_mut(&mut erased);
    let assertion = quote_spanned! {ty.span()=>
        ::core::assert!(
            !#private::Probe::<#erased>::CAPTURES_DESTRUCTOR,
            "a type with a destructor cannot cross to or from a device thread, because it is copied as bytes; \
             remove its `Drop` impl, or build the value inside the thread",
        )
    };
    let silence = names::silence();
    quote!(#silence const _: () = { use #private::Lacking as _; #assertion };)
}

/// Finds a reference that the signature does not show.
fn assert_no_reference(ty: &Type) -> TokenStream {
    let (mut erased, private, silence) = (ty.clone(), names::private(), names::silence());
    bounds::EraseLifetimes.visit_type_mut(&mut erased);
    let text = Fault::OwnedReference.to_string();
    let assertion = quote_spanned! {ty.span()=>
        ::core::assert!(!#private::Probe::<#erased>::HOLDS_REFERENCE, #text)
    };
    quote!(#silence const _: () = { use #private::Lacking as _; #assertion };)
}

/// Names each elided lifetime, as the task's type must mention them.
struct NameLifetimes {
    named: Vec<Lifetime>,
    /// In the result, where an elided lifetime is the parameters' only one.
    reuse: Option<Lifetime>,
}

impl NameLifetimes {
    fn next(&mut self) -> Lifetime {
        self.reuse.clone().unwrap_or_else(|| {
            self.named
                .push(Lifetime::new(&format!("'view{}", self.named.len()), Span::call_site()));
            self.named[self.named.len() - 1].clone()
        })
    }
}

impl VisitMut for NameLifetimes {
    fn visit_lifetime_mut(&mut self, lifetime: &mut Lifetime) {
        if lifetime.ident == "_" {
            *lifetime = self.next();
        }
    }

    fn visit_type_reference_mut(&mut self, reference: &mut syn::TypeReference) {
        reference.lifetime.get_or_insert_with(|| parse_quote!('_));
        visit_mut::visit_type_reference_mut(self, reference);
    }

    fn visit_path_mut(&mut self, path: &mut syn::Path) {
        if super::views::is_view(path)
            && let Some(PathArguments::AngleBracketed(list)) =
                path.segments.last_mut().map(|it| &mut it.arguments)
            && !matches!(list.args.first(), Some(GenericArgument::Lifetime(_)))
        {
            list.args.insert(0, parse_quote!('_));
        }
        visit_mut::visit_path_mut(self, path);
    }

    fn visit_type_bare_fn_mut(&mut self, _: &mut syn::TypeBareFn) {}

    fn visit_parenthesized_generic_arguments_mut(
        &mut self,
        _: &mut syn::ParenthesizedGenericArguments,
    ) {
    }
}

/// `types` and `checks` are those of the parameters and then the result.
fn task(
    item: &ItemFn,
    function: &Function,
    mut types: Vec<Type>,
    checks: &[Check],
    owned: bool,
) -> TokenStream {
    let (name, visibility, private) = (&item.sig.ident, &item.vis, names::private());
    let mut generics = bounds::on_device(
        &item.sig.generics,
        &function.projections(&function.parameters(), Some(&item.block)),
    );
    let mut lifetimes = NameLifetimes { named: Vec::new(), reuse: None };
    let inputs = types.len() - 1;
    types[..inputs].iter_mut().for_each(|ty| lifetimes.visit_type_mut(ty));
    let declared = generics.lifetimes().map(|it| it.lifetime.clone());
    lifetimes.reuse =
        lifetimes.named.iter().cloned().chain(declared).chain([parse_quote!('static)]).next();
    lifetimes.visit_type_mut(&mut types[inputs]);
    lifetimes.named.iter().for_each(|lifetime| generics.params.insert(0, parse_quote!(#lifetime)));
    let (call, bound) = match owned {
        true => (quote!(#private::OwnedCall), quote!(#private::DeviceType + ::core::marker::Send)),
        false => (quote!(#private::Call), quote!(#private::Capture)),
    };
    for (ty, _) in types.iter().zip(checks).filter(|(_, check)| **check == Check::DeviceType) {
        generics.make_where_clause().predicates.push(parse_quote!(#ty: #bound));
    }
    let arguments: Vec<_> = item
        .sig
        .inputs
        .iter()
        .zip(function.arguments())
        .map(|(input, hidden)| match input {
            FnArg::Typed(typed) => match &*typed.pat {
                Pat::Ident(binding) if binding.ident != *name => binding.ident.clone(),
                _ => hidden,
            },
            FnArg::Receiver(_) => hidden,
        })
        .collect();
    let (output, types, callee) = (&types[inputs], &types[..inputs], callee(item));
    let (conditions, silence, where_clause) =
        (conditions(&item.attrs), names::silence(), &generics.where_clause);
    let doc = format!(
        "The task that runs `{name}` as a device thread. Nothing runs until it is spawned."
    );
    // If the body's type captured a lifetime, rustc could not infer that it is `'static`.
    let constants = generics.const_params().map(|parameter| &parameter.ident);
    let captured = generics.type_params().map(|parameter| &parameter.ident).chain(constants);
    quote! {
        #conditions #silence
        impl #name {
            #[doc = #doc]
            #visibility fn task #generics(#(#arguments: #types),*)
                -> #call<impl #private::Body + use<#(#captured),*>, (#(#types,)*), #output>
            #where_clause
            {
                #call::new((#(#arguments,)*), || #callee)
            }

            #[doc(hidden)]
            pub fn is_device_thread<__T>(_: #private::Slot<__T>, task: __T) -> __T {
                task
            }
        }
    }
}

fn callee(item: &ItemFn) -> TokenStream {
    let (name, private, turbofish) =
        (&item.sig.ident, names::private(), bounds::turbofish(&item.sig.generics));
    let arguments = item.sig.inputs.iter().map(|_| quote!(#private::any()));
    // The function itself is named too, or it would be dead code.
    quote!(#private::callee_of(|| {
        let _ = #name #turbofish;
        #name::on_device #turbofish(#(#arguments),*)
    }))
}

/// A generic body has no instance to register: each is added when it is first spawned.
fn registration(item: &ItemFn) -> Option<TokenStream> {
    let is_generic =
        item.sig.generics.params.iter().any(|it| !matches!(it, syn::GenericParam::Lifetime(_)))
            || item
                .sig
                .inputs
                .iter()
                .any(|input| matches!(input, FnArg::Typed(it) if bounds::is_opaque(&it.ty)));
    let (private, callee, silence) = (names::private(), callee(item), names::silence());
    (!is_generic)
        .then(|| quote!(#silence const _: () = { #private::register_at_start!(|| #callee); };))
}
