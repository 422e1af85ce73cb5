//! Replaces variables by what they are known to hold, and takes the branches that this decides.
//!
//! A forward analysis finds the facts that hold where each block starts. Only facts about live
//! variables are kept, so the cost follows the length of the live ranges. Where a branch is decided
//! on one incoming edge only, as after an inlined `next()`, that edge is threaded past it.

use std::mem::take;

use super::fold::fold;
use crate::collections::BitSet;
use crate::ir::flat::graph::loop_headers;
use crate::ir::flat::liveness::live_variables;
use crate::ir::flat::{
    Action, Address, Block, Exit, Function, Instruction, Kind, Label, Operation, Value, Variable,
};
use crate::ir::verify;

/// How many blocks, instructions and real computations threading may copy for one edge.
const THREADED_BLOCKS: usize = 8;
const THREADED_INSTRUCTIONS: usize = 96;
const THREADED_WORK: usize = 6;

#[derive(Clone, Copy, PartialEq)]
enum Fact {
    Is(Value),
    /// It is another pointer plus this many bytes.
    Displaced(Variable, i64),
}

/// In ascending order of variable.
type Facts = Vec<(Variable, Fact)>;

/// Returns whether the control flow changed.
pub fn propagate(function: &mut Function) -> bool {
    verify!(before("propagate", function, &[Sorted]));
    let live = live_variables(function);
    let mut state = State::new(&function.variables);
    let starts = analyse(function, &live, &mut state);
    let headers = loop_headers(function);
    let mut entries = vec![0; function.blocks.len()];
    for block in &function.blocks {
        block.exit.labels(|&next| entries[next] += 1);
    }

    let blocks = &mut function.blocks;
    let mut changed = false;
    for (label, facts) in starts.iter().enumerate() {
        let mut block = take(&mut blocks[label]);
        let Some(facts) = facts else { continue };
        state.enter(facts);
        block.instructions.retain_mut(|instruction| state.rewrite(&mut instruction.action));
        if let Some(next) = state.decide(&block.exit) {
            changed |= !matches!(block.exit, Exit::Goto(_));
            block.exit = Exit::Goto(next);
        }
        block.exit.values_mut(|value| *value = state.resolve(*value));
        block.exit.targets(|&variable| state.set(variable, None));

        let mut edges = Vec::new();
        block.exit.labels(|&next| {
            let open = entries[next] > 1 && !headers[next];
            edges.push(open.then(|| state.along(&block.exit, next, &live[next])));
        });
        let mut edges = edges.into_iter();
        block.exit.labels_mut(|next| {
            let Some(facts) = edges.next().flatten().filter(|facts| !facts.is_empty()) else {
                return;
            };
            state.enter(&facts);
            if let Some(shortcut) = thread(blocks, &headers, *next, &mut state) {
                *next = blocks.len();
                blocks.push(shortcut);
                changed = true;
            }
        });
        blocks[label] = block;
    }
    verify!(after("propagate", function, &[]));
    changed
}

/// The facts where each block starts, or `None` if it cannot be reached.
fn analyse(function: &Function, live: &[Vec<Variable>], state: &mut State) -> Vec<Option<Facts>> {
    let mut starts: Vec<Option<Facts>> = vec![None; function.blocks.len()];
    let unset = live[0].iter().filter(|variable| !function.parameters.contains(variable));
    let undefined = |&each: &Variable| (each, Fact::Is(Value::Undefined(function.variables[each])));
    starts[0] = Some(unset.map(undefined).collect());

    let mut pending = BitSet::from_iter([0]);
    while let Some(label) = pending.pop_first() {
        let block = &function.blocks[label];
        state.enter(starts[label].as_ref().expect("a pending block was reached"));
        for instruction in &block.instructions {
            match instruction.action {
                Action::Assign(variable, operation) => _ = state.assign(variable, operation),
                ref action => action.target().into_iter().for_each(|each| state.set(each, None)),
            }
        }
        let decided = state.decide(&block.exit);
        block.exit.targets(|&variable| state.set(variable, None));
        block.exit.labels(|&next| {
            if decided.is_some_and(|decided| decided != next) {
                return;
            }
            let facts = state.along(&block.exit, next, &live[next]);
            let changed = match &mut starts[next] {
                Some(old) => meet(old, &facts),
                start => start.replace(facts).is_none(),
            };
            if changed {
                pending.insert(next);
            }
        });
    }
    starts
}

