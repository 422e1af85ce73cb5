//! A module's constants and statics, as one image that the host loads once. So an address outlives any kernel.
//!
//! It starts with room for random bytes, and then the values that each thread's locals start with.

use std::collections::HashMap;

use super::leaves::{Lowered, Refusal, offset_of};
use super::program::Program;
use crate::llvm::{Module, Type, Value, opcode, type_kind, value_kind};

/// `hipthreads_abi::records::root::MODULE_ENTROPY_BYTES`.
const ENTROPY_BYTES: u64 = 48;

/// A constant of one scalar.
#[derive(Clone, Copy)]
pub struct Number {
    pub bits: u128,
    /// How many times the image's address is added to it, and in units of [`IN_LOCALS`] that of the thread's block.
    pub bases: i64,
}

pub const IN_LOCALS: i64 = 1 << 32;

#[derive(Default)]
pub struct Image {
    pub bytes: Vec<u8>,
    pub align: u64,
    /// The words to which the image's address is added.
    pub relocations: Vec<u64>,
    places: HashMap<Value, u64>,
    texts: HashMap<String, u64>,
    /// Each thread-local value's offset in a thread's block.
    locals: HashMap<Value, u64>,
    pub locals_start: u64,
    pub locals_size: u64,
    pub locals_align: u64,
    /// The globals that have a place and no bytes yet.
    unwritten: Vec<(Value, u64)>,
}

impl Image {
    pub fn new(module: Module) -> Self {
        let mut this = Self { locals_align: 16, ..Self::default() };
        this.reserve(ENTROPY_BYTES, 16);
        for global in module
            .globals()
            .into_iter()
            .filter(|it| it.thread_local_flag() != 0 && !it.is_declaration())
        {
            let (size, align) = measure(module, global);
            let offset = this.locals_size.next_multiple_of(align);
            this.locals.insert(global, offset);
            (this.locals_size, this.locals_align) = (offset + size, this.locals_align.max(align));
        }
        this.locals_size = this.locals_size.max(1).next_multiple_of(16);
        this.locals_start = this.reserve(this.locals_size, 16);
        this
    }

    fn reserve(&mut self, size: u64, align: u64) -> u64 {
        let start = (self.bytes.len() as u64).next_multiple_of(align);
        self.bytes.resize((start + size) as usize, 0);
        self.align = self.align.max(align);
        start
    }

    fn put(&mut self, at: u64, bytes: &[u8]) {
        self.bytes[at as usize..][..bytes.len()].copy_from_slice(bytes);
    }

    /// Where a string is. A zero follows it.
    pub fn text(&mut self, text: &str) -> u64 {
        if let Some(&known) = self.texts.get(text) {
            return known;
        }
        let start = self.reserve(text.len() as u64 + 1, 1);
        self.put(start, text.as_bytes());
        self.texts.insert(text.into(), start);
        start
    }

    /// Where a `core::panic::Location` is.
    pub fn location(&mut self, file: &str, line: u32, column: u32) -> u64 {
        let (name, start) = (self.text(file), self.reserve(24, 8));
        self.put(
            start,
            &[name, file.len() as u64, u64::from(column) << 32 | u64::from(line)]
                .map(u64::to_le_bytes)
                .concat(),
        );
        self.relocations.push(start);
        start
    }

    pub fn local(&mut self, global: Value) -> Lowered<u64> {
        let offset =
            *self.locals.get(&global).ok_or_else(|| Refusal(format!("`{}`", global.name())))?;
        if self.places.insert(global, offset).is_none() {
            self.unwritten.push((global, self.locals_start + offset));
        }
        Ok(offset)
    }
}

fn measure(module: Module, global: Value) -> (u64, u64) {
    let (layout, ty) = (module.data_layout(), global.value_type());
    (layout.size(ty), global.alignment().max(layout.align(ty)).into())
}

impl Program {
    /// Works out a constant of one scalar.
    pub fn number(&mut self, constant: Value) -> Lowered<Number> {
        let plain = |bits| Ok(Number { bits, bases: 0 });
        match constant.kind() {
            value_kind::INTEGER => plain(constant.integer()),
            value_kind::FLOAT => {
                let bits = 8 * self.layout.size(constant.ty()) as u32;
                plain(constant.with_type(self.module.context().integer(bits)).integer())
            }
            value_kind::NULL | value_kind::UNDEFINED | value_kind::POISON => plain(0),
            value_kind::ALIAS => self.number(constant.aliased()),
            value_kind::FUNCTION => plain(self.address_of(constant, None).into()),
            // Only its address is used, to say which library a destructor is from.
            value_kind::GLOBAL if constant.name() == "__dso_handle" => plain(0),
            value_kind::GLOBAL if constant.thread_local_flag() != 0 => {
                Ok(Number { bits: self.image.local(constant)?.into(), bases: IN_LOCALS })
            }
            value_kind::GLOBAL if constant.is_declaration() => {
                Err(Refusal(format!("`{}`", constant.name())))
            }
            value_kind::GLOBAL => {
                let start = self.image.places.get(&constant).copied().unwrap_or_else(|| {
                    let (size, align) = measure(self.module, constant);
                    let start = self.image.reserve(size, align.max(8));
                    self.image.places.insert(constant, start);
                    self.image.unwritten.push((constant, start));
                    start
                });
                Ok(Number { bits: start.into(), bases: 1 })
            }
            value_kind::EXPRESSION => self.expression(constant),
            _ => Err(Refusal(format!("the constant `{}`", constant.text()))),
        }
    }

