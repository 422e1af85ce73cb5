//! Expressions that build values or name places.

use hipthreads_abi::description::Word;
use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{Expr, ExprRange, Member, RangeLimits, parse_quote_spanned};

use super::closure::Position;
use super::literal::Typing;
use super::{Body, Lowered, list};
use crate::errors::Fault;
use crate::names;

/// From this many elements, rustc evaluates an array of constants faster than it infers slots.
const TABLE_LENGTH: usize = 8;

/// An expression without its parentheses.
pub fn unwrapped(expression: &Expr) -> &Expr {
    match expression {
        Expr::Paren(inner) => unwrapped(&inner.expr),
        Expr::Group(inner) => unwrapped(&inner.expr),
        _ => expression,
    }
}

/// The span of an expression's first token. `Spanned` would print the whole expression to find it.
pub fn start_of(expression: &Expr) -> Span {
    match expression {
        Expr::Binary(syn::ExprBinary { left: first, .. })
        | Expr::Assign(syn::ExprAssign { left: first, .. })
        | Expr::Call(syn::ExprCall { func: first, .. })
        | Expr::Cast(syn::ExprCast { expr: first, .. })
        | Expr::Field(syn::ExprField { base: first, .. })
        | Expr::Group(syn::ExprGroup { expr: first, .. })
        | Expr::Index(syn::ExprIndex { expr: first, .. })
        | Expr::MethodCall(syn::ExprMethodCall { receiver: first, .. })
        | Expr::Try(syn::ExprTry { expr: first, .. }) => start_of(first),
        Expr::Paren(inner) => inner.paren_token.span.open(),
        _ => expression
            .to_token_stream()
            .into_iter()
            .next()
            .map_or_else(Span::call_site, |it| it.span()),
    }
}

pub fn member_name(member: &Member) -> String {
    match member {
        Member::Named(name) => names::plain(name),
        Member::Unnamed(index) => index.index.to_string(),
    }
}

