//! Blocks, branches, loops and jumps.

use std::mem::replace;

use super::pattern::Subject;
use super::place::{Access, Loan, Part};
use super::types::{Kind, Type};
use super::{Generator, Label};

impl Generator {
    pub fn block(&mut self, value: Option<&Type>) -> String {
        self.scoped(|this| {
            let count = this.random.u32(u32::from(value.is_none())..3);
            let statements = this.statements(count, this.variables.len());
            let tail = match value {
                Some(Type { kind: Kind::Number, .. }) if this.chance(50) => this.number(),
                Some(ty) => this.value(ty),
                None if this.chance(20) => format!("{};", this.jump()),
                None => String::new(),
            };
            format!("{{\n{statements}{tail}\n}}")
        })
    }

    /// A block of which the code after it must not assume that it ran. Returns what it moved.
    fn branch(&mut self, value: Option<&Type>, before: &[Part]) -> (String, Vec<Part>) {
        let text = self.block(value);
        let moved = replace(&mut self.moved, before.to_vec());
        let returns = text.lines().rev().nth(1).is_some_and(|last| last.starts_with("return"));
        (text, if returns { Vec::new() } else { moved })
    }

    /// A `return`, a `break` or a `continue`.
    pub fn jump(&mut self) -> String {
        match self.random.choice(self.labels.clone()).filter(|_| self.chance(75)) {
            Some(Label { name, is_loop: true, .. }) if self.chance(50) => {
                format!("continue {name}")
            }
            Some(Label { name, value: None, .. }) => format!("break {name}"),
            Some(Label { name, value: Some(ty), .. }) => {
                format!("break {name} {}", self.value(&ty))
            }
            None => {
                let before = self.moved.clone();
                let value = self.value(&self.result.clone());
                self.moved = before;
                format!("return {value}")
            }
        }
    }

    fn binding_condition(&mut self) -> String {
        let (text, subject) = self.subject();
        format!("let {} = {text}", self.pattern(&subject, true))
    }

    /// That of an `if` or a `while`.
    fn condition(&mut self) -> String {
        let (binds, chains) = (self.chance(55), self.chance(35));
        let mut text = if binds { self.binding_condition() } else { self.boolean() };
        if chains && self.dialect.has_let_chains() {
            for _ in 0..self.random.u32(1..3) {
                let next = if self.chance(50) { self.binding_condition() } else { self.boolean() };
                text += &format!(" && {next}");
            }
        }
        text
    }

    pub fn if_else(&mut self, value: Option<&Type>) -> String {
        let (start, moved) = self.scoped(|this| {
            let condition = this.condition();
            let (block, moved) = this.branch(value, &this.moved.clone());
            (format!("if {condition} {block}"), moved)
        });
        let text = match value.is_some() || self.chance(50) {
            true if self.spend(15) => format!("{start} else {}", self.if_else(value)),
            true => format!("{start} else {}", self.block(value)),
            false => start,
        };
        self.moved.extend(moved);
        text
    }

    pub fn match_on(&mut self, value: Option<&Type>) -> String {
        self.scoped(|this| {
            let (text, subject) = this.subject();
            let (mut arms, mut moved) = (String::new(), Vec::new());
            for _ in 0..this.random.u32(1..3) {
                let before = this.moved.clone();
                arms += &this.scoped(|this| this.arm(&subject, value));
                moved.append(&mut replace(&mut this.moved, before));
            }
            let last = value.map_or("{}".to_owned(), |ty| this.value(ty));
            this.moved.extend(moved);
            format!("match {text} {{\n{arms}_ => {last},\n}}")
        })
    }

    fn arm(&mut self, subject: &Subject, value: Option<&Type>) -> String {
        let pattern = self.pattern(subject, true);
        let guard = if self.chance(55) { format!(" if {}", self.guard()) } else { String::new() };
        let body = match value {
            Some(ty) if self.chance(60) => self.value(ty),
            None if self.chance(40) => format!("log.note({})", self.number()),
            _ => self.block(value),
        };
        format!("{pattern}{guard} => {body},\n")
    }

    /// It may run once for each alternative, and only reads.
    fn guard(&mut self) -> String {
        let first_loan = self.loans.len();
        let lend = |&root| Loan { part: Part::whole(root), is_unique: false, is_pinned: false };
        let loans: Vec<Loan> = self.visible.iter().map(lend).collect();
        let count = loans.len();
        self.loans.extend(loans);
        let text = match self.chance(45) && self.dialect.has_if_let_guards() {
            true => self.binding_condition(),
            false => self.boolean(),
        };
        self.loans.drain(first_loan..first_loan + count);
        text
    }

    pub fn labelled_block(&mut self, ty: &Type) -> String {
        let name = format!("'b{}", self.serial());
        self.labels.push(Label { name: name.clone(), value: Some(ty.clone()), is_loop: false });
        let exit = format!("if {} {{ break {name} {}; }}", self.boolean(), self.value(ty));
        let block = self.block(Some(ty));
        self.labels.pop();
        format!("{name}: {{ {exit} {}", &block[1..])
    }

    pub fn looping(&mut self) -> String {
        self.scoped(|this| {
            let (name, choice) = (format!("'l{}", this.serial()), this.random.u32(0..6));
            let iterator = (choice < 3).then(|| this.iterator());
            let first_movable = replace(&mut this.first_movable, this.variables.len());
            let before = this.moved.clone();
            let start = match iterator {
                Some((text, ty)) => {
                    format!("for {} in {text}", this.pattern(&Subject::temporary(&ty), false))
                }
                None if choice < 5 => format!("while {}", this.condition()),
                None => "loop".to_owned(),
            };
            this.labels.push(Label { name: name.clone(), value: None, is_loop: true });
            let block = this.block(None);
            this.labels.pop();
            this.first_movable = first_movable;
            this.moved.extend(before);
            // It comes first, so that no `continue` can skip it.
            let exit = if choice < 3 { "" } else { " if log.seldom() { break; }" };
            format!("{name}: {start} {{{exit}{}", &block[1..])
        })
    }

    /// Something to loop over, and the type of its items.
    fn iterator(&mut self) -> (String, Type) {
        let arrays = |ty: &Type| ty.kind == Kind::Array && ty.is_data();
        let (ty, choice) = (self.any_type(), self.random.u32(0..6));
        match choice {
            0 => (format!("0..{} % 3", self.number()), Type::NUMBER),
            1 => {
                let array = self.borrowed(&Kind::Array.of([&ty, &ty]), Access::Read);
                (format!("{}.iter()", array.text), Kind::Shared.of([&ty]))
            }
            2 if self.has_heap => (self.heap_iterator(&ty), ty),
            2 => (self.value(&Kind::Option.of([&ty])), ty),
            _ => match self.place(Access::Move, arrays) {
                Some(place) => (place.text, place.ty.parts[0].clone()),
                None => (self.value(&Kind::Array.of([&ty, &ty])), ty),
            },
        }
    }

    pub fn let_else(&mut self) -> String {
        let first_loan = self.loans.len();
        let (text, subject) = self.subject();
        // The other block has neither the bindings nor their loans.
        let (before, loans) = (self.moved.clone(), self.loans.split_off(first_loan));
        let (seen, jump) = (self.observation().unwrap_or_default(), self.jump());
        self.moved.extend(before);
        self.loans.extend(loans);
        let pattern = self.pattern(&subject, true);
        format!("let {pattern} = {text} else {{ log.note(0u64); {seen} {jump} }};")
    }
}
