//! Assignments.

use super::{Data, Flattener, Home, piece};
use crate::ir::flat::{Action, Address, Exit, Kind, Operation, Value};
use crate::ir::types::{Layout, Scalar, Type, TypeRef};
use crate::ir::{BinaryOp, Operand, Place, Rvalue, Step};

impl Flattener<'_, '_> {
    pub(super) fn statement(&mut self, place: &Place, value: &Rvalue) {
        let (home, ty) = self.place(place);
        let data = match value {
            Rvalue::Aggregate(variant, fields) => {
                return self.aggregate(home, ty, *variant, fields);
            }
            Rvalue::Repeat(element) => return self.repeat(home, ty, element),
            Rvalue::Use(operand) => self.data(operand),
            Rvalue::AddressOf(place) => self.address_of(place),
            Rvalue::Static(id) => {
                let ty = self.module.statics[id.index()].ty;
                let empty = self.shapes.of(ty).layout.size == 0;
                self.with_length(if empty { Value::DANGLING } else { Value::Static(*id, 0) }, ty)
            }
            Rvalue::SlicePointer(start, length) => {
                Data::Pieces(vec![self.scalar(start), self.scalar(length)])
            }
            Rvalue::Length(pointer) => Data::Pieces(vec![piece(&self.data(pointer), 1, Kind::U64)]),
            Rvalue::Offset(pointer, count) => {
                let (pointer, count) = (self.scalar(pointer), self.scalar(count));
                Data::Pieces(vec![self.advance(pointer, count, self.inner(ty))])
            }
            Rvalue::Cast(operand) if self.kind(ty).is_none() => self.data(operand),
            Rvalue::Transmute(operand) => self.transmute(operand, ty),
            Rvalue::Intrinsic(intrinsic) => self.intrinsic(intrinsic, ty),
            Rvalue::Unary(..)
            | Rvalue::Binary(..)
            | Rvalue::Overflows(..)
            | Rvalue::Cast(_)
            | Rvalue::VariantOf(_) => {
                let kind = self.kind(ty).expect("an operation gives a scalar");
                let operation = self.operation(value, kind);
                if let Home::Variable(variable) = home {
                    return self.push(Action::Assign(variable, operation));
                }
                Data::Pieces(vec![self.compute(kind, operation)])
            }
        };
        // Tells the frame planner that the old value is dead, though no one store replaces it.
        if let (Home::Memory(address), Data::Pieces(pieces)) = (home, &data)
            && pieces.len() > 1
            && place.path.is_empty()
        {
            let size = self.shapes.of(ty).layout.size;
            self.push(Action::Discard(address, size));
        }
        self.write(home, ty, data);
    }

    fn operation(&mut self, value: &Rvalue, kind: Kind) -> Operation {
        match value {
            Rvalue::Unary(op, operand) => Operation::Unary(*op, self.scalar(operand)),
            Rvalue::Binary(op, a, b) => Operation::Binary(*op, self.scalar(a), self.scalar(b)),
            Rvalue::Overflows(op, a, b) => {
                Operation::Overflows(*op, self.scalar(a), self.scalar(b))
            }
            Rvalue::Cast(operand) => {
                let mut value = self.scalar(operand);
                if self.function.kind_of(value) == Kind::Pointer {
                    if kind == Kind::Pointer {
                        return Operation::Copy(value);
                    }
                    value = self.compute(Kind::U64, Operation::Reinterpret(value));
                }
                if kind == Kind::Pointer {
                    return Operation::Reinterpret(self.compute(Kind::U64, Operation::Cast(value)));
                }
                Operation::Cast(value)
            }
            Rvalue::VariantOf(place) => {
                let (home, ty) = self.place(place);
                let tag = Kind::Scalar(Scalar::tag_for(self.shapes.of(ty).offsets.len()));
                Operation::Cast(self.first_piece(home, tag))
            }
            _ => unreachable!("{value:?} is no scalar operation"),
        }
    }

    fn address_of(&mut self, place: &Place) -> Data {
        if let Some((Step::Deref, path)) = place.path.split_last() {
            let (home, pointer) = self.follow(place.local, path);
            let data = self.read(home, pointer);
            return match self.kind(pointer) {
                Some(kind) => self.with_length(piece(&data, 0, kind), self.inner(pointer)),
                None => data,
            };
        }
        let (Home::Memory(address), ty) = self.place(place) else {
            unreachable!("a borrowed local is in memory");
        };
        let pointer = self.pointer_to(address);
        self.with_length(pointer, ty)
    }

    /// A pointer that can also be written as a pointer to a slice, if it points to an array.
    fn with_length(&self, pointer: Value, to: TypeRef) -> Data {
        match self.module.types[to] {
            Type::Array(_, length) => Data::Pieces(vec![pointer, Value::u64(length)]),
            _ => Data::Pieces(vec![pointer]),
        }
    }