impl Body<'_> {
    /// The shadow is always an operand that binds tighter than any operator.
    pub fn expression(&mut self, expression: &Expr) -> Lowered {
        match expression {
            Expr::Paren(it) => self.expression(&it.expr),
            Expr::Group(it) => self.expression(&it.expr),
            Expr::Lit(it) => self.literal(&it.lit, "", Typing::Inferred),
            Expr::Const(it) => self.constant(&it.block, it.const_token.span),
            Expr::Path(_) | Expr::Field(_) => self.place(expression),
            Expr::Tuple(it) => {
                let elements = self.expressions(&it.elems);
                let span = it.paren_token.span.join();
                Lowered::new(
                    quote_spanned!(span=> (#(#elements,)*)),
                    tree![Word::Tuple, list(&elements)],
                )
            }
            Expr::Array(it) if it.elems.len() >= TABLE_LENGTH && self.is_constant(expression) => {
                self.constant(it, it.bracket_token.span.join())
            }
            Expr::Array(it) => {
                let elements: Vec<_> = it.elems.iter().map(|it| self.source_of(it)).collect();
                let span = it.bracket_token.span.join();
                let (shadow, ty) = self.typed_array(quote_spanned!(span=> [#(#elements),*]), span);
                let (array, tree) =
                    (self.slots.last().cloned(), tree![Word::Array, ty, list(&elements)]);
                let sources = elements.into_iter().flat_map(|it| it.sources).collect();
                self.settle(sources, quote!(#array.element()));
                Lowered::new(shadow, tree)
            }
            Expr::Repeat(it) => self.repeat(it),
            Expr::Struct(it) => self.structure(it),
            Expr::Range(it) => self.range(it),
            Expr::Index(it) => self.index(it).at(start_of(expression)),
            Expr::Reference(it) => {
                let (and, mutability) = (it.and_token, it.mutability);
                let inner = match unwrapped(&it.expr) {
                    Expr::Closure(closure) => self.closure(closure, Position::Borrowed),
                    other => self.expression(other),
                };
                let tree = tree![Word::Borrow, mutability.is_some(), inner];
                Lowered::new(quote_spanned!(and.span=> (#and #mutability #inner)), tree)
            }
            Expr::Unary(it) => self.unary(it, Typing::Inferred),
            Expr::Binary(it) => self.binary(it).at(start_of(expression)),
            Expr::Assign(it) => self.assignment(it),
            Expr::Cast(it) => self.cast(it),
            Expr::Call(it) => self.call(it, None).at(start_of(expression)),
            Expr::MethodCall(it) => self.method_call(it).at(it.method.span()),
            Expr::Closure(it) => self.closure(it, Position::Free),
            Expr::Macro(it) => self.macro_call(&it.mac),
            Expr::Block(_) | Expr::If(_) | Expr::Match(_) | Expr::Loop(_) | Expr::Try(_) => {
                let lowered = self.branching(expression);
                self.settled(lowered)
            }
            Expr::While(it) => self.while_loop(it),
            Expr::ForLoop(it) => self.for_loop(it),
            Expr::Break(it) => self.break_out(it),
            Expr::Continue(it) => self.continue_loop(it),
            Expr::Return(it) => {
                let (keyword, value) =
                    (it.return_token, it.expr.as_ref().map(|it| self.coerced(it)));
                Lowered::new(quote!((#keyword #value)), tree![Word::Return, list(&value)])
            }
            Expr::Async(it) => self.reject(it.async_token, Fault::Async),
            Expr::Await(it) => self.reject(it.await_token, Fault::Async),
            Expr::Unsafe(it) => self.reject(it.unsafe_token, Fault::Unsafe),
            Expr::RawAddr(it) => self.reject(it, Fault::RawBorrow),
            _ => self.reject(expression, Fault::Syntax("this kind of expression")),
        }
    }

    /// An expression that yields the values of others, with their sources.
    pub(super) fn branching(&mut self, expression: &Expr) -> Lowered {
        match expression {
            Expr::Block(it) => self.block_expression(it),
            Expr::If(it) => self.if_else(it),
            Expr::Match(it) => self.match_arms(it),
            Expr::Loop(it) => self.plain_loop(it),
            Expr::Try(it) => self.question_mark(it),
            _ => self.expression(expression),
        }
    }

    pub(super) fn expressions<'e>(
        &mut self,
        all: impl IntoIterator<Item = &'e Expr>,
    ) -> Vec<Lowered> {
        all.into_iter().map(|expression| self.expression(expression)).collect()
    }

    /// Where a slice is expected, a branch passes its element type on, and a call would not.
    fn typed_array(&mut self, array: TokenStream, span: Span) -> (TokenStream, usize) {
        let (slot, fact) = self.read_slot("type_fact", span);
        (quote!((if false { #slot.take() } else { #array })), fact)
    }

    fn repeat(&mut self, repeat: &syn::ExprRepeat) -> Lowered {
        let span = repeat.bracket_token.span.join();
        // Only a constant may be repeated without being `Copy`, and a slot would hide that it is one.
        let is_constant = matches!(unwrapped(&repeat.expr), Expr::Path(_) | Expr::Const(_));
        let (element, length) = (self.coerced(&repeat.expr), &repeat.len);
        let array = match is_constant {
            true => quote!(__ht::repeated(#element, [(); #length])),
            false => quote_spanned!(span=> [#element; #length]),
        };
        let (shadow, ty) = self.typed_array(array, span);
        Lowered::new(shadow, tree![Word::Repeat, ty, element])
    }

    fn range(&mut self, range: &ExprRange) -> Lowered {
        let (span, closed) = (range.limits.span(), matches!(range.limits, RangeLimits::Closed(_)));
        let value: Expr = match (&range.start, &range.end, closed) {
            (Some(a), Some(b), true) => {
                parse_quote_spanned!(span=> ::core::ops::RangeInclusive::new(#a, #b))
            }
            (Some(a), Some(b), false) => {
                parse_quote_spanned!(span=> ::core::ops::Range { start: #a, end: #b })
            }
            (Some(a), None, _) => parse_quote_spanned!(span=> ::core::ops::RangeFrom { start: #a }),
            (None, Some(b), true) => {
                parse_quote_spanned!(span=> ::core::ops::RangeToInclusive { end: #b })
            }
            (None, Some(b), false) => parse_quote_spanned!(span=> ::core::ops::RangeTo { end: #b }),
            (None, None, _) => parse_quote_spanned!(span=> ::core::ops::RangeFull {}),
        };
        self.expression(&value)
    }

    fn index(&mut self, index: &syn::ExprIndex) -> Lowered {
        let span = index.bracket_token.span.join();
        let (base, position) = (self.expression(&index.expr), self.expression(&index.index));
        let (slot, shared) = self.read_slot("index_fact", span);
        let unique = self.fact(super::read("index_mut_fact", &slot, span));
        let call = names::respan(quote!(.indexed_on_device(#slot, #position)), span);
        Lowered::new(
            quote_spanned!(span=> (*#base #call)),
            tree![Word::Index, shared, unique, base, position],
        )
    }
}
