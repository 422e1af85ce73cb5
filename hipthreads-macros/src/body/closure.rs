//! Closures.

use hipthreads_abi::description::Word;
use quote::quote;
use syn::spanned::Spanned;
use syn::{Expr, ExprClosure, Pat, ReturnType, Stmt};

use super::expression::unwrapped;
use super::place::OpenClosure;
use super::{Body, Lowered, list, through, ties};
use crate::errors::Fault;

/// Where a closure is written.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Position {
    Free,
    /// After `&`. Only a block's last expression is told the signature of a `dyn`.
    Borrowed,
    Argument,
    /// As an argument that must stay a bare closure: rustc checks one after the values that follow it,
    /// and tells that of `Box::new` the signature of a `dyn`.
    BareArgument,
    /// The same in a call that can check the closure's code after itself.
    EarlyArgument,
}

impl Body<'_> {
    pub(super) fn closure(&mut self, closure: &ExprClosure, position: Position) -> Lowered {
        if let Some(token) = closure.asyncness {
            return self.reject(token, Fault::Async);
        }
        let (span, outer_loops) = (closure.or1_token.span, std::mem::take(&mut self.loops));
        let (mut types, mut slots, mut bindings, mut parameters) =
            (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        let (edition, outside) = (self.edition(span), self.bindings.len());
        let outside_move = match closure.capture {
            Some(_) => Some(outside),
            None => self.closure.as_ref().and_then(|it| it.outside_move),
        };
        let outer_closure =
            self.closure.replace(OpenClosure { outside, outside_move, parts: Vec::new() });
        let outer_used = std::mem::replace(&mut self.outermost_used, usize::MAX);
        let outer_hoisted = self.take_hoisted();
        let body = self.scoped(|this| {
            for input in &closure.inputs {
                let (pattern, ty) = match input {
                    Pat::Type(typed) => (&*typed.pat, Some(&typed.ty).map(|ty| quote!(: #ty))),
                    _ => (input, None),
                };
                let (slot, fact) = this.read_slot("type_fact", pattern.span());
                let (pattern, arms) = this.declaring(pattern);
                let value = ties::around(quote!(#slot.take()), ties::Subject::TEMPORARY, arms);
                // The pattern waits until after the `loop {}`, where its moves are not checked.
                bindings.push(quote!(let #pattern = #value;));
                parameters.push(format!("{fact} {pattern}"));
                types.push(ty);
                slots.push(slot);
            }
            this.coerced(&closure.body)
        });
        self.loops = outer_loops;
        let captures = self.outermost_used <= outside;
        self.outermost_used = self.outermost_used.min(outer_used);
        let parts =
            std::mem::replace(&mut self.closure, outer_closure).into_iter().flat_map(|it| it.parts);
        let hoisted = std::mem::replace(&mut self.hoisted, outer_hoisted);
        let output = (!returns_closure(closure)).then(|| self.read_slot("type_fact", span));
        let early_return = output.iter().map(|(slot, _)| quote!(return #slot.take();));
        let code = quote!(#(#bindings)* #(#early_return)* #hoisted #body);

        let ExprClosure { capture, or1_token, or2_token, output: written, .. } = closure;
        let wholes: Vec<_> = slots.iter().map(|_| self.fresh_name(span)).collect();
        let head = quote!(#capture #or1_token #(#wholes #types),* #or2_token #written);
        let whole = quote!((#head { loop {} #(#slots.tie(&#wholes);)* #code }));
        let may_be_pointer = !captures
            && !self.library
            && !matches!(position, Position::Borrowed | Position::BareArgument);
        let ty = (may_be_pointer || matches!(position, Position::Free | Position::Borrowed))
            .then(|| self.read_slot("callable_fact", span));
        // Unlike a call, a labelled block passes on the signature that its context expects.
        let mut later = None;
        let shadow = match &ty {
            // One that names a slot could not become a function pointer, so its code stands beside it.
            Some((slot, _)) if may_be_pointer => {
                let result = through(slot, "called_with", quote!((#(#slots.take(),)*)));
                let (empty, check) =
                    (quote!(#head { loop {} }), quote!(#result.returned_by(|| { loop {} #code });));
                if position == Position::EarlyArgument {
                    later = Some((slot.clone(), check));
                    empty
                } else {
                    // Rust 1.88 could take one more value for another closure, and make both pointers.
                    quote!(('closure: {
                        if false { break 'closure #empty; }
                        if false { break 'closure #slot.take(); }
                        #check
                        loop {}
                    }))
                }
            }
            Some((slot, _)) => {
                quote!(('closure: { if false { break 'closure #slot.take(); } #whole }))
            }
            None => whole,
        };
        let [ty, output] = [ty, output].map(|it| list(it.map(|(_, fact)| fact)));
        let (moves, parameters) = (capture.is_some(), list(parameters));
        let tree = tree![Word::Closure, edition, ty, moves, parameters, output, body, list(parts)];
        Lowered { later, ..Lowered::new(shadow, tree) }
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
