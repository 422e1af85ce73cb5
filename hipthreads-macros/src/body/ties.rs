//! Tells the path in a pattern its generic arguments, by binding the value that it matches.
//!
//! rustc rejects `whole @ Path(part)` where both borrow mutably or one moves, even in dead code.
//! So each such binding gets an arm of its own, in which it is the only one.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, quote};
use syn::Pat;
use syn::parse::Parser;
use syn::visit_mut::{self, VisitMut};

use super::Look;
use crate::names;

/// A binding in a pattern's shadow, and the statement that uses it.
pub type Tie = (Ident, TokenStream);

/// A pattern's shadow without these bindings, and their arms.
pub fn separate(shadow: TokenStream, ties: &[Tie]) -> (TokenStream, TokenStream) {
    let parsed = (!ties.is_empty()).then(|| Pat::parse_multi.parse2(shadow.clone()));
    let Some(Ok(whole)) = parsed else { return (shadow, TokenStream::new()) };
    let keeping = |keeps: &dyn Fn(&Ident) -> bool, is_alone| {
        let mut pattern = whole.clone();
        Unbind { keeps, is_alone, kept: 0 }.visit_pat_mut(&mut pattern);
        pattern.into_token_stream()
    };
    let arms = ties.iter().map(|(own, statement)| {
        let pattern = keeping(&|name| name == own, true);
        quote!(#pattern => { #statement })
    });
    (keeping(&|name| ties.iter().all(|(tied, _)| name != tied), false), arms.collect())
}

/// What a pattern is matched against.
#[derive(Clone, Copy)]
pub enum Subject {
    /// It may be unsized.
    BehindPointer,
    /// It has a size, and is looked at in this way.
    Sized(Look),
}

impl Subject {
    /// A value that no closure captures. It may diverge.
    pub const TEMPORARY: Self = Self::Sized(Look::Value);
}

/// The same as `subject`, after these arms have been tried on it.
pub fn around(subject: impl ToTokens, kind: Subject, arms: TokenStream) -> TokenStream {
    if arms.is_empty() {
        return subject.into_token_stream();
    }
    let place = names::hidden("subject", Span::call_site());
    let reference = match kind {
        Subject::BehindPointer | Subject::Sized(Look::Reference) => quote!(&#subject),
        Subject::Sized(Look::Address) => quote!(__ht::Slot::NEW.at(&raw const #subject)),
        Subject::Sized(Look::Value) => quote!(&{ #subject }),
    };
    let tried = quote!(let #place = #reference; match *#place { #arms _ => {} });
    // Behind a pointer, a pattern could not leave out the variants that have no values.
    match kind {
        Subject::BehindPointer => quote!((*{ #tried #place })),
        Subject::Sized(_) => quote!(({ #tried *#place })),
    }
}

/// Removes bindings, each of which a shadow writes with `@`.
struct Unbind<'a> {
    keeps: &'a dyn Fn(&Ident) -> bool,
    /// Whether one is kept, so that the alternatives without it must go.
    is_alone: bool,
    kept: usize,
}

impl VisitMut for Unbind<'_> {
    fn visit_pat_mut(&mut self, pattern: &mut Pat) {
        if self.is_alone
            && let Pat::Or(alternatives) = pattern
        {
            let found = alternatives.cases.iter().cloned().find_map(|mut case| {
                let before = self.kept;
                self.visit_pat_mut(&mut case);
                (self.kept > before).then_some(case)
            });
            *pattern = found.unwrap_or_else(|| syn::parse_quote!(_));
            return;
        }
        visit_mut::visit_pat_mut(self, pattern);
        if let Pat::Ident(syn::PatIdent { ident, subpat: Some((_, inner)), .. }) = pattern {
            match (self.keeps)(ident) {
                true => self.kept += 1,
                false => *pattern = (**inner).clone(),
            }
        }
    }
}
