//! Runs LLVM on a linked module.

use crate::llvm::{self, Module, OF_FUNCTION, Value, opcode, type_kind, value_kind};

/// A module with more instructions is optimised for size. Most of it never runs, and every compiler takes time over it.
const LARGE_MODULE: usize = 100_000;
/// In such a module, a function with more is not inlined even into its only caller.
const LARGE_FUNCTION: usize = 200;

const FOR_SPEED: &str = "default<O3>";
/// The rest of the default pipeline is mostly about vectors.
const FOR_SIZE: &str = "thinlto-pre-link<O2>,function(lower-constant-intrinsics,infer-alignment)";
/// What the lowering relies on.
const LAST: &str = "globaldce,function(lower-switch,break-crit-edges,fix-irreducible)";

pub fn optimise(module: Module) {
    let functions = module.functions();
    functions.iter().copied().for_each(loosen);
    let sizes = Vec::from_iter(functions.iter().map(|it| it.instructions().len()));
    let is_large = sizes.iter().sum::<usize>() > LARGE_MODULE;
    if is_large {
        functions
            .into_iter()
            .zip(sizes)
            .for_each(|(function, size)| shrink(module, function, size));
    }
    module.run(&format!("{},{LAST}", if is_large { FOR_SIZE } else { FOR_SPEED }));
}

fn shrink(module: Module, function: Value, size: usize) {
    let has = |name| function.attribute(OF_FUNCTION, llvm::attribute(name)).is_some();
    let add = |name| {
        function.add_attribute(OF_FUNCTION, module.context().attribute(llvm::attribute(name), 0))
    };
    if size > 0 && !has("alwaysinline") && !has("optnone") {
        add("optsize");
        if size > LARGE_FUNCTION {
            add("noinline");
        }
    }
}

/// What cannot run panics, even if it was declared in C. So LLVM has to find out anew what never unwinds.
///
/// Locals are also given more alignment, so that copies to and from them can take wide accesses.
fn loosen(function: Value) {
    let never_unwinds = llvm::attribute("nounwind");
    let is_offered = |it: Value| {
        ["llvm.", "intrinsic:", "service:", "builtin:"]
            .iter()
            .any(|kind| it.name().starts_with(kind))
    };
    if !is_offered(function) && super::intrinsics::math_function(&function.name()).is_none() {
        function.remove_attribute(OF_FUNCTION, never_unwinds);
    }
    for instruction in function.instructions() {
        if instruction.is_call() && instruction.callee().kind() != value_kind::ASSEMBLY {
            instruction.remove_call_attribute(OF_FUNCTION, never_unwinds);
        } else if instruction.is(opcode::ALLOCATE) {
            let ty = instruction.allocated_type();
            if ty.kind() == type_kind::ARRAY && ty.array_length() >= 8 {
                let widest = if ty.array_length() >= 32 { 16 } else { 8 };
                instruction.set_alignment(instruction.alignment().max(widest));
            }
        }
    }
}
