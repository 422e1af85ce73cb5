//! Expressions. Each binds as tightly as a method call, and has its type whatever its context.

use std::mem::{replace, take};

use super::pattern::Binding;
use super::program::{Generator, Helper, Passing};
use super::scope::{Access, Role, Variable};
use super::types::{Integer, Type, list};

impl Generator {
    pub fn expression(&mut self, ty: &Type) -> String {
        if self.budget == 0 || self.chance(10 + 14 * self.depth) {
            return self.leaf(ty);
        }
        self.budget -= 1;
        self.depth += 1;
        let text = self.compound(ty).unwrap_or_else(|| self.operation(ty));
        self.depth -= 1;
        text
    }

    /// An expression for a context that gives its type.
    pub fn inferred(&mut self, ty: &Type) -> String {
        let literal = if self.chance(15) { self.literal(ty, false) } else { None };
        literal.unwrap_or_else(|| self.expression(ty))
    }

    pub fn leaf(&mut self, ty: &Type) -> String {
        let access = if ty.is_copy() { Access::Read } else { Access::Move };
        if self.chance(80)
            && let Some(place) = self.place(access, |other| other == ty)
        {
            return place.text;
        }
        match ty {
            Type::Integer(_) if self.random.bool() => format!("(log.next() as {ty})"),
            Type::Float(_) if self.random.bool() => format!("(log.next() as i16 as {ty} / 7.0)"),
            Type::Bool if self.chance(80) => "log.flip()".to_owned(),
            _ => self.literal(ty, true).unwrap_or_else(|| self.construct(ty)),
        }
    }

    /// The forms that can have any type.
    fn compound(&mut self, ty: &Type) -> Option<String> {
        Some(match self.random.u32(0..40) {
            0..=2 => {
                let (condition, yes) = self.condition(|this| this.expression(ty));
                format!("(if {condition} {{\n{yes}\n}} else {{\n{}\n}})", self.inferred(ty))
            }
            3..=5 => self.match_expression(ty),
            6..=8 => format!("({})", self.block(0..3, Some(ty))),
            9 => {
                let label = self.open_label(Some(ty), false);
                let block = self.block(1..3, Some(ty));
                self.labels.pop();
                format!("({label}: {block})")
            }
            10 => self.loop_with_value(ty),
            11..=17 => {
                let helpers = self.callable.iter().filter(|helper| helper.result == *ty);
                let helper = self.random.choice(helpers.cloned().collect::<Vec<_>>())?;
                self.call(&helper)
            }
            18..=20 => self.call_closure(ty)?,
            21 => {
                // It is called once and at once, so it may move what it captures.
                let parameter = self.any_type();
                let (argument, name) = (self.leaf(&parameter), format!("n{}", self.serial()));
                let closure = self.closure(&parameter, ty);
                format!("({{ let {name} = {argument}; apply({closure}, {name}) }})")
            }
            22 => {
                let option = self.expression(&Type::Option(Box::new(ty.clone())));
                match self.result.clone() {
                    Type::Option(_) => format!("({option}?)"),
                    _ if self.chance(15) => format!("{option}.unwrap()"),
                    _ => format!("{option}.unwrap_or({})", self.inferred(ty)),
                }
            }
            23 => {
                // A field of a temporary, whose other fields are dropped later.
                let other = self.any_type();
                format!("({}, {}).1", self.expression(&other), self.expression(ty))
            }
            _ => return None,
        })
    }

    fn operation(&mut self, ty: &Type) -> String {
        match ty {
            Type::Integer(integer) => self.integer_operation(ty, *integer),
            Type::Float(_) => match self.random.u32(0..8) {
                0..=1 => self.cast(ty),
                2 => format!("(-{})", self.expression(ty)),
                _ => self.binary(ty, &["+", "-", "*", "/", "%"]),
            },
            Type::Bool => match self.random.u32(0..10) {
                0 => format!("(!{})", self.expression(ty)),
                1..=3 => self.binary(ty, &["&&", "||", "&&", "||", "&", "|", "^", "==", "<"]),
                4 if self.drops => format!("Token::new(log, {}).is_odd()", self.serial()),
                _ => {
                    let operand = self.operand_type();
                    self.binary(&operand, &["==", "!=", "<", "<=", ">", ">="])
                }
            },
            Type::Char => format!("({} as char)", self.expression(&Type::U8)),
            _ => self.construct(ty),
        }
    }

    /// A type of number, mostly one that is at hand.
    fn operand_type(&mut self) -> Type {
        let place = self.place(Access::Read, |ty| matches!(ty, Type::Integer(_) | Type::Float(_)));
        place.filter(|_| self.chance(80)).map_or_else(|| self.number_type(), |place| place.ty)
    }

    fn binary(&mut self, ty: &Type, operators: &[&str]) -> String {
        format!("({} {} {})", self.expression(ty), self.pick(operators), self.inferred(ty))
    }

    fn cast(&mut self, to: &Type) -> String {
        let from = match to {
            Type::Integer(_) if self.chance(15) => self.pick(&[Type::Bool, Type::Char]),
            _ => self.operand_type(),
        };
        format!("({} as {to})", self.expression(&from))
    }

