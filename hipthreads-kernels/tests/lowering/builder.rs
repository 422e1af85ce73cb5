//! A terse way to write IR by hand.

use hipthreads_abi::intrinsics::{Declaration, Effects};
use hipthreads_kernels::ir::types::{Field, Scalar, Type, TypeRef, Variant};
use hipthreads_kernels::ir::*;

pub fn number(value: u64) -> Operand {
    Operand::Scalar(Scalar::U64, value.into())
}

pub fn read(place: impl Into<Place>) -> Operand {
    Operand::Read(place.into())
}

pub fn at(local: Local, path: &[Step]) -> Place {
    Place { local, path: path.to_vec() }
}

pub fn field(index: u32) -> Step {
    Step::Field { variant: 0, index }
}

pub fn intrinsic(name: &'static str, effects: Effects, arguments: Vec<Operand>) -> Rvalue {
    let callee = Declaration { name, effects };
    Rvalue::Intrinsic(Intrinsic { callee, generics: Vec::new(), arguments })
}

/// An enum with tuple variants.
pub fn enumeration(module: &mut Module, variants: &[&[TypeRef]]) -> TypeRef {
    let field = |&ty: &TypeRef| Field { name: "0".into(), ty };
    let variant = |fields: &&[TypeRef]| Variant {
        name: "V".into(),
        fields: fields.iter().map(field).collect(),
    };
    let variants = variants.iter().map(variant).collect();
    module.types.intern(Type::Enum { name: "class*/\n#error".into(), variants })
}

/// Writes one function, a block at a time.
pub struct Builder<'a> {
    pub module: &'a mut Module,
    pub id: FunctionId,
    block: BlockId,
}

impl<'a> Builder<'a> {
    pub fn new(module: &'a mut Module, parameters: &[TypeRef], result: TypeRef) -> Self {
        let id = FunctionId(module.functions.len() as u32);
        module.functions.push(Function {
            name: "operator \"größe\"".into(),
            parameters: parameters.len() as u32,
            locals: [&[result], parameters].concat(),
            ..Function::default()
        });
        let mut builder = Self { module, id, block: BlockId(0) };
        builder.block();
        builder
    }

    /// A thread body. Its captures are copied to locals 2, 3 and so on.
    pub fn thread(module: &'a mut Module, captures: &[TypeRef], result: TypeRef) -> Self {
        let tuple = module.types.tuple(captures);
        let mut builder = Self::new(module, &[tuple], result);
        for (index, &ty) in (0..).zip(captures) {
            builder.define(ty, Rvalue::Use(read(at(Local(1), &[field(index)]))));
        }
        builder.module.entries.push(Entry { name: "thread".into(), function: Some(builder.id) });
        builder
    }

    fn function(&mut self) -> &mut Function {
        &mut self.module.functions[self.id.index()]
    }

    pub fn ty(&mut self, scalar: Scalar) -> TypeRef {
        self.module.types.scalar(scalar)
    }

    pub fn local(&mut self, ty: TypeRef) -> Local {
        self.function().locals.push(ty);
        Local(self.function().locals.len() as u32 - 1)
    }

    pub fn block(&mut self) -> BlockId {
        let block = Block { statements: Vec::new(), terminator: Terminator::Unreachable };
        self.function().blocks.push(block);
        BlockId(self.function().blocks.len() as u32 - 1)
    }

    /// Ends the current block and goes on in another.
    pub fn end(&mut self, terminator: Terminator, next: BlockId) {
        let block = std::mem::replace(&mut self.block, next);
        self.function().blocks[block.index()].terminator = terminator;
    }

    pub fn set(&mut self, place: impl Into<Place>, value: Rvalue) {
        let (block, line) = (self.block, self.module.locations.len() as u32);
        self.module.locations.push(Location { file: "a\\b \"c\"\n??/é.rs", line, column: 1 });
        let statement = Statement { place: place.into(), value, location: Some(LocationId(line)) };
        self.function().blocks[block.index()].statements.push(statement);
    }

    pub fn define(&mut self, ty: TypeRef, value: Rvalue) -> Local {
        let local = self.local(ty);
        self.set(local, value);
        local
    }

    pub fn scalar(&mut self, scalar: Scalar, value: Rvalue) -> Local {
        let ty = self.ty(scalar);
        self.define(ty, value)
    }

    /// An operation that gives a `u64`.
    pub fn binary(&mut self, op: BinaryOp, left: Operand, right: Operand) -> Operand {
        read(self.scalar(Scalar::U64, Rvalue::Binary(op, left, right)))
    }

    pub fn borrow(&mut self, local: Local) -> Local {
        let ty = self.function().locals[local.index()];
        let pointer = self.module.types.pointer(ty, true);
        self.define(pointer, Rvalue::AddressOf(local.into()))
    }

    /// An intrinsic that returns nothing.
    pub fn effect(&mut self, value: Rvalue) {
        let unit = self.module.types.tuple(&[]);
        self.define(unit, value);
    }

    pub fn suspend(&mut self) {
        let next = self.block();
        self.end(Terminator::Suspend(next), next);
    }

    pub fn call(&mut self, function: FunctionId, arguments: Vec<Operand>, ty: TypeRef) -> Local {
        let (result, next) = (self.local(ty), self.block());
        self.end(Terminator::Call(Call { function, arguments, result, next, unwind: None }), next);
        result
    }

    pub fn when(&mut self, condition: Rvalue, body: impl FnOnce(&mut Self)) {
        let condition = self.scalar(Scalar::Bool, condition);
        let (yes, after) = (self.block(), self.block());
        self.end(Terminator::Branch(read(condition), yes, after), yes);
        body(self);
        self.end(Terminator::Goto(after), after);
    }

    pub fn repeat_while(
        &mut self,
        condition: impl FnOnce(&mut Self) -> Rvalue,
        body: impl FnOnce(&mut Self),
    ) {
        let header = self.block();
        self.end(Terminator::Goto(header), header);
        let condition = condition(self);
        self.when(condition, |this| {
            body(this);
            this.leave(Terminator::Goto(header));
        });
    }

    pub fn count_to(&mut self, end: Operand, body: impl FnOnce(&mut Self, Local)) {
        let index = self.scalar(Scalar::U64, Rvalue::Use(number(0)));
        self.repeat_while(
            |_| Rvalue::Binary(BinaryOp::Lt, read(index), end),
            |this| {
                body(this, index);
                this.set(index, Rvalue::Binary(BinaryOp::Add, read(index), number(1)));
            },
        );
    }

    /// Ends the current block and goes on in one that never runs.
    pub fn leave(&mut self, terminator: Terminator) {
        let next = self.block();
        self.end(terminator, next);
    }

    pub fn give(&mut self, value: Operand) -> FunctionId {
        self.set(Local(0), Rvalue::Use(value));
        self.leave(Terminator::Return);
        self.id
    }
}
