//! The syntax tree that the macros write, and its reader.
//!
//! Each variant is named after the [`Word`] that starts it, and its fields follow in order.

use std::str::SplitAsciiWhitespace;

use hipthreads_abi::description::Word;

pub use hipthreads_describe::describe::pointers::CallKind;

use super::MessageKind;
use crate::ir::types::Scalar;
use crate::ir::{BinaryOp, UnaryOp};

type Name = &'static str;
type Child = Box<Expr>;

/// A position in the function's facts.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FactId(pub usize);
/// A variable. The macro has resolved names, so no two share a number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct VariableId(pub usize);
/// A loop or labelled block.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Label(usize);

pub(super) trait Read: Sized {
    fn read(words: &mut Words) -> Option<Self>;
}

pub(super) struct Words<'a> {
    rest: SplitAsciiWhitespace<'static>,
    is_absent: &'a dyn Fn(FactId) -> bool,
}

impl Words<'_> {
    fn next(&mut self) -> Option<Name> {
        self.rest.next()
    }

    /// The word that starts a node. Where nothing is unsized, the operand stands for the whole.
    fn node(&mut self) -> Option<Name> {
        let (word, start) = (self.next()?, self.rest.clone());
        if word == Word::Unsized.text() && (self.is_absent)(FactId::read(self)?) {
            return self.node();
        }
        self.rest = start;
        Some(word)
    }
}

/// An operator or a scalar type, from its one word.
pub(super) fn read_word<T: Read>(word: &'static str) -> Option<T> {
    T::read(&mut Words { rest: word.split_ascii_whitespace(), is_absent: &|_| false })
}

