//! Reads the text of flat functions, for tests. It panics at a line that it cannot read.
//!
//! It checks nothing, so that the verifier's tests can be written as text too.

use hipthreads_abi::intrinsics::Declaration;

use super::flat::{
    Action, Address, Call, Effects, Exit, Function, Intrinsic, Kind, Operation, Passing, Value,
    Variable,
};
use super::types::{Layout, Scalar, TypeRef};
use super::{BinaryOp, FunctionId, Generic, StaticId, UnaryOp, print};

/// The first function is `f0`, and so on.
pub fn functions(text: &str) -> Vec<Function> {
    let mut functions: Vec<Function> = Vec::new();
    for line in text.lines().map(str::trim) {
        if line.is_empty() || line.starts_with("//") || line == "}" {
            continue;
        }
        let mut rest = line;
        if let Some((name, signature)) =
            line.strip_prefix("function \"").and_then(|it| it.rsplit_once('"'))
        {
            functions.push(Function { name: name.into(), ..Function::default() });
            rest = signature;
        }
        let function = functions.last_mut().expect("the text starts with a function");
        let spaced = ["(", ")", "[", "]", "<", ">", ",", ":"]
            .iter()
            .fold(rest.replace("->", ""), |text, mark| text.replace(mark, &format!(" {mark} ")));
        let words = spaced.split_whitespace().filter(|&word| word != ",").rev().collect();
        let mut parser = Parser { function, line, words };
        parser.line();
        assert!(parser.words.is_empty(), "too much in `{line}`");
    }
    functions
}

struct Parser<'a> {
    function: &'a mut Function,
    line: &'a str,
    /// The rest of the line, backwards.
    words: Vec<&'a str>,
}

fn binary_operator(name: &str) -> Option<BinaryOp> {
    use BinaryOp::*;
    let all = [Add, Sub, Mul, Div, Rem, BitAnd, BitOr, BitXor, Shl, Shr, Eq, Ne, Lt, Le, Gt, Ge];
    all.into_iter().find(|op| print::lower_case(op) == name)
}

fn kind(name: &str) -> Option<Kind> {
    use Scalar::*;
    let all = [Bool, U8, U16, U32, U64, U128, I8, I16, I32, I64, I128, F32, F64].map(Kind::Scalar);
    all.into_iter().chain([Kind::Pointer]).find(|&kind| print::kind(kind) == name)
}

fn unsigned(digits: &str) -> Option<u128> {
    match (digits.strip_prefix("0x"), digits.strip_prefix("0b")) {
        (Some(digits), _) => u128::from_str_radix(digits, 16).ok(),
        (_, Some(digits)) => u128::from_str_radix(digits, 2).ok(),
        _ => digits.parse().ok(),
    }
}

fn value(word: &str) -> Option<Value> {
    if let Some((digits, name)) = word.split_once('_') {
        let kind = kind(name)?;
        let bits = match kind.scalar() {
            _ if digits == "undefined" => return Some(Value::Undefined(kind)),
            _ if digits.starts_with("0x") => unsigned(digits)?,
            Scalar::F32 => digits.parse::<f32>().ok()?.to_bits().into(),
            Scalar::F64 => digits.parse::<f64>().ok()?.to_bits().into(),
            _ if digits.starts_with('-') => digits.parse::<i128>().ok()? as u128 & kind.mask(),
            _ => unsigned(digits)?,
        };
        return Some(Value::Constant(kind, bits));
    }
    match word {
        "null" => return Some(Value::NULL),
        "suspended" => return Some(Value::SUSPENDED),
        "true" | "false" => return Some(Value::Constant(Kind::BOOL, (word == "true").into())),
        _ => {}
    }
    let (name, offset) = word.split_at(word.find(['+', '-']).unwrap_or(word.len()));
    let offset = if offset.is_empty() { 0 } else { offset.parse().ok()? };
    let number: usize = name.get(1..)?.parse().ok()?;
    match &name[..1] {
        "v" => Some(Value::Variable(number)),
        "s" => Some(Value::Slot(number, offset)),
        "k" => Some(Value::Static(StaticId(number as u32), offset)),
        _ => None,
    }
}

