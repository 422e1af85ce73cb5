//! The graph of calls.

use super::code::Function;

pub fn edges(functions: &mut [Function]) -> Vec<Vec<usize>> {
    functions.iter_mut().map(|it| it.callees_mut().map(|callee| *callee).collect()).collect()
}

pub fn reversed(edges: &[Vec<usize>]) -> Vec<Vec<usize>> {
    let mut reversed = vec![Vec::new(); edges.len()];
    edges
        .iter()
        .enumerate()
        .for_each(|(from, all)| all.iter().for_each(|&to| reversed[to].push(from)));
    reversed
}

/// The unseen nodes that a root leads to, each after those that it is the first to reach.
pub fn visit(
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

pub fn reached(edges: &[Vec<usize>], roots: impl IntoIterator<Item = usize>) -> Vec<bool> {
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
