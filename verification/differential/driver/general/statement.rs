//! Statements, blocks and loops.

use std::ops::Range;

use super::pattern::Binding;
use super::program::Generator;
use super::scope::{Access, Role, Variable};
use super::types::Type;

/// Something to `break` out of.
#[derive(Clone)]
pub struct Label {
    name: String,
    value: Option<Type>,
    is_loop: bool,
}

impl Generator {
    pub fn block(&mut self, statements: Range<u32>, value: Option<&Type>) -> String {
        self.scoped(|this| {
            let mut text = String::from("{\n");
            for _ in 0..this.random.u32(statements) {
                text += &(this.statement() + "\n");
            }
            // What nothing looks at cannot be seen to be wrong.
            for _ in 0..if this.depth == 0 { 2 } else { this.random.u32(0..2) } {
                text += &this.observation().map_or(String::new(), |line| line + "\n");
            }
            text + &value.map_or(String::new(), |ty| this.expression(ty) + "\n") + "}"
        })
    }

    fn statement(&mut self) -> String {
        if self.budget == 0 {
            return self.observation().unwrap_or_default();
        }
        self.budget -= 1;
        let choice = self.random.u32(0..if self.depth > 2 { 26 } else { 40 });
        self.depth += u32::from(choice >= 26);
        let text = match choice {
            0..=4 => None,
            5 => Some(self.destructuring()),
            6..=9 => self.assignment(),
            10..=11 => self.compound_assignment(),
            12..=13 => self.observation(),
            14..=17 => self.yields.then(|| "this_thread::yield_now();".to_owned()),
            18..=19 => Some(format!("if {} {{ {}; }}", self.expression(&Type::Bool), self.jump())),
            20 => self.reinitialisation(),
            21 => Some(self.discard()),
            22..=24 => self.random.choice(self.callable.clone()).map(|helper| {
                let call = self.call(&helper);
                self.binding(&helper.result, &call, true)
            }),
            25 => Some(self.oddity()),
            26..=28 => {
                let (condition, yes) = self.condition(|this| this.block(1..3, None));
                Some(format!("if {condition} {yes} else {}", self.block(0..2, None)))
            }
            29..=32 => Some(self.counted_loop()),
            33..=34 => self.array_loop(),
            35..=37 => self.borrow(),
            _ => Some(self.closure_scope()),
        };
        self.depth -= u32::from(choice >= 26);
        text.unwrap_or_else(|| self.declaration())
    }

    pub fn declaration(&mut self) -> String {
        let (ty, annotated) = (self.any_type(), self.random.bool());
        let value = if annotated { self.inferred(&ty) } else { self.expression(&ty) };
        self.binding(&ty, &value, annotated)
    }

    fn binding(&mut self, ty: &Type, value: &str, annotated: bool) -> String {
        let (name, mutable) = (self.name(), self.chance(75));
        self.declare(&name, ty, Role::Value, mutable);
        let annotation = if annotated { format!(": {ty}") } else { String::new() };
        format!("let {}{name}{annotation} = {value};", if mutable { "mut " } else { "" })
    }

    fn destructuring(&mut self) -> String {
        let ty = self.any_type();
        let value = self.expression(&ty);
        let otherwise = self.chance(30).then(|| format!(" else {{ {} }}", self.jump()));
        let pattern = self.pattern(&ty, Binding::Value, otherwise.is_some());
        format!("let ({pattern}) = {value}{};", otherwise.unwrap_or_default())
    }

    fn observation(&mut self) -> Option<String> {
        let place = self.place(Access::Read, |_| true)?;
        Some(match place.ty {
            Type::Integer(integer) if integer.bits <= 64 => {
                format!("log.note({} as u64);", place.text)
            }
            _ => format!("{}.observe(log);", place.text),
        })
    }

    fn assignment(&mut self) -> Option<String> {
        let place = self.place(Access::Write, |_| true)?;
        let value = self.holding(place.root, Access::Write, |this| this.inferred(&place.ty));
        Some(format!("{} = {value};", place.text))
    }

