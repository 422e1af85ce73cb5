//! Prints the flat IR. `v` is a variable, `s` a slot, `b` a block, `f` a function, `k` a static and
//! `t` a type. A variable's kind is given wherever it is assigned.

use super::{constant, generics, kind, list, lower_case};
use crate::collections::BitSet;
use crate::ir::flat::{
    Action, Address, Call, Exit, Function, Intrinsic, Lowered, Operation, Passing, Value, Variable,
};

pub fn lowered(module: &Lowered) -> String {
    let mut text = String::new();
    for (id, finished) in &module.functions {
        text += &format!("// f{}\n{}\n", id.0, function(&finished.body));
    }
    for thread in &module.threads {
        let (id, body) = (thread.id.0, function(&thread.function.body));
        text += &match thread.frame {
            Some(frame) => format!("// entry {id}, with a frame of {} bytes\n{body}\n", frame.size),
            None => format!("// entry {id}\n{body}\n"),
        };
        if let Some(base_case) = &thread.base_case {
            text += &format!("// the base case of entry {id}\n{}\n", function(&base_case.body));
        }
    }
    text
}

pub fn function(function: &Function) -> String {
    let (parameters, results) =
        (targets(function, &function.parameters), list(&function.results, &|it| kind(*it)));
    let mut text = format!("function {:?}({parameters}) -> ({results}) {{\n", function.name);
    for (slot, layout) in function.slots.iter().enumerate() {
        text += &format!("  slot s{slot} size {} align {}\n", layout.size, layout.align);
    }
    for variable in never_assigned(function).iter() {
        text += &format!("  unset {}\n", targets(function, &[variable]));
    }
    for (label, block) in function.blocks.iter().enumerate() {
        text += &format!("b{label}:\n");
        for instruction in &block.instructions {
            text += &format!("  {}\n", action(function, &instruction.action));
        }
        text += &format!("  {}\n", exit(function, &block.exit));
    }
    text + "}\n"
}

/// The variables that are read, and whose kind no other line gives.
fn never_assigned(function: &Function) -> BitSet {
    let (mut read, mut assigned) = (BitSet::default(), function.parameters.clone());
    let note: &mut dyn FnMut(&Value) = &mut |value| {
        if let Value::Variable(variable) = *value {
            read.insert(variable);
        }
    };
    for block in &function.blocks {
        for instruction in &block.instructions {
            instruction.action.values(&mut *note);
            assigned.extend(instruction.action.target());
        }
        block.exit.values(&mut *note);
        block.exit.targets(|&variable| assigned.push(variable));
    }
    for variable in assigned {
        read.remove(variable);
    }
    read
}

fn targets(function: &Function, variables: &[Variable]) -> String {
    list(variables, &|&variable| match function.variables.get(variable) {
        Some(&of) => format!("v{variable}: {}", kind(of)),
        None => format!("v{variable}: ?"),
    })
}

fn value(value: &Value) -> String {
    match *value {
        Value::Variable(variable) => format!("v{variable}"),
        Value::NULL => "null".into(),
        Value::Constant(of, bits) => constant(of, bits),
        Value::Slot(slot, 0) => format!("s{slot}"),
        Value::Slot(slot, offset) => format!("s{slot}{offset:+}"),
        Value::Static(id, 0) => format!("k{}", id.0),
        Value::Static(id, offset) => format!("k{}{offset:+}", id.0),
        Value::Undefined(of) => format!("undefined_{}", kind(of)),
    }
}

fn address(address: &Address) -> String {
    match address.offset {
        0 => format!("[{}]", value(&address.base)),
        offset => format!("[{} + {offset}]", value(&address.base)),
    }
}

fn operation(operation: &Operation) -> String {
    match operation {
        Operation::Copy(a) => value(a),
        Operation::Unary(op, a) => format!("{} {}", lower_case(op), value(a)),
        Operation::Binary(op, a, b) => format!("{} {}, {}", lower_case(op), value(a), value(b)),
        Operation::Overflows(op, a, b) => {
            format!("overflows {} {}, {}", lower_case(op), value(a), value(b))
        }
        Operation::Cast(a) => format!("cast {}", value(a)),
        Operation::Reinterpret(a) => format!("reinterpret {}", value(a)),
        Operation::Offset(a, b) => format!("offset {}, {}", value(a), value(b)),
        Operation::Aligned(a) => format!("aligned {}", value(a)),
        Operation::Load(from) => format!("load {}", address(from)),
    }
}

pub fn action(function: &Function, action: &Action) -> String {
    match action {
        Action::Assign(to, it) => format!("{} = {}", targets(function, &[*to]), operation(it)),
        Action::Store(to, it) => format!("store {}, {}", address(to), value(it)),
        Action::Move(to, from, layout) => {
            let (to, from) = (address(to), address(from));
            format!("move {to}, {from} size {} align {}", layout.size, layout.align)
        }
        Action::Discard(at, size) => format!("discard {} size {size}", address(at)),
        Action::End(slot) => format!("end s{slot}"),
        Action::Intrinsic(call) => intrinsic(function, call),
    }
}

fn intrinsic(function: &Function, call: &Intrinsic) -> String {
    let arguments = list(&call.arguments, &|(it, passing)| match passing {
        Passing::Plain => value(it),
        Passing::Pointer(ty) => format!("{} as t{}", value(it), ty.0),
        Passing::Memory(ty) => format!("[{}] as t{}", value(it), ty.0),
        Passing::Unit => "unit".into(),
    });
    let mut text =
        format!("intrinsic {}{}({arguments})", call.callee.name, generics(&call.generics));
    if let Some((to, ty)) = &call.destination {
        text += &format!(" into [{}] as t{}", value(to), ty.0);
    }
    assigning(function, call.result.as_slice(), text)
}

fn assigning(function: &Function, to: &[Variable], text: String) -> String {
    if to.is_empty() { text } else { format!("{} = {text}", targets(function, to)) }
}

pub fn exit(function: &Function, exit: &Exit) -> String {
    match exit {
        Exit::Goto(next) => format!("goto b{next}"),
        Exit::Branch(on, yes, no) => format!("if {} then b{yes} else b{no}", value(on)),
        Exit::Switch(on, labels) => {
            format!("switch {} ({})", value(on), list(labels, &|label| format!("b{label}")))
        }
        Exit::Call(it) => assigning(function, &it.results, call(function, it)),
        Exit::Suspend(next) => format!("suspend then b{next}"),
        Exit::Return(values) => format!("return ({})", list(values, &value)),
        Exit::Unwind(Value::SUSPENDED) => "unwind suspended".into(),
        Exit::Unwind(code) => format!("unwind {}", value(code)),
        Exit::Unreachable => "unreachable".into(),
    }
}

fn call(function: &Function, call: &Call) -> String {
    let mut text = format!("call f{}({})", call.function.0, list(&call.arguments, &value));
    if let Some(of) = call.effects {
        text += " [";
        let flags = [
            (of.blocks, "blocks "),
            (of.panics, "panics "),
            (of.uses_lane, "lane "),
            (of.polls, "polls "),
        ];
        for (is_set, name) in flags {
            text += if is_set { name } else { "" };
        }
        text += &format!("borrows {:#b} {:#b}]", of.borrows, of.borrows_contents);
    }
    text += &format!(" then b{}", call.next);
    if let Some((code, next)) = call.unwind {
        text += &format!(" catch {} b{next}", targets(function, &[code]));
    }
    text
}
