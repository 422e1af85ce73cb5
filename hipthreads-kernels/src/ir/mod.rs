//! The two intermediate forms, and the means to read and check them.
//!
//! The *typed* IR is what the translator writes, and its items are exported from here. The *flat*
//! IR is what the passes work on.

pub(crate) mod flat;
#[cfg(test)]
pub(crate) mod parse;
pub(crate) mod print;
mod typed;
#[cfg(feature = "verify")]
pub(crate) mod verify;

pub use hipthreads_describe::types;

pub use self::typed::*;

/// Calls a function of the verifier, in a build that has one. It panics if the IR is broken.
macro_rules! call_verifier {
    ($check:ident($($argument:expr),*)) => {
        #[cfg(feature = "verify")]
        {
            #[allow(unused_imports)]
            use $crate::ir::verify::Rule::*;
            $crate::ir::verify::$check($($argument),*);
        }
    };
}
pub(crate) use call_verifier as verify;
