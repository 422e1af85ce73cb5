//! Cuts the graph of calls where the vendors' compilers would not get through it.
//!
//! Calls through pointers join all formatting, or all destructors, into cycles of hundreds of functions, which are too
//! large to become one function. NVIDIA's assembler also walks every path of calls, and a large module has billions.
//!
//! So some functions are chosen as *heads*, and calls to them become *requests*. A request suspends its callers as far
//! up as a *gate*, which hands it to the module's *trampoline*. `passes/trampoline.rs` in `hipthreads-kernels` writes
//! those two.

use std::collections::HashMap;

use super::code::{Callee, Exit, Function, Kind, Operand, Role};
use super::graph;

/// The passes copy a cycle for each function at which it is entered. All copies may have so many statements.
const MOST_MERGED: usize = 2000;
/// How many paths of calls may start at an entry, if the gates are as near to the requests as can be.
const MOST_PATHS: u64 = 50_000;
/// If more do, only the entries get gates, and a function at which more than this many start is a head.
const MOST_PATHS_BELOW_HEAD: u64 = 1000;

/// A request has the head's number, room for the trampoline, the error code, and then the arguments or the results.
const CODE: u64 = 8;
const STRIDE: u64 = 16;

/// `rare` is a head if it is on any cycle, as calls to it need not be fast.
pub fn cut_calls(functions: &mut Vec<Function>, roots: &mut [&mut usize], rare: usize) {
    let atomics = (0..functions.len()).filter(|&it| functions[it].polls).collect();
    let polls = graph::reaching(functions, atomics);
    let starts = Vec::from_iter(roots.iter().map(|it| **it));
    let mut cutter = Cutter { functions, roots: starts, polls, heads: Vec::new() };
    cutter.cut_cycles(rare);
    let mut is_below_gates = cutter.near_requests();
    if cutter.most_paths(&is_below_gates) > MOST_PATHS {
        cutter.cut_paths();
        is_below_gates = cutter.requesting();
    }
    let trampoline = write_trampoline(&cutter.heads);
    add_gates(functions, roots, &is_below_gates, trampoline);
}

#[derive(Clone, Copy)]
struct Head {
    function: usize,
    /// What is called in its place.
    request: usize,
    /// What the trampoline calls.
    reply: usize,
}

struct Cutter<'a> {
    functions: &'a mut Vec<Function>,
    roots: Vec<usize>,
    /// For each original function, whether it leads to an atomic operation.
    polls: Vec<bool>,
    heads: Vec<Head>,
}

