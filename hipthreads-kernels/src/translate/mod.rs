//! From descriptions to IR.
//!
//! rustc has supplied the type of every literal and constructor and the target of every call. The
//! rest follows forwards from those, including the dereferences, borrows and coercions that Rust
//! leaves unwritten.

mod binding;
mod builder;
mod builtin;
mod call;
mod captures;
mod closure;
mod coercion;
mod compiled;
mod constant;
mod control;
mod dispatch;
mod drop_flags;
mod drop_glue;
mod expression;
mod invocation;
mod message;
mod operator;
mod owners;
mod ownership;
mod packing;
mod pattern;
mod place;
mod promotion;
mod scope;
mod syntax;
mod thread_local;
mod variant;

use std::collections::HashMap;
use std::sync::Arc;

use self::builder::Builder;
pub use self::compiled::Image;
use self::dispatch::Dispatch;
use self::invocation::Callable;
pub use self::message::MessageKind;
pub(crate) use self::message::{PANIC_SITE, Site};
use self::syntax::{Code, Definition, FactId, Implementation};
use crate::collections::{BitSet, IdMap};
use crate::describe::{Callee, Describer, Fact, Header, Query};
use crate::ir::types::{Type, TypeRef};
use crate::ir::{
    Entry, EntryId, Function, FunctionId, Generic, Location, LocationId, Module, Rvalue, Static,
    StaticId, Terminator,
};

/// Why a piece of code yields no value.
#[derive(Debug)]
enum Stop {
    /// Control never gets past it. Whatever follows is not translated.
    Diverged,
    /// It cannot be translated.
    Error(String),
}

type Flow<T> = Result<T, Stop>;

fn fail<T>(reason: impl Into<String>) -> Flow<T> {
    Err(Stop::Error(reason.into()))
}

/// Absorbs divergence, where another path goes on.
fn reached<T>(flow: Flow<T>) -> Flow<Option<T>> {
    match flow {
        Ok(value) => Ok(Some(value)),
        Err(Stop::Diverged) => Ok(None),
        Err(error) => Err(error),
    }
}

/// One function's description, with every fact worked out.
#[derive(Debug)]
struct Instance {
    header: Header,
    definition: Definition,
    facts: Vec<Fact>,
    parameters: Vec<TypeRef>,
    output: TypeRef,
}

impl Instance {
    fn fact(&self, id: FactId) -> &Fact {
        &self.facts[id.0]
    }

    /// Whether it reports its panics at its caller, as all library code does.
    fn tracks_caller(&self) -> bool {
        let holds = |id| matches!(self.fact(id), Fact::Number(1));
        self.code().is_some_and(|code| code.library || code.tracks_caller.is_some_and(holds))
    }

    fn code(&self) -> Option<&Code> {
        match &self.definition.implementation {
            Implementation::Code(code) => Some(code),
            _ => None,
        }
    }
}

/// A function that the translator writes itself.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Glue {
    Drop(TypeRef),
    MeasureReferents(TypeRef),
    SendReferents(TypeRef),
    Pack(TypeRef),
}

/// Builds a [`Module`], one thread body at a time.
#[derive(Debug, Default)]
pub(crate) struct Translator {
    describer: Describer,
    /// Its types live in the describer.
    module: Module,
    pub(crate) sites: Vec<Site>,
    instances: HashMap<Callee, Arc<Instance>>,
    functions: HashMap<Callee, FunctionId>,
    glue: HashMap<Glue, FunctionId>,
    entries: HashMap<Callee, EntryId>,
    /// Each entry's function, whether or not it could be translated.
    entry_functions: Vec<FunctionId>,
    callables: IdMap<TypeRef, Callable>,
    /// The address of the syntax that defines each closure type.
    closures: HashMap<TypeRef, usize>,
    /// For a type parameter with an `Fn` bound that no closure defines, the type that it stands for.
    aliases: IdMap<TypeRef, TypeRef>,
    dispatch: Dispatch,
    statics: HashMap<Static, StaticId>,
    locations: HashMap<Location, LocationId>,
    thread_locals: Vec<thread_local::Key>,
    objects: compiled::Objects,
    pub(crate) images: Vec<Image>,
    untranslated: Vec<(FunctionId, Arc<Instance>)>,
    failures: IdMap<FunctionId, String>,
}

