//! A method that competes with whatever takes one given receiver, as an inherent one would.
//!
//! A shadow declares `trait Rival<K>` with the method's name, and a `dyn` that has it twice, with
//! `K` as [`At<Q, 0>`] and as `At<Q, 1>`. The `dyn` dereferences to a real receiver. rustc ranks the
//! methods of a `dyn` with inherent ones, and these two take `Q`, so a call by that name goes:
//!
//! | If there is | To |
//! |---|---|
//! | a method that takes an earlier receiver than `Q` | that method, which gives no [`Decoy`] |
//! | an inherent method that takes `Q`, or one from a bound | an error, as it is ambiguous |
//! | neither | `Rival`, before any other trait that takes `Q` |
//!
//! In the last case rustc merges the two candidates, and infers `K` anew. It can then be [`Own`],
//! which alone meets the method's bounds.

use std::marker::PhantomData;

/// What a name leads to where no real method has it.
pub struct Decoy<K = Own>(PhantomData<K>);

/// The rival takes the type that implements it.
pub struct Own;

/// The rival takes `Q`.
pub struct At<Q, const COPY: u8>(PhantomData<Q>);

/// Says which receiver the rival of the type `S` takes.
pub trait Receives<S: ?Sized> {
    /// That receiver.
    type Is: ?Sized;
}

impl<S: ?Sized> Receives<S> for Own {
    type Is = S;
}

impl<S: ?Sized, Q, const COPY: u8> Receives<S> for At<Q, COPY> {
    type Is = Q;
}

/// A shadow's receiver for a check that does not apply. Each name is its own method.
pub trait Filler {
    /// The `dyn` that dereferences to `U`, and whose rivals take `Q`.
    type Rivals<U: ?Sized, Q>: ?Sized;
}
