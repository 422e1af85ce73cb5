//! Lets compiled code keep a local on the stack even while a callee that may suspend has its address.
//!
//! A wave's accesses to the stack merge, and those to its frames do not. So such a slot is copied to the frame only
//! when the thread really suspends, and comes back at another address. That is possible if each pointer to it that
//! outlives a suspension is a variable which points nowhere else, here and in the callees. Those are then corrected.
//! A callee that is resumed gets, in place of such an argument, how far its target has moved.

use std::collections::BTreeMap;
use std::mem::take;

use super::frame::{Frame, FramePlan, SavePoint};
use super::pointers::Pointers;
use crate::collections::BitSet;
use crate::ir::flat::{
    Action, Address, Exit, Function, Kind, Label, Operation, Slot, Value, Variable,
};
use crate::ir::types::{Layout, MOST_ALIGNED};
use crate::ir::{BinaryOp, FunctionId};

/// Each save point gets code for all that moves, so only a function with few has any.
const MOST_SAVE_POINTS: usize = 8;
const MOST_BYTES: usize = 256;

/// A slot, or what a parameter points to, as [`Pointers`] numbers them.
type Object = usize;

/// What all the values of a variable point into.
#[derive(Clone, Copy, PartialEq)]
enum Base {
    Undefined,
    One(Object),
    Unknown,
}

#[derive(Default)]
pub struct Moves {
    bases: Vec<Base>,
    /// A bit for each parameter whose target may move.
    pub parameters: u64,
    pub slots: BitSet,
    /// Where the frame has a slot's last address, or how far a parameter's target has moved.
    cells: BTreeMap<Object, usize>,
    /// For each such parameter that needs a cell, its variable.
    distances: Vec<(Variable, Object)>,
}

impl Moves {
    /// Decides what moves, and adds room for that to the plan. Only the targets of `parameters` may be moved by a caller.
    pub fn plan(
        function: &Function,
        parameters: &[Variable],
        plan: &mut FramePlan,
        frame_of: impl Fn(FunctionId) -> Option<Frame>,
    ) -> Self {
        if plan.save_points.len() > MOST_SAVE_POINTS {
            return Self::default();
        }
        let is_pointer = |it: &(usize, Variable)| function.variables[it.1] == Kind::Pointer;
        let parameters =
            Vec::from_iter(parameters.iter().copied().enumerate().take(64).filter(is_pointer));
        let variables = Vec::from_iter(parameters.iter().map(|it| it.1));
        let pointers = Pointers::of_moving(function, &variables);
        let mut this = Self { bases: bases(function, &variables, &pointers), ..Self::default() };

        let (mut fixed, mut used) = (pointers.kept_in_memory(), BitSet::default());
        for point in &plan.save_points {
            let mut outliving =
                Vec::from_iter(point.variables.iter().map(|&it| (Value::Variable(it), true)));
            if let Exit::Call(call) = &function.blocks[point.label].exit {
                let callee = frame_of(call.function);
                let follows =
                    |(index, &value)| (value, callee.is_some_and(|it| it.may_move(index)));
                outliving.extend(call.arguments.iter().enumerate().map(follows));
            }
            for (value, follows) in outliving {
                let (mut targets, base) =
                    (pointers.targets(&value), this.base(value).filter(|_| follows));
                base.into_iter().for_each(|base| _ = (targets.remove(base), used.insert(base)));
                fixed.union(&targets);
            }
        }

        let is_fit =
            |&slot: &Slot| plan.home(slot).is_some() && function.slots[slot].size <= MOST_BYTES;
        let is_held = |&slot: &Slot| plan.save_points.iter().any(|it| it.slots.contains(slot));
        this.slots = (0..function.slots.len())
            .filter(|&it| !fixed.contains(it))
            .filter(is_fit)
            .filter(is_held)
            .collect();
        let mut needing = Vec::from_iter(this.slots.iter().filter(|&it| used.contains(it)));
        for (place, &(index, variable)) in parameters.iter().enumerate() {
            let object = pointers.target_of_parameter(place);
            if !fixed.contains(object) {
                this.parameters |= 1 << index;
                needing.extend(used.contains(object).then_some(object));
                this.distances.extend(used.contains(object).then_some((variable, object)));
            }
        }
        this.cells =
            needing.into_iter().map(|it| (it, plan.add_room(Kind::U64.layout()))).collect();
        this
    }

    fn base(&self, value: Value) -> Option<Object> {
        match value {
            Value::Slot(slot, _) => Some(slot),
            Value::Variable(variable) => match self.bases.get(variable) {
                Some(&Base::One(object)) => Some(object),
                _ => None,
            },
            _ => None,
        }
    }

    /// What a value points into, if that moves.
    pub fn moving_base(&self, value: Value) -> Option<Object> {
        self.base(value).filter(|it| self.cells.contains_key(it))
    }

