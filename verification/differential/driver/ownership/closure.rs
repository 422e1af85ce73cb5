//! Closures, what they capture, and the ways to call them.

use std::mem::{replace, take};

use super::Generator;
use super::heap::Heap;
use super::pattern::Subject;
use super::place::{Access, Loan, Part};
use super::types::{Kind, Type};

impl Generator {
    /// A closure and its type. What it captures is moved or lent afterwards.
    fn closure(&mut self, parameter: &Type, result: &Type, may_consume: bool) -> (String, Type) {
        let (is_move, first, first_use) = (self.chance(40), self.variables.len(), self.uses.len());
        let first_movable = if may_consume { self.first_movable } else { first };
        let outer = (
            take(&mut self.labels),
            replace(&mut self.result, result.clone()),
            replace(&mut self.first_local, first),
            replace(&mut self.first_movable, first_movable),
        );
        let before = self.moved.clone();
        self.budget += 1;
        let text = self.scoped(|this| {
            let pattern = this.pattern(&Subject::temporary(parameter), false);
            let count = this.random.u32(1..3);
            let statements = this.statements(count, this.variables.len());
            let tail = if *result == Type::UNIT { String::new() } else { this.value(result) };
            format!("|{pattern}: {parameter}| -> {result} {{\n{statements}{tail}\n}}")
        });
        (self.labels, self.result, self.first_local, self.first_movable) = outer;
        self.moved = before;

        let captured = self.uses[first_use..].iter().filter(|(part, _)| part.root < first);
        let captured: Vec<(Part, Access)> = captured.cloned().collect();
        let call = [Access::Move, Access::Write]
            .into_iter()
            .find(|most| captured.iter().any(|(_, access)| access == most));
        self.capture(&captured, is_move);
        let ty = Kind::Closure(call.unwrap_or(Access::Read)).of([parameter, result]);
        (if is_move { format!("move {text}") } else { text }, ty)
    }

    fn capture(&mut self, captured: &[(Part, Access)], is_move: bool) {
        let (first_loan, mut drops) = (self.loans.len(), false);
        for (part, access) in captured {
            if !is_move && *access != Access::Move {
                let is_unique = *access == Access::Write;
                self.loans.push(Loan { part: part.clone(), is_unique, is_pinned: false });
                continue;
            }
            // A `move` closure takes a reference or a box, and not what is behind it.
            let (mut ty, mut taken) = (&self.variables[part.root].ty, Part::whole(part.root));
            for &step in &part.path {
                if matches!(ty.kind, Kind::Shared | Kind::Unique | Kind::Heap(Heap::Box)) {
                    break;
                }
                (ty, taken) = (&ty.parts[step], taken.then(step));
            }
            drops |= ty.may_drop();
            if !ty.is_copy() {
                self.moved.push(taken.clone());
                self.uses.push((taken, Access::Move));
            }
        }
        self.loans[first_loan..].iter_mut().for_each(|loan| loan.is_pinned = drops);
    }

    fn parameter_type(&mut self) -> Type {
        if self.chance(70) { Type::UNIT } else { self.any_type() }
    }

    /// A closure that a generic function takes at once, and so gives its kind.
    pub fn closure_argument(&mut self, result: &Type) -> String {
        let (parameter, choice) = (self.parameter_type(), self.random.u32(0..3));
        let (closure, _) = self.closure(&parameter, result, choice != 0);
        let argument = self.value(&parameter);
        match choice {
            0 => format!("call_mut({closure}, {argument})"),
            1 => format!("apply({closure}, {argument})"),
            _ => format!("({closure})({argument})"),
        }
    }

    /// Declares a closure, and calls it any number of times.
    pub fn closure_statements(&mut self) -> String {
        let parameter = self.parameter_type();
        let result = if self.chance(60) { Type::UNIT } else { self.result_type() };
        let (may_consume, first_loan) = (self.chance(50), self.loans.len());
        let (closure, ty) = if self.chance(12) {
            // It outlives the block of a variable that it may capture.
            let (visible, local) = (self.visible.len(), self.any_type());
            let start = format!("{}; ", self.value(&local));
            let start = format!("let mut {} = {start}", self.declare(&local));
            let (closure, ty) = self.closure(&parameter, &result, true);
            self.visible.truncate(visible);
            let keyword = if closure.starts_with("move") { "" } else { "move " };
            (format!("{{ {start}{keyword}{closure} }}"), ty)
        } else {
            self.closure(&parameter, &result, may_consume)
        };
        let (root, mut text) = (self.variables.len(), String::new());
        let closure = if self.has_heap && self.chance(60) {
            self.erased_closure(&closure, &ty)
        } else {
            closure
        };
        text += &format!("let mut {} = {closure};", self.declare(&ty));
        for _ in 0..self.pick(&[0, 1, 1, 1, 2, 2]) {
            let between = match self.random.u32(0..5) {
                0 => self.reinitialisation(),
                1 => self.assignment(),
                _ => None,
            };
            for line in [between, self.call()].into_iter().flatten() {
                text += &format!("\n{line}");
            }
        }
        if closure.starts_with("(Box") {
            // Its destructor would keep its loans to the end of the block.
            let whole = Part::whole(root);
            text += &format!(
                "\n{}",
                if self.moved.contains(&whole) { String::new() } else { format!("drop(v{root});") }
            );
            self.release(root, first_loan);
        } else if self.chance(70) {
            self.release(root, first_loan);
        }
        text
    }

    /// Calls a closure in a variable.
    pub fn call(&mut self) -> Option<String> {
        let mut places = self.places();
        places.retain(|it| matches!(it.ty.kind, Kind::Closure(needs) if self.allows(it, needs)));
        let place = places.pop()?;
        let Kind::Closure(needs) = place.ty.kind else { return None };
        let gives_away = self.allows(&place, Access::Move) && self.chance(25);
        self.note_use(&place, if gives_away { Access::Move } else { needs });
        let argument = self.scoped(|this| {
            this.lend(&place, Access::Write);
            this.value(&place.ty.parts[0])
        });
        let name = &place.text;
        let call = match (needs, self.random.u32(0..6)) {
            (Access::Read | Access::Write, 0..=1) if gives_away => {
                format!("call_mut({name}, {argument})")
            }
            (_, 2..=3) if gives_away => format!("call_maybe(log, {name}, {argument})"),
            _ if gives_away => format!("apply({name}, {argument})"),
            (Access::Read, 0) => format!("call_ref(&{name}, {argument})"),
            (Access::Write, 0) => format!("call_mut(&mut {name}, {argument})"),
            _ => format!("{name}({argument})"),
        };
        let is_seen = place.ty.parts[1] != Type::UNIT && self.chance(60);
        let call = if is_seen { format!("log.see(&{call});") } else { format!("{call};") };
        Some(if self.chance(20) { format!("if log.flip() {{ {call} }}") } else { call })
    }
}
