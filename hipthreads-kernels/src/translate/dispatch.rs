//! Calls through `dyn` and function pointers.
//!
//! Each operation on an erased type is a function, its *dispatcher*, which compares the value's number
//! with those of all the types that the program ever turns into that one. So the passes see only plain
//! calls, and a target may block or recurse as any callee may.

use std::collections::{BTreeMap, HashMap};

use hipthreads_describe::describe::pointers::{Erased, Implementation, Signature};

use super::builder::{Builder, CALLER, RETURN_VALUE, TypedPlace, Value, number, read};
use super::message::Pass;
use super::scope::ScopeKind;
use super::syntax::CallKind;
use super::{Flow, Instance, Stop, Translator, reached, unexpected};
use crate::collections::BitSet;
use crate::describe::Callee;
use crate::ir::types::{Scalar, Type, TypeRef};
use crate::ir::{BinaryOp, BlockId, FunctionId, Local, Operand, Rvalue, Step, Terminator};

// The first parameters of every dispatcher.
const ADDRESS: Local = Local(1);
const NUMBER: Local = Local(2);

const UNKNOWN: &str = "this value was made by device code that was loaded after this thread's";

/// What a dispatcher does with the value at an address.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operation {
    /// Calls the trait's method at this position, with further arguments and the caller's location.
    Method(usize),
    /// Calls the value itself, with the same.
    Call(CallKind),
    /// Takes the caller's location.
    Drop,
    Size,
    /// Takes and gives the state of a walk.
    Walk(Pass),
}

/// A type that is turned into an erased one.
#[derive(Clone, Debug)]
struct Target {
    ty: TypeRef,
    methods: Vec<Callee>,
}

#[derive(Clone, Debug)]
struct Dispatcher {
    function: FunctionId,
    over: TypeRef,
    operation: Operation,
    parameters: Vec<TypeRef>,
    output: TypeRef,
    /// How many targets it was written for.
    targets: Option<usize>,
}

/// The targets and dispatchers of every erased type.
#[derive(Debug, Default)]
pub(super) struct Dispatch {
    targets: HashMap<TypeRef, BTreeMap<u64, Target>>,
    dispatchers: Vec<Dispatcher>,
    positions: HashMap<(TypeRef, Operation), usize>,
    /// Whether threads may be running the dispatchers as they are.
    pub is_sealed: bool,
}

impl Translator {
    /// Gives the number that a pointer to this implementer has.
    pub(super) fn add_implementation(&mut self, implementation: Implementation) -> u64 {
        let Implementation { number, ty, traits } = implementation;
        for (erased, methods) in traits {
            self.dispatch.targets.entry(erased).or_default().insert(number, Target { ty, methods });
        }
        number
    }

    /// The same for what becomes a function pointer, or a `dyn Fn` or one of its kin.
    pub(super) fn add_callable(&mut self, ty: TypeRef, erased: TypeRef) -> u32 {
        let erased = self.original(erased);
        let mut types = vec![erased];
        if let Some(Erased::Closure(kind, signature)) = self.describer.erased(erased).cloned() {
            let weaker = [CallKind::FnMut, CallKind::FnOnce].into_iter().filter(|it| *it > kind);
            types.extend(
                weaker.map(|it| self.describer.function(Some(it), Signature::clone(&signature))),
            );
        }
        for erased in types {
            let target = Target { ty, methods: Vec::new() };
            self.dispatch.targets.entry(erased).or_default().insert(ty.0.into(), target);
        }
        ty.0
    }

    fn original(&self, ty: TypeRef) -> TypeRef {
        self.aliases.get(&ty).map_or(ty, |ty| self.original(*ty))
    }

    fn dispatcher(
        &mut self,
        (over, operation): (TypeRef, Operation),
        parameters: Vec<TypeRef>,
        output: TypeRef,
    ) -> FunctionId {
        let over = self.original(over);
        if let Some(&known) = self.dispatch.positions.get(&(over, operation)) {
            return self.dispatch.dispatchers[known].function;
        }
        let function = self.reserve_function();
        let Dispatch { dispatchers, positions, .. } = &mut self.dispatch;
        positions.insert((over, operation), dispatchers.len());
        dispatchers.push(Dispatcher {
            function,
            over,
            operation,
            parameters,
            output,
            targets: None,
        });
        function
    }

    fn targets(&self, erased: TypeRef) -> Vec<(u64, Target)> {
        self.dispatch.targets.get(&erased).cloned().unwrap_or_default().into_iter().collect()
    }

