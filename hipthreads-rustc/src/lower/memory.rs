//! Addresses, loads, stores and atomics. A GPU faults at an access that is not aligned, so those go in parts.

use super::body::{Body, unknown_instruction};
use super::code::{Kind, Operand};
use super::leaves::{Leaf, Lowered, unsigned};
use crate::llvm::{Type, Value, opcode, type_kind, value_kind};

/// `hipthreads_describe::types::MOST_ALIGNED`.
pub const MOST_ALIGNED: u64 = 16;

/// The alignment of an address that is so far past one with `align`.
fn aligned(align: u64, offset: u64) -> u64 {
    1 << (align | offset).trailing_zeros()
}

/// Aligned integers that cover so many bytes.
pub fn units(bytes: u64, align: u64, start: u64) -> Vec<Leaf> {
    let (mut units, mut done) = (Vec::new(), 0);
    while done < bytes {
        let size = aligned(align, start + done).min(1 << (bytes - done).ilog2()).min(8);
        units.push(Leaf { offset: start + done, ..Leaf::integer(8 * size as u32) });
        done += size;
    }
    units
}

/// The same bytes as some accesses. If those must be narrow, it gives words that are not aligned and then what is left.
pub fn in_words(accesses: Vec<Leaf>, align: u64) -> Vec<Leaf> {
    let Some(start) = accesses.first().filter(|_| align < 4).map(|it| it.offset) else {
        return accesses;
    };
    let bytes: u64 = accesses.iter().map(|it| u64::from(it.bits / 8)).sum();
    let words = (0..bytes / 4).map(|index| Leaf { offset: start + 4 * index, ..Leaf::integer(32) });
    words.chain(units(bytes % 4, align, start + bytes / 4 * 4)).collect()
}

/// `hipthreads_abi::records::atomics::Order` for LLVM's.
fn order(ordering: u32) -> u128 {
    [0, 0, 0, 0, 1, 2, 3, 7][ordering as usize]
}

/// `hipthreads_abi::records::atomics::Operation` for LLVM's, but that a difference is a sum.
const UPDATES: [u32; 11] = [0, 1, 1, 2, 5, 3, 4, 8, 9, 6, 7];
const SUBTRACT: usize = 2;

