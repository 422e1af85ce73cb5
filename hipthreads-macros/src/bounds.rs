//! The bounds that a twin needs beyond the user's own.
//!
//! A type parameter must be a `DeviceType`, and where it implements a trait of `core` it must
//! implement that trait's device counterpart. A closure's type can do neither, so a parameter with
//! an `Fn` bound is left alone and is described by its `TypeId`.

use hipthreads_abi::description::Word;
use proc_macro2::Ident;
use quote::ToTokens;
use syn::punctuated::Punctuated;
use syn::visit::{self, Visit};
use syn::visit_mut::{self, VisitMut};
use syn::{Generics, Token, Type, TypeParamBound, TypePath, WherePredicate, parse_quote};

use crate::names;

type Bounds = Punctuated<TypeParamBound, Token![+]>;

/// What a type parameter stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Data,
    /// With its strongest bound of the `Fn` family.
    Callable(Word),
    /// A thread body, in the library.
    Body,
    /// What a `str` is searched for, in the library: data or a closure.
    Needle,
}

pub fn kind_of<'a>(bounds: impl IntoIterator<Item = &'a TypeParamBound>) -> Kind {
    let name = |bound: &TypeParamBound| match bound {
        TypeParamBound::Trait(bound) => bound.path.segments.last().map(|it| it.ident.to_string()),
        _ => None,
    };
    let names: Vec<String> = bounds.into_iter().filter_map(name).collect();
    let has = |wanted: &str| names.iter().any(|name| name == wanted);
    match [Word::Fn, Word::FnMut, Word::FnOnce].into_iter().find(|name| has(name.text())) {
        Some(name) => Kind::Callable(name),
        // Users may have a trait of their own by this name.
        None if has("Body") && crate::compiler::is_building_library() => Kind::Body,
        None if has("Needle") && crate::compiler::is_building_library() => Kind::Needle,
        None => Kind::Data,
    }
}

/// The positions of the parameters whose types only their own arguments decide.
pub fn inferred_parameters(signature: &syn::Signature) -> Vec<usize> {
    struct Count<'a>(&'a Ident, usize);
    impl Visit<'_> for Count<'_> {
        fn visit_type(&mut self, ty: &Type) {
            self.1 += usize::from(name_of(ty) == Some(self.0));
            visit::visit_type(self, ty);
        }
    }
    let is_alone = |name: &Ident| {
        let mut count = Count(name, 0);
        signature.inputs.iter().for_each(|input| count.visit_fn_arg(input));
        count.visit_return_type(&signature.output);
        count.1 == 1 && signature.generics.type_params().any(|it| it.ident == *name)
    };
    let is_inferred = |at: &usize| match &signature.inputs[*at] {
        syn::FnArg::Typed(it) => {
            matches!(*it.ty, Type::ImplTrait(_)) || name_of(&it.ty).is_some_and(is_alone)
        }
        syn::FnArg::Receiver(_) => false,
    };
    (0..signature.inputs.len()).filter(is_inferred).collect()
}

/// Whether any of these bounds may be `Deref`, or have it as a supertrait.
pub fn may_give_deref(outer: &Generics, signature: &syn::Signature) -> bool {
    struct Search(bool);
    impl Visit<'_> for Search {
        fn visit_trait_bound(&mut self, bound: &syn::TraitBound) {
            let is =
                |list| bound.path.segments.last().is_some_and(|it| names::listed(list, &it.ident));
            let is_known = names::is_host_trait(&bound.path)
                || names::device_trait(&bound.path).is_some()
                || is("Sized Fn FnMut FnOnce DeviceType Capture");
            self.0 |= !is_known || is("Deref DerefMut");
            visit::visit_trait_bound(self, bound);
        }
    }
    let mut search = Search(false);
    search.visit_generics(outer);
    search.visit_signature(signature);
    search.0
}

/// The type parameters in scope, from the outermost item inwards.
#[derive(Clone, Debug, Default)]
pub struct Parameters(pub Vec<(Ident, Kind)>);

