//! Matches a pattern and binds its variables. It is tested in full, and its guard run, before
//! anything is moved.

use super::builder::{Builder, TypedPlace};
use super::pattern::{Access, Binding, Test, Variants};
use super::scope::{Exit, ScopeKind};
use super::syntax::{BindingMode, Expr, Pattern};
use super::{Flow, Stop, reached};
use crate::collections::sort;
use crate::ir::types::TypeRef;
use crate::ir::{Rvalue, Terminator};

/// A place that is being matched.
pub struct Subject {
    typed: TypedPlace,
    /// Each set of variants that an earlier pattern takes, whatever else the place holds.
    covered: Vec<Variants>,
}

impl From<TypedPlace> for Subject {
    fn from(typed: TypedPlace) -> Self {
        Self { typed, covered: Vec::new() }
    }
}

impl Builder<'_> {
    pub fn bind_irrefutable(&mut self, pattern: &Pattern, subject: &TypedPlace) -> Flow<()> {
        if let Pattern::Bind(variable, BindingMode::Default | BindingMode::Value, None) = pattern {
            self.variables.insert(*variable, subject.clone());
            return Ok(());
        }
        let unreachable = self.new_exit();
        self.bind(pattern, &mut subject.clone().into(), None, unreachable, self.scopes.len() - 1)
    }

    /// Goes on with the pattern's variables in `scope` if it matches, else takes `mismatch`.
    pub fn bind(
        &mut self,
        pattern: &Pattern,
        subject: &mut Subject,
        guard: Option<&Expr>,
        mismatch: Exit,
        scope: usize,
    ) -> Flow<()> {
        // Alternatives bind different places, and a guard runs once for each that matches.
        let alternatives = match guard.is_some() || pattern.binds(&|_| true) {
            true => pattern.alternatives(),
            false => vec![pattern.clone()],
        };
        let (way, matched, mut kept) = (self.way_to(mismatch), self.new_block(), Vec::new());
        for alternative in &alternatives {
            let next = self.new_exit();
            self.open_scope(ScopeKind::Temporaries);
            let flow = self.bind_alternative(alternative, subject, guard, next, scope);
            let of_guard = self.scopes.split_off(next.depth).remove(0).owned;
            if reached(flow)?.is_some() {
                self.continue_in(Terminator::Goto(matched), next.block);
                kept.push(of_guard);
            }
            self.current = next.block;
        }
        self.continue_in(Terminator::Goto(way), matched);
        // Each copy of the guard has temporaries of its own, at the same positions.
        let most = kept.iter().map(Vec::len).max().ok_or(Stop::Diverged)?;
        for local in (0..most).flat_map(|at| kept.iter().filter_map(move |owned| owned.get(at))) {
            self.schedule(*local, scope);
        }
        Ok(())
    }

    /// What the guard leaves alive goes in the innermost scope.
    fn bind_alternative(
        &mut self,
        pattern: &Pattern,
        subject: &mut Subject,
        guard: Option<&Expr>,
        mismatch: Exit,
        scope: usize,
    ) -> Flow<()> {
        let mut test = Test::new(mismatch.block);
        self.test(pattern, subject.typed.clone(), Access::Value, &mut test)?;
        // rustc leaves out what cannot match, so its moves must not count.
        if subject.covered.iter().any(|earlier| earlier.iter().all(|it| test.variants.contains(it)))
        {
            let dead = self.new_block();
            self.continue_in(Terminator::Goto(mismatch.block), dead);
        } else if guard.is_none() && test.asks_only_variants {
            subject.covered.push(test.variants.clone());
        }
        let homes: Vec<TypedPlace> =
            test.bindings.iter().map(|it| self.declare(it, scope)).collect();
        for (binding, home) in test.bindings.iter().zip(&homes) {
            match binding.access {
                Access::Reference { .. } => {
                    self.assign(home.place.clone(), Rvalue::AddressOf(binding.typed.place.clone()));
                }
                // The guard sees the value where it lies.
                Access::Value => {
                    self.note_order(&binding.typed);
                    self.variables.insert(binding.variable, binding.typed.clone());
                }
            }
        }
        let guarded = guard.map_or(Ok(()), |guard| self.condition(guard, mismatch));
        self.variables
            .extend(test.bindings.iter().map(|it| it.variable).zip(homes.iter().cloned()));
        guarded?;
        for (binding, home) in test.bindings.iter().zip(homes) {
            if binding.access == Access::Value {
                self.assign(home.place.clone(), Rvalue::Use(binding.typed.operand()));
                for source in binding.pieces.iter().chain([&binding.typed]) {
                    self.mark_taken(source, home.place.local);
                }
                self.own(home.place.local, scope);
            }
        }
        Ok(())
    }

    /// Declares the variables of a `let` that has no value.
    pub fn declare_only(&mut self, pattern: &Pattern, ty: TypeRef, scope: usize) -> Flow<()> {
        // The test gives the variables' types.
        let subject = self.new_local(ty);
        let mut test = Test::new(self.new_block());
        self.unreached(|this| {
            this.test(pattern, this.typed_place(subject), Access::Value, &mut test)
        })?;
        // Without a value, variables are declared as they are written, which is how they are numbered.
        sort(&mut test.bindings, |it| it.variable.0);
        for binding in &test.bindings {
            self.declare(binding, scope);
        }
        Ok(())
    }

    /// A variable's own local, which all alternatives of its pattern share.
    fn declare(&mut self, binding: &Binding, scope: usize) -> TypedPlace {
        let ty = match binding.access {
            Access::Value => binding.typed.ty,
            Access::Reference { mutable } => self.types().pointer(binding.typed.ty, mutable),
        };
        let known = self.variables.get(&binding.variable).map(|typed| typed.place.local);
        let local = known.unwrap_or_else(|| self.new_local(ty));
        self.variables.insert(binding.variable, self.typed_place(local));
        self.schedule(local, scope);
        self.typed_place(local)
    }
}

