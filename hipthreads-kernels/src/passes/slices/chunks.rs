//! Makes two loops of one: the inner runs a chunk of its rounds, and the outer looks at the clock.
//!
//! The inner loop keeps its shape, so it can still be unrolled and lose its bounds checks. If it counts up
//! to a bound, it stops at a nearer one, and a round costs no more than before. Any other gets a counter.

use super::look_at_clock;
use crate::ir::BinaryOp::{self, Add, BitAnd, Div, Eq, Ge, Gt, Le, Lt, Mul, Ne, Sub};
use crate::ir::UnaryOp;
use crate::ir::flat::loops::Loop;
use crate::ir::flat::{Action, Block, Exit, Function, Kind, Label, Operation, Value, Variable};

/// The test by which a loop goes on while a counter has not reached a bound.
pub struct Count {
    /// The block that it ends.
    label: Label,
    /// For which value of that block's condition the loop goes on.
    stays_if: bool,
    /// That block, and the others that leave the loop before a round has changed anything.
    early_exits: Vec<Label>,
    /// If the test ends a round, as it does in LLVM's loops, what has the counter's next value there.
    next: Option<Variable>,
    /// `Lt` or `Ne`.
    op: BinaryOp,
    counter: Variable,
    bound: Value,
    step: u128,
}

/// The loop has one way in.
pub fn run_in_chunks(function: &mut Function, each: &Loop, count: Option<Count>, rounds: u32) {
    let start = function.block(Vec::new(), Exit::Unreachable);
    for label in (0..start).filter(|&label| !each.body.contains(label)) {
        function.blocks[label].redirect(each.header, start);
    }
    let look = look_at_clock(function, start);
    let fits = |it: &Count| it.step * u128::from(rounds) < function.variables[it.counter].mask();
    match count.filter(fits) {
        Some(count) => stop_early(function, &count, rounds, [start, each.header, look]),
        None => add_counter(function, each, rounds, [start, look]),
    }
}

fn add_counter(function: &mut Function, each: &Loop, rounds: u32, [start, look]: [Label; 2]) {
    let left = function.variable(Kind::U32);
    let number = |number: u32| Value::Constant(Kind::U32, number.into());
    let less = Action::Assign(left, Operation::Binary(Sub, Value::Variable(left), number(1)));
    let go_on = function.block(vec![less], Exit::Goto(each.header));
    let test = function.block(Vec::new(), Exit::Unreachable);
    let is_done = Operation::Binary(Eq, Value::Variable(left), number(0));
    let is_done = function.compute(test, Kind::BOOL, is_done);
    function.blocks[test].exit = Exit::Branch(is_done, look, go_on);
    each.body.iter().for_each(|label| function.blocks[label].redirect(each.header, test));
    function.push(start, Action::copy(left, number(rounds)));
    function.blocks[start].exit = Exit::Goto(test);
}