impl Translator {
    /// Translates a thread body and everything that it reaches.
    pub(crate) fn add_entry(&mut self, body: Callee) -> Result<EntryId, String> {
        if !self.entries.contains_key(&body) {
            self.unseal();
        }
        let known = self.module.entries.len();
        let entry = self.entry(body).map_err(|stop| match stop {
            Stop::Error(reason) => reason,
            Stop::Diverged => "its description is incomplete".into(),
        });
        self.translate_pending();
        self.complete_dispatchers();
        for index in known..self.module.entries.len() {
            let function = self.entry_functions[index];
            self.module.entries[index].function =
                self.first_failure(function).is_none().then_some(function);
        }
        let entry = entry?;
        match self.module.entries[entry.index()].function {
            Some(_) => Ok(entry),
            None => {
                Err(self.first_failure(self.entry_functions[entry.index()]).unwrap_or_default())
            }
        }
    }

    fn translate_pending(&mut self) {
        while let Some((function, instance)) = self.untranslated.pop() {
            self.translate(function, &instance);
        }
    }

    pub(crate) fn entries(&self) -> &[Entry] {
        &self.module.entries
    }

    pub(crate) fn locations(&self) -> &[Location] {
        &self.module.locations
    }

    /// A copy of everything translated so far, none of which changes afterwards.
    pub(crate) fn module(&mut self) -> Module {
        self.dispatch.is_sealed = true;
        let mut module = Module { types: self.describer.types.clone(), ..self.module.clone() };
        thread_local::lower(&mut module, &self.thread_locals);
        module
    }

    fn entry(&mut self, body: Callee) -> Flow<EntryId> {
        if let Some(&entry) = self.entries.get(&body) {
            return Ok(entry);
        }
        let instance = self.instance(body)?;
        let Header { module, name, .. } = instance.header;
        let entry = EntryId(self.module.entries.len() as u32);
        let function = self.reserve_function();
        self.module.entries.push(Entry { name: format!("{module}::{name}"), function: None });
        self.entry_functions.push(function);
        self.entries.insert(body, entry);
        let wrapper = Builder::entry_wrapper(self, body, &instance);
        self.define(function, wrapper);
        Ok(entry)
    }

    fn instance(&mut self, callee: Callee) -> Flow<Arc<Instance>> {
        if let Some(instance) = self.instances.get(&callee) {
            return Ok(instance.clone());
        }
        let source = (callee.source)();
        let malformed = format!("the description of `{}` is malformed", source.header.name);
        let mut answer = |query: &Query| match *query {
            Query::Ask(ask) => ask(&mut self.describer),
            Query::Text(text) => Fact::Text(text),
            Query::Number(number) => Fact::Number(number),
        };
        for callable in Definition::callables(source.syntax).unwrap_or_default() {
            answer(&source.facts[callable.0]);
        }
        let facts: Vec<Fact> = source.facts.iter().map(answer).collect();
        let is_absent = |id: FactId| matches!(facts[id.0], Fact::Absent);
        let Some(definition) = Definition::parse(source.syntax, &is_absent) else {
            return fail(malformed);
        };
        let ty = |id: FactId| type_in(&facts[id.0]);
        let parameters = match definition.implementation {
            Implementation::Virtual(tuple, ..) => {
                self.describer.types.fields(ty(tuple)?, 0).iter().map(|it| it.ty).collect()
            }
            _ => definition.parameters.iter().map(|it| ty(it.ty)).collect::<Flow<_>>()?,
        };
        let output = ty(definition.output)?;
        let instance =
            Arc::new(Instance { header: source.header, definition, facts, parameters, output });
        self.instances.insert(callee, instance.clone());
        Ok(instance)
    }