impl Cutter<'_> {
    fn cut_cycles(&mut self, rare: usize) {
        let mut pending = graph::cycles(&graph::edges(self.functions));
        while let Some(cycle) = pending.pop() {
            let head = match cycle.contains(&rare) {
                true => rare,
                false if self.can_merge(&cycle) => continue,
                false => cycle[busiest(&self.edges_within(&cycle))],
            };
            self.cut(&cycle, head);
            let rest = graph::cycles(&self.edges_within(&cycle));
            pending.extend(rest.iter().map(|rest| rest.iter().map(|&at| cycle[at]).collect()));
        }
    }

    /// By the places in `part`.
    fn edges_within(&mut self, part: &[usize]) -> Vec<Vec<usize>> {
        let places: HashMap<usize, usize> = part.iter().copied().zip(0..).collect();
        let within = |&caller: &usize| {
            self.functions[caller].callees_mut().filter_map(|it| places.get(it).copied()).collect()
        };
        part.iter().map(within).collect()
    }

    fn can_merge(&mut self, cycle: &[usize]) -> bool {
        let size: usize = cycle.iter().map(|&it| self.functions[it].size()).sum();
        if size > MOST_MERGED {
            return false;
        }
        let callers = graph::reversed(&graph::edges(self.functions));
        let is_entered = |member: &&usize| {
            self.roots.contains(member) || callers[**member].iter().any(|it| !cycle.contains(it))
        };
        size * cycle.iter().filter(is_entered).count() <= MOST_MERGED
    }

    /// Makes requests of the calls that some functions make to one.
    fn cut(&mut self, callers: &[usize], function: usize) {
        let head =
            self.heads.iter().copied().find(|it| it.function == function).unwrap_or_else(|| {
                let (request, original) = (self.functions.len(), &self.functions[function]);
                let new = [
                    write_request(original, self.heads.len(), self.polls[function]),
                    write_reply(original, function),
                ];
                self.functions.extend(new);
                self.heads.push(Head { function, request, reply: request + 1 });
                self.heads[self.heads.len() - 1]
            });
        for &caller in callers {
            self.functions[caller]
                .callees_mut()
                .filter(|it| **it == function)
                .for_each(|it| *it = head.request);
        }
    }

    /// For each function, whether it leads to a request.
    fn requesting(&mut self) -> Vec<bool> {
        graph::reaching(self.functions, self.heads.iter().map(|it| it.request).collect())
    }

    /// Of those, the ones that a head leads to. With a gate below it, a head would lead back to the trampoline.
    fn near_requests(&mut self) -> Vec<bool> {
        let served =
            graph::reached(&graph::edges(self.functions), self.heads.iter().map(|it| it.reply));
        self.requesting()
            .into_iter()
            .zip(served)
            .map(|(requests, served)| requests && served)
            .collect()
    }

    /// The functions that are in use, each after its callees unless they are on a cycle, and with each of them once.
    fn in_order(&mut self) -> Vec<(usize, Vec<usize>)> {
        let mut edges = graph::edges(self.functions);
        let starts = self.heads.iter().map(|it| it.reply).chain(self.roots.iter().copied());
        let order = graph::visit(&edges, starts, &mut vec![false; edges.len()]);
        edges.iter_mut().for_each(|callees| _ = (callees.sort(), callees.dedup()));
        order.into_iter().map(|it| (it, std::mem::take(&mut edges[it]))).collect()
    }

    /// How many paths would start at a root. All that a head leads to is counted before the first gate.
    fn most_paths(&mut self, is_below_gates: &[bool]) -> u64 {
        let mut paths = vec![0u64; self.functions.len()];
        for (function, callees) in self.in_order() {
            let is_gate = |callee: &&usize| is_below_gates[**callee] && !is_below_gates[function];
            let served =
                callees.iter().filter(is_gate).flat_map(|_| self.heads.iter().map(|it| it.reply));
            paths[function] = callees
                .iter()
                .copied()
                .chain(served)
                .fold(1, |sum, it| paths[it].saturating_add(sum));
        }
        let starts = self.heads.iter().map(|it| it.reply).chain(self.roots.iter().copied());
        starts.map(|it| paths[it]).max().unwrap_or(0)
    }

    fn cut_paths(&mut self) {
        let (mut paths, originals) =
            (vec![0; self.functions.len()], Vec::from_iter(0..self.polls.len()));
        for (function, callees) in self.in_order() {
            paths[function] = 1 + callees.iter().map(|&it| paths[it]).sum::<u64>();
            let is_called = function < originals.len() && !self.roots.contains(&function);
            if paths[function] > MOST_PATHS_BELOW_HEAD && is_called {
                self.cut(&originals, function);
                paths[function] = 1;
            }
        }
    }
}

/// Puts a gate between each function that is to be below them and its other callers.
fn add_gates(
    functions: &mut Vec<Function>,
    roots: &mut [&mut usize],
    is_below: &[bool],
    trampoline: Function,
) {
    let (first, mut members) = (functions.len() + 1, Vec::new());
    let above = functions.iter_mut().zip(is_below).filter(|it| !it.1);
    let callees =
        above.flat_map(|it| it.0.callees_mut()).chain(roots.iter_mut().map(|it| &mut **it));
    for callee in callees.filter(|it| is_below[**it]) {
        let place = members.iter().position(|it| it == callee).unwrap_or(members.len());
        members.extend((place == members.len()).then_some(*callee));
        *callee = first + place;
    }
    functions.push(trampoline);
    for member in members {
        functions.push(write_gate(&functions[member], member, first - 1));
    }
}

