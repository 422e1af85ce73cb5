//! The parts of `core` that device code can call, written in device Rust.
//!
//! `#[library]` is `#[device]` without the host's copy of the code. Its panics are reported at the
//! user's call, and its bodies are type-checked but never borrow-checked. Of an `if` on one
//! constant, only the branch that is taken is translated. Its options:
//!
//! | Option | On | Meaning |
//! |---|---|---|
//! | `both` | function, `impl`, trait | The host gets the code too. `#[both]` says so for one method, and `#[host]` keeps one from the device. |
//! | `extension = Name` | `impl` | Adds methods to a type of `core`, through a trait that [`methods`] must export. |
//! | `counterpart` | trait | The device side of the trait of `core` that is its first supertrait. |
//! | `calls = Name` | such a trait | Makes its methods callable by name, through a trait that [`methods`] must export. Only for traits in the prelude. |
//! | `if_marked` | such a trait | For one outside the prelude: only a type that has the counterpart gets the calls. |
//! | `no_dyn` | trait | As for `#[device]`: device code can call it on slices. |
//! | `foreign` | struct, enum | Repeats the declaration of an imported type of `core` whose fields are public. |
//! | `mirrors = Path` | struct, enum | Stands for a type of `core` whose fields are private: see `builtin::mirror`. |
//! | `no_capture` | struct, enum | Leaves `Capture` out, or to an `impl` of your own. |
//! | `interior_mutability`, `forgets_fields` | struct | As `UnsafeCell` and `ManuallyDrop`. |
//! | `lock` | struct | Other threads can change it, so a message cannot follow the owners in it. |
//!
//! On a struct or enum it also derives `DeviceType`. Mark a closure's parameter there `#[callable]`.

mod array;
mod atomic;
mod bits;
mod borrow;
pub mod builtin;
mod cell;
mod channel_errors;
mod character;
mod compare;
mod convert;
mod duration;
mod error;
mod float;
pub(crate) mod formatting;
mod function_types;
pub mod functions;
#[cfg(feature = "half")]
mod half_floats;
mod hash;
mod heap;
mod instant;
mod integer;
mod iterator;
mod math;
mod memory;
pub(crate) mod number;
mod operators;
mod option;
mod range;
pub mod receiver;
mod result;
pub mod slice;
mod text;
mod try_operator;
mod tuple;
mod wrapping;

pub use atomic::update_atomic;
pub use borrow::Lends;
pub use hash::users::{HashOf, HostHash, MarkedHash};
pub use hash::{Mixer, key_traits};
pub use heap::raw;
pub use heap::vector::{set_length, vec_of, vec_repeating};
pub use instant::clock_nanoseconds;
pub use text::Needle;
pub use try_operator::{FromResidual, Try};

/// The device side of each trait of `core`.
pub mod counterparts {
    pub use super::borrow::DeviceBorrow;
    pub use super::compare::{DeviceOrd, DevicePartialEq, DevicePartialOrd};
    pub use super::convert::{
        DeviceAsMut, DeviceAsRef, DeviceClone, DeviceDefault, DeviceFrom, DeviceInto,
        DeviceTryFrom, DeviceTryInto,
    };
    pub use super::formatting::DeviceToString;
    pub use super::hash::{DeviceBuildHasher, DeviceHash, DeviceHasher};
    pub use super::heap::vector::DeviceToOwned;
    pub use super::iterator::{
        DeviceDoubleEndedIterator, DeviceExactSizeIterator, DeviceExtend, DeviceFromIterator,
        DeviceIntoIterator, DeviceIterator, DeviceProduct, DeviceSum,
    };
    pub use super::operators::{
        DeviceAdd, DeviceAddAssign, DeviceBitAnd, DeviceBitAndAssign, DeviceBitOr,
        DeviceBitOrAssign, DeviceBitXor, DeviceBitXorAssign, DeviceDeref, DeviceDerefMut,
        DeviceDiv, DeviceDivAssign, DeviceDrop, DeviceIndex, DeviceIndexMut, DeviceMul,
        DeviceMulAssign, DeviceNeg, DeviceNot, DeviceRem, DeviceRemAssign, DeviceShl,
        DeviceShlAssign, DeviceShr, DeviceShrAssign, DeviceSub, DeviceSubAssign,
    };
    pub use super::range::DeviceRangeBounds;
}

