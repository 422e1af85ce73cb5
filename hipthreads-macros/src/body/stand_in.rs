//! What a `move` closure's shadow names in place of a captured variable.
//!
//! A shadow looks at whole variables of which the user's code takes only a part. A `move` closure would
//! then own them, so it would not be `Copy`, and a closure around it would not be `Fn`. So the variable's
//! type goes in a slot before the closure, which captures only that.

use proc_macro2::{Ident, TokenStream};
use quote::quote;

use super::{Body, through};
use crate::names;

/// A statement that is being walked.
pub struct OpenStatement {
    /// How many bindings come before it, and how many are outside the closure that it is in.
    bindings: usize,
    outside: Option<usize>,
    /// Each variable that has a stand-in: the position of its binding, its name and its slot.
    slots: Vec<(Option<usize>, Ident, Ident)>,
}

impl Body<'_> {
    /// Walks a statement, and hoists what fills the slots of its stand-ins.
    pub(super) fn with_stand_ins<T>(&mut self, walk: impl FnOnce(&mut Self) -> T) -> T {
        let (bindings, outside) = (self.bindings.len(), self.closure.as_ref().map(|it| it.outside));
        self.statements.push(OpenStatement { bindings, outside, slots: Vec::new() });
        let result = walk(self);
        let later = self.take_hoisted();
        for (_, name, slot) in self.statements.pop().into_iter().flat_map(|it| it.slots) {
            let tie = through(&slot, "at", quote!(&raw const #name));
            self.hoisted.extend(quote!(#tie;));
        }
        self.hoisted.extend(later);
        result
    }

    /// A place of the type of a variable, whose binding is `at`, if it needs one.
    pub(super) fn stand_in(&mut self, name: &Ident, at: Option<usize>) -> Option<TokenStream> {
        let outside = self.closure.as_ref().filter(|_| !self.library)?.outside_move?;
        self.stand_in_beyond(outside, name, at)
    }

    /// The same for a closure that has so many bindings outside it.
    pub(super) fn stand_in_beyond(
        &mut self,
        outside: usize,
        name: &Ident,
        at: Option<usize>,
    ) -> Option<TokenStream> {
        let index = self.statements.iter().position(|it| at < Some(it.bindings))?;
        if at >= Some(outside) || at < self.statements[index].outside {
            return None;
        }
        let name = Self::shadow_name(name);
        let known = self.statements[index].slots.iter().find(|it| it.0 == at && it.1 == name);
        let slot = known.map(|it| it.2.clone()).unwrap_or_else(|| {
            let slot = self.slot(name.span());
            self.statements[index].slots.push((at, name.clone(), slot.clone()));
            slot
        });
        Some(names::respan(quote!((*#slot.unique().take())), name.span()))
    }
}
