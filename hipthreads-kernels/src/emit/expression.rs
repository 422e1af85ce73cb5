//! Values and operations as C++ expressions with Rust's meaning.
//!
//! Every expression has exactly the type of its kind. Arithmetic that may wrap is done unsigned
//! and at least as wide as `int`, where C++ defines it.

use super::statics::StaticNames;
use super::types::{kind_name, scalar_name};
use crate::ir::flat::{Address, Function, Kind, Operation, Value};
use crate::ir::types::{MOST_ALIGNED, Scalar};
use crate::ir::{BinaryOp, UnaryOp};

pub struct Expressions<'a, 'module> {
    pub function: &'a Function,
    pub statics: &'a mut StaticNames<'module>,
}

impl Expressions<'_, '_> {
    /// It binds as tightly as a cast.
    pub fn value(&mut self, value: Value) -> String {
        match value {
            Value::Variable(variable) => format!("v{variable}"),
            Value::Constant(kind, bits) => constant(kind, bits),
            Value::Undefined(kind) => constant(kind, 0),
            Value::Slot(slot, offset) => displace(format!("s{slot}"), offset),
            Value::Static(id, offset) => {
                displace(format!("(u8*)&{}", self.statics.name(id)), offset)
            }
        }
    }

    pub fn address(&mut self, address: Address) -> String {
        match address.in_slot() {
            Some((slot, offset)) => self.value(Value::Slot(slot, offset)),
            None => displace(self.value(address.base), address.offset),
        }
    }

    pub fn place(&mut self, address: Address, kind: Kind) -> String {
        format!("*({}*){}", kind_name(kind), self.address(address))
    }

    /// An operation that gives a `kind`.
    pub fn operation(&mut self, operation: Operation, kind: Kind) -> String {
        let name = kind_name(kind);
        match operation {
            Operation::Copy(value) => self.value(value),
            Operation::Load(address) => self.place(address, kind),
            Operation::Offset(base, Value::Constant(_, bytes)) => {
                self.address(Address { base, offset: bytes as i64 })
            }
            Operation::Offset(base, bytes) => {
                format!("{} + (i64){}", self.value(base), self.value(bytes))
            }
            Operation::Aligned(pointer) => {
                format!("(u8*)__builtin_assume_aligned({}, {MOST_ALIGNED})", self.value(pointer))
            }
            Operation::Unary(UnaryOp::Not, value) if kind == Kind::BOOL => {
                format!("!{}", self.value(value))
            }
            Operation::Unary(UnaryOp::Not, value) => format!("({name})~{}", self.value(value)),
            Operation::Unary(UnaryOp::Neg, value) if kind.scalar().is_float() => {
                format!("negate({})", self.value(value))
            }
            Operation::Unary(UnaryOp::Neg, value) => {
                self.binary(BinaryOp::Sub, Value::Constant(kind, 0), value)
            }
            Operation::Binary(op, left, right) => self.binary(op, left, right),
            Operation::Overflows(op, left, right) => {
                let op = match op {
                    BinaryOp::Add => "add",
                    BinaryOp::Sub => "sub",
                    _ => "mul",
                };
                let ty = kind_name(self.function.kind_of(left));
                format!("{op}_overflows<{ty}>({}, {})", self.value(left), self.value(right))
            }
            Operation::Cast(value) => {
                let (from, to) = (self.function.kind_of(value).scalar(), kind.scalar());
                let value = self.value(value);
                match (from.is_float(), to.is_float()) {
                    (true, false) => format!("saturate<{name}>({value})"),
                    (false, true) if from.size() == 16 => format!("to_float<{name}>({value})"),
                    _ => format!("({name}){value}"),
                }
            }
            Operation::Reinterpret(value) => {
                let floats =
                    self.function.kind_of(value).scalar().is_float() || kind.scalar().is_float();
                let value = self.value(value);
                if floats {
                    format!("transmute<{name}>({value})")
                } else {
                    format!("({name}){value}")
                }
            }
        }
    }

    /// A comparison whose left or right side the compiler cannot see through.
    pub fn compare_hidden(
        &mut self,
        op: BinaryOp,
        left: Value,
        right: Value,
        is_left: bool,
    ) -> String {
        let kind = self.function.kind_of(left);
        let name = if kind == Kind::Pointer { "u64" } else { kind_name(kind) };
        let [a, b] = [(left, is_left), (right, !is_left)].map(|(value, is_hidden)| {
            let value = format!("({name}){}", self.value(value));
            if is_hidden { format!("hidden_limit({value})") } else { value }
        });
        format!("{a} {} {b}", symbol(op))
    }

