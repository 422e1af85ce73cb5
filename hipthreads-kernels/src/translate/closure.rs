//! Makes closures, and functions and constructors that are used as values.
//!
//! A closure's body is translated first, with a stand-in local for each outer variable. What it
//! does to those decides what it captures, and the stand-ins are then replaced by its fields.

use super::builder::{Builder, Instruction, Value};
use super::captures::{Capture, Mode};
use super::invocation::Callable;
use super::scope::{Hint, ScopeKind};
use super::syntax::{CallKind, Closure};
use super::{Flow, Stop, Translator, reached, unexpected};
use crate::describe::Fact;
use crate::ir::types::{Field, Type, TypeRef};
use crate::ir::{Local, Operand, Place, Rvalue, Statement, Step};

/// The closure's first parameter, a pointer to its captures.
const ENVIRONMENT: Local = Local(1);

impl Builder<'_> {
    pub fn function_value(&mut self, fact: &Fact) -> Flow<Value> {
        let (ty, callable) = match *fact {
            Fact::FunctionValue { ty, callee, item } => {
                self.verify_twin(callee, item)?;
                (ty, Callable::Function(callee))
            }
            Fact::ConstructorValue { ty, output, item } => (
                ty,
                Callable::Constructor { ty: output, variant: self.variant_built_by(output, item)? },
            ),
            _ => return unexpected(fact),
        };
        self.define_callable(ty, Vec::new());
        self.translator.callables.insert(ty, callable);
        Ok(Value { operand: Operand::Undefined(ty), ty })
    }

    /// Where a function pointer is expected, rustc gives that type and not the closure's. The
    /// closure then gets a new one, as it does when nothing names its type.
    fn closure_type(&mut self, closure: &Closure, hint: Hint) -> Flow<TypeRef> {
        let named = closure.ty.map(|it| self.type_fact(it)).transpose()?.or(hint.ty);
        let Translator { describer, closures, .. } = &mut *self.translator;
        let origin = std::ptr::from_ref(closure).addr();
        let is_pointer = hint.ty.is_some_and(|ty| describer.erased(ty).is_some());
        let is_own = |ty: &TypeRef| match describer.undefined.contains(ty) {
            true => *closures.entry(*ty).or_insert(origin) == origin,
            false => closures.get(ty) == Some(&origin),
        };
        let own = named.filter(|_| !is_pointer).filter(is_own);
        Ok(own.unwrap_or_else(|| {
            let ty = describer.types.reserve();
            describer.undefined.insert(ty);
            ty
        }))
    }

    fn define_callable(&mut self, ty: TypeRef, fields: Vec<Field>) {
        self.types().define(ty, Type::Struct { name: "closure".into(), fields, align: 0 });
        self.translator.describer.undefined.remove(&ty);
    }

    pub fn closure(&mut self, closure: &Closure, hint: Hint) -> Flow<Value> {
        let ty = self.closure_type(closure, hint)?;
        let parameters: Vec<_> =
            closure.parameters.iter().map(|it| self.type_fact(it.ty)).collect::<Flow<_>>()?;
        let output = closure.output.map(|it| self.type_fact(it)).transpose()?;
        let all = [&[self.types().pointer(ty, true)], &parameters[..]].concat();

        let (instance, outer_variables) = (self.instance(), self.outer_variables_of_closure());
        let outer = (outer_variables, self.location, self.call_bounds.clone());
        let mut inner = Builder::new(self.translator, Some(instance.clone()), &all, output);
        (inner.outer_variables, inner.location, inner.call_bounds) = outer;
        // A closure that moves a capture takes them all into this local, and drops the rest.
        let owned = inner.new_local(ty);
        inner.open_scope(ScopeKind::Temporaries);
        inner.scopes[0].owned.push(owned);
        reached(inner.body(&closure.parameters, 2, &closure.body))?;
        for (variable, fact) in &closure.parts {
            if let Some(typed) = inner.variable(*variable) {
                inner.note_copies(&typed, *fact)?;
            }
        }
        let (captures, kind) = inner.captures(closure.moves, inner.number_fact(closure.edition)?);
        inner.hold_captures(ty, &captures, (kind == CallKind::FnOnce).then_some(owned));
        let output = inner.locals[0];
        let body = inner
            .finish(&format!("{}::closure", instance.header.name), Ok(()))
            .map_err(Stop::Error)?;

        let function = self.translator.reserve_function();
        self.translator.define(function, Ok(body));
        let callable = Callable::Closure { function, parameters, output, kind };
        self.translator.callables.insert(ty, callable);
        let values = captures.into_iter().map(|it| self.capture(it)).collect::<Flow<_>>()?;
        Ok(self.aggregate(ty, 0, values))
    }

    /// Evaluates one capture, where the closure is made.
    fn capture(&mut self, Capture { variable, typed: inside, mode }: Capture) -> Flow<Value> {
        let Some(mut typed) = self.variable(variable) else { return unexpected(&variable) };
        typed.place.path.extend(inside.place.path);
        typed.ty = inside.ty;
        Ok(match mode {
            Mode::Copy => self.peek(&typed),
            Mode::Borrow { mutable } => self.borrow(&typed, mutable),
            Mode::Move => {
                self.outer_variables.copies.insert(typed.place.clone(), false);
                self.take(&typed)?
            }
        })
    }

    /// Defines the closure's type, and replaces the stand-ins by its fields.
    fn hold_captures(&mut self, ty: TypeRef, captures: &[Capture], owned: Option<Local>) {
        let field = |(index, capture): (usize, &Capture)| Field {
            name: index.to_string(),
            ty: match capture.mode {
                Mode::Borrow { mutable } => self.types().pointer(capture.typed.ty, mutable),
                Mode::Copy | Mode::Move => capture.typed.ty,
            },
        };
        let fields = captures.iter().enumerate().map(field).collect();
        self.define_callable(ty, fields);
        self.translator.describer.behaviours.get_or_default(ty).moves =
            captures.iter().any(|it| it.mode == Mode::Move);
        let pointee = Place { local: ENVIRONMENT, path: vec![Step::Deref] };
        let home = owned.map_or(pointee.clone(), Place::from);
        self.visit_places(&mut |place, _| {
            let holds = |(_, it): &(u32, &Capture)| {
                it.typed.place.local == place.local && place.path.starts_with(&it.typed.place.path)
            };
            let holders = (0..).zip(captures).filter(holds);
            if let Some((index, capture)) = holders.max_by_key(|(_, it)| it.typed.place.path.len())
            {
                let mut path = home.path.clone();
                path.push(Step::Field { variant: 0, index });
                path.extend(matches!(capture.mode, Mode::Borrow { .. }).then_some(Step::Deref));
                path.extend(&place.path[capture.typed.place.path.len()..]);
                *place = Place { local: home.local, path };
            }
        });
        if let Some(owned) = owned {
            let value = Rvalue::Use(Operand::Read(pointee));
            let take =
                Instruction::Assign(Statement { place: owned.into(), value, location: None });
            self.blocks[0].instructions.splice(0..0, [take, Instruction::Filled(owned.into())]);
        }
    }
}
