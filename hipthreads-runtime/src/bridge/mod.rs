//! What the macros' output is built on: device types, twins, slots and facts.

mod asking;
mod body;
mod codec;
mod device_type;
mod facts;
mod gate;
mod hidden_methods;
mod host_only;
mod lookup;
mod missing;
mod probe;
mod registry;
mod shadow;
mod shown;
mod standard_types;
mod uninstantiated;

pub use self::body::{Body, Call};
pub(crate) use self::codec::{decode, encode, encode_for, is_plain, is_plain_data, layout_of};
pub use self::device_type::{Capture, DeviceType};
pub(crate) use self::host_only::HostOnly;
pub(crate) use self::registry::{register_instance, registered_bodies};
pub(crate) use self::shown::{is_being_shown, only_shown, refuse_shown, speaker_of};

/// Everything that generated code names. None of it is public API.
pub mod private {
    pub use std::any::type_name;
    pub use std::format;

    pub use hipthreads_kernels::describe::{Behaviour, Describer, Query};
    pub use hipthreads_kernels::types::{Layout, TypeRef};
    pub use hipthreads_macros::Configured;
    pub use typeid::of as type_id;

    pub use super::asking::{Absent, Reading, source};
    pub use super::body::{Body, Call};
    pub use super::codec::{Decoder, Encoder};
    pub use super::device_type::{
        Capture, DeviceType, Mirror, Mirrored, Opaque, ancestor, descendant, discriminants,
        has_layout,
    };
    pub use super::facts::*;
    pub use super::gate::{Gate, Opens, no_static};
    pub use super::hidden_methods::{
        Applies, DoesNotApply, Instance, NeverHidden, When, note_hider,
    };
    pub use super::lookup::{Decoy, Ends, OwnResults, no_other_method};
    pub use super::missing::{HasItOnDevice, HostConstructors, Rejects};
    pub use super::probe::{Lacking, Probe};
    pub use super::registry::register;
    pub use super::shadow::*;
    pub use super::uninstantiated::{Moves, Named, Otherwise};
    pub use crate::execution::private::Input;
    pub use crate::library::counterparts::*;
    pub use crate::library::{FromResidual, Try, builtin, functions, methods, receiver, slice};
    pub use crate::thread::local::{Initialiser, Key};
    pub use crate::{
        __find_hiders as find_hiders, __mirror as mirror,
        __not_a_device_trait as not_a_device_trait, __register_at_start as register_at_start,
        __sized_referent as sized_referent,
    };

    /// The macros that device code reads as these. A glob of them is ambiguous with any other.
    pub mod macros_that_device_code_understands {
        pub use std::{
            assert, assert_eq, assert_ne, debug_assert, debug_assert_eq, debug_assert_ne, eprint,
            eprintln, matches, print, println, todo, unimplemented, unreachable,
        };

        pub use hipthreads_macros::task;
    }
}