/// The traits that hold the twins of `core`'s methods.
pub mod methods {
    pub use super::array::{ArrayMethods as _, IntoIterMethods as _};
    pub use super::atomic::{
        AtomicBoolMethods as _, AtomicIntegerMethods as _, AtomicMethods as _,
    };
    pub use super::bits::{BitMethods as _, ByteMethods as _};
    pub use super::cell::CellMethods as _;
    pub use super::character::{AsciiMethods as _, BoolMethods as _, CharMethods as _};
    pub use super::compare::{
        OrdCalls as _, OrderingMethods as _, PartialEqCalls as _, PartialOrdCalls as _,
    };
    pub use super::convert::{
        AsMutCalls as _, AsRefCalls as _, CloneCalls as _, DefaultCalls as _, FromCalls as _,
        IntoCalls as _, TryFromCalls as _, TryIntoCalls as _,
    };
    pub use super::duration::DurationMethods as _;
    pub use super::error::ErrorMethods as _;
    pub use super::float::{FloatIntrinsics as _, FloatMethods as _};
    pub use super::formatting::{ToStringCalls as _, WriteMethods as _, WriteThroughMethods as _};
    #[cfg(feature = "half")]
    pub use super::half_floats::{Bf16Methods as _, F16Methods as _};
    pub use super::hash::users::HostHash as _;
    pub use super::hash::{
        BuildHasherCalls as _, BuildHasherDefaultMethods as _, DefaultHasherMethods as _,
        HasherCalls as _, RandomStateMethods as _,
    };
    pub use super::heap::borrows::{
        RefCellMethods as _, RefCellValues as _, RefCopies as _, RefMethods as _,
        RefMutMethods as _,
    };
    pub use super::heap::collections::methods::*;
    pub use super::heap::cow::CowMethods as _;
    pub use super::heap::owners::OwnerConstructors as _;
    pub use super::heap::pointers::BoxMethods as _;
    pub use super::heap::sharing::{
        ArcMethods as _, ArcWeakMethods as _, RcMethods as _, RcWeakMethods as _,
    };
    pub use super::heap::string::{
        BoxedStrMethods as _, ByteStringCopies as _, FromUtf8ErrorMethods as _, StrCopies as _,
        StringCapacity as _, StringMethods as _,
    };
    pub use super::heap::vector::{
        BoxedSliceMethods as _, Concatenation as _, DrainMethods as _, SliceCopies as _,
        SliceJoins as _, StableSorts as _, TextJoins as _, ToOwnedCalls as _, VecCapacity as _,
        VecIntoIterMethods as _, VecMethods as _, VecRemovals as _,
    };
    pub use super::instant::InstantMethods as _;
    pub use super::integer::{IntegerMethods as _, SignedMethods as _, UnsignedMethods as _};
    pub use super::iterator::{
        DoubleEndedIteratorCalls as _, ExactSizeIteratorCalls as _, ExtendCalls as _,
        FromIteratorCalls as _, IntoIteratorCalls as _, IteratorCalls as _, OptionIterators as _,
        PeekableMethods as _, ResultIterators as _,
    };
    pub use super::memory::ManuallyDropMethods as _;
    pub use super::option::{
        OptionMethods as _, OptionMutMethods as _, OptionOptionMethods as _,
        OptionPairMethods as _, OptionRefMethods as _, OptionResultMethods as _,
    };
    pub use super::range::{
        BoundMethods as _, RangeBoundsCalls as _, RangeInclusiveMethods as _, RangeMethods as _,
    };
    pub use super::receiver::AnyReceiver as _;
    pub use super::result::{
        ResultMethods as _, ResultMutMethods as _, ResultOptionMethods as _, ResultRefMethods as _,
        ResultResultMethods as _,
    };
    pub use super::slice::{
        ByteStringMethods as _, IterMethods as _, IterMutMethods as _, NestedSliceMethods as _,
        RemainderMethods as _, RemainderMutMethods as _, SliceIterators as _, SliceMethods as _,
        SliceParts as _, SlicePartsMut as _, SliceSorts as _, SliceSplits as _,
    };
    pub use super::text::{
        CharsMethods as _, ParseIntErrorMethods as _, StrCharacters as _, StrMethods as _,
        StrParses as _, StrParts as _, StrSearches as _, StrWords as _, UnicodeMethods as _,
        Utf8ErrorMethods as _,
    };
    pub use super::try_operator::ControlFlowMethods as _;
    pub use super::wrapping::WrappingMethods as _;
}
