//! Every operator and cast on edge values, against Rust's own.

use hipthreads_abi::intrinsics::PLAIN;
use hipthreads_kernels::ir::types::Scalar::{self, *};
use hipthreads_kernels::ir::types::Type;
use hipthreads_kernels::ir::{BinaryOp::*, *};

use crate::builder::*;
use crate::run::Runner;

/// An operation on two operands, the type of its result, and what Rust makes of their bits.
struct Case {
    value: Box<dyn Fn(Operand, Operand) -> Rvalue>,
    result: Scalar,
    expected: fn(u128, u128) -> u128,
}

trait Bits: Copy {
    const SCALAR: Scalar;
    fn from_bits128(bits: u128) -> Self;
    fn bits128(self) -> u128;
}

macro_rules! bits {
    ($($ty:ty, $scalar:ident, $from:expr, $to:expr;)*) => {$(
        impl Bits for $ty {
            const SCALAR: Scalar = $scalar;
            fn from_bits128(bits: u128) -> Self { $from(bits as _) }
            fn bits128(self) -> u128 { $to(self) as u128 & mask($scalar) }
        }
    )*};
    ($($ty:ty, $scalar:ident)*) => { bits! { $($ty, $scalar, |x| x, |x| x;)* } };
}
bits!(u8, U8 u16, U16 u32, U32 u64, U64 u128, U128 i8, I8 i16, I16 i32, I32 i64, I64 i128, I128);
bits! {
    bool, Bool, |x: u8| x != 0, u8::from;
    f32, F32, f32::from_bits, f32::to_bits;
    f64, F64, f64::from_bits, f64::to_bits;
}

fn mask(scalar: Scalar) -> u128 {
    u128::MAX >> (128 - 8 * scalar.size())
}

macro_rules! case {
    ($ty:ty => $result:ty, |$a:pat_param, $b:pat_param| $value:expr, $expected:expr) => {
        Case {
            value: Box::new(|$a, $b| $value),
            result: <$result>::SCALAR,
            expected: |a, b| {
                let ($a, $b) = (<$ty>::from_bits128(a), <$ty>::from_bits128(b));
                <$result>::bits128($expected)
            },
        }
    };
}

macro_rules! casts {
    ($ty:ty => $($to:ty)*) => { [$(case!($ty => $to, |a, _| Rvalue::Cast(a), a as $to)),*] };
}

macro_rules! shared_cases {
    ($ty:ty) => {
        casts!($ty => u8 u16 u32 u64 u128 i8 i16 i32 i64 i128 f32 f64).into_iter().chain([
            case!($ty => bool, |a, b| Rvalue::Binary(Lt, a, b), a < b),
            case!($ty => bool, |a, b| Rvalue::Binary(Ge, a, b), a >= b),
            case!($ty => bool, |a, b| Rvalue::Binary(Ne, a, b), a != b),
        ])
    };
}

fn method(name: &'static str, arguments: Vec<Operand>) -> Rvalue {
    intrinsic(name, PLAIN, arguments)
}

