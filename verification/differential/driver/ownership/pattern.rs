//! Patterns, and what they are matched against.

use super::Generator;
use super::place::{Access, Place};
use super::types::{Kind, Type};

/// What a pattern, or a part of one, is matched against.
#[derive(Clone)]
pub struct Subject {
    place: Place,
    /// The default binding mode, where `Move` is by value.
    mode: Access,
    /// Whether a binding may take it.
    binds: bool,
}

impl Subject {
    pub fn temporary(ty: &Type) -> Self {
        let (text, ty) = (String::new(), ty.clone());
        Self::of(Place { text, ty, part: None, most: Access::Move, is_exact: true }, Access::Move)
    }

    fn of(place: Place, mode: Access) -> Self {
        Self { place, mode, binds: true }
    }

    pub fn ty(&self) -> &Type {
        &self.place.ty
    }

    fn part(&self, ty: &Type, step: Option<usize>) -> Self {
        Self { place: self.place.inner(String::new(), ty, step, Access::Move), ..*self }
    }
}

impl Generator {
    /// An expression to match on.
    pub fn subject(&mut self) -> (String, Subject) {
        let choice = self.random.u32(0..20);
        if choice < 10 {
            // It may be partly moved, since a pattern uses only what it binds or tests.
            let mut places = self.places();
            places.retain(|place| {
                let is_gone = |part| self.moved.iter().any(|moved| moved.contains(part));
                let is_usable = |part| !is_gone(part) && !self.is_lent(part, Access::Read);
                let is_open = matches!(place.ty.kind, Kind::Tuple | Kind::Pair | Kind::Array);
                place.ty.is_data()
                    && (is_open && place.is_exact && !place.text.contains('*')
                        || self.allows(place, Access::Read))
                    && place.part.as_ref().is_some_and(is_usable)
            });
            let has_parts = self.chance(75);
            places.retain(|place| !has_parts || !place.ty.parts.is_empty());
            if let Some(place) = self.random.choice(places) {
                return (place.text.clone(), Subject::of(place, Access::Move));
            }
        }
        let mut ty = self.any_type();
        if ty.parts.is_empty() || ty.kind == Kind::Guard {
            ty = Kind::Option.of([&ty]);
        }
        match choice {
            10..=13 => {
                let (prefix, mode) = self.pick(&[("&", Access::Read), ("&mut ", Access::Write)]);
                let place = self.borrowed(&ty, mode);
                (
                    format!("{prefix}{}", place.text),
                    Subject::of(Place { part: None, ..place }, mode),
                )
            }
            14..=15 => {
                let access = self.pick(&[Access::Write, Access::Move]);
                let place = self.temporary(&ty, access);
                (place.text.clone(), Subject::of(place, Access::Move))
            }
            _ => (format!("pass({})", self.value(&ty)), Subject::temporary(&ty)),
        }
    }

    /// Declares the variables that it binds.
    pub fn pattern(&mut self, on: &Subject, refutable: bool) -> String {
        if self.chance(80) { self.structure(on, refutable) } else { self.subpattern(on, refutable) }
    }

    fn subpattern(&mut self, on: &Subject, refutable: bool) -> String {
        match self.random.u32(0..20) {
            0..=5 => "_".to_owned(),
            6..=13 => self.bind(on).unwrap_or("_".to_owned()),
            14..=15 => {
                // What is within can still be tested, and copied before the whole is taken.
                let inner = self.structure(&Subject { binds: false, ..on.clone() }, refutable);
                self.bind(on).map_or(inner.clone(), |name| format!("{name} @ {inner}"))
            }
            _ => self.structure(on, refutable),
        }
    }

    fn bind(&mut self, on: &Subject) -> Option<String> {
        let (place, ty) = (&on.place, on.ty());
        let reference = |access| if access == Access::Read { Kind::Shared } else { Kind::Unique };
        if on.mode != Access::Move {
            return on.binds.then(|| self.declare_as(&reference(on.mode).of([ty]), false));
        }
        let taking = if ty.is_copy() { Access::Read } else { Access::Move };
        if (on.binds || ty.is_copy()) && self.chance(75) && self.allows(place, taking) {
            self.note_use(place, taking);
            return Some(format!("mut {}", self.declare(ty)));
        }
        let (keyword, access) = self.pick(&[("ref", Access::Read), ("ref mut", Access::Write)]);
        (on.binds && self.allows(place, access)).then(|| {
            self.note_use(place, access);
            self.lend(place, access);
            format!("{keyword} {}", self.declare_as(&reference(access).of([ty]), false))
        })
    }

