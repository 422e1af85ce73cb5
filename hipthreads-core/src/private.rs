//! Everything that generated code names. None of it is public API.

pub use std::any::type_name;
pub use std::format;

pub use hipthreads_describe::describe::{Behaviour, Describer, Query};
pub use hipthreads_describe::types::{Layout, TypeRef};
pub use hipthreads_macros::Configured;
pub use typeid::of as type_id;

pub use crate::bridge::asking::{Absent, Reading, source};
pub use crate::bridge::body::{Body, Call};
pub use crate::bridge::codec::{Decoder, Encoder};
pub use crate::bridge::device_type::{
    Capture, DeviceType, Mirror, Mirrored, Opaque, ancestor, descendant, discriminants, has_layout,
};
pub use crate::bridge::gate::{Gate, Opens, no_static};
pub use crate::bridge::lookup::{Decoy, Ends, OwnResults, no_other_method};
pub use crate::bridge::missing::{HasItOnDevice, HostConstructors, Rejects};
pub use crate::bridge::registry::register;
pub use crate::bridge::same_receiver::{
    Differ, Excuses, MayHide, OfCore, OfTrait, Unbounded, core_traits,
};
pub use crate::bridge::shadow::*;
pub use crate::bridge::uninstantiated::{Moves, Named, Otherwise};
pub use crate::library::counterparts::*;
pub use crate::library::{FromResidual, Try, builtin, functions, receiver, slice};
pub use crate::readers::facts::*;
pub use crate::readers::probe::{Lacking, Probe};
pub use crate::{
    __mirror as mirror, __not_a_device_trait as not_a_device_trait,
    __register_at_start as register_at_start, __sized_referent as sized_referent,
};

/// The macros that device code reads as these. A glob of them is ambiguous with any other.
pub mod macros_that_device_code_understands {
    pub use std::{
        assert, assert_eq, assert_ne, debug_assert, debug_assert_eq, debug_assert_ne, eprint,
        eprintln, matches, print, println, todo, unimplemented, unreachable,
    };

    pub use hipthreads_macros::task;
}

/// The traits that every shadow imports.
pub mod methods {
    pub use super::{
        Differ as _, Ends as _, Excuses as _, HostConstructors as _, Indexed as _, Moves as _,
        NoIndexMut as _, NoVariantTest as _, Otherwise as _, OwnResults as _, Rejects as _,
        Unbounded as _,
    };
    pub use crate::library::methods::*;
}
