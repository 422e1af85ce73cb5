//! Ownership: which scope drops each variable and temporary, normally and in a panic.
//!
//! A scope drops all that it may own. What has been moved by then is worked out later.

use super::builder::{Builder, DropSite, Instruction, OnPanic, TypedPlace, Value, read};
use super::syntax::{Expr, FactId};
use super::{Flow, Stop, reached};
use crate::ir::types::{Scalar, Type, TypeRef};
use crate::ir::{BlockId, Local, Operand, Place, Rvalue, Terminator};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ScopeKind {
    /// Owns variables only. Temporaries inside it live on.
    Variables,
    /// Owns variables and temporaries.
    Temporaries,
}

#[derive(Debug)]
pub struct Scope {
    kind: ScopeKind,
    /// Locals with destructors, in order of declaration.
    pub owned: Vec<Local>,
}

/// What the context of an expression wants from it.
#[derive(Clone, Copy, Debug, Default)]
pub struct Hint {
    /// The type that it is coerced to.
    pub ty: Option<TypeRef>,
    /// The scope that owns the temporaries it borrows, as in `let x = &make();`.
    pub extend_to: Option<usize>,
    /// Whether nothing coerces it, so that a `&mut` is moved and not borrowed again.
    pub is_uncoerced: bool,
}

impl Hint {
    pub const NONE: Self = Self { ty: None, extend_to: None, is_uncoerced: false };
    pub const UNCOERCED: Self = Self { is_uncoerced: true, ..Self::NONE };

    pub fn of(ty: TypeRef) -> Self {
        Self { ty: Some(ty), ..Self::NONE }
    }

    pub fn with_type(self, ty: Option<TypeRef>) -> Self {
        Self { ty, ..self }
    }
}

/// A block that control jumps to, out of all but the first `depth` scopes.
#[derive(Clone, Copy, Debug)]
pub struct Exit {
    pub block: BlockId,
    pub depth: usize,
}

/// The scope that owns an operation's operands until all are evaluated.
#[derive(Clone, Copy)]
pub struct OperandScope(usize);

