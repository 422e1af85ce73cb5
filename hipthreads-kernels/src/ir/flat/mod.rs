//! The flat IR: what the passes work on and the emitter prints.
//!
//! It has no aggregates. A scalar lives in a *variable*, which may be assigned many times and has
//! no address. Everything else is bytes in a *slot* or behind a pointer.

pub mod graph;
pub mod liveness;
pub mod loops;
mod lowered;
pub mod visit;

use hipthreads_abi::intrinsics::{ATOMIC, Declaration, LANE};

pub use self::lowered::{Finished, Lowered, Thread};
use crate::ir::types::{Layout, Scalar, Type, TypeRef, Types};
use crate::ir::{BinaryOp, EntryId, FunctionId, Generic, LocationId, StaticId, UnaryOp};

/// An index into [`Function::variables`].
pub type Variable = usize;
/// An index into [`Function::slots`].
pub type Slot = usize;
/// An index into [`Function::blocks`].
pub type Label = usize;

/// The type of a variable.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Scalar(Scalar),
    Pointer,
}

impl Kind {
    pub const BOOL: Self = Self::Scalar(Scalar::Bool);
    pub const U32: Self = Self::Scalar(Scalar::U32);
    pub const U64: Self = Self::Scalar(Scalar::U64);

    pub fn unsigned(size: usize) -> Self {
        Self::Scalar(match size {
            1 => Scalar::U8,
            2 => Scalar::U16,
            4 => Scalar::U32,
            8 => Scalar::U64,
            _ => Scalar::U128,
        })
    }

    /// The scalar that it computes as.
    pub fn scalar(self) -> Scalar {
        match self {
            Self::Scalar(scalar) => scalar,
            Self::Pointer => Scalar::U64,
        }
    }

    pub fn size(self) -> usize {
        self.scalar().size()
    }

    pub fn layout(self) -> Layout {
        Layout::scalar(self.scalar())
    }

    /// The bits that a value of this kind may have set.
    pub fn mask(self) -> u128 {
        if self == Self::BOOL { 1 } else { u128::MAX >> (128 - 8 * self.size()) }
    }

    /// Extends a constant to 128 bits, with the sign if there is one.
    pub fn extend(self, bits: u128) -> u128 {
        let spare = 128 - 8 * self.size();
        if self.scalar().is_signed() { ((bits << spare) as i128 >> spare) as u128 } else { bits }
    }

    /// A kind that can hold either of two that share bytes.
    pub fn covering(self, other: Self) -> Self {
        let size = self.size().max(other.size());
        if self == other {
            self
        } else if size == 8 && (self == Self::Pointer || other == Self::Pointer) {
            Self::Pointer
        } else {
            Self::unsigned(size)
        }
    }
}

/// An input to an instruction.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Value {
    Variable(Variable),
    /// Zero-extended bits.
    Constant(Kind, u128),
    /// The address of a byte of a slot.
    Slot(Slot, i64),
    /// The address of a byte of a static.
    Static(StaticId, i64),
    /// Any value. It is printed as zero, because C++ may not even copy an indeterminate one.
    Undefined(Kind),
}

impl Value {
    pub const NULL: Self = Self::Constant(Kind::Pointer, 0);
    /// The address of zero-sized things.
    pub const DANGLING: Self = Self::Constant(Kind::Pointer, 16);
    /// `ht::SUSPENDED`.
    pub const SUSPENDED: Self = Self::Constant(Kind::U64, u64::MAX as u128);

    pub fn u64(number: u64) -> Self {
        Self::Constant(Kind::U64, number.into())
    }
}

/// A pointer plus a constant number of bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Address {
    pub base: Value,
    pub offset: i64,
}

impl Address {
    pub fn plus(self, bytes: usize) -> Self {
        Self { base: self.base, offset: self.offset.wrapping_add(bytes as i64) }
    }

    /// The slot that it is known to be in, and where.
    pub fn in_slot(self) -> Option<(Slot, i64)> {
        match self.base {
            Value::Slot(slot, start) => Some((slot, start.wrapping_add(self.offset))),
            _ => None,
        }
    }
}

impl From<Value> for Address {
    fn from(base: Value) -> Self {
        Self { base, offset: 0 }
    }
}

/// A computation without side effects.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operation {
    Copy(Value),
    Unary(UnaryOp, Value),
    Binary(BinaryOp, Value, Value),
    Overflows(BinaryOp, Value, Value),
    /// Rust's `as`, between scalars.
    Cast(Value),
    /// The same bits as another kind of the same size.
    Reinterpret(Value),
    /// A pointer plus a wrapping `u64` number of bytes.
    Offset(Value, Value),
    /// The same pointer, which is known to be aligned for the widest load.
    Aligned(Value),
    Load(Address),
}

