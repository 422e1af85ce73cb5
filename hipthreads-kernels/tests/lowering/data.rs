use hipthreads_kernels::ir::types::{Scalar::*, Type};
use hipthreads_kernels::ir::{BinaryOp::*, *};

use crate::builder::*;
use crate::run::Runner;

#[test]
fn a_table_keeps_its_pointers_variants_and_nan_bits() {
    const NAN: u128 = 0x7fa0_1234;
    let mut module = Module::default();
    let [word, float, byte] = [U64, F32, U8].map(|scalar| module.types.scalar(scalar));
    let bytes = module.types.intern(Type::Slice(byte));
    let text = module.types.pointer(bytes, false);
    let item = enumeration(&mut module, &[&[byte, float], &[text], &[]]);
    let letters = Value::Aggregate(0, b"abc".map(|letter| Value::Bits(letter.into())).to_vec());
    let items = vec![
        Value::Aggregate(0, vec![Value::Bits(9), Value::Bits(NAN)]),
        Value::Aggregate(1, vec![Value::Pointer(StaticId(0))]),
        Value::Aggregate(2, Vec::new()),
    ];
    let [three_bytes, table] = [byte, item].map(|ty| module.types.intern(Type::Array(ty, 3)));
    module.statics.push(Static { ty: three_bytes, value: letters });
    module.statics.push(Static { ty: table, value: Value::Aggregate(0, items) });

    let pointer = module.types.pointer(table, false);
    let mut f = Builder::thread(&mut module, &[word], word);
    let table = f.define(pointer, Rvalue::Static(StaticId(1)));
    let item = f.define(item, Rvalue::Use(read(at(table, &[Step::Deref, Step::Index(Local(2))]))));
    f.suspend();
    let variant = f.scalar(U32, Rvalue::VariantOf(item.into()));
    let is = |index| Rvalue::Binary(Eq, read(variant), Operand::Scalar(U32, index));
    f.when(is(0), |f| {
        let bits = f.scalar(U32, Rvalue::Transmute(read(at(item, &[field(1)]))));
        let bits = f.scalar(U64, Rvalue::Cast(read(bits)));
        f.give(read(bits));
    });
    f.when(is(1), |f| {
        let text = Step::Field { variant: 1, index: 0 };
        let length = f.scalar(U64, Rvalue::Length(read(at(item, &[text]))));
        let last = read(at(item, &[text, Step::Deref, Step::Element(2)]));
        let last = f.scalar(U64, Rvalue::Cast(last));
        let result = f.binary(Mul, read(length), read(last));
        f.give(result);
    });
    f.give(number(5));

    let mut runner = Runner::new("table", &module);
    let results = [0, 1, 2].map(|index| runner.run(0, &[index]).number());
    assert_eq!(results, [NAN as u64, 3 * u64::from(b'c'), 5]);
}

#[test]
fn a_large_value_may_be_built_from_itself() {
    let mut module = Module::default();
    let word = module.types.scalar(U64);
    let half = module.types.intern(Type::Array(word, 30));
    let unit = module.types.tuple(&[]);
    let pair = module.types.tuple(&[half, unit, half]);
    let mut f = Builder::thread(&mut module, &[pair], pair);
    let [left, unit, right] = [0, 1, 2].map(|index| read(at(Local(2), &[field(index)])));
    f.set(Local(2), Rvalue::Aggregate(0, vec![right, unit, left]));
    f.suspend();
    f.give(read(Local(2)));

    let mut numbers: Vec<u64> = (0..60).collect();
    let outcome = Runner::new("large", &module).run(0, &numbers);
    numbers.rotate_left(30);
    assert_eq!(outcome.output, numbers.iter().flat_map(|it| it.to_le_bytes()).collect::<Vec<_>>());
}
