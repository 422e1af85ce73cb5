//! What the `dyn` of a trait is on the device.
//!
//! A trait's own twins need `Self: Sized`, so a call on a `dyn` must not find them. The shadow asks
//! whether a receiver [leads to one](Reaches), and then puts the trait's *proxy* before it. That has a
//! twin for each method, and dereferences to the proxies of the supertraits and then to the receiver.

use std::any::TypeId;
use std::cell::RefCell;
use std::collections::HashMap;
use std::marker::PhantomData;
use std::mem;
use std::ops::Deref;
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};

use hipthreads_describe::Callee;
use hipthreads_describe::describe::pointers::Implementation;
use hipthreads_describe::describe::{Describer, Fact, Header, Query, Source};
use hipthreads_describe::types::{Layout, TypeRef};

use super::DeviceType;
use super::codec::Decoder;
use super::shadow::{Describe, any};

/// The `dyn` of a trait that device code can use, with any auto traits.
pub trait Dynamic {
    /// The same without them.
    type Principal: ?Sized;
}

/// Implemented by a principal `dyn`, for each type `S` that has its trait on the device.
#[diagnostic::on_unimplemented(
    message = "`{S}` cannot become a `{Self}` in device code",
    note = "the type needs `#[derive(DeviceType)]`, and its `impl` of the trait needs `#[device]`"
)]
pub trait ImplementedBy<S> {
    /// Adds the methods of the trait and of its supertraits.
    fn add_to(table: &mut Table<'_>);
}

/// A `dyn`, or a cell of one.
pub trait Erases {}

impl<D: Dynamic + ?Sized> Erases for D {}
impl<D: Erases + ?Sized> Erases for RefCell<D> {}

/// The same, where an `S` can become one.
pub trait Unsizes<S> {
    /// The type that the `dyn` stands for.
    type Value: DeviceType;

    /// As in [`ImplementedBy`].
    fn add_to(table: &mut Table<'_>);
}

impl<S: DeviceType, D: Dynamic<Principal: ImplementedBy<S>> + ?Sized> Unsizes<S> for D {
    type Value = S;

    fn add_to(table: &mut Table<'_>) {
        D::Principal::add_to(table);
    }
}

impl<S, D: Unsizes<S> + ?Sized> Unsizes<RefCell<S>> for RefCell<D> {
    type Value = D::Value;