fn stop_early(function: &mut Function, count: &Count, rounds: u32, labels: [Label; 3]) {
    let ([start, header, mut look], &Count { label, op, bound, .. }) = (labels, count);
    let (kind, counter) = (function.variables[count.counter], Value::Variable(count.counter));
    let (unsigned, span) = (Kind::unsigned(kind.size()), count.step * u128::from(rounds));
    let limit = function.variable(kind);

    // Such a number could step over its bound and wrap. So its limit is one that it meets exactly.
    let is_exact = count.step > 1 && kind != Kind::Pointer;

    function.push(start, Action::copy(limit, if is_exact { counter } else { bound }));
    let mut compute = |kind, operation| function.compute(start, kind, operation);
    let [from, to] = [counter, bound].map(|it| compute(unsigned, Operation::Reinterpret(it)));
    let distance = compute(unsigned, Operation::Binary(Sub, to, from));
    let is_far = Operation::Binary(Gt, distance, Value::Constant(unsigned, span));
    let is_far = compute(Kind::BOOL, is_far);
    let goes_on = compute(Kind::BOOL, Operation::Binary(op, counter, bound));
    let stops_early = compute(Kind::BOOL, Operation::Binary(BitAnd, is_far, goes_on));
    let ahead = |by| match kind {
        Kind::Pointer => Operation::Offset(counter, Value::Constant(Kind::U64, by)),
        _ => Operation::Binary(Add, counter, Value::Constant(kind, by)),
    };
    let shorten = function.block(vec![Action::Assign(limit, ahead(span))], Exit::Goto(header));
    let mut last_chunk = header;
    // A round that is tested only afterwards runs even at the bound or past it, and the counter may then wrap.
    let mut at_bound = header;
    if count.next.is_some() {
        let one_round = Action::Assign(limit, ahead(count.step));
        at_bound = function.block(vec![one_round], Exit::Goto(header));
    }
    if is_exact {
        let round_up = function.block(Vec::new(), Exit::Goto(header));
        let mut end = distance;
        for (op, number) in [(Sub, 1), (Div, count.step), (Add, 1), (Mul, count.step)] {
            let next = Operation::Binary(op, end, Value::Constant(unsigned, number));
            end = function.compute(round_up, unsigned, next);
        }
        let end = function.compute(round_up, unsigned, Operation::Binary(Add, from, end));
        function.push(round_up, Action::Assign(limit, Operation::Reinterpret(end)));
        last_chunk = round_up;
    }
    if last_chunk != at_bound {
        last_chunk = function.block(Vec::new(), Exit::Branch(goes_on, last_chunk, at_bound));
    }
    function.blocks[start].exit = Exit::Branch(stops_early, shorten, last_chunk);

    let Exit::Branch(_, yes, no) = function.blocks[label].exit else {
        unreachable!("a test branches")
    };
    let (next, out) = if count.stays_if { (yes, no) } else { (no, yes) };
    if count.next.is_some() && next != header {
        look = function.block(Vec::new(), Exit::Goto(look));
        function.blocks[look].instructions = function.blocks[next].instructions.clone();
    }
    let counter = count.next.map_or(counter, Value::Variable);
    let stays = Operation::Binary(if is_exact { Ne } else { op }, counter, Value::Variable(limit));
    let condition = function.compute(label, Kind::BOOL, stays);
    function.blocks[label].exit = Exit::Branch(condition, next, out);

    let stopped = function.block(Vec::new(), Exit::Unreachable);
    let mut compute = |operation| function.compute(stopped, Kind::BOOL, operation);
    let stays = compute(stays);
    let is_at_limit = compute(Operation::Unary(UnaryOp::Not, stays));
    let has_more = compute(Operation::Binary(op, counter, bound));
    let goes_on = compute(Operation::Binary(BitAnd, is_at_limit, has_more));
    function.blocks[stopped].exit = Exit::Branch(goes_on, look, out);
    // Ways out that led to one place still do, so that they can be joined.
    count.early_exits.iter().for_each(|&exit| function.blocks[exit].redirect(out, stopped));
}

impl Count {
    /// `live` are the variables that are live at the header.
    pub fn of(function: &Function, each: &Loop, live: &[Variable]) -> Option<Self> {
        Self::before_round(function, each, live).or_else(|| Self::after_round(function, each, live))
    }

    /// One that a round reaches with nothing changed, so that it can start again from there.
    fn before_round(function: &Function, each: &Loop, live: &[Variable]) -> Option<Self> {
        let is_harmless = |action: &Action| match action {
            Action::Assign(target, _) => !live.contains(target),
            _ => false,
        };
        let (mut label, mut early_exits) = (each.header, Vec::new());
        while let Block { instructions, exit: Exit::Branch(_, yes, no) } = &function.blocks[label]
            && each.body.contains(*yes) != each.body.contains(*no)
            && instructions.iter().all(|each| is_harmless(&each.action))
            && early_exits.last() < Some(&label)
        {
            early_exits.push(label);
            label = if each.body.contains(*yes) { *yes } else { *no };
        }
        let at = |&label: &Label| Self::at(function, each, live, label, Some);
        let count = early_exits.iter().find_map(at)?;
        Some(Self { early_exits, ..count })
    }