impl Builder<'_> {
    /// Runs `body` in a new scope. That ends with any that `body` leaves open, and drops what they
    /// own if control reaches its end.
    pub fn scoped<T>(
        &mut self,
        kind: ScopeKind,
        body: impl FnOnce(&mut Self) -> Flow<T>,
    ) -> Flow<T> {
        let depth = self.scopes.len();
        self.open_scope(kind);
        let result = body(self);
        if result.is_ok() {
            self.drop_down_to(depth);
        }
        self.scopes.truncate(depth);
        result
    }

    pub fn open_scope(&mut self, kind: ScopeKind) {
        self.scopes.push(Scope { kind, owned: Vec::new() });
    }

    /// Like `scoped`, for a body whose value outlives the scope.
    pub fn scoped_value(
        &mut self,
        kind: ScopeKind,
        body: impl FnOnce(&mut Self) -> Flow<Value>,
    ) -> Flow<Value> {
        let value = self.scoped(kind, |this| body(this).map(|value| this.release(value)))?;
        Ok(self.adopt(value))
    }

    /// Evaluates the `count` operands of one operation, in order.
    pub fn operands(
        &mut self,
        count: usize,
        mut evaluate: impl FnMut(&mut Self, usize) -> Flow<Value>,
    ) -> Flow<Vec<Value>> {
        self.with_waiting_operands(|this, owner| {
            this.in_order(count, |this, index| {
                let value = evaluate(this, index)?;
                Ok(if index + 1 == count { value } else { this.keep_waiting(value, owner) })
            })
        })
    }

    /// Translates `count` things that run one after the other. A closure also captures for those
    /// that control never reaches.
    pub fn in_order<T>(
        &mut self,
        count: usize,
        mut translate: impl FnMut(&mut Self, usize) -> Flow<T>,
    ) -> Flow<Vec<T>> {
        let mut results = Vec::new();
        for index in 0..count {
            match translate(self, index) {
                Ok(result) => results.push(result),
                Err(Stop::Diverged) if self.outer_variables.is_closure => {
                    let end = self.current;
                    for index in index + 1..count {
                        self.current = self.new_block();
                        // It may name a variable that has no type, as it never gets a value.
                        let _ = translate(self, index);
                    }
                    self.current = end;
                    return Err(Stop::Diverged);
                }
                Err(stop) => return Err(stop),
            }
        }
        Ok(results)
    }

    /// Evaluates the parts of one operation. If one panics or jumps out, Rust drops the operands
    /// that wait for it before any temporary, unless the operation is itself their scope.
    pub fn with_waiting_operands<T>(
        &mut self,
        evaluate: impl FnOnce(&mut Self, OperandScope) -> Flow<T>,
    ) -> Flow<T> {
        if let Some(scope) = self.temporary_scope().filter(|_| self.is_temporary_scope) {
            return evaluate(self, OperandScope(scope));
        }
        let owner = OperandScope(self.scopes.len());
        self.open_scope(ScopeKind::Variables);
        let parts = evaluate(self, owner);
        let held = self.scopes.pop().map(|scope| scope.owned).unwrap_or_default();
        let parts = parts?;
        if let Some(scope) = self.temporary_scope() {
            held.into_iter().for_each(|local| self.schedule(local, scope));
        }
        Ok(parts)
    }

    /// Keeps an operand while later parts of its operation are evaluated.
    pub fn keep_waiting(&mut self, value: Value, OperandScope(scope): OperandScope) -> Value {
        let ty = value.ty;
        if !self.needs_drop(ty) {
            return value;
        }
        Value { operand: self.materialize(value, Some(scope)).operand(), ty }
    }

    /// Evaluates an expression and drops its temporaries.
    pub fn contained(&mut self, expression: &Expr, hint: Hint) -> Flow<Value> {
        self.scoped_value(ScopeKind::Temporaries, |this| this.value_in(expression, hint, true))
    }

    /// The kind of scope that ends the temporaries of a block's tail or an `if let` since 2024.
    pub fn scope_by_edition(&self, edition: FactId) -> Flow<ScopeKind> {
        let is_recent = self.number_fact(edition)? >= 2024;
        Ok(if is_recent { ScopeKind::Temporaries } else { ScopeKind::Variables })
    }

    /// Drops what the scopes from `depth` inwards own. They stay open for other paths.
    pub fn drop_down_to(&mut self, depth: usize) {
        let owned = self.all_owned();
        for at in (self.owned_outside(depth)..owned.len()).rev() {
            let site = self.site_within(&owned[..at]);
            self.emit(Instruction::Drop(owned[at].into(), site));
        }
    }

    /// A new place to jump to, within the scopes that are open now.
    pub fn new_exit(&mut self) -> Exit {
        Exit { block: self.new_block(), depth: self.scopes.len() }
    }

    /// The block that takes an exit from here. Jumps to one exit share their drops, as in rustc.
    pub fn way_to(&mut self, exit: Exit) -> BlockId {
        let (owned, mut next) = (self.all_owned(), exit.block);
        for at in self.owned_outside(exit.depth)..owned.len() {
            let key = (owned[at], next, self.cleanup(&owned[..at]).map(|(_, block)| block));
            next = self.exits.get(&key).copied().unwrap_or_else(|| {
                let (site, block) = (self.site_within(&owned[..at]), self.new_block());
                let draft = &mut self.blocks[block.index()];
                draft.instructions.push(Instruction::Drop(owned[at].into(), site));
                draft.terminator = Terminator::Goto(next);
                self.exits.insert(key, block);
                block
            });
        }
        next
    }

    pub fn leave<T>(&mut self, exit: Exit) -> Flow<T> {
        let way = self.way_to(exit);
        self.end_block(Terminator::Goto(way))
    }

    fn owned_outside(&self, depth: usize) -> usize {
        self.scopes[..depth].iter().map(|scope| scope.owned.len()).sum()
    }

    /// Has a scope drop a local, if it holds a value by then.
    pub fn schedule(&mut self, local: Local, scope: usize) {
        if self.needs_drop(self.locals[local.index()]) && !self.scopes[scope].owned.contains(&local)
        {
            self.scopes[scope].owned.push(local);
        }
    }

    /// Gives a scope a local that holds a value now.
    pub fn own(&mut self, local: Local, scope: usize) {
        self.schedule(local, scope);
        if self.needs_drop(self.locals[local.index()]) {
            self.emit(Instruction::Filled(local.into()));
        }
    }

    fn temporary_scope(&self) -> Option<usize> {
        self.scopes.iter().rposition(|scope| scope.kind == ScopeKind::Temporaries)
    }

    /// Makes a local that holds a value into a temporary of the current statement.
    pub fn temporary_in(&mut self, local: Local) -> Value {
        if let Some(scope) = self.temporary_scope() {
            self.own(local, scope);
        }
        Value { operand: read(local), ty: self.locals[local.index()] }
    }

    pub fn temporary(&mut self, ty: TypeRef, value: Rvalue) -> Value {
        let local = self.store(ty, value);
        self.temporary_in(local)
    }

    /// Moves or copies the value out of a place.
    pub fn take(&mut self, typed: &TypedPlace) -> Flow<Value> {
        if *self.shape(typed.ty) == Type::Never
            && !self.translator.describer.undefined.contains(&typed.ty)
        {
            return Err(Stop::Diverged);
        }
        let local = self.store(typed.ty, Rvalue::Use(typed.operand()));
        self.mark_taken(typed, local);
        Ok(self.temporary_in(local))
    }

    /// Copies a place that Rust only borrows: a scalar, or a `&mut` that is borrowed again.
    pub fn peek(&mut self, typed: &TypedPlace) -> Value {
        self.temporary(typed.ty, Rvalue::Use(typed.operand()))
    }

    /// Notes that the value in a place has been moved or copied to a local.
    pub fn mark_taken(&mut self, typed: &TypedPlace, to: Local) {
        if self.needs_drop(typed.ty) {
            self.emit(Instruction::Moved(typed.place.clone()));
        } else if self.outer_variables.is_closure {
            self.emit(Instruction::Taken(typed.place.clone(), to));
        }
    }

    pub fn mark_moved(&mut self, place: &Place, ty: TypeRef) {
        if self.needs_drop(ty) {
            self.emit(Instruction::Moved(place.clone()));
        }
    }

    /// Takes a value from the scope that owns it. Nothing drops it until it has a new owner.
    pub fn release(&mut self, value: Value) -> Value {
        if let Operand::Read(place) = &value.operand {
            self.mark_moved(place, value.ty);
        }
        value
    }

    /// The operands of values that an operation consumes.
    pub fn consume(&mut self, values: Vec<Value>) -> Vec<Operand> {
        values.into_iter().map(|value| self.release(value).operand).collect()
    }

    /// Makes a released value a temporary of the current statement.
    pub fn adopt(&mut self, value: Value) -> Value {
        match self.needs_drop(value.ty) {
            true => self.temporary(value.ty, Rvalue::Use(value.operand)),
            false => value,
        }
    }

    /// Gives a value an address.
    pub fn materialize(&mut self, value: Value, extend_to: Option<usize>) -> TypedPlace {
        if let (Operand::Read(place), None) = (&value.operand, extend_to) {
            return TypedPlace { place: place.clone(), ty: value.ty };
        }
        let Value { operand, ty } = self.release(value);
        let local = self.store(ty, Rvalue::Use(operand));
        if let Some(scope) = extend_to.or(self.temporary_scope()) {
            self.own(local, scope);
        }
        self.typed_place(local)
    }

    /// Stores a value in a place, and drops what was there. The value is stored even if that panics.
    pub fn overwrite(&mut self, typed: &TypedPlace, value: Value) -> Flow<()> {
        let operand = self.release(value).operand;
        if !self.needs_drop(typed.ty) {
            self.assign(typed.place.clone(), Rvalue::Use(operand));
            return Ok(());
        }
        let store = |this: &mut Self| {
            this.assign(typed.place.clone(), Rvalue::Use(operand.clone()));
            this.emit(Instruction::Filled(typed.place.clone()));
        };
        let (error, panicked) = (self.error(), self.new_block());
        let on_panic = OnPanic::Unwind(Some((error, panicked)));
        let site = DropSite { caller: self.reported_location(), on_panic };
        self.emit(Instruction::Drop(typed.place.clone(), site));
        store(self);
        let stored = std::mem::replace(&mut self.current, panicked);
        store(self);
        reached(self.unwind::<()>(read(error)))?;
        self.current = stored;
        Ok(())
    }

    /// Drops what a place holds, at once.
    pub fn drop_now(&mut self, place: Place) {
        let site = self.site_within(&self.all_owned());
        self.emit(Instruction::Drop(place, site));
    }

    /// Drops an evaluated value, and not the temporaries that it was made from.
    pub fn discard(&mut self, value: Value) {
        if self.needs_drop(value.ty) {
            let typed = self.materialize(value, None);
            self.drop_now(typed.place);
        }
    }

    /// A drop that leaves these locals to be dropped if it panics.
    fn site_within(&mut self, owned: &[Local]) -> DropSite {
        DropSite {
            caller: self.reported_location(),
            on_panic: OnPanic::Unwind(self.cleanup(owned)),
        }
    }

    /// Where a panic at this point goes.
    pub fn unwind_edge(&mut self) -> Option<(Local, BlockId)> {
        self.cleanup(&self.all_owned())
    }

    /// Panics with an error code.
    pub fn unwind<T>(&mut self, code: Operand) -> Flow<T> {
        let edge = self.unwind_edge();
        self.unwind_along(edge, code)
    }

    pub fn unwind_along<T>(&mut self, edge: Option<(Local, BlockId)>, code: Operand) -> Flow<T> {
        match edge {
            Some((error, cleanup)) => {
                self.assign(error.into(), Rvalue::Use(code));
                self.end_block(Terminator::Goto(cleanup))
            }
            None => self.end_block(Terminator::Unwind(code)),
        }
    }

    fn all_owned(&self) -> Vec<Local> {
        self.scopes.iter().flat_map(|scope| &scope.owned).copied().collect()
    }

    fn error(&mut self) -> Local {
        let code = self.types().scalar(Scalar::U64);
        let error = self.error.unwrap_or_else(|| self.new_local(code));
        *self.error.insert(error)
    }

    fn cleanup(&mut self, owned: &[Local]) -> Option<(Local, BlockId)> {
        let (&last, earlier) = owned.split_last()?;
        let error = self.error();
        if let Some(&block) = self.cleanups.get(owned) {
            return Some((error, block));
        }
        let rest = self.cleanup(earlier);
        let site = DropSite { caller: self.reported_location(), on_panic: OnPanic::Ignore };
        let block = self.new_block();
        let draft = &mut self.blocks[block.index()];
        draft.instructions.push(Instruction::Drop(last.into(), site));
        draft.terminator =
            rest.map_or(Terminator::Unwind(read(error)), |(_, it)| Terminator::Goto(it));
        self.cleanups.insert(owned.to_vec(), block);
        Some((error, block))
    }
}
