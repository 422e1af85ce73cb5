//! Tests a place against a pattern, and finds the place of each variable.

use super::builder::{Builder, Instruction, TypedPlace, number, read};
use super::scope::Hint;
use super::syntax::{BindingMode, Expr, Member, Pattern, VariableId};
use super::{Flow, unexpected};
use crate::describe::Fact;
use crate::ir::types::{Scalar, Type, TypeRef};
use crate::ir::{self, BinaryOp, BlockId, Operand, Place, Rvalue, Step, Terminator};

/// How a variable gets its value from the matched place.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    Value,
    Reference { mutable: bool },
}

#[derive(Debug)]
pub struct Binding {
    pub variable: VariableId,
    pub access: Access,
    pub typed: TypedPlace,
    /// The places that `typed` was copied from, for the middle of an array.
    pub pieces: Vec<TypedPlace>,
}

/// Enums, each with the index of a variant.
pub type Variants = Vec<(Place, u32)>;

/// One pattern's test in progress.
pub struct Test {
    mismatch: BlockId,
    pub bindings: Vec<Binding>,
    /// What a place that matches is sure to hold.
    pub variants: Variants,
    /// Whether holding those is enough.
    pub asks_only_variants: bool,
}

impl Test {
    pub fn new(mismatch: BlockId) -> Self {
        Self { mismatch, bindings: Vec::new(), variants: Vec::new(), asks_only_variants: true }
    }
}

impl Builder<'_> {
    pub fn test(
        &mut self,
        pattern: &Pattern,
        mut typed: TypedPlace,
        mut access: Access,
        test: &mut Test,
    ) -> Flow<()> {
        if matches!(
            pattern,
            Pattern::Record(..) | Pattern::Slice(..) | Pattern::Equal(_) | Pattern::Range(..)
        ) {
            while let Some((to, mutable)) = self.translator.describer.referent(typed.ty) {
                typed = typed.then(Step::Deref, to);
                access = Access::Reference {
                    mutable: mutable && access != Access::Reference { mutable: false },
                };
            }
        }
        test.asks_only_variants &= match pattern {
            Pattern::Equal(_) | Pattern::Range(..) | Pattern::Either(_) => false,
            Pattern::Slice(..) => matches!(self.shape(typed.ty), Type::Array(..)),
            _ => true,
        };
        match pattern {
            Pattern::Wild => {}
            Pattern::Bind(variable, mode, inner) => {
                if let Some(inner) = inner {
                    self.test(inner, typed.clone(), access, test)?;
                }
                let access = mode.access(access);
                test.bindings.push(Binding {
                    variable: *variable,
                    access,
                    typed,
                    pieces: Vec::new(),
                });
            }
            Pattern::Reference(inner) => {
                let target = self.deref(&typed, false)?;
                self.test(inner, target, Access::Value, test)?;
            }
            Pattern::Record(name, members) => {
                let variant = self.variant(typed.ty, name)?;
                self.require_variant(&typed, variant, test.mismatch);
                test.variants.push((typed.place.clone(), variant));
                let fields = self.fields(&typed, variant);
                for (member, inner) in members {
                    let declared = self.types().fields(typed.ty, variant);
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
                self.test_sequence(&typed, (before, rest.as_deref(), after), access, test)?;
            }
            Pattern::Equal(Expr::Item(fact)) => {
                let fact = self.fact(*fact);
                let Fact::Constant { ty, bytes } = &fact else { return unexpected(&fact) };
                let value = self.translator.parse_constant(*ty, bytes)?;
                self.test_constant(typed, &value, test.mismatch)?;
            }
            Pattern::Equal(literal) => {
                self.test_bound(&typed, BinaryOp::Eq, literal, test.mismatch)?
            }
            Pattern::Range(low, high, inclusive) => {
                let below = if *inclusive { BinaryOp::Le } else { BinaryOp::Lt };
                for (op, bound) in [(BinaryOp::Ge, low), (below, high)] {
                    if let Some(bound) = bound {
                        self.test_bound(&typed, op, bound, test.mismatch)?;
                    }
                }
            }
            Pattern::Either(alternatives) => {
                let (matched, mismatch) = (self.new_block(), test.mismatch);
                let sure = test.variants.len();
                for alternative in alternatives {
                    test.mismatch = self.new_block();
                    self.test(alternative, typed.clone(), access, test)?;
                    self.continue_in(Terminator::Goto(matched), test.mismatch);
                }
                self.continue_in(Terminator::Goto(mismatch), matched);
                test.mismatch = mismatch;
                test.variants.truncate(sure);
            }
        }
        Ok(())
    }

    fn require_variant(&mut self, subject: &TypedPlace, variant: u32, mismatch: BlockId) {
        if matches!(self.shape(subject.ty), Type::Enum { variants, .. } if variants.len() > 1) {
            let holds = self.holds_variant(subject, variant);
            let (matched, differs) = (self.new_block(), self.new_block());
            self.continue_in(Terminator::Branch(holds, matched, differs), differs);
            self.emit(Instruction::Tested(subject.place.clone(), variant, false));
            self.continue_in(Terminator::Goto(mismatch), matched);
            self.emit(Instruction::Tested(subject.place.clone(), variant, true));
        } else if self.translator.describer.is(subject.ty, |it| it.non_exhaustive) {
            // Nothing can differ, but a closure now captures the whole.
            self.holds_variant(subject, variant);
        }
    }

    fn require_length(
        &mut self,
        sequence: &TypedPlace,
        op: BinaryOp,
        length: usize,
        mismatch: BlockId,
    ) {
        if matches!(self.shape(sequence.ty), Type::Slice(_)) {
            let actual = self.length(sequence);
            let fits = self.compare(op, actual, number(length as u64));
            self.require(fits, true, mismatch);
        }
    }

    fn test_bound(
        &mut self,
        subject: &TypedPlace,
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
        mut subject: TypedPlace,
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
            ir::Value::Pointer(id) | ir::Value::Erased(id, _) => {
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
        sequence: &TypedPlace,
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
            let (typed, pieces) = self.middle(sequence, element, skipped, access);
            test.bindings.push(Binding { variable: *variable, access, typed, pieces });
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

    fn length_less(&mut self, sequence: &TypedPlace, less: u64) -> Operand {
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
        sequence: &TypedPlace,
        element: TypeRef,
        (before, after): (u64, u64),
        access: Access,
    ) -> (TypedPlace, Vec<TypedPlace>) {
        let length = self.length_less(sequence, before + after);
        let ty = match length {
            Operand::Scalar(_, length) => self.types().intern(Type::Array(element, length as u64)),
            _ => sequence.ty,
        };
        if let (Access::Value, Operand::Scalar(_, length)) = (access, &length) {
            let pieces: Vec<TypedPlace> = (0..*length as u64)
                .map(|i| sequence.then(Step::Element(before + i), element))
                .collect();
            let copy = self
                .store(ty, Rvalue::Aggregate(0, pieces.iter().map(TypedPlace::operand).collect()));
            return (self.typed_place(copy), pieces);
        }
        let first = self.first_element(sequence, element);
        let (thin, pointer) = (self.types().pointer(element, true), self.types().pointer(ty, true));
        let start = read(self.store(thin, Rvalue::Offset(first, number(before))));
        let value = match self.shape(ty) {
            Type::Slice(_) => Rvalue::SlicePointer(start, length),
            _ => Rvalue::Cast(start),
        };
        let local = self.store(pointer, value);
        (self.typed_place(local).then(Step::Deref, ty), Vec::new())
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
