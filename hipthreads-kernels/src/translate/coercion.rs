//! The conversions that Rust makes without being asked.

use hipthreads_describe::describe::pointers::{Erased, Signature};

use super::builder::{Builder, TypedPlace, Value, number, read};
use super::place::MOST_DEREFS;
use super::scope::Hint;
use super::syntax::{Expr, FactId};
use super::{Flow, fail, unexpected};
use crate::describe::Fact;
use crate::ir::types::{Scalar, Type, TypeRef};
use crate::ir::{Operand, Rvalue, Step};

impl Builder<'_> {
    /// Converts a value to the type that its context wants.
    pub fn coerce(&mut self, value: Value, wanted: TypeRef) -> Flow<Value> {
        if value.ty == wanted {
            return Ok(value);
        }
        let value = self.release(value);
        let value = self.coerce_released(value, wanted)?;
        Ok(self.adopt(value))
    }

    /// The same for a value that no scope owns, as none does afterwards.
    pub fn coerce_released(&mut self, value: Value, wanted: TypeRef) -> Flow<Value> {
        if value.ty == wanted {
            return Ok(value);
        }
        self.name_unknown(wanted, value.ty);
        let describer = &self.translator.describer;
        let is_owner = describer.owned(wanted).is_some();
        let converted = match (self.shape(value.ty), self.shape(wanted)) {
            _ if self.is_alias(value.ty, wanted) => Rvalue::Transmute(value.operand),
            (&Type::Pointer { to: from, .. }, &Type::Pointer { to, mutable }) => {
                if is_owner || describer.is_opaque(to) && from != to {
                    return self.unsize(value, None, wanted);
                }
                let pointee = self.pointee(value)?;
                let target = self.deref_until(&pointee, to, mutable)?;
                return Ok(self.temporary(wanted, Rvalue::AddressOf(target.place)));
            }
            _ if matches!(describer.erased(wanted), Some(Erased::Function(_))) => {
                let number = self.translator.add_callable(value.ty, wanted);
                Rvalue::Use(Operand::Scalar(Scalar::U32, number.into()))
            }
            (from, to) => return unexpected(&(from, to)),
        };
        Ok(Value { operand: read(self.store(wanted, converted)), ty: wanted })
    }

    /// An expression whose fact says which `dyn` it becomes, and how.
    pub fn unsized_value(&mut self, fact: FactId, inner: &Expr, hint: Hint) -> Flow<Value> {
        let Fact::Unsizing { from, to, implementation } = self.fact(fact) else {
            return unexpected(&fact);
        };
        let value = self.value(inner, hint.with_type(Some(from)))?;
        let (number, value) =
            (self.translator.add_implementation(*implementation), self.release(value));
        let value = self.unsize(value, Some(number), to)?;
        Ok(self.adopt(value))
    }

    /// Makes a pointer into one to a slice or a `dyn`. `known` is the number of a trait's implementer.
    fn unsize(&mut self, value: Value, known: Option<u64>, wanted: TypeRef) -> Flow<Value> {
        let (&Type::Pointer { to: from, .. }, &Type::Pointer { to, .. }) =
            (self.shape(value.ty), self.shape(wanted))
        else {
            return unexpected(&value);
        };
        let pointer = self.store(value.ty, Rvalue::Use(value.operand));
        let pointee = self.typed_place(pointer).then(Step::Deref, from);
        let word = match known {
            Some(known) => number(known),
            None if matches!(self.shape(from), Type::Slice(_)) => self.length(&pointee),
            None => number(self.unsizing_word(from, to)?),
        };
        let converted = Rvalue::SlicePointer(self.address(&pointee), word);
        Ok(Value { operand: read(self.store(wanted, converted)), ty: wanted })
    }

    /// The length or the number that a pointer to `to` has, if it points to a `from`.
    fn unsizing_word(&mut self, from: TypeRef, to: TypeRef) -> Flow<u64> {
        let describer = &self.translator.describer;
        let last_field = describer.types.fields(from, 0).last().map(|field| field.ty);
        match (describer.erased(to), describer.tail(to).zip(last_field), self.shape(from)) {
            (Some(Erased::Closure(..)), ..) => Ok(self.translator.add_callable(from, to).into()),
            (Some(_), ..) => fail("say which `dyn` this becomes, with `as`"),
            (None, Some((tail, field)), _) => self.unsizing_word(field, tail),
            (None, None, &Type::Array(_, length)) if self.element_type(to).is_some() => Ok(length),
            _ => fail("write out the type that this is converted to, with `as`"),
        }
    }

    /// A parameter with an `Fn` bound is known only by its `TypeId`. If no closure has defined that,
    /// it becomes a second name of the type that is passed.
    fn name_unknown(&mut self, wanted: TypeRef, passed: TypeRef) {
        let describer = &mut self.translator.describer;
        if let (Some((wanted, _)), Some((passed, _))) =
            (describer.referent(wanted), describer.referent(passed))
        {
            return self.name_unknown(wanted, passed);
        }
        if !describer.undefined.contains(&passed) && describer.undefined.remove(&wanted) {
            describer.types.define(wanted, describer.types[passed].clone());
            if let Some(behaviour) = describer.behaviours.get(&passed).cloned() {
                describer.behaviours.insert(wanted, behaviour);
            }
            if let Some(callable) = self.translator.callables.get(&passed).cloned() {
                self.translator.callables.insert(wanted, callable);
            }
            self.translator.aliases.insert(wanted, passed);
        }
    }

    /// Whether two types differ only by such names.
    pub fn is_alias(&self, a: TypeRef, b: TypeRef) -> bool {
        let (aliases, describer) = (&self.translator.aliases, &self.translator.describer);
        let kind = |ty| describer.owned(ty).map(|(owner, _)| owner.name);
        match (aliases.get(&a), aliases.get(&b), self.shape(a), self.shape(b)) {
            (Some(&a), ..) => a == b || self.is_alias(a, b),
            (_, Some(&b), ..) => a == b || self.is_alias(a, b),
            (_, _, &Type::Pointer { to: x, .. }, &Type::Pointer { to: y, .. }) => {
                kind(a) == kind(b) && self.is_alias(x, y)
            }
            _ => false,
        }
    }

    /// A place by another name of its type.
    pub fn seen_as(&mut self, typed: &TypedPlace, ty: TypeRef) -> TypedPlace {
        let (old, new) = (self.borrow(typed, false), self.types().pointer(ty, true));
        let pointer = self.store(new, Rvalue::Transmute(old.operand));
        self.typed_place(pointer).then(Step::Deref, ty)
    }

    /// The type that two branches of an `if` or `match` are both coerced to.
    pub fn common_type(&mut self, first: TypeRef, second: TypeRef) -> TypeRef {
        let describer = &self.translator.describer;
        let is_unsized = |ty| matches!(self.shape(ty), Type::Slice(_));
        if let (Some((a, a_mutable)), Some((b, b_mutable))) =
            (describer.referent(first), describer.referent(second))
        {
            let is_first =
                describer.is_opaque(a) || !describer.is_opaque(b) && self.dereferences_to(b, a);
            return self.types().pointer(if is_first { a } else { b }, a_mutable && b_mutable);
        }
        match (describer.owned(first), describer.erased(first).or(describer.erased(second))) {
            _ if first == second => first,
            (Some((_, to)), _) => {
                if is_unsized(to) {
                    first
                } else {
                    second
                }
            }
            (None, Some(_)) => {
                if describer.erased(first).is_some() {
                    first
                } else {
                    second
                }
            }
            (None, None) => match self.signature_of(first).or_else(|| self.signature_of(second)) {
                Some(signature) => self.translator.describer.function(None, signature),
                None => first,
            },
        }
    }

    /// What a closure or a function takes and returns.
    fn signature_of(&mut self, ty: TypeRef) -> Option<Signature> {
        let callable = self.translator.callables.get(&ty)?.clone();
        self.signature(&callable).ok().flatten()
    }

    fn dereferences_to(&mut self, mut ty: TypeRef, wanted: TypeRef) -> bool {
        for _ in 0..MOST_DEREFS {
            if ty == wanted {
                return true;
            }
            ty = match (self.deref_target(ty), self.shape(ty)) {
                (Some(target), _) => target,
                (None, &Type::Array(element, _)) => self.types().intern(Type::Slice(element)),
                _ => break,
            };
        }
        false
    }
}
