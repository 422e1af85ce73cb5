//! Changes to the graph of calls, which keep recursion rare and cheap.

use std::collections::HashMap;

use super::code::{Callee, Exit, Function, Kind, Operand};

fn edges(functions: &mut [Function]) -> Vec<Vec<usize>> {
    functions.iter_mut().map(|it| it.callees_mut().map(|callee| *callee).collect()).collect()
}

fn reversed(edges: &[Vec<usize>]) -> Vec<Vec<usize>> {
    let mut reversed = vec![Vec::new(); edges.len()];
    edges
        .iter()
        .enumerate()
        .for_each(|(from, all)| all.iter().for_each(|&to| reversed[to].push(from)));
    reversed
}

/// The unseen nodes that a root leads to, each after those that it is the first to reach.
fn visit(
    edges: &[Vec<usize>],
    roots: impl IntoIterator<Item = usize>,
    seen: &mut [bool],
) -> Vec<usize> {
    let mut order = Vec::new();
    for root in roots {
        let mut path =
            Vec::from_iter((!std::mem::replace(&mut seen[root], true)).then_some((root, 0)));
        while let Some((node, done)) = path.pop() {
            let Some(&next) = edges[node].get(done) else {
                order.push(node);
                continue;
            };
            path.push((node, done + 1));
            path.extend((!std::mem::replace(&mut seen[next], true)).then_some((next, 0)));
        }
    }
    order
}

fn reached(edges: &[Vec<usize>], roots: impl IntoIterator<Item = usize>) -> Vec<bool> {
    let mut seen = vec![false; edges.len()];
    visit(edges, roots, &mut seen);
    seen
}

/// For each function, whether it leads to one of some.
pub fn reaching(functions: &mut [Function], targets: Vec<usize>) -> Vec<bool> {
    reached(&reversed(&edges(functions)), targets)
}

/// The largest sets of nodes that all lead to each other, by Kosaraju's algorithm.
pub fn cycles(edges: &[Vec<usize>]) -> Vec<Vec<usize>> {
    let order = visit(edges, 0..edges.len(), &mut vec![false; edges.len()]);
    let (reversed, mut seen) = (reversed(edges), vec![false; edges.len()]);
    let sets = order.into_iter().rev().map(|root| visit(&reversed, [root], &mut seen));
    sets.filter(|set| set.len() > 1 || set.first().is_some_and(|only| edges[*only].contains(only)))
        .collect()
}

/// Gives `function` its own copy of all that could call it again, in which those calls go to `instead`.
pub fn cut_recursion(functions: &mut Vec<Function>, function: usize, instead: usize) {
    let edges = edges(functions);
    let (after, before) = (reached(&edges, [function]), reached(&reversed(&edges), [function]));
    let copied: Vec<usize> =
        (0..edges.len()).filter(|&it| after[it] && before[it] && it != function).collect();
    let mut copies: HashMap<usize, usize> = copied.iter().copied().zip(functions.len()..).collect();
    copies.insert(function, instead);
    let first = functions.len();
    copied.into_iter().for_each(|original| functions.push(functions[original].clone()));
    for changed in (first..functions.len()).chain([function]) {
        functions[changed]
            .callees_mut()
            .for_each(|callee| *callee = copies.get(callee).copied().unwrap_or(*callee));
    }
}

/// Drops what the roots do not reach, and numbers the rest anew.
pub fn prune(functions: &mut Vec<Function>, roots: &mut [&mut usize]) {
    let kept = reached(&edges(functions), roots.iter().map(|it| **it));
    let numbers: Vec<usize> = kept
        .iter()
        .scan(0, |next, &it| Some(std::mem::replace(next, *next + usize::from(it))))
        .collect();
    let mut kept = kept.into_iter();
    functions.retain(|_| kept.next() == Some(true));
    let all = functions
        .iter_mut()
        .flat_map(Function::callees_mut)
        .chain(roots.iter_mut().map(|it| &mut **it));
    all.for_each(|callee| *callee = numbers[*callee]);
}

/// The passes copy a recursive cycle for each function at which it is entered. So each gets one *gate*, which takes
/// the number of a function, and a pointer to its arguments and then its results.
pub fn add_gates(functions: &mut Vec<Function>) {
    let edges = edges(functions);
    let callers = reversed(&edges);
    for cycle in cycles(&edges) {
        let is_outside = |function: &usize| !cycle.contains(function);
        let entered: Vec<usize> =
            cycle.iter().copied().filter(|&it| callers[it].iter().any(is_outside)).collect();
        if entered.len() < 2 {
            continue;
        }
        let gate = functions.len();
        functions.push(write_gate(functions, &entered));
        let mut thunks = HashMap::new();
        for (number, &member) in entered.iter().enumerate() {
            thunks.insert(member, functions.len());
            functions.push(write_thunk(&functions[member], gate, number));
        }
        for caller in (0..gate).filter(is_outside) {
            functions[caller]
                .callees_mut()
                .for_each(|callee| *callee = thunks.get(callee).copied().unwrap_or(*callee));
        }
        // A call that never runs puts the gate on the cycle.
        let member = &mut functions[cycle[0]];
        member.current = member.block();
        let nothing = member.cast(Operand::word(0), Kind::POINTER);
        member.call(Callee::Function(gate), &[Operand::word(0), nothing], &[], None);
    }
}

/// Each value that passes a gate has so many bytes.
const STRIDE: u64 = 16;

fn load_all(
    code: &mut Function,
    start: Operand,
    kinds: impl IntoIterator<Item = Kind>,
) -> Vec<Operand> {
    let load = |(kind, index)| {
        let at = code.offset(start, index * STRIDE);
        code.compute(kind, "load", &[at])
    };
    kinds.into_iter().zip(0..).map(load).collect()
}

fn store_all(code: &mut Function, start: Operand, values: &[Operand]) {
    for (value, index) in values.iter().zip(0..) {
        let at = code.offset(start, index * STRIDE);
        code.say(format_args!("store {at} {value}"));
    }
}

fn write_gate(functions: &[Function], members: &[usize]) -> Function {
    let mut code = Function::new("gate", &[Kind::WORD, Kind::POINTER], &[]);
    let (number, values) = (code.parameters[0], code.parameters[1]);
    for (&member, own) in members.iter().zip(0..) {
        let is_it = code.with("Eq", number, own);
        let (found, other) = code.branch(is_it);
        code.current = found;
        let arguments =
            load_all(&mut code, values, functions[member].parameters.iter().map(|it| it.kind()));
        let results =
            code.call(Callee::Function(member), &arguments, &functions[member].results, None);
        store_all(&mut code, values, &results);
        code.end(Exit::Return(Vec::new()));
        code.current = other;
    }
    code
}

fn write_thunk(member: &Function, gate: usize, number: usize) -> Function {
    let mut code = Function::like(member);
    let values =
        code.memory(STRIDE, STRIDE * member.parameters.len().max(member.results.len()) as u64);
    store_all(&mut code, values, &member.parameters);
    code.call(Callee::Function(gate), &[Operand::word(number as u64), values], &[], None);
    let results = load_all(&mut code, values, member.results.iter().copied());
    code.end(Exit::Return(results));
    code
}
