//! Thread-local values. Each is a variable of the thread's outermost function, and a hidden
//! parameter carries its address to the functions that use it. So other threads pay nothing.

use hipthreads_abi::intrinsics::{Declaration, PLAIN};

use super::Translator;
use super::builder::{Builder, number, read};
use crate::collections::BitSet;
use crate::ir::types::{Scalar, TypeRef};
use crate::ir::{
    BinaryOp, Block, BlockId, Call, Function, FunctionId, Generic, Intrinsic, Local, Module,
    Operand, Origin, Place, Rvalue, Statement, Step, Terminator,
};

/// Stands for a key's address until [`lower`] has run.
const MARKER: Declaration = Declaration { name: "thread_local", effects: PLAIN };

// Variants of the library's `Slot`.
const UNSET: u32 = 0;
const DESTROYED: u32 = 1;

/// One `static` of a `thread_local!`.
#[derive(Clone, Copy, Debug)]
pub(super) struct Key {
    pub slot: TypeRef,
    pub pointer: TypeRef,
    pub drop: Option<FunctionId>,
    /// Whether its destructor finds the value where it was.
    pub stays: bool,
}

/// Positions in the list of keys.
type Keys = BitSet;

impl Builder<'_> {
    /// The address of this thread's value of a type that only one key has.
    pub fn thread_local(&mut self, slot: TypeRef, pointer: TypeRef) -> Rvalue {
        let drop = self.needs_drop(slot).then(|| self.translator.drop_glue(slot));
        self.translator.address_of_key(Key { slot, pointer, drop, stays: false })
    }
}

impl Translator {
    pub(super) fn address_of_key(&mut self, key: Key) -> Rvalue {
        let keys = &mut self.thread_locals;
        let index = keys.iter().position(|known| known.slot == key.slot).unwrap_or_else(|| {
            keys.push(key);
            keys.len() - 1
        });
        let generics = vec![Generic::Number(index as u64)];
        Rvalue::Intrinsic(Intrinsic { callee: MARKER, generics, arguments: Vec::new() })
    }
}

fn marked_key(value: &Rvalue) -> Option<usize> {
    match value {
        Rvalue::Intrinsic(it) if it.callee.name == MARKER.name => match it.generics[..] {
            [Generic::Number(index)] => Some(index as usize),
            _ => None,
        },
        _ => None,
    }
}

/// The destructor that a thread will run if it evaluates this.
pub(super) fn destructor(value: &Rvalue, keys: &[Key]) -> Option<FunctionId> {
    keys[marked_key(value)?].drop
}

pub(super) fn lower(module: &mut Module, keys: &[Key]) {
    if keys.is_empty() {
        return;
    }
    let used = used_keys(module, keys);
    for (function, own) in module.functions.iter_mut().zip(&used) {
        if !own.is_empty() {
            add_parameters(function, own, &used, keys);
        }
    }
    for index in 0..module.entries.len() {
        let body = module.entries[index].function;
        if let Some(body) = body.filter(|body| !used[body.index()].is_empty()) {
            let owner = owner(module, body, &used, keys);
            module.entries[index].function = Some(FunctionId(module.functions.len() as u32));
            module.functions.push(owner);
        }
    }
}

/// For each function, the keys that it, its callees and those keys' destructors use.
fn used_keys(module: &Module, keys: &[Key]) -> Vec<Keys> {
    let (mut used, mut callers) = (Vec::<Keys>::new(), vec![Vec::new(); module.functions.len()]);
    for (index, function) in module.functions.iter().enumerate() {
        let statements = function.blocks.iter().flat_map(|block| &block.statements);
        let own: Keys = statements.filter_map(|it| marked_key(&it.value)).collect();
        let called = function.blocks.iter().filter_map(|block| match &block.terminator {
            Terminator::Call(call) => Some(call.function),
            _ => None,
        });
        for callee in called.chain(own.iter().filter_map(|key| keys[key].drop)) {
            callers[callee.index()].push(index);
        }
        used.push(own);
    }
    let mut pending: Vec<(usize, usize)> =
        (0..used.len()).flat_map(|at| used[at].iter().map(move |key| (at, key))).collect();
    while let Some((callee, key)) = pending.pop() {
        let reached = callers[callee].iter().filter(|&&caller| used[caller].insert(key));
        pending.extend(reached.map(|&caller| (caller, key)));
    }
    used
}

/// How many of some keys come before `key`.
fn rank(keys: &Keys, key: usize) -> u32 {
    keys.iter().take_while(|&other| other < key).count() as u32
}

/// The addresses of the `wanted` keys, in a function that has its `own` from local `first` on.
fn addresses(wanted: &Keys, own: &Keys, first: u32) -> impl Iterator<Item = Operand> {
    wanted.iter().map(move |key| read(Local(first + rank(own, key))))
}

fn add_parameters(function: &mut Function, own: &Keys, used: &[Keys], keys: &[Key]) {
    let (first, count) = (function.parameters + 1, own.iter().count() as u32);
    let at = first as usize;
    function.locals.splice(at..at, own.iter().map(|key| keys[key].pointer));
    function.parameters += count;
    for block in &mut function.blocks {
        each_local(block, &|local| local.0 += if local.0 >= first { count } else { 0 });
        for statement in &mut block.statements {
            if let Some(key) = marked_key(&statement.value) {
                let index = first + rank(own, key);
                statement.value = Rvalue::Use(read(Local(index)));
            }
        }
        if let Terminator::Call(call) = &mut block.terminator {
            call.arguments.extend(addresses(&used[call.function.index()], own, first));
        }
    }
}

