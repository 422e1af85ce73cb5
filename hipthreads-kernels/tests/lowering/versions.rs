//! A module is compiled again each time that it grows, while threads of the old code are alive.

use hipthreads_abi::intrinsics::Declaration;
use hipthreads_kernels::Generator;
use hipthreads_kernels::ir::types::{Scalar::*, Type};
use hipthreads_kernels::ir::{BinaryOp::*, *};

use crate::builder::*;
use crate::run::{frame_size, source};

/// A thread that holds its first `held` captures across a suspension, and then suspends `more` times.
fn add_holder(module: &mut Module, held: u32, more: usize) {
    let word = module.types.scalar(U64);
    let mut f = Builder::thread(module, &[word; 4], word);
    f.suspend();
    let sum = (0..held).fold(number(0), |sum, at| f.binary(Add, sum, read(Local(2 + at))));
    (0..more).for_each(|_| f.suspend());
    f.give(sum);
}

fn holder(held: u32, more: usize) -> Module {
    let mut module = Module::default();
    add_holder(&mut module, held, more);
    module
}

/// A thread that calls a recursive function, each level of which holds one or both of its arguments.
fn recursive(holds_both: bool) -> Module {
    let mut module = Module::default();
    let word = module.types.scalar(U64);
    let mut f = Builder::new(&mut module, &[word, word], word);
    f.when(Rvalue::Binary(Eq, read(Local(1)), number(0)), |f| _ = f.give(read(Local(2))));
    let below = f.binary(Sub, read(Local(1)), number(1));
    let sum = f.call(f.id, vec![below, read(Local(1))], word);
    let sum = f.binary(Add, read(sum), read(Local(1)));
    let sum = if holds_both { f.binary(Add, sum, read(Local(2))) } else { sum };
    let function = f.give(sum);
    let mut f = Builder::thread(&mut module, &[word], word);
    let sum = f.call(function, vec![read(Local(2)), read(Local(2))], word);
    f.give(read(sum));
    module
}

#[track_caller]
fn assert_refused(old: &Module, new: &Module) {
    let mut generator = Generator::default();
    generator.generate(old, false).unwrap();
    let error = generator.generate(new, false).unwrap_err();
    assert!(error.contains("would change the frames of live threads of `thread`"), "{error}");
    // The old code is still the one that is loaded.
    generator.generate(old, false).unwrap();
}

#[test]
fn more_bodies_are_accepted() {
    let (mut generator, mut module) = (Generator::default(), recursive(true));
    for held in 0..4 {
        add_holder(&mut module, held, 1);
        assert_eq!(generator.generate(&module, false).unwrap().source, source(&module));
    }
}

#[test]
fn code_that_would_misread_a_live_frame_is_refused() {
    assert_refused(&holder(1, 0), &holder(4, 0));
    // The size alone does not show these.
    assert_eq!(frame_size(&holder(1, 1), 0), frame_size(&holder(1, 2), 0));
    assert_refused(&holder(1, 1), &holder(1, 2));
    assert_eq!(frame_size(&holder(1, 0), 0), frame_size(&holder(2, 0), 0));
    assert_refused(&holder(1, 0), &holder(2, 0));
    assert_refused(&recursive(false), &recursive(true));

    let mut without = holder(1, 0);
    without.entries[0].function = None;
    assert_refused(&holder(1, 0), &without);
}

#[test]
fn a_body_gets_a_base_case_once_some_code_tries_it() {
    let mut module = Module::default();
    let (word, body) = (module.types.scalar(U64), module.types.intern(Type::Body(EntryId(0))));
    Builder::thread(&mut module, &[word], word).give(read(Local(2)));
    let mut generator = Generator::default();
    let mut base_cases = |module: &Module| {
        generator.generate(module, false).unwrap().source.matches("has_base_case = true").count()
    };
    assert_eq!(base_cases(&module), 0);

    let mut f = Builder::thread(&mut module, &[], word);
    let (callee, generics) = (Declaration::named("try_base_case"), vec![Generic::Type(body)]);
    f.scalar(Bool, Rvalue::Intrinsic(Intrinsic { callee, generics, arguments: Vec::new() }));
    f.give(number(0));
    assert_eq!(base_cases(&module), 1);
}
