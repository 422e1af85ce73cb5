//! Checks one typed function.

use super::flat::{binary, overflows, unary};
use super::{Verdict, require};
use crate::ir::flat::Kind;
use crate::ir::types::{Scalar, Type, TypeRef, Types};
use crate::ir::{
    BlockId, Call, Function, Local, Module, Operand, Place, Rvalue, Step, Terminator, print,
};

pub fn check(module: &Module, function: &Function) -> Verdict {
    let checker = Checker { module, types: &module.types, function };
    require!(!function.blocks.is_empty(), "it has no blocks");
    require!(function.locals.len() > function.parameters as usize, "it has too few locals");
    for (local, &ty) in function.locals.iter().enumerate() {
        require!(ty.0 < module.types.count(), "there is no t{}", ty.0);
        require!(!matches!(module.types[ty], Type::Slice(_)), "_{local} has no size");
    }
    for (index, block) in function.blocks.iter().enumerate() {
        let at = |line: String, fault: String| format!("b{index}, `{line}`: {fault}");
        for statement in &block.statements {
            let verdict = checker.sized(&statement.place);
            let verdict = verdict.and_then(|ty| checker.value(&statement.value, ty));
            verdict.map_err(|fault| at(print::typed::statement(statement), fault))?;
        }
        let verdict = checker.terminator(&block.terminator);
        verdict.map_err(|fault| at(print::typed::terminator(&block.terminator), fault))?;
    }
    Ok(())
}

struct Checker<'a> {
    module: &'a Module,
    types: &'a Types,
    function: &'a Function,
}

