use hipthreads_abi::intrinsics::{ATOMIC, LANE};
use hipthreads_kernels::ir::types::{Scalar::*, Type};
use hipthreads_kernels::ir::{BinaryOp::*, *};

use crate::builder::*;
use crate::run::{Runner, frame_size, source};

/// Fills an array with `0..length`, may suspend, and sums it.
fn sum_array(f: &mut Builder, length: u64, suspends: bool) -> Operand {
    let word = f.ty(U64);
    let array = f.module.types.intern(Type::Array(word, length));
    let array = f.define(array, Rvalue::Repeat(number(0)));
    f.count_to(number(length), |f, i| f.set(at(array, &[Step::Index(i)]), Rvalue::Use(read(i))));
    let pointer = f.borrow(array);
    if suspends {
        f.suspend();
    }
    let sum = f.scalar(U64, Rvalue::Use(number(0)));
    f.count_to(number(length), |f, i| {
        let element = read(at(pointer, &[Step::Deref, Step::Index(i)]));
        f.set(sum, Rvalue::Binary(Add, read(sum), element));
    });
    read(sum)
}

#[test]
fn a_frame_holds_only_what_crosses_a_suspension() {
    let mut module = Module::default();
    let word = module.types.scalar(U64);

    // The array is dead by the suspension.
    let mut f = Builder::thread(&mut module, &[word], word);
    let sum = sum_array(&mut f, 100, false);
    let sum = f.binary(Add, sum, read(Local(2)));
    f.suspend();
    f.give(sum);

    // Two arrays, each borrowed across a suspension, but never both.
    let mut f = Builder::thread(&mut module, &[], word);
    let sums = [100, 90].map(|length| sum_array(&mut f, length, true));
    let [first, second] = sums;
    let sum = f.binary(Add, first, second);
    f.give(sum);

    assert_eq!(frame_size(&module, 0), Some(16));
    assert_eq!(frame_size(&module, 1), Some(816));
    let mut runner = Runner::new("crossing", &module);
    assert_eq!(runner.run(0, &[7]).number(), 4957);
    assert_eq!(runner.run(1, &[]).number(), 4950 + 4005);
}

#[test]
fn a_nested_machine_keeps_its_callers_values_and_passes_on_a_panic() {
    let mut module = Module::default();
    let word = module.types.scalar(U64);
    let pointer = module.types.pointer(word, true);

    // Too long to be inlined twice.
    let mut f = Builder::new(&mut module, &[pointer, word], word);
    f.when(Rvalue::Binary(Eq, read(Local(2)), number(0)), |f| {
        f.suspend();
        f.leave(Terminator::Unwind(number(42)));
    });
    let total = at(Local(1), &[Step::Deref]);
    for _ in 0..100 {
        f.suspend();
        f.set(total.clone(), Rvalue::Binary(Add, read(total.clone()), read(Local(2))));
    }
    let callee = f.give(read(total));

    let mut f = Builder::thread(&mut module, &[word, word], word);
    let total = f.scalar(U64, Rvalue::Use(number(1)));
    let pointer = f.borrow(total);
    let first = f.call(callee, vec![read(pointer), read(Local(2))], word);
    let second = f.call(callee, vec![read(pointer), read(Local(3))], word);
    let product = f.binary(Mul, read(first), read(second));
    let result = f.binary(Add, product, read(total));
    f.give(result);

    assert!(source(&module).contains("static HT_DEVICE Result_f0"));
    let mut runner = Runner::new("nested", &module);
    let outcome = runner.run(0, &[2, 3]);
    assert_eq!((outcome.number(), outcome.suspensions), (201 * 501 + 501, 200));
    let outcome = runner.run(0, &[2, 0]);
    assert_eq!((outcome.code, outcome.suspensions), (42, 101));
}

