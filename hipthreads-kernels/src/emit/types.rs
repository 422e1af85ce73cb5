//! C++ types for the values that the scheduler and the intrinsics see.
//!
//! Field `n` is named `fn`, and a zero-sized one is left out. A pointer within a struct is a
//! `void*`. Types with the same members are one C++ type, so a `&T` and a `&mut T` never clash.

use std::collections::HashMap;

use super::text::{identifier, write_line};
use crate::collections::IdMap;
use crate::ir::flat::Kind;
use crate::ir::types::{Field, Layout, Scalar, Type, TypeRef, Types};

pub fn scalar_name(scalar: Scalar) -> &'static str {
    match scalar {
        Scalar::Bool => "bool",
        Scalar::U8 => "u8",
        Scalar::U16 => "u16",
        Scalar::U32 => "u32",
        Scalar::U64 => "u64",
        Scalar::U128 => "u128",
        Scalar::I8 => "i8",
        Scalar::I16 => "i16",
        Scalar::I32 => "i32",
        Scalar::I64 => "i64",
        Scalar::I128 => "i128",
        Scalar::F32 => "f32",
        Scalar::F64 => "f64",
    }
}

pub fn kind_name(kind: Kind) -> &'static str {
    match kind {
        Kind::Scalar(scalar) => scalar_name(scalar),
        Kind::Pointer => "u8*",
    }
}

/// Declares each type when it is first named.
pub struct TypeNames<'a> {
    types: &'a Types,
    /// The name of each struct, by its members.
    structs: HashMap<String, String>,
    members: IdMap<TypeRef, String>,
    pub declarations: String,
}

impl<'a> TypeNames<'a> {
    pub fn new(types: &'a Types) -> Self {
        Self {
            types,
            structs: HashMap::new(),
            members: IdMap::default(),
            declarations: String::new(),
        }
    }

    /// The name of a type that stands by itself.
    pub fn name(&mut self, ty: TypeRef) -> String {
        match self.types[ty] {
            Type::Pointer { to, .. } => match self.types[to] {
                Type::Slice(element) => format!("Slice<{}>", self.name(element)),
                _ => format!("{}*", self.name(to)),
            },
            _ => self.member(ty),
        }
    }

    /// The name of a type as a template argument.
    pub fn generic(&mut self, ty: TypeRef) -> String {
        match self.types[ty] {
            Type::Body(entry) => format!("Entry<{}>", entry.0),
            _ => self.name(ty),
        }
    }

    fn member(&mut self, ty: TypeRef) -> String {
        if let Some(name) = self.members.get(&ty) {
            return name.clone();
        }
        let (types, layout) = (self.types, self.types.layout(ty));
        let name = match &types[ty] {
            _ if layout.size == 0 => "Unit".to_owned(),
            Type::Never | Type::Body(_) => "Unit".to_owned(),
            Type::Scalar(scalar) => scalar_name(*scalar).to_owned(),
            Type::Pointer { .. } if layout == Layout::POINTER => "void*".to_owned(),
            Type::Pointer { .. } => "Slice<void>".to_owned(),
            Type::Slice(element) => self.member(*element),
            Type::Array(element, count) => format!("Array<{}, {count}>", self.member(*element)),
            Type::Struct { name, fields, align } => {
                let mut members = self.fields(fields);
                if *align > 0 {
                    members = format!(" alignas({}){members}", layout.align);
                }
                self.declare(name, members, layout)
            }
            Type::Enum { name, variants } => {
                let mut payloads = String::new();
                for (index, variant) in variants.iter().enumerate() {
                    let fields = self.fields(&variant.fields);
                    if !fields.is_empty() {
                        payloads += &format!(" struct {{{fields} }} v{index};");
                    }
                }
                let mut members = format!(" {} tag;", scalar_name(Scalar::tag_for(variants.len())));
                if !payloads.is_empty() {
                    members += &format!(" union {{{payloads} }} payload;");
                }
                self.declare(name, members, layout)
            }
        };
        self.members.insert(ty, name.clone());
        name
    }

    fn fields(&mut self, fields: &[Field]) -> String {
        let types = self.types;
        let sized = fields.iter().enumerate().filter(|(_, field)| types.layout(field.ty).size > 0);
        sized.map(|(index, field)| format!(" {} f{index};", self.member(field.ty))).collect()
    }

    fn declare(&mut self, rust_name: &str, members: String, layout: Layout) -> String {
        if let Some(name) = self.structs.get(&members) {
            return name.clone();
        }
        let (name, Layout { size, align }) =
            (identifier('S', self.structs.len(), rust_name), layout);
        write_line!(self.declarations, "struct {name} {{{members} }};");
        write_line!(
            self.declarations,
            "static_assert(sizeof({name}) == {size} && alignof({name}) == {align});"
        );
        self.structs.insert(members, name.clone());
        name
    }
}