    /// One that every round passes last, but for a block that has no choice.
    fn after_round(function: &Function, each: &Loop, live: &[Variable]) -> Option<Self> {
        let only_way_to = |to: Label| {
            let leads_there = |&from: &Label| function.blocks[from].exit.successors().contains(&to);
            let mut ways = each.body.iter().filter(leads_there);
            ways.next().filter(|_| ways.next().is_none())
        };
        let latch = only_way_to(each.header)?;
        let (label, tail) = match &function.blocks[latch] {
            Block { instructions, exit: Exit::Goto(_) } => (only_way_to(latch)?, &instructions[..]),
            _ => (latch, &[][..]),
        };
        let Block { instructions, exit: Exit::Branch(condition, yes, no) } =
            &function.blocks[label]
        else {
            return None;
        };
        let test = instructions
            .iter()
            .rposition(|it| it.action.target().map(Value::Variable) == Some(*condition))?;
        let changes_later = |variable| {
            instructions[test..].iter().chain(tail).any(|it| it.action.target() == Some(variable))
        };
        let mut next = None;
        let counter_of = |tested: Variable| {
            next = Some(tested);
            let becomes_it = Some(Operation::Copy(Value::Variable(tested)));
            let counter = match live.contains(&tested) {
                true => Some(tested),
                false => live
                    .iter()
                    .copied()
                    .find(|&it| each.only_assignment(function, it) == becomes_it),
            };
            counter.filter(|_| !changes_later(tested))
        };
        let count = Self::at(function, each, live, label, counter_of)?;
        let leaves = each.body.contains(*yes) != each.body.contains(*no);
        leaves.then(|| Self { early_exits: vec![label], next, ..count })
    }

    /// `counter_of` gives the counter for the variable that is tested.
    fn at(
        function: &Function,
        each: &Loop,
        live: &[Variable],
        label: Label,
        counter_of: impl FnOnce(Variable) -> Option<Variable>,
    ) -> Option<Self> {
        let Exit::Branch(condition, yes, _) = function.blocks[label].exit else { return None };
        let stays_if = each.body.contains(yes);
        let mut actions = function.blocks[label].instructions.iter().map(|each| &each.action);
        let test = actions.rfind(|it| it.target().map(Value::Variable) == Some(condition))?;
        let Action::Assign(_, Operation::Binary(op, a, b)) = *test else { return None };
        let (op, counter, bound) = match (op, stays_if) {
            (Lt, true) | (Ge, false) => (Lt, a, b),
            (Gt, true) | (Le, false) => (Lt, b, a),
            (Ne, true) | (Eq, false) if each.is_fixed(function, b) => (Ne, a, b),
            (Ne, true) | (Eq, false) => (Ne, b, a),
            _ => return None,
        };
        let Value::Variable(tested) = counter else { return None };
        let counter = counter_of(tested)?;
        let step =
            step_of(function, each, live, counter).filter(|_| each.is_fixed(function, bound))?;
        // Such a number could step over its bound for ever.
        if op == Ne && step > 1 && function.variables[counter] != Kind::Pointer {
            return None;
        }
        Some(Self {
            label,
            stays_if,
            early_exits: Vec::new(),
            next: None,
            op,
            counter,
            bound,
            step,
        })
    }
}

/// By how much a variable grows in every round, exactly.
fn step_of(function: &Function, each: &Loop, live: &[Variable], counter: Variable) -> Option<u128> {
    let inner_latch = |label: Label| {
        let nexts = function.blocks[label].exit.successors();
        nexts
            .into_iter()
            .any(|next| each.header < next && next <= label && each.body.contains(next))
    };
    let kind = function.variables[counter];
    if !live.contains(&counter) || kind.scalar().is_float() || kind.size() > 8 {
        return None;
    }
    // What a round assigns before it reads it.
    let temporary = |value: Value| match value {
        Value::Variable(it) if !live.contains(&it) => each.only_assignment(function, it),
        _ => None,
    };
    let operation = match each.only_assignment(function, counter)? {
        Operation::Copy(next) => temporary(next)?,
        operation => operation,
    };
    let (Operation::Binary(Add, old, Value::Constant(of, step))
    | Operation::Offset(old, Value::Constant(of, step))) = operation
    else {
        return None;
    };
    let itself = Value::Variable(counter);
    let grows = old == itself || temporary(old) == Some(Operation::Copy(itself));
    (grows && (1..of.mask() / 2).contains(&step) && !each.body.iter().any(inner_latch))
        .then_some(step)
}
