//! Constant promotion: `&[LIMIT + 1, 2]` is a `'static` reference in Rust, so its operand must be
//! worked out here and kept in read-only data.

use super::builder::{Builder, TypedPlace};
use super::constant::truncate;
use super::scope::Hint;
use super::syntax::{Expr, FactId};
use crate::describe::Fact;
use crate::ir::types::{Scalar, Type, TypeRef};
use crate::ir::{BinaryOp, Operand, Static, UnaryOp, Value};

type Known = (TypeRef, Value);

/// A scalar with its bits read as a number.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Number {
    Unsigned(u128),
    Signed(i128),
    Float(f64),
}

impl Builder<'_> {
    /// The static that Rust would make of this operand of `&`, if any.
    pub fn promoted(&mut self, operand: &Expr) -> Option<TypedPlace> {
        let (ty, value) = self.evaluate(operand, None)?;
        self.translator.is_shareable(ty, &value).then(|| self.static_spot(ty, value))
    }

    /// `None` for whatever is not constant, or would panic.
    fn evaluate(&mut self, expression: &Expr, wanted: Option<TypeRef>) -> Option<Known> {
        let (ty, value) = match expression {
            Expr::At(_, _, inner) => return self.evaluate(inner, wanted),
            Expr::Block(_, statements, Some(tail)) if statements.is_empty() => {
                return self.evaluate(tail, wanted);
            }
            Expr::Item(fact) if matches!(self.fact(*fact), Fact::Constant { .. }) => {
                let Fact::Constant { ty, bytes } = self.fact(*fact) else { return None };
                (ty, self.translator.parse_constant(ty, &bytes).ok()?)
            }
            Expr::Item(_) | Expr::Closure(_) => self.evaluate_callable(expression, wanted?)?,
            Expr::Unsized(fact, inner) => {
                let Fact::Unsizing { to, implementation, .. } = self.fact(*fact) else {
                    return None;
                };
                let (_, Value::Pointer(id)) = self.evaluate(inner, None)? else { return None };
                (to, Value::Erased(id, self.translator.add_implementation(*implementation)))
            }
            Expr::Tuple(elements) => {
                let (mut types, mut values) = (Vec::new(), Vec::new());
                for (index, element) in elements.iter().enumerate() {
                    let wanted =
                        wanted.and_then(|ty| Some(self.types().fields(ty, 0).get(index)?.ty));
                    let (ty, value) = self.evaluate(element, wanted)?;
                    types.push(ty);
                    values.push(value);
                }
                (self.types().tuple(&types), Value::Aggregate(0, values))
            }
            Expr::Array(ty, elements) => {
                let ty = self.type_fact(*ty).ok()?;
                let element = self.element_type(ty);
                let values = elements.iter().map(|it| Some(self.evaluate(it, element)?.1));
                (ty, Value::Aggregate(0, values.collect::<Option<_>>()?))
            }
            Expr::Repeat(ty, element) => {
                let ty = self.type_fact(*ty).ok()?;
                let &Type::Array(element_type, length) = self.shape(ty) else { return None };
                let (_, value) = self.evaluate(element, Some(element_type))?;
                (ty, Value::Repeat(Box::new(value), length))
            }
            Expr::Construct(ty, name, written, base) => {
                let ty = self.type_fact(*ty).ok()?;
                let variant = self.variant(ty, name).ok()?;
                let mut values = Vec::new();
                for (index, field) in self.types().fields(ty, variant).to_vec().iter().enumerate() {
                    values.push(match written.iter().find(|(name, _)| *name == field.name) {
                        Some((_, value)) => self.evaluate(value, Some(field.ty))?.1,
                        None => part(self.evaluate(base.as_ref()?, None)?.1, index)?,
                    });
                }
                (ty, Value::Aggregate(variant, values))
            }
            Expr::Field(base, name, _) => {
                let (ty, value) = self.evaluate(base, None)?;
                let fields = self.types().fields(ty, 0);
                let index = fields.iter().position(|field| field.name == *name)?;
                (fields[index].ty, part(value, index)?)
            }
            Expr::Index(_, _, base, index) => {
                let (ty, value) = self.evaluate(base, None)?;
                let &Type::Array(element, length) = self.shape(ty) else { return None };
                let (_, index) = self.evaluate_scalar(index, None)?;
                (index < length.into()).then_some((element, part(value, index as usize)?))?
            }
            Expr::Call(fact, _, arguments) => self.evaluate_call(*fact, arguments)?,
            Expr::Deref(inner) if matches!(**inner, Expr::Borrow(false, _)) => {
                let (_, Value::Pointer(id)) = self.evaluate(inner, None)? else { return None };
                let Static { ty, value } = self.translator.module.statics[id.index()].clone();
                (ty, value)
            }
            Expr::Borrow(false, inner) => {
                let describer = &self.translator.describer;
                let erased = wanted.and_then(|ty| describer.followed(ty));
                let erased = erased.filter(|to| describer.erased(*to).is_some());
                let (ty, value) = self.evaluate(inner, erased)?;
                self.translator.is_shareable(ty, &value).then_some(())?;
                let id = self.translator.intern_static(Static { ty, value });
                match erased.filter(|to| *to != ty) {
                    Some(to) => {
                        (wanted?, Value::Erased(id, self.translator.add_callable(ty, to).into()))
                    }
                    None => (self.types().pointer(ty, false), Value::Pointer(id)),
                }
            }
            Expr::Cast(ty, inner) if !self.is_number(self.type_fact(*ty).ok()?) => {
                self.evaluate(inner, self.type_fact(*ty).ok())?
            }
            Expr::Literal(_) | Expr::Unary(..) | Expr::Binary(..) | Expr::Cast(..) => {
                let (scalar, bits) = self.evaluate_scalar(expression, None)?;
                (self.types().scalar(scalar), Value::Bits(bits))
            }
            _ => return None,
        };
        // A pointer to an array is one to a slice too.
        let describer = &self.translator.describer;
        let pointee = |ty| describer.referent(ty).and_then(|(to, _)| self.element_type(to));
        match wanted.filter(|it| !describer.is_opaque(*it)) {
            Some(wanted) if wanted != ty => {
                (pointee(ty)? == pointee(wanted)?).then_some((wanted, value))
            }
            _ => Some((ty, value)),
        }
    }

    fn is_number(&self, ty: TypeRef) -> bool {
        self.as_scalar(ty).is_some() && self.translator.describer.erased(ty).is_none()
    }

    /// A function, or a closure that captures nothing, which becomes a function pointer or a `dyn`.
    fn evaluate_callable(&mut self, expression: &Expr, wanted: TypeRef) -> Option<Known> {
        self.translator.describer.erased(wanted)?;
        let value = self.unreached(|this| match expression {
            Expr::Closure(closure) => this.closure(closure, Hint::of(wanted)),
            _ => this.value(expression, Hint::NONE),
        });
        let ty = value.ok()??.ty;
        self.types().fields(ty, 0).is_empty().then_some(())?;
        Some(match self.translator.describer.is_opaque(wanted) {
            true => (ty, Value::Aggregate(0, Vec::new())),
            false => (wanted, Value::Bits(self.translator.add_callable(ty, wanted).into())),
        })
    }

    /// A call to one of the few functions of `core` that Rust promotes.
    fn evaluate_call(&mut self, fact: FactId, arguments: &[Expr]) -> Option<Known> {
        let (Fact::Callee(callee) | Fact::Function { callee, .. }) = self.fact(fact) else {
            return None;
        };
        let instance = self.translator.instance(callee).ok()?;
        let code = instance.code().filter(|code| code.library)?;
        let value = match (instance.header.name, self.shape(instance.output)) {
            ("new", Type::Struct { name, .. }) if name == "Inclusive" => {
                let bounds = arguments.iter().map(|it| Some(self.evaluate(it, None)?.1));
                Value::Aggregate(0, bounds.chain([Some(Value::Bits(0))]).collect::<Option<_>>()?)
            }
            // The library writes each of these as a constant.
            ("size_of" | "align_of" | "min_value" | "max_value", _) => {
                let Expr::Block(_, _, Some(tail)) = &code.body else { return None };
                let Expr::Item(fact) = **tail else { return None };
                let Fact::Constant { ty, bytes } = instance.fact(fact) else { return None };
                self.translator.parse_constant(*ty, bytes).ok()?
            }
            _ => return None,
        };
        Some((instance.output, value))
    }

    /// `cast` is the type that a cast around the expression suggests to a literal.
    fn evaluate_scalar(
        &mut self,
        expression: &Expr,
        cast: Option<Scalar>,
    ) -> Option<(Scalar, u128)> {
        match expression {
            Expr::At(_, _, inner) => self.evaluate_scalar(inner, cast),
            Expr::Block(_, statements, Some(tail)) if statements.is_empty() => {
                self.evaluate_scalar(tail, cast)
            }
            Expr::Literal(literal) => match self.literal(literal, cast).ok()?.operand {
                Operand::Scalar(scalar, bits) => Some((scalar, bits)),
                _ => None,
            },
            Expr::Unary(op, _, inner) => {
                let (scalar, bits) = self.evaluate_scalar(inner, cast)?;
                let bits = match (op, read(scalar, bits)) {
                    (UnaryOp::Neg, Number::Float(value)) => convert(Number::Float(-value), scalar),
                    (UnaryOp::Neg, _) => {
                        arithmetic(BinaryOp::Sub, scalar, [0, bits], self.overflow_checks())?
                    }
                    (UnaryOp::Not, _) if scalar == Scalar::Bool => bits ^ 1,
                    (UnaryOp::Not, _) => truncate(!bits, scalar),
                };
                Some((scalar, bits))
            }
            Expr::Binary(op, _, left, right) => {
                let ((scalar, left), (_, right)) =
                    (self.evaluate_scalar(left, None)?, self.evaluate_scalar(right, None)?);
                match compare(*op, read(scalar, left), read(scalar, right)) {
                    Some(holds) => Some((Scalar::Bool, holds.into())),
                    None => Some((
                        scalar,
                        arithmetic(*op, scalar, [left, right], self.overflow_checks())?,
                    )),
                }
            }
            Expr::Cast(ty, inner) => {
                let target = self.as_scalar(self.type_fact(*ty).ok()?)?;
                let number = match self.evaluate_scalar(inner, Some(target)) {
                    Some((scalar, bits)) => read(scalar, bits),
                    None => Number::Signed(self.evaluate_discriminant(inner)?),
                };
                Some((target, convert(number, target)))
            }
            _ => match self.evaluate(expression, None)? {
                (ty, Value::Bits(bits)) => Some((self.as_scalar(ty)?, bits)),
                _ => None,
            },
        }
    }

    fn evaluate_discriminant(&mut self, expression: &Expr) -> Option<i128> {
        let (ty, Value::Aggregate(variant, _)) = self.evaluate(expression, None)? else {
            return None;
        };
        let written = &self.translator.describer.behaviours.get(&ty)?.discriminants;
        Some(written.get(variant as usize).copied().unwrap_or(variant.into()))
    }
}