impl<'a> Parser<'a> {
    fn read<T>(&mut self, what: &str, read: impl FnOnce(&'a str) -> Option<T>) -> T {
        let word = self.words.pop();
        let line = self.line;
        word.and_then(read).unwrap_or_else(|| panic!("expected {what} at {word:?} in `{line}`"))
    }

    fn peek(&self, ahead: usize) -> &'a str {
        self.words.iter().rev().nth(ahead).copied().unwrap_or("")
    }

    fn take(&mut self, word: &str) -> bool {
        self.words.pop_if(|next| *next == word).is_some()
    }

    fn expect(&mut self, word: &str) {
        self.read(word, |found| (found == word).then_some(()));
    }

    fn number(&mut self, prefix: &str) -> usize {
        self.read("a number", |word| unsigned(word.strip_prefix(prefix)?)) as usize
    }

    fn label_after(&mut self, word: &str) -> usize {
        self.expect(word);
        self.number("b")
    }

    fn value(&mut self) -> Value {
        self.read("a value", value)
    }

    fn list<T>(&mut self, [open, close]: [&str; 2], item: fn(&mut Self) -> T) -> Vec<T> {
        self.expect(open);
        std::iter::from_fn(|| (!self.take(close)).then(|| item(self))).collect()
    }

    fn parenthesised<T>(&mut self, item: fn(&mut Self) -> T) -> Vec<T> {
        self.list(["(", ")"], item)
    }

    /// `v1: u32`.
    fn target(&mut self) -> Variable {
        let variable = self.number("v");
        self.expect(":");
        let kind = self.read("a kind", kind);
        let variables = &mut self.function.variables;
        variables.resize(variables.len().max(variable + 1), kind);
        variables[variable] = kind;
        variable
    }

    fn address(&mut self) -> Address {
        self.expect("[");
        let base = self.value();
        let offset = if self.take("+") { self.read("an offset", |it| it.parse().ok()) } else { 0 };
        self.expect("]");
        Address { base, offset }
    }

    fn size(&mut self) -> usize {
        self.expect("size");
        self.number("")
    }

    fn layout(&mut self) -> Layout {
        let size = self.size();
        self.expect("align");
        Layout { size, align: self.number("") }
    }

    fn type_after_as(&mut self) -> TypeRef {
        self.expect("as");
        TypeRef(self.number("t") as u32)
    }

    fn line(&mut self) {
        if self.peek(0) == "(" {
            self.function.parameters = self.parenthesised(Self::target);
            self.function.results = self.parenthesised(|this| this.read("a kind", kind));
            self.expect("{");
        } else if self.take("slot") {
            assert_eq!(self.number("s"), self.function.slots.len(), "in `{}`", self.line);
            let layout = self.layout();
            self.function.slot(layout);
        } else if self.take("unset") {
            self.target();
        } else if self.peek(0).starts_with('b') {
            assert_eq!(self.number("b"), self.function.blocks.len(), "in `{}`", self.line);
            self.expect(":");
            self.function.block(Vec::new(), Exit::Unreachable);
        } else {
            let mut targets = Vec::new();
            while self.peek(1) == ":" {
                targets.push(self.target());
            }
            if !targets.is_empty() {
                self.expect("=");
            }
            let label = self.function.blocks.len() - 1;
            if let Some(exit) = self.exit(&targets) {
                self.function.blocks[label].exit = exit;
            } else {
                let action = self.action(targets.pop());
                self.function.push(label, action);
            }
        }
    }

    fn action(&mut self, target: Option<Variable>) -> Action {
        if self.take("intrinsic") {
            return Action::Intrinsic(Box::new(self.intrinsic(target)));
        }
        if let Some(target) = target {
            return Action::Assign(target, self.operation());
        }
        match self.read("an action", Some) {
            "store" => Action::Store(self.address(), self.value()),
            "move" => Action::Move(self.address(), self.address(), self.layout()),
            "discard" => Action::Discard(self.address(), self.size()),
            "end" => Action::End(self.number("s")),
            _ => panic!("no action in `{}`", self.line),
        }
    }

    fn operation(&mut self) -> Operation {
        let word = self.read("an operation", Some);
        if let Some(op) = binary_operator(word) {
            return Operation::Binary(op, self.value(), self.value());
        }
        match word {
            "neg" => Operation::Unary(UnaryOp::Neg, self.value()),
            "not" => Operation::Unary(UnaryOp::Not, self.value()),
            "overflows" => {
                let op = self.read("an operator", binary_operator);
                Operation::Overflows(op, self.value(), self.value())
            }
            "cast" => Operation::Cast(self.value()),
            "reinterpret" => Operation::Reinterpret(self.value()),
            "offset" => Operation::Offset(self.value(), self.value()),
            "aligned" => Operation::Aligned(self.value()),
            "load" => Operation::Load(self.address()),
            _ => {
                self.words.push(word);
                Operation::Copy(self.value())
            }
        }
    }

