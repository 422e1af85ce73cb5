//! Expressions that yield a value.

use super::builder::{Builder, Value};
use super::place::Extension;
use super::scope::Hint;
use super::syntax::{Expr, VariantName};
use super::{Flow, Stop, unexpected};
use crate::ir::types::{Type, TypeRef};
use crate::ir::{Location, Operand, Rvalue, Step};

impl Builder<'_> {
    /// Evaluates an expression, and coerces it to the hint's type.
    pub fn value(&mut self, expression: &Expr, hint: Hint) -> Flow<Value> {
        self.value_in(expression, hint, false)
    }

    /// The same, where the expression may be all that its scope of temporaries holds.
    pub fn value_in(&mut self, expression: &Expr, hint: Hint, is_own_scope: bool) -> Flow<Value> {
        if let Expr::At(line, column, inner) = expression {
            return self.at(*line, *column, |this| this.value_in(inner, hint, is_own_scope));
        }
        let outer = std::mem::replace(&mut self.is_temporary_scope, is_own_scope);
        let value = self.uncoerced(expression, hint);
        self.is_temporary_scope = outer;
        let value = value?;
        match hint.ty {
            Some(ty) => self.coerce(value, ty),
            None => Ok(value),
        }
    }

    /// Translates something that the user wrote at this line and column.
    pub fn at<T>(
        &mut self,
        line: u32,
        column: u32,
        body: impl FnOnce(&mut Self) -> Flow<T>,
    ) -> Flow<T> {
        if self.library {
            return body(self);
        }
        let file = self.instance().header.file;
        let outer =
            self.location.replace(self.translator.location(Location { file, line, column }));
        let result = body(self);
        // An error keeps the location for its message.
        if !matches!(result, Err(Stop::Error(_))) {
            self.location = outer.or(self.location);
        }
        result
    }

    fn uncoerced(&mut self, expression: &Expr, hint: Hint) -> Flow<Value> {
        match expression {
            Expr::At(..) => self.value(expression, hint),
            Expr::Scoped(inner) => self.contained(inner, hint),
            Expr::ByEdition(edition, old, new) => {
                self.value(if self.number_fact(*edition)? < 2021 { old } else { new }, hint)
            }
            Expr::Literal(literal) => self.literal(literal, None),
            Expr::Item(fact) => self.item(&self.fact(*fact)),
            Expr::Variable(_)
            | Expr::Copies(..)
            | Expr::Field(..)
            | Expr::Index(..)
            | Expr::Deref(_) => self.read_place(expression, hint),
            Expr::Drop(inner) => {
                let value = self.value(inner, Hint::UNCOERCED)?;
                self.discard(value);
                Ok(self.unit())
            }
            Expr::Tuple(elements) => self.tuple(elements, hint),
            Expr::Array(ty, elements) => {
                let ty = self.type_fact(*ty)?;
                let hint = Hint { ty: self.element_type(ty), is_uncoerced: false, ..hint };
                let values =
                    self.operands(elements.len(), |this, at| this.value(&elements[at], hint))?;
                Ok(self.aggregate(ty, 0, values))
            }
            Expr::Repeat(ty, element) => self.repeated(self.type_fact(*ty)?, element),
            Expr::Construct(ty, name, fields, base) => {
                self.construct(self.type_fact(*ty)?, name, fields, base.as_deref(), hint)
            }
            Expr::Borrow(mutable, inner) => {
                let extension = Extension { of_place: hint.extend_to, of_borrows: hint.extend_to };
                let typed = self.borrowable(inner, *mutable, extension)?;
                Ok(self.borrow(&typed, *mutable))
            }
            Expr::Unary(op, fact, inner) => self.unary(*op, *fact, inner),
            Expr::Binary(op, fact, left, right) => self.binary(*op, *fact, left, right),
            Expr::Compound(op, fact, built_in, left, right) => {
                self.compound(*op, (*fact, *built_in), left, right)
            }
            Expr::And(..) | Expr::Or(..) => self.condition_value(expression),
            Expr::Assign(left, right) => self.assignment(left, right),
            Expr::Cast(ty, inner) => self.cast(inner, self.type_fact(*ty)?, hint),
            Expr::Call(fact, written, arguments) | Expr::Method(fact, written, arguments) => {
                self.call(*fact, *written, arguments, matches!(expression, Expr::Method(..)), hint)
            }
            Expr::Unsized(fact, inner) => self.unsized_value(*fact, inner, hint),
            Expr::Invoke(callee, arguments) => self.invoke(callee, arguments),
            Expr::Closure(closure) => self.closure(closure, hint),
            Expr::Block(edition, statements, tail) => {
                self.block(*edition, statements, |this, is_own_scope| match tail {
                    Some(tail) => this.value_in(tail, hint, is_own_scope),
                    None => Ok(this.unit()),
                })
            }
            Expr::Labelled(label, body) => self.labelled(*label, body, hint),
            Expr::If(edition, condition, yes, no) => {
                self.if_else(*edition, condition, yes, no.as_deref(), hint)
            }
            Expr::Match(subject, arms) => self.match_arms(subject, arms, hint),
            Expr::Loop(label, body) => self.repeat(*label, body, hint),
            Expr::Break(label, value) => self.break_to(*label, value.as_deref()),
            Expr::Continue(label) => self.continue_at(*label),
            Expr::Return(value) => self.return_expression(value.as_deref()),
            Expr::Message(kind, fact, arguments) => self.message(*kind, *fact, arguments),
            Expr::Let(..) => unexpected(expression),
        }
    }

    fn read_place(&mut self, expression: &Expr, hint: Hint) -> Flow<Value> {
        let is_borrowed_again = hint.ty.is_some_and(|ty| self.is_unique_reference(ty));
        let typed = self.place(expression, is_borrowed_again, Extension::NONE)?;
        match self.is_unique_reference(typed.ty) && (hint.ty.is_some() || !hint.is_uncoerced) {
            true => Ok(self.peek(&typed)),
            false => self.take(&typed),
        }
    }

    /// `[element; N]`. With no elements, a constant is never made and anything else is dropped.
    fn repeated(&mut self, ty: TypeRef, element: &Expr) -> Flow<Value> {
        let value = self.value(element, Hint::NONE.with_type(self.element_type(ty)))?;
        if !matches!(self.shape(ty), Type::Array(_, 0)) {
            let operand = self.release(value).operand;
            return Ok(self.temporary(ty, Rvalue::Repeat(operand)));
        }
        match element {
            Expr::Item(_) => drop(self.release(value)),
            _ => self.discard(value),
        }
        Ok(Value { operand: Operand::Undefined(ty), ty })
    }

    pub fn aggregate(&mut self, ty: TypeRef, variant: u32, fields: Vec<Value>) -> Value {
        let operands = self.consume(fields);
        self.temporary(ty, Rvalue::Aggregate(variant, operands))
    }

    fn tuple(&mut self, elements: &[Expr], hint: Hint) -> Flow<Value> {
        if elements.is_empty() {
            return Ok(self.unit());
        }
        let values = self.operands(elements.len(), |this, index| {
            let wanted = hint.ty.and_then(|ty| Some(this.types().fields(ty, 0).get(index)?.ty));
            this.value(&elements[index], hint.with_type(wanted))
        })?;
        let types: Vec<_> = values.iter().map(|value| value.ty).collect();
        let ty = self.types().tuple(&types);
        Ok(self.aggregate(ty, 0, values))
    }

    fn construct(
        &mut self,
        ty: TypeRef,
        name: &VariantName,
        written: &[(&str, Expr)],
        base: Option<&Expr>,
        hint: Hint,
    ) -> Flow<Value> {
        let variant = self.variant(ty, name)?;
        let fields = self.types().fields(ty, variant).to_vec();
        let position = |name: &str| fields.iter().position(|field| field.name == name);
        let Some(indices) = written.iter().map(|it| position(it.0)).collect::<Option<Vec<_>>>()
        else {
            return unexpected(name);
        };
        let mut values = vec![None; fields.len()];
        let mut rest = None;
        self.with_waiting_operands(|this, owner| {
            this.in_order(written.len() + usize::from(base.is_some()), |this, at| {
                let Some(((_, expression), &index)) = written.get(at).zip(indices.get(at)) else {
                    rest = base.map(|it| this.place(it, false, Extension::NONE)).transpose()?;
                    return Ok(());
                };
                let value = this.value(expression, hint.with_type(Some(fields[index].ty)))?;
                let is_last = at + 1 == written.len() && base.is_none();
                values[index] = Some(if is_last { value } else { this.keep_waiting(value, owner) });
                Ok(())
            })
        })?;
        if let Some(base) = rest {
            for (value, field) in values.iter_mut().zip(self.fields(&base, 0)) {
                if value.is_none() {
                    *value = Some(self.take(&field)?);
                }
            }
        }
        match values.into_iter().collect() {
            Some(values) => Ok(self.aggregate(ty, variant, values)),
            None => unexpected(name),
        }
    }

    fn assignment(&mut self, left: &Expr, right: &Expr) -> Flow<Value> {
        // The right side runs first, but is coerced to the type of the left.
        let ty = self.place_type(left)?;
        let (value, typed) = self.with_waiting_operands(|this, owner| {
            let value = this.value(right, Hint::NONE.with_type(ty))?;
            // rustc builds a tuple or an array only once it has the place.
            let is_apart = matches!(right, Expr::Tuple(_) | Expr::Array(..));
            let parts = match is_apart && this.needs_drop(value.ty) {
                true => this.take_apart(value.clone())?,
                false => Vec::new(),
            };
            if parts.is_empty() {
                return Ok((
                    this.keep_waiting(value, owner),
                    this.place(left, true, Extension::NONE)?,
                ));
            }
            let parts = parts.into_iter().map(|it| this.keep_waiting(it, owner)).collect();
            let typed = this.place(left, true, Extension::NONE)?;
            Ok((this.aggregate(value.ty, 0, parts), typed))
        })?;
        self.overwrite(&typed, value)?;
        Ok(self.unit())
    }

    /// The elements of a tuple or an array.
    fn take_apart(&mut self, whole: Value) -> Flow<Vec<Value>> {
        let whole = self.materialize(whole, None);
        let parts = match *self.shape(whole.ty) {
            Type::Array(ty, length) => {
                (0..length).map(|at| whole.then(Step::Element(at), ty)).collect()
            }
            _ => self.fields(&whole, 0),
        };
        parts.iter().map(|part| self.take(part)).collect()
    }
}
