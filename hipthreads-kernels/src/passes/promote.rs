//! Splits into variables each slot that is only accessed at known offsets.

use std::mem::take;

use super::shapes::{Piece, cover};
use crate::ir::flat::{
    Action, Address, Function, Instruction, Kind, Operation, Slot, Value, Variable,
};
use crate::ir::verify;
use crate::ir::{BinaryOp, LocationId};

#[derive(Clone)]
struct Usage {
    accesses: Vec<Piece>,
    /// Its address is needed.
    pinned: bool,
    /// The least alignment of a block that is copied into it.
    moved_alignment: usize,
}

/// Returns whether it split any.
pub fn promote(function: &mut Function) -> bool {
    if function.slots.is_empty() {
        return false;
    }
    let usages = usages(function);
    let mut split = |usage: Usage| {
        let pieces = cover(usage.accesses);
        let aligned = pieces.iter().all(|piece| piece.1.size() <= usage.moved_alignment);
        let variable = |(offset, kind)| (offset, function.variable(kind));
        (!usage.pinned && aligned).then(|| pieces.into_iter().map(variable).collect())
    };
    let parts: Vec<Option<Vec<(usize, Variable)>>> = usages.into_iter().map(&mut split).collect();
    if parts.iter().all(Option::is_none) {
        return false;
    }
    let mut promoter = Promoter { function, parts: &parts, output: Vec::new(), location: None };
    for label in 0..promoter.function.blocks.len() {
        for instruction in take(&mut promoter.function.blocks[label].instructions) {
            promoter.location = instruction.location;
            promoter.rewrite(instruction.action);
        }
        promoter.function.blocks[label].instructions = take(&mut promoter.output);
    }
    function.compact();
    verify!(after("promote", function, &[]));
    true
}

fn usages(function: &Function) -> Vec<Usage> {
    let unused = Usage { accesses: Vec::new(), pinned: false, moved_alignment: usize::MAX };
    let mut usages = vec![unused; function.slots.len()];
    let pin = |usages: &mut [Usage], value: &Value| {
        if let Value::Slot(slot, _) = *value {
            usages[slot].pinned = true;
        }
    };
    let access = |usages: &mut [Usage], address: Address, kind: Kind| {
        let Some((slot, offset)) = address.in_slot() else { return };
        // Code that never runs may reach outside the slot.
        let offset = offset as usize;
        if offset < function.slots[slot].size && offset.is_multiple_of(kind.size()) {
            usages[slot].accesses.push((offset, kind));
        } else {
            usages[slot].pinned = true;
        }
    };
    for block in &function.blocks {
        for instruction in &block.instructions {
            match instruction.action {
                Action::Assign(variable, Operation::Load(address)) => {
                    access(&mut usages, address, function.variables[variable]);
                }
                Action::Store(address, value) => {
                    access(&mut usages, address, function.kind_of(value));
                    pin(&mut usages, &value);
                }
                Action::Move(to, from, layout) => {
                    if let Some((slot, _)) = to.in_slot() {
                        let least = &mut usages[slot].moved_alignment;
                        *least = layout.align.min(*least);
                    }
                    pin(&mut usages, &from.base);
                }
                Action::Discard(..) | Action::End(_) => {}
                ref action => action.values(|value| pin(&mut usages, value)),
            }
        }
        block.exit.values(|value| pin(&mut usages, value));
    }
    usages
}

struct Promoter<'a> {
    function: &'a mut Function,
    /// For each slot that is split, its variables by ascending offset.
    parts: &'a [Option<Vec<(usize, Variable)>>],
    output: Vec<Instruction>,
    location: Option<LocationId>,
}

impl<'a> Promoter<'a> {
    fn push(&mut self, action: Action) {
        self.output.push(Instruction { action, location: self.location });
    }

    fn compute(&mut self, kind: Kind, operation: Operation) -> Value {
        let result = self.function.variable(kind);
        self.push(Action::Assign(result, operation));
        Value::Variable(result)
    }

    fn parts_of(&self, slot: Slot) -> Option<&'a [(usize, Variable)]> {
        self.parts[slot].as_deref()
    }

    /// The variable that holds an address, and how many bits into it that is.
    fn find(&self, address: Address) -> Option<(Variable, usize)> {
        let (slot, offset) = address.in_slot()?;
        let parts = self.parts_of(slot)?;
        let (start, variable) = parts[parts.partition_point(|part| part.0 as i64 <= offset) - 1];
        Some((variable, 8 * (offset as usize - start)))
    }

    /// The variables that lie wholly within some bytes, each with its offset from their start.
    fn within(&self, address: Address, size: usize) -> Option<Vec<(usize, Variable)>> {
        let (slot, start) = address.in_slot()?;
        let inside = |&(offset, variable): &(usize, Variable)| {
            let offset = offset.checked_sub(start as usize)?;
            (offset + self.function.variables[variable].size() <= size)
                .then_some((offset, variable))
        };
        Some(self.parts_of(slot)?.iter().filter_map(inside).collect())
    }

    fn rewrite(&mut self, action: Action) {
        match action {
            Action::Assign(result, Operation::Load(address)) => match self.find(address) {
                Some((whole, shift)) => self.extract(result, whole, shift),
                None => self.push(action),
            },
            Action::Store(address, value) => match self.find(address) {
                Some((whole, shift)) => self.insert(whole, shift, value),
                None => self.push(action),
            },
            Action::Move(to, from, layout) => {
                let Some(parts) = self.within(to, layout.size) else { return self.push(action) };
                for (offset, variable) in parts {
                    self.push(Action::Assign(variable, Operation::Load(from.plus(offset))));
                }
            }
            Action::Discard(address, size) => {
                let Some(parts) = self.within(address, size) else { return self.push(action) };
                for (_, variable) in parts {
                    let anything = Value::Undefined(self.function.variables[variable]);
                    self.push(Action::copy(variable, anything));
                }
            }
            Action::End(slot) if self.parts[slot].is_some() => {}
            _ => self.push(action),
        }
    }

    fn bits_of(&mut self, value: Value) -> Value {
        let bits = Kind::unsigned(self.function.kind_of(value).size());
        self.compute(bits, Operation::Reinterpret(value))
    }

    fn extract(&mut self, result: Variable, whole: Variable, shift: usize) {
        let [narrow, wide] =
            [result, whole].map(|each| Kind::unsigned(self.function.variables[each].size()));
        let mut value = Value::Variable(whole);
        if narrow != wide {
            value = self.bits_of(value);
            let shift = Value::u64(shift as u64);
            value = self.compute(wide, Operation::Binary(BinaryOp::Shr, value, shift));
            value = self.compute(narrow, Operation::Cast(value));
        }
        self.push(Action::Assign(result, Operation::Reinterpret(value)));
    }

    fn insert(&mut self, whole: Variable, shift: usize, mut value: Value) {
        let narrow = Kind::unsigned(self.function.kind_of(value).size());
        let wide = Kind::unsigned(self.function.variables[whole].size());
        if narrow != wide {
            let others = Value::Constant(wide, wide.mask() & !(narrow.mask() << shift));
            let old = self.bits_of(Value::Variable(whole));
            let kept = self.compute(wide, Operation::Binary(BinaryOp::BitAnd, old, others));
            value = self.bits_of(value);
            value = self.compute(wide, Operation::Cast(value));
            let shift = Value::u64(shift as u64);
            value = self.compute(wide, Operation::Binary(BinaryOp::Shl, value, shift));
            value = self.compute(wide, Operation::Binary(BinaryOp::BitOr, kept, value));
        }
        self.push(Action::Assign(whole, Operation::Reinterpret(value)));
    }
}
