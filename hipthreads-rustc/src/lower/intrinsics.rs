//! LLVM's intrinsics, and the functions of C's math library.

use super::body::Body;
use super::code::{Callee, Kind, Operand, mask};
use super::leaves::{Leaf, Lowered, unsigned, width};
use super::memory::{MOST_ALIGNED, in_words, units};
use crate::llvm::{self, Value, opcode, value_kind};

/// These only inform the optimiser.
const HINTS: [&str; 8] = [
    "lifetime.",
    "assume",
    "experimental.noalias",
    "dbg.",
    "prefetch",
    "sideeffect",
    "donothing",
    "invariant.end",
];

/// Up to so many accesses, a copy or a fill of a known size has no loop.
const UNROLLED: u64 = 32;
/// Up to so many, a copy is too short to need time slices.
const SHORT: u64 = 1024;

/// The device's name for a function of C's or of LLVM's.
pub fn math_function(name: &str) -> Option<&'static str> {
    const SAME: &str = "copysign sqrt floor ceil trunc round exp exp2 log2 log10 cbrt hypot sin cos tan asin acos atan atan2 sinh cosh tanh";
    const RENAMED: [(&str, &str); 10] = [
        ("fabs", "abs"),
        ("rint", "round_ties_even"),
        ("nearbyint", "round_ties_even"),
        ("roundeven", "round_ties_even"),
        ("fma", "mul_add"),
        ("expm1", "exp_m1"),
        ("log", "ln"),
        ("log1p", "ln_1p"),
        ("pow", "powf"),
        ("ldexp", "scale"),
    ];
    let mut known = SAME.split(' ').map(|it| (it, it)).chain(RENAMED);
    known.find(|it| it.0 == name || name.strip_suffix('f') == Some(it.0)).map(|it| it.1)
}

/// `a.b` from `a.b.i32.v4f32`.
fn without_types(name: &str) -> String {
    let is_type = |part: &&str| {
        part.starts_with(['i', 'f', 'v', 'p'])
            && part[1..].starts_with(|it: char| it.is_ascii_digit())
    };
    name.split('.').take_while(|part| !is_type(part)).collect::<Vec<_>>().join(".")
}

