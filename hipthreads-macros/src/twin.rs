//! A function's twin: its signature, and the description that its return type stands for.

use hipthreads_abi::description::Word;
use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, quote};
use syn::spanned::Spanned;
use syn::visit::Visit;
use syn::visit_mut::VisitMut;
use syn::{Block, FnArg, Generics, Pat, ReturnType, Signature, Type, TypePath, parse_quote};

use crate::body::{Body, Calling, Enclosing, is_plain, list, read, ties};
use crate::bounds::{self, Kind, Parameters, Strengthen};
use crate::errors::{Errors, Fault};
use crate::second_run::{self, Purpose};
use crate::{names, outlives};

/// A function that gets a twin.
pub struct Function<'a> {
    pub signature: &'a Signature,
    /// Those of the `impl` or trait around it.
    pub outer: &'a Generics,
    pub library: bool,
}

/// How the description checks the type of a parameter or of the result.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Check {
    DeviceType,
    Capture,
    /// What an `owned` thread can take.
    Owned,
    /// The macro has reported it.
    Rejected,
}

/// What a description says beyond the function's code.
#[derive(Default)]
pub struct Extras {
    /// The struct that carries a free function's twin.
    pub carrier: Option<Ident>,
    /// Whether the function is a trait's method.
    pub of_trait: bool,
    /// For each parameter and then the result. Any that are left out are `DeviceType`.
    pub checks: Vec<Check>,
    /// It reports its panics at its caller if one of these is true.
    pub tracks_caller: Vec<TokenStream>,
    /// Runs when the function is described.
    pub prologue: TokenStream,
    /// Whether the `impl` of the twin also has the function's [`Function::gate_copy`].
    pub gated: bool,
}

