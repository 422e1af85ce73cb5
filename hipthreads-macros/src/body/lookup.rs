//! Checks that a name in a body means what the twin or the tree takes it for.
//!
//! `bridge::lookup` in `hipthreads-core` explains the check of a method.

use std::collections::HashSet;

use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, format_ident, quote};
use syn::spanned::Spanned;
use syn::{Expr, ExprMethodCall, Index, Path};

use super::expression::unwrapped;
use super::place::PlaceKey;
use super::{Body, Look, through};
use crate::{compiler, names};

/// How many times a call can dereference its receiver, as in `bridge::lookup::Search`.
const STEPS: usize = 6;

/// The macros that are translated by name. rustc itself expands the others that device code has.
const TRANSLATED_MACROS: &str = "assert assert_eq assert_ne debug_assert debug_assert_eq \
    debug_assert_ne eprint eprintln matches print println todo unimplemented unreachable task";

/// With those that start with `fetch_`, the methods by which threads share a value.
const SHARING_METHODS: &str = "load store swap compare_exchange compare_exchange_weak lock try_lock \
    read write get_or_init";

/// The names that a body calls, for which its shadow declares traits.
#[derive(Default)]
pub struct Lookups {
    /// Each method's name and number of arguments, and the module of its decoy.
    decoys: Vec<(Ident, usize, Ident)>,
    twins: Vec<Ident>,
    /// The twins that are looked up on `_`, where a second trait would be ambiguous.
    inferred: Vec<Ident>,
    /// The places and methods that have been checked with the traits that are in scope now.
    checked: HashSet<(PlaceKey, String)>,
}

impl Lookups {
    /// Called where the traits in scope may change.
    pub fn check_again(&mut self) {
        self.checked.clear();
    }

    /// Has rustc say in our words if this twin is missing.
    pub fn expect(&mut self, twin: &Ident, owner_is_inferred: bool) {
        let list = if owner_is_inferred { &mut self.inferred } else { &mut self.twins };
        if !list.contains(twin) {
            list.push(twin.clone());
        }
    }

    fn decoy(&mut self, method: &Ident, arity: usize) -> Ident {
        if let Some((.., module)) = self.decoys.iter().find(|it| it.0 == *method && it.1 == arity) {
            return module.clone();
        }
        // The shadow of a nested function is in the scope of this one.
        let (start, index) = (method.span().start(), self.decoys.len());
        let module = format_ident!("__decoy_{}_{}_{index}", start.line, start.column);
        self.decoys.push((method.clone(), arity, module.clone()));
        module
    }
}