macro_rules! integer_cases {
    ($($ty:ty)*) => {[$((<$ty>::SCALAR, shared_cases!($ty).chain([
        case!($ty => $ty, |a, b| Rvalue::Binary(Add, a, b), a.wrapping_add(b)),
        case!($ty => $ty, |a, b| Rvalue::Binary(Sub, a, b), a.wrapping_sub(b)),
        case!($ty => $ty, |a, b| Rvalue::Binary(Mul, a, b), a.wrapping_mul(b)),
        case!($ty => $ty, |a, b| Rvalue::Binary(Shl, a, b), a.wrapping_shl(b as u32)),
        case!($ty => $ty, |a, b| Rvalue::Binary(Shr, a, b), a.wrapping_shr(b as u32)),
        case!($ty => $ty, |a, b| Rvalue::Binary(BitXor, a, b), a ^ b),
        case!($ty => $ty, |a, _| Rvalue::Unary(UnaryOp::Neg, a), a.wrapping_neg()),
        case!($ty => $ty, |a, _| Rvalue::Unary(UnaryOp::Not, a), !a),
        case!($ty => bool, |a, b| Rvalue::Overflows(Add, a, b), a.overflowing_add(b).1),
        case!($ty => bool, |a, b| Rvalue::Overflows(Sub, a, b), a.overflowing_sub(b).1),
        case!($ty => bool, |a, b| Rvalue::Overflows(Mul, a, b), a.overflowing_mul(b).1),
        case!($ty => u32, |a, _| method("count_ones", vec![a]), a.count_ones()),
        case!($ty => u32, |a, _| method("leading_zeros", vec![a]), a.leading_zeros()),
        case!($ty => u32, |a, _| method("trailing_zeros", vec![a]), a.trailing_zeros()),
        case!($ty => $ty, |a, _| method("swap_bytes", vec![a]), a.swap_bytes()),
        case!($ty => $ty, |a, _| method("reverse_bits", vec![a]), a.reverse_bits()),
        case!($ty => $ty, |a, b| method("rotate_left", vec![a, b]), a.rotate_left(b as u32)),
        case!($ty => $ty, |a, b| method("rotate_right", vec![a, b]), a.rotate_right(b as u32)),
        case!($ty => $ty, |a, b| Rvalue::Binary(Div, a, b), a.checked_div(b).unwrap_or(0)),
        case!($ty => $ty, |a, b| Rvalue::Binary(Rem, a, b), a.checked_rem(b).unwrap_or(0)),
    ]).collect::<Vec<_>>())),*]};
}

macro_rules! float_cases {
    ($($ty:ty)*) => {[$((<$ty>::SCALAR, shared_cases!($ty).chain([
        case!($ty => $ty, |a, b| Rvalue::Binary(Add, a, b), a + b),
        case!($ty => $ty, |a, b| Rvalue::Binary(Mul, a, b), a * b),
        case!($ty => $ty, |a, b| Rvalue::Binary(Div, a, b), a / b),
        case!($ty => $ty, |a, b| Rvalue::Binary(Rem, a, b), a % b),
        case!($ty => $ty, |a, _| Rvalue::Unary(UnaryOp::Neg, a), -a),
        case!($ty => $ty, |a, _| method("abs", vec![a]), a.abs()),
        case!($ty => $ty, |a, _| method("sqrt", vec![a]), a.sqrt()),
        case!($ty => $ty, |a, _| method("round", vec![a]), a.round()),
        case!($ty => $ty, |a, _| method("round_ties_even", vec![a]), a.round_ties_even()),
        case!($ty => $ty, |a, b| method("copysign", vec![a, b]), a.copysign(b)),
    ]).collect::<Vec<_>>())),*]};
}

fn edges(scalar: Scalar) -> Vec<u128> {
    if scalar.is_float() {
        let powers = [7, 8, 31, 32, 63, 64, 127, 128, -149, -1074].map(|power| 2f64.powi(power));
        let others = [0.0, 0.1, 0.5, 2.5, 127.5, 1.234e25, f64::MAX, f64::INFINITY, f64::NAN];
        let numbers = powers.into_iter().chain(others).flat_map(|number| [number, -number]);
        return numbers
            .map(|x| if scalar == F32 { (x as f32).bits128() } else { x.bits128() })
            .collect();
    }
    let (top, root) = (mask(scalar) / 2 + 1, 1 << (4 * scalar.size()));
    // Just above half way between two floats, where rounding twice goes wrong.
    let ties = [24, 53].map(|digits| top >> 1 | top >> (digits + 1) | 1);
    let numbers = [0, 1, 2, 7, 65, root - 1, root, root / 2, top, top - 1, top / 3].into_iter();
    numbers.chain(ties).flat_map(|x| [x, x.wrapping_neg() & mask(scalar)]).collect()
}

