//! Device types and their layout.
//!
//! Layout is C's, with fields in declaration order. A zero-sized field takes no room and has
//! alignment 1. A struct's `repr(align)` counts up to [`MOST_ALIGNED`]. An enum is a tag, which
//! holds the variant's index, and then a union of one struct a variant. The host's `DeviceType`
//! computes the same layout, so the two must change together.

use std::collections::HashMap;
use std::ops::Index;

use crate::collections::Id;

/// The greatest alignment on the device, which is also its widest load.
pub const MOST_ALIGNED: usize = 16;

/// A thread body, by its place among a module's entries.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct EntryId(pub u32);

impl EntryId {
    /// That place.
    pub fn index(self) -> usize {
        self.0 as usize
    }
}

/// A type in [`Types`]. Equal types have equal references.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct TypeRef(pub u32);

impl Id for TypeRef {
    fn position(self) -> usize {
        self.0 as usize
    }
}

/// A number or a `bool`. `char` is `U32`, `usize` is `U64` and `isize` is `I64`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[expect(missing_docs, reason = "named as in Rust")]
pub enum Scalar {
    Bool,
    U8,
    U16,
    U32,
    U64,
    U128,
    I8,
    I16,
    I32,
    I64,
    I128,
    F32,
    F64,
}

impl Scalar {
    /// Its size in bytes, which is also its alignment.
    pub const fn size(self) -> usize {
        match self {
            Self::Bool | Self::U8 | Self::I8 => 1,
            Self::U16 | Self::I16 => 2,
            Self::U32 | Self::I32 | Self::F32 => 4,
            Self::U64 | Self::I64 | Self::F64 => 8,
            Self::U128 | Self::I128 => 16,
        }
    }

    /// Whether it is a signed integer.
    pub const fn is_signed(self) -> bool {
        matches!(self, Self::I8 | Self::I16 | Self::I32 | Self::I64 | Self::I128)
    }

    /// Whether it is `f32` or `f64`.
    pub const fn is_float(self) -> bool {
        matches!(self, Self::F32 | Self::F64)
    }

    /// The type of the tag of an enum with this many variants.
    pub const fn tag_for(variants: usize) -> Self {
        if variants <= 1 << 8 { Self::U8 } else { Self::U32 }
    }
}

/// A field of a struct or a variant. Tuple fields are named `0`, `1` and so on.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Field {
    /// Its name in Rust.
    pub name: String,
    /// Its type.
    pub ty: TypeRef,
}

/// A variant of an enum.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Variant {
    /// Its name in Rust.
    pub name: String,
    /// Its fields.
    pub fields: Vec<Field>,
}

/// The shape of a type.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    /// A number or a `bool`.
    Scalar(Scalar),
    /// `!`. Zero-sized.
    Never,
    /// A reference or raw pointer: an address, followed by a `u64` length if `to` is a slice.
    Pointer {
        /// What it points to, which may contain this pointer type again.
        to: TypeRef,
        /// Matters only while callees are resolved: both kinds are one C++ type.
        mutable: bool,
    },
    /// `[T]`, `str` or a `dyn`. Only ever behind a pointer.
    Slice(TypeRef),
    /// `[T; N]`.
    Array(TypeRef, u64),
    /// A struct, a tuple or a closure's captures.
    Struct {
        /// For people who read the generated source. Any text, not unique, empty for a tuple.
        name: String,
        /// Its fields.
        fields: Vec<Field>,
        /// What its `repr(align)` asks for, or 0.
        align: usize,
    },
    /// An enum. It has a tag even with fewer than two variants.
    Enum {
        /// As for a struct.
        name: String,
        /// Its variants.
        variants: Vec<Variant>,
    },
    /// Stands for a thread body. Zero-sized; as an intrinsic's generic argument, `ht::Entry<id>`.
    Body(EntryId),
}

/// A size and an alignment, in bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Layout {
    /// A multiple of `align`.
    pub size: usize,
    /// A power of two, and 1 if `size` is 0.
    pub align: usize,
}

impl Layout {
    /// Of every zero-sized type.
    pub const EMPTY: Self = Self { size: 0, align: 1 };
    /// Of a pointer to a sized type.
    pub const POINTER: Self = Self::scalar(Scalar::U64);
    /// Of a pointer to a slice.
    pub const SLICE_POINTER: Self = Self::POINTER.repeat(2);

    /// Of a scalar.
    pub const fn scalar(scalar: Scalar) -> Self {
        Self { size: scalar.size(), align: scalar.size() }
    }

    /// Of an array of `count` of these.
    pub const fn repeat(self, count: usize) -> Self {
        if count == 0 { Self::EMPTY } else { Self { size: self.size * count, align: self.align } }
    }

    /// Of a struct with these fields.
    pub const fn record(fields: &[Self]) -> Self {
        let align = Self::union(fields).align;
        Self { size: Self::end_of(fields, fields.len()).next_multiple_of(align), align }
    }

    /// The same with `repr(align)`.
    pub const fn aligned(self, align: usize) -> Self {
        if self.size == 0 || align <= self.align {
            return self;
        }
        let align = if align < MOST_ALIGNED { align } else { MOST_ALIGNED };
        Self { size: self.size.next_multiple_of(align), align }
    }

