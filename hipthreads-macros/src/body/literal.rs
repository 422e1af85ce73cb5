//! Literals and constant expressions.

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

fn scalar_name(suffix: &str) -> String {
    match suffix {
        "usize" => "U64".into(),
        "isize" => "I64".into(),
        "bool" => "Bool".into(),
        _ => suffix.to_uppercase(),
    }
}

impl Body<'_> {
    /// `sign` is "-" for a literal that is negated, which may then be the type's minimum.
    pub(super) fn literal(&mut self, literal: &Lit, sign: &str, typing: Typing) -> Lowered {
        let (digits, suffix, unsuffixed) = match literal {
            Lit::Int(it) => (it.base10_digits().to_owned(), it.suffix(), "Integer"),
            Lit::Float(it) => (it.base10_digits().to_owned(), it.suffix(), "Float"),
            Lit::Bool(it) => (u8::from(it.value).to_string(), "bool", ""),
            Lit::Char(it) => (u32::from(it.value()).to_string(), "u32", ""),
            Lit::Byte(it) => (it.value().to_string(), "u8", ""),
            Lit::Str(_) | Lit::ByteStr(_) => return self.constant(literal, literal.span()),
            _ => return self.reject(literal, Fault::Syntax("this kind of literal")),
        };
        // A macro can pass a negative number as one literal.
        let digits = format!("{sign}{digits}").replace("--", "");
        let (shadow, ty) = match typing {
            _ if !suffix.is_empty() => {
                (self.gated(literal.to_token_stream()), format!("Written {}", scalar_name(suffix)))
            }
            Typing::Context => (literal.to_token_stream(), unsuffixed.into()),
            Typing::Inferred => {
                let (shadow, fact) = self.typed(literal, literal.span());
                (shadow, format!("Inferred {fact}"))
            }
        };
        Lowered::new(shadow, format!("Literal {digits} {ty}"))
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
            format!("Item {fact}"),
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
