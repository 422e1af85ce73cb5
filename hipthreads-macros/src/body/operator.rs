//! Operators, assignments and casts.
//!
//! An operator stays an operator in the shadow, because rustc infers its operands by rules that no
//! call has. One slot receives both operand types, and those choose the implementation.

use hipthreads_abi::description::Word;
use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{
    BinOp, Expr, ExprAssign, ExprBinary, ExprCast, ExprUnary, Lit, Stmt, Type, UnOp,
    parse_quote_spanned,
};

use super::coercion::is_plain;
use super::expression::{start_of, unwrapped};
use super::literal::Typing;
use super::{Body, Lowered, list, through};
use crate::errors::Fault;

enum Family {
    Arithmetic,
    Comparison,
    Compound,
}

/// An operator's name in the tree, the start of the name of its fact's reader, and its family.
fn classify(op: &BinOp) -> Option<(Word, &'static str, Family)> {
    use Family::{Arithmetic, Comparison, Compound};
    Some(match op {
        BinOp::Add(_) => (Word::Add, "add", Arithmetic),
        BinOp::Sub(_) => (Word::Sub, "sub", Arithmetic),
        BinOp::Mul(_) => (Word::Mul, "mul", Arithmetic),
        BinOp::Div(_) => (Word::Div, "div", Arithmetic),
        BinOp::Rem(_) => (Word::Rem, "rem", Arithmetic),
        BinOp::BitAnd(_) => (Word::BitAnd, "bitand", Arithmetic),
        BinOp::BitOr(_) => (Word::BitOr, "bitor", Arithmetic),
        BinOp::BitXor(_) => (Word::BitXor, "bitxor", Arithmetic),
        BinOp::Shl(_) => (Word::Shl, "shl", Arithmetic),
        BinOp::Shr(_) => (Word::Shr, "shr", Arithmetic),
        BinOp::Eq(_) => (Word::Eq, "eq", Comparison),
        BinOp::Ne(_) => (Word::Ne, "ne", Comparison),
        BinOp::Lt(_) => (Word::Lt, "lt", Comparison),
        BinOp::Le(_) => (Word::Le, "le", Comparison),
        BinOp::Gt(_) => (Word::Gt, "gt", Comparison),
        BinOp::Ge(_) => (Word::Ge, "ge", Comparison),
        BinOp::AddAssign(_) => (Word::Add, "add_assign", Compound),
        BinOp::SubAssign(_) => (Word::Sub, "sub_assign", Compound),
        BinOp::MulAssign(_) => (Word::Mul, "mul_assign", Compound),
        BinOp::DivAssign(_) => (Word::Div, "div_assign", Compound),
        BinOp::RemAssign(_) => (Word::Rem, "rem_assign", Compound),
        BinOp::BitAndAssign(_) => (Word::BitAnd, "bitand_assign", Compound),
        BinOp::BitOrAssign(_) => (Word::BitOr, "bitor_assign", Compound),
        BinOp::BitXorAssign(_) => (Word::BitXor, "bitxor_assign", Compound),
        BinOp::ShlAssign(_) => (Word::Shl, "shl_assign", Compound),
        BinOp::ShrAssign(_) => (Word::Shr, "shr_assign", Compound),
        _ => return None,
    })
}

/// Whether an expression is a number or a `bool` whatever its names mean.
fn is_plainly_scalar(expression: &Expr) -> bool {
    match unwrapped(expression) {
        Expr::Lit(it) => !matches!(it.lit, Lit::Str(_) | Lit::ByteStr(_) | Lit::CStr(_)),
        Expr::Cast(it) => {
            matches!(&*it.ty, Type::Path(ty) if ty.path.get_ident().is_some_and(|it| !crate::names::is_capitalised(it)))
        }
        Expr::Unary(it) => !matches!(it.op, UnOp::Deref(_)) && is_plainly_scalar(&it.expr),
        Expr::Binary(it) => match classify(&it.op) {
            Some((_, _, Family::Arithmetic)) => {
                is_plainly_scalar(&it.right) && is_plainly_scalar(&it.left)
            }
            Some((_, _, Family::Compound)) => false,
            Some((_, _, Family::Comparison)) | None => true,
        },
        Expr::Block(it) if it.label.is_none() => {
            matches!(it.block.stmts.last(), Some(Stmt::Expr(tail, None)) if is_plainly_scalar(tail))
        }
        _ => false,
    }
}

