//! Which of a module's functions device code can call. Only the types as they are written can say.

use std::collections::HashMap;

use syn::visit_mut::VisitMut;
use syn::{
    FnArg, GenericArgument, GenericParam, Generics, Item, PathArguments, ReturnType, Signature,
    Type, Visibility,
};

use super::scopes::{Meaning, Scopes};

const SCALARS: &str = "u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize f32 f64 bool char";
/// The longest tuple that device code has.
const MOST_FIELDS: usize = 16;
/// An alias that needs more steps is circular.
const MOST_ALIASES: usize = 32;

/// The types in signatures, as one module of them all sees them.
#[derive(Clone, Copy)]
pub struct Types<'a> {
    pub scopes: &'a Scopes,
    pub scope: usize,
}

/// What a type is like, if device code can pass it.
#[derive(Clone, Copy, Default)]
struct Traits {
    /// rustc lays it out in another way than device code does.
    differs: bool,
    borrows: bool,
    /// It holds one of the module's own, which may change behind a shared reference.
    is_opaque: bool,
}

impl Traits {
    fn and(self, other: Self) -> Self {
        Self {
            differs: self.differs | other.differs,
            borrows: self.borrows | other.borrows,
            is_opaque: self.is_opaque | other.is_opaque,
        }
    }
}

/// How an argument gets into the module.
#[derive(Clone, Copy, PartialEq)]
pub enum Passing {
    Moved,
    /// It refers to a value or a slice whose layout differs there, which is copied in and back.
    Lent {
        is_slice: bool,
        is_mutable: bool,
    },
}

pub fn is_public(visibility: &Visibility) -> bool {
    match visibility {
        Visibility::Restricted(it) => !it.path.is_ident("self"),
        other => matches!(other, Visibility::Public(_)),
    }
}

pub fn has_only_lifetimes(generics: &Generics) -> bool {
    generics.params.iter().all(|it| matches!(it, GenericParam::Lifetime(_)))
}

