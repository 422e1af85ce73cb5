//! What a twin and the shadow of a body are written with. Shadows are type-checked and never run.

use std::marker::PhantomData;
use std::ops::Index;
use std::ptr::NonNull;

use hipthreads_describe::Callee;
use hipthreads_describe::describe::Source;

/// The type `!`, which stable Rust can name only as a return type. No trait can be implemented
/// for it, so it is described as `Infallible`.
pub type Never = <fn() -> ! as Returning>::Output;

/// Names a function's return type.
pub trait Returning {
    /// That type.
    type Output;
}

impl<R> Returning for fn() -> R {
    type Output = R;
}

/// Dead code makes rustc infer `T`, and live code reads it.
pub struct Slot<T: ?Sized>(PhantomData<fn(PhantomData<T>) -> PhantomData<T>>);

impl<T: ?Sized> Slot<T> {
    /// A slot for any type.
    pub const NEW: Self = Self(PhantomData);

    /// The slot for `&T`.
    pub fn shared<'a>(self) -> Slot<&'a T> {
        Slot::NEW
    }

    /// The slot for `&mut T`.
    pub fn unique<'a>(self) -> Slot<&'a mut T> {
        Slot::NEW
    }
}

impl<T: ?Sized> Clone for Slot<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T: ?Sized> Copy for Slot<T> {}

/// Stands for one instance of one function. Most are closures without state.
pub trait Describe {
    /// The function's description.
    fn source() -> Source;
}

impl<F: Fn() -> Source> Describe for F {
    fn source() -> Source {
        conjure::<F>()()
    }
}

/// What a twin returns: `C` describes the function, `R` is what that returns, `P` is the type of
/// its `self`, and `O` says what kind of trait it is from.
pub struct Twin<C, R, P: ?Sized = (), O = ()>(Slot<C>, Slot<R>, Slot<P>, Slot<O>);

impl<C: Fn() -> Source, R, P: ?Sized, O> Twin<C, R, P, O> {
    /// Ties a description to its function's return type.
    pub fn new(_: Slot<R>, _: C) -> Self {
        any()
    }
}

impl<C, R, P: ?Sized, O> Twin<C, R, P, O> {
    /// The call's result, with the callee left in a slot.
    pub fn result(self, _: Slot<C>) -> R {
        any()
    }

    /// The same function's twin in another trait.
    pub fn moved<Other>(self) -> Twin<C, R, P, Other> {
        any()
    }

    /// The same function's twin, as a method of another receiver.
    pub fn of_receiver<Other: ?Sized>(self) -> Twin<C, R, Other, O> {
        any()
    }
}

/// Calls a closure that has no state, given only its type.
pub(crate) fn conjure<'a, F>() -> &'a F {
    const { assert!(size_of::<F>() == 0, "generated code captured a variable") };
    // SAFETY: the type is zero-sized and is that of a closure, so it has exactly one value.
    unsafe { NonNull::dangling().as_ref() }
}

pub(crate) fn callee<C: Describe>() -> Callee {
    Callee { id: typeid::of::<C>(), source: C::source }
}

impl<C: Describe> Slot<C> {
    /// The function that its type stands for.
    pub fn callee(self) -> Callee {
        callee::<C>()
    }
}

/// The function whose twin a closure would call.
pub fn callee_of<C: Describe, R, P: ?Sized, O>(_: impl FnOnce() -> Twin<C, R, P, O>) -> Callee {
    callee::<C>()
}

/// A value of any type.
pub fn any<T>() -> T {
    unreachable!("code that only describes a device function was run")
}

/// Guards code that must be borrow-checked but not run.
#[inline]
pub const fn never() -> bool {
    false
}

/// A slot for any type. Unlike a path to `Slot::NEW`, it leaves the borrow checker nothing to verify.
pub fn slot<T: ?Sized>() -> Slot<T> {
    Slot::NEW
}

/// The slot for a value's type.
pub fn slot_of<T: ?Sized>(_: &T) -> Slot<T> {
    Slot::NEW
}

impl<T> Slot<T> {
    /// A value of its type.
    pub fn take(self) -> T {
        any()
    }

    /// Takes a closure's return type. Unlike a `return`, this passes on what is known of an
    /// `impl Trait`.
    pub fn returned_by(self, _: impl FnOnce() -> T) {}

    /// A twin of a function that returns its type.
    pub fn twin<C, P: ?Sized, O>(self) -> Twin<C, T, P, O> {
        any()
    }

    /// Keeps the closure that tests a value of its type for one variant.
    pub fn tested_by<F: Fn(&T) -> bool>(self, _: Slot<(T, F)>, _: F) -> Self {
        self
    }

    /// Takes a value's type.
    pub fn value(self, value: T) -> T {
        value
    }
}

impl<T: ?Sized> Slot<T> {
    /// Takes a place's type.
    pub fn tie(self, place: &T) -> &T {
        place
    }
}

