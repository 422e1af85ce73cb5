//! Statements.

use super::Generator;
use super::place::{Access, Part, Place};
use super::types::{Kind, Type};

impl Generator {
    /// At most `count` statements, and then a look at the variables from a position on.
    pub fn statements(&mut self, count: u32, first_variable: usize) -> String {
        let (first_loan, mut text) = (self.loans.len(), String::new());
        for _ in 0..count {
            if self.budget == 0 {
                break;
            }
            self.budget -= 1;
            self.depth += 1;
            text += &(self.statement() + "\n");
            self.depth -= 1;
            if self.yields && self.chance(50) {
                text += "this_thread::yield_now();\n";
            }
            if self.chance(40) {
                self.release(first_variable, first_loan);
            }
        }
        self.release(first_variable, first_loan);
        // A lost write shows only if something looks, and a late drop only if something follows.
        if self.depth == 0 {
            for place in self.places() {
                let is_written = |(part, access): &(Part, Access)| {
                    *access == Access::Write
                        && place.part.as_ref().is_some_and(|it| it.contains(part))
                };
                if place.is_exact && self.uses.iter().any(is_written) && self.is_observable(&place)
                {
                    text += &format!("log.see(&{});\n", place.text);
                    self.uses.retain(|(part, _)| {
                        !place.part.as_ref().is_some_and(|it| it.contains(part))
                    });
                }
            }
            text += "log.note(0u64);\n";
        } else if text.is_empty() || self.chance(20) {
            text += &self.observation().map_or(String::new(), |line| line + "\n");
        }
        text
    }

    fn is_observable(&self, place: &Place) -> bool {
        place.ty.is_data() && self.allows(place, Access::Read)
    }

    pub fn observation(&mut self) -> Option<String> {
        let mut places = self.places();
        places.retain(|place| self.is_observable(place));
        // The last ones are in the newest variables.
        let older = if self.chance(50) { places.len().saturating_sub(3) } else { 0 };
        let place = self.random.choice(places.split_off(older))?;
        self.note_use(&place, Access::Read);
        Some(format!("log.see(&{});", place.text))
    }

    fn statement(&mut self) -> String {
        let in_closure = self.first_local > 0;
        let choice = match in_closure && self.chance(45) {
            true => self.pick(&[0, 4, 8, 8, 8, 12, 16]),
            false => self.random.u32(0..if self.depth > 2 { 32 } else { 54 }),
        };
        let text = match choice {
            _ if self.has_heap && self.chance(25) => self.heap_statement(),
            0..=3 => self.assignment(),
            4..=7 => Some(self.compound_assignment()),
            8..=10 => Some(self.format_macro()),
            11..=13 => Some(self.discard()),
            14..=18 => {
                let (text, subject) = self.subject();
                Some(format!("let {} = {text};", self.pattern(&subject, false)))
            }
            19..=20 => self.reinitialisation().or_else(|| self.destructuring_assignment()),
            21 => self.destructuring_assignment(),
            22..=24 => Some(self.extending_let()),
            25..=26 => self.reference(),
            27 => Some(self.late_initialisation()),
            28 => self.call(),
            29..=31 => None,
            32..=34 => Some(self.let_else()),
            35..=38 => Some(self.if_else(None)),
            39..=42 => Some(self.match_on(None)),
            43..=45 => Some(self.looping()),
            46 => Some(self.block(None)),
            _ => Some(self.closure_statements()),
        };
        text.unwrap_or_else(|| {
            let ty = self.any_type();
            let is_update = ty.kind == Kind::Pair && self.chance(50);
            let value = if is_update { self.struct_update(&ty) } else { self.value(&ty) };
            format!("let mut {} = {value};", self.declare(&ty))
        })
    }

    /// Whether a place can be given a value, whether or not it has one.
    fn is_assignable(&self, place: &Place) -> bool {
        let Some(part) = &place.part else { return false };
        let is_within_moved = |moved: &Part| moved.contains(part) && moved != part;
        let can_be_empty = place.most == Access::Move
            && part.root >= self.first_local
            && self.variables[part.root].is_mutable
            && !self.is_lent(part, Access::Write)
            && !self.moved.iter().any(is_within_moved);
        place.ty.is_data() && (can_be_empty || self.allows(place, Access::Write))
    }

    /// A value for a place, which it may be moved out of. The place is full afterwards.
    fn assigned(&mut self, place: &Place) -> String {
        let may_empty = place.most == Access::Move
            && place.part.as_ref().is_some_and(|part| part.root >= self.first_local);
        let value = self.scoped(|this| {
            if !may_empty || !place.part.as_ref().is_some_and(|part| part.path.is_empty()) {
                this.lend(place, Access::Read);
            }
            this.value(&place.ty)
        });
        self.fill(place);
        value
    }

    fn fill(&mut self, place: &Place) {
        self.note_use(place, Access::Write);
        self.moved.retain(|moved| !place.part.as_ref().is_some_and(|part| part.contains(moved)));
    }

    fn target(&mut self, only_empty: bool) -> Option<Place> {
        let mut places = self.places();
        places
            .retain(|it| self.is_assignable(it) && !(only_empty && self.allows(it, Access::Read)));
        self.random.choice(places)
    }

    pub fn assignment(&mut self) -> Option<String> {
        if self.chance(15) {
            let ty = self.any_type();
            let value = self.value(&ty);
            return Some(format!("{} = {value};", self.temporary(&ty, Access::Write).text));
        }
        let place = self.target(false)?;
        if place.ty == Type::CELL && self.chance(70) && self.allows(&place, Access::Read) {
            self.note_use(&place, Access::Read);
            return Some(format!("{}.set({});", place.text, self.serial()));
        }
        Some(format!("{} = {};", place.text, self.assigned(&place)))
    }

