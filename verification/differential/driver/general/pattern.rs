//! Patterns, and the expressions that test them.

use super::program::Generator;
use super::scope::{Access, Role};
use super::types::{Type, list};

/// How a pattern binds its variables.
#[derive(Clone, Copy, PartialEq)]
pub enum Binding {
    Never,
    Value,
    /// By the default binding mode, under `&`.
    Shared,
    /// The same under `&mut`.
    Unique,
}

/// Something to match on.
pub struct Scrutinee {
    pub text: String,
    pub ty: Type,
    pub binding: Binding,
    /// The variable that it borrows, and what is left of the access to that.
    borrowed: Option<(usize, Access)>,
}

impl Generator {
    pub fn scrutinee(&mut self) -> Scrutinee {
        let (binding, prefix, needs, leaves) = match self.random.bool() {
            true => (Binding::Shared, "&", Access::Read, Access::Read),
            false => (Binding::Unique, "&mut ", Access::Write, Access::None),
        };
        if self.chance(40)
            && let Some(place) = self.place(needs, |_| true)
        {
            let (text, borrowed) = (format!("{prefix}{}", place.text), Some((place.root, leaves)));
            return Scrutinee { text, ty: place.ty, binding, borrowed };
        }
        let ty = self.any_type();
        let text = format!("({})", self.expression(&ty));
        Scrutinee { text, ty, binding: Binding::Value, borrowed: None }
    }

    /// Generates a pattern, and then code in which its variables are in scope.
    pub fn arm<T>(&mut self, on: &Scrutinee, body: impl FnOnce(&mut Self) -> T) -> (String, T) {
        let (root, most) = on.borrowed.unwrap_or((usize::MAX, Access::Move));
        self.holding(root, most, |this| (this.pattern(&on.ty, on.binding, true), body(this)))
    }

    pub fn match_expression(&mut self, ty: &Type) -> String {
        let on = self.scrutinee();
        let mut arms = String::new();
        for _ in 0..self.random.u32(1..4) {
            let (pattern, rest) = self.arm(&on, |this| {
                let guard = |this: &mut Self| format!(" if {}", this.expression(&Type::Bool));
                let guard = this.chance(25).then(|| this.restricted(|_, _| Access::Read, guard));
                format!("{} => {}", guard.unwrap_or_default(), this.expression(ty))
            });
            arms += &format!("{pattern}{rest},\n");
        }
        format!("(match {} {{\n{arms}_ => {},\n}})", on.text, self.expression(ty))
    }

    /// The condition of an `if` or a `while`, and code that runs if it holds.
    pub fn condition(&mut self, body: impl FnOnce(&mut Self) -> String) -> (String, String) {
        if self.chance(65) {
            return (format!("({})", self.expression(&Type::Bool)), body(self));
        }
        let on = self.scrutinee();
        let (pattern, (chain, body)) = self.arm(&on, |this| {
            let chains = this.chance(25) && this.dialect.has_let_chains();
            let chain = chains.then(|| format!(" && ({})", this.expression(&Type::Bool)));
            (chain.unwrap_or_default(), body(this))
        });
        (format!("let {pattern} = {}{chain}", on.text), body)
    }

    /// Declares the variables that it binds.
    pub fn pattern(&mut self, ty: &Type, binding: Binding, refutable: bool) -> String {
        let start = self.variables.len();
        self.structure(ty, Shape { binding, refutable, owned: binding == Binding::Value, start })
    }

    fn part(&mut self, ty: &Type, shape: Shape) -> String {
        match self.random.u32(0..10) {
            0..=1 => "_".to_owned(),
            2..=6 => self.bind(ty, shape),
            _ => self.structure(ty, shape),
        }
    }

    fn bind(&mut self, ty: &Type, shape: Shape) -> String {
        let name = self.name_unused_since(shape.start);
        let mutable = self.random.bool();
        match shape.binding {
            Binding::Never => return "_".to_owned(),
            Binding::Value => self.declare(&name, ty, Role::Value, mutable),
            mode => self.declare(&name, ty, Role::Reference, mode == Binding::Unique),
        }
        if mutable && shape.binding == Binding::Value { format!("mut {name}") } else { name }
    }

    fn structure(&mut self, ty: &Type, shape: Shape) -> String {
        let unbound = Shape { binding: Binding::Never, ..shape };
        if shape.refutable && self.chance(12) {
            return format!("({} | {})", self.structure(ty, unbound), self.structure(ty, unbound));
        }
        if shape.binding != Binding::Never && self.chance(10) {
            return format!("{} @ ({})", self.bind(ty, shape), self.structure(ty, unbound));
        }
        match ty {
            Type::Tuple(elements) => {
                format!("({})", list(elements.iter().map(|it| self.part(it, shape))))
            }
            Type::Array(element, length) => {
                let front = self.random.usize(0..=2.min(*length));
                let back = self.random.usize(0..=2.min(length - front));
                let [front, back] =
                    [front, back].map(|n| list((0..n).map(|_| self.part(element, shape))));
                format!("[{front}.., {back}]")
            }
            Type::Defined(definition) if shape.refutable || !definition.is_enum => {
                let variant = self.random.usize(..definition.variants.len());
                let mut fields: Vec<_> = definition.variants[variant].iter().enumerate().collect();
                self.random.shuffle(&mut fields);
                fields.truncate(self.random.usize(1..4));
                let fields = fields.iter().map(|(i, ty)| format!("f{i}: {}", self.part(ty, shape)));
                format!("{} {{ {}.. }}", definition.path(variant), list(fields))
            }
            _ if !shape.refutable => self.bind(ty, shape),
            Type::Option(_) if self.chance(25) => "None".to_owned(),
            Type::Option(inner) => format!("Some({})", self.part(inner, shape)),
            Type::Integer(integer) => {
                let low = self.edge_bits(*integer);
                match self.random.u32(0..5) {
                    0 if shape.owned => format!("{ty}::{}", self.pick(&["MIN", "MAX"])),
                    0 | 1 => integer.number(low),
                    2 => format!("({}..)", integer.number(low)),
                    3 => format!("(..={})", integer.number(low)),
                    _ => format!("({}..{})", integer.number(low & !63), integer.number(low | 63)),
                }
            }
            Type::Float(_) => self.pick(&["0.0", "1.0", "(-2.5..=2.5)", "(0.1..)"]).to_owned(),
            Type::Bool => self.random.bool().to_string(),
            Type::Char => self.pick(&["'a'", "('a'..='z')", "('\\u{80}'..)"]).to_owned(),
            _ => self.bind(ty, shape),
        }
    }
}

#[derive(Clone, Copy)]
struct Shape {
    binding: Binding,
    refutable: bool,
    /// A constant does not match through a reference.
    owned: bool,
    /// The position of the pattern's first variable.
    start: usize,
}