    /// Adds to the block in which a resumed function starts.
    pub fn note_distances(&self, function: &mut Function, label: Label, frame: Address) {
        for &(variable, object) in &self.distances {
            function.push(
                label,
                Action::Store(frame.plus(self.cells[&object]), Value::Variable(variable)),
            );
        }
    }

    /// Adds to both sides of a save point's suspension. Each of the `passed` variables gets how far an object has moved.
    pub fn surround(
        &self,
        function: &mut Function,
        plan: &FramePlan,
        point: &SavePoint,
        frame: Address,
        passed: &[(Variable, Object)],
    ) {
        let held = Vec::from_iter(self.slots.iter().filter(|&it| point.slots.contains(it)));
        let pointer =
            |&variable: &Variable| Some((variable, self.moving_base(Value::Variable(variable))?));
        let corrected = Vec::from_iter(point.variables.iter().filter_map(pointer));
        let objects: BitSet = corrected.iter().chain(passed).map(|it| it.1).collect();
        if held.is_empty() && objects.is_empty() {
            return;
        }
        let Exit::Suspend(next) = take(&mut function.blocks[point.label].exit) else {
            unreachable!("a machine's save point is a suspension");
        };
        let (before, after) = (point.label, function.block(Vec::new(), Exit::Goto(next)));
        function.blocks[before].exit = Exit::Suspend(after);
        for slot in held {
            let (near, layout) = (Value::Slot(slot, 0).into(), function.slots[slot]);
            let far = frame.plus(plan.home(slot).expect("it has a home"));
            function.push(before, Action::Move(far, near, layout));
            function.push(after, Action::Move(near, far, layout));
        }
        for object in objects.iter() {
            let cell = frame.plus(self.cells[&object]);
            let start = self.slots.contains(object).then_some(Value::Slot(object, 0));
            start.into_iter().for_each(|start| function.push(before, Action::Store(cell, start)));
            let noted = function.compute(after, Kind::U64, Operation::Load(cell));
            let since = |function: &mut Function, pointer| {
                let address = function.compute(after, Kind::U64, Operation::Reinterpret(pointer));
                function.compute(after, Kind::U64, Operation::Binary(BinaryOp::Sub, address, noted))
            };
            for &(variable, _) in corrected.iter().filter(|it| it.1 == object) {
                // The C++ compiler must see that it now points into the slot.
                let old = Value::Variable(variable);
                let new = match start {
                    Some(start) => Operation::Offset(start, since(function, old)),
                    None => Operation::Offset(old, noted),
                };
                function.push(after, Action::Assign(variable, new));
            }
            for &(variable, _) in passed.iter().filter(|it| it.1 == object) {
                let distance = start.map_or(noted, |start| since(function, start));
                function.push(after, Action::Assign(variable, Operation::Reinterpret(distance)));
            }
        }
    }

    /// The low bits of an address then stay the same. This comes after all copies, which have the homes' alignment.
    pub fn align_slots(&self, function: &mut Function) {
        for slot in self.slots.iter() {
            let size = function.slots[slot].size.next_multiple_of(MOST_ALIGNED);
            function.slots[slot] = Layout { size, align: MOST_ALIGNED };
        }
    }
}

fn bases(function: &Function, parameters: &[Variable], pointers: &Pointers) -> Vec<Base> {
    let mut bases = vec![Base::Undefined; function.variables.len()];
    function.parameters.iter().for_each(|&it| bases[it] = Base::Unknown);
    for (place, &parameter) in parameters.iter().enumerate() {
        bases[parameter] = Base::One(pointers.target_of_parameter(place));
    }
    function.blocks.iter().for_each(|block| block.exit.targets(|&it| bases[it] = Base::Unknown));
    let mut changed = true;
    while take(&mut changed) {
        for action in function.actions() {
            let Some(variable) = action.target() else { continue };
            let of = |value| match value {
                Value::Slot(slot, _) => Base::One(slot),
                Value::Variable(variable) => bases[variable],
                Value::Undefined(_) => Base::Undefined,
                _ => Base::Unknown,
            };
            let given = match *action {
                Action::Assign(_, Operation::Copy(from) | Operation::Aligned(from)) => of(from),
                Action::Assign(_, Operation::Offset(from, step)) => match of(from) {
                    Base::One(object) if pointers.targets(&step).contains(object) => Base::Unknown,
                    base => base,
                },
                _ => Base::Unknown,
            };
            let joined = match bases[variable] {
                Base::Undefined => given,
                old if given == Base::Undefined || given == old => old,
                _ => Base::Unknown,
            };
            changed |= std::mem::replace(&mut bases[variable], joined) != joined;
        }
    }
    bases
}
