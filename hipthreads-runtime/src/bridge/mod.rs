//! What the macros' output is built on: device types, twins, slots and facts.

mod body;
mod codec;
mod device_type;
mod facts;
mod gate;
mod host_only;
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

    pub use super::body::{Body, Call};
    pub use super::codec::{Decoder, Encoder};
    pub use super::device_type::{
        Capture, DeviceType, Mirror, Mirrored, Opaque, ancestor, descendant, discriminants,
        has_layout,
    };
    pub use super::facts::*;
    pub use super::gate::{Gate, Opens};
    pub use super::probe::{AnyTwin, Lacking, NoMethod, Probe, Unless};
    pub use super::registry::register;
    pub use super::shadow::*;
    pub use super::uninstantiated::{Moves, Named, Otherwise, edition_fact};
    pub use crate::execution::private::Input;
    pub use crate::library::counterparts::*;
    pub use crate::library::{FromResidual, Try, builtin, functions, methods, receiver, slice};
    pub use crate::thread::local::{Initialiser, Key};
    pub use crate::{
        __mirror as mirror, __no_hidden_methods as no_hidden_methods,
        __no_hidden_slice_methods as no_hidden_slice_methods,
        __register_at_start as register_at_start, __sized_referent as sized_referent,
    };
}
