//! Literals, and constants that rustc evaluated.

use super::builder::{Builder, TypedPlace, Value};
use super::syntax::{Literal, LiteralType};
use super::{Flow, Translator, unexpected};
use crate::describe::{Behaviour, Fact};
use crate::ir::types::{Scalar, Type, TypeRef};
use crate::ir::{self, Operand, Rvalue, Static, StaticId};

/// Up to this many bytes, a constant is built in registers instead of being read from memory.
const INLINE_BYTES: usize = 64;

impl Builder<'_> {
    /// `context` is the type that a cast or a pattern suggests.
    pub fn literal(&mut self, literal: &Literal, context: Option<Scalar>) -> Flow<Value> {
        let scalar = match literal.ty {
            LiteralType::Written(scalar) => Some(scalar),
            LiteralType::Inferred(fact) => self.as_scalar(self.type_fact(fact)?),
            LiteralType::Integer => {
                Some(context.filter(|it| !it.is_float()).unwrap_or(Scalar::I32))
            }
            LiteralType::Float => Some(context.filter(|it| it.is_float()).unwrap_or(Scalar::F64)),
        };
        match scalar.and_then(|scalar| Some((scalar, parse_bits(literal.digits, scalar)?))) {
            Some((scalar, bits)) => Ok(self.scalar(scalar, bits)),
            None => unexpected(literal),
        }
    }

    /// A constant, or a function or constructor as a value.
    pub fn item(&mut self, fact: &Fact) -> Flow<Value> {
        let Fact::Constant { ty, bytes } = fact else { return self.function_value(fact) };
        let value = self.translator.parse_constant(*ty, bytes)?;
        let operand = self.constant_operand(*ty, value);
        Ok(self.adopt(Value { operand, ty: *ty }))
    }

    /// The one read-only copy of a constant, if that can stand for a fresh one.
    pub fn shared_constant(&mut self, fact: &Fact, mutable: bool) -> Flow<Option<TypedPlace>> {
        let (Fact::Constant { ty, bytes }, false) = (fact, mutable) else { return Ok(None) };
        let value = self.translator.parse_constant(*ty, bytes)?;
        Ok(self.translator.is_shareable(*ty, &value).then(|| self.static_spot(*ty, value)))
    }

    pub fn static_spot(&mut self, ty: TypeRef, value: ir::Value) -> TypedPlace {
        let id = self.translator.intern_static(Static { ty, value });
        let pointer = self.types().pointer(ty, false);
        let local = self.store(pointer, Rvalue::Static(id));
        self.typed_place(local).then(ir::Step::Deref, ty)
    }

    fn constant_operand(&mut self, ty: TypeRef, value: ir::Value) -> Operand {
        let rvalue = match (value, self.shape(ty).clone()) {
            (ir::Value::Bits(bits), Type::Scalar(scalar)) => return Operand::Scalar(scalar, bits),
            (ir::Value::Pointer(id), Type::Pointer { to, .. }) => {
                let target = self.translator.module.statics[id.index()].ty;
                match *self.shape(target) {
                    Type::Array(element, length) if target != to => {
                        let whole = self.types().pointer(target, false);
                        let array = self.store(whole, Rvalue::Static(id));
                        let array = self.typed_place(array).then(ir::Step::Deref, target);
                        Rvalue::SlicePointer(
                            self.first_element(&array, element),
                            super::builder::number(length),
                        )
                    }
                    _ => Rvalue::Static(id),
                }
            }
            (ir::Value::Aggregate(variant, values), _)
                if self.types().layout(ty).size <= INLINE_BYTES =>
            {
                let types = self.translator.part_types(ty, variant);
                let parts =
                    types.into_iter().zip(values).map(|(ty, it)| self.constant_operand(ty, it));
                Rvalue::Aggregate(variant, parts.collect())
            }
            (value, _) => Rvalue::Use(self.static_spot(ty, value).operand()),
        };
        super::builder::read(self.store(ty, rvalue))
    }
}

fn parse_bits(digits: &str, scalar: Scalar) -> Option<u128> {
    match scalar {
        Scalar::F32 => Some(digits.parse::<f32>().ok()?.to_bits().into()),
        Scalar::F64 => Some(digits.parse::<f64>().ok()?.to_bits().into()),
        _ => {
            let bits = match digits.strip_prefix('-') {
                Some(magnitude) => magnitude.parse::<u128>().ok()?.wrapping_neg(),
                None => digits.parse().ok()?,
            };
            Some(truncate(bits, scalar))
        }
    }
}

/// The low bits that a scalar of this type keeps.
pub fn truncate(bits: u128, scalar: Scalar) -> u128 {
    bits & (u128::MAX >> (128 - 8 * scalar.size()))
}

