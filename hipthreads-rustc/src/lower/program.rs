//! Finds all that a module's entries reach, and turns calls through pointers into searches.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::body::lower_function;
use super::code::{Callee, Exit, Function, Kind, Operand};
use super::data::Image;
use super::graph;
use super::leaves::{Lowered, kinds, leaves};
use super::link::{self, Needs};
use super::refusals::Sites;
use crate::llvm::{DataLayout, Module, Type, Value, value_kind};

/// The calls through pointers that one function serves.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Class {
    pub signature: Type,
    /// Where the pointer was in a table of a `dyn`'s methods, if it is known to be from one.
    pub offset: Option<u64>,
}

/// A function whose address is taken.
struct Target {
    function: Value,
    /// Where it is in each constant that holds it.
    offsets: BTreeSet<u64>,
}

pub struct Program {
    pub module: Module,
    pub layout: DataLayout,
    pub needs: Needs,
    pub own_file: String,
    pub image: Image,
    pub functions: Vec<Function>,
    pub sites: Sites,
    indices: HashMap<Value, usize>,
    unlowered: Vec<Value>,
    targets: Vec<Target>,
    positions: HashMap<Value, usize>,
    dispatchers: Vec<(Class, usize)>,
}

/// A function's address is a small number that no data has.
fn address(position: usize) -> u64 {
    16 * (position as u64 + 1)
}

impl Program {
    pub fn new(module: Module, needs: Needs, own_file: &str) -> Self {
        Self {
            module,
            layout: module.data_layout(),
            needs,
            own_file: own_file.into(),
            image: Image::new(module),
            functions: Vec::new(),
            sites: Sites::default(),
            indices: HashMap::new(),
            unlowered: Vec::new(),
            targets: Vec::new(),
            positions: HashMap::new(),
            dispatchers: Vec::new(),
        }
    }

    pub fn add(&mut self, function: Function) -> usize {
        self.functions.push(function);
        self.functions.len() - 1
    }

    /// The place that a function has or will have.
    pub fn function(&mut self, function: Value) -> usize {
        self.indices.get(&function).copied().unwrap_or_else(|| {
            let index = self.add(Function::default());
            self.indices.insert(function, index);
            self.unlowered.push(function);
            index
        })
    }

    pub fn hook(&mut self, name: &str) -> usize {
        self.function(link::hook(self.module, name))
    }

    pub fn address_of(&mut self, function: Value, offset: Option<u64>) -> u64 {
        let position = *self.positions.entry(function).or_insert_with(|| {
            self.targets.push(Target { function, offsets: BTreeSet::new() });
            self.targets.len() - 1
        });
        self.targets[position].offsets.extend(offset);
        address(position)
    }

    /// It takes the pointer, and then the call's arguments.
    pub fn dispatcher(&mut self, class: Class, arguments: &[Kind], results: &[Kind]) -> usize {
        self.dispatchers.iter().find(|it| it.0 == class).map(|it| it.1).unwrap_or_else(|| {
            let index = self.add(Function::new(
                "dispatch",
                &[&[Kind::POINTER], arguments].concat(),
                results,
            ));
            self.dispatchers.push((class, index));
            index
        })
    }

    /// The functions that a call of a class may go to, by their addresses.
    fn candidates(&mut self, class: Class) -> BTreeMap<u64, usize> {
        let fits = |it: &Target| {
            it.function.value_type() == class.signature
                && class.offset.is_none_or(|at| it.offsets.contains(&at))
        };
        let found: Vec<_> = self
            .targets
            .iter()
            .enumerate()
            .filter(|it| fits(it.1))
            .map(|(at, it)| (address(at), it.function))
            .collect();
        found.into_iter().map(|(address, function)| (address, self.function(function))).collect()
    }

    /// Lowers all that has been asked for, and all that it leads to. Only data can be refused here.
    pub fn complete(&mut self) -> Lowered<()> {
        // Those that are called from code which is written later.
        let hooks = [
            ("refuse", true),
            ("escape", self.needs.exceptions),
            ("flush", self.needs.output.is_some()),
        ];
        hooks.into_iter().filter(|it| it.1).for_each(|it| _ = self.hook(it.0));
        while !self.unlowered.is_empty() {
            while let Some(function) = self.unlowered.pop() {
                self.functions[self.indices[&function]] = lower_function(self, function);
            }
            while self.write_global()? {}
            self.dispatchers.clone().into_iter().for_each(|(class, _)| _ = self.candidates(class));
        }
        for (class, index) in self.dispatchers.clone() {
            let (mut code, candidates) =
                (Function::like(&self.functions[index]), Vec::from_iter(self.candidates(class)));
            let (address, unknown) = (code.cast(code.parameters[0], Kind::WORD), code.block());
            search(&mut code, address, &candidates, unknown);
            code.current = unknown;
            self.panic(
                &mut code,
                "a function was called through a pointer of another type",
                None,
                None,
            );
            self.functions[index] = code;
        }
        Ok(())
    }

