//! Walks over the values, labels and variables in flat code.

use super::{
    Action, Address, Block, Call, Exit, Function, Label, Operation, Slot, Value, Variable,
};

/// Defines the walks once for shared references and once for mutable ones.
macro_rules! walks {
    ($values:ident, $labels:ident, $targets:ident $(, $mutable:tt)?) => {
        impl Operation {
            pub fn $values(&$($mutable)? self, mut visit: impl FnMut(&$($mutable)? Value)) {
                match self {
                    Self::Copy(value)
                    | Self::Unary(_, value)
                    | Self::Cast(value)
                    | Self::Reinterpret(value)
                    | Self::Aligned(value)
                    | Self::Load(Address { base: value, .. }) => visit(value),
                    Self::Binary(_, left, right)
                    | Self::Overflows(_, left, right)
                    | Self::Offset(left, right) => {
                        visit(left);
                        visit(right);
                    }
                }
            }
        }

        impl Action {
            pub fn $values(&$($mutable)? self, mut visit: impl FnMut(&$($mutable)? Value)) {
                match self {
                    Self::Assign(_, operation) => operation.$values(visit),
                    Self::Store(Address { base: to, .. }, from)
                    | Self::Move(Address { base: to, .. }, Address { base: from, .. }, _) => {
                        visit(to);
                        visit(from);
                    }
                    Self::Discard(Address { base, .. }, _) => visit(base),
                    Self::End(_) => {}
                    Self::Intrinsic(intrinsic) => {
                        for (value, _) in &$($mutable)? intrinsic.arguments {
                            visit(value);
                        }
                        if let Some((value, _)) = &$($mutable)? intrinsic.destination {
                            visit(value);
                        }
                    }
                }
            }
        }

        impl Exit {
            pub fn $values(&$($mutable)? self, mut visit: impl FnMut(&$($mutable)? Value)) {
                let values = match self {
                    Self::Branch(value, ..) | Self::Switch(value, _) | Self::Unwind(value) => {
                        return visit(value);
                    }
                    Self::Call(call) => &$($mutable)? call.arguments,
                    Self::Return(values) => values,
                    Self::Goto(_) | Self::Suspend(_) | Self::Unreachable => return,
                };
                for value in values {
                    visit(value);
                }
            }

            /// Visits where it may go.
            pub fn $labels(&$($mutable)? self, mut visit: impl FnMut(&$($mutable)? Label)) {
                match self {
                    Self::Goto(next) | Self::Suspend(next) => visit(next),
                    Self::Branch(_, yes, no) => {
                        visit(yes);
                        visit(no);
                    }
                    Self::Switch(_, labels) => {
                        for label in labels {
                            visit(label);
                        }
                    }
                    Self::Call(call) => {
                        visit(&$($mutable)? call.next);
                        if let Some((_, label)) = &$($mutable)? call.unwind {
                            visit(label);
                        }
                    }
                    Self::Return(_) | Self::Unwind(_) | Self::Unreachable => {}
                }
            }

            /// Visits the variables that it assigns.
            pub fn $targets(&$($mutable)? self, mut visit: impl FnMut(&$($mutable)? Variable)) {
                let Self::Call(call) = self else { return };
                let Call { results, unwind, .. } = &$($mutable)? **call;
                for result in results {
                    visit(result);
                }
                if let Some((code, _)) = unwind {
                    visit(code);
                }
            }
        }
    };
}

walks!(values, labels, targets);
walks!(values_mut, labels_mut, targets_mut, mut);

impl Exit {
    pub fn successors(&self) -> Vec<Label> {
        let mut successors = Vec::new();
        self.labels(|&label| successors.push(label));
        successors
    }
}

/// Maps the names in flat code to new ones.
pub trait Renaming {
    fn variable(&mut self, old: Variable) -> Variable;
    fn slot(&mut self, old: Slot) -> Slot;

    fn value(&mut self, value: &mut Value) {
        match value {
            Value::Variable(variable) => *variable = self.variable(*variable),
            Value::Slot(slot, _) => *slot = self.slot(*slot),
            _ => {}
        }
    }
}

/// Renames by two functions, one for variables and one for slots.
pub struct Rename<V, S>(pub V, pub S);

impl<V: FnMut(Variable) -> Variable, S: FnMut(Slot) -> Slot> Renaming for Rename<V, S> {
    fn variable(&mut self, old: Variable) -> Variable {
        self.0(old)
    }

    fn slot(&mut self, old: Slot) -> Slot {
        self.1(old)
    }
}

impl Block {
    pub fn rename(&mut self, names: &mut impl Renaming) {
        for instruction in &mut self.instructions {
            instruction.action.values_mut(|value| names.value(value));
            match &mut instruction.action {
                Action::Assign(variable, _) => *variable = names.variable(*variable),
                Action::Intrinsic(call) => call.result = call.result.map(|old| names.variable(old)),
                Action::End(slot) => *slot = names.slot(*slot),
                _ => {}
            }
        }
        self.exit.values_mut(|value| names.value(value));
        self.exit.targets_mut(|variable| *variable = names.variable(*variable));
    }
}

impl Function {
    pub fn rename(&mut self, names: &mut impl Renaming) {
        for parameter in &mut self.parameters {
            *parameter = names.variable(*parameter);
        }
        for block in &mut self.blocks {
            block.rename(names);
        }
    }

    /// Drops the variables and slots that nothing mentions.
    pub fn compact(&mut self) {
        fn renumber<'a, T: Copy>(old: &'a [T], new: &'a mut Vec<T>) -> impl FnMut(usize) -> usize {
            let mut numbers = vec![usize::MAX; old.len()];
            move |index| {
                if numbers[index] == usize::MAX {
                    numbers[index] = new.len();
                    new.push(old[index]);
                }
                numbers[index]
            }
        }
        let old = (std::mem::take(&mut self.variables), std::mem::take(&mut self.slots));
        let (mut variables, mut slots) = (Vec::new(), Vec::new());
        self.rename(&mut Rename(renumber(&old.0, &mut variables), renumber(&old.1, &mut slots)));
        (self.variables, self.slots) = (variables, slots);
    }
}