/// The node that probably lies on most cycles.
fn busiest(edges: &[Vec<usize>]) -> usize {
    let distinct = |nodes: &Vec<usize>| std::collections::HashSet::<&usize>::from_iter(nodes).len();
    let callers = graph::reversed(edges);
    (0..edges.len()).max_by_key(|&it| distinct(&edges[it]) * distinct(&callers[it])).unwrap_or(0)
}

fn load_all(code: &mut Function, request: Operand, kinds: &[Kind]) -> Vec<Operand> {
    let load = |(&kind, index)| {
        let at = code.offset(request, index * STRIDE);
        code.compute(kind, "load", &[at])
    };
    kinds.iter().zip(1..).map(load).collect()
}

fn store_all(code: &mut Function, request: Operand, values: &[Operand]) {
    for (value, index) in values.iter().zip(1..) {
        let at = code.offset(request, index * STRIDE);
        code.say(format_args!("store {at} {value}"));
    }
}

/// What is called in place of a head.
fn write_request(head: &Function, number: usize, polls: bool) -> Function {
    let mut code = Function::like(head);
    let request =
        code.memory(STRIDE, STRIDE * (1 + head.parameters.len().max(head.results.len())) as u64);
    code.say(format_args!(
        "store {request} {}",
        Operand::Constant(number as u128, Kind::Unsigned(32))
    ));
    store_all(&mut code, request, &head.parameters);
    // Inlined, its suspension would pass for one that lets other threads run.
    code.intrinsic(None, "keep_apart", &[], &[]);
    code.intrinsic(None, "request_call", &[], &[request]);
    let answered = code.block();
    code.end(Exit::Suspend(answered));
    code.current = answered;
    let at = code.offset(request, CODE);
    // A loop that waits for a head's atomic must still be seen to wait.
    let error = if polls {
        let arguments =
            [code.cast(at, Kind::Pointer(64)), Operand::Constant(0, Kind::Unsigned(32))];
        code.intrinsic(Some(Kind::WORD), "atomic_load", &[Kind::WORD.to_string()], &arguments)
    } else {
        code.compute(Kind::WORD, "load", &[at])
    };
    let is_done = code.with("Eq", error, 0);
    let (returned, unwound) = code.branch(is_done);
    code.current = unwound;
    code.end(Exit::Unwind(error));
    code.current = returned;
    let results = load_all(&mut code, request, &head.results);
    code.end(Exit::Return(results));
    code
}

/// What the trampoline calls with a request.
fn write_reply(head: &Function, index: usize) -> Function {
    let mut code = Function::new(&head.name, &[Kind::POINTER], &[]);
    let (request, kinds) =
        (code.parameters[0], Vec::from_iter(head.parameters.iter().map(|it| it.kind())));
    let arguments = load_all(&mut code, request, &kinds);
    let results = code.call(Callee::Function(index), &arguments, &head.results, None);
    store_all(&mut code, request, &results);
    code.end(Exit::Return(Vec::new()));
    code
}

fn write_trampoline(heads: &[Head]) -> Function {
    let mut code = Function::new("trampoline", &[Kind::POINTER], &[]);
    let request = code.parameters[0];
    heads
        .iter()
        .for_each(|head| _ = code.call(Callee::Function(head.reply), &[request], &[], None));
    code.end(Exit::Return(Vec::new()));
    Function { role: Role::Trampoline, ..code }
}

fn write_gate(member: &Function, index: usize, trampoline: usize) -> Function {
    let mut code = Function::like(member);
    let results = code.call(Callee::Function(index), &member.parameters, &member.results, None);
    let nothing = code.cast(Operand::word(0), Kind::POINTER);
    code.call(Callee::Function(trampoline), &[nothing], &[], None);
    code.end(Exit::Return(results));
    Function { role: Role::Gate, ..code }
}
