//! Turns ownership instructions into calls to destructors, with a flag for each part that is
//! dropped where it may or may not hold a value.

use super::Flow;
use super::builder::{Builder, DropSite, Instruction, OnPanic, TypedPlace, number, read};
use super::ownership::{Parts, State};
use crate::ir::types::{Scalar, Type};
use crate::ir::{BinaryOp, Block, BlockId, Local, Operand, Place, Rvalue, Step, Terminator};

struct Flags {
    parts: Parts,
    /// For each part, whether it holds a value now.
    locals: Vec<Option<Local>>,
}

impl Builder<'_> {
    pub fn elaborate_drops(&mut self) -> Flow<Vec<Block>> {
        let parts = Parts::of(&self.blocks, |place| self.is_owned(place));
        let states = parts.analyse(&self.blocks);
        let flags = self.allocate_flags(parts, &states);
        for (index, mut state) in states.into_iter().enumerate() {
            let draft = &mut self.blocks[index];
            let instructions = std::mem::take(&mut draft.instructions);
            let terminator = std::mem::replace(&mut draft.terminator, Terminator::Unreachable);
            self.current = BlockId(index as u32);
            if index == 0 {
                flags.locals.iter().flatten().for_each(|flag| self.set_flag(*flag, false));
            }
            for instruction in instructions {
                match &instruction {
                    Instruction::Assign(_) => self.emit(instruction.clone()),
                    Instruction::Taken(..) | Instruction::Matching | Instruction::Tested(..) => {}
                    Instruction::Filled(place) => self.set_flags(place, &flags, true),
                    Instruction::Moved(place) => self.set_flags(place, &flags, false),
                    Instruction::Drop(place, site) => {
                        let typed = TypedPlace { ty: self.type_of(place), place: place.clone() };
                        self.drop_what_is_left(&typed, (&flags, &state), site)?;
                    }
                }
                flags.parts.apply(&instruction, &mut state);
            }
            self.continue_in(terminator, self.current);
        }
        let statement = |instruction| match instruction {
            Instruction::Assign(statement) => Some(statement),
            _ => None,
        };
        let blocks = std::mem::take(&mut self.blocks).into_iter().map(|draft| Block {
            statements: draft.instructions.into_iter().filter_map(statement).collect(),
            terminator: draft.terminator,
        });
        Ok(blocks.collect())
    }

    /// Whether a place is part of its local or of a box there, and not at a computed index.
    fn is_owned(&self, place: &Place) -> bool {
        (0..place.path.len()).all(|end| match place.path[end] {
            Step::Field { .. } | Step::Element(_) => true,
            Step::Deref => self.is_box_at(place, end),
            Step::Index(_) => false,
        })
    }

    fn allocate_flags(&mut self, parts: Parts, states: &[State]) -> Flags {
        let mut needed = vec![false; parts.count()];
        for (block, state) in self.blocks.iter().zip(states) {
            let mut state = state.clone();
            for instruction in &block.instructions {
                if let Instruction::Drop(place, _) = instruction {
                    for part in parts.within(place) {
                        needed[part] |= state.may_be_full(part) && state.may_be_empty(part);
                    }
                }
                parts.apply(instruction, &mut state);
            }
        }
        let ty = self.types().scalar(Scalar::Bool);
        let locals = needed.into_iter().map(|it| it.then(|| self.new_local(ty))).collect();
        Flags { parts, locals }
    }

    fn set_flags(&mut self, place: &Place, flags: &Flags, value: bool) {
        for flag in flags.parts.within(place).into_iter().filter_map(|part| flags.locals[part]) {
            self.set_flag(flag, value);
        }
    }

    fn set_flag(&mut self, flag: Local, value: bool) {
        self.assign(flag.into(), Rvalue::Use(Operand::Scalar(Scalar::Bool, value.into())));
    }

    fn drop_what_is_left(
        &mut self,
        typed: &TypedPlace,
        known @ (flags, state): (&Flags, &State),
        site: &DropSite,
    ) -> Flow<()> {
        if !self.is_owned(&typed.place) {
            return self.call_destructor(typed, site);
        }
        if flags.parts.is_empty(&typed.place, state) {
            return Ok(());
        }
        // The parts that follow one whose destructor panics must still be dropped.
        let error = self.scalar_local(Scalar::U64, Rvalue::Use(number(0)));
        self.drop_part(typed, known, &site.caller, error)?;
        self.set_flags(&typed.place, flags, false);
        let OnPanic::Unwind(edge) = site.on_panic else { return Ok(()) };
        let failed = self.compare(BinaryOp::Ne, read(error), number(0));
        self.when(failed, |this| this.unwind_along(edge, read(error)))
    }

    fn drop_part(
        &mut self,
        typed: &TypedPlace,
        known @ (flags, state): (&Flags, &State),
        caller: &Operand,
        error: Local,
    ) -> Flow<()> {
        let within = flags.parts.within(&typed.place);
        if !within.iter().any(|part| state.may_be_empty(*part)) {
            return self.drop_despite_panic(typed, caller, error);
        }
        if flags.parts.is_empty(&typed.place, state) {
            return Ok(());
        }
        let drop_all = |this: &mut Self| match *this.shape(typed.ty) {
            _ if within.len() == 1 => this.drop_despite_panic(typed, caller, error),
            Type::Pointer { to, .. } => {
                this.drop_part(&typed.then(Step::Deref, to), known, caller, error)?;
                this.free_owner(typed, caller)
            }
            Type::Array(element, length) => {
                let elements: Vec<_> =
                    (0..length).map(|it| typed.then(Step::Element(it), element)).collect();
                // rustc drops the runs between moved elements last first.
                let is_whole = |it: &TypedPlace| flags.parts.within(&it.place).is_empty();
                let runs = elements.chunk_by(|a, b| is_whole(a) && is_whole(b));
                runs.rev().flatten().try_for_each(|it| this.drop_part(it, known, caller, error))
            }
            _ => this.for_each_field(typed, Self::needs_drop, |this, it| {
                this.drop_part(&it, known, caller, error)
            }),
        };
        match flags.locals[within[0]].filter(|_| state.may_be_empty(within[0])) {
            Some(flag) => self.when(read(flag), drop_all),
            None => drop_all(self),
        }
    }

    fn call_destructor(&mut self, typed: &TypedPlace, site: &DropSite) -> Flow<()> {
        match site.on_panic {
            OnPanic::Unwind(edge) => self.call_drop_glue(typed, &site.caller, edge),
            OnPanic::Ignore => {
                let ignored = self.scalar_local(Scalar::U64, Rvalue::Use(number(0)));
                self.drop_despite_panic(typed, &site.caller, ignored)?;
            }
        }
        Ok(())
    }
}
