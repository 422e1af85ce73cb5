//! Prints one function.
//!
//! It returns its results in order, after an error code if it can unwind: nothing, one scalar, or
//! a struct with members `r0`, `r1` and so on.

use super::expression::Expressions;
use super::joins::can_be_lost;
use super::limits::Limits;
use super::routes::{Hop, Routes};
use super::text::{file_name, write_line};
use super::types::{TypeNames, kind_name};
use crate::collections::{BitSet, IdMap};
use crate::ir::flat::graph::never_runs;
use crate::ir::flat::loops::{panicking_blocks, unbounded_loops};
use crate::ir::flat::{
    Action, Block, Call, Exit, Finished, Intrinsic, Kind, Label, Operation, Passing, Value,
    Variable,
};
use crate::ir::{FunctionId, Generic, Location, LocationId};

/// How to call a function that has been printed.
pub struct Signature {
    pub name: String,
    pub uses_lane: bool,
    pub unwinds: bool,
    /// What it returns, the error code included.
    returns: Vec<Kind>,
}

impl Signature {
    pub fn new(name: String, function: &Finished) -> Self {
        let code = function.unwinds.then_some(Kind::U64);
        let returns = code.into_iter().chain(function.body.results.iter().copied()).collect();
        Self { name, uses_lane: function.uses_lane, unwinds: function.unwinds, returns }
    }

    fn return_type(&self) -> String {
        match self.returns[..] {
            [] => "void".to_owned(),
            [only] => kind_name(only).to_owned(),
            _ => format!("Result_{}", self.name),
        }
    }

    pub fn call(&self, arguments: impl IntoIterator<Item = String>) -> String {
        format!("{}({})", self.name, after_lane(self.uses_lane, "lane", arguments))
    }
}

fn after_lane(uses_lane: bool, lane: &str, rest: impl IntoIterator<Item = String>) -> String {
    uses_lane.then(|| lane.to_owned()).into_iter().chain(rest).collect::<Vec<_>>().join(", ")
}

pub struct Printer<'a, 'module> {
    pub output: &'a mut String,
    pub expressions: Expressions<'a, 'module>,
    pub types: &'a mut TypeNames<'module>,
    pub locations: &'module [Location],
    pub callees: &'a IdMap<FunctionId, Signature>,
    pub signature: &'a Signature,
    pub routes: &'a Routes,
    /// Its jumps take those routes on every backend.
    pub is_always_routed: bool,
    /// The variables whose every value is hidden from AMD's compiler.
    pub joined: BitSet,
    /// The comparisons whose limit is hidden from NVIDIA's.
    pub limits: Limits,
    /// The file of the last `#line`, and the line that the last statement is said to be on.
    pub position: Option<(&'static str, Option<u32>)>,
}

impl Printer<'_, '_> {
    pub fn print(&mut self, qualifier: &str) {
        let (function, signature) = (self.expressions.function, self.signature);
        let returned = signature.return_type();
        if signature.returns.len() > 1 {
            let member = |(index, &kind)| format!(" {} r{index};", kind_name(kind));
            let members: String = signature.returns.iter().enumerate().map(member).collect();
            write_line!(self.output, "struct {returned} {{{members} }};");
        }
        let declare = |&each: &usize| format!("{} v{each}", kind_name(function.variables[each]));
        let parameters = function.parameters.iter().map(declare);
        let parameters = after_lane(signature.uses_lane, "Lane& lane", parameters);
        write_line!(
            self.output,
            "static {qualifier} {returned} {}({parameters}) {{",
            signature.name
        );
        self.declare_locals();
        let hidden = self.hide(function.parameters.iter().copied());
        self.statement(hidden.trim_start(), None);

        let mut jumped_to = vec![false; function.blocks.len()];
        for (label, block) in function.blocks.iter().enumerate() {
            let switches = matches!(block.exit, Exit::Switch(..));
            block
                .exit
                .labels(|&next| jumped_to[next] |= switches || !self.routes.falls(label, next));
            if let Exit::Call(call) = &block.exit {
                call.unwind.iter().for_each(|&(_, next)| jumped_to[next] = true);
            }
        }
        let (unbounded, panics) = (unbounded_loops(function), panicking_blocks(function));
        for (label, block) in function.blocks.iter().enumerate() {
            if jumped_to[label] {
                let keep = if unbounded[label] { " HT_KEEP_LOOP;" } else { "" };
                write_line!(self.output, "b{label}:{keep}{}", self.idle_exit(Hop::Block(label)));
                self.leave_line();
            }
            for (index, instruction) in block.instructions.iter().enumerate() {
                let action = &instruction.action;
                let statement = match (action, self.limits.get(&(label, index))) {
                    (&Action::Assign(to, Operation::Binary(op, a, b)), Some(&is_left)) => {
                        format!("v{to} = {};", self.expressions.compare_hidden(op, a, b, is_left))
                    }
                    _ => self.action(action),
                };
                let statement = statement + &self.hide(action.target());
                self.statement(&statement, instruction.location);
            }
            let exit = self.exit(&block.exit, label, &panics);
            self.statement(&exit, None);
        }
        self.print_junctions();
        write_line!(self.output, "}}\n");
    }