/// Computes every case into an array of bits. A division that would panic gives 0.
fn compute(
    f: &mut Builder,
    scalar: Scalar,
    cases: &[Case],
    a: &Operand,
    b: &Operand,
    start: usize,
) {
    let equals = |operand: &Operand, bits| {
        Rvalue::Binary(Eq, operand.clone(), Operand::Scalar(scalar, bits))
    };
    for (index, case) in cases.iter().enumerate() {
        let value = (case.value)(a.clone(), b.clone());
        let result = f.scalar(case.result, Rvalue::Use(Operand::Scalar(case.result, 0)));
        if matches!(value, Rvalue::Binary(Div | Rem, ..)) && !scalar.is_float() {
            let tests = [equals(b, 0), equals(a, mask(scalar) / 2 + 1), equals(b, mask(scalar))];
            let [zero, least, minus_one] = tests.map(|test| read(f.scalar(Bool, test)));
            let wraps = read(f.scalar(Bool, Rvalue::Binary(BitAnd, least, minus_one)));
            let signed = Operand::Scalar(Bool, scalar.is_signed().into());
            let wraps = read(f.scalar(Bool, Rvalue::Binary(BitAnd, wraps, signed)));
            let panics = read(f.scalar(Bool, Rvalue::Binary(BitOr, zero, wraps)));
            f.when(Rvalue::Unary(UnaryOp::Not, panics), |f| f.set(result, value));
        } else {
            f.set(result, value);
        }
        let unsigned = [U8, U16, U32, U64, U128][case.result.size().ilog2() as usize];
        let bits = f.scalar(unsigned, Rvalue::Transmute(read(result)));
        f.set(at(Local(0), &[Step::Element((start + index) as u64)]), Rvalue::Cast(read(bits)));
    }
}

fn check(scalar: Scalar, cases: &[Case], a: u128, b: u128, output: &[u8]) {
    for (case, bytes) in cases.iter().zip(output.chunks(16)) {
        let (got, expected) =
            (u128::from_le_bytes(bytes.try_into().unwrap()), (case.expected)(a, b));
        let is_nan = |bits| match case.result {
            F32 => f32::from_bits128(bits).is_nan(),
            F64 => f64::from_bits128(bits).is_nan(),
            _ => false,
        };
        assert!(
            got == expected || is_nan(got) && is_nan(expected),
            "{:?} as {:?} gave {got:#x}, not {expected:#x}",
            (case.value)(Operand::Scalar(scalar, a), Operand::Scalar(scalar, b)),
            case.result,
        );
    }
}

#[test]
fn operators_match_rust_at_run_time_and_when_folded() {
    let integers = integer_cases!(u8 u16 u32 u64 u128 i8 i16 i32 i64 i128);
    let all: Vec<(Scalar, Vec<Case>)> = integers.into_iter().chain(float_cases!(f32 f64)).collect();
    let constant_pairs = |scalar| {
        let edges = edges(scalar);
        (0..edges.len()).step_by(3).map(move |i| (edges[i], edges[(7 * i + 3) % edges.len()]))
    };

    let mut module = Module::default();
    for (scalar, cases) in &all {
        let (ty, wide) = (module.types.scalar(*scalar), module.types.scalar(U128));
        let output = module.types.intern(Type::Array(wide, cases.len() as u64));
        let mut f = Builder::thread(&mut module, &[ty, ty], output);
        compute(&mut f, *scalar, cases, &read(Local(2)), &read(Local(3)), 0);
        f.leave(Terminator::Return);

        let length = cases.len() * constant_pairs(*scalar).count();
        let output = module.types.intern(Type::Array(wide, length as u64));
        let mut f = Builder::thread(&mut module, &[], output);
        for (index, (a, b)) in constant_pairs(*scalar).enumerate() {
            let [a, b] = [a, b].map(|bits| Operand::Scalar(*scalar, bits));
            compute(&mut f, *scalar, cases, &a, &b, index * cases.len());
        }
        f.leave(Terminator::Return);
    }

    let mut runner = Runner::new("arithmetic", &module);
    for (index, &(scalar, ref cases)) in all.iter().enumerate() {
        for a in edges(scalar) {
            for b in edges(scalar) {
                let bytes = [a, b].map(|bits| bits.to_le_bytes()[..scalar.size()].to_vec());
                check(scalar, cases, a, b, &runner.run_bytes(2 * index, &bytes.concat()).output);
            }
        }
        let folded = runner.run(2 * index + 1, &[]).output;
        for ((a, b), output) in constant_pairs(scalar).zip(folded.chunks(16 * cases.len())) {
            check(scalar, cases, a, b, output);
        }
    }
}