impl Parameters {
    pub fn of(scopes: &[&Generics]) -> Self {
        let predicates =
            || scopes.iter().flat_map(|it| &it.where_clause).flat_map(|it| &it.predicates);
        let parameter = |parameter: &syn::TypeParam| {
            let in_where = predicates().filter_map(|predicate| match predicate {
                WherePredicate::Type(it) if name_of(&it.bounded_ty) == Some(&parameter.ident) => {
                    Some(&it.bounds)
                }
                _ => None,
            });
            let marked = parameter.attrs.iter().any(|it| it.path().is_ident("callable"));
            let kind = kind_of(parameter.bounds.iter().chain(in_where.flatten()));
            (parameter.ident.clone(), if marked { Kind::Callable(Word::FnMut) } else { kind })
        };
        Self(scopes.iter().flat_map(|it| it.type_params()).map(parameter).collect())
    }

    fn kind(&self, name: &Ident) -> Option<Kind> {
        self.0.iter().find(|(known, _)| known == name).map(|(_, kind)| *kind)
    }

    /// What a written type stands for, looking through references.
    pub fn kind_of_type(&self, ty: &Type) -> Kind {
        match ty {
            Type::Reference(inner) => self.kind_of_type(&inner.elem),
            Type::Paren(inner) => self.kind_of_type(&inner.elem),
            Type::Group(inner) => self.kind_of_type(&inner.elem),
            Type::ImplTrait(inner) => kind_of(&inner.bounds),
            _ => name_of(ty).and_then(|name| self.kind(name)).unwrap_or(Kind::Data),
        }
    }

    /// The associated types of these parameters that `search` comes across.
    pub fn projections(&self, search: impl FnOnce(&mut Projections)) -> Vec<TypePath> {
        let mut found = Projections { roots: self, found: Vec::new() };
        search(&mut found);
        found.found
    }
}

fn name_of(ty: &Type) -> Option<&Ident> {
    match ty {
        Type::Path(TypePath { qself: None, path }) => path.get_ident(),
        _ => None,
    }
}

pub struct Projections<'a> {
    roots: &'a Parameters,
    found: Vec<TypePath>,
}

impl Visit<'_> for Projections<'_> {
    fn visit_type_path(&mut self, ty: &TypePath) {
        let segments = &ty.path.segments;
        let root = match &ty.qself {
            Some(qualified) => name_of(&qualified.ty),
            None => segments.first().filter(|_| segments.len() == 2).map(|it| &it.ident),
        };
        let text = |ty: &TypePath| ty.to_token_stream().to_string();
        if root.and_then(|root| self.roots.kind(root)) == Some(Kind::Data)
            && segments.last().is_some_and(|it| it.arguments.is_none())
            && !self.found.iter().any(|known| text(known) == text(ty))
        {
            self.found.push(ty.clone());
        }
        visit::visit_type_path(self, ty);
    }

    // An item inside a body has parameters of its own.
    fn visit_item(&mut self, _: &syn::Item) {}
}