/// Puts the result type of the closure that a closure returns in a slot.
pub fn returns<R, F: FnOnce() -> R>(_: Slot<R>, _: impl FnOnce() -> F) {}

/// The slot for two types that may be unsized.
pub type Pair<A, B> = Slot<(PhantomData<A>, PhantomData<B>)>;

impl<A: ?Sized, B: ?Sized> Pair<A, B> {
    /// An operator's left operand.
    pub fn left(self, operand: A) -> A
    where
        A: Sized,
    {
        operand
    }

    /// The left operand of a comparison or a compound assignment.
    pub fn left_place(self, operand: &A) -> &A {
        operand
    }

    /// An operator's right operand.
    pub fn right(self, operand: B) -> B
    where
        B: Sized,
    {
        operand
    }

    /// A comparison's right operand.
    pub fn right_place(self, operand: &B) -> &B {
        operand
    }
}

impl<T, F> Slot<(T, F)> {
    /// Keeps the closure that evaluates a constant.
    pub fn constant(self, _: F) -> T
    where
        F: Fn() -> T,
    {
        any()
    }

    /// Keeps the closure that formats a message's arguments.
    pub fn formatter(self, _: T, _: F)
    where
        F: Fn(&T) -> String,
    {
    }
}

/// `[element; N]` for an element that need not be `Copy`.
pub fn repeated<T, const N: usize>(_: T, _: [(); N]) -> [T; N] {
    any()
}

/// The first function, if the second is the same.
pub fn same_function<F>(function: F, _: F) -> F {
    function
}

/// Its `into_iter()` tells the edition of the code that calls it.
pub fn boxed_slice() -> Box<[u8]> {
    any()
}

/// A function of any arity, whose parameters are the tuple `A`.
pub trait Signature<A> {
    /// What it returns.
    type Output;
}

macro_rules! signatures {
    ($(($($parameter:ident)*))*) => {$(
        impl<Function: FnOnce($($parameter),*) -> R, R, $($parameter),*> Signature<($($parameter,)*)> for Function {
            type Output = R;
        }
    )*};
}

signatures!(() (A) (A B) (A B C) (A B C D) (A B C D E) (A B C D E F) (A B C D E F G) (A B C D E F G H));
signatures!((A B C D E F G H I) (A B C D E F G H I J) (A B C D E F G H I J K) (A B C D E F G H I J K L));

/// Takes what a pattern matched, whose constructor this is.
pub fn built_by<F: Signature<A>, A>(_: Slot<F>, _: F) -> fn(&F::Output) {
    any()
}

/// Takes a value of the type that a closure tests for one variant.
pub fn tested_by<T, F: Fn(&T) -> bool>(_: Slot<(T, F)>, _: F) -> fn(&T) {
    any()
}

/// Takes what a constant matched.
pub fn matched_by<T>(_: T) -> fn(&T) {
    any()
}

impl<F, C> Slot<(F, C)> {
    /// A function used as a value, beside its twin.
    pub fn function_value<A, R, P: ?Sized, O>(
        self,
        function: F,
        _: impl Signature<A, Output = Twin<C, R, P, O>>,
    ) -> F
    where
        F: Signature<A, Output = R>,
    {
        function
    }
}

/// Finds the type that `base[index]` indexes, as rustc does.
pub trait Indexed<I>: Index<I> {
    /// The element.
    fn indexed_on_device(&self, _: Pair<Self, I>, _: I) -> &Self::Output {
        any()
    }
}

impl<T: Index<I> + ?Sized, I> Indexed<I> for T {}

/// No function implements it.
#[diagnostic::on_unimplemented(
    message = "this function cannot be called from device code",
    label = "not a device function",
    note = "if you wrote it, put `#[device]` on its definition",
    note = "if it is another crate's, call it from a `#[device(rustc)]` module: see `docs/modules.md`"
)]
pub trait DeviceFunction {}

/// Takes the place of the struct that carries a function's twin, where there is none.
pub struct NotOnDevice;

impl NotOnDevice {
    /// Reports the error.
    pub fn paired<F: DeviceFunction, G>(_: Slot<(F, fn() -> Source)>, function: F, _: G) -> F {
        function
    }

    /// Stands for the twin.
    pub fn on_device() {}
}

/// A type that an integer literal can be cast to.
pub trait CastTarget {
    /// The type that the literal then has.
    type Literal;
}

macro_rules! cast_targets {
    ($($($target:ty)* => $literal:ty;)*) => {$($(
        impl CastTarget for $target {
            type Literal = $literal;
        }
    )*)*};
}

cast_targets! {
    u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize => Self;
    f32 f64 => i32;
    char => u8;
}

/// A value of the type that a literal has in a cast to `T`.
pub fn literal_cast_to<T: CastTarget>() -> T::Literal {
    any()
}