fn part(value: Value, index: usize) -> Option<Value> {
    match value {
        Value::Aggregate(_, parts) => parts.into_iter().nth(index),
        Value::Repeat(element, _) => Some(*element),
        _ => None,
    }
}

fn read(scalar: Scalar, bits: u128) -> Number {
    let unused = 128 - 8 * scalar.size();
    match scalar {
        Scalar::F32 => Number::Float(f32::from_bits(bits as u32).into()),
        Scalar::F64 => Number::Float(f64::from_bits(bits as u64)),
        _ if scalar.is_signed() => Number::Signed((bits << unused) as i128 >> unused),
        _ => Number::Unsigned(bits),
    }
}

/// `number as target`.
fn convert(number: Number, target: Scalar) -> u128 {
    let unused = 128 - 8 * target.size();
    let bits = match (number, target) {
        (Number::Unsigned(it), Scalar::F32) => (it as f32).to_bits().into(),
        (Number::Signed(it), Scalar::F32) => (it as f32).to_bits().into(),
        (Number::Float(it), Scalar::F32) => (it as f32).to_bits().into(),
        (Number::Unsigned(it), Scalar::F64) => (it as f64).to_bits().into(),
        (Number::Signed(it), Scalar::F64) => (it as f64).to_bits().into(),
        (Number::Float(it), Scalar::F64) => it.to_bits().into(),
        (Number::Unsigned(it), _) => it,
        (Number::Signed(it), _) => it as u128,
        (Number::Float(it), _) if target.is_signed() => {
            (it as i128).clamp(i128::MIN >> unused, i128::MAX >> unused) as u128
        }
        (Number::Float(it), _) => (it as u128).min(u128::MAX >> unused),
    };
    truncate(bits, target)
}

