//! Patterns. A pattern is tested in full, and its guard run, before anything is moved.

use super::builder::{Builder, Instruction, Spot, number, read};
use super::scope::{Exit, Hint, ScopeKind};
use super::syntax::{BindingMode, Expr, Member, Pattern, VariableId};
use super::{Flow, Stop, reached, unexpected};
use crate::describe::Fact;
use crate::ir::{self, BinaryOp, BlockId, Operand, Rvalue, Step, Terminator};
use crate::types::{Scalar, Type, TypeRef};

/// How a variable gets its value from the matched place.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Access {
    Value,
    Reference { mutable: bool },
}

#[derive(Debug)]
struct Binding {
    variable: VariableId,
    access: Access,
    spot: Spot,
    /// The places that `spot` was copied from, for the middle of an array.
    pieces: Vec<Spot>,
}

/// One pattern's test in progress.
struct Test {
    mismatch: BlockId,
    bindings: Vec<Binding>,
}

impl Builder<'_> {
    pub fn bind_irrefutable(&mut self, pattern: &Pattern, subject: &Spot) -> Flow<()> {
        if let Pattern::Bind(variable, BindingMode::Default | BindingMode::Value, None) = pattern {
            self.variables.insert(*variable, subject.clone());
            return Ok(());
        }
        let unreachable = self.new_exit();
        self.bind(pattern, subject, None, unreachable, self.scopes.len() - 1)
    }

    /// Goes on with the pattern's variables in `scope` if it matches, else takes `mismatch`.
    pub fn bind(
        &mut self,
        pattern: &Pattern,
        subject: &Spot,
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
        subject: &Spot,
        guard: Option<&Expr>,
        mismatch: Exit,
        scope: usize,
    ) -> Flow<()> {
        let mut test = Test { mismatch: mismatch.block, bindings: Vec::new() };
        self.test(pattern, subject.clone(), Access::Value, &mut test)?;
        let homes: Vec<Spot> = test.bindings.iter().map(|it| self.declare(it, scope)).collect();
        for (binding, home) in test.bindings.iter().zip(&homes) {
            match binding.access {
                Access::Reference { .. } => {
                    self.assign(home.place.clone(), Rvalue::AddressOf(binding.spot.place.clone()));
                }
                // The guard sees the value where it lies.
                Access::Value => {
                    drop(self.variables.insert(binding.variable, binding.spot.clone()))
                }
            }
        }
        let guarded = guard.map_or(Ok(()), |guard| self.condition(guard, mismatch));
        self.variables
            .extend(test.bindings.iter().map(|it| it.variable).zip(homes.iter().cloned()));
        guarded?;
        for (binding, home) in test.bindings.iter().zip(homes) {
            if binding.access == Access::Value {
                self.assign(home.place.clone(), Rvalue::Use(binding.spot.operand()));
                for source in binding.pieces.iter().chain([&binding.spot]) {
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
        let mut test = Test { mismatch: self.new_block(), bindings: Vec::new() };
        self.unreached(|this| this.test(pattern, this.spot(subject), Access::Value, &mut test))?;
        // Without a value, variables are declared as they are written, which is how they are numbered.
        test.bindings.sort_by_key(|it| it.variable.0);
        for binding in &test.bindings {
            self.declare(binding, scope);
        }
        Ok(())
    }

    /// A variable's own local, which all alternatives of its pattern share.
    fn declare(&mut self, binding: &Binding, scope: usize) -> Spot {
        let ty = match binding.access {
            Access::Value => binding.spot.ty,
            Access::Reference { mutable } => self.types().pointer(binding.spot.ty, mutable),
        };
        let known = self.variables.get(&binding.variable).map(|spot| spot.place.local);
        let local = known.unwrap_or_else(|| self.new_local(ty));
        self.variables.insert(binding.variable, self.spot(local));
        self.schedule(local, scope);
        self.spot(local)
    }

    fn test(
        &mut self,
        pattern: &Pattern,
        mut spot: Spot,
        mut access: Access,
        test: &mut Test,
    ) -> Flow<()> {
        if matches!(
            pattern,
            Pattern::Record(..) | Pattern::Slice(..) | Pattern::Equal(_) | Pattern::Range(..)
        ) {
            while let Some((to, mutable)) = self.translator.describer.referent(spot.ty) {
                spot = spot.then(Step::Deref, to);
                access = Access::Reference {
                    mutable: mutable && access != Access::Reference { mutable: false },
                };
            }
        }
        match pattern {
            Pattern::Wild => {}
            Pattern::Bind(variable, mode, inner) => {
                if let Some(inner) = inner {
                    self.test(inner, spot.clone(), access, test)?;
                }
                let access = mode.access(access);
                test.bindings.push(Binding {
                    variable: *variable,
                    access,
                    spot,
                    pieces: Vec::new(),
                });
            }
            Pattern::Reference(inner) => {
                let target = self.deref(&spot, false)?;
                self.test(inner, target, Access::Value, test)?;
            }
            Pattern::Record(name, members) => {
                let variant = self.variant(spot.ty, name)?;
                self.require_variant(&spot, variant, test.mismatch);
                let fields = self.fields(&spot, variant);
                for (member, inner) in members {
                    let declared = self.types().fields(spot.ty, variant);
                    let index = match member {
                        Member::Named(name) => {
                            declared.iter().position(|field| field.name == *name)
                        }
                        Member::FromEnd(distance) => declared.len().checked_sub(*distance),
                    };
                    let Some(index) = index else { return unexpected(member) };
                    self.test(inner, fields[index].clone(), access, test)?;
                }
            }
            Pattern::Slice(before, rest, after) => {
                self.test_sequence(&spot, (before, rest.as_deref(), after), access, test)?;
            }
            Pattern::Equal(Expr::Item(fact)) => {
                let fact = self.fact(*fact);
                let Fact::Constant { ty, bytes } = &fact else { return unexpected(&fact) };
                let value = self.translator.parse_constant(*ty, bytes)?;
                self.test_constant(spot, &value, test.mismatch)?;
            }
            Pattern::Equal(literal) => {
                self.test_bound(&spot, BinaryOp::Eq, literal, test.mismatch)?
            }
            Pattern::Range(low, high, inclusive) => {
                let below = if *inclusive { BinaryOp::Le } else { BinaryOp::Lt };
                for (op, bound) in [(BinaryOp::Ge, low), (below, high)] {
                    if let Some(bound) = bound {
                        self.test_bound(&spot, op, bound, test.mismatch)?;
                    }
                }
            }
            Pattern::Either(alternatives) => {
                let (matched, mismatch) = (self.new_block(), test.mismatch);
                for alternative in alternatives {
                    test.mismatch = self.new_block();
                    self.test(alternative, spot.clone(), access, test)?;
                    self.continue_in(Terminator::Goto(matched), test.mismatch);
                }
                self.continue_in(Terminator::Goto(mismatch), matched);
                test.mismatch = mismatch;
            }
        }
        Ok(())
    }

    fn require_variant(&mut self, subject: &Spot, variant: u32, mismatch: BlockId) {
        if matches!(self.shape(subject.ty), Type::Enum { variants, .. } if variants.len() > 1) {
            let holds = self.holds_variant(subject, variant);
            let (matched, differs) = (self.new_block(), self.new_block());
            self.continue_in(Terminator::Branch(holds, matched, differs), differs);
            self.emit(Instruction::Tested(subject.place.clone(), variant, false));
            self.continue_in(Terminator::Goto(mismatch), matched);
            self.emit(Instruction::Tested(subject.place.clone(), variant, true));
        }
    }

    fn require_length(&mut self, sequence: &Spot, op: BinaryOp, length: usize, mismatch: BlockId) {
        if matches!(self.shape(sequence.ty), Type::Slice(_)) {
            let actual = self.length(sequence);
            let fits = self.compare(op, actual, number(length as u64));
            self.require(fits, true, mismatch);
        }
    }

    fn test_bound(
        &mut self,
        subject: &Spot,
        op: BinaryOp,
        bound: &Expr,
        mismatch: BlockId,
    ) -> Flow<()> {
        let bound = match bound {
            Expr::Literal(literal) => self.literal(literal, self.as_scalar(subject.ty))?,
            _ => self.value(bound, Hint::NONE)?,
        };
        let holds = self.compare(op, subject.operand(), bound.operand);
        self.require(holds, true, mismatch);
        Ok(())
    }

    fn test_constant(
        &mut self,
        mut subject: Spot,
        value: &ir::Value,
        mismatch: BlockId,
    ) -> Flow<()> {
        while let Some((to, _)) = self.translator.describer.referent(subject.ty) {
            subject = subject.then(Step::Deref, to);
        }
        match value {
            ir::Value::Bits(bits) => {
                let Some(scalar) = self.as_scalar(subject.ty) else { return unexpected(value) };
                let equal =
                    self.compare(BinaryOp::Eq, subject.operand(), Operand::Scalar(scalar, *bits));
                self.require(equal, true, mismatch);
                Ok(())
            }
            ir::Value::Pointer(id) => {
                let target = self.translator.module.statics[id.index()].value.clone();
                self.test_constant(subject, &target, mismatch)
            }
            // In a named constant only zero-sized elements repeat, and those are all equal.
            ir::Value::Repeat(_, length) => {
                self.require_length(&subject, BinaryOp::Eq, *length as usize, mismatch);
                Ok(())
            }
            ir::Value::Aggregate(variant, values) => {
                self.require_variant(&subject, *variant, mismatch);
                self.require_length(&subject, BinaryOp::Eq, values.len(), mismatch);
                let parts = match self.element_type(subject.ty) {
                    Some(ty) => (0..values.len() as u64)
                        .map(|i| subject.then(Step::Element(i), ty))
                        .collect(),
                    None => self.fields(&subject, *variant),
                };
                parts
                    .into_iter()
                    .zip(values)
                    .try_for_each(|(part, it)| self.test_constant(part, it, mismatch))
            }
        }
    }

    fn test_sequence(
        &mut self,
        sequence: &Spot,
        (before, rest, after): (&[Pattern], Option<&Pattern>, &[Pattern]),
        access: Access,
        test: &mut Test,
    ) -> Flow<()> {
        let Some(element) = self.element_type(sequence.ty) else { return unexpected(sequence) };
        let op = if rest.is_some() { BinaryOp::Ge } else { BinaryOp::Eq };
        // `[..]` reads nothing, so a closure captures nothing for it.
        if rest.is_none() || before.len() + after.len() > 0 {
            self.require_length(sequence, op, before.len() + after.len(), test.mismatch);
        }
        for (index, pattern) in (0..).zip(before) {
            self.test(pattern, sequence.then(Step::Element(index), element), access, test)?;
        }
        if let Some(Pattern::Bind(variable, mode, _)) = rest {
            let (skipped, access) =
                ((before.len() as u64, after.len() as u64), mode.access(access));
            let (spot, pieces) = self.middle(sequence, element, skipped, access);
            test.bindings.push(Binding { variable: *variable, access, spot, pieces });
        }
        // rustc binds these last first, and so drops them first to last.
        for (index, pattern) in after.iter().enumerate().rev() {
            let step = match self.length_less(sequence, (after.len() - index) as u64) {
                Operand::Scalar(_, position) => Step::Element(position as u64),
                position => Step::Index(self.scalar_local(Scalar::U64, Rvalue::Use(position))),
            };
            self.test(pattern, sequence.then(step, element), access, test)?;
        }
        Ok(())
    }

    fn length_less(&mut self, sequence: &Spot, less: u64) -> Operand {
        match self.length(sequence) {
            Operand::Scalar(_, length) => number(length as u64 - less),
            length => read(
                self.scalar_local(Scalar::U64, Rvalue::Binary(BinaryOp::Sub, length, number(less))),
            ),
        }
    }

    /// What `..` matches in an array or slice, and the elements that it was copied from, if it was.
    fn middle(
        &mut self,
        sequence: &Spot,
        element: TypeRef,
        (before, after): (u64, u64),
        access: Access,
    ) -> (Spot, Vec<Spot>) {
        let length = self.length_less(sequence, before + after);
        let ty = match length {
            Operand::Scalar(_, length) => self.types().intern(Type::Array(element, length as u64)),
            _ => sequence.ty,
        };
        if let (Access::Value, Operand::Scalar(_, length)) = (access, &length) {
            let pieces: Vec<Spot> = (0..*length as u64)
                .map(|i| sequence.then(Step::Element(before + i), element))
                .collect();
            let copy =
                self.store(ty, Rvalue::Aggregate(0, pieces.iter().map(Spot::operand).collect()));
            return (self.spot(copy), pieces);
        }
        let first = self.first_element(sequence, element);
        let (thin, pointer) = (self.types().pointer(element, true), self.types().pointer(ty, true));
        let start = read(self.store(thin, Rvalue::Offset(first, number(before))));
        let value = match self.shape(ty) {
            Type::Slice(_) => Rvalue::SlicePointer(start, length),
            _ => Rvalue::Cast(start),
        };
        let local = self.store(pointer, value);
        (self.spot(local).then(Step::Deref, ty), Vec::new())
    }
}

impl BindingMode {
    fn access(&self, default: Access) -> Access {
        match *self {
            Self::Default => default,
            Self::Value => Access::Value,
            Self::Reference(mutable) => Access::Reference { mutable },
        }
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
