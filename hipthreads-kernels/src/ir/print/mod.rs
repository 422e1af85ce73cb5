//! The IR as text, for people and for tests. It prints broken IR too.

pub mod flat;
pub mod typed;

use std::fmt::Debug;

use super::Generic;
use super::flat::Kind;
use super::types::Scalar;

/// The name of an operator or a scalar type.
pub fn lower_case(name: &dyn Debug) -> String {
    format!("{name:?}").to_lowercase()
}

pub fn kind(kind: Kind) -> String {
    match kind {
        Kind::Scalar(scalar) => lower_case(&scalar),
        Kind::Pointer => "ptr".into(),
    }
}

/// Such as `true`, `-1_i32` or `1.5_f32`. Large numbers and NaNs are bits in hexadecimal.
fn constant(of: Kind, bits: u128) -> String {
    let (single, double) = (f32::from_bits(bits as u32), f64::from_bits(bits as u64));
    let digits = match of.scalar() {
        _ if bits > of.mask() => format!("{bits:#x}"),
        Scalar::Bool => return (bits == 1).to_string(),
        Scalar::F32 if single.is_finite() => format!("{single:?}"),
        Scalar::F64 if double.is_finite() => format!("{double:?}"),
        scalar if scalar.is_signed() => (of.extend(bits) as i128).to_string(),
        _ if bits < 1 << 20 => bits.to_string(),
        _ => format!("{bits:#x}"),
    };
    format!("{digits}_{}", kind(of))
}

fn generics(generics: &[Generic]) -> String {
    let mut all = Vec::new();
    for generic in generics {
        all.push(match generic {
            Generic::Type(ty) => format!("t{}", ty.0),
            Generic::Number(number) => number.to_string(),
        });
    }
    if all.is_empty() { String::new() } else { format!("<{}>", all.join(", ")) }
}

/// Takes `dyn`, so that each use compiles no iterator of its own.
fn list<T>(items: &[T], print: &dyn Fn(&T) -> String) -> String {
    let mut text = String::new();
    for item in items {
        text += if text.is_empty() { "" } else { ", " };
        text += &print(item);
    }
    text
}
