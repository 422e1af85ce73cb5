//! Takes LLVM's types apart. A value is a list of scalars, its *leaves*.

use super::code::Kind;
use crate::llvm::{DataLayout, Type, type_kind};

/// Names something that cannot run on a device.
pub struct Refusal(pub String);

pub type Lowered<T> = Result<T, Refusal>;

/// An integer of an odd width is held in the next wider one, with zeros above it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Leaf {
    pub kind: Kind,
    pub bits: u32,
    /// In bytes. That of a vector's element of under a byte means nothing.
    pub offset: u64,
}

impl Leaf {
    pub fn integer(bits: u32) -> Self {
        Self { kind: if bits == 1 { Kind::Bool } else { unsigned(bits) }, bits, offset: 0 }
    }
}

/// What an integer computes as.
pub fn unsigned(bits: u32) -> Kind {
    Kind::Unsigned(width(bits))
}

pub fn width(bits: u32) -> u32 {
    bits.next_power_of_two().max(8)
}

pub fn leaves(layout: DataLayout, ty: Type) -> Lowered<Vec<Leaf>> {
    let leaf = |kind, bits| Ok(vec![Leaf { kind, bits, offset: 0 }]);
    match ty.kind() {
        type_kind::VOID => Ok(Vec::new()),
        type_kind::INTEGER if ty.bits() <= 128 => Ok(vec![Leaf::integer(ty.bits())]),
        type_kind::FLOAT => leaf(Kind::Float(32), 32),
        type_kind::DOUBLE => leaf(Kind::Float(64), 64),
        type_kind::POINTER => leaf(Kind::POINTER, 64),
        _ => {
            let parts = ty.parts().ok_or_else(|| Refusal(format!("the type `{}`", ty.text())))?;
            let mut all = Vec::new();
            for (index, part) in parts.into_iter().enumerate() {
                let start = offset_of(layout, ty, index as u64);
                all.extend(
                    leaves(layout, part)?
                        .into_iter()
                        .map(|it| Leaf { offset: start + it.offset, ..it }),
                );
            }
            Ok(all)
        }
    }
}

/// Where a part of a struct, an array or a vector is.
pub fn offset_of(layout: DataLayout, ty: Type, index: u64) -> u64 {
    match ty.kind() {
        type_kind::STRUCT => layout.offset(ty, index as u32),
        type_kind::VECTOR => index * layout.stored_size(ty.element()),
        _ => index.wrapping_mul(layout.size(ty.element())),
    }
}

pub fn kinds(leaves: &[Leaf]) -> Vec<Kind> {
    leaves.iter().map(|leaf| leaf.kind).collect()
}
