//! Expressions that build values or name places.

use hipthreads_abi::description::Word;
use proc_macro2::{Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{
    Expr, ExprClosure, ExprRange, Member, Pat, RangeLimits, ReturnType, Stmt, parse_quote_spanned,
};

use super::literal::Typing;
use super::place::OpenClosure;
use super::{Body, Lowered, list, ties};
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
                let (elements, span) = (self.expressions(&it.elems), it.bracket_token.span.join());
                let (shadow, ty) = self.typed_array(quote_spanned!(span=> [#(#elements),*]), span);
                let array = Lowered::new(shadow, tree![Word::Array, ty, list(&elements)]);
                Self::unified(array, elements.iter().filter_map(|it| it.function)).yielding(None)
            }
            Expr::Repeat(it) => self.repeat(it),
            Expr::Struct(it) => self.structure(it),
            Expr::Range(it) => self.range(it),
            Expr::Index(it) => self.index(it).at(start_of(expression)),
            Expr::Reference(it) => {
                let (and, mutability) = (it.and_token, it.mutability);
                let inner = self.expression(&it.expr);
                let tree = tree![Word::Borrow, mutability.is_some(), inner];
                Lowered::new(quote_spanned!(and.span=> (#and #mutability #inner)), tree)
            }
            Expr::Unary(it) => self.unary(it, Typing::Inferred),
            Expr::Binary(it) => self.binary(it).at(start_of(expression)),
            Expr::Assign(it) => self.assignment(it),
            Expr::Cast(it) => self.cast(it),
            Expr::Call(it) => self.call(it).at(start_of(expression)),
            Expr::MethodCall(it) => self.method_call(it).at(it.method.span()),
            Expr::Closure(it) => self.closure(it, false).yielding(Some(it.or1_token.span)),
            Expr::Macro(it) => self.macro_call(&it.mac),
            Expr::Block(it) => self.block_expression(it),
            Expr::If(it) => self.if_else(it),
            Expr::Match(it) => self.match_arms(it),
            Expr::Loop(it) => self.plain_loop(it),
            Expr::While(it) => self.while_loop(it),
            Expr::ForLoop(it) => self.for_loop(it),
            Expr::Break(it) => self.break_out(it),
            Expr::Continue(it) => self.continue_loop(it),
            Expr::Return(it) => {
                let (keyword, value) =
                    (it.return_token, it.expr.as_ref().map(|it| self.expression(it)));
                Lowered::new(quote!((#keyword #value)), tree![Word::Return, list(&value)])
            }
            Expr::Try(it) => self.question_mark(it),
            Expr::Async(it) => self.reject(it.async_token, Fault::Async),
            Expr::Await(it) => self.reject(it.await_token, Fault::Async),
            Expr::Unsafe(it) => self.reject(it.unsafe_token, Fault::Unsafe),
            Expr::RawAddr(it) => self.reject(it, Fault::RawBorrow),
            _ => self.reject(expression, Fault::Syntax("this kind of expression")),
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
        let (element, length) = (self.expression(&repeat.expr), &repeat.len);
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

    /// rustc checks an argument that is a closure after the others, so it must stay a bare one.
    pub(super) fn closure(&mut self, closure: &ExprClosure, is_argument: bool) -> Lowered {
        if let Some(token) = closure.asyncness {
            return self.reject(token, Fault::Async);
        }
        let (span, outer_loops) = (closure.or1_token.span, std::mem::take(&mut self.loops));
        let (mut inputs, mut ties, mut parameters) = (Vec::new(), Vec::new(), Vec::new());
        let edition = self.edition(span);
        let open = OpenClosure { outside: self.bindings.len(), parts: Vec::new() };
        let outer_closure = self.closure.replace(open);
        let outer_hoisted = self.take_hoisted();
        let body = self.scoped(|this| {
            for input in &closure.inputs {
                let (pattern, ty) = match input {
                    Pat::Type(typed) => (&*typed.pat, Some(&typed.ty).map(|ty| quote!(: #ty))),
                    _ => (input, None),
                };
                let (whole, (slot, fact)) =
                    (this.fresh_name(span), this.read_slot("type_fact", pattern.span()));
                let (pattern, arms) = this.declaring(pattern);
                let value = ties::around(quote!(#slot.take()), super::Look::Reference, arms);
                // The pattern waits until after the `loop {}`, where its moves are not checked.
                inputs.push(quote!(#whole #ty));
                ties.push(quote!(#slot.tie(&#whole); let #pattern = #value;));
                parameters.push(format!("{fact} {pattern}"));
            }
            this.expression(&closure.body)
        });
        self.loops = outer_loops;
        let parts =
            std::mem::replace(&mut self.closure, outer_closure).into_iter().flat_map(|it| it.parts);
        let hoisted = std::mem::replace(&mut self.hoisted, outer_hoisted);
        let output = (!returns_closure(closure)).then(|| self.read_slot("type_fact", span));
        let early_return = output.iter().map(|(slot, _)| quote!(return #slot.take();));
        let ExprClosure { capture, or1_token, or2_token, output: written, .. } = closure;
        let mut shadow = quote!((#capture #or1_token #(#inputs),* #or2_token #written {
            loop {} #(#ties)* #(#early_return)* #hoisted #body
        }));
        let mut ty = None;
        if !is_argument {
            // Unlike a call, a labelled block passes on the signature that its context expects.
            let (slot, fact) = self.read_slot("callable_fact", span);
            (shadow, ty) = (
                quote!(('closure: { if false { break 'closure #slot.take(); } #shadow })),
                Some(fact),
            );
        }
        let (moves, output) = (capture.is_some(), list(output.map(|(_, fact)| fact)));
        Lowered::new(
            shadow,
            tree![
                Word::Closure,
                edition,
                list(ty),
                moves,
                list(parameters),
                output,
                body,
                list(parts)
            ],
        )
    }
}

fn returns_closure(closure: &ExprClosure) -> bool {
    fn ends_in_closure(expression: &Expr) -> bool {
        match unwrapped(expression) {
            Expr::Block(it) => {
                matches!(it.block.stmts.last(), Some(Stmt::Expr(tail, None)) if ends_in_closure(tail))
            }
            other => matches!(other, Expr::Closure(_)),
        }
    }
    matches!(closure.output, ReturnType::Default) && ends_in_closure(&closure.body)
}
