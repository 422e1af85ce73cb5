//! The state of one function under construction, and its smallest operations.

use std::collections::HashMap;
use std::sync::Arc;

use super::captures::OuterVariables;
use super::control::Target;
use super::scope::{Hint, Scope, ScopeKind};
use super::syntax::{CallKind, Expr, FactId, Implementation, Parameter, VariableId};
use super::{Flow, Instance, Stop, Translator, reached, type_in, unexpected};
use crate::describe::{Callee, Fact};
use crate::ir::types::{Scalar, Type, TypeRef, Types};
use crate::ir::{
    BinaryOp, BlockId, Function, Local, Location, LocationId, Operand, Origin, Place, Rvalue,
    Statement, Step, Terminator,
};

/// A function that tracks its caller takes that location as this hidden variable.
pub const CALLER: VariableId = VariableId(usize::MAX);
pub const RETURN_VALUE: Local = Local(0);

/// A statement, or a step that becomes statements once all moves are known.
#[derive(Clone, Debug)]
pub enum Instruction {
    Assign(Statement),
    /// The place now owns a value with a destructor.
    Filled(Place),
    /// It no longer does.
    Moved(Place),
    /// Drops whatever the place still owns.
    Drop(Place, DropSite),
    /// A place is about to be matched against patterns.
    Matching,
    /// A pattern has found that an enum holds this variant, or that it does not.
    Tested(Place, u32, bool),
    /// In a closure: a value without a destructor goes to this local, by a copy or by a move.
    Taken(Place, Local),
}

/// What a call to a destructor needs.
#[derive(Clone, Debug)]
pub struct DropSite {
    pub caller: Operand,
    pub on_panic: OnPanic,
}

#[derive(Clone, Copy, Debug)]
pub enum OnPanic {
    Unwind(Option<(Local, BlockId)>),
    /// The thread is unwinding already, and keeps its first error.
    Ignore,
}

#[derive(Debug)]
pub struct DraftBlock {
    pub instructions: Vec<Instruction>,
    pub terminator: Terminator,
}

/// An evaluated expression: a constant, or a temporary that nothing else will write.
#[derive(Clone, Debug)]
pub struct Value {
    pub operand: Operand,
    pub ty: TypeRef,
}

/// A place and its type.
#[derive(Clone, Debug)]
pub struct TypedPlace {
    pub place: Place,
    pub ty: TypeRef,
}

impl TypedPlace {
    pub fn then(&self, step: Step, ty: TypeRef) -> Self {
        let mut place = self.place.clone();
        place.path.push(step);
        Self { place, ty }
    }

    pub fn operand(&self) -> Operand {
        Operand::Read(self.place.clone())
    }
}

pub struct Builder<'t> {
    pub translator: &'t mut Translator,
    /// Absent in glue.
    instance: Option<Arc<Instance>>,
    pub locals: Vec<TypeRef>,
    pub parameters: u32,
    pub blocks: Vec<DraftBlock>,
    pub current: BlockId,
    pub scopes: Vec<Scope>,
    /// Whether the expression that is being translated is itself the scope of its temporaries.
    pub is_temporary_scope: bool,
    /// The block that drops these locals, last first, and unwinds.
    pub cleanups: HashMap<Vec<Local>, BlockId>,
    /// The block that drops a local and goes on at a block, given where a panic in it goes.
    pub exits: HashMap<(Local, BlockId, Option<BlockId>), BlockId>,
    /// Where every `return` ends.
    pub end: Option<BlockId>,
    /// Holds the error code while the function unwinds.
    pub error: Option<Local>,
    pub variables: HashMap<VariableId, TypedPlace>,
    pub outer_variables: OuterVariables,
    /// The trait through which this code calls a type, where a bound says so.
    pub call_bounds: HashMap<TypeRef, CallKind>,
    pub targets: Vec<Target>,
    /// The return type, unless this is a closure that has not returned yet.
    pub output: Option<TypeRef>,
    pub location: Option<LocationId>,
    pub library: bool,
}

