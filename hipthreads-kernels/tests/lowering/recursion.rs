use hipthreads_kernels::ir::types::{Scalar::*, TypeRef};
use hipthreads_kernels::ir::{BinaryOp::*, *};

use crate::builder::*;
use crate::run::Runner;

fn add_thread(module: &mut Module, function: FunctionId, parameters: &[TypeRef]) {
    let mut f = Builder::thread(module, parameters, parameters[0]);
    let arguments = (2..).take(parameters.len()).map(|local| read(Local(local))).collect();
    let result = f.call(function, arguments, parameters[0]);
    f.give(read(result));
}

#[test]
fn a_million_levels_return_suspend_unwind_and_run_out_of_memory() {
    let mut module = Module::default();
    let word = module.types.scalar(U64);
    let (depth, code) = (Local(1), Local(2));
    let mut f = Builder::new(&mut module, &[word, word], word);
    f.when(Rvalue::Binary(Eq, read(depth), number(0)), |f| {
        f.suspend();
        f.when(Rvalue::Binary(Ne, read(code), number(0)), |f| {
            f.leave(Terminator::Unwind(read(code)))
        });
        f.give(number(0));
    });
    let below = f.binary(Sub, read(depth), number(1));
    let sum = f.call(f.id, vec![below, read(code)], word);
    let sum = f.binary(Add, read(sum), read(depth));
    let function = f.give(sum);
    add_thread(&mut module, function, &[word, word]);

    let mut runner = Runner::new("deep", &module);
    assert_eq!(runner.run(0, &[0, 0]).number(), 0);
    assert_eq!(runner.run(0, &[1_000_000, 0]).number(), 500_000_500_000);
    assert_eq!(runner.run(0, &[1_000_000, 7]).code, 7);
    runner.limit = 10_000;
    assert_eq!(runner.run(0, &[1_000_000, 0]).code, 99);
}

/// Two functions that call themselves and each other, and add to their caller's local.
#[test]
fn each_level_of_a_mutual_recursion_has_its_own_locals() {
    fn expected(which: u64, depth: u64, outer: &mut u64) -> u64 {
        if depth == 0 {
            return which;
        }
        let mut own = depth;
        let a = expected(0, depth - 1, &mut own);
        let b = expected(1, depth - 1, &mut own);
        *outer += own + which;
        a * 3 + b + own
    }

    let mut module = Module::default();
    let word = module.types.scalar(U64);
    let pointer = module.types.pointer(word, true);
    for which in 0..2 {
        let (depth, outer) = (Local(1), at(Local(2), &[Step::Deref]));
        let mut f = Builder::new(&mut module, &[word, pointer], word);
        f.when(Rvalue::Binary(Eq, read(depth), number(0)), |f| _ = f.give(number(which)));
        let own = f.scalar(U64, Rvalue::Use(read(depth)));
        let arguments = vec![f.binary(Sub, read(depth), number(1)), read(f.borrow(own))];
        let a = f.call(FunctionId(0), arguments.clone(), word);
        if which == 1 {
            f.suspend();
        }
        let b = f.call(FunctionId(1), arguments, word);
        let step = f.binary(Add, read(own), number(which));
        f.set(outer.clone(), Rvalue::Binary(Add, read(outer), step));
        let result = f.binary(Mul, read(a), number(3));
        let result = f.binary(Add, result, read(b));
        let result = f.binary(Add, result, read(own));
        f.give(result);
    }
    let mut f = Builder::thread(&mut module, &[word], word);
    let total = f.scalar(U64, Rvalue::Use(number(0)));
    let arguments = vec![read(Local(2)), read(f.borrow(total))];
    let [a, b] = [0, 1].map(|id| read(f.call(FunctionId(id), arguments.clone(), word)));
    let result = f.binary(BitXor, a, b);
    let result = f.binary(Add, result, read(total));
    f.give(result);

    let mut runner = Runner::new("mutual", &module);
    for depth in [0, 1, 2, 12] {
        let mut total = 0;
        let results = expected(0, depth, &mut total) ^ expected(1, depth, &mut total);
        assert_eq!(runner.run(0, &[depth]).number(), results + total);
    }
}