#[test]
fn a_loop_yields_only_if_an_atomic_decides_when_it_ends() {
    let mut module = Module::default();
    let (word, half) = (module.types.scalar(U64), module.types.scalar(U32));
    let pointer = module.types.pointer(half, true);
    let small = |value| Operand::Scalar(U32, value);

    // Waits for a local that it shared as an integer.
    let mut f = Builder::thread(&mut module, &[], word);
    let flag = f.scalar(U32, Rvalue::Use(small(0)));
    let flag = f.borrow(flag);
    let address = f.scalar(U64, Rvalue::Cast(read(flag)));
    f.effect(intrinsic("share", LANE, vec![read(address)]));
    let unset = |f: &mut Builder| {
        let seen = f.scalar(U32, intrinsic("atomic_load", ATOMIC, vec![read(flag)]));
        Rvalue::Binary(Lt, read(seen), small(3))
    };
    f.repeat_while(unset, |_| {});
    f.give(number(1));

    // Claims indices, and panics if one is out of bounds.
    let mut f = Builder::thread(&mut module, &[pointer, word], word);
    f.count_to(read(Local(3)), |f, _| {
        let add = intrinsic("atomic_fetch_add", ATOMIC, vec![read(Local(2)), small(1)]);
        let index = f.scalar(U32, add);
        f.when(Rvalue::Binary(Gt, read(index), small(9)), |f| {
            f.leave(Terminator::Unwind(number(1)))
        });
    });
    f.give(number(1));

    assert!(source(&module).split("struct Entry<1>").nth(1).unwrap().contains("blocks = false"));
    assert_eq!(Runner::new("polling", &module).run(0, &[]).suspensions, 3);
}

#[test]
fn a_frame_does_not_depend_on_later_entries() {
    let mut module = Module::default();
    let word = module.types.scalar(U64);
    let mut f = Builder::new(&mut module, &[], word);
    let sum = sum_array(&mut f, 30, true);
    let helper = f.give(sum);
    let add_thread = |module: &mut Module| {
        let mut f = Builder::thread(module, &[], word);
        let sum = f.call(helper, Vec::new(), word);
        f.give(read(sum));
        let source = source(module);
        let start = source.find("u64 e0_").unwrap();
        source[start..source.find("Entry<0>::resume").unwrap()].to_owned()
    };
    assert_eq!(add_thread(&mut module), add_thread(&mut module));
}

#[test]
fn only_a_loop_that_may_not_end_is_marked_as_one_to_keep() {
    let marks = |step| {
        let mut module = Module::default();
        let word = module.types.scalar(U64);
        let mut f = Builder::thread(&mut module, &[word], word);
        f.repeat_while(
            |_| Rvalue::Binary(Lt, read(Local(2)), number(7)),
            |f| f.set(Local(2), Rvalue::Binary(Add, read(Local(2)), number(step))),
        );
        f.give(number(1));
        source(&module).matches("HT_KEEP_LOOP").count()
    };
    assert_eq!([marks(1), marks(2)], [0, 1]);
}

#[test]
fn locals_too_large_for_a_stack_are_in_the_frame() {
    const LENGTH: u64 = 20_000;
    let mut module = Module::default();
    let word = module.types.scalar(U64);
    let mut f = Builder::new(&mut module, &[], word);
    let sum = sum_array(&mut f, LENGTH, false);
    let helper = f.give(sum);

    // So many calls that they are not inlined.
    let mut f = Builder::thread(&mut module, &[], word);
    let mut total = sum_array(&mut f, LENGTH, false);
    for _ in 0..50 {
        let sum = f.call(helper, Vec::new(), word);
        total = f.binary(Add, total, read(sum));
    }
    f.give(total);

    assert_eq!(frame_size(&module, 0), Some(8 * LENGTH as usize + 48));
    let outcome = Runner::new("oversized", &module).run(0, &[]);
    assert_eq!((outcome.number(), outcome.suspensions), (51 * (0..LENGTH).sum::<u64>(), 0));
}

#[test]
fn a_frame_of_over_two_gibibytes_is_refused() {
    let generate = |mebibytes: u64| {
        let mut module = Module::default();
        let word = module.types.scalar(U64);
        let mut f = Builder::thread(&mut module, &[], word);
        let sum = sum_array(&mut f, (mebibytes << 20) / 8, false);
        f.give(sum);
        hipthreads_kernels::Generator::default().generate(&module, false).map(drop)
    };
    assert_eq!(generate(2047), Ok(()));
    let error = generate(4096).unwrap_err();
    assert!(error.contains("`thread` needs a frame of 4097 MiB, and the most is 2048"), "{error}");
}
