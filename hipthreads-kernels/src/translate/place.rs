//! Places, and the dereferences and borrows that Rust leaves unwritten.

use super::builder::{Builder, TypedPlace, Value, number, read};
use super::scope::Hint;
use super::syntax::{Expr, FactId};
use super::{Flow, fail, unexpected};
use crate::describe::Fact;
use crate::ir::types::{Scalar, Type, TypeRef};
use crate::ir::{BinaryOp, Operand, Rvalue, Step};

/// The scopes that a `let` extends temporaries to.
#[derive(Clone, Copy, Debug)]
pub struct Extension {
    /// For the one that holds a place.
    pub of_place: Option<usize>,
    /// For those that the expression borrows, if it is a value.
    pub of_borrows: Option<usize>,
}

impl Extension {
    pub const NONE: Self = Self { of_place: None, of_borrows: None };

    /// For the operand of a field, an index or a dereference.
    fn of_base(self) -> Self {
        Self { of_borrows: None, ..self }
    }
}

/// Rust gives up on a cycle of `Deref` impls at this depth.
pub const MOST_DEREFS: usize = 128;

impl Builder<'_> {
    /// Evaluates an expression as a place. One that is a value goes in a temporary.
    ///
    /// `mutable` chooses between `Deref` and `DerefMut`, and between `Index` and `IndexMut`.
    pub fn place(
        &mut self,
        expression: &Expr,
        mutable: bool,
        extension: Extension,
    ) -> Flow<TypedPlace> {
        match expression {
            Expr::At(line, column, inner) => {
                self.at(*line, *column, |this| this.place(inner, mutable, extension))
            }
            Expr::Variable(id) => self.variable(*id).map_or_else(|| unexpected(id), Ok),
            Expr::Copies(fact, inner) => {
                let typed = self.place(inner, mutable, extension)?;
                self.note_copies(&typed, *fact).map(|()| typed)
            }
            Expr::Field(base, name, hidden) => {
                let base = self.place(base, mutable, extension.of_base())?;
                self.field(base, name, hidden, mutable)
            }
            Expr::Deref(inner) => {
                let typed = self.place(inner, mutable, extension.of_base())?;
                self.deref(&typed, mutable)
            }
            Expr::Index(shared, unique, base, index) => {
                let base = self.borrowable(base, mutable, extension.of_base())?;
                self.index(&base, index, *shared, mutable.then_some(*unique))
            }
            Expr::Borrow(unique, inner) if extension.of_place.is_some() => {
                let typed = self.borrowable(inner, *unique, extension)?;
                let reference = self.borrow(&typed, *unique);
                Ok(self.materialize(reference, None))
            }
            _ => {
                if let Expr::Item(fact) = expression
                    && let Some(typed) = self.shared_constant(&self.fact(*fact), mutable)?
                {
                    return Ok(typed);
                }
                let hint = Hint { extend_to: extension.of_borrows, ..Hint::UNCOERCED };
                let value = self.value(expression, hint)?;
                Ok(self.materialize(value, extension.of_place))
            }
        }
    }

    /// A place whose address is taken. That of a constant expression is static, as in Rust.
    pub fn borrowable(
        &mut self,
        expression: &Expr,
        mutable: bool,
        extension: Extension,
    ) -> Flow<TypedPlace> {
        match (!mutable).then(|| self.promoted(expression)).flatten() {
            Some(typed) => Ok(typed),
            None => self.place(expression, mutable, extension),
        }
    }

    /// The type of a place, without evaluating it.
    pub fn place_type(&mut self, expression: &Expr) -> Flow<Option<TypeRef>> {
        self.unreached(|this| {
            let typed = this.place(expression, false, Extension::NONE)?;
            this.note_order(&typed);
            Ok(typed.ty)
        })
    }

    /// `base.name`. Code that knows a type only by its bounds cannot see its fields, so it finds
    /// those behind its `Deref`.
    fn field(
        &mut self,
        mut base: TypedPlace,
        name: &str,
        hides: &[FactId],
        mutable: bool,
    ) -> Flow<TypedPlace> {
        let mut facts = hides.iter();
        loop {
            self.look_inside(base.ty)?;
            let has_deref = self.translator.describer.is(base.ty, |it| it.deref.is_some());
            let fact = has_deref.then(|| facts.next()).flatten();
            match (self.visible_field(&base, name), fact) {
                (Some(field), Some(fact)) if self.number_fact(*fact)? == 0 => return Ok(field),
                // Only generic code asks about more than the first type.
                (Some(_), None)
                    if has_deref && hides.len() > 1 && self.is_behind(base.ty, name) =>
                {
                    return fail(format!(
                        "several types here may have `{name}`: write out each `*`"
                    ));
                }
                (Some(field), None) => return Ok(field),
                _ => base = self.deref(&base, mutable)?,
            }
        }
    }

    /// Whether a type that `ty` dereferences to has such a field.
    fn is_behind(&mut self, ty: TypeRef, name: &str) -> bool {
        let targets = std::iter::successors(Some(ty), |ty| self.deref_target(*ty));
        let targets: Vec<_> = targets.skip(1).take(MOST_DEREFS).collect();
        let has_it = |ty| matches!(self.shape(ty), Type::Struct { fields, .. } if fields.iter().any(|it| it.name == name));
        targets.into_iter().any(has_it)
    }

    /// A field of a struct, unless Rust would skip it as private and look through `Deref`.
    fn visible_field(&self, record: &TypedPlace, name: &str) -> Option<TypedPlace> {
        let Type::Struct { fields, .. } = self.shape(record.ty) else { return None };
        let index = fields.iter().position(|field| field.name == name)?;
        let here = self.instance().header.module;
        let hidden = self.translator.describer.is(record.ty, |it| {
            let inside = |module: &str| {
                here.strip_prefix(module)
                    .is_some_and(|rest| rest.is_empty() || rest.starts_with("::"))
            };
            it.deref.is_some()
                && it.private_to.get(index).is_some_and(|it| !it.is_empty() && !inside(it))
        });
        (!hidden).then(|| self.fields(record, 0).swap_remove(index))
    }

    pub fn is_unique_reference(&self, ty: TypeRef) -> bool {
        self.translator.describer.referent(ty).is_some_and(|(_, mutable)| mutable)
    }

    /// `*typed`, through a pointer or `Deref`.
    pub fn deref(&mut self, typed: &TypedPlace, mutable: bool) -> Flow<TypedPlace> {
        if let Type::Pointer { to, .. } = *self.shape(typed.ty) {
            return Ok(typed.then(Step::Deref, to));
        }
        let behaviour = self.translator.describer.behaviours.get(&typed.ty);
        // Without `DerefMut` the write must be to something that the target points to.
        let unique = behaviour.and_then(|it| it.deref_mut).filter(|_| mutable);
        let Some(callee) = unique.or(behaviour.and_then(|it| it.deref)) else {
            return fail("this needs a `Deref` impl that has `#[device]`");
        };
        let receiver = self.borrow(typed, unique.is_some());
        let target = self.call_values(callee, vec![receiver])?;
        self.pointee(target)
    }

    /// What an evaluated pointer points to.
    pub fn pointee(&mut self, pointer: Value) -> Flow<TypedPlace> {
        let typed = self.materialize(pointer, None);
        self.deref(&typed, false)
    }

    pub fn borrow(&mut self, typed: &TypedPlace, mutable: bool) -> Value {
        let ty = self.types().pointer(typed.ty, mutable);
        self.temporary(ty, Rvalue::AddressOf(typed.place.clone()))
    }

    /// The length of an array or slice.
    pub fn length(&mut self, sequence: &TypedPlace) -> Operand {
        if let Type::Array(_, length) = self.shape(sequence.ty) {
            return number(*length);
        }
        // A slice is only ever reached by the last step, through the pointer that has its length.
        let mut pointer = sequence.place.clone();
        pointer.path.pop();
        read(self.scalar_local(Scalar::U64, Rvalue::Length(Operand::Read(pointer))))
    }

    /// A thin pointer to the first element of an array or slice.
    pub fn first_element(&mut self, sequence: &TypedPlace, element: TypeRef) -> Operand {
        let whole = self.borrow(sequence, false);
        let thin = self.types().pointer(element, true);
        read(self.store(thin, Rvalue::Cast(whole.operand)))
    }

    fn index(
        &mut self,
        base: &TypedPlace,
        index: &Expr,
        shared: FactId,
        unique: Option<FactId>,
    ) -> Flow<TypedPlace> {
        let unique = unique.map(|fact| self.fact(fact)).filter(|it| !matches!(it, Fact::Absent));
        let mutable = unique.is_some();
        let fact = unique.unwrap_or_else(|| self.fact(shared));
        let Fact::Index { base: base_type, index: index_type, callee } = fact else {
            return unexpected(&fact);
        };
        let base = self.deref_until(base, base_type, mutable)?;
        if let Some(element) = self.element_type(base.ty)
            && self.as_scalar(index_type).is_some()
        {
            self.note_order(&base);
            let index = self.value(index, Hint::of(index_type))?.operand;
            return self.checked_element(&base, element, index);
        }
        let receiver = self.borrow(&base, mutable);
        let index = self.value(index, Hint::of(index_type))?;
        let element = self.call_values(callee, vec![receiver, index])?;
        self.pointee(element)
    }

    fn checked_element(
        &mut self,
        sequence: &TypedPlace,
        element: TypeRef,
        index: Operand,
    ) -> Flow<TypedPlace> {
        let length = self.length(sequence);
        if let (Operand::Scalar(_, index), Operand::Scalar(_, length)) = (&index, &length)
            && index < length
        {
            return Ok(sequence.then(Step::Element(*index as u64), element));
        }
        let index = self.scalar_local(Scalar::U64, Rvalue::Use(index));
        let outside = self.compare(BinaryOp::Ge, read(index), length.clone());
        self.when(outside, |this| this.panic_out_of_bounds(read(index), length))?;
        Ok(sequence.then(Step::Index(index), element))
    }

    /// Dereferences a place until it has type `wanted`, or is an array that is seen as that slice.
    pub fn deref_until(
        &mut self,
        typed: &TypedPlace,
        wanted: TypeRef,
        mutable: bool,
    ) -> Flow<TypedPlace> {
        let mut typed = typed.clone();
        while typed.ty != wanted {
            typed = match (self.shape(typed.ty), self.shape(wanted)) {
                _ if self.is_alias(typed.ty, wanted) => return Ok(self.seen_as(&typed, wanted)),
                (&Type::Array(element, length), Type::Slice(_)) => {
                    let first = self.first_element(&typed, element);
                    let ty = self.types().pointer(wanted, mutable);
                    let slice = self.temporary(ty, Rvalue::SlicePointer(first, number(length)));
                    return self.pointee(slice);
                }
                _ => self.deref(&typed, mutable)?,
            };
        }
        Ok(typed)
    }

    /// Evaluates a method's receiver as the type that the method takes.
    pub fn receiver(&mut self, expression: &Expr, wanted: TypeRef) -> Flow<Value> {
        let borrowed = self.translator.describer.referent(wanted);
        let mutable = borrowed.is_some_and(|(_, mutable)| mutable);
        let mut typed = match borrowed {
            Some(_) => self.borrowable(expression, mutable, Extension::NONE)?,
            None => self.place(expression, false, Extension::NONE)?,
        };
        loop {
            if typed.ty == wanted {
                return if borrowed.is_some() { Ok(self.peek(&typed)) } else { self.take(&typed) };
            }
            if let Some((to, _)) = borrowed
                && (typed.ty == to || matches!(self.shape(typed.ty), Type::Array(..)))
            {
                let target = self.deref_until(&typed, to, mutable)?;
                return Ok(self.borrow(&target, mutable));
            }
            typed = self.deref(&typed, mutable)?;
        }
    }

    /// The type of `*value`.
    pub fn deref_target(&mut self, ty: TypeRef) -> Option<TypeRef> {
        let deref = self.translator.describer.behaviours.get(&ty).and_then(|it| it.deref);
        let pointer =
            deref.and_then(|it| self.translator.instance(it).ok()).map_or(ty, |it| it.output);
        match *self.shape(pointer) {
            Type::Pointer { to, .. } => Some(to),
            _ => None,
        }
    }
}
