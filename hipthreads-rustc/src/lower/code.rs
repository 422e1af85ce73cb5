//! Code on its way to the object. `translate/compiled` in `hipthreads-kernels` reads that, and says what is in it.

use std::fmt::{self, Display, Write};

/// The type of a local.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    Bool,
    /// Of so many bits, a power of two.
    Unsigned(u32),
    Signed(u32),
    Float(u32),
    /// To an unsigned integer of so many bits.
    Pointer(u32),
    /// Memory with an alignment and a size.
    Bytes(u64, u64),
}

impl Kind {
    pub const POINTER: Self = Self::Pointer(8);
    pub const WORD: Self = Self::Unsigned(64);
}

impl Display for Kind {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Bool => f.write_str("Bool"),
            Self::Unsigned(bits) => write!(f, "U{bits}"),
            Self::Signed(bits) => write!(f, "I{bits}"),
            Self::Float(bits) => write!(f, "F{bits}"),
            Self::Pointer(bits) => write!(f, "*U{bits}"),
            Self::Bytes(align, size) => write!(f, "U{}*{}", 8 * align, size / align),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operand {
    Local(usize, Kind),
    Constant(u128, Kind),
}

impl Operand {
    pub fn word(value: u64) -> Self {
        Self::Constant(value.into(), Kind::WORD)
    }

    pub fn kind(self) -> Kind {
        let (Self::Local(_, kind) | Self::Constant(_, kind)) = self;
        kind
    }
}

impl Display for Operand {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Local(index, _) => write!(f, "{index}"),
            Self::Constant(bits, kind) => write!(f, "{kind}:{bits:x}"),
        }
    }
}

/// A list starts with its length.
pub struct List<'a, T>(pub &'a [T]);

impl<T: Display> Display for List<'_, T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.0.len())?;
        self.0.iter().try_for_each(|item| write!(f, " {item}"))
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Callee {
    Function(usize),
    Service(String),
}

#[derive(Clone, Debug)]
pub struct Call {
    pub callee: Callee,
    pub arguments: Vec<Operand>,
    pub results: Vec<Operand>,
    pub next: usize,
    /// What receives the word of a panic, and where to go. Without one, the caller unwinds too.
    pub unwind: Option<(Operand, usize)>,
}

#[derive(Clone, Debug, Default)]
pub enum Exit {
    Goto(usize),
    Branch(Operand, usize, usize),
    Call(Call),
    Suspend(usize),
    Return(Vec<Operand>),
    Unwind(Operand),
    #[default]
    Unreachable,
}

#[derive(Clone, Debug, Default)]
pub struct Block {
    pub statements: String,
    pub exit: Exit,
}

/// The passes replace the body of a gate or a trampoline, which only names its callees.
#[derive(Clone, Copy, Debug, Default)]
pub enum Role {
    #[default]
    Plain,
    Gate,
    Trampoline,
}

/// A function, and the block that is being written.
#[derive(Clone, Debug, Default)]
pub struct Function {
    pub name: String,
    pub role: Role,
    /// It has an atomic operation or a service of its own.
    pub polls: bool,
    pub parameters: Vec<Operand>,
    pub results: Vec<Kind>,
    pub locals: Vec<Kind>,
    pub blocks: Vec<Block>,
    pub current: usize,
}

impl Function {
    pub fn new(name: &str, parameters: &[Kind], results: &[Kind]) -> Self {
        let name = name.split_whitespace().collect::<Vec<_>>().join("_");
        let mut this = Self {
            name,
            results: results.to_vec(),
            blocks: vec![Block::default()],
            ..Self::default()
        };
        this.parameters = parameters.iter().map(|&kind| this.local(kind)).collect();
        this
    }

    /// One with the same signature.
    pub fn like(other: &Self) -> Self {
        let parameters: Vec<Kind> = other.parameters.iter().map(|it| it.kind()).collect();
        Self::new(&other.name, &parameters, &other.results)
    }

    /// Local 0 is the loader's, for the result.
    pub fn local(&mut self, kind: Kind) -> Operand {
        self.locals.push(kind);
        Operand::Local(self.locals.len(), kind)
    }

    pub fn block(&mut self) -> usize {
        self.blocks.push(Block::default());
        self.blocks.len() - 1
    }

    pub fn say(&mut self, statement: fmt::Arguments) {
        let _ = writeln!(self.blocks[self.current].statements, "{statement}");
    }

    pub fn assign(&mut self, to: Operand, operation: &str, operands: &[Operand]) {
        let statements = &mut self.blocks[self.current].statements;
        let _ = write!(statements, "= {to} {operation}");
        operands.iter().for_each(|operand| _ = write!(statements, " {operand}"));
        statements.push('\n');
    }

    pub fn compute(&mut self, kind: Kind, operation: &str, operands: &[Operand]) -> Operand {
        let result = self.local(kind);
        self.assign(result, operation, operands);
        result
    }