#[derive(Clone, Debug)]
pub enum Action {
    Assign(Variable, Operation),
    Store(Address, Value),
    /// Copies bytes to the first address from the second. They are the same or do not overlap.
    Move(Address, Address, Layout),
    /// Says that what this many bytes hold no longer matters.
    Discard(Address, usize),
    /// Says that the inlined function that owns a slot has returned.
    End(Slot),
    Intrinsic(Box<Intrinsic>),
}

#[derive(Clone, Debug)]
pub struct Instruction {
    pub action: Action,
    pub location: Option<LocationId>,
}

impl From<Action> for Instruction {
    fn from(action: Action) -> Self {
        Self { action, location: None }
    }
}

/// A call to a function in `ht::intrinsic`.
#[derive(Clone, Debug)]
pub struct Intrinsic {
    pub callee: Declaration,
    pub generics: Vec<Generic>,
    pub arguments: Vec<(Value, Passing)>,
    /// Receives a scalar result.
    pub result: Option<Variable>,
    /// The address that receives any other result, and its type.
    pub destination: Option<(Value, TypeRef)>,
}

impl Intrinsic {
    /// The thread bodies among its template arguments.
    pub fn entries(&self, types: &Types) -> Vec<EntryId> {
        let mut entries = Vec::new();
        for generic in &self.generics {
            if let Generic::Type(ty) = *generic
                && let Type::Body(entry) = types[ty]
            {
                entries.push(entry);
            }
        }
        entries
    }

    /// A call that takes and gives only scalars.
    pub fn action(callee: Declaration, arguments: &[Value], result: Option<Variable>) -> Action {
        let arguments = arguments.iter().map(|&value| (value, Passing::Plain)).collect();
        let (generics, destination) = (Vec::new(), None);
        Action::Intrinsic(Box::new(Self { callee, generics, arguments, result, destination }))
    }

    pub fn is_atomic(&self) -> bool {
        self.callee.has(ATOMIC)
    }

    pub fn takes_lane(&self) -> bool {
        self.callee.has(LANE)
    }

    /// Whether it lets this thread see what another has done.
    pub fn polls(&self) -> bool {
        self.is_atomic() && (self.result.is_some() || self.destination.is_some())
    }
}

/// How a value becomes an intrinsic's argument.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Passing {
    Plain,
    /// As this pointer type.
    Pointer(TypeRef),
    /// The value is the address of the argument, which has this type.
    Memory(TypeRef),
    /// The argument is zero-sized.
    Unit,
}

/// What a function may do, through its callees too.
#[derive(Clone, Copy, Debug, Default)]
pub struct Effects {
    /// It needs a frame, to suspend or to hold large locals.
    pub blocks: bool,
    pub panics: bool,
    pub uses_lane: bool,
    /// It looks at the result of an atomic operation.
    pub polls: bool,
    /// A bit for each of the first 64 parameters: set if the function does not keep that pointer.
    pub borrows: u64,
    /// The same for the pointers that can be reached through it.
    pub borrows_contents: u64,
}

/// A call. It clobbers `results` and the error code's variable whichever way it ends.
#[derive(Clone, Debug)]
pub struct Call {
    pub function: FunctionId,
    /// `None` until the callee is compiled, so at last only for a call within a recursive cycle.
    pub effects: Option<Effects>,
    pub arguments: Vec<Value>,
    pub results: Vec<Variable>,
    pub next: Label,
    /// What receives the error code, and where to go. `None` if the callee cannot panic.
    pub unwind: Option<(Variable, Label)>,
    /// The callee is a machine whose frame is already the last argument. `SUSPENDED` is then a code like any other.
    pub has_frame: bool,
}

/// How a block ends.
#[derive(Clone, Debug, Default)]
pub enum Exit {
    Goto(Label),
    Branch(Value, Label, Label),
    /// Goes to the label at an index.
    Switch(Value, Vec<Label>),
    Call(Box<Call>),
    Suspend(Label),
    Return(Vec<Value>),
    Unwind(Value),
    #[default]
    Unreachable,
}

/// What a function calls that must not be inlined.
pub const KEEP_APART: Declaration = Declaration::named("keep_apart");
/// What a long loop asks between its chunks.
pub const IS_SLICE_OVER: Declaration = Declaration::named("is_slice_over");

#[derive(Clone, Debug, Default)]
pub struct Block {
    pub instructions: Vec<Instruction>,
    pub exit: Exit,
}

impl Block {
    /// Whether it calls an intrinsic that passes the test.
    pub fn has_intrinsic(&self, test: impl Fn(&Intrinsic) -> bool) -> bool {
        let mut actions = self.instructions.iter().map(|each| &each.action);
        actions.any(|action| matches!(action, Action::Intrinsic(call) if test(call)))
    }