    /// Writes each dispatcher that lacks targets. Translating those may add more of both.
    pub(super) fn complete_dispatchers(&mut self) {
        let mut written = BitSet::default();
        loop {
            let Dispatch { dispatchers, targets, .. } = &self.dispatch;
            let is_stale = |it: &Dispatcher| {
                it.targets != Some(targets.get(&it.over).map_or(0, BTreeMap::len))
            };
            let Some(index) = dispatchers.iter().position(is_stale) else { break };
            self.write_dispatcher(index);
            self.translate_pending();
            written.insert(index);
        }
        // Bodies that were accepted earlier may call these, so a target that failed becomes a panic.
        for index in written.iter().filter(|_| !self.failures.is_empty()).collect::<Vec<_>>() {
            self.write_dispatcher(index);
        }
    }

    fn write_dispatcher(&mut self, index: usize) {
        let targets = self.targets(self.dispatch.dispatchers[index].over);
        self.dispatch.dispatchers[index].targets = Some(targets.len());
        let dispatcher = self.dispatch.dispatchers[index].clone();
        // So that a target which calls it is not blamed for another's failure.
        self.module.functions[dispatcher.function.index()].blocks.clear();
        let mut builder = Builder::new(self, None, &dispatcher.parameters, Some(dispatcher.output));
        if matches!(
            dispatcher.operation,
            Operation::Method(_) | Operation::Call(_) | Operation::Drop
        ) {
            builder.variables.insert(CALLER, builder.typed_place(Local(builder.parameters)));
        }
        let unknown = builder.new_block();
        let flow = reached(builder.choose(&dispatcher, &targets, unknown)).and_then(|_| {
            builder.current = unknown;
            builder.panic(UNKNOWN)
        });
        let function = builder.finish("dispatch", flow);
        self.define(dispatcher.function, function);
    }

    /// A new target would change the frames of threads that are alive. So those keep their code, and all
    /// that leads to a dispatcher is translated again for the bodies that are added from now on.
    pub(super) fn unseal(&mut self) {
        if !std::mem::take(&mut self.dispatch.is_sealed) || self.dispatch.dispatchers.is_empty() {
            return;
        }
        let mut callers = vec![Vec::new(); self.module.functions.len()];
        for (caller, function) in self.module.functions.iter().enumerate() {
            self.used_by(function).iter().for_each(|callee| callers[callee.index()].push(caller));
        }
        self.dispatch.positions.clear();
        let old = self.dispatch.dispatchers.drain(..).map(|it| it.function.index());
        let (mut pending, mut stale): (Vec<_>, _) = (old.collect(), BitSet::default());
        while let Some(function) = pending.pop() {
            if stale.insert(function) {
                pending.extend(&callers[function]);
            }
        }
        self.functions.retain(|_, function| !stale.contains(function.index()));
        self.glue.retain(|_, function| !stale.contains(function.index()));
        self.entries
            .retain(|_, entry| !stale.contains(self.entry_functions[entry.index()].index()));
    }
}

