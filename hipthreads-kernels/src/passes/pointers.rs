//! Which slots each value may point to, whatever the order of the instructions.
//!
//! An address is followed through integers too. A slot *escapes* when its address goes where it
//! cannot be followed: into memory behind a pointer, or to a callee or an intrinsic that may keep
//! it. From then on anything may use that slot until its owner returns.

use std::mem::take;

use crate::collections::BitSet;
use crate::ir::BinaryOp;
use crate::ir::flat::{
    Action, Address, Call, Exit, Function, Intrinsic, Kind, Operation, Passing, Source, Value,
    Variable,
};

/// Objects are numbered: first the slots, then for each parameter what it points to and all that
/// can be reached from there.
pub struct Pointers<'a> {
    function: &'a Function,
    /// The objects that each variable may point to.
    targets: Vec<BitSet>,
    /// The objects that each object may point to.
    contents: Vec<BitSet>,
    pub escaped: BitSet,
    grew: bool,
    /// What an address is below its alignment does not count as part of it.
    ignores_low_bits: bool,
}

impl<'a> Pointers<'a> {
    /// Follows the addresses of slots.
    pub fn of_slots(function: &'a Function) -> Self {
        Self::solve(function, &[], false)
    }

    /// Follows what would change if a slot, or the target of one of these parameters, moved by a multiple of 16.
    pub fn of_moving(function: &'a Function, parameters: &[Variable]) -> Self {
        Self::solve(function, parameters, true)
    }

    pub fn target_of_parameter(&self, index: usize) -> usize {
        self.function.slots.len() + 2 * index
    }

    /// The objects whose address may be anywhere but in a variable.
    pub fn kept_in_memory(&self) -> BitSet {
        let mut objects = self.escaped.clone();
        self.contents.iter().for_each(|inner| _ = objects.union(inner));
        objects
    }

    /// The values of [`Effects::borrows`](crate::ir::flat::Effects) and `borrows_contents`.
    pub fn borrowed_parameters(function: &'a Function) -> (u64, u64) {
        let parameters = &function.parameters[..function.parameters.len().min(64)];
        let escaped = Self::solve(function, parameters, false).escaped;
        let mask = |level: usize| {
            let kept = |index| escaped.contains(function.slots.len() + 2 * index + level);
            (0..parameters.len()).map(|index| u64::from(!kept(index)) << index).sum()
        };
        (mask(0), mask(1))
    }

    fn solve(function: &'a Function, parameters: &[Variable], ignores_low_bits: bool) -> Self {
        let mut this = Self {
            function,
            targets: vec![BitSet::default(); function.variables.len()],
            contents: vec![BitSet::default(); function.slots.len() + 2 * parameters.len()],
            escaped: BitSet::default(),
            grew: true,
            ignores_low_bits,
        };
        for (index, &parameter) in parameters.iter().enumerate() {
            let near = this.target_of_parameter(index);
            this.targets[parameter].insert(near);
            this.contents[near].insert(near + 1);
            this.contents[near + 1].insert(near + 1);
        }
        while take(&mut this.grew) {
            for block in &function.blocks {
                block.instructions.iter().for_each(|each| this.action(&each.action));
                if let Exit::Call(call) = &block.exit {
                    this.call(call);
                }
            }
        }
        this.escaped = this.reach(this.escaped.clone());
        this
    }

    /// Adds what a value may point to.
    pub fn add_targets(&self, value: &Value, objects: &mut BitSet) {
        match *value {
            Value::Variable(variable) => _ = objects.union(&self.targets[variable]),
            Value::Slot(slot, _) => _ = objects.insert(slot),
            _ => {}
        }
    }

    pub fn targets(&self, value: &Value) -> BitSet {
        let mut objects = BitSet::default();
        self.add_targets(value, &mut objects);
        objects
    }

    /// What a pointer read from an address may point to.
    pub fn loaded(&self, address: &Value) -> BitSet {
        let mut objects = BitSet::default();
        for object in self.targets(address).iter() {
            objects.union(&self.contents[object]);
        }
        objects
    }

    /// Some objects and all that can be reached from them.
    pub fn reach(&self, mut objects: BitSet) -> BitSet {
        let mut pending: Vec<usize> = objects.iter().collect();
        while let Some(object) = pending.pop() {
            pending.extend(self.contents[object].iter().filter(|&inner| objects.insert(inner)));
        }
        objects
    }

    fn assign(&mut self, variable: Variable, objects: &BitSet) {
        let kind = self.function.variables[variable];
        if kind != Kind::BOOL
            && (self.function.source != Source::Described || !kind.scalar().is_float())
        {
            self.grew |= self.targets[variable].union(objects);
        }
    }

    fn store(&mut self, address: Address, objects: &BitSet) {
        match address.in_slot() {
            Some((slot, _)) => self.grew |= self.contents[slot].union(objects),
            None => _ = self.escaped.union(objects),
        }
    }

    fn action(&mut self, action: &Action) {
        match action {
            Action::Assign(variable, Operation::Load(address)) => {
                self.assign(*variable, &self.loaded(&address.base));
            }
            Action::Assign(variable, Operation::Unary(..) | Operation::Binary(..))
                if self.function.variables[*variable].scalar().is_float() => {}
            Action::Assign(_, Operation::Binary(BinaryOp::BitAnd, _, Value::Constant(_, ..16)))
                if self.ignores_low_bits => {}
            Action::Assign(variable, operation) => {
                let mut objects = BitSet::default();
                operation.values(|value| self.add_targets(value, &mut objects));
                self.assign(*variable, &objects);
            }
            Action::Store(address, value) => self.store(*address, &self.targets(value)),
            Action::Move(to, from, _) => self.store(*to, &self.loaded(&from.base)),
            Action::Intrinsic(call) => match (call.callee.name, &call.arguments[..], call.result) {
                ("load_unaligned", [(from, _), _], Some(result)) => {
                    self.assign(result, &self.loaded(from))
                }
                ("store_unaligned", &[(to, _), (value, _)], _) => {
                    self.store(to.into(), &self.targets(&value))
                }
                _ => self.intrinsic(call),
            },
            Action::Discard(..) | Action::End(_) => {}
        }
    }

    fn intrinsic(&mut self, intrinsic: &Intrinsic) {
        let mut given = BitSet::default();
        for (index, (value, passing)) in intrinsic.arguments.iter().enumerate() {
            let (targets, loaded) = (self.targets(value), self.loaded(value));
            // Any intrinsic may copy the memory that it is shown, and an atomic stores its operand.
            self.escaped.union(&loaded);
            if !matches!(passing, Passing::Memory(_)) {
                given.union(&targets);
                if intrinsic.takes_lane() || (intrinsic.is_atomic() && index > 0) {
                    self.escaped.union(&targets);
                }
            }
        }
        if let Some(result) = intrinsic.result {
            self.assign(result, &given);
        }
        if let Some((destination, _)) = intrinsic.destination {
            self.store(destination.into(), &given);
        }
    }

    fn call(&mut self, call: &Call) {
        let effects = call.effects.unwrap_or_default();
        let mut given = BitSet::default();
        for (index, argument) in call.arguments.iter().enumerate() {
            let has = |mask: u64| index < 64 && mask >> index & 1 == 1;
            self.add_targets(argument, &mut given);
            if !has(effects.borrows) {
                self.escaped.union(&self.targets(argument));
            } else if !has(effects.borrows_contents) {
                self.escaped.union(&self.loaded(argument));
            }
        }
        let given = self.reach(given);
        call.results.iter().for_each(|&result| self.assign(result, &given));
    }
}
