//! What the shadow of a body asks about its types, where the answer names the library's traits.

pub(crate) mod cloning;
pub(crate) mod facts;
pub(crate) mod probe;