    /// Fills a place of which all or a part may have been moved.
    pub fn reinitialisation(&mut self) -> Option<String> {
        let (place, before) = (self.target(true)?, self.moved.clone());
        let text = format!("{} = {};", place.text, self.assigned(&place));
        if self.chance(60) {
            return Some(text);
        }
        self.moved.extend(before);
        Some(format!("if log.flip() {{ {text} }}"))
    }

    fn destructuring_assignment(&mut self) -> Option<String> {
        let (first, other) = (self.target(false)?, self.any_type());
        let second = self.scoped(|this| {
            this.lend(&first, Access::Write);
            this.target(false).filter(|_| this.chance(60))
        });
        let kind = self.pick(&[Kind::Tuple, Kind::Pair, Kind::Wrap]);
        let mut types = [&first.ty, second.as_ref().map_or(&other, |place| &place.ty)];
        let mut targets = [first.text.clone(), second.clone().map_or("_".into(), |it| it.text)];
        if self.chance(50) {
            types.reverse();
            targets.reverse();
        }
        let ty = kind.of(types);
        let value = self.value(&ty);
        [Some(first), second].iter().flatten().for_each(|place| self.fill(place));
        Some(format!("{} = {value};", ty.assemble(&targets)))
    }

    fn compound_assignment(&mut self) -> String {
        self.scoped(|this| {
            let found = this.chance(75).then(|| this.place(Access::Write, Type::has_operators));
            let place = found.flatten().unwrap_or_else(|| {
                let ty = this.operand_type();
                this.temporary(&ty, Access::Write)
            });
            // A number's `+=` borrows it only after the value, which may then use it.
            if place.ty != Type::NUMBER {
                this.lend(&place, Access::Write);
            }
            format!("{} += {};", place.text, this.value(&place.ty))
        })
    }

    fn discard(&mut self) -> String {
        let ty = self.any_type();
        let value = match self.chance(60).then(|| self.place(Access::Move, Type::is_data)) {
            Some(Some(place)) => place.text,
            _ => self.value(&ty),
        };
        match self.random.u32(0..9) {
            0..=1 => format!("{value};"),
            2 => format!("let _ = {value};"),
            3 => format!("_ = {value};"),
            4 => format!("drop({value});"),
            5 => format!("let _unused = pass(&{{ {value} }});"),
            6 => format!("{};", self.number()),
            _ => format!("if log.flip() {{ drop({value}); }}"),
        }
    }

    fn extending_let(&mut self) -> String {
        let (ty, access) = (self.any_type(), self.pick(&[Access::Read, Access::Write]));
        let (value, ty) = self.extending(&ty, access);
        match self.chance(15) {
            true => format!("let _ = {value};"),
            false => format!("let mut {} = {value};", self.declare(&ty)),
        }
    }

    fn reference(&mut self) -> Option<String> {
        let (prefix, kind, access) =
            self.pick(&[("&", Kind::Shared, Access::Read), ("&mut ", Kind::Unique, Access::Write)]);
        let place = self.place(access, Type::is_data).filter(|it| !it.text.contains("token("))?;
        self.lend(&place, access);
        let text = format!(
            "let {} = {prefix}{};",
            self.declare_as(&kind.of([&place.ty]), false),
            place.text
        );
        Some(if self.chance(60) { format!("{text}\n{}", self.closure_statements()) } else { text })
    }

    /// A variable that is dropped after a later one, though it is filled after it, or never.
    fn late_initialisation(&mut self) -> String {
        let ty = self.any_type();
        let (value, id, root) = (self.value(&ty), self.serial(), self.variables.len());
        let name = self.declare(&ty);
        let start = format!("let mut {name}: {ty}; let _between = log.token({id}u64);");
        if self.chance(50) {
            return format!("{start} {name} = {value};");
        }
        self.moved.push(Part::whole(root));
        format!("{start} if log.flip() {{ {name} = {value}; }}")
    }

    fn format_macro(&mut self) -> String {
        self.scoped(|this| {
            let start = match this.random.u32(0..8) {
                0..=2 => "assert!(log.often(), ".to_owned(),
                3 => {
                    let ty = this.operand_type();
                    let name = this.pick(&["assert_eq", "assert_ne", "assert_ne"]);
                    format!("{name}!({}, {}, ", this.compared(&ty), this.compared(&ty))
                }
                4..=5 => "if log.seldom() { panic!(".to_owned(),
                _ => format!("if log.never() {{ {}!(", this.pick(&["println", "eprint"])),
            };
            let (mut template, mut arguments) = (String::new(), String::new());
            for _ in 0..this.random.u32(1..3) {
                let place = this.chance(75).then(|| this.place(Access::Read, Type::is_data));
                let Some(Some(place)) = place else {
                    let (ty, is_number) = (this.any_type(), this.chance(50));
                    let value = if is_number { this.number() } else { this.construct(&ty) };
                    (template, arguments) = (template + "{:?} ", format!("{arguments}, {value}"));
                    continue;
                };
                this.lend(&place, Access::Read);
                if place.text.chars().all(char::is_alphanumeric) && this.chance(60) {
                    template += &format!("{{{}:?}} ", place.text);
                } else {
                    template += "{:?} ";
                    arguments += &format!(", {}{}", this.pick(&["", "", "&"]), place.text);
                }
            }
            let end = if start.starts_with("if") { " }" } else { "" };
            format!("{start}\"<{template}>\"{arguments});{end}")
        })
    }
}
