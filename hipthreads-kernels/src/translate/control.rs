//! Blocks, conditions, loops and jumps.

use super::builder::{Builder, Instruction, RETURN_VALUE, TypedPlace, Value};
use super::place::Extension;
use super::scope::{Exit, Hint, ScopeKind};
use super::syntax::{Arm, BindingMode, Expr, FactId, Label, Pattern, Statement};
use super::{Flow, Stop, reached, unexpected};
use crate::ir::types::{Scalar, TypeRef};
use crate::ir::{BlockId, Operand, Rvalue, Terminator};

/// One of the paths that meet after an expression.
#[derive(Debug)]
struct Path {
    end: BlockId,
    /// It has been released.
    value: Value,
    /// Where it goes once the value is stored.
    next: BlockId,
}

/// The paths through an expression, and the block where they meet.
#[derive(Debug)]
struct Merge {
    after: Exit,
    paths: Vec<Path>,
}

/// A loop or labelled block that is being translated.
#[derive(Debug)]
pub struct Target {
    label: Label,
    head: Exit,
    hint: Hint,
    exits: Merge,
}

impl Builder<'_> {
    /// `tail` is told whether the last expression is a scope of temporaries.
    pub fn block(
        &mut self,
        edition: FactId,
        statements: &[Statement],
        mut tail: impl FnMut(&mut Self, bool) -> Flow<Value>,
    ) -> Flow<Value> {
        self.scoped_value(ScopeKind::Variables, |this| {
            let values = this.in_order(statements.len() + 1, |this, at| {
                let Some(statement) = statements.get(at) else {
                    let kind = this.scope_by_edition(edition)?;
                    this.open_scope(kind);
                    return tail(this, kind == ScopeKind::Temporaries).map(Some);
                };
                this.statement(statement).map(|()| None)
            })?;
            values.into_iter().flatten().next().ok_or(Stop::Diverged)
        })
    }

    fn value_or_unit(&mut self, expression: Option<&Expr>, hint: Hint) -> Flow<Value> {
        match expression {
            Some(expression) => self.value(expression, hint),
            None => Ok(self.unit()),
        }
    }

    /// A `let` opens a scope, which lasts to the end of its block.
    fn statement(&mut self, statement: &Statement) -> Flow<()> {
        let (pattern, ty, value, otherwise) = match statement {
            Statement::Expr(expression) => {
                return self.scoped(ScopeKind::Temporaries, |this| {
                    this.value(expression, Hint::UNCOERCED).map(drop)
                });
            }
            Statement::Let(pattern, ty, value, otherwise) => (pattern, ty, value, otherwise),
        };
        let (mismatch, rest) = (self.new_exit(), self.scopes.len());
        self.open_scope(ScopeKind::Variables);
        self.scoped(ScopeKind::Temporaries, |this| {
            this.let_statement(pattern, *ty, value.as_ref(), mismatch, rest)
        })?;
        let Some(otherwise) = otherwise else { return Ok(()) };
        let (matched, bound) = (self.current, self.scopes.split_off(rest));
        self.current = mismatch.block;
        reached(self.contained(otherwise, Hint::NONE))?;
        self.current = matched;
        self.scopes.extend(bound);
        Ok(())
    }

    fn let_statement(
        &mut self,
        pattern: &Pattern,
        ty: Option<FactId>,
        value: Option<&Expr>,
        mismatch: Exit,
        scope: usize,
    ) -> Flow<()> {
        let ty = ty.map(|ty| self.type_fact(ty)).transpose()?;
        let Some(value) = value else {
            return ty
                .map_or_else(|| unexpected(pattern), |ty| self.declare_only(pattern, ty, scope));
        };
        let extension = Extension {
            of_place: pattern.is_extending().then_some(scope),
            of_borrows: Some(scope),
        };
        let subject = if pattern.borrows() || value.is_place() && ty.is_none() {
            self.subject(value, [pattern], extension)?
        } else {
            self.coerced_subject(value, ty, scope)?
        };
        self.bind(pattern, &mut subject.into(), None, mismatch, scope)
    }

    /// What a `let` matches. A place stays one unless its type has to change.
    fn coerced_subject(
        &mut self,
        value: &Expr,
        ty: Option<TypeRef>,
        scope: usize,
    ) -> Flow<TypedPlace> {
        if value.is_place() && !ty.is_some_and(|ty| self.is_unique_reference(ty)) {
            let typed = self.place(value, false, Extension::NONE)?;
            let Some(ty) = ty.filter(|ty| *ty != typed.ty) else { return Ok(typed) };
            let value = if self.needs_drop(ty) { self.take(&typed)? } else { self.peek(&typed) };
            let value = self.coerce(value, ty)?;
            return Ok(self.materialize(value, None));
        }
        let value = self.value(value, Hint { ty, extend_to: Some(scope), is_uncoerced: true })?;
        Ok(self.materialize(value, None))
    }

    /// The place that these patterns are matched against.
    fn subject<'p>(
        &mut self,
        subject: &Expr,
        patterns: impl IntoIterator<Item = &'p Pattern> + Clone,
        extension: Extension,
    ) -> Flow<TypedPlace> {
        let mutable = patterns.clone().into_iter().any(Pattern::borrows_mutably);
        let subject = match patterns.into_iter().any(Pattern::borrows) {
            true => self.borrowable(subject, mutable, extension)?,
            false => self.place(subject, false, extension)?,
        };
        self.emit(Instruction::Matching);
        Ok(subject)
    }

    /// Goes on if a condition holds, with its `let` bindings in the innermost scope.
    pub fn condition(&mut self, condition: &Expr, otherwise: Exit) -> Flow<()> {
        match condition {
            Expr::At(line, column, inner) => {
                self.at(*line, *column, |this| this.condition(inner, otherwise))
            }
            Expr::And(left, right) => {
                self.in_order(2, |this, at| this.condition([left, right][at], otherwise)).map(drop)
            }
            Expr::Or(left, right) => {
                let (second, holds) = (self.new_exit(), self.new_block());
                let mut goes_on = false;
                for (side, start, otherwise) in
                    [(left, self.current, second), (right, second.block, otherwise)]
                {
                    self.current = start;
                    if reached(self.condition(side, otherwise))?.is_some() {
                        self.continue_in(Terminator::Goto(holds), holds);
                        goes_on = true;
                    }
                }
                self.current = holds;
                if goes_on { Ok(()) } else { Err(Stop::Diverged) }
            }
            Expr::Let(pattern, subject) => {
                let subject = self.subject(subject, [&**pattern], Extension::NONE)?;
                // Unlike a `match`, this has a closure capture all of its subject.
                if self.outer_variables.is_closure {
                    self.borrow(&subject, false);
                }
                self.bind(pattern, &mut subject.into(), None, otherwise, self.scopes.len() - 1)
            }
            _ => self.plain_condition(condition, otherwise).map(drop),
        }
    }

    /// As [`Self::condition`]. It also gives the answer, if that is one constant.
    fn plain_condition(&mut self, condition: &Expr, otherwise: Exit) -> Flow<Option<bool>> {
        match condition {
            Expr::At(line, column, inner) => {
                self.at(*line, *column, |this| this.plain_condition(inner, otherwise))
            }
            Expr::And(..) | Expr::Or(..) | Expr::Let(..) => {
                self.condition(condition, otherwise).map(|()| None)
            }
            _ => {
                let value = self.contained(condition, Hint::NONE)?;
                let known = if let Operand::Scalar(_, bits) = value.operand {
                    Some(bits != 0)
                } else {
                    None
                };
                let otherwise = self.way_to(otherwise);
                self.require(value.operand, true, otherwise);
                Ok(known)
            }
        }
    }

    /// `&&` or `||` as a `bool`.
    pub fn condition_value(&mut self, condition: &Expr) -> Flow<Value> {
        let (mut merge, otherwise) = (self.new_merge(), self.new_exit());
        if reached(self.condition(condition, otherwise))?.is_some() {
            let holds = self.scalar(Scalar::Bool, 1);
            self.arrive(&mut merge, holds);
        }
        self.current = otherwise.block;
        let fails = self.scalar(Scalar::Bool, 0);
        self.arrive(&mut merge, fails);
        self.finish_merge(merge)
    }

    /// Translates one branch: `enter` tests for it and binds its variables, and takes the exit that
    /// it is given if the branch is not taken. Translation goes on there.
    fn branch(
        &mut self,
        kind: ScopeKind,
        merge: &mut Merge,
        mut enter: impl FnMut(&mut Self, Exit) -> Flow<()>,
        body: &Expr,
        hint: Hint,
    ) -> Flow<()> {
        let not_taken = self.new_exit();
        self.open_scope(kind);
        let taken = self.in_order(2, |this, step| match step {
            0 => enter(this, not_taken),
            _ => {
                let value =
                    this.scoped_value(ScopeKind::Temporaries, |this| this.value(body, hint))?;
                this.arrive(merge, value);
                Ok(())
            }
        });
        self.current = not_taken.block;
        self.scopes.truncate(not_taken.depth);
        reached(taken).map(drop)
    }

    pub fn if_else(
        &mut self,
        edition: FactId,
        condition: &Expr,
        yes: &Expr,
        no: Option<&Expr>,
        hint: Hint,
    ) -> Flow<Value> {
        let (mut merge, hint) = (self.new_merge(), self.hint_for_branch(hint));
        // The library's branch that a constant rules out is not translated: it may not suit the
        // types at hand, or may bring thread bodies into the kernel.
        let mut known = None;
        let enter = |this: &mut Self, otherwise| {
            known = this.plain_condition(condition, otherwise)?.filter(|_| this.library);
            if known == Some(false) { this.end_block(Terminator::Unreachable) } else { Ok(()) }
        };
        self.branch(self.scope_by_edition(edition)?, &mut merge, enter, yes, hint)?;
        let otherwise = match known {
            Some(true) => self.end_block(Terminator::Unreachable),
            _ => self.scoped_value(ScopeKind::Temporaries, |this| this.value_or_unit(no, hint)),
        };
        if let Some(value) = reached(otherwise)? {
            self.arrive(&mut merge, value);
        }
        self.finish_merge(merge)
    }

    pub fn match_arms(&mut self, subject: &Expr, arms: &[Arm], hint: Hint) -> Flow<Value> {
        let subject = self.subject(subject, arms.iter().map(|it| &it.pattern), Extension::NONE)?;
        let mut subject = subject.into();
        let (mut merge, hint) = (self.new_merge(), self.hint_for_branch(hint));
        for Arm { pattern, guard, body } in arms {
            let enter = |this: &mut Self, otherwise| {
                this.bind(pattern, &mut subject, guard.as_ref(), otherwise, this.scopes.len() - 1)
            };
            self.branch(ScopeKind::Temporaries, &mut merge, enter, body, hint)?;
        }
        self.finish_merge(merge)
    }

    /// The type of a parameter with an `Fn` bound is not known until the branches have met.
    fn hint_for_branch(&self, hint: Hint) -> Hint {
        let ty = hint.ty.filter(|ty| !self.translator.describer.undefined.contains(ty));
        Hint { ty, is_uncoerced: false, ..hint }
    }

    fn new_merge(&mut self) -> Merge {
        Merge { after: self.new_exit(), paths: Vec::new() }
    }

    /// Ends a path that runs to the end of its scopes. Unlike a jump, it has drops of its own.
    fn arrive(&mut self, merge: &mut Merge, value: Value) {
        let value = self.release(value);
        self.drop_down_to(merge.after.depth);
        merge.paths.push(Path { end: self.current, value, next: merge.after.block });
    }

    /// Brings paths together, with their values in one temporary.
    fn finish_merge(&mut self, Merge { after, paths }: Merge) -> Flow<Value> {
        let ty = paths.iter().map(|path| path.value.ty).reduce(|a, b| self.common_type(a, b));
        let ty = ty.ok_or(Stop::Diverged)?;
        let result = self.new_local(ty);
        for Path { end, value, next } in paths {
            self.current = end;
            let value = self.coerce_released(value, ty)?;
            self.assign(result.into(), Rvalue::Use(value.operand));
            self.continue_in(Terminator::Goto(next), after.block);
        }
        Ok(self.temporary_in(result))
    }

    /// Translates something that `break` can leave.
    fn breakable(
        &mut self,
        label: Label,
        hint: Hint,
        body: impl FnOnce(&mut Self, BlockId) -> Flow<Value>,
    ) -> Flow<Value> {
        let (head, exits, hint) = (self.new_exit(), self.new_merge(), self.hint_for_branch(hint));
        self.continue_in(Terminator::Goto(head.block), head.block);
        self.targets.push(Target { label, head, hint: Hint::NONE.with_type(hint.ty), exits });
        let end = body(self, head.block);
        let Some(Target { mut exits, .. }) = self.targets.pop() else { return unexpected(&label) };
        if let Some(value) = reached(end)? {
            self.arrive(&mut exits, value);
        }
        self.finish_merge(exits)
    }

    pub fn labelled(&mut self, label: Label, body: &Expr, hint: Hint) -> Flow<Value> {
        self.breakable(label, hint, |this, _| this.value(body, this.hint_for_branch(hint)))
    }

    pub fn repeat(&mut self, label: Label, body: &Expr, hint: Hint) -> Flow<Value> {
        self.breakable(label, hint, |this, head| {
            this.contained(body, Hint::NONE)?;
            this.end_block(Terminator::Goto(head))
        })
    }

    fn target(&self, label: Label) -> Flow<usize> {
        self.targets.iter().rposition(|it| it.label == label).map_or_else(|| unexpected(&label), Ok)
    }

    pub fn break_to(&mut self, label: Label, value: Option<&Expr>) -> Flow<Value> {
        let target = self.target(label)?;
        let value = self.value_or_unit(value, self.targets[target].hint)?;
        let (value, next) = (self.release(value), self.way_to(self.targets[target].exits.after));
        self.targets[target].exits.paths.push(Path { end: self.current, value, next });
        Err(Stop::Diverged)
    }

    pub fn continue_at(&mut self, label: Label) -> Flow<Value> {
        self.leave(self.targets[self.target(label)?].head)
    }

    pub fn return_expression<T>(&mut self, value: Option<&Expr>) -> Flow<T> {
        let value = self.value_or_unit(value, Hint::NONE.with_type(self.output))?;
        self.set_result(value);
        let block = self.end.unwrap_or_else(|| self.new_block());
        (self.end, self.blocks[block.index()].terminator) = (Some(block), Terminator::Return);
        self.leave(Exit { block, depth: 0 })
    }

    pub fn set_result(&mut self, value: Value) {
        let value = self.release(value);
        (self.output, self.locals[RETURN_VALUE.index()]) = (Some(value.ty), value.ty);
        self.assign(RETURN_VALUE.into(), Rvalue::Use(value.operand));
    }
}

impl Expr {
    pub fn is_place(&self) -> bool {
        match self {
            Self::At(_, _, inner) | Self::Copies(_, inner) => inner.is_place(),
            _ => matches!(
                self,
                Self::Variable(_) | Self::Field(..) | Self::Index(..) | Self::Deref(_)
            ),
        }
    }
}

impl Pattern {
    /// Whether it has a `ref` or `ref mut` binding.
    fn borrows(&self) -> bool {
        self.binds(&|mode| matches!(mode, BindingMode::Reference(_)))
    }

    /// Whether a `let` with this pattern keeps its value to the end of the block.
    fn is_extending(&self) -> bool {
        match self {
            Self::Bind(_, mode, _) => matches!(mode, BindingMode::Reference(_)),
            Self::Reference(_) => false,
            _ => self.children().into_iter().any(Self::is_extending),
        }
    }

    fn borrows_mutably(&self) -> bool {
        self.binds(&|mode| matches!(mode, BindingMode::Reference(true)))
    }
}