    fn expression(&mut self, constant: Value) -> Lowered<Number> {
        let operands: Vec<Number> =
            constant.operands().into_iter().map(|it| self.number(it)).collect::<Lowered<_>>()?;
        let Number { bits, bases } = operands[0];
        let (bits, bases) = match (constant.constant_opcode(), &operands[1..]) {
            (
                opcode::POINTER_TO_INTEGER
                | opcode::POINTER_TO_ADDRESS
                | opcode::INTEGER_TO_POINTER
                | opcode::TRUNCATE,
                [],
            ) => (bits, bases),
            (opcode::ADD, [other]) => (bits.wrapping_add(other.bits), bases + other.bases),
            (opcode::SUB, [other]) => (bits.wrapping_sub(other.bits), bases - other.bases),
            (opcode::XOR, [other]) if bases == 0 && other.bases == 0 => (bits ^ other.bits, 0),
            // `!x` is `-1 - x`.
            (opcode::XOR, [Number { bits: 0xffff_ffff_ffff_ffff, bases: 0 }]) => (!bits, -bases),
            (opcode::ELEMENT_ADDRESS, indices) => {
                let step =
                    |(sum, bases): (u128, i64),
                     ((value, scale), index): ((Option<Value>, u64), &Number)| {
                        match value {
                            Some(value) => {
                                let spare = 128 - value.ty().bits();
                                let index_bits = ((index.bits << spare) as i128 >> spare) as u128;
                                (
                                    sum.wrapping_add(index_bits.wrapping_mul(scale.into())),
                                    bases + index.bases * scale as i64,
                                )
                            }
                            None => (sum.wrapping_add(scale.into()), bases),
                        }
                    };
                self.steps(constant).into_iter().zip(indices).fold((bits, bases), step)
            }
            _ => return Err(Refusal(format!("the constant `{}`", constant.text()))),
        };
        let size = self.layout.stored_size(constant.ty()) as u32;
        Ok(Number { bits: bits & super::code::mask(8 * size), bases })
    }

    /// For each index of a `getelementptr`: itself and the size that it counts, or else a field's offset.
    pub fn steps(&self, address: Value) -> Vec<(Option<Value>, u64)> {
        let (mut ty, operands) = (address.indexed_type(), address.operands());
        let mut steps =
            Vec::from_iter(operands.get(1).map(|&first| (Some(first), self.layout.size(ty))));
        for &index in operands.iter().skip(2) {
            if ty.kind() == type_kind::STRUCT {
                let field = index.element(0).unwrap_or(index).word();
                steps.push((None, offset_of(self.layout, ty, field)));
                ty = ty.field(field as u32);
            } else {
                ty = ty.element();
                steps.push((Some(index), self.layout.size(ty)));
            }
        }
        steps
    }

    /// Writes one global that code has named. False if there is none.
    pub fn write_global(&mut self) -> Lowered<bool> {
        let Some((global, start)) = self.image.unwritten.pop() else { return Ok(false) };
        if let Some(value) = global.initialiser() {
            self.write(value, start, 0)?;
        }
        Ok(true)
    }

    fn write(&mut self, value: Value, start: u64, offset: u64) -> Lowered<()> {
        let (ty, at): (Type, u64) = (value.ty(), start + offset);
        if matches!(value.kind(), value_kind::UNDEFINED | value_kind::POISON)
            || value.is_zero() != 0
        {
            return Ok(());
        }
        if value.kind() == value_kind::DATA_ARRAY && self.layout.size(ty.element()) == 1 {
            self.image.put(at, &value.bytes());
        } else if let Some(parts) = ty.parts() {
            for index in 0..parts.len() as u32 {
                let part = value
                    .element(index)
                    .ok_or_else(|| Refusal(format!("the constant `{}`", value.text())))?;
                self.write(part, start, offset + offset_of(self.layout, ty, index.into()))?;
            }
        } else if value.kind() == value_kind::FUNCTION {
            let address = self.address_of(value, Some(offset));
            self.image.put(at, &address.to_le_bytes());
        } else {
            let (number, size) = (self.number(value)?, self.layout.stored_size(ty) as usize);
            match (number.bases, size) {
                (0, ..=16) => {}
                (1, 8) => self.image.relocations.push(at),
                _ => return Err(Refusal(format!("the constant `{}`", value.text()))),
            }
            self.image.put(at, &number.bits.to_le_bytes()[..size]);
        }
        Ok(())
    }
}
