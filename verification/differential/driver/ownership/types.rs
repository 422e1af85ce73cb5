//! The types in a program. Those with names are in `src/values.rs`.

use std::fmt::{self, Display};

use super::Generator;
use super::heap::Heap;
use super::place::Access;

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Number,
    Token,
    Cell,
    /// `T`, which is a number or a token.
    Parameter,
    Tuple,
    Pair,
    Wrap,
    Guard,
    Array,
    Option,
    Either,
    Heap(Heap),
    Shared,
    Unique,
    /// With what a call does to it. Its parts are its parameter and its result.
    Closure(Access),
}

#[derive(Clone, PartialEq)]
pub struct Type {
    pub kind: Kind,
    /// An array has one for each element.
    pub parts: Vec<Type>,
}

impl Kind {
    pub fn of<const N: usize>(self, parts: [&Type; N]) -> Type {
        Type { kind: self, parts: parts.map(Type::clone).into() }
    }
}

impl Type {
    pub const NUMBER: Self = Self { kind: Kind::Number, parts: Vec::new() };
    pub const TOKEN: Self = Self { kind: Kind::Token, parts: Vec::new() };
    pub const CELL: Self = Self { kind: Kind::Cell, parts: Vec::new() };
    pub const PARAMETER: Self = Self { kind: Kind::Parameter, parts: Vec::new() };
    pub const UNIT: Self = Self { kind: Kind::Tuple, parts: Vec::new() };

    pub fn is_copy(&self) -> bool {
        match self.kind {
            Kind::Number | Kind::Shared => true,
            Kind::Tuple | Kind::Array | Kind::Option => self.parts.iter().all(Self::is_copy),
            _ => false,
        }
    }

    pub fn may_drop(&self) -> bool {
        match self.kind {
            Kind::Token | Kind::Parameter | Kind::Guard => true,
            Kind::Heap(_) => true,
            Kind::Shared | Kind::Unique => false,
            _ => self.parts.iter().any(Self::may_drop),
        }
    }

    /// Whether it has no reference or closure in it.
    pub fn is_data(&self) -> bool {
        !matches!(self.kind, Kind::Shared | Kind::Unique | Kind::Closure(_))
            && self.parts.iter().all(Self::is_data)
    }

    pub fn has_operators(&self) -> bool {
        matches!(self.kind, Kind::Number | Kind::Token | Kind::Parameter)
    }

    pub fn instantiated(&self, argument: &Self) -> Self {
        let parts = self.parts.iter().map(|part| part.instantiated(argument)).collect();
        if self.kind == Kind::Parameter { argument.clone() } else { Self { parts, ..*self } }
    }

    /// The expression or pattern of a type that has only one form, from those of its parts.
    pub fn assemble(&self, parts: &[String]) -> String {
        match (self.kind, parts) {
            (Kind::Pair, [a, b]) => format!("Pair {{ a: {a}, b: {b} }}"),
            (Kind::Wrap, _) => format!("Wrap({})", parts.join(", ")),
            (Kind::Array, _) => format!("[{}]", parts.join(", ")),
            _ => format!("({})", parts.join(", ")),
        }
    }
}

impl Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let parts: Vec<String> = self.parts.iter().map(Self::to_string).collect();
        let all = parts.join(", ");
        match self.kind {
            Kind::Number => write!(f, "u64"),
            Kind::Token => write!(f, "Token<'a>"),
            Kind::Cell => write!(f, "Cell<u64>"),
            Kind::Parameter => write!(f, "T"),
            Kind::Tuple => write!(f, "({all})"),
            Kind::Pair => write!(f, "Pair<{all}>"),
            Kind::Wrap => write!(f, "Wrap<{all}>"),
            Kind::Guard => write!(f, "Guard<'a, {all}>"),
            Kind::Array => write!(f, "[{}; {}]", parts[0], parts.len()),
            Kind::Option => write!(f, "Option<{all}>"),
            Kind::Either => write!(f, "Either<{all}>"),
            Kind::Heap(kind) => f.write_str(&kind.name(&all)),
            Kind::Shared => write!(f, "&{all}"),
            Kind::Unique => write!(f, "&mut {all}"),
            Kind::Closure(_) => write!(f, "_"),
        }
    }
}

impl Generator {
    /// The list is short, so that the programs of a batch share the code of generic helpers.
    pub fn new_type(&mut self) -> Type {
        let number = &Type::NUMBER;
        let owner = &if self.is_generic && self.chance(80) { Type::PARAMETER } else { Type::TOKEN };
        let (plain, both) = (&Kind::Pair.of([number, number]), &Kind::Pair.of([owner, owner]));
        if self.has_heap && self.chance(88) {
            return self.heap_type(owner);
        }
        match self.random.u32(if self.has_heap { 20..26 } else { 0..26 }) {
            0..=2 => owner.clone(),
            3 => number.clone(),
            4 => Type::CELL,
            5..=6 => plain.clone(),
            7..=8 => both.clone(),
            9 => Kind::Tuple.of([number, number]),
            10 => Kind::Tuple.of([owner, owner, owner]),
            11 => Kind::Tuple.of([plain, owner]),
            12 => Kind::Wrap.of([owner, number]),
            13 => Kind::Wrap.of([both, owner]),
            14 => Kind::Guard.of([number]),
            15 => Kind::Guard.of([owner]),
            16..=17 => Kind::Array.of([owner, owner, owner]),
            18 => Kind::Array.of([owner, owner, owner, owner]),
            19 => Kind::Array.of([both, both]),
            20 => Kind::Option.of([owner]),
            21 => Kind::Option.of([both]),
            22..=23 => Kind::Either.of([owner, owner]),
            24 => Kind::Pair.of([&Type::CELL, owner]),
            _ => Kind::Tuple.of([&Kind::Option.of([owner]), &Kind::Array.of([owner, owner])]),
        }
    }

    /// One of the program's types, or a part of one.
    pub fn any_type(&mut self) -> Type {
        let mut ty = self.pick(&self.types.clone());
        while !ty.parts.is_empty() && self.chance(45) {
            ty = self.pick(&ty.parts);
        }
        ty
    }

    pub fn result_type(&mut self) -> Type {
        match self.random.u32(0..4) {
            0 => Type::NUMBER,
            1 => Kind::Option.of([&Type::TOKEN]),
            _ => self.any_type(),
        }
    }

    pub fn operand_type(&mut self) -> Type {
        match self.is_generic && self.chance(80) {
            true => Type::PARAMETER,
            false => self.pick(&[Type::NUMBER, Type::TOKEN]),
        }
    }
}
