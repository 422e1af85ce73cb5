//! Which variant of an enum a path names.

use std::ops::Range;

use super::builder::Builder;
use super::syntax::VariantName;
use super::{Flow, fail, unexpected, without_generics};
use crate::collections::sort;
use crate::describe::Fact;
use crate::ir::types::{Scalar, Type, TypeRef};

impl Builder<'_> {
    /// The index of the variant that a path names, which is 0 for a struct.
    pub fn variant(&self, ty: TypeRef, name: &VariantName) -> Flow<u32> {
        self.look_inside(ty)?;
        match name {
            VariantName::Item(fact) => match self.fact(*fact) {
                Fact::Text(item) => self.variant_built_by(ty, item),
                other => unexpected(&other),
            },
            _ if matches!(self.shape(ty), Type::Struct { .. }) => Ok(0),
            VariantName::Written(name) => self.variant_named(ty, name),
            VariantName::Only(name) => {
                let inhabited = self.variants(ty).filter(|it| self.has_values(ty, *it));
                match inhabited.collect::<Vec<_>>()[..] {
                    [only] => Ok(only),
                    // No value reaches the pattern.
                    _ => self.variant_named(ty, name),
                }
            }
            VariantName::Tested(name, fact) => {
                self.variant_that_passes(ty, name, &self.fact(*fact))
            }
        }
    }

    fn variants(&self, ty: TypeRef) -> Range<u32> {
        match self.shape(ty) {
            Type::Enum { variants, .. } => 0..variants.len() as u32,
            _ => 0..1,
        }
    }

    fn has_values(&self, ty: TypeRef, variant: u32) -> bool {
        let has_any = |mut ty: TypeRef| loop {
            match *self.shape(ty) {
                Type::Array(element, 1..) => ty = element,
                _ if self.translator.describer.undefined.contains(&ty) => break true,
                Type::Never => break false,
                _ => break self.variants(ty).any(|it| self.has_values(ty, it)),
            }
        };
        self.translator.describer.types.fields(ty, variant).iter().all(|it| has_any(it.ty))
    }

    /// Has the host try its pattern on a value of each variant. If none passes, it is the one of
    /// which no value could be made.
    fn variant_that_passes(&self, ty: TypeRef, name: &str, test: &Fact) -> Flow<u32> {
        let has_fields = |it: u32| !self.translator.describer.types.fields(ty, it).is_empty();
        let written = self.variant_named(ty, name).ok();
        let mut order: Vec<u32> = self.variants(ty).collect();
        sort(&mut order, |it| (Some(*it) != written, has_fields(*it)));
        let mut untried = Vec::new();
        for (tried, &variant) in order.iter().enumerate() {
            if untried.is_empty() && tried + 1 == order.len() {
                return Ok(variant);
            }
            let passes = match test {
                Fact::VariantTest(test) => self.sample(ty, variant).and_then(|it| test(&it)),
                _ => None,
            };
            match passes {
                Some(true) => return Ok(variant),
                Some(false) => {}
                None => untried.push(variant),
            }
        }
        match untried[..] {
            [only] => Ok(only),
            _ => fail(format!("`{name}` may be any of several variants: write its enum before it")),
        }
    }

    /// The bytes of some value of a variant, and then what its references point to.
    fn sample(&self, ty: TypeRef, variant: u32) -> Option<Vec<u8>> {
        let mut bytes = vec![0; self.translator.describer.types.layout(ty).size];
        self.fill_variant(ty, variant, 0, &mut bytes, &mut Vec::new())?;
        Some(bytes)
    }

    fn fill_variant(
        &self,
        ty: TypeRef,
        variant: u32,
        at: usize,
        bytes: &mut Vec<u8>,
        open: &mut Vec<(TypeRef, u32)>,
    ) -> Option<()> {
        // A variant that refers to itself would never end.
        if open.contains(&(ty, variant)) {
            return None;
        }
        let (types, length) = (&self.translator.describer.types, bytes.len());
        open.push((ty, variant));
        let filled = (0..).zip(types.fields(ty, variant)).try_for_each(|(index, field)| {
            self.fill(field.ty, at + types.field_offset(ty, variant, index), bytes, open)
        });
        open.pop();
        if filled.is_none() {
            bytes.truncate(length);
            bytes[at..][..types.layout(ty).size].fill(0);
        } else if let Type::Enum { variants, .. } = &types[ty] {
            let size = Scalar::tag_for(variants.len()).size();
            bytes[at..][..size].copy_from_slice(&variant.to_le_bytes()[..size]);
        }
        filled
    }

    /// Makes the zeroes at `at` a value of a type.
    fn fill(
        &self,
        ty: TypeRef,
        at: usize,
        bytes: &mut Vec<u8>,
        open: &mut Vec<(TypeRef, u32)>,
    ) -> Option<()> {
        let describer = &self.translator.describer;
        if describer.undefined.contains(&ty) || self.translator.callables.contains_key(&ty) {
            return None;
        }
        match *self.shape(ty) {
            _ if describer.erased(ty).is_some() => None,
            Type::Scalar(_) | Type::Slice(_) => Some(()),
            Type::Never | Type::Body(_) => None,
            Type::Pointer { .. } => match describer.followed(ty) {
                Some(to) if describer.is_opaque(to) => None,
                Some(to) if !matches!(self.shape(to), Type::Slice(_)) => {
                    let start = bytes.len();
                    bytes.resize(start + describer.types.layout(to).size, 0);
                    self.fill(to, start, bytes, open)
                }
                _ => Some(()),
            },
            Type::Array(element, length) => {
                let size = describer.types.layout(element).size;
                let count = if size == 0 { length.min(1) } else { length } as usize;
                (0..count).try_for_each(|index| self.fill(element, at + index * size, bytes, open))
            }
            Type::Struct { .. } | Type::Enum { .. } => {
                self.variants(ty).find_map(|it| self.fill_variant(ty, it, at, bytes, open))
            }
        }
    }

    /// The variant whose constructor has this `type_name`.
    pub fn variant_built_by(&self, ty: TypeRef, item: &str) -> Flow<u32> {
        self.look_inside(ty)?;
        let path = without_generics(item);
        let mut segments = path.rsplit("::").filter(|segment| !segment.starts_with('{'));
        let (last, owner) = (segments.next().unwrap_or_default(), segments.next());
        match self.shape(ty) {
            Type::Struct { name, .. } if name == last => Ok(0),
            Type::Enum { name, .. } if Some(name.as_str()) == owner => self.variant_named(ty, last),
            _ => fail(format!("`{path}` is named like a constructor: give it a lower-case name")),
        }
    }

    fn variant_named(&self, ty: TypeRef, wanted: &str) -> Flow<u32> {
        if let Type::Enum { variants, .. } = self.shape(ty)
            && let Some(index) = variants.iter().position(|variant| variant.name == wanted)
        {
            return Ok(index as u32);
        }
        fail(format!("`{wanted}` is not the name of a variant: write it as its enum declares it"))
    }
}