/// The function that holds a thread's values, runs its `body`, and then drops them.
fn owner(module: &mut Module, body: FunctionId, used: &[Keys], keys: &[Key]) -> Function {
    const FIRST_ADDRESS: u32 = 2;
    let (inner, own) = (&module.functions[body.index()], &used[body.index()]);
    let mut locals = inner.locals[..FIRST_ADDRESS as usize].to_vec();
    locals.extend(own.iter().map(|key| keys[key].pointer));
    let mut new_local = |ty| {
        locals.push(ty);
        Local(locals.len() as u32 - 1)
    };
    let assign = |local: Local, value| Statement { place: local.into(), value, location: None };
    let error = new_local(module.types.scalar(Scalar::U64));
    let mut blocks = Vec::new();
    let mut call = |statements, function: FunctionId, mut arguments: Vec<Operand>, result| {
        let next = BlockId(blocks.len() as u32 + 1);
        arguments.extend(addresses(&used[function.index()], own, FIRST_ADDRESS));
        let call = Call { function, arguments, result, next, unwind: Some((error, next)) };
        blocks.push(Block { statements, terminator: Terminator::Call(call) });
    };

    let slots: Vec<Local> = own.iter().map(|key| new_local(keys[key].slot)).collect();
    let mut start = vec![assign(error, Rvalue::Use(number(0)))];
    for (&slot, address) in slots.iter().zip((FIRST_ADDRESS..).map(Local)) {
        start.push(assign(slot, Rvalue::Aggregate(UNSET, Vec::new())));
        start.push(assign(address, Rvalue::AddressOf(slot.into())));
    }
    call(start, body, vec![read(Local(1))], Local(0));

    // Each value is moved out first, so that its destructor cannot reach it through its key.
    for (key, &slot) in own.iter().map(|key| keys[key]).zip(&slots) {
        let Some(drop) = key.drop else { continue };
        let (value, address) = (new_local(key.slot), new_local(key.pointer));
        let statements = match key.stays {
            true => vec![assign(address, Rvalue::AddressOf(slot.into()))],
            false => vec![
                assign(value, Rvalue::Use(read(slot))),
                assign(slot, Rvalue::Aggregate(DESTROYED, Vec::new())),
                assign(address, Rvalue::AddressOf(value.into())),
            ],
        };
        let nowhere = Operand::Scalar(Scalar::U32, 0);
        call(statements, drop, vec![read(address), nowhere], new_local(module.types.tuple(&[])));
    }

    let (failed, end) = (new_local(module.types.scalar(Scalar::Bool)), blocks.len() as u32);
    blocks.push(Block {
        statements: vec![assign(failed, Rvalue::Binary(BinaryOp::Ne, read(error), number(0)))],
        terminator: Terminator::Branch(read(failed), BlockId(end + 1), BlockId(end + 2)),
    });
    let endings = [Terminator::Unwind(read(error)), Terminator::Return];
    blocks.extend(endings.map(|terminator| Block { statements: Vec::new(), terminator }));
    Function { name: inner.name.clone(), origin: Origin::Library, parameters: 1, locals, blocks }
}

fn each_local(block: &mut Block, visit: &dyn Fn(&mut Local)) {
    let place = |place: &mut Place| {
        visit(&mut place.local);
        for step in &mut place.path {
            if let Step::Index(index) = step {
                visit(index);
            }
        }
    };
    let operand = |operand: &mut Operand| {
        if let Operand::Read(read) = operand {
            place(read);
        }
    };
    for statement in &mut block.statements {
        place(&mut statement.place);
        match &mut statement.value {
            Rvalue::Static(_) => {}
            Rvalue::AddressOf(it) | Rvalue::VariantOf(it) => place(it),
            Rvalue::Use(it)
            | Rvalue::Unary(_, it)
            | Rvalue::Cast(it)
            | Rvalue::Transmute(it)
            | Rvalue::Repeat(it)
            | Rvalue::Length(it) => operand(it),
            Rvalue::Binary(_, left, right)
            | Rvalue::Overflows(_, left, right)
            | Rvalue::SlicePointer(left, right)
            | Rvalue::Offset(left, right) => [left, right].into_iter().for_each(operand),
            Rvalue::Aggregate(_, all) | Rvalue::Intrinsic(Intrinsic { arguments: all, .. }) => {
                all.iter_mut().for_each(operand);
            }
        }
    }
    match &mut block.terminator {
        Terminator::Branch(it, ..) | Terminator::Unwind(it) => operand(it),
        Terminator::Call(call) => {
            call.arguments.iter_mut().for_each(operand);
            visit(&mut call.result);
            call.unwind.iter_mut().for_each(|(code, _)| visit(code));
        }
        Terminator::Goto(_)
        | Terminator::Suspend(_)
        | Terminator::Return
        | Terminator::Unreachable => {}
    }
}