impl ToTokens for Lookups {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        if self.twins.is_empty() {
            return;
        }
        let (private, name) = (names::private(), decoy_trait());
        let generated = |name: &Ident| Ident::new_raw(&names::plain(name), Span::call_site());
        for (method, arity, module) in &self.decoys {
            let parameters = vec![quote!(_: ()); *arity];
            let [decoy, twin] = [generated(method), generated(&names::twin_of(method))].map(
                |name| quote!(fn #name(self, #(#parameters),*) -> #private::Decoy { loop {} }),
            );
            tokens.extend(quote! {
                mod #module {
                    pub struct Filler;
                    impl Filler { pub #decoy pub #twin }
                    pub trait #name: ::core::marker::Sized { #decoy }
                    impl<T> #name for T {}
                }
            });
        }
        let twins = self.twins.iter().filter(|it| !self.inferred.contains(it)).map(generated);
        tokens.extend(quote! {
            trait __DeviceMethods { #(fn #twins(&mut self) {})* }
            impl<T: ?::core::marker::Sized + __ht::HasItOnDevice> __DeviceMethods for T {}
        });
    }
}

/// Whether the crate can import the two assertions of `pretty_assertions`, which only word a failure differently.
/// No check can accept those and `std`'s but no third, so any that act like them are then accepted.
fn may_be_pretty() -> bool {
    compiler::is_crate(&Ident::new("pretty_assertions", Span::call_site()))
}

/// rustc lists it beside a host-only trait that has the method too, and offers it for a misspelt one.
fn decoy_trait() -> Ident {
    Ident::new("DoNotImport_ChecksThatAMethodHasDeviceAttribute", Span::call_site())
}

impl Body<'_> {
    /// The call of a twin on a receiver, which is an error if another method comes first.
    pub(super) fn unless_hidden(
        &mut self,
        (receiver, look): (TokenStream, Look),
        call: TokenStream,
        written: &ExprMethodCall,
    ) -> (TokenStream, usize) {
        let (method, arity) = (&written.method, written.args.len());
        let span = method.span();
        let (slot, module) = (self.slot(span), self.lookups.decoy(method, arity));
        let reference = match look {
            Look::Reference => through(&slot, "tie", quote!(&#receiver)),
            Look::Address => through(&slot, "at", quote!(&raw const #receiver)),
            Look::Value => through(&slot, "tie", quote!(&{ #receiver })),
        };
        let [twin, passed, last] = ["twin", "passed", "last"].map(|it| names::hidden(it, span));
        let steps = (0..3 * STEPS).map(|at| {
            let (step, part) = (Index::from(at / 3), Index::from(at % 3));
            quote!(#passed.#step.#part)
        });
        let (arguments, name) = (vec![quote!(loop {}); arity], decoy_trait());
        // rustc suggests no rewrite of a macro's own call.
        let probe = Ident::new_raw(&names::plain(method), Span::mixed_site().located_at(span));
        let checks = steps.chain([quote!(#last.1), quote!(#last.2)]).map(|receiver| {
            let receiver = names::respan(quote!(*#receiver), span);
            let result = names::respan(quote!((#receiver).#probe(#(#arguments),*)), span);
            names::respan(quote!(__ht::no_other_method(#result);), span)
        });
        let search = quote!(#twin.search(#slot, #module::Filler).earlier_receivers());
        let search = names::respan(search, span);
        let repeated = self.repeated(written, &twin, &module);
        // The `if` keeps the arguments from making the call diverge.
        let shadow = quote!(({
            let #twin = (*#reference) #call;
            if false {
                use #module::#name as _;
                let #last = #search;
                let #passed = #last.0;
                #(#checks)*
            }
            if false { #repeated }
            #twin
        }));
        self.called(shadow, TokenStream::new(), span)
    }

    /// Whether this may be the first call of a method on its receiver. The check is costly, and a
    /// variable or a field of one finds the same method again until a block brings in a trait.
    pub(super) fn is_first_lookup(&mut self, receiver: &Expr, method: &Ident) -> bool {
        let Some(place) = self.place_key(receiver) else { return true };
        self.lookups.checked.insert((place, names::plain(method)))
    }

    /// Adds our advice to rustc's error, if a method of an atomic or a lock is called on a `static`.
    pub(super) fn check_static(&mut self, receiver: &Expr, method: &Ident) {
        let path = match unwrapped(receiver) {
            Expr::Field(it) => return self.check_static(&it.base, method),
            Expr::Index(it) => return self.check_static(&it.expr, method),
            Expr::Path(it) if it.qself.is_none() && self.is_capitalised_item(&it.path) => &it.path,
            _ => return,
        };
        let is_associated = path.segments.iter().rev().skip(1).any(|it| names::is_type(&it.ident));
        let is_static = path.segments.last().is_some_and(|it| !names::is_camel_case(&it.ident));
        let shares =
            names::listed(SHARING_METHODS, method) || names::plain(method).starts_with("fetch_");
        if shares && is_static && !is_associated {
            let item = quote!(__ht::Gate::of(|| __moves_it(&())).item());
            let item = names::respan(item, path.span());
            let check = names::respan(quote!(__ht::no_static(#item)), path.span());
            self.hoisted.extend(quote!({
                use __ht::Opens as _;
                fn __moves_it(_: &()) -> impl ::core::marker::Sized {
                    let _ = || #path;
                    ::core::marker::PhantomPinned
                }
                #check;
            }));
        }
    }

    /// Makes it an error if this path names a macro other than the one that is translated.
    pub(super) fn check_macro(&mut self, path: &Path) {
        let (Some(first), Some(last)) = (path.segments.first(), path.segments.last()) else {
            return;
        };
        if self.library || names::listed("core std", &first.ident) {
            return;
        }
        // A variable of that name would be an error in a `use`.
        let name = names::hidden(&names::plain(&last.ident), last.ident.span());
        // `core` and `std` each have their own, so an imported one is only asked to act like them.
        if name == "panic" {
            let check =
                quote!(const fn this_macro_must_be_the_standard_panic() -> ! { #path!(""); });
            let check = names::respan(check, name.span());
            self.hoisted.extend(quote!({
                { use ::core::panic; use #name as _; }
                #check
            }));
        } else if names::listed("assert_eq assert_ne", &name) && may_be_pretty() {
            // It must evaluate and borrow each operand once, and the message only if it never returns.
            let check = quote!(
                fn this_macro_must_act_like_the_standard_one<T: ::core::cmp::PartialEq + ::core::fmt::Debug>(
                    [a, b, c, d, message]: [T; 5],
                ) -> [T; 5] {
                    let (e, f, g, h);
                    #path!(*{ e = a; &e }, *{ f = b; &f });
                    #path!(*{ g = c; &g }, *{ h = d; &h }, "{:?}", { message });
                    [e, f, g, h, message]
                }
            );
            let check = names::respan(check, name.span());
            self.hoisted.extend(quote!({ #check }));
        } else if names::listed(TRANSLATED_MACROS, &name) {
            let import = path.get_ident().is_none().then(|| quote!(use #path;));
            let private = names::private();
            self.hoisted.extend(quote!({
                #import
                { use #private::macros_that_device_code_understands::*; use #name as _; }
            }));
        }
    }
}