    fn compound_assignment(&mut self) -> Option<String> {
        let place =
            self.place(Access::Write, |ty| matches!(ty, Type::Integer(_) | Type::Float(_)))?;
        let operator = match place.ty {
            Type::Integer(_) if self.chance(85) => self.pick(&["^", "^", "|", "&"]),
            _ => self.pick(&["+", "-", "*", "/", "%"]),
        };
        let value = self.holding(place.root, Access::Write, |this| this.inferred(&place.ty));
        Some(format!("{} {operator}= {value};", place.text))
    }

    /// Fills a variable that may have been moved from, which only a drop flag can tell.
    fn reinitialisation(&mut self) -> Option<String> {
        let mut moved = self.nameable(Access::Write);
        moved.retain(|&index| self.variables[index].moved);
        let Variable { name, ty, .. } = self.variables[self.random.choice(moved)?].clone();
        Some(format!("if log.flip() {{ {name} = {}; }}", self.expression(&ty)))
    }

    fn discard(&mut self) -> String {
        let ty = self.any_type();
        let value = self.expression(&ty);
        match self.random.u32(0..4) {
            0 => format!("{value};"),
            1 => format!("let _ = {value};"),
            2 => format!("if log.flip() {{ drop({value}); }}"),
            _ => format!("let _extended = &({{ {value} }}, 0u8).0;"),
        }
    }

    fn oddity(&mut self) -> String {
        let (name, ty) = (format!("n{}", self.serial()), Type::Integer(self.integer()));
        let (a, b) = (self.expression(&ty), self.expression(&ty));
        let text = match self.random.u32(0..4) {
            0 => format!("let mut {name} = 1; {name} ^= {a}; {name} ^= {b};"),
            1 => format!(
                "let {name}; if ({a} & 1 == 0) {{ {name} = 3{ty}; }} else {{ {name} = {b}; }}"
            ),
            2 => format!(
                "let {name} = {a}; assert!({name} != {b} || log.flip(), \"at {{{name}}}\");"
            ),
            _ => format!("let mut {name} = {a}; ({name}, _) = ({b}, {name});"),
        };
        self.declare(&name, &ty, Role::Value, false);
        text
    }

    /// A `return`, a `break` or a `continue`.
    fn jump(&mut self) -> String {
        match self.random.choice(self.labels.clone()).filter(|_| self.chance(85)) {
            None => format!("return {}", self.inferred(&self.result.clone())),
            Some(Label { name, is_loop: true, .. }) if self.random.bool() => {
                format!("continue {name}")
            }
            Some(Label { name, value: None, .. }) => format!("break {name}"),
            Some(Label { name, value: Some(ty), .. }) => {
                format!("break {name} {}", self.expression(&ty))
            }
        }
    }

    pub fn open_label(&mut self, value: Option<&Type>, is_loop: bool) -> String {
        let name = format!("'l{}", self.serial());
        self.labels.push(Label { name: name.clone(), value: value.cloned(), is_loop });
        name
    }

    /// A labelled loop, in which nothing from outside may be moved.
    fn looping(
        &mut self,
        value: Option<&Type>,
        body: impl FnOnce(&mut Self, &str) -> String,
    ) -> String {
        let label = self.open_label(value, true);
        let text = self.restricted(|_, _| Access::Write, |this| body(this, &label));
        self.labels.pop();
        format!("{label}: {text}")
    }

    pub fn loop_with_value(&mut self, ty: &Type) -> String {
        let counter = format!("n{}", self.serial());
        let text = self.looping(Some(ty), |this, label| {
            // A `continue` in the value would skip the only sure way out.
            let own = this.labels.pop();
            let exit = format!("if {counter} > 2 {{ break {label} {}; }}", this.expression(ty));
            this.labels.extend(own);
            format!("loop {{\n{counter} += 1;\n{exit}\n{}\n}}", this.block(1..3, None))
        });
        format!("({{ let mut {counter} = 0u8; {text} }})")
    }

