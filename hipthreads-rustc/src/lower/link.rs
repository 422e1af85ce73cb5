//! Connects a module to `hipthreads-system`, whose `lib.rs` explains the names, and has the two optimised as one.

use std::collections::HashSet;

use super::optimise::optimise;
use super::{Failure, standard};
use crate::llvm::{
    self, Builder, Module, Type, UNNAMED, Value, linkage, opcode, type_kind, value_kind,
};

pub const ENTRY: &str = "entry:";
/// Starts the name of a declaration that stands for something which cannot run on a device.
pub const REFUSED: &str = "refused:";
/// The same where the host, too, would have checked before it called it.
pub const FEATURE: &str = "refused:code for the processor feature";

/// What `std` would let pass without effect.
const REFUSED_PATHS: [&str; 2] = ["panicking::set_hook", "panicking::take_hook"];
/// What every x86-64 has.
const BASELINE: [&str; 7] = ["+sse", "+sse2", "+fxsr", "+x87", "+cx8", "+cmov", "+mmx"];
/// LLVM may write new calls to these.
const LIBRARY: [&str; 9] =
    ["memcpy", "memmove", "memset", "memcmp", "bcmp", "memchr", "memrchr", "strlen", "abort"];

/// What a module needs beyond its own code.
#[derive(Clone, Copy)]
pub struct Needs {
    /// Panics are `std`'s exceptions, as it can catch one or ask about it.
    pub exceptions: bool,
    /// The buffer of standard output.
    pub output: Option<Value>,
    pub threads: bool,
}

pub fn entries(module: Module) -> Vec<Value> {
    module.functions().into_iter().filter(|it| it.name().starts_with(ENTRY)).collect()
}

/// For each of the module's own types, its number and what `hipthreads_system::shape` says of it.
pub fn shapes(module: Module) -> String {
    let shape = |it: Value| {
        Some(format!(
            "{} {} ",
            it.name().strip_prefix("shape:")?,
            it.initialiser()?.little_endian()
        ))
    };
    module.globals().into_iter().filter_map(shape).collect()
}

pub fn hook(module: Module, name: &str) -> Value {
    let found = module.function(&format!("hook:{name}"));
    found.unwrap_or_else(|| llvm::unusable(format!("`{name}` is missing from the bitcode")))
}

pub fn prepare(module: Module, own_file: &str) -> Result<Needs, Failure> {
    // rustc makes an alias of a function that is the same as another.
    for alias in module.aliases() {
        alias.replace_with(alias.aliased());
    }
    let builder = module.context().builder();
    check_constructors(module)?;
    let live =
        reached(module.functions().into_iter().filter(|it| it.name().contains(':')).collect());
    let live: Vec<Value> = module.functions().into_iter().filter(|it| live.contains(it)).collect();
    standard::refuse_environment(&live, own_file)?;
    standard::untangle(module, builder, &live);
    for &function in &live {
        refuse_features(module, function);
        for call in function.instructions().into_iter().filter(|it| it.is_call()) {
            if call.callee().kind() == value_kind::ASSEMBLY {
                name_assembly(module, builder, call);
            }
        }
    }
    replace_functions(module, builder);

    let choice = |name: &str| module.function(&format!("choice:{name}"));
    choice("format_message").inspect(|it| it.replace_with(hook(module, "format_message")));
    let mut roots = entries(module);
    roots.push(hook(module, "format_message"));
    let mut used = reached(roots.clone());
    let threads = used.iter().any(|it| it.name() == "builtin:create_thread");
    if threads {
        roots.push(hook(module, "run_thread"));
        used = reached(roots);
    }
    let find = |path: &str| {
        used.iter()
            .copied()
            .find(|it| it.kind() == value_kind::GLOBAL && has_path(&it.name(), path))
    };
    let needs = Needs {
        exceptions: find("GLOBAL_PANIC_COUNT").is_some(),
        output: find("stdio::STDOUT"),
        threads,
    };
    choice("raise").inspect(|it| {
        it.replace_with(hook(module, if needs.exceptions { "throw" } else { "report" }))
    });

    hide_the_rest(module, needs);
    module.run("globaldce");
    optimise(module);
    Ok(needs)
}

