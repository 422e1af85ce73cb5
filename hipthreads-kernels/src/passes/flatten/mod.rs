//! Turns the typed IR into flat code.
//!
//! A small value is passed and returned as its pieces. A large argument is passed by address and
//! copied by the callee; a large result is written through an extra, last, parameter.

mod calls;
mod statements;

use super::shapes::Shapes;
use crate::ir::flat::{
    Action, Address, Exit, Function, Instruction, Kind, Label, Operation, Source, Value, Variable,
};
use crate::ir::types::{MOST_ALIGNED, Type, TypeRef};
use crate::ir::verify;
use crate::ir::{self, BinaryOp, Operand, Place, Rvalue, Step};

/// Where a place is.
#[derive(Clone, Copy)]
enum Home {
    Variable(Variable),
    Memory(Address),
}

/// A value that has been read.
enum Data {
    Pieces(Vec<Value>),
    /// A large value, still where it was.
    At(Address),
    Undefined,
}

pub fn flatten(module: &ir::Module, shapes: &mut Shapes, source: &ir::Function) -> Function {
    verify!(translated(module, source));
    let is_described = matches!(source.origin, ir::Origin::User | ir::Origin::Library);
    let function = Function {
        name: source.name.clone(),
        source: if is_described { Source::Described } else { Source::Compiled },
        ..Function::default()
    };
    let mut flattener = Flattener {
        module,
        shapes,
        source,
        function,
        homes: Vec::new(),
        borrowed: borrowed_locals(source),
        label: 0,
        location: None,
    };
    // Block 0 is the prologue, so the source's block `n` is label `n + 1`.
    flattener.function.blocks.resize_with(source.blocks.len() + 1, Default::default);
    flattener.prologue();
    for (index, block) in source.blocks.iter().enumerate() {
        flattener.label = index + 1;
        for statement in &block.statements {
            flattener.location = statement.location;
            flattener.statement(&statement.place, &statement.value);
        }
        flattener.terminator(&block.terminator);
    }
    verify!(after("flatten", &flattener.function, &[]));
    flattener.function
}

fn label(block: ir::BlockId) -> Label {
    block.index() + 1
}

/// For each local, whether its address may be needed.
fn borrowed_locals(source: &ir::Function) -> Vec<bool> {
    let mut borrowed = vec![false; source.locals.len()];
    for statement in source.blocks.iter().flat_map(|block| &block.statements) {
        if let Rvalue::AddressOf(place) = &statement.value {
            borrowed[place.local.index()] |= !place.path.contains(&Step::Deref);
        }
    }
    borrowed
}

struct Flattener<'a, 'types> {
    module: &'a ir::Module,
    shapes: &'a mut Shapes<'types>,
    source: &'a ir::Function,
    function: Function,
    homes: Vec<Home>,
    borrowed: Vec<bool>,
    label: Label,
    location: Option<ir::LocationId>,
}

impl Flattener<'_, '_> {
    fn prologue(&mut self) {
        let locals = &self.source.locals;
        for (local, &ty) in locals.iter().enumerate() {
            let home = match self.kind(ty) {
                Some(kind) if !self.borrowed[local] => Home::Variable(self.function.variable(kind)),
                _ => Home::Memory(self.temporary(ty).into()),
            };
            self.homes.push(home);
        }
        for (local, &ty) in locals.iter().enumerate().skip(1).take(self.source.parameters as usize)
        {
            let mut parameter = |kind| Value::Variable(self.function.parameter(kind));
            let data = match &self.shapes.of(ty).pieces {
                Some(pieces) => Data::Pieces(pieces.iter().map(|each| parameter(each.1)).collect()),
                None => Data::At(parameter(Kind::Pointer).into()),
            };
            self.write(self.homes[local], ty, data);
        }
        match &self.shapes.of(locals[0]).pieces {
            Some(pieces) => self.function.results = pieces.iter().map(|piece| piece.1).collect(),
            None => {
                let result = self.function.parameter(Kind::Pointer);
                self.homes[0] = Home::Memory(Value::Variable(result).into());
            }
        }
        self.function.blocks[0].exit = Exit::Goto(1);
    }

    /// The kind of a scalar or a thin pointer.
    fn kind(&self, ty: TypeRef) -> Option<Kind> {
        match self.module.types[ty] {
            Type::Scalar(scalar) => Some(Kind::Scalar(scalar)),
            Type::Pointer { to, .. } if !matches!(self.module.types[to], Type::Slice(_)) => {
                Some(Kind::Pointer)
            }
            _ => None,
        }
    }

    /// What a pointer points to, or what an array or a slice holds.
    fn inner(&self, ty: TypeRef) -> TypeRef {
        match self.module.types[ty] {
            Type::Pointer { to: inner, .. } | Type::Array(inner, _) | Type::Slice(inner) => inner,
            ref other => unreachable!("{other:?} has nothing within, in {}", self.source.name),
        }
    }

    fn temporary(&mut self, ty: TypeRef) -> Value {
        let layout = self.shapes.of(ty).layout;
        if layout.size == 0 { Value::DANGLING } else { self.function.slot(layout) }
    }

    fn push(&mut self, action: Action) {
        let instruction = Instruction { action, location: self.location };
        self.function.blocks[self.label].instructions.push(instruction);
    }

    fn compute(&mut self, kind: Kind, operation: Operation) -> Value {
        let result = self.function.variable(kind);
        self.push(Action::Assign(result, operation));
        Value::Variable(result)
    }

