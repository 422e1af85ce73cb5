//! Finds where a pointer becomes one to a `dyn`, which Rust leaves unwritten.
//!
//! Only here can rustc say how the type implements the trait. So each *source*, an expression that may
//! be such a pointer, leaves its own type in a slot, and its context leaves the type that it ends up
//! with in another. `bridge::coercion` in `hipthreads-core` makes a fact of the two.

use hipthreads_abi::description::Word;
use proc_macro2::{Ident, Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::{Expr, Path, Type};

use super::expression::{start_of, unwrapped};
use super::{Body, Look, Lowered, list, through};
use crate::names;

/// A source whose context is not known yet.
#[derive(Clone)]
pub struct Source {
    /// Its place among the facts that read slots.
    fact: usize,
    /// An expression of its type.
    value: TokenStream,
    span: Span,
}

/// Whether a value of a written type is plainly no pointer, and holds none that was just made.
pub fn is_plain(ty: &Type) -> bool {
    match ty {
        Type::Tuple(it) => it.elems.iter().all(is_plain),
        Type::Path(it) => it.path.get_ident().is_some_and(names::is_primitive),
        _ => matches!(ty, Type::Never(_) | Type::Array(_)),
    }
}

/// Whether a path is one that the desugaring of `for`, `?` or a range writes, which coerces nothing.
pub fn is_desugared(path: &Path) -> bool {
    let mut segments = path.segments.iter().map(|it| &it.ident);
    match (segments.next(), segments.next()) {
        (Some(first), Some(second)) if first == "__ht" => names::listed("Try FromResidual", second),
        (Some(first), Some(second)) => {
            path.leading_colon.is_some() && first == "core" && names::listed("iter ops", second)
        }
        _ => false,
    }
}

impl Body<'_> {
    /// An expression that Rust converts to the type that its context expects.
    pub fn coerced(&mut self, expression: &Expr) -> Lowered {
        let lowered = self.source_of(expression);
        self.settled(lowered)
    }

    /// Takes the type that an expression's sources end up with.
    pub fn settled(&mut self, mut lowered: Lowered) -> Lowered {
        let Some(span) = lowered.sources.first().map(|it| it.span) else { return lowered };
        let slot = self.slot(span);
        self.settle(std::mem::take(&mut lowered.sources), quote!(#slot));
        Lowered { shadow: through(&slot, "value", lowered.shadow), ..lowered }
    }

    /// The same where a slot has that type already.
    pub(super) fn settle(&mut self, sources: Vec<Source>, slot: TokenStream) {
        for Source { fact, value, span } in sources {
            let reading = quote!(__ht::coercion(#value, #slot).coercion_fact());
            self.facts[fact] = names::respan(reading, span);
        }
    }

    /// An expression with its sources. The library has those only in a cast.
    pub(super) fn source_of(&mut self, expression: &Expr) -> Lowered {
        if self.library { self.expression(expression) } else { self.with_sources(expression) }
    }

    pub(super) fn with_sources(&mut self, expression: &Expr) -> Lowered {
        let (expression, span) = (unwrapped(expression), start_of(expression));
        let (borrow, operand) = match expression {
            Expr::Block(_) | Expr::If(_) | Expr::Match(_) | Expr::Loop(_) | Expr::Try(_) => {
                return self.branching(expression);
            }
            Expr::Tuple(it) => {
                let elements: Vec<_> = it.elems.iter().map(|it| self.coerced(it)).collect();
                let shadow = quote_spanned!(it.paren_token.span.join()=> (#(#elements,)*));
                return Lowered::new(shadow, tree![Word::Tuple, list(&elements)]);
            }
            Expr::Reference(it) if !matches!(unwrapped(&it.expr), Expr::Closure(_)) => {
                (Some(it), unwrapped(&it.expr))
            }
            _ if self.may_be_pointer(expression) => (None, expression),
            _ => return self.expression(expression),
        };
        let slot = self.slot(span);
        let (before, mut lowered) = self.noting_type(operand, &slot);
        let mut value = quote!(*#slot.place());
        if let Some(syn::ExprReference { and_token: and, mutability, .. }) = borrow {
            let tree = tree![Word::Borrow, mutability.is_some(), lowered];
            lowered = Lowered::new(quote_spanned!(and.span=> (#and #mutability #lowered)), tree);
            value = quote!(&#mutability #value);
        }
        let shadow = before.map_or(quote!(#lowered), |before| quote!(({ #before; #lowered })));
        let source = Source { fact: self.facts.len(), value, span };
        let tree = tree![Word::Unsized, self.fact(quote!(__ht::Absent)), lowered];
        Lowered { shadow, tree, sources: vec![source], ..lowered }
    }

    fn may_be_pointer(&mut self, expression: &Expr) -> bool {
        match expression {
            Expr::Path(_) => self.place_key(expression).is_some(),
            Expr::Call(it) => !self.is_constructor(&it.func),
            Expr::Unary(it) => matches!(it.op, syn::UnOp::Deref(_)),
            _ => matches!(expression, Expr::Field(_) | Expr::Index(_) | Expr::MethodCall(_)),
        }
    }

    fn is_constructor(&mut self, function: &Expr) -> bool {
        matches!(unwrapped(function), Expr::Path(it) if self.is_capitalised_item(&it.path))
    }

    /// Leaves an expression's own type in a slot, perhaps by a statement before it. rustc must still
    /// tell the expression what its context expects, wherever that matters.
    fn noting_type(&mut self, expression: &Expr, slot: &Ident) -> (Option<TokenStream>, Lowered) {
        if let Expr::Call(call) = expression
            && !self.is_constructor(&call.func)
        {
            return (None, self.call(call, Some(slot)).at(start_of(expression)));
        }
        let lowered = match expression {
            Expr::Tuple(_) => self.with_sources(expression),
            _ => self.expression(expression),
        };
        if self.place_key(expression).is_some() {
            return (Some(through(slot, "at", quote!(&raw const #lowered))), lowered);
        }
        let shadow = match expression {
            Expr::Call(_) | Expr::Struct(_) | Expr::Range(_) | Expr::Tuple(_) => {
                through(slot, "value", quote!(#lowered))
            }
            Expr::Array(_) | Expr::Repeat(_) | Expr::Block(_) | Expr::If(_) | Expr::Match(_) => {
                quote!((if false { #slot.take() } else { #lowered }))
            }
            _ => {
                let reference = self.look_at(expression).tie(slot, &lowered.shadow);
                quote!((*#reference))
            }
        };
        (None, Lowered { shadow, ..lowered })
    }
}

impl Look {
    /// A reference to a value, whose type goes in the slot.
    pub(super) fn tie(self, slot: &Ident, shadow: &TokenStream) -> TokenStream {
        match self {
            Self::Reference => through(slot, "tie", quote!(&#shadow)),
            Self::Address => through(slot, "at", quote!(&raw const #shadow)),
            Self::Value => through(slot, "tie", quote!(&{ #shadow })),
        }
    }
}
