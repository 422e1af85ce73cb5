//! Walks a function's body once, and writes its shadow and its syntax tree side by side.
//!
//! The shadow is the body with *slots* threaded through it. It never runs and is never
//! borrow-checked, but rustc infers the type in each slot, and a *fact* reads it out. The tree
//! refers to facts by position; `hipthreads_abi::description` defines its notation.

mod call;
mod closure;
mod coercion;
mod control;
mod decoys;
mod expression;
mod formatting;
mod hiding;
mod imported;
mod inside;
mod literal;
mod lookup;
mod macro_name;
mod macros;
mod operator;
mod pattern;
mod place;
mod same_receiver;
mod stand_in;
pub mod ties;
mod variant;

use std::collections::HashMap;
use std::fmt::Display;

use hipthreads_abi::description::Word;
use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, quote, quote_spanned};
use syn::visit::Visit;
use syn::{Attribute, Lifetime};

use self::coercion::Source;
pub use self::coercion::is_plain;
use self::place::Look;

use crate::compiler::hygiene;
use crate::errors::{Errors, Fault};
use crate::{compiler, names};

/// One piece of syntax, in both forms.
pub struct Lowered {
    pub shadow: TokenStream,
    pub tree: String,
    /// The values that it may yield, which its context may yet make into a `dyn`.
    sources: Vec<Source>,
    /// Whether it is a place that a closure captures, or a condition that matches one.
    is_capture: bool,
    /// For an early argument: the slot for its parameter's type, and what checks its code after the call.
    later: Option<(Ident, TokenStream)>,
}

impl Lowered {
    fn new(shadow: TokenStream, tree: impl Into<String>) -> Self {
        Self { shadow, tree: tree.into(), sources: Vec::new(), is_capture: false, later: None }
    }

    fn yielding(self, sources: Vec<Source>) -> Self {
        Self { sources, ..self }
    }

    /// Gives the tree the location of `span`.
    fn at(self, span: Span) -> Self {
        let start = span.start();
        Self::new(self.shadow, tree![Word::At, start.line, start.column + 1, self.tree])
    }
}

impl ToTokens for Lowered {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        self.shadow.to_tokens(tokens);
    }
}

impl Display for Lowered {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(&self.tree)
    }
}

/// A list, or an optional part, in the tree's notation.
pub fn list(items: impl IntoIterator<Item = impl Display>) -> String {
    let items: Vec<String> = items.into_iter().map(|item| item.to_string()).collect();
    format!("{} {}", items.len(), items.join(" "))
}

/// The variables that a body may capture.
#[derive(Clone)]
pub enum Enclosing {
    Nothing,
    /// It is in host code, where any unknown lower-case name may be one.
    Unknown,
    Known(Vec<Ident>),
}

/// What a function's callers must know of it: see `Code` in the translator's syntax.
#[derive(Default)]
pub struct Calling {
    pub tracks_caller: Option<usize>,
    pub path: Option<usize>,
    pub call_bounds: Vec<String>,
    pub inferred: Vec<usize>,
}

/// A name in scope. An item has no variable, but hides those outside its block.
struct Binding {
    name: Ident,
    variable: Option<usize>,
    declared: hiding::Declared,
}

struct Loop {
    label: Option<Lifetime>,
    id: usize,
    is_block: bool,
    /// What its `break`s yield.
    sources: Vec<Source>,
}

pub struct Body<'a> {
    errors: &'a mut Errors,
    library: bool,
    /// The variable that holds the gate, if the function has one.
    pub gate: Option<Ident>,
    /// Whether a bound in scope may give a type parameter a `Deref`.
    pub hides_types: bool,
    enclosing: Enclosing,
    captured: Vec<(Ident, usize)>,
    bindings: Vec<Binding>,
    /// How many of the bindings are parameters.
    parameters: usize,
    closure: Option<place::OpenClosure>,
    statements: Vec<stand_in::OpenStatement>,
    /// The outermost binding that the open closure has named, counted from 1. A task's captures are 0.
    outermost_used: usize,
    /// The fact of whether each captured place is `Copy`.
    copy_facts: HashMap<place::PlaceKey, usize>,
    /// For each macro expansion that tokens come from, the fact of its edition.
    editions: HashMap<Option<u32>, usize>,
    loops: Vec<Loop>,
    /// Numbers variables and labels.
    next_id: usize,
    slots: Vec<Ident>,
    /// The calls that read slots, and apart from them the facts that need none.
    facts: Vec<TokenStream>,
    plain_facts: Vec<TokenStream>,
    lookups: lookup::Lookups,
    insides: inside::Insides,
    /// Shadow statements that must come before the statement that is being walked.
    hoisted: TokenStream,
    /// Those of the pattern that is being walked. `None` if it cannot fail.
    ties: Option<Vec<ties::Tie>>,
}

