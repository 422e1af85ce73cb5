//! Works out what a closure captures and how, from what its body does with each outer place. The
//! rules are those of the Reference's chapter on closure types.

use std::collections::HashMap;

use super::Flow;
use super::builder::{Builder, Instruction, TypedPlace};
use super::syntax::{CallKind, FactId, VariableId};
use crate::collections::sort;
use crate::ir::types::{Type, TypeRef};
use crate::ir::{Local, Operand, Place, Rvalue, Statement, Step, Terminator};

/// Up to this many bytes, copying what a closure only reads is cheaper than pointing to it.
const CHEAP_BYTES: usize = 16;

/// What a closure's body knows of the variables outside it.
#[derive(Debug, Default)]
pub struct OuterVariables {
    pub is_closure: bool,
    types: HashMap<VariableId, TypeRef>,
    stand_ins: HashMap<Local, VariableId>,
    /// The stand-ins in order of first use, which is the order in which Rust drops captures.
    order: Vec<Local>,
    /// The places that rustc has said are `Copy`, or are not.
    pub copies: HashMap<Place, bool>,
}

/// How an instruction names a place.
#[derive(Clone, Copy, Debug)]
pub enum Access {
    Read,
    /// Only its variant or its length is read.
    Inspect,
    Write,
    /// Its address goes to this local.
    Address(Local),
    /// Its value goes to this local.
    Taken(Local),
    Moved,
}

/// What a use asks of a capture.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Need {
    /// A part of its value.
    Part,
    Value,
    /// The original.
    Place,
    Ownership,
}

#[derive(Debug)]
struct Use {
    place: Place,
    need: Need,
    mutates: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    /// Also for what Rust borrows, where a copy cannot be told from the original.
    Copy,
    Move,
    Borrow {
        mutable: bool,
    },
}

/// A part of an outer variable that a closure holds.
#[derive(Debug)]
pub struct Capture {
    pub variable: VariableId,
    /// The stand-in and the path from it.
    pub typed: TypedPlace,
    pub mode: Mode,
}

impl OuterVariables {
    fn note_order(&mut self, local: Local) {
        if self.stand_ins.contains_key(&local) && !self.order.contains(&local) {
            self.order.push(local);
        }
    }

    pub fn note_uses(&mut self, instruction: &mut Instruction) {
        if self.is_closure {
            visit(instruction, &mut |place, _| self.note_order(place.local));
        }
    }
}