    /// Rust's `as`.
    pub fn cast(&mut self, value: Operand, kind: Kind) -> Operand {
        match (value, kind) {
            _ if value.kind() == kind => value,
            (
                Operand::Constant(bits, Kind::Bool | Kind::Unsigned(_)),
                Kind::Unsigned(width) | Kind::Signed(width),
            ) => Operand::Constant(bits & mask(width), kind),
            _ => self.compute(kind, "cast", &[value]),
        }
    }

    pub fn binary(&mut self, operator: &str, left: Operand, right: Operand) -> Operand {
        let compares = matches!(operator, "Eq" | "Ne" | "Lt" | "Le" | "Gt" | "Ge");
        self.compute(if compares { Kind::Bool } else { left.kind() }, operator, &[left, right])
    }

    /// The same with a constant of the left operand's kind.
    pub fn with(&mut self, operator: &str, left: Operand, right: u128) -> Operand {
        self.binary(operator, left, Operand::Constant(right, left.kind()))
    }

    pub fn offset(&mut self, pointer: Operand, bytes: u64) -> Operand {
        if bytes == 0 {
            pointer
        } else {
            self.compute(Kind::POINTER, "offset", &[pointer, Operand::word(bytes)])
        }
    }

    /// `generics` are kinds or numbers. Without a kind, the result means nothing.
    pub fn intrinsic(
        &mut self,
        kind: Option<Kind>,
        name: &str,
        generics: &[String],
        arguments: &[Operand],
    ) -> Operand {
        let call = format!("intrinsic {name} {} {}", List(generics), List(arguments));
        self.compute(kind.unwrap_or(Kind::Bytes(1, 0)), &call, &[])
    }

    pub fn choose(&mut self, condition: Operand, yes: Operand, no: Operand) -> Operand {
        if yes == no {
            yes
        } else {
            self.intrinsic(Some(yes.kind()), "choose", &[], &[condition, yes, no])
        }
    }

    /// The address of new memory.
    pub fn memory(&mut self, align: u64, size: u64) -> Operand {
        let bytes = self.local(Kind::Bytes(align, size.max(1).next_multiple_of(align)));
        self.compute(Kind::POINTER, "address", &[bytes])
    }

    pub fn end(&mut self, exit: Exit) {
        self.blocks[self.current].exit = exit;
    }

    /// Ends the block with a test, and gives the blocks for true and for false.
    pub fn branch(&mut self, condition: Operand) -> (usize, usize) {
        let (yes, no) = (self.block(), self.block());
        self.end(Exit::Branch(condition, yes, no));
        (yes, no)
    }

    /// Goes on after the call, and gives its results.
    pub fn call(
        &mut self,
        callee: Callee,
        arguments: &[Operand],
        results: &[Kind],
        unwind: Option<(Operand, usize)>,
    ) -> Vec<Operand> {
        self.polls |= matches!(callee, Callee::Service(_));
        let (next, results): (_, Vec<Operand>) =
            (self.block(), results.iter().map(|&kind| self.local(kind)).collect());
        self.end(Exit::Call(Call {
            callee,
            arguments: arguments.to_vec(),
            results: results.clone(),
            next,
            unwind,
        }));
        self.current = next;
        results
    }

    pub fn size(&self) -> usize {
        self.blocks.iter().map(|block| 1 + block.statements.lines().count()).sum()
    }

    pub fn callees_mut(&mut self) -> impl Iterator<Item = &mut usize> {
        self.blocks.iter_mut().filter_map(|block| match &mut block.exit {
            Exit::Call(Call { callee: Callee::Function(callee), .. }) => Some(callee),
            _ => None,
        })
    }
}

impl Display for Function {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (results, locals) = (List(&self.results), List(&self.locals));
        writeln!(
            f,
            "{} {:?} {} {results} {locals} {}",
            self.name,
            self.role,
            self.parameters.len(),
            self.blocks.len()
        )?;
        for block in &self.blocks {
            f.write_str(&block.statements)?;
            match &block.exit {
                Exit::Goto(next) => writeln!(f, "goto {next}"),
                Exit::Branch(condition, yes, no) => writeln!(f, "if {condition} {yes} {no}"),
                Exit::Call(Call { callee, arguments, results, next, unwind }) => {
                    match callee {
                        Callee::Function(index) => write!(f, "call {index}"),
                        Callee::Service(name) => write!(f, "service {name}"),
                    }?;
                    let unwind =
                        unwind.map_or("0".into(), |(word, block)| format!("1 {word} {block}"));
                    writeln!(f, " {} {} {next} {unwind}", List(arguments), List(results))
                }
                Exit::Suspend(next) => writeln!(f, "suspend {next}"),
                Exit::Return(values) => writeln!(f, "return {}", List(values)),
                Exit::Unwind(word) => writeln!(f, "unwind {word}"),
                Exit::Unreachable => writeln!(f, "unreachable"),
            }?;
        }
        Ok(())
    }
}

/// So many ones.
pub fn mask(bits: u32) -> u128 {
    u128::MAX >> (128 - bits)
}
