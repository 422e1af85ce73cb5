//! Calls to functions, methods and intrinsics.

use hipthreads_abi::intrinsics::Declaration;

use super::builder::{Builder, TypedPlace, Value};
use super::scope::Hint;
use super::syntax::{Expr, FactId, Implementation};
use super::{Flow, Instance, Stop, fail, type_in, unexpected, without_generics};
use crate::describe::{Callee, Fact, is_of_a_trait};
use crate::ir::types::{Type, TypeRef};
use crate::ir::{
    BlockId, Call, FunctionId, Generic, Intrinsic, Local, Operand, Rvalue, Terminator,
};

impl Builder<'_> {
    pub fn call(
        &mut self,
        fact: FactId,
        has_turbofish: bool,
        arguments: &[Expr],
        is_method: bool,
        hint: Hint,
    ) -> Flow<Value> {
        let callee = match self.fact(fact) {
            Fact::Callee(callee) => callee,
            Fact::Function { callee, item } => self.verify_twin(callee, item).map(|()| callee)?,
            other => return unexpected(&other),
        };
        let instance = self.translator.instance(callee)?;
        if let (Implementation::Owning(_), [argument]) =
            (&instance.definition.implementation, arguments)
        {
            let values =
                self.operands(1, |this, _| this.value(argument, this.hint_inside(hint)))?;
            return self.call_values(callee, values);
        }
        let inferred =
            instance.code().filter(|_| !has_turbofish).map_or(&[][..], |it| &it.inferred);
        let values =
            self.operands(arguments.len().min(instance.parameters.len()), |this, at| {
                let (argument, ty) = (&arguments[at], instance.parameters[at]);
                match is_method && at == 0 {
                    true => this.receiver(argument, ty),
                    false if inferred.contains(&at) && argument.is_place() => {
                        // That may give its type a second name.
                        this.value(argument, Hint::UNCOERCED).and_then(|it| this.coerce(it, ty))
                    }
                    false => this.value(argument, Hint::of(ty)),
                }
            })?;
        let result = self.call_values(callee, values)?;
        self.learn_bounds(&instance, arguments);
        Ok(result)
    }

    /// Checks that a description is of the function that the user's path names. It is not when a
    /// function without `#[device]` shadows an imported one that has it, or hides a trait's.
    pub fn verify_twin(&mut self, callee: Callee, item: &str) -> Flow<()> {
        let instance = self.translator.instance(callee)?;
        let Some(code) = instance.code() else { return Ok(()) };
        let Some(Fact::Text(described)) = code.path.map(|path| instance.fact(path)) else {
            return Ok(());
        };
        if described.is_empty() {
            return match is_of_a_trait(item) {
                true => Ok(()),
                false => fail(format!("`{item}` has no `#[device]`, but hides a method that has")),
            };
        }
        let item = without_generics(item);
        let stands_in = code.library
            && ["core::", "std::", "hipthreads::"].iter().any(|it| item.starts_with(it));
        if stands_in || item == *described {
            return Ok(());
        }
        fail(format!("`{item}` is called from device code: put `#[device]` on it"))
    }

    pub fn call_values(&mut self, callee: Callee, arguments: Vec<Value>) -> Flow<Value> {
        let instance = self.translator.instance(callee)?;
        match &instance.definition.implementation {
            Implementation::Code(_) | Implementation::Compiled(..) => {
                let function = self.translator.function(callee)?;
                let mut operands = self.consume(arguments);
                if instance.tracks_caller() {
                    operands.push(self.reported_location());
                }
                self.call_function(function, operands, instance.output)
            }
            Implementation::Intrinsic(generics) => {
                let Some(callee) = Declaration::find(instance.header.name) else {
                    return unexpected(&instance.header.name);
                };
                let generics =
                    generics.iter().map(|it| self.generic(&instance, *it)).collect::<Flow<_>>()?;
                let arguments = self.consume(arguments);
                let intrinsic = Intrinsic { callee, generics, arguments };
                Ok(self.temporary(instance.output, Rvalue::Intrinsic(intrinsic)))
            }
            Implementation::Builtin(generics) => self.builtin(&instance, generics, arguments),
            &Implementation::Virtual(_, of, index) => {
                let &Fact::Number(index) = instance.fact(index) else { return unexpected(&index) };
                self.call_method(type_in(instance.fact(of))?, index as usize, arguments, &instance)
            }
            Implementation::Owning(owner) => match (instance.fact(*owner), &arguments[..]) {
                (&Fact::Owner(owner), [value]) => self.new_owner(owner, value.clone()),
                other => unexpected(&other),
            },
        }
    }

    /// Calls a function with the fields of a tuple.
    pub fn call_with_tuple(&mut self, callee: Callee, tuple: &TypedPlace) -> Flow<Value> {
        let arguments =
            self.fields(tuple, 0).iter().map(|it| self.take(it)).collect::<Flow<_>>()?;
        self.call_values(callee, arguments)
    }

    fn generic(&mut self, instance: &Instance, fact: FactId) -> Flow<Generic> {
        match *instance.fact(fact) {
            Fact::Type(ty) => Ok(Generic::Type(ty)),
            Fact::Number(number) => Ok(Generic::Number(number)),
            Fact::Body(body) => {
                let entry = self.translator.entry(body)?;
                Ok(Generic::Type(self.types().intern(Type::Body(entry))))
            }
            ref other => unexpected(other),
        }
    }

    pub fn call_function(
        &mut self,
        function: FunctionId,
        arguments: Vec<Operand>,
        output: TypeRef,
    ) -> Flow<Value> {
        let unwind = self.unwind_edge();
        let result = self.emit_call(function, arguments, output, unwind);
        if output == self.types().intern(Type::Never)
            || self.translator.stops_before_its_closure(function, output)
        {
            return Err(Stop::Diverged);
        }
        Ok(self.temporary_in(result))
    }

    pub fn emit_call(
        &mut self,
        function: FunctionId,
        arguments: Vec<Operand>,
        output: TypeRef,
        unwind: Option<(Local, BlockId)>,
    ) -> Local {
        let (result, next) = (self.new_local(output), self.new_block());
        self.continue_in(
            Terminator::Call(Call { function, arguments, result, next, unwind }),
            next,
        );
        result
    }
}
