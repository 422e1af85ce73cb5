//! Prints a module as C++: its functions, and an `ht::Entry` for each thread body.

mod entry;
mod expression;
mod function;
mod joins;
mod limits;
mod routes;
mod statics;
mod summary;
mod text;
mod types;

use self::entry::entry;
use self::expression::Expressions;
use self::function::{Printer, Signature};
use self::routes::Routes;
use self::statics::StaticNames;
use self::summary::{ALLOCATE_FRAME, Summaries, Summary, has_collective, hides_loop, pause_depth};
use self::text::identifier;
use self::types::TypeNames;
use crate::collections::{BitSet, IdMap};
use crate::ir::flat::graph::reaching;
use crate::ir::flat::{Finished, Lowered, Thread};
use crate::ir::{FunctionId, Module};

/// The part of a translation unit that goes between the scheduler's headers and its kernel.
///
/// The same module always gives the same text. It comes with the entries that can print, themselves or
/// through threads that they spawn.
pub fn source(module: &Module, lowered: &Lowered) -> (String, BitSet) {
    let mut emitter = Emitter {
        module,
        types: TypeNames::new(&module.types),
        statics: StaticNames::new(module),
        signatures: IdMap::default(),
        summaries: IdMap::default(),
        team_bytes: 0,
        makes_grid_loops: false,
        printing: BitSet::default(),
        spawners: vec![Vec::new(); module.entries.len()],
        entries: String::new(),
        functions: String::new(),
    };
    let mut sites: IdMap<FunctionId, usize> = IdMap::default();
    let bodies = lowered.functions.iter().map(|(_, function)| function);
    for function in bodies.chain(lowered.threads.iter().map(|thread| &thread.function)) {
        for call in function.body.calls() {
            sites.insert(call.function, sites.get(&call.function).unwrap_or(&0) + 1);
        }
    }
    for (id, function) in &lowered.functions {
        emitter.helper(*id, function, sites.get(id) == Some(&1));
    }
    let mut table = String::new();
    for thread in &lowered.threads {
        emitter.thread(thread);
        table += &format!(" X({})", thread.id.0);
    }
    let printing = reaching(&emitter.spawners, emitter.printing.iter(), None);
    let Emitter { types, statics, entries, functions, team_bytes, makes_grid_loops, .. } = emitter;
    let (types, statics) = (types.declarations, statics.declarations);
    let source = format!(
        "namespace ht {{\n\n{types}\n{entries}{statics}\n{functions}\
         #line 1 \"hipthreads\"\n}}  // namespace ht\n\n#define HT_ENTRIES(X){table}\n\
         #define HT_TEAM_BYTES {team_bytes}u\n#define HT_MAKES_GRID_LOOPS {makes_grid_loops}\n"
    );
    (source, printing)
}

struct Emitter<'a> {
    module: &'a Module,
    types: TypeNames<'a>,
    statics: StaticNames<'a>,
    signatures: IdMap<FunctionId, Signature>,
    summaries: Summaries,
    /// The most that any thread body wants.
    team_bytes: u16,
    makes_grid_loops: bool,
    /// The entries that print, and for each entry those that spawn it.
    printing: BitSet,
    spawners: Vec<Vec<usize>>,
    /// The specialisations of `Entry`.
    entries: String,
    functions: String,
}

impl Emitter<'_> {
    fn print(&mut self, name: String, qualifier: &str, function: &Finished) -> Signature {
        let hides_loop = |label: usize| hides_loop(&function.body.blocks[label], &self.summaries);
        let (signature, routes) =
            (Signature::new(name, function), Routes::new(&function.body, hides_loop));
        // Lanes meet again in a loop that has a collective, and routes cost registers.
        let blocks = || function.body.blocks.iter().enumerate();
        let meetings = blocks().filter(|(_, block)| has_collective(block, &self.summaries));
        let meeting: BitSet = meetings.flat_map(|(label, _)| routes.around(label)).collect();
        let pauses_in_nest = |(label, block)| {
            let around = routes.around(label).filter(|&each| !meeting.contains(each));
            pause_depth(block, &self.summaries).is_some_and(|it| it + around.count() > 1)
        };
        // In a cycle of compiled functions the routes would cost NVIDIA's compiler minutes.
        let is_cycle = function.body.is_compiled()
            && function.body.blocks.iter().any(|it| it.uses(ALLOCATE_FRAME));
        let is_always_routed = !is_cycle && blocks().any(pauses_in_nest);
        let mut printer = Printer {
            is_always_routed,
            output: &mut self.functions,
            expressions: Expressions { function: &function.body, statics: &mut self.statics },
            types: &mut self.types,
            locations: &self.module.locations,
            callees: &self.signatures,
            signature: &signature,
            routes: &routes,
            joined: joins::joined_variables(&function.body, &routes),
            limits: limits::hidden_limits(&function.body, &routes),
            position: None,
        };
        printer.print(qualifier);
        signature
    }

    fn helper(&mut self, id: FunctionId, function: &Finished, is_called_once: bool) {
        let mut summary = Summary::of(&function.body, &self.module.types, &self.summaries);
        // Across a call the lane's state is in memory, and each collective reads and writes it.
        summary.joins_caller = is_called_once && summary.has_collectives;
        let qualifier = match summary.is_out_of_line() {
            true => "HT_NOINLINE",
            false if summary.has_collectives => "HT_INLINE",
            false => "HT_DEVICE",
        };
        let name = identifier('f', id.index(), &function.body.name);
        let signature = self.print(name, qualifier, function);
        self.signatures.insert(id, signature);
        self.summaries.insert(id, summary);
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
        let summary = Summary::of(&function.body, &self.module.types, &self.summaries);
        self.team_bytes = self.team_bytes.max(summary.team_bytes.try_into().unwrap_or(u16::MAX));
        self.makes_grid_loops |= summary.makes_grid_loops;
        if summary.prints {
            self.printing.insert(thread.id.index());
        }
        summary.spawned.iter().for_each(|child| self.spawners[child].push(thread.id.index()));
        let (declaration, definition) =
            entry(thread, &self.module.types, &mut self.types, &summary, &call, base_case);
        self.entries += &declaration;
        self.functions += &definition;
    }
}
