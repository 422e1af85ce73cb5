//! What the macros' output is built on: device types, twins and slots.

pub(crate) mod asking;
pub(crate) mod body;
pub(crate) mod codec;
pub(crate) mod coercion;
pub(crate) mod conversion;
mod crossable;
mod deep;
pub(crate) mod device_type;
pub(crate) mod dynamic;
pub(crate) mod gate;
mod host_only;
pub(crate) mod lookup;
pub(crate) mod macro_name;
pub(crate) mod missing;
pub mod opaque;
pub mod parcel;
pub mod plain_text;
pub(crate) mod registry;
pub(crate) mod rival;
pub(crate) mod same_receiver;
pub(crate) mod scope;
pub(crate) mod shadow;
mod shown;
mod standard_types;
pub(crate) mod uninstantiated;

pub use self::body::{Body, Call, ClosureBody};
pub use self::codec::{
    Decoder, Encoder, decode, encode, encode_checked, is_plain, is_plain_data, layout_of,
};
pub use self::device_type::{Capture, DeviceType, Mirror, Mirrored};
pub use self::host_only::HostOnly;
pub use self::registry::register_instance;
pub use self::shadow::{any, callee_of};
pub use self::shown::{is_being_shown, only_shown, refuse_shown, speaker_of};