impl<'a> Body<'a> {
    pub fn new(library: bool, enclosing: Enclosing, errors: &'a mut Errors) -> Self {
        Self {
            errors,
            library,
            gate: None,
            hides_types: false,
            enclosing,
            captured: Vec::new(),
            bindings: Vec::new(),
            parameters: 0,
            closure: None,
            statements: Vec::new(),
            outermost_used: usize::MAX,
            copy_facts: HashMap::new(),
            editions: HashMap::new(),
            loops: Vec::new(),
            next_id: 0,
            slots: Vec::new(),
            facts: Vec::new(),
            plain_facts: Vec::new(),
            lookups: lookup::Lookups::default(),
            insides: inside::Insides::default(),
            hoisted: TokenStream::new(),
            ties: None,
        }
    }

    /// Walks a function's code.
    pub fn code(&mut self, calling: &Calling, walk: impl FnOnce(&mut Self) -> Lowered) -> Lowered {
        self.parameters = self.bindings.len();
        let (body, library) = (walk(self), self.library);
        let Calling { tracks_caller, path, call_bounds, inferred } = calling;
        let lists = [list(tracks_caller), list(path), list(call_bounds), list(inferred)].join(" ");
        let tree = tree![Word::Code, library, lists, body];
        Lowered::new(body.shadow, tree)
    }