impl Body<'_> {
    pub fn access(&mut self, instruction: Value) -> Lowered<Vec<Operand>> {
        match instruction.opcode() {
            opcode::ALLOCATE => self.allocate(instruction),
            opcode::ELEMENT_ADDRESS => self.element_address(instruction),
            opcode::LOAD if instruction.ordering() == 0 => {
                self.load(instruction.operand(0), instruction.ty(), instruction.alignment().into())
            }
            opcode::STORE if instruction.ordering() == 0 => {
                let (value, pointer) = (instruction.operand(0), self.scalar(instruction, 1)?);
                self.store(pointer, value, instruction.alignment().into()).map(|()| Vec::new())
            }
            opcode::FENCE if instruction.single_thread_flag() != 0 => {
                Ok(vec![self.code.intrinsic(None, "atomic_compiler_fence", &[], &[])])
            }
            opcode::FENCE => {
                let order = Operand::Constant(order(instruction.ordering()), Kind::Unsigned(32));
                Ok(vec![self.code.intrinsic(None, "atomic_fence", &[], &[order])])
            }
            _ => self.atomic(instruction),
        }
    }

    fn allocate(&mut self, instruction: Value) -> Lowered<Vec<Operand>> {
        let (count, align) = (instruction.operand(0), u64::from(instruction.alignment()));
        if count.kind() != value_kind::INTEGER {
            return unknown_instruction(instruction);
        }
        let size = self.program.layout.size(instruction.allocated_type()) * count.word();
        if align <= MOST_ALIGNED {
            return Ok(vec![self.code.memory(align, size)]);
        }
        let start = self.code.memory(MOST_ALIGNED, size + align - MOST_ALIGNED);
        let address = self.code.cast(start, Kind::WORD);
        let negated = self.code.compute(Kind::WORD, "Neg", &[address]);
        let gap = self.code.with("BitAnd", negated, (align - 1).into());
        Ok(vec![self.code.compute(Kind::POINTER, "offset", &[start, gap])])
    }

    fn element_address(&mut self, instruction: Value) -> Lowered<Vec<Operand>> {
        let count = self.leaves(instruction.ty())?.len();
        let mut pointers: Vec<Operand> =
            self.value(instruction.operand(0))?.into_iter().cycle().take(count).collect();
        for (index, scale) in self.program.steps(instruction) {
            let (indices, bits) = match index {
                Some(index) => (self.value(index)?, self.leaves(index.ty())?[0].bits),
                None => (vec![Operand::word(1)], 64),
            };
            for (pointer, &index) in pointers.iter_mut().zip(indices.iter().cycle()) {
                let index = if bits == 64 { index } else { self.signed(index, bits) };
                *pointer = match self.code.cast(index, Kind::WORD) {
                    Operand::Constant(index, _) => {
                        self.code.offset(*pointer, scale.wrapping_mul(index as u64))
                    }
                    index => {
                        let bytes = if scale == 1 {
                            index
                        } else {
                            self.code.with("Mul", index, scale.into())
                        };
                        self.code.compute(Kind::POINTER, "offset", &[*pointer, bytes])
                    }
                };
            }
        }
        Ok(pointers)
    }

    /// A value's leaves in groups, each with the accesses that it takes.
    fn accesses(&self, ty: Type, align: u64) -> Lowered<Vec<(Vec<Leaf>, Vec<Leaf>)>> {
        let leaves = self.leaves(ty)?;
        // A vector's narrow elements share words, and those of one bit share bytes.
        if ty.kind() == type_kind::VECTOR
            && (leaves[0].bits < 32 || !leaves[0].bits.is_power_of_two())
        {
            return Ok(vec![(leaves, units(self.program.layout.stored_size(ty), align, 0))]);
        }
        let group = |leaf: Leaf| {
            let bytes = u64::from(leaf.bits.div_ceil(8));
            let is_whole = leaf.bits >= 8
                && leaf.bits.is_power_of_two()
                && aligned(align, leaf.offset) >= bytes;
            (vec![leaf], if is_whole { vec![leaf] } else { units(bytes, align, leaf.offset) })
        };
        Ok(leaves.into_iter().map(group).collect())
    }

    /// Lets the device's compiler merge accesses into ones of 16 bytes.
    fn widest(&mut self, pointer: Operand, ty: Type, align: u64) -> Operand {
        let is_wide = align >= MOST_ALIGNED && ty.kind() == type_kind::VECTOR;
        if is_wide { self.code.compute(Kind::POINTER, "aligned", &[pointer]) } else { pointer }
    }

    /// An address as another and a whole number of words. Loads that are not aligned can share what they work out from that.
    fn split(&self, address: Value) -> Option<(Value, u64)> {
        let steps = address.is(opcode::ELEMENT_ADDRESS).then(|| self.program.steps(address))?;
        let [(Some(index), scale)] = steps[..] else { return None };
        let is_word = index.kind() == value_kind::INTEGER && index.ty().bits() == 64;
        let bytes = is_word.then(|| index.word().wrapping_mul(scale)).filter(|it| it % 4 == 0)?;
        Some((address.operand(0), bytes))
    }

    fn load(&mut self, address: Value, ty: Type, align: u64) -> Lowered<Vec<Operand>> {
        let (base, start) = self.split(address).filter(|_| align < 4).unwrap_or((address, 0));
        let pointer = self.value(base)?[0];
        let (pointer, mut all) = (self.widest(pointer, ty, align), Vec::new());
        for (leaves, accesses) in self.accesses(ty, align)? {
            let accesses = in_words(accesses, align);
            let read = |it: &Leaf| {
                self.read(pointer, Leaf { offset: start.wrapping_add(it.offset), ..*it }, align)
            };
            let parts: Vec<Operand> = accesses.iter().map(read).collect();
            all.extend(self.repack(&parts, &accesses, &leaves));
        }
        Ok(all)
    }

    fn store(&mut self, pointer: Operand, value: Value, align: u64) -> Lowered<()> {
        let (pointer, mut values) = (self.widest(pointer, value.ty(), align), self.value(value)?);
        for (leaves, accesses) in self.accesses(value.ty(), align)? {
            let own: Vec<Operand> = values.drain(..leaves.len()).collect();
            let accesses = in_words(accesses, align);
            for (part, access) in self.repack(&own, &leaves, &accesses).into_iter().zip(accesses) {
                self.write(pointer, access, align, part);
            }
        }
        Ok(())
    }

    /// `align` is that of the pointer.
    pub fn read(&mut self, pointer: Operand, access: Leaf, align: u64) -> Operand {
        if align < 4 && access.bits == 32 {
            let near = self.code.offset(pointer, access.offset % 4);
            let arguments = [near, Operand::word(access.offset & !3)];
            return self.code.intrinsic(Some(access.kind), "load_unaligned", &[], &arguments);
        }
        let at = self.code.offset(pointer, access.offset);
        self.code.compute(access.kind, "load", &[at])
    }

    pub fn write(&mut self, pointer: Operand, access: Leaf, align: u64, value: Operand) {
        let at = self.code.offset(pointer, access.offset);
        if align < 4 && access.bits == 32 {
            self.code.intrinsic(None, "store_unaligned", &[], &[at, value]);
        } else {
            self.code.say(format_args!("store {at} {value}"));
        }
    }

    fn atomic(&mut self, instruction: Value) -> Lowered<Vec<Operand>> {
        let (opcode, mut operands) = (instruction.opcode(), instruction.operands());
        let pointer = operands.remove(usize::from(opcode == opcode::STORE));
        let leaf = self.leaves(operands.first().unwrap_or(&instruction).ty())?[0];
        let update = (opcode == opcode::UPDATE).then(|| instruction.update_operation() as usize);
        if leaf.bits > 64 || update.is_some_and(|it| it >= UPDATES.len()) {
            return unknown_instruction(instruction);
        }
        let (pointer, kind) = (self.value(pointer)?[0], unsigned(leaf.bits));
        let mut arguments = vec![self.code.cast(pointer, Kind::Pointer(leaf.bits))];
        for operand in operands {
            let value = self.value(operand)?[0];
            let value = self.bits_of(value, leaf);
            arguments.push(if update == Some(SUBTRACT) {
                self.code.compute(kind, "Neg", &[value])
            } else {
                value
            });
        }
        let order = match opcode {
            opcode::COMPARE_SWAP => {
                order(instruction.success_ordering()) | order(instruction.failure_ordering())
            }
            _ => order(instruction.ordering()),
        };
        arguments.push(Operand::Constant(order, Kind::Unsigned(32)));
        let name = match opcode {
            opcode::STORE => {
                return Ok(vec![self.code.intrinsic(
                    None,
                    "atomic_store",
                    &[kind.to_string()],
                    &arguments,
                )]);
            }
            opcode::LOAD => "atomic_load",
            opcode::UPDATE => "atomic_update",
            _ => "atomic_compare_swap",
        };
        let generics: Vec<String> = [kind.to_string()]
            .into_iter()
            .chain(update.map(|it| UPDATES[it].to_string()))
            .collect();
        self.code.polls = true;
        let old = self.code.intrinsic(Some(kind), name, &generics, &arguments);
        let mut results = self.repack(&[old], &[Leaf::integer(leaf.bits)], &[leaf]);
        if opcode == opcode::COMPARE_SWAP {
            results.push(self.code.binary("Eq", old, arguments[1]));
        }
        Ok(results)
    }
}