    fn intrinsic(&mut self, result: Option<Variable>) -> Intrinsic {
        let callee = self.read("an intrinsic", Declaration::find);
        let generic = |this: &mut Self| match this.peek(0).starts_with('t') {
            true => Generic::Type(TypeRef(this.number("t") as u32)),
            false => Generic::Number(this.number("") as u64),
        };
        let generics =
            if self.peek(0) == "<" { self.list(["<", ">"], generic) } else { Vec::new() };
        let arguments = self.parenthesised(|this| match (this.peek(0), this.peek(1)) {
            ("unit", _) if this.take("unit") => (Value::NULL, Passing::Unit),
            ("[", _) => (this.address().base, Passing::Memory(this.type_after_as())),
            (_, "as") => (this.value(), Passing::Pointer(this.type_after_as())),
            _ => (this.value(), Passing::Plain),
        });
        let destination = self.take("into").then(|| (self.address().base, self.type_after_as()));
        Intrinsic { callee, generics, arguments, result, destination }
    }

    fn exit(&mut self, results: &[Variable]) -> Option<Exit> {
        let word = self.words.pop()?;
        Some(match word {
            "goto" => Exit::Goto(self.number("b")),
            "if" => Exit::Branch(self.value(), self.label_after("then"), self.label_after("else")),
            "switch" => Exit::Switch(self.value(), self.parenthesised(|this| this.number("b"))),
            "call" => Exit::Call(Box::new(Call {
                function: FunctionId(self.number("f") as u32),
                arguments: self.parenthesised(Self::value),
                effects: self.take("[").then(|| self.effects()),
                results: results.to_vec(),
                next: self.label_after("then"),
                unwind: self.take("catch").then(|| (self.target(), self.number("b"))),
                has_frame: false,
            })),
            "suspend" => Exit::Suspend(self.label_after("then")),
            "return" => Exit::Return(self.parenthesised(Self::value)),
            "unwind" => Exit::Unwind(self.value()),
            "unreachable" => Exit::Unreachable,
            _ => {
                self.words.push(word);
                return None;
            }
        })
    }

    fn effects(&mut self) -> Effects {
        let [blocks, panics, uses_lane, polls] =
            ["blocks", "panics", "lane", "polls"].map(|flag| self.take(flag));
        self.expect("borrows");
        let (borrows, borrows_contents) = (self.number("") as u64, self.number("") as u64);
        self.expect("]");
        Effects { blocks, panics, uses_lane, polls, borrows, borrows_contents }
    }
}

#[test]
fn every_form_is_printed_as_it_was_read() {
    let text = r#"function "all"(v0: ptr, v1: i32) -> (f32, bool) {
  slot s0 size 32 align 8
  unset v12: u8
b0:
  v2: i32 = add v1, -7_i32
  v3: bool = overflows mul v2, v1
  v4: f32 = cast v2
  v4: f32 = neg 1.5e-20_f32
  v5: u32 = reinterpret 0x7fc00001_f32
  v6: ptr = offset s0+8, 0xfffffffffffffff8_u64
  v3: bool = not true
  v7: f64 = load [k2-4 + -4]
  v7: f64 = -0.0_f64
  store [v0 + 8], undefined_u128
  move [s0], [null] size 32 align 8
  discard [s0+4 + 4] size 8
  v8: u64 = intrinsic create_thread<t3, 4>([s0] as t1, v0 as t2, unit, v12)
  intrinsic shared_load(16_ptr as t2) into [s0] as t1
  end s0
  if v3 then b1 else b2
b1:
  v9: u8, v10: i128 = call f1(v1, k0) [blocks panics lane polls borrows 0b10 0b0] then b2 catch v11: u64 b4
b2:
  call f0() then b3
b3:
  switch v9 (b4, b5, b6, b7, b8)
b4:
  unwind v11
b5:
  suspend then b6
b6:
  return (v4, false)
b7:
  unwind suspended
b8:
  goto b9
b9:
  unreachable
}
"#;
    assert_eq!(print::flat::function(&functions(text)[0]), text);
}
