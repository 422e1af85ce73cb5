//! Variables, the places within them and within temporaries, and what may be done with each.

use super::Generator;
use super::heap::Heap;
use super::types::{Kind, Type};

#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Access {
    Read,
    Write,
    Move,
}

#[derive(Clone)]
pub struct Variable {
    pub ty: Type,
    pub is_mutable: bool,
}

/// A variable, or a field or element within one.
#[derive(Clone, PartialEq)]
pub struct Part {
    pub root: usize,
    pub path: Vec<usize>,
}

impl Part {
    pub fn whole(root: usize) -> Self {
        Self { root, path: Vec::new() }
    }

    pub fn then(&self, step: usize) -> Self {
        Self { root: self.root, path: [&self.path[..], &[step]].concat() }
    }

    pub fn contains(&self, other: &Self) -> bool {
        self.root == other.root && other.path.starts_with(&self.path)
    }

    pub fn overlaps(&self, other: &Self) -> bool {
        self.contains(other) || other.contains(self)
    }
}

#[derive(Clone)]
pub struct Loan {
    pub part: Part,
    pub is_unique: bool,
    /// Its holder has a destructor, so it lasts to the end of the block.
    pub is_pinned: bool,
}

#[derive(Clone)]
pub struct Place {
    pub text: String,
    pub ty: Type,
    /// `None` in a temporary.
    pub part: Option<Part>,
    /// The most that the way to it allows.
    pub most: Access,
    /// Whether `part` is the place itself, and not an array or a guard around it.
    pub is_exact: bool,
}

impl Place {
    /// A place within this one. Without a step, the borrow checker cannot tell it from this one.
    pub fn inner(&self, text: String, ty: &Type, step: Option<usize>, most: Access) -> Self {
        let step = step.filter(|_| self.is_exact);
        let part = self.part.as_ref().map(|it| step.map_or(it.clone(), |step| it.then(step)));
        let most = if most < self.most { most } else { self.most };
        Self { text, ty: ty.clone(), part, most, is_exact: step.is_some() }
    }
}

impl Generator {
    /// Returns the variable's name.
    pub fn declare(&mut self, ty: &Type) -> String {
        self.declare_as(ty, true)
    }

    pub fn declare_as(&mut self, ty: &Type, is_mutable: bool) -> String {
        self.visible.push(self.variables.len());
        self.variables.push(Variable { ty: ty.clone(), is_mutable });
        format!("v{}", self.variables.len() - 1)
    }

    /// Forgets afterwards what `body` declares and borrows.
    pub fn scoped<T>(&mut self, body: impl FnOnce(&mut Self) -> T) -> T {
        let (visible, loans) = (self.visible.len(), self.loans.len());
        let result = body(self);
        self.visible.truncate(visible);
        self.loans.truncate(loans);
        result
    }

    /// Ends the use of the references and closures from a position on, and so their loans.
    pub fn release(&mut self, first_variable: usize, first_loan: usize) {
        for root in first_variable..self.variables.len() {
            if !self.variables[root].ty.is_data() {
                self.moved.push(Part::whole(root));
            }
        }
        let ended = self.loans.split_off(first_loan.min(self.loans.len()));
        self.loans.extend(ended.into_iter().filter(|loan| loan.is_pinned));
    }

    pub fn is_lent(&self, part: &Part, access: Access) -> bool {
        let forbids = |loan: &Loan| loan.is_unique || access != Access::Read;
        self.loans.iter().any(|loan| loan.part.overlaps(part) && forbids(loan))
    }

    pub fn allows(&self, place: &Place, access: Access) -> bool {
        let Some(part) = &place.part else { return access <= place.most };
        let is_permitted = match access {
            Access::Read => true,
            Access::Write => self.variables[part.root].is_mutable || place.most == Access::Write,
            Access::Move => part.root >= self.first_movable,
        };
        is_permitted
            && access <= place.most
            && !self.is_lent(part, access)
            && !self.moved.iter().any(|moved| moved.overlaps(part))
    }

    pub fn note_use(&mut self, place: &Place, access: Access) {
        if let Some(part) = &place.part {
            self.uses.push((part.clone(), access));
            self.moved.extend((access == Access::Move).then(|| part.clone()));
        }
    }

    pub fn lend(&mut self, place: &Place, access: Access) {
        let is_unique = access != Access::Read;
        self.loans.extend(place.part.clone().map(|part| Loan {
            part,
            is_unique,
            is_pinned: false,
        }));
    }