impl Body<'_> {
    /// `None` if it is not one of these.
    pub fn intrinsic(&mut self, call: Value, name: &str) -> Lowered<Option<Vec<Operand>>> {
        let name = match name.strip_prefix("llvm.") {
            Some(name) if HINTS.iter().any(|hint| name.starts_with(hint)) => {
                return Ok(Some(Vec::new()));
            }
            Some(name) => without_types(name),
            None if math_function(name).is_some() => name.into(),
            None => return Ok(None),
        };
        match &*name {
            "memcpy" | "memcpy.inline" | "memmove" | "memset" | "memset.inline" => {
                return self.bulk(call, &name[..name.len().min(7)]).map(Some);
            }
            "trap" | "debugtrap" | "ubsantrap" => return Ok(Some(self.system("abort", &[], &[]))),
            "invariant.start" | "expect" | "ssa.copy" | "threadlocal.address" => {
                return self.value(call.operand(u32::from(name == "invariant.start"))).map(Some);
            }
            _ => {}
        }
        let arguments: Vec<Vec<Operand>> =
            call.arguments().into_iter().map(|it| self.value(it)).collect::<Lowered<_>>()?;
        let (Some(first), to) = (arguments.first(), self.leaves(call.ty())?) else {
            return Ok(None);
        };
        let from = self.leaves(call.operand(call.argument_count() - 1).ty())?[0];
        if let Some(operation) = name.strip_prefix("vector.reduce.") {
            let mut elements = arguments.concat().into_iter();
            let start = elements.next();
            return Ok(start
                .and_then(|start| {
                    elements.try_fold(start, |sum, it| self.reduce(operation, sum, it, from))
                })
                .map(|it| vec![it]));
        }
        let (from, mut results) = (self.leaves(call.operand(0).ty())?[0], Vec::new());
        for lane in 0..first.len() {
            let operands: Vec<Operand> = arguments.iter().map(|it| it[lane % it.len()]).collect();
            let result = match (from.kind, name.strip_suffix(".with.overflow")) {
                (_, Some(operation)) => {
                    self.with_overflow(operation, &operands, from.bits).map(Vec::from)
                }
                (Kind::Float(_), _) => to
                    .first()
                    .and_then(|&to| self.of_floats(&name, &operands, from, to))
                    .map(|it| vec![it]),
                _ => to
                    .first()
                    .and_then(|&to| self.of_integers(&name, &operands, from.bits, to))
                    .map(|it| vec![it]),
            };
            let Some(result) = result else { return Ok(None) };
            results.push(result);
        }
        // A pair of vectors, from a pair for each element.
        Ok(Some(
            (0..results[0].len()).flat_map(|part| results.iter().map(move |it| it[part])).collect(),
        ))
    }

    /// Calls one of `hipthreads-system`'s functions that never unwind.
    fn system(&mut self, name: &str, arguments: &[Operand], results: &[Kind]) -> Vec<Operand> {
        let name = format!("device:{name}");
        let function = self
            .program
            .module
            .function(&name)
            .unwrap_or_else(|| llvm::unusable(format!("`{name}` is missing from the bitcode")));
        self.code.call(Callee::Function(self.program.function(function)), arguments, results, None)
    }

    fn bulk(&mut self, call: Value, name: &str) -> Lowered<Vec<Operand>> {
        let (name, [to, from, count]) = (
            name.trim_end_matches('.'),
            [self.scalar(call, 0)?, self.scalar(call, 1)?, self.scalar(call, 2)?],
        );
        let align_of = |index: u32| {
            call.call_attribute(index + 1, llvm::attribute("align")).map_or(1, |it| it.number())
        };
        let align = if name == "memset" { align_of(0) } else { align_of(0).min(align_of(1)) }
            .min(MOST_ALIGNED);
        let size = (call.operand(2).kind() == value_kind::INTEGER).then(|| call.operand(2).word());
        let few = size.filter(|size| size / align.clamp(4, 8) <= UNROLLED);
        let few = few.map(|size| in_words(units(size, align, 0), align));
        match (few, size, name) {
            (Some(units), _, "memset") => {
                let byte = self.code.cast(from, Kind::WORD);
                let word = self.code.with("Mul", byte, (u64::MAX / 255).into());
                for unit in units {
                    let value = self.code.cast(word, unit.kind);
                    self.write(to, unit, align_of(0), value);
                }
            }
            (Some(units), ..) => {
                let parts: Vec<(Leaf, Operand)> = units
                    .into_iter()
                    .map(|unit| (unit, self.read(from, unit, align_of(1))))
                    .collect();
                parts
                    .into_iter()
                    .for_each(|(unit, value)| self.write(to, unit, align_of(0), value));
            }
            (_, Some(size), "memcpy") if size / align <= SHORT => {
                let whole = size - size % align;
                self.code.say(format_args!("move {} {to} {from}", Kind::Bytes(align, whole)));
                for unit in units(size - whole, align, whole) {
                    let value = self.read(from, unit, align);
                    self.write(to, unit, align, value);
                }
            }
            _ => {
                let from =
                    if name == "memset" { self.code.cast(from, Kind::Unsigned(32)) } else { from };
                let count = self.code.cast(count, Kind::WORD);
                self.system(name, &[to, from, count], &[Kind::POINTER]);
            }
        }
        Ok(Vec::new())
    }

    fn reduce(&mut self, operation: &str, a: Operand, b: Operand, leaf: Leaf) -> Option<Operand> {
        let opcode = match operation {
            "add" => opcode::ADD,
            "mul" => opcode::MUL,
            "and" => opcode::AND,
            "or" => opcode::OR,
            "xor" => opcode::XOR,
            "fadd" => opcode::FLOAT_ADD,
            "fmul" => opcode::FLOAT_MUL,
            "fmin" | "fmax" => {
                return self.of_floats(&format!("{}num", &operation[1..]), &[a, b], leaf, leaf);
            }
            _ if matches!(leaf.kind, Kind::Float(_)) => {
                return self.of_floats(&operation[1..], &[a, b], leaf, leaf);
            }
            _ => return self.of_integers(operation, &[a, b], leaf.bits, leaf),
        };
        Some(self.operate(opcode, a, b, leaf.bits))
    }

    /// The wrapped result, and whether it is not the true one.
    fn with_overflow(
        &mut self,
        operation: &str,
        operands: &[Operand],
        bits: u32,
    ) -> Option<[Operand; 2]> {
        let (is_signed, operator) = (
            operation.starts_with('s'),
            ["Add", "Sub", "Mul"]
                .into_iter()
                .find(|it| it.eq_ignore_ascii_case(&operation[1..]))?,
        );
        let [a, b] = [0, 1].map(|at| self.numeric(operands[at], bits, is_signed));
        let (exact, mut overflows) = (
            self.code.binary(operator, a, b),
            self.code.compute(Kind::Bool, &format!("overflows {operator}"), &[a, b]),
        );
        let wrapped = self.narrow(exact, bits);
        if bits != width(bits) {
            let again = self.numeric(wrapped, bits, is_signed);
            let differs = self.code.binary("Ne", again, exact);
            overflows = self.code.binary("BitOr", overflows, differs);
        }
        Some([wrapped, overflows])
    }

    fn of_integers(
        &mut self,
        name: &str,
        operands: &[Operand],
        bits: u32,
        to: Leaf,
    ) -> Option<Operand> {
        let (kind, spare, is_signed) = (
            unsigned(bits),
            u128::from(width(bits) - bits),
            name.starts_with('s') || name == "abs",
        );
        let a = self.numeric(operands[0], bits, is_signed);
        let mut count = |name: &str, value: Operand| {
            self.code.intrinsic(Some(Kind::Unsigned(32)), name, &[], &[value])
        };
        let result = match name {
            "ctpop" => count("count_ones", a),
            "ctlz" => {
                let zeros = count("leading_zeros", a);
                self.code.with("Sub", zeros, spare)
            }
            "cttz" => {
                let stopped = self.code.with("BitOr", a, mask(width(bits)) & !mask(bits));
                self.code.intrinsic(Some(Kind::Unsigned(32)), "trailing_zeros", &[], &[stopped])
            }
            "bswap" | "bitreverse" => {
                let turned = self.code.intrinsic(
                    Some(kind),
                    if name == "bswap" { "swap_bytes" } else { "reverse_bits" },
                    &[],
                    &[a],
                );
                self.code.with("Shr", turned, spare)
            }
            "abs" => {
                let (is_negative, negated) =
                    (self.code.with("Lt", a, 0), self.code.compute(a.kind(), "Neg", &[a]));
                self.code.choose(is_negative, negated, a)
            }
            "ptrmask" => {
                // A step from the pointer, which is then still known to point into the same object.
                let kept = self.code.binary("BitAnd", a, operands[1]);
                let step = self.code.binary("Sub", kept, a);
                return Some(self.code.compute(Kind::POINTER, "offset", &[operands[0], step]));
            }
            "umin" | "umax" | "smin" | "smax" => {
                let b = self.numeric(operands[1], bits, is_signed);
                let takes_first =
                    self.code.binary(if name.ends_with("min") { "Lt" } else { "Gt" }, a, b);
                return Some(self.code.choose(takes_first, operands[0], operands[1]));
            }
            "ucmp" | "scmp" => {
                let b = self.numeric(operands[1], bits, is_signed);
                let [above, below] = ["Gt", "Lt"].map(|test| self.code.binary(test, a, b));
                let [above, below] = [above, below].map(|it| self.code.cast(it, unsigned(to.bits)));
                self.code.binary("Sub", above, below)
            }
            "uadd.sat" | "usub.sat" | "sadd.sat" | "ssub.sat" => {
                let [wrapped, overflows] = self.with_overflow(&name[..4], operands, bits)?;
                let limit = match name {
                    "uadd.sat" => Operand::Constant(mask(bits), to.kind),
                    "usub.sat" => Operand::Constant(0, to.kind),
                    _ => {
                        let (is_negative, greatest) = (self.code.with("Lt", a, 0), mask(bits) >> 1);
                        self.code.choose(
                            is_negative,
                            Operand::Constant(greatest + 1, to.kind),
                            Operand::Constant(greatest, to.kind),
                        )
                    }
                };
                return Some(self.code.choose(overflows, limit, wrapped));
            }
            "fshl" | "fshr" => self.funnel(name == "fshl", operands, bits),
            _ => return None,
        };
        Some(self.narrow(result, to.bits))
    }

    /// Shifts two integers as one, and gives the half that the bits move into.
    fn funnel(&mut self, is_left: bool, operands: &[Operand], bits: u32) -> Operand {
        let [high, low, count] = [0, 1, 2].map(|at| self.numeric(operands[at], bits, false));
        let count = match count {
            Operand::Constant(count, _) => {
                Operand::Constant(count % u128::from(bits), Kind::Unsigned(32))
            }
            _ => {
                let count = self.code.with("Rem", count, bits.into());
                self.code.cast(count, Kind::Unsigned(32))
            }
        };
        if high == low && bits == width(bits) {
            return self.code.intrinsic(
                Some(high.kind()),
                if is_left { "rotate_left" } else { "rotate_right" },
                &[],
                &[high, count],
            );
        }
        let ((kept, towards), (entering, back)) =
            if is_left { ((high, "Shl"), (low, "Shr")) } else { ((low, "Shr"), (high, "Shl")) };
        // In two steps, as a count of 0 would shift by the whole width.
        let rest =
            self.code.binary("Sub", Operand::Constant((bits - 1).into(), count.kind()), count);
        let (kept, entering) =
            (self.code.binary(towards, kept, count), self.code.with(back, entering, 1));
        let entering = self.code.binary(back, entering, rest);
        self.code.binary("BitOr", kept, entering)
    }

    fn of_floats(
        &mut self,
        name: &str,
        operands: &[Operand],
        from: Leaf,
        to: Leaf,
    ) -> Option<Operand> {
        if let Some(name) = math_function(name) {
            return Some(self.code.intrinsic(
                Some(to.kind),
                name,
                &[from.kind.to_string()],
                operands,
            ));
        }
        let (a, b) = (operands[0], operands[operands.len().min(2) - 1]);
        let order = if name.starts_with("min") { "Lt" } else { "Gt" };
        Some(match name {
            "fptosi.sat" | "fptoui.sat" if to.bits == width(to.bits) => {
                let whole = self
                    .code
                    .cast(a, if name == "fptosi.sat" { Kind::Signed(to.bits) } else { to.kind });
                self.code.cast(whole, to.kind)
            }
            "fmuladd" => {
                let product = self.code.binary("Mul", a, b);
                self.code.binary("Add", product, operands[2])
            }
            "canonicalize" => a,
            "powi" => {
                self.system(&format!("llvm.powi.f{}.i32", from.bits), operands, &[to.kind])[0]
            }
            // Of two zeros it gives the first, as the host does.
            "minnum" | "maxnum" | "minimumnum" | "maximumnum" => {
                let (is_better, lacks) =
                    (self.code.binary(order, b, a), self.code.binary("Ne", a, a));
                let takes_second = self.code.binary("BitOr", is_better, lacks);
                self.code.choose(takes_second, b, a)
            }
            "minimum" | "maximum" => {
                let [first, second] = [a, b].map(|it| self.bits_of(it, from));
                let either =
                    self.code.binary(if order == "Lt" { "BitOr" } else { "BitAnd" }, first, second);
                let (zero, sum) =
                    (self.code.compute(to.kind, "bits", &[either]), self.code.binary("Add", a, b));
                [("Eq", a, b, zero), (order, a, b, a), (order, b, a, b)].into_iter().fold(
                    sum,
                    |other, (test, left, right, value)| {
                        let holds = self.code.binary(test, left, right);
                        self.code.choose(holds, value, other)
                    },
                )
            }
            "is.fpclass" => {
                let Operand::Constant(classes, _) = b else { return None };
                self.is_of_class(a, from, classes)
            }
            _ => return None,
        })
    }

    /// Each class is a range of bit patterns. Their bits are the two kinds of NaN, and then from −∞ up to ∞.
    fn is_of_class(&mut self, value: Operand, leaf: Leaf, classes: u128) -> Operand {
        let fraction = if leaf.bits == 32 { 23 } else { 52 };
        let (sign, normal) = (1 << (leaf.bits - 1), 1 << fraction);
        let (infinity, quiet) = (sign - normal, sign - normal / 2);
        let (bits, mut holds) = (self.bits_of(value, leaf), Operand::Constant(0, Kind::Bool));
        let size = self.code.with("BitAnd", bits, sign - 1);
        let positive = [0..1, 1..normal, normal..infinity, infinity..infinity + 1];
        let negative = positive.clone().into_iter().rev().map(|it| sign + it.start..sign + it.end);
        let ranges = [infinity + 1..quiet, quiet..sign].into_iter().chain(negative).chain(positive);
        for (class, range) in ranges.enumerate().filter(|(class, _)| classes >> class & 1 == 1) {
            let above = self.code.with("Sub", if class < 2 { size } else { bits }, range.start);
            let within = self.code.with("Lt", above, range.end - range.start);
            holds = self.code.binary("BitOr", holds, within);
        }
        holds
    }
}
