//! Runs single passes on text, and compares the text that they give.
//!
//! A file in `tests/passes` is named after its pass. Each case in it is `=== a title`, one or more
//! functions, `--- gives`, and the result. `HIPTHREADS_BLESS=1` rewrites the results.

use std::collections::HashMap;
use std::fs;
use std::path::{Path, PathBuf};

use super::machine::{Role, build_machine};
use super::*;
use crate::ir::types::{Scalar, Type};
use crate::ir::{self, parse};

const GIVES: &str = "--- gives\n";

/// A file, its text, and whether to rewrite it.
fn open(name: &str) -> (PathBuf, String, bool) {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/passes/{name}.ir"));
    let text = fs::read_to_string(&path).unwrap();
    (path, text, std::env::var_os("HIPTHREADS_BLESS").is_some())
}

fn check(name: &str, pass: impl Fn(Vec<Function>) -> String) {
    let ((path, old, blesses), mut new) = (open(name), String::new());
    assert!(old.starts_with("=== "), "{name}.ir has no case");
    for case in old.split("=== ").skip(1) {
        let (title, case) = case.split_once('\n').unwrap();
        let (input, expected) = case.split_once(GIVES).unwrap();
        let functions = parse::functions(input);
        for function in &functions {
            verify::before(name, function, &[]);
        }
        let output = pass(functions);
        assert!(blesses || output.trim() == expected.trim(), "{name}.ir, {title}: got\n{output}");
        new += &format!("=== {title}\n{input}{GIVES}{output}\n");
    }
    if blesses {
        fs::write(path, new.trim_end().to_owned() + "\n").unwrap();
    }
}

fn text(function: &Function) -> String {
    verify::after("the test", function, &[]);
    print::flat::function(function)
}

macro_rules! local_passes {
    ($($name:ident: $pass:expr;)*) => {$(
        #[test]
        fn $name() {
            check(stringify!($name), |mut functions| {
                $pass(&mut functions[0]);
                text(&functions[0])
            });
        }
    )*};
}

local_passes! {
    tidy: super::tidy;
    promote: promote::promote;
    propagate: propagate::propagate;
    remove_dead_code: dead_code::remove_dead_code;
    define_variables: dead_code::define_variables;
    coalesce_slots: coalesce::coalesce_slots;
    coalesce_variables: coalesce::coalesce_variables;
    delay_copied: coalesce::delay_copied;
    hoist_checks: hoist::hoist_checks;
    join_exits: exits::join_exits;
    unpin_slots: unpin::unpin_slots;
    spill_variables: |function| spill::spill_variables(function, 0);
    sink_past_checks: sink::sink_past_checks;
    insert_yields: |function| polling::insert_yields(function, false);
    slice_loops: |function| slices::slice_loops(function, |_| Cost::default());
    simplify: super::simplify;
    compact: Function::compact;
}

#[test]
fn finish() {
    check("finish", |mut functions| text(&super::finish(functions.remove(0)).body));
}

#[test]
fn base_case() {
    check("base_case", |functions| {
        super::base_case(&functions[0]).map_or("nothing\n".into(), |function| text(&function))
    });
}

/// Inlines `f1` at the end of the first block of `f0`.
#[test]
fn inline() {
    check("inline", |mut functions| {
        let callee = functions.remove(1);
        inline::inline(&mut functions[0], 0, &callee);
        text(&functions[0])
    });
}

#[test]
fn merge_cycle() {
    check("merge_cycle", |functions| {
        let (mut merged, _) =
            recursion::merge_cycle((0..).map(FunctionId).zip(functions).collect());
        super::simplify(&mut merged);
        text(&merged)
    });
}

/// The last function is a thread's, and those before it are its callees.
#[test]
fn machine() {
    check("build_machine", |mut functions| {
        let (mut frames, mut output, last) = (HashMap::new(), String::new(), functions.len() - 1);
        for (index, function) in functions.iter_mut().enumerate() {
            let role = if index == last { Role::Thread } else { Role::Callee };
            let reentries = Reentries::of(function, |_| false);
            let frame =
                build_machine(function, role, &reentries, |callee| frames.get(&callee).copied());
            frames.insert(FunctionId(index as u32), frame);
            super::tidy(function);
            output += &format!("// a frame of {} bytes\n{}", frame.layout.size, text(function));
        }
        output
    });
}

/// There is no parser of the typed IR, so this input is built, and its text is checked too.
#[test]
fn flatten() {
    use ir::{Local, Operand, Place, Rvalue, Step};
    let mut module = Module::default();
    let (byte, word) = (module.types.scalar(Scalar::U8), module.types.scalar(Scalar::U64));
    let (pair, large) = (module.types.tuple(&[byte, word]), Type::Array(word, 30));
    let large = module.types.intern(large);
    let read = |local, step| Operand::Read(Place { local: Local(local), path: vec![step] });
    let fields = vec![Operand::Scalar(Scalar::U8, 1), read(1, Step::Index(Local(2)))];
    let statement = ir::Statement {
        place: Local(0).into(),
        value: Rvalue::Aggregate(0, fields),
        location: None,
    };
    let blocks =
        vec![ir::Block { statements: vec![statement], terminator: ir::Terminator::Return }];
    let locals = vec![pair, large, word];
    let source = ir::Function {
        name: "pick".into(),
        origin: ir::Origin::User,
        parameters: 2,
        locals,
        blocks,
    };

    let flat = flatten::flatten(&module, &mut shapes::Shapes::new(&module.types), &source);
    let found = format!("{}{GIVES}{}", print::typed::function(&module, &source), text(&flat));
    match open("flatten") {
        (path, _, true) => fs::write(path, found).unwrap(),
        (_, expected, false) => assert!(found == expected, "got\n{found}"),
    }
}

#[test]
fn find_cycles() {
    let calling = |callees: &[u32]| {
        let block = |&callee: &u32| {
            let (function, result, next) = (FunctionId(callee), ir::Local(0), ir::BlockId(0));
            let call = ir::Call { function, arguments: Vec::new(), result, next, unwind: None };
            ir::Block { statements: Vec::new(), terminator: ir::Terminator::Call(call) }
        };
        ir::Function { blocks: callees.iter().map(block).collect(), ..ir::Function::default() }
    };
    let functions = [&[2][..], &[2, 3], &[1], &[3, 4], &[]].map(calling).to_vec();
    let entries = vec![ir::Entry { name: String::new(), function: Some(FunctionId(0)) }];
    let cycles = cycles::find_cycles(&Module { functions, entries, ..Module::default() });
    let members = |id| cycles.get(&FunctionId(id)).map(|all| all.iter().map(|it| it.0).collect());
    let expected = [None, Some(vec![1, 2]), Some(vec![1, 2]), Some(vec![3]), None];
    assert_eq!([0, 1, 2, 3, 4].map(members), expected);
}