/// Declares the nodes, and reads the fields of each in order.
macro_rules! nodes {
    () => {};
    ($(#[$doc:meta])* struct $name:ident { $($(#[$fdoc:meta])* $field:ident: $ty:ty,)* } $($rest:tt)*) => {
        $(#[$doc])*
        #[derive(Clone, Debug)]
        pub struct $name { $($(#[$fdoc])* pub $field: $ty),* }

        impl Read for $name {
            fn read(words: &mut Words) -> Option<Self> {
                Some(Self { $($field: Read::read(words)?),* })
            }
        }
        nodes!($($rest)*);
    };
    ($(#[$doc:meta])* enum $name:ident { $($(#[$vdoc:meta])* $variant:ident $(($($ty:ty),*))?,)* } $($rest:tt)*) => {
        $(#[$doc])*
        #[derive(Clone, Debug)]
        pub enum $name { $($(#[$vdoc])* $variant $(($($ty),*))?),* }

        impl Read for $name {
            fn read(words: &mut Words) -> Option<Self> {
                let word = words.node()?;
                $(if word == Word::$variant.text() {
                    return Some(Self::$variant $(($(<$ty>::read(words)?),*))?);
                })*
                None
            }
        }
        nodes!($($rest)*);
    };
}

nodes! {
    /// A whole function.
    struct Definition {
        /// Closure types, which are described before any type that mentions them.
        _callables: Vec<FactId>,
        parameters: Vec<Parameter>,
        output: FactId,
        implementation: Implementation,
    }

    struct Parameter {
        ty: FactId,
        pattern: Pattern,
    }

    enum Implementation {
        Code(Code),
        /// A C++ function, and its template arguments.
        Intrinsic(Vec<FactId>),
        /// An operation of the translator's own, and its generic arguments.
        Builtin(Vec<FactId>),
        /// A method of a `dyn`: the tuple of its parameters, its trait's `dyn`, and its position there.
        Virtual(FactId, FactId, FactId),
        /// The `new` of a kind of owning pointer, for a value of any type.
        Owning(FactId),
        /// A function of a module that rustc has compiled, and the number of its entry there.
        Compiled(FactId, usize),
    }

    struct Code {
        library: bool,
        /// Whether it has `#[track_caller]`, of its own or from a trait.
        tracks_caller: Option<FactId>,
        /// A free function's path, to compare with the path of the one that a call names. It is
        /// empty for a trait's method.
        path: Option<FactId>,
        /// The types in its signature that have an `Fn` bound, and the strongest such bound.
        call_bounds: Vec<(FactId, CallKind)>,
        /// The parameters whose types only their own arguments decide, so that nothing coerces those.
        inferred: Vec<usize>,
        body: Expr,
    }

    enum Expr {
        /// An expression at a line and column.
        At(u32, u32, Child),
        /// An expression whose temporaries end with it.
        Scoped(Child),
        /// The first before edition 2021, and the second from then on.
        ByEdition(FactId, Child, Child),
        Literal(Literal),
        /// A constant, or a function or constructor used as a value.
        Item(FactId),
        Variable(VariableId),
        /// A place in a closure, and whether its type is known to be `Copy` before instantiation.
        Copies(FactId, Child),
        Tuple(Vec<Expr>),
        Array(FactId, Vec<Expr>),
        Repeat(FactId, Child),
        /// The type, the variant, the fields as written, and `..base`.
        Construct(FactId, Box<VariantName>, Vec<(Name, Expr)>, Option<Child>),
        /// The facts say of the first types with `Deref` on the way whether they hide their fields.
        Field(Child, Name, Vec<FactId>),
        /// `Index`, `IndexMut`, the base and the index.
        Index(FactId, FactId, Child, Child),
        Deref(Child),
        Borrow(bool, Child),
        /// Operators have no fact where the operands are plainly scalars.
        Unary(UnaryOp, Option<FactId>, Child),
        Binary(BinaryOp, Option<FactId>, Child, Child),
        /// The second fact says whether both sides are scalars before instantiation.
        Compound(BinaryOp, FactId, Option<FactId>, Child, Child),
        And(Child, Child),
        Or(Child, Child),
        Assign(Child, Child),
        Cast(FactId, Child),
        /// The flag says whether it has type arguments written.
        Call(FactId, bool, Vec<Expr>),
        /// The first argument is the receiver.
        Method(FactId, bool, Vec<Expr>),
        /// A call to `drop`.
        Drop(Child),
        /// A call to a closure.
        Invoke(Child, Vec<Expr>),
        Closure(Box<Closure>),
        /// The fact is its edition, which decides when some temporaries are dropped.
        Block(FactId, Vec<Statement>, Option<Child>),
        Labelled(Label, Child),
        /// It has an edition too.
        If(FactId, Child, Child, Option<Child>),
        /// Only inside a condition.
        Let(Box<Pattern>, Child),
        Match(Child, Vec<Arm>),
        Loop(Label, Child),
        Break(Label, Option<Child>),
        Continue(Label),
        Return(Option<Child>),
        /// A panic or a print: its text or formatter, and its arguments.
        Message(MessageKind, FactId, Vec<Expr>),
        /// A pointer that Rust turns into one to a `dyn`.
        Unsized(FactId, Child),
    }

    /// A number as written in decimal, which may have a sign, or a `bool` or `char` as a number.
    struct Literal {
        digits: Name,
        ty: LiteralType,
    }

    enum LiteralType {
        Written(Scalar),
        Inferred(FactId),
        /// An integer whose type follows from the cast or pattern around it.
        Integer,
        /// The same for a float.
        Float,
    }

    enum VariantName {
        /// The last segment of the path. It means nothing for a struct.
        Written(Name),
        /// The same where an import may have renamed it, and the host's test for it.
        Tested(Name, FactId),
        /// The same in a pattern that cannot fail, so that the other variants have no values.
        Only(Name),
        /// The `type_name` of the constructor.
        Item(FactId),
    }

    struct Closure {
        /// Before 2021, a closure captures whole variables.
        edition: FactId,
        /// Absent in an argument, where the parameter's type says it.
        ty: Option<FactId>,
        moves: bool,
        parameters: Vec<Parameter>,
        /// Absent if it returns a closure.
        output: Option<FactId>,
        body: Expr,
        /// The variables that patterns bind to parts of captures, and whether each is `Copy`.
        parts: Vec<(VariableId, FactId)>,
    }

    enum Statement {
        /// The pattern, the type if written or not initialised, the value, and `else`.
        Let(Pattern, Option<FactId>, Option<Expr>, Option<Expr>),
        Expr(Expr),
    }

    struct Arm {
        pattern: Pattern,
        guard: Option<Expr>,
        body: Expr,
    }

    enum Pattern {
        Wild,
        Bind(VariableId, BindingMode, Option<Box<Pattern>>),
        Reference(Box<Pattern>),
        /// A tuple, struct or variant.
        Record(Box<VariantName>, Vec<(Member, Pattern)>),
        /// The elements before `..`, what `..` binds, and the elements after it.
        Slice(Vec<Pattern>, Option<Box<Pattern>>, Vec<Pattern>),
        Equal(Expr),
        /// The bounds, and whether the upper one is included.
        Range(Option<Expr>, Option<Expr>, bool),
        Either(Vec<Pattern>),
    }

    enum Member {
        Named(Name),
        /// After `..`: 1 is the last field.
        FromEnd(usize),
    }

    enum BindingMode {
        /// By value, or by reference if the pattern has looked through one.
        Default,
        Value,
        Reference(bool),
    }
}

impl Definition {
    /// The facts that must be worked out before the others.
    pub fn callables(text: &'static str) -> Option<Vec<FactId>> {
        Vec::read(&mut Words { rest: text.split_ascii_whitespace(), is_absent: &|_| false })
    }

    /// Reads a function's tree. `None` means that the macros and this crate disagree.
    pub fn parse(text: &'static str, is_absent: &dyn Fn(FactId) -> bool) -> Option<Self> {
        let mut words = Words { rest: text.split_ascii_whitespace(), is_absent };
        Self::read(&mut words).filter(|_| words.next().is_none())
    }
}

macro_rules! read_words {
    ($($ty:ty: |$word:ident| $value:expr;)*) => {$(
        impl Read for $ty {
            fn read(words: &mut Words) -> Option<Self> {
                let $word = words.next()?;
                $value
            }
        }
    )*};
}

macro_rules! by_name {
    ($word:ident: $($variant:ident)*) => {
        $(if $word == Word::$variant.text() { Some(Self::$variant) } else)* { None }
    };
}

read_words! {
    Name: |word| Some(word);
    bool: |word| word.parse().ok();
    u32: |word| word.parse().ok();
    usize: |word| word.parse().ok();
    FactId: |word| word.parse().ok().map(Self);
    VariableId: |word| word.parse().ok().map(Self);
    Label: |word| word.parse().ok().map(Self);
    CallKind: |word| by_name!(word: Fn FnMut FnOnce);
    UnaryOp: |word| by_name!(word: Neg Not);
    BinaryOp: |word| by_name!(word: Add Sub Mul Div Rem BitAnd BitOr BitXor Shl Shr Eq Ne Lt Le Gt Ge);
    Scalar: |word| by_name!(word: Bool U8 U16 U32 U64 U128 I8 I16 I32 I64 I128 F32 F64);
    MessageKind: |word| by_name!(word: Panic Stdout Stderr Reply);
}

impl<T: Read> Read for Box<T> {
    fn read(words: &mut Words) -> Option<Self> {
        T::read(words).map(Self::new)
    }
}

impl<T: Read> Read for Vec<T> {
    fn read(words: &mut Words) -> Option<Self> {
        (0..usize::read(words)?).map(|_| T::read(words)).collect()
    }
}

impl<T: Read> Read for Option<T> {
    fn read(words: &mut Words) -> Option<Self> {
        Vec::read(words).map(|mut list| list.pop())
    }
}

impl<A: Read, B: Read> Read for (A, B) {
    fn read(words: &mut Words) -> Option<Self> {
        Some((A::read(words)?, B::read(words)?))
    }
}