fn compare(op: BinaryOp, left: Number, right: Number) -> Option<bool> {
    Some(match op {
        BinaryOp::Eq => left == right,
        BinaryOp::Ne => left != right,
        BinaryOp::Lt => left < right,
        BinaryOp::Le => left <= right,
        BinaryOp::Gt => left > right,
        BinaryOp::Ge => left >= right,
        _ => return None,
    })
}

/// Integers wrap: `checks` says whether that is a panic, which the code that runs instead reports.
fn arithmetic(
    op: BinaryOp,
    scalar: Scalar,
    [left, right]: [u128; 2],
    checks: bool,
) -> Option<u128> {
    let width = 8 * scalar.size() as u128;
    macro_rules! overflowing {
        ($variant:ident, $left:ident, $right:ident) => {{
            let (value, overflows) = match op {
                BinaryOp::Add => $left.overflowing_add($right),
                BinaryOp::Sub => $left.overflowing_sub($right),
                BinaryOp::Mul => $left.overflowing_mul($right),
                BinaryOp::Div => ($left.checked_div($right)?, false),
                BinaryOp::Rem => ($left.checked_rem($right)?, false),
                BinaryOp::BitAnd => ($left & $right, false),
                BinaryOp::BitOr => ($left | $right, false),
                BinaryOp::BitXor => ($left ^ $right, false),
                _ if right >= width && checks => return None,
                BinaryOp::Shl => return Some(truncate(left << (right % width), scalar)),
                _ => ($left >> (right % width), false),
            };
            (Number::$variant(value), overflows)
        }};
    }
    let (exact, overflows) = match (read(scalar, left), read(scalar, right)) {
        (Number::Unsigned(a), Number::Unsigned(b)) => overflowing!(Unsigned, a, b),
        // `MIN / -1` and `MIN % -1` always panic.
        (_, Number::Signed(-1))
            if matches!(op, BinaryOp::Div | BinaryOp::Rem) && left == 1 << (width - 1) =>
        {
            return None;
        }
        (Number::Signed(a), Number::Signed(b)) => overflowing!(Signed, a, b),
        // An `f64` is wide enough that rounding its result again gives the `f32` one.
        (Number::Float(a), Number::Float(b)) => {
            let value = match op {
                BinaryOp::Add => a + b,
                BinaryOp::Sub => a - b,
                BinaryOp::Mul => a * b,
                BinaryOp::Div => a / b,
                _ => a % b,
            };
            return Some(convert(Number::Float(value), scalar));
        }
        _ => return None,
    };
    let bits = convert(exact, scalar);
    (!checks || !overflows && read(scalar, bits) == exact).then_some(bits)
}