impl<'t> Builder<'t> {
    /// Starts a function. Its parameters are locals 1 and up.
    pub fn new(
        translator: &'t mut Translator,
        instance: Option<Arc<Instance>>,
        parameters: &[TypeRef],
        output: Option<TypeRef>,
    ) -> Self {
        let never = translator.describer.types.intern(Type::Never);
        let library = instance.as_ref().and_then(|it| it.code()).is_none_or(|code| code.library);
        let mut builder = Self {
            translator,
            instance,
            locals: [&[output.unwrap_or(never)], parameters].concat(),
            parameters: parameters.len() as u32,
            blocks: Vec::new(),
            current: BlockId(0),
            scopes: Vec::new(),
            is_temporary_scope: false,
            cleanups: HashMap::new(),
            exits: HashMap::new(),
            end: None,
            error: None,
            variables: HashMap::new(),
            outer_variables: OuterVariables::default(),
            call_bounds: HashMap::new(),
            targets: Vec::new(),
            output,
            location: None,
            library,
        };
        builder.new_block();
        builder
    }

    /// Translates a function that has code.
    pub fn function(
        translator: &'t mut Translator,
        instance: &Arc<Instance>,
    ) -> Result<Function, String> {
        if let Implementation::Compiled(module, entry) = instance.definition.implementation
            && let Fact::Compiled(module) = instance.fact(module)
        {
            let mut builder =
                Self::new(translator, None, &instance.parameters, Some(instance.output));
            let flow = builder.enter(module, entry as u64);
            return builder.finish(instance.header.name, flow);
        }
        let Some(code) = instance.code() else {
            return Err(format!("`{}` can only be called directly", instance.header.name));
        };
        let mut parameters = instance.parameters.clone();
        if instance.tracks_caller() {
            parameters.push(translator.describer.scalar(Scalar::U32));
        }
        let mut builder =
            Self::new(translator, Some(instance.clone()), &parameters, Some(instance.output));
        if instance.tracks_caller() {
            builder.variables.insert(CALLER, builder.typed_place(Local(builder.parameters)));
        }
        builder.note_bounds(&code.call_bounds);
        builder.open_scope(ScopeKind::Temporaries);
        let flow = builder.body(&instance.definition.parameters, 1, &code.body);
        builder.finish(instance.header.name, flow)
    }

    /// The function that takes a thread's captures as one tuple and calls its body.
    pub fn entry_wrapper(
        translator: &'t mut Translator,
        body: Callee,
        instance: &Instance,
    ) -> Result<Function, String> {
        let captures = translator.describer.tuple(&instance.parameters);
        let mut builder = Self::new(translator, None, &[captures], Some(instance.output));
        let flow =
            builder.call_with_tuple(body, &builder.typed_place(Local(1))).and_then(|result| {
                builder.assign(RETURN_VALUE.into(), Rvalue::Use(result.operand));
                builder.end_block(Terminator::Return)
            });
        builder.finish(instance.header.name, flow)
    }

    /// Translates a function's or a closure's code. Its parameters are the locals from `first` on.
    pub fn body(&mut self, parameters: &[Parameter], first: u32, code: &Expr) -> Flow<()> {
        for (parameter, local) in parameters.iter().zip((first..).map(Local)) {
            self.own(local, self.scopes.len() - 1);
            self.bind_irrefutable(&parameter.pattern, &self.typed_place(local))?;
        }
        let value = self.value_in(code, Hint::NONE.with_type(self.output), true)?;
        self.set_result(value);
        self.drop_down_to(0);
        self.end_block(Terminator::Return)
    }

    /// Completes the function, given how its translation ended.
    pub fn finish(mut self, name: &str, flow: Flow<()>) -> Result<Function, String> {
        match reached(flow).and_then(|_| self.elaborate_drops()) {
            Ok(blocks) => Ok(Function {
                name: name.into(),
                origin: if self.library { Origin::Library } else { Origin::User },
                parameters: self.parameters,
                locals: self.locals,
                blocks,
            }),
            Err(Stop::Error(reason)) => Err(match self.location {
                Some(at) => {
                    let Location { file, line, column } = self.translator.locations()[at.index()];
                    format!("in `{name}` at {file}:{line}:{column}: {reason}")
                }
                None => format!("in `{name}`: {reason}"),
            }),
            Err(Stop::Diverged) => Err(format!("in `{name}`: a destructor could not be built")),
        }
    }

    pub fn instance(&self) -> Arc<Instance> {
        self.instance.clone().expect("glue has no syntax, so it asks for no facts")
    }

    pub fn fact(&self, id: FactId) -> Fact {
        self.instance().fact(id).clone()
    }

