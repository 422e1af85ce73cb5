//! What the macros and rustc tell the translator about functions and types.

pub mod pointers;

use std::any::TypeId;
use std::collections::HashMap;
use std::hash::{Hash, Hasher};

use self::pointers::{Erased, Implementation, Owner, Structure};
use crate::collections::IdMap;
use crate::types::{Field, Scalar, Type, TypeRef, Types, Variant};

/// One instance of one device function.
#[derive(Clone, Copy, Debug)]
pub struct Callee {
    /// Differs between any two instances.
    pub id: TypeId,
    /// Gives its description.
    pub source: fn() -> Source,
}

impl PartialEq for Callee {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id
    }
}

impl Eq for Callee {}

impl Hash for Callee {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.id.hash(state);
    }
}

/// A function as its macro describes it.
#[derive(Debug)]
pub struct Source {
    /// Where it is and how it was compiled.
    pub header: Header,
    /// Its syntax tree, in the notation that `translate::syntax` reads.
    pub syntax: &'static str,
    /// What the tree refers to by position.
    pub facts: Vec<Query>,
}

/// The part of a description that is the same for every instance.
#[derive(Clone, Copy, Debug)]
pub struct Header {
    /// Its own name.
    pub name: &'static str,
    /// As `module_path!()` gives it.
    pub module: &'static str,
    /// As `file!()` gives it.
    pub file: &'static str,
    /// Whether integer overflow is a panic.
    pub overflow_checks: bool,
}

