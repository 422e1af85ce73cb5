//! Evaluates operations whose inputs are known. Floating-point arithmetic is left to the device.

use std::cmp::Ordering;

use crate::ir::flat::{Kind, Operation, Value};
use crate::ir::{BinaryOp, UnaryOp};

/// The value of an operation that gives a `kind`, if it is known or is one of the inputs.
pub fn fold(operation: Operation, kind: Kind, variables: &[Kind]) -> Option<Value> {
    let constant = |bits: u128| Value::Constant(kind, bits & kind.mask());
    match operation {
        Operation::Load(_) | Operation::Aligned(Value::Variable(_)) => None,
        Operation::Copy(value) | Operation::Aligned(value) => Some(value),
        Operation::Cast(value) | Operation::Reinterpret(value) => match value {
            Value::Undefined(_) => Some(Value::Undefined(kind)),
            Value::Variable(variable) => (variables[variable] == kind).then_some(value),
            Value::Slot(..) | Value::Static(..) => (kind == Kind::Pointer).then_some(value),
            Value::Constant(_, bits) if matches!(operation, Operation::Reinterpret(_)) => {
                Some(constant(bits))
            }
            Value::Constant(..) if kind.scalar().is_float() => None,
            Value::Constant(..) => integer(value).map(|(from, bits)| constant(from.extend(bits))),
        },
        Operation::Unary(op, value) => integer(value).map(|(_, bits)| match op {
            UnaryOp::Neg => constant(bits.wrapping_neg()),
            UnaryOp::Not => constant(!bits),
        }),
        Operation::Offset(pointer, bytes) => match (pointer, integer(bytes)?.1 as i64) {
            (_, 0) => Some(pointer),
            (Value::Slot(slot, at), bytes) => Some(Value::Slot(slot, at.wrapping_add(bytes))),
            (Value::Static(id, at), bytes) => Some(Value::Static(id, at.wrapping_add(bytes))),
            (Value::Constant(_, at), bytes) => Some(constant(at.wrapping_add(bytes as u128))),
            _ => None,
        },
        Operation::Binary(op, left, right) => match (integer(left), integer(right)) {
            (Some((kind, a)), Some((_, b))) => binary(op, kind, a, b).map(constant),
            (None, Some((kind, b))) => with_constant(op, left, kind, b),
            (Some((kind, a)), None) if commutes(op) => with_constant(op, right, kind, a),
            _ => None,
        },
        Operation::Overflows(op, left, right) => match (op, integer(left), integer(right)?) {
            (_, Some((kind, a)), (_, b)) => Some(constant(overflows(op, kind, a, b).into())),
            (_, None, (_, 0)) | (BinaryOp::Mul, None, (_, 1)) => Some(constant(0)),
            _ => None,
        },
    }
}

fn integer(value: Value) -> Option<(Kind, u128)> {
    match value {
        Value::Constant(kind, bits) if !kind.scalar().is_float() => Some((kind, bits)),
        Value::Undefined(kind) if !kind.scalar().is_float() => Some((kind, 0)),
        _ => None,
    }
}

fn commutes(op: BinaryOp) -> bool {
    use BinaryOp::{Add, BitAnd, BitOr, BitXor, Eq, Mul, Ne};
    matches!(op, Add | Mul | BitAnd | BitOr | BitXor | Eq | Ne)
}

fn with_constant(op: BinaryOp, value: Value, kind: Kind, bits: u128) -> Option<Value> {
    use BinaryOp::{Add, BitAnd, BitOr, BitXor, Div, Eq, Mul, Ne, Shl, Shr, Sub};
    match (op, bits) {
        (Add | Sub | BitOr | BitXor | Shl | Shr, 0) | (Mul | Div, 1) => Some(value),
        (Mul | BitAnd, 0) => Some(Value::Constant(kind, 0)),
        (BitAnd, _) if bits == kind.mask() => Some(value),
        (BitOr, _) if bits == kind.mask() => Some(Value::Constant(kind, bits)),
        (Eq, 1) | (Ne, 0) if kind == Kind::BOOL => Some(value),
        _ => None,
    }
}

fn binary(op: BinaryOp, kind: Kind, a: u128, b: u128) -> Option<u128> {
    let signed = kind.scalar().is_signed();
    let count = (b % (8 * kind.size() as u128)) as u32;
    let (a, b) = (kind.extend(a), kind.extend(b));
    let order = if signed { (a as i128).cmp(&(b as i128)) } else { a.cmp(&b) };
    let compare = |holds: fn(Ordering) -> bool| holds(order).into();
    Some(match op {
        BinaryOp::Add => a.wrapping_add(b),
        BinaryOp::Sub => a.wrapping_sub(b),
        BinaryOp::Mul => a.wrapping_mul(b),
        BinaryOp::Div if signed => (a as i128).checked_div(b as i128)? as u128,
        BinaryOp::Rem if signed => (a as i128).checked_rem(b as i128)? as u128,
        BinaryOp::Div => a.checked_div(b)?,
        BinaryOp::Rem => a.checked_rem(b)?,
        BinaryOp::BitAnd => a & b,
        BinaryOp::BitOr => a | b,
        BinaryOp::BitXor => a ^ b,
        BinaryOp::Shl => a << count,
        BinaryOp::Shr if signed => (a as i128 >> count) as u128,
        BinaryOp::Shr => a >> count,
        BinaryOp::Eq => compare(Ordering::is_eq),
        BinaryOp::Ne => compare(Ordering::is_ne),
        BinaryOp::Lt => compare(Ordering::is_lt),
        BinaryOp::Le => compare(Ordering::is_le),
        BinaryOp::Gt => compare(Ordering::is_gt),
        BinaryOp::Ge => compare(Ordering::is_ge),
    })
}

fn overflows(op: BinaryOp, kind: Kind, a: u128, b: u128) -> bool {
    let (a, b) = (kind.extend(a), kind.extend(b));
    let exact = match (op, kind.scalar().is_signed()) {
        (BinaryOp::Add, true) => (a as i128).checked_add(b as i128).map(|exact| exact as u128),
        (BinaryOp::Sub, true) => (a as i128).checked_sub(b as i128).map(|exact| exact as u128),
        (_, true) => (a as i128).checked_mul(b as i128).map(|exact| exact as u128),
        (BinaryOp::Add, false) => a.checked_add(b),
        (BinaryOp::Sub, false) => a.checked_sub(b),
        (_, false) => a.checked_mul(b),
    };
    exact.is_none_or(|exact| kind.extend(exact & kind.mask()) != exact)
}
