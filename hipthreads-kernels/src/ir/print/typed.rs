//! Prints the typed IR. `_1` is a local and `_0` the result. Other names are as in the flat IR.

use super::{constant, generics, list, lower_case};
use crate::ir::flat::Kind;
use crate::ir::types::{Field, Type, TypeRef, Types};
use crate::ir::{Function, Module, Operand, Place, Rvalue, Statement, Step, Terminator, Value};

pub fn module(module: &Module) -> String {
    let (types, mut text) = (&module.types, String::new());
    for index in 0..types.count() {
        text += &format!("type t{index} = {}\n", definition(types, TypeRef(index)));
    }
    for (index, it) in module.statics.iter().enumerate() {
        text += &format!("static k{index}: {} = {}\n", name(types, it.ty), value(&it.value));
    }
    for (index, entry) in module.entries.iter().enumerate() {
        let body = entry.function.map_or("nothing".into(), |id| format!("f{}", id.0));
        text += &format!("entry {index} {:?} = {body}\n", entry.name);
    }
    for (index, it) in module.functions.iter().enumerate() {
        // One that could not be translated is empty.
        if !it.blocks.is_empty() {
            text += &format!("\n// f{index}\n{}", function(module, it));
        }
    }
    text
}

/// A struct or an enum goes by its name, so that a type that points to itself ends.
pub fn name(types: &Types, ty: TypeRef) -> String {
    if ty.0 >= types.count() {
        return format!("t{}", ty.0);
    }
    match &types[ty] {
        Type::Scalar(scalar) => lower_case(scalar),
        Type::Never => "!".into(),
        Type::Pointer { to, mutable } => {
            format!("&{}{}", if *mutable { "mut " } else { "" }, name(types, *to))
        }
        Type::Slice(element) => format!("[{}]", name(types, *element)),
        Type::Array(element, count) => format!("[{}; {count}]", name(types, *element)),
        Type::Struct { name: own, fields, .. } if own.is_empty() => {
            format!("({})", list(fields, &|field| name(types, field.ty)))
        }
        Type::Struct { name, .. } | Type::Enum { name, .. } => format!("{name}#t{}", ty.0),
        Type::Body(entry) => format!("entry {}", entry.0),
    }
}

fn definition(types: &Types, ty: TypeRef) -> String {
    let record = |own: &str, fields: &[Field]| {
        let fields = list(fields, &|field| format!("{}: {}", field.name, name(types, field.ty)));
        format!("{own} {{ {fields} }}")
    };
    match &types[ty] {
        Type::Struct { name, fields, .. } if !name.is_empty() => {
            format!("struct {}", record(name, fields))
        }
        Type::Enum { name, variants } => {
            format!("enum {name} {{ {} }}", list(variants, &|it| record(&it.name, &it.fields)))
        }
        _ => name(types, ty),
    }
}

fn value(it: &Value) -> String {
    match it {
        Value::Bits(bits) => format!("{bits:#x}"),
        Value::Aggregate(variant, fields) => format!("make {variant} ({})", list(fields, &value)),
        Value::Repeat(element, count) => format!("[{}; {count}]", value(element)),
        Value::Erased(id, number) => format!("&k{} as {number}", id.0),
        Value::Pointer(id) => format!("&k{}", id.0),
    }
}