impl Checker<'_> {
    fn name(&self, ty: TypeRef) -> String {
        print::typed::name(self.types, ty)
    }

    fn local(&self, local: Local) -> Verdict<TypeRef> {
        let ty = self.function.locals.get(local.index());
        ty.copied().ok_or_else(|| format!("there is no _{}", local.0))
    }

    fn block(&self, block: BlockId) -> Verdict {
        require!(block.index() < self.function.blocks.len(), "there is no b{}", block.0);
        Ok(())
    }

    fn fields(&self, ty: TypeRef, variant: u32) -> Verdict<Vec<TypeRef>> {
        let variants = match &self.types[ty] {
            Type::Struct { .. } => 1,
            Type::Enum { variants, .. } => variants.len(),
            _ => 0,
        };
        require!((variant as usize) < variants, "{} has no variant {variant}", self.name(ty));
        Ok(self.types.fields(ty, variant).iter().map(|field| field.ty).collect())
    }

    fn place(&self, place: &Place) -> Verdict<TypeRef> {
        let mut ty = self.local(place.local)?;
        for &step in &place.path {
            if let Step::Index(index) = step {
                self.expect_kind(&Operand::Read(index.into()), Kind::U64)?;
            }
            let inner = match (step, &self.types[ty]) {
                (Step::Deref, &Type::Pointer { to: inner, .. })
                | (
                    Step::Index(_) | Step::Element(_),
                    &(Type::Array(inner, _) | Type::Slice(inner)),
                ) => Some(inner),
                (Step::Field { variant, index }, _) => {
                    self.fields(ty, variant)?.get(index as usize).copied()
                }
                _ => None,
            };
            ty = inner.ok_or_else(|| format!("{} has no {step:?}", self.name(ty)))?;
        }
        Ok(ty)
    }

    fn sized(&self, place: &Place) -> Verdict<TypeRef> {
        let ty = self.place(place)?;
        require!(!matches!(self.types[ty], Type::Slice(_)), "a slice is used as a value");
        Ok(ty)
    }

    /// The type of an operand. A constant has only a shape.
    fn shape(&self, operand: &Operand) -> Verdict<(Type, Option<TypeRef>)> {
        let ty = match *operand {
            Operand::Read(ref place) => self.sized(place)?,
            Operand::Scalar(scalar, _) => return Ok((Type::Scalar(scalar), None)),
            Operand::Undefined(ty) => ty,
        };
        require!(ty.0 < self.types.count(), "there is no t{}", ty.0);
        Ok((self.types[ty].clone(), Some(ty)))
    }

    /// Whether two types differ at most in the mutability of pointers.
    fn same(&self, a: TypeRef, b: TypeRef) -> bool {
        a == b
            || match (&self.types[a], &self.types[b]) {
                (Type::Pointer { to: a, .. }, Type::Pointer { to: b, .. })
                | (Type::Slice(a), Type::Slice(b)) => self.same(*a, *b),
                (Type::Array(a, m), Type::Array(b, n)) => m == n && self.same(*a, *b),
                (
                    Type::Struct { name: m, fields: a, .. },
                    Type::Struct { name: n, fields: b, .. },
                ) => {
                    (m.is_empty() && n.is_empty() && a.len() == b.len())
                        && a.iter().zip(b).all(|(a, b)| self.same(a.ty, b.ty))
                }
                _ => false,
            }
    }

    fn agree(&self, found: TypeRef, wanted: TypeRef) -> Verdict {
        let agrees = self.same(found, wanted);
        require!(agrees, "expected {}, found {}", self.name(wanted), self.name(found));
        Ok(())
    }

    fn expect(&self, operand: &Operand, wanted: TypeRef) -> Verdict {
        match self.shape(operand)? {
            // No value of `!` is ever made, so it can stand for any other.
            (Type::Never, _) => Ok(()),
            (_, Some(found)) => self.agree(found, wanted),
            (_, None) => self.gives(self.kind(operand)?, wanted),
        }
    }

    fn kind_of(&self, shape: &Type) -> Verdict<Kind> {
        match *shape {
            Type::Scalar(scalar) => Ok(Kind::Scalar(scalar)),
            Type::Pointer { to, .. } if !matches!(self.types[to], Type::Slice(_)) => {
                Ok(Kind::Pointer)
            }
            _ => Err("expected a scalar or a thin pointer".into()),
        }
    }

    fn kind(&self, operand: &Operand) -> Verdict<Kind> {
        self.kind_of(&self.shape(operand)?.0)
    }

    fn expect_kind(&self, operand: &Operand, wanted: Kind) -> Verdict {
        let found = self.kind(operand)?;
        require!(found == wanted, "expected {}, found {}", print::kind(wanted), print::kind(found));
        Ok(())
    }

    fn gives(&self, found: Kind, wanted: TypeRef) -> Verdict {
        let agrees = self.kind_of(&self.types[wanted]) == Ok(found);
        require!(agrees, "expected {}, found {}", self.name(wanted), print::kind(found));
        Ok(())
    }

    /// Checks that a pointer type can point to a `target`. That to a slice can to an array.
    fn points(&self, pointer: TypeRef, target: TypeRef) -> Verdict {
        let Type::Pointer { to, .. } = self.types[pointer] else {
            return Err(format!("expected {}, found a pointer", self.name(pointer)));
        };
        match (&self.types[to], &self.types[target]) {
            (Type::Slice(wanted), Type::Array(found, _)) => self.agree(*found, *wanted),
            _ => self.agree(target, to),
        }
    }

    fn is_slice_pointer(&self, shape: &Type) -> bool {
        matches!(*shape, Type::Pointer { to, .. } if matches!(self.types[to], Type::Slice(_)))
    }

    fn value(&self, value: &Rvalue, ty: TypeRef) -> Verdict {
        let shape = &self.types[ty];
        match value {
            Rvalue::Use(operand) => self.expect(operand, ty),
            Rvalue::AddressOf(place) => self.points(ty, self.place(place)?),
            Rvalue::Static(id) => {
                require!(id.index() < self.module.statics.len(), "there is no k{}", id.0);
                self.points(ty, self.module.statics[id.index()].ty)
            }
            Rvalue::Unary(op, a) => self.gives(unary(*op, self.kind(a)?)?, ty),
            Rvalue::Binary(op, a, b) => self.gives(binary(*op, self.kind(a)?, self.kind(b)?)?, ty),
            Rvalue::Overflows(op, a, b) => {
                self.gives(overflows(*op, self.kind(a)?, self.kind(b)?)?, ty)
            }
            Rvalue::Cast(operand) if self.is_slice_pointer(&self.shape(operand)?.0) => {
                if self.is_slice_pointer(shape) { Ok(()) } else { self.gives(Kind::Pointer, ty) }
            }
            Rvalue::Cast(operand) => self.kind(operand).and(self.kind_of(shape)).map(drop),
            Rvalue::Transmute(operand) => {
                let size = match self.shape(operand)?.1 {
                    Some(from) => self.types.layout(from).size,
                    None => self.kind(operand)?.size(),
                };
                require!(size == self.types.layout(ty).size, "the sizes differ");
                Ok(())
            }
            Rvalue::Aggregate(variant, operands) => {
                let fields = match *shape {
                    Type::Array(element, count) => vec![element; count as usize],
                    _ => self.fields(ty, *variant)?,
                };
                self.expect_all(operands, &fields)
            }
            Rvalue::Repeat(operand) => match *shape {
                Type::Array(element, _) => self.expect(operand, element),
                _ => Err(format!("expected {}, found an array", self.name(ty))),
            },
            Rvalue::VariantOf(place) => {
                let is_enum = matches!(self.types[self.place(place)?], Type::Enum { .. });
                require!(is_enum, "only an enum has variants");
                self.gives(Kind::Scalar(Scalar::U32), ty)
            }
            Rvalue::SlicePointer(start, length) => {
                require!(self.is_slice_pointer(shape), "expected {}, found a slice", self.name(ty));
                self.expect_kind(start, Kind::Pointer).and(self.expect_kind(length, Kind::U64))
            }
            Rvalue::Length(pointer) => {
                require!(self.is_slice_pointer(&self.shape(pointer)?.0), "expected a slice");
                self.gives(Kind::U64, ty)
            }
            Rvalue::Offset(pointer, count) => {
                self.gives(Kind::Pointer, ty)?;
                self.expect(pointer, ty).and(self.expect_kind(count, Kind::U64))
            }
            Rvalue::Intrinsic(call) => {
                call.arguments.iter().try_for_each(|argument| self.shape(argument).map(drop))
            }
        }
    }

    fn expect_all(&self, operands: &[Operand], types: &[TypeRef]) -> Verdict {
        require!(operands.len() == types.len(), "expected {} values", types.len());
        operands.iter().zip(types).try_for_each(|(operand, &ty)| self.expect(operand, ty))
    }

    fn terminator(&self, terminator: &Terminator) -> Verdict {
        match terminator {
            Terminator::Goto(next) | Terminator::Suspend(next) => self.block(*next),
            Terminator::Branch(condition, yes, no) => {
                self.expect_kind(condition, Kind::BOOL).and(self.block(*yes)).and(self.block(*no))
            }
            Terminator::Call(call) => self.call(call),
            Terminator::Unwind(code) => self.expect_kind(code, Kind::U64),
            Terminator::Return | Terminator::Unreachable => Ok(()),
        }
    }

    fn call(&self, call: &Call) -> Verdict {
        let callee = self.module.functions.get(call.function.index());
        let signature = callee.and_then(|it| it.locals.get(..=it.parameters as usize));
        let signature = signature.ok_or_else(|| format!("there is no f{}", call.function.0))?;
        self.expect_all(&call.arguments, &signature[1..])?;
        self.agree(signature[0], self.local(call.result)?)?;
        let reads_result =
            |it: &Operand| matches!(it, Operand::Read(at) if at.local == call.result);
        require!(!call.arguments.iter().any(reads_result), "an argument reads the result");
        if let Some((code, cleanup)) = call.unwind {
            self.gives(Kind::U64, self.local(code)?).and(self.block(cleanup))?;
        }
        self.block(call.next)
    }
}