/// Code that runs before `main` on the host would silently not run. That of `std` only notes the arguments.
fn check_constructors(module: Module) -> Result<(), Failure> {
    for global in module.globals() {
        let (name, section) = (global.name(), global.section_name());
        if [".init_array", ".ctors"].iter().any(|it| section.starts_with(it))
            && !has_path(&name, "ARGV_INIT_ARRAY")
        {
            let text = format!("`{name}` runs before `main`, and a device has no `main`");
            return Err(Failure { line: 0, column: 0, text });
        }
    }
    Ok(())
}

/// All the functions and globals that some lead to.
fn reached(mut pending: Vec<Value>) -> HashSet<Value> {
    let mut seen: HashSet<Value> = pending.iter().copied().collect();
    while let Some(value) = pending.pop() {
        let users =
            if value.kind() == value_kind::FUNCTION { value.instructions() } else { vec![value] };
        let is_constant =
            |it: &Value| (value_kind::FUNCTION..value_kind::UNDEFINED).contains(&it.kind());
        pending.extend(
            users
                .into_iter()
                .flat_map(Value::operands)
                .filter(|it| is_constant(it) && seen.insert(*it)),
        );
    }
    seen
}

/// Whether a mangled name is that of an item whose path ends so, in either of rustc's schemes.
pub fn has_path(symbol: &str, path: &str) -> bool {
    let symbol = symbol.split(".llvm.").next().unwrap_or(symbol);
    let hash = symbol
        .len()
        .checked_sub("17h0123456789abcdefE".len())
        .filter(|_| symbol.starts_with("_ZN"));
    let tail: String = path.split("::").map(|part| format!("{}{part}", part.len())).collect();
    hash.and_then(|at| symbol.get(..at)).unwrap_or(symbol).ends_with(&tail)
}

fn is_of_std(symbol: &str) -> bool {
    let starts = ["_ZN3std", "_ZN4core", "_ZN5alloc"].iter().any(|it| symbol.starts_with(it));
    let first_crate = symbol
        .strip_prefix("_R")
        .and_then(|it| it.split_once('C')?.1.split_once('_'))
        .map(|it| it.1);
    starts
        || first_crate.is_some_and(|it| {
            ["3std", "4core", "5alloc", "7___rustc"].iter().any(|name| it.starts_with(name))
        })
}

fn refuse(module: Module, function: Value, name: &str) {
    function.replace_with(module.declare(name, function.value_type()));
}

fn refuse_features(module: Module, function: Value) {
    let features = function.setting("target-features");
    let optional = features.split(',').rfind(|it| it.starts_with('+') && !BASELINE.contains(it));
    if let Some(feature) =
        optional.filter(|_| cfg!(target_arch = "x86_64") && !function.is_declaration())
    {
        refuse(module, function, &format!("{FEATURE} `{}` ", &feature[1..]));
    }
}

/// Turns assembly into a call to a function that is named after it.
fn name_assembly(module: Module, builder: Builder, call: Value) {
    let (text, constraints) = call.callee().assembly();
    let statements = text.split(['\n', ';']).map(|it| it.split("/*").next().unwrap_or(it).trim());
    let text = statements.filter(|it| !it.is_empty()).collect::<Vec<_>>().join("; ");
    // What only hides a value from the optimiser stays until that has run.
    if text.is_empty() || call.is(opcode::INVOKE) {
        return;
    }
    if text.split("; ").any(|it| it == "cpuid") {
        call.replace_with(call.ty().zero());
        return call.erase();
    }
    let places: Vec<&str> = constraints.split(',').filter(|it| !it.starts_with('~')).collect();
    let known = module.function(&format!("device:{text} [{}]", places.join(",").replace('&', "")));
    let unknown =
        || module.declare(&format!("{REFUSED}the assembly `{text}` "), call.called_type());
    redirect(builder, call, known.unwrap_or_else(unknown));
}

