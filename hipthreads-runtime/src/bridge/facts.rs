//! Reads slots. The bounds here are what make unsupported code a compile error.

use std::any::type_name;
use std::cell::Cell;
use std::mem::ManuallyDrop;
use std::ops::IndexMut;
use std::panic::{AssertUnwindSafe, catch_unwind};

use hipthreads_kernels::describe::{Describer, Fact};

use super::asking::{Absent, Ask, reader};
use super::body::Body;
use super::codec::{encode_with_referents, show};
use super::device_type::Opaque;
use super::shadow::{Describe, Pair, Signature, Slot, any, callee, callee_of, conjure};
use super::{Capture, DeviceType};
use crate::library::counterparts::*;

reader! {
    /// A type.
    pub fn type_fact[T: DeviceType + ?Sized](Slot<T>) = |describer| Fact::Type(T::__describe(describer))
}

/// The type of a thread's parameter or result.
pub fn capture_fact<T: Capture>(slot: Slot<T>) -> impl Ask {
    type_fact(slot)
}

reader! {
    /// The type of a closure, a function or a reference to one.
    pub fn callable_fact[F: ?Sized](Slot<F>)
    = |describer| Fact::Type(Opaque::<F>::__describe(describer))
}

reader! {
    /// A thread body.
    pub fn body_fact[B: Body](Slot<B>) = |_| Fact::Body(B::callee())
}

reader! {
    /// A callee.
    pub fn callee_fact[C: Describe](Slot<C>) = |_| Fact::Callee(callee::<C>())
}

reader! {
    /// A function that is called by its path.
    pub fn function_fact[F, C: Describe](Slot<(F, C)>)
    = |_| Fact::Function { callee: callee::<C>(), item: type_name::<F>() }
}

reader! {
    /// A function used as a value.
    pub fn function_value_fact[F, C: Describe](Slot<(F, C)>) = |describer| Fact::FunctionValue {
        ty: Opaque::<F>::__describe(describer),
        callee: callee::<C>(),
        item: type_name::<F>(),
    }
}

reader! {
    /// The declared name of a constructor.
    pub fn name_fact[F](Slot<F>) = |_| Fact::Text(type_name::<F>())
}

reader! {
    fn variant_test[T: DeviceType, F: Fn(&T) -> bool](Slot<(T, F)>) = |_| {
        // A struct's fields would cost the user's build a decoder that nothing calls.
        if const { T::__IS_STRUCT } {
            Fact::Absent
        } else {
            Fact::VariantTest(|sample| passes::<T>(sample, conjure::<F>()))
        }
    }
}

/// `None` for a type that exists only on the device.
fn passes<T: DeviceType>(sample: &[u8], test: &dyn Fn(&T) -> bool) -> Option<bool> {
    let holds = Cell::new(false);
    let note = |value: &T| {
        holds.set(test(value));
        String::new()
    };
    // SAFETY: the translator lays out a `T` as a message would, and nothing but the pattern sees it.
    returns(&|| unsafe { show::<T>(sample, &note) }).then(|| holds.get())
}

fn returns(body: &dyn Fn() -> String) -> bool {
    catch_unwind(AssertUnwindSafe(body)).is_ok()
}

impl<T: DeviceType, F: Fn(&T) -> bool> Slot<(T, F)> {
    /// The test for a variant. For any other type, `NoVariantTest` has this method.
    pub fn variant_fact(self) -> impl Ask {
        variant_test(self)
    }
}

/// Gives way to the inherent method where that applies.
pub trait NoVariantTest: Sized {
    /// Says that there is none.
    fn variant_fact(self) -> Absent {
        Absent
    }
}

impl<T> NoVariantTest for Slot<T> {}

reader! {
    fn item_of_kind[T: Item<Kind>, F: Fn() -> T, Kind](Slot<(T, F, Kind)>)
    = |describer| T::constant::<F>(describer)
}

/// A constant.
pub fn constant_fact<T: DeviceType, F: Fn() -> T>(_: Slot<(T, F)>) -> impl Ask {
    item_of_kind::<T, F, ()>(Slot::NEW)
}

/// A constant or a constructor, whichever it is.
pub fn item_fact<T: Item<Kind>, F: Fn() -> T, Kind>(_: Slot<(T, F)>) -> impl Ask {
    item_of_kind::<T, F, Kind>(Slot::NEW)
}

/// What a capitalised path can name. rustc infers `Kind`, as only one impl applies.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be used in device code",
    note = "put `#[derive(DeviceType)]` on a struct or enum of your own",
    note = "in place of another crate's type, declare one of your own and convert on the host"
)]
pub trait Item<Kind>: Sized {
    /// The fact of the item that `F` returns.
    fn constant<F: Fn() -> Self>(describer: &mut Describer) -> Fact;
}