impl Body<'_> {
    pub(super) fn unary(&mut self, unary: &ExprUnary, typing: Typing) -> Lowered {
        let (op, span) = (&unary.op, unary.op.span());
        let (name, reader) = match op {
            UnOp::Neg(_) => (Word::Neg, "neg_fact"),
            UnOp::Not(_) => (Word::Not, "not_fact"),
            _ => {
                let inner = self.expression(&unary.expr);
                return Lowered::new(
                    quote_spanned!(span=> (#op #inner)),
                    tree![Word::Deref, inner],
                )
                .at(span);
            }
        };
        if let (UnOp::Neg(_), Expr::Lit(literal)) = (op, unwrapped(&unary.expr)) {
            let literal = self.literal(&literal.lit, "-", typing);
            return Lowered::new(quote_spanned!(span=> (#op #literal)), literal.tree);
        }
        if is_plainly_scalar(&unary.expr) {
            let inner = self.typed_by(&unary.expr, typing);
            return Lowered::new(
                quote_spanned!(span=> (#op #inner)),
                tree![Word::Unary, name, 0, inner],
            )
            .at(span);
        }
        let (inner, (slot, fact)) = (self.expression(&unary.expr), self.read_slot(reader, span));
        let operand = through(&slot, "tie", quote!(&#inner));
        Lowered::new(
            quote_spanned!(span=> (#op *#operand)),
            tree![Word::Unary, name, 1, fact, inner],
        )
        .at(span)
    }

    pub(super) fn binary(&mut self, binary: &ExprBinary) -> Lowered {
        let (op, span) = (&binary.op, binary.op.span());
        let (left, right) = (self.expression(&binary.left), self.expression(&binary.right));
        let unchanged = quote_spanned!(span=> (#left #op #right));
        let Some((name, reader, family)) = classify(op) else {
            return match op {
                BinOp::And(_) => Lowered::new(unchanged, tree![Word::And, left, right]),
                BinOp::Or(_) => Lowered::new(unchanged, tree![Word::Or, left, right]),
                _ => self.reject(op, Fault::Syntax("this operator")),
            };
        };
        if is_plainly_scalar(&binary.right) && is_plainly_scalar(&binary.left) {
            return Lowered::new(unchanged, tree![Word::Binary, name, 0, left, right]);
        }
        let (slot, fact) = self.read_slot(&format!("{reader}_fact"), span);
        let by_value = |side: &str, operand: &Lowered| through(&slot, side, quote!(#operand));
        let in_place = |side: &str, operand: &Lowered| {
            let place = through(&slot, side, quote!(&#operand));
            quote_spanned!(span=> *#place)
        };
        let (first, second) = match family {
            Family::Arithmetic => (by_value("left", &left), by_value("right", &right)),
            Family::Comparison => (in_place("left_place", &left), in_place("right_place", &right)),
            Family::Compound => (in_place("left_place", &left), by_value("right", &right)),
        };
        let tree = match family {
            Family::Compound => {
                let shows_order = !matches!(unwrapped(&binary.left), Expr::Path(_))
                    && !matches!(unwrapped(&binary.right), Expr::Lit(_));
                let built_in = shows_order.then(|| self.fact(quote!(#slot.built_in_fact())));
                tree![Word::Compound, name, fact, list(built_in), left, right]
            }
            _ => tree![Word::Binary, name, 1, fact, left, right],
        };
        Lowered::new(quote_spanned!(span=> (#first #op #second)), tree)
    }

    pub(super) fn cast(&mut self, cast: &ExprCast) -> Lowered {
        if let (Type::Ptr(pointer), false) = (&*cast.ty, self.library) {
            return self.reject(pointer, Fault::RawBorrow);
        }
        let typing =
            if matches!(*cast.ty, Type::Infer(_)) { Typing::Inferred } else { Typing::Context };
        let (keyword, ty) = (cast.as_token, &cast.ty);
        let has_dyn = crate::bounds::mentions(ty, |part| matches!(part, Type::TraitObject(_)));
        let may_unsize =
            has_dyn || !self.library && !is_plain(ty) && !is_plainly_scalar(&cast.expr);
        let inner = if may_unsize {
            self.with_sources(&cast.expr)
        } else {
            self.typed_by(&cast.expr, typing)
        };
        let is_to_integer =
            matches!(&**ty, Type::Path(it) if !it.path.is_ident("f32") && !it.path.is_ident("f64"));
        let operand =
            if is_to_integer { self.check_cast(&cast.expr, &inner) } else { quote!(#inner) };
        let (shadow, fact) = self.typed(quote!(#operand #keyword #ty), ty.span());
        let result = self.slots.last().cloned();
        self.settle(inner.sources.clone(), quote!(#result));
        if typing == Typing::Inferred || !inverts_literal(&cast.expr, false) {
            return Lowered::new(shadow, tree![Word::Cast, fact, inner]);
        }
        // The translator takes a `char` for a `u32`, but a literal that is cast to one is a `u8`.
        let (asked, literal) = self.typed(quote!(__ht::literal_cast_to::<#ty>()), ty.span());
        Lowered::new(
            quote!(({ #asked; #shadow })),
            tree![Word::Cast, fact, Word::Cast, literal, inner],
        )
    }

    /// A cast's type reaches a literal through blocks and unary operators, and nothing else.
    fn typed_by(&mut self, expression: &Expr, typing: Typing) -> Lowered {
        match unwrapped(expression) {
            Expr::Lit(it) => self.literal(&it.lit, "", typing),
            Expr::Unary(it) => self.unary(it, typing),
            Expr::Block(it) if it.label.is_none() => {
                let block =
                    self.block_ending_in(&it.block, &mut |this, tail| this.typed_by(tail, typing));
                Lowered::new(quote!((#block)), block.tree)
            }
            _ => self.expression(expression),
        }
    }

    pub(super) fn assignment(&mut self, assignment: &ExprAssign) -> Lowered {
        let (equals, value) = (assignment.eq_token, &assignment.right);
        if self.is_destructuring(unwrapped(&assignment.left)) {
            let mut assignments = Vec::new();
            let pattern = self.destructuring(&assignment.left, &mut assignments);
            return self.expression(
                &parse_quote_spanned!(equals.span=> { let #pattern = #value; #(#assignments)* }),
            );
        }
        let (left, right) = (self.expression(&assignment.left), self.coerced(value));
        Lowered::new(
            quote_spanned!(equals.span=> (#left #equals #right)),
            tree![Word::Assign, left, right],
        )
        .at(start_of(&assignment.left))
    }

    fn is_destructuring(&mut self, target: &Expr) -> bool {
        use Expr::{Array, Call, Infer, Path, Range, Struct, Tuple};
        match target {
            // A unit struct.
            Path(it) => self.is_capitalised_item(&it.path),
            _ => matches!(target, Tuple(_) | Array(_) | Call(_) | Struct(_) | Infer(_) | Range(_)),
        }
    }

    /// The pattern that the left side of an assignment stands for, with a variable for each place.
    fn destructuring(&mut self, target: &Expr, assignments: &mut Vec<TokenStream>) -> TokenStream {
        let mut all = |this: &mut Self, parts: Vec<&Expr>| -> Vec<TokenStream> {
            parts.into_iter().map(|part| this.destructuring(part, assignments)).collect()
        };
        match unwrapped(target) {
            Expr::Infer(_) | Expr::Range(_) => quote!(#target),
            unit @ Expr::Path(_) if self.is_destructuring(unit) => quote!(#unit {}),
            Expr::Tuple(it) => {
                let parts = all(self, it.elems.iter().collect());
                quote!((#(#parts,)*))
            }
            Expr::Array(it) => {
                let parts = all(self, it.elems.iter().collect());
                quote!([#(#parts),*])
            }
            Expr::Call(it) => {
                let (path, parts) = (&it.func, all(self, it.args.iter().collect()));
                quote!(#path(#(#parts),*))
            }
            Expr::Struct(it) => {
                let (members, parts) =
                    (it.fields.iter().map(|it| &it.member), it.fields.iter().map(|it| &it.expr));
                let (path, dots, parts) = (&it.path, it.dot2_token, all(self, parts.collect()));
                quote!(#path { #(#members: #parts,)* #dots })
            }
            place => {
                let name = self.fresh_name(start_of(place));
                assignments.push(quote!(#place = #name;));
                quote!(#name)
            }
        }
    }
}

/// Whether a cast's type reaches an integer literal through a `!`, so that its width matters.
fn inverts_literal(expression: &Expr, is_inverted: bool) -> bool {
    match unwrapped(expression) {
        Expr::Lit(it) => {
            is_inverted && matches!(&it.lit, syn::Lit::Int(it) if it.suffix().is_empty())
        }
        Expr::Unary(it) => inverts_literal(&it.expr, is_inverted || matches!(it.op, UnOp::Not(_))),
        Expr::Block(it) if it.label.is_none() => {
            matches!(it.block.stmts.last(), Some(syn::Stmt::Expr(tail, None)) if inverts_literal(tail, is_inverted))
        }
        _ => false,
    }
}
