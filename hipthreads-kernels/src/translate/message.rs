//! Panics and prints. The device sends the arguments' bytes, and the host formats them.
//!
//! The payload is a nested pair of references to the arguments, followed by what each reference
//! points to, depth first. If that may hold a lock, the thread's id comes next. The address
//! that takes a reply comes last.

use std::cell::RefCell;

use hipthreads_abi::intrinsics::Declaration;
use hipthreads_abi::records::messages::MAX_PAYLOAD;

use super::builder::{Builder, RETURN_VALUE, TypedPlace, Value, number, read};
use super::dispatch::Operation;
use super::place::Extension;
use super::syntax::{Expr, FactId};
use super::{Flow, Glue, unexpected};
use crate::collections::BitSet;
use crate::describe::{Fact, Formatter};
use crate::ir::types::{Scalar, Type, TypeRef};
use crate::ir::{BinaryOp, Intrinsic, Local, Operand, Rvalue, Terminator};

const REPORT: Declaration = Declaration::named("report");
const MESSAGE_BEGIN: Declaration = Declaration::named("message_begin");
const MESSAGE_PUT: Declaration = Declaration::named("message_put");
const MESSAGE_END: Declaration = Declaration::named("message_end");
const THREAD_ID: Declaration = Declaration::named("thread_id");

const UNSHOWABLE: &str =
    "<a message that shows heap data behind a lock, or a `RefCell` of a `dyn` or a slice>\n";

const NO_COPY: &str = "the host cannot format a `Weak`, heap data behind a lock, or a `RefCell` of a \
    `dyn` or a slice for device code";
const TOO_MUCH: &str = "the host formats at most 64 KiB of arguments at a time for device code";

/// Set in the id of a site that panics.
pub const PANIC_SITE: u32 = 1 << 31;

/// Where a message goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MessageKind {
    /// To whoever joins the thread.
    Panic,
    /// To standard output.
    Stdout,
    /// To standard error.
    Stderr,
    /// Back to the thread, which waits for it.
    Reply,
}

/// Something that device code can print or panic with.
#[derive(Clone, Debug)]
pub enum Site {
    Text(MessageKind, String),
    Formatted(MessageKind, Formatter),
    /// The payload is the index and the length.
    OutOfBounds,
}

/// A walk over what a value's references point to, which threads a `u64` through.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Pass {
    /// Adds up its bytes.
    Measure,
    /// Sends it, and moves the message's cursor.
    Send,
}