    fn integer_operation(&mut self, ty: &Type, integer: Integer) -> String {
        match self.random.u32(0..40) {
            0..=1 => self.binary(ty, &["+", "-", "*", "/", "%", "<<", ">>"]),
            2 if integer.is_signed() => format!("(-{})", self.expression(ty)),
            2..=4 => format!("(!{})", self.expression(ty)),
            5..=10 => self.binary(ty, &["&", "|", "^"]),
            11..=14 => {
                let (value, operator) = (self.expression(ty), self.pick(&["/", "%"]));
                format!("({value} {operator} ({} | 1))", self.expression(ty))
            }
            15..=19 => {
                let (value, count) = (self.expression(ty), Type::Integer(self.integer()));
                let operator = self.pick(&["<<", ">>"]);
                format!("({value} {operator} ({} & {}))", self.expression(&count), integer.bits - 1)
            }
            20..=29 => self.cast(ty),
            _ => {
                let method = self.pick(&["wrapping_add", "wrapping_sub", "wrapping_mul"]);
                format!("{}.{method}({})", self.expression(ty), self.inferred(ty))
            }
        }
    }

    fn construct(&mut self, ty: &Type) -> String {
        self.depth += 1;
        let text = match ty {
            Type::Token => format!("Token::new(log, {})", self.serial()),
            Type::Tuple(elements) => {
                format!("({})", list(elements.iter().map(|it| self.expression(it))))
            }
            Type::Array(element, 0) => format!("([] as [{element}; 0])"),
            Type::Array(element, length)
                if element.is_copy() && (*length > 4 || self.chance(25)) =>
            {
                format!("[{}; {length}]", self.expression(element))
            }
            Type::Array(element, length) => {
                format!("[{}]", list((0..*length).map(|_| self.expression(element))))
            }
            Type::Option(inner) if self.chance(20) => format!("None::<{inner}>"),
            Type::Option(inner) => format!("Some({})", self.expression(inner)),
            Type::Defined(definition) => {
                let variant = self.random.usize(..definition.variants.len());
                let mut fields: Vec<_> = definition.variants[variant].iter().enumerate().collect();
                self.random.shuffle(&mut fields);
                let updates = !definition.is_enum && self.budget > 0 && self.chance(20);
                fields.truncate(if updates { 1 } else { usize::MAX });
                let fields =
                    list(fields.iter().map(|(i, ty)| format!("f{i}: {}", self.inferred(ty))));
                self.budget -= u32::from(updates && self.budget > 0);
                let base =
                    if updates { format!("..{}", self.expression(ty)) } else { String::new() };
                format!("({} {{ {fields}{base} }})", definition.path(variant))
            }
            _ => unreachable!("{ty} has literals"),
        };
        self.depth -= 1;
        text
    }

    pub fn call(&mut self, helper: &Helper) -> String {
        let arguments = self.arguments(&helper.parameters);
        match (helper.receiver(), &arguments[..]) {
            (Some(_), [receiver, rest @ ..]) => {
                let place = receiver.trim_start_matches("&mut ").trim_start_matches('&');
                format!("{place}.{}(log, {})", helper.name, list(rest))
            }
            _ => format!("{}(log, {})", helper.name, list(arguments)),
        }
    }

    /// Each borrow lasts while the later arguments are evaluated.
    fn arguments(&mut self, parameters: &[(Type, Passing)]) -> Vec<String> {
        let Some(((ty, passing), rest)) = parameters.split_first() else { return Vec::new() };
        let (prefix, needs, leaves) = match passing {
            Passing::Value => return [vec![self.inferred(ty)], self.arguments(rest)].concat(),
            Passing::Shared => ("&", Access::Read, Access::Read),
            Passing::Unique => ("&mut ", Access::Write, Access::None),
        };
        let (text, root) = match self.place(needs, |other| other == ty) {
            Some(place) => (place.text, place.root),
            None => (format!("({{ {} }})", self.expression(ty)), usize::MAX),
        };
        let rest = self.holding(root, leaves, |this| this.arguments(rest));
        [vec![format!("{prefix}{text}")], rest].concat()
    }

    pub fn call_closure(&mut self, ty: &Type) -> Option<String> {
        let callable = |index: usize| match &self.variables[index] {
            variable @ Variable { role: Role::Closure(parameter), .. } if variable.ty == *ty => {
                Some((index, variable.name.clone(), parameter.clone()))
            }
            _ => None,
        };
        let closures: Vec<_> =
            self.nameable(Access::Write).into_iter().filter_map(callable).collect();
        let (index, name, parameter) = self.random.choice(closures)?;
        let argument = self.holding(index, Access::None, |this| this.inferred(&parameter));
        Some(format!("{name}({argument})"))
    }

    pub fn closure(&mut self, parameter: &Type, result: &Type) -> String {
        let outer = (take(&mut self.labels), replace(&mut self.result, result.clone()));
        // A closure that assigned to a variable that has been moved from would have to borrow it.
        let intact = |_, variable: &Variable| match variable.moved {
            true => Access::None,
            false => Access::Move,
        };
        let text = self.restricted(intact, |this| {
            let pattern = this.pattern(parameter, Binding::Value, false);
            format!("|({pattern}): {parameter}| -> {result} {}", this.block(0..3, Some(result)))
        });
        (self.labels, self.result) = outer;
        text
    }
}
