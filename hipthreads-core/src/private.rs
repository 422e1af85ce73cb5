//! Everything that generated code names. None of it is public API.

pub use std::any::type_name;
pub use std::format;

pub use hipthreads_describe::describe::{Behaviour, Cloning, Compiled, Describer, Fact, Query};
pub use hipthreads_describe::types::{Layout, TypeRef};
pub use hipthreads_macros::Configured;
pub use typeid::of as type_id;

pub use crate::__hash_of_users_type as hash_of_users_type;
pub use crate::bridge::asking::{Absent, Reading, source};
pub use crate::bridge::body::{Body, Call};
pub use crate::bridge::codec::{Decoder, Encoder};
pub use crate::bridge::coercion::coercion;
pub use crate::bridge::conversion::{
    Decided, GiveThisIntoTheDeviceAttributeOrANewName, GiveThisTryIntoTheDeviceAttributeOrANewName,
    Lenient, NoConversion, conversions,
};
pub use crate::bridge::device_type::{
    Capture, DeviceType, Mirror, Mirrored, Opaque, WhenSized, ancestor, descendant, discriminants,
    has_layout,
};
pub use crate::bridge::dynamic::{
    Dynamic, ImplementedBy, NoProxy, Proxied, Reaches, Receiving, Table, Virtual, decode_dynamic,
};
pub use crate::bridge::gate::{Gate, Opens, no_static};
pub use crate::bridge::lookup::{Ends, OwnResults, no_other_method};
pub use crate::bridge::macro_name::{
    KnownAssertion, known_assertion, macros_that_device_code_understands,
};
pub use crate::bridge::missing::{HasItOnDevice, HostConstructors, Rejects};
pub use crate::bridge::opaque;
pub use crate::bridge::registry::register;
pub use crate::bridge::rival::{At, Decoy, Filler, Receives};
pub use crate::bridge::same_receiver::{
    Bounded, Converted, Implemented, Iterated, MayHide, OfCore, OfTrait, Uncontested,
};
pub use crate::bridge::scope::{Asker, Holds, InScope, is_answered};
pub use crate::bridge::shadow::*;
pub use crate::bridge::uninstantiated::{Moves, Named, Otherwise};
pub use crate::library::counterparts::*;
pub use crate::library::formatting::Formatting;
pub use crate::library::{FromResidual, Try, builtin, functions, receiver, slice};
pub use crate::library::{HashOf, HostHash, Lends, MarkedHash, Mixer, key_traits};
pub use crate::library::{vec_of, vec_repeating};
pub use crate::readers::cloning::{CopyBound, DerivesClone, KeepsClone};
pub use crate::readers::facts::*;
pub use crate::readers::probe::{Lacking, Probe};
pub use crate::{
    __converts_by_trait as converts_by_trait, __dynamic as dynamic, __mirror as mirror,
    __not_a_device_trait as not_a_device_trait, __register_at_start as register_at_start,
    __sized_referent as sized_referent,
};

/// The traits that every shadow imports.
pub mod methods {
    pub use super::{
        Decided as _, Ends as _, HostConstructors as _, Indexed as _, KeepsClone as _,
        Lenient as _, Moves as _, NoConversion as _, NoIndexMut as _, NoProxy as _,
        NoVariantTest as _, Otherwise as _, OwnResults as _, Rejects as _, Uncontested as _,
    };
    pub use crate::library::methods::*;
}
