//! Decides what a function keeps in its frame, and where.
//!
//! A *save point* is an exit that registers and the C++ stack do not survive: a suspension, a call
//! that may suspend, or a recursive call. A slot that is live across one is in the frame for good.
//! A variable only has a home there, which it is saved to and restored from. Two things share bytes
//! if they are never needed at once.

use std::hash::{DefaultHasher, Hasher};
use std::mem::take;
use std::ops::Range;

use hipthreads_abi::intrinsics::Declaration;

use super::saves::Saves;
use super::storage::Storage;
use crate::collections::{BitSet, sort};
use crate::ir::flat::liveness::live_variables;
use crate::ir::flat::{
    Action, Address, Exit, Function, Instruction, Kind, Label, Operation, Slot, Value, Variable,
};
use crate::ir::types::Layout;

const PREPARE_COLLECTIVE: Declaration = Declaration::named("prepare_collective");

/// How many bytes of slots one function may keep on the stack. A GPU sets aside the deepest stack
/// for every lane that it can hold, and its compilers reject a very large one.
const STACK_BYTES: usize = 16 << 10;

/// The largest slots, which must be in a frame for the rest to fit on the stack.
pub fn oversized_slots(function: &Function) -> BitSet {
    let mut slots: Vec<Slot> = (0..function.slots.len()).collect();
    sort(&mut slots, |&slot| function.slots[slot].size);
    let mut total = 0;
    let fits = |&slot: &Slot| {
        total += function.slots[slot].size;
        total <= STACK_BYTES
    };
    slots.into_iter().skip_while(fits).collect()
}

pub struct SavePoint {
    /// The block that it ends.
    pub label: Label,
    pub variables: Vec<Variable>,
    pub slots: BitSet,
    /// Where the callee's frame is, if it is embedded.
    pub callee: usize,
    /// The bytes of that frame, and of the slots that are live.
    occupied: Vec<Range<usize>>,
}

/// The part of a frame's layout that a caller needs.
#[derive(Clone, Copy)]
pub struct Frame {
    pub layout: Layout,
    /// Where the number that says how to go on is, unless there is only one way.
    state: Option<(usize, Kind)>,
    /// A hash of what each byte and each state means, here and in every frame that this one holds.
    pub digest: u64,
    /// It is told that it resumes by an argument before the frame, and has no state for its start.
    pub is_told: bool,
    /// A bit for each parameter that, when it resumes, is how far its target has [moved](super::moving).
    pub moving: u64,
}

impl Frame {
    /// A frame with some data, and after it a state that can tell `states` apart.
    pub fn new(data: Layout, states: usize, digest: u64) -> Self {
        let kind = if states <= 256 { Kind::unsigned(1) } else { Kind::U32 };
        let fields = [data, kind.layout()];
        let state = (states > 1).then_some((Layout::offset(&fields, 1), kind));
        let stateless = state.is_none() && data.size > 0;
        let layout = Layout::record(&fields[..if stateless { 1 } else { 2 }]);
        Self { layout, state, digest, is_told: false, moving: 0 }
    }

    /// Takes in the digest of frames that it keeps on the heap.
    pub fn holding(self, heap_frames: u64) -> Self {
        Self { digest: self.digest ^ heap_frames.rotate_left(1), ..self }
    }

    pub fn called_so(self, is_told: bool, moving: u64) -> Self {
        Self { is_told, moving, ..self }
    }

    /// What resumes it in the place of an argument whose target, if any, has not moved.
    pub fn unmoved_argument(&self, index: usize, kind: Kind) -> Value {
        if self.may_move(index) { Value::NULL } else { Value::Undefined(kind) }
    }

    pub fn may_move(&self, parameter: usize) -> bool {
        parameter < 64 && self.moving >> parameter & 1 == 1
    }

    pub fn aligned_to(self, align: usize) -> Self {
        let align = self.layout.align.max(align);
        Self { layout: Layout { size: self.layout.size.next_multiple_of(align), align }, ..self }
    }

