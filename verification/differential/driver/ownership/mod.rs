//! Small programs about captures, temporaries, moves and destructors.
//!
//! The generator follows moves and borrows only roughly, so that it need not avoid any form. rustc
//! rejects some of its programs, and those are left out.

mod closure;
mod control;
mod expression;
mod heap;
mod methods;
mod pattern;
mod place;
mod statement;
mod types;

use fastrand::Rng;

use self::pattern::Subject;
use self::place::{Access, Loan, Part, Variable};
use self::types::Type;
use crate::program::Dialect;

/// Something to `break` out of.
#[derive(Clone)]
struct Label {
    name: String,
    value: Option<Type>,
    is_loop: bool,
}

struct Generator {
    random: Rng,
    dialect: Dialect,
    size: u32,
    /// Whether the function has the type parameter `T`.
    is_generic: bool,
    yields: bool,
    /// Whether its types and closures may be on the heap.
    has_heap: bool,
    /// The program's few types, so that values of them are often at hand.
    types: Vec<Type>,
    /// Every variable so far, and the positions of those in scope.
    variables: Vec<Variable>,
    visible: Vec<usize>,
    /// What may have been moved from, or has no value yet.
    moved: Vec<Part>,
    loans: Vec<Loan>,
    /// Every use of a variable so far, which tells what a closure captures.
    uses: Vec<(Part, Access)>,
    /// Variables before this position cannot be moved from, because of a loop or a guard.
    first_movable: usize,
    /// Those before this one are outside the current closure or guard.
    first_local: usize,
    labels: Vec<Label>,
    /// What the current function or closure returns.
    result: Type,
    budget: u32,
    depth: u32,
    serial: u32,
}

/// The items of a program that has at most `size` statements after its first variables, and about
/// as many nested statements and compound expressions.
pub fn generate(seed: u64, dialect: Dialect, size: u32, has_heap: bool) -> String {
    let mut random = Rng::with_seed(seed);
    let [is_generic, yields, is_called] = [15, 8, 8].map(|percent| random.u32(0..100) < percent);
    let mut generator = Generator {
        random,
        dialect,
        size,
        is_generic,
        yields,
        has_heap,
        types: Vec::new(),
        variables: Vec::new(),
        visible: Vec::new(),
        moved: Vec::new(),
        loans: Vec::new(),
        uses: Vec::new(),
        first_movable: 0,
        first_local: 0,
        labels: Vec::new(),
        result: Type::NUMBER,
        budget: 0,
        depth: 0,
        serial: 0,
    };
    let count = generator.pick(&[1, 1, size.min(2)]);
    generator.types = (0..count).map(|_| generator.new_type()).collect();
    let start = "#[device]\npub fn body<'a>(log: &'a Log, _: u64) -> u64";
    match is_generic || is_called {
        true => {
            let (function, call) = generator.called_function();
            format!("{function}\n{start} {{\n{call}\n}}\n")
        }
        false => format!("{start} {}\n", generator.function_body(0)),
    }
}

impl Generator {
    fn chance(&mut self, percent: u32) -> bool {
        self.random.u32(0..100) < percent
    }

    fn pick<T: Clone>(&mut self, options: &[T]) -> T {
        options[self.random.usize(..options.len())].clone()
    }

    /// A number that no other call gives.
    fn serial(&mut self) -> u32 {
        self.serial += 1;
        self.serial
    }

    /// A function with patterns for parameters, and an expression that calls it.
    fn called_function(&mut self) -> (String, String) {
        let types = self.types[..self.random.usize(1..=self.types.len())].to_vec();
        let instance = self.pick(&[Type::NUMBER, Type::TOKEN]);
        let (mut parameters, mut arguments) = (String::new(), String::new());
        for ty in &types {
            arguments += &format!(", {}", self.construct(&ty.instantiated(&instance)));
        }
        for ty in &types {
            parameters += &format!(", {}: {ty}", self.pattern(&Subject::temporary(ty), false));
        }
        self.result = self.result_type();
        let body = self.function_body(types.len());
        let (generics, given) = match self.is_generic {
            true => (", T: Value<'a>", format!("::<{instance}>")),
            false => ("", String::new()),
        };
        let result = &self.result;
        (
            format!(
                "#[device]\nfn inner<'a{generics}>(log: &'a Log{parameters}) -> {result} {body}"
            ),
            format!("log.see(&inner{given}(log{arguments}))"),
        )
    }

    /// It starts with a variable of each type that no parameter has.
    fn function_body(&mut self, parameters: usize) -> String {
        let mut text = String::from("{\n");
        for ty in self.types.clone().split_off(parameters) {
            let value = self.construct(&ty);
            text += &format!("let mut {} = {value};\n", self.declare(&ty));
        }
        self.budget = self.size;
        text += &self.statements(self.size, 0);
        self.budget = u32::from(self.result != Type::NUMBER || self.chance(40));
        format!("{text}{}\n}}", self.value(&self.result.clone()))
    }
}
