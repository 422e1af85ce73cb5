//! Joins neighbouring stores to a frame. The number of scattered stores bounds how fast a GPU
//! forks and joins, not their width.

use std::ops::Range;

use crate::collections::sort;
use crate::ir::BinaryOp;
use crate::ir::flat::{Action, Address, Function, Kind, Label, Operation, Value};

pub struct Saves<'a> {
    pub function: &'a mut Function,
    /// The block that they are appended to.
    pub label: Label,
    pub frame: Address,
    /// The frame's alignment, which no store may be wider than.
    pub align: usize,
    /// The bytes that must be left as they are.
    pub occupied: Vec<Range<usize>>,
}

impl Saves<'_> {
    /// Stores values at aligned offsets.
    pub fn store(&mut self, mut values: Vec<(usize, Value)>) {
        sort(&mut values, |&(offset, _)| offset);
        self.store_within(&values, self.align);
    }

    fn store_within(&mut self, values: &[(usize, Value)], width: usize) {
        for group in values.chunk_by(|a, b| a.0 / width == b.0 / width) {
            let (first, last) = (group[0], group[group.len() - 1]);
            let start = first.0 / width * width;
            if group.len() == 1 {
                self.function.push(self.label, Action::Store(self.frame.plus(first.0), first.1));
            } else if first.0 / (width / 2) == last.0 / (width / 2)
                || self
                    .occupied
                    .iter()
                    .any(|bytes| bytes.start < start + width && start < bytes.end)
            {
                self.store_within(group, width / 2);
            } else {
                let joined = self.join(group, start, Kind::unsigned(width));
                self.function.push(self.label, Action::Store(self.frame.plus(start), joined));
            }
        }
    }

    fn join(&mut self, values: &[(usize, Value)], start: usize, wide: Kind) -> Value {
        let mut joined = Value::Constant(wide, 0);
        for &(offset, value) in values {
            let narrow = Kind::unsigned(self.function.kind_of(value).size());
            let mut compute = |kind, operation| self.function.compute(self.label, kind, operation);
            let bits = compute(narrow, Operation::Reinterpret(value));
            let bits = compute(wide, Operation::Cast(bits));
            let shift = Value::u64(8 * (offset - start) as u64);
            let bits = compute(wide, Operation::Binary(BinaryOp::Shl, bits, shift));
            joined = compute(wide, Operation::Binary(BinaryOp::BitOr, joined, bits));
        }
        joined
    }
}