impl<T: DeviceType> Item<()> for T {
    fn constant<F: Fn() -> T>(describer: &mut Describer) -> Fact {
        // Its destructor is the device's to run.
        let bytes = encode_with_referents::<T>(&ManuallyDrop::new(conjure::<F>()()));
        Fact::Constant { ty: T::__describe(describer), bytes }
    }
}

impl<T: Signature<A, Output: DeviceType>, A> Item<(A,)> for T {
    fn constant<F>(describer: &mut Describer) -> Fact {
        Fact::ConstructorValue {
            ty: Opaque::<T>::__describe(describer),
            output: T::Output::__describe(describer),
            item: type_name::<T>(),
        }
    }
}

reader! {
    /// A message's formatting.
    pub fn formatter_fact[L: DeviceType, F: Fn(&L) -> String](Slot<(L, F)>) = |_| {
        // SAFETY: the site that has this formatter sends an `L`.
        Fact::Formatter(|payload| unsafe { show::<L>(payload, conjure::<F>()) })
    }
}

macro_rules! binary_facts {
    ($($fact:ident $counterpart:ident $method:ident $(? $sized:ident)?;)*) => {$(
        reader! {
            /// An operator's operands and implementation.
            pub fn $fact[A: $counterpart<B> $(+ ?$sized)?, B: DeviceType $(+ ?$sized)?](Pair<A, B>)
            = |describer| Fact::Operator {
                left: A::__describe(describer),
                right: B::__describe(describer),
                callee: callee_of(|| A::$method(any(), any())),
            }
        }
    )*};
}

binary_facts! {
    add_fact DeviceAdd add__implementation;
    sub_fact DeviceSub sub__implementation;
    mul_fact DeviceMul mul__implementation;
    div_fact DeviceDiv div__implementation;
    rem_fact DeviceRem rem__implementation;
    bitand_fact DeviceBitAnd bitand__implementation;
    bitor_fact DeviceBitOr bitor__implementation;
    bitxor_fact DeviceBitXor bitxor__implementation;
    shl_fact DeviceShl shl__implementation;
    shr_fact DeviceShr shr__implementation;
    add_assign_fact DeviceAddAssign add_assign__implementation;
    sub_assign_fact DeviceSubAssign sub_assign__implementation;
    mul_assign_fact DeviceMulAssign mul_assign__implementation;
    div_assign_fact DeviceDivAssign div_assign__implementation;
    rem_assign_fact DeviceRemAssign rem_assign__implementation;
    bitand_assign_fact DeviceBitAndAssign bitand_assign__implementation;
    bitor_assign_fact DeviceBitOrAssign bitor_assign__implementation;
    bitxor_assign_fact DeviceBitXorAssign bitxor_assign__implementation;
    shl_assign_fact DeviceShlAssign shl_assign__implementation;
    shr_assign_fact DeviceShrAssign shr_assign__implementation;
    eq_fact DevicePartialEq eq__implementation ?Sized;
    ne_fact DevicePartialEq ne__implementation ?Sized;
    lt_fact DevicePartialOrd lt__implementation ?Sized;
    le_fact DevicePartialOrd le__implementation ?Sized;
    gt_fact DevicePartialOrd gt__implementation ?Sized;
    ge_fact DevicePartialOrd ge__implementation ?Sized;
}

macro_rules! unary_facts {
    ($($fact:ident $counterpart:ident $method:ident;)*) => {$(
        reader! {
            /// An operator's operand and implementation.
            pub fn $fact[A: $counterpart](Slot<A>) = |describer| {
                let ty = A::__describe(describer);
                Fact::Operator { left: ty, right: ty, callee: callee_of(|| A::$method(any())) }
            }
        }
    )*};
}

unary_facts! {
    neg_fact DeviceNeg neg__implementation;
    not_fact DeviceNot not__implementation;
}

reader! {
    /// The implementation of `Index`.
    pub fn index_fact[B: DeviceIndex<I> + ?Sized, I: DeviceType](Pair<B, I>) = |describer| Fact::Index {
        base: B::__describe(describer),
        index: I::__describe(describer),
        callee: callee_of(|| B::index__implementation(any(), any())),
    }
}

reader! {
    fn index_mut[B: DeviceIndexMut<I> + ?Sized, I: DeviceType](Pair<B, I>) = |describer| Fact::Index {
        base: B::__describe(describer),
        index: I::__describe(describer),
        callee: callee_of(|| B::index_mut__implementation(any(), any())),
    }
}

impl<B: IndexMut<I> + ?Sized, I> Pair<B, I> {
    /// The implementation of `IndexMut`. For a type without one, `NoIndexMut` has this method.
    pub fn index_mut_fact(self) -> impl Ask
    where
        B: DeviceIndexMut<I>,
        I: DeviceType,
    {
        index_mut(self)
    }
}

/// Gives way to the inherent method where that applies.
pub trait NoIndexMut: Sized {
    /// Says that there is none.
    fn index_mut_fact(self) -> Absent {
        Absent
    }
}

impl<T> NoIndexMut for Slot<T> {}