    pub fn number_fact(&self, id: FactId) -> Flow<u64> {
        match self.instance().fact(id) {
            Fact::Number(number) => Ok(*number),
            other => unexpected(other),
        }
    }

    pub fn type_fact(&self, id: FactId) -> Flow<TypeRef> {
        type_in(self.instance().fact(id))
    }

    pub fn types(&mut self) -> &mut Types {
        &mut self.translator.describer.types
    }

    pub fn shape(&self, ty: TypeRef) -> &Type {
        &self.translator.describer.types[ty]
    }

    pub fn as_scalar(&self, ty: TypeRef) -> Option<Scalar> {
        match self.shape(ty) {
            Type::Scalar(scalar) => Some(*scalar),
            _ => None,
        }
    }

    /// The element type of an array or slice.
    pub fn element_type(&self, ty: TypeRef) -> Option<TypeRef> {
        match self.shape(ty) {
            _ if self.translator.describer.is_opaque(ty) => None,
            Type::Array(element, _) | Type::Slice(element) => Some(*element),
            _ => None,
        }
    }

    pub fn type_of(&self, place: &Place) -> TypeRef {
        let types = &self.translator.describer.types;
        place.path.iter().fold(self.locals[place.local.index()], |ty, step| {
            match (step, &types[ty]) {
                (Step::Field { variant, index }, _) => {
                    types.fields(ty, *variant)[*index as usize].ty
                }
                (
                    _,
                    Type::Pointer { to: inner, .. } | Type::Array(inner, _) | Type::Slice(inner),
                ) => *inner,
                _ => ty,
            }
        })
    }

    pub fn needs_drop(&self, ty: TypeRef) -> bool {
        self.translator.describer.needs_drop(ty)
    }

    pub fn new_local(&mut self, ty: TypeRef) -> Local {
        self.locals.push(ty);
        Local(self.locals.len() as u32 - 1)
    }

    pub fn typed_place(&self, local: Local) -> TypedPlace {
        TypedPlace { place: local.into(), ty: self.locals[local.index()] }
    }

    /// A block that is unreachable until it is given a terminator.
    pub fn new_block(&mut self) -> BlockId {
        self.blocks
            .push(DraftBlock { instructions: Vec::new(), terminator: Terminator::Unreachable });
        BlockId(self.blocks.len() as u32 - 1)
    }

    pub fn emit(&mut self, mut instruction: Instruction) {
        self.outer_variables.note_uses(&mut instruction);
        self.blocks[self.current.index()].instructions.push(instruction);
    }

    pub fn assign(&mut self, place: Place, value: Rvalue) {
        let location = self.location.filter(|_| !self.library);
        self.emit(Instruction::Assign(Statement { place, value, location }));
    }

    /// Ends the current block and goes on in `next`.
    pub fn continue_in(&mut self, terminator: Terminator, next: BlockId) {
        self.blocks[self.current.index()].terminator = terminator;
        self.current = next;
    }

    /// Ends the current block, with nothing after it.
    pub fn end_block<T>(&mut self, terminator: Terminator) -> Flow<T> {
        self.continue_in(terminator, self.current);
        Err(Stop::Diverged)
    }

    /// Translates something in a block that never runs, to learn its type or what it captures.
    pub fn unreached<T>(&mut self, body: impl FnOnce(&mut Self) -> Flow<T>) -> Flow<Option<T>> {
        let (resume, dead) = (self.current, self.new_block());
        self.current = dead;
        let result = reached(self.scoped(ScopeKind::Temporaries, body));
        self.current = resume;
        result
    }

    /// Goes on only if `condition` is `wanted`, else jumps to `otherwise`.
    pub fn require(&mut self, condition: Operand, wanted: bool, otherwise: BlockId) {
        let next = self.new_block();
        let (yes, no) = if wanted { (next, otherwise) } else { (otherwise, next) };
        self.continue_in(Terminator::Branch(condition, yes, no), next);
    }

    /// Runs `body` only if `condition` holds.
    pub fn when(
        &mut self,
        condition: Operand,
        body: impl FnOnce(&mut Self) -> Flow<()>,
    ) -> Flow<()> {
        let after = self.new_block();
        self.require(condition, true, after);
        if reached(body(self))?.is_some() {
            self.continue_in(Terminator::Goto(after), after);
        }
        self.current = after;
        Ok(())
    }