    /// Where to store what to set the state.
    pub fn state(&self, number: usize) -> Option<(usize, Value)> {
        self.state.map(|(offset, kind)| (offset, Value::Constant(kind, number as u128)))
    }

    /// Ends a block by going to the target that the state names.
    pub fn dispatch(
        &self,
        function: &mut Function,
        label: Label,
        at: Address,
        targets: Vec<Label>,
    ) {
        function.blocks[label].exit = match (self.state, &targets[..]) {
            (_, []) => Exit::Unreachable,
            (_, &[only]) | (None, &[only, ..]) => Exit::Goto(only),
            (Some((offset, kind)), _) => Exit::Switch(
                function.compute(label, kind, Operation::Load(at.plus(offset))),
                targets,
            ),
        };
    }
}

pub struct FramePlan {
    /// The bytes that it needs. The size is not padded to the alignment.
    pub data: Layout,
    pub save_points: Vec<SavePoint>,
    variables: Vec<Option<usize>>,
    slots: Vec<Option<usize>>,
    /// The variables whose home a slot overwrites between save points.
    overwritten: BitSet,
}

#[derive(Clone, Copy)]
enum Owner {
    Variable(Variable),
    Slot(Slot),
    Callee(usize),
}

struct Item {
    owner: Owner,
    layout: Layout,
    /// The save points that it is needed at.
    save_points: BitSet,
    offset: usize,
}

impl Item {
    fn end(&self) -> usize {
        self.offset + self.layout.size
    }
}

impl FramePlan {
    /// `room_at` gives, for each exit that is a save point, the room that its callee needs.
    /// The `supplied` variables are given anew after each save point. The `forced` slots are in the
    /// frame even if they are live at none.
    pub fn new(
        function: &Function,
        room_at: impl Fn(&Exit) -> Option<Layout>,
        supplied: &[Variable],
        forced: &BitSet,
    ) -> Self {
        let (live, storage) = (live_variables(function), Storage::new(function));
        let mut variable_needs = vec![BitSet::default(); function.variables.len()];
        let mut slot_needs = vec![BitSet::default(); function.slots.len()];
        let (mut save_points, mut items) = (Vec::new(), Vec::new());
        let mut add = |owner, layout: Layout, save_points: BitSet| {
            let is_forced = matches!(owner, Owner::Slot(slot) if forced.contains(slot));
            if layout.size > 0 && (is_forced || !save_points.is_empty()) {
                items.push(Item { owner, layout, save_points, offset: 0 });
            }
        };
        for (label, block) in function.blocks.iter().enumerate() {
            let Some(room) = room_at(&block.exit) else { continue };
            let mut across = BitSet::default();
            block.exit.labels(|&next| live[next].iter().for_each(|&it| _ = across.insert(it)));
            block.exit.targets(|&variable| across.remove(variable));
            let variables: Vec<Variable> =
                across.iter().filter(|v| !supplied.contains(v)).collect();
            let number = save_points.len();
            variables.iter().for_each(|&variable| _ = variable_needs[variable].insert(number));
            let slots = storage.held_across(label, &variables);
            slots.iter().for_each(|slot| _ = slot_needs[slot].insert(number));
            add(Owner::Callee(number), room, [number].into_iter().collect());
            save_points.push(SavePoint {
                label,
                variables,
                slots,
                callee: 0,
                occupied: Vec::new(),
            });
        }
        for (slot, needs) in slot_needs.into_iter().enumerate() {
            add(Owner::Slot(slot), function.slots[slot], needs);
        }
        for (variable, needs) in variable_needs.into_iter().enumerate() {
            add(Owner::Variable(variable), function.variables[variable].layout(), needs);
        }

        let mut conflicts = storage.conflicts(function.slots.len());
        for (to, from) in conflicts.moves {
            conflicts.sets[to].insert(from);
            conflicts.sets[from].insert(to);
        }
        let mut plan = Self {
            data: pack(&mut items, &conflicts.sets),
            save_points,
            variables: vec![None; function.variables.len()],
            slots: vec![None; function.slots.len()],
            overwritten: BitSet::default(),
        };
        let slots: Vec<&Item> =
            items.iter().filter(|item| matches!(item.owner, Owner::Slot(_))).collect();
        for item in &items {
            if !matches!(item.owner, Owner::Variable(_)) {
                let occupy =
                    |at: usize| plan.save_points[at].occupied.push(item.offset..item.end());
                item.save_points.iter().for_each(occupy);
            }
            match item.owner {
                Owner::Variable(variable) => {
                    plan.variables[variable] = Some(item.offset);
                    if slots.iter().any(|slot| slot.offset < item.end() && item.offset < slot.end())
                    {
                        plan.overwritten.insert(variable);
                    }
                }
                Owner::Slot(slot) => plan.slots[slot] = Some(item.offset),
                Owner::Callee(number) => plan.save_points[number].callee = item.offset,
            }
        }
        plan
    }

