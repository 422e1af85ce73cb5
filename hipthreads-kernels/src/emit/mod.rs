//! Prints a module as C++: its functions, and an `ht::Entry` for each thread body.

mod entry;
mod expression;
mod function;
mod joins;
mod routes;
mod statics;
mod text;
mod types;

use hipthreads_abi::intrinsics::Declaration;

use self::entry::{Hints, entry};
use self::expression::Expressions;
use self::function::{Printer, Signature};
use self::routes::Routes;
use self::statics::StaticNames;
use self::text::identifier;
use self::types::TypeNames;
use crate::collections::{BitSet, IdMap};
use crate::ir::flat::graph::loop_headers;
use crate::ir::flat::{Action, Block, Exit, Finished, Function, Lowered, Thread};
use crate::ir::{FunctionId, Module};

const CREATE_GRID_LOOP: Declaration = Declaration::named("create_grid_loop");

/// A function that would grow past this many statements if its callees were inlined stays out of
/// line. The GPU compilers otherwise inline everything, which can take exponential time.
const OUT_OF_LINE: usize = 1000;
/// A thread body that runs this many statements, its callees' included, is called heavy.
const HEAVY: usize = 400;

/// The part of a translation unit that goes between the scheduler's headers and its kernel.
///
/// The same module always gives the same text.
pub fn source(module: &Module, lowered: &Lowered) -> String {
    let mut emitter = Emitter {
        module,
        types: TypeNames::new(&module.types),
        statics: StaticNames::new(module),
        signatures: IdMap::default(),
        sizes: IdMap::default(),
        spawned: IdMap::default(),
        looping: BitSet::default(),
        entries: String::new(),
        functions: String::new(),
    };
    for (id, function) in &lowered.functions {
        emitter.helper(*id, function);
    }
    let mut table = String::new();
    for thread in &lowered.threads {
        emitter.thread(thread);
        table += &format!(" X({})", thread.id.0);
    }
    let helpers = lowered.functions.iter().map(|(_, function)| function);
    let mut all = helpers.chain(lowered.threads.iter().map(|thread| &thread.function));
    let makes_grid_loops = all.any(|function| calls_intrinsic(&function.body, CREATE_GRID_LOOP));
    let Emitter { types, statics, entries, functions, .. } = emitter;
    let (types, statics) = (types.declarations, statics.declarations);
    format!(
        "namespace ht {{\n\n{types}\n{entries}{statics}\n{functions}\
         #line 1 \"hipthreads\"\n}}  // namespace ht\n\n#define HT_ENTRIES(X){table}\n\
         #define HT_MAKES_GRID_LOOPS {makes_grid_loops}\n"
    )
}

fn calls_intrinsic(function: &Function, callee: Declaration) -> bool {
    function.intrinsics().any(|call| call.callee.name == callee.name)
}

/// How many statements a function has with its callees.
#[derive(Clone, Copy)]
struct Size {
    /// Counting those that may be inlined.
    inlined: usize,
    total: usize,
}

struct Emitter<'a> {
    module: &'a Module,
    types: TypeNames<'a>,
    statics: StaticNames<'a>,
    signatures: IdMap<FunctionId, Signature>,
    sizes: IdMap<FunctionId, Size>,
    spawned: IdMap<FunctionId, BitSet>,
    /// The helpers that have a loop, perhaps in what they call.
    looping: BitSet,
    /// The specialisations of `Entry`.
    entries: String,
    functions: String,
}

impl Emitter<'_> {
    fn size_with_callees(&self, function: &Function) -> Size {
        let mut size = Size { inlined: function.size(), total: function.size() };
        for callee in function.calls().map(|call| self.sizes[&call.function]) {
            size.inlined += if callee.inlined < OUT_OF_LINE { callee.inlined } else { 0 };
            size.total = size.total.saturating_add(callee.total);
        }
        size
    }

    /// The thread bodies that a function or its callees name in an intrinsic.
    fn spawned_by(&self, function: &Function) -> BitSet {
        let mut spawned = BitSet::default();
        for call in function.intrinsics() {
            for entry in call.entries(&self.module.types) {
                spawned.insert(entry.index());
            }
        }
        for call in function.calls() {
            spawned.union(&self.spawned[&call.function]);
        }
        spawned
    }

    /// An atomic may be a loop of exchanges. Other intrinsics have no loop whose condition is a result.
    fn hides_loop(&self, block: &Block) -> bool {
        let mut actions = block.instructions.iter().map(|each| &each.action);
        actions.any(|action| matches!(action, Action::Intrinsic(call) if call.is_atomic()))
            || matches!(&block.exit, Exit::Call(call) if self.looping.contains(call.function.index()))
    }

    fn print(&mut self, name: String, qualifier: &str, function: &Finished) -> Signature {
        let hides_loop = |label: usize| self.hides_loop(&function.body.blocks[label]);
        let (signature, routes) =
            (Signature::new(name, function), Routes::new(&function.body, hides_loop));
        let mut printer = Printer {
            output: &mut self.functions,
            expressions: Expressions { function: &function.body, statics: &mut self.statics },
            types: &mut self.types,
            locations: &self.module.locations,
            callees: &self.signatures,
            signature: &signature,
            routes: &routes,
            joined: joins::joined_variables(&function.body, &routes),
            position: None,
        };
        printer.print(qualifier);
        signature
    }

    fn helper(&mut self, id: FunctionId, function: &Finished) {
        let size = self.size_with_callees(&function.body);
        let qualifier = if size.inlined < OUT_OF_LINE { "HT_DEVICE" } else { "HT_NOINLINE" };
        let name = identifier('f', id.index(), &function.body.name);
        let signature = self.print(name, qualifier, function);
        self.signatures.insert(id, signature);
        self.sizes.insert(id, size);
        self.spawned.insert(id, self.spawned_by(&function.body));
        let hides_loop = function.body.blocks.iter().any(|block| self.hides_loop(block));
        if hides_loop || loop_headers(&function.body).contains(&true) {
            self.looping.insert(id.index());
        }
    }

    fn thread(&mut self, thread: &Thread) {
        let function = &thread.function;
        let name = identifier('e', thread.id.index(), &function.body.name);
        let callee = self.print(name, "HT_INLINE", function);
        let addresses: &[&str] = match thread.frame {
            Some(_) => &["fresh", "&output", "&frame"],
            None => &["&arguments", "&output"],
        };
        let call = callee.call(addresses.iter().map(|address| format!("(u8*){address}")));
        let call = if callee.unwinds { format!("return {call};") } else { call + "; return 0;" };
        let base_case = thread.base_case.as_ref().map(|function| {
            let name = identifier('b', thread.id.index(), &function.body.name);
            let callee = self.print(name, "HT_INLINE", function);
            let call = callee.call(["(u8*)&arguments".into(), "(u8*)&output".into()]);
            if callee.unwinds { format!("return !{call};") } else { call + "; return true;" }
        });
        let heavy = self.size_with_callees(&function.body).total >= HEAVY;
        let hints = Hints {
            heavy,
            spawns_itself: self.spawned_by(&function.body).contains(thread.id.index()),
        };
        let (declaration, definition) =
            entry(thread, &self.module.types, &mut self.types, hints, &call, base_case);
        self.entries += &declaration;
        self.functions += &definition;
    }
}