impl Types<'_> {
    fn meaning(&self, ty: &Type) -> Option<Meaning> {
        let Type::Path(syn::TypePath { qself: None, path }) = ty else { return None };
        self.scopes.find(self.scope, path)
    }

    /// Whether the type is one of the module's own, and if so whether it has a lifetime.
    pub fn own(&self, ty: &Type) -> Option<bool> {
        if let Meaning::Own(borrows) = self.meaning(ty)? { Some(borrows) } else { None }
    }

    /// The type without aliases and parentheses around it.
    fn resolved(&self, ty: &Type) -> Option<Type> {
        let mut ty = ty.clone();
        for _ in 0..MOST_ALIASES {
            ty = match (&ty, self.meaning(&ty)) {
                (
                    Type::Paren(syn::TypeParen { elem, .. })
                    | Type::Group(syn::TypeGroup { elem, .. }),
                    _,
                ) => (**elem).clone(),
                (Type::Path(named), Some(Meaning::Alias(mut alias, scope))) => {
                    let mut given = arguments(&named.path.segments.last()?.arguments).into_iter();
                    let values = alias.generics.type_params().filter_map(|it| {
                        Some((it.ident.clone(), given.next().or(it.default.as_ref())?.clone()))
                    });
                    let mut substitute = Substitute(values.collect());
                    self.scopes.anchor(&mut alias.ty, scope);
                    substitute.visit_type_mut(&mut alias.ty);
                    *alias.ty
                }
                (_, Some(Meaning::Other)) => return None,
                _ => return Some(ty),
            };
        }
        None
    }

    fn all<'t>(
        &self,
        types: impl IntoIterator<Item = &'t Type>,
        this: Option<bool>,
    ) -> Option<Traits> {
        types.into_iter().try_fold(Traits { differs: true, ..Traits::default() }, |all, ty| {
            Some(all.and(self.traits(ty, this)?))
        })
    }

    /// `this` says whether `Self` has a lifetime.
    fn traits(&self, ty: &Type, this: Option<bool>) -> Option<Traits> {
        let opaque = |borrows| Traits { borrows, is_opaque: true, differs: false };
        match &self.resolved(ty)? {
            Type::Tuple(it) if it.elems.is_empty() => Some(Traits::default()),
            Type::Tuple(it) if it.elems.len() <= MOST_FIELDS => self.all(&it.elems, this),
            Type::Array(it) => self.traits(&it.elem, this),
            Type::Reference(it) => self
                .referent(&it.elem, this)
                .filter(|it| !it.differs)
                .map(|it| Traits { borrows: true, ..it }),
            ty @ Type::Path(syn::TypePath { qself: None, path }) => {
                let (last, first) = (path.segments.last()?, &path.segments[0].ident);
                let is_standard = path.segments.len() == 1 || first == "std" || first == "core";
                match (self.own(ty), &*last.ident.to_string(), &arguments(&last.arguments)[..]) {
                    (Some(borrows), ..) => Some(opaque(borrows)),
                    (_, "Self", []) => this.map(opaque),
                    (_, "Option", parts @ [_]) | (_, "Result", parts @ [_, _]) if is_standard => {
                        self.all(parts.iter().copied(), this)
                    }
                    _ => (is_standard && crate::names::listed(SCALARS, &last.ident))
                        .then(Traits::default),
                }
            }
            _ => None,
        }
    }

    fn referent(&self, ty: &Type, this: Option<bool>) -> Option<Traits> {
        match &self.resolved(ty)? {
            Type::Slice(it) => self.traits(&it.elem, this),
            Type::Path(it) if it.path.is_ident("str") => Some(Traits::default()),
            other => self.traits(other, this),
        }
    }

    /// How each argument is passed, if device code can call the function.
    pub fn passings(&self, signature: &Signature, this: Option<bool>) -> Option<Vec<Passing>> {
        let is_plain = signature.asyncness.is_none()
            && signature.unsafety.is_none()
            && signature.variadic.is_none();
        let output = match &signature.output {
            ReturnType::Type(_, ty) if !matches!(**ty, Type::Never(_)) => self.traits(ty, this)?,
            _ => Traits::default(),
        };
        let passing = |input: &FnArg| {
            let ty = match input {
                FnArg::Receiver(receiver) => &receiver.ty,
                FnArg::Typed(typed) => Some(&typed.ty)
                    .filter(|_| typed.attrs.iter().all(|it| !it.path().is_ident("cfg")))?,
            };
            let Type::Reference(reference) = self.resolved(ty)? else {
                return self.traits(ty, this).map(|_| Passing::Moved);
            };
            let (referent, is_mutable) =
                (self.referent(&reference.elem, this)?, reference.mutability.is_some());
            if !referent.differs {
                return Some(Passing::Moved);
            }
            // Nothing may outlive the copy, or change it unseen.
            let is_brief = reference.lifetime.is_none_or(|it| it.ident == "_") && !output.borrows;
            let is_slice = matches!(self.resolved(&reference.elem)?, Type::Slice(_));
            (is_brief && (is_mutable || !referent.is_opaque))
                .then_some(Passing::Lent { is_slice, is_mutable })
        };
        (is_plain && has_only_lifetimes(&signature.generics))
            .then(|| signature.inputs.iter().map(passing).collect())?
    }
}

/// A type that device code can hold, with its attributes.
pub fn own_type(item: &Item) -> Option<(&syn::Ident, &Generics, &[syn::Attribute])> {
    let (name, generics, visibility, attributes) = match item {
        Item::Struct(it) => (&it.ident, &it.generics, &it.vis, &it.attrs),
        Item::Enum(it) => (&it.ident, &it.generics, &it.vis, &it.attrs),
        Item::Union(it) => (&it.ident, &it.generics, &it.vis, &it.attrs),
        _ => return None,
    };
    let is_unsized = |field: &syn::Field| {
        matches!(&field.ty, Type::Slice(_) | Type::TraitObject(_))
            || matches!(&field.ty, Type::Path(it) if it.path.is_ident("str"))
    };
    let is_sized = !matches!(item, Item::Struct(it) if it.fields.iter().any(is_unsized));
    (is_public(visibility) && has_only_lifetimes(generics) && is_sized)
        .then_some((name, generics, attributes))
}

fn arguments(arguments: &PathArguments) -> Vec<&Type> {
    let PathArguments::AngleBracketed(list) = arguments else { return Vec::new() };
    list.args
        .iter()
        .filter_map(|it| if let GenericArgument::Type(ty) = it { Some(ty) } else { None })
        .collect()
}

struct Substitute(HashMap<syn::Ident, Type>);

impl VisitMut for Substitute {
    fn visit_type_mut(&mut self, ty: &mut Type) {
        match if let Type::Path(it) = ty {
            it.path.get_ident().and_then(|name| self.0.get(name))
        } else {
            None
        } {
            Some(value) => *ty = value.clone(),
            None => syn::visit_mut::visit_type_mut(self, ty),
        }
    }
}