    pub fn home(&self, slot: Slot) -> Option<usize> {
        self.slots[slot]
    }

    /// Leaves a slot on the stack. Its home stays reserved.
    pub fn keep_on_stack(&mut self, slot: Slot) {
        self.slots[slot] = None;
    }

    /// Adds bytes that nothing else uses, and gives their offset.
    pub fn add_room(&mut self, room: Layout) -> usize {
        let start = self.data.size.next_multiple_of(room.align);
        self.data = Layout { size: start + room.size, align: self.data.align.max(room.align) };
        self.save_points.iter_mut().for_each(|it| it.occupied.push(start..start + room.size));
        start
    }

    /// Hashes where each state resumes, and what is then where.
    pub fn hash(&self, function: &Function, hasher: &mut DefaultHasher) {
        let mut write = |numbers: &[usize]| numbers.iter().for_each(|&it| hasher.write_usize(it));
        write(&[self.data.size, self.data.align, self.save_points.len()]);
        for point in &self.save_points {
            write(&[point.label, point.callee, point.variables.len()]);
            for &variable in &point.variables {
                let kind = function.variables[variable].scalar();
                write(&[variable, kind as usize, self.variables[variable].unwrap_or(0)]);
            }
        }
        for (slot, offset) in self.slots.iter().enumerate() {
            if let Some(offset) = *offset {
                write(&[slot, offset, function.slots[slot].size]);
            }
        }
    }

    /// Moves slots into the frame, saves variables and one of `states` before each save point, and
    /// restores the variables after it.
    ///
    /// A variable that has not changed since it was restored is not saved again. Restores that this
    /// leaves unused are dead code.
    pub fn apply(
        &self,
        function: &mut Function,
        frame: Variable,
        shape: Frame,
        states: impl IntoIterator<Item = usize>,
    ) {
        let base = Address::from(Value::Variable(frame));
        let offset = |variable: Variable| self.variables[variable].expect("it has a home");
        let home = |variable| base.plus(offset(variable));
        let changes = self.changed_variables(function);
        for ((point, changed), state) in self.save_points.iter().zip(changes).zip(states) {
            let mut occupied = point.occupied.clone();
            let mut values: Vec<(usize, Value)> = shape.state(state).into_iter().collect();
            for &variable in &point.variables {
                let start = offset(variable);
                if changed.contains(variable) {
                    values.push((start, Value::Variable(variable)));
                } else {
                    occupied.push(start..start + function.variables[variable].size());
                }
            }
            // A joined store ties its values to certain registers, which costs a loop of collectives moves in
            // each round. Most of those never suspend.
            let label = point.label;
            let is_rare = function.is_compiled() || function.blocks[label].uses(PREPARE_COLLECTIVE);
            let align = if is_rare { 1 } else { shape.layout.align };
            Saves { function, label, frame: base, align, occupied }.store(values);

            let restore = |&each: &Variable| Action::Assign(each, Operation::Load(home(each)));
            let mut exit = take(&mut function.blocks[point.label].exit);
            exit.labels_mut(|next| {
                let restores = point.variables.iter().map(restore).collect();
                *next = function.block(restores, Exit::Goto(*next));
            });
            function.blocks[point.label].exit = exit;
        }
        self.relocate_slots(function, frame);
    }