impl Builder<'_> {
    /// Calls a dispatcher of the `dyn` in a place.
    pub fn dispatch_on(
        &mut self,
        value: &TypedPlace,
        operation: Operation,
        rest: Vec<Value>,
        output: TypeRef,
        unwind: Option<(Local, BlockId)>,
    ) -> Local {
        let subject = [self.address(value), self.length(value)];
        let (function, arguments) = self.dispatcher((value.ty, operation), subject, rest, output);
        self.emit_call(function, arguments, output, unwind)
    }

    /// A dispatcher, and the arguments of a call to it.
    fn dispatcher(
        &mut self,
        key: (TypeRef, Operation),
        subject: [Operand; 2],
        rest: Vec<Value>,
        output: TypeRef,
    ) -> (FunctionId, Vec<Operand>) {
        let byte = self.types().scalar(Scalar::U8);
        let mut parameters =
            vec![self.types().pointer(byte, true), self.types().scalar(Scalar::U64)];
        parameters.extend(rest.iter().map(|value| value.ty));
        let arguments = subject.into_iter().chain(self.consume(rest)).collect();
        (self.translator.dispatcher(key, parameters, output), arguments)
    }

    /// Calls a dispatcher that takes arguments. `subject` is a pointer to a `dyn`, or a function pointer.
    fn call_through(
        &mut self,
        (over, operation): (Option<TypeRef>, Operation),
        subject: Value,
        mut rest: Vec<Value>,
        output: TypeRef,
    ) -> Flow<Value> {
        let (erased, subject) = if matches!(self.shape(subject.ty), Type::Pointer { .. }) {
            let pointer = self.release(subject);
            let value = self.pointee(pointer)?;
            (value.ty, [self.address(&value), self.length(&value)])
        } else {
            let number = self.scalar_local(Scalar::U64, Rvalue::Cast(subject.operand));
            let nothing = self.unit();
            let nothing = self.materialize(nothing, None);
            (subject.ty, [self.address(&nothing), read(number)])
        };
        rest.push(Value {
            operand: self.reported_location(),
            ty: self.types().scalar(Scalar::U32),
        });
        let key = (over.unwrap_or(erased), operation);
        let (function, arguments) = self.dispatcher(key, subject, rest, output);
        self.call_function(function, arguments, output)
    }

    /// Calls a method of the trait whose `dyn` is `of`. The first argument is the receiver.
    pub fn call_method(
        &mut self,
        of: TypeRef,
        index: usize,
        mut arguments: Vec<Value>,
        method: &Instance,
    ) -> Flow<Value> {
        let receiver = arguments.remove(0);
        self.call_through((Some(of), Operation::Method(index)), receiver, arguments, method.output)
    }

    /// Calls a function pointer, or the `dyn` that `callee` points to.
    pub fn call_erased(
        &mut self,
        callee: Value,
        kind: CallKind,
        arguments: Vec<Value>,
        output: TypeRef,
    ) -> Flow<Value> {
        self.call_through((None, Operation::Call(kind)), callee, arguments, output)
    }

    /// A binary search for the number among `targets`.
    fn choose(
        &mut self,
        dispatcher: &Dispatcher,
        targets: &[(u64, Target)],
        unknown: BlockId,
    ) -> Flow<()> {
        match targets {
            [] => self.end_block(Terminator::Goto(unknown)),
            [(only, target)] => {
                let is_it = self.compare(BinaryOp::Eq, read(NUMBER), number(*only));
                self.require(is_it, true, unknown);
                self.scoped(ScopeKind::Temporaries, |this| {
                    let result = this.operate(dispatcher, target)?;
                    let result = this.release(result);
                    this.assign(RETURN_VALUE.into(), Rvalue::Use(result.operand));
                    Ok(())
                })?;
                self.end_block(Terminator::Return)
            }
            _ => {
                let (lower, upper) = targets.split_at(targets.len() / 2);
                let is_lower = self.compare(BinaryOp::Lt, read(NUMBER), number(upper[0].0));
                self.when(is_lower, |this| this.choose(dispatcher, lower, unknown))?;
                self.choose(dispatcher, upper, unknown)
            }
        }
    }

    /// The operation on one target.
    fn operate(&mut self, dispatcher: &Dispatcher, target: &Target) -> Flow<Value> {
        let ty = self.types().pointer(target.ty, true);
        let pointer = self.store(ty, Rvalue::Cast(read(ADDRESS)));
        let value = self.typed_place(pointer).then(Step::Deref, target.ty);
        // Those between the number and the caller's location.
        let argument = |this: &Self, at: usize| {
            let typed = this.typed_place(Local(NUMBER.0 + 1 + at as u32));
            Value { operand: typed.operand(), ty: typed.ty }
        };
        let count = dispatcher.parameters.len().saturating_sub(3);
        let start = self.current;
        let result = match dispatcher.operation {
            Operation::Method(index) => {
                let callee = target.methods[index];
                let Some(&ty) = self.translator.instance(callee)?.parameters.first() else {
                    return unexpected(&callee);
                };
                let receiver =
                    Value { operand: read(self.store(ty, Rvalue::Cast(read(ADDRESS)))), ty };
                let rest = (0..count).map(|at| argument(self, at));
                let arguments = std::iter::once(receiver).chain(rest).collect();
                self.call_values(callee, arguments)
            }
            Operation::Call(kind) if kind == CallKind::FnOnce && self.needs_drop(target.ty) => {
                let taken = self.take(&value)?;
                let taken = self.materialize(taken, None);
                self.invoke_place(taken, kind, count, |this, at, _| Ok(argument(this, at)))
            }
            Operation::Call(kind) => {
                self.invoke_place(value, kind, count, |this, at, _| Ok(argument(this, at)))
            }
            Operation::Drop => {
                let caller = self.reported_location();
                self.call_drop_glue(&value, &caller, None);
                Ok(self.unit())
            }
            Operation::Size => {
                return Ok(Value { operand: self.size_of_value(&value)?, ty: dispatcher.output });
            }
            Operation::Walk(pass) => {
                let state = Local(NUMBER.0 + 1);
                self.walk_referent(pass, Value { operand: read(pointer), ty }, state);
                return Ok(Value { operand: read(state), ty: dispatcher.output });
            }
        };
        let failure = match &result {
            Err(Stop::Error(reason)) => Some(reason.clone()),
            _ => self.failure_from(start),
        };
        let Some(reason) = failure else { return result };
        for block in &mut self.blocks[start.index()..] {
            (block.instructions, block.terminator) = (Vec::new(), Terminator::Unreachable);
        }
        self.current = start;
        self.panic(&format!("cannot translate device code: {reason}"))
    }

    /// Why a function that is called in this block or a later one could not be translated.
    fn failure_from(&self, start: BlockId) -> Option<String> {
        self.blocks[start.index()..].iter().find_map(|block| match &block.terminator {
            Terminator::Call(call) => self.translator.first_failure(call.function),
            _ => None,
        })
    }
}
