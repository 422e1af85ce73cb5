//! Operators, comparisons and conversions, one leaf at a time.

use super::body::{Body, unknown_instruction};
use super::code::{Kind, Operand, mask};
use super::leaves::{Leaf, Lowered, unsigned, width};
use crate::llvm::{Value, opcode};

impl Body<'_> {
    pub fn compute(&mut self, instruction: Value) -> Lowered<Vec<Operand>> {
        let (opcode, to) = (instruction.opcode(), self.leaves(instruction.ty())?);
        let is_known = matches!(opcode, opcode::ADD..=opcode::XOR | opcode::TRUNCATE..=opcode::FLOAT_COMPARE | opcode::NEGATE | opcode::POINTER_TO_ADDRESS);
        if !is_known {
            return unknown_instruction(instruction);
        }
        let (from, left) =
            (self.leaves(instruction.operand(0).ty())?, self.value(instruction.operand(0))?);
        if opcode == opcode::BIT_CAST {
            return Ok(self.repack(&left, &from, &to));
        }
        let right = if instruction.operand_count() > 1 {
            self.value(instruction.operand(1))?
        } else {
            left.clone()
        };
        let (from, to) = (from[0], to[0]);
        let one = |(a, b): (Operand, Operand)| match opcode {
            opcode::COMPARE => self.compare(instruction.integer_test(), a, b, from.bits),
            opcode::FLOAT_COMPARE => self.compare_floats(instruction.float_test(), a, b),
            opcode::NEGATE => self.code.compute(to.kind, "Neg", &[a]),
            opcode::ADD..=opcode::XOR => self.operate(opcode, a, b, to.bits),
            _ => self.convert(opcode, a, from, to),
        };
        Ok(left.into_iter().zip(right).map(one).collect())
    }

    /// The low bits of an integer, as a leaf holds so many.
    pub fn narrow(&mut self, value: Operand, bits: u32) -> Operand {
        let value = self.code.cast(value, unsigned(bits));
        let value =
            if bits == width(bits) { value } else { self.code.with("BitAnd", value, mask(bits)) };
        if bits == 1 { self.code.with("Ne", value, 0) } else { value }
    }

    /// An integer of so many bits, in a signed kind.
    pub fn signed(&mut self, value: Operand, bits: u32) -> Operand {
        let (value, spare) =
            (self.code.cast(value, Kind::Signed(width(bits))), (width(bits) - bits).into());
        if spare == 0 {
            return value;
        }
        let top = self.code.with("Shl", value, spare);
        self.code.with("Shr", top, spare)
    }

    /// An integer in a kind that has operators.
    pub fn numeric(&mut self, value: Operand, bits: u32, is_signed: bool) -> Operand {
        if is_signed { self.signed(value, bits) } else { self.code.cast(value, unsigned(bits)) }
    }

    pub fn operate(&mut self, opcode: u32, a: Operand, b: Operand, bits: u32) -> Operand {
        let (operator, is_signed) = match opcode {
            opcode::ADD | opcode::FLOAT_ADD => ("Add", false),
            opcode::SUB | opcode::FLOAT_SUB => ("Sub", false),
            opcode::MUL | opcode::FLOAT_MUL => ("Mul", false),
            opcode::DIV | opcode::SIGNED_DIV | opcode::FLOAT_DIV => {
                ("Div", opcode == opcode::SIGNED_DIV)
            }
            opcode::REM | opcode::SIGNED_REM | opcode::FLOAT_REM => {
                ("Rem", opcode == opcode::SIGNED_REM)
            }
            opcode::SHL => ("Shl", false),
            opcode::SHR | opcode::SIGNED_SHR => ("Shr", opcode == opcode::SIGNED_SHR),
            opcode::AND => return self.code.binary("BitAnd", a, b),
            opcode::OR => return self.code.binary("BitOr", a, b),
            _ => return self.code.binary("BitXor", a, b),
        };
        if matches!(a.kind(), Kind::Float(_)) {
            return self.code.binary(operator, a, b);
        }
        let (a, b) = (
            self.numeric(a, bits, is_signed),
            self.numeric(b, bits, is_signed && operator != "Shr"),
        );
        let result = self.code.binary(operator, a, b);
        self.narrow(result, bits)
    }

    fn compare(&mut self, test: u32, a: Operand, b: Operand, bits: u32) -> Operand {
        const FIRST_TEST: u32 = 32;
        let position = (test - FIRST_TEST) as usize;
        let operator = ["Eq", "Ne", "Gt", "Ge", "Lt", "Le", "Gt", "Ge", "Lt", "Le"][position];
        if position < 2 {
            return self.code.binary(operator, a, b);
        }
        let (a, b) = (self.numeric(a, bits, position >= 6), self.numeric(b, bits, position >= 6));
        self.code.binary(operator, a, b)
    }

    /// The bits of a test say whether it holds for equal, greater, less and unordered operands.
    fn compare_floats(&mut self, test: u32, a: Operand, b: Operand) -> Operand {
        const UNORDERED: u32 = 8;
        if test & UNORDERED != 0 {
            let opposite = self.compare_floats(15 - test, a, b);
            return self.code.compute(Kind::Bool, "Not", &[opposite]);
        }
        let (first, second) = match test {
            0 => return Operand::Constant(0, Kind::Bool),
            6 => ("Lt", "Gt"),
            7 => ("Lt", "Ge"),
            _ => return self.code.binary(["Eq", "Gt", "Ge", "Lt", "Le"][test as usize - 1], a, b),
        };
        let (first, second) = (self.code.binary(first, a, b), self.code.binary(second, a, b));
        self.code.binary("BitOr", first, second)
    }

    fn convert(&mut self, opcode: u32, value: Operand, from: Leaf, to: Leaf) -> Operand {
        let value = match opcode {
            opcode::SIGN_EXTEND | opcode::SIGNED_TO_FLOAT => self.signed(value, from.bits),
            opcode::UNSIGNED_TO_FLOAT => self.numeric(value, from.bits, false),
            opcode::FLOAT_TO_SIGNED => self.code.cast(value, Kind::Signed(width(to.bits))),
            opcode::EXTEND => return self.code.cast(value, to.kind),
            _ => value,
        };
        if matches!(to.kind, Kind::Float(_) | Kind::Pointer(_)) {
            self.code.cast(value, to.kind)
        } else {
            self.narrow(value, to.bits)
        }
    }

    /// A leaf as an unsigned integer.
    pub fn bits_of(&mut self, value: Operand, leaf: Leaf) -> Operand {
        match (value, leaf.kind) {
            (Operand::Constant(bits, _), _) => Operand::Constant(bits, unsigned(leaf.bits)),
            (_, Kind::Float(_)) => self.code.compute(unsigned(leaf.bits), "bits", &[value]),
            _ => self.code.cast(value, unsigned(leaf.bits)),
        }
    }

    /// The same bits, cut into other leaves. The first is the lowest.
    pub fn repack(&mut self, values: &[Operand], from: &[Leaf], to: &[Leaf]) -> Vec<Operand> {
        let starts = |leaves: &[Leaf]| -> Vec<u32> {
            leaves.iter().scan(0, |end, it| Some(std::mem::replace(end, *end + it.bits))).collect()
        };
        let sources: Vec<(u32, Leaf, Operand)> = starts(from)
            .into_iter()
            .zip(from)
            .zip(values)
            .map(|((at, &leaf), &value)| (at, leaf, value))
            .collect();
        starts(to)
            .into_iter()
            .zip(to)
            .map(|(start, &leaf)| self.gather(&sources, start, leaf))
            .collect()
    }

    fn gather(&mut self, sources: &[(u32, Leaf, Operand)], start: u32, leaf: Leaf) -> Operand {
        let (kind, mut whole) = (unsigned(leaf.bits), None);
        for &(at, source, value) in
            sources.iter().filter(|(at, it, _)| *at < start + leaf.bits && start < at + it.bits)
        {
            if (at, source.kind, source.bits) == (start, leaf.kind, leaf.bits) {
                return value;
            }
            let value = self.bits_of(value, source);
            let value =
                if at < start { self.code.with("Shr", value, (start - at).into()) } else { value };
            let value = self.code.cast(value, kind);
            let value =
                if at > start { self.code.with("Shl", value, (at - start).into()) } else { value };
            whole = Some(whole.map_or(value, |lower| self.code.binary("BitOr", lower, value)));
        }
        let whole = whole.unwrap_or(Operand::Constant(0, kind));
        match leaf.kind {
            Kind::Float(_) => self.code.compute(leaf.kind, "bits", &[whole]),
            Kind::Pointer(_) => self.code.cast(whole, leaf.kind),
            _ => self.narrow(whole, leaf.bits),
        }
    }
}