    fn pointer_to(&mut self, address: Address) -> Value {
        if address.offset == 0 {
            return address.base;
        }
        let bytes = Value::u64(address.offset as u64);
        self.compute(Kind::Pointer, Operation::Offset(address.base, bytes))
    }

    fn advance(&mut self, pointer: Value, count: Value, element: TypeRef) -> Value {
        let size = Value::u64(self.shapes.of(element).layout.size as u64);
        let bytes = self.compute(Kind::U64, Operation::Binary(BinaryOp::Mul, count, size));
        self.compute(Kind::Pointer, Operation::Offset(pointer, bytes))
    }

    fn place(&mut self, place: &Place) -> (Home, TypeRef) {
        self.follow(place.local, &place.path)
    }

    fn follow(&mut self, local: ir::Local, path: &[Step]) -> (Home, TypeRef) {
        let (mut home, mut ty) = (self.homes[local.index()], self.source.locals[local.index()]);
        for &step in path {
            let start = match (step, home) {
                (Step::Deref, _) => self.first_piece(home, Kind::Pointer).into(),
                (_, Home::Memory(address)) => address,
                (_, Home::Variable(_)) => unreachable!("{step:?} into a scalar"),
            };
            let outer = ty;
            ty = match step {
                Step::Field { variant, index } => {
                    self.module.types.fields(outer, variant)[index as usize].ty
                }
                _ => self.inner(outer),
            };
            let address = match step {
                Step::Deref => start,
                Step::Field { variant, index } => {
                    start.plus(self.shapes.of(outer).offsets[variant as usize][index as usize])
                }
                Step::Element(index) => {
                    start.plus((index as usize).wrapping_mul(self.shapes.of(ty).layout.size))
                }
                Step::Index(index) => {
                    let index = self.first_piece(self.homes[index.index()], Kind::U64);
                    Address { base: self.advance(start.base, index, ty), offset: start.offset }
                }
            };
            let is_field = matches!(step, Step::Field { .. });
            home = Home::Memory(if is_field { address } else { self.with_alignment(address, ty) });
        }
        (home, ty)
    }

    /// Tells the C++ compiler where it may merge the accesses to a value into ones of 16 bytes.
    fn with_alignment(&mut self, address: Address, ty: TypeRef) -> Address {
        let is_aligned = self.shapes.of(ty).layout.align == MOST_ALIGNED
            && !matches!(self.module.types[ty], Type::Scalar(_) | Type::Slice(_));
        if !is_aligned || address.in_slot().is_some() {
            return address;
        }
        let pointer = self.pointer_to(address);
        self.compute(Kind::Pointer, Operation::Aligned(pointer)).into()
    }

    fn first_piece(&mut self, home: Home, kind: Kind) -> Value {
        match home {
            Home::Variable(variable) => Value::Variable(variable),
            Home::Memory(address) => self.compute(kind, Operation::Load(address)),
        }
    }

    fn read(&mut self, home: Home, ty: TypeRef) -> Data {
        match (home, &self.shapes.of(ty).pieces) {
            (Home::Variable(variable), _) => Data::Pieces(vec![Value::Variable(variable)]),
            (Home::Memory(address), None) => Data::At(address),
            (Home::Memory(address), Some(pieces)) => {
                let load =
                    |&(offset, kind)| self.compute(kind, Operation::Load(address.plus(offset)));
                Data::Pieces(pieces.iter().map(load).collect())
            }
        }
    }

    fn write(&mut self, home: Home, ty: TypeRef, data: Data) {
        let shape = self.shapes.of(ty);
        match (home, &shape.pieces, data) {
            (Home::Memory(to), None, Data::At(from)) => {
                self.push(Action::Move(to, from, shape.layout));
            }
            (Home::Memory(to), None, _) => self.push(Action::Discard(to, shape.layout.size)),
            (_, pieces, data) => {
                for (index, &(offset, kind)) in pieces.iter().flatten().enumerate() {
                    let value = piece(&data, index, kind);
                    self.push(match home {
                        Home::Variable(variable) => Action::copy(variable, value),
                        Home::Memory(address) => Action::Store(address.plus(offset), value),
                    });
                }
            }
        }
    }

    /// An operand's value and type. A constant has no [`TypeRef`].
    fn typed(&mut self, operand: &Operand) -> (Data, Option<TypeRef>) {
        match *operand {
            Operand::Read(ref place) => {
                let (home, ty) = self.place(place);
                (self.read(home, ty), Some(ty))
            }
            Operand::Scalar(scalar, bits) => {
                let kind = Kind::Scalar(scalar);
                (Data::Pieces(vec![Value::Constant(kind, bits & kind.mask())]), None)
            }
            Operand::Undefined(ty) => match &self.shapes.of(ty).pieces {
                Some(pieces) => {
                    let values = pieces.iter().map(|piece| Value::Undefined(piece.1)).collect();
                    (Data::Pieces(values), Some(ty))
                }
                None => (Data::Undefined, Some(ty)),
            },
        }
    }

    fn data(&mut self, operand: &Operand) -> Data {
        self.typed(operand).0
    }

    /// A scalar operand, or the address in a pointer.
    fn scalar(&mut self, operand: &Operand) -> Value {
        piece(&self.data(operand), 0, Kind::U64)
    }
}

/// One piece of a value. A value of type `!` stands in for any other, and has none.
fn piece(data: &Data, index: usize, kind: Kind) -> Value {
    match data {
        Data::Pieces(values) if index < values.len() => values[index],
        _ => Value::Undefined(kind),
    }
}