/// Keeps what holds on one more edge too. Returns whether anything changed.
fn meet(old: &mut Facts, new: &Facts) -> bool {
    let constant = |fact| matches!(fact, Fact::Is(value) if !matches!(value, Value::Variable(_)));
    let (mut changed, mut index) = (false, 0);
    old.retain_mut(|(variable, fact)| {
        while index < new.len() && new[index].0 < *variable {
            index += 1;
        }
        let other = new.get(index).filter(|other| other.0 == *variable).map(|other| other.1);
        match (*fact, other) {
            (_, Some(other)) if other == *fact => return true,
            (_, Some(Fact::Is(Value::Undefined(_)))) if constant(*fact) => return true,
            (Fact::Is(Value::Undefined(_)), Some(other)) if constant(other) => {
                (*fact, changed) = (other, true);
                return true;
            }
            _ => changed = true,
        }
        false
    });
    changed
}

/// A copy of the blocks from `label` up to the last branch that the state decides, if there is one.
///
/// It never passes a loop's header, which would give the loop a second way in. So it only reads
/// blocks that have not been rewritten yet.
fn thread(
    blocks: &[Block],
    headers: &[bool],
    mut label: Label,
    state: &mut State,
) -> Option<Block> {
    let mut copied: Vec<Instruction> = Vec::new();
    let (mut work, mut best) = (0, None);
    'path: for _ in 0..THREADED_BLOCKS {
        let block = &blocks[label];
        if headers[label]
            || !matches!(block.exit, Exit::Goto(_) | Exit::Branch(..))
            || copied.len() + block.instructions.len() > THREADED_INSTRUCTIONS
        {
            break;
        }
        for instruction in &block.instructions {
            let mut instruction = instruction.clone();
            if !state.rewrite(&mut instruction.action) {
                continue;
            }
            let action = &instruction.action;
            let free =
                action.is_marker() || matches!(action, Action::Assign(_, Operation::Copy(_)));
            work += usize::from(!free);
            // A copy of an intrinsic would part lanes that should run it together.
            if work > THREADED_WORK || matches!(action, Action::Intrinsic(_)) {
                break 'path;
            }
            copied.push(instruction);
        }
        let Some(next) = state.decide(&block.exit) else { break };
        if matches!(block.exit, Exit::Branch(..)) {
            best = Some((copied.len(), next));
        }
        label = next;
    }
    let (length, next) = best?;
    copied.truncate(length);
    Some(Block { instructions: copied, exit: Exit::Goto(next) })
}

/// What is known at one point in a block.
struct State<'a> {
    kinds: &'a [Kind],
    facts: Vec<Option<Fact>>,
    /// When each variable was last assigned. A fact is stale once its source is newer than it.
    assigned: Vec<u64>,
    clock: u64,
    /// When the current block started.
    entered: u64,
}

impl<'a> State<'a> {
    fn new(kinds: &'a [Kind]) -> Self {
        let (facts, assigned) = (vec![None; kinds.len()], vec![0; kinds.len()]);
        Self { kinds, facts, assigned, clock: 0, entered: 0 }
    }

    fn enter(&mut self, facts: &Facts) {
        self.clock += 1;
        self.entered = self.clock;
        for &(variable, fact) in facts {
            self.facts[variable] = Some(fact);
            self.assigned[variable] = self.clock;
        }
    }

    fn set(&mut self, variable: Variable, fact: Option<Fact>) {
        self.clock += 1;
        self.facts[variable] = fact;
        self.assigned[variable] = self.clock;
    }