/// A fact that is worked out only if its function is translated.
#[derive(Clone, Copy, Debug)]
pub enum Query {
    /// One that depends on types.
    Ask(fn(&mut Describer) -> Fact),
    /// One that is a string.
    Text(&'static str),
    /// One that is a number.
    Number(u64),
}

/// Turns the bytes of a message's arguments into its text.
pub type Formatter = fn(&[u8]) -> String;

/// A module that rustc has compiled.
#[derive(Clone, Copy, Debug)]
pub struct Compiled {
    /// As `module_path!()` gives it.
    pub name: &'static str,
    /// Where it starts.
    pub file: &'static str,
    /// From 1.
    pub line: u32,
    /// What its types are like in the device's copy.
    pub shapes: &'static [u64],
    /// Its code and data, in the notation that `translate::compiled` reads.
    pub object: &'static str,
    /// Finds a function of the runtime that it calls.
    pub service: fn(&str) -> Option<Callee>,
}

/// Something that rustc inferred about one expression.
#[derive(Clone, Debug)]
#[expect(missing_docs, reason = "each variant explains its fields")]
pub enum Fact {
    /// A type.
    Type(TypeRef),
    /// The function that a call resolves to.
    Callee(Callee),
    /// The same, with the `type_name` of the function that the user's own path names.
    Function { callee: Callee, item: &'static str },
    /// A function used as a value of type `ty`.
    FunctionValue { ty: TypeRef, callee: Callee, item: &'static str },
    /// A tuple struct's or variant's constructor, `item`, used as a value of type `ty`.
    ConstructorValue { ty: TypeRef, output: TypeRef, item: &'static str },
    /// A constant: its bytes in device layout, then what its references point to, depth first.
    Constant { ty: TypeRef, bytes: Vec<u8> },
    /// An operator's operand types and implementation. A unary one has `right == left`.
    Operator { left: TypeRef, right: TypeRef, callee: Callee },
    /// The types in `base[index]`, and the implementation of `Index` or `IndexMut`.
    Index { base: TypeRef, index: TypeRef, callee: Callee },
    /// A pointer of type `from` becomes one to a `dyn`, of type `to`.
    Unsizing { from: TypeRef, to: TypeRef, implementation: Box<Implementation> },
    /// A kind of owning pointer.
    Owner(Owner),
    /// A thread body.
    Body(Callee),
    /// The module that a function is in.
    Compiled(&'static Compiled),
    /// A message's host half.
    Formatter(Formatter),
    /// Whether a value, laid out as in a message, is the variant that a path names. `None` if the
    /// host cannot hold the value.
    VariantTest(fn(&[u8]) -> Option<bool>),
    /// A string.
    Text(&'static str),
    /// A number.
    Number(u64),
    /// An optional trait that the type lacks.
    Absent,
}

/// Whether a function's `type_name` has the form `<Type as Trait>::method`.
pub fn is_of_a_trait(item: &str) -> bool {
    item.strip_prefix('<').is_some_and(|rest| {
        let (rest, mut depth) = (rest.replace("->", ""), 1);
        let mut inside = rest.char_indices().map_while(|(at, character)| {
            depth += i32::from(character == '<') - i32::from(character == '>');
            (depth > 0).then_some((at, depth))
        });
        inside.any(|(at, depth)| depth == 1 && rest[at..].starts_with(" as "))
    })
}

/// What the `clone` of a `Copy` type does.
#[derive(Clone, Copy, Debug, Default)]
pub enum Cloning {
    /// It clones each field.
    #[default]
    Fields,
    /// It copies the whole.
    Copies,
    /// It is this function of the user's.
    Written(Callee),
    /// The device does not have it, or has it only under more bounds than the type's own.
    Unknown,
}

/// What the translator must know about a struct or enum besides its shape.
#[derive(Clone, Debug, Default)]
pub struct Behaviour {
    /// Its `Drop::drop`.
    pub drop: Option<Callee>,
    /// Its `Deref::deref`.
    pub deref: Option<Callee>,
    /// Its `DerefMut::deref_mut`.
    pub deref_mut: Option<Callee>,
    /// Its `Clone::clone`, if it is `Copy`.
    pub clone: Cloning,
    /// Whether it is known not to be `Copy`.
    pub moves: bool,
    /// Whether it can change behind a shared reference.
    pub interior_mutability: bool,
    /// Whether other threads can change it then.
    pub is_lock: bool,
    /// Whether its fields are never dropped, as in `ManuallyDrop`.
    pub forgets_fields: bool,
    /// Whether it is a raw pointer, which a message does not follow.
    pub raw_pointer: bool,
    /// Each variant's discriminant, or nothing if they count from 0.
    pub discriminants: Vec<i128>,
    /// Whether an enum has `#[non_exhaustive]`. A pattern then reads its variant, even if it has only one.
    pub non_exhaustive: bool,
    /// For each field of a struct, the module that it is private to, or "" if it is public.
    pub private_to: Vec<&'static str>,
    /// What a struct's `repr(align)` asks for, or 0.
    pub align: usize,
    /// Whether an `owned` thread can take it from the host and return it, if its parts do not say.
    pub crosses: Option<bool>,
    /// Its kind, if it is an owning pointer.
    pub owner: Option<Owner>,
    /// What it is, if it is a `dyn` or a function pointer.
    pub erased: Option<Erased>,
    /// The value of a cell that is unsized.
    pub tail: Option<TypeRef>,
    /// Whether it is from a module that rustc has compiled, so that its fields are unknown.
    pub is_compiled: bool,
}

/// A field's name, and how to describe its type.
pub type FieldSource = (&'static str, fn(&mut Describer) -> TypeRef);

/// Collects the types that descriptions mention.
#[derive(Debug, Default)]
pub struct Describer {
    /// Every type so far.
    pub types: Types,
    /// For each struct and enum.
    pub behaviours: IdMap<TypeRef, Behaviour>,
    nominal: HashMap<TypeId, TypeRef>,
    pub(crate) structured: HashMap<Structure, TypeRef>,
    /// Closure types whose captures are not known yet.
    pub undefined: std::collections::HashSet<TypeRef>,
}

impl Describer {
    /// A scalar.
    pub fn scalar(&mut self, scalar: Scalar) -> TypeRef {
        self.types.scalar(scalar)
    }

    /// `!`, a slice or an array.
    pub fn structural(&mut self, shape: Type) -> TypeRef {
        self.types.intern(shape)
    }

    /// A reference.
    pub fn reference(&mut self, to: TypeRef, mutable: bool) -> TypeRef {
        self.types.pointer(to, mutable)
    }

    /// A tuple.
    pub fn tuple(&mut self, elements: &[TypeRef]) -> TypeRef {
        self.types.tuple(elements)
    }

    /// A raw pointer.
    pub fn raw_pointer(&mut self, id: TypeId, to: fn(&mut Self) -> TypeRef) -> TypeRef {
        let behaviour = Behaviour { raw_pointer: true, ..Behaviour::default() };
        self.nominal(id, behaviour, |this| Type::Pointer { to: to(this), mutable: true })
    }

    /// A struct.
    pub fn record(
        &mut self,
        id: TypeId,
        name: &str,
        behaviour: Behaviour,
        fields: &[FieldSource],
    ) -> TypeRef {
        let align = behaviour.align;
        self.nominal(id, behaviour, |this| Type::Struct {
            name: name.into(),
            fields: this.fields(fields),
            align,
        })
    }

    /// An enum.
    pub fn enumeration(
        &mut self,
        id: TypeId,
        name: &str,
        behaviour: Behaviour,
        variants: &[(&'static str, &[FieldSource])],
    ) -> TypeRef {
        self.nominal(id, behaviour, |this| {
            let variant = |&(name, fields): &(&str, _)| Variant {
                name: name.into(),
                fields: this.fields(fields),
            };
            Type::Enum { name: name.into(), variants: variants.iter().map(variant).collect() }
        })
    }

    /// The type `F` of a closure or function, from the ids of `F`, `&F` and `&mut F`.
    ///
    /// Such a type can implement no trait, so it is known by its id alone until the expression
    /// that makes it is translated. References to it are callable too, hence the other two ids.
    pub fn callable(&mut self, [id, shared, unique]: [TypeId; 3]) -> TypeRef {
        let ty = *self.nominal.entry(id).or_insert_with(|| {
            let ty = self.types.reserve();
            self.undefined.insert(ty);
            ty
        });
        for (id, mutable) in [(shared, false), (unique, true)] {
            self.nominal.entry(id).or_insert(self.types.pointer(ty, mutable));
        }
        ty
    }

    pub(crate) fn nominal(
        &mut self,
        id: TypeId,
        behaviour: Behaviour,
        shape: impl FnOnce(&mut Self) -> Type,
    ) -> TypeRef {
        if let Some(&ty) = self.nominal.get(&id) {
            return ty;
        }
        // Reserved first, because the shape may point back to it.
        let ty = self.types.reserve();
        self.nominal.insert(id, ty);
        self.behaviours.insert(ty, behaviour);
        let shape = shape(self);
        self.types.define(ty, shape);
        ty
    }

    fn fields(&mut self, fields: &[FieldSource]) -> Vec<Field> {
        fields.iter().map(|(name, ty)| Field { name: (*name).into(), ty: ty(self) }).collect()
    }

    /// Whether `test` holds for a type or for any type that is stored inside it.
    pub fn contains(&self, ty: TypeRef, test: &impl Fn(TypeRef) -> Option<bool>) -> bool {
        let any = |fields: &[Field]| fields.iter().any(|field| self.contains(field.ty, test));
        test(ty).unwrap_or_else(|| match &self.types[ty] {
            Type::Array(element, length) => *length > 0 && self.contains(*element, test),
            Type::Slice(element) => self.contains(*element, test),
            Type::Struct { fields, .. } => any(fields),
            Type::Enum { variants, .. } => variants.iter().any(|variant| any(&variant.fields)),
            Type::Scalar(_) | Type::Never | Type::Pointer { .. } | Type::Body(_) => false,
        })
    }

    /// Sets [`Behaviour::crosses`] for a struct or enum.
    pub fn set_crossing(&mut self, ty: TypeRef, crosses: bool) {
        let behaviour = self.behaviours.get(&ty).cloned().unwrap_or_default();
        self.behaviours.insert(ty, Behaviour { crosses: Some(crosses), ..behaviour });
    }

    /// Whether the type's own behaviour passes `test`.
    pub fn is(&self, ty: TypeRef, test: impl Fn(&Behaviour) -> bool) -> bool {
        self.behaviours.get(&ty).is_some_and(test)
    }

    /// Whether dropping a value of the type runs any code.
    pub fn needs_drop(&self, ty: TypeRef) -> bool {
        self.contains(ty, &|ty| {
            let behaviour = self.behaviours.get(&ty)?;
            let drops = behaviour.drop.is_some() || behaviour.owner.is_some() || self.is_opaque(ty);
            (drops || behaviour.forgets_fields).then_some(drops)
        })
    }

    /// Whether a type is known not to be `Copy`.
    pub fn moves(&self, ty: TypeRef) -> bool {
        self.contains(ty, &|ty| {
            let moves = self.is(ty, |it| it.moves || it.drop.is_some() || it.interior_mutability);
            (moves || self.referent(ty).is_some_and(|(_, mutable)| mutable)).then_some(true)
        })
    }

    /// What a reference points to, and whether it is `&mut`.
    pub fn referent(&self, ty: TypeRef) -> Option<(TypeRef, bool)> {
        match self.types[ty] {
            Type::Pointer { to, mutable }
                if !self.is(ty, |it| it.raw_pointer || it.owner.is_some()) =>
            {
                Some((to, mutable))
            }
            _ => None,
        }
    }
}
