//! Calls to closures, and to functions and constructors that are used as values.

use hipthreads_describe::describe::pointers::{Erased, Signature};

use super::builder::{Builder, TypedPlace, Value};
use super::place::Extension;
use super::scope::Hint;
use super::syntax::{CallKind, Expr, FactId, Implementation};
use super::{Flow, Instance, fail, type_in};
use crate::describe::Callee;
use crate::ir::FunctionId;
use crate::ir::types::TypeRef;

/// What calling a value does.
#[derive(Clone, Debug)]
pub enum Callable {
    Closure {
        function: FunctionId,
        parameters: Vec<TypeRef>,
        output: TypeRef,
        /// What its body needs. With `FnOnce` it drops the captures itself.
        kind: CallKind,
    },
    Function(Callee),
    Constructor {
        ty: TypeRef,
        variant: u32,
    },
    /// A function pointer, or a `dyn Fn` or one of its kin.
    Erased(CallKind, Signature),
}

impl Builder<'_> {
    /// Takes note of the bounds in this function's own signature.
    pub fn note_bounds(&mut self, bounds: &[(FactId, CallKind)]) {
        let instance = self.instance();
        for (fact, kind) in bounds {
            if let Ok(ty) = type_in(instance.fact(*fact))
                && *fact != instance.definition.output
            {
                self.call_bounds.insert(ty, *kind);
            }
        }
    }

    /// A callee's bound is all that is known of an `impl Fn` that it returns, and it decides the
    /// kind of a closure that is written as its argument.
    pub fn learn_bounds(&mut self, callee: &Instance, arguments: &[Expr]) {
        let written = arguments.iter().zip(&callee.parameters);
        let written: Vec<_> = written.filter(|it| matches!(it.0, Expr::Closure(_))).collect();
        for (fact, kind) in callee.code().into_iter().flat_map(|code| &code.call_bounds) {
            if let Ok(ty) = type_in(callee.fact(*fact))
                && (*fact == callee.definition.output
                    // What was passed in may be a copy, whose original is called as before.
                    && (self.needs_drop(ty) || !callee.parameters.contains(&ty))
                    || written.iter().any(|it| *it.1 == ty))
            {
                self.call_bounds.insert(ty, *kind);
            }
        }
    }

    /// The function of a closure type, and what it returns.
    pub fn closure_function(&self, ty: TypeRef) -> Option<(FunctionId, TypeRef)> {
        match self.translator.callables.get(&ty)? {
            Callable::Closure { function, output, .. } => Some((*function, *output)),
            _ => None,
        }
    }

    fn callable(&self, ty: TypeRef) -> Option<Callable> {
        match self.translator.describer.erased(ty) {
            Some(Erased::Closure(kind, signature)) => {
                Some(Callable::Erased(*kind, signature.clone()))
            }
            Some(Erased::Function(signature)) => {
                Some(Callable::Erased(CallKind::Fn, signature.clone()))
            }
            _ => self.translator.callables.get(&ty).cloned(),
        }
    }

    /// What a call takes and returns. `None` for `Box::new` and its kin, which take any type.
    pub fn signature(&mut self, callable: &Callable) -> Flow<Option<Signature>> {
        let (parameters, output) = match callable {
            Callable::Function(callee) => {
                let instance = self.translator.instance(*callee)?;
                if matches!(instance.definition.implementation, Implementation::Owning(_)) {
                    return Ok(None);
                }
                (instance.parameters.clone(), instance.output)
            }
            Callable::Constructor { ty, variant } => {
                (self.types().fields(*ty, *variant).iter().map(|it| it.ty).collect(), *ty)
            }
            Callable::Closure { parameters, output, .. } => (parameters.clone(), *output),
            Callable::Erased(_, signature) => return Ok(Some(signature.clone())),
        };
        Ok(Some(Signature { parameters, output }))
    }

    /// How a value of this type is called, looking through references and `Deref` as Rust does.
    fn call_kind(&mut self, mut ty: TypeRef) -> CallKind {
        loop {
            match (self.call_bounds.get(&ty), self.callable(ty)) {
                (Some(&kind), _)
                | (None, Some(Callable::Closure { kind, .. } | Callable::Erased(kind, _))) => {
                    return kind;
                }
                (None, Some(_)) => return CallKind::Fn,
                (None, None) => match self.deref_target(ty) {
                    Some(target) => ty = target,
                    None => return CallKind::Fn,
                },
            }
        }
    }

    /// `callee(arguments)`, where the callee is a value.
    pub fn invoke(&mut self, callee: &Expr, arguments: &[Expr]) -> Flow<Value> {
        let known = if callee.is_place() { self.place_type(callee)? } else { None };
        let is_mutable = known.is_some_and(|ty| self.call_kind(ty) == CallKind::FnMut);
        let typed = self.place(callee, is_mutable, Extension::NONE)?;
        let kind = self.call_kind(typed.ty);
        self.invoke_place(typed, kind, arguments.len(), |this, at, hint| {
            this.value(&arguments[at], hint)
        })
    }

    /// Calls what is in a place through a trait, with `count` arguments.
    pub fn invoke_place(
        &mut self,
        mut typed: TypedPlace,
        mut kind: CallKind,
        count: usize,
        mut argument: impl FnMut(&mut Self, usize, Hint) -> Flow<Value>,
    ) -> Flow<Value> {
        let callable = loop {
            if let Some(callable) = self.callable(typed.ty) {
                break callable;
            }
            if self.translator.describer.undefined.contains(&typed.ty) {
                return fail(
                    "this calls something that is not a closure or function of device code",
                );
            }
            // A reference may be passed as `FnOnce`, but what it points to stays where it is.
            if !self.translator.describer.is_box(typed.ty) {
                kind = kind.min(CallKind::FnMut);
            }
            typed = self.deref(&typed, kind == CallKind::FnMut)?;
        };
        let parameters = self.signature(&callable)?.map(|it| it.parameters).unwrap_or_default();
        let consumes = matches!(callable, Callable::Closure { kind: CallKind::FnOnce, .. });
        // A `dyn` is taken where it is, by the call itself.
        let is_dyn = self.translator.describer.is_opaque(typed.ty);
        let takes = !is_dyn && (consumes || kind == CallKind::FnOnce);
        let mut values = self.operands(1 + count, |this, at| match at {
            0 if takes => this.take(&typed),
            0 if !is_dyn && matches!(callable, Callable::Erased(..)) => this.take(&typed),
            0 => Ok(this.borrow(&typed, kind != CallKind::Fn)),
            _ => argument(this, at - 1, Hint::NONE.with_type(parameters.get(at - 1).copied())),
        })?;
        let closure = values.remove(0);
        match callable {
            Callable::Function(callee) => self.call_values(callee, values),
            Callable::Constructor { ty, variant } => Ok(self.aggregate(ty, variant, values)),
            Callable::Erased(own, signature) => {
                let kind = if kind == CallKind::FnOnce && is_dyn { kind } else { own };
                if kind == CallKind::FnOnce {
                    self.mark_moved(&typed.place, typed.ty);
                }
                self.call_erased(closure, kind, values, signature.output)
            }
            Callable::Closure { function, output, .. } => {
                let taken = takes.then(|| self.materialize(closure.clone(), None));
                let environment = taken.as_ref().map_or(closure, |it| self.borrow(it, true));
                let mut operands = vec![environment.operand];
                operands.extend(self.consume(values));
                if let Some(taken) = taken.as_ref().filter(|_| consumes) {
                    self.mark_moved(&taken.place, taken.ty);
                }
                let result = self.call_function(function, operands, output)?;
                let Some(taken) = taken.filter(|it| !consumes && self.needs_drop(it.ty)) else {
                    return Ok(result);
                };
                // In Rust the callee drops it, and a callee that panics leaks its result.
                let result = self.release(result);
                self.drop_now(taken.place);
                Ok(self.adopt(result))
            }
        }
    }
}