    fn counted_loop(&mut self) -> String {
        let (name, ty) = (format!("n{}", self.serial()), Type::Integer(self.integer()));
        let end = format!("({} & 3)", self.expression(&ty));
        if self.chance(30) {
            let text = self.looping(None, |this, _| {
                this.declare(&name, &ty, Role::Value, false);
                format!("while {name} > 0 {{\n{name} -= 1;\n{}\n}}", this.block(1..4, None))
            });
            return format!("let mut {name} = {end};\n{text}");
        }
        let range = match self.random.u32(0..4) {
            0 => format!("0..={end}"),
            1 => format!("({ty}::MAX - {end}..={ty}::MAX).rev()"),
            _ => format!("0..{end}"),
        };
        self.looping(None, |this, _| {
            this.declare(&name, &ty, Role::Value, false);
            format!("for {name} in {range} {}", this.block(1..4, None))
        })
    }

    fn array_loop(&mut self) -> Option<String> {
        let (needs, leaves, method) = self.pick(&[
            (Access::Read, Access::Read, "iter"),
            (Access::Write, Access::None, "iter_mut"),
            (Access::Move, Access::Move, "into_iter"),
        ]);
        let place = self.place(needs, |ty| matches!(ty, Type::Array(..)))?;
        let (Type::Array(element, _), name) = (&place.ty, self.name()) else { return None };
        let role = if needs == Access::Move { Role::Value } else { Role::Reference };
        Some(self.holding(place.root, leaves, |this| {
            this.looping(None, |this, _| {
                this.declare(&name, element, role, needs == Access::Write);
                format!("for {name} in {}.{method}() {}", place.text, this.block(1..3, None))
            })
        }))
    }

    /// A block with a reference, which may be to either of two places.
    fn borrow(&mut self) -> Option<String> {
        let unique = self.chance(70);
        let (prefix, needs, leaves) = match unique {
            true => ("&mut ", Access::Write, Access::None),
            false => ("&", Access::Read, Access::Read),
        };
        let first = self.place(needs, |_| true)?;
        Some(self.holding(first.root, leaves, |this| {
            let (mut value, mut other) = (format!("{prefix}{}", first.text), usize::MAX);
            if let Some(second) = this.place(needs, |ty| *ty == first.ty) {
                other = second.root;
                value = match unique && this.random.bool() {
                    true => format!("either(log, {value}, &mut {})", second.text),
                    false => {
                        format!("if log.flip() {{ {value} }} else {{ {prefix}{} }}", second.text)
                    }
                };
            }
            this.holding(other, leaves, |this| {
                let name = this.name();
                this.declare(&name, &first.ty, Role::Reference, unique);
                format!("{{\nlet {name} = {value};\n{}\n}}", this.block(2..4, None))
            })
        }))
    }

    /// A block with a closure that borrows or copies some variables.
    fn closure_scope(&mut self) -> String {
        let (parameter, result, moves) = (self.any_type(), self.any_type(), self.chance(30));
        let variables = self.variables.clone();
        let copied = |it: &Variable| it.role == Role::Value && it.ty.is_copy();
        let captured: Vec<bool> =
            variables.iter().map(|it| self.random.bool() && (!moves || copied(it))).collect();
        let inside =
            |index: usize, _: &Variable| if captured[index] { Access::Write } else { Access::None };
        let closure = self.restricted(inside, |this| this.closure(&parameter, &result));
        let outside = |index: usize, _: &Variable| match captured[index] && !moves {
            true => Access::None,
            false => Access::Move,
        };
        self.restricted(outside, |this| {
            let name = format!("n{}", this.serial());
            this.declare(&name, &result, Role::Closure(parameter), true);
            let before = this.block(0..2, None);
            let call = this.call_closure(&result).expect("the closure is in scope");
            let (keyword, after) = (if moves { "move " } else { "" }, this.block(1..3, None));
            format!("{{\nlet mut {name} = {keyword}{closure};\n{before}\n{call}.observe(log);\n{after}\n}}")
        })
    }
}
