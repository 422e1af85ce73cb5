//! How each type is taken apart into scalars.

use std::rc::Rc;

use crate::collections::{IdMap, sort};
use crate::ir::flat::Kind;
use crate::ir::types::{Layout, Scalar, Type, TypeRef, Types};

/// A type with more pieces than this is copied and passed as a block of memory.
const MOST_PIECES: usize = 24;

/// A scalar at an offset.
pub type Piece = (usize, Kind);

pub struct Shape {
    pub layout: Layout,
    /// Disjoint scalars that cover all its data, or `None` if there are too many.
    pub pieces: Option<Vec<Piece>>,
    /// The offset of each field of each variant.
    pub offsets: Vec<Vec<usize>>,
}

/// Remembers the shape of each type.
pub struct Shapes<'a> {
    pub types: &'a Types,
    known: IdMap<TypeRef, Rc<Shape>>,
}

impl<'a> Shapes<'a> {
    pub fn new(types: &'a Types) -> Self {
        Self { types, known: IdMap::default() }
    }

    pub fn of(&mut self, ty: TypeRef) -> Rc<Shape> {
        if let Some(shape) = self.known.get(&ty) {
            return shape.clone();
        }
        let types = self.types;
        let variants = match &types[ty] {
            Type::Struct { .. } => 1,
            Type::Enum { variants, .. } => variants.len() as u32,
            _ => 0,
        };
        let offsets_in = |variant| {
            let fields = 0..types.fields(ty, variant).len() as u32;
            fields.map(|field| types.field_offset(ty, variant, field)).collect()
        };
        let offsets: Vec<Vec<usize>> = (0..variants).map(offsets_in).collect();
        let layout = types.layout(ty);
        let pieces = if layout.size == 0 { Some(Vec::new()) } else { self.pieces(ty, &offsets) };
        let pieces = pieces.filter(|pieces| pieces.len() <= MOST_PIECES);
        let shape = Rc::new(Shape { layout, pieces, offsets });
        self.known.insert(ty, shape.clone());
        shape
    }

    fn pieces(&mut self, ty: TypeRef, offsets: &[Vec<usize>]) -> Option<Vec<Piece>> {
        let types = self.types;
        let mut pieces = Vec::new();
        for (variant, offsets) in offsets.iter().enumerate() {
            for (field, &offset) in types.fields(ty, variant as u32).iter().zip(offsets) {
                self.append(&mut pieces, field.ty, offset)?;
            }
        }
        match types[ty] {
            Type::Scalar(scalar) => pieces.push((0, Kind::Scalar(scalar))),
            Type::Pointer { to, .. } => {
                pieces.push((0, Kind::Pointer));
                if matches!(types[to], Type::Slice(_)) {
                    pieces.push((8, Kind::U64));
                }
            }
            Type::Array(_, count) if count > MOST_PIECES as u64 => return None,
            Type::Array(element, count) => {
                let size = self.of(element).layout.size;
                for index in 0..count as usize {
                    self.append(&mut pieces, element, index * size)?;
                }
            }
            Type::Enum { ref variants, .. } => {
                // Under another variant, the byte of a `bool` may hold anything.
                for (_, kind) in pieces.iter_mut().filter(|(_, kind)| *kind == Kind::BOOL) {
                    *kind = Kind::unsigned(1);
                }
                pieces.push((0, Kind::Scalar(Scalar::tag_for(variants.len()))));
                pieces = cover(pieces);
            }
            Type::Struct { .. } | Type::Never | Type::Body(_) | Type::Slice(_) => {}
        }
        Some(pieces)
    }

    fn append(&mut self, pieces: &mut Vec<Piece>, ty: TypeRef, start: usize) -> Option<()> {
        let shape = self.of(ty);
        pieces.extend(shape.pieces.as_ref()?.iter().map(|&(offset, kind)| (start + offset, kind)));
        Some(())
    }
}

/// Disjoint pieces that cover aligned ones, of which any two are disjoint or nested.
pub fn cover(mut pieces: Vec<Piece>) -> Vec<Piece> {
    sort(&mut pieces, |&(offset, kind)| (offset, std::cmp::Reverse(kind.size())));
    pieces.dedup_by(|inner, outer| {
        let nested = inner.0 < outer.0 + outer.1.size();
        if nested {
            outer.1 = outer.1.covering(inner.1);
        }
        nested
    });
    pieces
}