impl Function<'_> {
    pub fn parameters(&self) -> Parameters {
        Parameters::of(&[self.outer, &self.signature.generics])
    }

    /// The associated types of type parameters that the function mentions.
    pub fn projections(&self, roots: &Parameters, block: Option<&Block>) -> Vec<TypePath> {
        roots.projections(|search| {
            search.visit_signature(self.signature);
            block.into_iter().for_each(|block| search.visit_block(block));
        })
    }

    pub fn diverges(&self) -> bool {
        matches!(&self.signature.output, ReturnType::Type(_, ty) if matches!(**ty, Type::Never(_)))
    }

    pub fn output(&self) -> Type {
        let private = names::private();
        match &self.signature.output {
            ReturnType::Default => parse_quote!(()),
            _ if self.diverges() => parse_quote!(#private::Never),
            ReturnType::Type(_, ty) => (**ty).clone(),
        }
    }

    /// The twin's names for its parameters.
    pub fn arguments(&self) -> Vec<Ident> {
        let name = |(index, input): (usize, &FnArg)| match input {
            FnArg::Receiver(receiver) => Ident::new("self", receiver.self_token.span),
            FnArg::Typed(typed) => names::hidden(&format!("argument{index}"), typed.pat.span()),
        };
        self.signature.inputs.iter().enumerate().map(name).collect()
    }

    /// The twin's signature, which also bounds these associated types.
    pub fn twin_signature(&self, name: Ident, projections: &[TypePath]) -> Signature {
        self.signature_from(None, name, projections)
    }

    /// The origin of the twin of a method of a user's trait.
    pub fn origin_in_trait(&self) -> TokenStream {
        let (private, assumed) = (names::private(), outlives::of_method(self.signature));
        quote!(#private::OfTrait<#assumed>)
    }

    /// The signature of a twin whose calls are checked by its origin.
    pub fn signature_from(
        &self,
        origin: Option<TokenStream>,
        name: Ident,
        projections: &[TypePath],
    ) -> Signature {
        let (private, mut output) = (names::private(), self.output());
        Strengthen.visit_type_mut(&mut output);
        let mut inputs = self.signature.inputs.clone();
        for (input, name) in inputs.iter_mut().zip(self.arguments()) {
            if let FnArg::Typed(typed) = input {
                (typed.attrs, *typed.pat) = (Vec::new(), parse_quote!(#name));
                Strengthen.visit_type_mut(&mut typed.ty);
            } else if let FnArg::Receiver(receiver @ syn::Receiver { reference: None, .. }) = input
            {
                receiver.mutability = None;
            }
        }
        let mut twin = Signature {
            constness: None,
            asyncness: None,
            unsafety: None,
            abi: None,
            variadic: None,
            ident: name,
            generics: bounds::on_device(&self.signature.generics, projections),
            inputs,
            ..self.signature.clone()
        };
        let receiver = self.signature.receiver().map_or(quote!(()), |it| it.ty.to_token_stream());
        let origin = origin.or_else(|| {
            let hides_lifetimes = !self.library && bounds::is_opaque(&output);
            hides_lifetimes.then(|| outlives::of_function(&mut twin, self.outer))
        });
        twin.output =
            parse_quote!(-> #private::Twin<impl #private::Describe, #output, #receiver, #origin>);
        twin
    }

    /// The body of the twin of a function that has code.
    pub fn describe(&self, block: &Block, extras: &Extras, errors: &mut Errors) -> TokenStream {
        // Only a shadow says what an `impl Trait` stands for.
        if second_run::purpose() == Some(Purpose::Mir) && !bounds::is_opaque(&self.output()) {
            return empty_body();
        }
        self.check_signature(errors);
        let mut body = Body::new(self.library, Enclosing::Nothing, errors);
        body.reject_attributes(|search| {
            self.signature.inputs.iter().for_each(|input| search.visit_fn_arg(input));
            search.visit_block(block);
        });
        body.gate =
            (extras.gated && self.has_gate()).then(|| names::hidden("gate", Span::call_site()));
        // Only a trait's default method has a prologue, and its `Self` is known by its bounds.
        body.hides_types =
            !extras.prologue.is_empty() || bounds::may_give_deref(self.outer, self.signature);
        let header = self.header(&mut body, &extras.checks);
        let gate = body.gate.as_ref().map(|gate| {
            let (copy, slots) = (self.gate_name(), &header.slots);
            let turbofish = bounds::turbofish(&self.signature.generics);
            quote! {
                use __ht::Opens as _;
                let #gate = __ht::Gate::of(|| Self::#copy #turbofish(#(#slots.take(),)* &())).open();
            }
        });
        let path = extras.carrier.as_ref().map(|it| quote!(__ht::type_name::<#it>()));
        let path = path.or(extras.of_trait.then(|| quote!("")));
        let path = path.map(|text| body.plain_fact(quote!(Text(#text))));
        let Header { prelude, bindings, tree, call_bounds, result, .. } = header;
        let inferred = bounds::inferred_parameters(self.signature);
        let tracks_caller =
            Some(&extras.tracks_caller).filter(|it| !it.is_empty() && !self.library);
        let tracks_caller =
            tracks_caller.map(|it| body.plain_fact(quote!(Number((#(#it)||*) as u64))));
        let calling = Calling { tracks_caller, path, call_bounds, inferred };
        let code = body.code(&calling, |body| {
            let block = if is_plain(&self.output()) {
                body.block(block)
            } else {
                body.yielding_block(block)
            };
            body.settled(block)
        });
        let (hoisted, shadow, prologue) = (body.take_hoisted(), code.shadow, &extras.prologue);
        let result = body.gated(quote!(#result));
        let (tree, slots) = (format!("{tree} {}", code.tree), &prelude.inside);
        let source = body.source(
            &self.signature.ident,
            &tree,
            quote!(#hoisted #bindings return #shadow;),
            |closure| quote!(#slots #gate #result.returned_by(#closure);),
        );
        prelude.around(quote!(#prologue #source))
    }

    /// A closure needs its return type written, and `impl Trait` cannot be.
    fn has_gate(&self) -> bool {
        let is_needed = !self.library && second_run::purpose().is_none();
        is_needed && self.signature.asyncness.is_none() && !bounds::is_opaque(&self.output())
    }

    fn gate_name(&self) -> Ident {
        quote::format_ident!("{}__checked", self.signature.ident)
    }

    /// The copy of the function that tells its shadow whether it has type errors, or a type in its
    /// signature that the device lacks: see `bridge::gate`.
    pub fn gate_copy(
        &self,
        block: &Block,
        twin: &Signature,
        checks: &[Check],
    ) -> Option<TokenStream> {
        let kinds = self.parameters();
        let written = self.signature.inputs.iter().map(|input| match input {
            FnArg::Receiver(receiver) => (*receiver.ty).clone(),
            FnArg::Typed(typed) => (*typed.ty).clone(),
        });
        let written = written.chain((!self.diverges()).then(|| self.output())).enumerate();
        let types = written.filter(|(_, ty)| is_checked_by_copy(ty)).map(|(index, ty)| {
            let slot = names::hidden(&format!("parameter{index}"), ty.span());
            let check = checks.get(index).copied().unwrap_or(Check::DeviceType);
            let query = query(kinds.kind_of_type(&ty), check, slot.to_token_stream());
            quote!(let #slot = __ht::Slot::<#ty>::NEW; #query;)
        });
        let private = names::private();
        let (inputs, output) = (self.signature.inputs.iter(), &self.signature.output);
        let (name, silence) = (self.gate_name(), names::silence());
        let (generics, where_clause) = (&twin.generics, &twin.generics.where_clause);
        let output =
            if matches!(output, ReturnType::Default) { quote!(-> ()) } else { quote!(#output) };
        self.has_gate().then(|| {
            quote! {
                #silence
                fn #name #generics(#(#inputs,)* _: &()) -> impl Sized #where_clause {
                    loop {}
                    { use #private as __ht; #(#types)* }
                    let _ = || #output { loop {} #block };
                    ::core::marker::PhantomPinned
                }
            }
        })
    }

    /// The body of the twin of an intrinsic or builtin, whose tree starts with `tag`.
    pub fn describe_primitive(&self, tag: Word, errors: &mut Errors) -> TokenStream {
        let mut body = Body::new(true, Enclosing::Nothing, errors);
        let Header { prelude, tree, .. } = self.header(&mut body, &[]);
        let kinds = self.parameters();
        let generics =
            self.signature.generics.params.iter().filter_map(|parameter| match parameter {
                syn::GenericParam::Type(syn::TypeParam { ident, .. }) => {
                    let slot = quote!(__ht::Slot::<#ident>::NEW);
                    Some(body.fact(query(
                        kinds.kind_of_type(&parse_quote!(#ident)),
                        Check::DeviceType,
                        slot,
                    )))
                }
                syn::GenericParam::Const(syn::ConstParam { ident, .. }) => {
                    Some(body.plain_fact(quote!(Number(#ident as u64))))
                }
                syn::GenericParam::Lifetime(_) => None,
            });
        let tree = format!("{tree} {tag} {}", list(generics));
        self.without_code(body, prelude, &tree)
    }

    /// The body of the twin of an entry of a module that rustc compiles. `module` is its description.
    pub fn describe_compiled(
        &self,
        module: &TokenStream,
        entry: u64,
        errors: &mut Errors,
    ) -> TokenStream {
        // Its parameters may have patterns that device code cannot.
        let mut signature = self.signature.clone();
        for input in &mut signature.inputs {
            if let FnArg::Typed(typed) = input {
                *typed.pat = parse_quote!(_);
            }
        }
        let mut body = Body::new(true, Enclosing::Nothing, errors);
        let Header { prelude, tree, .. } =
            Function { signature: &signature, ..*self }.header(&mut body, &[]);
        let module = body.plain_fact(quote!(Ask(|_| __ht::Fact::Compiled(&#module))));
        self.without_code(body, prelude, &format!("{tree} {} {module} {entry}", Word::Compiled))
    }

    fn without_code(&self, body: Body, prelude: Prelude, tree: &str) -> TokenStream {
        let slots = &prelude.inside;
        let source = body.source(
            &self.signature.ident,
            tree,
            TokenStream::new(),
            |closure| quote!(#slots let _ = #closure;),
        );
        prelude.around(source)
    }

    fn check_signature(&self, errors: &mut Errors) {
        let Signature { asyncness, unsafety, abi, variadic, .. } = self.signature;
        let qualifiers = [
            (asyncness.to_token_stream(), Fault::Async),
            (unsafety.to_token_stream(), Fault::Unsafe),
            (quote!(#abi #variadic), Fault::Extern),
        ];
        for (tokens, fault) in qualifiers.into_iter().filter(|(tokens, _)| !tokens.is_empty()) {
            errors.report(tokens, fault);
        }
    }

    fn header(&self, body: &mut Body, checks: &[Check]) -> Header {
        let kinds = self.parameters();
        let (mut prelude, mut bindings, mut slots) =
            (Prelude::default(), TokenStream::new(), Vec::new());
        let (mut callables, mut call_bounds, mut parameters) = (Vec::new(), Vec::new(), Vec::new());
        let mut note = |kind: Kind, fact: usize, is_bounded_here: bool| {
            if let Kind::Callable(bound) = kind {
                callables.push(fact);
                call_bounds.extend(is_bounded_here.then(|| format!("{fact} {bound}")));
            }
            fact
        };
        for (name, kind) in kinds.0.iter().filter(|(_, kind)| matches!(kind, Kind::Callable(_))) {
            note(
                *kind,
                body.fact(read("callable_fact", quote!(__ht::Slot::<#name>::NEW), name.span())),
                true,
            );
        }
        let mut describe_type =
            |body: &mut Body, index: usize, ty: &Type, argument: Option<&Ident>| {
                let slot = names::hidden(&format!("parameter{index}"), ty.span());
                prelude.declare(&slot, ty, argument);
                let check = checks.get(index).copied().unwrap_or(Check::DeviceType);
                let kind = kinds.kind_of_type(ty);
                let described = match argument.is_none() && self.diverges() {
                    true => quote!(__ht::Slot::<::core::convert::Infallible>::NEW),
                    false if is_checked_by_copy(ty) => body.gated(slot.to_token_stream()),
                    false => slot.to_token_stream(),
                };
                (note(kind, body.fact(query(kind, check, described)), bounds::is_opaque(ty)), slot)
            };
        for (index, (input, argument)) in
            self.signature.inputs.iter().zip(self.arguments()).enumerate()
        {
            let (pattern, ty): (Pat, &Type) = match input {
                FnArg::Receiver(receiver) => (self_pattern(receiver), &receiver.ty),
                FnArg::Typed(typed) => ((*typed.pat).clone(), &typed.ty),
            };
            let (fact, slot) = describe_type(body, index, ty, Some(&argument));
            let (pattern, arms) = body.declaring(&pattern);
            let shadow = pattern.shadow;
            let source = body.gated(quote!(#slot));
            let value = ties::around(quote!(#source.take()), ties::Subject::TEMPORARY, arms);
            bindings.extend(quote!(let #shadow = #value;));
            slots.push(slot);
            parameters.push(format!("{fact} {}", pattern.tree));
        }
        let (output, result) = describe_type(body, parameters.len(), &self.output(), None);
        let tree = format!("{} {} {output}", list(callables), list(parameters));
        Header { prelude, bindings, tree, call_bounds, slots, result }
    }
}

/// The part of a description that comes from the signature.
struct Header {
    prelude: Prelude,
    /// Binds the parameters in the shadow.
    bindings: TokenStream,
    tree: String,
    call_bounds: Vec<String>,
    /// Those of the parameters.
    slots: Vec<Ident>,
    result: Ident,
}

/// Whether a type of the signature is one that [`Function::gate_copy`] reports.
fn is_checked_by_copy(ty: &Type) -> bool {
    !bounds::is_opaque(ty)
}

fn self_pattern(receiver: &syn::Receiver) -> Pat {
    let ident = Ident::new("self", receiver.self_token.span);
    Pat::Ident(syn::PatIdent {
        attrs: Vec::new(),
        by_ref: None,
        mutability: None,
        ident,
        subpat: None,
    })
}

fn query(kind: Kind, check: Check, slot: TokenStream) -> TokenStream {
    let function = match (check, kind) {
        (Check::Rejected, _) => return quote!(__ht::Absent),
        (Check::Capture, _) => "capture_fact",
        (Check::Owned, _) => "owned_fact",
        (_, Kind::Data) => "type_fact",
        (_, Kind::Callable(_)) => "callable_fact",
        (_, Kind::Body) => "body_fact",
        (_, Kind::Needle) => "needle_fact",
    };
    read(function, &slot, slot.span())
}

/// The body of a twin that describes nothing.
pub fn empty_body() -> TokenStream {
    let private = names::private();
    quote!({ #private::Twin::new(#private::Slot::NEW, #private::any) })
}

/// Brings the helpers and the library's twins into scope.
pub fn imports() -> TokenStream {
    let private = names::private();
    quote!(use #private::{self as __ht, methods::*};)
}

/// Declares a slot for each parameter and for the result.
///
/// They go inside the describing closure where their types can be written. A slot that it captures
/// is part of its type, and rustc would take any lifetime in that to be `'static`.
#[derive(Default)]
struct Prelude {
    outside: TokenStream,
    inside: TokenStream,
    opaque_result: Option<Ident>,
}

impl Prelude {
    /// `argument` is the twin's parameter, or `None` for the result.
    fn declare(&mut self, slot: &Ident, mut ty: &Type, argument: Option<&Ident>) {
        if !bounds::is_opaque(ty) {
            return self.inside.extend(quote!(let #slot = __ht::Slot::<#ty>::NEW;));
        }
        let Some(argument) = argument else {
            self.opaque_result = Some(slot.clone());
            // The early return tells rustc the bounds on the hidden type before it checks the shadow.
            return self
                .outside
                .extend(quote!(let #slot = __ht::Slot::NEW; if false { return #slot.twin(); }));
        };
        let (mut referent, mut rebuild) = (quote!(#argument), TokenStream::new());
        while let Type::Reference(reference) = ty {
            let step =
                if reference.mutability.is_some() { quote!(.unique()) } else { quote!(.shared()) };
            (referent, rebuild, ty) = (quote!(*#referent), quote!(#step #rebuild), &reference.elem);
        }
        self.outside.extend(quote!(let #slot = __ht::slot_of(&#referent);));
        self.inside.extend(quote!(let #slot = #slot #rebuild;));
    }

    /// The twin's body.
    fn around(self, source: TokenStream) -> TokenStream {
        let (Self { outside, opaque_result, .. }, imports) = (self, imports());
        let result = opaque_result.map_or(quote!(__ht::Slot::NEW), ToTokens::into_token_stream);
        quote!({
            #imports
            #outside
            __ht::Twin::new(#result, move || { #source })
        })
    }
}