/// Adds the device counterpart of each trait of `core` among some bounds, and for `Copy` the twin of `clone`.
pub fn add_counterparts(bounds: &mut Bounds) {
    let counterpart = |bound: &TypeParamBound| {
        let TypeParamBound::Trait(bound) = bound else { return None };
        let path =
            match bound.path.segments.last()?.ident == "Eq" && names::is_host_trait(&bound.path) {
                true => names::device_trait(&parse_quote!(PartialEq))?,
                false => names::device_trait(&bound.path)?,
            };
        Some(TypeParamBound::Trait(syn::TraitBound { path, ..bound.clone() }))
    };
    let mut added: Vec<_> = bounds.iter().filter_map(counterpart).collect();
    let has = |name: &str| {
        let is_named =
            |it: &syn::TraitBound| it.path.segments.last().is_some_and(|it| it.ident == name);
        bounds.iter().any(|it| matches!(it, TypeParamBound::Trait(it) if is_named(it)))
    };
    if has("Copy") && !has("Clone") && !crate::compiler::is_building_library() {
        let private = names::private();
        added.push(parse_quote!(#private::CopyBound));
    }
    bounds.extend(added);
}

/// Strengthens every list of bounds that it visits.
pub struct Strengthen;

impl VisitMut for Strengthen {
    fn visit_type_param_mut(&mut self, parameter: &mut syn::TypeParam) {
        visit_mut::visit_type_param_mut(self, parameter);
        parameter.attrs.retain(|it| !it.path().is_ident("callable"));
        add_counterparts(&mut parameter.bounds);
    }

    fn visit_predicate_type_mut(&mut self, predicate: &mut syn::PredicateType) {
        visit_mut::visit_predicate_type_mut(self, predicate);
        add_counterparts(&mut predicate.bounds);
    }

    fn visit_constraint_mut(&mut self, constraint: &mut syn::Constraint) {
        visit_mut::visit_constraint_mut(self, constraint);
        add_counterparts(&mut constraint.bounds);
    }

    fn visit_type_mut(&mut self, ty: &mut Type) {
        visit_mut::visit_type_mut(self, ty);
        if let Type::ImplTrait(opaque) = ty
            && kind_of(&opaque.bounds) == Kind::Data
        {
            let private = names::private();
            add_counterparts(&mut opaque.bounds);
            opaque.bounds.push(parse_quote!(#private::DeviceType));
            *ty = parse_quote!((#opaque));
        }
    }
}

/// Generics with the bounds that device code needs, also on the given associated types.
pub fn on_device(generics: &Generics, projections: &[TypePath]) -> Generics {
    let (mut generics, own) = (generics.clone(), Parameters::of(&[generics]));
    Strengthen.visit_generics_mut(&mut generics);
    let data = own
        .0
        .iter()
        .filter(|(_, kind)| *kind == Kind::Data)
        .map(|(name, _)| name.to_token_stream());
    let private = names::private();
    for ty in data.chain(projections.iter().map(ToTokens::to_token_stream)) {
        generics.make_where_clause().predicates.push(parse_quote!(#ty: #private::DeviceType));
    }
    generics
}

/// The arguments that name each type and constant parameter, as `::<T, N>`.
pub fn turbofish(generics: &Generics) -> proc_macro2::TokenStream {
    let names = generics.params.iter().filter_map(|parameter| match parameter {
        syn::GenericParam::Type(it) => Some(&it.ident),
        syn::GenericParam::Const(it) => Some(&it.ident),
        syn::GenericParam::Lifetime(_) => None,
    });
    quote::quote!(::<#(#names),*>)
}

/// Whether a type has a part that passes `test`.
pub fn mentions(ty: &Type, test: impl Fn(&Type) -> bool) -> bool {
    struct Search<F>(F, bool);
    impl<F: Fn(&Type) -> bool> Visit<'_> for Search<F> {
        fn visit_type(&mut self, ty: &Type) {
            self.1 |= self.0(ty);
            visit::visit_type(self, ty);
        }
    }
    let mut search = Search(test, false);
    search.visit_type(ty);
    search.1
}

pub fn is_opaque(ty: &Type) -> bool {
    mentions(ty, |part| matches!(part, Type::ImplTrait(_)))
}

/// Makes every lifetime `'static`, so that a type can be named outside its item.
pub struct EraseLifetimes;

impl VisitMut for EraseLifetimes {
    fn visit_lifetime_mut(&mut self, lifetime: &mut syn::Lifetime) {
        *lifetime = syn::Lifetime::new("'static", lifetime.span());
    }

    fn visit_type_reference_mut(&mut self, reference: &mut syn::TypeReference) {
        reference.lifetime = Some(parse_quote!('static));
        visit_mut::visit_type_reference_mut(self, reference);
    }
}
