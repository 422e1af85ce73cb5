//! Reads slots. The bounds here are what make unsupported code a compile error.

use std::any::type_name;
use std::cell::Cell;
use std::mem::ManuallyDrop;
use std::ops::IndexMut;
use std::panic::{AssertUnwindSafe, catch_unwind};

use hipthreads_describe::describe::{Describer, Fact};

use crate::bridge::asking::{Absent, Ask, Asked, Reading, Refusing, readers};
use crate::bridge::body::Body;
use crate::bridge::codec::{encode_with_referents, show, show_unchanged};
use crate::bridge::device_type::Opaque;
use crate::bridge::shadow::{Describe, Pair, Signature, Slot, any, callee, callee_of, conjure};
use crate::bridge::{Capture, DeviceType};
use crate::library::Needle;
use crate::library::counterparts::*;

readers! {
    /// A type.
    fn type_fact[T: ?Sized](Slot<T>) where [T: DeviceType]
    = |describer| Fact::Type(T::__describe(describer));

    /// The type of a thread's parameter or result.
    fn capture_fact[T](Slot<T>) where [T: Capture]
    = |describer| Fact::Type(T::__describe(describer));

    /// The same for an `owned` thread.
    fn owned_fact[T](Slot<T>) where [T: DeviceType + Send]
    = |describer| Fact::Type(T::__describe(describer));

    /// The type of a closure, a function or a reference to one.
    fn callable_fact[F: ?Sized](Slot<F>) where []
    = |describer| Fact::Type(Opaque::<F>::__describe(describer));

    /// The type of what a `str` is searched for.
    fn needle_fact[P](Slot<P>) where [P: Needle] = |describer| Fact::Type(P::describe(describer));

    /// A thread body.
    fn body_fact[B](Slot<B>) where [B: Body] = |_| Fact::Body(B::callee());

    /// A callee.
    fn callee_fact[C](Slot<C>) where [C: Describe] = |_| Fact::Callee(callee::<C>());

    /// A function that is called by its path.
    fn function_fact[F, C](Slot<(F, C)>) where [C: Describe]
    = |_| Fact::Function { callee: callee::<C>(), item: type_name::<F>() };

    /// A function used as a value.
    fn function_value_fact[F, C](Slot<(F, C)>) where [C: Describe]
    = |describer| Fact::FunctionValue {
        ty: Opaque::<F>::__describe(describer),
        callee: callee::<C>(),
        item: type_name::<F>(),
    };

    /// The declared name of a constructor.
    fn name_fact[F](Slot<F>) where [] = |_| Fact::Text(type_name::<F>());

    /// A constant.
    fn constant_fact[T, F: Fn() -> T](Slot<(T, F)>) where [T: DeviceType]
    = |describer| Constant::<T, F>::ask(describer);

    /// A message's formatting.
    fn formatter_fact[L, F: Fn(&L) -> String](Slot<(L, F)>) where [L: DeviceType] = |_| {
        // SAFETY: the site that has this formatter sends an `L`.
        Fact::Formatter(|payload| unsafe { show::<L>(payload, conjure::<F>()) })
    };

    /// The same for text that goes back to the thread.
    fn reply_fact[L, F: Fn(&L) -> String](Slot<(L, F)>) where [L: DeviceType] = |_| {
        // SAFETY: the site that has this formatter sends an `L`.
        Fact::Formatter(|payload| unsafe { show_unchanged::<L>(payload, conjure::<F>()) })
    };

    /// The implementation of `Index`.
    fn index_fact[B: ?Sized, I](Pair<B, I>) where [B: DeviceIndex<I>, I: DeviceType]
    = |describer| Fact::Index {
        base: B::__describe(describer),
        index: I::__describe(describer),
        callee: callee_of(|| B::index__implementation(any(), any())),
    };

    /// The implementation of `IndexMut`. For a type without one, `NoIndexMut` has this method.
    fn index_mut_fact[B: IndexMut<I> + ?Sized, I](Pair<B, I>) where [B: DeviceIndexMut<I>, I: DeviceType]
    = |describer| Fact::Index {
        base: B::__describe(describer),
        index: I::__describe(describer),
        callee: callee_of(|| B::index_mut__implementation(any(), any())),
    };
}

/// Gives way to the inherent methods where those apply.
pub trait NoIndexMut {
    /// Says that there is none.
    fn index_mut_fact(&self) -> Absent {
        Absent
    }
}

impl<S> NoIndexMut for Refusing<S> {}

/// Stands for the closure `F`, which tests a `T` for a variant.
pub struct VariantTest;

impl<T: DeviceType, F: Fn(&T) -> bool> Ask for Asked<VariantTest, (T, F)> {
    fn ask(_: &mut Describer) -> Fact {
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
    pub fn variant_fact(self) -> Asked<VariantTest, (T, F)> {
        any()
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

impl<T, F: Fn() -> T> Reading<Slot<(T, F)>> {
    /// A constant or a constructor, whichever it is.
    pub fn item_fact<Kind>(self) -> Kind
    where
        T: Item<F, Kind>,
    {
        any()
    }
}

/// What a capitalised path can name. rustc infers `Kind`, as only one impl applies.
#[diagnostic::on_unimplemented(
    message = "`{Self}` cannot be used in device code",
    note = "put `#[derive(DeviceType)]` on a struct or enum of your own",
    note = "another crate's type can be a field of a `pub` type of a `#[device(rustc)]` module"
)]
pub trait Item<F, Kind> {}

/// Stands for the constant that `F` returns.
pub struct Constant<T, F>(Slot<(T, F)>);

impl<T: DeviceType, F> Item<F, Constant<T, F>> for T {}

impl<T: DeviceType, F: Fn() -> T> Ask for Constant<T, F> {
    fn ask(describer: &mut Describer) -> Fact {
        // Its destructor is the device's to run.
        let bytes = encode_with_referents::<T>(&ManuallyDrop::new(conjure::<F>()()));
        Fact::Constant { ty: T::__describe(describer), bytes }
    }
}

/// Stands for the constructor `T`, whose parameters are `A`.
pub struct Constructor<T, A>(Slot<(T, A)>);

impl<T: Signature<A, Output: DeviceType>, F, A> Item<F, Constructor<T, A>> for T {}

impl<T: Signature<A, Output: DeviceType>, A> Ask for Constructor<T, A> {
    fn ask(describer: &mut Describer) -> Fact {
        Fact::ConstructorValue {
            ty: Opaque::<T>::__describe(describer),
            output: T::Output::__describe(describer),
            item: type_name::<T>(),
        }
    }
}

macro_rules! binary_facts {
    ($($fact:ident $counterpart:ident $method:ident $(? $sized:ident)?;)*) => {
        readers! {$(
            /// An operator's operands and implementation.
            fn $fact[A $(: ?$sized)?, B $(: ?$sized)?](Pair<A, B>) where [A: $counterpart<B>, B: DeviceType]
            = |describer| Fact::Operator {
                left: A::__describe(describer),
                right: B::__describe(describer),
                callee: callee_of(|| A::$method(any(), any())),
            };
        )*}
    };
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
    ($($fact:ident $counterpart:ident $method:ident;)*) => {
        readers! {$(
            /// An operator's operand and implementation.
            fn $fact[A](Slot<A>) where [A: $counterpart] = |describer| {
                let ty = A::__describe(describer);
                Fact::Operator { left: ty, right: ty, callee: callee_of(|| A::$method(any())) }
            };
        )*}
    };
}

unary_facts! {
    neg_fact DeviceNeg neg__implementation;
    not_fact DeviceNot not__implementation;
}