    /// Where field `index` starts in a struct with these fields.
    #[inline]
    pub const fn offset(fields: &[Self], index: usize) -> usize {
        Self::end_of(fields, index).next_multiple_of(fields[index].align)
    }

    /// Of an enum whose variants, each taken as a struct, have these layouts.
    pub const fn tagged(variants: &[Self]) -> Self {
        Self::record(&Self::tag_and_payload(variants))
    }

    /// Where every variant starts in such an enum.
    pub const fn payload_offset(variants: &[Self]) -> usize {
        Self::offset(&Self::tag_and_payload(variants), 1)
    }

    const fn tag_and_payload(variants: &[Self]) -> [Self; 2] {
        [Self::scalar(Scalar::tag_for(variants.len())), Self::union(variants)]
    }

    const fn union(members: &[Self]) -> Self {
        let (mut size, mut align, mut i) = (0, 1, 0);
        while i < members.len() {
            size = if members[i].size > size { members[i].size } else { size };
            align = if members[i].align > align { members[i].align } else { align };
            i += 1;
        }
        Self { size: size.next_multiple_of(align), align }
    }

    #[inline]
    const fn end_of(fields: &[Self], count: usize) -> usize {
        let (mut end, mut i) = (0usize, 0);
        while i < count {
            end = end.next_multiple_of(fields[i].align) + fields[i].size;
            i += 1;
        }
        end
    }
}

/// Every type of a program.
#[derive(Clone, Debug, Default)]
pub struct Types {
    shapes: Vec<Type>,
    interned: HashMap<Type, TypeRef>,
}

impl Types {
    /// The one reference to a structural type.
    pub fn intern(&mut self, shape: Type) -> TypeRef {
        if let Some(&ty) = self.interned.get(&shape) {
            return ty;
        }
        let ty = self.reserve();
        self.define(ty, shape.clone());
        self.interned.insert(shape, ty);
        ty
    }

    /// A new nominal type, which is `!` until it is defined.
    pub fn reserve(&mut self) -> TypeRef {
        self.shapes.push(Type::Never);
        TypeRef(self.shapes.len() as u32 - 1)
    }

    /// Gives a reserved type its shape.
    pub fn define(&mut self, ty: TypeRef, shape: Type) {
        self.shapes[ty.0 as usize] = shape;
    }

    /// How many types there are. Each [`TypeRef`] is below it.
    pub fn count(&self) -> u32 {
        self.shapes.len() as u32
    }

    /// A scalar type.
    pub fn scalar(&mut self, scalar: Scalar) -> TypeRef {
        self.intern(Type::Scalar(scalar))
    }

    /// A pointer type.
    pub fn pointer(&mut self, to: TypeRef, mutable: bool) -> TypeRef {
        self.intern(Type::Pointer { to, mutable })
    }

    /// A tuple type.
    pub fn tuple(&mut self, elements: &[TypeRef]) -> TypeRef {
        let field = |(i, &ty): (usize, &TypeRef)| Field { name: i.to_string(), ty };
        let fields = elements.iter().enumerate().map(field).collect();
        self.intern(Type::Struct { name: String::new(), fields, align: 0 })
    }

    /// The fields of a struct (whose only variant is 0) or of an enum's variant.
    pub fn fields(&self, ty: TypeRef, variant: u32) -> &[Field] {
        match &self[ty] {
            Type::Struct { fields, .. } => fields,
            Type::Enum { variants, .. } => &variants[variant as usize].fields,
            _ => &[],
        }
    }

    /// The layout of a type. A slice has that of one element.
    pub fn layout(&self, ty: TypeRef) -> Layout {
        match &self[ty] {
            Type::Scalar(scalar) => Layout::scalar(*scalar),
            Type::Never | Type::Body(_) => Layout::EMPTY,
            Type::Pointer { to, .. } if matches!(self[*to], Type::Slice(_)) => {
                Layout::SLICE_POINTER
            }
            Type::Pointer { .. } => Layout::POINTER,
            Type::Slice(element) => self.layout(*element),
            Type::Array(element, count) => self.layout(*element).repeat(*count as usize),
            Type::Struct { fields, align, .. } => {
                Layout::record(&self.field_layouts(fields)).aligned(*align)
            }
            Type::Enum { variants, .. } => Layout::tagged(&self.variant_layouts(variants)),
        }
    }

    /// Where a field starts, from the start of its struct or enum.
    pub fn field_offset(&self, ty: TypeRef, variant: u32, field: u32) -> usize {
        let start = match &self[ty] {
            Type::Enum { variants, .. } => Layout::payload_offset(&self.variant_layouts(variants)),
            _ => 0,
        };
        start + Layout::offset(&self.field_layouts(self.fields(ty, variant)), field as usize)
    }

    fn field_layouts(&self, fields: &[Field]) -> Vec<Layout> {
        fields.iter().map(|field| self.layout(field.ty)).collect()
    }

    fn variant_layouts(&self, variants: &[Variant]) -> Vec<Layout> {
        let layout = |variant: &Variant| Layout::record(&self.field_layouts(&variant.fields));
        variants.iter().map(layout).collect()
    }
}

impl Index<TypeRef> for Types {
    type Output = Type;

    fn index(&self, ty: TypeRef) -> &Type {
        &self.shapes[ty.0 as usize]
    }
}
