//! Which variables code may use, and how, so that the borrow checker accepts it.
//!
//! Code is generated in the order in which it runs, so a move hides its variable from then on.

use super::program::Generator;
use super::types::Type;

/// Few, so that they shadow each other, and awkward for C++.
const NAMES: [&str; 16] = [
    "a",
    "b",
    "x",
    "y",
    "v1",
    "s0",
    "int",
    "class",
    "lane",
    "r#fn",
    "größe",
    "threadIdx",
    "__device__",
    "template",
    "this",
    "errno",
];

#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Access {
    None,
    Read,
    Write,
    Move,
}

#[derive(Clone)]
pub struct Variable {
    pub name: String,
    /// For a reference, what it refers to. For a closure, its result.
    pub ty: Type,
    pub role: Role,
    pub mutable: bool,
    /// The most that the borrows and loops around the current code allow.
    pub access: Access,
    pub moved: bool,
}

#[derive(Clone, PartialEq)]
pub enum Role {
    Value,
    Reference,
    /// With the type of its parameter.
    Closure(Type),
}

#[derive(Clone)]
pub struct Place {
    pub text: String,
    pub ty: Type,
    /// The variable that it is in.
    pub root: usize,
    /// It is neither behind a reference nor in an array.
    movable: bool,
}

impl Generator {
    pub fn name(&mut self) -> String {
        self.pick(&NAMES).to_owned()
    }

    /// A name that no variable from position `start` on has.
    pub fn name_unused_since(&mut self, start: usize) -> String {
        let name = self.name();
        let taken = self.variables[start..].iter().any(|variable| variable.name == name);
        if taken { format!("n{}", self.serial()) } else { name }
    }

    pub fn declare(&mut self, name: &str, ty: &Type, role: Role, mutable: bool) {
        let (name, ty, access) = (name.to_owned(), ty.clone(), Access::Move);
        self.variables.push(Variable { name, ty, role, mutable, access, moved: false });
    }

    /// Forgets afterwards what `body` declares.
    pub fn scoped<T>(&mut self, body: impl FnOnce(&mut Self) -> T) -> T {
        self.restricted(|_, _| Access::Move, body)
    }

    /// The same, and meanwhile limits the access to each variable.
    pub fn restricted<T>(
        &mut self,
        limit: impl Fn(usize, &Variable) -> Access,
        body: impl FnOnce(&mut Self) -> T,
    ) -> T {
        let before: Vec<Access> = self.variables.iter().map(|variable| variable.access).collect();
        for (index, variable) in self.variables.iter_mut().enumerate() {
            let most = limit(index, variable);
            variable.access = if most < variable.access { most } else { variable.access };
        }
        let result = body(self);
        self.variables.truncate(before.len());
        self.variables.iter_mut().zip(before).for_each(|(variable, old)| variable.access = old);
        result
    }

    /// Limits the access to one variable.
    pub fn holding<T>(
        &mut self,
        root: usize,
        most: Access,
        body: impl FnOnce(&mut Self) -> T,
    ) -> T {
        self.restricted(|index, _| if index == root { most } else { Access::Move }, body)
    }

    /// The positions of the variables that are not shadowed and allow some access, moved or not.
    pub fn nameable(&self, access: Access) -> Vec<usize> {
        let usable = |&index: &usize| {
            let variable = &self.variables[index];
            let shadowed = self.variables[index + 1..].iter().any(|it| it.name == variable.name);
            !shadowed && variable.access >= access && (access != Access::Write || variable.mutable)
        };
        (0..self.variables.len()).filter(usable).collect()
    }

    /// A place whose type passes a test. `Access::Move` gives one that is then moved from.
    pub fn place(&mut self, access: Access, accept: impl Fn(&Type) -> bool) -> Option<Place> {
        let mut places = Vec::new();
        for root in self.nameable(access) {
            let Variable { name, ty, role, moved, .. } = self.variables[root].clone();
            match role {
                _ if moved => {}
                Role::Value => {
                    self.parts(Place { text: name, ty, root, movable: true }, &mut places)
                }
                Role::Reference => {
                    let whole = Place { text: format!("(*{name})"), ty, root, movable: false };
                    let first_part = places.len() + 1;
                    self.parts(whole, &mut places);
                    if self.random.bool() {
                        for part in &mut places[first_part..] {
                            part.text = part.text.replacen(&format!("(*{name})"), &name, 1);
                        }
                    }
                }
                Role::Closure(_) => {}
            }
        }
        places.retain(|place| accept(&place.ty) && (access != Access::Move || place.movable));
        let place = self.random.choice(places)?;
        self.variables[place.root].moved = access == Access::Move;
        Some(place)
    }

    /// Lists a place and those within it.
    fn parts(&mut self, whole: Place, places: &mut Vec<Place>) {
        places.push(whole.clone());
        let mut visit = |this: &mut Self, step: String, ty: &Type, movable: bool| {
            let (text, movable) = (format!("{}{step}", whole.text), whole.movable && movable);
            this.parts(Place { text, ty: ty.clone(), root: whole.root, movable }, places);
        };
        match &whole.ty {
            Type::Tuple(elements) => {
                (0..).zip(elements).for_each(|(i, ty)| visit(self, format!(".{i}"), ty, true));
            }
            Type::Defined(definition) if !definition.is_enum => {
                let fields = (0..).zip(&definition.variants[0]);
                fields.for_each(|(i, ty)| visit(self, format!(".f{i}"), ty, true));
            }
            Type::Array(element, length @ 1..) => {
                let index = match self.random.u32(0..40) {
                    0 => format!("[log.next() as usize % {}]", length + 1),
                    1..20 => format!("[log.next() as usize % {length}]"),
                    _ => format!("[{}]", self.random.usize(..length)),
                };
                visit(self, index, element, false);
            }
            _ => {}
        }
    }
}
