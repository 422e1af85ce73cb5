//! The types in a program, and their literals.

use std::fmt::{self, Display};
use std::rc::Rc;

use super::program::Generator;

#[derive(Clone, Copy, PartialEq)]
pub struct Integer {
    pub name: &'static str,
    pub bits: u32,
}

impl Integer {
    pub fn is_signed(self) -> bool {
        self.name.starts_with('i')
    }

    /// The number with these low bits.
    pub fn number(self, bits: u128) -> String {
        let spare = 128 - self.bits;
        match self.is_signed() {
            true => ((bits << spare) as i128 >> spare).to_string(),
            false => (bits << spare >> spare).to_string(),
        }
    }
}

const INTEGERS: [(&str, u32); 12] = [
    ("u8", 8),
    ("u16", 16),
    ("u32", 32),
    ("u64", 64),
    ("u128", 128),
    ("usize", 64),
    ("i8", 8),
    ("i16", 16),
    ("i32", 32),
    ("i64", 64),
    ("i128", 128),
    ("isize", 64),
];

/// A struct has one variant. The fields of a variant are named `f0`, `f1` and so on.
#[derive(PartialEq)]
pub struct Definition {
    pub name: String,
    pub is_enum: bool,
    pub variants: Vec<Vec<Type>>,
}

impl Definition {
    pub fn path(&self, variant: usize) -> String {
        if self.is_enum { format!("{}::V{variant}", self.name) } else { self.name.clone() }
    }
}

#[derive(Clone, PartialEq)]
pub enum Type {
    Integer(Integer),
    Float(&'static str),
    Bool,
    Char,
    /// A value that logs when it is dropped.
    Token,
    Tuple(Vec<Type>),
    Array(Box<Type>, usize),
    Option(Box<Type>),
    Defined(Rc<Definition>),
}

impl Type {
    pub const U8: Self = Self::Integer(Integer { name: "u8", bits: 8 });
    pub const U64: Self = Self::Integer(Integer { name: "u64", bits: 64 });

    pub fn is_copy(&self) -> bool {
        match self {
            Self::Token => false,
            Self::Tuple(elements) => elements.iter().all(Self::is_copy),
            Self::Array(inner, _) | Self::Option(inner) => inner.is_copy(),
            Self::Defined(definition) => definition.variants.iter().flatten().all(Self::is_copy),
            _ => true,
        }
    }
}

impl Display for Type {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::Integer(Integer { name, .. }) | Self::Float(name) => f.write_str(name),
            Self::Bool => f.write_str("bool"),
            Self::Char => f.write_str("char"),
            Self::Token => f.write_str("Token<'a>"),
            Self::Tuple(elements) => write!(f, "({})", list(elements)),
            Self::Array(element, length) => write!(f, "[{element}; {length}]"),
            Self::Option(inner) => write!(f, "Option<{inner}>"),
            Self::Defined(definition) if self.is_copy() => f.write_str(&definition.name),
            Self::Defined(definition) => write!(f, "{}<'a>", definition.name),
        }
    }
}

/// Each item with a comma after it.
pub fn list(items: impl IntoIterator<Item = impl Display>) -> String {
    items.into_iter().map(|item| format!("{item}, ")).collect()
}

impl Generator {
    pub fn integer(&mut self) -> Integer {
        let (name, bits) = self.pick(&INTEGERS);
        Integer { name, bits }
    }

    pub fn number_type(&mut self) -> Type {
        match self.chance(20) {
            true => Type::Float(self.pick(&["f32", "f64"])),
            false => Type::Integer(self.integer()),
        }
    }

    pub fn new_type(&mut self, depth: u32) -> Type {
        if depth > 0 && !self.types.is_empty() && self.chance(25) {
            return self.any_type();
        }
        match self.random.u32(0..if depth == 0 { 12 } else { 20 }) {
            0 => Type::Bool,
            1 => Type::Char,
            2..=4 if self.drops => Type::Token,
            2..12 => self.number_type(),
            12..=14 => Type::Tuple(self.new_types(0..4, depth - 1)),
            15..=16 => Type::Option(Box::new(self.new_type(depth - 1))),
            // Long enough to be handled as a block of memory.
            17 => Type::Array(Box::new(self.number_type()), self.random.usize(25..28)),
            _ => Type::Array(Box::new(self.new_type(depth - 1)), self.random.usize(0..5)),
        }
    }

    pub fn new_types(&mut self, count: std::ops::Range<usize>, depth: u32) -> Vec<Type> {
        (0..self.random.usize(count)).map(|_| self.new_type(depth)).collect()
    }

    /// One of the program's few types, so that values of it are often at hand.
    pub fn any_type(&mut self) -> Type {
        self.types[self.random.usize(..self.types.len())].clone()
    }

    /// Bits that are often at an edge of the type.
    pub fn edge_bits(&mut self, integer: Integer) -> u128 {
        let near = self.random.u128(0..4);
        match self.random.u32(0..8) {
            0..=2 => self.random.u128(0..10),
            3 => !near,
            4 => (1 << (integer.bits - 1)) + near - 2,
            5 => 1 << self.random.u32(0..integer.bits),
            _ => self.random.u128(..),
        }
    }

    /// A literal of a number, a `bool` or a `char`. Without `suffix`, its context must give its type.
    pub fn literal(&mut self, ty: &Type, suffix: bool) -> Option<String> {
        let digits = match ty {
            Type::Integer(integer) => integer.number(self.edge_bits(*integer)),
            Type::Float(name) if self.chance(15) => {
                let constant = self.pick(&["NAN", "INFINITY", "MAX", "MIN", "MIN_POSITIVE"]);
                return Some(format!("{name}::{constant}"));
            }
            Type::Float(_) => {
                let sizes =
                    ["0.0", "0.1", "1.0", "2.5", "255.5", "16777217.0", "3e9", "1e-40", "7e30"];
                format!("{}{}", self.pick(&["", "-"]), self.pick(&sizes))
            }
            Type::Bool => return Some(self.random.bool().to_string()),
            Type::Char => {
                return Some(self.pick(&["'a'", "'z'", "'\\0'", "'é'", "'\\u{10ffff}'"]).into());
            }
            _ => return None,
        };
        let text = if suffix { format!("{digits}{ty}") } else { digits };
        Some(if text.starts_with('-') { format!("({text})") } else { text })
    }
}