    /// What follows an assignment to these variables.
    fn hide(&self, assigned: impl IntoIterator<Item = Variable>) -> String {
        let joined = assigned.into_iter().filter(|&variable| self.joined.contains(variable));
        joined.map(|variable| format!(" HT_JOIN(v{variable});")).collect()
    }

    fn idle_exit(&self, at: Hop) -> String {
        self.routes.idle_exit(at).map(|exit| format!(" HT_IDLE_EXIT({exit});")).unwrap_or_default()
    }

    fn print_junctions(&mut self) {
        if self.routes.loops.is_empty() {
            return;
        }
        write_line!(
            self.output,
            "#if {}",
            if self.is_always_routed { "1" } else { "defined(HT_ROUTES)" }
        );
        for (index, each) in self.routes.loops.iter().enumerate() {
            if each.entries.len() > 1 {
                self.junction(Hop::Entrance(index), &each.entries, Hop::Block);
            }
            let routes = self.routes;
            self.junction(Hop::Exit(index), &each.exits, |to| routes.towards(each.parent, to));
        }
        write_line!(self.output, "#endif");
        self.leave_line();
    }

    fn junction(&mut self, name: Hop, targets: &[Label], onwards: impl Fn(Label) -> Hop) {
        let Some((&last, others)) = targets.split_last() else { return };
        let cases: String =
            others.iter().map(|&to| format!("case {to}: goto {}; ", onwards(to))).collect();
        write_line!(
            self.output,
            "{name}:{} switch (route = opaque(route)) {{ {cases}default: goto {}; }}",
            self.idle_exit(name),
            onwards(last)
        );
    }

    fn goto(&self, from: Label, to: Label) -> String {
        match self.routes.between(from, to) {
            Hop::Block(_) => format!("goto b{to};"),
            junction if self.is_always_routed => format!("HT_ROUTE({to}, {junction});"),
            junction => format!("HT_GOTO({to}, {junction});"),
        }
    }

    fn declare_locals(&mut self) {
        let function = self.expressions.function;
        let mut groups: Vec<(Kind, Vec<String>)> = Vec::new();
        for (variable, &kind) in function.variables.iter().enumerate() {
            if function.parameters.contains(&variable) {
                continue;
            }
            let name = format!("{}v{variable}", if kind == Kind::Pointer { "*" } else { "" });
            match groups.iter_mut().find(|group| group.0 == kind) {
                Some(group) => group.1.push(name),
                None => groups.push((kind, vec![name])),
            }
        }
        for (kind, names) in groups {
            let ty = kind_name(kind).trim_end_matches('*');
            write_line!(self.output, "  {ty} {};", names.join(", "));
        }
        if !self.routes.loops.is_empty() {
            write_line!(self.output, "  u32 route = 0;");
        }
        for (slot, layout) in function.slots.iter().enumerate() {
            write_line!(self.output, "  alignas({}) u8 s{slot}[{}];", layout.align, layout.size);
        }
    }