    pub fn signature(&self, ty: Type, parameters: &[Value]) -> Lowered<(Vec<Kind>, Vec<Kind>)> {
        let mut all = Vec::new();
        for parameter in parameters {
            all.extend(kinds(&leaves(self.layout, parameter.ty())?));
        }
        Ok((all, kinds(&leaves(self.layout, ty.output())?)))
    }

    /// The address of a place in the source, as a `Location`.
    pub fn place(&mut self, code: &mut Function, at: Option<(&str, u32, u32)>) -> Operand {
        let (file, line, column) = at.unwrap_or((&self.own_file, 0, 0));
        let (base, start) =
            (code.compute(Kind::POINTER, "data", &[]), self.image.location(file, line, column));
        code.offset(base, start)
    }

    /// Ends the current block.
    pub fn panic(
        &mut self,
        code: &mut Function,
        text: &str,
        at: Option<(&str, u32, u32)>,
        unwind: Option<(Operand, usize)>,
    ) {
        let (base, start) = (code.compute(Kind::POINTER, "data", &[]), self.image.text(text));
        let arguments =
            [code.offset(base, start), Operand::word(text.len() as u64), self.place(code, at)];
        code.call(Callee::Function(self.hook("refuse")), &arguments, &[], unwind);
    }

    /// The functions that may leave text in the buffer of standard output.
    pub fn printing(&mut self) -> Vec<bool> {
        let mut users = Vec::from_iter(self.needs.output);
        let mut direct = Vec::new();
        while let Some(user) = users.pop() {
            match user.kind() {
                value_kind::INSTRUCTION => {
                    direct.extend(self.indices.get(&user.block().function()))
                }
                _ => users.extend(user.users()),
            }
        }
        graph::reaching(&mut self.functions, direct)
    }

    /// What device code calls in place of a function: it also does what the end of `main` would.
    pub fn guarded(&mut self, inner: usize, prints: bool) -> usize {
        if !self.needs.exceptions && !prints {
            return inner;
        }
        let mut code = Function::like(&self.functions[inner]);
        let (word, panicked, arguments) =
            (code.local(Kind::WORD), code.block(), code.parameters.clone());
        code.call(Callee::Function(inner), &arguments, &[], Some((word, panicked)));
        self.flush(&mut code, prints);
        code.end(Exit::Return(Vec::new()));
        code.current = panicked;
        let mut error = word;
        if self.needs.exceptions {
            let place = self.place(&mut code, None);
            error = code.call(
                Callee::Function(self.hook("escape")),
                &[word, place],
                &[Kind::WORD],
                None,
            )[0];
        }
        self.flush(&mut code, prints);
        code.end(Exit::Unwind(error));
        self.add(code)
    }

    /// A failure to print changes nothing.
    fn flush(&mut self, code: &mut Function, prints: bool) {
        if prints {
            let (word, after) = (code.local(Kind::WORD), code.block());
            code.call(Callee::Function(self.hook("flush")), &[], &[], Some((word, after)));
            code.end(Exit::Goto(after));
            code.current = after;
        }
    }
}

fn search(code: &mut Function, address: Operand, candidates: &[(u64, usize)], unknown: usize) {
    match *candidates {
        [] => code.end(Exit::Goto(unknown)),
        [(only, callee)] => {
            let (found, is_it) = (code.block(), code.with("Eq", address, only.into()));
            code.end(Exit::Branch(is_it, found, unknown));
            code.current = found;
            let results = code.call(
                Callee::Function(callee),
                &code.parameters.clone()[1..],
                &code.results.clone(),
                None,
            );
            code.end(Exit::Return(results));
        }
        _ => {
            let (lower, upper) = candidates.split_at(candidates.len() / 2);
            let is_lower = code.with("Lt", address, upper[0].0.into());
            let (yes, no) = code.branch(is_lower);
            for (block, half) in [(yes, lower), (no, upper)] {
                code.current = block;
                search(code, address, half, unknown);
            }
        }
    }
}