impl Pattern {
    /// In the order that rustc tests them.
    pub fn children(&self) -> Vec<&Self> {
        match self {
            Self::Wild | Self::Equal(_) | Self::Range(..) => Vec::new(),
            Self::Bind(_, _, inner) => inner.as_deref().into_iter().collect(),
            Self::Reference(inner) => vec![inner],
            Self::Record(_, members) => members.iter().map(|(_, inner)| inner).collect(),
            Self::Slice(before, rest, after) => {
                before.iter().chain(rest.as_deref()).chain(after.iter().rev()).collect()
            }
            Self::Either(alternatives) => alternatives.iter().collect(),
        }
    }

    /// The same pattern with other children, in the order of [`Self::children`].
    fn with_children(&self, children: Vec<Self>) -> Self {
        let mut children = children.into_iter();
        let mut next = || children.next().unwrap_or(Self::Wild);
        match self {
            Self::Bind(variable, mode, Some(_)) => {
                Self::Bind(*variable, mode.clone(), Some(next().into()))
            }
            Self::Reference(_) => Self::Reference(next().into()),
            Self::Record(name, members) => Self::Record(
                name.clone(),
                members.iter().map(|(it, _)| (it.clone(), next())).collect(),
            ),
            Self::Slice(before, rest, after) => Self::Slice(
                before.iter().map(|_| next()).collect(),
                rest.as_ref().map(|_| next().into()),
                after.iter().map(|_| next()).collect::<Vec<_>>().into_iter().rev().collect(),
            ),
            _ => self.clone(),
        }
    }

    /// Whether it has a binding whose mode passes `test`.
    pub fn binds(&self, test: &impl Fn(&BindingMode) -> bool) -> bool {
        matches!(self, Self::Bind(_, mode, _) if test(mode))
            || self.children().iter().any(|it| it.binds(test))
    }

    /// Patterns without `|` that together match the same, in the order that Rust tries them.
    fn alternatives(&self) -> Vec<Self> {
        if let Self::Either(alternatives) = self {
            return alternatives.iter().flat_map(Self::alternatives).collect();
        }
        let mut choices = vec![Vec::new()];
        for child in self.children() {
            let options = child.alternatives();
            let extend = |chosen: &Vec<Self>| {
                options
                    .iter()
                    .map(|it| [&chosen[..], std::slice::from_ref(it)].concat())
                    .collect::<Vec<_>>()
            };
            choices = choices.iter().flat_map(extend).collect();
        }
        choices.into_iter().map(|children| self.with_children(children)).collect()
    }
}