    /// Runs `body` on each element of an array or slice.
    pub fn for_each_element(
        &mut self,
        sequence: &TypedPlace,
        body: impl FnOnce(&mut Self, TypedPlace) -> Flow<()>,
    ) -> Flow<()> {
        let Some(element) = self.element_type(sequence.ty) else { return unexpected(sequence) };
        let length = self.length(sequence);
        let index = self.scalar_local(Scalar::U64, Rvalue::Use(number(0)));
        let (head, after) = (self.new_block(), self.new_block());
        self.continue_in(Terminator::Goto(head), head);
        let more = self.compare(BinaryOp::Lt, read(index), length);
        self.require(more, true, after);
        body(self, sequence.then(Step::Index(index), element))?;
        self.assign(index.into(), Rvalue::Binary(BinaryOp::Add, read(index), number(1)));
        self.continue_in(Terminator::Goto(head), after);
        Ok(())
    }

    /// Runs `body` on each field of a struct, or of the variant that an enum holds.
    pub fn for_each_field(
        &mut self,
        record: &TypedPlace,
        wanted: impl Fn(&Self, TypeRef) -> bool,
        mut body: impl FnMut(&mut Self, TypedPlace) -> Flow<()>,
    ) -> Flow<()> {
        let variants = match self.shape(record.ty) {
            Type::Enum { variants, .. } => Some(variants.len() as u32),
            _ => None,
        };
        for variant in 0..variants.unwrap_or(1) {
            let mut fields = self.fields(record, variant);
            fields.retain(|field| wanted(self, field.ty));
            if fields.is_empty() {
                continue;
            }
            let visit = |this: &mut Self| fields.into_iter().try_for_each(|it| body(this, it));
            if variants.is_some() {
                let holds = self.holds_variant(record, variant);
                self.when(holds, visit)?;
            } else {
                visit(self)?;
            }
        }
        Ok(())
    }

    pub fn fields(&self, record: &TypedPlace, variant: u32) -> Vec<TypedPlace> {
        let fields = self.translator.describer.types.fields(record.ty, variant);
        (0..)
            .zip(fields)
            .map(|(index, it)| record.then(Step::Field { variant, index }, it.ty))
            .collect()
    }

    pub fn holds_variant(&mut self, subject: &TypedPlace, variant: u32) -> Operand {
        let held = self.scalar_local(Scalar::U32, Rvalue::VariantOf(subject.place.clone()));
        self.compare(BinaryOp::Eq, read(held), Operand::Scalar(Scalar::U32, variant.into()))
    }

    pub fn compare(&mut self, op: BinaryOp, left: Operand, right: Operand) -> Operand {
        read(self.scalar_local(Scalar::Bool, Rvalue::Binary(op, left, right)))
    }

    pub fn scalar_local(&mut self, scalar: Scalar, value: Rvalue) -> Local {
        let ty = self.types().scalar(scalar);
        self.store(ty, value)
    }

    /// A new local with this value, which nothing will drop.
    pub fn store(&mut self, ty: TypeRef, value: Rvalue) -> Local {
        let local = self.new_local(ty);
        self.assign(local.into(), value);
        local
    }

    pub fn unit(&mut self) -> Value {
        let ty = self.types().tuple(&[]);
        Value { operand: Operand::Undefined(ty), ty }
    }

    pub fn scalar(&mut self, scalar: Scalar, bits: u128) -> Value {
        Value { operand: Operand::Scalar(scalar, bits), ty: self.types().scalar(scalar) }
    }

    /// The id of the location that a panic here is reported at, as a `u32`.
    pub fn reported_location(&mut self) -> Operand {
        // A closure of the user's reports its own lines.
        if (self.library || !self.outer_variables.is_closure)
            && let Some(caller) = self.variable(CALLER)
        {
            return caller.operand();
        }
        let unknown = Location { file: "<unknown>", line: 0, column: 0 };
        let location = self.location.unwrap_or_else(|| self.translator.location(unknown));
        Operand::Scalar(Scalar::U32, location.0.into())
    }
}

pub fn read(local: Local) -> Operand {
    Operand::Read(local.into())
}

/// A `usize` constant.
pub fn number(value: u64) -> Operand {
    Operand::Scalar(Scalar::U64, value.into())
}
