//! Blocks, statements and control flow.

use hipthreads_abi::description::Word;
use proc_macro2::{Span, TokenStream};
use quote::{quote, quote_spanned};
use syn::spanned::Spanned;
use syn::{
    BinOp, Block, Expr, Item, Label, Lifetime, Local, Pat, Stmt, parse_quote, parse_quote_spanned,
};

use super::coercion::is_plain;
use super::expression::start_of;
use super::pattern::with_capitals_bound;
use super::{Body, Loop, Lowered, list, ties};
use crate::errors::Fault;
use crate::names;

impl Body<'_> {
    /// A block whose value is no pointer.
    pub fn block(&mut self, block: &Block) -> Lowered {
        self.block_ending_in(block, &mut Self::expression)
    }

    /// Any other block, with its sources.
    pub fn yielding_block(&mut self, block: &Block) -> Lowered {
        self.block_ending_in(block, &mut Self::source_of)
    }

    pub(super) fn block_ending_in(
        &mut self,
        block: &Block,
        walk_tail: &mut dyn FnMut(&mut Self, &Expr) -> Lowered,
    ) -> Lowered {
        let edition = self.edition(block.brace_token.span.open());
        let (outer_hoisted, outer_bindings) = (self.take_hoisted(), self.bindings.len());
        self.declare_items(block);
        let has_items = block.stmts.iter().any(|it| matches!(it, Stmt::Item(_)));
        if has_items {
            self.lookups.check_again();
        }
        let (mut shadow, mut statements, mut tail) = (TokenStream::new(), Vec::new(), None);
        let mut sources = Vec::new();
        for (index, statement) in block.stmts.iter().enumerate() {
            let (value, semicolon) = match statement {
                Stmt::Item(item) => {
                    shadow.extend(self.item(item));
                    continue;
                }
                Stmt::Local(local) => {
                    let local = self.with_stand_ins(|this| this.local(local));
                    shadow.extend([self.take_hoisted(), local.shadow]);
                    statements.push(local.tree);
                    continue;
                }
                Stmt::Macro(it) => {
                    (self.with_stand_ins(|this| this.macro_call(&it.mac)), it.semi_token)
                }
                Stmt::Expr(it, None) if index + 1 == block.stmts.len() => {
                    (self.with_stand_ins(|this| walk_tail(this, it)), None)
                }
                Stmt::Expr(it, semicolon) => {
                    (self.with_stand_ins(|this| this.expression(it)), *semicolon)
                }
            };
            shadow.extend(self.take_hoisted());
            if semicolon.is_none() && index + 1 == block.stmts.len() {
                shadow.extend(value.shadow);
                (tail, sources) = (Some(value.tree), value.sources);
            } else {
                // A block without a semicolon must be `()`, which may decide a type inside it.
                shadow.extend(if semicolon.is_some() {
                    quote!(#value;)
                } else {
                    quote!(let () = #value;)
                });
                statements.push(tree![Word::Expr, value]);
            }
        }
        if has_items {
            self.lookups.check_again();
        }
        self.hoisted = outer_hoisted;
        self.bindings.truncate(outer_bindings);
        let tree = tree![Word::Block, edition, list(statements), list(tail)];
        let checks = self.still_variables(block, &tree);
        Lowered::new(quote_spanned!(block.brace_token.span=> { #checks #shadow }), tree)
            .yielding(sources)
    }

    /// The shadow's copy of an item. A function inside a device function is one too.
    fn item(&mut self, item: &Item) -> TokenStream {
        let is_marked = |attribute: &syn::Attribute| {
            attribute
                .path()
                .segments
                .last()
                .is_some_and(|it| it.ident == "device" || it.ident == "device_thread")
        };
        match item {
            Item::Use(item) => self.lookups.imported.note(item),
            Item::Static(item) => self.errors.report(item.static_token, Fault::Static),
            Item::Fn(function) if !function.attrs.iter().any(is_marked) => {
                let runtime = names::runtime();
                return quote!(#[#runtime::device] #function);
            }
            _ => {}
        }
        quote!(#item)
    }

    fn local(&mut self, local: &Local) -> Lowered {
        let (pattern, ty) = match &local.pat {
            Pat::Type(typed) => (&*typed.pat, Some(&typed.ty)),
            pattern => (pattern, None),
        };
        let is_coerced = ty.is_some_and(|ty| !is_plain(ty));
        let value = local.init.as_ref().map(|it| self.value_or_constructor(&it.expr, is_coerced));
        let otherwise = local
            .init
            .as_ref()
            .and_then(|init| init.diverge.as_ref())
            .map(|(_, it)| self.branching(it));
        let first = self.bindings.len();
        let (pattern, ties) = match otherwise {
            Some(_) => self.refutable(pattern),
            None => self.declaring(pattern),
        };
        let (keyword, else_shadow) = (local.let_token, otherwise.iter());
        let (mut typing, mut subject, mut fact) = (None, quote!(#value), None);
        if ty.is_some() || value.is_none() {
            let span = ty.map_or(keyword.span, |ty| ty.span());
            let (whole, (slot, known)) = (self.fresh_name(span), self.read_slot("type_fact", span));
            let (ty, value) = (ty.iter(), value.iter());
            typing = Some(quote!(#keyword #whole #(: #ty)* #(= #value)*; #slot.tie(&#whole);));
            (subject, fact) = (quote!(#slot.take()), Some(known));
        }
        let subject = if subject.is_empty() { quote!(__ht::any()) } else { subject };
        let value_itself = local.init.as_ref().filter(|_| fact.is_none());
        let kind = value_itself.map_or(ties::Subject::TEMPORARY, |it| self.subject(&it.expr));
        let subject = ties::around(subject, kind, ties);
        let parts = value.as_ref().map(|value| self.bound_parts(first, value));
        let shadow = quote!(#typing #keyword #pattern = #subject #(else { #else_shadow })*; #parts);
        Lowered::new(shadow, tree![Word::Let, pattern, list(fact), list(&value), list(&otherwise)])
    }

    /// A condition, whose `let` bindings stay in scope. Parentheses would not be legal around one.
    fn condition(&mut self, condition: &Expr) -> Lowered {
        match condition {
            Expr::Let(it) => {
                let (keyword, value) = (it.let_token, self.expression(&it.expr));
                let kind = self.subject(&it.expr);
                let (pattern, ties) = self.refutable(&it.pat);
                let tree = tree![Word::Let, pattern, value];
                let place = ties::around(&value, kind, ties);
                let shadow = quote_spanned!(keyword.span=> #keyword #pattern = #place);
                Lowered { is_capture: value.is_capture, ..Lowered::new(shadow, tree) }
            }
            Expr::Binary(it) if matches!(it.op, BinOp::And(_)) => {
                let (left, right) = (self.condition(&it.left), self.condition(&it.right));
                let (op, is_capture) = (it.op, left.is_capture || right.is_capture);
                let both = Lowered::new(quote!(#left #op #right), tree![Word::And, left, right]);
                Lowered { is_capture, ..both }
            }
            _ => self.expression(condition),
        }
    }

    /// A condition and the block that it guards.
    fn guarded(&mut self, keyword: Span, condition: &Expr, block: &Block, yields: bool) -> Lowered {
        let (edition, first) = (self.edition(keyword), self.bindings.len());
        let (condition, parts, block) = self.scoped(|this| {
            let condition = this.condition(condition);
            let parts = this.bound_parts(first, &condition);
            (condition, parts, if yields { this.yielding_block(block) } else { this.block(block) })
        });
        let shadow = match parts.is_empty() {
            true => quote!(#condition #block),
            false => quote!(#condition { #parts #block }),
        };
        Lowered::new(shadow, tree![Word::If, edition, condition, block]).yielding(block.sources)
    }

    pub(super) fn if_else(&mut self, branch: &syn::ExprIf) -> Lowered {
        let yes = self.guarded(
            branch.if_token.span,
            &branch.cond,
            &branch.then_branch,
            branch.else_branch.is_some(),
        );
        let no = branch.else_branch.as_ref().map(|(_, no)| self.branching(no));
        let (keyword, no_shadow) = (branch.if_token, no.iter());
        let shadow = quote_spanned!(keyword.span=> (#keyword #yes #(else { #no_shadow })*));
        let whole = Lowered::new(shadow, format!("{yes} {}", list(&no)));
        whole.yielding([yes].into_iter().chain(no).flat_map(|it| it.sources).collect())
    }

    pub(super) fn match_arms(&mut self, choice: &syn::ExprMatch) -> Lowered {
        let (keyword, subject) = (choice.match_token, self.expression(&choice.expr));
        let mut ties = TokenStream::new();
        let mut arm = |this: &mut Self, arm: &syn::Arm| {
            let (first, (pattern, own_ties)) = (this.bindings.len(), this.refutable(&arm.pat));
            ties.extend(own_ties);
            let (mut parts, first) = (this.bound_parts(first, &subject), this.bindings.len());
            let guard = arm.guard.as_ref().map(|(_, guard)| this.condition(guard));
            parts.extend(guard.as_ref().map(|guard| this.bound_parts(first, guard)));
            let (guard_shadow, body) = (guard.iter(), this.source_of(&arm.body));
            let shadow = quote!(#pattern #(if #guard_shadow)* => { #parts #body });
            Lowered::new(shadow, format!("{pattern} {} {body}", list(&guard)))
                .yielding(body.sources)
        };
        let arms: Vec<Lowered> =
            choice.arms.iter().map(|it| self.scoped(|this| arm(this, it))).collect();
        let place = ties::around(&subject, self.subject(&choice.expr), ties);
        let shadow = quote_spanned!(keyword.span=> (#keyword #place { #(#arms)* }));
        let whole = Lowered::new(shadow, tree![Word::Match, subject, list(&arms)]);
        whole.yielding(arms.into_iter().flat_map(|it| it.sources).collect())
    }

    /// Walks something that `break` can leave, and gives its label in the tree.
    fn breakable(
        &mut self,
        label: Option<&Label>,
        is_block: bool,
        walk: impl FnOnce(&mut Self) -> Lowered,
    ) -> (usize, Lowered) {
        let id = self.fresh_id();
        self.loops.push(Loop {
            label: label.map(|it| it.name.clone()),
            id,
            is_block,
            sources: Vec::new(),
        });
        let mut inner = self.scoped(walk);
        inner.sources.extend(self.loops.pop().into_iter().flat_map(|it| it.sources));
        (id, inner)
    }

    pub(super) fn block_expression(&mut self, block: &syn::ExprBlock) -> Lowered {
        let Some(label) = &block.label else {
            let block = self.yielding_block(&block.block);
            return Lowered::new(quote!((#block)), block.tree).yielding(block.sources);
        };
        let (id, body) =
            self.breakable(Some(label), true, |this| this.yielding_block(&block.block));
        Lowered::new(quote!((#label #body)), tree![Word::Labelled, id, body]).yielding(body.sources)
    }

    pub(super) fn plain_loop(&mut self, repeat: &syn::ExprLoop) -> Lowered {
        let (label, keyword) = (repeat.label.as_ref(), repeat.loop_token);
        let (id, body) = self.breakable(label, false, |this| this.block(&repeat.body));
        Lowered::new(quote!((#label #keyword #body)), tree![Word::Loop, id, body])
            .yielding(body.sources)
    }

    pub(super) fn while_loop(&mut self, repeat: &syn::ExprWhile) -> Lowered {
        let (label, keyword) = (repeat.label.as_ref(), repeat.while_token);
        let (id, body) = self.breakable(label, false, |this| {
            this.guarded(keyword.span, &repeat.cond, &repeat.body, false)
        });
        Lowered::new(
            quote!((#label #keyword #body)),
            tree![Word::Loop, id, body, 1, Word::Break, id, 0],
        )
    }

    pub(super) fn for_loop(&mut self, repeat: &syn::ExprForLoop) -> Lowered {
        let syn::ExprForLoop { label, pat, expr, body, .. } = repeat;
        let (span, pat) = (start_of(expr), with_capitals_bound(pat));
        let iterator = self.fresh_name(span);
        // A closure must see that the loop moves a `&mut`, as a tuple does.
        let is_captured =
            self.closure.is_some() && matches!(**expr, Expr::Path(_) | Expr::Field(_));
        let expr = if is_captured { quote_spanned!(span=> (#expr,).0) } else { quote!(#expr) };
        let desugared = self.expression(&parse_quote_spanned! {span=>
            match ::core::iter::IntoIterator::into_iter(#expr) {
                mut #iterator => #label loop {
                    match ::core::iter::Iterator::next(&mut #iterator) {
                        ::core::option::Option::None => break,
                        ::core::option::Option::Some(#pat) => { let () = #body; }
                    }
                },
            }
        });
        Lowered::new(desugared.shadow, tree![Word::Scoped, desugared.tree])
    }

    pub(super) fn question_mark(&mut self, question: &syn::ExprTry) -> Lowered {
        let (span, inner) = (question.question_token.span, &question.expr);
        let value = self.fresh_name(span);
        let branch: Expr = parse_quote_spanned!(span=> __ht::Try::branch(#inner));
        let leave: Expr = parse_quote_spanned!(span=> __ht::FromResidual::from_residual(#value));
        self.branching(&parse_quote! {
            match #branch {
                ::core::result::Result::Ok(#value) => #value,
                ::core::result::Result::Err(#value) => return #leave,
            }
        })
    }

    /// rustc reports a jump that has no target.
    fn target(&self, label: Option<&Lifetime>) -> usize {
        let is_target =
            |it: &&Loop| label.map_or(!it.is_block, |label| it.label.as_ref() == Some(label));
        let mut candidates = self.loops.iter().rev().filter(is_target);
        let same_expansion = |it: &&Loop| {
            it.label
                .iter()
                .zip(label)
                .all(|(a, b)| super::hygiene(&a.ident) == super::hygiene(&b.ident))
        };
        candidates.clone().find(same_expansion).or(candidates.next()).map_or(0, |it| it.id)
    }

    pub(super) fn break_out(&mut self, jump: &syn::ExprBreak) -> Lowered {
        let (keyword, label) = (jump.break_token, jump.label.as_ref());
        let value = jump.expr.as_ref().map(|value| self.source_of(value));
        let id = self.target(label);
        if let Some(target) = self.loops.iter_mut().find(|it| it.id == id) {
            target.sources.extend(value.iter().flat_map(|it| it.sources.clone()));
        }
        Lowered::new(quote!((#keyword #label #value)), tree![Word::Break, id, list(&value)])
    }

    pub(super) fn continue_loop(&mut self, jump: &syn::ExprContinue) -> Lowered {
        Lowered::new(quote!((#jump)), tree![Word::Continue, self.target(jump.label.as_ref())])
    }
}