    fn add_to(table: &mut Table<'_>) {
        D::add_to(table);
    }
}

/// Collects how one type implements some traits.
pub struct Table<'a> {
    describer: &'a mut Describer,
    number: u64,
    traits: Vec<(TypeRef, Vec<Callee>)>,
}

/// How the host makes a `dyn` of the copy in a message.
#[derive(Clone, Copy)]
struct Showing {
    decode: unsafe fn(&mut Decoder<'_>) -> *mut u8,
    /// A `fn(*mut u8) -> *mut D`, for the `D` that it is filed under.
    widen: fn(),
}

/// The types that have become a `dyn`, on any device.
#[derive(Default)]
struct Implementers {
    numbers: HashMap<TypeId, u64>,
    showings: HashMap<(u64, TypeId), Showing>,
}

fn implementers() -> MutexGuard<'static, Implementers> {
    static ALL: LazyLock<Mutex<Implementers>> = LazyLock::new(Mutex::default);
    ALL.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Table<'_> {
    /// Adds one trait. `widen` takes the address of an `S`.
    pub fn add<S: DeviceType, D: DeviceType + ?Sized>(
        &mut self,
        widen: fn(*mut u8) -> *mut D,
        methods: &[Callee],
    ) {
        let showing = Showing {
            // SAFETY: it is called only where the next referent is of the type with this number.
            decode: |decoder| unsafe { decoder.referents::<S>(1).cast() },
            // SAFETY: it gets its own type back before it is called.
            widen: unsafe { mem::transmute::<fn(*mut u8) -> *mut D, fn()>(widen) },
        };
        implementers().showings.insert((self.number, typeid::of::<D>()), showing);
        self.traits.push((D::__describe(self.describer), methods.to_vec()));
    }
}

/// How an `S` becomes a `D`.
pub(crate) fn implementation<S, D: Unsizes<S> + ?Sized>(
    describer: &mut Describer,
) -> Implementation {
    let number = {
        let numbers = &mut implementers().numbers;
        let next = numbers.len() as u64 + 1;
        *numbers.entry(typeid::of::<D::Value>()).or_insert(next)
    };
    let ty = D::Value::__describe(describer);
    let mut table = Table { describer, number, traits: Vec::new() };
    D::add_to(&mut table);
    Implementation { number, ty, traits: table.traits }
}

/// The `__decode_referent` of a `dyn`.
///
/// # Safety
/// The pointer at `at` must be to a `D`, whose value is the next referent.
pub unsafe fn decode_dynamic<D: Dynamic + ?Sized>(decoder: &mut Decoder<'_>, at: usize) -> *mut D {
    let number = u64::from_le_bytes(decoder.get(at + Layout::POINTER.size));
    let showing = implementers().showings.get(&(number, typeid::of::<D::Principal>())).copied();
    let Showing { decode, widen } = showing.expect("the device has made this `dyn`");
    decoder.never_keep();
    decoder.has_met_dyn = true;
    // SAFETY: `add` filed both for the type with this number. Auto traits do not change a pointer.
    unsafe {
        let widen = mem::transmute::<fn(), fn(*mut u8) -> *mut D::Principal>(widen);
        mem::transmute_copy(&widen(decode(decoder)))
    }
}

/// Makes device types of a trait's `dyn`, with each choice of `Send` and `Sync`.
#[doc(hidden)]
#[macro_export]
macro_rules! __dynamic {
    ($name:literal $generics:tt $lifetime:lifetime $bound:tt $bounds:tt $(reaches $proxy:ident)?) => {
        $crate::__dynamic!(@ $name $generics $lifetime $bound [] $bounds $($proxy)?);
        $crate::__dynamic!(@ $name $generics $lifetime $bound [Send] $bounds $($proxy)?);
        $crate::__dynamic!(@ $name $generics $lifetime $bound [Sync] $bounds $($proxy)?);
        $crate::__dynamic!(@ $name $generics $lifetime $bound [Send Sync] $bounds $($proxy)?);
    };
    (@ $name:literal [$($generics:tt)*] $lifetime:lifetime [$($bound:tt)*] [$($auto:ident)*] [$($bounds:tt)*] $($proxy:ident)?) => {
        $crate::__dynamic!(
            @@ $name [$($generics)*] [$($bounds)*] dyn $($bound)* $(+ ::core::marker::$auto)* + $lifetime,
            dyn $($bound)* + $lifetime $(, $proxy)?
        );
    };
    (@@ $name:literal [$($generics:tt)*] [$($bounds:tt)*] $ty:ty, $principal:ty, $proxy:ident) => {
        $crate::__dynamic!(@@ $name [$($generics)*] [$($bounds)*] $ty, $principal);

        impl $($generics)* $crate::__private::Proxied for $ty $($bounds)* {
            type Proxy<__D: ?::core::marker::Sized, __Next: ?::core::marker::Sized> = $proxy<$principal, __D, __Next>;
        }

        impl $($generics)* $crate::__private::Reaches for $ty $($bounds)* {
            type Dyn = Self;
        }
    };
    (@@ $name:literal [$($generics:tt)*] [$($bounds:tt)*] $ty:ty, $principal:ty) => {
        impl $($generics)* $crate::__private::Dynamic for $ty $($bounds)* {
            type Principal = $principal;
        }

        // SAFETY: it is described and decoded as its principal, and never encoded.
        #[diagnostic::do_not_recommend]
        unsafe impl $($generics)* $crate::__private::DeviceType for $ty $($bounds)* {
            const __POINTER: $crate::__private::Layout = $crate::__private::Layout::SLICE_POINTER;

            fn __describe(describer: &mut $crate::__private::Describer) -> $crate::__private::TypeRef {
                describer.dynamic($crate::__private::type_id::<$principal>(), $name)
            }

            unsafe fn __decode_referent(decoder: &mut $crate::__private::Decoder<'_>, at: usize) -> *mut Self {
                // SAFETY: the caller vouches for the bytes.
                unsafe { $crate::__private::decode_dynamic(decoder, at) }
            }
        }
    };
}

/// The `dyn` of a user's trait.
pub trait Proxied {
    /// Has its twins for a receiver that leads to a `D`, and dereferences to `Next` in the end.
    type Proxy<D: ?Sized, Next: ?Sized>;
}

/// Such a `dyn`, or a type that dereferences to one.
pub trait Reaches {
    /// That `dyn`.
    type Dyn: Proxied + ?Sized;
}

impl<P: Deref<Target: Reaches> + ?Sized> Reaches for P {
    type Dyn = <P::Target as Reaches>::Dyn;
}

/// A method's receiver.
pub struct Receiving<'a, U: ?Sized>(pub &'a U);

impl<'a, U: Reaches + ?Sized> Receiving<'a, U> {
    /// What to look for the twin on.
    pub fn or_proxy(self) -> &'a <U::Dyn as Proxied>::Proxy<U::Dyn, U> {
        any()
    }
}

/// Gives way to the inherent method where that applies.
pub trait NoProxy<'a, U: ?Sized> {
    /// The receiver as it is.
    fn or_proxy(self) -> &'a U;
}

impl<'a, U: ?Sized> NoProxy<'a, U> for Receiving<'a, U> {
    fn or_proxy(self) -> &'a U {
        self.0
    }
}

/// Stands for the method at `INDEX` of the `dyn` `D`, which takes the tuple `A` and returns `R`.
pub struct Virtual<D: ?Sized, const INDEX: usize, A, R>(PhantomData<(A, R)>, PhantomData<D>);

impl<D: DeviceType + ?Sized, const INDEX: usize, A: DeviceType, R: DeviceType> Describe
    for Virtual<D, INDEX, A, R>
{
    fn source() -> Source {
        let facts = vec![
            type_query::<R>(),
            type_query::<A>(),
            type_query::<D>(),
            Query::Number(INDEX as u64),
        ];
        Source { header: header("dyn"), syntax: "0 0 0 Virtual 1 2 3", facts }
    }
}

pub(crate) fn type_query<T: DeviceType + ?Sized>() -> Query {
    Query::Ask(|describer| Fact::Type(T::__describe(describer)))
}

/// That of a description that no macro has written.
pub(crate) fn header(name: &'static str) -> Header {
    Header { name, module: module_path!(), file: file!(), overflow_checks: false }
}
