//! Expressions. Each can be an operand of anything.

use super::Generator;
use super::place::Access;
use super::types::{Kind, Type};

impl Generator {
    /// Whether to write something compound here, which takes from the budget.
    pub fn spend(&mut self, percent: u32) -> bool {
        let spends = self.budget > 0 && self.depth < 4 && self.chance(percent);
        self.budget -= u32::from(spends);
        spends
    }

    pub fn value(&mut self, ty: &Type) -> String {
        if !self.spend(22) {
            return self.leaf(ty);
        }
        self.depth += 1;
        let text = self.scoped(|this| this.compound(ty)).unwrap_or_else(|| self.leaf(ty));
        self.depth -= 1;
        text
    }

    fn leaf(&mut self, ty: &Type) -> String {
        let access = if ty.is_copy() { Access::Read } else { Access::Move };
        let place = if self.chance(55) { self.place(access, |it| it == ty) } else { None };
        place.map_or_else(|| self.construct(ty), |place| place.text)
    }

    pub fn construct(&mut self, ty: &Type) -> String {
        let id = self.serial();
        match ty.kind {
            Kind::Number if self.chance(50) => format!("{id}u64"),
            Kind::Number => format!("log.number({id}u64)"),
            Kind::Token => format!("log.token({id}u64)"),
            Kind::Cell => format!("Cell::new({id}u64)"),
            Kind::Parameter => format!("T::make(log, {id}u64)"),
            Kind::Guard => format!("log.guard({id}u64, {})", self.value(&ty.parts[0])),
            Kind::Option if self.chance(30) => format!("Some({})", self.value(&ty.parts[0])),
            Kind::Option => format!("log.maybe({})", self.value(&ty.parts[0])),
            Kind::Heap(kind) => self.allocation(kind, ty),
            Kind::Either => {
                let (a, b) = (&ty.parts[0], &ty.parts[1]);
                match self.random.u32(0..8) {
                    0 => format!("Either::<{a}, {b}>::Neither"),
                    1..=2 => format!("Either::<{a}, {b}>::Left({})", self.value(a)),
                    _ => format!("Either::Both({}, {})", self.value(a), self.value(b)),
                }
            }
            Kind::Pair if self.chance(25) => {
                let (b, a) = (self.value(&ty.parts[1]), self.value(&ty.parts[0]));
                format!("(Pair {{ b: {b}, a: {a} }})")
            }
            _ => {
                let parts: Vec<String> = ty.parts.iter().map(|part| self.value(part)).collect();
                let text = ty.assemble(&parts);
                if ty.kind == Kind::Pair { format!("({text})") } else { text }
            }
        }
    }

    fn compound(&mut self, ty: &Type) -> Option<String> {
        if ty.kind == Kind::Pair && self.chance(35) {
            return Some(self.struct_update(ty));
        }
        if ty.kind == Kind::Number && self.chance(50) {
            return Some(self.number());
        }
        Some(match self.random.u32(0..24) {
            0..=1 => format!("({})", self.if_else(Some(ty))),
            2..=3 => format!("({})", self.match_on(Some(ty))),
            4..=6 => format!("({})", self.block(Some(ty))),
            7 => format!("({})", self.labelled_block(ty)),
            8..=11 if self.result.kind == Kind::Option => format!("log.maybe({})?", self.value(ty)),
            8..=11 => {
                format!("(if log.seldom() {{ {} }} else {{ {} }})", self.jump(), self.value(ty))
            }
            12..=13 => format!("second({}, {})", self.value(&Type::TOKEN), self.value(ty)),
            14..=15 => {
                let access = if ty.is_copy() { Access::Read } else { Access::Move };
                self.temporary(ty, access).text
            }
            16 => {
                let place = self.borrowed(ty, Access::Write).text;
                format!("mem::replace(&mut {place}, {})", self.value(ty))
            }
            17..=18 if ty.has_operators() => format!("({} + {})", self.value(ty), self.value(ty)),
            19 => format!("log.maybe({}).unwrap()", self.value(ty)),
            20 => format!("({{ let last = {}; (last, {}).0 }})", self.value(ty), self.number()),
            _ => self.closure_argument(ty),
        })
    }

