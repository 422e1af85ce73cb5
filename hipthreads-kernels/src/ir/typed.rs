//! The typed IR: monomorphic functions as control-flow graphs.
//!
//! Nothing is implicit. Destructors are calls, overflow and bounds checks are branches, and every
//! use of a value is a bitwise copy. Operands have no side effects, so their order cannot matter.
//! A local may be read before it is written only on paths that never run, or where the value read
//! is never looked at. Blocks may be unreachable.

use hipthreads_abi::intrinsics::Declaration;

use crate::collections::Id;
pub use crate::ir::types::EntryId;
use crate::ir::types::{Scalar, TypeRef, Types};

macro_rules! indices {
    ($($(#[$doc:meta])* $name:ident)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
        pub struct $name(pub u32);

        impl $name {
            /// Its position in the list that it refers to.
            pub fn index(self) -> usize {
                self.0 as usize
            }
        }
    )*};
}

indices! {
    /// A function in [`Module::functions`].
    FunctionId
    /// A constant in [`Module::statics`].
    StaticId
    /// A place in the user's source, in [`Module::locations`].
    LocationId
    /// A variable in [`Function::locals`].
    Local
    /// A block in [`Function::blocks`].
    BlockId
}

impl Id for FunctionId {
    fn position(self) -> usize {
        self.index()
    }
}

/// A whole program. It only grows, so an id means the same in every later version.
#[derive(Clone, Debug, Default)]
pub struct Module {
    /// Every type.
    pub types: Types,
    /// Every function. Only those that an entry reaches are emitted.
    pub functions: Vec<Function>,
    /// Every thread body.
    pub entries: Vec<Entry>,
    /// Every constant that has an address.
    pub statics: Vec<Static>,
    /// Every source location.
    pub locations: Vec<Location>,
}

/// A function that the scheduler can run as a thread.
#[derive(Clone, Debug)]
pub struct Entry {
    /// Its path in Rust.
    pub name: String,
    /// Takes the captures as one tuple and returns the result. `None` if it could not be
    /// translated: it is then left out of the table, and no other entry refers to it.
    pub function: Option<FunctionId>,
}

/// A place in the user's source.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Location {
    /// As `file!()` gives it.
    pub file: &'static str,
    /// From 1.
    pub line: u32,
    /// From 1.
    pub column: u32,
}

/// Read-only data.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Static {
    /// A sized type.
    pub ty: TypeRef,
    /// Its value.
    pub value: Value,
}

/// A constant, whose type is known from its context.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Value {
    /// A scalar's bits, zero-extended.
    Bits(u128),
    /// A variant's index and fields. A struct or an array has index 0.
    Aggregate(u32, Vec<Value>),
    /// An array of this many equal elements.
    Repeat(Box<Value>, u64),
    /// The address of an earlier static. For a slice, that static is an array of its length.
    Pointer(StaticId),
    /// The same as a pointer to a `dyn`, with the number of its type.
    Erased(StaticId, u64),
}

/// Where a function comes from, which says how much is gained by inlining it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Origin {
    /// The user's device code.
    #[default]
    User,
    /// hipthreads' own device library, which is meant to be inlined.
    Library,
    /// A module that rustc has compiled. LLVM has inlined what pays, and most of the rest seldom runs.
    Compiled,
    /// It stands between a function of such a module that makes requests and its callers. It only calls that and then
    /// the trampoline, and the passes write its real body.
    Gate,
    /// The same for what runs those requests. It only calls each function that they may be for.
    Trampoline,
}

/// One instance of one function.
#[derive(Clone, Debug, Default)]
pub struct Function {
    /// Its name in Rust: any text, not unique.
    pub name: String,
    /// Who wrote it.
    pub origin: Origin,
    /// Locals `1..=parameters` are the parameters.
    pub parameters: u32,
    /// Their types. Local 0 is the return value.
    pub locals: Vec<TypeRef>,
    /// It starts at block 0.
    pub blocks: Vec<Block>,
}

/// Statements that run in order, and where to go next.
#[derive(Clone, Debug)]
pub struct Block {
    /// What it does.
    pub statements: Vec<Statement>,
    /// How it ends.
    pub terminator: Terminator,
}

/// `place = value`. The value is computed whole first, so it may read the place.
#[derive(Clone, Debug)]
pub struct Statement {
    /// What is written.
    pub place: Place,
    /// Has the place's type, but for the mutability of pointers.
    pub value: Rvalue,
    /// Where the user wrote it.
    pub location: Option<LocationId>,
}

/// Memory that can be read, written or pointed to.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Place {
    /// Where the path starts.
    pub local: Local,
    /// The steps from there.
    pub path: Vec<Step>,
}

impl From<Local> for Place {
    fn from(local: Local) -> Self {
        Self { local, path: Vec::new() }
    }
}

