//! Which variant of an enum a path names.

use super::builder::Builder;
use super::syntax::VariantName;
use super::{Flow, fail, unexpected, without_generics};
use crate::describe::Fact;
use crate::types::{Type, TypeRef};

impl Builder<'_> {
    /// The index of the variant that a path names, which is 0 for a struct.
    pub fn variant(&self, ty: TypeRef, name: &VariantName) -> Flow<u32> {
        match name {
            VariantName::Written(_) if matches!(self.shape(ty), Type::Struct { .. }) => Ok(0),
            VariantName::Written(name) => self.variant_named(ty, name),
            VariantName::Item(fact) => match self.fact(*fact) {
                Fact::Text(item) => self.variant_built_by(ty, item),
                other => unexpected(&other),
            },
        }
    }

    /// The variant whose constructor has this `type_name`.
    pub fn variant_built_by(&self, ty: TypeRef, item: &str) -> Flow<u32> {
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
