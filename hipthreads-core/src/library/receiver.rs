//! Hides the user's traits from a call to a number's own method. The macros' `numbers.rs` says why.

pub use super::bits::{BitMethods, ByteMethods};
pub use super::float::{FloatIntrinsics, FloatMethods};
pub use super::integer::{IntegerMethods, SignedMethods, UnsignedMethods};

/// A method's receiver, and the kinds of number that have a method of that name.
pub struct Receiver<'a, T: ?Sized, const FLOAT: bool, const SIGNED: bool, const UNSIGNED: bool>(
    pub &'a T,
);

/// Gives way to the inherent method where that applies.
pub trait AnyReceiver<'a, T: ?Sized> {
    /// The receiver as it is.
    fn narrowed(self) -> &'a T;
}

impl<'a, T: ?Sized, const F: bool, const S: bool, const U: bool> AnyReceiver<'a, T>
    for Receiver<'a, T, F, S, U>
{
    fn narrowed(self) -> &'a T {
        self.0
    }
}

macro_rules! narrowed {
    ($ty:ty, [$($kinds:tt)*], $($methods:ident)*) => {
        impl<'a, const A: bool, const B: bool> Receiver<'a, $ty, $($kinds)*> {
            /// The number, as a type that has only the library's methods.
            pub fn narrowed(self) -> &'a (impl ByteMethods<$ty> $(+ $methods<$ty>)*) {
                self.0
            }
        }
    };
    ($($float:ty)*; $($signed:ty)*; $($unsigned:ty)*) => {
        $(narrowed!($float, [true, A, B], FloatMethods FloatIntrinsics);)*
        $(narrowed!($signed, [A, true, B], BitMethods IntegerMethods SignedMethods);)*
        $(narrowed!($unsigned, [A, B, true], BitMethods IntegerMethods UnsignedMethods);)*
    };
}

narrowed!(f32 f64; i8 i16 i32 i64 i128 isize; u8 u16 u32 u64 u128 usize);
