//! Literals and constant expressions.

use hipthreads_abi::description::Word;
use proc_macro2::Span;
use quote::{ToTokens, quote};
use syn::{BinOp, Expr, Lit, UnOp};

use super::expression::unwrapped;
use super::{Body, Lowered, through};
use crate::errors::Fault;
use crate::names;

/// Where an unsuffixed number gets its type.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Typing {
    Inferred,
    /// From a cast or a pattern, which a slot around it would hide.
    Context,
}

fn scalar_named(suffix: &str) -> Option<Word> {
    use Word::{Bool, F32, F64, I8, I16, I32, I64, I128, U8, U16, U32, U64, U128};
    match suffix {
        "usize" => Some(U64),
        "isize" => Some(I64),
        _ => [Bool, U8, U16, U32, U64, U128, I8, I16, I32, I64, I128, F32, F64]
            .into_iter()
            .find(|scalar| scalar.text().eq_ignore_ascii_case(suffix)),
    }
}

impl Body<'_> {
    /// `sign` is "-" for a literal that is negated, which may then be the type's minimum.
    pub(super) fn literal(&mut self, literal: &Lit, sign: &str, typing: Typing) -> Lowered {
        let (digits, suffix, unsuffixed) = match literal {
            Lit::Int(it) => (it.base10_digits().to_owned(), it.suffix(), Word::Integer),
            Lit::Float(it) => (it.base10_digits().to_owned(), it.suffix(), Word::Float),
            Lit::Bool(it) => (u8::from(it.value).to_string(), "bool", Word::Integer),
            Lit::Char(it) => (u32::from(it.value()).to_string(), "u32", Word::Integer),
            Lit::Byte(it) => (it.value().to_string(), "u8", Word::Integer),
            Lit::Str(_) | Lit::ByteStr(_) => return self.constant(literal, literal.span()),
            _ => return self.reject(literal, Fault::Syntax("this kind of literal")),
        };
        // A macro can pass a negative number as one literal.
        let digits = format!("{sign}{digits}").replace("--", "");
        let (shadow, ty) = match typing {
            _ if !suffix.is_empty() => {
                let scalar = scalar_named(suffix).map_or(suffix, |word| word.text());
                (self.gated(literal.to_token_stream()), tree![Word::Written, scalar])
            }
            Typing::Context => (literal.to_token_stream(), tree![unsuffixed]),
            Typing::Inferred => {
                let (shadow, fact) = self.typed(literal, literal.span());
                (shadow, tree![Word::Inferred, fact])
            }
        };
        Lowered::new(shadow, tree![Word::Literal, digits, ty])
    }

    /// An expression that rustc evaluates.
    pub(super) fn constant(&mut self, expression: impl ToTokens, span: Span) -> Lowered {
        self.evaluated("constant_fact", expression, span)
    }

    pub(super) fn evaluated(
        &mut self,
        reader: &str,
        expression: impl ToTokens,
        span: Span,
    ) -> Lowered {
        let (slot, fact) = self.read_slot(reader, span);
        Lowered::new(
            through(&slot, "constant", quote!(|| const { #expression })),
            tree![Word::Item, fact],
        )
    }

    /// Whether an expression is plainly constant, and needs no coercion inside it.
    pub(super) fn is_constant(&mut self, expression: &Expr) -> bool {
        match unwrapped(expression) {
            Expr::Lit(it) => !matches!(it.lit, Lit::ByteStr(_) | Lit::CStr(_)),
            Expr::Path(it) => self.is_capitalised_item(&it.path),
            Expr::Cast(it) => self.is_constant(&it.expr),
            Expr::Array(it) => it.elems.iter().all(|it| self.is_constant(it)),
            Expr::Tuple(it) => it.elems.iter().all(|it| self.is_constant(it)),
            Expr::Repeat(it) => self.is_constant(&it.expr),
            Expr::Struct(it) => {
                it.rest.is_none() && it.fields.iter().all(|it| self.is_constant(&it.expr))
            }
            Expr::Call(it) => {
                matches!(&*it.func, Expr::Path(callee) if self.is_capitalised_item(&callee.path))
                    && it.args.iter().all(|it| self.is_constant(it))
            }
            other => is_arithmetic(other),
        }
    }

    pub(super) fn is_capitalised_item(&mut self, path: &syn::Path) -> bool {
        path.segments.last().is_some_and(|it| names::is_capitalised(&it.ident))
            && path.get_ident().is_none_or(|name| self.resolve(name, false).is_none())
    }
}

/// Whether an expression is arithmetic on literals. On named constants an operator may be a call.
fn is_arithmetic(expression: &Expr) -> bool {
    match unwrapped(expression) {
        Expr::Lit(it) => matches!(it.lit, Lit::Int(_) | Lit::Float(_)),
        Expr::Unary(it) => !matches!(it.op, UnOp::Deref(_)) && is_arithmetic(&it.expr),
        Expr::Binary(it) => {
            let may_divide_by_zero = matches!(it.op, BinOp::Div(_) | BinOp::Rem(_))
                && !matches!(unwrapped(&it.right), Expr::Lit(_));
            !may_divide_by_zero && is_arithmetic(&it.left) && is_arithmetic(&it.right)
        }
        _ => false,
    }
}
