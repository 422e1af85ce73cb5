//! Each case breaks one rule.

use super::{Rule, Rule::*, flat, lowered, typed};
use crate::ir::flat::{Finished, Lowered};
use crate::ir::types::{Scalar, Type};
use crate::ir::*;

/// `;` separates the lines.
fn function(body: &str) -> crate::ir::flat::Function {
    let header = "function \"f\"(v0: u32, v1: ptr, v2: bool) -> (u32) {; slot s0 size 8 align 8";
    parse::functions(&format!("{header}; b0:; {body}").replace(';', "\n")).remove(0)
}

#[track_caller]
fn assert_says(verdict: Result<(), String>, expected: &str) {
    let fault = verdict.expect_err(expected);
    assert!(fault.contains(expected), "expected `{expected}`, got `{fault}`");
}

#[test]
fn broken_flat_code_is_rejected() {
    for (body, fault) in [
        ("goto b1", "there is no b1"),
        ("goto b0", "nothing may jump to b0"),
        ("return (v9)", "there is no v9"),
        ("store [s1], v0", "there is no s1"),
        ("end s1", "there is no s1"),
        ("slot s1 size 6 align 4", "s1: the size does not suit"),
        ("move [s0], [v1] size 6 align 3", "not a power of two"),
        ("return ()", "expected 1 results"),
        ("return (v1)", "expected u32, found ptr"),
        ("unwind v0", "expected u64, found u32"),
        ("if v0 then b1 else b1; b1:", "expected bool, found u32"),
        ("switch v1 (b1); b1:", "a switch is on an integer"),
        ("v3: u64 = v0", "b0, `v3: u64 = v0`: expected u64, found u32"),
        ("v3: u8 = 0x100_u8", "does not fit"),
        ("v3: u32 = add v0, 1_u64", "expected u32, found u64"),
        ("v3: u32 = lt v0, v0", "expected u32, found bool"),
        ("v3: ptr = add v1, v1", "does not apply to ptr"),
        ("v3: f32 = bitand 1.0_f32, 1.0_f32", "does not apply to f32"),
        ("v3: bool = neg v2", "does not apply to bool"),
        ("v3: u32 = shl v0, v2", "a shift takes integers"),
        ("v3: bool = overflows div v0, v0", "only sums"),
        ("v3: u64 = cast v1", "between scalars"),
        ("v3: u64 = reinterpret v0", "the sizes differ"),
        ("v3: ptr = offset v1, v0", "expected u64, found u32"),
        ("v3: u32 = load [v0]", "expected ptr, found u32"),
        ("intrinsic wake(v0 as t0)", "expected ptr, found u32"),
        ("v3: u32 = intrinsic wake() into [s0] as t0", "two results"),
        ("call f0() [panics borrows 0 0] then b1; b1:", "nothing catches"),
        ("call f0() then b1 catch v3: u32 b1; b1:", "expected u64, found u32"),
        ("v3: u64 = call f0() then b1 catch v3: u64 b1; b1:", "v3 is assigned twice"),
    ] {
        assert_says(flat::check(&function(body), &[]), fault);
    }
}

#[test]
fn a_rule_is_checked_only_where_it_must_hold() {
    let cases: [(Rule, &str, &str); 6] = [
        (Sorted, "return (v0); b1:", "no earlier block goes to b1"),
        (Sorted, "if v2 then b1 else b2; b1:; b2:; goto b1", "not in a loop"),
        (Defined, "if v2 then b1 else b2; b1:; v3: u32 = v0; goto b2; b2:; return (v3)", "v3 may"),
        (Resolved, "call f0() then b1; b1:", "effects are not known"),
        (NoSuspension, "suspend then b1; b1:", "a suspension is left"),
        (NoMarkers, "discard [s0] size 8", "a marker is left"),
    ];
    for (rule, body, fault) in cases {
        assert_eq!(flat::check(&function(body), &[]), Ok(()));
        assert_says(flat::check(&function(body), &[rule]), fault);
    }
}

#[test]
#[should_panic(expected = "broken after `tidy`: b0, `goto b7`: there is no b7\n\nfunction \"f\"")]
fn a_failure_names_the_pass_and_shows_the_function() {
    super::after("tidy", &function("goto b7"), &[]);
}

