//! Calls to functions and to intrinsics, and the other ways to end a block.

use super::{Data, Flattener, Home, label, piece};
use crate::ir::flat::{Action, Call, Exit, Intrinsic, Kind, Passing, Value, Variable};
use crate::ir::types::TypeRef;
use crate::ir::{self, Terminator};

impl Flattener<'_, '_> {
    /// The address of a value, which is put in memory if it is not there.
    fn in_memory(&mut self, data: Data, ty: TypeRef) -> Value {
        if let Data::At(address) = data {
            return self.pointer_to(address);
        }
        let (copy, size) = (self.temporary(ty), self.shapes.of(ty).layout.size);
        self.push(Action::Discard(copy.into(), size));
        self.write(Home::Memory(copy.into()), ty, data);
        copy
    }

    pub(super) fn intrinsic(&mut self, intrinsic: &ir::Intrinsic, ty: TypeRef) -> Data {
        let mut arguments = Vec::new();
        for argument in &intrinsic.arguments {
            let (data, ty) = self.typed(argument);
            arguments.push(match ty.map(|ty| (ty, self.kind(ty))) {
                None | Some((_, Some(Kind::Scalar(_)))) => {
                    (piece(&data, 0, Kind::U64), Passing::Plain)
                }
                Some((ty, Some(kind))) => (piece(&data, 0, kind), Passing::Pointer(ty)),
                Some((ty, None)) if self.shapes.of(ty).layout.size == 0 => {
                    (Value::NULL, Passing::Unit)
                }
                Some((ty, None)) => (self.in_memory(data, ty), Passing::Memory(ty)),
            });
        }
        let result = self.kind(ty).map(|kind| self.function.variable(kind));
        let size = self.shapes.of(ty).layout.size;
        let destination = (result.is_none() && size > 0).then(|| (self.temporary(ty), ty));
        if let Some((address, _)) = destination {
            self.push(Action::Discard(address.into(), size));
        }
        let (callee, generics) = (intrinsic.callee, intrinsic.generics.clone());
        let call = Intrinsic { callee, generics, arguments, result, destination };
        self.push(Action::Intrinsic(Box::new(call)));
        match (result, destination) {
            (Some(result), _) => Data::Pieces(vec![Value::Variable(result)]),
            (_, Some((address, _))) => self.read(Home::Memory(address.into()), ty),
            _ => Data::Undefined,
        }
    }

    pub(super) fn terminator(&mut self, terminator: &Terminator) {
        self.function.blocks[self.label].exit = match terminator {
            Terminator::Goto(next) => Exit::Goto(label(*next)),
            Terminator::Branch(condition, yes, no) => {
                Exit::Branch(self.scalar(condition), label(*yes), label(*no))
            }
            Terminator::Call(call) => self.call(call),
            Terminator::Suspend(next) => Exit::Suspend(label(*next)),
            Terminator::Return => match self.read(self.homes[0], self.source.locals[0]) {
                Data::Pieces(values) => Exit::Return(values),
                _ => Exit::Return(Vec::new()),
            },
            Terminator::Unwind(code) => Exit::Unwind(self.scalar(code)),
            Terminator::Unreachable => Exit::Unreachable,
        };
    }

    fn call(&mut self, call: &ir::Call) -> Exit {
        let callee = &self.module.functions[call.function.index()];
        let mut arguments = Vec::new();
        for (argument, &ty) in call.arguments.iter().zip(&callee.locals[1..]) {
            let data = self.data(argument);
            match &self.shapes.of(ty).pieces {
                Some(pieces) => arguments.extend(
                    pieces.iter().enumerate().map(|(index, each)| piece(&data, index, each.1)),
                ),
                None => arguments.push(self.in_memory(data, ty)),
            }
        }
        let (home, ty) = self.place(&call.result.into());
        let shape = self.shapes.of(callee.locals[0]);
        let pieces = shape.pieces.iter().flatten();
        let results: Vec<Variable> = pieces.map(|piece| self.function.variable(piece.1)).collect();
        if let (None, Home::Memory(address)) = (&shape.pieces, home) {
            self.push(Action::Discard(address, shape.layout.size));
            arguments.push(self.pointer_to(address));
        }

        let from = self.label;
        let next = self.function.block(Vec::new(), Exit::Goto(label(call.next)));
        self.label = next;
        if shape.pieces.is_some() {
            if let Home::Memory(address) = home {
                self.push(Action::Discard(address, shape.layout.size));
            }
            let values = results.iter().copied().map(Value::Variable).collect();
            self.write(home, ty, Data::Pieces(values));
        }
        let code = self.function.variable(Kind::U64);
        let handler = self.function.block(Vec::new(), Exit::Unwind(Value::Variable(code)));
        if let Some((local, cleanup)) = call.unwind {
            self.label = handler;
            let (home, ty) = self.place(&local.into());
            self.write(home, ty, Data::Pieces(vec![Value::Variable(code)]));
            self.function.blocks[handler].exit = Exit::Goto(label(cleanup));
        }
        self.label = from;
        let (function, unwind) = (call.function, Some((code, handler)));
        Exit::Call(Box::new(Call {
            function,
            effects: None,
            arguments,
            results,
            next,
            unwind,
            has_frame: false,
        }))
    }
}