    fn structure(&mut self, on: &Subject, refutable: bool) -> String {
        let ty = on.ty();
        let tests = refutable && self.allows(&on.place, Access::Read);
        match ty.kind {
            Kind::Array if self.chance(60) => self.slice(on, refutable),
            Kind::Tuple | Kind::Pair | Kind::Wrap | Kind::Array => {
                if refutable
                    && ty.parts.len() > 1
                    && self.chance(30)
                    && let Some(alternatives) = self.alternatives(on)
                {
                    return alternatives;
                }
                let parts: Vec<String> = (ty.parts.iter().enumerate())
                    .map(|(step, ty)| self.subpattern(&on.part(ty, Some(step)), refutable))
                    .collect();
                match (ty.kind, &parts[..]) {
                    (Kind::Pair, [a, b]) if self.chance(40) => format!("Pair {{ b: {b}, a: {a} }}"),
                    _ => ty.assemble(&parts),
                }
            }
            Kind::Option | Kind::Either if tests => {
                self.note_use(&on.place, Access::Read);
                let inner = |this: &mut Self, step: usize| {
                    this.subpattern(&on.part(&ty.parts[step], None), refutable)
                };
                match (ty.kind, self.random.u32(0..10)) {
                    (Kind::Option, 0) => "None".to_owned(),
                    (Kind::Option, _) => format!("Some({})", inner(self, 0)),
                    (_, 0..=1) => format!("Either::Left({})", inner(self, 0)),
                    (_, 2..=4) => {
                        let a = inner(self, 0);
                        let both = self.pick(&[format!("{a}, _"), format!("_, {a}")]);
                        format!("(Either::Left({a}) | Either::Both({both}))")
                    }
                    _ => {
                        // Both fields count as the whole enum, and neither may hide the other.
                        let (moved, a) = (self.moved.len(), inner(self, 0));
                        let taken = self.moved.split_off(moved);
                        let b = inner(self, 1);
                        self.moved.extend(taken);
                        format!("Either::Both({a}, {b})")
                    }
                }
            }
            Kind::Number if tests => {
                self.note_use(&on.place, Access::Read);
                self.pick(&["0..=5", "(1 | 3 | 5 | 7 | 9)", "(4..)"]).to_owned()
            }
            _ => self.bind(on).unwrap_or("_".to_owned()),
        }
    }

    /// Binds one variable to either the first part or the last.
    fn alternatives(&mut self, on: &Subject) -> Option<String> {
        let (ty, last) = (on.ty(), on.ty().parts.len() - 1);
        (ty.parts[0] == ty.parts[last]).then_some(())?;
        let name = self.bind(&on.part(&ty.parts[0], None))?;
        let with_name_at = |at| {
            let part = |step| if step == at { name.clone() } else { "_".to_owned() };
            ty.assemble(&Vec::from_iter((0..=last).map(part)))
        };
        Some(format!("({} | {})", with_name_at(0), with_name_at(last)))
    }

    fn slice(&mut self, on: &Subject, refutable: bool) -> String {
        let elements = &on.ty().parts;
        let start = self.random.usize(0..elements.len());
        let end = self.random.usize(start..=elements.len());
        let element = |this: &mut Self, step: usize| {
            this.subpattern(&on.part(&elements[step], Some(step)), refutable)
        };
        let mut parts: Vec<String> = (0..start).map(|step| element(self, step)).collect();
        let mut rest = "..".to_owned();
        let middle: Vec<Subject> = (start..end).map(|at| on.part(&elements[0], Some(at))).collect();
        if middle.len() >= 2
            && on.binds
            && on.mode == Access::Move
            && middle.iter().all(|it| self.allows(&it.place, Access::Move))
            && self.chance(60)
        {
            middle.iter().for_each(|it| self.note_use(&it.place, Access::Move));
            let ty = Type { kind: Kind::Array, parts: elements[start..end].to_vec() };
            rest = format!("mut {} @ ..", self.declare(&ty));
        }
        parts.push(rest);
        parts.extend((end..elements.len()).map(|step| element(self, step)));
        format!("[{}]", parts.join(", "))
    }
}