    /// Whether it calls this intrinsic.
    pub fn uses(&self, intrinsic: Declaration) -> bool {
        self.has_intrinsic(|call| call.callee.name == intrinsic.name)
    }

    /// Makes its jumps to one block go to another.
    pub fn redirect(&mut self, from: Label, to: Label) {
        self.exit.labels_mut(|next| *next = if *next == from { to } else { *next });
    }
}

/// How much of a function is from a module that rustc has compiled, where LLVM may copy an address as a float.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Source {
    #[default]
    Described,
    /// Some that was inlined.
    Mixed,
    /// The function itself, which is then kept small.
    Compiled,
}

#[derive(Clone, Debug, Default)]
pub struct Function {
    pub name: String,
    pub source: Source,
    pub parameters: Vec<Variable>,
    pub results: Vec<Kind>,
    pub variables: Vec<Kind>,
    pub slots: Vec<Layout>,
    /// It starts at block 0, which nothing jumps to.
    pub blocks: Vec<Block>,
}

impl Function {
    pub fn is_compiled(&self) -> bool {
        self.source == Source::Compiled
    }

    pub fn variable(&mut self, kind: Kind) -> Variable {
        self.variables.push(kind);
        self.variables.len() - 1
    }

    pub fn parameter(&mut self, kind: Kind) -> Variable {
        let variable = self.variable(kind);
        self.parameters.push(variable);
        variable
    }

    /// Adds a slot and returns its address.
    pub fn slot(&mut self, layout: Layout) -> Value {
        self.slots.push(layout);
        Value::Slot(self.slots.len() - 1, 0)
    }

    pub fn block(&mut self, actions: Vec<Action>, exit: Exit) -> Label {
        let instructions = actions.into_iter().map(Instruction::from).collect();
        self.blocks.push(Block { instructions, exit });
        self.blocks.len() - 1
    }

    pub fn push(&mut self, label: Label, action: Action) {
        self.blocks[label].instructions.push(action.into());
    }

    /// Appends an operation to a block and returns its result.
    pub fn compute(&mut self, label: Label, kind: Kind, operation: Operation) -> Value {
        let result = self.variable(kind);
        self.push(label, Action::Assign(result, operation));
        Value::Variable(result)
    }

    pub fn kind_of(&self, value: Value) -> Kind {
        match value {
            Value::Variable(variable) => self.variables[variable],
            Value::Constant(kind, _) | Value::Undefined(kind) => kind,
            Value::Slot(..) | Value::Static(..) => Kind::Pointer,
        }
    }

    pub fn actions(&self) -> impl Iterator<Item = &Action> {
        self.blocks.iter().flat_map(|block| &block.instructions).map(|each| &each.action)
    }

    pub fn intrinsics(&self) -> impl Iterator<Item = &Intrinsic> {
        self.actions().filter_map(|action| match action {
            Action::Intrinsic(call) => Some(&**call),
            _ => None,
        })
    }

    pub fn calls(&self) -> impl Iterator<Item = &Call> {
        self.blocks.iter().filter_map(|block| match &block.exit {
            Exit::Call(call) => Some(&**call),
            _ => None,
        })
    }

    /// Whether it asks never to be inlined.
    pub fn is_kept_apart(&self) -> bool {
        self.intrinsics().any(|call| call.callee.name == KEEP_APART.name)
    }

    /// Whether the library wants it, or something that it has taken in, inlined at any size.
    pub fn is_kept_inline(&self) -> bool {
        const KEEP_INLINE: Declaration = Declaration::named("keep_inline");
        self.intrinsics().any(|call| call.callee.name == KEEP_INLINE.name)
    }

    /// Roughly how many statements it prints as.
    pub fn size(&self) -> usize {
        let real = self.actions().filter(|action| !action.is_marker()).count();
        let arguments: usize = self.calls().map(|call| call.arguments.len()).sum();
        real + self.blocks.len() + arguments
    }
}

impl Action {
    pub fn copy(to: Variable, from: Value) -> Self {
        Self::Assign(to, Operation::Copy(from))
    }

    /// Whether it only informs the passes, and prints as nothing.
    pub fn is_marker(&self) -> bool {
        matches!(self, Self::Discard(..) | Self::End(_))
    }

    /// The variable that it assigns.
    pub fn target(&self) -> Option<Variable> {
        match self {
            Self::Assign(variable, _) => Some(*variable),
            Self::Intrinsic(intrinsic) => intrinsic.result,
            _ => None,
        }
    }

    pub fn target_mut(&mut self) -> Option<&mut Variable> {
        match self {
            Self::Assign(variable, _) => Some(variable),
            Self::Intrinsic(intrinsic) => intrinsic.result.as_mut(),
            _ => None,
        }
    }
}
