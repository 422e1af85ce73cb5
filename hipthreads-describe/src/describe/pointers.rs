//! What descriptions say about owning pointers, `dyn` and function pointers.

use super::{Behaviour, Callee, Describer};
use crate::types::{Scalar, Type, TypeRef};

/// Where the unsized value of a `RefCell` starts. No alignment is greater.
pub const TAIL_OFFSET: usize = crate::types::MOST_ALIGNED;

/// What a pointer such as `Box` may do with its value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Hold {
    /// Move it out, in whole or in part.
    Unique,
    /// Read it, and drop it if no other such pointer is left.
    Shared,
    /// Nothing. It only keeps the memory.
    Weak,
}

/// A kind of pointer that owns heap memory.
///
/// Its value may be a closure, which can meet no bound. So its functions are not generic, and the
/// translator writes all that depends on the value's type.
#[derive(Clone, Copy, Debug)]
pub struct Owner {
    /// Its name in Rust, which no other kind has.
    pub name: &'static str,
    /// What it may do.
    pub hold: Hold,
    /// Takes the size of a value, and gives the address for it.
    pub allocate: Callee,
    /// Takes that address, and says whether dropping this pointer goes on.
    pub release: Callee,
    /// Takes the address and the size, once the value is gone.
    pub free: Callee,
}

/// The trait through which a value is called.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[expect(missing_docs, reason = "named as in Rust")]
pub enum CallKind {
    Fn,
    FnMut,
    FnOnce,
}

/// What a function pointer or a `dyn Fn` takes and returns.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Signature {
    /// The types of its parameters.
    pub parameters: Vec<TypeRef>,
    /// That of its result.
    pub output: TypeRef,
}

/// A type whose values say at run time which type they stand for, by a number.
///
/// A `dyn` is laid out as a slice, with that number in place of the length.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Erased {
    /// `dyn Trait`, by the trait's name.
    Trait(&'static str),
    /// `dyn Fn` or one of its kin.
    Closure(CallKind, Signature),
    /// A function pointer, which is only the number.
    Function(Signature),
}

/// How one type implements a trait and its supertraits.
#[derive(Clone, Debug)]
pub struct Implementation {
    /// No other type has it, even one that is the same on the device.
    pub number: u64,
    /// The type.
    pub ty: TypeRef,
    /// The `dyn` of each trait, with the methods that can be called through it.
    pub traits: Vec<(TypeRef, Vec<Callee>)>,
}

/// What tells a type apart that is neither a plain shape nor known by its `TypeId`.
#[derive(Debug, PartialEq, Eq, Hash)]
pub(crate) enum Structure {
    Owner(&'static str, TypeRef),
    Erased(Erased),
}

impl Describer {
    /// An owning pointer.
    pub fn owner(&mut self, owner: Owner, to: TypeRef) -> TypeRef {
        let behaviour = Behaviour { owner: Some(owner), moves: true, ..Behaviour::default() };
        let shape = Type::Pointer { to, mutable: true };
        self.structured(Structure::Owner(owner.name, to), behaviour, shape)
    }

    /// `dyn Trait`, with no auto trait.
    pub fn dynamic(&mut self, id: std::any::TypeId, name: &'static str) -> TypeRef {
        let behaviour = Behaviour { erased: Some(Erased::Trait(name)), ..Behaviour::default() };
        self.nominal(id, behaviour, |this| Type::Slice(this.tuple(&[])))
    }

    /// `dyn Fn` or one of its kin, or without a kind a function pointer.
    pub fn function(&mut self, kind: Option<CallKind>, signature: Signature) -> TypeRef {
        let (erased, shape) = match kind {
            Some(kind) => (Erased::Closure(kind, signature), Type::Slice(self.tuple(&[]))),
            None => (Erased::Function(signature), Type::Scalar(Scalar::U32)),
        };
        let behaviour = Behaviour { erased: Some(erased.clone()), ..Behaviour::default() };
        self.structured(Structure::Erased(erased), behaviour, shape)
    }

    /// A cell whose value is unsized, and starts at [`TAIL_OFFSET`].
    pub fn unsized_cell(&mut self, id: std::any::TypeId, tail: TypeRef) -> TypeRef {
        let behaviour =
            Behaviour { tail: Some(tail), interior_mutability: true, ..Behaviour::default() };
        self.nominal(id, behaviour, |this| Type::Slice(this.tuple(&[])))
    }

    fn structured(&mut self, key: Structure, behaviour: Behaviour, shape: Type) -> TypeRef {
        *self.structured.entry(key).or_insert_with(|| {
            let ty = self.types.reserve();
            self.types.define(ty, shape);
            self.behaviours.insert(ty, behaviour);
            ty
        })
    }

    /// The kind of an owning pointer, and what it points to.
    pub fn owned(&self, ty: TypeRef) -> Option<(Owner, TypeRef)> {
        match self.types[ty] {
            Type::Pointer { to, .. } => Some((self.behaviours.get(&ty)?.owner?, to)),
            _ => None,
        }
    }

    /// Whether it is a `Box`.
    pub fn is_box(&self, ty: TypeRef) -> bool {
        self.owned(ty).is_some_and(|(owner, _)| owner.hold == Hold::Unique)
    }

    /// What a message follows a pointer to: the value of a reference, or of an owner that holds one.
    pub fn followed(&self, ty: TypeRef) -> Option<TypeRef> {
        match self.owned(ty) {
            Some((owner, to)) => (owner.hold != Hold::Weak).then_some(to),
            None => self.referent(ty).map(|(to, _)| to),
        }
    }

    /// What a `dyn` or a function pointer is.
    pub fn erased(&self, ty: TypeRef) -> Option<&Erased> {
        self.behaviours.get(&ty)?.erased.as_ref()
    }

    /// The value of an [unsized cell](Self::unsized_cell).
    pub fn tail(&self, ty: TypeRef) -> Option<TypeRef> {
        self.behaviours.get(&ty)?.tail
    }

    /// Whether it is laid out as a slice, but is none.
    pub fn is_opaque(&self, ty: TypeRef) -> bool {
        matches!(self.types[ty], Type::Slice(_)) && self.behaviours.contains_key(&ty)
    }
}
