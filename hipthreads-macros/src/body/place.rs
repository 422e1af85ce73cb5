//! Variables and their fields, with what rustc knows of their types before instantiation.

use hipthreads_abi::description::Word;
use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, quote};
use syn::Expr;
use syn::spanned::Spanned;

use super::expression::{member_name, start_of, unwrapped};
use super::ties::Subject;
use super::{Binding, Body, Lowered, list, through};
use crate::names;

/// The closure that is being walked.
pub struct OpenClosure {
    /// How many bindings are outside it.
    pub outside: usize,
    /// The same for the innermost `move` closure, which may be this one.
    pub outside_move: Option<usize>,
    /// The trees of the variables that it binds to parts of captures, each with its fact.
    pub parts: Vec<String>,
}

/// A variable, and the text of a place in it.
pub type PlaceKey = (usize, String);

/// A field cannot be borrowed if its struct is packed, and a temporary has no raw address.
#[derive(Clone, Copy)]
pub enum Look {
    Reference,
    Address,
    Value,
}

/// The name at the start of `name.a.b`.
fn root_of(expression: &Expr) -> Option<&Ident> {
    match unwrapped(expression) {
        Expr::Field(it) => root_of(&it.base),
        Expr::Path(it) if it.qself.is_none() => it.path.get_ident(),
        _ => None,
    }
}