    /// Takes only one field from its base.
    pub fn struct_update(&mut self, ty: &Type) -> String {
        let given = self.random.usize(0..2);
        let (value, taken) = (self.value(&ty.parts[given]), &ty.parts[1 - given]);
        let access = if taken.is_copy() { Access::Read } else { Access::Move };
        let mut bases = Vec::new();
        for base in self.places().into_iter().filter(|place| place.ty == *ty) {
            let field = base.inner(base.text.clone(), taken, Some(1 - given), Access::Move);
            bases.extend(self.allows(&field, access).then_some(field));
        }
        let base = self.random.choice(bases).inspect(|field| self.note_use(field, access));
        let base = base.map_or_else(|| self.construct(ty), |field| field.text);
        format!("(Pair {{ {}: {value}, ..{base} }})", ["a", "b"][given])
    }

    /// A number that takes a borrow or a temporary to work out.
    pub fn number(&mut self) -> String {
        self.scoped(|this| {
            let receiver = match this.random.u32(0..8) {
                0 => format!("{}.plus", this.borrowed(&Type::TOKEN, Access::Read).text),
                1 => format!("{}.grow", this.borrowed(&Type::TOKEN, Access::Write).text),
                2 => format!("{}.finish", this.value(&Type::TOKEN)),
                3..=4 => format!("log.token({}u64).plus", this.serial()),
                _ => {
                    let ty = this.any_type();
                    return format!("log.see(&{})", this.borrowed(&ty, Access::Read).text);
                }
            };
            format!("{receiver}({})", this.value(&Type::NUMBER))
        })
    }

    pub fn boolean(&mut self) -> String {
        self.scoped(|this| match this.random.u32(0..12) {
            0..=2 => "log.flip()".to_owned(),
            3..=4 if this.spend(100) => {
                format!("({} {} {})", this.boolean(), this.pick(&["&&", "||"]), this.boolean())
            }
            5 if this.spend(100) => format!("(!{})", this.boolean()),
            6..=7 => {
                let (ty, operator) = (this.operand_type(), this.pick(&["==", "!=", "<", ">="]));
                let left = this.compared(&ty);
                format!("({left} {operator} {})", this.compared(&ty))
            }
            8 if this.spend(100) => {
                let (text, subject) = this.subject();
                let pattern = this.pattern(&subject, true);
                format!("matches!({text}, {pattern})")
            }
            _ => format!("({} % 2 == log.index() as u64)", this.number()),
        })
    }

    /// An operand that the operator borrows.
    pub fn compared(&mut self, ty: &Type) -> String {
        if self.chance(50) { self.borrowed(ty, Access::Read).text } else { self.construct(ty) }
    }

    /// The initialiser of a `let` that extends the life of temporaries, and its type.
    pub fn extending(&mut self, ty: &Type, access: Access) -> (String, Type) {
        let (prefix, kind) =
            if access == Access::Read { ("&", Kind::Shared) } else { ("&mut ", Kind::Unique) };
        let (mut text, mut whole) = (String::new(), kind.of([ty]));
        let borrow = |this: &mut Self| match this.random.u32(0..5) {
            0..=1 => format!("{prefix}{}", this.construct(ty)),
            2 => format!("{prefix}({}, log.token({}u64)).0", this.value(ty), this.serial()),
            3 => format!("{prefix}log.guard({}u64, {}).a", this.serial(), this.value(ty)),
            _ => format!("{prefix}[{}, {}][log.index()]", this.value(ty), this.value(ty)),
        };
        text += &match self.random.u32(0..8) {
            0 => {
                format!("if {} {{ {} }} else {{ {} }}", self.boolean(), borrow(self), borrow(self))
            }
            1 => {
                let on = self.number();
                format!("match {on} {{ 0 => {}, _ => {} }}", borrow(self), borrow(self))
            }
            2 => format!("({} as {whole})", borrow(self)),
            3 => {
                whole = Kind::Array.of([&whole, &whole]);
                format!("[{}, {}]", borrow(self), borrow(self))
            }
            _ => borrow(self),
        };
        while self.chance(40) {
            let kind = self.pick(&[Kind::Tuple, Kind::Pair, Kind::Wrap, Kind::Shared, Kind::Guard]);
            (text, whole) = match kind {
                Kind::Shared => (format!("&({text})"), kind.of([&whole])),
                Kind::Guard => (format!("{{ log.token({}u64); {text} }}", self.serial()), whole),
                _ => {
                    let outer = kind.of([&whole, &Type::NUMBER]);
                    (outer.assemble(&[text, self.number()]), outer)
                }
            };
        }
        (text, whole)
    }
}
