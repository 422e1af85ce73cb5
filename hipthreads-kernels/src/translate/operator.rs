//! Operators and casts, with the checks that Rust makes.

use super::builder::{Builder, TypedPlace, Value, read};
use super::constant::truncate;
use super::place::Extension;
use super::scope::Hint;
use super::syntax::{Expr, FactId};
use super::{Flow, unexpected};
use crate::describe::{Callee, Fact};
use crate::ir::types::{Scalar, Type, TypeRef};
use crate::ir::{BinaryOp, Operand, Rvalue, UnaryOp};

/// An operator that is a call to a trait's method.
struct Overload {
    right: TypeRef,
    callee: Callee,
}

fn is_comparison(op: BinaryOp) -> bool {
    use BinaryOp::{Eq, Ge, Gt, Le, Lt, Ne};
    matches!(op, Eq | Ne | Lt | Le | Gt | Ge)
}

fn minimum(scalar: Scalar) -> Operand {
    Operand::Scalar(scalar, 1 << (8 * scalar.size() - 1))
}

impl Builder<'_> {
    /// `None` if both operands are scalars or references to them.
    fn overload(&self, fact: Option<FactId>) -> Flow<Option<Overload>> {
        let Some(fact) = fact.map(|fact| self.fact(fact)) else { return Ok(None) };
        let Fact::Operator { left, right, callee } = fact else { return unexpected(&fact) };
        let is_scalar = |mut ty| {
            while let Some((to, _)) = self.translator.describer.referent(ty) {
                ty = to;
            }
            self.as_scalar(ty).is_some()
        };
        Ok((!is_scalar(left) || !is_scalar(right)).then_some(Overload { right, callee }))
    }

    /// Reads the scalar behind any number of references.
    fn load_scalar(&mut self, mut value: Value) -> Flow<(Scalar, Operand)> {
        loop {
            if let Some(scalar) = self.as_scalar(value.ty) {
                return Ok((scalar, value.operand));
            }
            let typed = self.pointee(value)?;
            value = self.peek(&typed);
        }
    }

    pub fn overflow_checks(&self) -> bool {
        self.instance().header.overflow_checks
    }

    pub fn unary(&mut self, op: UnaryOp, fact: Option<FactId>, inner: &Expr) -> Flow<Value> {
        let value = self.value(inner, Hint::NONE)?;
        match self.overload(fact)? {
            Some(overload) => self.call_values(overload.callee, vec![value]),
            None => self.scalar_unary(op, value),
        }
    }

    fn scalar_unary(&mut self, op: UnaryOp, value: Value) -> Flow<Value> {
        let (scalar, operand) = self.load_scalar(value)?;
        if op == UnaryOp::Neg && scalar.is_signed() && self.overflow_checks() {
            let overflows = self.compare(BinaryOp::Eq, operand.clone(), minimum(scalar));
            self.panic_if(overflows, "attempt to negate with overflow")?;
        }
        let ty = self.types().scalar(scalar);
        Ok(self.temporary(ty, Rvalue::Unary(op, operand)))
    }

    pub fn binary(
        &mut self,
        op: BinaryOp,
        fact: Option<FactId>,
        left: &Expr,
        right: &Expr,
    ) -> Flow<Value> {
        let Some(overload) = self.overload(fact)? else {
            let sides = self.in_order(2, |this, at| match [left, right][at] {
                // Generic code compares by reference, which moves nothing into a closure.
                side if is_comparison(op) && side.is_place() => {
                    this.place(side, false, Extension::NONE).map(|typed| this.peek(&typed))
                }
                side => this.value(side, Hint::NONE),
            })?;
            return self.scalar_binary(op, sides[0].clone(), sides[1].clone());
        };
        let arguments = if is_comparison(op) {
            self.in_order(2, |this, at| this.borrowed([left, right][at], false))?
        } else {
            let sides = [(left, Hint::NONE), (right, Hint::of(overload.right))];
            self.operands(2, |this, at| this.value(sides[at].0, sides[at].1))?
        };
        self.call_values(overload.callee, arguments)
    }

    fn borrowed(&mut self, expression: &Expr, mutable: bool) -> Flow<Value> {
        let typed = self.place(expression, mutable, Extension::NONE)?;
        Ok(self.borrow(&typed, mutable))
    }

    /// `left op= right`. Rust evaluates the right side first only if it knows both to be scalars
    /// before it instantiates the function, which the second fact says where the order can show.
    pub fn compound(
        &mut self,
        op: BinaryOp,
        (fact, built_in): (FactId, Option<FactId>),
        left: &Expr,
        right: &Expr,
    ) -> Flow<Value> {
        if let Some(overload) = self.overload(Some(fact))? {
            let arguments =
                vec![self.borrowed(left, true)?, self.value(right, Hint::of(overload.right))?];
            return self.call_values(overload.callee, arguments);
        }
        let (typed, right) = if built_in.map(|it| self.number_fact(it)).transpose()? == Some(1) {
            if self.outer_variables.is_closure {
                self.place_type(left)?;
            }
            let right = self.value(right, Hint::NONE)?;
            (self.place(left, true, Extension::NONE)?, right)
        } else {
            let typed = self.place(left, true, Extension::NONE)?;
            self.note_order(&typed);
            (typed, self.value(right, Hint::NONE)?)
        };
        let left = self.peek(&typed);
        let result = self.scalar_binary(op, left, right)?;
        self.overwrite(&typed, result)?;
        Ok(self.unit())
    }

    fn scalar_binary(&mut self, op: BinaryOp, left: Value, right: Value) -> Flow<Value> {
        let (scalar, left) = self.load_scalar(left)?;
        let (right_scalar, right) = self.load_scalar(right)?;
        if !scalar.is_float() {
            self.check_integer_operation(op, (scalar, &left), (right_scalar, &right))?;
        }
        let ty = self.types().scalar(if is_comparison(op) { Scalar::Bool } else { scalar });
        Ok(self.temporary(ty, Rvalue::Binary(op, left, right)))
    }

    fn check_integer_operation(
        &mut self,
        op: BinaryOp,
        (scalar, left): (Scalar, &Operand),
        (right_scalar, right): (Scalar, &Operand),
    ) -> Flow<()> {
        let verb = match op {
            BinaryOp::Div | BinaryOp::Rem => return self.check_division(op, scalar, left, right),
            _ if !self.overflow_checks() => return Ok(()),
            BinaryOp::Add => "add",
            BinaryOp::Sub => "subtract",
            BinaryOp::Mul => "multiply",
            BinaryOp::Shl => "shift left",
            BinaryOp::Shr => "shift right",
            _ => return Ok(()),
        };
        let overflows = if matches!(op, BinaryOp::Shl | BinaryOp::Shr) {
            let bits = 8 * scalar.size() as u128;
            if matches!(right, Operand::Scalar(_, count) if *count < bits) {
                return Ok(());
            }
            // As an unsigned number, a negative count is too large as well.
            let unsigned = if right_scalar.size() == 16 { Scalar::U128 } else { Scalar::U64 };
            let count = self.scalar_local(unsigned, Rvalue::Cast(right.clone()));
            self.compare(BinaryOp::Ge, read(count), Operand::Scalar(unsigned, bits))
        } else {
            read(
                self.scalar_local(Scalar::Bool, Rvalue::Overflows(op, left.clone(), right.clone())),
            )
        };
        self.panic_if(overflows, &format!("attempt to {verb} with overflow"))
    }

    fn check_division(
        &mut self,
        op: BinaryOp,
        scalar: Scalar,
        left: &Operand,
        right: &Operand,
    ) -> Flow<()> {
        let (by_zero, overflow) = match op {
            BinaryOp::Div => ("attempt to divide by zero", "attempt to divide with overflow"),
            _ => (
                "attempt to calculate the remainder with a divisor of zero",
                "attempt to calculate the remainder with overflow",
            ),
        };
        let may_be = |bits| !matches!(right, Operand::Scalar(_, divisor) if *divisor != bits);
        if may_be(0) {
            let zero = self.compare(BinaryOp::Eq, right.clone(), Operand::Scalar(scalar, 0));
            self.panic_if(zero, by_zero)?;
        }
        let minus_one = truncate(u128::MAX, scalar);
        if scalar.is_signed() && may_be(minus_one) {
            let lowest = self.compare(BinaryOp::Eq, left.clone(), minimum(scalar));
            let negates =
                self.compare(BinaryOp::Eq, right.clone(), Operand::Scalar(scalar, minus_one));
            let both = self.compare(BinaryOp::BitAnd, lowest, negates);
            self.panic_if(both, overflow)?;
        }
        Ok(())
    }

    pub fn cast(&mut self, inner: &Expr, ty: TypeRef, hint: Hint) -> Flow<Value> {
        let describer = &self.translator.describer;
        let wanted =
            (describer.owned(ty).is_some() || describer.erased(ty).is_some()).then_some(ty);
        let hint = Hint { ty: wanted, extend_to: hint.extend_to, ..Hint::NONE };
        let value = self.cast_operand(inner, self.as_scalar(ty), hint, false)?;
        let describer = &self.translator.describer;
        let is_raw = describer.is(value.ty, |it| it.raw_pointer);
        match self.shape(value.ty) {
            _ if value.ty == ty => Ok(value),
            shape
                if matches!(shape, Type::Enum { .. })
                    || describer.is(value.ty, |it| it.is_compiled) =>
            {
                let subject = self.materialize(value, None);
                self.discriminant(&subject, ty)
            }
            Type::Pointer { .. } | Type::Struct { .. } if !is_raw => self.coerce(value, ty),
            _ => Ok(self.temporary(ty, Rvalue::Cast(value.operand))),
        }
    }

    /// A literal takes its type from the cast, through blocks and unary operators.
    fn cast_operand(
        &mut self,
        inner: &Expr,
        target: Option<Scalar>,
        hint: Hint,
        is_own_scope: bool,
    ) -> Flow<Value> {
        match inner {
            Expr::At(line, column, inner) => {
                self.at(*line, *column, |this| this.cast_operand(inner, target, hint, is_own_scope))
            }
            Expr::Literal(literal) => self.literal(literal, target),
            Expr::Unary(op, None, inner) => {
                let value = self.cast_operand(inner, target, hint, false)?;
                self.scalar_unary(*op, value)
            }
            Expr::Block(edition, statements, Some(tail)) => {
                self.block(*edition, statements, |this, is_own_scope| {
                    this.cast_operand(tail, target, hint, is_own_scope)
                })
            }
            _ => self.value_in(inner, hint, is_own_scope),
        }
    }

    /// An enum's discriminant, as the integer type `ty`.
    pub fn discriminant(&mut self, subject: &TypedPlace, ty: TypeRef) -> Flow<Value> {
        self.look_inside(subject.ty)?;
        let Some(scalar) = self.as_scalar(ty) else { return unexpected(self.shape(ty)) };
        let behaviour = self.translator.describer.behaviours.get(&subject.ty);
        let discriminants = behaviour.map(|it| it.discriminants.clone()).unwrap_or_default();
        let index = self.scalar_local(Scalar::U32, Rvalue::VariantOf(subject.place.clone()));
        let result = self.store(ty, Rvalue::Cast(read(index)));
        for (variant, discriminant) in (0..).zip(discriminants) {
            if discriminant != i128::from(variant) {
                let holds = self.holds_variant(subject, variant);
                let value = Operand::Scalar(scalar, truncate(discriminant as u128, scalar));
                self.when(holds, |this| {
                    this.assign(result.into(), Rvalue::Use(value));
                    Ok(())
                })?;
            }
        }
        Ok(self.temporary_in(result))
    }
}