impl Builder<'_> {
    fn site(&mut self, site: Site) -> Operand {
        let sites = &mut self.translator.sites;
        let known = sites.iter().position(|known| match (known, &site) {
            (Site::Text(a, a_text), Site::Text(b, b_text)) => a == b && a_text == b_text,
            (known, site) => matches!((known, site), (Site::OutOfBounds, Site::OutOfBounds)),
        });
        let prints = matches!(site, Site::Text(kind, _) | Site::Formatted(kind, _) if kind != MessageKind::Panic);
        let index = known.unwrap_or_else(|| {
            sites.push(site);
            sites.len() - 1
        });
        Operand::Scalar(Scalar::U32, (index as u32 | if prints { 0 } else { PANIC_SITE }).into())
    }

    fn intrinsic(&mut self, callee: Declaration, arguments: Vec<Operand>) -> Operand {
        let intrinsic = Intrinsic { callee, generics: Vec::new(), arguments };
        read(self.scalar_local(Scalar::U64, Rvalue::Intrinsic(intrinsic)))
    }

    fn report(&mut self, site: Site, first: Operand, second: Operand) -> Operand {
        let arguments = vec![self.site(site), self.reported_location(), first, second];
        self.intrinsic(REPORT, arguments)
    }

    pub fn panic_if(&mut self, condition: Operand, text: &str) -> Flow<()> {
        self.when(condition, |this| this.panic(text))
    }

    pub fn panic<T>(&mut self, text: &str) -> Flow<T> {
        let code = self.report(Site::Text(MessageKind::Panic, text.into()), number(0), number(0));
        self.unwind(code)
    }

    pub fn panic_out_of_bounds(&mut self, index: Operand, length: Operand) -> Flow<()> {
        let code = self.report(Site::OutOfBounds, index, length);
        self.unwind(code)
    }

    pub fn message(&mut self, kind: MessageKind, fact: FactId, arguments: &[Expr]) -> Flow<Value> {
        let code = match self.fact(fact) {
            Fact::Formatter(formatter) if kind == MessageKind::Reply => {
                self.ask(formatter, arguments)?
            }
            Fact::Text(text) => self.report(Site::Text(kind, text.into()), number(0), number(0)),
            Fact::Formatter(formatter) => {
                let payload = self.payload(arguments)?;
                match self.reaches_unshowable(payload.ty) {
                    true => self.report(Site::Text(kind, UNSHOWABLE.into()), number(0), number(0)),
                    false => self.send(Site::Formatted(kind, formatter), &payload, None)?,
                }
            }
            other => return unexpected(&other),
        };
        match kind {
            MessageKind::Panic => self.unwind(code),
            _ => Ok(self.unit()),
        }
    }

    /// Sends a message that the host replies to, at the address that is its first argument.
    fn ask(&mut self, formatter: Formatter, arguments: &[Expr]) -> Flow<Operand> {
        let mailbox = self.place(&arguments[0], false, Extension::NONE)?;
        let (payload, describer) = (self.payload(&arguments[1..])?, &self.translator.describer);
        // The copy of a weak pointer is empty, which a `Display` could tell.
        let is_weak = |ty| describer.owned(ty).is_some() && describer.followed(ty).is_none();
        let never = self.reaches_unshowable(payload.ty) || self.reaches(payload.ty, &is_weak);
        self.panic_if(Operand::Scalar(Scalar::Bool, never.into()), NO_COPY)?;
        self.send(Site::Formatted(MessageKind::Reply, formatter), &payload, Some(mailbox))
    }

    fn payload(&mut self, arguments: &[Expr]) -> Flow<TypedPlace> {
        let places = self.in_order(arguments.len(), |this, at| {
            this.place(&arguments[at], false, Extension::NONE).inspect(|it| this.note_order(it))
        })?;
        let mut list = self.unit();
        for typed in places.iter().rev() {
            let reference = self.borrow_copy(typed);
            let ty = self.types().tuple(&[reference.ty, list.ty]);
            list = self.aggregate(ty, 0, vec![reference, list]);
        }
        Ok(self.materialize(list, None))
    }

    /// A reference to a copy, because a variable whose address is sent cannot stay in a register.
    fn borrow_copy(&mut self, typed: &TypedPlace) -> Value {
        if matches!(self.shape(typed.ty), Type::Slice(_)) || self.types().layout(typed.ty).size > 64
        {
            return self.borrow(typed, false);
        }
        let copy = self.store(typed.ty, Rvalue::Use(typed.operand()));
        self.borrow(&self.typed_place(copy), false)
    }

    fn send(
        &mut self,
        site: Site,
        payload: &TypedPlace,
        mailbox: Option<TypedPlace>,
    ) -> Flow<Operand> {
        let pointer = self.borrow(payload, false);
        let thread_id = self.reaches_cell(payload.ty).then(|| {
            let call = Intrinsic { callee: THREAD_ID, generics: Vec::new(), arguments: Vec::new() };
            let id = self.scalar_local(Scalar::U64, Rvalue::Intrinsic(call));
            self.typed_place(id)
        });
        let state = self.scalar_local(Scalar::U64, Rvalue::Use(number(0)));
        let ending = || thread_id.iter().chain(&mailbox);
        ending().for_each(|word| self.pass_bytes(Pass::Measure, word, state));
        self.walk_referent(Pass::Measure, pointer.clone(), state);
        if mailbox.is_some() {
            let is_over = self.compare(BinaryOp::Gt, read(state), number(MAX_PAYLOAD));
            self.panic_if(is_over, TOO_MUCH)?;
        }
        let arguments = vec![self.site(site), self.reported_location(), read(state)];
        let cursor = self.intrinsic(MESSAGE_BEGIN, arguments);
        // Owners can form a cycle, which only the measuring gives up on.
        let fits = self.reaches(payload.ty, &|ty| self.is_on_heap(ty));
        let fits = fits.then(|| self.compare(BinaryOp::Le, read(state), number(MAX_PAYLOAD)));
        self.assign(state.into(), Rvalue::Use(cursor));
        let walk = |this: &mut Self| {
            this.walk_referent(Pass::Send, pointer, state);
            Ok(())
        };
        match fits {
            Some(fits) => self.when(fits, walk)?,
            None => walk(self)?,
        }
        ending().for_each(|word| self.pass_bytes(Pass::Send, word, state));
        Ok(self.intrinsic(MESSAGE_END, vec![read(state)]))
    }

    /// Passes over what `pointer` points to, and then over what that refers to.
    pub fn walk_referent(&mut self, pass: Pass, pointer: Value, state: Local) {
        let (key, name) = match pass {
            Pass::Measure => (Glue::MeasureReferents(pointer.ty), "measure_message"),
            Pass::Send => (Glue::SendReferents(pointer.ty), "send_message"),
        };
        let word = self.types().scalar(Scalar::U64);
        let function = self.translator.glue(key, name, &[pointer.ty, word], word, |builder| {
            let (referent, state) =
                (builder.deref(&builder.typed_place(Local(1)), false)?, Local(2));
            let finish = |builder: &mut Builder| {
                builder.assign(RETURN_VALUE.into(), Rvalue::Use(read(state)));
                builder.end_block(Terminator::Return)
            };
            if pass == Pass::Measure && builder.translator.describer.owned(pointer.ty).is_some() {
                let is_over = builder.compare(BinaryOp::Gt, read(state), number(MAX_PAYLOAD));
                builder.when(is_over, finish)?;
            }
            if builder.translator.describer.is_opaque(referent.ty) {
                let rest = vec![Value { operand: read(state), ty: word }];
                let end = builder.dispatch_on(&referent, Operation::Walk(pass), rest, word, None);
                builder.assign(state.into(), Rvalue::Use(read(end)));
            } else if !builder.reaches_unshowable(referent.ty) {
                builder.pass_bytes(pass, &referent, state);
                builder.walk_references(pass, &referent, state)?;
            } else if pass == Pass::Measure {
                // It is behind a `dyn`, so only now is it known. The host is told that it is too long.
                builder.assign(state.into(), Rvalue::Use(number(MAX_PAYLOAD + 1)));
            }
            finish(builder)
        });
        let result = self.emit_call(function, vec![pointer.operand, read(state)], word, None);
        self.assign(state.into(), Rvalue::Use(read(result)));
    }

    /// The size of a value or a slice.
    pub fn size_in_bytes(&mut self, typed: &TypedPlace) -> Operand {
        let bytes = number(self.types().layout(typed.ty).size as u64);
        if !matches!(self.shape(typed.ty), Type::Slice(_)) {
            return bytes;
        }
        let length = self.length(typed);
        read(self.scalar_local(Scalar::U64, Rvalue::Binary(BinaryOp::Mul, bytes, length)))
    }

    fn pass_bytes(&mut self, pass: Pass, typed: &TypedPlace, state: Local) {
        let bytes = self.size_in_bytes(typed);
        let next = match pass {
            Pass::Measure => Rvalue::Binary(BinaryOp::Add, read(state), bytes),
            Pass::Send => {
                let byte = self.types().scalar(Scalar::U8);
                let data = self.first_element(typed, byte);
                Rvalue::Use(self.intrinsic(MESSAGE_PUT, vec![read(state), data, bytes]))
            }
        };
        self.assign(state.into(), next);
    }

    fn walk_references(&mut self, pass: Pass, typed: &TypedPlace, state: Local) -> Flow<()> {
        let walk = |this: &mut Self, part: TypedPlace| this.walk_references(pass, &part, state);
        if self.translator.describer.followed(typed.ty).is_some() {
            self.walk_referent(pass, Value { operand: typed.operand(), ty: typed.ty }, state);
            Ok(())
        } else if !self.holds_references(typed.ty) {
            Ok(())
        } else if self.element_type(typed.ty).is_some() {
            self.for_each_element(typed, walk)
        } else {
            self.for_each_field(typed, Self::holds_references, walk)
        }
    }

    /// Whether `test` holds for a type, a part of it, or anything that a message follows it to.
    fn reaches(&self, ty: TypeRef, test: &dyn Fn(TypeRef) -> bool) -> bool {
        let describer = &self.translator.describer;
        let (pending, mut seen) = (RefCell::new(vec![ty]), BitSet::default());
        let look = |part| {
            pending.borrow_mut().extend(describer.followed(part));
            test(part).then_some(true)
        };
        std::iter::from_fn(|| pending.borrow_mut().pop())
            .any(|ty| seen.insert(ty.0 as usize) && describer.contains(ty, &look))
    }

    fn reaches_cell(&self, ty: TypeRef) -> bool {
        let describer = &self.translator.describer;
        self.reaches(ty, &|ty| {
            describer.is(ty, |it| it.interior_mutability) || describer.is_opaque(ty)
        })
    }

    fn is_on_heap(&self, ty: TypeRef) -> bool {
        self.translator.describer.owned(ty).is_some() || self.translator.describer.is_opaque(ty)
    }

    /// Another thread could free what is behind a lock while it is sent.
    fn reaches_unshowable(&self, ty: TypeRef) -> bool {
        let describer = &self.translator.describer;
        self.reaches(ty, &|ty| {
            let is_lock = describer.is(ty, |it| it.is_lock);
            describer.tail(ty).is_some() || is_lock && self.reaches(ty, &|ty| self.is_on_heap(ty))
        })
    }

    fn holds_references(&self, ty: TypeRef) -> bool {
        let describer = &self.translator.describer;
        describer.contains(ty, &|ty| describer.followed(ty).map(|_| true))
    }
}