impl Builder<'_> {
    pub fn variable(&mut self, id: VariableId) -> Option<TypedPlace> {
        if !self.variables.contains_key(&id) {
            let stand_in = self.new_local(*self.outer_variables.types.get(&id)?);
            self.outer_variables.stand_ins.insert(stand_in, id);
            self.variables.insert(id, self.typed_place(stand_in));
        }
        self.variables.get(&id).cloned()
    }

    pub fn outer_variables_of_closure(&self) -> OuterVariables {
        let mut types = self.outer_variables.types.clone();
        types.extend(self.variables.iter().map(|(id, typed)| (*id, typed.ty)));
        OuterVariables { is_closure: true, types, ..OuterVariables::default() }
    }

    /// Counts a place as used from here on, ahead of the instruction that uses it.
    pub fn note_order(&mut self, typed: &TypedPlace) {
        self.outer_variables.note_order(typed.place.local);
    }

    pub fn note_copies(&mut self, typed: &TypedPlace, fact: FactId) -> Flow<()> {
        if let known @ (0 | 1) = self.number_fact(fact)? {
            self.outer_variables.copies.insert(typed.place.clone(), known == 1);
        }
        Ok(())
    }

    /// Whether the first `end` steps of a place lead to a `Box`.
    pub fn is_box_at(&self, place: &Place, end: usize) -> bool {
        self.translator.describer.is_box(self.type_of(&start(place, end)))
    }

    /// Whether reading a place leaves it as it is. `to` is the local that its value goes to.
    fn is_copy(&self, place: &Place, to: Option<Local>) -> bool {
        let copies = &self.outer_variables.copies;
        let is_within_copy = (0..place.path.len()).any(|end| {
            place.path[end] == Step::Deref && !self.is_box_at(place, end)
                || copies.get(&start(place, end)) == Some(&true)
        });
        let known = copies.get(place).or_else(|| copies.get(&to?.into())).copied();
        is_within_copy
            || known.unwrap_or_else(|| !self.translator.describer.moves(self.type_of(place)))
    }

    /// What the finished body captures, in the order of its fields, and what calling it takes.
    pub fn captures(&mut self, is_move: bool, edition: u64) -> (Vec<Capture>, CallKind) {
        let mut accesses = Vec::new();
        self.visit_places(&mut |place, access| accesses.push((place.clone(), access)));
        accesses.retain(|(place, _)| self.outer_variables.stand_ins.contains_key(&place.local));
        let mut uses: Vec<Use> = accesses
            .into_iter()
            .map(|(place, access)| self.use_of(place, access, is_move))
            .collect();
        if edition < 2021 {
            let whole =
                |local: &Local| Use { place: (*local).into(), need: Need::Part, mutates: false };
            uses.extend(self.outer_variables.stand_ins.keys().map(whole));
        }
        let kind = match uses.iter().any(|it| it.need == Need::Ownership) {
            true => CallKind::FnOnce,
            false if uses.iter().any(|it| it.mutates) => CallKind::FnMut,
            false => CallKind::Fn,
        };
        sort(&mut uses, |it| self.position(&it.place));
        let (mut captures, mut rest) = (Vec::<Capture>::new(), &uses[..]);
        while let Some(Use { place: root, .. }) = rest.first() {
            let is_inside =
                |it: &&Use| it.place.local == root.local && it.place.path.starts_with(&root.path);
            let inside;
            (inside, rest) = rest.split_at(rest.iter().take_while(is_inside).count());
            let capture = self.capture_of(root, inside, is_move);
            if captures.iter().all(|it| it.typed.place != capture.typed.place) {
                captures.push(capture);
            }
        }
        (captures, kind)
    }

    /// Sorts variables by their first use, and their parts as they are declared.
    fn position(&self, place: &Place) -> (usize, Local, Vec<u32>) {
        let order = self.outer_variables.order.iter().position(|local| *local == place.local);
        let index = |step: &Step| if let Step::Field { index, .. } = step { *index } else { 0 };
        (order.unwrap_or(usize::MAX), place.local, place.path.iter().map(index).collect())
    }

    /// An access, as a use of the longest start of its place that Rust would capture.
    fn use_of(&self, mut place: Place, access: Access, is_move: bool) -> Use {
        let describer = &self.translator.describer;
        let referent = describer.referent(self.type_of(&place));
        let (mut need, mutates) = match access {
            Access::Moved => (Need::Ownership, true),
            Access::Taken(to) if !self.is_copy(&place, Some(to)) => (Need::Ownership, true),
            Access::Read | Access::Taken(_) => (Need::Value, referent.is_some_and(|it| it.1)),
            Access::Inspect => (Need::Part, false),
            Access::Write => (Need::Place, true),
            Access::Address(to) => (Need::Place, self.is_unique_reference(self.locals[to.index()])),
        };
        // Reading a reference borrows what it points to.
        if need <= Need::Value && referent.is_some() {
            place.path.push(Step::Deref);
        }
        let is_followed = |end: &usize| {
            let ty = self.type_of(&start(&place, *end));
            match (place.path[*end], self.shape(ty)) {
                (Step::Field { .. }, Type::Enum { variants, .. }) => variants.len() == 1,
                (Step::Field { .. }, _) => true,
                (Step::Deref, _) if describer.is_box(ty) => !is_move && need < Need::Ownership,
                (Step::Deref, _) => !is_move && describer.referent(ty).is_some(),
                _ => false,
            }
        };
        let mut end = (0..place.path.len()).take_while(is_followed).count();
        if is_move && !self.is_copy(&start(&place, end), None) {
            // Nothing can be moved out of a type with a destructor.
            let has_destructor = |end: &usize| {
                describer.is(self.type_of(&start(&place, *end)), |it| it.drop.is_some())
            };
            end = (0..end).find(has_destructor).unwrap_or(end);
        }
        let is_behind = (end..place.path.len())
            .any(|at| place.path[at] == Step::Deref && !self.is_box_at(&place, at));
        if is_behind || end < place.path.len() && need == Need::Value {
            need = Need::Part;
        }
        Use { place: start(&place, end), need, mutates }
    }

    /// The capture that serves all uses of `root` and of the places inside it.
    fn capture_of(&self, root: &Place, uses: &[Use], is_move: bool) -> Capture {
        let variable = self.outer_variables.stand_ins[&root.local];
        let capture = |place: Place, mode| Capture {
            variable,
            typed: TypedPlace { ty: self.type_of(&place), place },
            mode,
        };
        // What is borrowed through a reference is held by a copy of that reference.
        let last = root.path.iter().rposition(|step| *step == Step::Deref);
        if let Some(end) = last.filter(|end| !self.is_box_at(root, *end)) {
            return capture(start(root, end), Mode::Copy);
        }
        let direct =
            || uses.iter().filter(|it| !it.place.path[root.path.len()..].contains(&Step::Deref));
        let (describer, ty) = (&self.translator.describer, self.type_of(root));
        let can_be_copied = || {
            let is_read_whole = direct().any(|it| it.need == Need::Value && it.place == *root);
            let changes = |ty| describer.is(ty, |it| it.interior_mutability).then_some(true);
            (is_read_whole || describer.types.layout(ty).size <= CHEAP_BYTES)
                && !describer.needs_drop(ty)
                && !describer.contains(ty, &changes)
        };
        let mode = match direct().map(|it| it.need).max() {
            Some(Need::Ownership) => Mode::Move,
            _ if is_move && self.is_copy(root, None) => Mode::Copy,
            _ if is_move => Mode::Move,
            need if need < Some(Need::Place) && can_be_copied() => Mode::Copy,
            _ => Mode::Borrow { mutable: uses.iter().any(|it| it.mutates) },
        };
        capture(root.clone(), mode)
    }

    pub fn visit_places(&mut self, each: &mut impl FnMut(&mut Place, Access)) {
        for block in &mut self.blocks {
            block.instructions.iter_mut().for_each(|it| visit(it, each));
            // Other terminators read only temporaries.
            if let Terminator::Call(call) = &mut block.terminator {
                call.arguments.iter_mut().for_each(|it| visit_operand(it, Access::Read, each));
            }
        }
    }
}