/// A step from a place to a place within or behind it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Step {
    /// What a pointer points to. A slice can only be indexed or have its address taken.
    Deref,
    /// A field of a struct, or of the variant that an enum is known to hold.
    Field {
        /// 0 for a struct.
        variant: u32,
        /// Its position, counting zero-sized fields.
        index: u32,
    },
    /// An element of an array or slice, at a `u64` index that is known to be in bounds.
    Index(Local),
    /// The same at a constant index.
    Element(u64),
}

/// An input to an operation.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Operand {
    /// The value in a place.
    Read(Place),
    /// A scalar's bits, zero-extended.
    Scalar(Scalar, u128),
    /// Any value of the type: the only one, if it is zero-sized.
    Undefined(TypeRef),
}

/// An operation on one scalar.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum UnaryOp {
    /// Wraps on integers.
    Neg,
    /// Logical on `bool`, bitwise on integers.
    Not,
}

/// An operation on two scalars of one type. Comparisons also take thin pointers.
///
/// Integer arithmetic wraps. An integer `Div` or `Rem` never sees a zero divisor or `MIN / -1`.
/// A shift's count may be any integer type, and is taken modulo the width.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[expect(missing_docs, reason = "named as in Rust")]
pub enum BinaryOp {
    Add,
    Sub,
    Mul,
    Div,
    Rem,
    BitAnd,
    BitOr,
    BitXor,
    Shl,
    Shr,
    Eq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
}

/// A computation that neither panics nor suspends.
#[derive(Clone, Debug)]
pub enum Rvalue {
    /// A copy.
    Use(Operand),
    /// A pointer to a place. That of a zero-sized place is any address but 0.
    AddressOf(Place),
    /// A pointer to a static.
    Static(StaticId),
    /// An operation on one scalar.
    Unary(UnaryOp, Operand),
    /// An operation on two scalars.
    Binary(BinaryOp, Operand, Operand),
    /// Whether an integer `Add`, `Sub` or `Mul` overflows.
    Overflows(BinaryOp, Operand, Operand),
    /// Rust's `as`, to the place's type: between scalars, from a pointer to a thin pointer (which
    /// drops a length), and between thin pointers and `u64`.
    Cast(Operand),
    /// The same bytes as the place's type, which has the same size.
    Transmute(Operand),
    /// A variant's index and fields. A struct or an array has index 0.
    Aggregate(u32, Vec<Operand>),
    /// An array whose elements are all this.
    Repeat(Operand),
    /// The index of the variant that an enum holds, as a `u32`.
    VariantOf(Place),
    /// A pointer to a slice, from a thin pointer to its first element and a `u64` length.
    SlicePointer(Operand, Operand),
    /// The length in a pointer to a slice, as a `u64`.
    Length(Operand),
    /// A thin pointer moved by a `u64` number of elements, which wraps and so may be negative.
    Offset(Operand, Operand),
    /// A call to C++.
    Intrinsic(Intrinsic),
}

/// The call `ht::intrinsic::name<generics>(lane, arguments)`.
///
/// Zero-sized arguments are passed as `ht::Unit`, and the C++ function returns `void` if its
/// result is zero-sized.
#[derive(Clone, Debug)]
pub struct Intrinsic {
    /// The function.
    pub callee: Declaration,
    /// Its template arguments.
    pub generics: Vec<Generic>,
    /// Its arguments, but for the lane.
    pub arguments: Vec<Operand>,
}

/// A template argument.
#[derive(Clone, Copy, Debug)]
pub enum Generic {
    /// A type.
    Type(TypeRef),
    /// A constant.
    Number(u64),
}

/// How a block ends.
#[derive(Clone, Debug)]
pub enum Terminator {
    /// Goes on at a block.
    Goto(BlockId),
    /// Goes to the first block if a `bool` is true, else to the second.
    Branch(Operand, BlockId, BlockId),
    /// Calls a function.
    Call(Call),
    /// Returns to the scheduler, and goes on at the block when the thread runs again.
    Suspend(BlockId),
    /// Returns local 0.
    Return,
    /// Returns by panicking, with a `u64` error code that is not 0.
    Unwind(Operand),
    /// Never runs.
    Unreachable,
}

/// A call to a function.
#[derive(Clone, Debug)]
pub struct Call {
    /// The callee.
    pub function: FunctionId,
    /// One for each of its parameters.
    pub arguments: Vec<Operand>,
    /// Receives the result. No argument reads it or points to it.
    pub result: Local,
    /// Where to go when it returns.
    pub next: BlockId,
    /// If it panics: the `u64` local that receives the error code, and where to go.
    /// With `None` this function unwinds with that code.
    pub unwind: Option<(Local, BlockId)>,
}