pub fn function(module: &Module, function: &Function) -> String {
    let mut locals = Vec::new();
    for (local, &ty) in function.locals.iter().enumerate() {
        locals.push(format!("_{local}: {}", name(&module.types, ty)));
    }
    let first_variable = locals.len().min(function.parameters as usize + 1);
    let mut text = format!(
        "{}function {:?}({}) -> {} {{\n",
        if function.origin == crate::ir::Origin::Library { "library " } else { "" },
        function.name,
        locals.get(1..first_variable).unwrap_or_default().join(", "),
        locals.first().map_or("?", String::as_str),
    );
    for local in &locals[first_variable..] {
        text += &format!("  let {local}\n");
    }
    let mut last_line = None;
    for (index, block) in function.blocks.iter().enumerate() {
        text += &format!("b{index}:\n");
        for it in &block.statements {
            text += &format!("  {}", statement(it));
            let location = it.location.and_then(|id| module.locations.get(id.index()));
            if let Some(at) = location.filter(|at| last_line != Some((at.file, at.line))) {
                text += &format!("  // {}:{}", at.file, at.line);
                last_line = Some((at.file, at.line));
            }
            text.push('\n');
        }
        text += &format!("  {}\n", terminator(&block.terminator));
    }
    text + "}\n"
}

fn place(place: &Place) -> String {
    let mut text = format!("_{}", place.local.0);
    for step in &place.path {
        text = match step {
            Step::Deref => format!("(*{text})"),
            Step::Field { variant: 0, index } => format!("{text}.{index}"),
            Step::Field { variant, index } => format!("({text} as {variant}).{index}"),
            Step::Index(index) => format!("{text}[_{}]", index.0),
            Step::Element(index) => format!("{text}[{index}]"),
        };
    }
    text
}

fn operand(operand: &Operand) -> String {
    match operand {
        Operand::Read(it) => place(it),
        Operand::Scalar(scalar, bits) => constant(Kind::Scalar(*scalar), *bits),
        Operand::Undefined(_) => "undefined".into(),
    }
}

pub fn statement(statement: &Statement) -> String {
    let one = |name: &str, a| format!("{name} {}", operand(a));
    let two = |name: &str, a, b| format!("{name} {}, {}", operand(a), operand(b));
    let value = match &statement.value {
        Rvalue::Use(a) => operand(a),
        Rvalue::AddressOf(it) => format!("&{}", place(it)),
        Rvalue::Static(id) => format!("&k{}", id.0),
        Rvalue::Unary(op, a) => one(&lower_case(op), a),
        Rvalue::Binary(op, a, b) => two(&lower_case(op), a, b),
        Rvalue::Overflows(op, a, b) => format!("overflows {}", two(&lower_case(op), a, b)),
        Rvalue::Cast(a) => one("cast", a),
        Rvalue::Transmute(a) => one("transmute", a),
        Rvalue::Aggregate(variant, all) => format!("make {variant} ({})", list(all, &operand)),
        Rvalue::Repeat(a) => one("repeat", a),
        Rvalue::VariantOf(it) => format!("variant_of {}", place(it)),
        Rvalue::SlicePointer(a, b) => two("slice", a, b),
        Rvalue::Length(a) => one("length", a),
        Rvalue::Offset(a, b) => two("offset", a, b),
        Rvalue::Intrinsic(it) => {
            let (generics, arguments) = (generics(&it.generics), list(&it.arguments, &operand));
            format!("intrinsic {}{generics}({arguments})", it.callee.name)
        }
    };
    format!("{} = {value}", place(&statement.place))
}

pub fn terminator(terminator: &Terminator) -> String {
    match terminator {
        Terminator::Goto(next) => format!("goto b{}", next.0),
        Terminator::Branch(on, yes, no) => {
            format!("if {} then b{} else b{}", operand(on), yes.0, no.0)
        }
        Terminator::Call(it) => {
            let (result, callee, arguments) =
                (it.result.0, it.function.0, list(&it.arguments, &operand));
            let catch = it.unwind.map(|(code, next)| format!(" catch _{} b{}", code.0, next.0));
            let catch = catch.unwrap_or_default();
            format!("_{result} = call f{callee}({arguments}) then b{}{catch}", it.next.0)
        }
        Terminator::Suspend(next) => format!("suspend then b{}", next.0),
        Terminator::Return => "return".into(),
        Terminator::Unwind(code) => format!("unwind {}", operand(code)),
        Terminator::Unreachable => "unreachable".into(),
    }
}