    /// Every place in a variable, whatever its state.
    pub fn places(&mut self) -> Vec<Place> {
        let mut places = Vec::new();
        for root in self.visible.clone() {
            let (text, ty) = (format!("v{root}"), self.variables[root].ty.clone());
            let part = Some(Part::whole(root));
            self.list(Place { text, ty, part, most: Access::Move, is_exact: true }, &mut places);
        }
        places
    }

    /// Lists a place and those within it.
    fn list(&mut self, place: Place, places: &mut Vec<Place>) {
        let (text, parts) = (&place.text, &place.ty.parts);
        let field = |(step, name): (usize, String)| {
            place.inner(format!("{text}.{name}"), &parts[step], Some(step), Access::Move)
        };
        let inner = match place.ty.kind {
            Kind::Tuple | Kind::Wrap => {
                (0..parts.len()).map(|step| field((step, step.to_string()))).collect()
            }
            Kind::Pair => vec![field((0, "a".into())), field((1, "b".into()))],
            Kind::Token if self.chance(40) => {
                vec![place.inner(format!("{text}.id"), &Type::NUMBER, None, Access::Write)]
            }
            Kind::Guard => {
                let text = match self.random.u32(0..3) {
                    0 => format!("{text}.a"),
                    1 => format!("(*{text})"),
                    _ => format!("{text}[log.token(99u64)]"),
                };
                vec![place.inner(text, &parts[0], None, Access::Write)]
            }
            Kind::Array | Kind::Heap(Heap::Vec | Heap::VecDeque) => {
                let index = self.pick(&["0", "1", "log.index()", "log.index()"]);
                vec![place.inner(format!("{text}[{index}]"), &parts[0], None, Access::Write)]
            }
            Kind::Shared | Kind::Unique | Kind::Heap(Heap::Box | Heap::Rc | Heap::Arc) => {
                let (most, step) = match place.ty.kind {
                    Kind::Shared => (Access::Read, Some(0)),
                    Kind::Unique => (Access::Write, Some(0)),
                    Kind::Heap(Heap::Box) => (Access::Move, Some(0)),
                    _ => (Access::Read, None),
                };
                let mut target = place.inner(format!("(*{text})"), &parts[0], step, most);
                if matches!(parts[0].kind, Kind::Pair | Kind::Tuple) && self.chance(50) {
                    // Its fields are reached by auto-deref.
                    let explicit = std::mem::replace(&mut target.text, text.clone());
                    let at = places.len();
                    self.list(target, places);
                    places[at].text = explicit;
                    Vec::new()
                } else {
                    vec![target]
                }
            }
            Kind::Heap(kind) => Vec::from_iter(self.place_within(kind, &place)),
            _ => Vec::new(),
        };
        places.push(place);
        inner.into_iter().for_each(|place| self.list(place, places));
    }

    /// Uses a place in a variable.
    pub fn place(&mut self, access: Access, accept: impl Fn(&Type) -> bool) -> Option<Place> {
        let mut places = self.places();
        places.retain(|place| accept(&place.ty) && self.allows(place, access));
        let place = self.random.choice(places)?;
        self.note_use(&place, access);
        Some(place)
    }

    /// A place in a temporary that has more to drop.
    pub fn temporary(&mut self, ty: &Type, access: Access) -> Place {
        let (value, id) = (self.value(ty), self.serial());
        let text = match self.random.u32(0..if access == Access::Move { 3 } else { 7 }) {
            _ if self.has_heap && self.chance(25) => {
                format!("Box::new(({value}, log.token({id}u64))).0")
            }
            0 => format!("({value}, log.token({id}u64)).0"),
            1 => format!("(Pair {{ a: log.token({id}u64), b: {value} }}).b"),
            2 => format!("Wrap({value}, log.token({id}u64)).0"),
            3 => format!("log.guard({id}u64, {value}).a"),
            4 => format!("log.guard({id}u64, {value})[log.token({}u64)]", self.serial()),
            _ => format!("(*log.guard({id}u64, {value}))"),
        };
        Place { text, ty: ty.clone(), part: None, most: access, is_exact: true }
    }

    /// Borrows a place of a type, in a variable or else in a temporary.
    pub fn borrowed(&mut self, ty: &Type, access: Access) -> Place {
        let found = if self.chance(65) { self.place(access, |it| it == ty) } else { None };
        let place = found.unwrap_or_else(|| self.temporary(ty, access));
        self.lend(&place, access);
        place
    }
}