/// A constant's bytes, and how many of them belong to values that have been started.
struct Reader<'a> {
    bytes: &'a [u8],
    claimed: usize,
}

impl Reader<'_> {
    fn bits(&self, at: usize, size: usize) -> u128 {
        self.bytes[at..at + size].iter().rev().fold(0, |bits, &byte| bits << 8 | u128::from(byte))
    }
}

impl Translator {
    pub(super) fn parse_constant(&mut self, ty: TypeRef, bytes: &[u8]) -> Flow<ir::Value> {
        self.parse_next(ty, &mut Reader { bytes, claimed: 0 })
    }

    fn parse_next(&mut self, ty: TypeRef, reader: &mut Reader) -> Flow<ir::Value> {
        let at = reader.claimed;
        reader.claimed += self.describer.types.layout(ty).size;
        self.parse_at(ty, at, reader)
    }

    fn parse_at(&mut self, ty: TypeRef, at: usize, reader: &mut Reader) -> Flow<ir::Value> {
        let variant = match self.describer.types[ty] {
            _ if self.describer.erased(ty).is_some() => {
                return super::fail(
                    "a constant cannot hold a function pointer or a `dyn`: return it from a `#[device]` function",
                );
            }
            Type::Scalar(scalar) => return Ok(ir::Value::Bits(reader.bits(at, scalar.size()))),
            Type::Pointer { .. } => {
                // The only owner that a constant can have is that of an empty vector.
                let Some(mut to) = self.describer.followed(ty) else {
                    return super::fail("a constant cannot hold a raw pointer, a view or a `Weak`");
                };
                if let Type::Slice(element) = self.describer.types[to]
                    && !self.describer.is_opaque(to)
                {
                    to = self
                        .describer
                        .structural(Type::Array(element, reader.bits(at + 8, 8) as u64));
                }
                let value = self.parse_next(to, reader)?;
                if !self.has_none(to, &value, |it| it.interior_mutability) {
                    return super::fail(
                        "a constant cannot refer to a `static` atomic or lock: use a `Ref` to a `DeviceBox`",
                    );
                }
                return Ok(ir::Value::Pointer(self.intern_static(Static { ty: to, value })));
            }
            // There can be `usize::MAX` elements that have no bytes.
            Type::Array(element, length @ 1..)
                if self.describer.types.layout(element).size == 0 =>
            {
                return Ok(ir::Value::Repeat(
                    Box::new(self.parse_at(element, at, reader)?),
                    length,
                ));
            }
            Type::Enum { ref variants, .. } => {
                reader.bits(at, Scalar::tag_for(variants.len()).size()) as u32
            }
            _ => 0,
        };
        let mut parts = Vec::new();
        for (index, part) in self.part_types(ty, variant).into_iter().enumerate() {
            let types = &self.describer.types;
            let offset = match types[ty] {
                Type::Array(..) => index * types.layout(part).size,
                _ => types.field_offset(ty, variant, index as u32),
            };
            parts.push(self.parse_at(part, at + offset, reader)?);
        }
        Ok(ir::Value::Aggregate(variant, parts))
    }

    /// The types of an array's elements or a variant's fields.
    fn part_types(&self, ty: TypeRef, variant: u32) -> Vec<TypeRef> {
        match self.describer.types[ty] {
            Type::Array(element, length) => vec![element; length as usize],
            _ => self.describer.types.fields(ty, variant).iter().map(|field| field.ty).collect(),
        }
    }

    /// Whether one read-only copy of a constant can stand for all its uses.
    pub(super) fn is_shareable(&self, ty: TypeRef, value: &ir::Value) -> bool {
        self.has_none(ty, value, |it| it.interior_mutability || it.drop.is_some())
    }

    /// Whether `test` holds for no part of a constant.
    fn has_none(&self, ty: TypeRef, value: &ir::Value, test: fn(&Behaviour) -> bool) -> bool {
        if let (ir::Value::Repeat(value, length), &Type::Array(element, _)) =
            (value, &self.describer.types[ty])
        {
            return *length == 0 || self.has_none(element, value, test);
        }
        let ir::Value::Aggregate(variant, parts) = value else { return true };
        !self.describer.is(ty, test)
            && self
                .part_types(ty, *variant)
                .into_iter()
                .zip(parts)
                .all(|(ty, it)| self.has_none(ty, it, test))
    }

    pub(super) fn intern_static(&mut self, data: Static) -> StaticId {
        *self.statics.entry(data).or_insert_with_key(|data| {
            self.module.statics.push(data.clone());
            StaticId(self.module.statics.len() as u32 - 1)
        })
    }
}
