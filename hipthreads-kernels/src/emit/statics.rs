//! Read-only data, printed as words and addresses, so that every bit pattern is exact.

use super::text::write_line;
use super::types::kind_name;
use crate::ir::flat::Kind;
use crate::ir::types::{Layout, Type, TypeRef};
use crate::ir::{Module, StaticId, Value};

/// The address of something zero-sized, as in flat code.
const DANGLING: u64 = 16;

/// Declares each static when it is first named.
pub struct StaticNames<'a> {
    module: &'a Module,
    declared: Vec<bool>,
    pub declarations: String,
}

/// The bytes of a static, and the addresses that replace some of them.
struct Image {
    bytes: Vec<u8>,
    /// By ascending offset.
    addresses: Vec<(usize, String)>,
}

impl Image {
    fn put(&mut self, offset: usize, size: usize, bits: u128) {
        self.bytes[offset..][..size].copy_from_slice(&bits.to_le_bytes()[..size]);
    }
}

impl<'a> StaticNames<'a> {
    pub fn new(module: &'a Module) -> Self {
        Self { module, declared: vec![false; module.statics.len()], declarations: String::new() }
    }

    /// The name of a static that is not zero-sized.
    pub fn name(&mut self, id: StaticId) -> String {
        let name = format!("k{}", id.0);
        if !std::mem::replace(&mut self.declared[id.index()], true) {
            let data = &self.module.statics[id.index()];
            let layout = self.module.types.layout(data.ty);
            let mut image = Image { bytes: vec![0; layout.size], addresses: Vec::new() };
            self.write(&mut image, 0, data.ty, &data.value);
            self.declare(&name, &image, layout);
        }
        name
    }

    fn write(&mut self, image: &mut Image, offset: usize, ty: TypeRef, value: &Value) {
        let types = &self.module.types;
        match (value, &types[ty]) {
            (Value::Bits(bits), _) => image.put(offset, types.layout(ty).size.min(16), *bits),
            (Value::Erased(target, number), _) => {
                self.write(image, offset, ty, &Value::Pointer(*target));
                image.put(offset + 8, 8, (*number).into());
            }
            (Value::Pointer(target), _) => {
                let pointee = self.module.statics[target.index()].ty;
                if types.layout(pointee).size == 0 {
                    image.put(offset, 8, DANGLING.into());
                } else {
                    image.addresses.push((offset, self.name(*target)));
                }
                if let Type::Array(_, length) = types[pointee]
                    && types.layout(ty) == Layout::SLICE_POINTER
                {
                    image.put(offset + 8, 8, length.into());
                }
            }
            (Value::Aggregate(_, elements), &Type::Array(element, _)) => {
                let size = types.layout(element).size;
                for (index, value) in elements.iter().enumerate() {
                    self.write(image, offset + index * size, element, value);
                }
            }
            (Value::Repeat(value, _), shape) => {
                let &Type::Array(element, _) = shape else { unreachable!("only an array repeats") };
                let size = types.layout(element).size;
                for start in (0..types.layout(ty).size).step_by(size.max(1)) {
                    self.write(image, offset + start, element, value);
                }
            }
            (Value::Aggregate(variant, values), shape) => {
                if let Type::Enum { variants, .. } = shape {
                    let tag = crate::ir::types::Scalar::tag_for(variants.len());
                    image.put(offset, tag.size(), (*variant).into());
                }
                for ((index, field), value) in (0..).zip(types.fields(ty, *variant)).zip(values) {
                    let start = offset + types.field_offset(ty, *variant, index);
                    self.write(image, start, field.ty, value);
                }
            }
        }
    }

    fn declare(&mut self, name: &str, image: &Image, layout: Layout) {
        let word = Kind::unsigned(layout.align.min(8));
        let (mut members, mut values, mut start) = (String::new(), String::new(), 0);
        let addresses = image.addresses.iter().map(|(offset, target)| (*offset, Some(target)));
        for (end, target) in addresses.chain([(layout.size, None)]) {
            if start < end {
                let count = (end - start) / word.size();
                members += &format!(" {} at{start}[{count}];", kind_name(word));
                values.push('{');
                for (index, bytes) in image.bytes[start..end].chunks(word.size()).enumerate() {
                    let bits = bytes.iter().rev().fold(0u64, |all, &it| all << 8 | u64::from(it));
                    values += &format!("{bits:#x},{}", if index % 16 == 15 { "\n" } else { "" });
                }
                values += "},";
            }
            if let Some(target) = target {
                members += &format!(" const void* at{end};");
                values += &format!("&{target},");
            }
            start = end + 8;
        }
        write_line!(
            self.declarations,
            "struct alignas({}) Type_{name} {{{members} }};",
            layout.align
        );
        write_line!(self.declarations, "HT_CONSTANT Type_{name} {name} = {{{values}}};");
    }
}