fn replace_functions(module: Module, builder: Builder) {
    let all: Vec<(String, Value)> =
        module.functions().into_iter().map(|it| (it.name(), it)).collect();
    let of_std: Vec<_> = all.iter().filter(|(name, _)| is_of_std(name)).collect();
    let at_path = |path: &str| -> Vec<Value> {
        of_std.iter().filter(|(name, _)| has_path(name, path)).map(|it| it.1).collect()
    };
    let aliases = module.aliases().into_iter().map(|it| (it.name(), it.aliased()));
    for (name, new) in all.iter().cloned().chain(aliases) {
        let Some(name) = name.strip_prefix("device:") else { continue };
        let replaced = match name.strip_prefix(':') {
            Some(path) => at_path(path),
            None => module.function(name).filter(|it| it.is_declaration()).into_iter().collect(),
        };
        for old in replaced {
            if old.convention() != new.convention() {
                llvm::unusable(format!("its `std` has another kind of `{name}`"));
            }
            let calls = old.users().into_iter().filter(|it| it.is_call() && it.callee() == old);
            let differing: Vec<Value> = calls
                .filter(|it| it.called_type() != new.value_type() || name.starts_with("llvm."))
                .collect();
            differing.into_iter().for_each(|call| redirect(builder, call, new));
            old.replace_with(new);
        }
    }
    for path in REFUSED_PATHS {
        let name = format!("{REFUSED}`{}` ", path.replace("panicking", "std::panic"));
        at_path(path).into_iter().for_each(|it| refuse(module, it, &name));
    }
    // A system may lack these, and so does the device.
    for value in module.functions().into_iter().chain(module.globals()) {
        if value.linkage() == linkage::WEAK_EXTERNAL {
            value.replace_with(value.ty().zero());
        }
    }
}

/// Makes a call go to a function that may have fewer parameters or more, and of other types.
pub fn redirect(builder: Builder, call: Value, callee: Value) {
    builder.go_before(call);
    builder.set_location(call.location());
    let mut given = call.arguments().into_iter();
    let pass =
        |it: Value| given.next().map_or(it.ty().zero(), |value| convert(builder, value, it.ty()));
    let arguments: Vec<Value> = callee.parameters().into_iter().map(pass).collect();
    let (ty, start, count) = (callee.value_type(), arguments.as_ptr(), arguments.len() as u32);
    let result = match call.is(opcode::INVOKE) {
        true => {
            builder.invoke(ty, callee, start, count, call.successor(0), call.successor(1), UNNAMED)
        }
        false => builder.call(ty, callee, start, count, UNNAMED),
    };
    if call.first_use().is_some() {
        call.replace_with(convert(builder, result, call.ty()));
    }
    call.erase();
}

fn convert(builder: Builder, value: Value, to: Type) -> Value {
    let from = value.ty();
    let opcode = match (from.kind(), to.kind()) {
        _ if from == to => return value,
        (type_kind::STRUCT, type_kind::STRUCT) => {
            return (0..to.field_count()).fold(to.zero(), |whole, index| {
                let part =
                    convert(builder, builder.extract(value, index, UNNAMED), to.field(index));
                builder.insert(whole, part, index, UNNAMED)
            });
        }
        (type_kind::INTEGER, type_kind::INTEGER) if from.bits() > to.bits() => opcode::TRUNCATE,
        (type_kind::INTEGER, type_kind::INTEGER) => opcode::SIGN_EXTEND,
        (type_kind::POINTER, _) => opcode::POINTER_TO_INTEGER,
        (_, type_kind::POINTER) => opcode::INTEGER_TO_POINTER,
        _ => opcode::BIT_CAST,
    };
    builder.cast(opcode, value, to, UNNAMED)
}

/// Leaves visible only what the translation may ask for by name.
fn hide_the_rest(module: Module, needs: Needs) {
    let is_kept = |name: &str| match name.split_once(':') {
        Some(("hook", "report" | "throw" | "say_nothing")) => false,
        Some(("hook", "catch" | "escape")) => needs.exceptions,
        Some(("hook", "flush")) => needs.output.is_some(),
        Some(("hook", "run_thread")) => needs.threads,
        Some(("hook" | "entry", _)) => true,
        Some(("device", name)) => LIBRARY.contains(&name) || name.starts_with("llvm.powi"),
        _ => false,
    };
    for value in module.globals().into_iter().chain(module.functions()).chain(module.aliases()) {
        let name = value.name();
        if value.kind() == value_kind::GLOBAL && name.starts_with("llvm.") {
            value.delete_global();
        } else if !value.is_declaration() {
            value.set_linkage(if is_kept(&name) || needs.output == Some(value) {
                linkage::EXTERNAL
            } else {
                linkage::INTERNAL
            });
        }
    }
}