/// The shadow of `name.a.b`, from that of the name, with no slot for a field.
fn bare(expression: &Expr, root: &TokenStream) -> TokenStream {
    match unwrapped(expression) {
        Expr::Field(it) => {
            let (base, dot, member) = (bare(&it.base, root), it.dot_token, &it.member);
            quote!(#base #dot #member)
        }
        _ => root.clone(),
    }
}

impl Body<'_> {
    /// A path or a field. How a closure captures it depends on whether its type is `Copy`.
    pub(super) fn place(&mut self, expression: &Expr) -> Lowered {
        let lowered = self.path_or_field(expression);
        let outside = self.closure.as_ref().filter(|_| !self.library).map(|it| it.outside);
        let captured = self.variable_at(expression).filter(|(_, at)| *at < outside);
        let (Some((root, at)), Some(key)) = (captured, self.place_key(expression)) else {
            return lowered;
        };
        let fact = self.copy_facts.get(&key).copied().unwrap_or_else(|| {
            // In a statement of its own, so that the shadow's closure captures as the user's does.
            let root =
                self.stand_in(root, at).unwrap_or(Self::shadow_name(root).into_token_stream());
            let (statement, fact) = self.copy_fact(bare(expression, &root), start_of(expression));
            self.hoisted.extend(statement);
            fact
        });
        self.copy_facts.insert(key, fact);
        Lowered { tree: tree![Word::Copies, fact, lowered.tree], is_capture: true, ..lowered }
    }

    /// The statements that ask the same of the bindings from `first` on, if they were matched
    /// against a capture.
    pub(super) fn bound_parts(&mut self, first: usize, matched: &Lowered) -> TokenStream {
        let mut statements = TokenStream::new();
        for at in (first..self.bindings.len()).filter(|_| matched.is_capture) {
            let Binding { ref name, variable: Some(variable), .. } = self.bindings[at] else {
                continue;
            };
            let (statement, fact) = self.copy_fact(name.to_token_stream(), name.span());
            self.closure.iter_mut().for_each(|it| it.parts.push(format!("{variable} {fact}")));
            statements.extend(statement);
        }
        statements
    }

    fn copy_fact(&mut self, place: TokenStream, span: Span) -> (TokenStream, usize) {
        let slot = self.slot(span);
        let tie = through(&slot, "at", quote!(&raw const #place));
        (quote!(#tie;), self.fact(names::respan(quote!(#slot.copy_fact()), span)))
    }

    /// How the shadow of an expression can be looked at, without moving what the user's does not.
    pub(super) fn look_at(&mut self, expression: &Expr) -> Look {
        match unwrapped(expression) {
            Expr::Field(it) if self.is_place(&it.base) => Look::Address,
            Expr::Field(_) => Look::Value,
            _ => Look::Reference,
        }
    }

    /// The same for what a pattern is matched against.
    pub(super) fn subject(&mut self, expression: &Expr) -> Subject {
        match unwrapped(expression) {
            Expr::Index(_) | Expr::Unary(syn::ExprUnary { op: syn::UnOp::Deref(_), .. }) => {
                Subject::BehindPointer
            }
            Expr::Field(_) | Expr::Path(_) => Subject::Sized(self.look_at(expression)),
            _ => Subject::TEMPORARY,
        }
    }

    fn is_place(&mut self, expression: &Expr) -> bool {
        match unwrapped(expression) {
            Expr::Field(it) => self.is_place(&it.base),
            Expr::Index(it) => self.is_place(&it.expr),
            Expr::Unary(it) => matches!(it.op, syn::UnOp::Deref(_)),
            other => self.variable_at(other).is_some(),
        }
    }

    /// What tells `name.a.b` from every other place.
    pub(super) fn place_key(&mut self, place: &Expr) -> Option<PlaceKey> {
        let root = root_of(place)?;
        let text = bare(place, &Self::shadow_name(root).into_token_stream()).to_string();
        Some((self.resolve(root, false)?, text))
    }

    /// The variable that a place is in, and the position of its binding if it has one.
    fn variable_at<'e>(&mut self, place: &'e Expr) -> Option<(&'e Ident, Option<usize>)> {
        let root = root_of(place)?;
        let variable = self.resolve(root, false)?;
        Some((root, self.bindings.iter().position(|it| it.variable == Some(variable))))
    }

    fn path_or_field(&mut self, expression: &Expr) -> Lowered {
        let field = match unwrapped(expression) {
            Expr::Path(path) => {
                let lowered = self.path(path);
                let variable = self.variable_at(expression);
                let stand_in = variable.and_then(|(name, at)| self.stand_in(name, at));
                return Lowered { shadow: stand_in.unwrap_or(lowered.shadow), ..lowered };
            }
            Expr::Field(field) => field,
            other => return self.expression(other),
        };
        let (base, dot, member) = (self.path_or_field(&field.base), field.dot_token, &field.member);
        let (mut shadow, mut facts) = (base.to_token_stream(), Vec::new());
        if self.may_hide_fields(&field.base) {
            let slot = self.slot(dot.span);
            let tie = match self.variable_at(&field.base) {
                Some(_) => through(&slot, "at", quote!(&raw const #base)),
                None => through(&slot, "tie", quote!(&#base)),
            };
            shadow = quote!((*#tie));
            if self.is_first_inside(&field.base) {
                self.look_inside(&slot, TokenStream::new(), member.span());
            }
            facts.push(self.fact(quote!(#slot.hides_fields())));
            if self.hides_types {
                facts.push(self.fact(quote!(#slot.behind().hides_fields())));
            }
        } else if self.is_first_inside(&field.base) {
            shadow = self.checked_base(&field.base, shadow, member.span());
        }
        let tree = tree![Word::Field, base, member_name(member), list(facts)];
        Lowered::new(quote!(#shadow #dot #member), tree)
    }

    /// The shadow of a value whose field is used, if nothing else takes its type.
    fn checked_base(&mut self, base: &Expr, mut shadow: TokenStream, span: Span) -> TokenStream {
        let outside = self.closure.as_ref().map(|it| it.outside);
        let captured = self.variable_at(base).filter(|(_, at)| *at < outside);
        // A closure must not capture more than the user's does.
        let root = captured.map(|(name, at)| self.stand_in_beyond(outside?, name, at));
        if let Some(None) = root {
            return shadow;
        }
        let slot = self.slot(span);
        if let Some(root) = root.flatten() {
            let tie = Look::Address.tie(&slot, &bare(base, &root));
            self.insides.checks.extend(quote!(#tie;));
        } else {
            let reference = self.look_at(base).tie(&slot, &shadow);
            shadow = quote!((*#reference));
        }
        self.look_inside(&slot, TokenStream::new(), span);
        shadow
    }

    /// Whether a value may be known only by a `Deref` bound. Without such a bound of its own, a
    /// function gets one from a call that returns `impl Trait`.
    fn may_hide_fields(&mut self, base: &Expr) -> bool {
        let first_own = self.closure.as_ref().map_or(self.parameters, |it| it.outside);
        let may_be_result = match unwrapped(base) {
            Expr::Path(_) => self.variable_at(base).is_some_and(|(_, at)| at >= Some(first_own)),
            Expr::Field(_) | Expr::Index(_) | Expr::Tuple(_) | Expr::Struct(_) => false,
            _ => true,
        };
        !self.library && (self.hides_types || may_be_result)
    }
}