    /// The fact of a token's edition. One that a macro supplies has that of the macro's crate.
    fn edition(&mut self, span: Span) -> usize {
        let method = Ident::new("into_iter", span);
        let expansion = if self.library { None } else { hygiene(&method) };
        let fact = self.editions.get(&expansion).copied().unwrap_or_else(|| {
            if self.library {
                return self.plain_fact(quote!(Number(2024)));
            }
            // These calls resolve differently in each edition.
            let slot = self.slot(span);
            self.hoisted
                .extend(quote!(#slot.value((__ht::boxed_slice().#method(), [0u8].#method()));));
            self.fact(read("edition_fact", &slot, span))
        });
        self.editions.insert(expansion, fact);
        fact
    }

    /// The expression that builds the description. The shadow's statements go in a closure, which
    /// `place` puts among others that never run.
    pub fn source(
        self,
        name: &Ident,
        tree: &str,
        shadow: TokenStream,
        place: impl FnOnce(TokenStream) -> TokenStream,
    ) -> TokenStream {
        let (slots, plain_facts, text) = (&self.slots, &self.plain_facts, names::plain(name));
        let fresh = slots.iter().map(|_| quote!(__ht::slot()));
        let fresh = self.gated(quote!((#(#fresh,)*)));
        let file = quote_spanned!(name.span()=> ::core::file!());
        let (overflow_checks, lookups) = (compiler::overflow_checks(), &self.lookups);
        let (all, facts) = (names::hidden("facts", Span::call_site()), nested(&self.facts));
        let insides = &self.insides.checks;
        let dead = place(quote!(|| {
            loop {}
            let (#(#slots,)*) = #fresh;
            #shadow
            #insides
            #all.value(#facts);
        }));
        let dead = lookups.with_imported(dead);
        quote!({
            #lookups
            let #all = __ht::slot();
            if false { loop {} #dead }
            __ht::source(
                (#text, ::core::module_path!(), #file, #overflow_checks),
                #tree,
                #all,
                &[#(#plain_facts),*],
            )
        })
    }

    /// Makes rustc keep quiet about a value if the original function has a type error.
    pub fn gated(&self, shadow: TokenStream) -> TokenStream {
        match &self.gate {
            Some(gate) => quote!(#gate.pass(#shadow)),
            None => shadow,
        }
    }

    pub fn take_hoisted(&mut self) -> TokenStream {
        std::mem::take(&mut self.hoisted)
    }

    pub fn take_captured(&mut self) -> Vec<(Ident, usize)> {
        std::mem::take(&mut self.captured)
    }

    /// Adds the fact that a call reads from a slot, and gives its position.
    pub fn fact(&mut self, reading: TokenStream) -> usize {
        self.facts.push(reading);
        self.facts.len() + self.plain_facts.len() - 1
    }

    /// The same for a `Text(..)` or a `Number(..)`.
    pub fn plain_fact(&mut self, query: TokenStream) -> usize {
        let position = self.facts.len() + self.plain_facts.len();
        self.plain_facts.push(quote!((#position, __ht::Query::#query)));
        position
    }

    fn slot(&mut self, span: Span) -> Ident {
        let slot = names::hidden(&format!("slot{}", self.slots.len()), span);
        self.slots.push(slot.clone());
        slot
    }

    /// A new slot, and the fact that the helper `reader` makes of it.
    fn read_slot(&mut self, reader: &str, span: Span) -> (Ident, usize) {
        let slot = self.slot(span);
        let fact = self.fact(read(reader, &slot, span));
        (slot, fact)
    }

    /// Passes a value through a slot, and gives the fact of its type.
    fn typed(&mut self, shadow: impl ToTokens, span: Span) -> (TokenStream, usize) {
        let (slot, fact) = self.read_slot("type_fact", span);
        (through(&slot, "value", quote!(#shadow)), fact)
    }

    fn fresh_id(&mut self) -> usize {
        self.next_id += 1;
        self.next_id
    }

    /// A variable for a desugaring.
    fn fresh_name(&mut self, span: Span) -> Ident {
        names::hidden(&format!("hidden{}", self.fresh_id()), span)
    }

    /// A variable's name in the shadow, which is a closure and so cannot bind `self`.
    pub fn shadow_name(name: &Ident) -> Ident {
        if name == "self" { names::hidden("this", name.span()) } else { name.clone() }
    }

    /// Runs `walk`, and then forgets the names that it bound.
    fn scoped<T>(&mut self, walk: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.bindings.len();
        let result = walk(self);
        self.bindings.truncate(outer);
        result
    }

    /// The variable that a name means. `is_called` if it is followed by arguments.
    fn resolve(&mut self, name: &Ident, is_called: bool) -> Option<usize> {
        let variable = self.find_variable(name, is_called)?;
        let position = self.bindings.iter().position(|it| it.variable == Some(variable));
        self.outermost_used = self.outermost_used.min(position.map_or(0, |at| at + 1));
        Some(variable)
    }

    fn find_variable(&mut self, name: &Ident, is_called: bool) -> Option<usize> {
        let text = names::plain(name);
        let same: Vec<&Binding> =
            self.bindings.iter().rev().filter(|it| names::plain(&it.name) == text).collect();
        let visible = |it: &&&Binding| it.variable.is_none() || hygiene(&it.name) == hygiene(name);
        if let Some(binding) = same.iter().find(visible).or(same.first()) {
            return binding.variable;
        }
        if let Some((_, variable)) =
            self.captured.iter().find(|(known, _)| names::plain(known) == text)
        {
            return Some(*variable);
        }
        let captures = match &self.enclosing {
            Enclosing::Nothing => false,
            Enclosing::Unknown => !is_called && !names::is_capitalised(name),
            Enclosing::Known(outer) => outer.iter().any(|known| names::plain(known) == text),
        };
        captures.then(|| {
            let variable = self.fresh_id();
            self.captured.push((name.clone(), variable));
            variable
        })
    }

    /// What a task inside this body may capture.
    fn visible_variables(&self) -> Enclosing {
        let mut visible = match &self.enclosing {
            Enclosing::Nothing => Vec::new(),
            Enclosing::Unknown => return Enclosing::Unknown,
            Enclosing::Known(outer) => outer.clone(),
        };
        for Binding { name, variable, .. } in &self.bindings {
            match variable {
                Some(_) => visible.push(name.clone()),
                None => visible.retain(|it| names::plain(it) != names::plain(name)),
            }
        }
        Enclosing::Known(visible)
    }

    /// Reports an error, and stands in for the expression.
    fn reject(&mut self, at: impl ToTokens, fault: Fault) -> Lowered {
        // rustc shows the two errors as one, and reports nothing about the type of this one.
        let error = syn::Error::new_spanned(&at, &fault).to_compile_error();
        self.errors.report(at, fault);
        Lowered::new(quote!((#error)), tree![Word::Tuple, 0])
    }

    /// Reports `#[cfg]`, which would make the tree and the code differ.
    pub fn reject_attributes(&mut self, search: impl FnOnce(&mut Conditionals)) {
        search(&mut Conditionals(self.errors));
    }
}

pub struct Conditionals<'a>(&'a mut Errors);

impl Visit<'_> for Conditionals<'_> {
    fn visit_attribute(&mut self, attribute: &Attribute) {
        if attribute.path().is_ident("cfg") {
            self.0.report(attribute, Fault::Cfg);
        }
    }

    // Items are copied whole, with their attributes.
    fn visit_item(&mut self, _: &syn::Item) {}
}

/// A call to the method that reads a fact from a slot, whose errors point at `span`.
pub fn read(reader: &str, slot: impl ToTokens, span: Span) -> TokenStream {
    let reader = names::hidden(reader, span);
    names::respan(quote!(__ht::Reading(#slot).#reader()), span)
}

/// Tuples within tuples, none longer than `List` in `hipthreads-core` takes.
fn nested(parts: &[TokenStream]) -> TokenStream {
    const LONGEST: usize = 16;
    match parts.len() {
        ..=LONGEST => quote!((#(#parts,)*)),
        _ => nested(&Vec::from_iter(parts.chunks(LONGEST).map(nested))),
    }
}

/// A call to a method of a slot, which errors locate where the slot is.
fn through(slot: &Ident, method: &str, arguments: TokenStream) -> TokenStream {
    let method = Ident::new(method, Span::call_site());
    names::respan(quote!(#slot.#method(#arguments)), slot.span())
}