    fn aggregate(&mut self, home: Home, ty: TypeRef, variant: u32, fields: &[Operand]) {
        let Home::Memory(destination) = home else { unreachable!("an aggregate is in memory") };
        let (types, shape) = (&self.module.types, self.shapes.of(ty));
        let fields: Vec<Data> = fields.iter().map(|field| self.data(field)).collect();
        let overlaps =
            |field: &Data| matches!(field, Data::At(from) if may_overlap(*from, destination));
        let staged = fields.iter().any(overlaps);
        let start = if staged { self.temporary(ty).into() } else { destination };

        self.push(Action::Discard(start, shape.layout.size));
        if let Type::Enum { variants, .. } = &types[ty] {
            // Every piece is written, because a copy reads every piece.
            for &(offset, kind) in shape.pieces.iter().flatten().skip(1) {
                if !self.has_piece(ty, variant, offset, kind) {
                    self.push(Action::Store(start.plus(offset), Value::Undefined(kind)));
                }
            }
            let tag = Kind::Scalar(Scalar::tag_for(variants.len()));
            self.push(Action::Store(start, Value::Constant(tag, variant.into())));
        }
        for (index, data) in fields.into_iter().enumerate() {
            let (field, offset) = match types[ty] {
                Type::Array(element, _) => (element, index * self.shapes.of(element).layout.size),
                _ => (types.fields(ty, variant)[index].ty, shape.offsets[variant as usize][index]),
            };
            self.write(Home::Memory(start.plus(offset)), field, data);
        }
        if staged {
            self.push(Action::Move(destination, start, shape.layout));
        }
    }

    /// Whether one scalar of a variant fills a piece of its enum.
    fn has_piece(&mut self, ty: TypeRef, variant: u32, offset: usize, kind: Kind) -> bool {
        let shape = self.shapes.of(ty);
        let fields = self.module.types.fields(ty, variant);
        fields.iter().zip(&shape.offsets[variant as usize]).any(|(field, start)| {
            let field = self.shapes.of(field.ty);
            let mut pieces = field.pieces.iter().flatten();
            pieces.any(|piece| start + piece.0 == offset && piece.1.size() == kind.size())
        })
    }

    fn repeat(&mut self, home: Home, ty: TypeRef, operand: &Operand) {
        let (Home::Memory(start), &Type::Array(element, count)) = (home, &self.module.types[ty])
        else {
            unreachable!("an array is in memory");
        };
        let shape = self.shapes.of(ty);
        if shape.layout.size == 0 {
            return;
        }
        if shape.pieces.is_some() {
            return self.aggregate(home, ty, 0, &vec![operand.clone(); count as usize]);
        }
        let mut data = self.data(operand);
        if let Data::At(_) = data {
            let copy = self.temporary(element).into();
            self.write(Home::Memory(copy), element, data);
            data = Data::At(copy);
        }
        self.push(Action::Discard(start, shape.layout.size));

        let counter = self.function.variable(Kind::U64);
        self.push(Action::copy(counter, Value::u64(0)));
        let [body, after] = [(); 2].map(|()| self.function.block(Vec::new(), Exit::Unreachable));
        self.function.blocks[self.label].exit = Exit::Goto(body);
        self.label = body;
        let index = Value::Variable(counter);
        let base = self.advance(start.base, index, element);
        self.write(Home::Memory(Address { base, offset: start.offset }), element, data);
        self.push(Action::Assign(counter, Operation::Binary(BinaryOp::Add, index, Value::u64(1))));
        let more = Operation::Binary(BinaryOp::Lt, index, Value::u64(count));
        let more = self.compute(Kind::BOOL, more);
        self.function.blocks[body].exit = Exit::Branch(more, body, after);
        self.label = after;
    }

    fn transmute(&mut self, operand: &Operand, to: TypeRef) -> Data {
        let (data, from) = self.typed(operand);
        let Layout { size, align } = self.shapes.of(to).layout;
        if size == 0 {
            return Data::Undefined;
        }
        let other = from.map_or(size, |from| self.shapes.of(from).layout.align);
        let bytes = self.function.slot(Layout { size, align: align.max(other) }).into();
        match from {
            Some(from) => self.write(Home::Memory(bytes), from, data),
            None => self.push(Action::Store(bytes, piece(&data, 0, Kind::U64))),
        }
        self.read(Home::Memory(bytes), to)
    }
}

fn may_overlap(a: Address, b: Address) -> bool {
    !matches!((a.in_slot(), b.in_slot()), (Some((a, _)), Some((b, _))) if a != b)
}
