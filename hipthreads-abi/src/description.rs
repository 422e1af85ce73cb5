//! The notation in which the macros describe a function to the translator.
//!
//! A syntax tree is words separated by spaces, in prefix order: a [`Word`], then its parts. A list
//! starts with its length, and an optional part is a list of at most one. One string compiles far
//! faster in the user's crate than code that builds the tree would.
//!
//! The translator's `syntax` module says which parts follow each word.

use std::fmt;

macro_rules! words {
    ($($word:ident)*) => {
        /// Every word of a tree that is not a name, a number or a `bool`.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[expect(missing_docs, reason = "each is explained on the node that it starts")]
        pub enum Word {
            $($word),*
        }

        const TEXTS: &[&str] = &[$(stringify!($word)),*];
    };
}

words! {
    // How a function is implemented.
    Code Intrinsic Builtin Virtual Owning Compiled
    // Expressions.
    At Scoped ByEdition Literal Item Variable Copies Tuple Array Repeat Construct Field Index Deref Borrow
    Unary Binary Compound And Or Assign Cast Call Method Drop Invoke Closure Block Labelled If Let
    Match Loop Break Continue Return Message Unsized
    // A statement other than `Let`.
    Expr
    // Where a literal's type or a variant's name comes from.
    Written Inferred Integer Float Tested Only
    // Patterns, their members and their binding modes.
    Wild Bind Reference Record Slice Equal Range Either Named FromEnd Default Value
    // The traits through which a value is called.
    Fn FnMut FnOnce
    // Operators.
    Neg Not Add Sub Mul Div Rem BitAnd BitOr BitXor Shl Shr Eq Ne Lt Le Gt Ge
    // Scalar types.
    Bool U8 U16 U32 U64 U128 I8 I16 I32 I64 I128 F32 F64
    // Where a message goes.
    Panic Stdout Stderr Reply
}

impl Word {
    /// How it is spelt.
    pub const fn text(self) -> &'static str {
        TEXTS[self as usize]
    }
}

impl fmt::Display for Word {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.text())
    }
}

/// Writes words and subtrees one after another. The text ends with a space.
pub fn tree(parts: &[&dyn fmt::Display]) -> String {
    let mut text = String::new();
    for part in parts {
        text += &part.to_string();
        if !text.ends_with(' ') {
            text.push(' ');
        }
    }
    text
}