    /// For each save point, the variables whose home may not hold their value on the way in.
    fn changed_variables(&self, function: &Function) -> Vec<BitSet> {
        let mut numbers = vec![None; function.blocks.len()];
        for (number, point) in self.save_points.iter().enumerate() {
            numbers[point.label] = Some(number);
        }
        let has_home = |variable: &Variable| matches!(self.variables.get(*variable), Some(Some(_)));
        let mut at_points = vec![BitSet::default(); self.save_points.len()];
        let mut at_starts = vec![BitSet::default(); function.blocks.len()];
        at_starts[0] = (0..self.variables.len()).filter(has_home).collect();
        let mut grew = true;
        while take(&mut grew) {
            for (label, block) in function.blocks.iter().enumerate() {
                let mut changed = at_starts[label].clone();
                let targets = block.instructions.iter().filter_map(|each| each.action.target());
                targets.filter(has_home).for_each(|variable| _ = changed.insert(variable));
                if let Some(number) = numbers[label] {
                    at_points[number] = std::mem::replace(&mut changed, self.overwritten.clone());
                }
                block.exit.targets(|&variable| _ = changed.insert(variable));
                block.exit.labels(|&next| grew |= at_starts[next].union(&changed));
            }
        }
        at_points
    }

    fn relocate_slots(&self, function: &mut Function, frame: Variable) {
        let Function { blocks, variables, .. } = function;
        let mut relocate = |value: &mut Value, before: &mut Vec<Instruction>| {
            if let Value::Slot(slot, offset) = *value
                && let Some(start) = self.slots[slot]
            {
                let bytes = Value::u64((start as u64).wrapping_add(offset as u64));
                let address = Operation::Offset(Value::Variable(frame), bytes);
                *value = Value::Variable(variables.len());
                before.push(Action::Assign(variables.len(), address).into());
                variables.push(Kind::Pointer);
            }
        };
        for block in blocks {
            for mut instruction in take(&mut block.instructions) {
                // No compiler can tell that a frame's bytes are undefined, so they need no zeros.
                let idle = match instruction.action {
                    Action::End(slot) => Some(slot),
                    Action::Store(to, Value::Undefined(_)) => to.in_slot().map(|(slot, _)| slot),
                    _ => None,
                };
                if idle.is_none_or(|slot| self.slots[slot].is_none()) {
                    instruction.action.values_mut(|value| relocate(value, &mut block.instructions));
                    block.instructions.push(instruction);
                }
            }
            block.exit.values_mut(|value| relocate(value, &mut block.instructions));
        }
    }
}

/// Gives each item the lowest offset at which it meets nothing that it conflicts with.
fn pack(items: &mut Vec<Item>, slot_conflicts: &[BitSet]) -> Layout {
    // Variables come last, beside the state, so that one store can save several.
    sort(items, |item| {
        let rank = (item.layout.align, item.save_points.iter().count(), item.layout.size);
        (matches!(item.owner, Owner::Variable(_)), std::cmp::Reverse(rank))
    });
    let (mut size, mut align) = (0, 1);
    for index in 0..items.len() {
        let (placed, [item, ..]) = items.split_at_mut(index) else { unreachable!() };
        let conflicts = |other: &&Item| match (item.owner, other.owner) {
            (Owner::Slot(a), Owner::Slot(b)) if slot_conflicts[a].contains(b) => true,
            _ => item.save_points.meets(&other.save_points),
        };
        let mut taken: Vec<(usize, usize)> =
            placed.iter().filter(conflicts).map(|other| (other.offset, other.end())).collect();
        sort(&mut taken, |&it| it);
        for (start, end) in taken {
            if item.end() > start {
                item.offset = item.offset.max(end.next_multiple_of(item.layout.align));
            }
        }
        (size, align) = (item.end().max(size), item.layout.align.max(align));
    }
    Layout { size, align }
}