    /// The function that holds a callee's code. It is translated later, unless its result holds a
    /// closure that it defines, whose captures the caller needs now.
    fn function(&mut self, callee: Callee) -> Flow<FunctionId> {
        let instance = self.instance(callee)?;
        let function = self.functions.get(&callee).copied().unwrap_or_else(|| {
            let function = self.reserve_function();
            self.functions.insert(callee, function);
            self.untranslated.push((function, instance.clone()));
            function
        });
        if self.holds_undefined_closure(instance.output)
            && let Some(at) = self.untranslated.iter().rposition(|(id, _)| *id == function)
        {
            self.untranslated.remove(at);
            self.translate(function, &instance);
        }
        Ok(function)
    }

    fn holds_undefined_closure(&self, ty: TypeRef) -> bool {
        self.describer
            .contains(ty, &|part| self.describer.undefined.contains(&part).then_some(true))
    }

    /// Whether a function panics before it defines the closure that it would return.
    fn stops_before_its_closure(&self, function: FunctionId, output: TypeRef) -> bool {
        let blocks = &self.module.functions[function.index()].blocks;
        !blocks.is_empty()
            && !blocks.iter().any(|block| matches!(block.terminator, Terminator::Return))
            && self.holds_undefined_closure(output)
    }

    fn translate(&mut self, function: FunctionId, instance: &Arc<Instance>) {
        let body = Builder::function(self, instance);
        self.define(function, body);
    }

    fn reserve_function(&mut self) -> FunctionId {
        self.module.functions.push(Function::default());
        FunctionId(self.module.functions.len() as u32 - 1)
    }

    fn define(&mut self, id: FunctionId, function: Result<Function, String>) {
        match function {
            Ok(function) => self.module.functions[id.index()] = function,
            Err(reason) => self.failures.insert(id, reason),
        }
    }

    fn location(&mut self, location: Location) -> LocationId {
        *self.locations.entry(location).or_insert_with(|| {
            self.module.locations.push(location);
            LocationId(self.module.locations.len() as u32 - 1)
        })
    }

    /// Why some function that `root` calls or spawns could not be translated.
    fn first_failure(&self, root: FunctionId) -> Option<String> {
        if self.failures.is_empty() {
            return None;
        }
        let (mut pending, mut seen) = (vec![root], BitSet::default());
        while let Some(function) = pending.pop() {
            if let Some(reason) = self.failures.get(&function) {
                return Some(reason.clone());
            }
            if seen.insert(function.index()) {
                pending.extend(self.used_by(&self.module.functions[function.index()]));
            }
        }
        None
    }

    fn used_by(&self, function: &Function) -> Vec<FunctionId> {
        let mut used = Vec::new();
        for block in &function.blocks {
            if let Terminator::Call(call) = &block.terminator {
                used.push(call.function);
            }
            for statement in &block.statements {
                used.extend(thread_local::destructor(&statement.value, &self.thread_locals));
                let Rvalue::Intrinsic(intrinsic) = &statement.value else { continue };
                for generic in &intrinsic.generics {
                    if let Generic::Type(ty) = generic
                        && let Type::Body(entry) = self.describer.types[*ty]
                    {
                        used.push(self.entry_functions[entry.index()]);
                    }
                }
            }
        }
        used
    }
}

fn type_in(fact: &Fact) -> Flow<TypeRef> {
    match fact {
        Fact::Type(ty) => Ok(*ty),
        other => unexpected(other),
    }
}

fn unexpected<T>(what: &dyn std::fmt::Debug) -> Flow<T> {
    fail(format!("hipthreads did not expect {what:?} here; please report this"))
}

/// `a::b::c` from the `type_name` `a::b<T>::c<U>`.
fn without_generics(name: &str) -> String {
    let (mut depth, mut plain) = (0usize, String::new());
    for character in name.replace("->", "").chars() {
        match character {
            '<' => depth += 1,
            '>' => depth = depth.saturating_sub(1),
            _ if depth == 0 => plain.push(character),
            _ => {}
        }
    }
    plain
}
