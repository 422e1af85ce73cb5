//! One program: some types, some helpers, and a function `body` that uses them.

use std::rc::Rc;

use fastrand::Rng;

use super::scope::{Role, Variable};
use super::statement::Label;
use super::types::{Definition, Type, list};
use crate::program::Dialect;

/// About how many statements and operations a function has.
const BUDGET: u32 = 10;
const HELPERS: usize = 7;

#[derive(Clone, Copy, PartialEq)]
pub enum Passing {
    Value,
    Shared,
    Unique,
}

#[derive(Clone)]
pub struct Helper {
    pub name: String,
    /// Those after `log`.
    pub parameters: Vec<(Type, Passing)>,
    pub result: Type,
}

impl Helper {
    /// The type that it is a method of.
    pub fn receiver(&self) -> Option<&Type> {
        let (ty, _) = self.parameters.first()?;
        (matches!(ty, Type::Defined(_)) && ty.is_copy()).then_some(ty)
    }
}

pub struct Generator {
    pub random: Rng,
    pub dialect: Dialect,
    /// Whether the program suspends, and whether it has destructors.
    pub yields: bool,
    pub drops: bool,
    pub types: Vec<Type>,
    pub callable: Vec<Helper>,
    pub variables: Vec<Variable>,
    pub labels: Vec<Label>,
    /// What the current function or closure returns.
    pub result: Type,
    pub budget: u32,
    pub depth: u32,
    serial: u32,
}

/// The program's items.
pub fn generate(seed: u64, dialect: Dialect) -> String {
    let mut random = Rng::with_seed(seed);
    let [yields, drops, recurses] = [70, 60, 40].map(|percent| random.u32(0..100) < percent);
    let mut generator = Generator {
        random,
        dialect,
        yields,
        drops,
        types: Vec::new(),
        callable: Vec::new(),
        variables: Vec::new(),
        labels: Vec::new(),
        result: Type::U64,
        budget: 0,
        depth: 0,
        serial: 0,
    };
    let mut items = String::new();
    for depth in [0, 0, 0, 1, 2] {
        let ty = generator.new_type(depth);
        generator.types.push(ty);
    }
    for index in 0..2 {
        items += &generator.definition(index);
    }

    let helpers: Vec<Helper> = (0..HELPERS).map(|index| generator.signature(index)).collect();
    for (index, helper) in helpers.iter().enumerate() {
        generator.callable = helpers[..if recurses { helpers.len() } else { index }].to_vec();
        items += &generator.helper(helper);
    }
    generator.callable = helpers.clone();
    items + &generator.body()
}

impl Generator {
    pub fn chance(&mut self, percent: u32) -> bool {
        self.random.u32(0..100) < percent
    }

    pub fn pick<T: Clone>(&mut self, options: &[T]) -> T {
        options[self.random.usize(..options.len())].clone()
    }

    /// A number that no other call gives.
    pub fn serial(&mut self) -> u32 {
        self.serial += 1;
        self.serial
    }

    fn definition(&mut self, index: usize) -> String {
        let is_enum = self.random.bool();
        let variants = match is_enum {
            true => (0..self.random.u32(1..5)).map(|_| self.new_types(0..3, 1)).collect(),
            false => vec![self.new_types(0..5, 1)],
        };
        let definition = Rc::new(Definition { name: format!("T{index}"), is_enum, variants });
        let ty = Type::Defined(definition.clone());
        self.types.push(ty.clone());

        let (mut members, mut arms) = (String::new(), String::new());
        for (variant, types) in definition.variants.iter().enumerate() {
            let fields = list(types.iter().enumerate().map(|(i, ty)| format!("f{i}: {ty}")));
            members += &if is_enum { format!("V{variant} {{ {fields}}}, ") } else { fields };
            let names = list((0..types.len()).map(|i| format!("f{i}")));
            let notes: String = (0..types.len()).map(|i| format!("f{i}.observe(log); ")).collect();
            let path = definition.path(variant);
            arms += &format!("{path} {{ {names}}} => {{ log.note({variant}); {notes}}}\n");
        }
        let (derives, generics) = if ty.is_copy() { (", Clone, Copy", "") } else { ("", "<'a>") };
        let keyword = if is_enum { "enum" } else { "struct" };
        format!(
            "#[derive(DeviceType{derives})]\n{keyword} {ty} {{ {members}}}\n\
             #[device]\nimpl{generics} Observe for {ty} {{\n\
             fn observe(&self, log: &Log) {{\nmatch self {{\n{arms}}}\n}}\n}}\n"
        )
    }

    fn signature(&mut self, index: usize) -> Helper {
        let passings = [Passing::Value, Passing::Value, Passing::Shared, Passing::Unique];
        let count = self.random.u32(0..4);
        let parameters = (0..count).map(|_| (self.any_type(), self.pick(&passings))).collect();
        Helper { name: format!("helper{index}"), parameters, result: self.any_type() }
    }

    fn helper(&mut self, helper: &Helper) -> String {
        self.variables.clear();
        self.result = helper.result.clone();
        let mut parameters = Vec::new();
        for (index, (ty, passing)) in helper.parameters.iter().enumerate() {
            let is_self = index == 0 && helper.receiver().is_some();
            let name = if is_self { "self".to_owned() } else { self.name_unused_since(0) };
            let role = if *passing == Passing::Value { Role::Value } else { Role::Reference };
            self.declare(&name, ty, role, *passing != Passing::Shared);
            parameters.push(match (passing, is_self) {
                (Passing::Value, true) => "mut self".to_owned(),
                (Passing::Shared, true) => "&self".to_owned(),
                (Passing::Unique, true) => "&mut self".to_owned(),
                (Passing::Value, false) => format!("mut {name}: {ty}"),
                (Passing::Shared, false) => format!("{name}: &{ty}"),
                (Passing::Unique, false) => format!("{name}: &mut {ty}"),
            });
        }
        parameters.insert(usize::from(helper.receiver().is_some()), "log: &'a Log".to_owned());

        // The log's fuel ends any recursion.
        self.budget = 0;
        let early = self.leaf(&helper.result);
        self.variables.iter_mut().for_each(|variable| variable.moved = false);
        self.budget = BUDGET;
        let (name, result) = (&helper.name, &helper.result);
        let function = format!(
            "fn {name}<'a>({}) -> {result} {{\nif !log.spend() {{ return {early}; }}\n{}\n}}\n",
            list(parameters),
            self.block(3..7, Some(result)),
        );
        match helper.receiver() {
            Some(ty) => format!("#[device]\nimpl {ty} {{\n{function}}}\n"),
            None => format!("#[device]\n{function}"),
        }
    }

    fn body(&mut self) -> String {
        self.variables.clear();
        self.result = Type::U64;
        self.budget = 0;
        let mut text: String = (0..3).map(|_| self.declaration() + "\n").collect();
        // Each helper has runs of its own, so that a panic in one does not hide the others.
        for (index, helper) in self.callable.clone().iter().enumerate() {
            let (turns, call) = (HELPERS + 1, self.call(helper));
            text +=
                &format!("if input % {turns} == {index} {{ {call}.observe(log); return 0; }}\n");
        }
        self.budget = BUDGET;
        let rest = self.block(3..7, Some(&Type::U64));
        format!(
            "#[device]\npub fn body<'a>(log: &'a Log, input: u64) -> u64 {{\n{text}{rest}\n}}\n"
        )
    }
}