#[test]
fn a_call_must_agree_with_its_callee() {
    let check = |body: &str, uses_lane, unwinds| {
        let callee = Finished { body: function("return (v0)"), uses_lane, unwinds };
        let caller = Finished { body: function(body), uses_lane: false, unwinds: false };
        let functions = vec![(FunctionId(0), callee), (FunctionId(1), caller)];
        let module = Lowered { functions, threads: Vec::new() };
        lowered::check(&Module::default(), &module).map_err(|(fault, _)| fault)
    };
    let call = "v3: u32 = call f0(v0, v1, v2) then b1; b1:";
    assert_eq!(check(call, false, false), Ok(()));
    assert_says(check(call, true, false), "no lane to pass");
    assert_says(check(call, false, true), "only one side has an error code");
    for (body, fault) in [
        (&*call.replace("f0", "f1"), "does not come earlier"),
        (&*call.replace("v0,", "v2,"), "the arguments do not match"),
        (&*call.replace("u32", "i32"), "the results do not match"),
        ("unwind 1_u64", "returns no error code"),
        ("intrinsic prepare_yield()", "needs a lane"),
        ("store [k0], v0", "there is no k0"),
    ] {
        assert_says(check(body, false, false), fault);
    }
}

#[test]
fn broken_typed_code_is_rejected() {
    let mut module = Module::default();
    let (half, word) = (module.types.scalar(Scalar::U32), module.types.scalar(Scalar::U64));
    let (pair, slice) = (module.types.tuple(&[half, word]), module.types.intern(Type::Slice(half)));
    let [shared, unique, view] = [(pair, false), (pair, true), (slice, false)]
        .map(|(to, mutable)| module.types.pointer(to, mutable));
    let locals = vec![half, word, pair, shared, unique, view];
    module.functions.push(Function { parameters: 1, locals, ..Function::default() });

    let at = |local, path: &[Step]| Place { local: Local(local), path: path.to_vec() };
    let read = |local| Operand::Read(Local(local).into());
    let check = |statements, terminator| {
        let blocks = vec![Block { statements, terminator }];
        typed::check(&module, &Function { blocks, ..module.functions[0].clone() })
    };
    let assign =
        |place, value| check(vec![Statement { place, value, location: None }], Terminator::Return);
    let field = |index| Step::Field { variant: 0, index };

    assert_eq!(assign(at(3, &[]), Rvalue::Use(read(4))), Ok(()));
    assert_eq!(assign(at(4, &[Step::Deref, field(1)]), Rvalue::Use(read(1))), Ok(()));
    for (place, value, fault) in [
        (at(0, &[]), Rvalue::Use(read(1)), "b0, `_0 = _1`: expected u32, found u64"),
        (at(0, &[]), Rvalue::Use(read(9)), "there is no _9"),
        (at(2, &[field(2)]), Rvalue::Use(read(0)), "(u32, u64) has no Field"),
        (at(2, &[Step::Deref]), Rvalue::Use(read(0)), "has no Deref"),
        (at(5, &[Step::Deref]), Rvalue::Use(read(0)), "a slice is used as a value"),
        (at(5, &[Step::Deref, Step::Index(Local(0))]), Rvalue::Use(read(0)), "expected u64"),
        (at(3, &[]), Rvalue::AddressOf(at(0, &[])), "expected (u32, u64), found u32"),
        (at(3, &[]), Rvalue::Static(StaticId(0)), "there is no k0"),
        (at(0, &[]), Rvalue::Binary(BinaryOp::Add, read(0), read(1)), "expected u32, found u64"),
        (at(0, &[]), Rvalue::Cast(read(2)), "expected a scalar"),
        (at(0, &[]), Rvalue::Transmute(read(1)), "the sizes differ"),
        (at(2, &[]), Rvalue::Aggregate(0, vec![read(0)]), "expected 2 values"),
        (at(2, &[]), Rvalue::Aggregate(1, Vec::new()), "has no variant 1"),
        (at(0, &[]), Rvalue::VariantOf(at(2, &[])), "only an enum"),
        (at(1, &[]), Rvalue::Length(read(3)), "expected a slice"),
    ] {
        assert_says(assign(place, value), fault);
    }

    let call = |function, arguments, result| {
        let (function, result, next) = (FunctionId(function), Local(result), BlockId(0));
        Terminator::Call(Call { function, arguments, result, next, unwind: None })
    };
    assert_eq!(check(Vec::new(), call(0, vec![read(1)], 0)), Ok(()));
    for (terminator, fault) in [
        (Terminator::Goto(BlockId(1)), "there is no b1"),
        (Terminator::Branch(read(0), BlockId(0), BlockId(0)), "expected bool, found u32"),
        (Terminator::Unwind(read(0)), "expected u64, found u32"),
        (call(1, Vec::new(), 0), "there is no f1"),
        (call(0, Vec::new(), 0), "expected 1 values"),
        (call(0, vec![read(1)], 2), "expected (u32, u64), found u32"),
    ] {
        assert_says(check(Vec::new(), terminator), fault);
    }
}
