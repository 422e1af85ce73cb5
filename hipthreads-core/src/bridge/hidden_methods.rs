//! Finds an inherent method without `#[device]` that takes the same receiver as a trait's.
//!
//! A call cannot tell the two apart while the trait is in scope. So each `impl` of a device trait
//! looks its names up in a module that has no trait in scope, where a type must be named in full.
//! A generic type that takes no primitive cannot be, and has them looked up inside the `impl`.

use std::any::{TypeId, type_name};
use std::marker::PhantomData;
use std::sync::{Mutex, PoisonError};

use hipthreads_describe::describe::{Callee, Describer, Fact, is_of_a_trait};

use super::asking::{Ask, Asked, Reading};
use super::lookup::{Decoy, Takes};
use super::shadow::{Describe, Pair, Slot, any, callee};
use super::uninstantiated::Named;

/// An `impl`, for the type arguments `A` if they meet its bounds.
pub trait Instance<A> {
    /// The type that it is for.
    type Type: ?Sized;
}

/// Whether `I` is an [`Instance`] for `A`.
pub struct Applies<I, A>(PhantomData<(I, A)>);

impl<I: Instance<A>, A> Applies<I, A> {
    /// It is.
    pub const HOLDS: bool = true;
}

/// Gives way to the inherent constant where that applies.
pub trait DoesNotApply {
    /// It is not.
    const HOLDS: bool = false;
}

impl<I, A> DoesNotApply for Applies<I, A> {}

/// The type of an [`Instance`], or else one without methods.
pub trait When<A, const CHECKED: bool> {
    /// That type.
    type Type: ?Sized;
}

impl<I: Instance<A>, A> When<A, true> for I {
    type Type = I::Type;
}

impl<I, A> When<A, false> for I {
    type Type = ();
}

/// An inherent method without `#[device]`.
#[derive(PartialEq)]
struct Hider {
    receiver: TypeId,
    name: &'static str,
    item: &'static str,
}

static HIDERS: Mutex<Vec<Hider>> = Mutex::new(Vec::new());

/// What a name can mean on a type. rustc infers `Kind`, as only one impl applies.
pub trait Lookup<Kind> {
    /// The type of its first parameter.
    fn receiver() -> Option<TypeId> {
        None
    }
}

impl Lookup<Decoy> for Decoy {}

impl<F: Takes<()>> Lookup<()> for F {}

macro_rules! receivers {
    () => {};
    ($unused:ident $($parameter:ident)*) => {
        impl<F, P, $($parameter),*> Lookup<(P, $($parameter),*)> for F
        where
            F: Takes<(P, $($parameter),*)>,
        {
            fn receiver() -> Option<TypeId> {
                Some(typeid::of::<P>())
            }
        }

        receivers!($($parameter)*);
    };
}

receivers!(A A1 A2 A3 A4 A5 A6 A7 A8 A9 A10 A11 A12 A13 A14 A15 A16 A17 A18 A19 A20 A21 A22 A23);

/// Has the first spawn refuse a call of this method, if it is an inherent one.
pub fn note_hider<F: Lookup<Kind>, Kind>(_: F, name: &'static str) {
    let name = name.trim_start_matches("r#");
    let hider = F::receiver().map(|receiver| Hider { receiver, name, item: type_name::<F>() });
    let mut hiders = HIDERS.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some(hider) = hider.filter(|it| !hiders.contains(it) && !is_of_a_trait(it.item)) {
        hiders.push(hider);
    }
}

/// Stands for the method `C`, or for one that hides it on the receiver `P`.
pub struct UnlessHidden;

impl<C: Describe, P: ?Sized> Ask for Asked<UnlessHidden, Pair<C, P>> {
    fn ask(_: &mut Describer) -> Fact {
        checked(callee::<C>(), typeid::of::<P>())
    }
}

fn checked(callee: Callee, receiver: TypeId) -> Fact {
    // Describing it notes what its `impl` finds.
    let name = (callee.source)().header.name;
    let hiders = HIDERS.lock().unwrap_or_else(PoisonError::into_inner);
    match hiders.iter().find(|it| it.receiver == receiver && it.name == name) {
        Some(&Hider { item, .. }) => Fact::Function { callee, item },
        None => Fact::Callee(callee),
    }
}

impl<C: Describe, P: Named + ?Sized> Pair<C, P> {
    /// A method whose receiver is `P`. For a type parameter, [`NeverHidden`] has this method.
    pub fn method_fact(self) -> Asked<UnlessHidden, Self> {
        any()
    }
}

/// Gives way to the inherent method where that applies.
pub trait NeverHidden {
    /// A method that rustc finds by a bound.
    fn method_fact(self) -> impl Ask;
}

impl<C: Describe, P: ?Sized> NeverHidden for Pair<C, P> {
    fn method_fact(self) -> impl Ask {
        Reading(Slot::<C>::NEW).callee_fact()
    }
}

/// Looks up each method on each instance of an `impl`, unless it has its marker.
///
/// `refuse` makes any that is found an error, and `note` leaves that to a call of it.
#[doc(hidden)]
#[macro_export]
macro_rules! __find_hiders {
    ({ $($context:tt)* } []) => {};
    ({ $action:ident [$($arguments:ty),*] $instance:item } $names:tt) => {
        #[allow(warnings, unused, nonstandard_style, clippy::all, clippy::pedantic, clippy::restriction)]
        const _: () = {
            #[no_implicit_prelude]
            mod __alone {
                use $crate::__private::{Applies, Decoy, DoesNotApply as _, When};

                pub(super) struct Impl;

                $crate::__find_hiders!(@fallback $names);

                fn check() {
                    $({
                        type Arguments = $arguments;
                        const APPLIES: bool = Applies::<Impl, Arguments>::HOLDS;
                        type Checked = <Impl as When<Arguments, APPLIES>>::Type;
                        $crate::__find_hiders!(@each $action $names);
                    })*
                }

                $crate::__find_hiders!(@run $action);
            }

            $instance
        };
    };
    (@fallback [$($method:ident $marker:ident)*]) => {
        trait Fallback {
            $(
                const $method: Decoy = Decoy;
                const $marker: bool = false;
            )*
        }

        impl<T: ?::core::marker::Sized> Fallback for T {}
    };
    (@each $action:ident [$($method:ident $marker:ident)*]) => {$({
        type Owner = <Impl as When<Arguments, { APPLIES && !Checked::$marker }>>::Type;
        $crate::__find_hiders!(@$action Owner::$method, $method);
    })*};
    (@refuse $found:expr, $method:ident) => {
        $crate::__private::no_other_method($found)
    };
    (@note $found:expr, $method:ident) => {
        $crate::__private::note_hider($found, ::core::stringify!($method))
    };
    (@run refuse) => {};
    (@run note) => {
        $crate::__run_at_start!(check());
    };
}

/// Takes the place of a trait's own macro, for a trait without `#[device]`.
#[doc(hidden)]
#[macro_export]
macro_rules! __not_a_device_trait {
    (members [$($error:tt)*] $($members:tt)*) => { $($error)* };
    ($($check:tt)*) => {};
}