    fn binary(&mut self, op: BinaryOp, left: Value, right: Value) -> String {
        use BinaryOp::{Add, Div, Eq, Ge, Gt, Le, Lt, Mul, Ne, Rem, Shl, Shr, Sub};
        let kind = self.function.kind_of(left);
        let (scalar, name, symbol) = (kind.scalar(), kind_name(kind), symbol(op));
        let (a, mut b) = (self.value(left), self.value(right));
        if matches!(op, Shl | Shr) {
            let mask = 8 * kind.size() as u128 - 1;
            b = match right {
                Value::Constant(_, count) => (count & mask).to_string(),
                _ => format!("((u32){b} & {mask})"),
            };
        }
        let unsigned = kind_name(Kind::unsigned(kind.size().max(4)));
        match op {
            Lt | Le | Gt | Ge if kind == Kind::Pointer => format!("(u64){a} {symbol} (u64){b}"),
            Eq | Ne | Lt | Le | Gt | Ge => format!("{a} {symbol} {b}"),
            Rem if scalar.is_float() || scalar.size() == 16 => format!("remainder_of({a}, {b})"),
            Div if scalar.size() == 16 => format!("divide({a}, {b})"),
            _ if scalar.is_float() || name == unsigned => format!("{a} {symbol} {b}"),
            Add | Sub | Mul => format!("({name})(({unsigned}){a} {symbol} ({unsigned}){b})"),
            Shl => format!("({name})(({unsigned}){a} << {b})"),
            _ => format!("({name})({a} {symbol} {b})"),
        }
    }
}

fn symbol(op: BinaryOp) -> &'static str {
    match op {
        BinaryOp::Add => "+",
        BinaryOp::Sub => "-",
        BinaryOp::Mul => "*",
        BinaryOp::Div => "/",
        BinaryOp::Rem => "%",
        BinaryOp::BitAnd => "&",
        BinaryOp::BitOr => "|",
        BinaryOp::BitXor => "^",
        BinaryOp::Shl => "<<",
        BinaryOp::Shr => ">>",
        BinaryOp::Eq => "==",
        BinaryOp::Ne => "!=",
        BinaryOp::Lt => "<",
        BinaryOp::Le => "<=",
        BinaryOp::Gt => ">",
        BinaryOp::Ge => ">=",
    }
}

fn displace(pointer: String, offset: i64) -> String {
    match offset {
        0 => pointer,
        1.. => format!("({pointer} + {offset})"),
        _ => {
            format!("({pointer} + {})", constant(Kind::Scalar(Scalar::I64), offset as u64 as u128))
        }
    }
}

fn constant(kind: Kind, bits: u128) -> String {
    let Kind::Scalar(scalar) = kind else { return format!("(u8*){bits}ull") };
    let (name, signed) = (scalar_name(scalar), kind.extend(bits) as i128);
    match scalar {
        Scalar::Bool => (bits != 0).to_string(),
        Scalar::U32 => format!("{bits}u"),
        Scalar::U64 => format!("{bits}ull"),
        Scalar::F32 => float(f32::from_bits(bits as u32).into(), f32::MIN_POSITIVE.into(), "f")
            .unwrap_or_else(|| format!("transmute<f32>({bits:#x}u)")),
        Scalar::F64 => float(f64::from_bits(bits as u64), f64::MIN_POSITIVE, "")
            .unwrap_or_else(|| format!("transmute<f64>({bits:#x}ull)")),
        _ if signed.unsigned_abs() < 1 << 31 => format!("({name})({signed})"),
        _ if bits >> 64 == 0 => format!("({name}){bits:#x}ull"),
        _ => format!("({name})wide({:#x}ull, {:#x}ull)", bits >> 64, bits as u64),
    }
}

/// An exact literal for zero or a normal number.
fn float(number: f64, least_normal: f64, suffix: &str) -> Option<String> {
    let (sign, size) = (if number.is_sign_negative() { "-" } else { "" }, number.abs());
    if size.fract() == 0.0 && size < 1e6 {
        return Some(format!("({sign}{size:.1}{suffix})"));
    }
    let (exponent, fraction) = ((size.to_bits() >> 52) as i32 - 1023, size.to_bits() << 12 >> 12);
    let normal = size.is_finite() && size >= least_normal;
    normal.then(|| format!("({sign}0x1.{fraction:013x}p{exponent}{suffix})"))
}