    fn leave_line(&mut self) {
        self.position = self.position.map(|(file, _)| (file, None));
    }

    /// What comes from one line of Rust goes on one line of C++.
    fn statement(&mut self, text: &str, location: Option<LocationId>) {
        if text.is_empty() {
            return;
        }
        let location = location.map(|id| self.locations[id.index()]);
        let (file, line) = self.position.unzip();
        let line = line.flatten();
        match location {
            Some(new) if (Some(new.file), Some(new.line)) != (file, line) => {
                let same_file = file == Some(new.file);
                let name = if same_file { String::new() } else { file_name(new.file) };
                let directive = format!("#line {} {name}", new.line.clamp(1, i32::MAX as u32));
                write_line!(self.output, "{}\n  {text}", directive.trim_end());
                self.position = Some((new.file, Some(new.line)));
            }
            _ if line.is_some() => {
                self.output.pop();
                write_line!(self.output, " {text}");
            }
            _ => write_line!(self.output, "  {text}"),
        }
    }

    fn action(&mut self, action: &Action) -> String {
        let expressions = &mut self.expressions;
        match *action {
            Action::Assign(variable, operation) => {
                let kind = expressions.function.variables[variable];
                format!("v{variable} = {};", expressions.operation(operation, kind))
            }
            Action::Store(address, value) => {
                let place = expressions.place(address, expressions.function.kind_of(value));
                format!("{place} = {};", expressions.value(value))
            }
            Action::Move(to, from, layout) => {
                let word = Kind::unsigned(layout.align);
                let (count, word) = (layout.size / word.size(), kind_name(word));
                let (to, from) = (expressions.address(to), expressions.address(from));
                format!("move_words<{word}, {count}>({to}, {from});")
            }
            Action::Intrinsic(ref intrinsic) => self.intrinsic(intrinsic),
            Action::Discard(..) | Action::End(_) => String::new(),
        }
    }

    fn intrinsic(&mut self, intrinsic: &Intrinsic) -> String {
        let generic = |generic: &Generic| match *generic {
            Generic::Type(ty) => self.types.generic(ty),
            Generic::Number(number) => format!("{number}ull"),
        };
        let mut generics = intrinsic.generics.iter().map(generic).collect::<Vec<_>>().join(", ");
        if !generics.is_empty() {
            generics = format!("<{generics}>");
        }
        let argument = |&(value, passing): &(Value, Passing)| {
            let value = self.expressions.value(value);
            match passing {
                Passing::Plain => value,
                Passing::Pointer(ty) => format!("({}){value}", self.types.name(ty)),
                Passing::Memory(ty) => format!("*({}*){value}", self.types.name(ty)),
                Passing::Unit => "Unit{}".to_owned(),
            }
        };
        let arguments =
            after_lane(intrinsic.takes_lane(), "lane", intrinsic.arguments.iter().map(argument));
        let call = format!("intrinsic::{}{generics}({arguments});", intrinsic.callee.name);
        match (intrinsic.result, intrinsic.destination) {
            (Some(result), _) => {
                format!(
                    "v{result} = ({}){call}",
                    kind_name(self.expressions.function.variables[result])
                )
            }
            (_, Some((address, ty))) => {
                format!("*({}*){} = {call}", self.types.name(ty), self.expressions.value(address))
            }
            _ => call,
        }
    }