/// The place that the first `end` steps of another lead to.
fn start(place: &Place, end: usize) -> Place {
    Place { local: place.local, path: place.path[..end].to_vec() }
}

fn visit(instruction: &mut Instruction, each: &mut impl FnMut(&mut Place, Access)) {
    match instruction {
        Instruction::Assign(Statement { place, value, .. }) => {
            match value {
                Rvalue::AddressOf(source) => each(source, Access::Address(place.local)),
                Rvalue::VariantOf(source) => each(source, Access::Inspect),
                Rvalue::Length(source) => visit_operand(source, Access::Inspect, each),
                _ => operands_of(value)
                    .into_iter()
                    .for_each(|it| visit_operand(it, Access::Read, each)),
            }
            each(place, Access::Write);
        }
        Instruction::Matching => {}
        Instruction::Tested(place, ..) => each(place, Access::Inspect),
        Instruction::Filled(place) => each(place, Access::Write),
        Instruction::Moved(place) => each(place, Access::Moved),
        Instruction::Taken(place, to) => each(place, Access::Taken(*to)),
        Instruction::Drop(place, site) => {
            each(place, Access::Write);
            visit_operand(&mut site.caller, Access::Read, each);
        }
    }
}

fn visit_operand(operand: &mut Operand, access: Access, each: &mut impl FnMut(&mut Place, Access)) {
    if let Operand::Read(place) = operand {
        each(place, access);
    }
}

fn operands_of(value: &mut Rvalue) -> Vec<&mut Operand> {
    match value {
        Rvalue::AddressOf(_) | Rvalue::Static(_) | Rvalue::VariantOf(_) => Vec::new(),
        Rvalue::Use(a)
        | Rvalue::Unary(_, a)
        | Rvalue::Cast(a)
        | Rvalue::Transmute(a)
        | Rvalue::Repeat(a)
        | Rvalue::Length(a) => vec![a],
        Rvalue::Binary(_, a, b)
        | Rvalue::Overflows(_, a, b)
        | Rvalue::SlicePointer(a, b)
        | Rvalue::Offset(a, b) => {
            vec![a, b]
        }
        Rvalue::Aggregate(_, all) => all.iter_mut().collect(),
        Rvalue::Intrinsic(intrinsic) => intrinsic.arguments.iter_mut().collect(),
    }
}
