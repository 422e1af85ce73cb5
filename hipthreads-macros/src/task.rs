//! `task!(move || ..)`: a thread body whose parameters are the variables that it mentions.

use hipthreads_abi::description::Word;
use proc_macro2::{Ident, TokenStream, TokenTree};
use quote::quote;
use syn::visit::Visit;
use syn::{Expr, ExprClosure, ReturnType};

use crate::body::{Body, Enclosing, list, read};
use crate::errors::{Errors, Fault};
use crate::{groups, names, twin};

/// A task, as an expression that needs the helpers in scope.
pub struct Task {
    pub expression: TokenStream,
    pub captures: Vec<Ident>,
}

pub fn expand(input: TokenStream) -> TokenStream {
    let mut errors = Errors::default();
    let task = parse(groups::make_visible(input), &mut errors)
        .map(|input| build(&input, Enclosing::Unknown, true, &mut errors));
    let (imports, silence) = (twin::imports(), names::silence());
    match task {
        Some(Task { expression, .. }) => quote!({ #errors #silence #imports #expression }),
        None => quote!({ #errors }),
    }
}

/// The arguments of `task!`.
pub struct Input {
    closure: ExprClosure,
    owned: bool,
}

pub fn parse(input: TokenStream, errors: &mut Errors) -> Option<Input> {
    let mut rest = input.clone().into_iter();
    let owned = matches!(
        (rest.next(), rest.next()),
        (Some(TokenTree::Ident(word)), Some(TokenTree::Punct(comma))) if word == "owned" && comma.as_char() == ','
    );
    match errors.check(syn::parse2(if owned { rest.collect() } else { input }))? {
        Expr::Closure(closure) if closure.capture.is_some() && closure.inputs.is_empty() => {
            closure.asyncness.iter().for_each(|token| errors.report(token, Fault::Async));
            Some(Input { closure, owned })
        }
        other => {
            errors.report(other, Fault::TaskNeedsClosure);
            None
        }
    }
}

/// `is_real` unless this is inside a shadow, whose original gets rustc's checks.
pub fn build(
    Input { closure, owned }: &Input,
    enclosing: Enclosing,
    is_real: bool,
    errors: &mut Errors,
) -> Task {
    let span = closure.or1_token.span;
    let (call, reader) = match owned {
        true => (quote!(__ht::OwnedCall), "owned_fact"),
        false => (quote!(__ht::Call), "capture_fact"),
    };
    let mut body = Body::new(false, enclosing, errors);
    if is_real {
        body.reject_attributes(|search| search.visit_expr(&closure.body));
    }
    let code = body.code(&Default::default(), |body| body.coerced(&closure.body));
    let captured = body.take_captured();
    let captures: Vec<Ident> = captured.iter().map(|(name, _)| name.clone()).collect();
    let locals: Vec<Ident> = captures.iter().map(Body::shadow_name).collect();
    let slot =
        |(index, name): (usize, &Ident)| names::hidden(&format!("capture{index}"), name.span());
    let slots: Vec<Ident> = captures.iter().enumerate().map(slot).collect();
    let parameters = list(captured.iter().zip(&slots).map(|((_, variable), slot)| {
        tree![body.fact(read(reader, slot, slot.span())), Word::Bind, variable, Word::Value, 0]
    }));
    let result = names::hidden("result", span);
    let output = body.fact(read(reader, &result, span));
    let (hoisted, shadow) = (body.take_hoisted(), code.shadow);
    let shadow = quote! {
        return #result.take();
        #(let mut #locals = #slots.take();)*
        #hoisted
        return #shadow;
    };
    let source = body.source(
        &Ident::new("task", span),
        &format!("0 {parameters} {output} {}", code.tree),
        shadow,
        |closure| quote!(let _ = #closure;),
    );

    let values = if is_real { &captures } else { &locals };
    let result_type = match &closure.output {
        ReturnType::Default => quote!(_),
        ReturnType::Type(_, ty) => quote!(#ty),
    };
    // The closure itself is compiled too, though never called, so that it is borrow-checked.
    let original = is_real.then(|| quote!(__ht::returns(#result, || #closure);));
    let (silence, task) = (names::silence(), names::hidden("task", span));
    let never = quote!(if __ht::never() { #original loop {} });
    let expression = quote!({
        #silence let #result = __ht::Slot::<#result_type>::NEW;
        #(#silence let #slots = __ht::slot_of(&#values);)*
        #never
        #silence let #task = #call::from_closure((#(#values,)*), #result, move || #source);
        #task
    });
    Task { expression, captures }
}