    fn exit(&mut self, exit: &Exit, from: Label, panics: &[bool]) -> String {
        let (function, routes) = (self.expressions.function, self.routes);
        let follows = |next: Label| routes.falls(from, next);
        let jump =
            |this: &Self, next| if follows(next) { String::new() } else { this.goto(from, next) };
        let text = match *exit {
            Exit::Goto(next) => jump(self, next),
            Exit::Branch(condition, yes, no) => {
                let condition = self.expressions.value(condition);
                let condition = match (panics[yes], panics[no]) {
                    (true, false) => format!("HT_UNLIKELY({condition})"),
                    (false, true) => format!("HT_LIKELY({condition})"),
                    _ => condition,
                };
                if follows(yes) {
                    format!("if (!{condition}) {}", self.goto(from, no))
                } else {
                    format!("if ({condition}) {} {}", self.goto(from, yes), jump(self, no))
                }
            }
            Exit::Switch(index, ref labels) => self.switch(from, index, labels),
            Exit::Call(ref call) => format!("{} {}", self.call(from, call), jump(self, call.next)),
            Exit::Return(ref values) => {
                let code = self.signature.unwinds.then_some(Value::u64(0));
                self.return_values(code.into_iter().chain(values.iter().copied()))
            }
            Exit::Unwind(code) => {
                let results = function.results.iter().map(|&kind| Value::Undefined(kind));
                self.return_values([code].into_iter().chain(results))
            }
            Exit::Unreachable => "__builtin_unreachable();".to_owned(),
            Exit::Suspend(_) => unreachable!("a finished function does not suspend"),
        };
        text.trim_end().to_owned()
    }

    fn switch(&mut self, from: Label, index: Value, labels: &[Label]) -> String {
        let blocks = &self.expressions.function.blocks;
        let mut cases: Vec<(usize, &Label)> =
            labels.iter().enumerate().filter(|(_, label)| !never_runs(&blocks[**label])).collect();
        let Some((_, last)) = cases.pop() else { return "__builtin_unreachable();".to_owned() };
        let case =
            |&(case, &to): &(usize, &Label)| format!("case {case}: {} ", self.goto(from, to));
        let (cases, last) = (cases.iter().map(case).collect::<String>(), self.goto(from, *last));
        format!("switch ({}) {{ {cases}default: {last} }}", self.expressions.value(index))
    }

    fn return_values(&mut self, values: impl Iterator<Item = Value>) -> String {
        let function = self.expressions.function;
        let leaves = |block: &&Block| matches!(block.exit, Exit::Return(_) | Exit::Unwind(_));
        let are_joined = function.blocks.iter().filter(leaves).nth(1).is_some();
        let print = |value| match self.expressions.value(value) {
            text if are_joined && can_be_lost(function.kind_of(value)) => {
                format!("HT_JOINED({text})")
            }
            text => text,
        };
        let values: Vec<String> = values.map(print).collect();
        match &values[..] {
            [] => "return;".to_owned(),
            [only] => format!("return {only};"),
            _ => format!("return {{{}}};", values.join(", ")),
        }
    }

    fn call(&mut self, from: Label, call: &Call) -> String {
        let callee = &self.callees[&call.function];
        let text = callee.call(call.arguments.iter().map(|&value| self.expressions.value(value)));
        let code = call.unwind.map(|(code, _)| code);
        let targets: Vec<usize> = code.into_iter().chain(call.results.iter().copied()).collect();
        let text = match targets[..] {
            [] => format!("{text};"),
            [only] => format!("v{only} = {text};"),
            _ => {
                let unpack = |(index, target)| format!(" v{target} = result.r{index};");
                let unpacked: String = targets.iter().enumerate().map(unpack).collect();
                format!("{{ const {} result = {text};{unpacked} }}", callee.return_type())
            }
        };
        let text = text + &self.hide(targets);
        match call.unwind {
            Some((code, cleanup)) => {
                format!("{text} if (v{code} != 0) {}", self.goto(from, cleanup))
            }
            None => text,
        }
    }
}