    fn get(&self, variable: Variable) -> Option<Fact> {
        let since = self.assigned[variable];
        match self.facts[variable] {
            _ if since < self.entered => None,
            Some(Fact::Is(Value::Variable(source)) | Fact::Displaced(source, _))
                if self.assigned[source] > since =>
            {
                None
            }
            fact => fact,
        }
    }

    fn resolve(&self, value: Value) -> Value {
        if let Value::Variable(variable) = value
            && let Some(Fact::Is(known)) = self.get(variable)
        {
            return known;
        }
        value
    }

    fn resolve_address(&self, address: &mut Address) {
        address.base = self.resolve(address.base);
        if let Value::Variable(variable) = address.base
            && let Some(Fact::Displaced(base, bytes)) = self.get(variable)
        {
            address.base = Value::Variable(base);
            address.offset = address.offset.wrapping_add(bytes);
        }
    }

    /// Notes an assignment. Returns its simplest form, or `None` if it changes nothing.
    fn assign(&mut self, variable: Variable, mut operation: Operation) -> Option<Operation> {
        operation.values_mut(|value| *value = self.resolve(*value));
        match &mut operation {
            Operation::Load(address) => self.resolve_address(address),
            Operation::Offset(base, Value::Constant(_, bytes)) => {
                let mut address = Address { base: *base, offset: *bytes as i64 };
                self.resolve_address(&mut address);
                (*base, *bytes) = (address.base, (address.offset as u64).into());
            }
            _ => {}
        }
        if let Some(value) = fold(operation, self.kinds[variable], self.kinds) {
            operation = Operation::Copy(value);
        }
        let fact = match operation {
            Operation::Copy(value) if value == Value::Variable(variable) => return None,
            Operation::Copy(value) => Some(Fact::Is(value)),
            Operation::Offset(Value::Variable(base), Value::Constant(_, bytes)) => {
                (base != variable).then_some(Fact::Displaced(base, bytes as i64))
            }
            _ => None,
        };
        self.set(variable, fact);
        Some(operation)
    }

    /// Simplifies an action and notes its effect. Returns whether it is still needed.
    fn rewrite(&mut self, action: &mut Action) -> bool {
        match action {
            Action::Assign(variable, operation) => {
                return self.assign(*variable, *operation).map(|new| *operation = new).is_some();
            }
            Action::Store(address, value) => {
                self.resolve_address(address);
                *value = self.resolve(*value);
            }
            Action::Move(to, from, _) => {
                self.resolve_address(to);
                self.resolve_address(from);
                return to != from;
            }
            Action::Discard(address, _) => self.resolve_address(address),
            Action::End(_) | Action::Intrinsic(_) => {
                action.values_mut(|value| *value = self.resolve(*value));
                action.target().into_iter().for_each(|variable| self.set(variable, None));
            }
        }
        true
    }

    /// The one place that a jump can go to.
    fn decide(&self, exit: &Exit) -> Option<Label> {
        match *exit {
            Exit::Goto(next) => Some(next),
            Exit::Branch(condition, yes, no) => match self.resolve(condition) {
                Value::Constant(_, 0) | Value::Undefined(_) => Some(no),
                Value::Constant(..) => Some(yes),
                _ => None,
            },
            _ => None,
        }
    }

    /// The facts about some variables on the edge to `next`.
    fn along(&self, exit: &Exit, next: Label, variables: &[Variable]) -> Facts {
        let tested = match *exit {
            Exit::Branch(condition, yes, no) if yes != no => {
                Some((self.resolve(condition), Value::Constant(Kind::BOOL, (next == yes).into())))
            }
            _ => None,
        };
        let mut facts = Vec::new();
        for &variable in variables {
            if let Some((condition @ Value::Variable(_), outcome)) = tested
                && self.resolve(Value::Variable(variable)) == condition
            {
                facts.push((variable, Fact::Is(outcome)));
            } else if let Some(fact) = self.get(variable) {
                facts.push((variable, fact));
            }
        }
        facts
    }
}
